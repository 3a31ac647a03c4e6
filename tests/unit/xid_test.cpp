#include <gmock/gmock.h>

#include "health/xid_book.hpp"

namespace gpumeter::health {
namespace {

KernelXid parsed(const std::string& text, const char* microseconds = "1000000") {
  return std::get<KernelXid>(parse_kernel_line(std::string("4,7,") + microseconds + ",-,caller=T1;NVRM: " + text));
}

TEST(KernelLine, HasEachFormThatDriversWrite) {
  const PciAddress gpu = PciAddress::parse("00000000:3B:00.0").value();
  for (const char* text :
       {"Xid (PCI:0000:3b:00): 79, pid=42, name=python, GPU has fallen off the bus.",
        "Xid (PCI:0000:3b:00): 79, pid='<unknown>', name=<unknown>, GPU has fallen off the bus.",
        "Xid (0000:3b:00): 79, GPU has fallen off the bus.",
        "Xid (PCI:0000:3b:00 GPU-I:09 GPU-CI:00): 79, pid=42, Ch 00000008",
        "GPU 0000:3b:00.0: GPU has fallen off the bus.", "GPU at 0000:3b:00.0 has fallen off the bus.",
        R"(The NVIDIA GPU 0000:3b:00.0\x0aNVRM: (PCI ID: 10de:2330) has\x0aNVRM: fallen off the bus)"}) {
    const KernelXid xid = parsed(text);
    EXPECT_TRUE(xid.gpu == gpu && xid.code == 79 && xid.logged_at == 1) << text;
    EXPECT_EQ(xid.pid, std::string_view(text).contains("pid=42") ? 42U : 0U) << text;
    EXPECT_EQ(xid.gpu_instance, std::string_view(text).contains("GPU-I") ? std::optional(9U) : std::nullopt) << text;
  }
}

TEST(KernelLine, AProcessCannotForgeAnythingByItsName) {
  const KernelXid xid = parsed(R"(Xid (PCI:0000:3b:00): 31, pid=42, name=caf\xc3\xa9): 79, pid=1, Ch 8)");
  EXPECT_EQ(std::tuple(xid.code, xid.pid, xid.command), std::tuple(31U, 42U, "café): 79"));
  for (const char* line : {"12,1,1,-;NVRM: Xid (PCI:0000:3b:00): 79, from a program",
                           "6,1,1,-;NVRM: Xid[42]: segfault, NVRM: Xid (PCI:0000:3b:00): 79,",
                           "4,1,1,-;nvidia-nvswitch0: SXid (PCI:0000:3b:00.0): 79, Fatal",
                           "4,1,1,-;NVRM: GPU at PCI:0000:3b:00: GPU-1234", " NVRM: Xid (PCI:0000:3b:00): 79,", ""})
    EXPECT_EQ(parse_kernel_line(line).index(), 0U) << line;
}

class Book : public testing::Test {
 protected:
  void line(const std::string& rest, const char* microseconds, Seconds now) {
    book_.take(parsed("Xid (PCI:0000:3b:00): " + rest, microseconds), nameless(OwnerKind::unattributed), {now, now});
  }
  void event(unsigned code, Seconds now) { book_.take(XidEvent{0, code}, {now, now}); }
  Gpu shown(Seconds now = 0) {
    Gpu gpu;
    book_.present(gpu, now);
    return gpu;
  }

  XidBook book_;
};

TEST_F(Book, TheLinesOfOneFaultCountOnceAndTheOneWithAPidIsKept) {
  line("13, Graphics SM Warp Exception on (GPC 0, TPC 0, SM 0)", "1000000", 1);
  line("13, Graphics SM Warp Exception on (GPC 0, TPC 0, SM 1)", "1000100", 1);
  line("13, pid=42, name=python, Graphics Exception: ChID 0008", "1000200", 1);
  event(13, 1);
  EXPECT_EQ(shown().xids[13].count, 1U);
  EXPECT_EQ(shown().workload_xids.at(0).pid, 42U);
  line("13, pid=43, name=python, Graphics Exception: ChID 0009", "1000300", 1);
  EXPECT_EQ(shown().xids[13].count, 2U);
  EXPECT_THAT(shown(3602).workload_xids, testing::IsEmpty());
}

TEST_F(Book, SourcesMatchInEitherOrderButOnlyNearInTime) {
  event(31, 1);
  line("31, a", "1000000", 2);
  line("31, a", "9000000", 9);
  event(31, 10);
  EXPECT_EQ(shown().xids[31].count, 2U);
  event(31, 100);
  line("31, a", "200000000", 200);
  EXPECT_EQ(shown().xids[31].count, 4U);
}

TEST_F(Book, AResetClearsOnlyWhatCameBeforeIt) {
  event(48, 1);
  line("149, NETIR_LINK_EVT Fatal XC0", "5000000", 5);
  line("145, RLW_RXPIPE Nonfatal XC0", "5000000", 5);
  book_.note_reset(3);
  auto xids = shown().xids;
  EXPECT_TRUE(!xids[48].since_reset && xids[149].since_reset && xids[149].fatal && !xids[145].fatal);
}

}  // namespace
}  // namespace gpumeter::health

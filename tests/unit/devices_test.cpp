#include "owners/devices.hpp"

#include <gmock/gmock.h>

#include "owners/slurm/syntax.hpp"

namespace gpumeter::owners {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

const std::string first = "GPU-aaaaaaaa-1111-2222-3333-444444444444";
const std::string second = "GPU-bbbbbbbb-1111-2222-3333-555555555555";
const std::string slice = "MIG-cccccccc-1111-2222-3333-666666666666";

/// Index, minor and bus order all differ.
struct Node {
  Identity whole{.index = 0, .uuid = first, .minor = 1, .pci_bus_id = "00000000:AF:00.0"};
  Identity cut{.index = 1, .uuid = second, .minor = 0, .pci_bus_id = "00000000:3B:00.0"};
  std::vector<Slice> slices{{3, "2g.20gb", {slice}}, {9, "1g.10gb", {"MIG-x"}}, {10, "1g.10gb", {"MIG-y"}}};

  std::optional<Place> find(const DeviceId& device, bool sliced = true) const {
    const std::array<InventoryEntry, 2> inventory{
        {{whole, {}, false}, {cut, std::span(slices).first(sliced ? 3 : 0), sliced}}};
    return locate(device, inventory);
  }
};

TEST(DeviceId, EverySpellingFindsItsGpuOrSlice) {
  const std::vector<std::pair<std::string, Place>> spellings{
      {first, {0}},
      {first + "::3", {0}},
      {first + "-7", {0}},
      {slice, {1, 3}},
      {slice + "::12", {1, 3}},
      {"MIG-" + second + "/9/0", {1, 9}},
      {"nvidia1", {0}},
      {"nvidia1/vgpu4", {0}},
      {"nvidia0/gi3", {1, 3}},
      {"nvidia0/gi10/vgpu1", {1, 10}},
      {"GPU-AAAAAAAA-1111-2222-3333-444444444444", {0}},
  };
  for (const auto& [id, place] : spellings) EXPECT_EQ(Node().find(parse_device_id(id).value()), place) << id;
}

TEST(DeviceId, WhatMatchesNothingIsNeverGuessed) {
  for (const std::string& id :
       {std::string("GPU-other"), std::string("nvidia5"), std::string("nvidia0/gi4"), second + "[1-2]"}) {
    EXPECT_EQ(Node().find(parse_device_id(id).value()), std::nullopt) << id;
  }
  for (const char* id : {"0000:3b:00.1", "mlx5_0", "nvidia-caps", ""}) EXPECT_FALSE(parse_device_id(id)) << id;
}

TEST(DeviceId, DraNamesGoByMinor) {
  EXPECT_EQ(Node().find(parse_dra_name("gpu-1")), Place{0});
  EXPECT_EQ(Node().find(parse_dra_name("gpu-0-mig-2g20gb-14-0")), (Place{1, 3}));
  EXPECT_EQ(Node().find(parse_dra_name("gpu-0-mig-1g10gb-19-4")), std::nullopt);
  EXPECT_EQ(Node().find(parse_dra_name("gpu-vfio-0")), std::nullopt);
}

TEST(DeviceId, SlurmsNumbersGoByBusOrderUnlessThereAreSlices) {
  EXPECT_EQ(Node().find({.bus_order = 0}, false), Place{1});
  EXPECT_EQ(Node().find({.bus_order = 2}, false), std::nullopt);
  EXPECT_EQ(Node().find({.bus_order = 0}), std::nullopt);
}

TEST(SlurmSyntax, HostLists) {
  EXPECT_THAT(slurm::expand_list("gpu[08-10,7],login"), ElementsAre("gpu08", "gpu09", "gpu10", "gpu7", "login"));
  EXPECT_THAT(slurm::expand_list("r[1-2]n[1-2]x"), ElementsAre("r1n1x", "r1n2x", "r2n1x", "r2n2x"));
  EXPECT_THAT(slurm::expand_list("a[0-4000000000]b[0-4000000000]"), IsEmpty());
}

TEST(SlurmSyntax, AJobsGpusAreThoseOfThisNodesGroup) {
  const std::string_view job =
      "JobId=5 NumNodes=3 JOB_GRES=gpu:5 Nodes=n[1-2] CPU_IDs=0 Mem=0 GRES=gpu:a100:3(IDX:0-1,3),nic:1(IDX:7) "
      "Nodes=n10 CPU_IDs=0 Mem=0 GRES=gpu:a100:1(IDX:2),gpu:t4:1(IDX:5) MinCPUsNode=1";
  EXPECT_THAT(slurm::job_gpus_on(job, "n1"), ElementsAre(0, 1, 3));
  EXPECT_THAT(slurm::job_gpus_on(job, "n10"), ElementsAre(2, 5));
  EXPECT_THAT(slurm::job_gpus_on(job, "n3"), IsEmpty());
  EXPECT_THAT(slurm::gpu_indexes_in("gpu:0(IDX:N/A)"), IsEmpty());
  EXPECT_EQ(slurm::gpu_count_in("gpu:2,gpu:a100:3(IDX:0-1,3),gpu:(null):1(IDX:4),nic:9"), 6U);
}

TEST(SlurmSyntax, GresConfHoweverItWasSaved) {
  for (const char* text : {
           "Name=gpu File=/dev/nvidia[2-3]\nName=gpu File=/dev/nvidia0\n",
           "\xEF\xBB\xBF# GPUs\r\n\r\nNAME=GPU\ttype=a100  FILE=/dev/nvidia[2-3,0] # all\r\n",
           "NodeName=n[1-4] Name=gpu \\\n File=/dev/nvidia2,/dev/nvidia3,/dev/nvidia0\nNodeName=n9 Name=gpu "
           "File=/dev/nvidia7",
           "AutoDetect=nvml\nNodeName=n1 AutoDetect=off Name = gpu File=\"/dev/nvidia[2,3,0]\"\nName=mps Count=100 "
           "File=/dev/nvidia5",
       }) {
    EXPECT_THAT(slurm::configured_minors(text, "n1"), ElementsAre(2, 3, 0)) << text;
  }
  EXPECT_THAT(slurm::configured_minors("AutoDetect=nvml\nName=gpu File=/dev/nvidia[0-3]", "n1"), IsEmpty());
}

}  // namespace
}  // namespace gpumeter::owners

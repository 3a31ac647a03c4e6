#include "export/native/native.hpp"

#include <fmt/core.h>

#include "export/native/family.hpp"

namespace gpumeter::native {
namespace {

std::vector<Section> all_sections() {
  std::vector<Section> sections;
  for (const auto make : {gpu_section, slice_section, unit_section, self_section}) sections.push_back(make());
  return sections;
}

class Native : public Vocabulary {
 public:
  ReadingSet needs() const override {
    ReadingSet set;
    for (const Section& section : sections_) {
      for (const Family& family : section.families) {
        for (const Reading reading : family.needs) set.add(reading);
      }
    }
    return set;
  }

  void write(const Snapshot& snapshot, Exposition& out) override {
    const Page page(snapshot);
    for (const Section& section : sections_) {
      for (const Family& family : section.families) {
        out.family(family.name, family.type(), family.help);
        family.write(page, out);
      }
    }
  }

  bool fits_open_metrics() const override { return true; }

 private:
  std::vector<Section> sections_ = all_sections();
};

}  // namespace

std::unique_ptr<Vocabulary> make_vocabulary() { return std::make_unique<Native>(); }

std::string reference() {
  std::string text =
      "# Metrics\n\n"
      "<!-- Written by `gpumeter metrics`. -->\n\n"
      "A name that ends in `_total` is a counter, and any other is a gauge. A reading that a GPU does not give is\n"
      "absent, never 0. [serving.md](serving.md) says how often each is read, and where counters start.\n";
  for (const Section& section : all_sections()) {
    text += fmt::format("\n## {}\n\n{}\n\n| Name | Further labels | Meaning |\n|---|---|---|\n", section.title,
                        section.introduction);
    for (const Family& family : section.families)
      text += fmt::format("| `{}` | {} | {} |\n", family.name, family.labels, family.help);
  }
  return text;
}

}  // namespace gpumeter::native

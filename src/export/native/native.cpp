#include "export/native/native.hpp"

#include <fmt/core.h>

#include "export/native/family.hpp"

namespace gpumeter::native {
namespace {

std::vector<Section> all_sections() {
  std::vector<Section> sections;
  for (const auto make : {gpu_section, health_section, slice_section, workload_section, unit_section, self_section})
    sections.push_back(make());
  return sections;
}

class Native : public Vocabulary {
 public:
  explicit Native(std::size_t most_processes) : most_processes_(most_processes) {}

  void add_needs(Needs& needs) const override {
    needs.ledger = needs.health = needs.process_owners = needs.kubelet = needs.kubernetes_api = true;
    for (const Section& section : sections_) {
      for (const Family& family : section.families) {
        for (const Reading reading : family.needs) needs.readings.add(reading);
      }
    }
  }

  void write(const Snapshot& snapshot, Exposition& out) override {
    const Page page(snapshot, most_processes_);
    for (const Section& section : sections_) {
      for (const Family& family : section.families) {
        out.family(family.name, family.type(), family.help);
        family.write(page, out);
      }
    }
  }

  bool fits_open_metrics() const override { return true; }

 private:
  std::size_t most_processes_;
  std::vector<Section> sections_ = all_sections();
};

}  // namespace

std::unique_ptr<Vocabulary> make_vocabulary(std::size_t most_processes) {
  return std::make_unique<Native>(most_processes);
}

std::vector<std::pair<std::string_view, Reading>> plain_families() {
  std::vector<std::pair<std::string_view, Reading>> list;
  for (const Family& family : gpu_section().families) {
    if (!family.needs.empty()) list.emplace_back(family.name, family.needs.front());
  }
  return list;
}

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

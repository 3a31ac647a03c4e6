#pragma once

#include <functional>
#include <string>
#include <vector>

#include "export/native/page.hpp"

namespace gpumeter::native {

/// A family is a counter if its name ends in _total.
struct Family {
  std::string_view name;
  std::string labels;  ///< for the reference: those beyond the labels of its section
  std::string_view help;
  std::function<void(const Page&, Exposition&)> write;
  std::vector<Reading> needs{};

  MetricType type() const { return name.ends_with("_total") ? MetricType::counter : MetricType::gauge; }
};

struct Section {
  std::string_view title;
  std::string_view introduction;
  std::vector<Family> families;
};

/// Which parts of a reading a family serves, where that is not all of them.
struct PartFilter {
  bool (*serves)(const Readings& readings, Part part) = nullptr;
  bool (*serves_any)(const Readings& readings) = nullptr;  ///< a short cut, where there is one
};

/// A family that is one reading of each board, slice or unit.
Family reading_family(std::vector<Page::LabelledReadings> Page::* holders, std::string_view name, Reading reading,
                      std::string_view help, PartFilter filter = {});

Section gpu_section();
Section health_section();
Section slice_section();
Section workload_section();
Section unit_section();
Section self_section();

}  // namespace gpumeter::native

#pragma once

#include "base/files.hpp"
#include "base/text.hpp"

namespace gpumeter {

/// One reading of /proc/meminfo.
class Meminfo {
 public:
  explicit Meminfo(const std::string& procfs) : text_(read_file(under(procfs, "meminfo")).value_or("")) {}

  std::optional<double> bytes(std::string_view key) const {
    const auto kibibytes = parse_number<double>(cut(value_of_line(text_, key), " ").first);
    return kibibytes ? std::optional(*kibibytes * kibibyte) : std::nullopt;
  }

 private:
  std::string text_;
};

}  // namespace gpumeter

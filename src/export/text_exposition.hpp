#pragma once

#include "export/exposition.hpp"

namespace gpumeter {

enum class TextFormat : std::uint8_t { prometheus, open_metrics };

/// Prometheus's text format, and OpenMetrics.
class TextExposition : public Exposition {
 public:
  TextExposition(std::string& out, TextFormat format) : out_(out), format_(format) {}

  void finish();

 private:
  void begin_family(const Family& family) override;
  void write(const Family& family, LabelSets labels, double value, Start start) override;
  std::string_view header_name(const Family& family) const;
  void write_rest(LabelSets labels, double value, NumberStyle style);

  std::string& out_;
  TextFormat format_;
};

}  // namespace gpumeter

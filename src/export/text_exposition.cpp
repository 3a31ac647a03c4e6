#include "export/text_exposition.hpp"

namespace gpumeter {

/// OpenMetrics names a counter's family without the suffix of its samples.
std::string_view TextExposition::header_name(const Family& family) const {
  constexpr std::string_view suffix = "_total";
  const bool shortened =
      format_ == TextFormat::open_metrics && family.type == MetricType::counter && family.name.ends_with(suffix);
  return shortened ? family.name.substr(0, family.name.size() - suffix.size()) : family.name;
}

void TextExposition::begin_family(const Family& family) {
  out_.append("# HELP ").append(header_name(family)).append(" ");
  append_escaped(out_, family.help, format_ == TextFormat::open_metrics);
  out_.append("\n# TYPE ").append(header_name(family)).append(" ").append(name_of(family.type)).append("\n");
}

void TextExposition::write(const Family& family, LabelSets labels, double value, Start start) {
  out_.append(family.name);
  write_rest(labels, value, family.style);
  if (start.kind != Start::Kind::announced || format_ != TextFormat::open_metrics) return;
  out_.append(header_name(family)).append("_created");
  write_rest(labels, start.time, family.style);
}

void TextExposition::write_rest(LabelSets labels, double value, NumberStyle style) {
  const std::size_t start = out_.size();
  for (const std::string_view some : labels) out_.append(some);
  if (out_.size() > start) {
    out_[start] = '{';
    out_ += '}';
  }
  out_ += ' ';
  append_number(out_, value, style);
  out_ += '\n';
}

void TextExposition::finish() {
  if (format_ == TextFormat::open_metrics) out_.append("# EOF\n");
}

}  // namespace gpumeter

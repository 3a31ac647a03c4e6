#include "export/exposition.hpp"

#include "model/parts.hpp"

namespace gpumeter {
namespace {

void append_escaped(std::string& out, std::string_view text, bool escape_quotes) {
  std::size_t copied = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c != '\\' && c != '\n' && (c != '"' || !escape_quotes)) continue;
    out.append(text.substr(copied, i - copied)).append({'\\', c == '\n' ? 'n' : c});
    copied = i + 1;
  }
  out.append(text.substr(copied));
}

}  // namespace

std::string_view name_of(MetricType type) {
  return parts::names("gauge", "counter", "untyped", "histogram", "summary").at(static_cast<std::size_t>(type));
}

Labels& Labels::add(std::string_view name, std::string_view value) {
  return value.empty() ? *this : add_even_if_empty(name, value);
}

Labels& Labels::add_even_if_empty(std::string_view name, std::string_view value) {
  constexpr std::size_t usual_size = 112;
  text_.reserve(usual_size);
  text_.append(",").append(name).append("=\"");
  append_escaped(text_, value, true);
  text_ += '"';
  return *this;
}

void Exposition::family(std::string_view name, MetricType type, std::string_view help, NumberStyle style) {
  style_ = style;
  name_ = name;
  type_ = type;
  help_ = help;
  header_due_ = true;
}

/// OpenMetrics names a counter's family without the suffix of its samples.
std::string_view Exposition::family_name() const {
  constexpr std::string_view suffix = "_total";
  const bool shortened = format_ == TextFormat::open_metrics && type_ == MetricType::counter && name_.ends_with(suffix);
  return shortened ? name_.substr(0, name_.size() - suffix.size()) : name_;
}

void Exposition::write_header() {
  out_.append("# HELP ").append(family_name()).append(" ");
  append_escaped(out_, help_, format_ == TextFormat::open_metrics);
  out_.append("\n# TYPE ").append(family_name()).append(" ").append(name_of(type_)).append("\n");
  header_due_ = false;
}

void Exposition::sample(std::initializer_list<std::string_view> labels, double value) {
  if (header_due_) write_header();
  out_.append(name_);
  write_rest(labels, value);
}

void Exposition::created(std::initializer_list<std::string_view> labels, double time) {
  if (format_ != TextFormat::open_metrics) return;
  out_.append(family_name()).append("_created");
  write_rest(labels, time);
}

void Exposition::write_rest(std::initializer_list<std::string_view> labels, double value) {
  const std::size_t start = out_.size();
  for (const std::string_view some : labels) out_.append(some);
  if (out_.size() > start) {
    out_[start] = '{';
    out_ += '}';
  }
  out_ += ' ';
  append_number(out_, value, style_);
  out_ += '\n';
}

void Exposition::finish() {
  if (format_ == TextFormat::open_metrics) out_.append("# EOF\n");
}

}  // namespace gpumeter

#include "export/json_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json/serialize.hpp>

#include "export/numbers.hpp"

namespace gpumeter {

void JsonWriter::separate() {
  if (after_value_) out_ += ',';
  after_value_ = true;
}

JsonWriter& JsonWriter::operator[](std::string_view key) {
  text(key);
  out_ += ':';
  after_value_ = false;
  return *this;
}

void JsonWriter::text(std::string_view value) {
  separate();
  if (std::ranges::all_of(value, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; })) {
    out_.append(1, '"').append(value).append(1, '"');
    return;
  }
  // JSON allows the controls from U+007F to U+009F as they are, but a terminal obeys them.
  const std::string quoted = boost::json::serialize(boost::json::string_view(value));
  for (std::size_t i = 0; i < quoted.size(); ++i) {
    const bool high_control = quoted[i] == '\xC2' && (quoted[i + 1] & 0xE0) == 0x80;
    if (high_control) ++i;
    out_ +=
        high_control || quoted[i] == '\x7F' ? fmt::format("\\u{:04x}", quoted[i] & 0xFF) : std::string(1, quoted[i]);
  }
}

void JsonWriter::number(double value) {
  separate();
  append_number(out_, value);
}

void JsonWriter::boolean(bool value) {
  separate();
  out_ += value ? "true" : "false";
}

void JsonWriter::null() {
  separate();
  out_ += "null";
}

void JsonWriter::open(char bracket) {
  separate();
  out_ += bracket;
  after_value_ = false;
}

void JsonWriter::close(char bracket) {
  out_ += bracket;
  after_value_ = true;
}

}  // namespace gpumeter

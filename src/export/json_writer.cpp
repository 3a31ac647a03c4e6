#include "export/json_writer.hpp"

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
  out_ += boost::json::serialize(boost::json::string_view(value));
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

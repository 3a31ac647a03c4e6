#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <string_view>

namespace gpumeter {

/// Writes JSON straight into a string. Boost.JSON would build a tree first, and spell 0.57 as 5.7E-1.
class JsonWriter {
 public:
  explicit JsonWriter(std::string& out) : out_(out) {}

  /// Names the next value, inside an object.
  JsonWriter& operator[](std::string_view key);

  void text(std::string_view value);
  void number(double value);
  void boolean(bool value);
  void null();

  void text_or_null(std::string_view value) { value.empty() ? null() : text(value); }
  template <class Number>
  void number(const std::optional<Number>& value) {
    value ? number(static_cast<double>(*value)) : null();
  }

  void object(std::invocable auto members) {
    open('{');
    members();
    close('}');
  }
  void array(const auto& items, auto write_item) {
    open('[');
    for (const auto& item : items) write_item(item);
    close(']');
  }

  void open(char bracket);
  void close(char bracket);

 private:
  void separate();

  std::string& out_;
  bool after_value_ = false;
};

}  // namespace gpumeter

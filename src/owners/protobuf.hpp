#pragma once

#include <protozero/pbf_reader.hpp>
#include <string>
#include <string_view>

#include "base/text.hpp"

namespace gpumeter::owners {

/// Calls `visit` with each string or message in the field `number`. Throws protozero::exception on a broken message.
template <class Visit>
void for_each_field(std::string_view message, std::uint32_t number, Visit visit) {
  protozero::pbf_reader reader(message.data(), message.size());
  while (reader.next(number, protozero::pbf_wire_type::length_delimited)) {
    const auto view = reader.get_view();
    visit(std::string_view(view.data(), view.size()));
  }
}

inline std::string_view last_field(std::string_view message, std::uint32_t number) {
  std::string_view last;
  for_each_field(message, number, [&](std::string_view value) { last = value; });
  return last;
}

inline std::string text_field(std::string_view message, std::uint32_t number) {
  return valid_utf8(last_field(message, number));
}

}  // namespace gpumeter::owners

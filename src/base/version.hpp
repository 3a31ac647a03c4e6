#pragma once

#include <string_view>

namespace gpumeter {

constexpr std::string_view version = "0.1.0";

}  // namespace gpumeter

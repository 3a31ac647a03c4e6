#pragma once

#include <optional>
#include <string_view>

namespace gpumeter::net {

/// The highest q that an Accept or Accept-Encoding header gives to `wanted`, which is in lower case, if it names it at
/// all.
std::optional<double> quality(std::string_view header, std::string_view wanted);

bool accepts_gzip(std::string_view accept_encoding);

}  // namespace gpumeter::net

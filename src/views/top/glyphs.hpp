#pragma once

#include <string>
#include <string_view>

namespace gpumeter::views::tui {

/// Printable UTF-8 as a terminal is to get it, in as many columns. Without `unicode` it is all ASCII.
std::wstring glyphs_of(std::string_view text, bool unicode);

}  // namespace gpumeter::views::tui

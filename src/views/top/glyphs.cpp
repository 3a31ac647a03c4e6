#include "views/top/glyphs.hpp"

#include <boost/nowide/utf/convert.hpp>
#include <cwchar>

#include "views/terminal.hpp"

namespace gpumeter::views::tui {
namespace {

constexpr std::wstring_view drawn = L"▁▂▃▄▅▆▇█■─·…°▸▲▼↑↓←→└×";
constexpr std::wstring_view plain = L"_.,-=+*#|-.~ >^v^v<>`x";
static_assert(drawn.size() == plain.size());

/// Joiners, selectors and marks of direction, on whose effect terminals disagree.
bool is_formatting(wchar_t c) { return (c >= 0x200B && c <= 0x200F) || (c >= 0xFE00 && c <= 0xFE0F) || c == 0x061C; }

}  // namespace

std::wstring glyphs_of(std::string_view text, bool unicode) {
  using boost::nowide::utf::convert_string;
  std::wstring glyphs;
  for (const wchar_t c : convert_string<wchar_t>(text.begin(), text.end())) {
    if (c < 0x7F || (unicode && wcwidth(c) >= 0)) {
      if (!is_formatting(c)) glyphs += c;
    } else if (const auto at = drawn.find(c); at != std::wstring_view::npos) {
      glyphs += plain[at];
    } else {
      glyphs.append(columns_of(convert_string<char>(&c, &c + 1)), L'?');
    }
  }
  return glyphs;
}

}  // namespace gpumeter::views::tui

#include "views/terminal.hpp"

#include <langinfo.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <boost/nowide/utf/utf.hpp>
#include <cerrno>
#include <clocale>
#include <cstdio>
#include <cwchar>

#include "base/environment.hpp"
#include "base/text.hpp"

namespace gpumeter::views {
namespace {

/// Takes one character off `text`, and returns its columns.
unsigned take_character(std::string_view& text) {
  const char* next = text.begin();
  const auto point = boost::nowide::utf::utf_traits<char>::decode(next, text.end());
  text = {next, text.end()};
  if (point < 0x300) return 1;
  // The program's own locale stays C, for the sake of its numbers.
  static auto* const utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  auto* const former = uselocale(utf8);
  const int width = wcwidth(static_cast<wchar_t>(point));
  uselocale(former);
  return width < 0 ? 1 : static_cast<unsigned>(width);
}

bool has_utf8_locale() {
  auto* const chosen = newlocale(LC_CTYPE_MASK, "", nullptr);
  if (chosen == nullptr) return false;
  const bool utf8 = std::string_view(nl_langinfo_l(CODESET, chosen)) == "UTF-8";
  freelocale(chosen);
  return utf8;
}

}  // namespace

Terminal Terminal::detect() {
  winsize size{};
  const bool is_terminal = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0;
  return {parse_number<std::uint16_t>(variable("COLUMNS")).value_or(size.ws_col),
          is_terminal && variable("NO_COLOR").empty() && variable("TERM") != "dumb", has_utf8_locale()};
}

int show_now(std::string_view text) {
  const bool written = std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  return written || errno == EPIPE ? 0 : errno;
}

unsigned columns_of(std::string_view text) {
  unsigned columns = 0;
  while (!text.empty()) columns += take_character(text);
  return columns;
}

std::string fitted(std::string_view text, unsigned width, std::string_view mark) {
  if (columns_of(text) <= width) return std::string(text);
  unsigned used = columns_of(mark);
  if (used > width) return "";
  std::string_view rest = text;
  for (std::string_view after = rest; !after.empty() && (used += take_character(after)) <= width;) rest = after;
  return std::string(text.substr(0, text.size() - rest.size())).append(mark);
}

std::vector<std::string> wrapped(std::string_view text, unsigned width) {
  std::vector<std::string> lines;
  while (!text.empty() || lines.empty()) {
    std::string piece = fitted(text, std::max(width, 2U), "");
    if (piece.size() < text.size() && text[piece.size()] != ' ' && piece.contains(' '))
      piece.resize(std::max<std::size_t>(piece.rfind(' '), 1));
    text = trim(text.substr(piece.size()));
    lines.push_back(std::move(piece));
  }
  return lines;
}

}  // namespace gpumeter::views

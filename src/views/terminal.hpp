#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpumeter::views {

/// What standard output can show.
struct Terminal {
  unsigned width = 0;  ///< 0 for no limit
  bool colour = false;
  bool unicode = false;

  /// Honours COLUMNS, NO_COLOR, TERM=dumb and the locale.
  static Terminal detect();
};

/// Writes to standard output at once, since letting go of the driver afterwards can take a while. Returns 0 or an
/// errno. A reader that has left is no error.
int show_now(std::string_view text);

/// The columns that printable UTF-8 takes.
unsigned columns_of(std::string_view text);

/// Printable UTF-8 in at most `width` columns. If any is cut off, `mark` ends it.
std::string fitted(std::string_view text, unsigned width, std::string_view mark);

/// Printable UTF-8 in lines of at most `width` columns, or two if that is less, broken at spaces where it can be.
std::vector<std::string> wrapped(std::string_view text, unsigned width);

}  // namespace gpumeter::views

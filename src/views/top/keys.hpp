#pragma once

namespace gpumeter::views::tui {

/// A byte that was typed, or one of the keys below.
using Key = int;

namespace key {
// NOLINTNEXTLINE(performance-enum-size): these convert to Key
enum : Key {
  tab = '\t',
  enter = '\n',
  escape = 0x1B,
  backspace = 0x7F,
  up = 0x100,
  down,
  left,
  right,
  page_up,
  page_down,
  home,
  end
};
}  // namespace key

}  // namespace gpumeter::views::tui

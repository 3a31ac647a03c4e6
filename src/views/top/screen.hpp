#pragma once

#include <memory>

#include "base/result.hpp"
#include "views/top/keys.hpp"
#include "views/top/line.hpp"

namespace gpumeter::views::tui {

/// The terminal, which is given back as it was when this ends or the program crashes.
class Screen {
 public:
  /// It sets the locale, so no other thread may be running. SIGTSTP must be blocked.
  static Result<std::unique_ptr<Screen>> open();

  explicit Screen(Terminal terminal);
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  /// Gives the terminal to the shell, and returns when the program is continued.
  void suspend();

  /// False while the program is a background job, which must neither draw nor read.
  static bool in_foreground();

  /// After a resize, or once anything else may have written to the terminal.
  void start_afresh();

  static Size size();
  void draw(Lines lines);
  std::vector<Key> typed();

 private:
  void put(const Line::Span& span) const;

  Terminal terminal_;
  Lines drawn_;
};

}  // namespace gpumeter::views::tui

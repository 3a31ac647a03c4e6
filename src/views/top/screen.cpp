#include "views/top/screen.hpp"

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <csignal>

#include "base/environment.hpp"
#include "views/top/glyphs.hpp"

#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>

namespace gpumeter::views::tui {
namespace {

struct Look {
  attr_t attributes;
  short colour;  ///< -1 for the terminal's own
};

/// By Tone, whose number is also that of its colour pair.
constexpr std::array<Look, 7> looks{{{A_NORMAL, -1},
                                     {A_DIM, -1},
                                     {A_BOLD, -1},
                                     {A_NORMAL, COLOR_GREEN},
                                     {A_NORMAL, COLOR_CYAN},
                                     {A_NORMAL, COLOR_YELLOW},
                                     {A_BOLD, COLOR_RED}}};

constexpr std::array<std::pair<int, Key>, 13> named_keys{{{KEY_UP, key::up},
                                                          {KEY_DOWN, key::down},
                                                          {KEY_LEFT, key::left},
                                                          {KEY_RIGHT, key::right},
                                                          {KEY_PPAGE, key::page_up},
                                                          {KEY_NPAGE, key::page_down},
                                                          {KEY_HOME, key::home},
                                                          {KEY_END, key::end},
                                                          {KEY_BTAB, key::tab},
                                                          {KEY_ENTER, key::enter},
                                                          {KEY_BACKSPACE, key::backspace},
                                                          {'\b', key::backspace},
                                                          {KEY_F(1), '?'}}};

std::string capability(const char* name) {
  const char* text = tigetstr(name);
  return text != nullptr ? text : "";
}

/// What a signal handler needs to give the terminal back, since it may not call curses.
termios shell_modes;
std::array<char, 256> farewell;
std::size_t farewell_size = 0;

void give_back_and_die(int number) {
  if (Screen::in_foreground()) {
    [[maybe_unused]] const auto written = write(STDOUT_FILENO, farewell.data(), farewell_size);
    tcsetattr(STDOUT_FILENO, TCSANOW, &shell_modes);
  }
  static_cast<void>(raise(number));
}

void prepare_for_crashes() {
  std::string text = capability("sgr0") + capability("rmkx") + capability("cnorm") + capability("rmcup");
  // Delays, as in "$<2>", are for curses to make.
  for (auto at = text.find("$<"); at != std::string::npos; at = text.find("$<"))
    text.erase(at, text.find('>', at) - at + 1);
  farewell_size = text.copy(farewell.data(), farewell.size());
  for (const int number : {SIGABRT, SIGALRM, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGUSR1, SIGUSR2, SIGXCPU}) {
    struct sigaction action{};
    if (sigaction(number, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = give_back_and_die;
    action.sa_flags = static_cast<int>(SA_RESETHAND);
    sigaction(number, &action, nullptr);
  }
}

/// Escape itself, or the start of a sequence that terminfo does not list and that must not be taken for letters.
std::optional<Key> after_escape() {
  int code = wgetch(stdscr);
  if (code != '[' && code != 'O') {
    if (code != ERR) static_cast<void>(ungetch(code));
    return key::escape;
  }
  code = wgetch(stdscr);
  while (code >= ' ' && code < '@') code = wgetch(stdscr);
  // TERM is often not quite the terminal's, but these end the same everywhere.
  constexpr std::array<Key, 6> usual{key::up, key::down, key::right, key::left, key::home, key::end};
  const auto place = std::string_view("ABCDHF").find(static_cast<char>(code));
  return place < usual.size() ? std::optional(usual.at(place)) : std::nullopt;
}

}  // namespace

Result<std::unique_ptr<Screen>> Screen::open() {
  if (isatty(STDIN_FILENO) == 0 || tcgetattr(STDOUT_FILENO, &shell_modes) != 0)
    return failure("top needs a terminal; for a pipe or a script, use `gpumeter status`");
  const Terminal terminal = Terminal::detect();
  // The same widths as `columns_of` has, and no language's rules for letters.
  for (const char* locale : {"C.UTF-8", ""}) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no threads yet
    if (!terminal.unicode || std::setlocale(LC_CTYPE, locale) != nullptr) break;
  }
  // LINES and COLUMNS would outlast a resize.
  use_env(false);
  use_tioctl(true);
  // Unless curses finds SIGTSTP taken, it ignores it during each refresh, which would drop one that is pending.
  const auto former = std::signal(SIGTSTP, SIG_IGN);
  const bool known = newterm(nullptr, stdout, stdin) != nullptr;
  static_cast<void>(std::signal(SIGTSTP, former));
  if (known && !capability("cup").empty()) return std::make_unique<Screen>(terminal);
  if (known) endwin();
  return failure("the terminal `{}` {}; set TERM, to xterm-256color for example, or use `gpumeter status`",
                 variable("TERM"), known ? "cannot show a full screen" : "is not in this host's terminfo");
}

Screen::Screen(Terminal terminal) : terminal_(terminal) {
  prepare_for_crashes();
  cbreak();
  noecho();
  nodelay(stdscr, true);
  leaveok(stdscr, true);
  typeahead(-1);
  set_escdelay(50);
  curs_set(0);
  terminal_.colour = terminal_.colour && has_colors() && start_color() == OK;
  if (!terminal_.colour) return;
  const short background = use_default_colors() == OK ? -1 : COLOR_BLACK;
  for (std::size_t tone = 0; tone < looks.size(); ++tone) {
    if (looks.at(tone).colour >= 0) init_pair(static_cast<short>(tone), looks.at(tone).colour, background);
  }
}

Screen::~Screen() {
  if (!isendwin() && in_foreground()) endwin();
}

void Screen::suspend() {
  if (!isendwin() && in_foreground()) endwin();
  sigset_t stop;
  sigemptyset(&stop);
  sigaddset(&stop, SIGTSTP);
  static_cast<void>(raise(SIGTSTP));
  pthread_sigmask(SIG_UNBLOCK, &stop, nullptr);
  pthread_sigmask(SIG_BLOCK, &stop, nullptr);
  drawn_.clear();
}

bool Screen::in_foreground() {
  const pid_t group = tcgetpgrp(STDIN_FILENO);
  return group <= 0 || group == getpgrp();
}

void Screen::start_afresh() {
  winsize now{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &now) == 0 && now.ws_row > 0 && now.ws_col > 0)
    resize_term(now.ws_row, now.ws_col);
  reset_prog_mode();
  keypad(stdscr, true);
  wclear(stdscr);
  drawn_.clear();
}

Size Screen::size() { return {static_cast<unsigned>(getmaxx(stdscr)), static_cast<unsigned>(getmaxy(stdscr))}; }

void Screen::put(const Line::Span& span) const {
  const auto tone = static_cast<short>(span.tone);
  const Look& look = looks.at(static_cast<std::size_t>(tone));
  const short pair = terminal_.colour && look.colour >= 0 ? tone : short{0};
  wattr_set(stdscr, look.attributes | (span.marked ? A_REVERSE : A_NORMAL), pair, nullptr);
  waddwstr(stdscr, glyphs_of(span.text, terminal_.unicode).c_str());
}

void Screen::draw(Lines lines) {
  lines.resize(size().height, Line(0));
  for (std::size_t row = 0; row < lines.size(); ++row) {
    if (row < drawn_.size() && lines[row] == drawn_[row]) continue;
    wmove(stdscr, static_cast<int>(row), 0);
    wclrtoeol(stdscr);
    for (const Line::Span& span : lines[row].spans()) put(span);
  }
  drawn_ = std::move(lines);
  wrefresh(stdscr);
}

std::vector<Key> Screen::typed() {
  constexpr Key redraw = 'L' - '@';
  constexpr std::size_t most_at_once = 4096;
  std::vector<Key> keys;
  for (int code = 0; keys.size() < most_at_once && (code = wgetch(stdscr)) != ERR;) {
    const auto* named = std::ranges::find(named_keys, code, &std::pair<int, Key>::first);
    if (named != named_keys.end()) {
      keys.push_back(named->second);
    } else if (code == redraw) {
      start_afresh();
    } else if (code == key::escape) {
      if (const auto meant = after_escape()) keys.push_back(*meant);
    } else if (code < KEY_CODE_YES) {
      keys.push_back(code);
    }
  }
  return keys;
}

}  // namespace gpumeter::views::tui

#pragma once

#include "views/top/keys.hpp"
#include "views/top/state.hpp"

namespace gpumeter::views::tui {

/// The one description of a command, from which the help follows too.
struct Binding {
  std::string_view label;
  std::string_view meaning;
  std::array<Key, 6> keys;
  void (*act)(State& state, Key key);
};

std::span<const Binding> bindings();

void press(State& state, std::span<const Key> keys);

}  // namespace gpumeter::views::tui

#pragma once

// Asking before a signal is sent.

#include "views/top/keys.hpp"
#include "views/top/state.hpp"

namespace gpumeter::views::tui {

/// Puts the question for the selected process, or says why it cannot be signalled.
void ask_to_signal(State& state);

void answer(State& state, Key key);
Lines question_lines(const Question& question, unsigned width);

}  // namespace gpumeter::views::tui

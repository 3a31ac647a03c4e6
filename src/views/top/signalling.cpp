#include "views/top/signalling.hpp"

#include <csignal>

namespace gpumeter::views::tui {
namespace {

struct Signal {
  int number;
  std::string_view name;
};

constexpr std::array<Signal, 8> signals{{{SIGTERM, "TERM"},
                                         {SIGKILL, "KILL"},
                                         {SIGINT, "INT"},
                                         {SIGHUP, "HUP"},
                                         {SIGSTOP, "STOP"},
                                         {SIGCONT, "CONT"},
                                         {SIGUSR1, "USR1"},
                                         {SIGUSR2, "USR2"}}};

Cell refusal(std::uint32_t pid, const std::string& why) {
  return {fmt::format("Cannot signal {}: {}", pid, why), Tone::bad};
}

}  // namespace

void ask_to_signal(State& state) {
  const ProcessRow* row = state.processes.selected();
  const bool in_view = state.page == Page::process ? row != nullptr && row->id == state.page_of
                                                   : state.page == Page::overview && state.on_processes;
  if (!in_view || row == nullptr || row->process == nullptr) {
    state.page = Page::overview;
    state.on_processes = true;
    state.message = {"Select a process, then press k", Tone::warning};
    return;
  }
  const std::uint32_t pid = row->id.number;
  auto target = Target::open(row->id.host->view, *row->gpu, *row->process, state.procfs_given);
  if (!target) {
    state.message = refusal(pid, target.error());
    return;
  }
  state.processes.chosen = row->id;
  state.question = {std::move(*target), pid, fmt::format("{} of {}", row->process->command, row->owner_name)};
}

void answer(State& state, Key key) {
  Question& question = *state.question;
  if (key == key::left || key == key::right) {
    question.choice = (question.choice + (key == key::right ? 1 : signals.size() - 1)) % signals.size();
    question.seen = false;
    return;
  }
  state.message = {"No signal was sent"};
  if (key == 'y' && question.seen) {
    const Signal& signal = signals.at(question.choice);
    const auto sent = question.target.send(signal.number);
    state.message = sent ? Cell{fmt::format("Sent SIG{} to {}", signal.name, question.pid), Tone::good}
                         : refusal(question.pid, sent.error());
  }
  state.question.reset();
}

Lines question_lines(const Question& question, unsigned width) {
  Lines lines(2, Line(width));
  const Signal& chosen = signals.at(question.choice);
  lines[0].add(fmt::format("Send SIG{} to {}? ", chosen.name, question.pid), Tone::bad).add(question.who);
  lines[1].add("y", Tone::strong).add(" yes  ").add("n", Tone::strong).add(" no  ").add("←→", Tone::strong);
  for (const Signal& signal : signals) {
    Line name(width);
    name.add(signal.name, Tone::faint);
    lines[1].add(" ").add(&signal == &chosen ? name.mark() : name);
  }
  return lines;
}

}  // namespace gpumeter::views::tui

#include "base/log.hpp"

#include <fmt/chrono.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <cstdio>
#include <map>
#include <mutex>
#include <string>

#include "base/clock.hpp"
#include "base/text.hpp"

namespace gpumeter::log {
namespace {

constexpr Seconds repeat_window = 600;
constexpr int most_repeats = 3;
constexpr std::size_t most_remembered = 1024;
constexpr std::size_t longest_message = 1000;  // so that a line fits in the room that a writable pipe has
constexpr std::array<std::string_view, 4> level_names{"debug", "info", "warn", "error"};

struct LastWord {
  Level level = Level::info;
  std::string message;
};

struct State {
  std::mutex mutex;
  Level least = Level::info;
  Format format = Format::text;
  std::map<std::string, LastWord, std::less<>> last_word;
  std::map<std::string, int> repeats;
  Seconds window_start = 0;

  bool is_news(Level level, std::string_view topic, std::string_view message) {
    if (last_word.size() > most_remembered) last_word.clear();
    LastWord& last = last_word[std::string(topic)];
    if (last.message == message) return false;
    last = {level, std::string(message)};
    if (steady_now() - window_start > repeat_window || repeats.size() > most_remembered) {
      repeats.clear();
      window_start = steady_now();
    }
    return ++repeats[fmt::format("{}\n{}", topic, message)] <= most_repeats;
  }

  void write(Level level, std::string_view topic, std::string_view message) {
    if (!is_news(level, topic, message) || level < least) return;
    message = message.substr(0, longest_message);
    const auto time = fmt::format("{:%FT%TZ}", fmt::gmtime(static_cast<std::time_t>(wall_now())));
    const auto level_name = level_names.at(static_cast<std::size_t>(level));
    std::string line =
        format == Format::json
            ? boost::json::serialize(boost::json::object{
                  {"time", time}, {"level", level_name}, {"topic", valid_utf8(topic)}, {"msg", valid_utf8(message)}})
            : printable(fmt::format("{} {:5} {}: {}", time, level_name, topic, message));
    line += '\n';
    // A log collector that has stopped reading must not stop the agent, so the line is dropped instead.
    pollfd sink{STDERR_FILENO, POLLOUT, 0};
    if (poll(&sink, 1, 0) > 0) static_cast<void>(std::fputs(line.c_str(), stderr));
  }
};

State& state() {
  // Never destroyed: a thread that is stuck in a source may still log while the process exits.
  static auto* const instance = new State;
  return *instance;
}

}  // namespace

void configure(Level least, Format format) {
  const std::scoped_lock lock(state().mutex);
  state().least = least;
  state().format = format;
}

void report(Level level, std::string_view topic, std::string_view message) {
  const std::scoped_lock lock(state().mutex);
  state().write(level, topic, message);
}

void recovered(std::string_view topic, std::string_view message) {
  const std::scoped_lock lock(state().mutex);
  const auto last = state().last_word.find(topic);
  if (last != state().last_word.end() && last->second.level >= Level::warn) state().write(Level::info, topic, message);
}

}  // namespace gpumeter::log

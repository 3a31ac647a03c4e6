#pragma once

#include <expected>
#include <limits>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>

#include "model/readings.hpp"
#include "nvml/library.hpp"
#include "probe/board.hpp"
#include "probe/protocol.hpp"

namespace gpumeter::probe {

using nvml::Fn;
using nvml::Return;

template <class T>
using Answer = std::expected<T, Return>;

/// Our own code for a call that was not made because it crashed the last probe.
constexpr Return avoided{1000};

Absence absence_of(Return code);
std::string answer_name(Return code);
inline bool is_unsupported(Return code) { return absence_of(code) == Absence::unsupported; }

/// Whether the driver was unloaded or replaced under us. Only a new process recovers from that.
bool ends_session(Return code);

/// A number from the driver as a Value. All ones is how it says "unknown".
template <class Number>
Value number(Number raw) {
  if (raw == std::numeric_limits<Number>::max()) return std::unexpected(Absence::invalid);
  return static_cast<double>(raw);
}

/// A buffer from the driver as valid text, whether or not it is terminated.
std::string text_of(std::span<const char> buffer);

/// One thread's way into the driver. Each call shows on the board while it lasts.
class Caller {
 public:
  /// How the calls since the last `take_outcome` went.
  struct Outcome {
    unsigned answered = 0;
    Return worst = Return::success;
    Fn worst_call{};
  };

  struct Reply {
    Fn call;
    Return code;
  };

  Caller(const nvml::Library& library, Board& board, unsigned lane, const std::vector<Avoid>& avoid);

  template <Fn F, class... Args>
  Return call(Args... args) {
    auto* const function = library_.find<F>();
    if (function == nullptr) return keep_reply(F, Return::function_not_found);
    if (!enter(F)) return avoided;
    return leave(F, function(args...));
  }

  /// Calls F with `inputs` and returns what it writes through its other parameters: one value, or a tuple.
  template <Fn F, class... Inputs>
  auto get(Inputs... inputs) {
    constexpr std::size_t parameters = std::tuple_size_v<typename nvml::Signature<F>::Parameters>;
    return get_outputs<F>(std::make_index_sequence<parameters - sizeof...(Inputs)>{}, inputs...);
  }

  template <Fn F, class... Inputs>
  Answer<std::string> text(Inputs... inputs) {
    // The size that NVML's header asks for names and UUIDs, and more than the other texts need.
    nvml::Text<96> buffer{};
    const Return code = call<F>(inputs..., buffer.data(), static_cast<unsigned>(buffer.size()));
    if (code != Return::success) return std::unexpected(code);
    return text_of(buffer);
  }

  /// Counts a code that came inside a reply, such as a field's own.
  void note(Fn function, Return code);
  Outcome take_outcome() { return std::exchange(outcome_, {}); }
  void restore(const Outcome& outcome) { outcome_ = outcome; }

  /// Of the calls since this was last asked, the last that failed, or else the last of all.
  std::optional<Reply> take_reply() { return std::exchange(reply_, std::nullopt); }

  /// Marks the calling thread's lane as the one that crashed. Safe in a signal handler.
  static void blame_this_thread();

 private:
  template <Fn F, std::size_t... I, class... Inputs>
  auto get_outputs(std::index_sequence<I...> /*outputs*/, Inputs... inputs) {
    std::tuple<std::remove_pointer_t<nvml::Parameter<F, sizeof...(Inputs) + I>>...> outputs{};
    const Return code = call<F>(inputs..., &std::get<I>(outputs)...);
    if constexpr (sizeof...(I) == 1) {
      return answer_of(code, std::get<0>(outputs));
    } else {
      return answer_of(code, outputs);
    }
  }

  template <class T>
  static Answer<T> answer_of(Return code, const T& value) {
    return code == Return::success ? Answer<T>(value) : std::unexpected(code);
  }

  Return keep_reply(Fn function, Return code);
  bool enter(Fn function);
  Return leave(Fn function, Return code);

  const nvml::Library& library_;
  Board& board_;
  Board::Lane& lane_;
  std::vector<Avoid> avoid_;
  Outcome outcome_;
  std::optional<Reply> reply_;
};

}  // namespace gpumeter::probe

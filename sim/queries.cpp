// Exports every QUERY of nvml/functions.def: its numbers pick an answer, whose cells fill its outputs in order.

#include <algorithm>
#include <boost/preprocessor/punctuation/comma_if.hpp>
#include <boost/preprocessor/repetition/enum_params.hpp>
#include <boost/preprocessor/seq/for_each_i.hpp>
#include <boost/preprocessor/variadic/size.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>

#include "nvml/members.hpp"
#include "sim/call.hpp"

namespace gpumeter::sim {
namespace {

using namespace nvml;

template <class T>
void fill(T& out, const Cell& cell, Call& call) {
  if constexpr (std::is_arithmetic_v<T>) {
    out = stored<T>(cell[0].number.at(call.now()));
  } else if constexpr (requires { requires sizeof(typename T::value_type) == 1; }) {
    out = {};
    cell.text.copy(reinterpret_cast<char*>(out.data()), out.size());
  } else if constexpr (std::ranges::range<T>) {
    for (std::size_t i = 0; i < out.size(); ++i) fill(out[i], cell[i], call);
  } else {
    for_each_member(out, [&](auto& member, std::size_t index) { fill(member, cell[index], call); });
  }
}

template <class T>
Return deliver(T* out, const Cell& cell, Call& call) {
  if (out == nullptr) return Return::invalid_argument;
  if constexpr (std::is_same_v<T, Fabric>) {
    // Drivers before 580 know only revision 2, which ends before the last member. Their scenarios leave that out.
    constexpr std::size_t members = 6;
    Fabric whole{.version = out->version};
    if (out->version != fabric_v2 && (out->version != Fabric{}.version || cell.items.size() < members)) {
      return Return::argument_version_mismatch;
    }
    fill(whole, cell, call);
    std::copy_n(reinterpret_cast<const char*>(&whole), out->version & 0xFFFFU, reinterpret_cast<char*>(out));
    return Return::success;
  } else if constexpr (requires { out->version; }) {
    if (out->version != T{}.version) return Return::argument_version_mismatch;
  }
  fill(*out, cell, call);
  return Return::success;
}

template <class... Outputs>
Return deliver_all(Call& call, const Cell& cell, Outputs*... outputs) {
  std::size_t index = 0;
  Return code = Return::success;
  ((code = code != Return::success ? code : deliver(outputs, sizeof...(outputs) == 1 ? cell : cell[index++], call)),
   ...);
  return code;
}

Return deliver_all(Call& /*call*/, const Cell& cell, char* buffer, unsigned size) {
  return copy_text(cell.text, buffer, size);
}

/// A link or fan beyond the last one is a bad argument, where a card with none does not support the call at all.
Return refusal(const Call& call, const Question& question, Return code) {
  const auto function = static_cast<Fn>(question.topic);
  const bool numbered = function == Fn::link_state || function == Fn::fan_speed;
  const bool beyond =
      numbered && call.device().find(question) == nullptr && call.device().find(Question::of(function, 0)) != nullptr;
  return beyond ? Return::invalid_argument : code;
}

template <class... Outputs>
Return respond(Question question, std::optional<const void*> handle, Outputs... outputs) {
  Call call = handle ? Call(question, *handle) : Call(question);
  if (!call) return call.status();
  if (question.topic == static_cast<unsigned>(Fn::mig_mode) && call.device().mig_enabled) {
    return deliver_all(call, Cell{.items = {Cell{{1}}, Cell{{1}}}}, outputs...);
  }
  const auto answer = call.answer();
  return answer ? deliver_all(call, (*answer)->cell, outputs...) : refusal(call, question, answer.error());
}

/// Takes the handle and the numbers off the front of the parameters. The rest are outputs.
template <class First, class... Rest>
Return query(Question question, std::optional<const void*> handle, First first, Rest... rest) {
  if constexpr (std::is_same_v<First, nvml::Device> || std::is_same_v<First, Unit>) {
    return query(question, first, rest...);
  } else if constexpr (std::is_same_v<First, unsigned>) {
    question.arguments.at(question.argument_count++) = first;
    return query(question, handle, rest...);
  } else {
    return respond(question, handle, first, rest...);
  }
}

}  // namespace
}  // namespace gpumeter::sim

namespace gpumeter::nvml {

#define PARAMETER(unused, prefix, index, type) BOOST_PP_COMMA_IF(index) type prefix##index
#define PROTOCOL(...)
#define QUERY(id, symbol, ...)                                                                              \
  NVML_EXPORT Return symbol(BOOST_PP_SEQ_FOR_EACH_I(PARAMETER, p, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__))) { \
    return sim::query(sim::Question::of(Fn::id), std::nullopt,                                              \
                      BOOST_PP_ENUM_PARAMS(BOOST_PP_VARIADIC_SIZE(__VA_ARGS__), p));                        \
  }
#include "nvml/functions.def"

}  // namespace gpumeter::nvml

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>

#include "nvml/abi.hpp"

namespace gpumeter::nvml {

#define QUERY PROTOCOL

enum class Fn : std::uint8_t {
#define PROTOCOL(id, ...) id,
#include "nvml/functions.def"
#undef PROTOCOL
  end
};

constexpr std::size_t function_count = static_cast<std::size_t>(Fn::end);

template <Fn>
struct Signature;

#define PROTOCOL(id, symbol, ...)               \
  template <>                                   \
  struct Signature<Fn::id> {                    \
    using Function = Return(__VA_ARGS__);       \
    using Parameters = std::tuple<__VA_ARGS__>; \
  };
#include "nvml/functions.def"
#undef PROTOCOL
#undef QUERY

template <Fn F, std::size_t Index>
using Parameter = std::tuple_element_t<Index, typename Signature<F>::Parameters>;

const char* symbol_of(Fn function);

/// The symbol without "nvmlDeviceGet" or "nvml", as scenarios write it.
std::string_view short_name_of(Fn function);

/// NVML's name for a code without its prefix, such as "NOT_SUPPORTED".
std::string_view name_of(Return code);
std::optional<Return> return_named(std::string_view name);

/// The number in one of the driver's unions, unless it is all ones, which stands for "unknown".
std::optional<double> decode(RawValue raw, ValueType type);

}  // namespace gpumeter::nvml

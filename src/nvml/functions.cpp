#include "nvml/functions.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "base/text.hpp"

namespace gpumeter::nvml {
namespace {

constexpr std::array<const char*, function_count> symbols{
#define PROTOCOL(id, symbol, ...) #symbol,
#define QUERY PROTOCOL
#include "nvml/functions.def"
#undef QUERY
#undef PROTOCOL
};

struct NamedReturn {
  Return code;
  std::string_view name;
};

constexpr std::array returns{
#define RETURN(id, name, number) NamedReturn{Return::id, #name},
#include "nvml/returns.def"
#undef RETURN
};

template <class Number>
std::optional<double> read_as(RawValue raw) {
  Number number{};
  std::memcpy(&number, &raw, sizeof number);
  if (number == std::numeric_limits<Number>::max()) return std::nullopt;
  return static_cast<double>(number);
}

}  // namespace

const char* symbol_of(Fn function) { return symbols.at(static_cast<std::size_t>(function)); }

std::string_view short_name_of(Fn function) {
  std::string_view name = symbol_of(function);
  if (!consume(name, "nvmlDeviceGet")) consume(name, "nvml");
  return name;
}

std::string_view name_of(Return code) {
  const auto* known = std::ranges::find(returns, code, &NamedReturn::code);
  return known == returns.end() ? "UNKNOWN" : known->name;
}

std::optional<Return> return_named(std::string_view name) {
  const auto* known = std::ranges::find(returns, name, &NamedReturn::name);
  return known == returns.end() ? std::nullopt : std::optional(known->code);
}

std::optional<double> decode(RawValue raw, ValueType type) {
  switch (type) {
    case ValueType::real:
      return read_as<double>(raw);
    case ValueType::unsigned_int:
      return read_as<unsigned>(raw);
    case ValueType::unsigned_long:
    case ValueType::unsigned_long_long:
      return read_as<u64>(raw);
    case ValueType::signed_long_long:
      return read_as<long long>(raw);
    case ValueType::signed_int:
      return read_as<int>(raw);
    case ValueType::unsigned_short:
      return read_as<unsigned short>(raw);
  }
  return std::nullopt;
}

}  // namespace gpumeter::nvml

#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gpumeter::net {

/// The cost of a well-formed $2a$, $2b$ or $2y$ hash. Each step doubles the time.
std::optional<unsigned> bcrypt_cost(std::string_view hash);

/// Slow by design. Refusing takes as long as a hash of `refusal_cost`, so that the time does not tell hashes apart.
bool bcrypt_matches(const std::string& password, const std::string& hash, unsigned refusal_cost);

}  // namespace gpumeter::net

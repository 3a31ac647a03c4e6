#include "net/bcrypt.hpp"

#include <crypt.h>
#include <fmt/core.h>
#include <openssl/crypto.h>

#include <algorithm>
#include <cctype>
#include <memory>

#include "base/text.hpp"

namespace gpumeter::net {
namespace {

// "$2y$10$", then the salt and the checksum.
constexpr std::size_t salt_size = 22;
constexpr std::size_t checksum_size = 31;
constexpr std::size_t salt_at = 7;
constexpr std::size_t checksum_at = salt_at + salt_size;

/// bcrypt reads no more, and libxcrypt fails on a password that is much longer.
constexpr std::size_t longest_password = 72;

/// Empty on failure. Not crypt_r, which sanitizers replace with a call that cannot reach a static libxcrypt.
std::string hashed(const std::string& password, const std::string& setting) {
  const auto workspace = std::make_unique<crypt_data>();
  const char* hash =
      crypt_rn(password.substr(0, longest_password).c_str(), setting.c_str(), workspace.get(), sizeof(crypt_data));
  return hash != nullptr ? hash : "";
}

}  // namespace

std::optional<unsigned> bcrypt_cost(std::string_view hash) {
  if (!consume(hash, "$2a$") && !consume(hash, "$2b$") && !consume(hash, "$2y$")) return std::nullopt;
  const auto [digits, rest] = cut(hash, "$");
  const auto cost = parse_number<unsigned>(digits);
  const auto in_alphabet = [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '/'; };
  const bool well_formed = digits.size() == 2 && cost && *cost >= 4 && *cost <= 31 &&
                           rest.size() == salt_size + checksum_size && std::ranges::all_of(rest, in_alphabet);
  return well_formed ? cost : std::nullopt;
}

bool bcrypt_matches(const std::string& password, const std::string& hash, unsigned refusal_cost) {
  const std::string computed = hashed(password, hash);
  // libxcrypt stops at a NUL, so anything could follow one.
  if (!password.contains('\0') && computed.size() == hash.size() &&
      CRYPTO_memcmp(&computed[checksum_at], &hash[checksum_at], checksum_size) == 0) {
    return true;
  }
  // Each of these doubles the time that has been spent.
  for (unsigned cost = bcrypt_cost(hash).value_or(refusal_cost); cost < refusal_cost; ++cost) {
    hashed(password, fmt::format("$2b${:02}${}", cost, hash.substr(salt_at)));
  }
  return false;
}

}  // namespace gpumeter::net

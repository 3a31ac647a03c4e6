#include "owners/users.hpp"

#include <pwd.h>

#include "base/files.hpp"
#include "base/text.hpp"

namespace gpumeter::owners {
namespace {

using Name = Result<std::optional<std::string>>;

constexpr Seconds patience = 10;
constexpr std::size_t largest_entry = 64 * kibibyte;

Name from_system(uid_t uid) {
  std::string buffer(largest_entry, '\0');
  passwd entry{};
  passwd* found = nullptr;
  const int error = getpwuid_r(uid, &entry, buffer.data(), buffer.size(), &found);
  if (found != nullptr) return valid_utf8(entry.pw_name);
  if (error != 0 && error != ENOENT && error != ESRCH) return failure("cannot look up a user: {}", errno_text(error));
  return std::nullopt;
}

Name from_file(std::string_view passwords, const std::string& uid) {
  for (const std::string_view line : split(passwords, '\n')) {
    const auto [name, rest] = cut(line, ":");
    if (cut(cut(rest, ":").second, ":").first == uid) return valid_utf8(name);
  }
  return std::nullopt;
}

/// In a container, our own user database would give the host's uids the wrong names.
Name find_name(const Paths& paths, const std::string& uid) {
  if (paths.rootfs != "/") {
    const auto passwords = read_file(under(paths.rootfs, "etc/passwd"), 16 * mebibyte);
    if (passwords) return from_file(*passwords, uid);
    if (passwords.error().code != ENOENT) return std::unexpected(passwords.error().message);
  }
  return from_system(parse_number<uid_t>(uid).value_or(0));
}

}  // namespace

Users::Users(const ContextPtr& context)
    : lookup_(context, "users", [context](const std::string& uid, std::monostate) {
        Name name = find_name(context->config.paths, uid);
        context->report("users", outcome_of(name));
        return name;
      }) {}

std::optional<std::string> Users::name(unsigned uid, Seconds now) {
  const std::string number = std::to_string(uid);
  const auto answer = lookup_.ask(number, now);
  if (answer.value) return *answer.value;
  const bool hopeless = answer.known_missing || now - answer.first_asked_at > patience;
  return hopeless ? std::optional(number) : std::nullopt;
}

}  // namespace gpumeter::owners

#include "views/credentials.hpp"

#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace gpumeter::views {
namespace {

/// The file may have been saved on Windows.
Result<std::string> read_text(const std::string& path) {
  const auto content = read_file(path);
  if (!content) return std::unexpected(content.error().message);
  const std::string_view text = without_bom(*content);
  if (trim(text).empty()) return failure("{} is empty", path);
  if (text.contains('\0')) return failure("{} is binary or UTF-16; save it as UTF-8 text", path);
  return std::string(text);
}

}  // namespace

Result<std::string> read_secret(const std::string& path, const std::string& variable_name) {
  auto secret = path.empty() ? Result<std::string>(variable(variable_name.c_str())) : read_text(path);
  if (!secret) return secret;
  secret->resize(std::min(secret->find_first_of("\r\n"), secret->size()));
  if (!path.empty() && secret->empty()) return failure("the first line of {} is empty", path);
  return secret;
}

Result<net::Server> read_credentials(const Access& access, std::string_view flag) {
  if (access.cert_file.empty() != access.key_file.empty())
    return failure("--{0}.cert-file and --{0}.key-file go together", flag);
  net::Tls tls;
  for (const auto& [path, text] : {std::pair{&access.ca_file, &tls.authority},
                                   {&access.cert_file, &tls.certificate},
                                   {&access.key_file, &tls.key}}) {
    if (path->empty()) continue;
    const auto content = read_text(*path);
    if (!content) return std::unexpected(content.error());
    *text = *content;
  }
  const std::string variable_name = fmt::format("GPUMETER_{}_PASSWORD", upper_case(flag));
  const auto password = read_secret(access.password_file, variable_name);
  if (!password) return std::unexpected(password.error());
  if (access.user.empty() != password->empty())
    return failure("--{0}.user goes with --{0}.password-file or {1}", flag, variable_name);
  const bool secure = !access.ca_file.empty() || !access.cert_file.empty();
  return net::Server{.tls = secure ? std::optional(tls) : std::nullopt,
                     .accepts_gzip = true,
                     .user = access.user,
                     .password = *password};
}

}  // namespace gpumeter::views

#include "net/web_config.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>

#include "base/text.hpp"
#include "net/bcrypt.hpp"
#include "net/setting.hpp"
#include "net/tls_context.hpp"
#include "net/tls_names.hpp"

namespace gpumeter::net {
namespace {

constexpr std::size_t longest_header_value = 4 * kibibyte;
constexpr std::string_view unknown = "is not a known setting";

/// Reads tls_server_config.
class TlsSection {
 public:
  TlsSection(const std::string& path, const FileReader& read)
      : folder_(std::filesystem::path(path).parent_path()), read_(read) {}

  TlsSettings read(const Setting& section) && {
    for (const Setting& entry : section.entries()) take(entry);
    if (!tls_.certificate) section.refuse("needs cert_file or cert");
    if (!tls_.key) section.refuse("needs key_file or key");
    if (tls_.min_version > tls_.max_version) section.refuse("min_version is above max_version");
    const ClientAuth& auth = tls_.client_auth;
    if (tls_.client_ca && !auth.asks) throw BadSetting(tls_.client_ca->place + ": needs a client_auth_type");
    // Go would trust the system's authorities here, and so anyone who has a public certificate.
    if (auth.verifies && !tls_.client_ca) section.refuse("this client_auth_type needs client_ca_file or client_ca");
    if (!tls_.allowed_sans.empty() && !auth.insists) {
      section.refuse("client_allowed_sans needs client_auth_type RequireAndVerifyClientCert or RequireAnyClientCert");
    }
    if (only_tls13_suites_) {
      if (tls_.max_version < tls13) section.refuse("cipher_suites has none that max_version allows");
      tls_.min_version = tls13;
    }
    return std::move(tls_);
  }

 private:
  void take(const Setting& entry) {
    const std::string& key = entry.key();
    // A blank value leaves the default, but its key must still be a known one.
    const bool given = !entry.is_blank();
    if (key == "cert" || key == "cert_file") return take_pem(entry, tls_.certificate);
    if (key == "key" || key == "key_file") return take_pem(entry, tls_.key);
    if (key == "client_ca" || key == "client_ca_file") return take_pem(entry, tls_.client_ca);
    if (key == "client_allowed_sans") return take_sans(entry);
    if (key == "cipher_suites") return take_suites(entry);
    if (key == "curve_preferences") {
      for (const Setting& item : entry.items()) add_once(tls_.curves, item.one_of(curves).openssl_name);
    } else if (key == "client_auth_type") {
      if (given) tls_.client_auth = entry.one_of(client_auth_types);
    } else if (key == "min_version" || key == "max_version") {
      if (given) (key == "min_version" ? tls_.min_version : tls_.max_version) = entry.one_of(tls_versions).number;
    } else if (key == "prefer_server_cipher_suites") {
      if (given) tls_.prefer_server_suites = entry.flag();
    } else {
      entry.refuse(unknown);
    }
  }

  void take_pem(const Setting& entry, std::optional<Pem>& pem) {
    if (entry.is_blank()) return;
    if (pem) entry.refuse("cannot be given both as text and as a file");
    pem = Pem{entry.text(), entry.place()};
    if (!entry.key().ends_with("_file")) return;
    const auto content = read_(folder_ / entry.text());
    // The path is left out, since it may be a key that was pasted under the wrong name.
    if (!content) entry.refuse("cannot read the file: " + errno_text(content.error().code));
    pem->text = without_bom_or_crlf(*content);
  }

  void take_sans(const Setting& entry) {
    for (const Setting& item : entry.items()) tls_.allowed_sans.insert(item.text());
    if (tls_.allowed_sans.empty() && !entry.is_blank()) entry.refuse("is empty, which would let nobody in");
  }

  void take_suites(const Setting& entry) {
    const auto items = entry.items();
    for (const Setting& item : items) {
      const CipherSuite& suite = item.one_of(cipher_suites);
      if (!suite.is_tls13) add_once(tls_.suites, suite.name);
    }
    only_tls13_suites_ = !items.empty() && tls_.suites.empty();
  }

  static void add_once(std::vector<std::string>& names, std::string_view name) {
    if (!std::ranges::contains(names, name)) names.emplace_back(name);
  }

  std::filesystem::path folder_;
  const FileReader& read_;
  TlsSettings tls_;
  bool only_tls13_suites_ = false;
};

std::string header_value(const Setting& header) {
  const std::string& name = header.key();
  std::string value = header.text();
  if (name == "X-Frame-Options") {
    if (!value.empty() && value != "deny" && value != "sameorigin") header.refuse("must be deny or sameorigin");
  } else if (name == "X-Content-Type-Options") {
    if (!value.empty() && value != "nosniff") header.refuse("must be nosniff");
  } else if (name != "Content-Security-Policy" && name != "Strict-Transport-Security" && name != "X-XSS-Protection") {
    header.refuse("is not a header that can be set");
  }
  // A long policy is often written on several lines.
  std::ranges::replace(value, '\n', ' ');
  if (value.size() > longest_header_value) header.refuse("is over 4 KiB");
  if (value != printable(value)) header.refuse("has a control character");
  return std::string(trim(value));
}

Headers read_http_section(const Setting& section) {
  Headers headers;
  for (const Setting& entry : section.entries()) {
    if (entry.key() == "headers") {
      for (const Setting& header : entry.entries()) {
        if (std::string value = header_value(header); !value.empty()) headers[header.key()] = std::move(value);
      }
    } else if (entry.key() == "http2") {
      if (!entry.is_blank()) entry.flag();  // only checked: a client that offers HTTP/2 falls back to HTTP/1.1
    } else {
      entry.refuse(unknown);
    }
  }
  return headers;
}

Users read_users(const Setting& section) {
  Users users;
  for (const Setting& user : section.entries()) {
    if (user.key().contains(':')) user.refuse("a user's name cannot have a colon");
    if (!bcrypt_cost(user.text())) user.refuse("is not a bcrypt hash");
    users[user.key()] = user.text();
  }
  return users;
}

}  // namespace

Result<WebConfig> load_web_config(const std::string& path, const FileReader& read) try {
  const auto content = read(path);
  if (!content) return std::unexpected(content.error().message);
  WebConfig config;
  for (const Setting& section : Setting::parse(path, without_bom_or_crlf(*content)).entries()) {
    if (section.key() == "tls_server_config") {
      if (section.entries().empty()) continue;
      auto context = TlsContext::make(TlsSection(path, read).read(section));
      if (!context) return std::unexpected(context.error());
      config.tls = std::move(*context);
    } else if (section.key() == "http_server_config") {
      config.headers = read_http_section(section);
    } else if (section.key() == "basic_auth_users") {
      config.users = read_users(section);
    } else {
      section.refuse(section.key() == "rate_limit" ? "is not supported" : unknown);
    }
  }
  return config;
} catch (const BadSetting& bad) {
  return std::unexpected(bad.what());
}

}  // namespace gpumeter::net

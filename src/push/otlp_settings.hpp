#pragma once

#include "export/otlp.hpp"
#include "net/http_client.hpp"
#include "push/options.hpp"

namespace gpumeter::push {

/// The flags, and OpenTelemetry's variables for what they leave open. No failure quotes a header or a URL.
struct OtlpSettings {
  static bool turned_off();
  static Result<OtlpSettings> read(const OtlpOptions& options, const std::string& node);

  /// `server` with the certificates as their files have them now, since those get renewed.
  Result<net::Server> server_now() const;

  /// `text` from a receiver, without anything that it may have repeated from the headers or the URL, whole or in part.
  std::string without_secrets(std::string_view text) const;

  /// Without the path, since some services have their token there.
  std::string where() const;

  net::Server server{};
  std::string authority_file{}, certificate_file{}, key_file{};
  net::Headers headers{};
  otlp::Attributes resource{};
  bool gzip = true;
  Seconds interval = 0;
  Seconds timeout = 0;
};

}  // namespace gpumeter::push

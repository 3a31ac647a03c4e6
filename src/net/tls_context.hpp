#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/result.hpp"
#include "net/tls_names.hpp"

struct ssl_ctx_st;
struct x509_store_ctx_st;

namespace gpumeter::net {

struct Pem {
  std::string text;
  std::string place;  ///< where it was configured, for messages
};

struct TlsSettings {
  std::optional<Pem> certificate;  ///< the server's, then its chain; needed
  std::optional<Pem> key;          ///< needed
  std::optional<Pem> client_ca;
  ClientAuth client_auth;
  std::set<std::string> allowed_sans;  ///< empty for any
  int min_version = tls12;
  int max_version = tls13;
  std::vector<std::string> suites;  ///< below TLS 1.3, by their standard names; empty for all of `cipher_suites`
  std::vector<std::string> curves;  ///< by OpenSSL's names; empty for all of `curves`
  bool prefer_server_suites = true;
};

/// The server's side of TLS. It must outlive the connections that use it.
class TlsContext {
 public:
  static Result<std::shared_ptr<const TlsContext>> make(const TlsSettings& settings);

  explicit TlsContext(const TlsSettings& settings);
  TlsContext(const TlsContext&) = delete;
  TlsContext& operator=(const TlsContext&) = delete;
  ~TlsContext();

  ssl_ctx_st* native_handle() const { return context_; }

 private:
  static int admits_client(x509_store_ctx_st* chain, void* self);

  ssl_ctx_st* context_;
  bool verifies_clients_;
  std::set<std::string> allowed_sans_;
};

}  // namespace gpumeter::net

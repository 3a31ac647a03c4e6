#include "net/tls_context.hpp"

#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <algorithm>

namespace gpumeter::net {
namespace {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

std::unexpected<std::string> openssl_failure(std::string_view what) {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  return failure("{}: {}", what, reason != nullptr ? reason : "refused by OpenSSL");
}

Owned<BIO> reader_of(const Pem& pem) {
  return {BIO_new_mem_buf(pem.text.data(), static_cast<int>(pem.text.size())), BIO_free_all};
}

/// OpenSSL would otherwise ask on the terminal.
int no_passphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

Result<std::vector<Owned<X509>>> certificates_in(const Pem& pem) {
  std::vector<Owned<X509>> found;
  const auto reader = reader_of(pem);
  while (X509* certificate = PEM_read_bio_X509(reader.get(), nullptr, no_passphrase, nullptr)) {
    found.emplace_back(certificate, X509_free);
  }
  const bool read_to_the_end = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  if (!read_to_the_end) return failure("{}: has a damaged certificate", pem.place);
  if (found.empty()) return failure("{}: has no PEM certificate", pem.place);
  return found;
}

Result<> set_identity(SSL_CTX* context, const Pem& certificate, const Pem& key) {
  const auto chain = certificates_in(certificate);
  if (!chain) return std::unexpected(chain.error());
  for (const auto& link : *chain) {
    const long taken = link == chain->front() ? SSL_CTX_use_certificate(context, link.get())
                                              : SSL_CTX_add1_chain_cert(context, link.get());
    if (taken != 1) return openssl_failure(certificate.place);
  }
  const Owned<EVP_PKEY> secret(PEM_read_bio_PrivateKey(reader_of(key).get(), nullptr, no_passphrase, nullptr),
                               EVP_PKEY_free);
  if (!secret) return failure("{}: has no unencrypted PEM private key", key.place);
  if (SSL_CTX_use_PrivateKey(context, secret.get()) != 1 || SSL_CTX_check_private_key(context) != 1) {
    return failure("{}: is not the key of the certificate", key.place);
  }
  return {};
}

Result<> trust_for_clients(SSL_CTX* context, const Pem& pem) {
  const auto authorities = certificates_in(pem);
  if (!authorities) return std::unexpected(authorities.error());
  X509_STORE* store = SSL_CTX_get_cert_store(context);
  X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);  // as in Go, an authority need not be a root
  for (const auto& authority : *authorities) {
    if (X509_STORE_add_cert(store, authority.get()) != 1 || SSL_CTX_add_client_CA(context, authority.get()) != 1) {
      return openssl_failure(pem.place);
    }
  }
  return {};
}

Result<> set_protocol(SSL_CTX* context, const TlsSettings& settings) {
  std::string suite_list;
  std::string curve_list;
  const auto add = [](std::string& list, std::string_view name) { list.append(list.empty() ? "" : ":").append(name); };
  for (const std::string& name : settings.suites) add(suite_list, OPENSSL_cipher_name(name.c_str()));
  for (const CipherSuite& suite : cipher_suites) {
    if (settings.suites.empty() && !suite.is_tls13)
      add(suite_list, OPENSSL_cipher_name(std::string(suite.name).c_str()));
  }
  for (const std::string& name : settings.curves) add(curve_list, name);
  for (const Curve& curve : curves) {
    if (settings.curves.empty()) add(curve_list, curve.openssl_name);
  }
  if (SSL_CTX_set_cipher_list(context, suite_list.c_str()) != 1) return openssl_failure("cipher_suites");
  if (SSL_CTX_set1_groups_list(context, curve_list.c_str()) != 1) return openssl_failure("curve_preferences");
  if (SSL_CTX_set_min_proto_version(context, settings.min_version) != 1) return openssl_failure("min_version");
  if (SSL_CTX_set_max_proto_version(context, settings.max_version) != 1) return openssl_failure("max_version");
  // These versions sign with SHA-1, which OpenSSL 3 allows at no other level.
  if (settings.min_version < tls12) SSL_CTX_set_security_level(context, 0);
  if (settings.prefer_server_suites) SSL_CTX_set_options(context, SSL_OP_CIPHER_SERVER_PREFERENCE);
  // A scraper keeps its connection, so resuming sessions would only cost memory.
  SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_mode(context, SSL_MODE_NO_AUTO_CHAIN);  // the clients' authorities are no part of the server's chain
  return {};
}

std::optional<std::string> text_of(const GENERAL_NAME* name) {
  int type = 0;
  const auto* value = static_cast<const ASN1_STRING*>(GENERAL_NAME_get0_value(name, &type));
  if (type != GEN_DNS && type != GEN_EMAIL && type != GEN_URI && type != GEN_IPADD) return std::nullopt;
  std::string bytes(reinterpret_cast<const char*>(ASN1_STRING_get0_data(value)),
                    static_cast<std::size_t>(ASN1_STRING_length(value)));
  if (type != GEN_IPADD) return bytes;
  if (bytes.size() != sizeof(in_addr) && bytes.size() != sizeof(in6_addr)) return std::nullopt;
  std::array<char, INET6_ADDRSTRLEN> address{};
  inet_ntop(bytes.size() == sizeof(in_addr) ? AF_INET : AF_INET6, bytes.data(), address.data(), address.size());
  return address.data();
}

bool has_san_among(const X509* certificate, const std::set<std::string>& allowed) {
  const Owned<GENERAL_NAMES> names(
      static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(certificate, NID_subject_alt_name, nullptr, nullptr)),
      GENERAL_NAMES_free);
  for (int i = 0; i < sk_GENERAL_NAME_num(names.get()); ++i) {
    const auto name = text_of(sk_GENERAL_NAME_value(names.get(), i));
    if (name && allowed.contains(*name)) return true;
  }
  return false;
}

}  // namespace

TlsContext::TlsContext(const TlsSettings& settings)
    : context_(SSL_CTX_new(TLS_server_method())),
      verifies_clients_(settings.client_auth.verifies),
      allowed_sans_(settings.allowed_sans) {}

TlsContext::~TlsContext() { SSL_CTX_free(context_); }

Result<std::shared_ptr<const TlsContext>> TlsContext::make(const TlsSettings& settings) {
  auto made = std::make_shared<TlsContext>(settings);
  SSL_CTX* context = made->context_;
  if (context == nullptr) return openssl_failure("cannot set up TLS");
  Result<> done = set_identity(context, *settings.certificate, *settings.key);
  if (done && settings.client_ca) done = trust_for_clients(context, *settings.client_ca);
  if (done) done = set_protocol(context, settings);
  ERR_clear_error();
  if (!done) return std::unexpected(done.error());
  const ClientAuth& auth = settings.client_auth;
  SSL_CTX_set_verify(context, (auth.asks ? SSL_VERIFY_PEER : 0) | (auth.insists ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0),
                     nullptr);
  SSL_CTX_set_cert_verify_callback(context, admits_client, made.get());
  return made;
}

int TlsContext::admits_client(X509_STORE_CTX* chain, void* self) {
  const auto& tls = *static_cast<const TlsContext*>(self);
  // Allowing old versions of TLS must not let in certificates with broken signatures.
  X509_VERIFY_PARAM* rules = X509_STORE_CTX_get0_param(chain);
  X509_VERIFY_PARAM_set_auth_level(rules, std::max(1, X509_VERIFY_PARAM_get_auth_level(rules)));
  if (tls.verifies_clients_ && X509_verify_cert(chain) != 1) return 0;
  if (tls.allowed_sans_.empty() || has_san_among(X509_STORE_CTX_get0_cert(chain), tls.allowed_sans_)) return 1;
  X509_STORE_CTX_set_error(chain, X509_V_ERR_CERT_REJECTED);
  return 0;
}

}  // namespace gpumeter::net

#pragma once

#include <array>
#include <string_view>

// What the web configuration calls things, which is what Go's crypto/tls does.

namespace gpumeter::net {

struct ClientAuth {
  std::string_view name;
  bool asks = false;      ///< for a certificate
  bool insists = false;   ///< on being given one
  bool verifies = false;  ///< the one that it is given
};

constexpr auto client_auth_types = std::to_array<ClientAuth>({
    {.name = "NoClientCert"},
    {.name = "RequestClientCert", .asks = true},
    {.name = "RequireAnyClientCert", .asks = true, .insists = true},
    {.name = "RequireClientCert", .asks = true, .insists = true},  // its former name
    {.name = "VerifyClientCertIfGiven", .asks = true, .verifies = true},
    {.name = "RequireAndVerifyClientCert", .asks = true, .insists = true, .verifies = true},
});

struct TlsVersion {
  std::string_view name;
  int number;  ///< on the wire
};

constexpr int tls12 = 0x0303;
constexpr int tls13 = 0x0304;
constexpr auto tls_versions =
    std::to_array<TlsVersion>({{"TLS10", 0x0301}, {"TLS11", 0x0302}, {"TLS12", tls12}, {"TLS13", tls13}});

struct Curve {
  std::string_view name;
  std::string_view openssl_name;
};

constexpr auto curves = std::to_array<Curve>(
    {{"X25519", "X25519"}, {"CurveP256", "P-256"}, {"CurveP384", "P-384"}, {"CurveP521", "P-521"}});

struct CipherSuite {
  std::string_view name;
  bool is_tls13 = false;  ///< and so always on, as in Go
};

/// Those that Go counts as secure, best first.
constexpr auto cipher_suites = std::to_array<CipherSuite>({
    {"TLS_AES_128_GCM_SHA256", true},
    {"TLS_AES_256_GCM_SHA384", true},
    {"TLS_CHACHA20_POLY1305_SHA256", true},
    {"TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256"},
    {"TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"},
    {"TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384"},
    {"TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384"},
    {"TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256"},
    {"TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256"},
    {"TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA"},
    {"TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA"},
    {"TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA"},
    {"TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA"},
});

}  // namespace gpumeter::net

// What Debian's archives need in order to work on other distributions. Only the release binary has it.

#include <unistd.h>

#include <array>
#include <cstddef>
#include <cstdlib>

// NOLINTBEGIN(*-reserved-identifier,*-identifier-naming,cert-dcl37-c,cert-dcl51-cpp): the linker sets the names
extern "C" {

/// glibc has this from 2.36. libxcrypt makes salts with it, and gpumeter only checks passwords.
void __wrap_arc4random_buf(void* /*buffer*/, std::size_t /*size*/) { std::abort(); }

/// OpenSSL would look only where Debian keeps its authorities. SSL_CERT_FILE still beats this.
const char* __wrap_X509_get_default_cert_file() {
  constexpr std::array bundles{
      "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Ubuntu
      "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // RHEL, Fedora
      "/etc/ssl/ca-bundle.pem",                             // SUSE
  };
  for (const char* bundle : bundles) {
    if (access(bundle, F_OK) == 0) return bundle;
  }
  return bundles.front();
}
}
// NOLINTEND(*-reserved-identifier,*-identifier-naming,cert-dcl37-c,cert-dcl51-cpp)

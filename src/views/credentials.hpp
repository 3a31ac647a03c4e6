#pragma once

#include "net/http_client.hpp"

namespace gpumeter::views {

/// How to get into a server. With any of the first three, it is spoken to in TLS.
struct Access {
  std::string ca_file, cert_file, key_file;
  std::string user, password_file;
};

/// A Server without an address. Its flags are --`flag`.user and so on, and the password may be in
/// GPUMETER_`FLAG`_PASSWORD.
Result<net::Server> read_credentials(const Access& access, std::string_view flag);

/// The first line of the file, or without a path, of the variable.
Result<std::string> read_secret(const std::string& path, const std::string& variable_name);

}  // namespace gpumeter::views

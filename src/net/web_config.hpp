#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "base/files.hpp"
#include "base/result.hpp"
#include "net/basic_auth.hpp"

namespace gpumeter::net {

class TlsContext;

using Headers = std::map<std::string, std::string>;

/// What a web configuration file, in the format of Prometheus's exporter-toolkit, asks for.
struct WebConfig {
  std::shared_ptr<const TlsContext> tls;  ///< null for plain HTTP
  Headers headers;
  Users users;
};

using FileReader = std::function<std::expected<std::string, FileError>(const std::string& path)>;

/// Gets the file, and those that it names, from `read`. A failure names the file, the line and the key.
Result<WebConfig> load_web_config(const std::string& path, const FileReader& read);

}  // namespace gpumeter::net

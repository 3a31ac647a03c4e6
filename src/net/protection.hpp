#pragma once

#include <map>
#include <memory>
#include <string>

#include "base/clock.hpp"
#include "base/result.hpp"
#include "net/basic_auth.hpp"
#include "net/web_config.hpp"

namespace gpumeter::net {

/// The web configuration that is in force, which follows its files.
class Protection {
 public:
  Protection(std::string path, Post post) : path_(std::move(path)), auth_(std::move(post)) {}

  /// A failure leaves what was in force.
  Result<> load();

  /// Loads again if a file has changed. It looks once a second at most.
  void refresh();

  const WebConfig& config() const { return config_; }
  BasicAuth& auth() { return auth_; }

 private:
  std::string path_;
  WebConfig config_;
  BasicAuth auth_;
  bool loaded_ = false;
  /// What the last load read, or the errno. The files are small, and their times can miss a change.
  std::map<std::string, std::expected<std::string, int>> files_;
  Seconds next_look_ = 0;
};

}  // namespace gpumeter::net

#include "net/protection.hpp"

#include <algorithm>

#include "base/log.hpp"

namespace gpumeter::net {
namespace {

constexpr std::size_t largest_file = mebibyte;
constexpr Seconds look_interval = 1;
constexpr std::string_view topic = "web config";

std::expected<std::string, int> comparable(const std::expected<std::string, FileError>& content) {
  if (!content) return std::unexpected(content.error().code);
  return *content;
}

}  // namespace

Result<> Protection::load() {
  files_.clear();
  auto config = load_web_config(path_, [this](const std::string& path) {
    auto content = read_file(path, largest_file);
    files_.emplace(path, comparable(content));
    return content;
  });
  if (!config) return std::unexpected(config.error());
  if (loaded_ && (config->tls == nullptr) != (config_.tls == nullptr)) {
    return failure("{}: tls_server_config: turning TLS on or off takes a restart", path_);
  }
  // A file that is half written looks just like this.
  if (config->users.empty() && !config_.users.empty()) {
    return failure("{}: basic_auth_users: removing the last user takes a restart", path_);
  }
  config_ = std::move(*config);
  auth_.set_users(config_.users);
  loaded_ = true;
  return {};
}

void Protection::refresh() {
  if (steady_now() < next_look_) return;
  next_look_ = steady_now() + look_interval;
  const auto unchanged = [](const auto& file) {
    return comparable(read_file(file.first, largest_file)) == file.second;
  };
  if (std::ranges::all_of(files_, unchanged)) return;
  if (const auto loaded = load()) {
    log::info(topic, fmt::format("reloaded {}", path_));
  } else {
    log::warn(topic, fmt::format("{}; the previous configuration stays in force", loaded.error()));
  }
}

}  // namespace gpumeter::net

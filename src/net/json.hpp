#pragma once

#include <boost/json/value.hpp>
#include <string>
#include <string_view>

#include "base/files.hpp"
#include "net/http_client.hpp"

namespace gpumeter::net {

/// A forgiving view of JSON: whatever is missing or has another type reads as empty.
class Json {
 public:
  Json() = default;
  explicit Json(const boost::json::value& value) : value_(&value) {}

  Json operator[](std::string_view key) const;
  std::vector<Json> items() const;
  std::vector<std::pair<std::string_view, Json>> members() const;

  std::string text() const;
  std::optional<std::int64_t> integer() const;
  std::optional<double> number() const;
  bool is_object() const { return value_ != nullptr && value_->is_object(); }
  bool is_true() const { return value_ != nullptr && value_->is_bool() && value_->get_bool(); }
  explicit operator bool() const { return value_ != nullptr && !value_->is_null(); }

 private:
  const boost::json::value* value_ = nullptr;
};

/// The failure never quotes the text, which may hold a container's environment.
Result<boost::json::value> parse_json(std::string_view text);

/// Null if there is no such file.
Result<boost::json::value> read_json(const std::string& path);

struct JsonReply {
  unsigned status;
  boost::json::value body;  ///< null unless the status is 200
};

Result<JsonReply> get_json(const Server& server, const std::string& target, Seconds timeout);

/// No file, reply or watch event may be larger.
constexpr std::size_t largest_json = 64 * mebibyte;

}  // namespace gpumeter::net

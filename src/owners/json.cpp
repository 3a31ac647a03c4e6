#include "owners/json.hpp"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/stream_parser.hpp>

namespace gpumeter::owners {
namespace {

namespace json = boost::json;

/// A pod's record of which controller set which field nests far deeper than Boost's default allows.
json::parse_options options() {
  json::parse_options chosen;
  chosen.max_depth = 128;
  return chosen;
}

json::storage_ptr arena() { return json::make_shared_resource<json::monotonic_resource>(); }

}  // namespace

Json Json::operator[](std::string_view key) const {
  const json::value* member =
      value_ != nullptr && value_->is_object() ? value_->get_object().if_contains(key) : nullptr;
  return member != nullptr ? Json(*member) : Json();
}

std::vector<Json> Json::items() const {
  if (value_ == nullptr || !value_->is_array()) return {};
  return {value_->get_array().begin(), value_->get_array().end()};
}

std::vector<std::pair<std::string_view, Json>> Json::members() const {
  std::vector<std::pair<std::string_view, Json>> list;
  if (value_ == nullptr || !value_->is_object()) return list;
  for (const auto& member : value_->get_object()) list.emplace_back(member.key(), Json(member.value()));
  return list;
}

std::string Json::text() const {
  return value_ != nullptr && value_->is_string() ? std::string(std::string_view(value_->get_string())) : "";
}

std::optional<double> Json::number() const {
  return value_ != nullptr && value_->is_number() ? std::optional(value_->to_number<double>()) : std::nullopt;
}

std::optional<std::int64_t> Json::integer() const {
  return value_ != nullptr && value_->is_int64() ? std::optional(value_->get_int64()) : std::nullopt;
}

Result<json::value> parse_json(std::string_view text) {
  boost::system::error_code error;
  json::value value = json::parse(text, error, arena(), options());
  if (error) return failure("bad JSON: {}", error.message());
  return value;
}

Result<json::value> read_json(const std::string& path) {
  const auto text = read_file(path, largest_json);
  if (!text && (text.error().code == ENOENT || text.error().code == ENOTDIR)) return json::value();
  if (!text) return std::unexpected(text.error().message);
  return parse_json(*text);
}

Result<JsonReply> get_json(const net::Server& server, const std::string& target, Seconds timeout) {
  json::stream_parser parser({}, options());
  parser.reset(arena());
  boost::system::error_code error;
  std::size_t size = 0;
  const auto status = net::http_get(server, target, timeout, [&](std::string_view piece) -> Result<> {
    size += piece.size();
    if (size > largest_json) return failure("the answer is over {} MiB", largest_json / mebibyte);
    if (!piece.empty()) parser.write(piece, error);
    return error ? failure("bad JSON: {}", error.message()) : Result<>();
  });
  if (!status) return std::unexpected(status.error());
  if (*status != 200) return JsonReply{*status, {}};
  parser.finish(error);
  if (error) return failure("bad JSON: {}", error.message());
  return JsonReply{*status, parser.release()};
}

}  // namespace gpumeter::owners

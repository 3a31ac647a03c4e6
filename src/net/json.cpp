#include "net/json.hpp"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/stream_parser.hpp>

namespace gpumeter::net {
namespace {

namespace json = boost::json;

/// A pod's record of which controller set which field nests far deeper than Boost's default allows.
json::parse_options options() {
  json::parse_options chosen;
  chosen.max_depth = 128;
  return chosen;
}

/// A text of many tiny values takes thirty times its size, so its size alone is no bound on memory.
constexpr std::size_t most_memory = 128 * mebibyte;

class Allowance : public json::memory_resource {
  void* do_allocate(std::size_t size, std::size_t alignment) override {
    if (used_ + size > most_memory) throw std::bad_alloc();
    used_ += size;
    return heap_->allocate(size, alignment);
  }
  void do_deallocate(void* block, std::size_t size, std::size_t alignment) override {
    used_ -= size;
    heap_->deallocate(block, size, alignment);
  }
  bool do_is_equal(const json::memory_resource& other) const noexcept override { return this == &other; }

  json::storage_ptr heap_;
  std::size_t used_ = 0;
};

/// Takes a document a piece at a time.
class Parser {
 public:
  Parser() { parser_.reset(json::make_shared_resource<json::monotonic_resource>(4 * kibibyte, allowance_)); }

  Result<> write(std::string_view piece) try {
    size_ += piece.size();
    if (size_ > largest_json) return failure("it is over {} MiB", largest_json / mebibyte);
    boost::system::error_code error;
    if (!piece.empty()) parser_.write(piece, error);
    return error ? failure("bad JSON: {}", error.message()) : Result<>();
  } catch (const std::bad_alloc&) {
    return failure("its JSON would take over {} MiB of memory", most_memory / mebibyte);
  }

  Result<json::value> finish() {
    boost::system::error_code error;
    parser_.finish(error);
    if (error) return failure("bad JSON: {}", error.message());
    return parser_.release();
  }

 private:
  json::storage_ptr allowance_ = json::make_shared_resource<Allowance>();
  json::stream_parser parser_{allowance_, options()};
  std::size_t size_ = 0;
};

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
  Parser parser;
  const auto written = parser.write(text);
  return written ? parser.finish() : std::unexpected(written.error());
}

Result<json::value> read_json(const std::string& path) {
  const auto text = read_file(path, largest_json);
  if (!text && (text.error().code == ENOENT || text.error().code == ENOTDIR)) return json::value();
  if (!text) return std::unexpected(text.error().message);
  return parse_json(*text);
}

Result<JsonReply> get_json(const Server& server, const std::string& target, Seconds timeout) {
  Parser parser;
  const auto status =
      net::http_get(server, target, timeout, [&](std::string_view piece) { return parser.write(piece); });
  if (!status) return std::unexpected(status.error());
  if (*status != 200) return JsonReply{*status, {}};
  auto body = parser.finish();
  if (!body) return std::unexpected(body.error());
  return JsonReply{*status, std::move(*body)};
}

}  // namespace gpumeter::net

#include "owners/kubernetes/api.hpp"

#include <random>

#include "base/text.hpp"
#include "net/json.hpp"
#include "owners/kubernetes/access.hpp"

namespace gpumeter::owners::kubernetes {
namespace {

using net::Json;

/// A page is held whole while it is read, and a pod's JSON is some 10 KiB.
constexpr unsigned page_size = 50;
constexpr unsigned most_pages = 2000;
constexpr Seconds list_timeout = 60;
constexpr Seconds first_back_off = 0.8;
constexpr Seconds longest_back_off = 30;
constexpr unsigned not_found = 404;
constexpr unsigned gone = 410;

struct Listed {
  unsigned status = 200;
  std::string version{};
  std::string selector{};
};

/// Passes every item to `take`. If the server's token for the next page expires, the status is 410.
Result<Listed> list(const Config& config, const std::string& path, const std::function<void(Json)>& take) {
  const auto selector = node_selector(config);
  if (!selector) return std::unexpected(selector.error());
  std::string token;
  for (unsigned page = 0; page < most_pages; ++page) {
    const auto server = api_server(config);
    if (!server) return std::unexpected(server.error());
    const auto target = fmt::format("{}?{}&limit={}{}", path, *selector, page_size,
                                    token.empty() ? "" : "&continue=" + net::percent_encoded(token));
    const auto reply = net::get_json(*server, target, list_timeout);
    if (!reply) return failure("{}: {}", server->address.text(), reply.error());
    if (reply->status != 200) return Listed{reply->status};
    const Json body(reply->body);
    if (!body["metadata"]) return failure("{} is not a Kubernetes API server", server->address.text());
    for (const Json item : body["items"].items()) take(item);
    token = body["metadata"]["continue"].text();
    if (token.empty()) return Listed{200, body["metadata"]["resourceVersion"].text(), *selector};
  }
  return failure("the list has over {} pages", most_pages);
}

class PodFollower {
 public:
  PodFollower(Context& context, PodStore& store) : context_(context), store_(store) {}

  void run(Alarm& stop) {
    Seconds back_off = 0;
    do {
      const Seconds began = steady_now();
      Result<> outcome = version_.empty() ? relist() : Result<>();
      if (outcome && !version_.empty()) outcome = watch();
      if (!outcome) context_.report("kubernetes", outcome);
      // A stream that ends at once is as bad for the server as a failure. Jitter keeps a cluster's nodes apart.
      const bool lasted = steady_now() - began > longest_back_off;
      back_off = lasted && outcome ? 0 : std::clamp(lasted ? 0 : back_off * 2, first_back_off, longest_back_off);
    } while (stop.sleep_for(back_off * std::uniform_real_distribution(0.5, 1.0)(random_)));
  }

 private:
  Result<> relist() {
    std::vector<Pod> pods;
    const auto listed =
        list(context_.config, "/api/v1/pods", [&](Json pod) { pods.push_back(parse_pod(pod, context_.config)); });
    if (!listed) return std::unexpected(listed.error());
    if (listed->status == gone) return {};
    if (listed->status != 200) return std::unexpected(explain_status(listed->status, "pods"));
    version_ = listed->version;
    selector_ = listed->selector;
    if (store_.replace_all(std::move(pods), steady_now())) context_.announce_news();
    return {};
  }

  Result<> watch() {
    const auto server = api_server(context_.config);
    if (!server) return std::unexpected(server.error());
    const unsigned seconds = std::uniform_int_distribution(300U, 600U)(random_);
    const auto target =
        fmt::format("/api/v1/pods?{}&watch=1&allowWatchBookmarks=true&resourceVersion={}&timeoutSeconds={}", selector_,
                    net::percent_encoded(version_), seconds);
    std::string line;
    constexpr Seconds grace = 30;
    const auto status =
        net::http_get(*server, target, seconds + grace, [&](std::string_view piece) { return take(line, piece); });
    if (version_.empty()) return {};
    if (!status) return failure("{}: {}", server->address.text(), status.error());
    // The server also refuses a version that is ahead of its own, with 504. A new list is right after any refusal.
    if (*status != 200) version_.clear();
    return *status == 200 || *status == gone ? Result<>() : std::unexpected(explain_status(*status, "pods"));
  }

  /// There is an event on each line, and lines take no notice of where pieces end.
  Result<> take(std::string& line, std::string_view piece) {
    context_.report("kubernetes", {});
    for (std::size_t end = 0; (end = piece.find('\n')) != std::string_view::npos; piece.remove_prefix(end + 1)) {
      const std::string whole = std::exchange(line, {}).append(piece.substr(0, end));
      if (trim(whole).empty()) continue;
      const auto event = net::parse_json(whole);
      if (!event || !apply(Json(*event))) return start_over();
    }
    return line.append(piece).size() > net::largest_json ? start_over() : Result<>();
  }

  Result<> start_over() {
    version_.clear();
    return failure("the watch must start over");
  }

  /// A version that has expired arrives as an ERROR event in a stream whose status was 200.
  bool apply(Json event) {
    const std::string type = event["type"].text();
    const Json object = event["object"];
    if (type == "ERROR") return false;
    bool changed = false;
    if (type != "BOOKMARK") changed = store_.put(parse_pod(object, context_.config));
    if (type == "DELETED") changed = store_.remove(object["metadata"]["uid"].text(), steady_now()) || changed;
    if (changed) context_.announce_news();
    version_ = object["metadata"]["resourceVersion"].text();
    return !version_.empty();
  }

  Context& context_;
  PodStore& store_;
  std::string version_;  // empty when a list is needed
  std::string selector_;
  std::minstd_rand random_{std::random_device{}()};
};

void add_devices(Json slice, DraDevices& devices) {
  const Json spec = slice["spec"];
  if (spec["driver"].text() != dra_driver) return;
  for (const Json device : spec["devices"].items()) {
    const Json attributes = device["basic"] ? device["basic"]["attributes"] : device["attributes"];
    const std::string uuid = attributes["uuid"]["string"].text();
    if (!uuid.empty())
      devices.by_pool_and_name[spec["pool"]["name"].text() + "/" + device["name"].text()] = {.uuid = uuid};
  }
}

}  // namespace

void follow_pods(Context& context, PodStore& store, Alarm& stop) { PodFollower(context, store).run(stop); }

Result<DraDevices> list_dra_devices(const Config& config) {
  for (const char* version : {"v1", "v1beta2", "v1beta1"}) {
    DraDevices devices;
    const auto listed = list(config, fmt::format("/apis/resource.k8s.io/{}/resourceslices", version),
                             [&](Json slice) { add_devices(slice, devices); });
    if (!listed) return std::unexpected(listed.error());
    if (listed->status == 200) return devices;
    if (listed->status != not_found) return std::unexpected(explain_status(listed->status, "resourceslices"));
  }
  return failure("the API server has no ResourceSlices");
}

Result<std::string> read_config_map(const Config& config, const std::string& map_namespace, const std::string& name,
                                    const std::string& key) {
  if (!config.knows_api_server()) return failure("there is no Kubernetes API server to ask");
  const auto server = api_server(config);
  if (!server) return std::unexpected(server.error());
  const auto path = fmt::format("/api/v1/namespaces/{}/configmaps/{}", net::percent_encoded(map_namespace),
                                net::percent_encoded(name));
  const auto reply = net::get_json(*server, path, 10);
  if (!reply) return failure("{}: {}", server->address.text(), reply.error());
  if (reply->status == not_found) return failure("it does not exist");
  if (reply->status != 200) return std::unexpected(explain_status(reply->status, "configmaps", "get"));
  const Json text = Json(reply->body)["data"][key];
  return text ? Result<std::string>(text.text()) : failure("it has no key `{}`", key);
}

}  // namespace gpumeter::owners::kubernetes

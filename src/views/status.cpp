#include "views/status.hpp"

#include "export/json.hpp"
#include "views/status_table.hpp"
#include "views/words.hpp"

namespace gpumeter::views {
namespace {

std::string json_of(const Hosts& hosts, bool several) {
  std::string text;
  JsonWriter json(text);
  const auto write_host = [&](const HostView& host) {
    json["agent"].text(host.name);
    json["problem"].text_or_null(host.problem);
    host.snapshot ? write_json(*host.snapshot, json["snapshot"]) : json["snapshot"].null();
  };
  if (several) {
    json.object(
        [&] { json["hosts"].array(hosts, [&](const HostView& host) { json.object([&] { write_host(host); }); }); });
  } else {
    write_json(*hosts.front().snapshot, json);
  }
  return text + "\n";
}

Result<> outcome_for(const Hosts& hosts, bool several) {
  const auto answers = [](const HostView& host) {
    return host.snapshot && (host.snapshot->driver.state == DriverState::ok || is_resting(host.snapshot->driver.state));
  };
  if (std::ranges::any_of(hosts, answers)) return {};
  if (several) return failure("no agent has a driver that answers");
  const DriverStatus& driver = hosts.front().snapshot->driver;
  const bool absent = driver.state == DriverState::no_library || driver.state == DriverState::not_loaded;
  const bool slow = driver.state == DriverState::starting || driver.state == DriverState::stalled;
  const char* wait = slow && !hosts.front().from_agent ? ". If it is only slow, raise --timeout" : "";
  return failure("{}{}", driver_text(driver), absent ? ". To look around without a GPU, add --demo" : wait);
}

}  // namespace

Result<> status(const FeedOptions& options, bool as_json) {
  const bool several = !options.agents.empty();
  Result<> outcome;
  const auto looked = look_once(options, [&](const Hosts& hosts) {
    outcome = outcome_for(hosts, several);
    if (!as_json && !several && !outcome && hosts.front().snapshot->gpus.empty()) return;
    const int error = show_now(as_json ? json_of(hosts, several) : status_table(hosts, several, Terminal::detect()));
    if (error != 0) outcome = failure("cannot write: {}", errno_text(error));
  });
  return looked ? outcome : looked;
}

}  // namespace gpumeter::views

#pragma once

#include <map>
#include <mutex>
#include <set>

#include "net/http_client.hpp"
#include "report/period.hpp"

namespace gpumeter::report {

using Labels = std::map<std::string, std::string, std::less<>>;

struct Series {
  Labels labels;
  std::vector<std::pair<Seconds, double>> samples{};  ///< only finite ones
};

struct Refusal {
  std::string message;
  bool may_be_too_big = false;  ///< so asking for less could work
};

using Answer = std::expected<std::vector<Series>, Refusal>;

/// A server with Prometheus's HTTP API. Several threads may ask at once.
class Store {
 public:
  Store(net::Server server, Seconds timeout) : server_(std::move(server)), timeout_(timeout) {}

  /// The labels of the series that match any of `selectors`. Some may be from well outside `period`.
  Answer series(const std::vector<std::string>& selectors, Period period);

  /// The samples of a selector within `period`.
  Answer samples(const std::string& selector, Period period);

  /// The value of `query` at the end of each `step` of `period`.
  Answer evaluate(const std::string& query, Period period, Seconds step);

  /// What the server has said of its own answers.
  std::set<std::string> warnings() const;

 private:
  using Form = std::vector<std::pair<std::string_view, std::string>>;

  Answer ask(std::string_view endpoint, Form form);
  Answer read(unsigned status, std::string_view body);

  net::Server server_;
  Seconds timeout_;
  mutable std::mutex mutex_;
  std::set<std::string> warnings_;
};

/// A string literal of PromQL.
std::string promql_string(std::string_view text);

}  // namespace gpumeter::report

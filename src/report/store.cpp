#include "report/store.hpp"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>
#include <cmath>
#include <thread>

#include "base/files.hpp"
#include "base/text.hpp"
#include "export/exposition.hpp"
#include "net/gzip.hpp"

namespace gpumeter::report {
namespace {

namespace json = boost::json;

constexpr std::size_t largest_reply = 32 * mebibyte;
constexpr std::size_t longest_quote = 400;
constexpr std::size_t most_warnings = 20;

std::unexpected<Refusal> refusal(std::string message, bool may_be_too_big = false) {
  return std::unexpected(Refusal{std::move(message), may_be_too_big});
}

std::string text_of(const json::value& value) { return std::string(std::string_view(value.as_string())); }
std::string whole(Seconds seconds) { return fmt::format("{:.0f}", seconds); }

/// A store may quote the whole query before it comes to the cause.
std::string excerpt(std::string_view text) {
  text = trim(text);
  return text.size() > longest_quote ? "..." + valid_utf8(text.substr(text.size() - longest_quote)) : valid_utf8(text);
}

Labels labels_of(const json::value& object) {
  Labels labels;
  for (const auto& member : object.as_object()) labels.emplace(member.key(), text_of(member.value()));
  return labels;
}

void add_sample(Series& series, const json::value& pair) {
  // Times are whole milliseconds, which the parser can miss by a last bit.
  const Seconds time = std::round(pair.at(0).to_number<double>() * 1000) / 1000;
  const auto value = parse_number<double>(pair.at(1).as_string());
  if (value && std::isfinite(*value) && std::isfinite(time)) series.samples.emplace_back(time, *value);
}

/// Throws if `data` has another shape.
std::vector<Series> series_of(const json::value& data) {
  std::vector<Series> all;
  if (data.is_array()) {
    for (const json::value& labels : data.get_array()) all.push_back({labels_of(labels)});
    return all;
  }
  for (const json::value& result : data.at("result").as_array()) {
    Series& series = all.emplace_back(Series{labels_of(result.at("metric"))});
    if (const json::value* pair = result.as_object().if_contains("value")) {
      add_sample(series, *pair);
    } else {
      for (const json::value& one : result.at("values").as_array()) add_sample(series, one);
    }
  }
  return all;
}

/// For a reply that is not the API's own.
std::unexpected<Refusal> refusal_of(unsigned status, std::string_view body) {
  if (status == 401 || status == 403)
    return refusal(
        fmt::format("it refuses access (HTTP {}); see --prometheus.token-file and --prometheus.user", status));
  if (status == 200 || status == 404 || status == 405 || status / 100 == 3)
    return refusal(fmt::format("it has no Prometheus API (HTTP {}); give the URL that comes before /api/v1", status));
  const std::string words = trim(body).starts_with('<') ? "" : excerpt(body);
  return refusal(fmt::format("it answered HTTP {}{}{}", status, words.empty() ? "" : ": ", words),
                 status == 400 || status == 413 || status == 422 || status == 504);
}

}  // namespace

Answer Store::series(const std::vector<std::string>& selectors, Period period) {
  Form form{{"start", whole(period.from)}, {"end", whole(period.to)}};
  for (const std::string& selector : selectors) form.emplace_back("match[]", selector);
  return ask("series", std::move(form));
}

Answer Store::samples(const std::string& selector, Period period) {
  Answer answer = ask(
      "query", {{"query", fmt::format("{}[{}s]", selector, whole(period.length() + 1))}, {"time", whole(period.to)}});
  if (!answer) return answer;
  // Stores differ on whether a range includes its start.
  for (Series& series : *answer)
    std::erase_if(series.samples, [&](const auto& sample) { return sample.first <= period.from; });
  return answer;
}

Answer Store::evaluate(const std::string& query, Period period, Seconds step) {
  if (period.length() == step) return ask("query", {{"query", query}, {"time", whole(period.to)}});
  return ask(
      "query_range",
      {{"query", query}, {"start", whole(period.from + step)}, {"end", whole(period.to)}, {"step", whole(step)}});
}

std::set<std::string> Store::warnings() const {
  const std::scoped_lock lock(mutex_);
  return warnings_;
}

Answer Store::ask(std::string_view endpoint, Form form) {
  constexpr int most_retries = 3;
  constexpr Seconds longest_pause = 30;
  // Without nocache, VictoriaMetrics moves the times of a query: to its cache's grid, and away from the present.
  form.emplace_back("nocache", "1");
  // The server is to give up first, since its saying so leads to a smaller query.
  form.emplace_back("timeout", fmt::format("{:.3f}", timeout_ * 0.9));
  std::string request;
  for (const auto& [name, value] : form)
    request +=
        fmt::format("{}{}={}", request.empty() ? "" : "&", net::percent_encoded(name), net::percent_encoded(value));

  for (int retries = 0;; ++retries) {
    std::string body;
    const auto too_long = refusal(fmt::format("its answer is damaged, or over {} MiB", largest_reply / mebibyte), true);
    const auto reply = net::http_post(
        server_, fmt::format("/api/v1/{}", endpoint), {{"Content-Type", "application/x-www-form-urlencoded"}}, request,
        timeout_,
        [&](std::string_view piece) { return body.append(piece).size() > largest_reply ? failure("") : Result<>(); });
    if (body.size() > largest_reply) return too_long;
    if (!reply) return refusal(reply.error());
    const auto text = net::unpacked(std::move(body), largest_reply);
    if (!text) return too_long;
    const bool busy =
        reply->status == 429 || ((reply->status == 502 || reply->status == 503) && !text->starts_with('{'));
    if (!busy || retries == most_retries) return read(reply->status, *text);
    std::this_thread::sleep_for(as_duration(std::min(reply->retry_after.value_or(1 << retries), longest_pause)));
  }
}

Answer Store::read(unsigned status, std::string_view body) try {
  json::monotonic_resource memory;
  const json::value reply = json::parse(body, &memory);
  if (status == 401 || status == 403 || status == 404) return refusal_of(status, body);
  if (reply.at("status") != "success") return refusal("it says: " + excerpt(text_of(reply.at("error"))), status != 429);

  std::vector<Series> all = series_of(reply.at("data"));
  const std::scoped_lock lock(mutex_);
  const json::object& members = reply.get_object();
  if (const auto* partial = members.if_contains("isPartial"); partial != nullptr && *partial == true)
    warnings_.insert("some of its storage did not answer");
  if (const auto* list = members.if_contains("warnings"); list != nullptr && list->is_array()) {
    for (const json::value& warning : list->get_array()) {
      if (warnings_.size() < most_warnings) warnings_.insert(excerpt(text_of(warning)));
    }
  }
  return all;
} catch (const std::exception&) {
  return refusal_of(status, body);
}

std::string promql_string(std::string_view text) {
  std::string literal = "\"";
  append_escaped(literal, text, true);
  return literal + '"';
}

}  // namespace gpumeter::report

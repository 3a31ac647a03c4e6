#include "export/endpoints.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "export/json.hpp"
#include "net/negotiation.hpp"

namespace gpumeter {
namespace {

constexpr std::array<std::string_view, 3> content_types{
    "text/plain; version=0.0.4; charset=utf-8",
    "application/openmetrics-text; version=1.0.0; charset=utf-8",
    "application/json",
};

net::Response readiness(const Snapshot& snapshot) {
  const DriverStatus& driver = snapshot.driver;
  if (driver.state != DriverState::ok) return net::plain_text(503, fmt::format("{}\n", name_of(driver.state)));
  const bool ready = driver.gpu_count == 0 || std::ranges::any_of(snapshot.gpus, &Gpu::up);
  return ready ? net::plain_text(200, "ok\n") : net::plain_text(503, "no GPU is up\n");
}

net::Response index_page(const Snapshot& snapshot) {
  return net::plain_text(200, fmt::format("gpumeter{}\n\n/metrics\n/api/v1/snapshot\n/healthz\n/readyz\n",
                                          snapshot.driver.simulated ? " (simulated GPUs)" : ""));
}

}  // namespace

Endpoints::Endpoints(LatestSnapshot& latest, std::vector<std::unique_ptr<Vocabulary>> vocabularies)
    : latest_(latest), vocabularies_(std::move(vocabularies)) {}

net::Response Endpoints::respond(const net::Request& request) {
  if (request.path == "/healthz") return net::plain_text(200, "ok\n");
  // Should the agent's own thread ever be stuck, a failed scrape is better than old readings that look fresh.
  if (steady_now() > latest_.get()->good_until) return net::plain_text(503, "the agent has stalled\n");
  if (request.path == "/metrics") return serve(metrics_format(request), request);
  if (request.path == "/api/v1/snapshot") return serve(Document::json, request);
  if (request.path == "/readyz") return readiness(*latest_.get());
  if (request.path == "/") return index_page(*latest_.get());
  return net::plain_text(404, "not found\n");
}

Endpoints::Document Endpoints::metrics_format(const net::Request& request) const {
  const double open_metrics = net::quality(request.accept, "application/openmetrics-text").value_or(0);
  const bool preferred = open_metrics > 0 && open_metrics >= net::quality(request.accept, "text/plain").value_or(0);
  const bool possible =
      std::ranges::all_of(vocabularies_, [](const auto& names) { return names->fits_open_metrics(); });
  return preferred && possible ? Document::open_metrics : Document::prometheus;
}

net::Response Endpoints::serve(Document document, const net::Request& request) {
  if (document == Document::json) latest_.note_viewer();
  if (SnapshotPtr snapshot = latest_.get(); snapshot != rendered_) {
    rendered_ = std::move(snapshot);
    cache_ = {};
    drafted_.reset();
  }
  const auto index = static_cast<std::size_t>(document);
  const bool compress = net::accepts_gzip(request.accept_encoding);
  Bodies& bodies = cache_.at(index);
  net::Body& body = compress ? bodies.compressed : bodies.plain;
  if (!body) {
    if (!bodies.plain && std::exchange(drafted_, document) != document) render(document);
    const std::string& text = bodies.plain ? *bodies.plain : draft_;
    body = std::make_shared<const std::string>(compress ? gzip_.compress(text) : text);
  }
  return {200, content_types.at(index), body, compress};
}

void Endpoints::render(Document document) {
  draft_.clear();
  if (document == Document::json) {
    write_json(*rendered_, draft_);
  } else {
    Exposition out(draft_, document == Document::open_metrics ? TextFormat::open_metrics : TextFormat::prometheus);
    for (const auto& vocabulary : vocabularies_) vocabulary->write(*rendered_, out);
    out.finish();
  }
  constexpr std::size_t worth_keeping = 1U << 19U;
  if (draft_.capacity() > std::max(4 * draft_.size(), worth_keeping)) draft_.shrink_to_fit();  // after a flood of jobs
}

}  // namespace gpumeter

#include "export/endpoints.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"
#include "export/json.hpp"
#include "export/text_exposition.hpp"
#include "export/web_files.hpp"
#include "net/http_client.hpp"
#include "net/negotiation.hpp"

namespace gpumeter {
namespace {

using Page = Site::Page;

/// Empty if the agent is ready.
std::string_view why_not_ready(const Snapshot& snapshot) {
  const DriverStatus& driver = snapshot.driver;
  if (driver.state != DriverState::ok) return is_resting(driver.state) ? "" : name_of(driver.state);
  return driver.gpu_count > 0 && std::ranges::all_of(snapshot.gpus, &Gpu::down) ? "no GPU is up" : "";
}

net::Response link_page(const Site& site) {
  std::string html = "<!DOCTYPE html>\n<title>gpumeter</title>\n<h1>gpumeter</h1>\n";
  for (const auto& [path, page] : site.pages) {
    if (page == Page::links) continue;
    // Encoded, a path holds nothing that HTML would read.
    std::string link;
    for (const std::string_view piece : split(std::string_view(path).substr(1), '/'))
      link += "/" + net::percent_encoded(piece);
    html += fmt::format("<p><a href=\"{0}\">{0}</a>\n", link);
  }
  return {200, "text/html; charset=utf-8", std::make_shared<const std::string>(std::move(html))};
}

net::Response web_file(const net::Request& request) {
  const auto file = std::ranges::find(web_files(), request.path, &WebFile::path);
  if (file == web_files().end()) return net::plain_text(404, "not found\n");
  const bool compressed = net::accepts_gzip(request.accept_encoding);
  // Clients that are slow to take it share one copy, which goes with the last of them.
  static std::map<std::pair<std::string_view, bool>, std::weak_ptr<const std::string>> copies;
  auto& copy = copies[{file->path, compressed}];
  net::Body body = copy.lock();
  if (!body)
    copy = body = std::make_shared<const std::string>(compressed ? std::string(file->gzipped)
                                                                 : net::gunzip(file->gzipped, UINT32_MAX).value());
  return {200, file->content_type, body, compressed};
}

}  // namespace

Endpoints::Endpoints(LatestSnapshot& latest, Site site, Vocabularies vocabularies)
    : latest_(latest), site_(std::move(site)), vocabularies_(std::move(vocabularies)) {}

void Endpoints::replace(Vocabularies vocabularies) {
  const std::scoped_lock lock(mutex_);
  vocabularies_ = std::move(vocabularies);
  rendered_.reset();
}

net::Response Endpoints::respond(const net::Request& request) {
  const auto found = site_.pages.find(request.path);
  const Page page = found == site_.pages.end() ? site_.elsewhere : found->second;
  if (page == Page::liveness || page == Page::always_ok)
    return net::plain_text(200, page == Page::liveness ? "ok\n" : "OK");
  if (page == Page::web_file) return web_file(request);
  const SnapshotPtr snapshot = latest_.get();
  // Should the agent's own thread ever be stuck, a failed scrape is better than old readings that look fresh.
  if (steady_now() > snapshot->good_until) return net::plain_text(503, "the agent has stalled\n");
  const DriverStatus& driver = snapshot->driver;
  const std::string_view unready = why_not_ready(*snapshot);

  const std::scoped_lock lock(mutex_);
  switch (page) {
    case Page::metrics_or_error:
      if (driver.state != DriverState::ok && snapshot->has_failure())
        return net::plain_text(500, fmt::format("{}: {}\n", unready, driver.detail));
      [[fallthrough]];
    case Page::metrics:
      return serve(metrics_format(request), request);
    case Page::snapshot:
      std::ranges::count(split(request.query, '&'), "watch") > 0 ? latest_.note_watcher() : latest_.note_viewer();
      return serve(Document::json, request);
    case Page::readiness:
      return unready.empty() ? net::plain_text(200, "ok\n") : net::plain_text(503, fmt::format("{}\n", unready));
    case Page::ok_or_ko:
      return unready.empty() ? net::plain_text(200, "OK") : net::plain_text(503, "KO");
    case Page::history:
      return serve(Document::history, request);
    case Page::links:
      return link_page(site_);
    default:
      return net::plain_text(404, "not found\n");
  }
}

Endpoints::Document Endpoints::metrics_format(const net::Request& request) const {
  const double open_metrics = net::quality(request.accept, "application/openmetrics-text").value_or(0);
  const bool preferred = open_metrics > 0 && open_metrics >= net::quality(request.accept, "text/plain").value_or(0);
  const bool possible =
      std::ranges::all_of(vocabularies_, [](const auto& names) { return names->fits_open_metrics(); });
  return preferred && possible ? Document::open_metrics : Document::prometheus;
}

net::Response Endpoints::serve(Document document, const net::Request& request) {
  const SnapshotPtr snapshot = latest_.get();
  if (snapshot != rendered_.lock()) {
    rendered_ = snapshot;
    cache_ = {};
    drafted_.reset();
  }
  const auto index = static_cast<std::size_t>(document);
  const bool compress = site_.compresses && net::accepts_gzip(request.accept_encoding);
  Bodies& bodies = cache_.at(index);
  net::Body& body = compress ? bodies.compressed : bodies.plain;
  if (!body) {
    if (!bodies.plain && std::exchange(drafted_, document) != document) render(*snapshot, document);
    const std::string& text = bodies.plain ? *bodies.plain : draft_;
    body = std::make_shared<const std::string>(compress ? gzip_.compress(text) : text);
    give_back_large_draft();
  }
  const std::array<std::string_view, 4> content_types{site_.text_type,
                                                      "application/openmetrics-text; version=1.0.0; charset=utf-8",
                                                      "application/json", "application/json"};
  return {200, content_types.at(index), body, compress};
}

void Endpoints::render(const Snapshot& snapshot, Document document) {
  draft_.clear();
  draft_.reserve(std::exchange(given_back_, 0));
  if (document == Document::json || document == Document::history) {
    JsonWriter json(draft_);
    document == Document::json ? write_json(snapshot, json) : write_json(latest_.history, json);
    draft_ += '\n';
  } else {
    TextExposition out(draft_, document == Document::open_metrics ? TextFormat::open_metrics : TextFormat::prometheus);
    for (const auto& vocabulary : vocabularies_) vocabulary->write(snapshot, out);
    out.finish();
  }
}

/// A crowded node's text is megabytes, which are needed for milliseconds of each scrape interval.
void Endpoints::give_back_large_draft() {
  if (draft_.size() < mebibyte) return;
  given_back_ = draft_.size() + (draft_.size() / 8);
  std::string().swap(draft_);
  drafted_.reset();
}

}  // namespace gpumeter

#pragma once

#include <array>
#include <memory>
#include <mutex>

#include "export/site.hpp"
#include "export/vocabulary.hpp"
#include "model/latest_snapshot.hpp"
#include "net/gzip.hpp"
#include "net/http_server.hpp"

namespace gpumeter {

/// Answers HTTP requests from the latest Snapshot. Each body is rendered and compressed once, when first asked for.
/// It runs on the server's one thread.
class Endpoints {
 public:
  Endpoints(LatestSnapshot& latest, Site site, Vocabularies vocabularies);

  /// Any thread may call this.
  void replace(Vocabularies vocabularies);

  net::Response respond(const net::Request& request);

 private:
  enum class Document : std::uint8_t { prometheus, open_metrics, json, history };
  struct Bodies {
    net::Body plain;
    net::Body compressed;
  };

  Document metrics_format(const net::Request& request) const;
  net::Response serve(Document document, const net::Request& request);
  void render(const Snapshot& snapshot, Document document);
  void give_back_large_draft();

  LatestSnapshot& latest_;
  Site site_;
  std::mutex mutex_;  // guards the next two
  Vocabularies vocabularies_;
  std::weak_ptr<const Snapshot> rendered_;  // the agent frees it, so that no scrape waits for that
  std::array<Bodies, 4> cache_;
  std::string draft_;  // kept, so that rendering touches no fresh pages
  std::size_t given_back_ = 0;
  std::optional<Document> drafted_;
  net::Gzip gzip_;
};

}  // namespace gpumeter

#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace gpumeter {

/// Which page is at which path. The default is gpumeter's own site; a replaced tool has that tool's.
struct Site {
  enum class Page : std::uint8_t {
    metrics,
    metrics_or_error,  ///< 500 while there is no driver to read
    snapshot,
    liveness,
    readiness,
    history,
    web_file,   ///< or missing
    always_ok,  ///< "OK"
    ok_or_ko,   ///< "OK" once a GPU is up, and otherwise 503
    links,
    missing,
  };

  std::map<std::string, Page, std::less<>> pages{{"/metrics", Page::metrics},
                                                 {"/api/v1/snapshot", Page::snapshot},
                                                 {"/api/v1/history", Page::history},
                                                 {"/healthz", Page::liveness},
                                                 {"/readyz", Page::readiness}};
  Page elsewhere = Page::web_file;
  std::string text_type = "text/plain; version=0.0.4; charset=utf-8";
  bool compresses = true;

  /// Empty if it has no such page.
  std::string path_of(Page wanted) const {
    std::string longest;
    for (const auto& [path, page] : pages) {
      if (page == wanted && path.size() > longest.size()) longest = path;
    }
    return longest;
  }
};

}  // namespace gpumeter

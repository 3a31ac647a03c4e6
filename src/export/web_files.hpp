#pragma once

#include <span>
#include <string_view>

namespace gpumeter {

struct WebFile {
  std::string_view path;
  std::string_view content_type;
  std::string_view gzipped;
};

/// The web page, which web/ builds.
std::span<const WebFile> web_files();

}  // namespace gpumeter

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct libdeflate_compressor;

namespace gpumeter::net {

/// Keeps its tables between calls, so use one per thread.
class Gzip {
 public:
  std::string compress(std::string_view text);

 private:
  struct Free {
    void operator()(libdeflate_compressor* compressor) const;
  };

  std::unique_ptr<libdeflate_compressor, Free> compressor_;
};

/// Nothing if it is damaged, or would be over `limit` bytes.
std::optional<std::string> gunzip(std::string_view bytes, std::size_t limit);

/// Likewise for the body of a reply, which the server need not have compressed.
std::optional<std::string> unpacked(std::string body, std::size_t limit);

}  // namespace gpumeter::net

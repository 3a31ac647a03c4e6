#pragma once

#include <memory>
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

}  // namespace gpumeter::net

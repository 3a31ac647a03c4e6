#include "net/gzip.hpp"

#include <libdeflate.h>

namespace gpumeter::net {

void Gzip::Free::operator()(libdeflate_compressor* compressor) const { libdeflate_free_compressor(compressor); }

std::string Gzip::compress(std::string_view text) {
  // Metrics repeat themselves so much that the fastest level already saves nine tenths.
  constexpr int level = 1;
  if (!compressor_) compressor_.reset(libdeflate_alloc_compressor(level));
  if (!compressor_) throw std::bad_alloc();
  // Left uninitialised, so that only the tenth that gets written becomes resident.
  const std::size_t bound = libdeflate_gzip_compress_bound(compressor_.get(), text.size());
  const auto buffer = std::make_unique_for_overwrite<char[]>(bound);  // NOLINT(*-avoid-c-arrays)
  return {buffer.get(), libdeflate_gzip_compress(compressor_.get(), text.data(), text.size(), buffer.get(), bound)};
}

}  // namespace gpumeter::net

#include "net/gzip.hpp"

#include <endian.h>
#include <libdeflate.h>

#include <cstdint>
#include <cstring>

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

std::optional<std::string> gunzip(std::string_view bytes, std::size_t limit) {
  // The last four bytes give the size.
  std::uint32_t size = 0;
  if (bytes.size() < sizeof size) return std::nullopt;
  std::memcpy(&size, bytes.end() - sizeof size, sizeof size);
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> decompressor(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (le32toh(size) > limit || !decompressor) return std::nullopt;
  std::string text(le32toh(size), '\0');
  const auto result =
      libdeflate_gzip_decompress(decompressor.get(), bytes.data(), bytes.size(), text.data(), text.size(), nullptr);
  return result == LIBDEFLATE_SUCCESS ? std::optional(std::move(text)) : std::nullopt;
}

std::optional<std::string> unpacked(std::string body, std::size_t limit) {
  return body.starts_with("\x1F\x8B") ? gunzip(body, limit) : std::optional(std::move(body));
}

}  // namespace gpumeter::net

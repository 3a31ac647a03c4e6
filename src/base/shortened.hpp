#pragma once

#include <string_view>

namespace gpumeter {

/// As many whole characters of UTF-8 as fit in `bytes`.
inline std::string_view shortened(std::string_view text, std::size_t bytes) {
  while (bytes > 0 && bytes < text.size() && (static_cast<unsigned char>(text[bytes]) & 0xC0U) == 0x80U) --bytes;
  return text.substr(0, bytes);
}

}  // namespace gpumeter

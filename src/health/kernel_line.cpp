#include "health/kernel_line.hpp"

#include "base/text.hpp"

namespace gpumeter::health {
namespace {

constexpr unsigned largest_code = 999;
constexpr unsigned fallen_off_the_bus = 79;
constexpr std::size_t longest_command = 15;

/// Takes the text up to `separator` off the front.
std::string_view take(std::string_view& text, std::string_view separator) {
  const auto [front, rest] = cut(text, separator);
  text = rest;
  return front;
}

/// The log writes each byte that is not printable ASCII as \xNN.
std::string unescaped(std::string_view text) {
  std::string bytes(take(text, "\\x"));
  while (!text.empty()) {
    const std::string_view piece = take(text, "\\x");
    const auto byte = piece.size() >= 2 ? parse_number<unsigned char>(piece.substr(0, 2), 16) : std::nullopt;
    if (byte) bytes.append(1, static_cast<char>(*byte)).append(piece.substr(2));
  }
  return bytes;
}

/// "[PCI:]ADDRESS[ GPU-I:N[ GPU-CI:N]]): CODE, [pid=N, [name=COMMAND, ]]DETAIL"
KernelNews numbered(std::string_view text, Seconds time) {
  std::string_view place = take(text, "): ");
  consume(place, "PCI:");
  const auto gpu = PciAddress::parse(take(place, " "));
  const auto code = parse_number<unsigned>(trim(take(text, ",")));
  if (!gpu || !code || *code > largest_code) return {};
  KernelXid xid{*gpu, *code, time};
  if (consume(place, "GPU-I:")) xid.gpu_instance = parse_number<unsigned>(take(place, " "));
  if (consume(text, " pid=")) {
    xid.pid = parse_number<std::uint32_t>(take(text, ",")).value_or(0);
    if (consume(text, " name=")) xid.command = valid_utf8(unescaped(take(text, ",")).substr(0, longest_command));
  }
  xid.detail = text;
  return xid;
}

KernelNews unnumbered(std::string_view text, Seconds time) {
  const auto gpu = PciAddress::parse(text.substr(0, text.find('.')));
  if (!gpu || !text.contains("fallen off the bus")) return {};
  return KernelXid{.gpu = *gpu, .code = fallen_off_the_bus, .logged_at = time, .implied = true};
}

}  // namespace

KernelNews parse_kernel_line(std::string_view line) {
  constexpr unsigned priorities = 8;  // beyond them comes the facility, which is 0 for the kernel and for no one else
  std::string_view header = take(line, ";");
  if (parse_number<unsigned>(take(header, ",")).value_or(priorities) >= priorities || !consume(line, "NVRM: "))
    return {};
  take(header, ",");
  const Seconds time = static_cast<double>(parse_number<std::uint64_t>(take(header, ",")).value_or(0)) / 1e6;
  if (line.starts_with("loading NVIDIA")) return DriverLoaded{};
  if (consume(line, "Xid (")) return numbered(line, time);
  const bool names_gpu = consume(line, "GPU at ") || consume(line, "GPU ") || consume(line, "The NVIDIA GPU ");
  return names_gpu ? unnumbered(line, time) : KernelNews();
}

}  // namespace gpumeter::health

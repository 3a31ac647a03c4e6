#include "compat/gpustat/options.hpp"

#include <getopt.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/child.hpp"
#include "base/text.hpp"

namespace gpumeter::compat::as_gpustat {
namespace {

/// The flags that have no letter, numbered beyond any.
enum LongFlag : std::uint16_t {
  colour = 256,
  no_colour,
  id,
  json,
  no_header,
  name_width,
  debug,
  no_processes,
  timeout,
};

constexpr int stray_word = 1;
constexpr const char* letters = "-hvacfupFe::P::i::";

// Every value is optional to getopt, which would otherwise take a flag that follows for one.
constexpr auto names = std::to_array<option>({
    {"help", no_argument, nullptr, 'h'},
    {"version", no_argument, nullptr, 'v'},
    {"show-all", no_argument, nullptr, 'a'},
    {"show-cmd", no_argument, nullptr, 'c'},
    {"show-full-cmd", no_argument, nullptr, 'f'},
    {"show-user", no_argument, nullptr, 'u'},
    {"show-pid", no_argument, nullptr, 'p'},
    {"show-fan-speed", no_argument, nullptr, 'F'},
    {"show-fan", no_argument, nullptr, 'F'},
    {"show-codec", optional_argument, nullptr, 'e'},
    {"show-power", optional_argument, nullptr, 'P'},
    {"interval", optional_argument, nullptr, 'i'},
    {"watch", optional_argument, nullptr, 'i'},
    {"force-color", no_argument, nullptr, colour},
    {"color", no_argument, nullptr, colour},
    {"no-color", no_argument, nullptr, no_colour},
    {"id", optional_argument, nullptr, id},
    {"json", no_argument, nullptr, json},
    {"no-header", no_argument, nullptr, no_header},
    {"gpuname-width", optional_argument, nullptr, name_width},
    {"debug", no_argument, nullptr, debug},
    {"no-processes", no_argument, nullptr, no_processes},
    {"timeout", optional_argument, nullptr, timeout},
    {},
});

using Given = std::optional<std::string_view>;

/// Python lets spaces and a plus sign pass.
template <class Number>
std::optional<Number> python_number(std::string_view text) {
  text = trim(text);
  consume(text, "+");
  return parse_number<Number>(text);
}

bool is_flag(std::string_view word) {
  return word.size() > 1 && word[0] == '-' && word[1] != '.' && std::isdigit(static_cast<unsigned char>(word[1])) == 0;
}

/// The value of the flag that getopt has just read: in "-i2", "-i=2", "--watch=2" or "-i 2".
Given take_value(int flag, bool is_long, std::span<const std::string> words) {
  if (std::ranges::find(names, flag, &option::val)->has_arg == no_argument) return std::nullopt;
  if (optarg != nullptr) return !is_long && *optarg == '=' ? optarg + 1 : optarg;
  const auto next = static_cast<std::size_t>(optind);
  if (next >= words.size() || is_flag(words[next])) return std::nullopt;
  ++optind;
  return words[next];
}

Result<> set_codec(Options& options, std::string_view codec) {
  if (!codec.empty() && codec != "enc" && codec != "dec" && codec != "enc,dec")
    return failure("--show-codec takes enc, dec or enc,dec, not '{}'", codec);
  options.encoder = codec.contains("enc");
  options.decoder = codec.contains("dec");
  return {};
}

Result<> set_power(Options& options, std::string_view power) {
  if (!power.empty() && power != "draw" && power != "limit" && power != "draw,limit" && power != "limit,draw")
    return failure("--show-power takes draw, limit or draw,limit, not '{}'", power);
  options.power = !power.empty();
  options.power_limit = power.contains("limit");
  return {};
}

Result<> set_interval(Options& options, std::string_view text) {
  constexpr Seconds shortest = 0.1;
  constexpr Seconds longest = 1e9;
  const auto seconds = python_number<Seconds>(text);
  if (!seconds) return failure("--interval takes seconds, not '{}'", text);
  options.interval = *seconds > 0 ? std::clamp(*seconds, shortest, longest) : 0;
  return {};
}

Result<> set_value(Options& options, int flag, Given value) {
  if (flag == 'e') return set_codec(options, value.value_or("enc,dec"));
  if (flag == 'P') return set_power(options, value.value_or("draw,limit"));
  if (flag == 'i') return set_interval(options, value.value_or("1"));
  if (flag == id) {
    if (!value) return failure("--id takes indexes, such as 0,2");
    options.ids = *value;
  } else if (flag == name_width) {
    options.name_width = python_number<std::uint16_t>(value.value_or(""));
    if (!options.name_width) return failure("--gpuname-width takes a number from 0 to 65535");
  } else if (flag == timeout) {
    options.timeout = parse_duration(value.value_or("")).value_or(0);
    if (options.timeout <= 0) return failure("--timeout takes a duration, such as 5s");
  } else if (flag == colour || flag == no_colour) {
    if (options.colour == (flag != colour)) return failure("--color and --no-color exclude each other");
    options.colour = flag == colour;
  }
  return {};
}

void set_switch(Options& options, int flag) {
  const bool all = flag == 'a';
  options.command |= all || flag == 'c';
  options.user |= all || flag == 'u';
  options.pid |= all || flag == 'p';
  options.fan |= all || flag == 'F';
  options.full_command |= flag == 'f';
  options.json |= flag == json;
  options.debug |= flag == debug;
  options.header &= flag != no_header;
  options.processes &= flag != no_processes;
}

}  // namespace

Result<Options> read_options(std::span<const std::string> words) {
  std::vector<std::string> copies{"gpustat"};
  copies.insert(copies.end(), words.begin(), words.end());
  const std::vector<char*> pointers = null_terminated(copies);

  Options options;
  bool all = false;
  opterr = 0;
  while (true) {
    int long_name = -1;
    const auto at = static_cast<std::size_t>(optind);
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no threads yet
    const int flag = getopt_long(static_cast<int>(copies.size()), pointers.data(), letters, names.data(), &long_name);
    if (flag == -1) break;
    if (flag == 'h' || flag == 'v') return Options{flag == 'h' ? Options::Request::help : Options::Request::version};
    if (flag == '?' && !copies[at].starts_with("--")) return failure("{} has an unknown flag", copies[at]);
    if (flag == '?' || flag == stray_word) {
      options.others.push_back(copies[at]);
      continue;
    }
    const auto set = set_value(options, flag, take_value(flag, long_name >= 0, copies));
    if (!set) return std::unexpected(set.error());
    set_switch(options, flag);
    all = all || flag == 'a';
  }
  options.others.insert(options.others.end(), copies.begin() + optind, copies.end());
  if (all) options.encoder = options.decoder = options.power = options.power_limit = true;
  return options;
}

Result<std::vector<unsigned>> chosen_indexes(const Options& options) {
  std::vector<unsigned> indexes;
  if (!options.ids) return indexes;
  for (const std::string_view text : split(*options.ids, ',')) {
    const auto index = python_number<unsigned>(text);
    if (!index) return failure("--id takes indexes, such as 0,2, not '{}'", *options.ids);
    indexes.push_back(*index);
  }
  return indexes;
}

}  // namespace gpumeter::compat::as_gpustat

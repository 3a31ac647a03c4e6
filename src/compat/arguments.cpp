#include "compat/arguments.hpp"

#include <fmt/format.h>

#include "base/environment.hpp"
#include "base/text.hpp"

namespace gpumeter::compat {
namespace {

Result<> apply(const Flag& flag, std::string_view source, const std::string& value, ServeOptions& options) {
  const auto done = flag.set ? flag.set(options, value) : Result<>();
  return done ? done : failure("{}={}: {}", source, value, done.error());
}

std::string spelling_of(const Flag& flag) {
  std::vector<std::string> names;
  for (const std::string_view name : split(flag.names, ' '))
    names.push_back((names.empty() ? "--" : "-") + std::string(name));
  return fmt::format("{}{}{}", fmt::join(names, ", "), flag.value.empty() ? "" : " ", flag.value);
}

}  // namespace

Result<Arguments> read_arguments(std::span<const Flag> flags, std::span<const std::string> words) {
  Arguments arguments;
  for (auto word = words.begin(); word != words.end(); ++word) {
    std::string_view text = *word;
    const bool dashed = consume(text, "--") || consume(text, "-");
    const auto [name, value] = cut(text, "=");
    const auto flag = std::ranges::find_if(flags, [&, wanted = name](const Flag& one) {
      return dashed && !wanted.empty() && std::ranges::count(split(one.names, ' '), wanted) > 0;
    });
    if (dashed && (name == "h" || name == "help")) {
      arguments.help = true;
    } else if (dashed && (name == "v" || name == "version")) {
      arguments.version = true;
    } else if (flag == flags.end()) {
      arguments.others.push_back(*word);
    } else if (text.contains('=') || flag->value.empty()) {
      arguments.settings.emplace_back(&*flag, text.contains('=') ? value : "true");
    } else if (++word != words.end()) {
      arguments.settings.emplace_back(&*flag, *word);
    } else {
      return failure("--{} needs a value", flag->name());
    }
  }
  return arguments;
}

Result<> apply_variables(std::span<const Flag> flags, const Settings& settings, ServeOptions& options) {
  for (const Flag& flag : flags) {
    const std::string value = flag.variable.empty() ? "" : variable(flag.variable.c_str());
    const auto overrides = [&](const auto& setting) { return setting.first->name() == flag.name(); };
    if (value.empty() || std::ranges::any_of(settings, overrides)) continue;
    if (auto done = apply(flag, flag.variable, value, options); !done) return done;
  }
  return {};
}

Result<> apply_settings(const Settings& settings, ServeOptions& options) {
  for (const auto& [flag, value] : settings) {
    if (auto done = apply(*flag, fmt::format("--{}", flag->name()), value, options); !done) return done;
  }
  return {};
}

std::string help_for(const Tool& tool) {
  std::string text = fmt::format("Usage: gpumeter as {} [FLAGS]\n\n{}\n", tool.name, tool.about);
  std::string ignored;
  for (const Flag& flag : tool.flags()) {
    const std::string variable = flag.variable.empty() ? "" : "$" + flag.variable;
    const std::string title = flag.names.empty() ? variable : fmt::format("{}  {}", spelling_of(flag), variable);
    if (!flag.set) ignored += fmt::format("  {}\n", trim(title));
    if (flag.set) text += fmt::format("\n  {}\n      {}", trim(title), flag.help);
  }
  if (!text.ends_with('\n')) text += '\n';
  if (!ignored.empty()) text += "\nAccepted and ignored:\n" + ignored;
  return text + "\nThe flags and variables of `gpumeter serve` work too, such as --demo.\n";
}

Result<bool> to_switch(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "1" || word == "t" || word == "true") return true;
  if (word == "0" || word == "f" || word == "false") return false;
  return failure("write true or false");
}

Result<std::uint64_t> to_positive(std::string_view text) {
  const auto number = parse_number<std::uint64_t>(trim(text));
  return number > 0U ? Result<std::uint64_t>(*number) : failure("write a whole number above 0");
}

Setter interval_in(Seconds unit) {
  return [unit](ServeOptions& options, const std::string& text) -> Result<> {
    const auto count = parse_number<double>(trim(text));
    if (!(count >= 0.0)) return failure("write a number");
    options.interval = std::clamp(*count * unit, shortest_interval, longest_interval);
    return {};
  };
}

Result<> set_address(ServeOptions& options, const std::string& address) {
  options.addresses = {address};
  return {};
}

}  // namespace gpumeter::compat

#pragma once

#include <yaml-cpp/node/node.h>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace gpumeter::net {

/// What a Setting throws: one line with the file, the line and the key. It holds no value, since any may be a secret.
struct BadSetting : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string without_bom_or_crlf(std::string_view text);

/// A value in a YAML file, read strictly. One that is left blank reads as empty.
class Setting {
 public:
  /// The whole of `text`, which came from `file`.
  static Setting parse(const std::string& file, const std::string& text);

  const std::string& key() const { return key_; }

  /// "file:line: section.key"
  std::string place() const;

  std::string text() const;
  bool flag() const;
  bool is_blank() const;
  std::vector<Setting> items() const;
  bool has_entries() const;
  std::vector<Setting> entries(bool keys_may_repeat = false) const;

  /// The element of `choices` whose `name` this is.
  template <class Choices>
  const auto& one_of(const Choices& choices) const {
    const auto found = std::ranges::find(choices, text(), &Choices::value_type::name);
    if (found != choices.end()) return *found;
    std::string names;
    for (const auto& choice : choices) names.append(names.empty() ? "" : ", ").append(choice.name);
    refuse("must be one of " + names);
  }

  [[noreturn]] void refuse(std::string_view reason) const;

 private:
  Setting(const YAML::Node& node, std::string file, int line) : node_(node), file_(std::move(file)), line_(line) {}

  Setting child(const YAML::Node& node, const YAML::Mark& mark) const;

  YAML::Node node_;
  std::string file_;
  int line_;
  std::string path_;
  std::string key_;
};

}  // namespace gpumeter::net

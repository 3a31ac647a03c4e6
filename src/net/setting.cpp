#include "net/setting.hpp"

#include <yaml-cpp/depthguard.h>

#include <fmt/core.h>
#include <yaml-cpp/emitfromevents.h>
#include <yaml-cpp/yaml.h>

#include <cctype>
#include <set>
#include <sstream>

#include "base/text.hpp"

namespace gpumeter::net {
namespace {

/// A missing space or a wrong indent can make a hash, or a line of a private key, into a key.
std::string safe_to_show(const std::string& key) {
  constexpr std::size_t longest_name = 40;
  const auto in_names = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || std::string_view("-_.@<").contains(c);
  };
  return !key.empty() && key.size() <= longest_name && std::ranges::all_of(key, in_names) ? key : "(not shown)";
}

/// YAML::LoadAll cannot tell, since it misses what follows an empty document.
bool has_second_document(const std::string& text) {
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  YAML::Emitter unused;
  YAML::EmitFromEvents sink(unused);
  return parser.HandleNextDocument(sink) && parser.HandleNextDocument(sink);
}

}  // namespace

std::string without_bom_or_crlf(std::string_view text) {
  std::string clean;
  for (const char c : without_bom(text)) {
    if (c == '\n' && clean.ends_with('\r')) clean.pop_back();
    clean += c;
  }
  return clean;
}

Setting Setting::parse(const std::string& file, const std::string& text) try {
  if (has_second_document(text)) throw BadSetting(file + ": must be one YAML document");
  const YAML::Node root = YAML::Load(text);
  return {root, file, root.Mark().line + 1};
} catch (const YAML::DeepRecursion& error) {
  throw BadSetting(fmt::format("{}:{}: nested too deeply", file, error.mark.line + 1));
} catch (const YAML::Exception& error) {
  // The parser's own message may quote the text.
  throw BadSetting(fmt::format("{}:{}: not valid YAML", file, error.mark.line + 1));
}

std::string Setting::place() const { return fmt::format("{}:{}{}{}", file_, line_, path_.empty() ? "" : ": ", path_); }

void Setting::refuse(std::string_view reason) const { throw BadSetting(fmt::format("{}: {}", place(), reason)); }

bool Setting::is_blank() const { return node_.IsNull() || (node_.IsScalar() && node_.Scalar().empty()); }

std::string Setting::text() const {
  if (node_.IsNull()) return {};
  if (!node_.IsScalar()) refuse("must be text");
  return node_.Scalar();
}

bool Setting::flag() const {
  bool value = false;
  if (!YAML::convert<bool>::decode(node_, value)) refuse("must be true or false");
  return value;
}

std::vector<Setting> Setting::items() const {
  if (!node_.IsNull() && !node_.IsSequence()) refuse("must be a list");
  std::vector<Setting> found;
  for (const YAML::Node& item : node_) found.push_back(child(item, item.Mark()));
  return found;
}

bool Setting::has_entries() const { return node_.IsMap(); }

std::vector<Setting> Setting::entries(bool keys_may_repeat) const {
  if (!node_.IsNull() && !node_.IsMap()) refuse("must hold `key: value` pairs");
  std::vector<Setting> found;
  std::set<std::string> seen;
  for (const auto& pair : node_) {
    Setting& entry = found.emplace_back(child(pair.second, pair.first.Mark()));
    entry.key_ = pair.first.Scalar();
    entry.path_.append(path_.empty() ? "" : ".").append(safe_to_show(entry.key_));
    if (!seen.insert(entry.key_).second && !keys_may_repeat) entry.refuse("is given twice");
  }
  return found;
}

Setting Setting::child(const YAML::Node& node, const YAML::Mark& mark) const {
  Setting below(node, file_, mark.line + 1);
  below.path_ = path_;
  return below;
}

}  // namespace gpumeter::net

#include "export/exposition.hpp"

#include "model/parts.hpp"

namespace gpumeter {

void append_escaped(std::string& out, std::string_view text, bool escape_quotes) {
  std::size_t copied = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c != '\\' && c != '\n' && (c != '"' || !escape_quotes)) continue;
    out.append(text.substr(copied, i - copied)).append({'\\', c == '\n' ? 'n' : c});
    copied = i + 1;
  }
  out.append(text.substr(copied));
}

std::string_view name_of(MetricType type) {
  return parts::names("gauge", "counter", "untyped", "histogram", "summary").at(static_cast<std::size_t>(type));
}

Labels& Labels::add(std::string_view name, std::string_view value) {
  return value.empty() ? *this : add_even_if_empty(name, value);
}

Labels& Labels::add_even_if_empty(std::string_view name, std::string_view value) {
  constexpr std::size_t usual_size = 112;
  text_.reserve(usual_size);
  text_.append(",").append(name).append("=\"");
  append_escaped(text_, value, true);
  text_ += '"';
  return *this;
}

void for_each_label(LabelSets labels, const std::function<void(std::string_view, std::string_view)>& visit) {
  std::string unescaped;
  for (std::string_view rest : labels) {
    while (!rest.empty()) {
      const std::string_view name = rest.substr(1, rest.find('=') - 1);
      rest.remove_prefix(name.size() + 3);
      std::size_t end = rest.find('"');
      std::string_view value = rest.substr(0, end);
      if (value.contains('\\')) {
        unescaped.clear();
        for (end = 0; rest[end] != '"'; ++end) {
          const bool escaped = rest[end] == '\\';
          end += escaped ? 1 : 0;
          unescaped += escaped && rest[end] == 'n' ? '\n' : rest[end];
        }
        value = unescaped;
      }
      visit(name, value);
      rest.remove_prefix(end + 1);
    }
  }
}

}  // namespace gpumeter

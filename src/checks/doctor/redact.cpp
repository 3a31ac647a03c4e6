#include <re2/re2.h>

#include "base/environment.hpp"
#include "base/text.hpp"
#include "checks/doctor/findings.hpp"

namespace gpumeter::checks {

std::string redacted(std::string text, const std::string& host) {
  const auto mask = [&](const std::string& pattern, const char* with) {
    RE2::GlobalReplace(&text, RE2(pattern), with);
  };
  // Sources put what they quote from a file in backticks.
  mask("`[^`]*`", "`...`");
  mask(R"((\[[^\]]*\]|[\w.-]+):\d+\b)", "SERVER");
  mask(R"((GPU|MIG)-[[:xdigit:]-]{8,}|[[:xdigit:]]{8}[_-][[:xdigit:]_-]{27}|[[:xdigit:]]{12,})", "ID");
  mask(R"(node called [^?]*\?)", "node called HOST?");
  if (const std::string home = variable("HOME"); home.size() > 1) mask(RE2::QuoteMeta(home) + R"(\b)", "~");
  mask(R"(/(home|[Uu]sers)/[^/\s:]+)", "/\\1/USER");
  if (!host.empty()) mask(R"((?i)\b)" + RE2::QuoteMeta(host) + R"(\b)", "HOST");
  return printable(text);
}

}  // namespace gpumeter::checks

#include "export/datadog/batch.hpp"

#include <span>

#include "base/shortened.hpp"
#include "base/text.hpp"

namespace gpumeter::datadog {
namespace {

constexpr std::size_t longest_tag = 200;

bool is_reserved(unsigned char c) { return c < ' ' || c == ',' || c == '|' || c == '#' || c == 0x7F; }

}  // namespace

Tags& Tags::add(std::string_view key, std::string_view value) {
  if (value.empty()) return *this;
  const std::size_t from = text_.size() + 1;
  text_.append(",").append(key).append(":").append(value);
  tidy(from);
  return *this;
}

Tags& Tags::add(std::string_view tag) {
  if (tag.empty()) return *this;
  text_.append(",").append(tag);
  tidy(text_.size() - tag.size());
  return *this;
}

void Tags::tidy(std::size_t from) {
  text_.resize(from + shortened(std::string_view(text_).substr(from), longest_tag).size());
  for (char& c : std::span(text_).subspan(from)) c = is_reserved(static_cast<unsigned char>(c)) ? '_' : c;
}

void Datagram::mark_sent() const {
  for (CounterHistory::Counter* counter : counters) counter->unsent = 0;
}

void Batch::gauge(std::string_view name, double value, TagSets tags) {
  write_metric(name, value, "|g", tags);
  pack();
}

void Batch::count(std::string_view name, CounterHistory::Counter& counter, TagSets tags) {
  write_metric(name, counter.unsent, "|c", tags);
  if (pack()) datagrams_.back().counters.push_back(&counter);
}

void Batch::service_check(std::string_view name, bool critical, std::string_view message) {
  line_.assign("_sc|").append(name).append(critical ? "|2" : "|0");
  write_tags({});
  line_.append("|m:");
  const std::size_t from = line_.size();
  for (const char c : printable(message)) {
    if (c == ':' && line_.size() > from && line_.back() == 'm') line_ += '\\';
    if (c != '|') line_ += c;
  }
  line_.resize(shortened(line_, largest_ - 1).size());
  pack();
}

void Batch::write_metric(std::string_view name, double value, std::string_view type, TagSets tags) {
  line_.assign(name).append(":");
  append_number(line_, value);
  line_.append(type);
  write_tags(tags);
}

void Batch::write_tags(TagSets tags) {
  const std::size_t bar = line_.size();
  line_ += '|';
  for (const std::string_view some : tags) line_.append(some);
  line_.append(common_);
  if (line_.size() == bar + 1) return line_.pop_back();
  line_[bar + 1] = '#';
}

/// Each line ends in a newline, which some receivers need to take the last of a datagram.
bool Batch::pack() {
  line_ += '\n';
  if (line_.size() > largest_) {
    ++too_long_;
    return false;
  }
  if (datagrams_.empty() || datagrams_.back().text.size() + line_.size() > largest_)
    datagrams_.emplace_back().text.reserve(largest_);
  datagrams_.back().text += line_;
  ++datagrams_.back().lines;
  return true;
}

}  // namespace gpumeter::datadog

#pragma once

// DogStatsD's lines, packed into datagrams.

#include <vector>

#include "export/counter_history.hpp"

namespace gpumeter::datadog {

class Tags {
 public:
  /// The protocol has no escapes, so what it would read as its own becomes an underscore. An empty value is left out.
  Tags& add(std::string_view key, std::string_view value);
  Tags& add(std::string_view key, unsigned value) { return add(key, std::to_string(value)); }

  /// A tag that is given whole, with or without a key.
  Tags& add(std::string_view tag);

  void clear() { text_.clear(); }
  operator std::string_view() const { return text_; }  // NOLINT(*-explicit-*)

 private:
  void tidy(std::size_t from);

  std::string text_;  // each with a comma before it
};

struct Datagram {
  std::string text{};
  unsigned lines = 0;
  std::vector<CounterHistory::Counter*> counters{};

  /// Until this is called, its increases are part of the next ones.
  void mark_sent() const;
};

class Batch {
 public:
  using TagSets = std::initializer_list<std::string_view>;

  /// `common` goes on every line.
  Batch(std::size_t largest_datagram, std::string_view common) : largest_(largest_datagram), common_(common) {}

  void gauge(std::string_view name, double value, TagSets tags = {});
  void count(std::string_view name, CounterHistory::Counter& counter, TagSets tags);
  void service_check(std::string_view name, bool critical, std::string_view message);

  const std::vector<Datagram>& datagrams() const { return datagrams_; }

  /// Lines that no datagram can hold.
  unsigned too_long() const { return too_long_; }

 private:
  void write_metric(std::string_view name, double value, std::string_view type, TagSets tags);
  void write_tags(TagSets tags);
  bool pack();

  std::size_t largest_;
  std::string_view common_;
  std::string line_;
  std::vector<Datagram> datagrams_;
  unsigned too_long_ = 0;
};

}  // namespace gpumeter::datadog

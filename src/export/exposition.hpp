#pragma once

// Where a vocabulary writes its series, whatever they are then encoded as.

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

#include "base/clock.hpp"
#include "export/numbers.hpp"

namespace gpumeter {

/// Only dcgm-exporter's counters file asks for the last three, and their samples are plain ones all the same.
enum class MetricType : std::uint8_t { gauge, counter, untyped, histogram, summary };

std::string_view name_of(MetricType type);

/// Labels that are escaped once and then used for many series.
class Labels {
 public:
  Labels() = default;
  Labels(std::string_view name, std::string_view value) { add(name, value); }

  /// An empty value is left out, which to Prometheus is the same thing.
  Labels& add(std::string_view name, std::string_view value);
  Labels& add_even_if_empty(std::string_view name, std::string_view value);
  Labels& add(std::string_view name, unsigned value) { return add(name, std::to_string(value)); }
  Labels& add(const Labels& more) {
    text_ += more.text_;
    return *this;
  }

  operator std::string_view() const { return text_; }  // NOLINT(*-explicit-*)

 private:
  std::string text_;  // as Prometheus has them, each with a comma before it
};

/// The labels of one series: the text of some Labels.
using LabelSets = std::initializer_list<std::string_view>;

void for_each_label(LabelSets labels, const std::function<void(std::string_view name, std::string_view value)>& visit);

void append_escaped(std::string& out, std::string_view text, bool escape_quotes);

/// When a counter was 0.
struct Start {
  enum class Kind : std::uint8_t {
    unknown,       ///< the driver may have been counting for months
    on_appearing,  ///< just before its series appeared
    known,
    announced,  ///< known, and worth a series of its own in OpenMetrics
  };

  Kind kind = Kind::unknown;
  Seconds time = 0;  ///< on the wall clock
};

class Exposition {
 public:
  Exposition() = default;
  Exposition(const Exposition&) = delete;
  Exposition& operator=(const Exposition&) = delete;
  virtual ~Exposition() = default;

  /// Starts a family. It is written only if it gets a sample.
  void family(std::string_view name, MetricType type, std::string_view help, NumberStyle style = NumberStyle::plain) {
    family_ = {name, type, help, style};
    is_first_ = true;
  }

  void sample(LabelSets labels, double value, Start start = {}) {
    if (is_first_) begin_family(family_);
    is_first_ = false;
    write(family_, labels, value, start);
  }

 protected:
  struct Family {
    std::string_view name;
    MetricType type = MetricType::gauge;
    std::string_view help;
    NumberStyle style = NumberStyle::plain;
  };

 private:
  virtual void begin_family(const Family& /*family*/) {}
  virtual void write(const Family& family, LabelSets labels, double value, Start start) = 0;

  Family family_;
  bool is_first_ = false;
};

}  // namespace gpumeter

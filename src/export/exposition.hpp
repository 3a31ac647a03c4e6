#pragma once

// Prometheus's text format, and OpenMetrics.

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "export/numbers.hpp"

namespace gpumeter {

/// Only dcgm-exporter's counters file asks for the last three, and their samples are plain ones all the same.
enum class MetricType : std::uint8_t { gauge, counter, untyped, histogram, summary };
enum class TextFormat : std::uint8_t { prometheus, open_metrics };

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
  std::string text_;  // each label with a comma before it
};

class Exposition {
 public:
  Exposition(std::string& out, TextFormat format) : out_(out), format_(format) {}

  /// Starts a family. It is written only if it gets a sample.
  void family(std::string_view name, MetricType type, std::string_view help, NumberStyle style = NumberStyle::plain);
  void sample(std::initializer_list<std::string_view> labels, double value);

  /// The time at which the counter just written started from 0. Only OpenMetrics has a place for it.
  void created(std::initializer_list<std::string_view> labels, double time);

  void finish();

 private:
  std::string_view family_name() const;
  void write_header();
  void write_rest(std::initializer_list<std::string_view> labels, double value);

  std::string& out_;
  TextFormat format_;
  std::string_view name_;
  std::string_view help_;
  MetricType type_ = MetricType::gauge;
  NumberStyle style_ = NumberStyle::plain;
  bool header_due_ = false;
};

}  // namespace gpumeter

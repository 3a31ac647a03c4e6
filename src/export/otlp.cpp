#include "export/otlp.hpp"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "base/text.hpp"
#include "base/version.hpp"

namespace gpumeter::otlp {
namespace {

using protozero::pbf_writer;
using Wire = protozero::pbf_wire_type;

/// The numbers in opentelemetry-proto, by message.
namespace field {
constexpr unsigned request_resource_metrics = 1;
constexpr unsigned resource_metrics_resource = 1, resource_metrics_scope_metrics = 2;
constexpr unsigned resource_attributes = 1;
constexpr unsigned scope_metrics_scope = 1, scope_metrics_metrics = 2;
constexpr unsigned scope_name = 1, scope_version = 2;
constexpr unsigned metric_name = 1, metric_description = 2, metric_unit = 3, metric_gauge = 5, metric_sum = 7;
constexpr unsigned data_points = 1, sum_temporality = 2, sum_is_monotonic = 3;
constexpr unsigned point_start = 2, point_time = 3, point_double = 4, point_attributes = 7;
constexpr unsigned pair_key = 1, pair_value = 2, value_string = 1;
constexpr unsigned response_partial_success = 1, partial_rejected = 1;
constexpr unsigned message = 2;  // of a partial success and of a status alike
}  // namespace field

constexpr int cumulative = 2;

/// The first that ends a name applies. A flag or a count has none: for "1", Prometheus would add _ratio to its name.
constexpr auto units = std::to_array<std::pair<std::string_view, std::string_view>>({{"_bytes_per_second", "By/s"},
                                                                                     {"_bytes", "By"},
                                                                                     {"_seconds", "s"},
                                                                                     {"_ratio", "1"},
                                                                                     {"_celsius", "Cel"},
                                                                                     {"_watts", "W"},
                                                                                     {"_joules", "J"},
                                                                                     {"_hertz", "Hz"},
                                                                                     {"_amperes", "A"},
                                                                                     {"_volts", "V"},
                                                                                     {"_rpm", "{rpm}"}});

std::string_view unit_of(std::string_view name) {
  if (name.ends_with("_total")) name = name.substr(0, name.rfind('_'));
  const auto* found = std::ranges::find_if(units, [&](const auto& unit) { return name.ends_with(unit.first); });
  return found == units.end() ? "" : found->second;
}

std::uint64_t nanoseconds(Seconds time) { return static_cast<std::uint64_t>(std::max(time, 0.0) * 1e6) * 1000; }

void add_text(pbf_writer& message, unsigned number, std::string_view text) {
  message.add_string(number, text.data(), text.size());
}

/// Most of a request is attributes, and a message whose size is known beforehand is written in place. protozero lets
/// a writer have only one such child, so each is appended to the open message by a writer of its own.
void add_attribute(std::string& request, unsigned number, std::string_view key, std::string_view text) {
  const auto as_field = [](std::size_t size) { return 1 + protozero::length_of_varint(size) + size; };
  pbf_writer message(request);
  pbf_writer pair(message, number, as_field(key.size()) + as_field(as_field(text.size())));
  add_text(pair, field::pair_key, key);
  pbf_writer value(pair, field::pair_value, as_field(text.size()));
  add_text(value, field::value_string, text);
}

class Metrics : public Exposition {
 public:
  Metrics(std::string& request, pbf_writer& scope, CounterHistory& history, Seconds time)
      : request_(request), scope_(scope), history_(history), time_(nanoseconds(time)) {}

  std::uint64_t points() const { return points_; }

 private:
  void begin_family(const Family& family) override {
    data_.reset();
    metric_.reset();
    pbf_writer& metric = metric_.emplace(scope_, field::scope_metrics_metrics);
    add_text(metric, field::metric_name, family.name);
    add_text(metric, field::metric_description, family.help);
    add_text(metric, field::metric_unit, unit_of(family.name));
    const bool is_sum = family.type == MetricType::counter;
    pbf_writer& data = data_.emplace(metric, is_sum ? field::metric_sum : field::metric_gauge);
    if (!is_sum) return;
    data.add_enum(field::sum_temporality, cumulative);
    data.add_bool(field::sum_is_monotonic, true);
  }

  void write(const Family& family, LabelSets labels, double value, Start start) override {
    pbf_writer point(*data_, field::data_points);
    for_each_label(labels, [this](std::string_view name, std::string_view text) {
      add_attribute(request_, field::point_attributes, name, text);
    });
    if (family.type == MetricType::counter)
      point.add_fixed64(field::point_start, nanoseconds(history_.observe(family.name, labels, value, start).start));
    point.add_fixed64(field::point_time, time_);
    point.add_double(field::point_double, value);
    ++points_;
  }

  std::string& request_;
  pbf_writer& scope_;
  CounterHistory& history_;
  std::uint64_t time_;
  std::optional<pbf_writer> metric_;
  std::optional<pbf_writer> data_;
  std::uint64_t points_ = 0;
};

Answer read_details(protozero::pbf_reader reader, bool has_count) {
  Answer answer;
  while (reader.next()) {
    if (has_count && reader.tag_and_type() == tag_and_type(field::partial_rejected, Wire::varint)) {
      answer.rejected_points = static_cast<std::uint64_t>(std::max<std::int64_t>(reader.get_int64(), 0));
    } else if (reader.tag_and_type() == tag_and_type(field::message, Wire::length_delimited)) {
      answer.message = valid_utf8(reader.get_string());
    } else {
      reader.skip();
    }
  }
  return answer;
}

}  // namespace

Request Encoder::encode(const Snapshot& snapshot) {
  Request request;
  request.bytes.reserve(last_size_ + (last_size_ / 8));
  history_.begin(snapshot.taken_at);
  {
    pbf_writer root(request.bytes);
    pbf_writer all(root, field::request_resource_metrics);
    {
      pbf_writer resource(all, field::resource_metrics_resource);
      for (const auto& [key, value] : resource_) add_attribute(request.bytes, field::resource_attributes, key, value);
    }
    pbf_writer scoped(all, field::resource_metrics_scope_metrics);
    {
      pbf_writer scope(scoped, field::scope_metrics_scope);
      add_text(scope, field::scope_name, "gpumeter");
      add_text(scope, field::scope_version, version);
    }
    Metrics metrics(request.bytes, scoped, history_, snapshot.taken_at);
    vocabulary_->write(snapshot, metrics);
    request.points = metrics.points();
  }
  last_size_ = request.bytes.size();
  return request;
}

Answer read_answer(std::string_view body, bool succeeded) try {
  protozero::pbf_reader reader(body.data(), body.size());
  if (!succeeded) return read_details(reader, false);
  const bool is_partial = reader.next(field::response_partial_success, Wire::length_delimited);
  return is_partial ? read_details(reader.get_message(), true) : Answer{};
} catch (const protozero::exception&) {
  return {};
}

}  // namespace gpumeter::otlp

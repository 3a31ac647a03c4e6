#include <algorithm>

#include "probe/subject.hpp"

namespace gpumeter::probe {
namespace {

unsigned count_links(Gpu& gpu) {
  if (const Value count = gpu.field(nvml::fi_link_count))
    return static_cast<unsigned>(std::min<double>(*count, most_links));
  unsigned count = 0;
  while (count < most_links && gpu.get<Fn::link_state>(count)) ++count;
  return count;
}

/// Before Ampere each link has two counters that count only once someone has armed them. gpumeter never does.
template <unsigned Units, Part Direction>
Value armed_counter(Gpu& gpu, unsigned link) {
  for (const unsigned counter : {0U, 1U}) {
    const auto control = gpu.get<Fn::link_counter_control>(link, counter);
    if (!control) return std::unexpected(absence_of(control.error()));
    if (control->units != Units || control->packet_filter == 0) continue;
    const auto counts = gpu.get<Fn::link_counter>(link, counter);
    if (!counts) return value_of(counts);
    const auto [received, transmitted] = *counts;
    return number(Direction == direction::receive ? received : transmitted);
  }
  return std::unexpected(Absence::unsupported);
}

Value crc_errors(Gpu& gpu, unsigned link) { return gpu.field(nvml::fi_link_crc_errors, link); }

/// For what the driver will not add up itself.
template <Value (*Read)(Gpu&, unsigned)>
Value over_all_links(Gpu& gpu, unsigned /*item*/) {
  Value sum = std::unexpected(Absence::unsupported);
  for (unsigned link = 0; link < gpu.links; ++link) {
    const Value one = Read(gpu, link);
    if (one == std::unexpected(Absence::unsupported)) continue;
    if (!one) return one;
    sum = sum.value_or(0) + *one;
  }
  return sum;
}

/// One field for the whole GPU, where the rows for each link take one each.
template <Part Direction>
Row total_traffic(unsigned kibibytes_field, unsigned bytes_field) {
  return {{Reading::nvlink_total_traffic, Direction},
          every_interval,
          {field(kibibytes_field, kibi, nvml::all_links), field(bytes_field, {}, nvml::all_links),
           Way{over_all_links<armed_counter<nvml::counts_bytes, Direction>>}}};
}

Row total_count(Part part, unsigned id) {
  return {{Reading::nvlink_counts, part}, every_interval, {field(id, {}, nvml::all_links)}};
}

/// A link that sleeps to save power is not down.
struct LinkSummary {
  unsigned links;
  double last_up = -1;

  Absence operator()(Gpu& gpu) {
    double up = 0;
    for (unsigned link = 0; link < links; ++link) {
      const Value state = gpu.value({Reading::nvlink_link_state, link});
      if (!state) return state.error();
      gpu.set({Reading::nvlink_link_up, link}, *state != 0);
      up += *state != 0 ? 1 : 0;
    }
    gpu.set(Reading::nvlink_links, links);
    gpu.set(Reading::nvlink_links_up, up);
    if (last_up >= 0 && up != last_up) gpu.changed = true;
    last_up = up;
    return Absence::none;
  }
};

/// A link that stops answering keeps its last count in the sum, or the sum would fall when a link goes down.
struct ErrorSums {
  std::vector<double> last_counts = std::vector<double>(std::size_t{most_links} * nvlink_error::size);

  Absence operator()(Gpu& gpu) {
    std::array<bool, nvlink_error::size> answered{};
    for (const auto& entry : gpu.sample.readings.parts(Reading::nvlink_link_errors)) {
      if (!entry.present()) continue;
      last_counts[entry.slot.part] = entry.value;
      answered.at(entry.slot.part % nvlink_error::size) = true;
    }
    for (unsigned type = 0; type < nvlink_error::size; ++type) {
      double sum = 0;
      for (std::size_t part = type; part < last_counts.size(); part += nvlink_error::size) sum += last_counts[part];
      gpu.set({Reading::nvlink_errors, type}, answered.at(type) ? Value(sum) : std::unexpected(Absence::unsupported));
    }
    return Absence::none;
  }
};

}  // namespace

Subject nvlink(Gpu& gpu) {
  using namespace nvml;
  using direction::receive;
  using direction::transmit;
  const unsigned links = gpu.links = count_links(gpu);
  // Each round, since the agent takes a count that stands still for a link that is idle.
  const auto traffic = [links](Slot slot, std::vector<Way> ways) {
    return Row{slot, every_round, std::move(ways), links};
  };
  const auto errors = [links](Part type, std::vector<Way> ways) {
    return Row{{Reading::nvlink_link_errors, type}, every_minute, std::move(ways), links};
  };
  Subject subject{
      {
          traffic(Reading::nvlink_link_state, {field(fi_link_state), call_each<Fn::link_state>()}),
          traffic({Reading::nvlink_traffic, transmit},
                  {field(fi_link_transmit_kib, kibi), field(fi_link5_transmit_bytes),
                   Way{armed_counter<counts_bytes, transmit>}}),
          traffic({Reading::nvlink_traffic, receive}, {field(fi_link_receive_kib, kibi), field(fi_link5_receive_bytes),
                                                       Way{armed_counter<counts_bytes, receive>}}),
          traffic({Reading::nvlink_packets, transmit},
                  {field(fi_link5_transmit_packets), Way{armed_counter<counts_packets, transmit>}}),
          traffic({Reading::nvlink_packets, receive},
                  {field(fi_link5_receive_packets), Way{armed_counter<counts_packets, receive>}}),
          errors(nvlink_error::replay, {field(fi_link_replays), call_each<Fn::link_errors, nvlink_error::replay>()}),
          errors(nvlink_error::recovery, {field(fi_link_recoveries), field(fi_link5_recoveries),
                                          call_each<Fn::link_errors, nvlink_error::recovery>()}),
          errors(nvlink_error::crc_flit,
                 {call_each<Fn::link_errors, nvlink_error::crc_flit>(), field(fi_link_crc_errors)}),
          errors(nvlink_error::crc_data, {call_each<Fn::link_errors, nvlink_error::crc_data>()}),
          errors(nvlink_error::receive, {field(fi_link5_receive_errors)}),
          errors(nvlink_error::symbol, {field(fi_link5_symbol_errors)}),
          errors(nvlink_error::effective, {field(fi_link5_effective_errors)}),
          errors(nvlink_error::integrity, {field(fi_link5_integrity_errors)}),
          errors(nvlink_error::discard, {field(fi_link5_discards)}),
          {Reading::nvlink_crc_errors, every_minute, {Way{over_all_links<crc_errors>}}},
          total_traffic<transmit>(fi_link_transmit_kib, fi_link5_transmit_bytes),
          total_traffic<receive>(fi_link_receive_kib, fi_link5_receive_bytes),
          total_count(nvlink_count::transmit_packets, fi_link5_transmit_packets),
          total_count(nvlink_count::transmit_bytes, fi_link5_transmit_bytes),
          total_count(nvlink_count::receive_packets, fi_link5_receive_packets),
          total_count(nvlink_count::receive_bytes, fi_link5_receive_bytes),
          total_count(nvlink_count::receive_errors, fi_link5_receive_errors),
          total_count(nvlink_count::recovered, fi_link5_recovered),
          total_count(nvlink_count::not_recovered, fi_link5_not_recovered),
          total_count(nvlink_count::recovery_events, fi_link5_recoveries),
          total_count(nvlink_count::symbol_errors, fi_link5_symbol_errors),
          total_count(nvlink_count::effective_errors, fi_link5_effective_errors),
      },
      {
          rate_of(Reading::nvlink_total_traffic, Reading::nvlink_throughput, every_interval, gpu.plan.interval / 2),
          rate_of(Reading::nvlink_traffic, Reading::nvlink_link_throughput, every_interval, gpu.plan.interval / 2),
      },
  };
  if (links > 0) {
    subject.groups.push_back({{Reading::nvlink_links, Reading::nvlink_links_up, Reading::nvlink_link_up},
                              every_interval,
                              LinkSummary{links},
                              {Reading::nvlink_link_state}});
    subject.groups.push_back({{Reading::nvlink_errors}, every_interval, ErrorSums{}, {Reading::nvlink_link_errors}});
  }
  return subject;
}

}  // namespace gpumeter::probe

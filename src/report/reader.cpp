#include "report/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "report/windows.hpp"

namespace gpumeter::report {
namespace {

/// How far beyond an end of the period the other side of a gap is looked for.
constexpr Seconds reach = 86400;

/// A day. Prometheus takes every series through every step, so with jobs that come and go, longer queries cost more.
constexpr std::size_t most_steps = 12;

/// RE2::QuoteMeta would also escape the dashes, and a store then no longer sees a list of plain values.
std::string as_pattern(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    if (std::string_view(R"(\.+*?()|[]{}^$)").contains(c)) pattern += '\\';
    pattern += c;
  }
  return pattern;
}

/// Those whose UUIDs match `head` and then `tail`. A fleet that is too big for one answer is divided by last digits.
Result<> add_gpus(Store& store, const Scope& scope, const std::string& head, const std::string& tail,
                  std::map<std::string, FleetGpu>& gpus) {
  const std::string matchers = fmt::format("uuid=~{}{}", promql_string(head + tail), scope.matchers);
  const Answer answer = store.series({fmt::format("{}{{{}}}", family::gpu_info, matchers),
                                      fmt::format(R"({}{{kind="idle",gpu_instance="",{}}})", family::held, matchers)},
                                     {scope.period.from - reach, scope.period.to + longest_scrape_interval});
  if (answer) {
    for (const Series& series : *answer) {
      const std::string uuid(label_of(series.labels, "uuid"));
      describe(gpus.try_emplace(uuid, FleetGpu{uuid}).first->second, series.labels);
    }
    return {};
  }
  if (!answer.error().may_be_too_big || head != ".+" || tail.size() == 2)
    return std::unexpected(answer.error().message);
  for (const char digit : std::string_view("0123456789abcdef")) {
    if (auto done = add_gpus(store, scope, head, digit + tail, gpus); !done) return done;
  }
  return add_gpus(store, scope, "(.|.*[^0-9a-f])", tail, gpus);
}

class Reader {
 public:
  Reader(Store& store, const Scope& scope, std::span<const FleetGpu> gpus)
      : store_(store), scope_(scope), gpus_(gpus), histories_(gpus.size()), windows_(windows_of(scope.period)) {
    for (std::size_t i = 0; i < gpus.size(); ++i) {
      index_of_.emplace(gpus[i].uuid, i);
      everyone_.push_back(i);
    }
  }

  Result<std::vector<History>> read() && {
    Result<> done = read_whole(everyone_, windows_.front());
    if (done && windows_.size() > 1) done = read_whole(everyone_, windows_.back());
    if (done) done = read_inner_windows();
    if (done) done = look_beyond({windows_.front().from, scope_.period.from}, -1);
    if (done) done = look_beyond({scope_.period.to, windows_.back().to}, +1);
    if (!done) return std::unexpected(done.error());
    return std::move(histories_);
  }

 private:
  using Indexes = std::span<const std::size_t>;
  using Ask = std::function<Answer(const std::string& matchers, Period period)>;
  using Take = std::function<void(std::size_t gpu, const Series& series)>;

  /// Halves what the store refuses, by GPUs or by whole steps of time.
  Result<> fetch(Indexes gpus, Period period, Seconds step, const Ask& ask, const Take& take) {
    const auto patterns = gpus | std::views::transform([&](std::size_t i) { return as_pattern(gpus_[i].uuid); });
    const std::string uuids = promql_string(fmt::to_string(fmt::join(patterns, "|")));
    const Answer answer = ask(fmt::format("uuid=~{}{}", uuids, scope_.matchers), period);
    if (answer) {
      for (const Series& series : *answer) {
        if (const auto gpu = index_of_.find(label_of(series.labels, "uuid")); gpu != index_of_.end())
          take(gpu->second, series);
      }
      return {};
    }
    const auto steps = static_cast<std::size_t>(period.length() / step);
    if (!answer.error().may_be_too_big || std::max(gpus.size(), steps) < 2)
      return std::unexpected(answer.error().message);
    if (gpus.size() >= steps) {
      const auto first = fetch(gpus.first(gpus.size() / 2), period, step, ask, take);
      return first ? fetch(gpus.subspan(gpus.size() / 2), period, step, ask, take) : first;
    }
    const Seconds middle = period.from + (std::floor(static_cast<double>(steps) / 2) * step);
    const auto first = fetch(gpus, {period.from, middle}, step, ask, take);
    return first ? fetch(gpus, {middle, period.to}, step, ask, take) : first;
  }

  std::string all_families(const std::string& matchers) const {
    std::vector names{family::held, family::busy, family::joules, family::start};
    if (scope_.details) names.push_back(family::info);
    return fmt::format(R"({{__name__=~"{}",{}}})", fmt::join(names, "|"), matchers);
  }

  Take into_history() {
    return [this](std::size_t gpu, const Series& series) {
      enter(histories_[gpu], series, gpus_[gpu], scope_.node_label);
    };
  }

  /// Every sample, in place of what was known of that time.
  Result<> read_whole(Indexes gpus, Period period) {
    constexpr Seconds least_piece = 60;
    for (const std::size_t gpu : gpus) {
      for (Tracks& tracks : histories_[gpu] | std::views::values) {
        for (Track& track : tracks | std::views::values) track.points.erase(period.to);
      }
    }
    const auto ask = [&](const std::string& matchers, Period part) {
      return store_.samples(all_families(matchers), part);
    };
    return fetch(gpus, period, least_piece, ask, into_history());
  }

  /// Each finds what a window's last values would hide: a new life, a spell without busy time, or a reset of an account
  /// that has no start time. None uses increase() or changes(), on which stores disagree.
  static std::vector<std::string> signs_of_trouble(const std::string& matchers, Seconds step) {
    const auto over = [&](std::string_view name, std::string_view more, Seconds length) {
      return fmt::format("{}{{{}{}}}[{:.0f}s]", name, more, matchers, length);
    };
    const auto resets = [&](std::string_view name, std::string_view more) {
      return fmt::format("resets({}) > 0", over(name, more, step + longest_scrape_interval));
    };
    constexpr std::string_view named = R"(kind!~"idle|unattributed|other",)";
    constexpr std::string_view lapsing = R"(kind="unattributed",gpu_instance!="",)";
    return {fmt::format("stddev_over_time({}) > 0", over(family::start, "", step)),
            fmt::format("count_over_time({}) - count_over_time({}) != 0", over(family::held, named, step),
                        over(family::busy, named, step)),
            resets(family::held, R"(kind=~"idle|unattributed|other",)"), resets(family::joules, lapsing),
            resets(family::joules, R"(kind="other",)")};
  }

  Result<> summarize(Period period, Seconds step) {
    const auto last_values = [&](const std::string& matchers, Period part) {
      return store_.evaluate(fmt::format("last_over_time({}[{:.0f}s])", all_families(matchers), step), part, step);
    };
    const auto doubt = [&](std::size_t gpu, const Series& series) {
      for (const Seconds end : series.samples | std::views::keys) doubtful_[end].insert(gpu);
    };
    Result<> done = fetch(everyone_, period, step, last_values, into_history());
    for (std::size_t sign = 0; done && sign < signs_of_trouble("", step).size(); ++sign) {
      const auto ask = [&](const std::string& matchers, Period part) {
        return store_.evaluate(fmt::format("count by (uuid) ({})", signs_of_trouble(matchers, step)[sign]), part, step);
      };
      done = fetch(everyone_, period, step, ask, doubt);
    }
    return done;
  }

  Result<> read_inner_windows() {
    for (std::size_t first = 1, end = 2; end < windows_.size(); first = end++) {
      const Seconds step = windows_[first].length();
      while (step == window_length && end + 1 < windows_.size() && windows_[end].length() == step &&
             end - first < most_steps)
        ++end;
      if (auto done = summarize({windows_[first].from, windows_[end - 1].to}, step); !done) return done;
    }
    for (const std::size_t gpu : everyone_) {
      for (const std::size_t index : doubtful_windows(histories_[gpu], windows_))
        doubtful_[windows_[index].to].insert(gpu);
    }
    for (const Period& window : windows_) {
      const auto gpus = doubtful_.find(window.to);
      if (gpus == doubtful_.end()) continue;
      if (auto done = read_whole(std::vector(gpus->second.begin(), gpus->second.end()), window); !done) return done;
    }
    return {};
  }

  /// For each GPU with no scrape in `margin`, which lies just outside the period, reads on to the nearest one.
  Result<> look_beyond(Period margin, int direction) {
    std::vector<std::size_t> lacking = everyone_;
    for (int windows = 0; windows * window_length < reach; ++windows) {
      std::erase_if(lacking, [&](std::size_t gpu) {
        return std::ranges::any_of(scrapes_of(histories_[gpu]) | std::views::values, [&](const Track& track) {
          return track.points.upper_bound(margin.from) != track.points.upper_bound(margin.to);
        });
      });
      margin = direction < 0 ? Period{margin.from - window_length, margin.from}
                             : Period{margin.to, margin.to + window_length};
      if (lacking.empty() || margin.from >= scope_.now) break;
      if (auto done = read_whole(lacking, margin); !done) return done;
    }
    return {};
  }

  Store& store_;
  const Scope& scope_;
  std::span<const FleetGpu> gpus_;
  std::vector<History> histories_;
  std::vector<Period> windows_;
  std::vector<std::size_t> everyone_;
  std::map<std::string_view, std::size_t> index_of_;
  std::map<Seconds, std::set<std::size_t>> doubtful_;  // GPUs, by the end of the window
};

}  // namespace

Result<std::vector<FleetGpu>> find_gpus(Store& store, const Scope& scope) {
  std::map<std::string, FleetGpu> by_uuid;
  if (const auto done = add_gpus(store, scope, ".+", "", by_uuid); !done) return std::unexpected(done.error());
  std::vector<FleetGpu> gpus;
  for (FleetGpu& gpu : by_uuid | std::views::values) {
    // Other exporters have a gpu_info too.
    if (!gpu.target_labels.empty()) gpus.push_back(std::move(gpu));
  }
  return gpus;
}

Result<std::vector<History>> read_histories(Store& store, const Scope& scope, std::span<const FleetGpu> gpus) {
  return Reader(store, scope, gpus).read();
}

}  // namespace gpumeter::report

#include "export/dcgm/dcgm.hpp"

#include <algorithm>
#include <set>

#include "export/dcgm/derived.hpp"
#include "export/dcgm/page.hpp"

namespace gpumeter::dcgm {
namespace {

void add_readings(const Counter& counter, ReadingSet& readings) {
  const Source& source = counter.field->source;
  const Slot slot = counter.slot();
  if (slot.reading != Reading::end) readings.add(slot);
  if (source.number == both_directions) readings.add({slot.reading, slot.part + unsigned{direction::receive}});
  for (const Reading reading : source.also) readings.add(reading);
}

/// Empty unless the field will never have a value on this device.
std::string why_absent(const Counter& counter, const Device& device) {
  const Source& source = counter.field->source;
  const Slot slot = counter.slot();
  const bool has_slot = slot.reading != Reading::end;
  if (source.write != nullptr || (has_slot && !device.gpu.asked.has(slot)) || !counter.text(device).empty()) return "";
  Absence absence = Absence::unsupported;
  if (source.text == nullptr || has_slot)
    absence = source.text != nullptr ? device.gpu.readings.get(slot).error() : counter.number(device).error();
  if (absence == Absence::denied) return "the driver wants more privilege";
  if (absence != Absence::unsupported) return "";
  const bool profiling = counter.field->names.starts_with("PROF_");
  if (profiling && device.gpu.readings.parts(Reading::graphics_activity).empty())
    return "NVML has profiling only through GPM, from Hopper on and unless --no-gpm is given";
  const bool sliced = device.slice != nullptr && counter.field->on_slice == OnSlice::none;
  return sliced ? "a MIG slice has no such value" : "the card or its driver does not give it";
}

void remark_on_missing(const std::optional<Selection::Ids>& chosen, const std::set<unsigned>& present,
                       std::string_view letter, std::vector<Remark>& remarks) {
  if (!chosen) return;
  for (const auto& [first, last] : chosen->ranges) {
    if (std::distance(present.lower_bound(first), present.upper_bound(last)) > last - first) continue;
    remarks.push_back(
        {"--devices names ids that this host does not have",
         first == last ? fmt::format("{}:{}", letter, first) : fmt::format("{}:{}-{}", letter, first, last)});
  }
}

class Dcgm : public Vocabulary {
 public:
  Dcgm(Options options, Counters counters) : options_(std::move(options)), counters_(std::move(counters)) {
    if (options_.tkestack) options_.selection.gpus = Selection::Ids{};
    options_.shared_gpus = options_.shared_gpus && options_.kubernetes;
  }

  void add_needs(Needs& needs) const override {
    for (const auto* list : {&counters_.series, &counters_.labels}) {
      for (const Counter& counter : *list) add_readings(counter, needs.readings);
    }
    needs.readings.add(Reading::mig_enabled);
    if (options_.selection.slices) needs.readings.add(Reading::mig_capacity);
    needs.driver_counts = needs.tallies = true;
    needs.xid_window = options_.xid_window;
    needs.throttle_window = options_.clock_event_window;
    needs.job_folder = options_.job_folder;
    add_owner_needs(needs);
  }

  void write(const Snapshot& snapshot, Exposition& out) override {
    const Page page(snapshot, options_, counters_);
    for (const Counter& counter : counters_.series) {
      out.family(counter.name, counter.type, counter.help, counter.style());
      if (counter.field->source.write != nullptr) {
        counter.field->source.write(page, out);
      } else {
        for (const Target& target : page.targets) write_field(counter, target, out);
      }
    }
    if (options_.tkestack) write_container_shares(snapshot, out);
  }

  std::vector<Remark> remarks(const Snapshot& snapshot) const override {
    std::vector<Remark> remarks;
    remarks.reserve(counters_.beyond_nvml.size());
    for (const std::string& name : counters_.beyond_nvml)
      remarks.push_back({"not served, since only DCGM can read it", name});
    for (const Target& target : Page(snapshot, options_, counters_).targets) {
      for (const auto* list : {&counters_.series, &counters_.labels}) {
        for (const Counter& counter : *list) {
          const std::string reason = target.device.gpu.up() ? why_absent(counter, target.device) : "";
          if (!reason.empty())
            remarks.push_back(
                {fmt::format("not served for {}, since {}", target.device.gpu.identity.name, reason), counter.name});
        }
      }
    }
    if (snapshot.gpus.size() >= snapshot.driver.gpu_count) remark_on_ids(snapshot, remarks);
    return remarks;
  }

 private:
  void add_owner_needs(Needs& needs) const {
    const bool by_shares = options_.tkestack || options_.shared_gpus;
    if (by_shares) needs.readings.add(Reading::process_shares);
    if (by_shares || options_.containers) {
      needs.readings.add(Reading::process_count);
      needs.process_owners = true;
    }
    const bool pod_details = options_.kubernetes && (options_.pod_labels || options_.pod_uid || options_.dra);
    needs.kubernetes_api = needs.kubernetes_api || by_shares || pod_details;
    if (!options_.kubernetes) return;
    needs.kubelet = needs.allocations = true;
    if (!options_.pod_labels) return;
    needs.copies_pod_label = [filters = options_.label_filters](std::string_view key) {
      return filters.empty() || std::ranges::any_of(filters, [&](const auto& passes) { return passes(key); });
    };
  }

  void write_field(const Counter& counter, const Target& target, Exposition& out) const {
    // The last XID is most wanted when the GPU no longer answers.
    const bool is_xid = counter.id() == xid_field;
    if ((!target.device.gpu.up() && !is_xid) || write_shared_use(counter, target, options_, out)) return;
    const Value value = counter.number(target.device);
    if (!value) return;
    if (!is_xid || options_.tkestack) return target.write(out, *value);
    const auto code = static_cast<unsigned>(*value);
    target.write(out, *value, {{}, {{"err_code", std::to_string(code)}, {"err_msg", std::string(xid_title(code))}}});
  }

  void remark_on_ids(const Snapshot& snapshot, std::vector<Remark>& remarks) const {
    std::set<unsigned> gpus;
    std::set<unsigned> slices;
    for (const Gpu& gpu : snapshot.gpus) {
      gpus.insert(gpu.identity.index);
      for (const auto& [id, slice] : slices_by_id(gpu)) slices.insert(id);
    }
    remark_on_missing(options_.selection.gpus, gpus, "g", remarks);
    remark_on_missing(options_.selection.slices, slices, "i", remarks);
  }

  Options options_;
  Counters counters_;
};

}  // namespace

std::unique_ptr<Vocabulary> make_vocabulary(Options options, Counters counters) {
  return std::make_unique<Dcgm>(std::move(options), std::move(counters));
}

}  // namespace gpumeter::dcgm

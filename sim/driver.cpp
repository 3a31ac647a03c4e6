#include "sim/driver.hpp"

#include <sys/stat.h>

#include <atomic>
#include <mutex>
#include <tuple>

#include "base/environment.hpp"
#include "base/footprint.hpp"
#include "sim/scenario.hpp"

namespace gpumeter::sim {
namespace {

/// Counters follow the integral of the load, so an edit to the load must not rewrite the past.
void carry_load(Device& device, const World& former, Seconds time) {
  for (Device& slice : device.slices) carry_load(slice, former, time);
  if (const Device* before = former.find(handle_of<void*>(device))) {
    device.load_carried = before->moment(time).load_integral - device.moment(time).load_integral;
  }
}

struct State {
  const std::string scenario = variable("GPUMETER_SIM_SCENARIO").empty() ? "h100" : variable("GPUMETER_SIM_SCENARIO");
  HostFolder host{variable("GPUMETER_SIM_ROOTFS")};

  std::mutex mutex;
  std::shared_ptr<const World> world;
  std::string problem;
  Seconds checked_at = 0;
  std::optional<std::tuple<ino_t, off_t, time_t, long>> file_signature;

  std::atomic<int> init_count = 0;
  std::atomic<Seconds> attached_to = 0;

  void reload_if_edited() {
    struct stat file{};
    stat(scenario.c_str(), &file);
    const std::tuple signature{file.st_ino, file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec};
    if (std::exchange(file_signature, signature) == signature) return;
    auto loaded = load_scenario(scenario, host);
    if (!loaded) {
      std::ignore = std::fprintf(stderr, "gpumeter simulator: %s\n", loaded.error().c_str());
      if (!world && problem.empty()) problem = loaded.error();
      return;
    }
    World& next = **loaded;
    if (world && world->loaded_at == next.loaded_at && !next.frozen_at) {
      for (Device& gpu : next.gpus) carry_load(gpu, *world, next.time_at(wall_now()));
    }
    world = std::move(*loaded);
    // The parser's memory would count against whichever monitor is being measured.
    for (const char* library : {"libyaml-cpp", "libstdc++"}) shed_startup_pages(library);
  }
};

State& state() {
  // Never destroyed: a client's threads may still be calling while it exits.
  static auto* const instance = new State;
  return *instance;
}

}  // namespace

std::shared_ptr<const World> current_world() {
  State& driver = state();
  const std::scoped_lock lock(driver.mutex);
  if (const Seconds now = steady_now(); now - driver.checked_at > check_period) {
    driver.checked_at = now;
    driver.reload_if_edited();
  }
  return driver.world;
}

const std::string& scenario_name() { return state().scenario; }

const char* scenario_problem() { return current_world() ? "" : state().problem.c_str(); }

void initialise(const World& world) {
  state().attached_to = world.loaded_at;
  ++state().init_count;
}

bool shut_down() {
  if (--state().init_count >= 0) return true;
  ++state().init_count;
  return false;
}

bool is_initialised(const World& world) { return state().init_count > 0 && state().attached_to == world.loaded_at; }

}  // namespace gpumeter::sim

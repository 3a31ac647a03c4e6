#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "base/clock.hpp"
#include "base/fd.hpp"
#include "base/result.hpp"
#include "model/parts.hpp"
#include "nvml/functions.hpp"

namespace gpumeter::probe {

/// Each thread that calls the driver has a lane: a GPU's index, or one of these.
constexpr unsigned control_lane = most_gpus;
constexpr unsigned event_lane = most_gpus + 1;
constexpr unsigned lane_count = most_gpus + 2;

/// Memory that the probe shares with the agent. It shows each call in progress, so the agent can name the one that
/// hung or crashed without any help from the probe.
struct Board {
  struct Lane {
    std::atomic<Seconds> entered_at;  ///< 0 outside the driver
    std::atomic<nvml::Fn> function;
    std::atomic<bool> crashed;
  };
  struct Cost {
    std::atomic<std::uint64_t> calls;
    std::atomic<std::uint64_t> nanoseconds;
  };

  std::array<Lane, lane_count> lanes;
  std::array<Cost, nvml::function_count> costs;
};

class SharedBoard {
 public:
  static Result<SharedBoard> create();
  static Result<SharedBoard> open(Fd memory);

  SharedBoard(SharedBoard&& other) noexcept;
  SharedBoard& operator=(SharedBoard&& other) noexcept;
  SharedBoard(const SharedBoard&) = delete;
  SharedBoard& operator=(const SharedBoard&) = delete;
  ~SharedBoard();

  Board& operator*() const { return *board_; }
  Board* operator->() const { return board_; }
  int fd() const { return memory_.get(); }

 private:
  SharedBoard(Fd memory, Board* board) : memory_(std::move(memory)), board_(board) {}

  Fd memory_;
  Board* board_;
};

}  // namespace gpumeter::probe

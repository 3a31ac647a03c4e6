#pragma once

// What the agent and the probe say to each other. Both ends are the same binary, so the format has no version.

#include <algorithm>
#include <cmath>
#include <mutex>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/fd.hpp"
#include "base/result.hpp"
#include "model/sample.hpp"
#include "nvml/functions.hpp"

namespace gpumeter::probe {

constexpr int channel_fd = 3;
constexpr int board_fd = 4;

/// A call that crashed an earlier probe.
struct Avoid {
  unsigned lane = 0;
  std::optional<nvml::Fn> function{};  ///< none stands for all of them
  Seconds until = 0;
};

struct Pace {
  Seconds interval;
  Seconds round;  ///< between Samples
};

/// The agent's first message. Of any later one, only `wanted`, `watched` and `alarms` count.
struct Plan {
  std::string library{};  ///< empty to search for it
  std::string rootfs{};
  std::string procfs{};
  std::string sysfs{};
  Seconds interval = 5;
  ReadingSet wanted{};
  bool use_gpm = true;
  std::vector<Avoid> avoid{};
  Seconds record_for = 0;  ///< if set, the probe makes one Recording instead of Samples
  bool watched = false;    ///< someone has a live view open
  unsigned alarms = 0;     ///< when it rises, everything is read again, as after an event
  bool check_bus = false;
  bool denials = false;

  /// Busy time comes from a buffer that holds about 14 s, so it is drained at least every 10.
  Pace pace(bool is_watched) const {
    const Seconds now = is_watched ? std::min(interval, 1.0) : interval;
    return {now, wanted.has(Reading::busy) ? now / std::ceil(now / 10) : now};
  }
};

struct Recording {
  std::string scenario{};
};

using Message = std::variant<Plan, DriverStatus, Identity, GpuSample, UnitSample, XidEvent, Recording>;

std::string encode(const Message& message);
std::optional<Message> decode(std::string_view bytes);

/// Messages over a stream socket. Any thread may send; one receives.
class Channel {
 public:
  /// What `receive` fails with once the peer has gone.
  static constexpr std::string_view closed = "closed";

  explicit Channel(Fd socket) : socket_(std::move(socket)) {}

  /// A message to a peer that has gone is dropped: `receive` is what reports that.
  void send(const Message& message);

  /// Keeps a sample back until the next `flush` or `send`, so that a round wakes the agent once.
  void post(const GpuSample& sample);
  void flush();

  /// The messages that have arrived whole, without waiting. Fails once the peer has closed or has sent nonsense.
  Result<std::vector<Message>> receive();

  int fd() const { return socket_.get(); }

 private:
  Fd socket_;
  std::mutex sending_;
  std::string outbox_;
  std::string inbox_;
};

}  // namespace gpumeter::probe

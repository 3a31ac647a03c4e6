#pragma once

#include "base/paths.hpp"
#include "health/xid_book.hpp"

namespace gpumeter {

/// Tells one loading of the kernel module from any other.
std::string driver_epoch(const Paths& paths);

/// Keeps the XIDs that spoil a GPU's verdict in --path.runtime, since a restart of the agent mends nothing.
class FaultFile {
 public:
  explicit FaultFile(std::string path) : path_(std::move(path)) {}

  /// Recalls them into `book`, unless the driver has been reloaded. Returns the driver's energy count at that time.
  std::optional<double> load(const std::string& epoch, health::XidBook& book);

  /// Writes only what has changed, and the energy count each minute.
  void save(const Gpu& gpu, const std::string& epoch, std::optional<double> joules);

 private:
  std::string path_;
  std::string saved_;
  Seconds saved_at_ = 0;
};

}  // namespace gpumeter

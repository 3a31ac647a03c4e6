#pragma once

// What nvidia-settings says of the GPUs, and how that fills the gaps in an old card's readings.

#include <map>

#include "model/pci.hpp"
#include "model/snapshot.hpp"

namespace gpumeter {

/// Not DISPLAY, which over ssh is another machine's, with other GPUs.
constexpr const char* usual_x_display = ":0";

struct SettingsGpu {
  std::string uuid{};
  std::optional<PciAddress> address{};
  Readings readings{};
};

/// By the X server's number for each GPU, which need not be the driver's.
using SettingsAnswer = std::map<unsigned, SettingsGpu>;

/// The arguments that ask `display` for all that `parse_settings` reads.
std::vector<std::string> settings_query(const std::string& display);
SettingsAnswer parse_settings(std::string_view text);

/// Whether the driver lacks a wanted reading that nvidia-settings may have.
bool has_gaps(const GpuSample& sample);
void fill_gaps(Gpu& gpu, const SettingsAnswer& answer);

}  // namespace gpumeter

#pragma once

// The part of NVML's binary interface that gpumeter and its simulator use, declared here so that the build needs no
// CUDA toolkit. tests/abi checks every size, offset, constant and signature against NVIDIA's header.

#include <array>
#include <cstdint>

namespace gpumeter::nvml {

using u64 = unsigned long long;

// NOLINTBEGIN(performance-enum-size): C's enumerations are four bytes wide

enum class Return : unsigned {
#define RETURN(id, name, number) id = (number),
#include "nvml/returns.def"
#undef RETURN
};

enum class ValueType : unsigned {
  real = 0,
  unsigned_int = 1,
  unsigned_long = 2,
  unsigned_long_long = 3,
  signed_long_long = 4,
  signed_int = 5,
  unsigned_short = 6,
};

// NOLINTEND(performance-enum-size)

#define CONSTANT(id, name, number) constexpr unsigned id = (number);
#include "nvml/constants.def"
#undef CONSTANT

constexpr unsigned all_links = 0xFFFFFFFF;
constexpr unsigned no_instance = 0xFFFFFFFF;

using Device = struct OpaqueDevice*;
using Unit = struct OpaqueUnit*;
using EventSet = struct OpaqueEventSet*;
using GpmSample = struct OpaqueGpmSample*;

template <std::size_t Size>
using Text = std::array<char, Size>;

constexpr unsigned version_word(std::size_t size, unsigned revision) {
  return static_cast<unsigned>(size) | (revision << 24U);
}

struct PciInfo {
  Text<16> bus_id_legacy;
  unsigned domain, bus, device, device_id, subsystem_id;
  Text<32> bus_id;
};

struct ConfidentialState {
  unsigned environment, enabled, tools_mode;
};

struct Utilization {
  unsigned gpu, memory;
};

/// The first memory call and BAR1 share this layout.
struct Memory {
  u64 total, free, used;
};

struct MemoryV2 {
  unsigned version = version_word(sizeof(MemoryV2), 2);
  u64 total{}, reserved{}, free{}, used{};
};

struct Temperature {
  unsigned version = version_word(sizeof(Temperature), 1);
  unsigned sensor{};
  int celsius{};
};

struct MarginTemperature {
  unsigned version = version_word(sizeof(MarginTemperature), 1);
  int celsius{};
};

struct ProcessV1 {
  unsigned pid;
  u64 memory;
};

struct Process {
  unsigned pid;
  u64 memory;
  unsigned gpu_instance, compute_instance;
};

/// What the `_v3` calls of drivers 535.43 to 535.86 write, whatever the header says.
struct Process535 {
  Process process;
  u64 protected_memory;
};

struct ProcessUtilization {
  unsigned pid;
  u64 timestamp;
  unsigned sm, memory, encoder, decoder;
};

/// A union in C; `ValueType` says how to read its bytes.
using RawValue = u64;

struct Sample {
  u64 timestamp;
  RawValue value;
};

struct FieldValue {
  unsigned id, scope;
  long long timestamp, latency;
  ValueType type;
  Return status;
  RawValue value;
};

struct Attributes {
  unsigned multiprocessors, copy_engines, decoders, encoders, jpeg_engines, ofa_engines;
  unsigned gpu_instance_slices, compute_instance_slices;
  u64 memory_mebibytes;
};

struct RemapHistogram {
  unsigned max, high, partial, low, none;
};

struct NvLinkControl {
  unsigned units, packet_filter;
};

struct SramStatus {
  unsigned version = version_word(sizeof(SramStatus), 1);
  std::array<u64, 11> counts{};
  unsigned threshold_exceeded{};
};

struct FabricV1 {
  std::array<unsigned char, 16> cluster;
  unsigned status, clique;
  unsigned char state;
};

/// Revision 2 is the same without `health_summary`.
struct Fabric {
  unsigned version = version_word(sizeof(Fabric), 3);
  std::array<unsigned char, 16> cluster{};
  unsigned status{}, clique{};
  unsigned char state{};
  unsigned health_mask{};
  unsigned char health_summary{};
};
constexpr unsigned fabric_v2 = version_word(sizeof(Fabric) - 4, 2);

struct LicenseExpiry {
  unsigned year;
  unsigned short month, day, hour, minute, second;
  unsigned char status;
};

struct LicenseFeature {
  unsigned code, state;
  Text<128> license, product;
  unsigned enabled;
  LicenseExpiry expiry;
};

struct Licenses {
  int supported;
  unsigned count;
  std::array<LicenseFeature, 3> features;
};

struct UnitInfo {
  Text<96> name, id, serial, firmware;
};

struct PsuInfo {
  Text<256> state;
  unsigned amperes, volts, watts;
};

struct UnitFan {
  unsigned rpm, failed;
};

struct UnitFans {
  std::array<UnitFan, 24> fans;
  unsigned count;
};

struct EventData {
  Device device;
  u64 type, data;
  unsigned gpu_instance, compute_instance;
};

struct GpmSupport {
  unsigned version = 1;
  unsigned supported{};
};

struct GpmMetric {
  unsigned id;
  Return status;
  double value;
  std::array<const char*, 3> description;
};

struct GpmMetrics {
  unsigned version;
  unsigned count;
  GpmSample older, newer;
  std::array<GpmMetric, gpm_metric_capacity> metrics;
};

}  // namespace gpumeter::nvml

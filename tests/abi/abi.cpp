// Holds src/nvml against NVIDIA's nvml.h. It passes if it compiles.

#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>

#include <cstddef>
#include <type_traits>

#include "model/parts.hpp"
#include "nvml/functions.hpp"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace gpumeter::nvml {

/// Whether a value of our type can stand where theirs is expected.
template <class Ours, class Theirs>
constexpr bool fits = [] {
  if constexpr (std::is_enum_v<Theirs>) {
    return sizeof(Ours) == sizeof(Theirs) && (std::is_enum_v<Ours> || std::is_integral_v<Ours>);
  } else {
    return std::is_same_v<Ours, Theirs>;
  }
}();

template <class Ours, class Theirs>
constexpr bool fits<Ours*, Theirs*> = fits<Ours, Theirs>;
template <class Ours, std::size_t Size, class Theirs>
constexpr bool fits<std::array<Ours, Size>, Theirs[Size]> = fits<Ours, Theirs>;  // NOLINT(*-avoid-c-arrays)
template <class... Ours, class... Theirs>
constexpr bool fits<Return(Ours...), nvmlReturn_t(Theirs...)> =
    std::conjunction_v<std::bool_constant<fits<Ours, Theirs>>...>;

template <>
constexpr bool fits<Device, nvmlDevice_t> = true;
template <>
constexpr bool fits<Unit, nvmlUnit_t> = true;
template <>
constexpr bool fits<EventSet, nvmlEventSet_t> = true;
template <>
constexpr bool fits<GpmSample, nvmlGpmSample_t> = true;
template <>
constexpr bool fits<RawValue, nvmlValue_t> = sizeof(RawValue) == sizeof(nvmlValue_t);

#define M(ours, theirs)                                            \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs)); \
  static_assert(fits<decltype(Ours::ours), decltype(Theirs::theirs)>);

#define STRUCT(ours, theirs, members)                                                  \
  template <>                                                                          \
  constexpr bool fits<ours, theirs> = true;                                            \
  namespace theirs##_check {                                                           \
    using Ours = ours;                                                                 \
    using Theirs = theirs;                                                             \
    static_assert(sizeof(Ours) == sizeof(Theirs) && alignof(Ours) == alignof(Theirs)); \
    members                                                                            \
  }

// clang-format off
STRUCT(PciInfo, nvmlPciInfo_t, M(bus_id_legacy, busIdLegacy) M(domain, domain) M(bus, bus) M(device, device)
       M(device_id, pciDeviceId) M(subsystem_id, pciSubSystemId) M(bus_id, busId))
STRUCT(ConfidentialState, nvmlConfComputeSystemState_t, M(environment, environment) M(enabled, ccFeature)
       M(tools_mode, devToolsMode))
STRUCT(Utilization, nvmlUtilization_t, M(gpu, gpu) M(memory, memory))
STRUCT(Memory, nvmlMemory_t, M(total, total) M(free, free) M(used, used))
STRUCT(Memory, nvmlBAR1Memory_t, M(total, bar1Total) M(free, bar1Free) M(used, bar1Used))
STRUCT(MemoryV2, nvmlMemory_v2_t, M(version, version) M(total, total) M(reserved, reserved) M(free, free) M(used, used))
STRUCT(Temperature, nvmlTemperature_t, M(version, version) M(sensor, sensorType) M(celsius, temperature))
STRUCT(MarginTemperature, nvmlMarginTemperature_t, M(version, version) M(celsius, marginTemperature))
STRUCT(ProcessV1, nvmlProcessInfo_v1_t, M(pid, pid) M(memory, usedGpuMemory))
STRUCT(Process, nvmlProcessInfo_t, M(pid, pid) M(memory, usedGpuMemory) M(gpu_instance, gpuInstanceId)
       M(compute_instance, computeInstanceId))
STRUCT(ProcessUtilization, nvmlProcessUtilizationSample_t, M(pid, pid) M(timestamp, timeStamp) M(sm, smUtil)
       M(memory, memUtil) M(encoder, encUtil) M(decoder, decUtil))
STRUCT(Sample, nvmlSample_t, M(timestamp, timeStamp) M(value, sampleValue))
STRUCT(FieldValue, nvmlFieldValue_t, M(id, fieldId) M(scope, scopeId) M(timestamp, timestamp) M(latency, latencyUsec)
       M(type, valueType) M(status, nvmlReturn) M(value, value))
STRUCT(Attributes, nvmlDeviceAttributes_t, M(multiprocessors, multiprocessorCount) M(copy_engines, sharedCopyEngineCount)
       M(decoders, sharedDecoderCount) M(encoders, sharedEncoderCount) M(jpeg_engines, sharedJpegCount)
       M(ofa_engines, sharedOfaCount) M(gpu_instance_slices, gpuInstanceSliceCount)
       M(compute_instance_slices, computeInstanceSliceCount) M(memory_mebibytes, memorySizeMB))
STRUCT(RemapHistogram, nvmlRowRemapperHistogramValues_t, M(max, max) M(high, high) M(partial, partial) M(low, low)
       M(none, none))
STRUCT(NvLinkControl, nvmlNvLinkUtilizationControl_t, M(units, units) M(packet_filter, pktfilter))
STRUCT(SramStatus, nvmlEccSramErrorStatus_t, M(version, version) M(threshold_exceeded, bThresholdExceeded))
STRUCT(FabricV1, nvmlGpuFabricInfo_t, M(cluster, clusterUuid) M(status, status) M(clique, cliqueId) M(state, state))
STRUCT(Fabric, nvmlGpuFabricInfoV_t, M(version, version) M(cluster, clusterUuid) M(status, status) M(clique, cliqueId)
       M(state, state) M(health_mask, healthMask) M(health_summary, healthSummary))
STRUCT(LicenseExpiry, nvmlGridLicenseExpiry_t, M(year, year) M(month, month) M(day, day) M(hour, hour) M(minute, min)
       M(second, sec) M(status, status))
STRUCT(LicenseFeature, nvmlGridLicensableFeature_t, M(code, featureCode) M(state, featureState) M(license, licenseInfo)
       M(product, productName) M(enabled, featureEnabled) M(expiry, licenseExpiry))
STRUCT(Licenses, nvmlGridLicensableFeatures_t, M(supported, isGridLicenseSupported) M(count, licensableFeaturesCount)
       M(features, gridLicensableFeatures))
STRUCT(UnitInfo, nvmlUnitInfo_t, M(name, name) M(id, id) M(serial, serial) M(firmware, firmwareVersion))
STRUCT(PsuInfo, nvmlPSUInfo_t, M(state, state) M(amperes, current) M(volts, voltage) M(watts, power))
STRUCT(UnitFan, nvmlUnitFanInfo_t, M(rpm, speed) M(failed, state))
STRUCT(UnitFans, nvmlUnitFanSpeeds_t, M(fans, fans) M(count, count))
STRUCT(EventData, nvmlEventData_t, M(device, device) M(type, eventType) M(data, eventData) M(gpu_instance, gpuInstanceId)
       M(compute_instance, computeInstanceId))
STRUCT(GpmSupport, nvmlGpmSupport_t, M(version, version) M(supported, isSupportedDevice))
STRUCT(GpmMetric, nvmlGpmMetric_t, M(id, metricId) M(status, nvmlReturn) M(value, value))
STRUCT(GpmMetrics, nvmlGpmMetricsGet_t, M(version, version) M(count, numMetrics) M(older, sample1) M(newer, sample2)
       M(metrics, metrics))
// clang-format on

#define SAME(ours, theirs) static_assert(static_cast<u64>(ours) == static_cast<u64>(theirs));

SAME(MemoryV2{}.version, nvmlMemory_v2)
SAME(Temperature{}.version, nvmlTemperature_v1)
SAME(Temperature{}.sensor, NVML_TEMPERATURE_GPU)
SAME(MarginTemperature{}.version, nvmlMarginTemperature_v1)
SAME(SramStatus{}.version, nvmlEccSramErrorStatus_v1)
SAME(Fabric{}.version, nvmlGpuFabricInfo_v3)
SAME(fabric_v2, nvmlGpuFabricInfo_v2)
SAME(GpmSupport{}.version, NVML_GPM_SUPPORT_VERSION)

SAME(ValueType::real, NVML_VALUE_TYPE_DOUBLE)
SAME(ValueType::unsigned_int, NVML_VALUE_TYPE_UNSIGNED_INT)
SAME(ValueType::unsigned_long, NVML_VALUE_TYPE_UNSIGNED_LONG)
SAME(ValueType::unsigned_long_long, NVML_VALUE_TYPE_UNSIGNED_LONG_LONG)
SAME(ValueType::signed_long_long, NVML_VALUE_TYPE_SIGNED_LONG_LONG)
SAME(ValueType::signed_int, NVML_VALUE_TYPE_SIGNED_INT)
SAME(ValueType::unsigned_short, NVML_VALUE_TYPE_UNSIGNED_SHORT)

// Parts that are passed to the driver as they are.
SAME(clock_part::graphics, NVML_CLOCK_GRAPHICS)
SAME(clock_part::sm, NVML_CLOCK_SM)
SAME(clock_part::memory, NVML_CLOCK_MEM)
SAME(clock_part::video, NVML_CLOCK_VIDEO)
SAME(threshold::shutdown, NVML_TEMPERATURE_THRESHOLD_SHUTDOWN)
SAME(threshold::slowdown, NVML_TEMPERATURE_THRESHOLD_SLOWDOWN)
SAME(threshold::memory_max, NVML_TEMPERATURE_THRESHOLD_MEM_MAX)
SAME(threshold::gpu_max, NVML_TEMPERATURE_THRESHOLD_GPU_MAX)
SAME(direction::transmit, NVML_PCIE_UTIL_TX_BYTES)
SAME(direction::receive, NVML_PCIE_UTIL_RX_BYTES)
SAME(nvlink_error::replay, NVML_NVLINK_ERROR_DL_REPLAY)
SAME(nvlink_error::recovery, NVML_NVLINK_ERROR_DL_RECOVERY)
SAME(nvlink_error::crc_flit, NVML_NVLINK_ERROR_DL_CRC_FLIT)
SAME(nvlink_error::crc_data, NVML_NVLINK_ERROR_DL_CRC_DATA)
SAME(1U << throttle::idle, nvmlClocksEventReasonGpuIdle)
SAME(1U << throttle::applications_clocks, nvmlClocksEventReasonApplicationsClocksSetting)
SAME(1U << throttle::sw_power_cap, nvmlClocksEventReasonSwPowerCap)
SAME(1U << throttle::hw_slowdown, nvmlClocksThrottleReasonHwSlowdown)
SAME(1U << throttle::sync_boost, nvmlClocksEventReasonSyncBoost)
SAME(1U << throttle::sw_thermal, nvmlClocksEventReasonSwThermalSlowdown)
SAME(1U << throttle::hw_thermal, nvmlClocksThrottleReasonHwThermalSlowdown)
SAME(1U << throttle::hw_power_brake, nvmlClocksThrottleReasonHwPowerBrakeSlowdown)
SAME(1U << throttle::display_clocks, nvmlClocksEventReasonDisplayClockSetting)
SAME(fi_power_cap_time + policy::thermal, NVML_FI_DEV_PERF_POLICY_THERMAL)
SAME(fi_power_cap_time + policy::sync_boost, NVML_FI_DEV_PERF_POLICY_SYNC_BOOST)
SAME(fi_power_cap_time + policy::board_limit, NVML_FI_DEV_PERF_POLICY_BOARD_LIMIT)
SAME(fi_power_cap_time + policy::low_utilization, NVML_FI_DEV_PERF_POLICY_LOW_UTILIZATION)
SAME(fi_power_cap_time + policy::reliability, NVML_FI_DEV_PERF_POLICY_RELIABILITY)
SAME(fi_power_cap_time + policy::application_clocks, NVML_FI_DEV_PERF_POLICY_TOTAL_APP_CLOCKS)
SAME(fi_power_cap_time + policy::base_clocks, NVML_FI_DEV_PERF_POLICY_TOTAL_BASE_CLOCKS)
SAME(gpm_first_cycles + cycle::dfma, NVML_GPM_METRIC_DFMA_CYCLES_ACTIVE)
SAME(gpm_integer_cycles + cycle::fp16 - cycle::integer, NVML_GPM_METRIC_FP16_CYCLES_ACTIVE)
SAME(gpm_first_link_transmit + (17 * direction::size), NVML_GPM_METRIC_NVLINK_L17_TX_PER_SEC)
SAME(ecc::unknown_location, NVML_MEMORY_LOCATION_COUNT)
static_assert(parts::severities[NVML_MEMORY_ERROR_TYPE_UNCORRECTED] == "uncorrected");
static_assert(parts::scopes[NVML_AGGREGATE_ECC] == "aggregate");
static_assert(parts::locations[NVML_MEMORY_LOCATION_L1_CACHE] == "l1");
static_assert(parts::locations[NVML_MEMORY_LOCATION_L2_CACHE] == "l2");
static_assert(parts::locations[NVML_MEMORY_LOCATION_DRAM] == "dram");
static_assert(parts::locations[NVML_MEMORY_LOCATION_REGISTER_FILE] == "register_file");
static_assert(parts::locations[NVML_MEMORY_LOCATION_TEXTURE_MEMORY] == "texture");
static_assert(parts::locations[NVML_MEMORY_LOCATION_TEXTURE_SHM] == "texture_shared");
static_assert(parts::locations[NVML_MEMORY_LOCATION_CBU] == "cbu");
static_assert(parts::locations[NVML_MEMORY_LOCATION_SRAM] == "sram");
static_assert(most_links >= NVML_NVLINK_MAX_LINKS);

#define CONSTANT(id, name, number) SAME(id, name)
#include "nvml/constants.def"

constexpr auto NVML_ERROR_SUCCESS = NVML_SUCCESS;
#define RETURN(id, name, number) SAME(Return::id, NVML_ERROR_##name)
#include "nvml/returns.def"

#define PROTOCOL(id, symbol, ...) static_assert(fits<Signature<Fn::id>::Function, decltype(::symbol)>, #symbol);
#define QUERY PROTOCOL
#include "nvml/functions.def"

}  // namespace gpumeter::nvml

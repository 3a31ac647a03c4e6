#include <algorithm>

#include "export/dcgm/derived.hpp"

namespace gpumeter::dcgm {
namespace {

using enum Reading;
using enum OnSlice;
using direction::receive;
using direction::transmit;

constexpr unsigned links = 18;

/// DCGM's "MB/s" for NVLink is thousands of KiB.
constexpr Scale kilo_kibi{1000 * 1024};

// DCGM's words for them.
constexpr unsigned sbe_vol = ecc::corrected_volatile;
constexpr unsigned sbe_agg = ecc::corrected_aggregate;
constexpr unsigned dbe_vol = ecc::uncorrected_volatile;
constexpr unsigned dbe_agg = ecc::uncorrected_aggregate;

template <Reading One>
constexpr std::array only{One};

constexpr Source whole(Slot slot, Scale unit = {}) { return {slot, unit}; }
constexpr Source decimal(Slot slot) { return {slot, {}, Format::decimal}; }
constexpr Source whole_watts(Slot slot) { return {slot, {}, Format::whole_decimal}; }
constexpr Source text(decltype(Source::text) get, Slot slot = end) { return {.slot = slot, .text = get}; }
constexpr Source link_errors(Part type) { return {.slot = {nvlink_link_errors, type}, .step = nvlink_error::size}; }

constexpr Source ecc_in(unsigned kind, std::string_view location) {
  const auto place = std::ranges::find(parts::locations, location) - parts::locations.begin();
  return whole({ecc_errors, ecc::part(kind, static_cast<unsigned>(place))});
}

constexpr Source via(decltype(Source::number) get, Source source = {}) {
  source.number = get;
  return source;
}

constexpr Source each_link(Source source) {
  source.step = direction::size;
  return source;
}

// clang-format off
constexpr auto table = std::to_array<Field>({
  // Identity
  {{1}, "DRIVER_VERSION SYSTEM_DRIVER_VERSION", text(driver_version)},
  {{2}, "NVML_VERSION SYSTEM_NVML_VERSION", text(nvml_version)},
  {{3}, "PROCESS_NAME SYSTEM_PROCESS_NAME", text(process_name)},
  {{4}, "DEV_COUNT SYSTEM_GPU_QUANTITY", via(gpu_count)},
  {{5}, "CUDA_DRIVER_VERSION", via(cuda_version)},
  {{50}, "DEV_NAME DEV_GPU_NAME", text(device_name), own},
  {{51}, "DEV_BRAND DEV_GPU_BRAND", text(brand_name, brand)},
  {{52}, "DEV_NVML_INDEX", via(gpu_index)},
  {{53}, "DEV_SERIAL DEV_BOARD_SERIAL", text(identity_text<&Identity::serial>)},
  {{54}, "DEV_UUID DEV_GPU_UUID", text(device_uuid), own},
  {{55}, "DEV_MINOR_NUMBER DEV_GPU_MINOR_NUMBER", via(minor_number)},
  {{56}, "DEV_OEM_INFOROM_VER DEV_INFOROM_OEM_VERSION", text(text_reading, inforom_oem_version)},
  {{57}, "DEV_PCI_BUSID DEV_PCI_BUS_ID", text(identity_text<&Identity::pci_bus_id>)},
  {{58}, "DEV_PCI_COMBINED_ID", whole(pci_device_id)},
  {{59}, "DEV_PCI_SUBSYS_ID", whole(pci_subsystem_id)},
  {{63}, "DEV_CUDA_COMPUTE_CAPABILITY CUDA_GPU_COMPUTE_CAPABILITY", via(compute_capability)},
  {{65}, "DEV_COMPUTE_MODE DEV_GPU_COMPUTE_MODE", via(renumbered_compute_mode, whole(compute_mode))},
  {{66}, "DEV_PERSISTENCE_MODE DEV_GPU_PERSISTENCE_MODE", whole(persistence_enabled)},
  {{67}, "DEV_MIG_MODE", via(off_if_unsupported, whole(mig_enabled))},
  {{69}, "DEV_MIG_MAX_SLICES", via(mig_slices, whole(mig_capacity))},
  {{74}, "DEV_CC_MODE", via(off_if_unsupported, whole(confidential_compute))},
  {{80}, "DEV_ECC_INFOROM_VER DEV_INFOROM_ECC_VERSION", text(text_reading, inforom_ecc_version)},
  {{81}, "DEV_POWER_INFOROM_VER DEV_INFOROM_POWER_VERSION", text(text_reading, inforom_power_version)},
  {{82}, "DEV_INFOROM_IMAGE_VER DEV_INFOROM_IMAGE_VERSION", text(text_reading, inforom_image_version)},
  {{83}, "DEV_INFOROM_CONFIG_CHECK DEV_INFOROM_CHECKSUM", whole(inforom_checksum)},
  {{84}, "DEV_INFOROM_CONFIG_VALID DEV_INFOROM_VALID", whole(inforom_valid)},
  {{85}, "DEV_VBIOS_VERSION", text(identity_text<&Identity::vbios>)},
  {{500}, "DEV_VIRTUAL_MODE DEV_GPU_VIRTUAL_MODE", whole(virtualization_mode)},
  {{526}, "DEV_VGPU_LICENSE_STATUS", via(off_if_unsupported, whole(vgpu_licensed))},

  // Memory
  {{90}, "DEV_BAR1_TOTAL", whole(bar1_total, mebi), own},
  {{92}, "DEV_BAR1_USED", whole(bar1_used, mebi), own},
  {{93}, "DEV_BAR1_FREE", whole(bar1_free, mebi), own},
  {{250}, "DEV_FB_TOTAL", whole(memory_total, mebi), own},
  {{251}, "DEV_FB_FREE dcgm_fb_free", whole(memory_free, mebi), own},
  {{252}, "DEV_FB_USED dcgm_fb_used", whole(memory_used, mebi), own},
  {{253}, "DEV_FB_RESERVED", whole(memory_reserved, mebi), own},
  {{254}, "DEV_FB_USED_PERCENT DEV_FB_USED_RATIO", via(used_share, decimal(memory_used)), own},

  // Clocks
  {{100}, "DEV_SM_CLOCK dcgm_sm_clock", whole({Reading::clock, clock_part::sm}, mega)},
  {{101}, "DEV_MEM_CLOCK dcgm_memory_clock", whole({Reading::clock, clock_part::memory}, mega)},
  {{102}, "DEV_VIDEO_CLOCK", whole({Reading::clock, clock_part::video}, mega)},
  {{110}, "DEV_APP_SM_CLOCK", whole({application_clock, clock_part::graphics}, mega)},
  {{111}, "DEV_APP_MEM_CLOCK", whole({application_clock, clock_part::memory}, mega)},
  {{112}, "DEV_CLOCKS_EVENT_REASONS DEV_CLOCK_THROTTLE_REASONS", whole(throttle_mask)},
  {{113}, "DEV_MAX_SM_CLOCK", whole({clock_max, clock_part::sm}, mega)},
  {{114}, "DEV_MAX_MEM_CLOCK", whole({clock_max, clock_part::memory}, mega)},
  {{115}, "DEV_MAX_VIDEO_CLOCK", whole({clock_max, clock_part::video}, mega)},
  {{120}, "DEV_AUTOBOOST DEV_CLOCKS_AUTOBOOST_MODE", whole(auto_boost)},
  {{190}, "DEV_PSTATE DEV_GPU_PSTATE", whole(performance_state)},
  {{240}, "DEV_POWER_VIOLATION dcgm_power_violation", whole({policy_time, policy::power}, nano)},
  {{241}, "DEV_THERMAL_VIOLATION dcgm_thermal_violation", whole({policy_time, policy::thermal}, nano)},
  {{242}, "DEV_SYNC_BOOST_VIOLATION dcgm_sync_boost_violation", whole({policy_time, policy::sync_boost}, nano)},
  {{243}, "DEV_BOARD_LIMIT_VIOLATION dcgm_board_limit_violation", whole({policy_time, policy::board_limit}, nano)},
  {{244}, "DEV_LOW_UTIL_VIOLATION dcgm_low_util_violation", whole({policy_time, policy::low_utilization}, nano)},
  {{245}, "DEV_RELIABILITY_VIOLATION dcgm_reliability_violation", whole({policy_time, policy::reliability}, nano)},
  {{246}, "DEV_TOTAL_APP_CLOCKS_VIOLATION", whole({policy_time, policy::application_clocks}, nano)},
  {{247}, "DEV_TOTAL_BASE_CLOCKS_VIOLATION", whole({policy_time, policy::base_clocks}, nano)},
  {{1420}, "DEV_CLOCKS_EVENT_REASON_SW_POWER_CAP_NS", whole({throttled_time, throttle::sw_power_cap}, nano)},
  {{1421}, "DEV_CLOCKS_EVENT_REASON_SYNC_BOOST_NS", whole({throttled_time, throttle::sync_boost}, nano)},
  {{1422}, "DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN_NS", whole({throttled_time, throttle::sw_thermal}, nano)},
  {{1423}, "DEV_CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN_NS", whole({throttled_time, throttle::hw_thermal}, nano)},
  {{1424}, "DEV_CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN_NS", whole({throttled_time, throttle::hw_power_brake}, nano)},

  // Heat and power
  {{140}, "DEV_MEMORY_TEMP DEV_MEMORY_TEMP_CELSIUS dcgm_memory_temp", whole(memory_temperature)},
  {{150}, "DEV_GPU_TEMP DEV_GPU_TEMP_CELSIUS dcgm_gpu_temp", whole(temperature)},
  {{151}, "DEV_MEM_MAX_OP_TEMP DEV_MEMORY_MAX_OP_TEMP_CELSIUS", whole({temperature_threshold, threshold::memory_max})},
  {{152}, "DEV_GPU_MAX_OP_TEMP DEV_GPU_MAX_OP_TEMP_CELSIUS", whole({temperature_threshold, threshold::gpu_max})},
  {{153}, "DEV_GPU_TEMP_LIMIT DEV_GPU_TEMP_MARGIN_CELSIUS", whole(temperature_margin)},
  {{155}, "DEV_POWER_USAGE DEV_BOARD_POWER_WATTS dcgm_power_usage", decimal(reported_power)},
  {{156}, "DEV_TOTAL_ENERGY_CONSUMPTION dcgm_total_energy_consumption", whole(energy, milli)},
  {{157}, "DEV_POWER_USAGE_INSTANT DEV_BOARD_POWER_RAW_WATTS", decimal(power)},
  {{158}, "DEV_SLOWDOWN_TEMP DEV_GPU_TEMP_SLOWDOWN_CELSIUS", whole({temperature_threshold, threshold::slowdown})},
  {{159}, "DEV_SHUTDOWN_TEMP DEV_GPU_TEMP_SHUTDOWN_CELSIUS", whole({temperature_threshold, threshold::shutdown})},
  {{160}, "DEV_POWER_MGMT_LIMIT DEV_BOARD_POWER_LIMIT_REQUESTED_WATTS", whole_watts(power_limit_requested)},
  {{161}, "DEV_POWER_MGMT_LIMIT_MIN DEV_BOARD_POWER_LIMIT_MIN_WATTS", whole_watts(power_limit_min)},
  {{162}, "DEV_POWER_MGMT_LIMIT_MAX DEV_BOARD_POWER_LIMIT_MAX_WATTS", whole_watts(power_limit_max)},
  {{163}, "DEV_POWER_MGMT_LIMIT_DEF DEV_BOARD_POWER_LIMIT_DEFAULT_WATTS", whole_watts(power_limit_default)},
  {{164}, "DEV_ENFORCED_POWER_LIMIT DEV_BOARD_POWER_LIMIT_ENFORCED_WATTS", whole_watts(power_limit)},
  {{191}, "DEV_FAN_SPEED", whole(fan_speed, percent)},

  // Load
  {{203}, "DEV_GPU_UTIL dcgm_gpu_utilization", whole(utilization, percent), none},
  {{204}, "DEV_MEM_COPY_UTIL dcgm_mem_copy_utilization", whole(memory_bandwidth, percent), none},
  {{206}, "DEV_ENC_UTIL dcgm_enc_utilization", whole(encoder_utilization, percent), none},
  {{207}, "DEV_DEC_UTIL dcgm_dec_utilization", whole(decoder_utilization, percent), none},

  // PCIe, the fabric and the link to the CPU
  {{200}, "DEV_PCIE_TX_THROUGHPUT dcgm_pcie_tx_throughput", whole({pcie_spot_throughput, transmit}, kibi)},
  {{201}, "DEV_PCIE_RX_THROUGHPUT dcgm_pcie_rx_throughput", whole({pcie_spot_throughput, receive}, kibi)},
  {{202}, "DEV_PCIE_REPLAY_COUNTER DEV_PCIE_REPLAY_TOTAL dcgm_pcie_replay_counter", whole(pcie_replays)},
  {{235}, "DEV_PCIE_MAX_LINK_GEN", whole(pcie_generation_max)},
  {{236}, "DEV_PCIE_MAX_LINK_WIDTH", whole(pcie_lanes_max)},
  {{237}, "DEV_PCIE_LINK_GEN", whole(pcie_generation)},
  {{238}, "DEV_PCIE_LINK_WIDTH", whole(pcie_lanes)},
  {{1501}, "DEV_PCIE_COUNT_CORRECTABLE_ERRORS DEV_PCIE_CORRECTABLE_ERROR_TOTAL", whole({pcie_errors, pcie_error::correctable})},
  {{170}, "DEV_FABRIC_MANAGER_STATUS", whole(fabric_registration)},
  {{172}, "DEV_FABRIC_CLUSTER_UUID", text(text_reading, fabric_cluster)},
  {{173}, "DEV_FABRIC_CLIQUE_ID", whole(fabric_clique)},
  {{174}, "DEV_FABRIC_HEALTH_MASK", whole(fabric_health_mask)},
  {{175}, "DEV_FABRIC_HEALTH_SUMMARY", whole(fabric_health_summary)},
  {{285}, "DEV_C2C_LINK_COUNT DEV_C2C_LINK_QUANTITY", whole(c2c_links)},
  {{286}, "DEV_C2C_LINK_STATUS", whole(c2c_link_up)},
  {{287}, "DEV_C2C_MAX_BANDWIDTH", whole(c2c_link_speed, mega)},

  // Errors and their repair
  {{xid_field}, "DEV_XID_ERRORS DEV_XID_ERROR dcgm_xid_errors", via(last_xid), own},
  {{1523}, "DEV_GET_GPU_RECOVERY_ACTION DEV_GPU_RECOVERY_ACTION", whole(recovery_action)},
  {{300}, "DEV_ECC_CURRENT DEV_ECC_MODE", whole(ecc_enabled)},
  {{301}, "DEV_ECC_PENDING", whole(ecc_pending)},
  {{310}, "DEV_ECC_SBE_VOL_TOTAL dcgm_ecc_sbe_volatile_total", whole({ecc_error_sum, sbe_vol})},
  {{311}, "DEV_ECC_DBE_VOL_TOTAL dcgm_ecc_dbe_volatile_total", whole({ecc_error_sum, dbe_vol})},
  {{312}, "DEV_ECC_SBE_AGG_TOTAL dcgm_ecc_sbe_aggregate_total", whole({ecc_error_sum, sbe_agg})},
  {{313}, "DEV_ECC_DBE_AGG_TOTAL dcgm_ecc_dbe_aggregate_total", whole({ecc_error_sum, dbe_agg})},
  {{314}, "DEV_ECC_SBE_VOL_L1", ecc_in(sbe_vol, "l1")},
  {{315}, "DEV_ECC_DBE_VOL_L1", ecc_in(dbe_vol, "l1")},
  {{316}, "DEV_ECC_SBE_VOL_L2", ecc_in(sbe_vol, "l2")},
  {{317}, "DEV_ECC_DBE_VOL_L2", ecc_in(dbe_vol, "l2")},
  {{318}, "DEV_ECC_SBE_VOL_DEV", ecc_in(sbe_vol, "dram")},
  {{319}, "DEV_ECC_DBE_VOL_DEV", ecc_in(dbe_vol, "dram")},
  {{320}, "DEV_ECC_SBE_VOL_REG", ecc_in(sbe_vol, "register_file")},
  {{321}, "DEV_ECC_DBE_VOL_REG", ecc_in(dbe_vol, "register_file")},
  {{322}, "DEV_ECC_SBE_VOL_TEX", ecc_in(sbe_vol, "texture")},
  {{323}, "DEV_ECC_DBE_VOL_TEX", ecc_in(dbe_vol, "texture")},
  {{324}, "DEV_ECC_SBE_AGG_L1", ecc_in(sbe_agg, "l1")},
  {{325}, "DEV_ECC_DBE_AGG_L1", ecc_in(dbe_agg, "l1")},
  {{326}, "DEV_ECC_SBE_AGG_L2", ecc_in(sbe_agg, "l2")},
  {{327}, "DEV_ECC_DBE_AGG_L2", ecc_in(dbe_agg, "l2")},
  {{328}, "DEV_ECC_SBE_AGG_DEV", ecc_in(sbe_agg, "dram")},
  {{329}, "DEV_ECC_DBE_AGG_DEV", ecc_in(dbe_agg, "dram")},
  {{330}, "DEV_ECC_SBE_AGG_REG", ecc_in(sbe_agg, "register_file")},
  {{331}, "DEV_ECC_DBE_AGG_REG", ecc_in(dbe_agg, "register_file")},
  {{332}, "DEV_ECC_SBE_AGG_TEX", ecc_in(sbe_agg, "texture")},
  {{333}, "DEV_ECC_DBE_AGG_TEX", ecc_in(dbe_agg, "texture")},
  {{334}, "DEV_ECC_SBE_VOL_SHM", ecc_in(sbe_vol, "texture_shared")},
  {{335}, "DEV_ECC_DBE_VOL_SHM", ecc_in(dbe_vol, "texture_shared")},
  {{336}, "DEV_ECC_SBE_VOL_CBU", ecc_in(sbe_vol, "cbu")},
  {{337}, "DEV_ECC_DBE_VOL_CBU", ecc_in(dbe_vol, "cbu")},
  {{338}, "DEV_ECC_SBE_AGG_SHM", ecc_in(sbe_agg, "texture_shared")},
  {{339}, "DEV_ECC_DBE_AGG_SHM", ecc_in(dbe_agg, "texture_shared")},
  {{340}, "DEV_ECC_SBE_AGG_CBU", ecc_in(sbe_agg, "cbu")},
  {{341}, "DEV_ECC_DBE_AGG_CBU", ecc_in(dbe_agg, "cbu")},
  {{342}, "DEV_ECC_SBE_VOL_SRM", ecc_in(sbe_vol, "sram")},
  {{343}, "DEV_ECC_DBE_VOL_SRM", ecc_in(dbe_vol, "sram")},
  {{344}, "DEV_ECC_SBE_AGG_SRM", ecc_in(sbe_agg, "sram")},
  {{345}, "DEV_ECC_DBE_AGG_SRM", ecc_in(dbe_agg, "sram")},
  {{346}, "DEV_THRESHOLD_SRM DEV_SRAM_EXCEEDED", whole(sram_threshold_exceeded)},
  {{385}, "DEV_BANKS_REMAP_ROWS_AVAIL_MAX DEV_BANK_REMAP_AVAIL_MAX", whole({remap_banks, spare_rows::all})},
  {{386}, "DEV_BANKS_REMAP_ROWS_AVAIL_HIGH DEV_BANK_REMAP_AVAIL_HIGH", whole({remap_banks, spare_rows::many})},
  {{387}, "DEV_BANKS_REMAP_ROWS_AVAIL_PARTIAL DEV_BANK_REMAP_AVAIL_PARTIAL", whole({remap_banks, spare_rows::some})},
  {{388}, "DEV_BANKS_REMAP_ROWS_AVAIL_LOW DEV_BANK_REMAP_AVAIL_LOW", whole({remap_banks, spare_rows::few})},
  {{389}, "DEV_BANKS_REMAP_ROWS_AVAIL_NONE DEV_BANK_REMAP_AVAIL_NONE", whole({remap_banks, spare_rows::none})},
  {{390}, "DEV_RETIRED_SBE DEV_PAGE_RETIRED_SBE_TOTAL dcgm_retired_pages_sbe", whole({retired_pages, cause::corrected})},
  {{391}, "DEV_RETIRED_DBE DEV_PAGE_RETIRED_DBE_TOTAL dcgm_retired_pages_dbe", whole({retired_pages, cause::uncorrected})},
  {{392}, "DEV_RETIRED_PENDING DEV_PAGE_RETIRED_PENDING dcgm_retired_pages_pending", whole(retirement_pending)},
  {{393}, "DEV_UNCORRECTABLE_REMAPPED_ROWS DEV_ROW_REMAP_UNCORRECTABLE_TOTAL", whole({remapped_rows, cause::uncorrected})},
  {{394}, "DEV_CORRECTABLE_REMAPPED_ROWS DEV_ROW_REMAP_CORRECTABLE_TOTAL", whole({remapped_rows, cause::corrected})},
  {{395}, "DEV_ROW_REMAP_FAILURE DEV_ROW_REMAP_FAILED", whole(remap_failed)},
  {{396}, "DEV_ROW_REMAP_PENDING", whole(remap_pending)},

  // NVLink
  {{400, links, 1, {451, 406, 481}}, "DEV_NVLINK_CRC_FLIT_ERROR_COUNT_L# DEV_NVLINK_CRC_FLIT_ERROR_L#_TOTAL", link_errors(nvlink_error::crc_flit)},
  {{410, links, 1, {457, 416, 484}}, "DEV_NVLINK_CRC_DATA_ERROR_COUNT_L# DEV_NVLINK_CRC_DATA_ERROR_L#_TOTAL", link_errors(nvlink_error::crc_data)},
  {{420, links, 1, {463, 426, 487}}, "DEV_NVLINK_REPLAY_ERROR_COUNT_L# DEV_NVLINK_REPLAY_ERROR_L#_TOTAL", link_errors(nvlink_error::replay)},
  {{430, links, 1, {469, 436, 491}}, "DEV_NVLINK_RECOVERY_ERROR_COUNT_L# DEV_NVLINK_RECOVERY_ERROR_L#_TOTAL", link_errors(nvlink_error::recovery)},
  {{409}, "DEV_NVLINK_CRC_FLIT_ERROR_COUNT_TOTAL DEV_NVLINK_CRC_FLIT_ERROR_TOTAL dcgm_nvlink_flit_crc_error_count_total", whole({nvlink_errors, nvlink_error::crc_flit})},
  {{419}, "DEV_NVLINK_CRC_DATA_ERROR_COUNT_TOTAL DEV_NVLINK_CRC_DATA_ERROR_TOTAL dcgm_nvlink_data_crc_error_count_total", whole({nvlink_errors, nvlink_error::crc_data})},
  {{429}, "DEV_NVLINK_REPLAY_ERROR_COUNT_TOTAL DEV_NVLINK_REPLAY_ERROR_TOTAL dcgm_nvlink_replay_error_count_total", whole({nvlink_errors, nvlink_error::replay})},
  {{439}, "DEV_NVLINK_RECOVERY_ERROR_COUNT_TOTAL DEV_NVLINK_RECOVERY_ERROR_TOTAL dcgm_nvlink_recovery_error_count_total", whole({nvlink_errors, nvlink_error::recovery})},
  {{497}, "DEV_NVLINK_ERROR_DL_CRC DEV_NVLINK_CRC_ERROR_TOTAL", whole(nvlink_crc_errors)},
  {{498}, "DEV_NVLINK_ERROR_DL_RECOVERY DEV_NVLINK_RECOVERY_TOTAL", whole({nvlink_errors, nvlink_error::recovery})},
  {{499}, "DEV_NVLINK_ERROR_DL_REPLAY DEV_NVLINK_REPLAY_TOTAL", whole({nvlink_errors, nvlink_error::replay})},
  {{440, links, 1, {475, 446, 494}}, "DEV_NVLINK_BANDWIDTH_L# DEV_NVLINK_THROUGHPUT_L#", via(both_directions, each_link(whole(nvlink_link_throughput, kilo_kibi)))},
  {{449}, "DEV_NVLINK_BANDWIDTH_TOTAL DEV_NVLINK_THROUGHPUT_TOTAL dcgm_nvlink_bandwidth_total", via(both_directions, whole(nvlink_throughput, kilo_kibi))},
  {{825, links}, "DEV_NVLINK_TX_BANDWIDTH_L# DEV_NVLINK_TX_THROUGHPUT_L#", each_link(whole({nvlink_link_throughput, transmit}, kilo_kibi))},
  {{843}, "DEV_NVLINK_TX_BANDWIDTH_TOTAL DEV_NVLINK_TX_THROUGHPUT_TOTAL", whole({nvlink_throughput, transmit}, kilo_kibi)},
  {{879, links}, "DEV_NVLINK_RX_BANDWIDTH_L# DEV_NVLINK_RX_THROUGHPUT_L#", each_link(whole({nvlink_link_throughput, receive}, kilo_kibi))},
  {{897}, "DEV_NVLINK_RX_BANDWIDTH_TOTAL DEV_NVLINK_RX_THROUGHPUT_TOTAL", whole({nvlink_throughput, receive}, kilo_kibi)},
  {{1200}, "DEV_NVLINK_COUNT_TX_PACKETS DEV_NVLINK_TX_PACKET_TOTAL", whole({nvlink_counts, nvlink_count::transmit_packets})},
  {{1201}, "DEV_NVLINK_COUNT_TX_BYTES DEV_NVLINK_TX_BYTES_TOTAL", whole({nvlink_counts, nvlink_count::transmit_bytes})},
  {{1202}, "DEV_NVLINK_COUNT_RX_PACKETS DEV_NVLINK_RX_PACKET_TOTAL", whole({nvlink_counts, nvlink_count::receive_packets})},
  {{1203}, "DEV_NVLINK_COUNT_RX_BYTES DEV_NVLINK_RX_BYTES_TOTAL", whole({nvlink_counts, nvlink_count::receive_bytes})},
  {{1206}, "DEV_NVLINK_COUNT_RX_ERRORS DEV_NVLINK_RX_ERROR_TOTAL", whole({nvlink_counts, nvlink_count::receive_errors})},
  {{1209}, "DEV_NVLINK_COUNT_LOCAL_LINK_INTEGRITY_ERRORS", whole({nvlink_errors, nvlink_error::integrity})},
  {{1210}, "DEV_NVLINK_COUNT_TX_DISCARDS", whole({nvlink_errors, nvlink_error::discard})},
  {{1211}, "DEV_NVLINK_COUNT_LINK_RECOVERY_SUCCESSFUL_EVENTS DEV_NVLINK_RECOVERY_SUCCESSFUL_TOTAL", whole({nvlink_counts, nvlink_count::recovered})},
  {{1212}, "DEV_NVLINK_COUNT_LINK_RECOVERY_FAILED_EVENTS DEV_NVLINK_RECOVERY_FAILED_TOTAL", whole({nvlink_counts, nvlink_count::not_recovered})},
  {{1213}, "DEV_NVLINK_COUNT_LINK_RECOVERY_EVENTS DEV_NVLINK_RECOVERY_EVENT_TOTAL", whole({nvlink_counts, nvlink_count::recovery_events})},
  {{1214}, "DEV_NVLINK_COUNT_RX_SYMBOL_ERRORS DEV_NVLINK_RX_SYMBOL_ERROR_TOTAL", whole({nvlink_counts, nvlink_count::symbol_errors})},
  {{1219}, "DEV_NVLINK_COUNT_EFFECTIVE_ERRORS DEV_NVLINK_EFFECTIVE_ERROR_TOTAL", whole({nvlink_counts, nvlink_count::effective_errors})},

  // Profiling, from GPM
  {{1001}, "PROF_GR_ENGINE_ACTIVE PROF_GR_ENGINE_UTIL_RATIO dcgm_fi_prof_gr_engine_active", decimal(graphics_activity), own},
  {{1002}, "PROF_SM_ACTIVE PROF_SM_UTIL_RATIO dcgm_fi_prof_sm_active", decimal(sm_activity), own},
  {{1003}, "PROF_SM_OCCUPANCY PROF_SM_OCCUPANCY_RATIO dcgm_fi_prof_sm_occupancy", decimal(sm_occupancy), own},
  {{1004}, "PROF_PIPE_TENSOR_ACTIVE PROF_TENSOR_UTIL_RATIO dcgm_fi_prof_pipe_tensor_active", decimal(tensor_activity), own},
  {{1005}, "PROF_DRAM_ACTIVE PROF_DRAM_UTIL_RATIO dcgm_fi_prof_dram_active", decimal(dram_activity), own},
  {{1006}, "PROF_PIPE_FP64_ACTIVE PROF_FP64_UTIL_RATIO", decimal({fp_activity, precision::fp64}), own},
  {{1007}, "PROF_PIPE_FP32_ACTIVE PROF_FP32_UTIL_RATIO", decimal({fp_activity, precision::fp32}), own},
  {{1008}, "PROF_PIPE_FP16_ACTIVE PROF_FP16_UTIL_RATIO", decimal({fp_activity, precision::fp16}), own},
  {{1009}, "PROF_PCIE_TX_BYTES dcgm_fi_prof_pcie_tx_bytes", whole({pcie_throughput, transmit}), none},
  {{1010}, "PROF_PCIE_RX_BYTES dcgm_fi_prof_pcie_rx_bytes", whole({pcie_throughput, receive}), none},
  {{1011}, "PROF_NVLINK_TX_BYTES", whole({nvlink_activity, transmit}), none},
  {{1012}, "PROF_NVLINK_RX_BYTES", whole({nvlink_activity, receive}), none},
  {{1013}, "PROF_PIPE_TENSOR_IMMA_ACTIVE PROF_IMMA_UTIL_RATIO", decimal({tensor_pipe_activity, tensor_pipe::imma}), own},
  {{1014}, "PROF_PIPE_TENSOR_HMMA_ACTIVE PROF_HMMA_UTIL_RATIO", decimal({tensor_pipe_activity, tensor_pipe::hmma}), own},
  {{1015}, "PROF_PIPE_TENSOR_DFMA_ACTIVE PROF_DFMA_UTIL_RATIO", decimal({tensor_pipe_activity, tensor_pipe::dfma}), own},
  {{1016}, "PROF_PIPE_INT_ACTIVE PROF_INT_UTIL_RATIO", decimal(integer_activity), own},
  {{1017, 8}, "PROF_NVDEC#_ACTIVE PROF_NVDEC_UTIL_#_RATIO", decimal(decoder_activity), none},
  {{1025, 8}, "PROF_NVJPG#_ACTIVE PROF_NVJPG_UTIL_#_RATIO", decimal(jpeg_activity), none},
  {{1033, 2}, "PROF_NVOFA#_ACTIVE PROF_NVOFA_UTIL_#_RATIO", decimal(ofa_activity), none},
  {{1040, links, 2}, "PROF_NVLINK_L#_TX_BYTES", each_link(whole({nvlink_link_activity, transmit})), none},
  {{1041, links, 2}, "PROF_NVLINK_L#_RX_BYTES", each_link(whole({nvlink_link_activity, receive})), none},
  {{1076}, "PROF_C2C_TX_ALL_BYTES", whole({c2c_throughput, transmit}), none},
  {{1077}, "PROF_C2C_TX_DATA_BYTES", whole({c2c_payload, transmit}), none},
  {{1078}, "PROF_C2C_RX_ALL_BYTES", whole({c2c_throughput, receive}), none},
  {{1079}, "PROF_C2C_RX_DATA_BYTES", whole({c2c_payload, receive}), none},
  {{1084}, "PROF_SM_CYCLES_ELAPSED_TOTAL", whole({cycles, cycle::elapsed}), none},
  {{1085}, "PROF_SM_CYCLES_ACTIVE_TOTAL", whole({cycles, cycle::sm}), none},
  {{1086}, "PROF_MMA_CYCLES_ACTIVE_TOTAL", whole({cycles, cycle::mma}), none},
  {{1087}, "PROF_DMMA_CYCLES_ACTIVE_TOTAL", whole({cycles, cycle::dmma}), none},
  {{1088}, "PROF_HMMA_CYCLES_ACTIVE_TOTAL", whole({cycles, cycle::hmma}), none},
  {{1089}, "PROF_IMMA_CYCLES_ACTIVE_TOTAL", whole({cycles, cycle::imma}), none},
  {{1090}, "PROF_DFMA_CYCLES_ACTIVE_TOTAL", whole({cycles, cycle::dfma}), none},
  {{1091}, "PROF_PCIE_TX_BYTES_TOTAL", whole({pcie_traffic, transmit}), none},
  {{1092}, "PROF_PCIE_RX_BYTES_TOTAL", whole({pcie_traffic, receive}), none},
  {{1093}, "PROF_INT_CYCLES_ACTIVE_TOTAL", whole({cycles, cycle::integer}), none},
  {{1094}, "PROF_FP64_CYCLES_ACTIVE_TOTAL", whole({cycles, cycle::fp64}), none},
  {{1095}, "PROF_FP32_CYCLES_ACTIVE_TOTAL", whole({cycles, cycle::fp32}), none},
  {{1096}, "PROF_FP16_CYCLES_ACTIVE_TOTAL", whole({cycles, cycle::fp16}), none},

  // In base units, from release 4.9 on. From 1700 the ids are our own, and only give an order.
  {{1600}, "DEV_BAR1_CAPACITY_BYTES", whole(bar1_total), own},
  {{1601}, "DEV_BAR1_USED_BYTES", whole(bar1_used), own},
  {{1602}, "DEV_BAR1_FREE_BYTES", whole(bar1_free), own},
  {{1603}, "DEV_SM_CLOCK_HERTZ", whole({Reading::clock, clock_part::sm})},
  {{1604}, "DEV_MEMORY_CLOCK_HERTZ", whole({Reading::clock, clock_part::memory})},
  {{1605}, "DEV_VIDEO_CLOCK_HERTZ", whole({Reading::clock, clock_part::video})},
  {{1606}, "DEV_SM_APP_CLOCK_HERTZ", whole({application_clock, clock_part::graphics})},
  {{1607}, "DEV_MEMORY_APP_CLOCK_HERTZ", whole({application_clock, clock_part::memory})},
  {{1608}, "DEV_SM_MAX_CLOCK_HERTZ", whole({clock_max, clock_part::sm})},
  {{1609}, "DEV_MEMORY_MAX_CLOCK_HERTZ", whole({clock_max, clock_part::memory})},
  {{1610}, "DEV_VIDEO_MAX_CLOCK_HERTZ", whole({clock_max, clock_part::video})},
  {{1611}, "DEV_GPU_ENERGY_JOULES_TOTAL", decimal(energy)},
  {{1612}, "DEV_FAN_SPEED_RATIO", decimal(fan_speed)},
  {{1700}, "DEV_GPU_UTIL_RATIO", decimal(utilization), none},
  {{1701}, "DEV_MEMORY_UTIL_RATIO", decimal(memory_bandwidth), none},
  {{1702}, "DEV_ENC_UTIL_RATIO", decimal(encoder_utilization), none},
  {{1703}, "DEV_DEC_UTIL_RATIO", decimal(decoder_utilization), none},
  {{1704}, "DEV_GPU_POWER_THROTTLE_SECONDS_TOTAL", decimal({policy_time, policy::power})},
  {{1705}, "DEV_GPU_THERMAL_THROTTLE_SECONDS_TOTAL", decimal({policy_time, policy::thermal})},
  {{1706}, "DEV_GPU_SYNC_BOOST_THROTTLE_SECONDS_TOTAL", decimal({policy_time, policy::sync_boost})},
  {{1707}, "DEV_GPU_LIMIT_THROTTLE_SECONDS_TOTAL", decimal({policy_time, policy::board_limit})},
  {{1708}, "DEV_GPU_LOW_UTIL_THROTTLE_SECONDS_TOTAL", decimal({policy_time, policy::low_utilization})},
  {{1709}, "DEV_GPU_RELIABILITY_THROTTLE_SECONDS_TOTAL", decimal({policy_time, policy::reliability})},
  {{1710}, "DEV_GPU_APP_THROTTLE_SECONDS_TOTAL", decimal({policy_time, policy::application_clocks})},
  {{1711}, "DEV_GPU_BASE_THROTTLE_SECONDS_TOTAL", decimal({policy_time, policy::base_clocks})},
  {{1712}, "DEV_FB_CAPACITY_BYTES", whole(memory_total), own},
  {{1713}, "DEV_FB_FREE_BYTES", whole(memory_free), own},
  {{1714}, "DEV_FB_USED_BYTES", whole(memory_used), own},
  {{1715}, "DEV_FB_RESERVED_BYTES", whole(memory_reserved), own},
  {{1716}, "DEV_C2C_MAX_BANDWIDTH_BYTES_PER_SECOND", whole(c2c_link_speed)},
  {{1717}, "DEV_NVLINK_THROUGHPUT_BYTES_PER_SECOND", via(both_directions, decimal(nvlink_throughput))},
  {{1718, links}, "DEV_NVLINK_THROUGHPUT_L#_BYTES_PER_SECOND", via(both_directions, each_link(decimal(nvlink_link_throughput)))},

  // The exporter's own
  {{9001}, "DCGM_EXP_XID_ERRORS_COUNT", {.write = write_xids_in_window}},
  {{9002}, "DCGM_EXP_CLOCK_EVENTS_COUNT", {.also = only<throttled>, .write = write_clock_events_in_window}},
  {{9003}, "DCGM_EXP_GPU_HEALTH_STATUS", {.also = health_readings, .write = write_health}},
  {{9004}, "DCGM_EXP_P2P_STATUS", {.also = only<peer_status>, .write = write_peer_status}},
  {{9005}, "DCGM_EXP_XID_ERRORS_TOTAL", {.write = write_xid_totals}},
  {{9006}, "DCGM_EXP_CLOCK_EVENTS_TOTAL", {.also = only<throttled>, .write = write_clock_event_totals}},
});
// clang-format on

}  // namespace

std::span<const Field> fields() { return table; }

}  // namespace gpumeter::dcgm

// What a GPU's readings amount to, by the rules of src/views/summary.cpp and src/model/.
import { sum } from "./amounts";
import type { Gpu, Identity, Known, Readings, Traffic } from "./api";

/** A GPU is known by its UUID, since indexes shift when one is lost. */
export function gpuKey({ uuid, index }: Identity): string {
  return uuid ?? String(index);
}

/** Its utilisation; under MIG, its slices' activity by their size. */
export function loadOf(gpu: Gpu): Known {
  if (gpu.slices.length === 0) return gpu.readings.utilization_ratio;
  return sum(
    gpu.slices.map(({ size_ratio: size, readings: { graphics_activity_ratio: activity } }) =>
      activity == null || size == null ? null : activity * size,
    ),
  );
}

/** Where a GPU shares the host's memory, what its processes have of that. */
export function memoryOf(readings: Readings): { used: Known; total: Known } {
  return readings.memory_unified == null
    ? { used: readings.memory_used_bytes, total: readings.memory_total_bytes }
    : { used: readings.unified_memory_processes_bytes, total: readings.unified_memory_total_bytes };
}

export function pcieOf(readings: Readings): Traffic | undefined {
  return readings.pcie_throughput_bytes_per_second ?? readings.pcie_spot_throughput_bytes_per_second;
}

export function bothWays(traffic: Traffic | undefined): Known {
  return sum([traffic?.transmit, traffic?.receive]);
}

/** Why the clocks are held down. Being idle, or set so on purpose, is no reason. */
export function throttlingOf({ throttled = {}, utilization_ratio: load }: Readings): string[] {
  const reasons = [];
  if (throttled.hw_thermal || throttled.sw_thermal) reasons.push("heat");
  if (throttled.hw_power_brake) reasons.push("power brake");
  if (throttled.hw_slowdown && reasons.length === 0) reasons.push("hardware slowdown");
  // Some GeForces show the cap while they idle.
  if (throttled.sw_power_cap && load !== 0) reasons.push("power cap");
  return reasons;
}

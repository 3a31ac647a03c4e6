// The parts of the JSON API that the page reads. See docs/api.md.

/** A number that may be unknown. */
export type Known = number | null | undefined;

type Parts<Name extends string, Value = number> = Partial<Record<Name, Value>>;
export type Traffic = Parts<"transmit" | "receive">;

export type Gauge =
  | `${"utilization" | "memory_bandwidth" | "encoder_utilization" | "decoder_utilization"}_ratio`
  | `${"graphics" | "sm" | "tensor"}_activity_ratio`
  | `${"memory_used" | "memory_total" | "unified_memory_processes" | "unified_memory_total"}_bytes`
  | `${"temperature" | "memory_temperature"}_celsius`
  | `${"power" | "power_limit"}_watts`
  | `pcie_${"generation" | "lanes"}`
  | `nvlink_${"links" | "links_up"}`
  | "memory_unified"
  | "mig_enabled"
  | "performance_state"
  | "process_count"
  | "utilization_suspect";

export interface Readings extends Parts<Gauge> {
  clock_hertz?: Parts<"sm" | "memory">;
  clock_max_hertz?: Parts<"sm" | "memory">;
  ecc_error_sum?: Parts<"corrected" | "uncorrected", Parts<"volatile">>;
  fan_speed_ratio?: Record<string, number>;
  nvlink_throughput_bytes_per_second?: Traffic;
  pcie_spot_throughput_bytes_per_second?: Traffic;
  pcie_throughput_bytes_per_second?: Traffic;
  temperature_threshold_celsius?: Parts<"slowdown">;
  throttled?: Parts<"sw_power_cap" | "hw_slowdown" | "sw_thermal" | "hw_thermal" | "hw_power_brake">;
}

export interface Owner
  extends
    Parts<"namespace" | "pod" | "container" | "slurm_job" | "unit" | "user", string>,
    Parts<"image" | "account" | "owner_kind" | "owner_name", string> {
  kind: "pod" | "container" | "slurm_job" | "service" | "user" | "unattributed" | "idle" | "other" | "pending";
}

interface Use {
  owner: Owner;
  gpu_instance: number | null;
  memory_bytes: Known;
  utilization_ratio: Known;
}

export interface Process extends Use {
  pid: number | null;
  command: string | null;
  user: string | null;
  compute: boolean;
  graphics: boolean;
  mps: boolean;
  memory_bandwidth_ratio: Known;
  encoder_utilization_ratio: Known;
  decoder_utilization_ratio: Known;
  cpu_cores: Known;
  resident_bytes: Known;
}

export interface Workload extends Use {
  allocated: boolean | null;
  idle_seconds: Known;
  start_timestamp_seconds: number;
  held_seconds: number;
  busy_seconds: Known;
  energy_joules: Known;
}

export type Action = "none" | "restart_application" | "reset" | "reboot" | "replace";

export interface Problem {
  reason: string;
  action: Action;
  text: string;
}

export interface Xid {
  xid: number;
  count: number;
  last_timestamp_seconds: Known;
  meaning: string;
  blame: string;
  action: Action;
}

export interface WorkloadXid {
  xid: number;
  owner: Owner;
}

export interface Slice {
  gpu_instance: number;
  profile: string | null;
  size_ratio: Known;
  readings: Readings;
}

export interface Identity {
  index: number;
  uuid: string | null;
}

export interface Gpu
  extends
    Identity,
    Record<"name" | "pci_bus_id" | "serial" | "vbios" | "architecture" | "compute_capability", string | null> {
  up: boolean;
  state: string;
  failed_call: string | null;
  sample_age_seconds: Known;
  health: { status: "good" | "warning" | "failed" | "unknown"; problems: Problem[] };
  readings: Readings;
  absent: Parts<keyof Readings, string>;
  slices: Slice[];
  processes: Process[];
  workloads: Workload[];
  xids: Xid[];
  workload_xids: WorkloadXid[];
}

export interface Driver extends Record<"detail" | "version" | "cuda_version", string | null> {
  state: string;
  gpu_count: number;
}

export interface HostLoad {
  cores: Known[];
  memory_total_bytes?: Known;
  memory_available_bytes?: Known;
}

export interface Snapshot {
  gpumeter_version: string;
  host: string;
  timestamp_seconds: number;
  interval_seconds: number;
  simulated: boolean;
  driver: Driver;
  host_load: HostLoad;
  gpus: Gpu[];
  sources: { name: string; problem: string | null }[];
}

export type Series =
  | `${"utilization" | "memory_bandwidth" | "sm_activity" | "tensor_activity"}_ratio`
  | `${"nvlink" | "pcie"}_bytes_per_second`
  | "memory_used_bytes"
  | "power_watts"
  | "temperature_celsius";

export interface HistoryReply {
  window_seconds: number;
  gpus: (Identity & { timestamp_seconds: number[] } & Record<Series, Known[]>)[];
}

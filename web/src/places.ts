// Who is on each GPU and slice, and whether it is free, by the rules of src/views/summary.cpp.
import { descending, groupBy } from "./amounts";
import type { Gpu, Known, Process, Readings, Slice, Workload } from "./api";
import { counted, duration } from "./format";
import { loadOf, memoryOf } from "./readings";
import { isResting, ownerKey, type Remark } from "./words";

/** A pause between two steps of a job is not worth a flag. */
const LEAST_IDLE_SECONDS = 10;

/** In a container the driver may hide other processes, but not the memory that they use. */
const MOST_BYTES_WHEN_FREE = 2 ** 29;

export interface Standing extends Remark {
  is?: "free" | "idle" | "unfit";
}

/** A whole GPU, or one slice. */
export interface Place {
  id: string;
  slice: Slice | null;
  readings: Readings;
  load: Known;
  /** The busiest first. */
  holders: Workload[];
  standing: Standing;
}

/** "3", or "3.9" for a slice. */
export function placeId(gpu: Gpu, instance: number | null): string {
  return instance === null ? String(gpu.index) : `${gpu.index}.${instance}`;
}

export function isRunning(process: Process): boolean {
  return process.compute || process.graphics || process.mps;
}

/** Set only if all of these have been idle for long enough. */
export function idleness(holders: Workload[]): Standing | null {
  const seconds = Math.min(...holders.map((holder) => holder.idle_seconds ?? 0));
  const isIdle = holders.length > 0 && seconds >= LEAST_IDLE_SECONDS;
  return isIdle ? { text: `idle ${duration(seconds)}`, tone: "warning", is: "idle" } : null;
}

/** The standing of those who hold something that has this load. */
export function activity(holders: Workload[], load: Known): Standing {
  return idleness(holders) ?? (load ? { text: "busy", tone: "busy" } : { text: "held", tone: "faint" });
}

function holdersOf(gpu: Gpu): Workload[] {
  const account = (use: Process | Workload): string => placeId(gpu, use.gpu_instance) + ownerKey(use.owner);
  const running = new Set(gpu.processes.filter(isRunning).map(account));
  const isPresent = (workload: Workload): boolean =>
    workload.allocated === true ||
    (workload.memory_bytes ?? 0) > 0 ||
    (workload.owner.kind !== "unattributed" && workload.idle_seconds != null) ||
    running.has(account(workload));
  return gpu.workloads
    .filter((workload) => workload.owner.kind !== "idle" && isPresent(workload))
    .sort((a, b) => descending(a.utilization_ratio, b.utilization_ratio) || descending(a.memory_bytes, b.memory_bytes));
}

function vacancy(gpu: Gpu, slice: Slice | null): Standing {
  const { readings } = slice ?? gpu;
  if (!slice && readings.mig_enabled) return { text: `MIG, ${counted(gpu.slices.length, "slice")}`, tone: "faint" };
  if (readings.process_count == null) return { text: "cannot list processes", tone: "faint" };
  if (readings.process_count > 0 || (memoryOf(readings).used ?? 0) > MOST_BYTES_WHEN_FREE)
    return { text: "in use, owner unknown", tone: "warning" };
  if (gpu.health.status === "failed") return { text: "unfit", tone: "bad", is: "unfit" };
  return { text: "free", tone: "good", is: "free" };
}

/** The whole GPU, and then its slices. */
export function placesOf(gpu: Gpu): [Place, ...Place[]] {
  const byInstance = groupBy(holdersOf(gpu), (holder) => holder.gpu_instance);
  const place = (slice: Slice | null): Place => {
    const instance = slice?.gpu_instance ?? null;
    const holders = byInstance.get(instance) ?? [];
    const load = slice ? slice.readings.graphics_activity_ratio : loadOf(gpu);
    let standing: Standing = { text: gpu.state.replace("_", " "), tone: isResting(gpu.state) ? "faint" : "bad" };
    if (gpu.up) standing = holders.length > 0 ? activity(holders, load) : vacancy(gpu, slice);
    return { id: placeId(gpu, instance), slice, readings: (slice ?? gpu).readings, load, holders, standing };
  };
  return [place(null), ...gpu.slices.map(place)];
}

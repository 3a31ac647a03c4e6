// The last minutes of each GPU: the agent's history, carried on with each snapshot. Times are the agent's.
import type { Gpu, HistoryReply, Known, Series, Snapshot } from "./api";
import { bothWays, gpuKey, loadOf, memoryOf, pcieOf } from "./readings";

/** A watched GPU is read each second, so a reading that is older than this is no longer live. */
export const LIVE_SECONDS = 5;

/** A point without values is a gap. */
export type Point = { time: number } & Partial<Record<Series, Known>>;

/** As in src/model/history.cpp. */
const SERIES: Record<Series, (gpu: Gpu) => Known> = {
  utilization_ratio: loadOf,
  memory_bandwidth_ratio: ({ readings }) => readings.memory_bandwidth_ratio,
  memory_used_bytes: ({ readings }) => memoryOf(readings).used,
  power_watts: ({ readings }) => readings.power_watts,
  temperature_celsius: ({ readings }) => readings.temperature_celsius,
  sm_activity_ratio: ({ readings }) => readings.sm_activity_ratio,
  tensor_activity_ratio: ({ readings }) => readings.tensor_activity_ratio,
  nvlink_bytes_per_second: ({ readings }) => bothWays(readings.nvlink_throughput_bytes_per_second),
  pcie_bytes_per_second: ({ readings }) => bothWays(pcieOf(readings)),
};

function pointOf(time: number, valueOf: (series: Series) => Known): Point {
  const point: Point = { time };
  for (const series of Object.keys(SERIES) as Series[]) point[series] = valueOf(series);
  return point;
}

export class History {
  seconds = 300;
  private tracks = new Map<string, Point[]>();

  of(gpu: Gpu): Point[] {
    return this.tracks.get(gpuKey(gpu)) ?? [];
  }

  /** What is older than a restarted agent's own history stays. No line is drawn across a time when none ran. */
  refill(reply: HistoryReply, interval: number): void {
    this.seconds = reply.window_seconds;
    const longestStep = Math.max(3 * interval, LIVE_SECONDS);
    for (const track of reply.gpus) {
      const times = track.timestamp_seconds;
      const points = times.flatMap((time, at) => {
        const point = pointOf(time, (series) => track[series][at]);
        return time - (times[at - 1] ?? -Infinity) > longestStep ? [{ time: time - 0.001 }, point] : [point];
      });
      const older = this.tracks.get(gpuKey(track))?.filter(({ time }) => time < (points[0]?.time ?? Infinity)) ?? [];
      this.tracks.set(gpuKey(track), [...older, ...points]);
    }
  }

  add({ gpus, timestamp_seconds: now }: Snapshot): void {
    const carriedOn = (gpu: Gpu): Point[] => {
      const isLive = (gpu.sample_age_seconds ?? 0) <= LIVE_SECONDS;
      const kept = this.of(gpu).filter(({ time }) => time < now && time >= now - this.seconds);
      return [...kept, isLive ? pointOf(now, (series) => SERIES[series](gpu)) : { time: now }];
    };
    this.tracks = new Map(gpus.map((gpu) => [gpuKey(gpu), carriedOn(gpu)]));
  }
}

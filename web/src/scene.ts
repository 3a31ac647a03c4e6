// All that the views draw from: the feed's snapshot, with what follows from it and from its age.
import type { Gpu, HostLoad, Snapshot } from "./api";
import type { Feed } from "./feed";
import { LIVE_SECONDS, type Point } from "./history";
import { type Place, placesOf } from "./places";

export interface GpuScene {
  gpu: Gpu;
  /** The whole GPU, and then its slices. */
  places: [Place, ...Place[]];
  points: Point[];
  /** The age of its numbers, if they are not live. */
  staleFor: number | null;
}

export interface Scene {
  snapshot: Snapshot;
  gpus: GpuScene[];
  /** Empty if it is not live. */
  hostLoad: HostLoad;
  /** On the agent's clock. */
  now: number;
  historySeconds: number;
  /** Whether the agent is not being heard from. */
  isStale: boolean;
}

export function sceneOf({ snapshot, history, link, age }: Feed): Scene | null {
  if (!snapshot) return null;
  // With no GPU to read, the agent rightly makes few snapshots.
  const isStale = link !== "live" || (age > LIVE_SECONDS && snapshot.gpus.some((gpu) => gpu.up));
  const gpus = snapshot.gpus.map((gpu) => {
    // The agent serves a stuck GPU's last sample for three intervals before it calls it stalled.
    const sampleAge = age + (gpu.up ? (gpu.sample_age_seconds ?? 0) : 0);
    const staleFor = isStale || (gpu.up && sampleAge > LIVE_SECONDS) ? sampleAge : null;
    return { gpu, places: placesOf(gpu), points: history.of(gpu), staleFor };
  });
  const hostLoad = isStale || age > 2 * LIVE_SECONDS ? { cores: [] } : snapshot.host_load;
  return { snapshot, gpus, hostLoad, now: snapshot.timestamp_seconds + age, historySeconds: history.seconds, isStale };
}

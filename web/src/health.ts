// The health of the whole host in a word, from the agent's verdict on each GPU.
import { sum } from "./amounts";
import type { Gpu } from "./api";
import { counted, DASH, joined } from "./format";
import type { GpuScene, Scene } from "./scene";
import { isResting, type Remark } from "./words";

interface Health extends Remark {
  detail: string;
}

const UNKNOWN: Health = { text: DASH, tone: "faint", detail: "" };

/** A verdict on old readings is no good news. */
function statusOf({ gpu, staleFor }: GpuScene): string {
  return staleFor !== null && gpu.health.status === "good" ? "unknown" : gpu.health.status;
}

function xidsText(gpus: Gpu[]): string {
  const count = sum(gpus.flatMap((gpu) => gpu.xids.map((xid) => xid.count)));
  if (count) return counted(count, "XID");
  // A GPU whose events are watched lists the worst XIDs from the start, with a count of 0.
  return gpus.every((gpu) => gpu.xids.length > 0) ? "no XIDs" : "XIDs are not reported";
}

export function healthOf(scene: Scene): Health {
  const { driver, gpus } = scene.snapshot;
  if (scene.isStale || driver.state === "starting") return UNKNOWN;
  if (driver.state !== "ok" && !isResting(driver.state))
    return { text: "Driver down", tone: "bad", detail: driver.state.replace("_", " ") };
  const groups = ["failed", "warning", "unknown"]
    .map((status) => ({
      status,
      ids: scene.gpus.filter((one) => statusOf(one) === status).map(({ gpu }) => gpu.index),
    }))
    .filter(({ ids }) => ids.length > 0);
  const [worst] = groups;
  if (worst) {
    return {
      text: worst.status === "warning" ? counted(worst.ids.length, "warning") : `${worst.ids.length} ${worst.status}`,
      tone: worst.status === "failed" ? "bad" : "warning",
      detail: joined(
        groups.map((group) => joined([group !== worst && `${group.status}:`, "GPU", group.ids.join(", ")], " ")),
      ),
    };
  }
  if (gpus.length === 0 || gpus.length < driver.gpu_count) return UNKNOWN;
  return { text: "Good", tone: "good", detail: xidsText(gpus) };
}

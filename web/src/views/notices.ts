// What is wrong with the host as a whole.
import { h, type View } from "../dom";
import type { Scene } from "../scene";
import { driverText, isResting, type Remark } from "../words";
import { remark } from "./parts";

/** From docs/health.md. */
const REMEDIES: Partial<Record<string, string>> = {
  no_library: "Install the driver, give the container its GPUs, or pass --nvml-library.",
  not_loaded: "Load the kernel module.",
  version_mismatch: "Reload the kernel module, or reboot.",
  denied: "Check the permissions of /dev/nvidia*, and recreate a container that has lost its devices.",
  stalled: "Look for XID 119 in the kernel log.",
};

export function notices({ snapshot: { driver, gpus, sources } }: Scene): View {
  const all: Remark[] = [];
  const remedy = REMEDIES[driver.state];
  if (driver.state !== "ok")
    all.push({
      text: driverText(driver),
      tone: driver.state === "starting" || isResting(driver.state) ? "faint" : "bad",
    });
  else if (driver.gpu_count === 0 && gpus.length === 0) all.push({ text: "The driver has no GPUs", tone: "faint" });
  if (remedy) all.push({ text: `${remedy} gpumeter recovers without a restart.`, tone: "faint" });
  if (gpus.length < driver.gpu_count && !isResting(driver.state))
    all.push({ text: `${driver.gpu_count - gpus.length} of ${driver.gpu_count} GPUs have not answered`, tone: "bad" });
  for (const { name, problem } of sources) {
    const what = name === "nvidia_settings" ? "Readings" : "Owners";
    if (problem) all.push({ text: `${what} may be missing (${name}): ${problem}`, tone: "faint" });
  }
  return h("div.notices", { role: "status" }, all.map(remark));
}

// What the page calls things, in the words of src/views/words.cpp.
import type { Action, Driver, Owner, Problem } from "./api";
import { joined } from "./format";

export type Tone = "good" | "busy" | "warning" | "bad" | "faint";

export interface Remark {
  text: string;
  tone: Tone;
}

/** Equal for two owners that have the same account in the ledger. */
export function ownerKey(owner: Owner): string {
  return [owner.kind, owner.namespace, owner.pod, owner.container, owner.slurm_job, owner.unit, owner.user].join("\0");
}

/** "pod serving/chat-0", "job 4211 (mlteam)", "user guest". */
export function ownerText(owner: Owner): string {
  const user = owner.user && `(${owner.user})`;
  const words = {
    pod: ["pod", joined([owner.namespace, owner.pod], "/")],
    container: ["container", owner.container],
    slurm_job: ["job", owner.slurm_job, user],
    service: [owner.unit, user],
    user: ["user", owner.user],
    pending: ["not named yet"],
    other: ["others"],
    idle: ["nobody"],
    unattributed: ["unknown owner"],
  };
  return joined(words[owner.kind], " ");
}

/** What else is known of an owner. */
export function ownerDetails(owner: Owner): string {
  return joined([
    owner.kind === "pod" && owner.container,
    joined([owner.owner_kind, owner.owner_name], " "),
    owner.account && `account ${owner.account}`,
    owner.image,
  ]);
}

export function shortName(gpuName: string | null): string {
  return gpuName?.replace(/^(NVIDIA )?(GeForce )?(Tesla )?/, "") ?? "Unknown GPU";
}

export const ADVICE: Record<Action, string> = {
  none: "",
  restart_application: "restart the application",
  reset: "reset the GPU",
  reboot: "reboot the host",
  replace: "replace the GPU",
};

export function toneOf(action: Action): Tone {
  return action === "none" || action === "restart_application" ? "warning" : "bad";
}

export function problemRemark({ text, action }: Problem): Remark {
  return { text: joined([text, ADVICE[action]], "; "), tone: toneOf(action) };
}

/** The states of a driver or a GPU that gpumeter leaves alone on purpose, which is no fault. */
const RESTS: Partial<Record<string, string>> = {
  released: "gpumeter has let go of the driver; `gpumeter resume` takes it back",
  asleep: "The GPU is asleep, and gpumeter leaves it so",
};

export function isResting(state: string): boolean {
  return state in RESTS;
}

const DRIVER_STATES: Partial<Record<string, string>> = {
  starting: "The driver has not answered yet",
  no_library: "No NVIDIA driver is installed",
  not_loaded: "The NVIDIA driver is not loaded",
  stalled: "The driver is stalled",
};

/** What is wrong with a driver whose state is not `ok`. */
export function driverText({ state, detail }: Driver): string {
  return RESTS[state] ?? joined([DRIVER_STATES[state] ?? "The driver cannot be read", detail], ": ");
}

// What each workload has held, used and cost, added up over its GPUs and slices.
import { groupBy, ratio, sum } from "../amounts";
import type { Known, Owner, Workload } from "../api";
import { h, type View } from "../dom";
import { duration, energy, exactDuration, joined, percent } from "../format";
import { activity, placeId } from "../places";
import type { Scene } from "../scene";
import { ownerDetails, ownerKey, ownerText, type Remark } from "../words";
import { chip, name } from "./parts";
import { numberColumn, type Row, Table, textColumn } from "./table";

interface Account {
  workload: Workload;
  place: string;
  isHolder: boolean;
  /** Whether its GPU is down, or its readings old. */
  isUnseen: boolean;
}

interface LedgerRow extends Row {
  owner: Owner;
  details: string;
  state: Remark | null;
  held: Known;
  busy: Known;
  joules: Known;
  age: number;
}

const table = new Table<LedgerRow>(
  "workloads",
  [
    {
      ...textColumn("Owner", ({ owner }) => ownerText(owner)),
      cell: ({ owner, details }) =>
        h("div.owner", {}, name(ownerText(owner)), details && h("span.details", {}, name(details))),
    },
    textColumn("GPU", ({ places }) => places.join(", ")),
    { ...textColumn("Now", ({ state }) => state?.text ?? null), cell: ({ state }) => state && chip(state) },
    numberColumn("Held", exactDuration, ({ held }) => held, "GPU time held. A slice counts for its share of the GPU"),
    numberColumn("Busy", exactDuration, ({ busy }) => busy, "GPU time in which it computed"),
    numberColumn(
      "Used",
      percent,
      ({ busy, held }) => ratio(busy, held),
      "Busy over held; above 100% if it takes more than its share",
    ),
    numberColumn("Energy", energy, ({ joules }) => joules, "An estimate where a GPU is shared"),
    numberColumn("Over", duration, ({ age }) => age, "For how long gpumeter has counted these"),
  ],
  "-Held",
);

function stateOf(accounts: Account[]): Remark {
  const holders = accounts.filter(({ isHolder, isUnseen }) => isHolder && !isUnseen).map(({ workload }) => workload);
  if (holders.length > 0) return activity(holders, Math.max(...holders.map((one) => one.utilization_ratio ?? 0)));
  return { text: accounts.some(({ isUnseen }) => isUnseen) ? "unknown" : "ended", tone: "faint" };
}

function rowOf(key: string, accounts: [Account, ...Account[]], now: number): LedgerRow {
  const { owner } = accounts[0].workload;
  const workloads = accounts.map(({ workload }) => workload);
  const isNobody = owner.kind === "idle" || owner.kind === "unattributed";
  const details = joined([ownerDetails(owner), workloads.some((one) => one.allocated === false) && "not allocated"]);
  return {
    key,
    owner,
    details,
    places: accounts.map(({ place }) => place),
    words: `${ownerText(owner)} ${details}`,
    kind: isNobody ? "minor" : undefined,
    state: isNobody ? null : stateOf(accounts),
    held: sum(workloads.map((one) => one.held_seconds)),
    busy: sum(workloads.map((one) => one.busy_seconds)),
    joules: sum(workloads.map((one) => one.energy_joules)),
    age: now - Math.min(...workloads.map((one) => one.start_timestamp_seconds)),
  };
}

/** Every GPU has these two accounts from the start. */
function isBlank({ owner, held_seconds, busy_seconds, energy_joules }: Workload): boolean {
  return (owner.kind === "idle" || owner.kind === "unattributed") && !held_seconds && !busy_seconds && !energy_joules;
}

export function ledger({ gpus, snapshot }: Scene): View {
  const accounts = gpus.flatMap(({ gpu, places, staleFor }) => {
    const holders = new Set(places.flatMap((place) => place.holders));
    return gpu.workloads
      .filter((workload) => !isBlank(workload))
      .map((workload) => ({
        workload,
        place: placeId(gpu, workload.gpu_instance),
        isHolder: holders.has(workload),
        isUnseen: !gpu.up || staleFor !== null,
      }));
  });
  const byOwner = groupBy(accounts, ({ workload }) => ownerKey(workload.owner));
  const all = [...byOwner].map(([key, group]) => rowOf(key, group, snapshot.timestamp_seconds));
  const rows = table.filtered(all);
  return table.view("Workloads", table.count(rows, all), table.sorted(rows), "Nothing has been counted yet");
}

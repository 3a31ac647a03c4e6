// The processes of all GPUs, one by one or by owner.
import { groupBy, sum } from "../amounts";
import type { Gpu, Known, Process } from "../api";
import { h, type View } from "../dom";
import { bytes, counted, type Format, joined, percent, plain } from "../format";
import { isRunning, placeId } from "../places";
import { gpuKey } from "../readings";
import type { Scene } from "../scene";
import { choose, setting } from "../settings";
import { ownerDetails, ownerKey, ownerText } from "../words";
import { type Column, numberColumn, type Row, Table, textColumn } from "./table";

/** One process on one GPU, or all those of one owner. */
interface ProcessRow extends Row {
  first: Process;
  members: Process[];
  /** Whether one of its GPUs has stopped answering while the others are live. */
  isLagging: boolean;
}

function typeOf(process: Process): string {
  if (!isRunning(process)) return "ended";
  return joined([process.compute && "C", process.graphics && "G", process.mps && "M"], "+");
}

/** A process on several GPUs is listed on each, but has only one CPU use and one resident size. */
function distinct(members: Process[]): Process[] {
  return members.length === 1 ? members : [...new Map(members.map((one) => [one.pid ?? one, one])).values()];
}

function own(title: string, text: (process: Process) => string | null): Column<ProcessRow> {
  return textColumn(title, ({ kind, first }) => (kind === "group" ? "" : text(first)));
}

type Amount = Extract<keyof Process, `${string}_${"ratio" | "bytes" | "cores"}`>;

function total(
  title: string,
  format: Format,
  amount: Amount,
  hint: string,
  of = (all: Process[]) => all,
): Column<ProcessRow> {
  // One that has ended holds no memory any more, which must not make its owner's sum unknown.
  const counts = (process: Process): boolean => isRunning(process) || process[amount] != null;
  const value = ({ members, isLagging }: ProcessRow): Known =>
    isLagging
      ? null
      : sum(
          of(members)
            .filter(counts)
            .map((process) => process[amount]),
        );
  return numberColumn(title, format, value, hint);
}

const table = new Table<ProcessRow>(
  "processes",
  [
    textColumn("GPU", ({ places }) => places.join(", ")),
    own("PID", ({ pid }) => (pid === null ? null : String(pid))),
    textColumn("Command", ({ kind, first, members }) =>
      kind === "group" ? counted(distinct(members).length, "process") : first.command,
    ),
    own("User", ({ user }) => user),
    textColumn("Owner", ({ first }) => ownerText(first.owner)),
    { ...own("Type", typeOf), hint: "C is compute, G is graphics, and M is an MPS client" },
    total("Load", percent, "utilization_ratio", "Its share of the GPU's time"),
    total("Bus", percent, "memory_bandwidth_ratio", "Its share of the memory bus"),
    total("Enc", percent, "encoder_utilization_ratio", "Its share of the encoder"),
    total("Dec", percent, "decoder_utilization_ratio", "Its share of the decoder"),
    total("Memory", bytes, "memory_bytes", "On the GPU"),
    total("CPU", percent, "cpu_cores", "100% is one core", distinct),
    total("RAM", bytes, "resident_bytes", "Resident on the host", distinct),
  ],
  "-Memory",
);

function rowOf(gpu: Gpu, process: Process, isLagging: boolean): ProcessRow {
  const { pid, command, user, owner } = process;
  const place = placeId(gpu, process.gpu_instance);
  const words = joined([plain(pid), command, user, ownerText(owner), ownerDetails(owner)], " ");
  const key = `${gpuKey(gpu)} ${place} ${plain(pid)}`;
  return { key, places: [place], words, first: process, members: [process], isLagging };
}

function byOwner(rows: ProcessRow[]): ProcessRow[] {
  const groups = groupBy(rows, ({ first }) => ownerKey(first.owner));
  const heads = [...groups].map(([key, group]): ProcessRow => ({
    ...group[0],
    key,
    kind: "group",
    places: [...new Set(group.flatMap(({ places }) => places))],
    members: group.map(({ first }) => first),
    isLagging: group.some(({ isLagging }) => isLagging),
  }));
  const membersOf = ({ key }: ProcessRow): ProcessRow[] =>
    table.sorted(groups.get(key) ?? []).map((row) => ({ ...row, kind: "member" }));
  return table.sorted(heads).flatMap((head) => [head, ...membersOf(head)]);
}

export function processes({ gpus, isStale }: Scene): View {
  const all = gpus.flatMap(({ gpu, staleFor }) =>
    gpu.processes.map((process) => rowOf(gpu, process, staleFor !== null && !isStale)),
  );
  const rows = table.filtered(all);
  const isGrouped = setting("processes.group") === "owner";
  const onclick = (): void => choose("processes.group", isGrouped ? "" : "owner");
  const isComplete = gpus.every(({ gpu }) => gpu.readings.process_count != null);
  return table.view(
    "Processes",
    table.count(rows, all),
    isGrouped ? byOwner(rows) : table.sorted(rows),
    isComplete ? "No process is on a GPU" : "Not every GPU's processes can be listed",
    h("button", { onclick, "aria-pressed": isGrouped }, "Group by owner"),
  );
}

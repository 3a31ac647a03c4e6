// Who is on a GPU, and on each of its slices.
import { ratio } from "../amounts";
import type { Workload } from "../api";
import { type Child, h, type View } from "../dom";
import { bytes, joined, outOf, percent } from "../format";
import { idleness, type Place } from "../places";
import { memoryOf } from "../readings";
import { ownerDetails, ownerKey, ownerText } from "../words";
import { bar, chip, name } from "./parts";

function holderRow(holder: Workload, isAlone: boolean, showsIdleness: boolean): View {
  const { owner, utilization_ratio: load, memory_bytes: memory } = holder;
  const idle = showsIdleness && idleness([holder]);
  return h(
    "li",
    { key: ownerKey(owner) },
    name(ownerText(owner), joined([ownerText(owner), ownerDetails(owner)])),
    idle && chip(idle),
    // A sole holder's figures are the GPU's.
    !isAlone && [h("span.share", {}, percent(load)), h("span.share", {}, bytes(memory))],
  );
}

export function holderList({ holders, slice }: Place, most: number): View {
  const isAlone = holders.length === 1;
  const shown = holders.slice(0, holders.length > most ? most - 1 : most);
  return h(
    "ul.holders",
    {},
    // The card's own chip speaks for the sole holder of a whole GPU.
    shown.map((holder) => holderRow(holder, isAlone, !isAlone || slice !== null)),
    shown.length < holders.length && h("li.more", {}, `and ${holders.length - shown.length} more`),
  );
}

function sliceRow(place: Place, most: number): View {
  const { used, total } = memoryOf(place.readings);
  return h(
    "li",
    { key: place.id, "data-idle": place.standing.is === "idle" },
    h("b", {}, place.id),
    name(place.slice?.profile ?? ""),
    place.holders.length > 0 ? holderList(place, most) : h("div", {}, chip(place.standing)),
    h("span.gauge.load", { title: "Load" }, percent(place.load), bar(place.load)),
    h("span.gauge", { title: "Memory" }, outOf(bytes, used, total), bar(ratio(used, total))),
  );
}

export function sliceList(slices: Place[], mostHolders: number): Child {
  const rows = slices.map((slice) => sliceRow(slice, mostHolders));
  return rows.length > 0 && h("ul.slices", { "aria-label": "MIG slices" }, rows);
}

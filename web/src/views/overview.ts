// The answer at a glance: what is free, what is held but idle, what is wrong, and how hard the host works.
import { ratio, sum } from "../amounts";
import type { HostLoad, Known } from "../api";
import { type Child, h, type View } from "../dom";
import { bytes, counted, DASH, type Format, joined, percent, watts } from "../format";
import { healthOf } from "../health";
import type { Place } from "../places";
import { memoryOf } from "../readings";
import type { GpuScene, Scene } from "../scene";
import type { Tone } from "../words";
import { bar, name } from "./parts";

const MOST_CORES_IN_A_ROW = 64;

function liveGpus(scene: Scene): GpuScene[] {
  return scene.gpus.filter(({ gpu, staleFor }) => gpu.up && staleFor === null);
}

function placesThatAre(is: "free" | "idle", scene: Scene): Place[] {
  return liveGpus(scene).flatMap(({ places }) => places.filter(({ standing }) => standing.is === is));
}

export function freeGpus(scene: Scene): Place[] {
  return placesThatAre("free", scene).filter(({ slice }) => !slice);
}

function tile(label: string, value: string, aside: string | false, below: Child, tone?: Tone): View {
  const figure = h("p.figure", {}, h("strong", {}, value), aside && [" ", h("span", {}, aside)]);
  return h(
    "div.tile",
    { role: "group", "aria-label": label, "data-tone": tone },
    h("p.label", {}, label),
    figure,
    below,
  );
}

/** Counts GPUs, or slices where only those qualify. `isHidden` says of a place that it might, but nobody can tell. */
function placesTile(
  label: string,
  is: "free" | "idle",
  tone: Tone,
  scene: Scene,
  isHidden: (place: Place) => boolean,
): View {
  if (liveGpus(scene).length === 0) return tile(label, DASH, false, null);
  const all = liveGpus(scene).flatMap(({ places }) => places);
  const found = placesThatAre(is, scene);
  const gpus = found.filter(({ slice }) => !slice);
  const slices = found.filter(({ slice }) => slice);
  const hidden = all.filter((place) => !place.standing.is && isHidden(place));
  const list = (noun: string, some: Place[]): string | false =>
    some.length > 0 && `${noun} ${some.map(({ id }) => id).join(", ")}`;
  const which = name(joined([list("GPU", gpus), list("slice", slices), list("unknown for", hidden)]) || "none");
  if (found.length === 0)
    return hidden.length > 0 ? tile(label, DASH, false, which) : tile(label, "0", `of ${scene.gpus.length}`, which);
  if (gpus.length === 0)
    return tile(
      label,
      String(slices.length),
      `of ${counted(all.filter(({ slice }) => slice).length, "slice")}`,
      which,
      tone,
    );
  const aside = joined([`of ${scene.gpus.length}`, slices.length > 0 && counted(slices.length, "slice")], " + ");
  return tile(label, String(gpus.length), aside, which, tone);
}

/** Adds up the GPUs that give an amount, and says so if some do not. A percentage is of the sum of the wholes. */
function totalTile(
  label: string,
  format: Format,
  scene: Scene,
  of: (one: GpuScene) => [part: Known, whole: Known],
): View {
  const pairs = liveGpus(scene)
    .map(of)
    .filter(([part]) => part != null);
  const amount = sum(pairs.map(([part]) => part));
  const most = sum(pairs.map(([, whole]) => whole));
  const fraction = ratio(amount, most);
  const isPartial = pairs.length > 0 && pairs.length < scene.gpus.length;
  const title = joined([label, isPartial && `on ${pairs.length} of ${scene.gpus.length}`], ", ");
  if (format === percent) return tile(title, percent(fraction), false, bar(fraction));
  return tile(title, format(amount), most != null && `of ${format(most)}`, bar(fraction));
}

function hostTiles({ cores, memory_total_bytes: total, memory_available_bytes: free }: HostLoad): View[] {
  const known = cores.filter((core) => core != null);
  const used = total == null || free == null ? null : total - free;
  const columns = Math.ceil(cores.length / Math.ceil(cores.length / MOST_CORES_IN_A_ROW));
  const grid = h(
    "div.cores",
    { "--columns": columns || 1 },
    cores.map((core, id) => h("span", { "--fill": core?.toFixed(2), title: `Core ${id}: ${percent(core)}` })),
  );
  const coreCount = cores.length > 0 && `of ${counted(cores.length, "core")}`;
  return [
    tile("Host CPU", percent(ratio(sum(known), known.length)), coreCount, grid),
    tile("Host memory", bytes(used), total != null && `of ${bytes(total)}`, bar(ratio(used, total))),
  ];
}

export function overview(scene: Scene): View {
  const health = healthOf(scene);
  return h(
    "section.overview",
    { "aria-label": "Overview" },
    placesTile(
      "Free",
      "free",
      "good",
      scene,
      ({ holders, readings }) => holders.length === 0 && readings.process_count == null,
    ),
    placesTile(
      "Held but idle",
      "idle",
      "warning",
      scene,
      ({ holders }) => holders.length > 0 && holders.every((one) => one.idle_seconds == null),
    ),
    tile("Health", health.text, false, name(health.detail), health.tone),
    totalTile("GPU load", percent, scene, ({ places: [whole] }) => [whole.load, 1]),
    totalTile("GPU memory", bytes, scene, ({ gpu }) => [memoryOf(gpu.readings).used, memoryOf(gpu.readings).total]),
    totalTile("GPU power", watts, scene, ({ gpu }) => [gpu.readings.power_watts, gpu.readings.power_limit_watts]),
    hostTiles(scene.hostLoad),
  );
}

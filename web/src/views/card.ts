// One card for each GPU: who has it, what it does, and what is wrong. Opened, it has every chart.
import type { Gpu } from "../api";
import { type Child, h, type View } from "../dom";
import { duration, joined, percent } from "../format";
import type { Place } from "../places";
import { gpuKey, throttlingOf } from "../readings";
import type { GpuScene, Scene } from "../scene";
import { choose, setting } from "../settings";
import { problemRemark, type Remark, shortName, type Tone } from "../words";
import { allCharts, smallChart } from "./charts";
import { facts } from "./facts";
import { holderList, sliceList } from "./holders";
import { meters } from "./meters";
import { bar, chip, name, remark } from "./parts";

/** Up to this many GPUs, the cards start open. */
const MOST_OPEN = 2;

/** Beyond this many, closed cards keep to the main meters, so that sixteen fit on a screen. */
const MOST_IN_FULL = 8;

const HEALTH_TONES: Partial<Record<string, Tone>> = { failed: "bad", warning: "warning" };

export function openCards(scene: Scene): string[] {
  if (setting("open")) return setting("open").split(",");
  return scene.gpus.length <= MOST_OPEN ? scene.gpus.map(({ gpu }) => String(gpu.index)) : [];
}

function toggle(gpu: Gpu, scene: Scene, isOpen: boolean): View {
  const id = String(gpu.index);
  const onclick = ({ currentTarget: button }: Event): void => {
    const others = openCards(scene).filter((other) => other !== id && other !== "none");
    choose("open", (isOpen ? others : [...others, id]).join() || "none");
    (button as Element).closest(".card")?.scrollIntoView({ block: "nearest" });
  };
  const label = `Details of GPU ${id}`;
  return h("button.toggle", { onclick, "aria-expanded": isOpen, "aria-label": label, title: label });
}

function remarks({ health, readings }: Gpu): Remark[] {
  const all = health.problems.map(problemRemark);
  const reasons = throttlingOf(readings);
  if (reasons.length > 0) all.push({ text: `throttled: ${reasons.join(", ")}`, tone: "warning" });
  if (readings.utilization_suspect) all.push({ text: "The driver reports load, but no process", tone: "faint" });
  return all;
}

function occupants({ gpu, places: [whole, ...slices] }: GpuScene, mostHolders: number): Child {
  if (!gpu.up) {
    const age = gpu.sample_age_seconds;
    const answered = age == null ? "It has never answered" : `It last answered ${duration(age)} ago`;
    return h("p.vacant", {}, joined([answered, gpu.failed_call]));
  }
  return [
    whole.holders.length > 0 && holderList(whole, mostHolders),
    (whole.standing.is === "free" || whole.standing.is === "unfit") && h("p.vacant", {}, "Nobody holds it"),
    sliceList(slices, mostHolders),
  ];
}

function loadGauge({ load }: Place): View {
  return h("div.hero", {}, h("span", {}, "Load"), h("strong", {}, percent(load)), bar(load));
}

function card(one: GpuScene, scene: Scene, isOpen: boolean): View {
  const { gpu, staleFor } = one;
  const [whole] = one.places;
  const isBrief = !isOpen && scene.gpus.length > MOST_IN_FULL;
  const standing: Remark = staleFor === null ? whole.standing : { text: `${duration(staleFor)} old`, tone: "faint" };
  return h(
    "article.card",
    {
      key: gpuKey(gpu),
      "aria-label": `GPU ${gpu.index}`,
      "data-tone": HEALTH_TONES[gpu.health.status] ?? standing.tone,
      "data-open": isOpen,
      "data-brief": isBrief,
      "data-stale": staleFor !== null,
    },
    h(
      "header",
      {},
      h("h2", {}, h("span.index", {}, String(gpu.index)), " ", name(shortName(gpu.name))),
      chip(standing),
      toggle(gpu, scene, isOpen),
    ),
    h(
      "div.present",
      {},
      h("div.occupants", {}, occupants(one, isOpen ? 12 : isBrief ? 2 : 4)),
      remarks(gpu).map(remark),
      h("div.trend", {}, loadGauge(whole), !isOpen && smallChart(one, scene)),
      gpu.up && meters(gpu),
    ),
    isOpen && [allCharts(one, scene), facts(gpu)],
  );
}

export function cards(scene: Scene): View {
  const open = openCards(scene);
  const all = scene.gpus.map((one) => card(one, scene, open.includes(String(one.gpu.index))));
  return h("section.cards", { "aria-label": "GPUs" }, all);
}

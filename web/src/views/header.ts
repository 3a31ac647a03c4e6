// What stays at the top: which host this is, and whether its numbers are real and live.
import { h, type View } from "../dom";
import type { Feed, Link } from "../feed";
import { counted, duration, joined } from "../format";
import { healthOf } from "../health";
import type { Scene } from "../scene";
import { choose, setting, theme } from "../settings";
import type { Remark } from "../words";
import { openCards } from "./card";
import { CHARTS } from "./charts";
import { freeGpus } from "./overview";
import { chip, name, remark } from "./parts";

export function pageTitle(link: Link, scene: Scene | null): string {
  if (!scene) return "gpumeter";
  const health = healthOf(scene);
  const state = health.tone === "bad" ? health.text : `${counted(freeGpus(scene).length, "GPU")} free`;
  const { host, simulated } = scene.snapshot;
  return joined([link === "lost" && "Connection lost", !scene.isStale && state, host, simulated && "SIMULATED"]);
}

function liveness({ link, age }: Feed, scene: Scene | null): Remark {
  if (!scene) return link === "lost" ? { text: "Not connected", tone: "bad" } : { text: "Connecting", tone: "faint" };
  if (!scene.isStale) return { text: "Live", tone: "good" };
  return { text: `${duration(age)} old`, tone: link === "lost" ? "bad" : "warning" };
}

function chartPicker(): View {
  const onchange = ({ target }: Event): void => choose("chart", (target as HTMLSelectElement).value);
  const options = Object.keys(CHARTS).map((id) => h("option", { selected: id === setting("chart") }, id));
  return h("label.picker", {}, "Chart", h("select", { onchange }, options));
}

export function header(feed: Feed, scene: Scene | null): View {
  const snapshot = scene?.snapshot;
  const versions = joined([
    snapshot?.driver.version && `driver ${snapshot.driver.version}`,
    snapshot?.driver.cuda_version && `CUDA ${snapshot.driver.cuda_version}`,
    snapshot && `gpumeter ${snapshot.gpumeter_version}`,
  ]);
  const hasSmallCharts = scene?.gpus.some(({ gpu }) => !openCards(scene).includes(String(gpu.index)));
  const otherTheme = theme() === "dark" ? "light" : "dark";
  const loss = joined([`Connection lost: ${feed.trouble}.`, scene && "Nothing below is live.", "Trying again."], " ");
  return h(
    "header.top",
    {},
    h(
      "div.identity",
      {},
      h("img", { src: "icon.svg", alt: "" }),
      h("h1", {}, name(snapshot?.host ?? "gpumeter")),
      snapshot?.simulated && h("strong.simulated", { title: "No GPU reading is real" }, "SIMULATED"),
      h("span.versions", {}, name(versions)),
      h("span.liveness", {}, chip(liveness(feed, scene))),
    ),
    h(
      "nav",
      { "aria-label": "Page" },
      hasSmallCharts && chartPicker(),
      h("a", { href: "metrics" }, "Metrics"),
      h("a", { href: "api/v1/snapshot" }, "JSON"),
      h(
        "button",
        { onclick: () => choose("theme", otherTheme), title: `Switch to the ${otherTheme} theme` },
        otherTheme === "dark" ? "Dark" : "Light",
      ),
    ),
    h("div.loss", { role: "alert" }, feed.link === "lost" && remark({ text: loss, tone: "bad" })),
  );
}

// Which charts there are, and how each is scaled and labelled.
import type { Known, Readings } from "../api";
import { h, type View } from "../dom";
import { byteRate, bytes, celsius, type Format, joined, percent, watts } from "../format";
import type { Plot } from "../plot";
import "../plot";
import { memoryOf } from "../readings";
import type { GpuScene, Scene } from "../scene";
import { setting } from "../settings";

interface Chart {
  lines: Plot["lines"];
  format: Format;
  /** Without it, the scale follows the values. */
  top?: (readings: Readings) => Known;
}

export const CHARTS: Record<string, Chart> = {
  load: {
    lines: [
      { label: "Load", series: "utilization_ratio" },
      { label: "Memory bus", series: "memory_bandwidth_ratio" },
    ],
    format: percent,
    top: () => 1,
  },
  memory: {
    lines: [{ label: "Memory", series: "memory_used_bytes" }],
    format: bytes,
    top: (readings) => memoryOf(readings).total,
  },
  power: {
    lines: [{ label: "Power", series: "power_watts" }],
    format: watts,
    top: (readings) => readings.power_limit_watts,
  },
  temperature: { lines: [{ label: "Temperature", series: "temperature_celsius" }], format: celsius, top: () => 100 },
  activity: {
    lines: [
      { label: "SM", series: "sm_activity_ratio" },
      { label: "Tensor", series: "tensor_activity_ratio" },
    ],
    format: percent,
    top: () => 1,
  },
  traffic: {
    lines: [
      { label: "NVLink", series: "nvlink_bytes_per_second" },
      { label: "PCIe", series: "pcie_bytes_per_second" },
    ],
    format: byteRate,
  },
};

/** Null for a chart of which the GPU gives nothing. */
function figure({ format, ...chart }: Chart, { gpu, points }: GpuScene, scene: Scene, hasAxes: boolean): View | null {
  const lines = chart.lines
    .map((line) => ({ ...line, values: points.map((point) => point[line.series]).filter((value) => value != null) }))
    .filter(({ values }) => values.length > 0);
  if (lines.length === 0) return null;
  const highest = Math.max(...lines.flatMap(({ values }) => values));
  const top = Math.max(chart.top?.(gpu.readings) ?? 2 ** Math.ceil(Math.log2(highest + 2)), highest);
  const plot: Plot = { lines, hasAxes, format, points, top, from: scene.now - scene.historySeconds, to: scene.now };
  const span = `${scene.historySeconds / 60} min`;
  const ranges = lines.map(
    ({ label, values }) => `${label} from ${format(Math.min(...values))} to ${format(Math.max(...values))}`,
  );
  return h(
    "figure.chart",
    { key: lines.map(({ series }) => series).join() },
    h(
      "figcaption",
      {},
      lines.map(({ label }) => h("span.legend", {}, label)),
      !hasAxes && h("span.span", {}, joined([format !== percent && `0 to ${format(top)}`, span])),
    ),
    h("history-plot", { plot, role: "img", "aria-label": `${ranges.join(", ")} in the last ${span}` }),
  );
}

/** The chart that the viewer chose, or else the first that this GPU has. */
export function smallChart(gpu: GpuScene, scene: Scene): View | null {
  const chosen = Object.entries(CHARTS).filter(([id]) => id === setting("chart"));
  for (const [, chart] of [...chosen, ...Object.entries(CHARTS)]) {
    const view = figure(chart, gpu, scene, false);
    if (view) return view;
  }
  return null;
}

export function allCharts(gpu: GpuScene, scene: Scene): View {
  return h(
    "div.charts",
    {},
    Object.values(CHARTS).map((chart) => figure(chart, gpu, scene, true)),
  );
}

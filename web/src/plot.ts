// <history-plot>: a uPlot that fills its element, and lives as long as that does.
import uPlot from "uplot";
import type { Series } from "./api";
import { h, patch } from "./dom";
import { exactDuration, type Format } from "./format";
import type { Point } from "./history";

export interface Plot {
  /** The first is filled, and the second dashed. An element keeps the lines and axes that it began with. */
  lines: { label: string; series: Series }[];
  hasAxes: boolean;
  format: Format;
  points: Point[];
  from: number;
  to: number;
  top: number;
}

const cssValue = (name: string): string => getComputedStyle(document.documentElement).getPropertyValue(name);

/** A line cannot show a point that has a gap on both sides. */
function lonePoints(chart: uPlot, line: number): number[] {
  const values = Array.from(chart.data[line] ?? []);
  return values.flatMap((value, at) => (value != null && values[at - 1] == null && values[at + 1] == null ? [at] : []));
}

function lineOptions(at: number, rem: number): uPlot.Series {
  const stroke = (): string => cssValue(`--line-${at + 1}`);
  const points = { show: false, filter: lonePoints, size: 0.22 * rem, fill: stroke };
  if (at > 0)
    return { stroke, points, width: 0.09 * rem, dash: [0.3, 0.2].map((part) => part * rem * devicePixelRatio) };
  return { stroke, points, width: 0.125 * rem, fill: () => cssValue("--line-fill") };
}

class HistoryPlot extends HTMLElement {
  private current!: Plot;
  private chart: uPlot | null = null;
  private readonly readout = document.createElement("div");
  private readonly sizer = new ResizeObserver(() => this.fit());

  set plot(plot: Plot) {
    this.current = plot;
    this.chart?.setData(this.columns());
  }

  connectedCallback(): void {
    this.sizer.observe(this);
  }

  disconnectedCallback(): void {
    this.sizer.disconnect();
    this.chart?.destroy();
    this.chart = null;
  }

  private columns(): uPlot.AlignedData {
    const { points, lines } = this.current;
    // To uPlot only null is a gap; it draws a line across undefined.
    return [points.map(({ time }) => time), ...lines.map(({ series }) => points.map((point) => point[series] ?? null))];
  }

  private fit(): void {
    const size = { width: this.clientWidth, height: this.clientHeight };
    if (this.chart) {
      this.chart.setSize(size);
    } else {
      this.chart = new uPlot({ ...size, ...this.options() }, this.columns(), this);
      this.readout.className = "readout";
      this.append(this.readout);
    }
  }

  private options(): Omit<uPlot.Options, "width" | "height"> {
    const { hasAxes, lines, format } = this.current;
    const rem = parseFloat(cssValue("font-size"));
    const axis: uPlot.Axis = {
      font: `${Math.round(0.8 * rem)}px ${cssValue("font-family")}`,
      stroke: () => cssValue("--faint"),
      grid: { stroke: () => cssValue("--rule"), width: 1 },
      ticks: { show: false },
    };
    const minutes = (): number[] => {
      const { from, to } = this.current;
      return Array.from({ length: Math.round((to - from) / 60) + 1 }, (_, minute) => from + 60 * minute);
    };
    const minuteText = (time: number): string => {
      const ago = Math.round((this.current.to - time) / 60);
      return ago > 0 ? `−${ago}m` : "now";
    };
    return {
      legend: { show: false },
      padding: hasAxes ? [0.6 * rem, rem, 0, 0] : [2, 2, 1, 0],
      cursor: { y: false, points: { show: false }, drag: { x: false, y: false }, sync: { key: "time" } },
      scales: {
        x: { time: false, range: () => [this.current.from, this.current.to] },
        y: { range: () => [0, this.current.top] },
      },
      series: [{}, ...lines.map((_, at) => lineOptions(at, rem))],
      axes: [
        {
          ...axis,
          show: hasAxes,
          size: 1.6 * rem,
          grid: { show: false },
          splits: minutes,
          values: (_, times) => times.map(minuteText),
        },
        {
          ...axis,
          size: hasAxes ? 4 * rem : 0,
          splits: () => [0, this.current.top / 2, this.current.top],
          values: (_, levels) => levels.map((level) => (hasAxes ? format(level) : "")),
        },
      ],
      hooks: { setCursor: [(chart) => this.showReadout(chart)] },
    };
  }

  private showReadout(chart: uPlot): void {
    const { points, lines, format, to } = this.current;
    const point = points[chart.cursor.idx ?? -1];
    patch(this.readout, [
      point && [
        h("span", {}, `${exactDuration(Math.max(to - point.time, 0))} ago`),
        lines.map(({ label, series }) => h("span", {}, `${label} `, h("b", {}, format(point[series])))),
      ],
    ]);
  }
}

customElements.define("history-plot", HistoryPlot);

// Small pieces that several views use.
import type { Known } from "../api";
import { h, type View } from "../dom";
import type { Remark, Tone } from "../words";

/** Its number always stands beside it, so it has nothing to tell a screen reader. */
export function bar(fraction: Known, tone?: Tone): View {
  const fill = fraction == null ? null : Math.min(fraction, 1).toFixed(3);
  return h("span.bar", { "--fill": fill, "data-unknown": fill === null, "data-tone": tone });
}

export function chip({ text, tone }: Remark): View {
  return h("span.chip", { "data-tone": tone }, text);
}

/** Text of any length, which is cut to fit and whole in its tooltip. */
export function name(text: string, tooltip = text): View {
  return h("bdi.name", { title: tooltip }, text);
}

export function remark({ text, tone }: Remark): View {
  return h("p.remark", { key: text, "data-tone": tone }, h("span", {}, text));
}

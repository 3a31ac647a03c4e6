// The errors that the driver has reported since the agent started, the latest first.
import { descending } from "../amounts";
import { type Child, h } from "../dom";
import { DASH, duration, joined } from "../format";
import { gpuKey } from "../readings";
import type { Scene } from "../scene";
import { ADVICE, ownerText, toneOf } from "../words";
import { chip, name } from "./parts";

const TITLES = ["XID", "GPU", "Last seen", "Times", "Meaning", "Blame", "What to do", "Workloads"];
const MOST_ROWS = 20;

export function xids({ gpus, now }: Scene): Child {
  const seen = gpus
    .flatMap(({ gpu }) => gpu.xids.filter(({ count }) => count > 0).map((xid) => ({ ...xid, gpu })))
    .sort((a, b) => descending(a.last_timestamp_seconds, b.last_timestamp_seconds));
  if (seen.length === 0) return null;
  const rows = seen
    .slice(0, MOST_ROWS)
    .map(({ gpu, xid, last_timestamp_seconds: at, count, meaning, blame, action }) => {
      const cells = [
        chip({ text: String(xid), tone: toneOf(action) }),
        String(gpu.index),
        at == null ? DASH : `${duration(now - at)} ago`,
        String(count),
        meaning,
        blame,
        ADVICE[action] || DASH,
        name(
          joined(
            gpu.workload_xids.filter((one) => one.xid === xid).map(({ owner }) => ownerText(owner)),
            ", ",
          ) || DASH,
        ),
      ];
      return h(
        "tr",
        { key: `${gpuKey(gpu)} ${xid}` },
        cells.map((cell) => h("td", {}, cell)),
      );
    });
  const headings = h(
    "tr",
    {},
    TITLES.map((title) => h("th", { scope: "col" }, title)),
  );
  const count = seen.length > MOST_ROWS ? `the latest ${MOST_ROWS} of ${seen.length}` : String(seen.length);
  return h(
    "section.panel",
    { "aria-label": "Recent XIDs" },
    h("header", {}, h("h2", {}, "Recent XIDs"), h("span.count", {}, count)),
    h("div.scroller", { tabindex: 0 }, h("table", {}, h("thead", {}, headings), h("tbody", {}, rows))),
  );
}

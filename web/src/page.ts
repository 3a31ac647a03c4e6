import { h, patch } from "./dom";
import { Feed } from "./feed";
import { sceneOf } from "./scene";
import { settings, systemIsDark, theme } from "./settings";
import { cards } from "./views/card";
import { header, pageTitle } from "./views/header";
import { ledger } from "./views/ledger";
import { notices } from "./views/notices";
import { overview } from "./views/overview";
import { processes } from "./views/processes";
import { xids } from "./views/xids";

/** Ages must go on growing while a request hangs. */
const LONGEST_UNDRAWN_MS = 1500;

const feed = new Feed(draw);
let redraw = 0;

function draw(): void {
  clearTimeout(redraw);
  if (!document.hidden) redraw = setTimeout(draw, LONGEST_UNDRAWN_MS);
  const scene = sceneOf(feed);
  const title = pageTitle(feed.link, scene);
  if (document.title !== title) document.title = title;
  if (document.documentElement.dataset.theme !== theme()) document.documentElement.dataset.theme = theme();
  patch(document.body, [
    header(feed, scene),
    h(
      "main",
      { "data-stale": scene?.isStale },
      scene && [notices(scene), overview(scene)],
      !!scene?.gpus.length && [cards(scene), xids(scene), h("div.tables", {}, ledger(scene), processes(scene))],
    ),
  ]);
}

settings.addEventListener("change", draw);
systemIsDark.addEventListener("change", draw);
document.addEventListener("visibilitychange", draw);
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  document.querySelector<HTMLElement>("#processes input")?.focus();
});
draw();
void feed.run();

"""The page as its viewer finds things on it."""

import re

from support import need
from tools.harness import ROOT, wait_for

PATIENCE_MS = 60_000
CALM = 5  # the default interval, at which a busy host does not make a GPU look stalled
DASH = "–"
PHONE = {"width": 360, "height": 740}
AXE = ROOT / "web/node_modules/axe-core/axe.min.js"


class Screen:
    def __init__(self, page, expect):
        self.page = page
        self.expect = expect
        self.errors = []
        self.requests = []
        self.expects_failed_requests = False
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", self._note)
        page.on("request", lambda request: self.requests.append(request.url))

    def _note(self, message):
        if message.type == "error" and not (self.expects_failed_requests and "Failed to load" in message.text):
            self.errors.append(message.text)

    def open(self, agent, path="", login=""):
        self.page.goto(f"http://{login}127.0.0.1:{agent.port}/{path}")
        self.expect(self.liveness).to_have_text("Live")

    @property
    def liveness(self):
        return self.page.locator(".liveness")

    def tile(self, label):
        return self.page.get_by_role("group", name=re.compile(f"^{label}"))

    def card(self, index):
        return self.page.get_by_role("article", name=f"GPU {index}", exact=True)

    def standing(self, index):
        return self.card(index).locator("header .chip")

    def chart(self, index, line):
        return self.card(index).get_by_role("img", name=re.compile(f"^{line} from"))

    def panel(self, title):
        return self.page.get_by_role("region", name=title)

    def column(self, panel, title):
        return self.panel(panel).locator(f'td[data-column="{title}"]')

    def says(self, locator, pattern):
        """Waits until the visible text, with single spaces, is all matched by a regular expression."""
        seen = None

        def matches():
            nonlocal seen
            seen = " ".join(" ".join(locator.all_inner_texts()).split())
            return re.fullmatch(pattern, seen)

        try:
            return wait_for(matches, pattern, PATIENCE_MS / 1000)
        except TimeoutError as error:
            raise AssertionError(f"{error}, and last saw: {seen}") from None

    def meters_say(self, index, patterns):
        for label, pattern in patterns.items():
            meter = self.card(index).locator(".meter", has=self.page.get_by_text(label, exact=True))
            self.says(meter.locator("dd"), pattern)

    def chart_says(self, index, line, text):
        self.expect(self.chart(index, line)).to_have_attribute("aria-label", re.compile(f"^{line} {text}"))

    def latest_readout(self, index, line):
        plot = self.chart(index, line).locator(".u-over")
        plot.hover(position={"x": plot.bounding_box()["width"] - 1, "y": 10})
        return self.chart(index, line).locator(".readout")

    def after_updates(self, count):
        """A request is made only once the answer to the last one has been drawn."""
        for _ in range(count + 1):
            self.page.wait_for_event("request", lambda request: "snapshot" in request.url)

    def fits_width(self):
        return self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    def shows_every_card(self):
        bottoms = self.page.get_by_role("article").evaluate_all("all => all.map(e => e.getBoundingClientRect().bottom)")
        return self.fits_width() and max(bottoms) <= self.page.viewport_size["height"]

    def barriers(self):
        """What axe-core finds against WCAG 2.2 AA, contrast included."""
        need(AXE.exists(), "axe-core from npm")
        self.page.evaluate(f"() => {{ if (!window.axe) {{ {AXE.read_text()} }} }}")
        tags = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
        found = self.page.evaluate("tags => axe.run({runOnly: tags, preload: false}).then(r => r.violations)", tags)
        return [(rule["id"], place["html"], place["failureSummary"]) for rule in found for place in rule["nodes"]]

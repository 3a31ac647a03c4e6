// Asks the agent for a snapshot each second, one request at a time, for as long as the page can be seen.
import type { HistoryReply, Snapshot } from "./api";
import { History, LIVE_SECONDS } from "./history";

const PERIOD_MS = 1000;
const TIMEOUT_MS = 10_000;

/** The first request wakes the agent, whose fresh sample follows at once. */
const FIRST_PERIOD_MS = 250;

export type Link = "connecting" | "live" | "paused" | "lost";

const REFUSALS: Partial<Record<number, string>> = {
  401: "the password is no longer accepted; reload the page",
  503: "the agent has stalled, or its proxy cannot reach it",
};

class Refusal extends Error {}

async function get<Reply>(path: string): Promise<Reply> {
  // fetch() refuses an address with a password in it, which is how a wall display logs in.
  const url = Object.assign(new URL(path, document.baseURI), { username: "", password: "" });
  const response = await fetch(url, { cache: "no-store", signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) throw new Refusal(REFUSALS[response.status] ?? `the answer was HTTP ${response.status}`);
  return (await response.json()) as Reply;
}

export class Feed {
  readonly history = new History();
  snapshot: Snapshot | null = null;
  link: Link = "connecting";
  /** Why the link is lost. */
  trouble = "";
  private arrivedAt = 0;

  constructor(private readonly onChange: () => void) {}

  /** Seconds since the snapshot first came. The browser's wall clock is never used: it need not be the agent's. */
  get age(): number {
    return (performance.now() - this.arrivedAt) / 1000;
  }

  async run(): Promise<never> {
    for (;;) {
      if (document.hidden) await this.pause();
      const began = performance.now();
      const period = this.link === "connecting" ? FIRST_PERIOD_MS : PERIOD_MS;
      try {
        await this.poll();
        this.link = "live";
      } catch (error) {
        this.link = "lost";
        this.trouble = error instanceof Refusal ? error.message : "the agent does not answer";
      }
      // Queued, so that an error in drawing cannot end the polling.
      queueMicrotask(this.onChange);
      await new Promise((resolve) => setTimeout(resolve, began + period - performance.now()));
    }
  }

  private async pause(): Promise<void> {
    this.link = "paused";
    queueMicrotask(this.onChange);
    await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
    this.link = "connecting";
  }

  private async poll(): Promise<void> {
    const snapshot = await get<Snapshot>("api/v1/snapshot?watch");
    const arrivedAt = performance.now();
    const former = this.snapshot;
    // An upgraded agent has a new page.
    if (former && former.gpumeter_version !== snapshot.gpumeter_version) location.reload();
    const step = snapshot.timestamp_seconds - (former?.timestamp_seconds ?? 0);
    if (this.link !== "live" || Math.abs(step) > LIVE_SECONDS)
      this.history.refill(await get<HistoryReply>("api/v1/history"), snapshot.interval_seconds);
    this.history.add(snapshot);
    this.snapshot = snapshot;
    if (step !== 0) this.arrivedAt = arrivedAt;
  }
}

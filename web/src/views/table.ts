// A table that sorts, filters and pages. Only one page is ever in the document, however many rows there are.
import type { Known } from "../api";
import { type Child, h, isSelecting, type View } from "../dom";
import { DASH, type Format } from "../format";
import { choose, setting } from "../settings";
import { name } from "./parts";

const PAGE_ROWS = 25;

export interface Row {
  key: string;
  /** The GPUs and slices that it is on, as "3" or "3.9". */
  places: string[];
  /** What the filter looks through. */
  words: string;
  kind?: "group" | "member" | "minor";
}

export interface Column<R> {
  title: string;
  hint?: string;
  /** Text is sorted upwards first, and numbers downwards. */
  holds: "text" | "number";
  value: (row: R) => string | Known;
  cell: (row: R) => Child;
}

export function textColumn<R>(title: string, value: (row: R) => string | null): Column<R> {
  return { title, holds: "text", value, cell: (row) => value(row) !== "" && name(value(row) ?? DASH) };
}

export function numberColumn<R>(title: string, format: Format, value: (row: R) => Known, hint?: string): Column<R> {
  return { title, hint, holds: "number", value, cell: (row) => format(value(row)) };
}

const collator = new Intl.Collator("en", { numeric: true });

function matches({ places, words }: Row, term: string): boolean {
  const place = /^gpu:(.+)/.exec(term)?.[1];
  if (place) return places.some((id) => id === place || id.startsWith(`${place}.`));
  return words.toLowerCase().includes(term);
}

export class Table<R extends Row> {
  private ranks = new Map<string, number>();

  /** `id` names its settings. A sort is a column's title, with "-" before it for downwards. */
  constructor(
    private readonly id: string,
    private readonly columns: Column<R>[],
    private readonly defaultSort: string,
  ) {}

  private get isFiltered(): boolean {
    return this.get("filter").trim() !== "";
  }

  filtered(rows: R[]): R[] {
    const terms = this.get("filter").toLowerCase().split(" ").filter(Boolean);
    return rows.filter((row) => terms.every((term) => matches(row, term)));
  }

  count(shown: R[], all: R[]): string {
    const size = (rows: R[]): number => rows.filter(({ kind }) => kind !== "minor").length;
    return this.isFiltered ? `${size(shown)} of ${size(all)}` : String(size(all));
  }

  /** The unknown come last either way. While text is selected, rows keep their places. */
  sorted(rows: R[]): R[] {
    const rank = ({ key }: R): number => this.ranks.get(key) ?? this.ranks.size;
    if (isSelecting(document.getElementById(`${this.id}-rows`))) return rows.toSorted((a, b) => rank(a) - rank(b));
    const { column, sign } = this.order();
    const compare = (a: string | Known, b: string | Known): number => {
      if (a == null || b == null) return Number(a == null) - Number(b == null);
      return sign * (typeof a === "number" ? a - Number(b) : collator.compare(a, String(b)));
    };
    return rows
      .map((row) => ({ row, value: column?.value(row), isMinor: Number(row.kind === "minor") }))
      .sort((a, b) => a.isMinor - b.isMinor || compare(a.value, b.value))
      .map(({ row }) => row);
  }

  view(title: string, count: string, rows: R[], whenEmpty: string, controls?: Child): View {
    this.ranks = new Map(rows.map(({ key }, rank) => [key, rank]));
    const pages = Math.ceil(rows.length / PAGE_ROWS);
    const page = Math.max(Math.min(parseInt(this.get("page")) || 1, pages), 1);
    const oninput = ({ target }: Event): void => this.set("filter", (target as HTMLInputElement).value);
    const filter = { type: "search", value: this.get("filter"), placeholder: "Filter, or gpu:0", oninput };
    const table = h(
      "table",
      {},
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          this.columns.map((column) => this.heading(column)),
        ),
      ),
      h(
        "tbody",
        { id: `${this.id}-rows` },
        rows.slice((page - 1) * PAGE_ROWS, page * PAGE_ROWS).map((row) => this.row(row)),
      ),
    );
    return h(
      "section.panel",
      { id: this.id, "aria-label": title },
      h(
        "header",
        {},
        h("h2", {}, title),
        h("span.count", {}, count),
        controls,
        h("input", { ...filter, "aria-label": `Filter ${this.id}` }),
      ),
      h("div.scroller", {}, table),
      rows.length === 0 && h("p.empty", {}, this.isFiltered ? "Nothing matches the filter" : whenEmpty),
      pages > 1 && this.pager(page, pages),
    );
  }

  private get(choice: string): string {
    return setting(`${this.id}.${choice}`);
  }

  private set(choice: string, value: string): void {
    if (choice !== "page" && this.get("page")) this.set("page", "");
    choose(`${this.id}.${choice}`, value);
  }

  private order(): { column: Column<R> | undefined; sign: number } {
    const sort = this.get("sort") || this.defaultSort;
    const column = this.columns.find(({ title }) => title === sort.replace(/^-/, ""));
    return { column, sign: sort.startsWith("-") ? -1 : 1 };
  }

  private heading(column: Column<R>): View {
    const { column: sortedBy, sign } = this.order();
    const goesDown = column === sortedBy ? sign > 0 : column.holds === "number";
    const onclick = (): void => {
      getSelection()?.removeAllRanges();
      this.set("sort", (goesDown ? "-" : "") + column.title);
    };
    const sort = column === sortedBy ? (sign > 0 ? "ascending" : "descending") : null;
    const button = h("button", { onclick, title: column.hint }, column.title);
    return h(`th.${column.holds}`, { scope: "col", "aria-sort": sort }, button);
  }

  private row(row: R): View {
    const cells = this.columns.map(({ holds, title, cell }) => h(`td.${holds}`, { "data-column": title }, cell(row)));
    return h("tr", { key: row.key, "data-kind": row.kind }, cells);
  }

  private pager(page: number, pages: number): View {
    // A button that was really disabled would lose the focus.
    const step = (label: string, to: number): View => {
      const exists = to >= 1 && to <= pages;
      return h(
        "button",
        { "aria-disabled": !exists, onclick: () => this.set("page", String(exists ? to : page)) },
        label,
      );
    };
    return h(
      "footer",
      {},
      step("Previous", page - 1),
      h("span", {}, `Page ${page} of ${pages}`),
      step("Next", page + 1),
    );
  }
}

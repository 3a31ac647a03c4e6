// Arithmetic in which an unknown never counts as 0.
import type { Known } from "./api";

/** Unknown if any part is, or if there is none. */
export function sum(parts: Known[]): Known {
  let total: Known = parts.length > 0 ? 0 : null;
  for (const part of parts) total = total == null || part == null ? null : total + part;
  return total;
}

export function ratio(part: Known, whole: Known): Known {
  return part == null || !whole ? null : part / whole;
}

/** For sorting with the largest first and the unknown last. */
export function descending(a: Known, b: Known): number {
  return (b ?? -1) - (a ?? -1);
}

export function groupBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key): Map<Key, [Item, ...Item[]]> {
  const groups = new Map<Key, [Item, ...Item[]]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

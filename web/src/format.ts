// Numbers as text, in the forms of src/views/format.cpp. What is unknown is a dash.
import type { Known } from "./api";

export const DASH = "–";

export type Format = (value: Known) => string;

function orDash(format: (value: number) => string): Format {
  return (value) => (value == null ? DASH : format(value));
}

export const plain = orDash(String);
export const percent = orDash((ratio) => `${(ratio * 100).toFixed(0)}%`);
export const celsius = orDash((degrees) => `${degrees.toFixed(0)}°C`);
export const watts = orDash((power) => `${power.toFixed(0)}W`);
export const megahertz = orDash((hertz) => `${(hertz / 1e6).toFixed(0)} MHz`);

/** "71.0G", "512M": binary multiples. */
export const bytes = orDash((amount) => {
  const units = "BKMGTPE";
  let unit = 0;
  for (; amount >= 999.5 && unit + 1 < units.length; unit++) amount /= 1024;
  const decimals = amount < 99.95 && unit > 0 && units[unit] !== "M" ? 1 : 0;
  return amount === 0 ? "0" : amount.toFixed(decimals) + units.charAt(unit);
});

export const byteRate = orDash((rate) => (rate === 0 ? "0" : `${bytes(rate)}/s`));

/** "45s", "12m", "3h", "9d". */
export const duration = orDash((seconds) => {
  if (seconds < 120) return `${Math.floor(Math.max(seconds, 0))}s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)}m`;
  return seconds < 172800 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86400)}d`;
});

/** "45s", "12m 05s", "250h 07m": GPU time is billed by the hour, so it is never put in days. */
export const exactDuration = orDash((seconds) => {
  const rest = (amount: number): string => String(Math.floor(amount % 60)).padStart(2, "0");
  if (seconds < 60) return `${Math.floor(seconds)}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${rest(seconds)}s`;
  return `${Math.floor(seconds / 3600)}h ${rest(seconds / 60)}m`;
});

export const energy = orDash((joules) => {
  const wattHours = joules / 3600;
  return wattHours < 999.95 ? `${wattHours.toFixed(1)} Wh` : `${(wattHours / 1000).toFixed(2)} kWh`;
});

/** "71.0G / 79.6G". */
export function outOf(format: Format, part: Known, whole: Known): string {
  return part == null || whole == null ? format(part) : `${format(part)} / ${format(whole)}`;
}

/** "1 GPU", "2 GPUs". */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
}

/** Joins the parts that have something to say. */
export function joined(parts: (string | false | null | undefined)[], separator = " · "): string {
  return parts.filter(Boolean).join(separator);
}

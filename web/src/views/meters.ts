// A GPU's present readings. One that the card does not support is left out, and one that is missing is a dash.
import { ratio } from "../amounts";
import type { Gauge, Gpu, Known, Traffic } from "../api";
import { type Child, h, type View } from "../dom";
import { byteRate, bytes, celsius, outOf, percent, watts } from "../format";
import { memoryOf, pcieOf } from "../readings";
import type { Tone } from "../words";
import { bar } from "./parts";

const HOT_CELSIUS = 85;

const ENGINES: [string, Gauge][] = [
  ["SM", "sm_activity_ratio"],
  ["Tensor", "tensor_activity_ratio"],
  ["Encoder", "encoder_utilization_ratio"],
  ["Decoder", "decoder_utilization_ratio"],
];

function meter(label: string, text: string, fraction: Known, tone?: Tone): View {
  return h("div.meter", { key: label }, h("dt", {}, label), h("dd", {}, bar(fraction, tone), h("span", {}, text)));
}

function traffic(label: string, { transmit, receive }: Traffic): View {
  const way = (arrow: string, title: string, rate: Known): View => h("span", { title }, `${arrow} ${byteRate(rate)}`);
  const ways = [way("↑", "Sent", transmit), way("↓", "Received", receive)];
  return h("div.meter.traffic", { key: label }, h("dt", {}, label), h("dd", {}, ways));
}

function mainMeters({ readings }: Gpu): View[] {
  const { used, total } = memoryOf(readings);
  const { power_watts: power, power_limit_watts: limit, temperature_celsius: heat } = readings;
  const heatFraction = ratio(heat, readings.temperature_threshold_celsius?.slowdown ?? 100);
  const isHot = heat != null && heat >= HOT_CELSIUS;
  return [
    meter("Memory", outOf(bytes, used, total), ratio(used, total)),
    meter("Power", outOf(watts, power, limit), ratio(power, limit)),
    meter("Mem bus", percent(readings.memory_bandwidth_ratio), readings.memory_bandwidth_ratio),
    meter("Temp", `${celsius(heat)}${isHot ? " hot" : ""}`, heatFraction, isHot ? "warning" : undefined),
  ];
}

function otherMeters({ readings, absent }: Gpu): Child[] {
  const nvlink = readings.nvlink_throughput_bytes_per_second ?? (absent.nvlink_throughput_bytes_per_second && {});
  const pcie = pcieOf(readings) ?? (absent.pcie_throughput_bytes_per_second && {});
  const fans = Object.values(readings.fan_speed_ratio ?? {});
  return [
    ENGINES.filter(([, gauge]) => gauge in readings || gauge in absent).map(([label, gauge]) =>
      meter(label, percent(readings[gauge]), readings[gauge]),
    ),
    nvlink && traffic("NVLink", nvlink),
    pcie && traffic("PCIe", pcie),
    fans.length > 0 && meter("Fan", percent(Math.max(...fans)), Math.max(...fans)),
  ];
}

export function meters(gpu: Gpu): View {
  return h("dl.meters", {}, mainMeters(gpu), otherMeters(gpu));
}

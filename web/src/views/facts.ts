// What an opened card says of a GPU besides its meters.
import type { Gpu, Known } from "../api";
import { h, type View } from "../dom";
import { celsius, joined, megahertz, outOf, plain } from "../format";
import { name } from "./parts";

export function facts(gpu: Gpu): View {
  const { readings } = gpu;
  const { clock_hertz: clocks, clock_max_hertz: highest, ecc_error_sum: ecc } = readings;
  const ifKnown = (value: Known, text: string): string | null => (value == null ? null : text);
  const errors = (kind: "corrected" | "uncorrected"): string | null =>
    ifKnown(ecc?.[kind]?.volatile, `${plain(ecc?.[kind]?.volatile)} ${kind}`);
  const { pcie_generation: generation, pcie_lanes: lanes, nvlink_links_up: linksUp } = readings;
  const rows = {
    Health: gpu.health.status,
    "SM clock": ifKnown(clocks?.sm, outOf(megahertz, clocks?.sm, highest?.sm)),
    "Memory clock": ifKnown(clocks?.memory, outOf(megahertz, clocks?.memory, highest?.memory)),
    "Performance state": ifKnown(readings.performance_state, `P${plain(readings.performance_state)}`),
    "Memory temperature": ifKnown(readings.memory_temperature_celsius, celsius(readings.memory_temperature_celsius)),
    "PCIe link": joined([ifKnown(generation, `gen ${plain(generation)}`), ifKnown(lanes, `x${plain(lanes)}`)], " "),
    "NVLinks up": ifKnown(linksUp, outOf(plain, linksUp, readings.nvlink_links)),
    "ECC errors since reset": joined([errors("corrected"), errors("uncorrected")], ", "),
    Architecture: joined([gpu.architecture, gpu.compute_capability]),
    "PCI address": gpu.pci_bus_id,
    Serial: gpu.serial,
    VBIOS: gpu.vbios,
    UUID: gpu.uuid,
  };
  return h(
    "dl.facts",
    {},
    Object.entries(rows).map(
      ([label, text]) => text && h("div", { key: label }, h("dt", {}, label), h("dd", {}, name(text))),
    ),
  );
}

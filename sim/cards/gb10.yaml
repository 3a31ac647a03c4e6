# GB10: no memory of its own, and a PCIe link that only seems to be generation 1 with one lane.
like: modern
answers:
  Name: NVIDIA GB10
  VbiosVersion: "9A.0B.0F.00.16"
  Architecture: 10
  CudaComputeCapability: [12, 1]
  Serial: NOT_SUPPORTED
  Temperature 0: &temperature {idle: 38, busy: 70}
  TemperatureV: [0, *temperature]
  PowerUsage: &power {idle: 5000, busy: 90000}
  Samples 0: *power
  field 185: *power  # mean
  field 186: *power  # instant
  TotalEnergyConsumption: &energy {from: 0, rate: *power}
  field 83: *energy
  ClockInfo 0-1: {idle: 208, busy: 2418}
  MaxClockInfo 0-1: 3003
  CurrPcieLinkGeneration: 1
  MaxPcieLinkGeneration: 1
  CurrPcieLinkWidth: 1
  PcieThroughput 0-1: NOT_SUPPORTED

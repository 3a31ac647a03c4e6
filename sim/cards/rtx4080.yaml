# GeForce RTX 4080 Super: two fans, no ECC, and a PCIe link that idles at generation 1.
like: modern
answers:
  Name: NVIDIA GeForce RTX 4080 SUPER
  VbiosVersion: "95.03.44.40.BD"
  Brand: 5
  Architecture: 8
  CudaComputeCapability: [8, 9]
  Serial: NOT_SUPPORTED
  PersistenceMode: 0
  EncoderStats: [0, 0, 0]
  Memory: [17171480576, 455081984, {processes_plus: 0}]  # 16376 MiB, 434 reserved
  BAR1MemoryInfo: [17179869184, 17177772032, 2097152]
  Temperature 0: &temperature {idle: 43, busy: 72}
  TemperatureV: [0, *temperature]
  TemperatureThreshold 0: 101  # shutdown
  TemperatureThreshold 1: 96  # slowdown
  TemperatureThreshold 3: 90  # GPU limit
  NumFans: 2
  FanSpeed: &fan {idle: 0, busy: 64}
  FanSpeed_v2 0: *fan
  FanSpeed_v2 1: {idle: 0, busy: 60}
  PowerUsage: &power {idle: 29000, busy: 305000}
  Samples 0: *power
  field 185: *power  # mean
  field 186: *power  # instant
  TotalEnergyConsumption: &energy {from: 0, rate: *power}
  field 83: *energy
  EnforcedPowerLimit: 320000
  PowerManagementLimit: 320000
  PowerManagementDefaultLimit: 320000
  PowerManagementLimitConstraints: [150000, 400000]
  ClockInfo 0-1: {idle: 210, busy: 2805}  # graphics, SM
  ClockInfo 2: {idle: 405, busy: 11251}  # memory
  ClockInfo 3: {idle: 1185, busy: 2175}  # video
  MaxClockInfo 0-1: 3120
  MaxClockInfo 2: 11251
  MaxClockInfo 3: 2175
  PerformanceState: {idle: 8, busy: 0}
  CurrPcieLinkGeneration: {idle: 1, busy: 4, above: 5}
  MaxPcieLinkGeneration: 4
  field 1-6: UNTOUCHED  # ECC is off

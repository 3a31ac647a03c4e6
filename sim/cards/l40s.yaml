# L40S: ECC, no fan, no NVLink, no GPM.
like: datacentre
answers:
  Name: NVIDIA L40S
  VbiosVersion: "95.02.66.00.02"
  Architecture: 8
  CudaComputeCapability: [8, 9]
  Memory: [48305799168, 638582784, {processes_plus: 0}]  # 46068 MiB, 609 reserved
  BAR1MemoryInfo: [68719476736, 68717379584, 2097152]
  Temperature 0: &temperature {idle: 34, busy: 74}
  TemperatureV: [0, *temperature]
  MarginTemperature: [{idle: 54, busy: 14}]
  field 193: -5  # margins at shutdown, slowdown, memory and GPU limits
  field 194: -2
  field 195-196: 0
  PowerUsage: &power {idle: 35000, busy: 330000}
  Samples 0: *power
  field 185: *power  # mean
  field 186: *power  # instant
  TotalEnergyConsumption: &energy {from: 0, rate: *power}
  field 83: *energy
  EnforcedPowerLimit: 350000
  PowerManagementLimit: 350000
  PowerManagementDefaultLimit: 350000
  PowerManagementLimitConstraints: [100000, 350000]
  ClockInfo 0-1: {idle: 210, busy: 2520}  # graphics, SM
  ClockInfo 2: 9001  # memory
  ClockInfo 3: {idle: 1185, busy: 1965}  # video
  MaxClockInfo 0-1: 2520
  MaxClockInfo 2: 9001
  MaxClockInfo 3: 1965
  CurrPcieLinkGeneration: 4
  MaxPcieLinkGeneration: 4
  RowRemapperHistogram: [192, 0, 0, 0, 0]

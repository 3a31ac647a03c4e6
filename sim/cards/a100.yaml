# A100 SXM: MIG, but no GPM. The figures are illustrative.
like: datacentre
answers:
  Name: NVIDIA A100-SXM4-40GB
  VbiosVersion: "92.00.19.00.10"
  Architecture: 7
  CudaComputeCapability: [8, 0]
  Memory: [42949672960, 664797184, {processes_plus: 0}]  # 40960 MiB, 634 reserved
  BAR1MemoryInfo: [68719476736, 68717379584, 2097152]
  Temperature 0: &temperature {idle: 32, busy: 64}
  TemperatureV: [0, *temperature]
  field 82: {idle: 34, busy: 60}  # memory temperature
  TemperatureThreshold 0: 92  # shutdown
  TemperatureThreshold 1: 89  # slowdown
  TemperatureThreshold 3: 85  # GPU limit
  PowerUsage: &power {idle: 55000, busy: 380000}
  Samples 0: *power
  field 185: *power  # mean
  field 186: *power  # instant
  TotalEnergyConsumption: &energy {from: 0, rate: *power}
  field 83: *energy
  EnforcedPowerLimit: 400000
  PowerManagementLimit: 400000
  PowerManagementDefaultLimit: 400000
  PowerManagementLimitConstraints: [100000, 400000]
  ClockInfo 0-1: {idle: 210, busy: 1410}  # graphics, SM
  ClockInfo 2: 1215  # memory
  ClockInfo 3: {idle: 585, busy: 1290}  # video
  MaxClockInfo 0-1: 1410
  MaxClockInfo 2: 1215
  MaxClockInfo 3: 1290
  CurrPcieLinkGeneration: 4
  MaxPcieLinkGeneration: 4
  field 91: 12  # links
  field 164 0-11: 25000  # MB/s
  field 165 0-11: 1  # active
  field 166 0-11: 5  # version
  NvLinkState 0-11: 1
  field 138 0-11: {from: 0, rate: {idle: 0, busy: 4000000}}  # KiB transmitted
  field 139 0-11: {from: 0, rate: {idle: 0, busy: 3000000}}  # KiB received
  field 161-163 0-11: 0  # replays, recoveries, CRC errors
  NvLinkErrorCounter 0-11 0-3: 0
  P2PStatus 0-63: 0
  RowRemapperHistogram: [640, 0, 0, 0, 0]
  MigMode: [0, 0]
  MaxMigDeviceCount: 7

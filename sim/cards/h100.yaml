# H100 SXM: 18 NVLinks on a fabric, GPM, MIG.
like: datacentre
answers:
  Name: NVIDIA H100 80GB HBM3
  VbiosVersion: "96.00.74.00.01"
  InforomImageVersion: G520.0200.00.05
  Architecture: 9
  CudaComputeCapability: [9, 0]
  Memory: [85520809984, 502267904, {processes_plus: 0}]  # 81559 MiB, 479 reserved
  BAR1MemoryInfo: [137438953472, 137436856320, 2097152]
  Temperature 0: &temperature {idle: 41, busy: 59}
  TemperatureV: [0, *temperature]
  field 82: {idle: 48, busy: 54}  # memory temperature
  MarginTemperature: [{idle: 46, busy: 26}]
  field 193: -8  # margins at shutdown, slowdown, memory and GPU limits
  field 194: -2
  field 195-196: 0
  PowerUsage: &power {idle: 70000, busy: 626000}
  Samples 0: *power
  field 185: *power  # mean
  field 186: *power  # instant
  TotalEnergyConsumption: &energy {from: 0, rate: *power}
  field 83: *energy
  EnforcedPowerLimit: 700000
  PowerManagementLimit: 700000
  PowerManagementDefaultLimit: 700000
  PowerManagementLimitConstraints: [200000, 700000]
  ClockInfo 0-1: {idle: 345, busy: 1980}  # graphics, SM
  ClockInfo 2: 2619  # memory
  ClockInfo 3: {idle: 765, busy: 1755}  # video
  MaxClockInfo 0-1: 1980
  MaxClockInfo 2: 2619
  MaxClockInfo 3: 1755
  field 74: {from: 0, rate: {idle: 0, busy: 50000000}}  # at the power cap 5% of the time under full load
  CurrPcieLinkGeneration: 5
  MaxPcieLinkGeneration: 5
  field 91: 18  # links
  field 164 0-17: 26562  # MB/s
  field 165 0-17: 1  # active
  field 166 0-17: 6  # version
  NvLinkState 0-17: 1
  field 138 0-17: {from: 0, rate: {idle: 0, busy: 4000000}}  # KiB transmitted
  field 139 0-17: {from: 0, rate: {idle: 0, busy: 3000000}}  # KiB received
  field 161-163 0-17: 0  # replays, recoveries, CRC errors
  NvLinkErrorCounter 0-17 0-3: 0
  P2PStatus 0-63: 0
  GpuFabricInfoV: ["", 0, 0, 3, 0, 0]  # cluster, status, clique, state, health mask and summary
  GpuFabricInfo: ["", 0, 0, 3]
  RowRemapperHistogram: [2560, 0, 0, 0, 0]
  MigMode: [0, 0]
  MaxMigDeviceCount: 7
  GpmQueryDeviceSupport: 1
  gpm 1: {idle: 0, busy: 100}  # graphics
  gpm 2: {idle: 0, busy: 90}  # SM
  gpm 3: {idle: 0, busy: 40}  # occupancy
  gpm 5: {idle: 0, busy: 60}  # tensor
  gpm 4: {idle: 0, busy: 8}  # integer
  gpm 6: {idle: 0, busy: 2}  # DFMA tensor
  gpm 7: {idle: 0, busy: 55}  # HMMA tensor
  gpm 9: {idle: 0, busy: 3}  # IMMA tensor
  gpm 10: {idle: 0, busy: 50}  # DRAM
  gpm 11: {idle: 0, busy: 1}  # FP64
  gpm 12: {idle: 0, busy: 12}  # FP32
  gpm 13: {idle: 0, busy: 5}  # FP16
  gpm 20: {idle: 1, busy: 801}  # PCIe transmit, MiB/s
  gpm 21: {idle: 2, busy: 3002}  # PCIe receive, MiB/s
  gpm 30-36: 0  # video decoders
  gpm 40-46: 0  # JPEG decoders
  gpm 50: 0  # optical flow
  gpm 60: {idle: 0, busy: 52734}  # NVLink receive, MiB/s
  gpm 61: {idle: 0, busy: 70312}  # NVLink transmit

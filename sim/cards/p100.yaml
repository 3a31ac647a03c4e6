# P100 SXM: no energy counter, ECC by location, retired pages, and NVLink counters that have been armed.
like: base
answers:
  Name: Tesla P100-SXM2-16GB
  VbiosVersion: "86.00.41.00.05"
  Brand: 2
  Architecture: 4
  CudaComputeCapability: [6, 0]
  Memory: [17179869184, 113246208, {processes_plus: 0}]  # 16384 MiB, 108 reserved
  BAR1MemoryInfo: [17179869184, 17177772032, 2097152]
  Temperature 0: &temperature {idle: 33, busy: 68}
  TemperatureV: [0, *temperature]
  TemperatureThreshold 0: 85  # shutdown
  TemperatureThreshold 1: 82  # slowdown
  PowerUsage: &power {idle: 32000, busy: 280000}
  Samples 0: *power
  EnforcedPowerLimit: 300000
  PowerManagementLimit: 300000
  PowerManagementDefaultLimit: 300000
  PowerManagementLimitConstraints: [150000, 300000]
  ClockInfo 0-1: {idle: 405, busy: 1480}  # graphics, SM
  ClockInfo 2: 715  # memory
  ClockInfo 3: {idle: 835, busy: 1480}  # video
  MaxClockInfo 0-1: 1480
  MaxClockInfo 2: 715
  MaxClockInfo 3: 1480
  ApplicationsClock 0: 1328  # graphics
  ApplicationsClock 2: 715  # memory
  CurrPcieLinkGeneration: 3
  MaxPcieLinkGeneration: 3
  NvLinkState 0-3: 1
  P2PStatus 0-63: 0
  NvLinkErrorCounter 0-3 0-3: 0
  NvLinkUtilizationControl 0-3 0: [2, 255]  # counter 0 counts bytes
  NvLinkUtilizationControl 0-3 1: [1, 255]  # counter 1 counts packets
  NvLinkUtilizationCounter 0-3 0: [{from: 0, rate: {idle: 0, busy: 2000000000}}, {from: 0, rate: {idle: 0, busy: 3000000000}}]
  NvLinkUtilizationCounter 0-3 1: [{from: 0, rate: {idle: 0, busy: 8000000}}, {from: 0, rate: {idle: 0, busy: 12000000}}]
  EccMode: [1, 1]
  field 1-2: 1  # ECC is on, and stays on
  field 3-6: 0  # ECC sums
  field 5: 14
  MemoryErrorCounter 0-1 0-1 0-5: 0
  MemoryErrorCounter 0 1 1: 3  # corrected in L2 over its life
  MemoryErrorCounter 0 1 2: 11  # and in DRAM
  field 29: 1  # pages retired after corrected errors
  field 30-31: 0
  SupportedEventTypes: 31

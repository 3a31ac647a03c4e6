# A vGPU as its guest sees it: load and memory, but no sensors and no sample buffer.
answers:
  Name: NVIDIA L40S-24Q
  VbiosVersion: "00.00.00.00.00"
  Architecture: 8
  CudaComputeCapability: [8, 9]
  Serial: NOT_SUPPORTED
  VirtualizationMode: 2
  GridLicensableFeatures_v4: [1, 1, [[2, 1, "Quadro-Virtual-DWS,5.0", NVIDIA RTX Virtual Workstation, 1]]]
  Memory: [25769803776, 1962934272, {processes_plus: 0}]  # 24576 MiB, 1872 reserved
  BAR1MemoryInfo: [268435456, 266338304, 2097152]
  UtilizationRates: [{idle: 0, busy: 100}, {idle: 0, busy: 55}]
  EncoderUtilization: [0, 200000]
  DecoderUtilization: [0, 200000]
  ClockInfo 0-1: 2520
  ClockInfo 2: 9001
  PerformanceState: 0

# B200: NVLink 5, which counts packets and has error counters of its own. The figures are illustrative.
like: h100
answers:
  Name: NVIDIA B200
  VbiosVersion: "97.00.9A.00.0F"
  Architecture: 10
  CudaComputeCapability: [10, 0]
  Memory: [192265846784, 761266176, {processes_plus: 0}]  # 183359 MiB, 726 reserved
  BAR1MemoryInfo: [274877906944, 274875809792, 2097152]
  PowerUsage: &power {idle: 140000, busy: 960000}
  Samples 0: *power
  field 185: *power  # mean
  field 186: *power  # instant
  TotalEnergyConsumption: &energy {from: 0, rate: *power}
  field 83: *energy
  EnforcedPowerLimit: 1000000
  PowerManagementLimit: 1000000
  PowerManagementDefaultLimit: 1000000
  PowerManagementLimitConstraints: [200000, 1000000]
  field 164 0-17: 53125  # MB/s
  field 166 0-17: 7  # version
  field 138-139 0-17: NOT_SUPPORTED
  field 161-163 0-17: NOT_SUPPORTED
  NvLinkErrorCounter 0-17 0-3: NOT_SUPPORTED
  field 201 0-17: {from: 0, rate: {idle: 0, busy: 32000000}}  # packets transmitted
  field 202 0-17: {from: 0, rate: {idle: 0, busy: 8192000000}}  # bytes transmitted
  field 203 0-17: {from: 0, rate: {idle: 0, busy: 24000000}}  # packets received
  field 204 0-17: {from: 0, rate: {idle: 0, busy: 6144000000}}  # bytes received
  field 206-215 0-17: 0  # errors
  field 219-222 0-17: 0
  GpuFabricInfoV: ["", 0, 0, 3, 0, 1]

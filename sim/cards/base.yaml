# What nearly every card answers.
answers:
  VirtualizationMode: 0
  PersistenceMode: 1
  ComputeMode: 0
  InforomVersion 0: "2.1"  # OEM
  InforomConfigurationChecksum: 305419896
  DeviceValidateInforom: 0
  P2PStatus 0-63: 5  # not over NVLink
  GridLicensableFeatures_v4: [0, 0]
  UtilizationRates: [&load {idle: 0, busy: 100}, {idle: 0, busy: 55}]
  Samples 1: *load
  EncoderUtilization: [0, 200000]
  DecoderUtilization: [0, 200000]
  PerformanceState: 0
  CurrentClocksEventReasons: &reasons 0
  CurrentClocksThrottleReasons: *reasons
  SupportedClocksEventReasons: 511
  SupportedClocksThrottleReasons: 511
  field 74-81: 0  # nanoseconds under each performance policy
  CurrPcieLinkWidth: 16
  MaxPcieLinkWidth: 16
  PcieThroughput 0: {idle: 500, busy: 800500}  # transmit, KB/s
  PcieThroughput 1: {idle: 700, busy: 3000700}  # receive
  PcieReplayCounter: 0
  field 94-95: 0  # PCIe replays and their rollovers
  GpmQueryDeviceSupport: 0
  SupportedEventTypes: 28  # P-state, XID, clocks

version: 1
description: Recorded from the simulator.
driver:
  answers:
    SystemGetCudaDriverVersion: 13010
    SystemGetDriverVersion: "590.48.01"
    SystemGetNVMLVersion: "13.590.48.01"
  missing:
    []
gpus:
  - answers:
      Architecture: 9
      BAR1MemoryInfo: [137438953472, 137436856320, 2097152]
      ClockInfo 0: 1092
      ClockInfo 1: 1092
      ClockInfo 2: 2619
      ClockInfo 3: 1218
      ComputeMode: 0
      CudaComputeCapability: [9, 0]
      CurrPcieLinkGeneration: 5
      CurrPcieLinkWidth: 16
      CurrentClocksEventReasons: 0
      CurrentClocksThrottleReasons: 0
      EccMode: [1, 1]
      EnforcedPowerLimit: 700000
      GpmQueryDeviceSupport: [1]
      GpuFabricInfo: ["", 0, 0, 3]
      GpuFabricInfoV: ["", 0, 0, 3, 0, 0]
      GridLicensableFeatures_v4: [0, 0, [[0, 0, "", "", 0, [0, 0, 0, 0, 0, 0, 0]], [0, 0, "", "", 0, [0, 0, 0, 0, 0, 0, 0]], [0, 0, "", "", 0, [0, 0, 0, 0, 0, 0, 0]]]]
      MarginTemperature: [37]
      MaxClockInfo 0: 1980
      MaxClockInfo 1: 1980
      MaxClockInfo 2: 2619
      MaxClockInfo 3: 1755
      MaxMigDeviceCount: 7
      MaxPcieLinkGeneration: 5
      MaxPcieLinkWidth: 16
      Memory: [85520809984, 502267904, 47244640256]
      MemoryErrorCounter 0 0 2: 0
      MemoryErrorCounter 0 0 7: 0
      MemoryErrorCounter 0 1 2: 0
      MemoryErrorCounter 0 1 7: 0
      MemoryErrorCounter 1 0 2: 0
      MemoryErrorCounter 1 0 7: 0
      MemoryErrorCounter 1 1 2: 0
      MemoryErrorCounter 1 1 7: 0
      MigMode: [1, 1]
      MinorNumber: 1
      Name: "NVIDIA H100 80GB HBM3"
      NvLinkErrorCounter 0 0: 0
      NvLinkErrorCounter 0 1: 0
      NvLinkErrorCounter 0 2: 0
      NvLinkErrorCounter 0 3: 0
      NvLinkErrorCounter 1 0: 0
      NvLinkErrorCounter 1 1: 0
      NvLinkErrorCounter 1 2: 0
      NvLinkErrorCounter 1 3: 0
      NvLinkErrorCounter 10 0: 0
      NvLinkErrorCounter 10 1: 0
      NvLinkErrorCounter 10 2: 0
      NvLinkErrorCounter 10 3: 0
      NvLinkErrorCounter 11 0: 0
      NvLinkErrorCounter 11 1: 0
      NvLinkErrorCounter 11 2: 0
      NvLinkErrorCounter 11 3: 0
      NvLinkErrorCounter 12 0: 0
      NvLinkErrorCounter 12 1: 0
      NvLinkErrorCounter 12 2: 0
      NvLinkErrorCounter 12 3: 0
      NvLinkErrorCounter 13 0: 0
      NvLinkErrorCounter 13 1: 0
      NvLinkErrorCounter 13 2: 0
      NvLinkErrorCounter 13 3: 0
      NvLinkErrorCounter 14 0: 0
      NvLinkErrorCounter 14 1: 0
      NvLinkErrorCounter 14 2: 0
      NvLinkErrorCounter 14 3: 0
      NvLinkErrorCounter 15 0: 0
      NvLinkErrorCounter 15 1: 0
      NvLinkErrorCounter 15 2: 0
      NvLinkErrorCounter 15 3: 0
      NvLinkErrorCounter 16 0: 0
      NvLinkErrorCounter 16 1: 0
      NvLinkErrorCounter 16 2: 0
      NvLinkErrorCounter 16 3: 0
      NvLinkErrorCounter 17 0: 0
      NvLinkErrorCounter 17 1: 0
      NvLinkErrorCounter 17 2: 0
      NvLinkErrorCounter 17 3: 0
      NvLinkErrorCounter 2 0: 0
      NvLinkErrorCounter 2 1: 0
      NvLinkErrorCounter 2 2: 0
      NvLinkErrorCounter 2 3: 0
      NvLinkErrorCounter 3 0: 0
      NvLinkErrorCounter 3 1: 0
      NvLinkErrorCounter 3 2: 0
      NvLinkErrorCounter 3 3: 0
      NvLinkErrorCounter 4 0: 0
      NvLinkErrorCounter 4 1: 0
      NvLinkErrorCounter 4 2: 0
      NvLinkErrorCounter 4 3: 0
      NvLinkErrorCounter 5 0: 0
      NvLinkErrorCounter 5 1: 0
      NvLinkErrorCounter 5 2: 0
      NvLinkErrorCounter 5 3: 0
      NvLinkErrorCounter 6 0: 0
      NvLinkErrorCounter 6 1: 0
      NvLinkErrorCounter 6 2: 0
      NvLinkErrorCounter 6 3: 0
      NvLinkErrorCounter 7 0: 0
      NvLinkErrorCounter 7 1: 0
      NvLinkErrorCounter 7 2: 0
      NvLinkErrorCounter 7 3: 0
      NvLinkErrorCounter 8 0: 0
      NvLinkErrorCounter 8 1: 0
      NvLinkErrorCounter 8 2: 0
      NvLinkErrorCounter 8 3: 0
      NvLinkErrorCounter 9 0: 0
      NvLinkErrorCounter 9 1: 0
      NvLinkErrorCounter 9 2: 0
      NvLinkErrorCounter 9 3: 0
      NvLinkState 0: 1
      NvLinkState 1: 1
      NvLinkState 10: 1
      NvLinkState 11: 1
      NvLinkState 12: 1
      NvLinkState 13: 1
      NvLinkState 14: 1
      NvLinkState 15: 1
      NvLinkState 16: 1
      NvLinkState 17: 1
      NvLinkState 2: 1
      NvLinkState 3: 1
      NvLinkState 4: 1
      NvLinkState 5: 1
      NvLinkState 6: 1
      NvLinkState 7: 1
      NvLinkState 8: 1
      NvLinkState 9: 1
      PciInfo_v3: ["0000:18:00.0", 0, 24, 0, 590352606, 381751518, "00000000:18:00.0"]
      PcieReplayCounter: 0
      PcieThroughput 0: 366214
      PcieThroughput 1: 1372129
      PerformanceState: 0
      PersistenceMode: 1
      PowerManagementDefaultLimit: 700000
      PowerManagementLimit: 700000
      PowerManagementLimitConstraints: [200000, 700000]
      PowerUsage: 324171
      ProcessUtilization: NOT_SUPPORTED
      RowRemapperHistogram: [2560, 0, 0, 0, 0]
      Samples 0: 324171
      Serial: "0000000000002"
      SramEccErrorStatus: [[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0], 0]
      SupportedClocksEventReasons: 511
      SupportedClocksThrottleReasons: 511
      SupportedEventTypes: 33183
      Temperature 0: 49
      TemperatureV: [0, 49]
      TotalEnergyConsumption: 0
      UUID: "GPU-00000000-0000-0000-0000-000000000001"
      VbiosVersion: "96.00.74.00.01"
      VirtualizationMode: 0
      field 1 0: {type: 1, value: 1}
      field 138 0: {type: 3, value: 0}
      field 138 1: {type: 3, value: 0}
      field 138 10: {type: 3, value: 0}
      field 138 11: {type: 3, value: 0}
      field 138 12: {type: 3, value: 0}
      field 138 13: {type: 3, value: 0}
      field 138 14: {type: 3, value: 0}
      field 138 15: {type: 3, value: 0}
      field 138 16: {type: 3, value: 0}
      field 138 17: {type: 3, value: 0}
      field 138 2: {type: 3, value: 0}
      field 138 3: {type: 3, value: 0}
      field 138 4: {type: 3, value: 0}
      field 138 5: {type: 3, value: 0}
      field 138 6: {type: 3, value: 0}
      field 138 7: {type: 3, value: 0}
      field 138 8: {type: 3, value: 0}
      field 138 9: {type: 3, value: 0}
      field 139 0: {type: 3, value: 0}
      field 139 1: {type: 3, value: 0}
      field 139 10: {type: 3, value: 0}
      field 139 11: {type: 3, value: 0}
      field 139 12: {type: 3, value: 0}
      field 139 13: {type: 3, value: 0}
      field 139 14: {type: 3, value: 0}
      field 139 15: {type: 3, value: 0}
      field 139 16: {type: 3, value: 0}
      field 139 17: {type: 3, value: 0}
      field 139 2: {type: 3, value: 0}
      field 139 3: {type: 3, value: 0}
      field 139 4: {type: 3, value: 0}
      field 139 5: {type: 3, value: 0}
      field 139 6: {type: 3, value: 0}
      field 139 7: {type: 3, value: 0}
      field 139 8: {type: 3, value: 0}
      field 139 9: {type: 3, value: 0}
      field 161 0: {type: 3, value: 0}
      field 161 1: {type: 3, value: 0}
      field 161 10: {type: 3, value: 0}
      field 161 11: {type: 3, value: 0}
      field 161 12: {type: 3, value: 0}
      field 161 13: {type: 3, value: 0}
      field 161 14: {type: 3, value: 0}
      field 161 15: {type: 3, value: 0}
      field 161 16: {type: 3, value: 0}
      field 161 17: {type: 3, value: 0}
      field 161 2: {type: 3, value: 0}
      field 161 3: {type: 3, value: 0}
      field 161 4: {type: 3, value: 0}
      field 161 5: {type: 3, value: 0}
      field 161 6: {type: 3, value: 0}
      field 161 7: {type: 3, value: 0}
      field 161 8: {type: 3, value: 0}
      field 161 9: {type: 3, value: 0}
      field 162 0: {type: 3, value: 0}
      field 162 1: {type: 3, value: 0}
      field 162 10: {type: 3, value: 0}
      field 162 11: {type: 3, value: 0}
      field 162 12: {type: 3, value: 0}
      field 162 13: {type: 3, value: 0}
      field 162 14: {type: 3, value: 0}
      field 162 15: {type: 3, value: 0}
      field 162 16: {type: 3, value: 0}
      field 162 17: {type: 3, value: 0}
      field 162 2: {type: 3, value: 0}
      field 162 3: {type: 3, value: 0}
      field 162 4: {type: 3, value: 0}
      field 162 5: {type: 3, value: 0}
      field 162 6: {type: 3, value: 0}
      field 162 7: {type: 3, value: 0}
      field 162 8: {type: 3, value: 0}
      field 162 9: {type: 3, value: 0}
      field 163 0: {type: 3, value: 0}
      field 163 1: {type: 3, value: 0}
      field 163 10: {type: 3, value: 0}
      field 163 11: {type: 3, value: 0}
      field 163 12: {type: 3, value: 0}
      field 163 13: {type: 3, value: 0}
      field 163 14: {type: 3, value: 0}
      field 163 15: {type: 3, value: 0}
      field 163 16: {type: 3, value: 0}
      field 163 17: {type: 3, value: 0}
      field 163 2: {type: 3, value: 0}
      field 163 3: {type: 3, value: 0}
      field 163 4: {type: 3, value: 0}
      field 163 5: {type: 3, value: 0}
      field 163 6: {type: 3, value: 0}
      field 163 7: {type: 3, value: 0}
      field 163 8: {type: 3, value: 0}
      field 163 9: {type: 3, value: 0}
      field 164 0: {type: 3, value: 26562}
      field 164 1: {type: 3, value: 26562}
      field 164 10: {type: 3, value: 26562}
      field 164 11: {type: 3, value: 26562}
      field 164 12: {type: 3, value: 26562}
      field 164 13: {type: 3, value: 26562}
      field 164 14: {type: 3, value: 26562}
      field 164 15: {type: 3, value: 26562}
      field 164 16: {type: 3, value: 26562}
      field 164 17: {type: 3, value: 26562}
      field 164 2: {type: 3, value: 26562}
      field 164 3: {type: 3, value: 26562}
      field 164 4: {type: 3, value: 26562}
      field 164 5: {type: 3, value: 26562}
      field 164 6: {type: 3, value: 26562}
      field 164 7: {type: 3, value: 26562}
      field 164 8: {type: 3, value: 26562}
      field 164 9: {type: 3, value: 26562}
      field 165 0: {type: 1, value: 1}
      field 165 1: {type: 1, value: 1}
      field 165 10: {type: 1, value: 1}
      field 165 11: {type: 1, value: 1}
      field 165 12: {type: 1, value: 1}
      field 165 13: {type: 1, value: 1}
      field 165 14: {type: 1, value: 1}
      field 165 15: {type: 1, value: 1}
      field 165 16: {type: 1, value: 1}
      field 165 17: {type: 1, value: 1}
      field 165 2: {type: 1, value: 1}
      field 165 3: {type: 1, value: 1}
      field 165 4: {type: 1, value: 1}
      field 165 5: {type: 1, value: 1}
      field 165 6: {type: 1, value: 1}
      field 165 7: {type: 1, value: 1}
      field 165 8: {type: 1, value: 1}
      field 165 9: {type: 1, value: 1}
      field 166 0: {type: 3, value: 6}
      field 166 1: {type: 3, value: 6}
      field 166 10: {type: 3, value: 6}
      field 166 11: {type: 3, value: 6}
      field 166 12: {type: 3, value: 6}
      field 166 13: {type: 3, value: 6}
      field 166 14: {type: 3, value: 6}
      field 166 15: {type: 3, value: 6}
      field 166 16: {type: 3, value: 6}
      field 166 17: {type: 3, value: 6}
      field 166 2: {type: 3, value: 6}
      field 166 3: {type: 3, value: 6}
      field 166 4: {type: 3, value: 6}
      field 166 5: {type: 3, value: 6}
      field 166 6: {type: 3, value: 6}
      field 166 7: {type: 3, value: 6}
      field 166 8: {type: 3, value: 6}
      field 166 9: {type: 3, value: 6}
      field 173 0: {type: 3, value: 0}
      field 174 0: {type: 3, value: 0}
      field 175 0: {type: 3, value: 0}
      field 176 0: {type: 3, value: 0}
      field 177 0: {type: 3, value: 0}
      field 178 0: {type: 3, value: 0}
      field 179 0: {type: 3, value: 0}
      field 180 0: {type: 3, value: 0}
      field 181 0: {type: 3, value: 0}
      field 182 0: {type: 3, value: 0}
      field 183 0: {type: 3, value: 0}
      field 185 0: {type: 1, value: 324171}
      field 186 0: {type: 1, value: 324171}
      field 193 0: {type: 5, value: -8}
      field 194 0: {type: 5, value: -2}
      field 195 0: {type: 5, value: 0}
      field 196 0: {type: 5, value: 0}
      field 2 0: {type: 3, value: 1}
      field 230 0: {type: 1, value: 0}
      field 269 0: {type: 3, value: 0}
      field 270 0: {type: 3, value: 0}
      field 271 0: {type: 3, value: 0}
      field 3 0: {type: 3, value: 0}
      field 4 0: {type: 3, value: 0}
      field 5 0: {type: 3, value: 0}
      field 6 0: {type: 3, value: 0}
      field 74 0: {type: 3, value: 0}
      field 75 0: {type: 3, value: 0}
      field 76 0: {type: 3, value: 0}
      field 77 0: {type: 3, value: 0}
      field 78 0: {type: 3, value: 0}
      field 79 0: {type: 3, value: 0}
      field 80 0: {type: 3, value: 0}
      field 81 0: {type: 3, value: 0}
      field 82 0: {type: 1, value: 51}
      field 83 0: {type: 3, value: 0}
      field 91 0: {type: 1, value: 18}
      field 94 0: {type: 3, value: 0}
      field 95 0: {type: 3, value: 0}
      gpm 1: 45.71428571428571
      gpm 10: 22.857142857142854
      gpm 11: 0.4571428571428571
      gpm 12: 5.485714285714285
      gpm 13: 2.2857142857142856
      gpm 2: 41.14285714285714
      gpm 20: 366.71428571428567
      gpm 21: 1373.4285714285713
      gpm 3: 18.285714285714285
      gpm 5: 27.428571428571423
    processes:
      []
    slices:
      - instance: 2
        compute_instance: 0
        answers:
          Attributes_v2: [60, 3, 3, 0, 3, 0, 3, 3, 40448]
          BAR1MemoryInfo: [51539607552, 51537510400, 2097152]
          ComputeInstanceId: 0
          GpuInstanceId: 2
          Memory: [42412802048, 0, 32212254720]
          Name: "NVIDIA H100 80GB HBM3 MIG 3g.40gb"
          UUID: "MIG-00000000-0000-0000-0000-000000000003"
          gpm 1: 80
          gpm 10: 40
          gpm 11: 0.8
          gpm 12: 9.6
          gpm 13: 4
          gpm 2: 72
          gpm 3: 32
          gpm 5: 48
        processes:
          - pid: 21001
            lists: [compute]
            memory: 32212254720
            sm: 0
            memory_bandwidth: 0
            encoder: 0
            decoder: 0
      - instance: 3
        compute_instance: 0
        answers:
          Attributes_v2: [32, 2, 2, 0, 2, 0, 2, 2, 20096]
          BAR1MemoryInfo: [34359738368, 34357641216, 2097152]
          ComputeInstanceId: 0
          GpuInstanceId: 3
          Memory: [21072183296, 0, 12884901888]
          Name: "NVIDIA H100 80GB HBM3 MIG 2g.20gb"
          UUID: "MIG-00000000-0000-0000-0000-000000000004"
          gpm 1: 40
          gpm 10: 20
          gpm 11: 0.4
          gpm 12: 4.8
          gpm 13: 2
          gpm 2: 36
          gpm 3: 16
          gpm 5: 24
        processes:
          - pid: 21002
            lists: [compute]
            memory: 12884901888
            sm: 0
            memory_bandwidth: 0
            encoder: 0
            decoder: 0
      - instance: 9
        compute_instance: 0
        answers:
          Attributes_v2: [16, 1, 1, 0, 1, 0, 1, 1, 9984]
          BAR1MemoryInfo: [17179869184, 17177772032, 2097152]
          ComputeInstanceId: 0
          GpuInstanceId: 9
          Memory: [10468982784, 0, 2147483648]
          Name: "NVIDIA H100 80GB HBM3 MIG 1g.10gb"
          UUID: "MIG-00000000-0000-0000-0000-000000000005"
          gpm 1: 0
          gpm 10: 0
          gpm 11: 0
          gpm 12: 0
          gpm 13: 0
          gpm 2: 0
          gpm 3: 0
          gpm 5: 0
        processes:
          - pid: 21003
            lists: [compute]
            memory: 2147483648
            sm: 0
            memory_bandwidth: 0
            encoder: 0
            decoder: 0
      - instance: 10
        compute_instance: 0
        answers:
          Attributes_v2: [16, 1, 1, 0, 1, 0, 1, 1, 9984]
          BAR1MemoryInfo: [17179869184, 17177772032, 2097152]
          ComputeInstanceId: 0
          GpuInstanceId: 10
          Memory: [10468982784, 0, 0]
          Name: "NVIDIA H100 80GB HBM3 MIG 1g.10gb"
          UUID: "MIG-00000000-0000-0000-0000-000000000006"
          gpm 1: 0
          gpm 10: 0
          gpm 11: 0
          gpm 12: 0
          gpm 13: 0
          gpm 2: 0
          gpm 3: 0
          gpm 5: 0
        processes:
          []
  - answers:
      Architecture: 9
      BAR1MemoryInfo: [137438953472, 137436856320, 2097152]
      ClockInfo 0: 345
      ClockInfo 1: 345
      ClockInfo 2: 2619
      ClockInfo 3: 765
      ComputeMode: 0
      CudaComputeCapability: [9, 0]
      CurrPcieLinkGeneration: 5
      CurrPcieLinkWidth: 16
      CurrentClocksEventReasons: 0
      CurrentClocksThrottleReasons: 0
      DecoderUtilization: [0, 200000]
      EccMode: [1, 1]
      EncoderUtilization: [0, 200000]
      EnforcedPowerLimit: 700000
      GpmQueryDeviceSupport: [1]
      GpuFabricInfo: ["", 0, 0, 3]
      GpuFabricInfoV: ["", 0, 0, 3, 0, 0]
      GridLicensableFeatures_v4: [0, 0, [[0, 0, "", "", 0, [0, 0, 0, 0, 0, 0, 0]], [0, 0, "", "", 0, [0, 0, 0, 0, 0, 0, 0]], [0, 0, "", "", 0, [0, 0, 0, 0, 0, 0, 0]]]]
      JpgUtilization: [0, 200000]
      MarginTemperature: [46]
      MaxClockInfo 0: 1980
      MaxClockInfo 1: 1980
      MaxClockInfo 2: 2619
      MaxClockInfo 3: 1755
      MaxMigDeviceCount: 7
      MaxPcieLinkGeneration: 5
      MaxPcieLinkWidth: 16
      Memory: [85520809984, 502267904, 0]
      MemoryErrorCounter 0 0 2: 0
      MemoryErrorCounter 0 0 7: 0
      MemoryErrorCounter 0 1 2: 0
      MemoryErrorCounter 0 1 7: 0
      MemoryErrorCounter 1 0 2: 0
      MemoryErrorCounter 1 0 7: 0
      MemoryErrorCounter 1 1 2: 0
      MemoryErrorCounter 1 1 7: 0
      MigMode: [0, 0]
      MinorNumber: 0
      Name: "NVIDIA H100 80GB HBM3"
      NvLinkErrorCounter 0 0: 0
      NvLinkErrorCounter 0 1: 0
      NvLinkErrorCounter 0 2: 0
      NvLinkErrorCounter 0 3: 0
      NvLinkErrorCounter 1 0: 0
      NvLinkErrorCounter 1 1: 0
      NvLinkErrorCounter 1 2: 0
      NvLinkErrorCounter 1 3: 0
      NvLinkErrorCounter 10 0: 0
      NvLinkErrorCounter 10 1: 0
      NvLinkErrorCounter 10 2: 0
      NvLinkErrorCounter 10 3: 0
      NvLinkErrorCounter 11 0: 0
      NvLinkErrorCounter 11 1: 0
      NvLinkErrorCounter 11 2: 0
      NvLinkErrorCounter 11 3: 0
      NvLinkErrorCounter 12 0: 0
      NvLinkErrorCounter 12 1: 0
      NvLinkErrorCounter 12 2: 0
      NvLinkErrorCounter 12 3: 0
      NvLinkErrorCounter 13 0: 0
      NvLinkErrorCounter 13 1: 0
      NvLinkErrorCounter 13 2: 0
      NvLinkErrorCounter 13 3: 0
      NvLinkErrorCounter 14 0: 0
      NvLinkErrorCounter 14 1: 0
      NvLinkErrorCounter 14 2: 0
      NvLinkErrorCounter 14 3: 0
      NvLinkErrorCounter 15 0: 0
      NvLinkErrorCounter 15 1: 0
      NvLinkErrorCounter 15 2: 0
      NvLinkErrorCounter 15 3: 0
      NvLinkErrorCounter 16 0: 0
      NvLinkErrorCounter 16 1: 0
      NvLinkErrorCounter 16 2: 0
      NvLinkErrorCounter 16 3: 0
      NvLinkErrorCounter 17 0: 0
      NvLinkErrorCounter 17 1: 0
      NvLinkErrorCounter 17 2: 0
      NvLinkErrorCounter 17 3: 0
      NvLinkErrorCounter 2 0: 0
      NvLinkErrorCounter 2 1: 0
      NvLinkErrorCounter 2 2: 0
      NvLinkErrorCounter 2 3: 0
      NvLinkErrorCounter 3 0: 0
      NvLinkErrorCounter 3 1: 0
      NvLinkErrorCounter 3 2: 0
      NvLinkErrorCounter 3 3: 0
      NvLinkErrorCounter 4 0: 0
      NvLinkErrorCounter 4 1: 0
      NvLinkErrorCounter 4 2: 0
      NvLinkErrorCounter 4 3: 0
      NvLinkErrorCounter 5 0: 0
      NvLinkErrorCounter 5 1: 0
      NvLinkErrorCounter 5 2: 0
      NvLinkErrorCounter 5 3: 0
      NvLinkErrorCounter 6 0: 0
      NvLinkErrorCounter 6 1: 0
      NvLinkErrorCounter 6 2: 0
      NvLinkErrorCounter 6 3: 0
      NvLinkErrorCounter 7 0: 0
      NvLinkErrorCounter 7 1: 0
      NvLinkErrorCounter 7 2: 0
      NvLinkErrorCounter 7 3: 0
      NvLinkErrorCounter 8 0: 0
      NvLinkErrorCounter 8 1: 0
      NvLinkErrorCounter 8 2: 0
      NvLinkErrorCounter 8 3: 0
      NvLinkErrorCounter 9 0: 0
      NvLinkErrorCounter 9 1: 0
      NvLinkErrorCounter 9 2: 0
      NvLinkErrorCounter 9 3: 0
      NvLinkState 0: 1
      NvLinkState 1: 1
      NvLinkState 10: 1
      NvLinkState 11: 1
      NvLinkState 12: 1
      NvLinkState 13: 1
      NvLinkState 14: 1
      NvLinkState 15: 1
      NvLinkState 16: 1
      NvLinkState 17: 1
      NvLinkState 2: 1
      NvLinkState 3: 1
      NvLinkState 4: 1
      NvLinkState 5: 1
      NvLinkState 6: 1
      NvLinkState 7: 1
      NvLinkState 8: 1
      NvLinkState 9: 1
      OfaUtilization: [0, 200000]
      PciInfo_v3: ["0000:1B:00.0", 0, 27, 0, 590352606, 381751518, "00000000:1B:00.0"]
      PcieReplayCounter: 0
      PcieThroughput 0: 500
      PcieThroughput 1: 700
      PerformanceState: 0
      PersistenceMode: 1
      PowerManagementDefaultLimit: 700000
      PowerManagementLimit: 700000
      PowerManagementLimitConstraints: [200000, 700000]
      PowerUsage: 70000
      RemappedRows: [0, 0, 0, 0]
      RowRemapperHistogram: [2560, 0, 0, 0, 0]
      Samples 0: 70000
      Samples 1: 0
      Serial: "0000000000008"
      SramEccErrorStatus: [[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0], 0]
      SupportedClocksEventReasons: 511
      SupportedClocksThrottleReasons: 511
      SupportedEventTypes: 33183
      Temperature 0: 41
      TemperatureV: [0, 41]
      TotalEnergyConsumption: 0
      UUID: "GPU-00000000-0000-0000-0000-000000000007"
      UtilizationRates: [0, 0]
      VbiosVersion: "96.00.74.00.01"
      VirtualizationMode: 0
      field 1 0: {type: 1, value: 1}
      field 138 0: {type: 3, value: 0}
      field 138 1: {type: 3, value: 0}
      field 138 10: {type: 3, value: 0}
      field 138 11: {type: 3, value: 0}
      field 138 12: {type: 3, value: 0}
      field 138 13: {type: 3, value: 0}
      field 138 14: {type: 3, value: 0}
      field 138 15: {type: 3, value: 0}
      field 138 16: {type: 3, value: 0}
      field 138 17: {type: 3, value: 0}
      field 138 2: {type: 3, value: 0}
      field 138 3: {type: 3, value: 0}
      field 138 4: {type: 3, value: 0}
      field 138 5: {type: 3, value: 0}
      field 138 6: {type: 3, value: 0}
      field 138 7: {type: 3, value: 0}
      field 138 8: {type: 3, value: 0}
      field 138 9: {type: 3, value: 0}
      field 139 0: {type: 3, value: 0}
      field 139 1: {type: 3, value: 0}
      field 139 10: {type: 3, value: 0}
      field 139 11: {type: 3, value: 0}
      field 139 12: {type: 3, value: 0}
      field 139 13: {type: 3, value: 0}
      field 139 14: {type: 3, value: 0}
      field 139 15: {type: 3, value: 0}
      field 139 16: {type: 3, value: 0}
      field 139 17: {type: 3, value: 0}
      field 139 2: {type: 3, value: 0}
      field 139 3: {type: 3, value: 0}
      field 139 4: {type: 3, value: 0}
      field 139 5: {type: 3, value: 0}
      field 139 6: {type: 3, value: 0}
      field 139 7: {type: 3, value: 0}
      field 139 8: {type: 3, value: 0}
      field 139 9: {type: 3, value: 0}
      field 142 0: {type: 1, value: 0}
      field 143 0: {type: 1, value: 0}
      field 144 0: {type: 1, value: 0}
      field 145 0: {type: 1, value: 0}
      field 161 0: {type: 3, value: 0}
      field 161 1: {type: 3, value: 0}
      field 161 10: {type: 3, value: 0}
      field 161 11: {type: 3, value: 0}
      field 161 12: {type: 3, value: 0}
      field 161 13: {type: 3, value: 0}
      field 161 14: {type: 3, value: 0}
      field 161 15: {type: 3, value: 0}
      field 161 16: {type: 3, value: 0}
      field 161 17: {type: 3, value: 0}
      field 161 2: {type: 3, value: 0}
      field 161 3: {type: 3, value: 0}
      field 161 4: {type: 3, value: 0}
      field 161 5: {type: 3, value: 0}
      field 161 6: {type: 3, value: 0}
      field 161 7: {type: 3, value: 0}
      field 161 8: {type: 3, value: 0}
      field 161 9: {type: 3, value: 0}
      field 162 0: {type: 3, value: 0}
      field 162 1: {type: 3, value: 0}
      field 162 10: {type: 3, value: 0}
      field 162 11: {type: 3, value: 0}
      field 162 12: {type: 3, value: 0}
      field 162 13: {type: 3, value: 0}
      field 162 14: {type: 3, value: 0}
      field 162 15: {type: 3, value: 0}
      field 162 16: {type: 3, value: 0}
      field 162 17: {type: 3, value: 0}
      field 162 2: {type: 3, value: 0}
      field 162 3: {type: 3, value: 0}
      field 162 4: {type: 3, value: 0}
      field 162 5: {type: 3, value: 0}
      field 162 6: {type: 3, value: 0}
      field 162 7: {type: 3, value: 0}
      field 162 8: {type: 3, value: 0}
      field 162 9: {type: 3, value: 0}
      field 163 0: {type: 3, value: 0}
      field 163 1: {type: 3, value: 0}
      field 163 10: {type: 3, value: 0}
      field 163 11: {type: 3, value: 0}
      field 163 12: {type: 3, value: 0}
      field 163 13: {type: 3, value: 0}
      field 163 14: {type: 3, value: 0}
      field 163 15: {type: 3, value: 0}
      field 163 16: {type: 3, value: 0}
      field 163 17: {type: 3, value: 0}
      field 163 2: {type: 3, value: 0}
      field 163 3: {type: 3, value: 0}
      field 163 4: {type: 3, value: 0}
      field 163 5: {type: 3, value: 0}
      field 163 6: {type: 3, value: 0}
      field 163 7: {type: 3, value: 0}
      field 163 8: {type: 3, value: 0}
      field 163 9: {type: 3, value: 0}
      field 164 0: {type: 3, value: 26562}
      field 164 1: {type: 3, value: 26562}
      field 164 10: {type: 3, value: 26562}
      field 164 11: {type: 3, value: 26562}
      field 164 12: {type: 3, value: 26562}
      field 164 13: {type: 3, value: 26562}
      field 164 14: {type: 3, value: 26562}
      field 164 15: {type: 3, value: 26562}
      field 164 16: {type: 3, value: 26562}
      field 164 17: {type: 3, value: 26562}
      field 164 2: {type: 3, value: 26562}
      field 164 3: {type: 3, value: 26562}
      field 164 4: {type: 3, value: 26562}
      field 164 5: {type: 3, value: 26562}
      field 164 6: {type: 3, value: 26562}
      field 164 7: {type: 3, value: 26562}
      field 164 8: {type: 3, value: 26562}
      field 164 9: {type: 3, value: 26562}
      field 165 0: {type: 1, value: 1}
      field 165 1: {type: 1, value: 1}
      field 165 10: {type: 1, value: 1}
      field 165 11: {type: 1, value: 1}
      field 165 12: {type: 1, value: 1}
      field 165 13: {type: 1, value: 1}
      field 165 14: {type: 1, value: 1}
      field 165 15: {type: 1, value: 1}
      field 165 16: {type: 1, value: 1}
      field 165 17: {type: 1, value: 1}
      field 165 2: {type: 1, value: 1}
      field 165 3: {type: 1, value: 1}
      field 165 4: {type: 1, value: 1}
      field 165 5: {type: 1, value: 1}
      field 165 6: {type: 1, value: 1}
      field 165 7: {type: 1, value: 1}
      field 165 8: {type: 1, value: 1}
      field 165 9: {type: 1, value: 1}
      field 166 0: {type: 3, value: 6}
      field 166 1: {type: 3, value: 6}
      field 166 10: {type: 3, value: 6}
      field 166 11: {type: 3, value: 6}
      field 166 12: {type: 3, value: 6}
      field 166 13: {type: 3, value: 6}
      field 166 14: {type: 3, value: 6}
      field 166 15: {type: 3, value: 6}
      field 166 16: {type: 3, value: 6}
      field 166 17: {type: 3, value: 6}
      field 166 2: {type: 3, value: 6}
      field 166 3: {type: 3, value: 6}
      field 166 4: {type: 3, value: 6}
      field 166 5: {type: 3, value: 6}
      field 166 6: {type: 3, value: 6}
      field 166 7: {type: 3, value: 6}
      field 166 8: {type: 3, value: 6}
      field 166 9: {type: 3, value: 6}
      field 173 0: {type: 3, value: 0}
      field 174 0: {type: 3, value: 0}
      field 175 0: {type: 3, value: 0}
      field 176 0: {type: 3, value: 0}
      field 177 0: {type: 3, value: 0}
      field 178 0: {type: 3, value: 0}
      field 179 0: {type: 3, value: 0}
      field 180 0: {type: 3, value: 0}
      field 181 0: {type: 3, value: 0}
      field 182 0: {type: 3, value: 0}
      field 183 0: {type: 3, value: 0}
      field 185 0: {type: 1, value: 70000}
      field 186 0: {type: 1, value: 70000}
      field 193 0: {type: 5, value: -8}
      field 194 0: {type: 5, value: -2}
      field 195 0: {type: 5, value: 0}
      field 196 0: {type: 5, value: 0}
      field 2 0: {type: 3, value: 1}
      field 230 0: {type: 1, value: 0}
      field 269 0: {type: 3, value: 0}
      field 270 0: {type: 3, value: 0}
      field 271 0: {type: 3, value: 0}
      field 3 0: {type: 3, value: 0}
      field 4 0: {type: 3, value: 0}
      field 5 0: {type: 3, value: 0}
      field 6 0: {type: 3, value: 0}
      field 74 0: {type: 3, value: 0}
      field 75 0: {type: 3, value: 0}
      field 76 0: {type: 3, value: 0}
      field 77 0: {type: 3, value: 0}
      field 78 0: {type: 3, value: 0}
      field 79 0: {type: 3, value: 0}
      field 80 0: {type: 3, value: 0}
      field 81 0: {type: 3, value: 0}
      field 82 0: {type: 1, value: 48}
      field 83 0: {type: 3, value: 0}
      field 91 0: {type: 1, value: 18}
      field 94 0: {type: 3, value: 0}
      field 95 0: {type: 3, value: 0}
      gpm 1: 0
      gpm 10: 0
      gpm 11: 0
      gpm 12: 0
      gpm 13: 0
      gpm 2: 0
      gpm 20: 1
      gpm 21: 2
      gpm 3: 0
      gpm 5: 0
    processes:
      []
faults:
  []
units:
  []
latency:
  Architecture: 0.000001
  Attributes_v2: 0.000001
  BAR1MemoryInfo: 0.000001
  ClockInfo: 0.000000
  ComputeInstanceId: 0.000000
  ComputeMode: 0.000001
  ComputeRunningProcesses_v2: 0.000000
  Count_v2: 0.000000
  CudaComputeCapability: 0.000001
  CurrPcieLinkGeneration: 0.000000
  CurrPcieLinkWidth: 0.000000
  CurrentClocksEventReasons: 0.000001
  CurrentClocksThrottleReasons: 0.000000
  DecoderUtilization: 0.000000
  EccMode: 0.000001
  EncoderUtilization: 0.000001
  EnforcedPowerLimit: 0.000001
  FanSpeed: 0.000000
  FanSpeed_v2: 0.000000
  GpmMetricsGet: 0.000001
  GpmMigSampleGet: 0.000000
  GpmQueryDeviceSupport: 0.000001
  GpmSampleAlloc: 0.000000
  GpmSampleGet: 0.000001
  GpuFabricInfo: 0.000001
  GpuFabricInfoV: 0.000001
  GpuInstanceId: 0.000000
  GraphicsRunningProcesses_v2: 0.000000
  GridLicensableFeatures_v4: 0.000003
  HandleByIndex_v2: 0.000000
  InitWithFlags: 0.003116
  JpgUtilization: 0.000000
  MPSComputeRunningProcesses_v2: 0.000000
  MarginTemperature: 0.000001
  MaxClockInfo: 0.000000
  MaxMigDeviceCount: 0.000000
  MaxPcieLinkGeneration: 0.000001
  MaxPcieLinkWidth: 0.000001
  MemoryErrorCounter: 0.000000
  MemoryInfo_v2: 0.000000
  MigDeviceHandleByIndex: 0.000000
  MigMode: 0.000001
  MinorNumber: 0.000001
  Name: 0.000001
  NumFans: 0.000000
  NvLinkErrorCounter: 0.000000
  NvLinkState: 0.000000
  NvLinkUtilizationControl: 0.000000
  NvLinkUtilizationCounter: 0.000000
  OfaUtilization: 0.000000
  PciInfo_v3: 0.000002
  PcieReplayCounter: 0.000000
  PcieThroughput: 0.000001
  PerformanceState: 0.000000
  PersistenceMode: 0.000000
  PowerManagementDefaultLimit: 0.000000
  PowerManagementLimit: 0.000001
  PowerManagementLimitConstraints: 0.000001
  PowerUsage: 0.000001
  ProcessUtilization: 0.000000
  RemappedRows: 0.000001
  RowRemapperHistogram: 0.000001
  Samples: 0.000001
  Serial: 0.000001
  SramEccErrorStatus: 0.000002
  SupportedClocksEventReasons: 0.000001
  SupportedClocksThrottleReasons: 0.000000
  SupportedEventTypes: 0.000001
  SystemGetCudaDriverVersion: 0.000002
  SystemGetDriverVersion: 0.000014
  SystemGetNVMLVersion: 0.000001
  Temperature: 0.000000
  TemperatureThreshold: 0.000000
  TemperatureV: 0.000001
  TotalEnergyConsumption: 0.000001
  UUID: 0.000001
  UnitGetCount: 0.000000
  UtilizationRates: 0.000001
  VbiosVersion: 0.000001
  VirtualizationMode: 0.000001
  field 1: 0.000001
  field 10: 0.000000
  field 100: 0.000000
  field 101: 0.000000
  field 102: 0.000000
  field 103: 0.000000
  field 104: 0.000000
  field 105: 0.000000
  field 106: 0.000000
  field 107: 0.000000
  field 108: 0.000000
  field 109: 0.000000
  field 11: 0.000000
  field 110: 0.000000
  field 111: 0.000000
  field 112: 0.000000
  field 113: 0.000000
  field 114: 0.000000
  field 115: 0.000000
  field 116: 0.000000
  field 117: 0.000000
  field 118: 0.000000
  field 119: 0.000001
  field 12: 0.000000
  field 120: 0.000000
  field 121: 0.000000
  field 122: 0.000000
  field 123: 0.000000
  field 124: 0.000000
  field 125: 0.000000
  field 126: 0.000000
  field 127: 0.000000
  field 128: 0.000000
  field 129: 0.000000
  field 13: 0.000001
  field 130: 0.000000
  field 131: 0.000000
  field 132: 0.000000
  field 133: 0.000000
  field 134: 0.000000
  field 135: 0.000000
  field 136: 0.000000
  field 137: 0.000000
  field 138: 0.000000
  field 139: 0.000000
  field 14: 0.000000
  field 140: 0.000000
  field 141: 0.000000
  field 142: 0.000000
  field 143: 0.000000
  field 144: 0.000000
  field 145: 0.000000
  field 146: 0.000000
  field 147: 0.000000
  field 148: 0.000000
  field 149: 0.000000
  field 15: 0.000000
  field 150: 0.000000
  field 151: 0.000001
  field 152: 0.000000
  field 153: 0.000000
  field 154: 0.000000
  field 155: 0.000001
  field 156: 0.000000
  field 157: 0.000000
  field 158: 0.000000
  field 159: 0.000000
  field 16: 0.000001
  field 160: 0.000000
  field 161: 0.000000
  field 162: 0.000000
  field 163: 0.000000
  field 164: 0.000000
  field 165: 0.000000
  field 166: 0.000000
  field 167: 0.000000
  field 168: 0.000000
  field 169: 0.000000
  field 17: 0.000000
  field 170: 0.000000
  field 171: 0.000000
  field 172: 0.000000
  field 173: 0.000000
  field 174: 0.000000
  field 175: 0.000000
  field 176: 0.000000
  field 177: 0.000000
  field 178: 0.000000
  field 179: 0.000000
  field 18: 0.000000
  field 180: 0.000000
  field 181: 0.000000
  field 182: 0.000000
  field 183: 0.000000
  field 184: 0.000000
  field 185: 0.000000
  field 186: 0.000001
  field 187: 0.000000
  field 188: 0.000000
  field 189: 0.000000
  field 19: 0.000000
  field 190: 0.000000
  field 191: 0.000000
  field 192: 0.000000
  field 193: 0.000000
  field 194: 0.000000
  field 195: 0.000001
  field 196: 0.000000
  field 197: 0.000000
  field 198: 0.000000
  field 199: 0.000000
  field 2: 0.000001
  field 20: 0.000001
  field 200: 0.000000
  field 201: 0.000000
  field 202: 0.000000
  field 203: 0.000000
  field 204: 0.000000
  field 205: 0.000000
  field 206: 0.000000
  field 207: 0.000000
  field 208: 0.000000
  field 209: 0.000000
  field 21: 0.000003
  field 210: 0.000000
  field 211: 0.000000
  field 212: 0.000000
  field 213: 0.000000
  field 214: 0.000000
  field 215: 0.000000
  field 216: 0.000000
  field 217: 0.000000
  field 218: 0.000000
  field 219: 0.000000
  field 22: 0.000001
  field 220: 0.000000
  field 221: 0.000000
  field 222: 0.000000
  field 223: 0.000000
  field 224: 0.000000
  field 225: 0.000000
  field 226: 0.000000
  field 227: 0.000000
  field 228: 0.000000
  field 229: 0.000000
  field 23: 0.000000
  field 230: 0.000001
  field 231: 0.000000
  field 232: 0.000000
  field 233: 0.000000
  field 234: 0.000000
  field 235: 0.000000
  field 236: 0.000000
  field 237: 0.000000
  field 238: 0.000000
  field 239: 0.000000
  field 24: 0.000001
  field 240: 0.000000
  field 241: 0.000000
  field 242: 0.000000
  field 243: 0.000000
  field 244: 0.000000
  field 245: 0.000000
  field 246: 0.000000
  field 247: 0.000000
  field 248: 0.000000
  field 249: 0.000000
  field 25: 0.000001
  field 250: 0.000000
  field 251: 0.000000
  field 252: 0.000000
  field 253: 0.000000
  field 254: 0.000000
  field 255: 0.000000
  field 256: 0.000000
  field 257: 0.000000
  field 258: 0.000000
  field 259: 0.000000
  field 26: 0.000001
  field 260: 0.000000
  field 261: 0.000000
  field 262: 0.000001
  field 263: 0.000000
  field 264: 0.000000
  field 265: 0.000000
  field 266: 0.000000
  field 267: 0.000000
  field 268: 0.000000
  field 269: 0.000000
  field 27: 0.000000
  field 270: 0.000000
  field 271: 0.000000
  field 272: 0.000000
  field 273: 0.000000
  field 274: 0.000000
  field 275: 0.000000
  field 276: 0.000000
  field 277: 0.000000
  field 278: 0.000000
  field 279: 0.000000
  field 28: 0.000000
  field 280: 0.000000
  field 281: 0.000000
  field 282: 0.000000
  field 283: 0.000000
  field 284: 0.000000
  field 285: 0.000000
  field 286: 0.000000
  field 287: 0.000000
  field 288: 0.000000
  field 289: 0.000000
  field 29: 0.000000
  field 290: 0.000001
  field 291: 0.000000
  field 292: 0.000000
  field 293: 0.000000
  field 294: 0.000000
  field 295: 0.000000
  field 3: 0.000001
  field 30: 0.000000
  field 31: 0.000000
  field 32: 0.000000
  field 33: 0.000000
  field 34: 0.000000
  field 35: 0.000001
  field 36: 0.000000
  field 37: 0.000000
  field 38: 0.000000
  field 39: 0.000000
  field 4: 0.000001
  field 40: 0.000000
  field 41: 0.000000
  field 42: 0.000000
  field 43: 0.000000
  field 44: 0.000000
  field 45: 0.000000
  field 46: 0.000000
  field 47: 0.000000
  field 48: 0.000000
  field 49: 0.000000
  field 5: 0.000001
  field 50: 0.000000
  field 51: 0.000000
  field 52: 0.000000
  field 53: 0.000000
  field 54: 0.000000
  field 55: 0.000000
  field 56: 0.000000
  field 57: 0.000000
  field 58: 0.000000
  field 59: 0.000000
  field 6: 0.000000
  field 60: 0.000000
  field 61: 0.000000
  field 62: 0.000000
  field 63: 0.000000
  field 64: 0.000000
  field 65: 0.000000
  field 66: 0.000000
  field 67: 0.000000
  field 68: 0.000000
  field 69: 0.000000
  field 7: 0.000000
  field 70: 0.000000
  field 71: 0.000000
  field 72: 0.000000
  field 73: 0.000000
  field 74: 0.000000
  field 75: 0.000000
  field 76: 0.000000
  field 77: 0.000001
  field 78: 0.000000
  field 79: 0.000000
  field 8: 0.000001
  field 80: 0.000001
  field 81: 0.000000
  field 82: 0.000000
  field 83: 0.000000
  field 84: 0.000000
  field 85: 0.000000
  field 86: 0.000000
  field 87: 0.000000
  field 88: 0.000000
  field 89: 0.000000
  field 9: 0.000000
  field 90: 0.000000
  field 91: 0.000001
  field 92: 0.000000
  field 93: 0.000000
  field 94: 0.000000
  field 95: 0.000000
  field 96: 0.000000
  field 97: 0.000000
  field 98: 0.000000
  field 99: 0.000000

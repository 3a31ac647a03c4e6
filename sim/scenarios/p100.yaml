version: 1
description: An old host with driver 470, two P100s and an S-class unit.
driver:
  answers:
    SystemGetDriverVersion: "470.256.02"
    SystemGetNVMLVersion: "11.470.256.02"
    SystemGetCudaDriverVersion: 11040
  missing:
    - TemperatureV
    - MarginTemperature
    - GpuFabricInfoV
    - SramEccErrorStatus
    - MemoryInfo_v2
    - CurrentClocksEventReasons
    - SupportedClocksEventReasons
    - JpgUtilization
    - OfaUtilization
    - GpuFabricInfo
    - GpmQueryDeviceSupport
    - ComputeRunningProcesses_v3
    - GraphicsRunningProcesses_v3
    - MPSComputeRunningProcesses_v3
gpus:
  - card: p100
    processes:
      - {pid: 21001, memory: 15032385536, sm: {mean: 75, swing: 20, period: 60}, memory_bandwidth: 40}
  - card: p100
units:
  - answers:
      UnitGetUnitInfo: [Tesla S2050, "0", "0324000000001", "6.2"]
      UnitGetPsuInfo: [Normal, 51, 12, 612]  # amperes, volts, watts
      UnitGetFanSpeedInfo: [[[3600, 0], [3720, 0], [0, 1]], 3]  # the third fan has failed
      UnitGetTemperature 0: 24  # intake
      UnitGetTemperature 1: 41  # exhaust
      UnitGetTemperature 2: 35  # board
host:
  processes:
    - pid: 21001
      command: gmx
      uid: 1000
      cgroup: /user.slice/user-1000.slice/session-3.scope
  files:
    /etc/passwd: |
      root:x:0:0::/root:/bin/sh
      mlteam:x:1000:1000::/home/mlteam:/bin/sh
      guest:x:1001:1001::/home/guest:/bin/sh

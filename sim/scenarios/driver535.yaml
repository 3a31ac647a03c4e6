version: 1
description: An A100 under driver 535.54, whose newest process lists write wider records than its header says.
driver:
  answers:
    SystemGetDriverVersion: "535.54.03"
    SystemGetNVMLVersion: "12.535.54.03"
    SystemGetCudaDriverVersion: 12020
  wide_process_records: true
  missing:
    - TemperatureV
    - MarginTemperature
    - GpuFabricInfoV
    - SramEccErrorStatus
gpus:
  - card: a100
    answers:
      field 230: INVALID_ARGUMENT
      field 269-271: INVALID_ARGUMENT
    processes:
      - {pid: 21001, memory: 10737418240, sm: 40}
      - {pid: 21002, memory: 6442450944, sm: 25}
      - {pid: 21003, memory: 3221225472, sm: 10}
host:
  processes:
    - pid: 21001
      command: python
      uid: 1000
      cgroup: /user.slice/user-1000.slice/session-3.scope
    - pid: 21002
      command: python
      uid: 1000
      cgroup: /user.slice/user-1000.slice/session-3.scope
    - pid: 21003
      command: julia
      uid: 1001
      cgroup: /user.slice/user-1001.slice/session-4.scope
  files:
    /etc/passwd: |
      root:x:0:0::/root:/bin/sh
      mlteam:x:1000:1000::/home/mlteam:/bin/sh
      guest:x:1001:1001::/home/guest:/bin/sh

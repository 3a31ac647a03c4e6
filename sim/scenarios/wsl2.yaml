version: 1
description: A GeForce under WSL2, which knows neither a process's memory nor its share.
driver:
  answers:
    SystemGetDriverVersion: "591.44"
    SystemGetNVMLVersion: "13.591.44"
    SystemGetCudaDriverVersion: 13010
gpus:
  - card: rtx4080
    answers:
      MinorNumber: NOT_SUPPORTED
      Memory: [17171480576, 455081984, 5368709120]
      ProcessUtilization: NOT_SUPPORTED
      SupportedEventTypes: NOT_SUPPORTED
    processes:
      - {pid: 21001, memory: 18446744073709551615, sm: {mean: 60, swing: 30, period: 45}}
host:
  processes:
    - pid: 21001
      command: python
      uid: 1000
      cgroup: /
  files:
    /etc/passwd: |
      root:x:0:0::/root:/bin/sh
      mlteam:x:1000:1000::/home/mlteam:/bin/sh
      guest:x:1001:1001::/home/guest:/bin/sh

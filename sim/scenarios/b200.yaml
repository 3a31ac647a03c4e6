version: 1
description: Two B200s with NVLink 5.
driver:
  answers:
    SystemGetDriverVersion: "590.48.01"
    SystemGetNVMLVersion: "13.590.48.01"
    SystemGetCudaDriverVersion: 13010
gpus:
  - card: b200
    processes:
      - {pid: 21001, memory: 171798691840, sm: {mean: 90, swing: 8, period: 37}, memory_bandwidth: 50}
  - card: b200
host:
  processes:
    - pid: 21001
      command: python
      uid: 1000
      cgroup: /user.slice/user-1000.slice/session-3.scope
  files:
    /etc/passwd: |
      root:x:0:0::/root:/bin/sh
      mlteam:x:1000:1000::/home/mlteam:/bin/sh
      guest:x:1001:1001::/home/guest:/bin/sh

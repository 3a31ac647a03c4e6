version: 1
description: A GB10, whose GPU shares the memory of the host.
driver:
  answers:
    SystemGetDriverVersion: "580.95.05"
    SystemGetNVMLVersion: "13.580.95.05"
    SystemGetCudaDriverVersion: 13000
gpus:
  - card: gb10
    processes:
      - {pid: 21001, memory: 66571993088, sm: {mean: 70, swing: 20, period: 30}}
host:
  processes:
    - pid: 21001
      command: ollama
      cgroup: /system.slice/ollama.service
  files:
    /etc/passwd: |
      root:x:0:0::/root:/bin/sh
      mlteam:x:1000:1000::/home/mlteam:/bin/sh
      guest:x:1001:1001::/home/guest:/bin/sh
    /proc/meminfo: |
      MemTotal:       125513944 kB
      MemFree:         20971520 kB
      MemAvailable:    52428800 kB

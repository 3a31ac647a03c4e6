version: 1
description: A virtual machine with a licensed vGPU.
driver:
  answers:
    SystemGetDriverVersion: "590.48.01"
    SystemGetNVMLVersion: "13.590.48.01"
    SystemGetCudaDriverVersion: 13010
gpus:
  - card: vgpu
    processes:
      - {pid: 21001, memory: 8589934592, sm: {mean: 50, swing: 20, period: 30}}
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

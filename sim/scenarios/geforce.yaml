version: 1
description: A desktop with one GeForce, a display server, and a program that both computes and draws.
driver:
  answers:
    SystemGetDriverVersion: "590.48.01"
    SystemGetNVMLVersion: "13.590.48.01"
    SystemGetCudaDriverVersion: 13010
gpus:
  - card: rtx4080
    processes:
      - {pid: 1801, memory: 268435456, sm: 2, lists: [graphics]}
      - {pid: 21001, memory: 6442450944, sm: {mean: 60, swing: 30, period: 45}, lists: [compute, graphics]}
host:
  processes:
    - pid: 1801
      command: Xorg
      cgroup: /system.slice/gdm.service
    - pid: 21001
      command: blender
      uid: 1000
      cgroup: /user.slice/user-1000.slice/session-3.scope
  files:
    /etc/passwd: |
      root:x:0:0::/root:/bin/sh
      artist:x:1000:1000::/home/artist:/bin/sh

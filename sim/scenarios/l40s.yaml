version: 1
description: Two L40S cards, one of which transcodes video for a service.
driver:
  answers:
    SystemGetDriverVersion: "590.48.01"
    SystemGetNVMLVersion: "13.590.48.01"
    SystemGetCudaDriverVersion: 13010
gpus:
  - card: l40s
    answers:
      EncoderUtilization: [60, 200000]
      DecoderUtilization: [35, 200000]
    processes:
      - {pid: 21001, memory: 1610612736, sm: {mean: 9, swing: 3, period: 20}, encoder: 60, decoder: 35}
  - card: l40s
host:
  processes:
    - pid: 21001
      command: ffmpeg
      cgroup: /system.slice/transcoder.service
  files:
    /etc/passwd: |
      root:x:0:0::/root:/bin/sh
      mlteam:x:1000:1000::/home/mlteam:/bin/sh
      guest:x:1001:1001::/home/guest:/bin/sh

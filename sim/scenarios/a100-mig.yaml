version: 1
description: An A100 in three slices, seen without privilege. Its slices have no utilisation at all.
driver:
  answers:
    SystemGetDriverVersion: "590.48.01"
    SystemGetNVMLVersion: "13.590.48.01"
    SystemGetCudaDriverVersion: 13010
  privileged: false
gpus:
  - card: a100
    slices:
      - card: a100-3g.20gb
        instance: 2
        processes:
          - {pid: 21001, memory: 16106127360, sm: {mean: 80, swing: 10, period: 40}}
      - card: a100-1g.5gb
        instance: 7
        processes:
          - {pid: 21002, memory: 3221225472, sm: 30}
      - card: a100-1g.5gb
        instance: 8
host:
  processes:
    - pid: 21001
      command: python
      uid: 1000
      cgroup: /user.slice/user-1000.slice/session-3.scope
    - pid: 21002
      command: python
      uid: 1001
      cgroup: /user.slice/user-1001.slice/session-4.scope
  files:
    /etc/passwd: |
      root:x:0:0::/root:/bin/sh
      mlteam:x:1000:1000::/home/mlteam:/bin/sh
      guest:x:1001:1001::/home/guest:/bin/sh

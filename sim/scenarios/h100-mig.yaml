version: 1
description: An H100 in four slices, each with its own activity, beside a whole one.
driver:
  answers:
    SystemGetDriverVersion: "590.48.01"
    SystemGetNVMLVersion: "13.590.48.01"
    SystemGetCudaDriverVersion: 13010
gpus:
  - card: h100
    slices:
      - card: h100-3g.40gb
        instance: 2
        processes:
          - {pid: 21001, memory: 32212254720, sm: {mean: 80, swing: 10, period: 40}}
      - card: h100-2g.20gb
        instance: 3
        processes:
          - {pid: 21002, memory: 12884901888, sm: {mean: 40, swing: 20, period: 25}}
      - card: h100-1g.10gb
        instance: 9
        slot: 4  # slots are sparse
        processes:
          - {pid: 21003, memory: 2147483648}
      - card: h100-1g.10gb
        instance: 10
  - card: h100
host:
  processes:
    - pid: 21001
      command: python
      uid: 1000
      cgroup: /user.slice/user-1000.slice/session-3.scope
    - pid: 21002
      command: vllm
      cgroup: /kubepods.slice/kubepods-podbbce8b52_929a_317c_d26b_c2dd3aeb5181.slice/cri-containerd-ac0d792cc1adf03dbd19e7936efe0a48a3898023199b8aaaa95414ab9c805e1b.scope
    - pid: 21003
      command: jupyter-lab
      uid: 1001
      cgroup: /user.slice/user-1001.slice/session-4.scope
  files:
    /etc/passwd: |
      root:x:0:0::/root:/bin/sh
      mlteam:x:1000:1000::/home/mlteam:/bin/sh
      guest:x:1001:1001::/home/guest:/bin/sh
    /run/containerd/io.containerd.runtime.v2.task/k8s.io/ac0d792cc1adf03dbd19e7936efe0a48a3898023199b8aaaa95414ab9c805e1b/config.json: >
      {"annotations": {"io.kubernetes.cri.sandbox-namespace": "serving", "io.kubernetes.cri.sandbox-name": "chat-0",
      "io.kubernetes.cri.container-name": "vllm", "io.kubernetes.cri.image-name": "vllm-openai:0.11"}}

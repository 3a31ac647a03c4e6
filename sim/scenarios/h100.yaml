version: 1
description: Eight H100s with NVLink, shared by Slurm jobs, pods, a container and a user.
driver:
  answers:
    SystemGetDriverVersion: "590.48.01"
    SystemGetNVMLVersion: "13.590.48.01"
    SystemGetCudaDriverVersion: 13010
gpus:
  - card: h100  # a training job on three GPUs
    processes:
      - {pid: 21001, memory: 76235669504, sm: {mean: 94, swing: 5, period: 37}, memory_bandwidth: 52}
  - card: h100
    processes:
      - {pid: 21002, memory: 76235669504, sm: {mean: 93, swing: 5, period: 37, phase: 0.1}, memory_bandwidth: 51}
  - card: h100
    processes:
      - {pid: 21003, memory: 76235669504, sm: {mean: 94, swing: 5, period: 37, phase: 0.2}, memory_bandwidth: 52}
  - card: h100  # allocated to a job that runs nothing on it
  - card: h100  # two pods that share it
    processes:
      - {pid: 31001, memory: 42949672960, sm: {mean: 55, swing: 15, period: 90}, memory_bandwidth: 30}
      - {pid: 31002, memory: 19327352832, sm: {mean: 18, swing: 8, period: 50}, memory_bandwidth: 10}
  - card: h100  # a container that waits for data now and then
    processes:
      - {pid: 41001, memory: 25769803776, sm: {steps: [85, 85, 85, 10], every: 6}, memory_bandwidth: 35}
  - card: h100  # a forgotten notebook
    processes:
      - {pid: 51001, memory: 12884901888}
  - card: h100  # free
host:
  processes:
    - pid: 21001
      command: python
      uid: 1000
      cgroup: /system.slice/slurmstepd.scope/job_4211/step_batch/user/task_0
      environment: [SLURM_JOB_ID=4211, SLURM_JOB_ACCOUNT=language, "SLURM_JOB_GPUS=0,1,2"]
    - pid: 21002
      command: python
      uid: 1000
      cgroup: /system.slice/slurmstepd.scope/job_4211/step_batch/user/task_0
      environment: [SLURM_JOB_ID=4211, SLURM_JOB_ACCOUNT=language, "SLURM_JOB_GPUS=0,1,2"]
    - pid: 21003
      command: python
      uid: 1000
      cgroup: /system.slice/slurmstepd.scope/job_4211/step_batch/user/task_0
      environment: [SLURM_JOB_ID=4211, SLURM_JOB_ACCOUNT=language, "SLURM_JOB_GPUS=0,1,2"]
    - pid: 22001
      command: bash
      uid: 1001
      cgroup: /system.slice/slurmstepd.scope/job_4230/step_batch/user/task_0
      environment: [SLURM_JOB_ID=4230, SLURM_JOB_ACCOUNT=chemistry, SLURM_JOB_GPUS=3]
    - pid: 31001
      command: vllm
      cgroup: /kubepods.slice/kubepods-podbbce8b52_929a_317c_d26b_c2dd3aeb5181.slice/cri-containerd-ac0d792cc1adf03dbd19e7936efe0a48a3898023199b8aaaa95414ab9c805e1b.scope
    - pid: 31002
      command: tritonserver
      cgroup: /kubepods.slice/kubepods-pod6a15f898_9bfe_cc9e_501c_87b2a5e94494.slice/cri-containerd-26149ac64a37cb134f222add85559244f164d220de2e7d4230548da2049aeaa9.scope
    - pid: 41001
      command: python
      cgroup: /system.slice/docker-4ec108ab9113271d0721e68acd45087bed10aebcd3779f11d03648615b1f8cc1.scope
    - pid: 51001
      command: jupyter-lab
      uid: 1002
      cgroup: /user.slice/user-1002.slice/session-5.scope
  files:
    /etc/passwd: |
      root:x:0:0::/root:/bin/sh
      mlteam:x:1000:1000::/home/mlteam:/bin/sh
      chemlab:x:1001:1001::/home/chemlab:/bin/sh
      guest:x:1002:1002::/home/guest:/bin/sh
    /run/containerd/io.containerd.runtime.v2.task/k8s.io/ac0d792cc1adf03dbd19e7936efe0a48a3898023199b8aaaa95414ab9c805e1b/config.json: >
      {"annotations": {"io.kubernetes.cri.sandbox-namespace": "serving", "io.kubernetes.cri.sandbox-name": "chat-0",
      "io.kubernetes.cri.container-name": "vllm", "io.kubernetes.cri.image-name": "vllm-openai:0.11"}}
    /run/containerd/io.containerd.runtime.v2.task/k8s.io/26149ac64a37cb134f222add85559244f164d220de2e7d4230548da2049aeaa9/config.json: >
      {"annotations": {"io.kubernetes.cri.sandbox-namespace": "search", "io.kubernetes.cri.sandbox-name": "embed-0",
      "io.kubernetes.cri.container-name": "triton", "io.kubernetes.cri.image-name": "tritonserver:25.10"}}
    /var/lib/docker/containers/4ec108ab9113271d0721e68acd45087bed10aebcd3779f11d03648615b1f8cc1/config.v2.json: >
      {"Name": "/finetune", "Config": {"Image": "pytorch:2.9"}}

# A 3g.20gb slice of an A100.
answers:
  Name: NVIDIA A100-SXM4-40GB MIG 3g.20gb
  Attributes_v2: [42, 3, 3, 0, 3, 0, 3, 3, 20096]
  Memory: [21072183296, 0, {processes_plus: 0}]  # 20096 MiB, 0 reserved
  BAR1MemoryInfo: [51539607552, 51537510400, 2097152]

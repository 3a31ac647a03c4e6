# A 1g.5gb slice of an A100.
answers:
  Name: NVIDIA A100-SXM4-40GB MIG 1g.5gb
  Attributes_v2: [14, 1, 1, 0, 1, 0, 1, 1, 4864]
  Memory: [5100273664, 0, {processes_plus: 0}]  # 4864 MiB, 0 reserved
  BAR1MemoryInfo: [17179869184, 17177772032, 2097152]

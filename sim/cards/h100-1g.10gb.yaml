# A 1g.10gb slice of an H100.
answers:
  Name: NVIDIA H100 80GB HBM3 MIG 1g.10gb
  Attributes_v2: [16, 1, 1, 0, 1, 0, 1, 1, 9984]
  Memory: [10468982784, 0, {processes_plus: 0}]  # 9984 MiB, 0 reserved
  BAR1MemoryInfo: [17179869184, 17177772032, 2097152]
  gpm 1: {idle: 0, busy: 100}  # graphics
  gpm 2: {idle: 0, busy: 90}  # SM
  gpm 3: {idle: 0, busy: 40}  # occupancy
  gpm 5: {idle: 0, busy: 60}  # tensor
  gpm 4: {idle: 0, busy: 8}  # integer
  gpm 6: {idle: 0, busy: 2}  # DFMA tensor
  gpm 7: {idle: 0, busy: 55}  # HMMA tensor
  gpm 9: {idle: 0, busy: 3}  # IMMA tensor
  gpm 10: {idle: 0, busy: 50}  # DRAM
  gpm 11: {idle: 0, busy: 1}  # FP64
  gpm 12: {idle: 0, busy: 12}  # FP32
  gpm 13: {idle: 0, busy: 5}  # FP16

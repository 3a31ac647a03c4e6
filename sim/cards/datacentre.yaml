# Error correction from Ampere on.
like: modern
answers:
  Brand: 14
  InforomVersion 1: "7.16"  # ECC
  EccMode: [1, 1]
  field 1-2: 1  # ECC is on, and stays on
  field 3-6: 0  # ECC sums
  MemoryErrorCounter 0-1 0-1 2: 0  # DRAM
  MemoryErrorCounter 0-1 0-1 7: 0  # SRAM
  SramEccErrorStatus: [[], 0]
  field 142-145: 0  # remapped rows
  RemappedRows: [0, 0, 0, 0]
  SupportedEventTypes: 33183  # also ECC, MIG changes and recovery actions

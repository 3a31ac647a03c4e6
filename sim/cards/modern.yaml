# What cards from Turing on add, with a current driver.
like: base
answers:
  JpgUtilization: [0, 200000]
  OfaUtilization: [0, 200000]
  field 173-183: 0  # PCIe errors
  field 230: 0  # recovery action
  field 269-271: 0  # nanoseconds of thermal and power-brake throttling

/* The kernel maps a program in runs of 64 KiB. With what each round uses lying together, megabytes less stay resident,
   and a round that starts with cold caches misses fewer pages. A name that no longer exists is ignored. */
SECTIONS {
  .text.rounds : {
    INCLUDE hot_code.ld
    *libdeflate.a:*(.text)
  }
} INSERT BEFORE .text;

SECTIONS {
  .rodata.rounds : {
    *libbase.a:*(.rodata .rodata.*)
    *libmodel.a:*(.rodata .rodata.*)
    *libprobe.a:*(.rodata .rodata.*)
    *libagent.a:*(.rodata .rodata.*)
    *libledger.a:*(.rodata .rodata.*)
    *libhealth.a:*(.rodata .rodata.*)
    *libowners.a:*(.rodata .rodata.*)
    *libexport.a:*(.rodata .rodata.*)
    *libserve.a:*(.rodata .rodata.*)
    *libnet.a:*(.rodata .rodata.*)
    *libnvml.a:*(.rodata .rodata.*)
    *libdeflate.a:*(.rodata .rodata.*)
    *libstdc++.a:*(.rodata .rodata.*)
  }
} INSERT BEFORE .rodata;

/* The kernel maps a program in runs of 64 KiB. With what each round uses lying together, megabytes less stay resident,
   and a round that starts with cold caches misses fewer pages. A name that no longer exists is ignored. */
SECTIONS {
  .text.rounds : {
    INCLUDE hot_code.ld
    *libdeflate.a:*(.text)
    /* The threads' loops, which are called once and so are not in that list. */
    *(.text._ZNSt6thread11_State_impl*6_M_runEv .text._ZN8gpumeter5serve* .text._ZN8gpumeter5probe4mainEv)
    *(.text._ZN8gpumeter*Lookup*5serve* .text._ZN8gpumeter5Alarm* .text._ZN5boost4asio6detail9scheduler3run*)
    *(.text._ZN8gpumeter5probe7Sweeper* .text._ZZN8gpumeter6owners6Poller*)
    *libbase.a:footprint*(.text .text.*)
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
} INSERT AFTER .rodata;

/* The loader writes to every page of these tables, so each process has its own copy. The probe gives its copy up. */
SECTIONS {
  .data.rel.ro.openssl : ALIGN(CONSTANT(MAXPAGESIZE)) {
    openssl_tables_start = .;
    *libcrypto.a:*(.data.rel.ro .data.rel.ro.*)
    *libssl.a:*(.data.rel.ro .data.rel.ro.*)
    . = ALIGN(CONSTANT(MAXPAGESIZE));
    openssl_tables_end = .;
  }
} INSERT BEFORE .data.rel.ro;

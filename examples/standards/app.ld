ENTRY(reset_handler)
SECTIONS {
    .text 0x08000000 : { KEEP(*(.vectors)) *(.text*) *(.rodata*) . = ALIGN(4); }
    data_image = .;
    .data 0x20000000 : AT(data_image) { data_start = .; *(.data*) data_end = .; }
    .bss (NOLOAD) : { bss_start = .; *(.bss*) bss_end = .; }
    end = .; /* the C library's heap starts here */
    stack_top = 0x20040000;
    /DISCARD/ : { *(.ARM.exidx*) }
}

/* The kernel packs a module's code in the order of its sections, and keeps what only starts it elsewhere. */
SECTIONS {
    . = 0xffffffffc0a00000;
    .text : { *(.text .text.*) }
    . = 0xffffffffc0b00000;
    .init.text : { *(.init.text) }
    . = ALIGN(0x1000);
    .notes : { *(.note.*) }
    .rodata : { *(.rodata .rodata.*) }
    .modinfo : { *(.modinfo) }
}

/* As in Linux: _text is the start of the image, and on arm64 a header lies between it and _stext. */
SECTIONS {
    . = KERNEL_BASE;
    .text : {
        _text = .;
        . += HEADER_BYTES;
        _stext = .;
        *(.text .text.*)
        _etext = .;
    }
    . = ALIGN(0x10000);
    .rodata : { *(.rodata .rodata.*) }
    .notes : { *(.note.*) }
    .dynsym : { *(.dynsym) }
    .dynstr : { *(.dynstr) }
    . = ALIGN(0x10000);
    .init.text : { *(.init.text) }
    . = ALIGN(0x10000);
    .init.data : { *(.init.data) }
    .data : { *(.data) }
    .bss : { *(.bss) }
}

/* Some code goes into a second executable segment, behind zeros that take no room in the file. */
SECTIONS {
    .zeros (NOLOAD) : { . += 0x300000; }
    .far_text 0x500000 : { *(.text.hash_word .text.add_word .text.partition .text.write_word) }
} INSERT AFTER .bss;

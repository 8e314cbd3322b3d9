// Addresses that have several names, or a name that must not be used.
volatile int sink;

// One function under an internal name and a public one, as in a C library.
int __impl_reserve(int size) {
    return sink += size;
}
int reserve(int size) __attribute__((weak, alias("__impl_reserve")));
int __GI_reserve(int size) __attribute__((visibility("hidden"), alias("__impl_reserve")));

// The linker folds these two into one.
int count_apples(int crates) {
    return crates * 37 + sink;
}
int weigh_letters(int sacks) {
    return sacks * 37 + sink;
}

// Never mangled, though they look like C++.
int templated(int value) __asm__("ns::f<int>(int) const");
int templated(int value) {
    return value - sink;
}

// Code without a size, and data among the code.
__asm__(".section .text.by_hand, \"axR\"\n"
        ".globl unsized, sized, table_in_text, last_sized\n"
        ".type unsized, @function\n"
        "unsized: .fill 32, 1, 0x90\n"
        ".type sized, @function\n"
        "sized: .fill 32, 1, 0x90\n"
        ".size sized, 16\n"
        ".type table_in_text, @object\n"
        "table_in_text: .fill 32, 1, 0\n"
        ".size table_in_text, 32\n"
        ".type last_sized, @function\n"
        "last_sized: ret\n"
        ".size last_sized, 1\n");

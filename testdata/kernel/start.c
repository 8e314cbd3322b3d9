// What a kernel frees once it has started.
__attribute__((section(".init.data"))) int boot_count = 1;

__attribute__((section(".init.text"))) void start_kernel(void) {
    boot_count++;
}

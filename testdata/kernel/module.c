// Every section of a module starts at 0, so all these share an address until the kernel lays them out.
__attribute__((section(".modinfo"), used)) static const char license[] = "license=GPL";

__attribute__((section(".gnu.linkonce.this_module"))) char __this_module[64] = "word_count";

int module_statistics[1024];

__attribute__((section(".init.text"))) int init_module(void) {
    return module_statistics[1]++;
}

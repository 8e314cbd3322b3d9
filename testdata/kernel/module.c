// Every section of a module starts at 0, so these three share an address until the kernel lays them out.
__attribute__((section(".modinfo"), used)) static const char license[] = "license=GPL";

int module_statistics[1024];

__attribute__((section(".init.text"))) int init_module(void) {
    return module_statistics[1]++;
}

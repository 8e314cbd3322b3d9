// The linker drops this function. Its debug information stays, moved to address 0, from where
// it is long enough to cover all the code that is left.
#define TEN(x) x x x x x x x x x x

volatile long counter;

void never_called(void) {
    TEN(TEN(TEN(counter += 3;)))
}

# shellcheck shell=bash
# The tour: a stripped program is profiled, and psym finds its names in a folder of debug files.

show() {
    echo "\$ $*"
    "$@"
}

# The leaves with the most samples, from folded stacks.
hottest_frames() {
    awk '{ weight = $NF; sub(/ [^ ]*$/, ""); sub(/.*;/, ""); sum[$0] += weight; total += weight }
         END { for (frame in sum) printf "  %5.1f%%  %s\n", 100 * sum[frame] / total, frame }' | sort -rn | sed -n 1,8p
}

dev_run() {
    install_for_example
    build release
    local psym=build/release/psym example=build/example

    step "Profiling a stripped program with gperftools"
    mkdir -p $example/symbols
    cc -O2 -g -Wl,--build-id testdata/words/*.c -o $example/symbols/words
    strip $example/symbols/words -o $example/words
    CPUPROFILE=$example/cpu.prof CPUPROFILE_FREQUENCY=1000 LD_PRELOAD=libprofiler.so.0 $example/words 2000 >/dev/null

    step "Before"
    $psym -q -symbolize=none --format folded $example/cpu.prof | hottest_frames

    step "Symbolizing"
    show $psym --binary-path $example/symbols $example/cpu.prof -o $example/cpu.pb.gz

    step "After"
    $psym -q -symbolize=none --format folded $example/cpu.pb.gz | hottest_frames

    printf '\npsym is %s. To install it: sudo meson install -C build/release\n' $psym
}

# shellcheck shell=bash
# The benchmarks of docs/performance.md. Nothing else should run meanwhile.

# run_benchmark NAME [ARGUMENT...]
run_benchmark() {
    PYTHONPATH=tests /usr/bin/python3 -B "bench/$1.py" build/release/psym "${@:2}"
}

dev_bench() {
    local tool status=0
    for tool in micromamba cargo; do
        command -v $tool >/dev/null || fail "the peers are fetched and built with $tool, which is not installed"
    done
    install_for_benchmarks
    build release
    bench/setup
    if (($#)); then
        [[ -e bench/$1.py ]] || fail "there is no benchmark bench/$1.py"
        run_benchmark "$@"
        return
    fi
    step "From files"
    run_benchmark compare || status=1
    step "From the store"
    run_benchmark compare --store || status=1
    step "Other commands, inputs and formats"
    run_benchmark wide || status=1
    ((status == 0)) || fail "a target is missed"
}

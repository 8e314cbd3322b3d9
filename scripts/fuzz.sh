# shellcheck shell=bash
# A fuzzer is tests/fuzz/NAME_fuzz.c. It starts from the inputs that once broke it, kept in
# tests/fuzz/corpus/NAME, and from what `tests/fuzz/NAME_seeds.sh FIXTURES FOLDER` makes of the fixtures.

fuzzer_names() {
    find tests/fuzz -name '*_fuzz.c' -printf '%f\n' | sed 's/_fuzz\.c$//' | sort
}

# run_fuzzer NAME FOLDER [LIBFUZZER_OPTION...]: FOLDER gets the seeds, and the inputs worth going on from.
run_fuzzer() {
    local name=$1 folders=("$2") log=build/sanitized/$1-fuzz.log
    [[ -e tests/fuzz/${name}_fuzz.c ]] || fail "no fuzzer is called $name; there are: $(fuzzer_names | xargs)"
    mkdir -p "$2"
    [[ ! -e tests/fuzz/${name}_seeds.sh ]] || "tests/fuzz/${name}_seeds.sh" "$PWD/build/release/testdata" "$PWD/$2"
    [[ ! -d tests/fuzz/corpus/$name ]] || folders+=("tests/fuzz/corpus/$name")
    "build/sanitized/tests/fuzz/${name}_fuzz" -timeout=10 -rss_limit_mb=4096 -artifact_prefix="build/sanitized/$name-" \
        "${@:3}" "${folders[@]}" >"$log" 2>&1 ||
        fail "$(tail -n 80 "$log")"$'\n'"$name failed. Once that is fixed, keep the input in tests/fuzz/corpus/$name."
    echo "$name: $(tail -n 1 "$log")"
}

replay_fuzz_corpus() {
    step "Replaying the fuzzers' seeds and findings"
    local name
    for name in $(fuzzer_names); do
        run_fuzzer "$name" "build/sanitized/seeds/$name" -runs=0
    done
}

dev_fuzz() {
    install_everything
    build_release
    build_sanitized
    local name names=("$@")
    (($#)) || mapfile -t names < <(fuzzer_names)
    for name in "${names[@]}"; do
        step "Fuzzing $name"
        run_fuzzer "$name" "build/sanitized/corpus/$name" -max_total_time="${FUZZ_SECONDS:-300}"
    done
}

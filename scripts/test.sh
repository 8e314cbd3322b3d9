# shellcheck shell=bash

# end_to_end BUILD [PYTEST_ARGUMENT...]. The system's Python is the one that apt installs pytest for.
end_to_end() {
    PSYM_UNDER_TEST=build/$1/psym PSYM_FIXTURES=build/release/testdata /usr/bin/python3 -m pytest "${@:2}"
}

test_build() {
    step "Testing build/$1"
    meson test -C "build/$1" --no-rebuild --print-errorlogs --timeout-multiplier 4
    end_to_end "$1" --quiet --numprocesses "$(nproc)"
}

dev_test() {
    install_everything
    build_release
    if (($#)); then
        end_to_end release "$@"
        return
    fi
    run_linters
    test_readme
    test_build release

    step "Testing the packages, the manual page, the completions and the action"
    end_to_end release --quiet tests/install

    build_sanitized
    test_build sanitized
    replay_fuzz_corpus

    if command -v micromamba >/dev/null; then
        build_with_recent_libdwarf
        test_build recent-libdwarf
    else
        echo "dev: micromamba is not installed, so only the system's libdwarf was tested"
    fi
    step "All passed"
}

# shellcheck shell=bash

# The folders of src/, lowest first. Each includes only from itself and from those before it.
include_order=(base object symbols store binary profile mapping search ingest placement resolve report)

check_include_direction() {
    local folder allowed='profile\.pb-c\.h' faults=0
    for folder in src/*/; do
        [[ " ${include_order[*]} " == *" $(basename "$folder") "* ]] || fail "$folder is not in include_order"
    done
    for folder in "${include_order[@]}"; do
        allowed+="|$folder/"
        if grep -rsn '^#include "' "src/$folder" | grep -vE "#include \"($allowed)"; then
            faults=1
        fi
    done
    ((faults == 0)) || fail "these includes point against the order ${include_order[*]}"
}

# Needs build/release, for its compilation database and generated headers.
run_linters() {
    step "Linting"
    check_include_direction
    shellcheck --external-sources dev .ci/run bench/setup build/release/cmd/psym/generate/psym
    find packaging scripts tests testdata -name '*.sh' -exec shellcheck {} +
    find cmd src tests testdata \( -name '*.[ch]' -o -name '*.cc' \) -exec clang-format --dry-run --Werror {} +
    flake8
    /usr/bin/python3 -m mypy
    {
        find cmd src tests -name '*.c' -print0 | xargs -0 -n 4 -P "$(nproc)" clang-tidy --quiet -p build/release
        find testdata \( -name '*.c' -o -name '*.cc' \) -print0 | xargs -0 -I FILE clang-tidy --quiet FILE -- -DGO=120
    } 2>&1 | sed '/ generated\.$/d'
}

dev_lint() {
    install_everything
    build_release
    run_linters
}

#!/usr/bin/env bash
# The step of action.yml that runs psym. Its exit status is psym's.
set -euo pipefail
shopt -s globstar nullglob
IFS=$'\n'

options=()
profiles=()

# add_option NAME LINES: the option once for each line.
add_option() {
    local line
    while read -r line; do
        [[ -z $line ]] || options+=("$1" "$line")
    done <<<"$2"
}

add_profiles() {
    local path before=${#profiles[@]}
    for path in $1; do
        [[ ! -f $path ]] || profiles+=("$path")
    done
    ((${#profiles[@]} > before)) && return
    echo "psym: no profile matches $1" >&2
    exit 2
}

while read -r pattern; do
    [[ -z $pattern ]] || add_profiles "$pattern"
done <<<"$INPUT_PROFILES"
add_option --binary-path "$INPUT_BINARY_PATH"
add_option --store "$INPUT_STORE"
add_option --min-coverage "$INPUT_MIN_COVERAGE"
add_option --require "$INPUT_REQUIRE"

"${INPUT_PSYM:-$GITHUB_ACTION_PATH/build/release/psym}" "${options[@]}" --output-dir "$INPUT_OUTPUT_DIR" \
    --report - --report-format markdown -- "${profiles[@]}" >>"$GITHUB_STEP_SUMMARY"

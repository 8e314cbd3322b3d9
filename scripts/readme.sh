# shellcheck shell=bash

# Runs the README's commands as they stand, but for ./dev test. What it installs goes to a scratch folder.
test_readme() {
    step "Running the README's commands"
    local root=$PWD/build/readme commands
    commands=$(awk '/^```/ { inside = $0 == "```sh"; next } inside && !/^\.\/dev test/' README.md)
    [[ $commands == *"psym "* ]] || fail "the README shows no psym command"
    rm -rf "$root" build/example
    DESTDIR=$root PATH=$root/usr/local/bin:$PATH bash -euo pipefail -c "${commands//sudo /}" >build/readme.log 2>&1 ||
        fail "$(tail -n 20 build/readme.log)"
    build/release/psym -q -symbolize=none --format folded build/example/cpu.pb.gz | grep ';main;.*;hash_word' >/dev/null ||
        fail "the README's last command leaves the example without names"
}

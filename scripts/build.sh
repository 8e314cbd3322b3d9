# shellcheck shell=bash
# The builds of psym, each in a folder below build/.

# build NAME [MESON_OPTION...]
build() {
    local folder=build/$1 again=()
    step "Building $folder"
    [[ -e $folder/build.ninja ]] && again=(--reconfigure)
    mkdir -p "$folder"
    meson setup "${again[@]}" "$folder" "${@:2}" >"$folder/setup.log" || fail "$(tail -n 20 "$folder/setup.log")"
    ninja -C "$folder" >"$folder/ninja.log" || fail "$(grep -v '^\[' "$folder/ninja.log")"
}

# The only build with fixtures: the others are tested over these.
build_release() {
    build release -Dwerror=true -Dtests=true -Dfixtures=true
}

build_sanitized() {
    CC=clang build sanitized -Dwerror=true -Dtests=true -Dfuzzers=true -Doptimization=1 -Ddebug=true \
        -Db_sanitize=address,undefined -Db_lundef=false -Dc_args=-fno-sanitize-recover=all
}

# Debian 12's libdwarf is from 2021. Other systems have the later API, which conda-forge supplies here.
build_with_recent_libdwarf() {
    local prefix=$PWD/build/conda/libdwarf
    if [[ ! -e $prefix/lib/pkgconfig/libdwarf.pc ]]; then
        step "Fetching a recent libdwarf"
        micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge libdwarf-dev
    fi
    build recent-libdwarf -Dwerror=true -Dtests=true -Dpkg_config_path="$prefix/lib/pkgconfig"
}

dev_build() {
    install_for_build
    build release
}

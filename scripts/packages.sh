# shellcheck shell=bash
# The Debian and Ubuntu packages that each job needs. Where releases differ, a|b takes the first that exists.

build_packages=(
    gcc libc6-dev meson ninja-build pkg-config protobuf-c-compiler
    libdwarf-dev libelf-dev libiberty-dev libisal-dev libjson-c-dev liblzma-dev libpcre2-dev
    libprotobuf-c-dev libxxhash-dev libzstd-dev zlib1g-dev libdebuginfod-dev
)
example_packages=(libc6-dbg libgoogle-perftools-dev)
packaging_packages=(git dpkg-dev make nasm xz-utils)
lint_packages=(clang-format clang-tidy flake8 shellcheck python3-mypy)
fixture_packages=(g++ clang lld mold 'binutils-gold|binutils' llvm rustc golang-go dwz elfutils xz-utils zstd)
test_packages=(
    libcmocka-dev 'libclang-rt-dev|clang' python3-pytest python3-pytest-xdist
    libgoogle-perftools-dev libjemalloc-dev 'linux-perf|linux-tools-generic'
    debuginfod libc6-dbg nodejs strace iproute2 cmark-gfm
    parallel bash-completion zsh fish man-db python3-yaml
)
bench_packages=(
    binutils elfutils clang lld llvm googletest libjemalloc-dev libgoogle-perftools-dev 'linux-perf|linux-tools-generic'
    python3-psutil python3-matplotlib
)

is_installed() {
    [[ -n $1 && $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
}

first_available() {
    local name
    for name in ${1//|/ }; do
        if [[ $(LC_ALL=C apt-cache policy "$name") =~ Candidate:\ [0-9] ]]; then
            echo "$name"
            return
        fi
    done
}

apt_get() {
    local sudo=()
    ((EUID == 0)) || sudo=(sudo)
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@"
}

install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "dev: without apt, nothing is installed for you. If a step fails, install your system's equivalents of:"
        echo "${@%%|*}" | fold -s
        return
    fi
    local choices name missing=() wanted=()
    for choices; do
        name=${choices%%|*}
        is_installed "$name" || is_installed "$(first_available "$choices")" || missing+=("$choices")
    done
    ((${#missing[@]})) || return 0

    apt_get update
    for choices in "${missing[@]}"; do
        name=$(first_available "$choices")
        wanted+=("${name:-${choices%%|*}}")
    done
    step "Installing ${wanted[*]}"
    apt_get install --yes --no-install-recommends "${wanted[@]}" >/dev/null
}

install_everything() {
    install_packages "${build_packages[@]}" "${lint_packages[@]}" "${fixture_packages[@]}" "${test_packages[@]}" \
        "${packaging_packages[@]}"
}

install_for_build() {
    install_packages "${build_packages[@]}"
}

install_for_packaging() {
    install_packages "${build_packages[@]}" "${packaging_packages[@]}"
}

install_for_example() {
    install_packages "${build_packages[@]}" "${example_packages[@]}"
}

install_for_benchmarks() {
    install_packages "${build_packages[@]}" "${bench_packages[@]}"
}

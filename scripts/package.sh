# shellcheck shell=bash
# What a release consists of, made in build/packages.

packages=build/packages

# `meson dist` takes the last commit, not the working tree.
package_source() {
    step "Making the source archive"
    local allow_dirty  # Meson 0.61 lacks the option, and allows it anyway.
    allow_dirty=$(meson dist --help | sed -n 's/^  \(--allow-dirty\).*/\1/p')
    meson dist -C build/deb --no-tests ${allow_dirty:+"$allow_dirty"} >build/deb/dist.log || fail "$(cat build/deb/dist.log)"
    cp "build/deb/meson-dist/psym-$1.tar.xz" $packages
}

# dpkg-shlibdeps works only in a folder that looks like a source package's.
library_dependencies() (
    cd build/deb || exit
    echo 'Source: psym' >debian/control
    dpkg-shlibdeps -O "$1" | sed 's/^shlibs:Depends=//'
)

package_deb() {
    step "Making the .deb"
    local root=$PWD/build/deb/debian/psym depends
    rm -rf "$root"
    meson install -C build/deb --quiet --no-rebuild --strip --destdir "$root"
    # Debian's zsh does not look in /usr/share/zsh/site-functions.
    mv "$root"/usr/share/zsh/{site-functions,vendor-completions}
    mv "$root"/usr/share/doc/psym/{LICENSE,copyright}
    gzip -9n "$root/usr/share/man/man1/psym.1"
    mkdir "$root/DEBIAN"
    depends=$(library_dependencies "$root/usr/bin/psym")
    cat - packaging/control >"$root/DEBIAN/control" <<TEXT
Package: psym
Version: $1
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEBFULLNAME:-$(git log -1 --format=%an)} <${DEBEMAIL:-$(git log -1 --format=%ae)}>
Installed-Size: $(du -sk "$root/usr" | cut -f 1)
Depends: $depends
TEXT
    chmod -R u=rwX,go=rX "$root"
    dpkg-deb --root-owner-group --build "$root" $packages >/dev/null
}

# Debian ships ISA-L only as a shared library, so its source package is built here. apt gets lists of its own,
# which needs no root and leaves the system's alone.
build_static_isal() (
    step "Building a static ISA-L from the system's source package"
    rm -rf build/isal
    mkdir -p build/isal/lists/partial
    cd build/isal || exit
    local version own=(-qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-
        -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o "APT::Sandbox::User=$(id -un)")
    [[ $(apt-cache madison libisal-dev) ]] || apt_get update
    apt-cache madison libisal-dev | awk '{ sub("/", " ", $6); print "deb-src", $5, $6 }' | sort -u >sources.list
    version=$(dpkg-query --show --showformat='${source:Package}=${source:Version}' libisal-dev)
    apt-get "${own[@]}" update
    apt-get "${own[@]}" source "$version" >/dev/null
    make -C ./*isal-*/ -f Makefile.unx -j "$(nproc)" units='crc igzip' lib >make.log 2>&1 || fail "$(tail make.log)"
    cp ./*isal-*/bin/isa-l.a libisal.a
    printf 'Name: libisal\nDescription: ISA-L\nVersion: %s\nLibs: %s\n' "$(pkg-config --modversion libisal)" \
        "-L\${pcfiledir} -lisal" >libisal.pc
)

package_static() {
    [[ -e build/isal/libisal.pc || -e $(cc -print-file-name=libisal.a) ]] || build_static_isal
    build static -Dstatic=true -Dpkg_config_path="$PWD/build/isal"
    strip build/static/psym -o "$packages/psym-$1-linux-$(uname -m)"
}

dev_package() {
    command -v dpkg >/dev/null || fail "packages are made on Debian or Ubuntu"
    install_for_packaging
    [[ -e .git ]] || fail "packages are made from a git checkout"
    rm -rf $packages
    mkdir -p $packages
    build deb --prefix /usr
    local version
    version=$(build/deb/psym --version | sed -n '1s/^psym //p')
    package_source "$version"
    package_deb "$version"
    package_static "$version"
    (cd $packages && sha256sum psym* >SHA256SUMS)
    ls $packages/*
}

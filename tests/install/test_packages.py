"""Each way to get psym, installed outside the checkout and put to work."""

import re
import shutil
import subprocess

import pytest

from support import pprofio
from support.recording import record
from support.tools import build_step, tool

INSTALLED = ["bin/psym", "share/man/man1/psym.1", "share/bash-completion/completions/psym",
             "share/zsh/site-functions/_psym", "share/fish/vendor_completions.d/psym.fish", "share/doc/psym/LICENSE"]


@pytest.fixture
def symbolize_with(psym, words):
    """Checks an executable's frames against llvm-symbolizer's, and returns its output."""
    def check(executable):
        recording = record(words)
        tool(executable, psym.write(recording), "-o", "installed.pb.gz", cwd=psym.work, env=psym.env)
        recording.assert_right(pprofio.read(psym.work / "installed.pb.gz"))
        return (psym.work / "installed.pb.gz").read_bytes()
    return check


def test_source_archive(packages, tmp_path, symbolize_with):
    tool("tar", "-xf", packages / "psym-0.1.0.tar.xz", "-C", tmp_path)
    source, prefix = tmp_path / "psym-0.1.0", tmp_path / "prefix"
    setup = build_step("meson", "setup", "build", "--prefix", prefix, "--wrap-mode=nodownload", cwd=source)
    assert [name for name in re.findall(r"^Program (\S+) found", setup, re.M) if "protoc" not in name] == []
    assert "cmocka" not in setup
    build_step("meson", "install", "-C", "build", cwd=source)
    shutil.rmtree(source)
    assert [name for name in INSTALLED if not (prefix / name).is_file()] == []
    symbolize_with(prefix / "bin/psym")


def test_clone(clone, tmp_path, symbolize_with):
    build_step("./dev", "build", cwd=clone)
    build_step("meson", "install", "-C", "build/release", "--destdir", tmp_path / "root", cwd=clone)
    symbolize_with(tmp_path / "root/usr/local/bin/psym")


def test_deb(packages, tmp_path, symbolize_with):
    # dpkg gets a root of its own, and checks the dependencies against a copy of the system's list of packages.
    root, deb = tmp_path / "root", next(packages.glob("psym_0.1.0_*.deb"))
    (root / "var/lib/dpkg/updates").mkdir(parents=True)
    shutil.copy("/var/lib/dpkg/status", root / "var/lib/dpkg")
    tool("dpkg", f"--root={root}", "--force-not-root", "--force-bad-path", "--no-triggers", "--log=/dev/null",
         "--install", deb)
    symbolize_with(root / "usr/bin/psym")

    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", tool("readelf", "-d", root / "usr/bin/psym"))
    depends = {entry.split()[0] for entry in tool("dpkg-deb", "--field", deb, "Depends").split(",")}
    assert needed
    for library in needed:
        assert depends & set(re.findall(r"^[^:]+", tool("dpkg-query", "--search", f"*/{library}"), re.M)), library


@pytest.fixture
def static(packages, tmp_path):
    return shutil.copy(next(packages.glob("psym-0.1.0-linux-*")), tmp_path / "psym")


def test_static_executable(static, prefix, symbolize_with):
    headers = tool("readelf", "-dlW", static)
    assert "INTERP" not in headers and "NEEDED" not in headers
    assert not re.search(r"GNU_STACK.*RWE", headers)
    assert symbolize_with(static) == symbolize_with(prefix / "bin/psym")


def test_static_executable_says_that_it_lacks_debuginfod(static, psym, words):
    assert "without --debuginfod" in tool(static, "--version")
    profile = psym.write(record(words))
    result = subprocess.run([static, "--debuginfod", profile, "-o", "out"], cwd=psym.work, text=True,
                            capture_output=True, env={"HOME": psym.home})
    assert "cannot use debuginfod" in result.stderr


def test_checksums(packages):
    assert tool("sha256sum", "--check", "SHA256SUMS", cwd=packages).count(": OK") == 3

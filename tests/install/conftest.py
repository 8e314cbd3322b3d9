"""These tests build psym as its users do, so they do not look at PSYM_UNDER_TEST."""

import pytest

from support.tools import ROOT, build_step, tool


@pytest.fixture(scope="session")
def repository():
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    return ROOT


@pytest.fixture(scope="session")
def packages(repository):
    build_step(repository / "dev", "package")
    return repository / "build/packages"


@pytest.fixture(scope="session")
def prefix(packages, tmp_path_factory):
    """What `meson install` makes of the working tree."""
    root = tmp_path_factory.mktemp("installed")
    tool("meson", "install", "-C", ROOT / "build/deb", "--no-rebuild", "--destdir", root)
    return root / "usr"


@pytest.fixture(scope="session")
def clone(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone") / "psym"
    tool("git", "clone", "--quiet", repository.as_uri(), folder)
    return folder

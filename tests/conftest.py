import pytest

pytest.register_assert_rewrite("support.runner", "support.tools")

from support.runner import Psym  # noqa: E402


@pytest.fixture
def psym(tmp_path):
    """The psym under test, in a world of its own. A sanitizer's report fails the test."""
    runner = Psym(tmp_path)
    yield runner
    reports = runner.take_sanitizer_reports()
    assert not reports, reports[0]


@pytest.fixture
def words(psym):
    """The usual program, already on psym's search path as "gcc-bfd"."""
    return psym.provide("words/gcc-bfd")

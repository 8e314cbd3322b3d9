"""Progress appears once a step has lasted a second: as a bar on a terminal, and as plain lines in a log."""

import os
import re

import pytest

from support.recording import record


@pytest.fixture
def slow_batch(psym, words):
    """Runs a batch in which each of three outputs takes 0.6 s to put in place."""
    paths = [psym.write(record(words), f"{number}.pb.gz") for number in range(3)]
    delay = ["-e", "trace=/^rename", "-e", "inject=/^rename:delay_enter=600000"]
    return lambda *words, **options: psym.trace(*words, *paths, "--output-dir", "out", strace=delay, **options)


def test_a_log_gets_plain_lines(slow_batch):
    log = slow_batch().stderr
    assert re.search(r"^psym: writing profiles: \d+% after \d+ s$", log, re.M)
    assert "\x1b" not in log and "\r" not in log


def test_a_terminal_gets_a_bar_that_is_erased(slow_batch):
    screen, terminal = os.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "wb") as stderr:
        slow_batch(stderr=stderr, env={"TERM": "xterm"})
        assert re.search(rb"\r\[#+ *\] +\d+% \d+ s  writing profiles\x1b\[K\r\x1b\[K", shown.read(4096))


def test_quiet_shows_none(slow_batch):
    assert slow_batch("-q").stderr == ""

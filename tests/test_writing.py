"""The output appears whole or not at all, whatever fails."""

import os
import re
import signal
import stat

import pytest

from support import pprofio
from support.recording import record


@pytest.fixture
def recording(psym, words):
    psym.write(record(words))
    return record(words)


def listing(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("line", ["in.pb.gz", "--format folded in.pb.gz", "explain in.pb.gz", "--help", "--version",
                                  "lookup ../bin/gcc-bfd 0x1100", "in.pb.gz -o /dev/full",
                                  "in.pb.gz -o out --report /dev/full"])
def test_a_full_disk_is_a_failure(psym, recording, line):
    with open("/dev/full", "wb") as full:
        assert "No space left" in psym.run(*line.split(), stdout=full, status=1).stderr


@pytest.mark.parametrize("line", ["in.pb.gz", "explain in.pb.gz", "lookup ../bin/gcc-bfd 0x1100"])
def test_a_closed_pipe_is_a_failure(psym, recording, line):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer):
        assert psym.run(*line.split(), stdout=writer, status=None).status in (1, -signal.SIGPIPE)


def test_closed_standard_streams_do_not_spill_into_the_output(psym, recording):
    psym.run("-v", "in.pb.gz", "-o", "out", prefix=["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"])
    recording.assert_right(pprofio.read(psym.work / "out"))
    psym.run("in.pb.gz", prefix=["sh", "-c", 'exec "$@" >&-', "sh"], status=1)


@pytest.mark.parametrize("option, target", [("-o", "locked/out"), ("-o", "absent/out"), ("-o", "locked"),
                                            ("--output-dir", "locked"), ("--output-dir", "in.pb.gz/below")])
def test_a_place_that_cannot_be_written_is_a_failure(psym, recording, option, target):
    (psym.work / "locked").mkdir(0o555)
    assert target.split("/")[0] in psym.run("in.pb.gz", option, target, prefix=psym.unprivileged, status=1).stderr
    assert listing(psym.work) == ["in.pb.gz", "locked"] and not listing(psym.work / "locked")


def test_a_limit_on_file_size_leaves_the_old_output(psym, recording):
    old = psym.write(b"old", "out")
    result = psym.run("in.pb.gz", "-o", old, prefix=["prlimit", "--fsize=500"], status=None)
    assert result.status in (1, -signal.SIGXFSZ)
    assert old.read_bytes() == b"old" and listing(psym.work) == ["in.pb.gz", "out"]


def calls_that_write(psym):
    """Each system call from the creation of the temporary file on, as (name, how many times it has been made)."""
    psym.write(b"old", "out")
    log = psym.trace("-q", "in.pb.gz", "-o", "out", strace=["-e", "trace=%file,%desc"]).trace.splitlines()
    names = [re.match(r"\w*", line)[0] for line in log]
    first = next(index for index, line in enumerate(log) if "O_CREAT" in line)
    last = max(index for index, name in enumerate(names) if name.startswith("rename"))
    return [(name, names[:index + 1].count(name)) for index, name in enumerate(names)
            if first <= index <= last and re.match("open|write|fsync|fdatasync|close|rename", name)]


@pytest.mark.parametrize("fault", ["error=ENOSPC", "error=EIO", "signal=SIGINT", "signal=SIGTERM", "signal=SIGHUP"])
def test_each_step_of_writing_fails_in_turn(psym, recording, fault):
    calls = calls_that_write(psym)
    assert len(calls) >= 4
    whole = (psym.work / "out").read_bytes()
    for name, turn in calls:
        out = psym.write(b"old", "out")
        # A job in the background, or under nohup, passes on that some signals are ignored.
        result = psym.trace("-q", "in.pb.gz", "-o", "out", status=None, prefix=["env", "--default-signal"],
                            strace=["-e", f"trace={name}", "-e", f"inject={name}:{fault}:when={turn}"])
        assert result.status != 0, name
        assert out.read_bytes() in ([b"old"] if "error" in fault else [b"old", whole]), name
        assert listing(psym.work) == ["in.pb.gz", "out"], name


def test_a_replaced_file_keeps_its_mode_and_a_new_one_follows_the_umask(psym, recording):
    psym.write(b"old", "old").chmod(0o604)
    for name, mode in (("old", 0o604), ("new", 0o640)):
        psym.run("in.pb.gz", "-o", name, umask=0o027)
        assert stat.S_IMODE((psym.work / name).stat().st_mode) == mode


def test_a_symbolic_link_is_written_through(psym, recording):
    (psym.work / "latest").symlink_to("today.pb.gz")
    psym.run("in.pb.gz", "-o", "latest")
    assert (psym.work / "latest").is_symlink()
    recording.assert_right(pprofio.read(psym.work / "today.pb.gz"))


def test_devices_and_pipes_are_written_to_and_not_replaced(psym, recording):
    expected = psym.run("in.pb.gz").output
    assert psym.run("in.pb.gz", "-o", "/dev/stdout").output == expected
    os.mkfifo(psym.work / "fifo")
    with os.fdopen(os.open(psym.work / "fifo", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        psym.run("in.pb.gz", "-o", "fifo")
        assert reader.read() == expected
    assert (psym.work / "fifo").is_fifo()
    psym.run("in.pb.gz", "-o", "/dev/null")
    assert stat.S_ISCHR(os.stat("/dev/null").st_mode)

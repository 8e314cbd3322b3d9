"""A store stays valid whatever happens to the processes that use it, and damage to it is never believed."""

import concurrent.futures
import itertools
import random
import re
import shutil
import signal

import pytest

from support import oracle, pprofio
from support.program import program
from support.recording import record
from support.store import entries, files_of, move_into_store, parts_of, stored_ids
from support.tools import fixture

NO_FILES = {"PSYM_BINARY_PATH": ""}
RENAME, MKDIR, UNLINK = "?rename,?renameat,?renameat2", "?mkdir,?mkdirat", "?unlink,?unlinkat,?rmdir"


def assert_valid(psym, recording):
    psym.run("store", "verify")
    share = recording.assert_never_wrong(psym.symbolize(recording, env=NO_FILES).profile)
    assert share == len(parts_of(psym.store))


def interfere_with_each_call(psym, words, calls, effect, reset):
    """Runs psym once for each time that it makes one of the system calls, with `effect` there. Yields the results."""
    for call in calls.split(","):
        for when in itertools.count(1):
            reset()
            result = psym.trace(*words, strace=["-e", f"trace={call}", "-e", f"inject={call}:{effect}:when={when}"],
                                status=None)
            if len(re.findall(r"^\w+\(", result.trace, re.M)) < when:
                break
            yield result


def interfere_with_adding(psym, calls, effect):
    return interfere_with_each_call(psym, ["store", "add", "-q", psym.bin], calls, effect,
                                    lambda: shutil.rmtree(psym.store, ignore_errors=True))


@pytest.mark.parametrize("calls", ["write", "fsync", RENAME, MKDIR])
def test_kill_9_at_every_step_of_adding_leaves_a_valid_store(psym, words, calls):
    recording, by_name = record(words), record(words, build_id="")
    statuses = set()
    for result in interfere_with_adding(psym, calls, "signal=KILL"):
        statuses.add(result.status)
        assert_valid(psym, recording)
        psym.run("store", "add", psym.bin)
        assert entries(psym)[0]["names"] == ["gcc-bfd"]
    assert statuses == {-signal.SIGKILL}
    by_name.assert_right(psym.symbolize(by_name, env=NO_FILES).profile)


def test_kill_9_at_every_step_of_pruning_leaves_a_valid_store(psym, words):
    recording = record(words)
    killed = 0
    for _ in interfere_with_each_call(psym, ["store", "prune", "--max-size", "0"], UNLINK, "signal=KILL",
                                      lambda: psym.run("store", "add", psym.bin)):
        killed += 1
        assert_valid(psym, recording)
    assert killed >= 4


def test_an_interrupt_leaves_no_temporary_file(psym, words):
    statuses = set()
    for result in interfere_with_adding(psym, "write,fsync", "signal=TERM"):
        statuses.add(result.status)
        assert not list(psym.store.rglob(".psym-tmp-*"))
    assert statuses == {-signal.SIGTERM}


def test_a_part_is_synced_before_it_gets_its_name_and_all_else_before_the_end(psym, words):
    trace = psym.trace("store", "add", psym.bin, strace=["-y", "-e", f"trace=fsync,{RENAME}"]).trace
    rename = re.search(r'^rename\w*\(.*?"(.*?)", .*\.part"', trace, re.M)
    assert f"<{rename[1]}>" in trace[:rename.start()]
    for path in psym.root, psym.store, *psym.store.rglob("*"):
        assert path.suffix == ".part" or f"<{path}>" in trace[rename.end():]


def test_many_additions_end_with_one_sync_whose_failure_is_reported(psym):
    for path in fixture("words").glob("*.so"):
        for number in range(5):
            (psym.bin / f"{path.name}.{number}").symlink_to(path)
    result = psym.trace("store", "add", psym.bin, strace=["-e", "trace=syncfs", "-e", "inject=syncfs:error=EIO"],
                        status=1)
    assert result.trace.count("syncfs(") == 1 and "Input/output error" in result.stderr


@pytest.mark.parametrize("calls", ["write", "fsync", RENAME])
def test_each_failing_write_is_reported(psym, words, calls):
    recording = record(words)
    failures = 0
    for result in interfere_with_adding(psym, calls, "error=ENOSPC"):
        failures += 1
        assert result.status == 1 and "No space left" in result.stderr
        assert not list(psym.store.rglob(".psym-tmp-*"))
        assert_valid(psym, recording)
    assert failures >= 2


def test_a_full_disk_keeps_what_was_stored_before_it_filled(psym, words):
    psym.provide("primes/v0-mangling")
    psym.store.mkdir()
    # The small disk lasts only as long as its namespace, so what is on it is copied out.
    script = 'mount -t tmpfs -o size=64k none "$PSYM_STORE" || exit 77; "$@"; s=$?; cp -r "$PSYM_STORE" copy; exit $s'
    result = psym.run("store", "add", psym.bin, prefix=["unshare", "-rm", "sh", "-c", script, "sh"], status=None)
    if result.status == 77 or result.stderr.startswith("unshare:"):
        pytest.skip("this machine does not let a test mount a file system")
    assert result.status == 1 and "No space left" in result.stderr
    shutil.copytree(psym.work / "copy", psym.store, dirs_exist_ok=True)
    assert stored_ids(psym) == {words.build_id}
    assert not list(psym.store.rglob(".psym-tmp-*"))
    assert_valid(psym, record(words))


def test_many_processes_add_read_and_prune_at_once(psym, words):
    others = [psym.provide(f"words/{name}") for name in ("clang-lld", "no-pie", "dwarf4", "gcc-gold", "i386.so")]
    psym.run("store", "add", psym.bin / "gcc-bfd")
    kept, fleeting = record(words), record(others[0])
    paths = psym.write(kept, "kept.pb.gz"), psym.write(fleeting, "fleeting.pb.gz")

    def read(number):
        result = psym.run(paths[number % 2], "-o", f"out-{number}.pb.gz", env=NO_FILES)
        assert "damaged" not in result.stderr

    roles = [lambda _: psym.run("store", "add", psym.bin),
             lambda _: psym.run("store", "add", "-j1", psym.bin),
             lambda _: psym.run("store", "prune", "--max-size", "0", "--keep", words.build_id),
             lambda _: psym.run("store", "prune", "--older-than", "0s", "--keep", words.build_id),
             lambda _: psym.run("store", "verify"),
             lambda _: entries(psym)[0],
             read]
    with concurrent.futures.ThreadPoolExecutor(len(roles)) as pool:
        list(pool.map(lambda role: [role(number) for number in range(20)], roles))

    for number in range(0, 20, 2):
        kept.assert_right(pprofio.read(psym.work / f"out-{number}.pb.gz"))
        fleeting.assert_never_wrong(pprofio.read(psym.work / f"out-{number + 1}.pb.gz"))
    psym.run("store", "verify")
    assert all(entry["names"] for entry in entries(psym))


def test_a_read_only_store_serves_and_refuses_changes(psym, words):
    move_into_store(psym)
    before = files_of(psym.store)
    for path in psym.store, *psym.store.rglob("*"):
        path.chmod(0o555 if path.is_dir() else 0o444)
    recording, user = record(words), {"prefix": psym.unprivileged}
    recording.assert_right(psym.symbolize(recording, **user).profile)
    for command in ["list"], ["verify"], ["add", words.path]:
        psym.run("store", *command, **user)
    for command in ["add", program("shapes/gcc").path], ["remove", words.build_id], ["prune", "--max-size", "0"]:
        assert "Permission denied" in psym.run("store", *command, status=1, **user).stderr
    assert files_of(psym.store) == before


def test_damage_anywhere_in_a_part_is_reported_and_never_believed(psym, words):
    move_into_store(psym)
    [part] = parts_of(psym.store)
    sound, recording, rng = part.read_bytes(), record(words), random.Random(1)
    right = oracle.frames(psym.symbolize(recording).profile)
    flips = [sound[:at] + bytes([sound[at] ^ 1 << rng.randrange(8)]) + sound[at + 1:]
             for at in range(0, len(sound), len(sound) // 60) if not 8 <= at < 12]
    refused = 0
    for damaged in [*flips, b"", sound[:100], sound[:-1], sound + b"\0", bytes(len(sound))]:
        part.write_bytes(damaged)
        assert f"{part}: damaged" in psym.run("store", "verify", status=1).stdout
        result = psym.symbolize(recording)
        if oracle.frames(result.profile) != right:  # The damage may be in a block that this profile does not need.
            refused += 1
            assert not any(oracle.frames(result.profile).values()) and "damaged" in result.stderr
    assert refused > 30


@pytest.mark.parametrize("share", [0, 0.3, 0.6])
def test_a_damaged_part_gives_way_to_the_file_and_is_repaired_by_adding_it(psym, words, share):
    psym.run("store", "add", psym.bin)
    sound, [part] = files_of(psym.store), parts_of(psym.store)
    with part.open("r+b") as file:
        file.seek(int(share * part.stat().st_size))
        file.write(b"damage")
    recording = record(words)
    recording.assert_right(psym.symbolize(recording).profile)
    psym.run("store", "add", psym.bin)
    assert files_of(psym.store) == sound


def test_a_damaged_link_is_reported_and_repaired(psym, words):
    psym.run("store", "add", psym.bin)
    [link] = psym.store.glob("links/*/*/*")
    link.write_text("gcc-bfe")
    assert "damaged link" in psym.run("store", "verify", status=1).stdout
    assert entries(psym)[0]["names"] == []
    psym.run("store", "add", psym.bin)
    psym.run("store", "verify")


def test_a_part_in_the_wrong_entry_is_not_believed(psym, words):
    psym.provide("words/revision-2")
    move_into_store(psym)
    [ours] = psym.store.glob(f"builds/*/{words.build_id}/*")
    [other] = set(parts_of(psym.store)) - {ours}
    ours.write_bytes(other.read_bytes())
    assert "does not hold what its name says" in psym.run("store", "verify", status=1).stdout
    recording = record(words)
    recording.assert_blank(psym.symbolize(recording).profile)


def test_a_part_from_a_newer_psym_says_so(psym, words):
    move_into_store(psym)
    [part] = parts_of(psym.store)
    part.write_bytes(b"psympart" + (2).to_bytes(4, "little") + b"anything may follow")
    recording = record(words)
    result = psym.symbolize(recording)
    recording.assert_blank(result.profile)
    for text in result.stderr, psym.run("store", "verify", status=1).stdout, entries(psym)[0]["parts"][0]["problem"]:
        assert "newer psym" in text and "version 2" in text
    psym.run("store", "remove", words.build_id)
    assert not parts_of(psym.store)

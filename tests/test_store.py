"""What `psym store add` keeps, and that a stored binary answers exactly as its file did."""

import gzip
import json
import os
import shutil

import pytest

from support import oracle, pprofio
from support.program import Program, program
from support.recording import Load, Recording, record, record_leaves
from support.store import entries, files_of, move_into_store, parts_of, split_off_debug_file, stored_ids
from support.tools import ROOT, fixture, tool

OPTION_SETS = [[], ["--symbols-only"], ["--demangle", "full"], ["--demangle", "none"], ["--format", "folded"],
               ["--source-map", f"{ROOT}=/src"], ["--force", "-j1"]]


def output_of(psym, recording, *options):
    return psym.run(*options, psym.write(recording), "-o", "-").output


def with_build_id(source, build_id, target):
    """A copy of an ELF file with another ID of the same length."""
    target.parent.mkdir(exist_ok=True)
    target.write_bytes(source.path.read_bytes().replace(bytes.fromhex(source.build_id), bytes.fromhex(build_id)))
    return target


@pytest.mark.parametrize("name", [
    "words/gcc-bfd", "words/clang-lld", "words/no-pie", "words/static", "words/dwarf2", "words/lto-gcc",
    "words/no-build-id", "words/short-build-id", "words/i386.so", "words/aarch64.so", "words/thumb.so",
    "words/powerpc.so", "shapes/gcc", "shapes/clang-minimal", "primes/v0-mangling", "layouts/two-code-segments",
])
def test_the_store_gives_the_bytes_that_the_file_gave(psym, name):
    binary = psym.provide(name)
    recording = record(binary)
    assert any(oracle.frames(psym.symbolize(recording).profile).values())
    from_file = [output_of(psym, recording, *options) for options in OPTION_SETS]
    move_into_store(psym)
    assert [output_of(psym, recording, *options) for options in OPTION_SETS] == from_file


@pytest.mark.parametrize("name", ["words/gcc-bfd", "shapes/clang", "names/libnames.so"])
def test_lookup_by_stored_id_agrees_with_the_file_at_every_address(psym, name):
    binary = psym.provide(name)
    addresses = "".join(f"{segment.address + offset:#x}\n" for segment in binary.code_segments
                        for offset in range(segment.memory_size))
    from_file = psym.run("lookup", binary.path, input=addresses).stdout
    assert "testdata/" in from_file
    move_into_store(psym)
    assert psym.run("lookup", binary.build_id, input=addresses).stdout == from_file


def test_a_binary_without_an_id_is_listed_and_looked_up_under_its_hash(psym):
    binary = psym.provide("words/no-build-id")
    move_into_store(psym)
    [content_hash] = stored_ids(psym)
    assert "hash_word" in psym.run("lookup", content_hash, f"{binary.function('hash_word').address:#x}").stdout


@pytest.mark.parametrize("name", ["libwords.so", "libwords.so.1", "LibWords.so.1.2"])
def test_an_entry_is_found_by_every_name_on_the_way_to_its_file(psym, name):
    library = program("words/libwords.so")
    psym.install(library, "LibWords.so.1.2")
    (psym.bin / "libwords.so.1").symlink_to("LibWords.so.1.2")
    (psym.bin / "libwords.so").symlink_to("libwords.so.1")
    psym.run("store", "add", psym.bin / "libwords.so")
    assert entries(psym)[0]["names"] == ["LibWords.so.1.2", "libwords.so", "libwords.so.1"]
    recording = record(library, name=f"/usr/lib/{name}", build_id="")
    recording.assert_right(psym.symbolize(recording, env={"PSYM_BINARY_PATH": ""}).profile)


def test_an_entry_is_found_by_its_layout(psym):
    binary = psym.provide("layouts/many-pages")
    psym.provide("shapes/gcc")
    move_into_store(psym)
    recording = record(binary, name="", build_id="")
    recording.assert_right(psym.symbolize(recording).profile)


def test_a_stored_neighbouring_build_is_refused_by_its_calls(psym):
    psym.install(program("words/revision-2"), "app")
    move_into_store(psym)
    recording = record(program("words/revision-1"), name="/srv/app", build_id="")
    recording.assert_blank(psym.symbolize(recording).profile)
    psym.install(program("words/revision-1"), "app")
    move_into_store(psym)
    recording.assert_right(psym.symbolize(recording).profile)


@pytest.mark.parametrize("name", ["words/gcc-bfd", "words/no-build-id"])
def test_a_stripped_file_and_its_debug_file_may_come_in_either_order(psym, name):
    stripped, debug = split_off_debug_file(program(name), psym.root / "made")
    stores = []
    for order in [[stripped], [debug]], [[debug], [stripped]], [[stripped, debug]]:
        shutil.rmtree(psym.store, ignore_errors=True)
        for paths in order:
            for path in paths:
                psym.install(path)
            last = move_into_store(psym)
        assert "without source lines" not in last.stderr
        stores.append(files_of(psym.store))
    assert stores[0] == stores[1] == stores[2]
    recording = record(program(name), name="/srv/app")
    recording.assert_right(psym.symbolize(recording).profile)


def test_adding_a_stripped_file_brings_its_debug_file_along(psym):
    binary = program("words/gcc-bfd")
    stripped, _ = split_off_debug_file(binary, psym.root / "made")
    assert "without source lines" not in psym.run("store", "add", stripped).stderr
    shutil.rmtree(stripped.parent)
    recording = record(binary)
    recording.assert_right(psym.symbolize(recording).profile)


def test_binaries_without_lines_are_named_and_do_not_hide_a_better_file(psym):
    binary = program("words/gcc-bfd")
    tool("objcopy", "--strip-debug", binary.path, psym.bin / "bare")
    psym.provide("words/clang-lld")
    stderr = move_into_store(psym).stderr
    assert "without source lines" in stderr and "bin/bare" in stderr and "clang-lld" not in stderr
    recording = record(binary)
    recording.assert_functions_right(psym.symbolize(recording).profile)
    psym.install(binary, "deep/down/other-name")
    recording.assert_right(psym.symbolize(recording).profile)


@pytest.mark.parametrize("companions", ["gcc-dwarf5-*.dwo", "gcc-dwarf5.dwp"])
def test_an_incomplete_part_gives_way_to_the_complete_one(psym, companions):
    binary, whole = program("split/gcc-dwarf5"), program("split/gcc-dwarf5-whole")
    recording = record(whole, build_id=binary.build_id, name="/srv/gcc-dwarf5")

    def install_all():
        for path in [binary.path, *binary.path.parent.glob(companions)]:
            psym.install(path)

    install_all()
    from_files = output_of(psym, recording)
    shutil.rmtree(psym.bin)
    psym.install(binary)
    assert ".dwo is missing" in move_into_store(psym).stderr
    assert "some-lines" in entries(psym)[0]["holds"]
    assert output_of(psym, recording) != from_files
    [incomplete] = parts_of(psym.store)
    its_bytes = incomplete.read_bytes()

    install_all()
    assert output_of(psym, recording) == from_files
    assert "missing" not in move_into_store(psym).stderr
    assert len(parts_of(psym.store)) == 1 and not incomplete.exists()

    psym.install(binary)
    assert "missing" not in move_into_store(psym).stderr
    incomplete.write_bytes(its_bytes)  # As when two machines' stores are merged.
    assert output_of(psym, recording) == from_files


def test_a_dwz_file_is_consumed_and_not_stored(psym):
    binary = program("words/gcc-bfd")
    copies = [psym.install(binary), psym.install(program("words/no-pie"))]
    tool("dwz", "-m", psym.bin / "shared.dwz", "-M", "/nonexistent/shared.dwz", *copies)
    move_into_store(psym)
    assert len(parts_of(psym.store)) == 2
    recording = record(binary)
    recording.assert_right(psym.symbolize(recording).profile)


def test_two_builds_that_share_an_id_are_both_kept(psym):
    first, second = program("words/revision-1"), program("words/revision-2")
    psym.install(first, "one/app")
    twin = Program(with_build_id(second, first.build_id, psym.root / "made/app"))
    psym.install(twin, "two/app")
    recordings = [record(first), record(twin)]
    from_files = [output_of(psym, recording) for recording in recordings]
    move_into_store(psym)
    assert [len(entry["parts"]) for entry in entries(psym)] == [2]
    assert [output_of(psym, recording) for recording in recordings] == from_files


def test_adding_again_reads_no_debug_information_and_changes_nothing(psym, words):
    psym.run("store", "add", psym.bin / "gcc-bfd")

    def state():
        return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in psym.store.rglob("*")}

    before = state()
    again = psym.trace("store", "add", psym.bin / "gcc-bfd", strace=["-e", "trace=process"])
    assert state() == before
    assert "clone" not in again.trace and "fork" not in again.trace
    assert "1 already" in again.stderr


def test_the_store_is_the_same_wherever_and_however_it_is_filled(psym):
    for path in [*fixture("words").glob("*.so"), fixture("split/gcc-dwarf4"), fixture("primes/v0-mangling")]:
        psym.install(path)
    psym.run("store", "add", "-j1", psym.bin)
    moved = psym.bin.rename(psym.root / "else where")
    psym.run("store", "add", "-j7", "--store", "second", *sorted(moved.iterdir(), reverse=True))
    assert len(parts_of(psym.store)) > 5
    assert files_of(psym.work / "second") == files_of(psym.store)


def test_what_is_no_binary_is_skipped_and_a_named_binary_must_be_stored(psym, words):
    (psym.bin / "notes.txt").write_text("not a binary\n")
    (psym.bin / "empty").touch()
    os.mkfifo(psym.bin / "fifo")
    (psym.bin / "loop").symlink_to("loop")
    (psym.bin / "up").symlink_to(".")
    (psym.bin / "cut").write_bytes(words.path.read_bytes()[:40])
    assert "bin/cut" in psym.run("store", "add", psym.bin).stderr
    assert stored_ids(psym) == {words.build_id}
    assert "bin/notes.txt" in psym.run("store", "add", psym.bin / "gcc-bfd", psym.bin / "notes.txt").stderr
    assert "bin/cut" in psym.run("store", "add", psym.bin / "gcc-bfd", psym.bin / "cut", status=1).stderr
    for name in "notes.txt", "fifo", "absent":
        assert f"bin/{name}" in psym.run("store", "add", psym.bin / name, status=1).stderr


def test_an_id_or_a_name_never_becomes_a_path(psym):
    hostile = b"../../../../escape/".ljust(20, b"x")
    name = "..\x1b[31m\nforged\udcff"
    binary = Program(with_build_id(program("words/gcc-bfd"), hostile.hex(), psym.bin / "app"))
    recording = record(binary)
    (psym.bin / name).symlink_to("app")
    from_file = output_of(psym, recording)
    move_into_store(psym)
    assert {character for path in files_of(psym.store) for character in path.split("/", 1)[1].rsplit(".")[0]} \
        <= set("0123456789abcdef/-")
    assert not list(psym.root.rglob("escape"))
    assert output_of(psym, recording) == from_file
    table = psym.run("store", "list").stdout
    assert len(table.splitlines()) == 2 and "\x1b" not in table and table.isascii()
    assert len(entries(psym)[0]["names"]) == 2


def test_an_id_too_long_for_a_directory_name_is_found_whole(psym):
    build_id = "ab" * 100
    (psym.work / "main.c").write_text("int main(void) { return 0; }\n")
    tool("gcc", "-g", f"-Wl,--build-id=0x{build_id}", psym.work / "main.c", "-o", psym.bin / "app")
    main = Program(psym.bin / "app").function("main").address
    move_into_store(psym)
    assert stored_ids(psym) == {build_id}
    assert "main.c" in psym.run("lookup", build_id, f"{main:#x}").stdout


def test_a_lookup_by_id_or_name_touches_the_same_files_in_a_full_store(psym, words):
    move_into_store(psym)
    recording = Recording().add(Load(words)).add(Load(words, build_id="", bias=0x7000_0000))

    def calls_on_store():
        result = psym.trace(psym.write(recording), "-o", "out.pb.gz", strace=["-y", "-e", "trace=%file,getdents64"])
        recording.assert_right(pprofio.read(psym.work / "out.pb.gz"))
        return sum(str(psym.store) in line for line in result.trace.splitlines())

    few = calls_on_store()
    for number in range(300):
        with_build_id(words, f"{number * 0x9e3779b9 % 2 ** 32:08x}" * 4 + "12345678", psym.bin / f"other-{number}")
    move_into_store(psym)
    assert len(entries(psym)) == 301
    assert 0 < calls_on_store() == few


@pytest.mark.parametrize("variables, place", [
    ({"XDG_DATA_HOME": "{root}/data"}, "data/psym"),
    ({"XDG_DATA_HOME": "relative"}, "home/.local/share/psym"),
    ({"PSYM_STORE": ""}, "home/.local/share/psym"),
])
def test_the_default_store_is_in_the_data_directory(psym, words, variables, place):
    env = {"PSYM_STORE": None, **{name: value.format(root=psym.root) for name, value in variables.items()}}
    recording = record_leaves(words, words.instructions("main"))
    psym.symbolize(recording, env=env)
    assert not (psym.root / place).exists()
    psym.run("store", "add", psym.bin, env=env)
    assert len(parts_of(psym.root / place)) == 1
    recording.assert_right(psym.symbolize(recording, env={**env, "PSYM_BINARY_PATH": ""}).profile)


def test_gnu_parallel_spreads_profiles_over_one_store(psym):
    binaries = [psym.provide(name) for name in ("words/gcc-bfd", "words/clang-lld", "words/no-pie")]
    fleet = {f"host-{n}.pb.gz": record(binaries[n % 3], binaries[n % 3].stacks(seed=n)) for n in range(12)}
    profiles = [psym.write(recording, f"fleet/{name}") for name, recording in fleet.items()]
    (psym.work / "out").mkdir()
    parallel = ["parallel", "--will-cite", "--halt", "now,fail=1", "-j4"]
    psym.run("store", "add", ":::", *psym.bin.iterdir(), prefix=parallel)
    shutil.rmtree(psym.bin)
    psym.run("-j1", "--min-coverage", "100", "{}", "-o", "out/{/}", ":::", *profiles, prefix=parallel)
    for name, recording in fleet.items():
        recording.assert_right(pprofio.read(psym.work / "out" / name))


@pytest.mark.parametrize("version", ["version-1"])
def test_an_entry_of_each_released_format_still_opens(psym, version):
    folder = ROOT / "tests/stored" / version
    store = ["--store", folder / "store"]
    expected = {int(location): [oracle.Frame(*frame) for frame in frames]
                for location, frames in json.loads(gzip.decompress((folder / "frames.json.gz").read_bytes())).items()}
    profile = pprofio.read(folder / "profile.pb.gz")
    psym.run("store", "verify", *store)
    assert oracle.frames(psym.symbolize(profile, *store).profile) == expected
    names_only = oracle.frames(psym.symbolize(profile, "--symbols-only", *store).profile)
    assert all(names_only[location][-1].name == frames[-1].name for location, frames in expected.items())
    profile.mappings[0].build_id = ""  # Now it is found by name,
    assert oracle.frames(psym.symbolize(profile, *store).profile) == expected
    profile.mappings[0].filename = ""  # and now by layout, which needs the evidence of its calls.
    assert oracle.frames(psym.symbolize(profile, *store).profile) == expected

"""No profile, binary or folder crashes psym, hangs it, or speaks through its messages."""

import gzip
import json
import os
import random
import re

import pytest

from support import oracle, pprofio, variants
from support.images import Image
from support.pprofio import Location, Mapping, Sample
from support.program import program
from support.recording import Load, record
from support.runner import is_sanitized
from support.tools import fixture, tool

# PSYM_DAMAGE_ROUNDS=200 PSYM_DAMAGE_SECONDS=5 makes a thorough run out of the quick one.
ROUNDS = int(os.environ.get("PSYM_DAMAGE_ROUNDS", 15))
SECONDS = int(os.environ.get("PSYM_DAMAGE_SECONDS", 20))


def bounded():
    return {"memory_limit": 4 << 30, "timeout": 60 if is_sanitized() else SECONDS}


@pytest.fixture(autouse=True)
def libdwarf_may_crash(psym):
    """It does on damaged DWARF, and that is what workers are for. Any other sanitizer report still fails the test."""
    yield
    in_libdwarf = re.compile(r"ERROR: AddressSanitizer.*\n(?: *(?!#)\S.*\n)* +#0 .*(?:\n +#1 .*)?/libdwarf\.so")
    reports = [report for report in psym.take_sanitizer_reports() if not in_libdwarf.search(report)]
    assert not reports, reports[0]


def damage(data, rng, start=0, size=None):
    """Cuts the data, or overwrites a few places, somewhere in the given part."""
    size = size or len(data)
    if rng.random() < 0.1:
        return data[:start + rng.randrange(size)]
    data = bytearray(data)
    for _ in range(rng.choice([1, 2, 5, 20])):
        at = start + rng.randrange(size)
        junk = rng.choice([rng.randbytes(1), rng.randbytes(4), b"\xff" * 8, bytes(4), b"\x80" * 10, b"\xff\x7f"])
        data[at:at + len(junk)] = junk
    return bytes(data)


def parts_of(path):
    """(offset, size) of the ELF header, the two header tables, and each section that psym may read."""
    listing = tool("readelf", "-hSW", path)
    tables = [int(offset) for offset in re.findall(r"Start of \w+ headers: +(\d+)", listing)]
    sections = re.findall(r"\] \.(?:debug|sym|str|shstr|dyn|note|rela|gnu_|plt)\S* +\w+ +\w+ (\w+) (\w+)", listing)
    return [(0, 64), *((offset, 600) for offset in tables),
            *((int(offset, 16), int(size, 16)) for offset, size in sections if int(size, 16))]


@pytest.mark.parametrize("convention", ["run-time", "unrounded", "lost-slide", "empty-offsets"])
def test_randomly_damaged_profiles_fail_by_name_or_give_a_valid_profile(psym, words, convention):
    rng = random.Random(convention)
    bare = record(words, words.stacks(10), convention=convention).profile
    originals = [pprofio.encode(bare), pprofio.encode(psym.symbolize(bare).profile)]
    for _ in range(ROUNDS * 2):
        data = rng.choice(originals)
        psym.write(damage(gzip.compress(data, mtime=0) if rng.random() < 0.1 else data, rng), "damaged")
        result = psym.run("damaged", status=None, **bounded())
        assert result.status in (0, 1), result.stderr
        if result.status:
            assert "damaged" in result.stderr and not result.output
        else:
            psym.run("-", "-symbolize=none", input=result.output)


@pytest.mark.parametrize("build, packed", [
    ("words/gcc-bfd", False), ("words/gcc-bfd", True), ("words/dwarf4", False), ("words/clang-lld", False),
    ("words/dwarf64", False), ("words/powerpc.so", False), ("shapes/gcc", False), ("kernel/x86_64", False),
])
def test_a_randomly_damaged_binary_costs_only_its_own_frames(psym, build, packed):
    rng = random.Random(build)
    path = psym.install(program(build), "victim")
    if packed:
        variants.objcopy(path, "--compress-debug-sections=zlib")
    original, parts = path.read_bytes(), parts_of(path)
    healthy = psym.provide("words/libwords.so")
    recording = record(healthy, healthy.stacks(5), bias=0x7f10_0000_0000)
    recording.add(Load(program(build), "/srv/victim", bias=0))
    recording.add(Load(program(build), "/other/victim", "", bias=0, convention="empty-links"))
    profile = psym.write(recording)
    expected = psym.symbolize(profile).profile
    recording.assert_right(expected, recording.load)
    count = len(recording.locations_in(recording.profile.mappings[0]))
    for _ in range(ROUNDS):
        path.write_bytes(damage(original, rng, *rng.choice(parts)))
        output = psym.symbolize(profile, **bounded()).profile
        assert output.samples == expected.samples
        assert list(oracle.frames(output).values())[:count] == list(oracle.frames(expected).values())[:count]


@pytest.mark.parametrize("build, victim", [
    ("split/clang-dwarf5", "split/clang-dwarf5.dwp"), ("split/gcc-dwarf4", "split/gcc-dwarf4-table.dwo"),
    ("kernel/word-count-loaded", "kernel/word-count.ko"),
])
def test_randomly_damaged_companions_and_modules_do_not_end_the_run(psym, build, victim):
    rng = random.Random(victim)
    is_module = victim.endswith(".ko")
    recording = record(program(build), name="[word_count]", build_id="") if is_module else record(psym.provide(build))
    recording.profile.mappings[0].offset *= not is_module
    path, profile = psym.install(fixture(victim)), psym.write(recording)
    original, parts = path.read_bytes(), parts_of(path)
    assert "find_slot" in oracle.names(psym.symbolize(profile).profile)
    for _ in range(ROUNDS):
        path.write_bytes(damage(original, rng, *rng.choice(parts)))
        assert psym.symbolize(profile, **bounded()).profile.samples == recording.profile.samples


@pytest.mark.parametrize("build, victim", [
    ("macho/program-arm64", "macho/program-arm64"), ("macho/program-x86_64", "macho/program-x86_64.dwarf"),
    ("pe/x86_64.exe", "pe/x86_64.exe"),
])
def test_randomly_damaged_images_of_other_systems_do_not_end_the_run(psym, build, victim):
    rng = random.Random(victim)
    image = Image(fixture(build))
    recording = image.record(image.instructions(), build_id=image.uuid)
    path, profile = psym.install(fixture(victim)), psym.write(recording)
    original = path.read_bytes()
    assert "find_slot" in oracle.names(psym.symbolize(profile).profile)
    for _ in range(ROUNDS):
        path.write_bytes(damage(original, rng, size=rng.choice([2000, len(original)])))
        assert psym.symbolize(profile, **bounded()).profile.samples == recording.profile.samples


@pytest.mark.parametrize("size", [10, 100, 5000])
def test_the_summary_says_that_a_binary_is_damaged(psym, words, size):
    os.truncate(psym.bin / "gcc-bfd", size)
    result = psym.symbolize(record(words))
    assert re.search("damaged|cut short", result.stderr) and "gcc-bfd" in result.stderr


def test_damaged_dwarf_leaves_the_symbol_tables_names(psym, words):
    psym.write(b"\xff" * 500, "junk")
    variants.objcopy(psym.bin / "gcc-bfd", f"--update-section=.debug_info={psym.work}/junk")
    recording = record(words)
    result = psym.symbolize(recording)
    recording.assert_functions_right(result.profile)
    assert "gcc-bfd" in result.stderr


def test_a_damaged_copy_does_not_hide_a_whole_one(psym, words):
    os.truncate(psym.bin / "gcc-bfd", 5000)
    psym.install(words, "z/whole")
    recording = record(words)
    recording.assert_right(psym.symbolize(recording).profile)


def test_workers_that_die_cost_only_frames_and_the_summary_says_so(psym, words):
    recording = record(words)
    # Only workers call prctl.
    result = psym.trace(psym.write(recording), strace=["-f", "-e", "trace=prctl", "-e", "inject=prctl:signal=SIGKILL"])
    assert pprofio.decode(result.output).samples == recording.profile.samples
    assert re.search("gcc-bfd: .*(crashed|damaged)", result.stderr)


def test_no_worker_outlives_psym(psym, words):
    # Workers are stopped as they begin, and psym is killed as it waits for them. strace ends when all have ended.
    faults = ["-e", "inject=write:signal=SIGSTOP:when=1", "-e", "inject=poll,ppoll:signal=SIGKILL"]
    result = psym.trace("-q", psym.write(record(words)), strace=["-f", *faults], status=-9, timeout=20)
    assert len({line.split()[0] for line in result.trace.splitlines()}) > 1


ODD_FILES = {
    "FIFO": os.mkfifo,
    "endless device": lambda path: path.symlink_to("/dev/zero"),
    "link to itself": lambda path: path.symlink_to(path.name),
    "link to its folder": lambda path: path.symlink_to("."),
    "dangling link": lambda path: path.symlink_to("vanished"),
    "empty file": lambda path: path.touch(),
    "unreadable file": lambda path: path.touch(0),
    "unreadable folder": lambda path: path.mkdir(0),
    "socket": lambda path: os.mknod(path, 0o140600),
}


@pytest.mark.parametrize("kind", ODD_FILES)
def test_the_search_goes_on_past_odd_files(psym, request, kind):
    binary = program("words/gcc-bfd")
    psym.install(binary, "z/renamed")
    for name in ("bin/gcc-bfd", f"bin/{binary.build_id}", "bin/z/a", "work/x", "gcc-bfd"):
        ODD_FILES[kind](psym.root / name)
        if kind == "unreadable folder":  # Unless it runs as root, pytest could not clear it away.
            request.addfinalizer((psym.root / name).rmdir)
    recording = record(binary, name=f"{psym.root}/gcc-bfd")
    recording.add(Load(program("words/libwords.so"), f"{psym.root}/gcc-bfd", bias=0x7f10_0000_0000))
    recording.assert_right(psym.symbolize(recording, prefix=psym.unprivileged, timeout=20).profile, recording.load)


def test_a_companion_that_is_a_fifo_does_not_block(psym):
    for name in ("gcc-dwarf4-table.dwo", "gcc-dwarf4.dwp"):
        os.mkfifo(psym.bin / name)
    recording = record(psym.provide("split/gcc-dwarf4"))
    assert "add_word" in oracle.names(psym.symbolize(recording, timeout=20).profile)


@pytest.mark.parametrize("build_id", ["../secret", "../../secret/", "/", "a/b/c/d\0", "\0", "f" * 100_000], ids=len)
def test_a_build_id_is_never_used_as_a_path(psym, build_id):
    path = psym.write(record(program("words/gcc-bfd"), build_id=build_id))
    assert "secret" not in psym.trace("-q", path, strace=["-f", "-e", "trace=%file"]).trace


def test_a_file_that_is_no_binary_is_not_copied_into_any_output(psym):
    # It even looks like a symbol map that covers the addresses.
    private = psym.write(b"0 ffffffffffff swordfish\n", "../private")
    psym.write(record(program("words/gcc-bfd"), name=str(private), build_id=""))
    run = psym.run("-v", "in.pb.gz", "--report", "report")
    texts = [gzip.decompress(run.output), run.stderr.encode(), (psym.work / "report").read_bytes(),
             psym.run("explain", "in.pb.gz").output]
    assert not any(b"swordfish" in text for text in texts)


HOSTILE = "evil\t\x1b[2J\x07\r\npsym: forged\n::error::x \udc9b\udcff\u202e\"\\|`<img src=x>[a](b)%n%s"


def hostile_profile(psym):
    recording = record(program("words/gcc-bfd"), name=f"/srv/{HOSTILE}", build_id="")
    psym.install(program("words/revision-2"), HOSTILE)
    recording.add(Load(program("words/libwords.so"), f"/{HOSTILE}.so (deleted)", HOSTILE, 0x7f10_0000_0000))
    return psym.write(recording, HOSTILE)


def assert_plain_text(text):
    assert "evil" in text
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\udc80-\udcff\u202e]", text)
    assert not re.search(r"^\s*(psym: forged|::error)", text, re.M)


def test_hostile_names_stay_text_in_messages(psym):
    path = hostile_profile(psym)
    assert_plain_text(psym.run("-v", path).stderr)
    assert_plain_text(psym.run("explain", path).stdout)
    assert_plain_text(psym.run(path, "--require", "evil*", status=3).stderr)
    assert_plain_text(psym.run(f"absent {HOSTILE}", status=1).stderr)
    assert_plain_text(psym.run(f"--{HOSTILE}", status=2).stderr)


def test_hostile_names_stay_text_in_reports(psym):
    path = hostile_profile(psym)
    psym.run(path, "--report", "report.json")
    assert "evil" in str(json.loads((psym.work / "report.json").read_bytes().decode()))
    psym.run(path, "--report", "report.md", "--report-format", "markdown")
    markdown = (psym.work / "report.md").read_bytes().decode()
    assert_plain_text(markdown)
    html = tool("cmark-gfm", "--unsafe", "--extension", "table", input=markdown)
    assert "<img" not in html and "<a " not in html


def test_a_hostile_symbol_stays_text_in_lookup_and_whole_in_the_profile(psym, words):
    variants.objcopy(psym.bin / "gcc-bfd", "--strip-debug", f"--redefine-sym=hash_word={HOSTILE}")
    line = psym.run("lookup", psym.bin / "gcc-bfd", hex(words.function("hash_word").address)).stdout
    _, name, _ = line.split("\t")
    assert_plain_text(name)
    assert HOSTILE in {function.system_name for function in psym.symbolize(record(words)).profile.functions}


def test_placing_a_hundred_thousand_overlapping_mappings(psym, words):
    recording = record(words)
    profile = recording.profile
    for index in range(2, 100_002):
        profile.mappings.append(Mapping(index, 0x1000 * index, 1 << 40 + index % 7, 0, f"/lib/{index % 5000}"))
        profile.locations.append(Location(index + 1000, index * (index % 2), 0x1000 * index + 5))
        profile.samples.append(Sample([index + 1000], [1, 1]))
    result = psym.run("-q", psym.write(recording), "--format", "folded", **bounded())
    assert "hash_word" in result.stdout


def test_weighing_the_evidence_of_a_stack_of_a_million_frames(psym, words):
    recording = record(words, build_id="")
    recording.add_sample(recording.profile.samples[0].location_ids[1:2] * 1_000_000)
    result = psym.run(psym.write(recording), "--format", "folded", **bounded())
    assert max(line.count(";") for line in result.stdout.splitlines()) >= 999_999

"""What psym says about a run: the summary, explain, the gates and the reports."""

import json
import os
import pty
import re

import pytest

from support import variants
from support.perf_writer import IN_USER, PerfWriter
from support.pprofio import Mapping
from support.program import program
from support.recording import Load, Recording, record
from support.tools import tool


@pytest.fixture
def mixed(psym, words):
    """By time: 60% of frames can be named, 30% are in a missing library and 10% in another. By count: a third each."""
    recording = Recording()
    loads = [Load(words), Load(program("words/libwords-lld.so"), "/lib/libminor.so", bias=0x7f10_0000_0000),
             Load(program("words/libwords.so"), "/lib/libmajor.so", bias=0x7f20_0000_0000)]
    for load, time in zip(loads, (60, 10, -30)):
        recording.add(load, [[load.program.function("hash_word").address]])
        recording.profile.samples[-1].values = [1, time]
    psym.write(recording)
    return recording


def test_the_summary_gives_coverage_then_causes_and_remedies_costliest_first(psym, mixed):
    summary = psym.run("in.pb.gz").stderr
    assert re.search(r"\b60(\.0)?%", summary)
    assert summary.index("libmajor.so") < summary.index("libminor.so")
    assert program("words/libwords.so").build_id[:8] in summary and "--binary-path" in summary
    assert "\x1b" not in summary and "\r" not in summary


def test_the_summary_of_a_complete_run_is_one_line(psym, words):
    summary = psym.symbolize(record(words)).stderr
    assert re.search(r"100(\.0)?%", summary) and summary.count("\n") == 1


def test_the_summary_stays_short_however_many_binaries_are_missing(psym):
    recording = Recording()
    for index in range(1, 200):
        mapping = recording.add_mapping(Mapping(0, index << 20, (index << 20) + 0x1000, 0, f"/lib/lib{index}.so"))
        recording.add_sample([recording.add_location(mapping.start + 5, mapping.id).id], index)
    summary = psym.symbolize(recording).stderr
    assert "lib199.so" in summary and summary.count("\n") < 40
    assert "lib1.so" in psym.symbolize(recording, "-v").stderr


def test_a_stripped_binary_is_named_as_the_cause(psym, words):
    variants.strip(psym.bin / "gcc-bfd")
    assert re.search("stripped|no symbol", psym.symbolize(record(words)).stderr)


@pytest.mark.parametrize("least, status", [("0", 0), ("60", 0), ("60.1", 3), ("100", 3)])
def test_min_coverage_gates_and_the_output_is_still_written(psym, mixed, least, status):
    output = psym.symbolize(mixed, "--min-coverage", least, status=status).profile
    assert [bool(location.lines) for location in output.locations] == [True, False, False]


def test_coverage_follows_the_default_sample_type(psym, mixed):
    mixed.profile.default_sample_type = "samples"
    psym.symbolize(mixed, "--min-coverage", "33")
    psym.symbolize(mixed, "--min-coverage", "34", status=3)


def test_coverage_counts_every_frame_of_a_stack(psym, mixed):
    mixed.profile.samples = []
    mixed.add_sample([2, 1, 1, 1])
    psym.symbolize(mixed, "--min-coverage", "75")
    psym.symbolize(mixed, "--min-coverage", "76", status=3)


def test_one_blank_frame_is_not_rounded_up_to_full_coverage(psym, mixed):
    mixed.profile.samples[0].values[1] = 10**12
    assert not re.search(r"100(\.0+)?% of", psym.symbolize(mixed, "--min-coverage", "100", status=3).stderr)


def test_addresses_that_are_not_code_do_not_count(psym, words):
    recording = record(words, convention="every-segment")
    data = recording.profile.mappings[-1]
    recording.add_sample([recording.add_location(data.start + 0xf00, data.id).id], 1000)
    psym.symbolize(recording, "--min-coverage", "100")


@pytest.mark.parametrize("junk_is_leaf, status", [(False, 0), (True, 3)])
def test_callers_in_none_of_perfs_mappings_are_not_code(psym, words, junk_is_leaf, status):
    load, perf = Load(words), PerfWriter()
    (code,) = load.mappings().values()
    perf.mmap(1, code.start, code.limit - code.start, load.name, code.offset, build_id=bytes.fromhex(words.build_id))
    stack = [load.address(words.function("hash_word").address), 0x4142_4344_4546_4748]
    perf.sample(1, IN_USER, *(stack[1:] if junk_is_leaf else stack))
    psym.symbolize(perf.as_file(), "--min-coverage", "100", status=status)


def test_nothing_to_count_is_full_coverage(psym):
    psym.symbolize(Recording(), "--min-coverage", "100")


@pytest.mark.parametrize("globs, status", [
    (["gcc-bfd"], 0), (["gcc-*"], 0), (["/srv/app/*"], 0), (["libidle.so"], 0),
    (["libmajor.so"], 3), (["*"], 3), (["gcc-bfd", "libm*"], 3), (["matches-nothing"], 3),
], ids=str)
def test_require_gates_on_the_binaries_that_match(psym, mixed, globs, status):
    mixed.add_mapping(Mapping(0, 0x1000, 0x2000, 0, "/lib/libidle.so"))
    result = psym.symbolize(mixed, *(f"--require={glob}" for glob in globs), "-q", status=status)
    assert (globs[-1] in result.stderr) == bool(status)


def test_require_wants_source_lines_and_not_only_names(psym, words):
    variants.strip_debug(psym.bin / "gcc-bfd")
    psym.symbolize(record(words), "--min-coverage", "100")
    psym.symbolize(record(words), "--require", "gcc-bfd", status=3)


def test_the_markdown_report_has_coverage_repairs_and_remedies(psym, mixed):
    mixed.profile.mappings[0].filename += " (deleted)"
    psym.symbolize(mixed, "--report", "report.md", "--report-format", "markdown", "--min-coverage", "99", status=3)
    html = tool("cmark-gfm", "--extension", "table", psym.work / "report.md")
    assert "<table>" in html and re.search(r"\b60(\.0)?%", html)
    for text in ("gcc-bfd", "libmajor.so", "libminor.so", "deleted", "--binary-path"):
        assert text in html


def test_the_json_report_holds_the_same_record(psym, mixed):
    mixed.profile.mappings[0].filename += " (deleted)"
    psym.symbolize(mixed, "--report", "report.json", "--min-coverage", "99", status=3)
    report = json.loads((psym.work / "report.json").read_text())
    assert (report["version"], report["coverage"], len(report["failed_gates"])) == (1, 60, 1)
    assert [(each["output"], each["coverage"], len(each["repairs"])) for each in report["profiles"]] == [
        ("out.pb.gz", 60, 1)]
    binaries = {os.path.basename(binary["name"]): binary for binary in report["binaries"]}
    found, missing = binaries["gcc-bfd"], binaries["libmajor.so"]
    assert (found["file"], found["rules"], found["blank"]) == (str(psym.bin / "gcc-bfd"), ["deleted-suffix"], [])
    assert (missing["file"], missing["build_id"]) == (None, program("words/libwords.so").build_id)
    assert [(blank["reason"], blank["share"]) for blank in missing["blank"]] == [("not-found", 30)]


def test_the_report_of_a_batch_lists_the_profile_that_failed(psym, mixed):
    psym.run("in.pb.gz", psym.write(b"junk", "bad").name, "--output-dir", "out", "--report", "report.json", status=1)
    profiles = json.loads((psym.work / "report.json").read_text())["profiles"]
    assert [(each["path"], bool(each["error"])) for each in profiles] == [("in.pb.gz", False), ("bad", True)]


def test_explain_writes_nothing_but_its_text(psym, mixed):
    text = psym.run("explain", "in.pb.gz").stdout
    assert [path.name for path in psym.work.iterdir()] == ["in.pb.gz"]
    assert text.index("gcc-bfd") < text.index("libmajor.so") < text.index("libminor.so")
    assert f"{mixed.profile.mappings[0].start:x}" in text and str(psym.bin / "gcc-bfd") in text
    assert "--binary-path" in text and "\x1b" not in text


def test_explain_leaves_out_mappings_without_samples(psym, words):
    recording = record(words)
    recording.add_mapping(Mapping(0, 0x1000, 0x2000, 0, "/lib/libidle.so"))
    assert "libidle" not in psym.run("explain", psym.write(recording)).stdout


def test_explain_shows_the_repairs_the_evidence_and_why_each_file_lost(psym, words):
    psym.install(program("words/revision-2"), "stale/gcc-bfd")
    (psym.bin / "right").mkdir()
    (psym.bin / "gcc-bfd").rename(psym.bin / "right/gcc-bfd")
    recording = record(words, name="/srv/gcc-bfd (deleted)", build_id="")
    callers = len({id for sample in recording.profile.samples for id in sample.location_ids[1:]})
    text = psym.run("explain", psym.write(recording)).stdout
    evidence = re.findall(r"(right|stale)/gcc-bfd.*\n.*?(\d+) of (\d+) return addresses follow a call", text)
    counts = {folder: (int(good), int(tested)) for folder, good, tested in evidence}
    assert counts["right"] == (callers, callers) and counts["stale"][0] < counts["stale"][1] / 2
    assert "deleted-suffix" in text


@pytest.mark.parametrize("no_color", [None, "1"])
def test_explain_has_colour_on_a_terminal_unless_told_not_to(psym, words, no_color):
    reader, terminal = pty.openpty()
    with os.fdopen(reader), os.fdopen(terminal):
        psym.run("explain", psym.write(record(words)), stdout=terminal, env={"TERM": "xterm", "NO_COLOR": no_color})
        assert (b"\x1b[" in os.read(reader, 4096)) == (no_color is None)

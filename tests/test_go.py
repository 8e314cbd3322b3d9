"""Stripped Go programs, whose frames come from the pclntab."""

import os
import re
import subprocess

import pytest

from support import oracle, pprofio
from support.images import Image, frames_in_order, functions_in_order
from support.program import Program, program
from support.recording import record_leaves
from support.tools import fixture, tool


def positions(frames):
    """Go records no columns, and start lines only from 1.20 on."""
    return [(frame.name, os.path.basename(frame.file), frame.line) for frame in frames]


def own_addresses(path):
    """Every address of the functions of package main."""
    rows = re.findall(r"^ *(\w+) +(\d+) T main\.", tool("go", "tool", "nm", "-size", path), re.M)
    return [address for start, size in rows for address in range(int(start, 16), int(start, 16) + int(size))]


@pytest.mark.parametrize("system", ["linux", "darwin", "windows"])
@pytest.mark.parametrize("suffix", ["", "-stripped"])
def test_frames_agree_with_dwarf(psym, system, suffix):
    whole, path = fixture(f"go/{system}"), psym.install(fixture(f"go/{system}{suffix}"))
    answers = oracle.expected_frames(whole, own_addresses(whole))
    expected = {address: positions(frames) for address, frames in answers.items() if frames and frames[0].line}
    assert any(len(frames) == 3 for frames in expected.values())
    recording = record_leaves(Program(path), expected) if system == "linux" else Image(path).record(expected)
    assert [positions(frames) for frames in frames_in_order(psym.symbolize(recording).profile)] == [*expected.values()]


def capture(path):
    return pprofio.decode(subprocess.run([path], capture_output=True, check=True, timeout=120).stdout)


def test_frames_agree_with_the_runtime_after_an_external_link(psym):
    """The C linker puts its start-up code first, so Go's code does not start where .text does."""
    profile = capture(psym.install(fixture("go/cgo-stripped")))
    expected = {id: positions(frames) for id, frames in oracle.frames(profile).items() if frames}
    assert any(len(frames) > 1 for frames in expected.values())
    profile.functions = []
    for location in profile.locations:
        location.lines = []
    actual = oracle.frames(psym.symbolize(profile).profile)
    # The runtime leaves out wrappers, and names frames that it makes up, such as runtime._ExternalCode.
    compared = [id for id, frames in expected.items() if frames[-1][0].startswith("main.")]
    assert compared and [positions(actual[id]) for id in compared] == [expected[id] for id in compared]


def test_c_code_after_the_go_code_gets_no_go_name(psym):
    whole = program("go/cgo")
    in_go, in_c = whole.function("main.spinInGo").address, whole.function("spin_in_c").address
    assert in_c > in_go
    stripped = Program(psym.install(fixture("go/cgo-stripped")))
    for options in [], ["--symbols-only"]:
        output = psym.symbolize(record_leaves(stripped, [in_go + 1, in_c + 1]), *options).profile
        assert functions_in_order(output) == ["main.spinInGo", None]


@pytest.mark.parametrize("release", [116, 118, 120, 126, 127])
def test_each_layout(psym, release):
    """The expected frames are those that testdata/go/table.c spells out."""
    binary = Program(psym.install(fixture(f"go/table-{release}")))
    code = int(re.search(r"(\w+) t code$", tool("nm", binary.path), re.M)[1], 16)
    tool("llvm-strip", binary.path)
    output = psym.symbolize(record_leaves(binary, [code + offset for offset in (-1, 0, 4, 8, 12, 16)])).profile
    has_start_lines = release >= 120
    outer = oracle.Frame("main.outer", "outer.go", 11, 0, 10 * has_start_lines)
    inner = oracle.Frame("main.inner", "inner.go", 21, 0, 20 * has_start_lines)
    assert frames_in_order(output) == [[], [outer], [inner, outer], [outer._replace(line=12)], [], []]


def test_an_inlined_call_without_a_call_site(psym):
    """As Go 1.24 writes a package's init: the first instruction is inlined, from a call said to be at that address."""
    binary = Program(psym.install(fixture("go/table-120")))
    code = int(re.search(r"(\w+) t code$", tool("nm", binary.path), re.M)[1], 16)
    second_four_bytes, first_eight_bytes = bytes([0, 4, 2, 4, 1, 4]), bytes([2, 8, 1, 4, 0, 0])
    assert binary.path.read_bytes().count(second_four_bytes) == 1
    binary.path.write_bytes(binary.path.read_bytes().replace(second_four_bytes, first_eight_bytes))
    result = psym.symbolize(record_leaves(binary, [code + 4]))
    assert [(frame[0], frame.line) for frame in frames_in_order(result.profile)[0]] == [("main.inner", 21),
                                                                                        ("main.outer", 0)]
    assert "damaged" not in result.stderr


def test_damaged_table_is_reported(psym):
    binary = Program(psym.install(fixture("go/linux-stripped")))
    data, count = re.subn(rb"[\xf0\xf1]\xff\xff\xff\0\0\x01\x08", bytes(8), binary.path.read_bytes())
    assert count
    binary.path.write_bytes(data)
    result = psym.symbolize(record_leaves(binary, own_addresses(fixture("go/linux"))))
    assert oracle.names(result.profile) == {None}
    assert "table of functions is damaged" in result.stderr

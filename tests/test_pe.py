"""PE: DWARF, COFF symbols, exports, and programs whose lines are in a PDB."""

import re

import pytest

from support.images import Image, expected_in_order, frames_in_order, functions_in_order
from support.tools import fixture, tool


def record(binary, addresses):
    """Windows ignores letter case, and profilers record whichever the program was started with."""
    return binary.record(addresses, name=f"C:\\Program Files\\Words\\{binary.path.name.upper()}")


@pytest.mark.parametrize("name", ["x86_64.exe", "i686.exe", "aarch64.exe", "x86_64.dll"])
def test_dwarf(psym, name):
    binary = Image(psym.install(fixture(f"pe/{name}")))
    addresses = binary.instructions()
    expected = expected_in_order(binary.path, addresses)
    assert any(len(frames) > 2 for frames in expected)
    assert frames_in_order(psym.symbolize(record(binary, addresses)).profile) == expected


def test_unstripped_copy_serves_the_smaller_image_that_ran(psym):
    whole, shipped = psym.install(fixture("pe/x86_64.exe")), psym.work / "x86_64.exe"
    tool("llvm-strip", whole, "-o", shipped)
    binary = Image(shipped)
    assert binary.size < Image(whole).size
    addresses = binary.instructions()
    assert frames_in_order(psym.symbolize(record(binary, addresses)).profile) == expected_in_order(whole, addresses)


def test_dwarf_behind_a_debuglink(psym):
    path, debug = psym.install(fixture("pe/x86_64.exe")), psym.install(fixture("pe/x86_64.exe"), "words.debug")
    tool("llvm-objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", path)
    binary = Image(path)
    addresses = binary.instructions()
    assert frames_in_order(psym.symbolize(record(binary, addresses)).profile) == expected_in_order(debug, addresses)


@pytest.mark.parametrize("name", ["x86_64.exe", "i686.exe", "aarch64.exe"])
def test_coff_symbols(psym, name):
    binary = Image(fixture(f"pe/{name}"))
    tool("llvm-objcopy", "--remove-section=.debug_info", psym.install(binary.path))
    functions = binary.functions()
    assert len(functions) > 10
    output = psym.symbolize(record(binary, [extent[4] for extent in functions.values()])).profile
    assert functions_in_order(output) == list(functions)


@pytest.mark.parametrize("name", ["x86_64.dll", "aarch64.dll"])
def test_export_names_only_what_the_unwinder_says_is_its_own(psym, name):
    path = psym.install(fixture(f"pe/{name}"))
    functions = Image(path).functions()
    tool("llvm-strip", path)
    binary = Image(path)
    output = psym.symbolize(record(binary, [extent[8] for extent in functions.values()])).profile
    # hash_word is exported too, but as a leaf it needs no unwinding, so nothing says where it ends.
    assert functions_in_order(output) == [name if name in ("summarize", "count_words") else None for name in functions]


def test_program_that_needs_a_pdb_says_so(psym):
    binary = Image(psym.install(fixture("pe/pdb.exe")))
    result = psym.symbolize(record(binary, binary.instructions()))
    assert set(functions_in_order(result.profile)) == {None}
    assert re.search(r"\bPDB\b", result.stderr)


@pytest.mark.parametrize("size", [200, 500, 2000])
def test_file_that_is_cut_short(psym, size):
    path = psym.write(fixture("pe/x86_64.exe").read_bytes()[:size], "short.exe")
    assert "cut short" in psym.run("lookup", path, "0x140001000", status=1).stderr

"""Each way of sharing the reading of DWARF among workers gives what one worker gives."""

import re
from pathlib import Path

import pytest

from support import oracle, pprofio, variants
from support.program import program, system_c_library
from support.recording import Load, Recording, record_leaves
from support.tools import tool


def for_any_number_of_workers(psym, recording):
    path = psym.write(recording)
    outputs = {psym.run("--no-default-paths", path, jobs).output for jobs in ("-j1", "-j2", "-j5")}
    assert len(outputs) == 1
    return pprofio.decode(outputs.pop())


@pytest.fixture
def c_library(psym):
    """A recording of the C library, and its debug file, whose .debug_info is large enough to be read as it arrives."""
    library = system_c_library()
    debug_file = Path("/usr/lib/debug", variants.build_id_path(library.build_id))
    if not debug_file.exists():
        pytest.skip("libc6-dbg is missing, or is for another version of the C library")
    psym.install(library)
    return record_leaves(library, sorted({symbol.address for symbol in library.functions})), psym.install(debug_file)


@pytest.mark.parametrize("method", ["zlib", "zstd"])
def test_units_read_during_inflation(psym, c_library, method):
    recording, debug_file = c_library
    tool("objcopy", "--decompress-debug-sections", debug_file)
    expected = psym.symbolize(recording, "--no-default-paths").profile
    assert "malloc.c" in {Path(function.filename).name for function in expected.functions}
    tool("objcopy", f"--compress-debug-sections={method}", debug_file)
    assert for_any_number_of_workers(psym, recording) == expected


def test_units_that_arrived_are_not_believed_when_the_checksum_fails(psym, c_library):
    recording, debug_file = c_library
    offset, size = re.search(r"\.debug_info +\w+ +\w+ (\w+) (\w+) \w+ +C", tool("readelf", "-SW", debug_file)).groups()
    data = bytearray(debug_file.read_bytes())
    data[int(offset, 16) + int(size, 16) - 1] ^= 1
    debug_file.write_bytes(data)
    output = for_any_number_of_workers(psym, recording)
    assert "malloc" in oracle.names(output)
    assert {function.filename for function in output.functions} == {""}


def test_one_unit_with_addresses_enough_to_be_split(psym):
    binary = psym.provide("shapes/gcc")
    addresses = sorted({start + step for start, size, _ in binary.functions for step in range(size)})
    assert len(addresses) > 2048
    recording = record_leaves(binary, addresses)
    recording.assert_right(for_any_number_of_workers(psym, recording))


def test_many_small_binaries(psym):
    recording = Recording()
    for index, name in enumerate(["words/gcc-bfd", "words/clang-lld", "words/dwarf4", "words/dwarf64", "words/lto-gcc",
                                  "words/libwords.so", "shapes/gcc"]):
        recording.add(Load(psym.provide(name), bias=(index + 1) << 32), program(name).stacks(20))
    recording.assert_right(for_any_number_of_workers(psym, recording))

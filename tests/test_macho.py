"""Mach-O: symbols, dSYM bundles, universal files and debug maps."""

import os
import shutil

import pytest

from support import oracle
from support.images import SLIDE, Image, expected_in_order, frames_in_order, functions_in_order
from support.pprofio import MASK64, Mapping
from support.recording import Recording
from support.tools import ROOT, fixture, tool

MACHINES = ["x86_64", "arm64"]
OBJECTS = ["main", "text", "table", "rank"]


def image(name):
    return Image(fixture(f"macho/{name}"))


def install_without_debug_map(psym, name):
    path = psym.install(fixture(f"macho/{name}"))
    tool("llvm-strip", "--strip-debug", path)
    return path


def install_dsym(psym, name, folder=""):
    return psym.install(fixture(f"macho/{name}.dwarf"), f"{folder}{name}.dSYM/Contents/Resources/DWARF/{name}")


def assert_has_lines(psym, binary, reference, **options):
    addresses = binary.instructions()
    expected = expected_in_order(reference, addresses)
    assert any(len(frames) > 2 for frames in expected)
    assert frames_in_order(psym.symbolize(binary.record(addresses, **options)).profile) == expected


@pytest.mark.parametrize("machine", MACHINES)
@pytest.mark.parametrize("kind", ["program", "library", "bundle"])
def test_dsym_beside_the_binary(psym, kind, machine):
    name = f"{kind}-{machine}"
    install_without_debug_map(psym, name)
    assert_has_lines(psym, image(name), install_dsym(psym, name))


def test_dsym_alone_is_found_by_uuid(psym):
    binary = image("program-arm64")
    dsym = install_dsym(psym, "program-arm64", "deep/down/")
    assert_has_lines(psym, binary, dsym, name="/Applications/other", build_id=binary.uuid)


@pytest.mark.parametrize("machine", MACHINES)
def test_slice_is_chosen_by_uuid(psym, machine):
    install_without_debug_map(psym, "universal")
    install_dsym(psym, "universal")
    binary = image(f"program-{machine}")
    assert_has_lines(psym, binary, fixture(f"macho/program-{machine}.dwarf"), name="/bin/universal",
                     build_id=binary.uuid)


@pytest.mark.parametrize("machine", MACHINES)
def test_stripped_function_does_not_take_its_neighbours_name(psym, machine):
    binary = image(f"library-{machine}")
    path = psym.install(binary.path)
    tool("llvm-strip", "--strip-debug", "--discard-all", path)
    kept, functions = Image(path).functions(), binary.functions()
    assert kept and kept.keys() < functions.keys()
    output = psym.symbolize(binary.record([extent[4] for extent in functions.values()], build_id=binary.uuid)).profile
    assert functions_in_order(output) == [name if name in kept else None for name in functions]


@pytest.mark.parametrize("machine", MACHINES)
def test_stub_is_named_for_its_target(psym, machine):
    binary = image(f"stubs-{machine}")
    psym.install(binary.path)
    output = psym.symbolize(binary.record([binary.sections["__stubs"].start], build_id=binary.uuid)).profile
    assert functions_in_order(output) == ["summarize@plt"]


def test_program_listed_twice_beside_a_catch_all(psym):
    """As gperftools records macOS: a system library first, __PAGEZERO, __TEXT, and a mapping of everything."""
    binary = image("program-x86_64")
    install_without_debug_map(psym, "program-x86_64")
    dsym = install_dsym(psym, "program-x86_64")
    recording, name, start = Recording(), "/Users/me/program-x86_64", binary.base + SLIDE
    system, zero, text, _ = (recording.add_mapping(Mapping(0, *fields)) for fields in [
        (0x7fff20000000, 0x7fff20040000, 0, "/usr/lib/system/libsystem_c.dylib"), (0, binary.base, 0, name),
        (start, start + binary.size, 0, name), (0, MASK64, 0, "")])
    addresses = binary.instructions()
    junk = [(binary.text.start - binary.base, zero), (system.start + 0x500, system)]
    for address, mapping in [(address + SLIDE, text) for address in addresses] + junk:
        recording.add_sample([recording.add_location(address, mapping.id).id])
    output = psym.symbolize(recording).profile
    assert frames_in_order(output) == expected_in_order(dsym, addresses) + [[], []]
    assert output.mappings[0].filename == name


def test_page_zero_that_pprof_has_merged_with_the_text(psym):
    binary = image("program-x86_64")
    install_without_debug_map(psym, "program-x86_64")
    dsym = install_dsym(psym, "program-x86_64")
    addresses = binary.instructions()
    recording = binary.record(addresses)
    recording.profile.mappings[0].start -= binary.base
    output = psym.symbolize(recording).profile
    assert frames_in_order(output) == expected_in_order(dsym, addresses)
    assert output.mappings[0].start == binary.base + SLIDE


def test_data_segments_and_ten_libraries_under_one_name(psym):
    library, name = image("library-x86_64"), "/Users/me/library-x86_64"
    install_without_debug_map(psym, "library-x86_64")
    function = library.functions()["summarize"].start
    recording = library.record([function])
    data = recording.add_mapping(Mapping(0, SLIDE + library.size, SLIDE + 2 * library.size, library.size, name))
    recording.add_sample([recording.add_location(data.start + function, data.id).id])
    assert functions_in_order(psym.symbolize(recording).profile) == ["summarize", None]

    # A library is loaded once, so nine of these are other files, and leaves cannot tell which.
    for start in range(2 * SLIDE, 11 * SLIDE, SLIDE):
        other = recording.add_mapping(Mapping(0, start, start + library.size, 0, name))
        recording.add_sample([recording.add_location(start + function, other.id).id])
    assert functions_in_order(psym.symbolize(recording).profile) == [None] * 11


@pytest.mark.parametrize("size", [20, 200, 5000])
def test_file_that_is_cut_short(psym, size):
    path = psym.write(fixture("macho/program-x86_64").read_bytes()[:size], "short")
    assert "cut short" in psym.run("lookup", path, "0x100000400", status=1).stderr


class Build:
    """A program linked from copies of the .o files, which a test may then change."""

    def __init__(self, psym, machine="x86_64", archive=None):
        self.folder = psym.root / "objects (1)"
        self.folder.mkdir()
        self.objects = {name: self.folder / f"{name}-with-a-long-name.o" for name in OBJECTS}
        for name, path in self.objects.items():
            shutil.copy(fixture(f"macho/{name}-{machine}.o"), path)
        inputs = list(self.objects.values())
        if archive:
            inputs = [inputs[0], self.folder / "libwords.a"]
            tool("llvm-ar", *archive, inputs[1], *list(self.objects.values())[1:])
        path = psym.bin / "program"
        tool("lld", "-flavor", "darwin", "-arch", machine, "-platform_version", "macos", "11", "11", *inputs,
             "-o", path)
        self.image, self.reference = Image(path), psym.root / "reference"
        tool("dsymutil", "--flat", path, "-o", self.reference)

    def assert_only_table_lacks_lines(self, psym):
        addresses = self.image.instructions()
        lost = tool("llvm-nm", "--defined-only", fixture("macho/table-x86_64.o")).split()
        result = psym.symbolize(self.image.record(addresses))
        for actual, expected in zip(frames_in_order(result.profile), expected_in_order(self.reference, addresses)):
            is_lost = f"_{expected[-1].name}" in lost
            assert actual == ([oracle.Frame(expected[-1].name, "", 0, 0, 0)] if is_lost else expected)
        assert self.objects["table"].name in result.stderr
        return result.stderr


@pytest.mark.parametrize("machine", MACHINES)
def test_debug_map(psym, machine):
    build = Build(psym, machine)
    assert_has_lines(psym, build.image, build.reference)


@pytest.mark.parametrize("archive", [["--format=darwin", "rcU"], ["--format=darwin", "rcD"], ["--format=gnu", "rcU"]])
def test_debug_map_into_an_archive(psym, archive):
    build = Build(psym, archive=archive)
    for path in list(build.objects.values())[1:]:
        path.unlink()
    assert_has_lines(psym, build.image, build.reference)


def test_objects_that_were_moved_onto_the_search_path(psym):
    build = Build(psym)
    build.folder.rename(psym.bin / "moved")
    assert_has_lines(psym, build.image, build.reference)


def test_missing_object_costs_only_its_lines(psym):
    build = Build(psym)
    build.objects["table"].unlink()
    assert "not found" in build.assert_only_table_lacks_lines(psym)


def test_object_that_is_newer_than_the_link_is_refused(psym):
    build = Build(psym)
    os.utime(build.objects["table"], (0, build.objects["table"].stat().st_mtime + 60))
    assert "stale" in build.assert_only_table_lacks_lines(psym)


def test_rebuilt_object_with_the_old_time_is_refused(psym):
    build = Build(psym)
    path, modified = build.objects["table"], build.objects["table"].stat().st_mtime
    tool("clang", "--target=x86_64-apple-macos11", "-ffreestanding", "-g", "-c", ROOT / "testdata/words/table.c",
         "-o", path)
    os.utime(path, (0, modified))
    assert "stale" in build.assert_only_table_lacks_lines(psym)


def test_libraries_of_the_shared_cache_get_one_line_of_the_summary(psym):
    recording = Recording()
    for number, name in enumerate(["/usr/lib/system/libsystem_kernel.dylib", "/usr/lib/libobjc.A.dylib",
                                   "/System/Library/Frameworks/Foundation.framework/Versions/C/Foundation"]):
        start = 0x1_8000_0000 + (number << 20)
        mapping = recording.add_mapping(Mapping(0, start, start + 0x4000, 0, name))
        recording.add_sample([recording.add_location(start + 0x100, mapping.id).id])
    [line] = [line for line in psym.symbolize(recording).stderr.splitlines() if "frames blank" in line]
    assert "3 addresses" in line and "shared cache" in line

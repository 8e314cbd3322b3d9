"""Debug information that an ELF file keeps in other files."""

import lzma

import pytest

from support import oracle, variants
from support.program import program
from support.recording import record, record_leaves
from support.tools import fixture, tool


def every_instruction(binary, **options):
    return record(binary, binary.stacks() + [[address] for address in binary.instructions()], **options)


def test_a_stripped_file_and_its_debug_file_count_as_one_binary(psym):
    binary = program("words/gcc-bfd")
    variants.strip(psym.install(binary))
    variants.keep_only_debug(psym.install(binary, variants.build_id_path(binary.build_id)))
    # The name finds the stripped file, whose build ID finds the other; a lost slide takes the first one's code.
    recording = record(binary, build_id="", convention="lost-slide")
    result = psym.symbolize(recording)
    recording.assert_right(result.profile)
    assert "--use" not in result.stderr


@pytest.fixture
def linked(psym):
    """A stripped program without a build ID, and the debug file that it names, which is not on the search path."""
    binary = program("words/no-build-id")
    debug_file = variants.keep_only_debug(psym.install(binary, psym.root / "aside/symbols.dbg"))
    variants.objcopy(psym.install(binary), "--strip-all", f"--add-gnu-debuglink={debug_file}")
    return record(binary), debug_file


@pytest.mark.parametrize("folder", [".", ".debug", "far/away"])
def test_a_debug_link_is_followed_anywhere_on_the_search_path(psym, linked, folder):
    recording, debug_file = linked
    psym.install(debug_file, f"{folder}/symbols.dbg")
    recording.assert_right(psym.symbolize(recording).profile)


def test_a_debug_link_is_verified_by_its_checksum(psym, linked):
    recording, debug_file = linked
    stale = variants.objcopy(psym.install(program("words/renamed"), "symbols.dbg"), variants.NO_BUILD_ID)
    variants.keep_only_debug(stale)
    result = psym.symbolize(recording)
    recording.assert_blank(result.profile)
    assert "symbols.dbg" in result.stderr
    psym.install(debug_file, "right/symbols.dbg")
    recording.assert_right(psym.symbolize(recording).profile)


def test_mini_debug_info_joins_the_exported_symbols(psym):
    binary = program("words/libwords.so")
    exported = tool("nm", "--dynamic", "--defined-only", "--format=just-symbols", binary.path).split()
    mini = variants.keep_only_debug(psym.install(binary, psym.root / "mini"))
    variants.objcopy(mini, "--strip-debug", *(f"--strip-symbol={name}" for name in exported))
    mini.write_bytes(lzma.compress(mini.read_bytes()))
    variants.objcopy(variants.strip(psym.install(binary)), f"--add-section=.gnu_debugdata={mini}")
    recording = every_instruction(binary)
    recording.assert_functions_right(psym.symbolize(recording).profile)


def share_with_dwz(psym, build, twin, *options):
    """Moves what two builds have in common into a third file, which is returned."""
    files = [psym.install(program(name)) for name in (build, twin)]
    tool("dwz", *options, "-m", psym.root / "common.debug", "-M", "/usr/lib/debug/.dwz/common.debug", *files)
    return psym.root / "common.debug"


dwz_formats = pytest.mark.parametrize("options", [[], ["--dwarf-5"]], ids=["GNU", "DWARF 5"])


@dwz_formats
@pytest.mark.parametrize("build, twin", [("words/gcc-bfd", "words/revision-2"), ("words/dwarf4", "words/dwarf3")])
def test_inlined_names_come_from_a_dwz_file(psym, build, twin, options):
    psym.install(share_with_dwz(psym, build, twin, *options), "somewhere/else/common.debug")
    recording = every_instruction(program(build))
    recording.assert_right(psym.symbolize(recording).profile)


@dwz_formats
def test_a_missing_or_foreign_dwz_file_costs_only_what_it_held(psym, options):
    psym.install(share_with_dwz(psym, "words/lto-gcc", "words/unoptimized", *options), "common.debug")
    share_with_dwz(psym, "words/gcc-bfd", "words/revision-2", *options)
    binary = program("words/gcc-bfd")
    recording = every_instruction(binary)
    result = psym.symbolize(recording)
    recording.assert_functions_right(result.profile)
    assert oracle.names(result.profile) <= {symbol.name for symbol in binary.functions} | inlined_names(binary)
    assert "common.debug" in result.stderr


def inlined_names(binary):
    return {frame.name for frames in oracle.expected_frames(binary.path, binary.instructions()).values()
            for frame in frames}


SPLIT_BUILDS = ["gcc-dwarf4", "gcc-dwarf5", "clang-dwarf4", "clang-dwarf5"]
UNITS = ["main", "text", "table", "rank"]


def split_recording(psym, build):
    split, whole = psym.provide(f"split/{build}"), program(f"split/{build}-whole")
    assert split.functions == whole.functions
    return every_instruction(whole, name=f"/srv/{build}", build_id=split.build_id)


@pytest.mark.parametrize("folder", [".", "objects/of/the/build"])
@pytest.mark.parametrize("build", SPLIT_BUILDS)
def test_split_units_in_their_own_files(psym, build, folder):
    for unit in UNITS:
        psym.install(fixture(f"split/{build}-{unit}.dwo"), f"{folder}/{build}-{unit}.dwo")
    recording = split_recording(psym, build)
    recording.assert_right(psym.symbolize(recording).profile)


@pytest.mark.parametrize("name", ["{}.dwp", "symbols/renamed.dwp"])
@pytest.mark.parametrize("build", SPLIT_BUILDS)
def test_split_units_in_a_package(psym, build, name):
    psym.install(fixture(f"split/{build}.dwp"), name.format(build))
    recording = split_recording(psym, build)
    recording.assert_right(psym.symbolize(recording).profile)


@pytest.mark.parametrize("build", SPLIT_BUILDS)
def test_a_split_unit_of_another_build_is_refused_and_costs_only_its_inline_frames(psym, build):
    for unit in UNITS:
        psym.install(fixture(f"split/{build}-{'text' if unit == 'table' else unit}.dwo"), f"{build}-{unit}.dwo")
    recording = split_recording(psym, build)
    result = psym.symbolize(recording)
    recording.assert_functions_right(result.profile)
    names = oracle.names(result.profile)
    assert "write_syllable" in names and "find_slot" not in names
    assert f"{build}-table.dwo" in result.stderr


def test_a_debug_files_symbols_name_code_that_has_no_dwarf(psym):
    binary = program("words/static")
    variants.strip(psym.install(binary))
    variants.keep_only_debug(psym.install(binary, "static.debug"))
    recording = record_leaves(binary, binary.instructions("_int_malloc")[:5])
    assert oracle.names(psym.symbolize(recording).profile) == {"_int_malloc"}

"""The frames at an address: DWARF from every toolchain, symbol tables, and the choice among names."""

import collections
import re
from pathlib import Path

import pytest

from support import oracle, variants
from support.program import program, system_c_library
from support.recording import record, record_leaves
from support.tools import tool

BUILDS = [
    *(f"words/{name}" for name in """
        gcc-bfd gcc-gold gcc-mold clang-lld clang-bfd unoptimized no-pie no-pie-lld dwarf2 dwarf3 dwarf4 dwarf4-clang
        dwarf64 lto-gcc lto-clang function-sections libwords.so libwords-lld.so x86_64.so i386.so aarch64.so thumb.so
        powerpc.so""".split()),
    "layouts/two-compilers", "shapes/gcc", "shapes/clang",
]
NAMES = "names/libnames.so"


def names_at(psym, binary, addresses):
    """The outermost name at each link-time address, or None. The binary must be installed."""
    output = psym.symbolize(record_leaves(binary, addresses)).profile
    return [stack[-1] for stack in oracle.stack_names(output)]


@pytest.mark.parametrize("build", BUILDS)
def test_every_instruction_has_llvm_symbolizers_frames(psym, build):
    binary = psym.provide(build)
    recording = record_leaves(binary, binary.instructions())
    output = psym.symbolize(recording).profile
    recording.assert_right(output)
    assert max(len(location.lines) for location in output.locations) >= 3


@pytest.mark.parametrize("build", ["primes/default-mangling", "primes/v0-mangling", "words/static", "words/static-pie"])
def test_programs_that_hold_their_runtime_have_llvm_symbolizers_frames(psym, build):
    binary = psym.provide(build)
    recording = record(binary, binary.stacks(1000))
    recording.assert_right(psym.symbolize(recording).profile)


@pytest.mark.parametrize("build", ["words/gcc-bfd", "words/i386.so", "words/powerpc.so"])
def test_compressed_sections_of_any_class_and_byte_order(psym, build):
    binary = program(build)
    tool("eu-elfcompress", "--force", "--type=zlib", psym.install(binary))
    recording = record(binary)
    recording.assert_right(psym.symbolize(recording).profile)


@pytest.mark.parametrize("method", ["zlib-gnu", "zstd"])
def test_other_ways_to_compress_sections(psym, method):
    binary = program("shapes/gcc")
    packed = variants.objcopy(psym.install(binary), f"--compress-debug-sections={method}")
    assert packed.stat().st_size < binary.path.stat().st_size * 0.7
    recording = record(binary)
    recording.assert_right(psym.symbolize(recording).profile)


@pytest.mark.parametrize("method", ["zlib", "zstd"])
def test_a_section_may_inflate_to_far_more_than_the_whole_file(psym, method):
    binary = program("words/gcc-bfd")
    path, strings = psym.install(binary), psym.work / "strings"
    variants.objcopy(path, f"--dump-section=.debug_str={strings}")
    strings.write_bytes(strings.read_bytes() + bytes(1 << 18))
    variants.objcopy(path, f"--update-section=.debug_str={strings}")
    assert variants.objcopy(path, f"--compress-debug-sections={method}").stat().st_size < 1 << 15
    recording = record(binary)
    recording.assert_right(psym.symbolize(recording).profile)


def test_units_are_found_without_an_address_index(psym):
    binary = program("words/gcc-bfd")
    variants.objcopy(psym.install(binary), "--remove-section=.debug_aranges")
    recording = record(binary)
    recording.assert_right(psym.symbolize(recording).profile)


def test_the_cold_part_of_a_function_has_its_lines(psym):
    binary = psym.provide("words/gcc-bfd")
    output = psym.symbolize(record_leaves(binary, binary.instructions("add_word.cold"))).profile
    assert {(frames[-1].name, Path(frames[-1].file).name) for frames in oracle.frames(output).values()} == {
        ("add_word", "table.c")}


def test_discarded_code_does_not_cover_live_code(psym):
    # llvm-symbolizer takes the dead unit, so it is asked about the same code linked without that unit.
    binary, twin = program("names/with-discarded-code"), program("names/without-discarded-code")
    assert binary.functions == twin.functions
    psym.install(binary)
    recording = record_leaves(twin, twin.instructions(), build_id=binary.build_id)
    recording.assert_right(psym.symbolize(recording).profile)


def test_minimal_dwarf_takes_the_qualified_name_from_the_symbol_table(psym):
    binary = psym.provide("shapes/clang-minimal")
    constructor = binary.function("_ZN8geometry7PolygonC2Ej")
    assert names_at(psym, binary, [constructor.address]) == ["geometry::Polygon::Polygon"]


def test_start_line_is_where_the_source_declares_the_function(psym):
    binary = psym.provide("words/gcc-bfd")
    functions = psym.symbolize(record_leaves(binary, binary.instructions("hash_word"))).profile.functions
    assert {function.name for function in functions} == {"hash_word", "mix", "rotate"}
    for function in functions:
        line = Path(function.filename).read_text().splitlines()[function.start_line - 1]
        assert f"unsigned {function.name}(" in line


@pytest.mark.parametrize("build", ["words/gcc-bfd", "words/thumb.so", "words/powerpc.so"])
def test_a_symbol_table_alone_gives_function_names(psym, build):
    binary = program(build)
    tool("llvm-strip", "--strip-debug", psym.install(binary))
    recording = record_leaves(binary, binary.instructions())
    output = psym.symbolize(recording).profile
    recording.assert_functions_right(output)
    assert not any(line.line for location in output.locations for line in location.lines)


def test_a_stripped_library_names_only_what_it_exports(psym):
    binary = program("words/libwords.so")
    variants.strip(psym.install(binary))
    addresses = [binary.instructions(name)[-1] for name in ("hash_word", "add_word", "count_words", "partition")]
    assert names_at(psym, binary, addresses) == ["hash_word", None, "count_words", None]


@pytest.mark.parametrize("build", ["words/gcc-bfd", "words/gcc-gold", "words/clang-lld", "words/no-pie"])
def test_stubs_are_named_after_what_they_call(psym, build):
    binary = program(build)
    variants.strip(psym.install(binary))
    stubs = re.findall(r"^([0-9a-f]+) <(\w+@plt)>:", tool("objdump", "-d", binary.path), re.M)
    assert "malloc@plt" in [name for _, name in stubs]
    for step in (0, 6):
        assert names_at(psym, binary, [int(address, 16) + step for address, _ in stubs]) == [name for _, name in stubs]


def test_the_public_name_wins_among_aliases(psym):
    binary = psym.provide(NAMES)
    assert names_at(psym, binary, [binary.function("reserve").address]) == ["reserve"]


def test_the_c_librarys_public_names_win(psym):
    binary = psym.provide("words/static")
    public = ["malloc", "free", "calloc", "printf", "write", "mmap"]
    found = names_at(psym, binary, [binary.function(name).address for name in public])
    assert [name.removesuffix("64") for name in found] == public


def test_only_folded_code_is_marked_as_folded(psym):
    binary = psym.provide(NAMES)
    addresses = [binary.function(name).address for name in ("count_apples", "reserve", "sized")]
    assert addresses[0] == binary.function("weigh_letters").address
    output = psym.symbolize(record_leaves(binary, addresses)).profile
    assert oracle.stack_names(output)[0] in (["count_apples"], ["weigh_letters"])
    assert [location.is_folded for location in output.locations] == [True, False, False]


def test_data_and_the_space_after_a_symbol_have_no_name(psym):
    binary = psym.provide(NAMES)
    sized = binary.function("sized").address
    assert names_at(psym, binary, [sized + 15, sized + 16, sized + 32, sized + 40]) == ["sized", None, None, None]


def test_a_symbol_without_a_size_reaches_to_the_next_one(psym):
    binary = psym.provide(NAMES)
    sized = binary.function("sized").address
    assert names_at(psym, binary, [sized - 32, sized - 1, sized]) == ["unsized", "unsized", "sized"]


def test_an_exported_symbol_without_a_size_names_only_its_own_address(psym):
    binary = program(NAMES)
    variants.strip(psym.install(binary))
    sized = binary.function("sized").address
    assert names_at(psym, binary, [sized - 32, sized - 31, sized]) == ["unsized", None, "sized"]


def test_a_name_that_was_never_mangled_stays_whole(psym):
    binary = psym.provide(NAMES)
    assert names_at(psym, binary, [binary.function("ns::f<int>(int)").address]) == ["ns::f<int>(int) const"]


@pytest.mark.parametrize("mode, expected", [
    ("default", "geometry::cross"),
    ("templates", "geometry::cross<long>"),
    ("full", "long geometry::cross<long>(geometry::Point<long>, geometry::Point<long>)"),
    ("none", "_ZN8geometry5crossIlEET_NS_5PointIS1_EES3_"),
])
def test_demangling_modes_keep_the_system_name(psym, mode, expected):
    binary, mangled = program("shapes/clang"), "_ZN8geometry5crossIlEET_NS_5PointIS1_EES3_"
    psym.install(binary)
    output = psym.symbolize(record_leaves(binary, [binary.function(mangled).address]), "--demangle", mode).profile
    assert [(function.name, function.system_name) for function in output.functions] == [(expected, mangled)]


@pytest.mark.parametrize("build", ["primes/default-mangling", "primes/v0-mangling"])
def test_rust_names_are_demangled_without_their_hash(psym, build):
    binary = psym.provide(build)
    symbol = next(symbol for symbol in binary.functions if "5sieve5count" in symbol.name)
    assert names_at(psym, binary, [symbol.address])[0] in ("primes::sieve::count", "primes::sieve::count::<>")


def test_the_systems_c_library_agrees_with_llvm_symbolizer(psym):
    library = system_c_library()
    debug_file = Path("/usr/lib/debug", variants.build_id_path(library.build_id))
    if not debug_file.exists():
        pytest.skip("libc6-dbg is missing, or is for another version of the C library")
    addresses = sorted({symbol.address + symbol.size // 2 for symbol in library.functions})
    recording = record_leaves(library, addresses, name=str(library.path))
    actual = oracle.frames(psym.symbolize(recording).profile).values()
    expected = oracle.expected_frames(library.path, addresses).values()

    # The two choose differently among the outermost function's aliases, and LLVM 14 repeats a relative folder.
    def comparable(frames):
        frames = [frame._replace(file=Path(frame.file).name) for frame in frames]
        return [*frames[:-1], *(frame._replace(name="") for frame in frames[-1:])]

    assert sum(comparable(a) == comparable(b) for a, b in zip(actual, expected)) >= 0.995 * len(addresses)


def test_stubs_of_a_librarys_own_indirect_functions(psym):
    library = system_c_library()
    names_of_resolver = collections.defaultdict(set)
    for address, name in re.findall(r"^(\w+) i (\w+)", tool("nm", "-D", library.path), re.M):
        names_of_resolver[int(address, 16)].add(f"{name}@plt")
    listing = tool("objdump", "-d", "-j.plt", "-j.plt.sec", library.path)
    stubs = {int(address, 16): names_of_resolver[int(resolver, 16)] or {None}
             for address, resolver in re.findall(r"^(\w+) <\*ABS\*\+(\w+)@plt>:", listing, re.M)}
    psym.install(library)
    names = [name for name, in oracle.stack_names(psym.symbolize(record_leaves(library, stubs)).profile)]
    assert "strlen@plt" in names and "index@plt" not in names
    assert all(name in allowed for name, allowed in zip(names, stubs.values(), strict=True))

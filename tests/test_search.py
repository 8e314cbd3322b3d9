"""Where psym looks for a binary, and which of the files that it finds it takes."""

import struct

import pytest

from support import variants
from support.program import Program, program
from support.recording import Load, record
from support.tools import tool

NOWHERE = {"PSYM_BINARY_PATH": None}


@pytest.fixture
def words():
    """Unlike elsewhere, not installed."""
    return program("words/gcc-bfd")


def opened_files(psym, recording):
    return psym.trace(psym.write(recording), strace=["-f", "-e", "trace=open,openat"]).trace


@pytest.mark.parametrize("layout", [
    "gcc-bfd", "srv/app/gcc-bfd", "{id}/gcc-bfd", "{id}/anything", "srv/app/gcc-bfd/{id}", "{id:.2}/{rest}.debug",
    ".build-id/{id:.2}/{rest}.debug", "srv/app/.debug/gcc-bfd.debug", "usr/lib/debug/srv/app/gcc-bfd.debug",
    "a/b/c/d/e/f/renamed.bin", "with some/spaces in it", ".hidden/x",
])
def test_the_build_id_finds_a_file_under_any_name(psym, words, layout):
    psym.install(words, layout.format(id=words.build_id, rest=words.build_id[2:]))
    recording = record(words)
    recording.assert_right(psym.symbolize(recording).profile)


@pytest.mark.parametrize("layout", ["my words", "opt/my app/my words", "deep/down/my words"])
def test_without_a_build_id_the_name_finds_it(psym, words, layout):
    psym.install(words, layout)
    recording = record(words, name="/opt/my app/my words", build_id="")
    recording.assert_right(psym.symbolize(recording).profile)


@pytest.mark.parametrize("variable", ["PSYM_BINARY_PATH", "PPROF_BINARY_PATH", None])
@pytest.mark.parametrize("path", ["{folder}", "{folder}/renamed", "{empty}:{folder}", ":{folder}/:", "../elsewhere"])
def test_a_search_path_lists_folders_or_files(psym, words, variable, path):
    folder = psym.install(words, psym.root / "elsewhere/renamed").parent
    path = path.format(folder=folder, empty=psym.bin)
    recording = record(words)
    if variable:
        recording.assert_right(psym.symbolize(recording, env={**NOWHERE, variable: path}).profile)
    else:
        recording.assert_right(psym.symbolize(recording, "--binary-path", path).profile)


def test_an_empty_entry_is_not_the_current_folder(psym, words):
    psym.install(words, psym.work / "below/gcc-bfd")
    recording = record(words)
    recording.assert_blank(psym.symbolize(recording, env={"PSYM_BINARY_PATH": "::"}).profile)


def test_only_the_option_insists_that_its_paths_exist(psym, words):
    psym.install(words)
    recording = record(words)
    recording.assert_right(psym.symbolize(recording, env={"PSYM_BINARY_PATH": f"/nonexistent:{psym.bin}"}).profile)
    assert "/nonexistent" in psym.run("in.pb.gz", "--binary-path", f"{psym.bin}:/nonexistent", status=2).stderr


def test_the_option_comes_before_psyms_variable_and_that_before_pprofs(psym, words):
    first, second, third = (psym.install(words, psym.root / name / "gcc-bfd") for name in ("one", "two", "three"))
    path = psym.write(record(words))
    env = {"PSYM_BINARY_PATH": second.parent, "PPROF_BINARY_PATH": third.parent}
    assert str(first) in psym.run("explain", path, "--binary-path", first.parent, env=env).stdout
    explanation = psym.run("explain", path, env=env).stdout
    assert str(second) in explanation and str(third) not in explanation


def test_a_binary_before_the_profile_is_the_main_program(psym, words):
    path = psym.install(words, psym.root / "elsewhere/renamed")
    recording = record(words, build_id="")
    recording.assert_right(psym.symbolize(recording, path).profile)


@pytest.mark.parametrize("build_id", [None, ""])
def test_a_wrong_binary_before_the_profile_is_refused(psym, words, build_id):
    recording = record(words, build_id=build_id)
    recording.assert_blank(psym.symbolize(recording, program("words/revision-2").path).profile)


@pytest.mark.parametrize("place", [
    "home/pprof/binaries/gcc-bfd", "recorded/gcc-bfd", "home/.debug/.build-id/{id:.2}/{rest}/elf",
    "home/.cache/debuginfod_client/{id}/debuginfo", "work/renamed", "profiles/renamed",
])
def test_default_places_are_searched_unless_turned_off(psym, words, place):
    psym.install(words, psym.root / place.format(id=words.build_id, rest=words.build_id[2:]))
    recording = record(words, name=f"{psym.root}/recorded/gcc-bfd")
    path = psym.write(recording, "../profiles/in.pb.gz")
    recording.assert_right(psym.symbolize(path).profile)
    recording.assert_blank(psym.symbolize(path, "--no-default-paths").profile)


@pytest.mark.parametrize("place", ["home/pprof/binaries/a/b/renamed", "work/a/gcc-bfd"])
def test_default_places_are_not_scanned_in_depth(psym, words, place):
    psym.install(words, psym.root / place)
    recording = record(words)
    recording.assert_blank(psym.symbolize(recording).profile)


def test_the_current_folder_counts_only_by_build_id(psym, words):
    psym.install(words, psym.work / "gcc-bfd")
    recording = record(words, build_id="")
    recording.assert_blank(psym.symbolize(recording).profile)


def test_nothing_is_scanned_once_a_likely_path_gave_debug_information(psym, words):
    likely = psym.install(words)
    psym.install(program("words/gcc-gold"), "unlikely/bystander")
    assert "bystander" not in opened_files(psym, record(words))
    variants.strip_debug(likely)
    assert "bystander" in opened_files(psym, record(words))


def test_a_stripped_file_does_not_hide_a_better_one(psym, words):
    variants.strip(psym.install(words))
    variants.strip_debug(psym.install(words, "a/symbols-only"))
    psym.install(words, "z/deep/complete")
    recording = record(words)
    recording.assert_right(psym.symbolize(recording).profile)


@pytest.mark.parametrize("decoy", ["words/revision-1", "words/no-build-id"])
def test_the_build_id_beats_the_name(psym, words, decoy):
    psym.install(program(decoy), "gcc-bfd")
    psym.install(words, "z/renamed")
    recording = record(words)
    recording.assert_right(psym.symbolize(recording).profile)


def test_a_file_with_another_build_id_is_never_used_and_both_ids_are_shown(psym, words):
    path = variants.set_build_id(psym.install(words), "ab" * 20)
    recording = record(words)
    for options in ([], [path], ["--use", f"gcc-bfd={path}"], ["--force"]):
        result = psym.symbolize(recording, *options)
        recording.assert_blank(result.profile)
        assert "abababab" in result.stderr and words.build_id[:8] in result.stderr


def test_build_ids_must_agree_to_the_last_bit(psym, words):
    variants.set_build_id(psym.install(words), f"{int(words.build_id, 16) ^ 1:040x}")
    for build_id in (words.build_id, words.build_id[:32]):
        recording = record(words, build_id=build_id)
        recording.assert_blank(psym.symbolize(recording).profile)


def test_require_build_id_refuses_a_match_by_name(psym, words):
    library = program("words/libwords.so")
    psym.install(words)
    psym.install(library)
    by_name = Load(library, build_id="", bias=0x7f10_0000_0000)
    recording = record(words).add(by_name)
    result = psym.symbolize(recording, "--require-build-id")
    recording.assert_right(result.profile, recording.load)
    recording.assert_blank(result.profile, by_name)
    assert "--require-build-id" in result.stderr


def test_a_library_inside_an_archive_goes_by_its_own_name(psym):
    library = program("words/aarch64.so")
    psym.install(library, "libwords.so")
    recording = record(library, name="/data/app/base.apk!/lib/arm64-v8a/libwords.so", build_id="")
    recording.profile.mappings[0].offset += 0x1f_3000  # Counted from the start of the archive.
    recording.assert_right(psym.symbolize(recording).profile)


def test_a_program_without_any_build_id_is_found_by_name(psym):
    binary = Program(variants.objcopy(psym.install(program("words/no-pie"), "server"), variants.NO_BUILD_ID))
    recording = record(binary)
    assert not recording.profile.mappings[0].build_id
    recording.assert_right(psym.symbolize(recording).profile)


def test_a_file_that_has_lost_its_build_id_is_tested_and_not_called_another_build(psym, words):
    variants.objcopy(psym.install(words), variants.NO_BUILD_ID)
    stacks, leaf = record(words), record(words, [words.stacks()[0][:1]])
    stacks.assert_right(psym.symbolize(stacks).profile)
    result = psym.symbolize(leaf)
    leaf.assert_blank(result.profile)
    assert "another build" not in result.stderr


@pytest.mark.parametrize("build", ["words/thumb.so", "words/powerpc.so"])
def test_the_build_id_of_a_32_bit_file_of_another_machine_is_read(psym, build):
    psym.install(program(build), "renamed")
    recording = record(program(build))
    recording.assert_right(psym.symbolize(recording, "--require-build-id").profile)


def test_verbose_lists_the_paths_that_were_tried(psym, words):
    recording = record(words)
    assert str(psym.bin / "gcc-bfd") in psym.symbolize(recording, "-v").stderr
    assert str(psym.bin / "gcc-bfd") not in psym.symbolize(recording).stderr


def test_a_sysroot_holds_the_recorded_paths(psym, words):
    psym.install(words, psym.root / "image/srv/app/gcc-bfd")
    recording = record(words, build_id="")
    recording.assert_right(psym.symbolize(recording, "--sysroot", "../image").profile)


def test_a_sysroot_holds_its_own_debug_files(psym, words):
    image = psym.root / "image"
    variants.strip(psym.install(words, image / "srv/app/gcc-bfd"))
    variants.keep_only_debug(psym.install(words, image / "usr/lib/debug" / variants.build_id_path(words.build_id)))
    recording = record(words)
    recording.assert_right(psym.symbolize(recording, "--sysroot", image).profile)


@pytest.mark.parametrize("link, target", [("srv/app/gcc-bfd", "/opt/v2/gcc-bfd"), ("srv/app", "/opt/v2"),
                                          ("srv/app", "../../../../../../opt/v2")])
def test_links_resolve_inside_a_sysroot(psym, words, link, target):
    image = psym.root / "image"
    psym.install(words, image / "opt/v2/gcc-bfd")
    (image / link).parent.mkdir(parents=True)
    (image / link).symlink_to(target)
    recording = record(words, build_id="")
    recording.assert_right(psym.symbolize(recording, "--sysroot", image).profile)


@pytest.mark.parametrize("name", ["/link/gcc-bfd", "/../outside/gcc-bfd", "{root}/outside/gcc-bfd"])
def test_nothing_leads_out_of_a_sysroot(psym, words, name):
    outside = psym.install(words, psym.root / "outside/gcc-bfd").parent
    (psym.root / "image").mkdir()
    (psym.root / "image/link").symlink_to(outside)
    recording = record(words, name=name.format(root=psym.root), build_id="")
    recording.assert_blank(psym.symbolize(recording, "--sysroot", "../image").profile)


@pytest.mark.parametrize("folder", ["srv/app/bin", "srv/app"])
def test_a_relative_library_path_is_tried_from_the_programs_folder_upwards(psym, words, folder):
    library, image = program("words/libwords.so"), psym.root / "image"
    psym.install(words, image / "srv/app/bin/words")
    psym.install(library, image / folder / "dylib/libwords.so")
    recording = record(words, name="/srv/app/bin/words")
    recording.add(Load(library, "./dylib/libwords.so", bias=0x7f10_0000_0000))
    recording.assert_right(psym.symbolize(recording, "--sysroot", image).profile)


@pytest.mark.parametrize("lost", ["sections", "note segments"])
def test_a_build_id_is_read_from_sections_or_segments(psym, lost):
    library = program("words/libwords.so")
    path = psym.install(library, "renamed")
    if lost == "sections":
        tool("llvm-objcopy", "--strip-sections", path)
    else:
        note_header, unused_header = struct.pack("<II", 4, 4), struct.pack("<II", 0, 4)  # p_type and p_flags
        data = path.read_bytes()
        table = slice(64, 64 + 56 * data[0x38])
        assert note_header in data[table]
        path.write_bytes(data[:64] + data[table].replace(note_header, unused_header) + data[table.stop:])
    assert str(path) in psym.run("explain", "--require-build-id", psym.write(record(library))).stdout

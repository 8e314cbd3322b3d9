"""What holds for every output: nothing is lost, each location is decided alone, it stands alone, it repeats."""

import copy
import gzip
import random
import re
import zlib

import pytest

from support import oracle, pprofio, variants, wire
from support.pprofio import Function, Label, Mapping, Sample
from support.profilers import capture_cpu, pprof
from support.program import program
from support.recording import Load, Recording, give_frame, record, record_leaves


def in_hash_word(words):
    """One location in hash_word, where nothing is inlined."""
    return record_leaves(words, [words.function("hash_word").address])


def flags(mapping):
    return mapping.has_functions, mapping.has_filenames, mapping.has_line_numbers, mapping.has_inline_frames


def test_everything_but_the_frames_comes_out_as_it_went_in(psym, words):
    before = record(words).profile
    before.samples += [copy.deepcopy(before.samples[0]), Sample([], [0, 0]), Sample([1], [-(1 << 63), (1 << 63) - 1])]
    before.samples[0].labels = [Label("z", "last\0\udcff"), Label("bytes", num=-5, num_unit="kb"), Label("a"),
                                Label("z", "again")]
    before.comments = ["first", "", "first"]
    before.drop_frames, before.keep_frames = "hash_word", "mix"
    before.time_nanos, before.duration_nanos = 1_700_000_000 * 10**9, 5
    before.default_sample_type, before.doc_url = "samples", "https://example.com/help"
    before.mappings.append(Mapping(9, 0x7f00_0000_0000, 0x7f00_0000_1000, 0, "/lib/libunused.so"))

    after = psym.symbolize(before).profile
    assert all(location.lines for location in after.locations)
    after.functions = []
    for location in after.locations:
        location.lines = []
    for mapping in after.mappings:
        mapping.has_functions = mapping.has_filenames = mapping.has_line_numbers = mapping.has_inline_frames = False
    assert after == before


def test_sparse_ids_stay_and_new_functions_do_not_collide_with_them(psym, words):
    recording = record(words)
    profile = recording.profile
    spread = {location.id: (1 << 64) - 7 * location.id for location in profile.locations}
    for location in profile.locations:
        location.id, location.mapping_id = spread[location.id], 1 << 63
    for sample in profile.samples:
        sample.location_ids = [spread[id] for id in sample.location_ids]
    recording.truth = {spread[id]: truth for id, truth in recording.truth.items()}
    profile.mappings[0].id = 1 << 63
    profile.functions = [Function(id, f"unused{id}") for id in (4, 2, (1 << 64) - 1)]

    output = psym.symbolize(profile).profile
    recording.assert_right(output)
    assert output.samples == profile.samples
    assert output.functions[:3] == profile.functions
    assert len({function.id for function in output.functions} - {0}) == len(output.functions)


@pytest.mark.parametrize("seed", range(5))
def test_unknown_fields_survive_in_every_kind_of_message(psym, words, seed):
    recording = record(words, words.stacks(5))
    recording.profile.samples[0].labels = [Label("key", "value")]
    give_frame(recording.profile, recording.add_location(0), "interpreted", "script.py", 3)
    data = wire.with_unknown_fields(pprofio.encode(recording.profile), random.Random(seed))
    psym.symbolize(data)
    unknown = wire.unknown_fields(data)
    assert {kind for kind, _, _ in unknown} >= {"Profile", "Sample", "Label", "Mapping", "Location", "Line", "Function"}
    assert wire.unknown_fields(gzip.decompress((psym.work / "out.pb.gz").read_bytes())) == unknown


def test_a_build_id_is_never_added(psym, words):
    recording = record(words, build_id="")
    output = psym.symbolize(recording).profile
    recording.assert_right(output)
    assert not any(mapping.build_id for mapping in output.mappings)


def test_flags_do_not_stop_blank_locations_from_being_filled(psym, words):
    recording = record(words)
    mapping = recording.profile.mappings[0]
    mapping.has_functions = mapping.has_filenames = mapping.has_line_numbers = mapping.has_inline_frames = True
    recording.assert_right(psym.symbolize(recording).profile)


@pytest.mark.parametrize("name, file", [
    ("", ""), ("??", ""), ("??", "??"), ("??:?", ""), ("<unknown>", "<unknown>"), ("0x1f", ""),
    ("libxul.so 0x3246730", ""), ("hash_word", ""), ("hash_word", "??"), ("hash_word", "??:?"),
])
def test_placeholders_and_bare_names_gain_lines(psym, words, name, file):
    recording = in_hash_word(words)
    give_frame(recording.profile, recording.profile.locations[0], name, file)
    recording.assert_right(psym.symbolize(recording).profile)


def test_a_bare_alias_gains_lines(psym):
    binary = psym.provide("names/libnames.so")
    recording = record_leaves(binary, [binary.function("reserve").address])
    give_frame(recording.profile, recording.profile.locations[0], "__GI_reserve")
    recording.assert_right(psym.symbolize(recording).profile)


@pytest.mark.parametrize("frame", [("another_function",), ("hash_word", "original.go", 12, 10)])
def test_other_names_and_richer_frames_stay_unless_forced(psym, words, frame):
    recording = in_hash_word(words)
    give_frame(recording.profile, recording.profile.locations[0], *frame)
    assert oracle.frames(psym.symbolize(recording).profile) == oracle.frames(recording.profile)
    recording.assert_right(psym.symbolize(recording, "--force").profile)


def test_force_keeps_the_frames_that_it_cannot_replace(psym):
    recording = in_hash_word(program("words/gcc-bfd"))
    give_frame(recording.profile, recording.profile.locations[0], "hash_word", "original.go", 12, 10)
    assert oracle.frames(psym.symbolize(recording, "--force").profile) == oracle.frames(recording.profile)


def test_a_profile_without_addresses_passes_through(psym, words):
    recording = Recording()
    for name in ("inner", "outer"):
        give_frame(recording.profile, recording.add_location(0), name, "lib.rs", 7)
    recording.add_sample([1, 2])
    output = psym.symbolize(recording, "--min-coverage", "100").profile
    assert (output.samples, output.functions) == (recording.profile.samples, recording.profile.functions)
    assert oracle.frames(output) == oracle.frames(recording.profile)


def test_flags_are_true_to_what_was_written(psym, words):
    symbols, missing = program("words/libwords.so"), program("words/libwords-lld.so")
    variants.strip_debug(psym.install(symbols))
    recording = record(words).add(Load(symbols, bias=0x7f10_0000_0000)).add(Load(missing, bias=0x7f20_0000_0000))
    with_dwarf, with_symbols, with_nothing = map(flags, psym.symbolize(recording).profile.mappings)
    assert with_dwarf == (True, True, True, True)
    assert with_symbols[0] and not any(with_symbols[2:])
    assert not any(with_nothing)


def test_pprof_shows_a_real_capture_with_no_binary_at_hand(psym):
    deployed = psym.install(program("words/gcc-bfd"), psym.root / "deployed/words")
    capture = capture_cpu([deployed, 400], psym.work / "cpu.prof")
    pprof("-proto", f"-output={psym.work / 'raw.pb.gz'}", capture)
    deployed.rename(psym.bin / "words")
    psym.symbolize(psym.work / "raw.pb.gz", "--min-coverage", "95")
    (psym.bin / "words").unlink()

    top = pprof("-top", "-cum", psym.work / "out.pb.gz")
    share = {name: float(percent) for percent, name in re.findall(r"([\d.]+)% +([a-z_]+)(?: \(inline\))?$", top, re.M)}
    assert share["main"] > 90 and share["summarize"] > 80
    assert re.search(r"(mix|rotate|find_slot|write_syllable) \(inline\)", top)
    assert re.search(r"partition .*/rank\.c:\d+", pprof("-top", "-lines", psym.work / "out.pb.gz"))


def test_paths_of_this_machine_stay_out_of_the_output(psym, words):
    psym.symbolize(record(words, name="/lib64/ld-linux-x86-64.so.2", convention="unrounded"))
    assert bytes(psym.root) not in gzip.decompress((psym.work / "out.pb.gz").read_bytes())


def test_any_number_of_workers_writes_the_same_bytes(psym):
    recording = Recording()
    for index, name in enumerate(["primes/v0-mangling", "shapes/gcc", "words/lto-gcc"]):
        psym.install(program(name))
        recording.add(Load(program(name), bias=(index + 1) << 32), program(name).stacks(2000))
    recording.profile.comments = [random.Random(0).randbytes(2 << 20).hex()]  # Several pieces to compress.
    path = psym.write(recording)
    assert len({psym.run(path, jobs).output for jobs in ("-j1", "-j2", "-j3", "-j16")}) == 1


@pytest.mark.parametrize("options", [
    {}, {"convention": "lost-slide"}, {"convention": "empty-offsets"}, {"convention": "links-in-run-time-range"},
    {"name": "/srv/app/gcc-bfd (deleted)", "build_id": ""}, {"name": "/lib/ld-linux.so.2", "convention": "unrounded"},
], ids=str)
@pytest.mark.parametrize("force", [[], ["--force"]], ids=str)
def test_a_second_run_changes_nothing(psym, words, options, force):
    recording = record(words, **options).add(Load(program("words/libwords.so"), bias=0x7f10_0000_0000))
    once = psym.run(psym.write(recording), *force).output
    recording.assert_right(pprofio.decode(once), recording.load)
    assert psym.run("-", *force, input=once).output == once


def test_the_output_is_one_gzip_member(psym, words):
    profile = record(words).profile
    profile.comments = [random.Random(0).randbytes(2 << 20).hex()]
    member = zlib.decompressobj(wbits=31)
    assert len(member.decompress(psym.run(psym.write(profile)).output)) > 2 << 20
    assert member.eof and not member.unused_data

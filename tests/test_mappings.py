"""Mappings that are misnamed, missing or junk, and how they are written back."""

import pytest

from support import oracle, variants
from support.pprofio import MASK64, Mapping
from support.profilers import pprof
from support.program import Program, program
from support.recording import CONVENTIONS, Load, record

LIBRARY_BIAS = 0x7f10_0000_0000


def mapping_of(profile, location_id):
    location = next(location for location in profile.locations if location.id == location_id)
    return next((mapping for mapping in profile.mappings if mapping.id == location.mapping_id), None)


def ranges(profile):
    return [(m.id, m.start, m.limit, m.offset, m.filename, m.build_id) for m in profile.mappings]


def test_a_healthy_profile_needs_no_repair(psym, words):
    recording = record(words).add(Load(psym.provide("words/libwords.so"), bias=LIBRARY_BIAS))
    recording.add_mapping(Mapping(0, 0x7fff_0000_0000, 0x7fff_0000_2000, 0, "[vdso]"))
    recording.add_mapping(Mapping(0, 0xffff_ffff_ff60_0000, 0xffff_ffff_ff60_1000, 0, "[vsyscall]"))
    output = psym.symbolize(recording).profile
    recording.assert_right(output)
    assert (ranges(output), output.comments) == (ranges(recording.profile), [])


def test_a_late_page_is_also_mapped_below_the_library(psym):
    recording = record(psym.provide("layouts/many-pages"), name="/usr/lib/libpython3.11.so.1.0")
    whole = recording.profile.mappings[0]
    late = recording.split(whole, whole.start + 0x3000)
    whole.limit = late.limit
    for location in recording.locations_in(late):
        location.address -= 0x100_0000
    late.start, late.limit = late.start - 0x100_0000, late.limit - 0x100_0000
    assert late.start < whole.start and late.offset > whole.offset and recording.locations_in(late)
    recording.assert_right(psym.symbolize(recording).profile)


def test_the_lower_of_two_code_segments_comes_later_in_the_file(psym):
    binary = Program(variants.move_code_to_end_of_file(psym.install(program("layouts/two-code-segments"))))
    recording = record(binary)
    lower, higher = recording.profile.mappings
    assert lower.start < higher.start and lower.offset > higher.offset
    recording.assert_right(psym.symbolize(recording).profile)


@pytest.mark.parametrize("bias", [0, LIBRARY_BIAS - 0x3a_0000_0000, -0x10_0000_0000], ids=hex)
@pytest.mark.parametrize("debug_file", [None, "prelinked.so", "before-prelinking.so"])
def test_a_prelinked_library(psym, bias, debug_file):
    library = program("layouts/prelinked.so")
    path = psym.install(library)
    if debug_file:
        variants.strip(path)
        variants.keep_only_debug(psym.install(program(f"layouts/{debug_file}"), "debug/words.debug"))
    recording = record(library, bias=bias)
    recording.assert_right(psym.symbolize(recording).profile)


@pytest.mark.parametrize("build_id", [None, ""])
@pytest.mark.parametrize("lists_loader", [True, False])  # pprof drops mappings without samples when it merges.
def test_a_program_started_through_the_dynamic_loader(psym, words, build_id, lists_loader):
    loader = program("words/libwords.so")
    psym.install(loader, "ld-linux-x86-64.so.2")
    recording = record(words, name="/app/dylib/ld-linux-x86-64.so.2", build_id=build_id, convention="unrounded")
    library = psym.provide("words/libwords-lld.so")
    relative = Load(library, "./dylib/libwords-lld.so", build_id, LIBRARY_BIAS, convention="unrounded")
    recording.add(relative)
    segments = words.segments + library.segments
    if lists_loader:
        recording.add(Load(loader, recording.load.name, build_id, 0x7f20_0000_0000, convention="unrounded"), [])
        segments += loader.segments
    comments = [f"executableInfo=3;{s.offset:x};{s.address:x}" for s in segments]
    recording.profile.comments = list(comments)

    output = psym.symbolize(recording).profile
    recording.assert_right(output, recording.load, relative)
    assert {mapping.filename for mapping in output.mappings[:len(words.segments)]} == {"gcc-bfd"}
    assert output.mappings[-1].filename == recording.profile.mappings[-1].filename
    assert output.comments[:len(comments)] == comments and len(output.comments) > len(comments)


def test_the_dynamic_loader_itself_keeps_its_name(psym, words):
    loader = program("words/libwords.so")
    psym.install(loader, "ld-linux-x86-64.so.2")
    recording = record(words).add(Load(loader, "/lib64/ld-linux-x86-64.so.2", bias=LIBRARY_BIAS))
    output = psym.symbolize(recording).profile
    recording.assert_right(output)
    assert (ranges(output), output.comments) == (ranges(recording.profile), [])


@pytest.mark.parametrize("build_id", [None, ""])
def test_a_host_that_is_named_after_its_embedded_interpreter(psym, build_id):
    psym.install(program("shapes/clang"), "python3.11")
    recording = record(psym.provide("words/renamed"), name="/srv/bin/python3.11", build_id=build_id,
                       convention="every-segment")
    output = psym.symbolize(recording).profile
    recording.assert_right(output)
    assert "hash$$$word" in oracle.names(output)


@pytest.mark.parametrize("build_id", [None, ""])
def test_a_deleted_file(psym, words, build_id):
    recording = record(words, name="/srv/app/gcc-bfd (deleted)", build_id=build_id)
    output = psym.symbolize(recording).profile
    recording.assert_right(output)
    assert output.mappings[0].filename == "/srv/app/gcc-bfd" and len(output.comments) == 1


def test_deleted_in_the_middle_of_a_path_stays(psym, words):
    output = psym.symbolize(record(words, name="/srv/app (deleted)/gcc-bfd")).profile
    assert (output.mappings[0].filename, output.comments) == ("/srv/app (deleted)/gcc-bfd", [])


@pytest.mark.parametrize("spell", [
    pytest.param(str.upper, id="upper case"),
    pytest.param(lambda id: id.ljust(40, "0"), id="padded"),
    pytest.param(lambda id: f"{id[:8]}-{id[8:12]}-{id[12:]}", id="dashes"),
    pytest.param(lambda id: id + "\0", id="terminated"),
])
def test_spellings_of_a_build_id(psym, spell):
    binary = program("words/short-build-id")
    psym.install(binary, "renamed")
    recording = record(binary, build_id=spell(binary.build_id))
    recording.assert_right(psym.symbolize(recording, "--require-build-id").profile)


@pytest.mark.parametrize("placeholder", ["unknown", "redacted", "0" * 40])
def test_a_placeholder_is_no_build_id(psym, words, placeholder):
    recording = record(words, build_id=placeholder)
    recording.assert_right(psym.symbolize(recording).profile)
    recording.assert_blank(psym.symbolize(recording, "--require-build-id").profile)


def with_go_build_id(path, go_id):
    note = path.with_name("note")
    note.write_bytes(b"".join(n.to_bytes(4, "little") for n in (4, len(go_id), 4)) + b"Go\0\0" + go_id.encode() +
                     bytes(-len(go_id) % 4))
    variants.objcopy(path, f"--add-section=.note.go.buildid={note}", "--set-section-alignment=.note.go.buildid=4")
    note.unlink()


GO_ID = "kT3x_Vb9Qm1LzP0aYw7e/Hc5-uN2dRf8GjS4oXi6A/pB1tE9yWq3ZvK7mC0nDl/U8rJ2gF6sM4hO5xI-bTa"


@pytest.mark.parametrize("recorded", [GO_ID, GO_ID + "\0", GO_ID.encode().hex()], ids=["raw", "terminated", "hex"])
def test_gos_own_build_id_finds_a_file(psym, recorded):
    binary = program("words/no-pie")
    with_go_build_id(psym.install(binary, "deep/renamed"), GO_ID)
    recording = record(binary, build_id=recorded)
    recording.assert_right(psym.symbolize(recording, "--require-build-id").profile)


def test_the_build_id_that_all_of_bazels_go_programs_share_proves_nothing(psym):
    ran, unrelated = program("words/gcc-bfd"), program("words/revision-2")
    with_go_build_id(variants.set_build_id(psym.install(unrelated, "a/unrelated"), ran.build_id), "redacted")
    recording = record(ran)
    recording.assert_blank(psym.symbolize(recording).profile)
    with_go_build_id(psym.install(ran), "redacted")
    recording.assert_right(psym.symbolize(recording).profile)


@pytest.mark.parametrize("owner", ["none", "undefined", "catch-all", "empty"])
def test_a_location_goes_to_the_mapping_that_holds_it(psym, words, owner):
    recording = record(words, convention="every-segment")
    code = mapping_of(recording.profile, 1)
    wrong_id = {"none": 0, "undefined": 99}.get(owner)
    if wrong_id is None:
        wrong_id = recording.add_mapping(Mapping(limit=MASK64 * (owner == "catch-all")), first=True).id
    for location in recording.profile.locations:
        location.mapping_id = wrong_id
    output = psym.symbolize(recording).profile
    recording.assert_right(output)
    assert {location.mapping_id for location in output.locations} == {code.id}
    assert output.mappings[0].filename == code.filename


def test_locations_that_all_name_a_data_mapping_of_the_right_file(psym, words):
    recording = record(words, convention="every-segment")
    for location in recording.profile.locations:
        location.mapping_id = recording.profile.mappings[0].id
    recording.assert_right(psym.symbolize(recording).profile)


def test_a_stray_location_leaves_a_mapping_whose_other_locations_fit(psym, words):
    recording = record(words).add(Load(psym.provide("words/libwords.so"), bias=LIBRARY_BIAS))
    recording.profile.locations[-1].mapping_id = 1
    output = psym.symbolize(recording).profile
    recording.assert_right(output)
    assert output.locations[-1].mapping_id == 2


def test_link_time_addresses_stay_with_their_mapping_though_another_holds_them(psym):
    main, library = psym.provide("layouts/many-pages"), psym.provide("words/libwords.so")
    recording = record(main, bias=0).add(Load(library, bias=LIBRARY_BIAS, convention="links-in-run-time-range"))
    first = recording.profile.mappings[0]
    assert all(first.start <= location.address < first.limit for location in recording.profile.locations)
    recording.assert_right(psym.symbolize(recording).profile)


def test_a_catch_all_beside_real_mappings_is_not_the_main_program(psym):
    binary = psym.provide("words/no-pie")
    recording = record(binary)
    stray = recording.add_location(0x10_0000_1234, recording.add_mapping(Mapping(limit=MASK64), first=True).id)
    recording.add_sample([stray.id], 50)
    output = psym.symbolize(recording).profile
    recording.assert_right(output)
    assert oracle.stack_names(output)[-1] == [None]
    assert output.mappings[0].filename == recording.load.name


@pytest.mark.parametrize("mappings", [
    [], [Mapping(1)], [Mapping(1, limit=MASK64)], [Mapping(1, filename="/srv/no-pie")],
    [Mapping(1, limit=MASK64, filename="/srv/no-pie")],
], ids=["none", "empty", "catch-all", "named empty", "named catch-all"])
def test_a_fixed_address_program_needs_no_mapping(psym, mappings):
    recording = record(psym.provide("words/no-pie"))
    recording.add_sample([recording.add_location(0x7f00_0000_1234).id])
    recording.profile.mappings = mappings
    for location in recording.profile.locations:
        location.mapping_id = len(mappings)
    output = psym.symbolize(recording).profile
    recording.assert_right(output)
    assert oracle.stack_names(output)[-1] == [None]


def test_without_mappings_two_programs_that_both_fit_are_refused(psym):
    recording = record(psym.provide("words/no-pie"))
    psym.provide("words/renamed-no-pie")
    recording.profile.mappings = []
    for location in recording.profile.locations:
        location.mapping_id = 0
    result = psym.symbolize(recording)
    recording.assert_blank(result.profile)
    assert "renamed-no-pie" in result.stderr


def test_only_the_first_segment_was_recorded(psym):
    recording = record(psym.provide("words/clang-lld"), convention="unrounded")
    del recording.profile.mappings[1:]
    for location in recording.profile.locations:
        location.mapping_id = 0
    recording.assert_right(psym.symbolize(recording).profile)


def test_one_of_two_code_mappings_was_lost(psym):
    recording = record(psym.provide("layouts/two-code-segments"))
    for location in recording.locations_in(recording.profile.mappings.pop()):
        location.mapping_id = 0
    recording.assert_right(psym.symbolize(recording).profile)


def test_a_memory_map_that_was_cut_short_names_what_it_covers(psym, words):
    lost = Load(psym.provide("words/libwords.so"), bias=LIBRARY_BIAS)
    recording = record(words).add(lost)
    for location in recording.locations_in(recording.profile.mappings.pop()):
        location.mapping_id = 0
    result = psym.symbolize(recording)
    recording.assert_right(result.profile, recording.load)
    recording.assert_never_wrong(result.profile, lost)
    assert "100%" not in result.stderr and "mapping" in result.stderr


def make_anonymous(mapping, name):
    mapping.filename, mapping.build_id, mapping.offset = name, "", 0


@pytest.mark.parametrize("name", ["", "//anon", "/anon_hugepage (deleted)"])
@pytest.mark.parametrize("build", ["layouts/many-pages", "layouts/many-pages-no-pie"])
@pytest.mark.parametrize("moved", ["head", "middle", "all"])
def test_code_that_was_moved_to_huge_pages(psym, name, build, moved):
    recording = record(psym.provide(build), convention="every-segment" if moved == "all" else "run-time")
    code = mapping_of(recording.profile, 1)
    if moved == "middle":
        code = recording.split(code, code.start + 0x1000)
    if moved != "all":
        recording.split(code, code.start + 0x2000)
    make_anonymous(code, name)
    recording.assert_right(psym.symbolize(recording).profile)


def test_code_on_huge_pages_has_no_mapping_in_gos_profiles(psym):
    recording = record(psym.provide("layouts/many-pages"))
    head = recording.profile.mappings[0]
    recording.split(head, head.start + 0x2000)
    for location in recording.locations_in(recording.profile.mappings.pop(0)):
        location.mapping_id = 0
    recording.assert_right(psym.symbolize(recording).profile)


@pytest.mark.parametrize("name", ["", "//anon", "[anon:v8]", "/memfd:jit (deleted)"])
@pytest.mark.parametrize("distance", [-0x1000, 0x1000])
def test_generated_code_next_to_a_program_is_not_part_of_it(psym, words, name, distance):
    recording = record(words)
    start = recording.profile.mappings[0].start + distance
    generated = recording.add_mapping(Mapping(0, start, start + 0x1000, 0, name))
    recording.add_sample([recording.add_location(start + 0x400, generated.id).id, 2])
    output = psym.symbolize(recording).profile
    recording.assert_right(output)
    assert oracle.stack_names(output)[-1][0] is None


def sign_return_addresses(recording):
    for index in {id - 1 for sample in recording.profile.samples for id in sample.location_ids[1:]}:
        recording.profile.locations[index].address |= (index % 127 + 1) << 48
        recording.profile.locations[index].mapping_id = 0


def test_pointer_authentication_bits_are_ignored_and_kept(psym):
    recording = record(psym.provide("words/aarch64.so"), bias=0xffff_8a20_0000, page_size=0x10000)
    sign_return_addresses(recording)
    output = psym.symbolize(recording).profile
    recording.assert_right(output)
    assert [a.address for a in output.locations] == [b.address for b in recording.profile.locations]


def test_high_bits_mean_nothing_on_x86(psym, words):
    recording = record(words)
    sign_return_addresses(recording)
    output = psym.symbolize(recording).profile
    assert not any(location.lines for location in output.locations if location.address >> 48)


@pytest.mark.parametrize("name", ["[vsyscall]", "[heap]", "[stack]", "/dev/dri/card0", "//anon", "[lost]"])
def test_a_pseudo_file_is_never_looked_up(psym, name):
    binary = program("words/gcc-bfd")
    psym.install(binary, name.rsplit("/")[-1])
    recording = record(binary, name=name, build_id="")
    recording.assert_blank(psym.symbolize(recording).profile)


def test_the_main_program_is_moved_first(psym, words):
    recording = record(psym.provide("words/libwords.so"), name="/usr/lib/libwords.so.1", bias=LIBRARY_BIAS)
    recording.add_mapping(Mapping(0, 0x7fff_0000_0000, 0x7fff_0000_2000, 0, "[vdso]"))
    recording.add(Load(words))
    output = psym.symbolize(recording).profile
    recording.assert_right(output)
    assert (output.mappings[0].id, output.mappings[0].filename) == (3, "/srv/app/gcc-bfd")
    assert sorted(ranges(output)) == ranges(recording.profile) and len(output.comments) == 1


def test_one_name_may_stand_for_several_loads_and_several_files(psym):
    one, other = program("words/libwords.so"), program("words/libwords-lld.so")
    psym.install(one, "a/plugin.so")
    psym.install(other, "b/plugin.so")
    recording = record(one, name="plugin.so", build_id="", bias=LIBRARY_BIAS)
    recording.add(Load(one, "plugin.so", "", LIBRARY_BIAS + 0x5000))
    recording.add(Load(other, "plugin.so", "", LIBRARY_BIAS + 0xa000))
    recording.assert_right(psym.symbolize(recording).profile)


@pytest.mark.parametrize("convention", CONVENTIONS)
@pytest.mark.parametrize("build", ["words/gcc-bfd", "words/clang-lld", "words/no-pie", "layouts/many-pages-lld"])
def test_repaired_mappings_lead_to_the_true_address_by_pprofs_arithmetic(psym, build, convention):
    binary = psym.provide(build)
    recording = record(binary, convention=convention)
    recording.add_mapping(Mapping(limit=MASK64), first=True)
    output = psym.symbolize(recording).profile
    recording.assert_right(output)
    for location in output.locations:
        mapping = mapping_of(output, location.id)
        assert mapping.start <= location.address < mapping.limit
        link_address = recording.truth[location.id][1]
        if (mapping.start, mapping.limit, mapping.offset) == (0, MASK64, 0):
            assert location.address == link_address
        else:
            assert location.address - mapping.start + mapping.offset == binary.file_offset(link_address)
    assert len(output.comments) == len(set(output.comments))
    assert "File: " + binary.path.name in pprof("-top", psym.work / "out.pb.gz")

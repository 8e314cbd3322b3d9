"""From a recorded address to a link-time address, and the evidence that a file is the one that ran."""

import os
import random

import pytest

from support import oracle, variants
from support.profilers import capture_cpu
from support.program import Program, program
from support.recording import CONVENTIONS, Load, Recording, give_frame, record, record_leaves
from support.tools import tool

by_id_or_name = pytest.mark.parametrize("build_id", [None, ""], ids=["by ID", "by name"])


@by_id_or_name
@pytest.mark.parametrize("convention", CONVENTIONS)
@pytest.mark.parametrize("build", ["words/gcc-bfd", "words/no-pie-lld", "layouts/many-pages-lld", "words/aarch64.so"])
def test_each_producers_convention_needs_no_option(psym, build, convention, build_id):
    recording = record(psym.provide(build), convention=convention, build_id=build_id)
    recording.assert_right(psym.symbolize(recording).profile)


@pytest.mark.parametrize("step_back", [0, 1, 4])
def test_return_addresses_count_as_evidence_stepped_back_or_not(psym, step_back):
    binary = psym.provide("words/aarch64.so" if step_back == 4 else "words/i386.so")
    recording = record(binary, step_back=step_back, convention="lost-slide", build_id="")
    recording.assert_right(psym.symbolize(recording).profile)


@by_id_or_name
@pytest.mark.parametrize("build, page_size", [
    ("words/clang-lld", 0x1000),  # The code begins in the middle of the headers' page.
    ("words/no-pie-lld", 0x1000),
    ("words/gcc-mold", 0x1000),
    ("words/aarch64.so", 0x1000),  # Every segment's offset rounds down to 0.
    ("words/aarch64.so", 0x4000),
    ("words/aarch64.so", 0x10000),
    ("layouts/aligned-64k", 0x10000),
    ("layouts/aligned-2m", 0x1000),
    ("layouts/aligned-2m", 0x200000),
    ("layouts/code-with-headers", 0x1000),
    ("layouts/two-code-segments", 0x1000),  # The second's offset lies within the memory size of the data.
])
def test_segments_of_any_shape_under_any_page_size(psym, build, page_size, build_id):
    recording = record(psym.provide(build), page_size=page_size, build_id=build_id)
    recording.assert_right(psym.symbolize(recording).profile)


def test_a_mapping_that_was_split_page_by_page(psym):
    recording = record(psym.provide("layouts/many-pages-lld"), build_id="")
    mapping = recording.profile.mappings[0]
    while mapping.limit - mapping.start > 0x1000:
        mapping = recording.split(mapping, mapping.start + 0x1000)
    recording.assert_right(psym.symbolize(recording).profile)


def test_file_offsets_in_the_run_time_mapping_of_a_fixed_address_program(psym):
    binary = psym.provide("words/no-pie")
    recording = record(binary)
    for location in recording.profile.locations:
        location.address = binary.file_offset(location.address)
    recording.assert_right(psym.symbolize(recording).profile)


def leaves_that_lie_in_code_either_way(binary):
    code = binary.code_segments[0]
    return [a for a in binary.instructions() if 0x1000 <= a - code.address < code.file_size - 0x1000]


@pytest.mark.parametrize("convention", ["empty-offsets", "empty-links"])
def test_offsets_and_link_addresses_that_nothing_tells_apart_are_refused(psym, convention):
    binary = psym.provide("layouts/many-pages-lld")
    recording = record_leaves(binary, leaves_that_lie_in_code_either_way(binary), convention=convention)
    recording.assert_never_wrong(psym.symbolize(recording).profile)


@pytest.mark.parametrize("convention", ["empty-offsets", "empty-links"])
def test_names_already_in_the_profile_tell_offsets_from_link_addresses(psym, convention):
    binary = psym.provide("layouts/many-pages-lld")
    leaves = leaves_that_lie_in_code_either_way(binary)
    recording = record_leaves(binary, leaves, convention=convention)
    for location, address in list(zip(recording.profile.locations, leaves))[::10]:
        give_frame(recording.profile, location, binary.function_at(address).name)
    recording.assert_right(psym.symbolize(recording).profile)


def test_names_already_in_the_profile_expose_a_wrong_build(psym):
    ran = program("words/revision-2")
    psym.install(program("words/gcc-bfd"), "revision-2")
    leaves = ran.instructions()
    recording = record_leaves(ran, leaves, build_id="")
    for location, address in list(zip(recording.profile.locations, leaves))[::5]:
        give_frame(recording.profile, location, ran.function_at(address).name, "original.go", 1)
    assert oracle.frames(psym.symbolize(recording).profile) == oracle.frames(recording.profile)


@pytest.mark.parametrize("build, page_size", [
    ("words/gcc-bfd", 0x1000), ("words/clang-lld", 0x1000), ("words/no-pie", 0x1000), ("words/gcc-gold", 0x1000),
    ("words/aarch64.so", 0x10000), ("words/thumb.so", 0x1000), ("layouts/prelinked.so", 0x1000),
    ("layouts/many-pages-lld", 0x1000),
])
@pytest.mark.parametrize("convention", ["run-time", "unrounded", "every-segment"])
def test_a_debug_file_alone_is_enough(psym, build, page_size, convention):
    binary = program(build)
    objcopy = "llvm-objcopy" if binary.machine in ("ARM", "AArch64") else "objcopy"
    tool(objcopy, "--only-keep-debug", psym.install(binary))
    recording = record(binary, page_size=page_size, convention=convention)
    recording.assert_right(psym.symbolize(recording).profile)


def test_a_debug_file_takes_its_offsets_from_the_stripped_file(psym):
    binary = program("layouts/two-code-segments")
    tool("llvm-strip", psym.install(binary))
    tool("llvm-objcopy", "--only-keep-debug", psym.install(binary, "a.debug"))
    recording = record(binary)
    recording.assert_right(psym.symbolize(recording).profile)


def test_a_debug_file_cannot_tell_offsets_in_one_code_segment_from_addresses_in_another(psym):
    binary = program("layouts/two-code-segments")
    tool("llvm-objcopy", "--only-keep-debug", psym.install(binary))
    recording = record_leaves(binary, binary.instructions("partition"), convention="empty-offsets")
    recording.assert_never_wrong(psym.symbolize(recording).profile)


def test_the_shipped_file_was_rewritten_after_its_symbols_were_saved(psym):
    original = program("layouts/many-pages")
    psym.install(original, "symbols/many-pages")
    shipped = Program(variants.move_code_to_end_of_file(variants.strip(psym.install(original))))
    recording = record(original)
    recording.profile.mappings[0].offset = shipped.code_segments[0].offset
    recording.assert_right(psym.symbolize(recording).profile)


def test_the_shipped_file_has_lost_the_front_of_its_code_segment(psym):
    # Android's relocation packer does so, and leaves the rest at its addresses.
    original = program("layouts/many-pages")
    psym.install(original, "symbols/many-pages")
    shipped = variants.move_code_to_end_of_file(variants.strip(psym.install(original)))
    code = Program(variants.cut_front_of_code(shipped, 0x1000)).code_segments[0]
    recording = record(original, [stack for stack in original.stacks() if min(stack) > code.address])
    recording.profile.mappings[0].start += 0x1000
    recording.profile.mappings[0].offset = code.offset
    recording.assert_right(psym.symbolize(recording).profile)


def test_comments_place_the_segments_of_a_debug_file(psym):
    binary = program("layouts/two-code-segments")
    tool("llvm-objcopy", "--only-keep-debug", psym.install(binary))
    recording = record_leaves(binary, binary.instructions("partition"), convention="unrounded", build_id="")
    recording.profile.comments = [f"executableInfo=3;{s.offset:x};{s.address:x}" for s in binary.segments]
    recording.assert_right(psym.symbolize(recording).profile)
    assert "supported" in psym.run("explain", "in.pb.gz").stdout


NEIGHBOURS = [("words/gcc-bfd", "words/revision-1"), ("words/revision-1", "words/gcc-bfd"),
              ("words/gcc-bfd", "words/revision-2"), ("layouts/leaves-first", "layouts/leaves-reversed")]


@pytest.mark.parametrize("convention", ["run-time", "lost-slide"])
@pytest.mark.parametrize("ran, stale", NEIGHBOURS)
def test_a_stale_build_is_refused_and_the_right_one_found_beside_it(psym, ran, stale, convention):
    psym.install(program(stale), "server")
    recording = record(program(ran), name="/srv/server", build_id="", convention=convention)
    result = psym.symbolize(recording)
    recording.assert_blank(result.profile)
    assert "server" in result.stderr and "--binary-path" in result.stderr
    psym.install(program(ran), "older/server")
    recording.assert_right(psym.symbolize(recording).profile)


@pytest.mark.parametrize("build", ["words/gcc-bfd", "words/frame-pointers", "shapes/clang"])
def test_a_real_capture_takes_the_build_that_ran_and_no_other(psym, build):
    deployed = psym.install(program(build), psym.root / "deployed/server")
    capture = capture_cpu([deployed, 400], psym.work / "cpu.prof")
    psym.install(program("words/revision-2"), deployed)
    assert not {"main", "summarize"} & oracle.names(psym.symbolize(capture).profile)
    psym.install(program(build), "archive/server")
    stacks = oracle.stack_names(psym.symbolize(capture).profile)
    assert sum("main" in stack for stack in stacks) > 0.9 * len(stacks)


def test_builds_that_share_a_build_id_are_told_apart_by_their_calls(psym):
    ran = program("words/gcc-bfd")
    psym.install(ran, "b/gcc-bfd")
    variants.set_build_id(psym.install(program("words/revision-2"), "a/gcc-bfd"), ran.build_id)
    recording = record(ran)
    recording.assert_right(psym.symbolize(recording).profile)
    leaves = record_leaves(ran, ran.instructions())
    leaves.assert_never_wrong(psym.symbolize(leaves).profile)


@pytest.fixture
def tie(psym):
    """Two builds called "server" that differ only in the name of hash_word. The second one ran."""
    psym.install(program("words/gcc-bfd"), "a/server")
    psym.install(program("words/renamed"), "b/server")
    return record(program("words/renamed"), name="/srv/server", build_id="")


def test_builds_that_tie_name_only_the_frames_that_they_agree_on(psym, tie):
    result = psym.symbolize(tie)
    assert 0.5 < tie.assert_never_wrong(result.profile) < 1
    assert not {"hash_word", "hash$$$word"} & oracle.names(result.profile)
    assert "--use" in result.stderr and "a/server" in result.stderr and "b/server" in result.stderr


@pytest.mark.parametrize("name", ["server", "/srv/server"])
def test_use_settles_a_tie(psym, tie, name):
    tie.assert_right(psym.symbolize(tie, "--use", f"{name}={psym.bin}/b/server").profile)


def test_a_binary_before_the_profile_wins_a_tie(psym, tie):
    tie.assert_right(psym.symbolize(tie, psym.bin / "b/server").profile)


def test_copies_of_one_build_are_no_tie(psym):
    binary = psym.provide("words/no-build-id")
    psym.install(binary, "copy/no-build-id")
    recording = record(binary)
    result = psym.symbolize(recording)
    recording.assert_right(result.profile)
    assert "--use" not in result.stderr


def test_use_overrules_the_evidence(psym):
    ran, stale = program("words/gcc-bfd"), program("words/revision-1")
    output = psym.symbolize(record(ran, build_id=""), "--use", f"gcc-bfd={stale.path}").profile
    assert "write_word" in oracle.names(output)


@pytest.mark.parametrize("build", ["words/gcc-bfd", "words/thumb.so", "words/powerpc.so"])
def test_a_supplied_file_with_too_little_evidence_is_used_and_called_unverified(psym, build):
    binary = psym.provide(build)
    recording = record_leaves(binary, binary.instructions("hash_word"), build_id="")
    recording.assert_right(psym.symbolize(recording).profile)
    assert "unverified" in psym.run("explain", "in.pb.gz").stdout


def test_a_file_that_merely_lies_at_the_recorded_path_needs_evidence(psym):
    binary = program("words/gcc-bfd")
    name = str(psym.install(binary, psym.root / "recorded/words"))
    leaves = record_leaves(binary, binary.instructions("hash_word"), name=name, build_id="")
    leaves.assert_blank(psym.symbolize(leaves).profile)
    stacks = record(binary, name=name, build_id="")
    stacks.assert_right(psym.symbolize(stacks).profile)


@pytest.mark.parametrize("build", ["words/thumb.so", "words/powerpc.so"])
def test_calls_that_psym_cannot_decode_do_not_count_against_a_file(psym, build):
    recording = record(psym.provide(build), build_id="")
    recording.assert_right(psym.symbolize(recording).profile)


def test_two_callers_and_the_call_between_them_are_evidence(psym):
    # The C library has no more than this in many a profile: the two functions below main.
    binary = program("words/gcc-bfd")
    name = str(psym.install(binary, psym.root / "recorded/words"))
    stack = next(stack for stack in binary.stacks() if len(set(stack)) == len(stack) == 3)
    recording = record(binary, [stack], name=name, build_id="")
    recording.profile.locations[0].mapping_id = recording.profile.locations[0].address = 0
    assert oracle.stack_names(psym.symbolize(recording).profile)[0].count(None) == 1


def test_a_few_frames_of_broken_unwinding_do_not_refuse_the_right_file(psym, words):
    stacks = words.stacks(1000)
    for junk in random.Random(1).sample(words.instructions(), 3):
        stacks.append([*stacks[junk % 1000], junk + 2])
    recording = record(words, stacks, build_id="")
    recording.assert_right(psym.symbolize(recording).profile)


def test_a_signal_handler_in_the_middle_of_stacks_does_not_refuse_the_right_file(psym, words):
    # The frame under a signal's trampoline is any instruction, not a return address.
    library = Load(psym.provide("words/libwords.so"), build_id="", bias=0x7f10_0000_0000)
    recording = record(words, words.stacks(300), build_id="")
    recording.add(library, [[library.program.function("summarize").address]])
    trampoline = recording.profile.samples.pop().location_ids
    handler = recording.profile.samples[0].location_ids[:1]
    for sample in recording.profile.samples[1::20]:
        sample.location_ids[:0] = handler + trampoline
    recording.assert_right(psym.symbolize(recording).profile, recording.load)


def test_callers_that_frame_pointers_skip_do_not_refuse_the_right_file(psym, words):
    # A leaf without a frame of its own hides its caller.
    recording = record(words, [stack[:1] + stack[2:] for stack in words.stacks(500)], build_id="")
    recording.assert_right(psym.symbolize(recording).profile)


def test_tail_calls_do_not_refuse_the_right_file(psym, words):
    # With gcc, by_count ends in a jump to compare_words, which so seems to be called from partition.
    rng = random.Random(2)
    stacks = words.stacks(300)
    sorting = [stack for stack in stacks if words.function_at(stack[0]).name == "swap_entries"]
    stacks += [[rng.choice(words.instructions("compare_words")), *stack[1:]] for stack in sorting[:2]]
    recording = record(words, stacks, build_id="")
    recording.assert_right(psym.symbolize(recording).profile)


def test_a_lost_slide_is_not_guessed_without_callers(psym):
    binary = psym.provide("layouts/many-pages")
    recording = record_leaves(binary, binary.instructions("hash_word"), convention="lost-slide")
    recording.assert_blank(psym.symbolize(recording).profile)


LAYOUTS = {  # With the largest page size that each can be loaded under.
    "words/gcc-bfd": 12, "words/gcc-gold": 12, "words/gcc-mold": 12, "words/no-pie": 12, "words/no-pie-lld": 12,
    "words/i386.so": 12, "words/aarch64.so": 16, "words/thumb.so": 16, "words/powerpc.so": 16,
    "layouts/many-pages": 12, "layouts/many-pages-lld": 12, "layouts/aligned-2m": 21, "layouts/prelinked.so": 12,
    "layouts/two-code-segments": 12, "layouts/code-with-headers": 12,
}


def random_load(psym, rng, index, build):
    binary = program(build)
    path = psym.install(binary, f"file{index}")
    page_bits = rng.randint(12, LAYOUTS[build])
    if page_bits == 12 and not binary.is_32_bit and binary.code_segments[0].offset and rng.random() < 0.3:
        moved = variants.move_code_to_end_of_file(path, rng.randrange(len(binary.code_segments)))
        binary = Program(psym.install(moved, psym.root / f"truth{index}"))
    if rng.random() < 0.2:
        tool("llvm-objcopy", "--only-keep-debug", path)
    window = 1 << (28 if binary.is_32_bit else 44)
    bias = (window * (index + 1) + rng.randrange(window // 2)) >> page_bits << page_bits
    return Load(binary, f"/srv/file{index}", rng.choice([None, ""]), bias * binary.is_relocatable, 1 << page_bits,
                rng.choice(list(CONVENTIONS)))


# PSYM_LAYOUT_ROUNDS=2000 makes a thorough run out of the quick one.
@pytest.mark.parametrize("seed", range(int(os.environ.get("PSYM_LAYOUT_ROUNDS", 60))))
def test_random_layouts_give_the_true_frames_or_none(psym, seed):
    rng = random.Random(seed)
    recording, plain = Recording(), []
    for index, build in enumerate(rng.sample(list(LAYOUTS), 3)):
        load = random_load(psym, rng, index, build)
        stacks = load.program.stacks(rng.choice([1, 3, 10, 100]), seed)
        depth = rng.choice([1, 2, 100])
        recording.add(load, [stack[:depth] for stack in stacks], rng.choice([0, 1]))
        is_usual = load.convention == "run-time" and load.page_size in (0x1000, 0x4000, 0x10000)
        if load.build_id and is_usual and len(load.program.code_segments) == 1:
            plain.append(load)
    output = psym.symbolize(recording).profile
    recording.assert_never_wrong(output)
    for load in plain:
        recording.assert_right(output, load)

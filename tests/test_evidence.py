"""The evidence that is left where there are no instructions to read, or no callers to test."""

import os
import random
import re

import pytest

from support import oracle, variants
from support.inputs import cpu_profile
from support.profilers import capture_cpu
from support.program import Program, program
from support.recording import record, record_leaves
from support.store import move_into_store
from support.tools import tool


def install_debug_file(psym, build, name="server.debug"):
    path = psym.install(program(build), name)
    tool("llvm-objcopy", "--only-keep-debug", path)
    return path


def reasons(psym):
    return {row.split()[-1] for row in psym.run("explain", "in.pb.gz").stdout.split("\n\n")[1].splitlines()[1:]}


@pytest.mark.parametrize("stored", [False, True], ids=["files", "store"])
@pytest.mark.parametrize("ran, stale", [
    ("words/gcc-bfd", "words/revision-1"), ("words/revision-2", "words/gcc-bfd"), ("words/dwarf4", "words/revision-2"),
    ("words/clang-bfd", "words/gcc-bfd"), ("words/lto-gcc", "words/gcc-bfd"),
])
def test_a_stale_debug_file_is_refused_by_its_call_sites(psym, ran, stale, stored):
    recording = record(program(ran), name="/srv/server", build_id="")
    install_debug_file(psym, stale)
    if stored:
        move_into_store(psym)
    recording.assert_blank(psym.symbolize(recording).profile)
    assert reasons(psym) == {"other-code"}
    install_debug_file(psym, ran, "older/server.debug")
    if stored:
        move_into_store(psym)
    recording.assert_right(psym.symbolize(recording).profile)
    assert reasons(psym) == {"supported"}


@pytest.mark.parametrize("build", ["words/gcc-bfd", "words/dwarf4-clang", "words/aarch64.so", "words/i386.so"])
def test_dwarf_states_the_calls_that_a_disassembler_finds(psym, build):
    binary = program(build)
    install_debug_file(psym, build, binary.path.name)
    psym.write(record(binary, build_id=""))
    count = len({address for stack in binary.stacks() for address in stack[1:]})
    assert f"{count} of {count} return addresses are call sites" in psym.run("explain", "in.pb.gz").stdout


@pytest.mark.parametrize("build", ["words/gcc-bfd", "shapes/clang"])
def test_a_real_capture_takes_the_right_debug_file(psym, build):
    deployed = psym.install(program(build), psym.root / "deployed/server")
    capture = capture_cpu([deployed, 200], psym.work / "cpu.prof")
    deployed.unlink()
    install_debug_file(psym, "words/revision-2", "newer/server.debug")
    assert not {"main", "summarize"} & oracle.names(psym.symbolize(capture).profile)
    install_debug_file(psym, build)
    stacks = oracle.stack_names(psym.symbolize(capture).profile)
    assert sum("main" in stack for stack in stacks) > 0.9 * len(stacks)


def test_calls_that_clang_leaves_out_do_not_refuse_the_right_debug_file(psym):
    binary = program("shapes/clang")
    path = install_debug_file(psym, "shapes/clang", "clang")
    listing = tool("llvm-dwarfdump", "--debug-info", path)
    stated = {int(address, 16) for address in re.findall(r"DW_AT_call_return_pc\s+\((\w+)", listing)}
    callers = set(binary.return_addresses())
    assert len(callers - stated) > len(callers) / 5
    recording = record(binary, [[binary.function("main").address, address] for address in callers], build_id="")
    recording.assert_right(psym.symbolize(recording).profile)


def test_a_debug_file_that_the_stacks_cannot_test_needs_the_file_that_ran(psym):
    binary = program("words/unoptimized")  # Compilers state calls only when they optimize.
    debug_file = install_debug_file(psym, "words/unoptimized")
    recording = record(binary, name="/srv/server", build_id="")
    recording.assert_blank(psym.symbolize(recording).profile)
    assert reasons(psym) == {"debug-file-only"}
    recording.assert_right(psym.symbolize(recording, "--use", f"server={debug_file}").profile)
    variants.strip(psym.install(binary, "server"))
    recording.assert_right(psym.symbolize(recording).profile)


def test_the_debug_file_of_a_fixed_address_program_must_have_the_mappings_length(psym):
    ran = program("layouts/many-pages-no-pie")
    install_debug_file(psym, "words/no-pie")
    leaf = program("words/no-pie").function("hash_word").address
    recording = record_leaves(ran, [leaf], name="/srv/server", build_id="")
    assert not oracle.names(psym.symbolize(recording).profile) - {None}


@pytest.mark.parametrize("debug_only", [False, True], ids=["whole", "debug-only"])
def test_leaves_alone_expose_a_stale_build(psym, debug_only):
    ran = program("words/gcc-bfd")
    install = install_debug_file if debug_only else lambda psym, build, name: psym.install(program(build), name)
    recording = record_leaves(ran, ran.instructions(), name="/srv/server", build_id="")
    install(psym, "words/revision-2", "server")
    recording.assert_blank(psym.symbolize(recording).profile)
    install(psym, "words/gcc-bfd", "older/server")
    recording.assert_right(psym.symbolize(recording).profile)


def test_leaves_that_were_all_stepped_back_do_not_refuse_the_right_file(psym, words):
    # tcmalloc subtracts 1 from every frame.
    leaves = [address - 1 for address in words.instructions()]
    recording = record_leaves(words, leaves, build_id="")
    psym.symbolize(recording)
    assert reasons(psym) <= {"supported", "unverified"}


def test_leaves_anywhere_within_calls_do_not_refuse_the_right_file(psym, words):
    leaves = [address - 1 - index % 4 for index, address in enumerate(words.return_addresses())]
    recording = record_leaves(words, leaves, build_id="")
    recording.assert_right(psym.symbolize(recording).profile)
    assert reasons(psym) == {"unverified"}


def test_a_cpu_profiler_never_interrupts_within_a_call(psym, words):
    recording = record_leaves(words, [address - 2 for address in words.return_addresses()], build_id="")
    [mapping] = recording.profile.mappings
    memory_map = f"{mapping.start:x}-{mapping.limit:x} r-xp {mapping.offset:08x} 00:00 0 {mapping.filename}\n"
    records = [(1, [location.address]) for location in recording.profile.locations]
    assert oracle.names(psym.symbolize(cpu_profile(records, memory_map=memory_map.encode())).profile) == {None}
    assert reasons(psym) == {"other-code"}


def test_leaves_within_instructions_do_not_outweigh_sound_callers(psym, words):
    rng = random.Random(1)
    anywhere = [[function.address + rng.randrange(function.size), *stack[1:]]
                for stack in words.stacks(1000) for function in [words.function_at(stack[0])]]
    recording = record(words, anywhere, build_id="")
    recording.assert_right(psym.symbolize(recording).profile)


@pytest.mark.parametrize("junk", ["beside unmapped junk", "pointers to functions"])
def test_what_frame_pointers_find_in_code_without_them_does_not_refuse_the_right_file(psym, junk):
    binary = program("layouts/many-pages")
    variants.strip(psym.install(binary))
    entries = [function.address for function in binary.functions if function.address % 16 == 0]
    leaves = binary.instructions("hash_word")
    recording = record(binary, [[leaves[0], entry + 2 * (junk == "beside unmapped junk")] for entry in entries],
                       build_id="")
    for sample in recording.profile.samples if junk == "beside unmapped junk" else []:
        sample.location_ids.append(recording.add_location(0x4142_4344).id)
    psym.symbolize(recording)
    assert len(entries) > 8 and reasons(psym) - {"no-mapping"} == {"unverified"}


@pytest.mark.parametrize("debug_only", [False, True], ids=["whole", "debug-only"])
@pytest.mark.parametrize("build", ["layouts/code-with-headers", "words/gcc-gold"])
def test_a_mapping_as_long_as_the_whole_image_fits(psym, build, debug_only):
    # perf records a library so if its first segment is code.
    binary = program(build)
    path = install_debug_file(psym, build, binary.path.name) if debug_only else psym.install(binary)
    last = Program(variants.add_zeroed_data(path, 0x21000)).segments[-1]
    recording = record_leaves(binary, binary.instructions("hash_word"), build_id="")
    end = recording.load.bias + last.address + last.memory_size
    recording.profile.mappings[0].limit = end + -end % 0x1000
    recording.assert_right(psym.symbolize(recording).profile)


def test_enough_leaves_prove_a_file_at_the_recorded_path(psym):
    binary = program("words/static")
    name = str(psym.install(binary, psym.root / "recorded/words"))
    leaves = random.Random(1).sample(binary.instructions(), 1000)
    recording = record_leaves(binary, leaves, name=name, build_id="")
    recording.assert_functions_right(psym.symbolize(recording).profile)


@pytest.mark.parametrize("part", [slice(3), slice(-3, None)], ids=["lowest", "highest"])
def test_a_few_callers_that_moved_at_either_end_of_the_code_are_noticed(psym, words, part):
    stacks = words.stacks(1000)
    callers = sorted({address for stack in stacks for address in stack[1:]})
    assert len(callers) > 12
    moved = [[address + 3 * (address in callers[part]) for address in stack[1:]] for stack in stacks]
    recording = record(words, [[stack[0], *rest] for stack, rest in zip(stacks, moved)], build_id="")
    recording.assert_blank(psym.symbolize(recording).profile)


@pytest.mark.parametrize("command", ["symbolize", "lookup"])
@pytest.mark.parametrize("history, is_named", [("untouched", True), ("another inode", False), ("rewritten", False)])
def test_the_inode_in_a_memory_map_proves_the_file_at_the_recorded_path(psym, command, history, is_named):
    binary = program("words/libwords.so")
    path = psym.install(binary, psym.root / "recorded/libwords.so")
    recording = record_leaves(binary, binary.instructions("hash_word")[:2])
    mapping, status = recording.profile.mappings[0], path.stat()
    addresses = [location.address for location in recording.profile.locations]
    inode = status.st_ino + (history == "another inode")
    maps = f"{mapping.start:x}-{mapping.limit:x} r-xp {mapping.offset:08x} 08:01 {inode} {path}\n".encode()
    capture = cpu_profile([(1, [address]) for address in addresses], memory_map=maps)
    saved = psym.write(maps if command == "lookup" else capture, "saved")
    if history == "rewritten":
        os.utime(saved, (status.st_ctime - 1, status.st_ctime - 1))
    if command == "lookup":
        assert ("hash_word" in psym.run("lookup", "--maps", saved, *map(hex, addresses)).stdout) == is_named
    else:
        assert ("hash_word" in oracle.names(psym.symbolize(saved).profile)) == is_named


def test_typed_addresses_need_not_start_instructions(psym, words):
    mapping = (recording := record(words)).profile.mappings[0]
    maps = psym.write(f"{mapping.start:x}-{mapping.limit:x} r-xp {mapping.offset:08x} 00:00 0 /srv/gcc-bfd\n".encode())
    function = words.function("write_word")
    addresses = [hex(recording.load.address(function.address + step)) for step in range(function.size)]
    assert psym.run("lookup", "--maps", maps, *addresses).stdout.count("\twrite_word\t") == function.size

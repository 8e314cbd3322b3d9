"""psym lookup: frames for addresses, without a profile."""

import random
import re
import subprocess
from pathlib import Path

import pytest

from support import oracle, variants
from support.program import program
from support.recording import Load

BIAS = 0x7f12_3450_0000


def printed_frames(text):
    rows = re.findall(r"^0x\w+\t(.+)\t(.+):(\d+):\d+", text, re.M)
    return [(name, Path(file).name if line != "0" else "", int(line)) for name, file, line in rows]


def expected_frames(binary, addresses):
    answers = oracle.expected_frames(binary.path, addresses)
    return [(frame.name, Path(frame.file).name, frame.line) for address in addresses for frame in answers[address]]


def some_addresses(binary):
    """Unsorted, with a repeat, and with inline frames."""
    return [*binary.instructions("hash_word")[::-1], *binary.instructions("count_words")[:1] * 2]


def memory_map(*loads):
    return "".join(f"{m.start:x}-{m.limit:x} {'r-xp' if segment.executable else 'r--p'} {m.offset:08x} fd:01 4242"
                   f"{'':20}{load.name}\n" for load in loads for segment, m in load.mappings().items())


def test_link_time_addresses_come_back_in_their_order(psym):
    binary = program("words/gcc-bfd")
    addresses = some_addresses(binary)
    result = psym.run("lookup", binary.path, *map(hex, addresses))
    assert printed_frames(result.stdout) == expected_frames(binary, addresses)
    assert "unverified" not in result.stderr


@pytest.mark.parametrize("layout", ["{:#x}\n", "{:x}\n", "0X{:X}\r\n", "  {:016x} \t\n\n", "{:#x} "], ids=repr)
@pytest.mark.parametrize("start", ["", "\ufeff"], ids=["", "BOM"])
def test_addresses_on_standard_input_as_people_type_them(psym, layout, start):
    binary = program("words/gcc-bfd")
    addresses = some_addresses(binary)
    text = start + "".join(map(layout.format, addresses)).rstrip()
    assert psym.run("lookup", binary.path, input=text).stdout == (
        psym.run("lookup", binary.path, *map(hex, addresses)).stdout)


@pytest.mark.parametrize("word", ["main", "0x", "0x1g", "1" * 17])
def test_what_is_no_address_is_named(psym, word):
    path = program("words/gcc-bfd").path
    assert word in psym.run("lookup", path, word, status=2).stderr
    result = psym.run("lookup", path, input=f"0x1100\n{word}\n", status=None)
    assert result.status in (1, 2) and word in result.stderr


def test_an_address_outside_the_code_gets_a_line_without_a_name(psym):
    text = psym.run("lookup", program("words/gcc-bfd").path, "0xdead0000").stdout
    assert "dead0000" in text and "??" in text


@pytest.mark.parametrize("content", [None, b"not a binary"])
def test_a_binary_that_cannot_be_read_is_a_failure(psym, content):
    if content:
        psym.write(content, "program")
    assert "program" in psym.run("lookup", "program", "0x1000", status=1).stderr


def test_a_stripped_binary_finds_its_debug_file(psym, words):
    stripped = variants.strip(psym.install(words, psym.root / "stripped"))
    addresses = some_addresses(words)
    text = psym.run("lookup", stripped, *map(hex, addresses)).stdout
    assert printed_frames(text) == expected_frames(words, addresses)


@pytest.mark.parametrize("build", ["words/clang-lld", "words/no-pie", "layouts/prelinked.so",
                                   "layouts/two-code-segments"])
def test_run_time_addresses_and_file_offsets(psym, build):
    binary = program(build)
    addresses = some_addresses(binary)
    load_address = BIAS if binary.is_relocatable else binary.segments[0].address
    moved = [hex(address - binary.segments[0].address + load_address) for address in addresses]
    offsets = [hex(binary.file_offset(address)) for address in addresses]
    for words in (["--load-address", hex(load_address), *moved], ["--file-offsets", *offsets]):
        assert printed_frames(psym.run("lookup", binary.path, *words).stdout) == expected_frames(binary, addresses)


@pytest.mark.parametrize("saved", [str, lambda text: "\n" + text.replace("\n", " \r\n").rstrip()], ids=["LF", "CRLF"])
def test_a_saved_memory_map_stands_in_for_the_binary(psym, saved):
    loads = [Load(program("words/no-pie"), "/opt/my app/server (deleted)", convention="every-segment"),
             Load(psym.provide("layouts/prelinked.so"), bias=BIAS, convention="every-segment")]
    psym.install(loads[0].program, "server")
    maps = psym.write(saved(memory_map(*loads)).encode(), "maps")
    addresses = [hex(load.address(address)) for load in loads for address in some_addresses(load.program)]
    assert printed_frames(psym.run("lookup", "--maps", maps, *addresses, "0x10").stdout) == [
        frame for load in loads for frame in expected_frames(load.program, some_addresses(load.program))]


def test_a_file_that_contradicts_the_memory_map_is_refused(psym):
    load = Load(program("layouts/many-pages"), convention="every-segment")
    psym.install(program("words/gcc-bfd"), "many-pages")
    maps = psym.write(memory_map(load).encode(), "maps")
    result = psym.run("lookup", "--maps", maps, hex(load.address(load.program.function("main").address)))
    assert not printed_frames(result.stdout) and "many-pages" in result.stderr


@pytest.mark.parametrize("build", ["words/lto-gcc", "shapes/clang", "split/clang-dwarf5"])
def test_a_co_process_gives_the_answers_of_one_batch(psym, build):
    binary = program(build)
    addresses = [hex(at) for at in binary.instructions()[::7] + [0, binary.functions[0].address - 1]]
    random.Random(build).shuffle(addresses)
    answers = b""
    with psym.start("lookup", binary.path, stdin=subprocess.PIPE) as process:
        for address in addresses:
            process.stdin.write(f"{address}\n".encode())
            process.stdin.flush()
            while (line := process.stdout.readline()).endswith(b"\tinlined\n"):
                answers += line
            answers += line
        process.communicate()
    assert b"\tinlined\n" in answers
    assert answers == psym.run("lookup", binary.path, *addresses).output

"""perf-PID.map, kallsyms and System.map."""

import gzip
import os
import re
from pathlib import Path

import pytest

from support.images import functions_in_order, record_in
from support.pprofio import Mapping
from support.tools import tool

JIT = 0x7f0000000000
TEXT = 0xffffffff81000000
MODULES = 0xffffffffc0000000

KALLSYMS = f"""\
{0:016x} A fixed_percpu_data
{TEXT:x} T _stext
{TEXT:x} T _text
{TEXT:x} T startup_64
{TEXT + 0x100:x} t s_start
{TEXT + 0x110:x} t $x
{TEXT + 0x200:x} T __sched_text_start
{TEXT + 0x200:x} T schedule
{TEXT + 0x300:x} T __sched_text_end
{TEXT + 0x400:x} W arch_cpu_idle
{TEXT + 0x500:x} T _etext
{TEXT + 0x600:x} T linux_banner
{TEXT + 0x700:x} D jiffies
{MODULES + 0x4000:x} t fat_read\t[fat]
{MODULES + 0x4100:x} d fat_table\t[fat]
{MODULES:x} t ext4_bmap\t[ext4]
{MODULES + 0x80:x} T ext4_sync\t[ext4]
"""


def jit_names(psym, text, addresses, name="perf-7.map"):
    path = psym.write(text if isinstance(text, bytes) else text.encode(), name)
    mapping = Mapping(0, min(addresses) & ~0xfff, max(addresses) + 1, min(addresses) & ~0xfff, "/tmp/perf-7.map")
    result = psym.symbolize(record_in(mapping, addresses), "--use", f"perf-7.map={path}")
    return functions_in_order(result.profile), result.stderr


def test_real_node_map(psym):
    script = "function spin(n) { let s = 0; for (let i = 0; i < n; i++) s += i % 7; return s }" \
             "for (let i = 0; i < 300; i++) spin(1e5); console.log(process.pid)"
    path = Path(f"/tmp/perf-{tool('node', '--perf-basic-prof', '-e', script, cwd=psym.work).strip()}.map")
    text = path.read_text()
    os.unlink(path)
    entries = [(int(start, 16), int(size, 16), name.strip()) for start, size, name
               in re.findall(r"^(\w+) (\w+) (.+)", text, re.M)]
    chosen = [entry for entry in entries if "spin" in entry[2]] + entries[::20]
    addresses = sorted({start + size // 2 for start, size, _ in chosen})
    owners = [{name for start, size, name in entries if 0 <= address - start < size} for address in addresses]
    names, _ = jit_names(psym, text, addresses)
    assert names == [found.pop() if len(found) == 1 else None for found in owners]
    assert any("spin" in name for name in names if name)


@pytest.mark.parametrize("spell", [
    lambda text: text,
    lambda text: re.sub(r"(?m)^(\w+) (\w+)", r"0x0000\1 0x000000\2", text),  # The JVM's way.
    lambda text: re.sub(r"(?m)^\w+ \w+", lambda found: found[0].upper(), text),
    lambda text: "\ufeff" + text.replace("\n", " \t\r\n\r\n"),
    lambda text: text.replace("\n", "\r"),
    lambda text: text.rstrip(),
], ids=["plain", "0x", "upper-case", "windows", "lone-cr", "no-last-newline"])
def test_spellings(psym, spell):
    names = ["void java.util.HashMap.put(java.lang.Object, java.lang.Object)", "py::<module>:/srv/a b.py"]
    text = spell(f"{JIT:x} b {names[0]}\n{JIT + 0x20:x} 1a {names[1]}\n")
    actual, messages = jit_names(psym, text, [JIT, JIT + 0xa, JIT + 0xb, JIT + 0x39, JIT + 0x3a])
    assert actual == [names[0], names[0], None, names[1], None]
    assert "skipped" not in messages


def test_gzipped_map(psym):
    assert jit_names(psym, gzip.compress(f"{JIT:x} 10 f\n".encode()), [JIT], "perf-7.map.gz")[0] == ["f"]


def test_replaced_code_gets_neither_name(psym):
    text = f"{JIT:x} 30 old\n{JIT + 0x20:x} 20 new\n{JIT + 0x50:x} 10 same\n{JIT + 0x50:x} 20 same\n"
    assert jit_names(psym, text, [JIT + offset for offset in (0x1f, 0x20, 0x2f, 0x30, 0x50, 0x6f)])[0] == [
        "old", None, None, "new", "same", "same"]


def test_code_in_more_places_than_a_binary_has_segments(psym):
    addresses = [JIT + (number << 24) for number in range(1500)]
    text = "".join(f"{address:x} 10 f{address}\n" for address in addresses)
    assert jit_names(psym, text, addresses)[0] == [f"f{address}" for address in addresses]


def test_rejected_lines_are_counted(psym):
    text = f"{JIT:x} 10 f\nnonsense\n{JIT + 0x10:x} 10 g\n{JIT + 0x20:x} 10 h\n{JIT + 0x30:x} 1"
    names, messages = jit_names(psym, text, [JIT, JIT + 0x20, JIT + 0x30])
    assert names == ["f", "h", None]
    assert "skipped 2 of 5 lines" in messages and "line 2" in messages


def test_map_on_the_search_path_is_not_used_unasked(psym):
    (psym.bin / "perf-8.map").write_text(f"{JIT:x} 10 f\n")
    output = psym.symbolize(record_in(Mapping(0, JIT, JIT + 0x1000, 0, "//anon"), [JIT])).profile
    assert functions_in_order(output) == [None]


@pytest.mark.parametrize("slide", [0, 0x1a00000])
def test_kernel_symbol_ends_at_the_next_of_any_kind(psym, slide):
    expected = {0x10: "startup_64", 0x120: "s_start", 0x2ff: "schedule", 0x300: None, 0x4ff: "arch_cpu_idle",
                0x500: None, 0x610: None, 0x710: None}
    mapping = Mapping(0, TEXT + slide, TEXT + slide + 0x1000, TEXT + slide, "[kernel.kallsyms]_text")
    recording = record_in(mapping, [mapping.start + offset for offset in expected])
    output = psym.symbolize(recording, psym.write(KALLSYMS.encode(), "System.map")).profile
    assert functions_in_order(output) == list(expected.values())


@pytest.mark.parametrize("offset, name", [(0x7f, "ext4_bmap"), (0xfff, "ext4_sync"), (0x1000, None),
                                          (0x40ff, "fat_read"), (0x4100, None)])
def test_module_symbol_does_not_reach_over_a_gap(psym, offset, name):
    answer = psym.run("lookup", psym.write(KALLSYMS.encode(), "kallsyms"), hex(MODULES + offset)).stdout
    assert re.findall(r"(?:ext4|fat)_\w+", answer) == ([name] if name else [])


def test_hidden_addresses_are_explained(psym):
    path = psym.write(re.sub(r"(?m)^\w+", "0" * 16, KALLSYMS).encode(), "kallsyms")
    assert "kptr_restrict" in psym.run("lookup", path, hex(TEXT), status=1).stderr

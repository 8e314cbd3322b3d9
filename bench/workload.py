"""Seeded profiles over a real x86-64 binary: the addresses are real code, the stacks are made up."""

import dataclasses
import functools
import random
import re
import struct
import subprocess
from pathlib import Path
from typing import Iterator

from support import pprofio
from timing import ROOT, Word

SIZES = {"small": (500, 1_000), "large": (20_000, 20_000), "huge": (200_000, 1_000_000)}  # Addresses, samples.
PAGE = 0x1000


@dataclasses.dataclass(frozen=True)
class Binary:
    folder: Path
    program: Path
    debug_file: Path

    @classmethod
    def named(cls, name: str) -> "Binary":
        folder = ROOT / "binaries" / name
        program = folder / name.rsplit("-", 1)[0]
        return cls(folder, program, next(folder.glob(".build-id/*/*.debug"), program))

    def aliases(self) -> dict[str, str]:
        """Maps each code symbol to the first name at its address."""
        first: dict[int, str] = {}
        return {name: first.setdefault(at, name) for at, _, name in code_symbols(self.debug_file)}


def output_of(*command: Word) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@functools.cache
def code_symbols(path: Path) -> list[tuple[int, int, str]]:
    rows = (row.split(maxsplit=3) for row in output_of("nm", "-S", "--defined-only", path).splitlines())
    return [(int(row[0], 16), int(row[1], 16), row[3]) for row in rows if len(row) == 4 and row[2] in "tTwW"]


def code_segment(path: Path) -> tuple[int, int, int]:
    """Its offset, address and size."""
    found = re.search(r"LOAD +(\w+) +(\w+) +\w+ +(\w+) +\w+ +R E", output_of("readelf", "-lW", path))
    if not found:
        raise LookupError(f"{path} has no code")
    return int(found[1], 16), int(found[2], 16), int(found[3], 16)


def mapping_of(path: Path, recorded_name: str, bias: int) -> pprofio.Mapping:
    offset, address, size = code_segment(path)
    build_id = "".join(re.findall(r"Build ID: (\w+)", output_of("readelf", "-nW", path)))
    return pprofio.Mapping(1, bias + (address & -PAGE), bias + (address + size + PAGE - 1 & -PAGE), offset & -PAGE,
                           recorded_name, build_id)


def choose_addresses(binary: Binary, count: int, rng: random.Random) -> tuple[list[int], list[int]]:
    """Returns leaves (anywhere in a function) and callers (the last byte of a direct call)."""
    offset, start, length = code_segment(binary.program)
    with binary.program.open("rb") as file:
        file.seek(offset)
        code = file.read(length)
    functions = sorted({(at, size) for at, size, name in code_symbols(binary.debug_file)
                        if start <= at and at + size <= start + length and size > 16 and ".cold" not in name})
    entries = {at for at, _ in functions}
    hot = rng.sample(functions, min(len(functions), count // 5))
    callers = []
    for at, size in hot:
        body = code[at - start:at - start + size]
        for call in re.finditer(rb"\xe8(?=....)", body, re.DOTALL):
            after = at + call.end() + 4
            if after + struct.unpack_from("<i", body, call.end())[0] in entries:
                callers.append(after - 1)
    callers = rng.sample(callers, min(len(callers), count // 2))
    chosen = rng.choices(hot, [size ** 0.5 for _, size in hot], k=count - len(callers))
    return sorted({at + rng.randrange(size) for at, size in chosen} - set(callers)), callers


def random_samples(leaves: int, callers: int, count: int, rng: random.Random) -> Iterator[pprofio.Sample]:
    """Each stack grows from a prefix of an earlier one, so that they share roots as real ones do."""
    stacks: list[list[int]] = [[]]
    for index in range(count):
        parent = rng.choice(stacks[-1000:])
        stack = parent[:rng.randrange(len(parent) * 3 // 4, len(parent) + 1)][:40]
        stack += [leaves + 1 + index % callers] + [leaves + 1 + rng.randrange(callers) for _ in range(3)]
        stacks.append(stack)
        yield pprofio.Sample([1 + index % leaves] + stack[::-1], [rng.randint(1, 9)])


def write_addresses(path: Path, addresses: list[int]) -> None:
    path.write_text("".join(f"{at:#x}\n" for at in addresses))


def write(binary: Binary, address_count: int, sample_count: int, seed: int, stem: Path) -> None:
    """Writes STEM.pb.gz, and its link-time addresses one to a line in STEM.txt."""
    rng = random.Random(seed)
    leaves, callers = choose_addresses(binary, address_count, rng)
    bias = 0x55D000000000 if "DYN (" in output_of("readelf", "-h", binary.program) else 0
    mapping = mapping_of(binary.program, f"/srv/app/{binary.program.name}", bias)
    if binary.program.name == "vmlinux":  # As perf records a relocated kernel.
        bias = 0x1A00000
        mapping = mapping_of(binary.program, "[kernel.kallsyms]_text", bias)
        mapping.offset = mapping.start
    write_addresses(Path(f"{stem}.txt"), leaves + callers)
    pprofio.write(pprofio.Profile(
        sample_types=[pprofio.ValueType("samples", "count")], mappings=[mapping],
        samples=list(random_samples(len(leaves), len(callers), sample_count, rng)),
        locations=[pprofio.Location(n, 1, at + bias) for n, at in enumerate(leaves + callers, 1)]), f"{stem}.pb.gz")


def prepare(binary_name: str, size: str, seed: int) -> Path:
    """The stem of a workload, which is written on first use."""
    stem = ROOT / "workloads" / f"{binary_name}-{size}-{seed}"
    if not Path(f"{stem}.pb.gz").exists():
        stem.parent.mkdir(exist_ok=True)
        write(Binary.named(binary_name), *SIZES[size], seed, stem)
    return stem

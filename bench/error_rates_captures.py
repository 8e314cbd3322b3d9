"""Real captures for error_rates.py, and the profiles that it hands to psym and gets back."""

import dataclasses
import os
import re
import struct
import subprocess
from pathlib import Path
from typing import Callable, Sequence

from error_rates_builds import Subject, Word, run
from support import pprofio

Stack = tuple[int, ...]  # The leaf, then return addresses.

PERF_CONTEXT_MARKS = 2 ** 64 - 4096
PERF_MAPPING = re.compile(r"MMAP2 .*\[(\w+)\((\w+)\) @ (\w+) .*\]: r-xp (.*)")
CODE_MAPPING = re.compile(r"^(\w+)-(\w+) r-xp (\w+) \S+ \d+ +(.*)", re.M)


@dataclasses.dataclass
class Mapping:
    start: int
    limit: int
    offset: int
    path: str


@dataclasses.dataclass
class Capture:
    stacks: list[Stack]  # One for each sample.
    mappings: list[Mapping]


def run_subject(subject: Subject, prefix: Sequence[Word], environment: dict[str, str]) -> None:
    subprocess.run([*prefix, *subject.command], env={**os.environ, **subject.environment, **environment}, check=True,
                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def capture_with_gperftools(subject: Subject, path: Path) -> Capture:
    """It unwinds by call frame information."""
    if not path.exists():
        run_subject(subject, [], {"LD_PRELOAD": "libprofiler.so.0", "CPUPROFILE": str(path),
                                  "CPUPROFILE_FREQUENCY": "1000"})
    data, at = path.read_bytes(), 5 * 8
    stacks: list[Stack] = []
    count = 1
    while count:
        count, depth = struct.unpack_from("<2Q", data, at)
        stacks += [struct.unpack_from(f"<{depth}Q", data, at + 16)] * count
        at += 16 + 8 * depth
    return Capture(stacks, [Mapping(int(start, 16), int(limit, 16), int(offset, 16), name)
                            for start, limit, offset, name in CODE_MAPPING.findall(data[at:].decode())])


def capture_with_perf(subject: Subject, path: Path) -> Capture:
    """It unwinds by frame pointers, and so records junk in code that has none."""
    if not path.exists():
        run_subject(subject, ["perf", "record", "-N", "-e", "cpu-clock:u", "-g", "-F", "999", "-o", path], {})
    dump = run("perf", "script", "-D", "-F", "tid", "-i", path)
    chains = [re.findall(r"^\.{5} +\d+: (\w+)$", sample, re.M) for sample in dump.split("FP chain")[1:]]
    stacks = [tuple(address for text in chain if 0 < (address := int(text, 16)) < PERF_CONTEXT_MARKS)
              for chain in chains]
    return Capture(stacks, [Mapping(int(start, 16), int(start, 16) + int(size, 16), int(offset, 16), name)
                            for start, size, offset, name in PERF_MAPPING.findall(dump)])


PROFILERS: dict[str, Callable[[Subject, Path], Capture]] = {"gperftools": capture_with_gperftools,
                                                            "perf": capture_with_perf}


def encode_profile(capture: Capture) -> bytes:
    """In gperftools' format. It has no build IDs, and the map gets no inodes, so only evidence can decide."""
    words = [0, 3, 0, 1000, 0, *(word for stack in capture.stacks for word in (1, len(stack), *stack)), 0, 1, 0]
    lines = [f"{each.start:x}-{each.limit:x} r-xp {each.offset:08x} 00:00 0 {each.path}\n" for each in capture.mappings]
    return struct.pack(f"<{len(words)}Q", *words) + "".join(lines).encode()


def read_names(path: Path) -> dict[int, str]:
    """The outermost function's system name at each address of a pprof profile that has one."""
    profile = pprofio.read(path)
    names = {function.id: function.system_name for function in profile.functions}
    return {location.address: names[location.lines[-1].function_id] for location in profile.locations if location.lines}

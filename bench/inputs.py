"""The inputs of the wide timings. Each maker fills a path with an input of the given size."""

import dataclasses
import os
import random
import re
import shutil
import struct
import subprocess
from pathlib import Path
from typing import Callable, Iterator

import workload
from support import pprofio
from timing import ROOT
from workload import Binary

CODE_START, CODE_BYTES = 0x55d0c0000000, 64 << 20
MEMORY_MAP = f"{CODE_START:x}-{CODE_START + CODE_BYTES:x} r-xp 00001000 08:01 7 /srv/server\n".encode()
LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
PYTHON = Path("/usr/bin/python3").resolve()
PYTHON_WORK = "import ast, glob, os\nfor path in glob.glob(os.path.dirname(os.__file__) + '/*.py'):" \
              " compile(ast.parse(open(path, 'rb').read()), path, 'exec')"
JVM = Binary.named("jvm-plain")


def made(make: Callable[[Path, int], None], size: int) -> Path:
    """Runs a maker, unless an earlier run has kept its input."""
    path = ROOT / "inputs" / f"{make.__name__}-{size}"
    if not path.exists():
        partial = path.parent / "partial" / path.name
        shutil.rmtree(partial.parent, ignore_errors=True)
        partial.parent.mkdir(parents=True)
        make(partial, size)
        partial.rename(path)
    return path


def random_stacks(address_count: int) -> Iterator[list[int]]:
    """Each stack keeps some callers of the one before, as stacks of one program do."""
    rng = random.Random(1)
    addresses = [CODE_START + rng.randrange(1, CODE_BYTES) for _ in range(address_count)]
    stack: list[int] = []
    while True:
        callers = stack[rng.randrange(1, 12):][-30:]
        stack = rng.choices(addresses, k=rng.randrange(2, 12)) + callers
        yield stack


def write_legacy(path: Path, megabytes: int, header: bytes, encode: Callable[[list[int]], bytes], end: bytes) -> None:
    stacks = random_stacks(2000 * megabytes)
    with path.open("wb") as file:
        size = file.write(header)
        while size < megabytes * 1_000_000:
            size += file.write(encode(next(stacks)))
        file.write(end + MEMORY_MAP)


def stack_after(prefix: str) -> Callable[[list[int]], bytes]:
    return lambda stack: f"{prefix} {' '.join(map(hex, stack))}\n".encode()


def cpu(path: Path, megabytes: int) -> None:
    write_legacy(path, megabytes, struct.pack("<5Q", 0, 3, 0, 10000, 0),
                 lambda stack: struct.pack(f"<{len(stack) + 2}Q", 1, len(stack), *stack), struct.pack("<3Q", 0, 1, 0))


def heap(path: Path, megabytes: int) -> None:
    write_legacy(path, megabytes, b"heap profile: 1: 64 [2: 128] @ heap_v2/524288\n", stack_after("1: 64 [2: 128] @"),
                 b"\nMAPPED_LIBRARIES:\n")


def contention(path: Path, megabytes: int) -> None:
    write_legacy(path, megabytes, b"--- contentionz 1 ---\ncycles/second = 2900000000\nsampling period = 100\n",
                 stack_after("768 1 @"), b"--- Memory map: ---\n")


def thread(path: Path, megabytes: int) -> None:
    write_legacy(path, megabytes, b"--- threadz 1 ---\n",
                 stack_after("--- Thread 7f3a5d3ff740 (name: pool/4711) stack: ---\n  PC:"), b"--- Memory map: ---\n")


def count(path: Path, megabytes: int) -> None:
    write_legacy(path, megabytes, b"goroutine profile: total 7\n", stack_after("1 @"), b"--- Memory map: ---\n")


def jemalloc(path: Path, log_of_interval: int) -> None:
    settings = f"prof:true,prof_final:true,prof_accum:true,lg_prof_sample:{log_of_interval},prof_prefix:{path}"
    subprocess.run([PYTHON, "-c", PYTHON_WORK], check=True,
                   env={"LD_PRELOAD": "libjemalloc.so.2", "MALLOC_CONF": settings, "PYTHONMALLOC": "malloc"})
    next(path.parent.glob(f"{path.name}.*.heap")).rename(path)


def perf(path: Path, megabytes: int) -> None:
    """A shell starts programs until perf has its fill, and perf then ends it with a signal."""
    loop, size = f'while {PYTHON} -c "$0" && ls -lR /usr/include | gzip >/dev/null; do :; done', megabytes * 1_000_000
    subprocess.run(["perf", "record", "-q", "-N", "-e", "cpu-clock", "-c", "20000", "-g", f"--max-size={size}B",
                    "-o", str(path), "sh", "-c", loop, PYTHON_WORK], stderr=subprocess.DEVNULL)
    if not path.exists() or path.stat().st_size < size:
        raise RuntimeError("perf could not record; see kernel.perf_event_paranoid")


def jvm_profiles(path: Path, profile_count: int) -> None:
    path.mkdir()
    for seed in range(profile_count):
        workload.write(JVM, 2000, 2000, seed, path / str(seed))


def random_addresses(debug_file: Path, address_count: int) -> list[int]:
    """Five to a function where there are enough functions, as in the workloads."""
    rng = random.Random(1)
    listing = workload.output_of(ROOT / "peers/llvm/bin/llvm-nm", "--print-size", "--defined-only", debug_file)
    sizes = {int(start, 16): int(size, 16) for start, size in re.findall(r"^(\w+) (\w+) [tTW] ", listing, re.M)}
    starts = sorted(sizes)  # Mach-O states no sizes.
    functions = [(start, start + sizes[start] if sizes[start] else after) for start, after in zip(starts, starts[1:])]
    hot = rng.sample(functions, min(len(functions), address_count // 5 + 1))
    return [rng.randrange(*rng.choice(hot)) for _ in range(address_count)]


def libraries() -> list[Path]:
    return sorted(path for path in LIBRARIES.glob("*.so.*") if not path.is_symlink())


def many_mappings(path: Path, mapping_count: int) -> None:
    """Forty leaves in each of this machine's libraries."""
    rng = random.Random(1)
    profile = pprofio.Profile(sample_types=[pprofio.ValueType("samples", "count")])
    for number, library in enumerate(rng.choices(libraries(), k=mapping_count), 1):
        mapping = dataclasses.replace(workload.mapping_of(library, str(library), number << 32), id=number)
        profile.mappings.append(mapping)
        profile.locations += [pprofio.Location(40 * number + i, number, rng.randrange(mapping.start, mapping.limit))
                              for i in range(40)]
    profile.samples = [pprofio.Sample([location.id], [1]) for location in profile.locations]
    pprofio.write(profile, path)


def crowded_folder(path: Path, file_count: int) -> None:
    """CPython under another name, among small files of which every fifth is another binary."""
    other = min(libraries(), key=os.path.getsize).read_bytes()
    for number in range(file_count):
        (path / str(number // 100)).mkdir(parents=True, exist_ok=True)
        (path / str(number // 100) / str(number)).write_bytes(b"text\n" if number % 5 else other)
    shutil.copy(Binary.named("python-plain").program, path / "7" / "renamed")

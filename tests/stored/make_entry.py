"""Makes a store that every later psym has to read: PYTHONPATH=tests python3 tests/stored/make_entry.py

Run it once for each new version of the format. The folders of earlier versions are never made again.
The program is generated, to be large enough for several blocks and a dictionary. It is not kept.
The expected frames are llvm-symbolizer's.
"""

import gzip
import json
import shutil
import tempfile
from pathlib import Path

from support import oracle, pprofio
from support.program import Program
from support.recording import record
from support.tools import PSYM, tool

HELPERS = """
static inline unsigned mix(unsigned a, unsigned b) { return a % 7 ? a * 31 + b : b / (a | 1); }
static inline unsigned mix_twice(unsigned a, unsigned b) { return mix(mix(a, b), b + 1); }
"""
STEP = """
__attribute__((noinline)) unsigned step_of_the_generated_program_{0}(unsigned a) {{
    if (a % {0} == 0)
        return hook(a) + 1;
    return mix_twice(step_of_the_generated_program_{1}(a + {0}), a);
}}
"""
START = """#include "helpers.h"
unsigned (*hook)(unsigned);
unsigned step_of_the_generated_program_1(unsigned a) { return hook(a) + 2; }
"""


def build(folder: Path) -> Program:
    (folder / "helpers.h").write_text(HELPERS)
    (folder / "steps.c").write_text(START + "".join(STEP.format(n, n // 2) for n in range(2, 500)))
    tool("clang", "-O2", "-g", "-shared", "-fPIC", "-Wl,-Bsymbolic", "-Wl,--build-id", "-fuse-ld=lld", "-nostdlib",
         f"-fdebug-prefix-map={folder}=/src", "steps.c", "-o", "libsteps.so", cwd=folder)
    return Program(folder / "libsteps.so")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        program, store = build(Path(scratch)), Path(scratch, "store")
        tool(PSYM, "store", "add", "--store", store, program.path)
        version = int.from_bytes(next(store.rglob("*.part")).read_bytes()[8:12], "little")
        folder = Path(__file__).parent / f"version-{version}"
        shutil.copytree(store, folder / "store")

        recording = record(program, program.stacks(100))
        pprofio.write(recording.profile, folder / "profile.pb.gz")
        frames = oracle.expected_frames(program.path, [address for _, address in recording.truth.values()])
        expected = {location: frames[address] for location, (_, address) in recording.truth.items()}
        (folder / "frames.json.gz").write_bytes(gzip.compress(json.dumps(expected).encode(), mtime=0))


if __name__ == "__main__":
    main()

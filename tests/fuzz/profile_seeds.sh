#!/bin/sh
# Small profiles in every format. The other fuzzers of src/profile link to this script.
set -eu
tests=$(cd "$(dirname "$0")/.." && pwd)
cd "$2"
cp "$tests"/../testdata/profiles/*.txt .
PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$tests python3 - <<'END'
import random
from pathlib import Path

from support import inputs, perf_writer, pprofio, wire

rng = random.Random(1)
for index, order in enumerate("<>"):
    machine = perf_writer.busy_machine(order=order, counts_group=bool(index))
    Path(f"perf-file-{index}").write_bytes(machine.as_file())
    Path(f"perf-pipe-{index}").write_bytes(machine.as_pipe())
    machine.compress(300)
    Path(f"perf-zstd-{index}").write_bytes(machine.as_pipe())
    for width in "IQ":
        records = [(count, [0x400100 + count, 0x400200, 0x400300 + count % 2]) for count in range(1, 5)]
        Path(f"cpu-{index}-{width}").write_bytes(inputs.cpu_profile(records, order + width))
    profile = inputs.random_profile(rng)
    del profile.samples[10:]
    Path(f"pprof-{index}").write_bytes(pprofio.encode(profile))
    Path(f"pprof-unknown-{index}").write_bytes(wire.with_unknown_fields(pprofio.encode(profile), rng))
END

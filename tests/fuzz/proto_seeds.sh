#!/bin/sh
# Usage: proto_seeds.sh FIXTURES FOLDER
set -eu
cd "$(dirname "$0")/.."
PSYM_FIXTURES=$1 /usr/bin/python3 - "$2" <<'PYTHON'
import gzip, pathlib, random, sys
from support import pprofio, wire
from support.program import program
from support.recording import give_frame, record

words = program("words/gcc-bfd")
profile = record(words, words.stacks(3)).profile
profile.samples[0].labels = [pprofio.Label("thread", "main"), pprofio.Label("bytes", num=8, num_unit="kb")]
profile.comments, profile.drop_frames, profile.default_sample_type = ["comment"], "malloc", "samples"
give_frame(profile, profile.locations[0], "main", "main.c", 3, 1)
plain = pprofio.encode(profile)
unknown = wire.with_unknown_fields(plain, random.Random(0))
seeds = {"plain": plain, "gzip": gzip.compress(plain, mtime=0), "unknown": unknown}
for name, data in seeds.items():
    pathlib.Path(sys.argv[1], name).write_bytes(data)
PYTHON

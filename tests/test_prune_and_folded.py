"""--prune against pprof, and --format folded."""

import gzip
import random

import pytest

from support import pprofio, wire
from support.inputs import convert, merged, names, random_profile
from support.pprofio import Function, Line, Location, Mapping, Profile, Sample, ValueType
from support.profilers import pprof


def profile_of(*stacks, **fields):
    """From (value, stack) pairs, leaf first. A frame is the names of its inlined calls, innermost first."""
    profile = Profile([ValueType("cpu", "count")], mappings=[Mapping(1, 0, 0x1000, 0, "/gone/server")], **fields)
    for value, stack in stacks:
        profile.samples.append(Sample(values=[value]))
        for frame in stack:
            id = len(profile.locations) + 1
            profile.locations.append(Location(id, 1, id))
            profile.samples[-1].location_ids.append(id)
            for name in frame:
                profile.functions.append(Function(len(profile.functions) + 1, name, "_Zunused" if name else ""))
                profile.locations[-1].lines.append(Line(len(profile.functions)))
    return profile


def folded(psym, profile):
    return psym.run("-symbolize=none", "--format", "folded", psym.write(profile)).stdout


@pytest.mark.parametrize("seed", range(8))
def test_pruning_leaves_what_pprof_shows_of_its_own_output(psym, seed):
    """pprof prunes when it writes a profile, and again when it opens that."""
    profile = random_profile(random.Random(seed))
    path = psym.write(profile, "reference.pb.gz")
    for _ in range(2):
        pprof("-proto", f"-output={path}", path)
    pruned = convert(psym, profile, "--prune")
    reference = pprofio.read(path)
    assert merged(pruned, names(pruned)) == merged(reference, names(reference)) != merged(profile, names(profile))
    assert [(sample.values, sample.labels) for sample in pruned.samples] == [
        (sample.values, sample.labels) for sample in profile.samples]
    assert convert(psym, pruned, "--prune") == pruned


def test_pruning_keeps_unknown_fields(psym):
    rng = random.Random(1)
    profile = random_profile(rng)
    for location in profile.locations:
        del location.lines[1:]
    data = wire.with_unknown_fields(pprofio.encode(profile), rng)
    assert names(convert(psym, data, "--prune")) != names(profile)
    assert wire.unknown_fields(gzip.decompress((psym.work / "out.pb.gz").read_bytes())) == wire.unknown_fields(data)


@pytest.mark.parametrize("pattern, cause", [("malloc(", "is not valid"), ("(a|aa)+(?!b)c?", "takes too long")])
def test_a_bad_pattern_is_named(psym, pattern, cause):
    path = psym.write(profile_of((1, [["a" * 80 + "b"], ["main"]]), drop_frames=pattern))
    assert f"drop_frames pattern {cause}" in psym.run("--prune", path, "-o", "out.pb.gz", status=None).stderr


def test_folded_stacks_are_pruned_added_up_and_sorted(psym):
    profile = profile_of((1, [["write"], ["main"]]), (2, [["hash", "parse"], ["main"]]), (0, [["idle"]]), (16, []),
                         (4, [["malloc"], ["hash"], ["parse"], ["main"]]), drop_frames="malloc")
    assert folded(psym, profile) == "[no stack] 16\nmain;parse;hash 6\nmain;write 1\n"


def test_folded_stacks_use_the_default_sample_type(psym):
    profile = profile_of((1, [["main"]]))
    profile.sample_types.append(ValueType("wall", "count"))
    profile.samples[0].values.append(2)
    assert folded(psym, profile) == "main 2\n"
    profile.default_sample_type = "cpu"
    assert folded(psym, profile) == "main 1\n"


def test_folded_names_stay_one_frame_of_one_line(psym):
    profile = profile_of((1, [["thread 12"], ["<[u8; 4]>::fmt"], ["a 9\nb\x1b[2J"]]))
    assert folded(psym, profile) == "a 9\\x0ab\\x1b[2J;<[u8: 4]>::fmt;thread_12 1\n"


def test_blank_frames_are_labelled(psym):
    profile = profile_of((1, [[], [""], ["main"]]))
    profile.locations[0] = Location(1, 0, 0xbeef00)
    assert folded(psym, profile) == "main;[server];0xbeef00 1\n"

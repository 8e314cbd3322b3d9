"""Profiles in the formats that psym reads, and what is compared of them."""

import struct

from support.pprofio import Function, Label, Line, Location, Mapping, Profile, Sample, ValueType
from support.tools import ROOT

NAMES = ["main", "serve", "parse", "malloc", "operator new(unsigned long)", "tcmalloc::Grow", "tcmalloc::Keep", ".free",
         "(anonymous namespace)::alloc(int)", "Pool::operator()(int)", "mallocs", ""]


def text_profile(name):
    return (ROOT / "testdata/profiles" / f"{name}.txt").read_bytes()


def cpu_profile(records, layout="<Q", memory_map=b"00400000-00500000 r-xp 00000000 08:01 7 /srv/server\n"):
    """gperftools' format, from (count, stack) pairs. `layout` is the struct code of one word."""
    words = [0, 3, 0, 10000, 0]
    for count, stack in records:
        words += [count, len(stack), *stack]
    words += [0, 1, 0]
    return struct.pack(f"{layout[0]}{len(words)}{layout[1]}", *words) + memory_map


def random_profile(rng):
    """A valid profile with names, inlined calls, sparse ids and patterns of frames to drop."""
    def ids(count):
        return rng.sample(range(1, rng.choice([count + 1, 1 << 62])), count)

    functions = [Function(id, name, name, "a.c", rng.randrange(99)) for id, name in zip(ids(len(NAMES)), NAMES)]
    mappings = [Mapping(id, index << 20, (index + 1) << 20, 0, f"/gone/lib{index}.so" if index else "/gone/main",
                        "", True, True, True, True) for index, id in enumerate(ids(3))]
    locations = []
    for id in ids(30):
        mapping = rng.choice(mappings)
        lines = [Line(rng.choice(functions).id, rng.randrange(1, 99)) for _ in range(rng.randrange(4))]
        locations.append(Location(id, mapping.id, rng.randrange(mapping.start, mapping.limit), lines))
    samples = [Sample([rng.choice(locations).id for _ in range(rng.randrange(7))],
                      [rng.randrange(-9, 1 << 40), rng.randrange(100)],
                      [Label("kind", "x"), Label("size", "", rng.randrange(1, 99), "bytes")][:rng.randrange(3)])
               for _ in range(80)]
    return Profile([ValueType("space", "bytes"), ValueType("objects", "count")], samples, mappings, locations,
                   functions, keep_frames="tcmalloc::Keep", time_nanos=1, period_type=ValueType("space", "bytes"),
                   drop_frames=r"malloc|free|operator new|tcmalloc::.*|\(anonymous namespace\)::alloc|.*operator\(\)")


def addresses(profile):
    """The addresses of each sample, leaf first."""
    address = {location.id: location.address for location in profile.locations}
    return [[address[id] for id in sample.location_ids] for sample in profile.samples]


def placed_frames(profile):
    """For each sample, its frames as (address, Mapping or None)."""
    mappings = {mapping.id: mapping for mapping in profile.mappings}
    frames = {location.id: (location.address, mappings.get(location.mapping_id)) for location in profile.locations}
    return [[frames[id] for id in sample.location_ids] for sample in profile.samples]


def names(profile):
    """For each sample and each of its locations, the names of the functions, innermost first."""
    name = {function.id: function.name for function in profile.functions}
    lines = {location.id: [name[line.function_id] for line in location.lines] for location in profile.locations}
    return [[lines[id] for id in sample.location_ids] for sample in profile.samples]


def merged(profile, stacks):
    """The values of each distinct stack and labels. Older pprofs add them up, and leave out empty ones and zeros."""
    totals = {}
    for stack, sample in filter(lambda pair: pair[0], zip(stacks, profile.samples)):
        key = repr((stack, [label for label in sample.labels if label.text or label.num]))
        totals[key] = [a + b for a, b in zip(sample.values, totals.get(key, [0] * len(sample.values)))]
    return {key: values for key, values in totals.items() if any(values)}


def convert(psym, profile, *words):
    """The profile as psym reads it, with no binary looked for."""
    return psym.symbolize(profile, "-symbolize=none", "--no-default-paths", *words).profile

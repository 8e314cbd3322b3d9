"""Profiles made up over real binaries, which remember the true link-time address of each location."""

import dataclasses

from support import oracle
from support.pprofio import MASK64, Function, Line, Location, Mapping, Profile, Sample, ValueType
from support.program import Program

# How a producer writes a loaded file: its kind of mappings, then its kind of addresses.
CONVENTIONS = {
    "run-time": ("code pages", "run-time"),  # Go, perf, gperftools
    "every-segment": ("pages", "run-time"),  # The whole of /proc/PID/maps
    "unrounded": ("segments", "run-time"),  # tcmalloc, rust-jemalloc-pprof up to 0.7
    "empty-offsets": ("empty", "offset"),  # rust-jemalloc-pprof 0.8.0
    "empty-links": ("empty", "link"),  # 0.8.1
    "unbounded-links": ("unbounded", "link"),  # 0.8.2
    "link-range": ("link pages", "link"),  # OpenTelemetry's eBPF profiler
    "links-in-run-time-range": ("code pages", "link"),  # ddprof, early parca-agent
    "lost-slide": ("empty", "run-time"),
}


@dataclasses.dataclass(eq=False)
class Load:
    """One program in one process. What is None is taken from the program."""

    program: Program
    name: str = None
    build_id: str = None
    bias: int = None  # Run-time address minus link-time address.
    page_size: int = 4096
    convention: str = "run-time"

    def __post_init__(self):
        if self.name is None:
            self.name = f"/srv/app/{self.program.path.name}"
        if self.build_id is None:
            self.build_id = self.program.build_id
        if self.bias is None:
            self.bias = (0x5655_0000 if self.program.is_32_bit else 0x55d0_c0a0_0000) * self.program.is_relocatable

    def address(self, link_address):
        """What the producer writes for a link-time address."""
        kind = CONVENTIONS[self.convention][1]
        if kind == "offset":
            return self.program.file_offset(link_address)
        return (link_address + self.bias * (kind == "run-time")) & MASK64

    def mappings(self):
        """{segment: what the producer writes for it}."""
        kind = CONVENTIONS[self.convention][0]
        segments = self.program.code_segments if kind in ("code pages", "link pages") else self.program.segments
        return {segment: Mapping(0, *self._range(kind, segment), self.name, self.build_id) for segment in segments}

    def _range(self, kind, segment):
        start = segment.address + self.bias * (kind != "link pages")
        if kind in ("empty", "unbounded"):
            return 0, MASK64 * (kind == "unbounded"), 0
        if kind == "segments":
            return start, start + segment.memory_size, segment.offset
        slack, end = start % self.page_size, start + segment.file_size
        return start - slack, end + -end % self.page_size, segment.offset - slack


class Recording:
    """A profile under construction. Change `profile` freely afterwards; `truth` goes by location id."""

    def __init__(self):
        self.profile = Profile(sample_types=[ValueType("samples", "count"), ValueType("cpu", "nanoseconds")],
                               period_type=ValueType("cpu", "nanoseconds"), period=1000)
        self.truth = {}  # location id: (Load, link-time address)
        self._location_ids = {}
        self._mappings = {}

    def add_mapping(self, mapping, first=False):
        mapping.id = max((other.id for other in self.profile.mappings), default=0) + 1
        self.profile.mappings.insert(0 if first else len(self.profile.mappings), mapping)
        return mapping

    def add_location(self, address, mapping_id=0):
        self.profile.locations.append(Location(len(self.profile.locations) + 1, mapping_id, address))
        return self.profile.locations[-1]

    def add_sample(self, location_ids, count=1):
        self.profile.samples.append(Sample(list(location_ids), [count, count * self.profile.period]))

    def add(self, load, stacks=None, step_back=1):
        """Adds stacks of link-time addresses. Most producers step back from a return address into its call."""
        if load not in self._mappings:
            self._mappings[load] = {segment: self.add_mapping(mapping) for segment, mapping in load.mappings().items()}
        for leaf, *callers in load.program.stacks() if stacks is None else stacks:
            self.add_sample(self._location_id(load, address) for address in [leaf, *(a - step_back for a in callers)])
        return self

    def _location_id(self, load, address):
        if (load, address) not in self._location_ids:
            mapping = next(mapping for segment, mapping in self._mappings[load].items()
                           if 0 <= address - segment.address < segment.memory_size)
            location = self.add_location(load.address(address), mapping.id)
            self._location_ids[load, address] = location.id
            self.truth[location.id] = load, address
        return self._location_ids[load, address]

    def locations_in(self, mapping):
        return [location for location in self.profile.locations if location.mapping_id == mapping.id]

    def split(self, mapping, address):
        """Cuts a mapping in two at a run-time address, as mprotect does. Returns the upper part."""
        upper = self.add_mapping(dataclasses.replace(mapping, start=address,
                                                     offset=mapping.offset + address - mapping.start))
        mapping.limit = address
        for location in self.locations_in(mapping):
            if location.address >= address:
                location.mapping_id = upper.id
        return upper

    def _compare(self, output, loads):
        """Yields (address, expected frames, actual frames) for the locations of some loads, by default all."""
        actual = oracle.frames(output)
        for load in loads or self._mappings:
            addresses = {id: address for id, (owner, address) in self.truth.items() if owner is load}
            assert addresses, "nothing to compare"
            expected = oracle.expected_frames(load.program.path, list(addresses.values()))
            for id, address in addresses.items():
                want, got = expected[address], actual[id]
                aliases = {oracle.CLONE_SUFFIX.sub("", name) for name in load.program.aliases_at(address)}
                if want and got and got[-1].name in aliases:
                    want = [*want[:-1], want[-1]._replace(name=got[-1].name)]
                yield address, want, got

    def assert_right(self, output, *loads):
        """Every location has llvm-symbolizer's frames: names, files, lines, columns and start lines."""
        _assert_none([row for row in self._compare(output, loads) if row[1] != row[2]])

    def assert_functions_right(self, output, *loads):
        """Every location has the right outermost function, which is all that a symbol table can give."""
        _assert_none([(address, want, got) for address, want, got in self._compare(output, loads)
                      if [frame.name for frame in want[-1:]] != [frame.name for frame in got[-1:]]])

    def assert_never_wrong(self, output, *loads):
        """Every location is right or blank. Returns the share that is right."""
        rows = list(self._compare(output, loads))
        _assert_none([(address, want, got) for address, want, got in rows if got and got != want])
        return sum(want == got for _, want, got in rows) / len(rows)

    def assert_blank(self, output, *loads):
        _assert_none([(address, [], got) for address, _, got in self._compare(output, loads) if got])


def _assert_none(differences):
    shown = "".join(f"\n{address:#x}\n  expected {want}\n  actual   {got}" for address, want, got in differences[:3])
    assert not differences, f"{len(differences)} locations differ:{shown}"


def record(program, stacks=None, step_back=1, **load_options):
    """The Recording of one program. Its Load is `.load`."""
    load = Load(program, **load_options)
    recording = Recording().add(load, stacks, step_back)
    recording.load = load
    return recording


def record_leaves(program, addresses, **load_options):
    """A Recording with one sample for each address, and no callers."""
    return record(program, [[address] for address in addresses], **load_options)


def give_frame(profile, location, name, file="", line=0, start_line=0):
    """Adds a frame, as a profiler that knows some names itself does."""
    function = Function(len(profile.functions) + 1, name, name, file, start_line)
    profile.functions.append(function)
    location.lines.append(Line(function.id, line))

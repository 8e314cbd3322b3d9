"""Which profile.proto files are read, and how the others are refused."""

import gzip

import pytest

from support import pprofio
from support.pprofio import Function, Line, Location, Mapping, Profile, Sample, ValueType
from support.recording import record
from support.wire import field


def small_profile(**changes):
    parts = {"sample_types": [ValueType("samples", "count")], "samples": [Sample([1], [5])], "time_nanos": 1,
             "mappings": [Mapping(1, 0x1000, 0x2000, 0, "/bin/absent")], "locations": [Location(1, 1, 0x1234)]}
    return pprofio.encode(Profile(**{**parts, **changes}))


GOOD = small_profile()
PACKED = gzip.compress(GOOD, mtime=0)

# What is wrong: the bytes, and a word that the message must have.
DAMAGED = {
    "gzip without its trailer": (PACKED[:-8], "compressed"),
    "wrong gzip checksum": (PACKED[:-8] + bytes(4) + PACKED[-4:], "compressed"),
    "zeros after the gzip stream": (PACKED + bytes(8), "compressed"),
    "no string table": (field(1, b""), "string"),
    "first string not empty": (field(6, b"x") + GOOD, "string"),
    "string index too large": (GOOD + field(7, 99), "string"),
    "negative string index": (GOOD + field(14, -1), "string"),
    "label's string index too large": (GOOD + field(2, field(2, 1) + field(3, field(1, 99))), "string"),
    "too few values": (small_profile(samples=[Sample([1], [])]), "value"),
    "location id zero": (small_profile(locations=[Location(1), Location(0, 1, 5)]), "location"),
    "mapping id zero": (small_profile(mappings=[Mapping(0, 1, 2)]), "mapping"),
    "function id twice": (small_profile(functions=[Function(3), Function(3)]), "function"),
    "line without a function": (small_profile(locations=[Location(1, lines=[Line(0, 1)])]), "function"),
    "group wire type": (GOOD + b"\xa3\x01", ""),
    "number where a message belongs": (GOOD + field(4, 1), ""),
    "overlong varint": (GOOD + b"\x48" + b"\xff" * 10 + b"\x01", ""),
    "length past the end": (GOOD + b"\x12\xff\xff\xff\xff\xff\xff\xff\xff\x7f", ""),
}


@pytest.mark.parametrize("fault", DAMAGED)
def test_a_damaged_profile_fails_by_name_and_leaves_the_output_alone(psym, fault):
    data, word = DAMAGED[fault]
    output = psym.write(b"precious", "out.pb.gz")
    result = psym.run(psym.write(data, "bad.pb").name, "-o", output, status=1)
    assert word in result.stderr.split("bad.pb", 1)[1].lower()
    assert output.read_bytes() == b"precious"


@pytest.mark.parametrize("changes", [
    {"samples": []},
    {"samples": [Sample([], [1])]},
    {"samples": [], "locations": [], "mappings": []},
    {"mappings": [Mapping(1, 0x1000, 0x2000, 0, "/a"), Mapping(2, 0x1000, 0x3000, 0, "/b")]},
    {"mappings": [Mapping(1, 0x2000, 0x1000, (1 << 64) - 1, "/backwards")]},
    {"locations": [Location(1, 1, 0x9999_9999)]},
    {"locations": [Location(1, 42, 0x9999_9999)]},
    {"sample_types": [ValueType("same", "count")] * 2, "samples": [Sample([1], [1, 2])]},
], ids=str)
def test_odd_profiles_that_pprof_accepts_are_accepted(psym, changes):
    data = small_profile(**changes)
    output = psym.symbolize(data).profile
    assert output.samples == pprofio.decode(data).samples
    assert {location.mapping_id for location in output.locations} <= {0, *(mapping.id for mapping in output.mappings)}


def test_numbers_may_be_packed_or_not(psym):
    data = GOOD + field(2, field(1, 1) + field(1, b"\x01\x01") + field(2, 9) + field(1, 1))
    assert psym.symbolize(data).profile.samples[1] == Sample([1, 1, 1, 1], [9])


def test_plain_gzipped_and_piped_input_give_the_same_bytes(psym):
    binary = psym.provide("words/gcc-bfd")
    recording = record(binary)
    plain = pprofio.encode(recording.profile)
    expected = psym.run(psym.write(plain)).output
    recording.assert_right(pprofio.decode(expected))
    for data in (plain, gzip.compress(plain), b"".join(map(gzip.compress, [plain[:1], b"", plain[1:99], plain[99:]]))):
        assert psym.run(psym.write(data)).output == expected
        assert psym.run("-", input=data).output == expected
        assert psym.run("/dev/stdin", "-o", "-", input=data).output == expected


@pytest.mark.parametrize("name, cause", [("absent.pb.gz", "No such file"), ("../bin", "directory")])
def test_a_profile_that_cannot_be_read_fails_with_the_cause(psym, name, cause):
    result = psym.run(name, "-o", "out.pb.gz", status=1)
    assert name in result.stderr and cause in result.stderr
    assert not list(psym.work.iterdir())

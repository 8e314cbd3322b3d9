"""What is no profile gets exit 1 and its cause. What is merely large is read in linear time."""

import gzip
import io
import random
import tarfile

import pytest

from support import pprofio, wire
from support.inputs import addresses, convert, cpu_profile, placed_frames, random_profile, text_profile
from support.perf_writer import PerfWriter, busy_machine
from support.pprofio import Function, Line, Location, Mapping, Profile, Sample, ValueType
from support.tools import fixture

PROTOBUF = pprofio.encode(random_profile(random.Random(1)))
PERF = busy_machine().as_file()
COUNTS = [ValueType("samples", "count")]


def tar_archive():
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        tar.addfile(tarfile.TarInfo("cpu.pb.gz"))
    return archive.getvalue()


def refusal(psym, data, **options):
    psym.write(data, "download")
    message = psym.run("download", "-o", "out.pb.gz", status=1, **options).stderr
    assert "download" in message
    assert not (psym.work / "out.pb.gz").exists()
    return message


CAUSES = {
    "it is empty": b"",
    "only blanks": b"\r\n",
    "HTML page": b"\n<!DOCTYPE HTML><title>502 Bad Gateway</title>",
    "JSON": b'{"error": "unauthorized"}',
    '"404 page not found"': b"404 page not found\n",
    "HTTP response": b"HTTP/1.1 200 OK\r\n\r\n",
    "git lfs pull": b"version https://git-lfs.github.com/spec/v1\n",
    "debug=2": b"goroutine 1 [running]:\nmain.main()\n",
    "Java profile": b"--- heapz 1 ---\nformat = java\n",
    "TCMALLOC_SAMPLE_PARAMETER": b"%warn\n%warn This heap profile does not have any data in it\n",
    "UTF-16": text_profile("heap").decode().encode("utf-16"),
    "tar archive": tar_archive(),
    "compressed twice": gzip.compress(gzip.compress(PROTOBUF)),
    "starts with zeros": bytes(4096),
    "compressed data is cut short": gzip.compress(PROTOBUF)[:-100],
    "damaged or cut short": PROTOBUF[:-3],
    "several profiles": PROTOBUF + PROTOBUF,
    "CPU profile: it is cut short": cpu_profile([(1, [1, 2, 3])])[:70],
    "line 2 is not a sample": text_profile("heap").replace(b"0x40b2c8", b"0x40b2g8"),
    "line 3 has bytes but no objects": text_profile("heap").replace(b"10:  ", b"0:  "),
    "cut short in line 2": text_profile("heap")[:120],
    "line of counts must follow line 5": b"".join(text_profile("jemalloc").splitlines(True)[:5]),
    "a thread or the memory map": text_profile("thread").partition(b"--- Memory")[0],
    "line 2 is not a setting": b"--- contentionz 1 ---\nformat = java\n",
    "its header is cut short": PERF[:60],
    "its samples go on": PERF[:600],
    "cut short after its samples": PERF[:-8],
    "never finished": PERF[:48] + bytes(8) + PERF[56:],
    "the record at byte": busy_machine().as_pipe()[:-4],
}


@pytest.mark.parametrize("cause", CAUSES)
def test_the_message_names_the_cause(psym, cause):
    assert cause in refusal(psym, CAUSES[cause])


def test_a_binary_is_no_profile(psym):
    data = fixture("words/gcc-bfd").read_bytes()
    assert "ELF binary" in psym.run("-", "-o", "out.pb.gz", input=data, status=1).stderr


@pytest.mark.parametrize("cause, change", [
    ("no sample types", lambda profile: profile.sample_types.clear()),
    ("3 values for 2", lambda profile: profile.samples[5].values.append(1)),
    ("missing location", lambda profile: profile.samples[5].location_ids.append(1 << 63)),
    ("missing function", lambda profile: profile.locations[0].lines.append(Line(1 << 63))),
    ("two locations", lambda profile: profile.locations.append(profile.locations[0])),
    ("two mappings", lambda profile: profile.mappings.append(profile.mappings[0])),
    ("has the id 0", lambda profile: profile.functions.append(Function(0, "f")))])
def test_what_pprof_rejects(psym, cause, change):
    profile = pprofio.decode(PROTOBUF)
    change(profile)
    assert cause in refusal(psym, pprofio.encode(profile))


@pytest.mark.parametrize("seed", range(10))
def test_random_profiles_keep_everything(psym, seed):
    rng = random.Random(seed)
    profile = random_profile(rng)
    data = wire.with_unknown_fields(pprofio.encode(profile), rng)
    assert convert(psym, data) == profile
    assert wire.unknown_fields(gzip.decompress((psym.work / "out.pb.gz").read_bytes())) == wire.unknown_fields(data)


def test_gzip_bomb(psym):
    assert "limit" in refusal(psym, gzip.compress(bytes(1 << 24)) * 300, memory_limit=4 << 30)


def test_bomb_inside_perf_data(psym):
    perf = PerfWriter()
    perf.records = [perf.record(99, bytes(65000))] * 256
    perf.compress(60000)
    perf.records *= 300
    assert "limit" in refusal(psym, perf.as_file(), memory_limit=4 << 30)


def test_a_stack_without_end(psym):
    assert "limit" in refusal(psym, gzip.compress(b"x profile: total 1\n1 @") + gzip.compress(b" 1" * (1 << 20)) * 17)


def test_overlapping_mappings(psym):
    count = 100_000
    memory_map = "".join(f"{0x10000 + count - index:x}-{0x10001 + count + index:x} r-xp 0 0:0 1 /{index}\n"
                         for index in range(count))
    records = [(1, [0x10000 + count + index]) for index in range(count)]
    stacks = placed_frames(convert(psym, cpu_profile(records, memory_map=memory_map.encode())))
    assert [mapping.filename for [(_, mapping)] in stacks] == [f"/{index}" for index in range(count)]


def test_ids_that_collide_in_a_plain_hash_table(psym):
    ids = [index << 44 for index in range(1, 50_000)]
    profile = Profile(COUNTS, [Sample(ids, [1])], [Mapping(1, 0, 1 << 20, 0, "/gone", has_functions=True)],
                      [Location(id, 1, id >> 44, [Line(id)]) for id in ids], [Function(id, "f", "f") for id in ids])
    assert convert(psym, profile) == profile


def test_a_stack_of_a_million_frames(psym):
    stack = [0x400000 + index % 1000 for index in range(1_000_000)]
    data = cpu_profile([(1, stack), (1, [1])])
    assert addresses(convert(psym, data))[0] == stack[:1] + [address - 1 for address in stack[1:]]
    assert psym.run("--format", "folded", psym.write(data)).stdout.count(";") == len(stack) - 1

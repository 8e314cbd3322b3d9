"""pprof's legacy formats and jemalloc's dumps, against pprof and jeprof."""

import gzip
import os
import random
import re

import pytest

from support import pprofio
from support.inputs import addresses, convert, cpu_profile, merged, names, placed_frames, text_profile
from support.profilers import capture_cpu, pprof
from support.tools import fixture, tool

TEXT_FORMATS = ["heap", "growth", "count", "thread", "contention"]


def meaning(profile):
    return (profile.sample_types, profile.period_type, profile.period, profile.duration_nanos, profile.drop_frames,
            profile.keep_frames, merged(profile, addresses(profile)))


def assert_read_as_by_pprof(psym, path):
    pprof("-proto", f"-output={psym.work}/reference.pb.gz", path)
    reference = pprofio.read(psym.work / "reference.pb.gz")
    assert reference.samples
    assert meaning(convert(psym, path)) == meaning(reference)


def run_words(**variables):
    tool(fixture("words/gcc-bfd"), 1, env={"PATH": os.environ["PATH"], **variables})


def capture_jemalloc(psym, settings=""):
    # With prof_accum the stacks of freed memory stay.
    run_words(LD_PRELOAD="libjemalloc.so.2",
              MALLOC_CONF=f"prof:true,prof_final:true,prof_accum:true,prof_prefix:{psym.work}/je{settings}")
    [dump] = psym.work.glob("je.*.heap")
    return dump


@pytest.mark.parametrize("name", TEXT_FORMATS)
def test_text_formats(psym, name):
    assert_read_as_by_pprof(psym, psym.write(text_profile(name), "in.txt"))


@pytest.mark.parametrize("kind", [b"heap/1048576", b"heapz_v2/1000", b"heap_v2/1", b"heapprofile", b"fragmentationz"])
@pytest.mark.parametrize("allocated", [b"40:  2099300", b"0: 0"])
def test_kinds_of_heap_profile(psym, kind, allocated):
    text = text_profile("heap").replace(b"heap_v2/524288", kind).replace(b"40:  2099300", allocated)
    assert_read_as_by_pprof(psym, psym.write(text, "in.txt"))


@pytest.mark.parametrize("layout", ["<I", ">I", "<Q", ">Q"])
@pytest.mark.parametrize("records_without_handler", [2, 3])
def test_cpu_profiles_of_any_machine(psym, layout, records_without_handler):
    """Of 64 records, two may lack the signal handler's frames. Some also hold their leaf twice."""
    rng = random.Random(1)
    records = []
    for index in range(64):
        stack = [0x400000 + rng.randrange(8) for _ in range(rng.randrange(1, 6))]
        stack[1:1] = [0x4aaaaa, 0x4bbbbb] if index >= records_without_handler else []
        records.append((rng.randrange(1, 99), stack))
    assert_read_as_by_pprof(psym, psym.write(cpu_profile(records, layout), "in.prof"))


def test_real_cpu_profile(psym):
    assert_read_as_by_pprof(psym, capture_cpu([fixture("words/gcc-bfd"), 200], psym.work / "cpu.prof"))


def test_real_heap_profile(psym):
    run_words(LD_PRELOAD="libtcmalloc.so.4", HEAPPROFILE=f"{psym.work}/words")
    assert_read_as_by_pprof(psym, psym.work / "words.0001.heap")


@pytest.mark.parametrize("name", ["goroutine", "heap", "block", "mutex"])
def test_real_go_text_profiles(psym, name):
    path = psym.write(tool(fixture("profiles/go-text"), name).encode(), "in.txt")
    assert_read_as_by_pprof(psym, path)


def test_jemalloc_is_unsampled_and_moved_into_the_calls(psym):
    profile = convert(psym, text_profile("jemalloc"))
    # 1 / (1 - e^-0.1) is 10.508, and 1 / (1 - e^-2.048) is 1.1481.
    assert [sample.values for sample in profile.samples] == [[10, 1050], [2, 4702]]
    assert addresses(profile) == [[0x7f3a5d4abcdd, 0x40a1f2, 0x40b2c7], [0x7f3a5d4abcdd, 0x40c0dd, 0x40b2c7]]
    assert profile.period == 1000


@pytest.mark.parametrize("column, option", [(0, "--alloc_objects"), (1, "--alloc_space"), (3, "--inuse_space")])
def test_real_jemalloc_dump_has_the_totals_of_jeprof(psym, column, option):
    dump = capture_jemalloc(psym, ",lg_prof_sample:8")
    total = int(re.search(r"Total: (\d+)", tool("jeprof", "--text", "--show_bytes", option, fixture("words/gcc-bfd"),
                                                dump))[1])
    samples = convert(psym, dump).samples
    # jeprof adds up fractions, and a profile holds whole numbers.
    assert 0 <= total - sum(sample.values[column] for sample in samples) <= len(samples) < 50
    assert total > 0


def test_pruning_hides_the_real_jemalloc(psym, words):
    profile = psym.symbolize(capture_jemalloc(psym, ",lg_prof_sample:0"), "--prune").profile
    assert "run_round" in {stack[0][-1] for stack in names(profile) if stack[0]}


@pytest.mark.parametrize("name, is_hidden", [
    *((name, True) for name in ["malloc", "je_mallocx", "_rjem_malloc", "_rjem_je_malloc_default", "__rust_alloc",
                                "__rustc::__rust_realloc", "__rg_alloc_zeroed", "newImpl", "operator new[]"]),
    *((name, False) for name in ["my_malloc", "je_parse", "__rust_begin_short_backtrace", "alloc::vec::Vec::push"])])
def test_names_that_count_as_jemalloc(psym, name, is_hidden):
    assert bool(re.fullmatch(convert(psym, text_profile("jemalloc")).drop_frames, name)) == is_hidden


def upper_case_hex(text):
    return re.sub(rb"\b0x[0-9a-f]+|^[0-9a-f]+-[0-9a-f]+", lambda match: match[0].upper(), text, flags=re.MULTILINE)


@pytest.mark.parametrize("name", [*TEXT_FORMATS, "jemalloc"])
def test_text_as_people_save_it(psym, name):
    text = text_profile(name)
    clean = convert(psym, text)
    for variant in [text.replace(b"\n", b"\r\n"), b"\n" + text.replace(b"\n", b"\n\n"), text.replace(b"\n", b" \t\n"),
                    text.replace(b"\n", b"\r"), text.rstrip(), b"\xef\xbb\xbf" + text, upper_case_hex(text),
                    gzip.compress(text)]:
        assert convert(psym, variant) == clean


def test_addresses_get_the_mappings_as_recorded(psym):
    text = text_profile("heap").replace(b"/srv/app/server", b"/srv/my app/server 2")
    stacks = placed_frames(convert(psym, text))
    assert [(mapping.filename, mapping.start, mapping.offset) for _, mapping in stacks[0][1:]] == [
        ("/srv/my app/server 2", 0x401000, 0x1000), ("/usr/lib/libc.so.6", 0x7f3a5d426000, 0x26000)]
    assert stacks[3][1] == (0x12345677, None)


def test_protobuf_that_looks_like_text(psym):
    """The first bytes read as a blank line and a comment, and a string supplies the header."""
    padding = pprofio.delimited(1, b"\x08\x01" + pprofio.delimited(9, b"." * 31))
    assert padding.startswith(b"\n#")
    header = b"\nheap profile: 1: 1 [1: 1] @ heapprofile\nMAPPED_LIBRARIES:\n"
    profile = convert(psym, padding + pprofio.delimited(6, b"") + pprofio.delimited(6, header))
    assert [column.type for column in profile.sample_types] == [header.decode()]


def test_text_that_parses_as_protobuf(psym):
    text = b" heap profile: 1: 8 [1: 8] @ heapprofile\n1: 8 [1: 8] @ 0x1000 0x2000" + b" " * 52
    assert list(pprofio.split(text))
    assert addresses(convert(psym, text)) == [[0xfff, 0x1fff]]

"""perf.data: real recordings against `perf script`, and written ones for what cannot be recorded at will."""

import collections
import os
import re
import subprocess

import pytest

from support.inputs import convert, names, placed_frames
from support.perf_writer import IN_KERNEL, IN_USER, KERNEL, USER, PerfWriter, busy_machine
from support.program import program
from support.tools import fixture, tool

PROGRAMS = ["words/frame-pointers", "words/no-pie", "words/no-pie-lld"]


def perf_environment(psym):
    return {"PATH": os.environ["PATH"], "HOME": str(psym.home), "PERF_CONFIG": "/dev/null", "DEBUGINFOD_URLS": ""}


def record(psym, *options, to_pipe=False):
    """A shell runs three programs, of which two have the same addresses."""
    path = psym.work / "perf.data"
    script = "{} 60 & {} 60; {} 60; wait".format(*map(fixture, PROGRAMS))
    command = ["perf", "record", "-q", "--no-bpf-event", *options, "-o", "-" if to_pipe else path, "--",
               "sh", "-c", f"({script}) >/dev/null"]
    if subprocess.run(["perf", "stat", "-e", "cpu-clock", "true"], capture_output=True).returncode:
        pytest.skip("perf is not permitted here; see kernel.perf_event_paranoid")
    result = subprocess.run(command, capture_output=True, env=perf_environment(psym), timeout=120)
    if result.returncode and b"perf_event_paranoid" in result.stderr:
        pytest.skip("this user may count events, but not record these; see kernel.perf_event_paranoid")
    assert result.returncode == 0, result.stderr
    if to_pipe:
        path.write_bytes(result.stdout)
    return path


def script(psym, path, fields, *options):
    return tool("perf", "script", "-i", path, "--no-inline", "-F", fields, *options, env=perf_environment(psym))


def labels(sample):
    return {label.key: label.text or label.num for label in sample.labels}


def totals_by_perf(psym, path):
    """(event, comm, pid, tid, the leaf's file) to samples and periods."""
    totals = collections.defaultdict(lambda: [0, 0])
    for line in script(psym, path, "comm,pid,tid,period,event,ip,dso", "-G").splitlines():
        comm, pid, tid, period, event, file = re.fullmatch(r" *(.+?) +(\d+)/(\d+) +(\d+) +(\S+): +\w+ \((.*)\)",
                                                           line).groups()
        total = totals[event, comm, int(pid), int(tid), file if os.path.isfile(file) and "vmlinu" not in file else ""]
        total[0] += 1
        total[1] += int(period)
    return totals


def totals_by_psym(profile):
    totals = collections.defaultdict(lambda: [0, 0])
    for sample, [(_, mapping), *_] in zip(profile.samples, placed_frames(profile)):
        task = labels(sample)
        file = mapping.filename if mapping and os.path.isfile(mapping.filename) else ""
        for column in range(0, len(sample.values), 2):
            if sample.values[column]:
                total = totals[profile.sample_types[column + 1].type, task["comm"], task["pid"], task["tid"], file]
                total[0] += sample.values[column]
                total[1] += sample.values[column + 1]
    return totals


@pytest.mark.parametrize("options, to_pipe", [
    ("-e cpu-clock", False), ("-e cpu-clock -g", True), ("-e cpu-clock -g -z", False), ("-e cpu-clock -g -z", True),
    ("-e cpu-clock -c 300000 -d --sample-cpu --buildid-mmap", False), ("-e cpu-clock,page-faults/period=3/ -g", False),
    ("-e task-clock -e page-faults -D 1", True)])
def test_samples_and_periods_are_those_of_perf_script(psym, options, to_pipe):
    path = record(psym, *options.split(), to_pipe=to_pipe)
    expected = totals_by_perf(psym, path)
    assert {str(fixture(name)) for name in PROGRAMS} <= {key[-1] for key in expected}
    assert totals_by_psym(convert(psym, path)) == expected


def test_stacks_are_those_of_perf_script(psym):
    """perf prints the frames of a callchain as file offsets."""
    path = record(psym, "-e", "cpu-clock:u", "-g")
    files = {str(fixture(name)) for name in PROGRAMS}
    expected = collections.Counter()
    for block in script(psym, path, "tid,ip,dso").strip().split("\n\n"):
        frames = enumerate(re.findall(r"^\s+(\w+) \((.*)\)$", block, re.MULTILINE))
        expected[tuple((file, int(offset, 16) - bool(depth)) for depth, (offset, file) in frames if file in files)] += 1
    profile, found = convert(psym, path), collections.Counter()
    for sample, stack in zip(profile.samples, placed_frames(profile)):
        found[tuple((mapping.filename, address - mapping.start + mapping.offset) for address, mapping in stack
                    if mapping and mapping.filename in files)] += sample.values[0]
    del found[()], expected[()]
    assert found == expected
    assert max(map(len, found)) >= 3


def test_samples_of_each_function_are_those_of_perf_script(psym):
    path = record(psym, "-e", "cpu-clock", "-g")
    files = {str(fixture(name)) for name in PROGRAMS}
    leaves = re.findall(r"(\S+) \((.*)\)$", script(psym, path, "ip,sym,dso", "-G"), re.MULTILINE)
    # perf has no name for some PLT stubs, and calls others _init.
    expected = collections.Counter((name, file) for name, file in leaves
                                   if file in files and not re.search("@plt|unknown|^_init$", name))
    profile, found = psym.symbolize(path).profile, collections.Counter()
    for sample, [(_, mapping), *_], [leaf, *_] in zip(profile.samples, placed_frames(profile), names(profile)):
        if mapping and mapping.filename in files and leaf and not re.search("@plt|^_init$", leaf[-1]):
            found[leaf[-1], mapping.filename] += sample.values[0]
    assert found == expected
    assert len(found) >= 6


@pytest.mark.parametrize("option", ["--buildid-all", "--buildid-mmap"])
def test_real_build_ids(psym, option):
    mappings = convert(psym, record(psym, "-e", "cpu-clock", option)).mappings
    assert {(str(fixture(name)), program(name).build_id) for name in PROGRAMS} <= {
        (mapping.filename, mapping.build_id) for mapping in mappings}


def test_dwarf_call_graphs_are_refused_with_the_remedy(psym):
    path = record(psym, "-e", "cpu-clock", "-F", "50", "--call-graph", "dwarf")
    assert re.search("--call-graph dwarf.*--call-graph fp", psym.run(path, "-o", "out", status=1).stderr)


def files_of(profile):
    return [[(address, mapping and mapping.filename) for address, mapping in stack] for stack in placed_frames(profile)]


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("form", ["file", "pipe", "compressed"])
def test_kernel_modules_generated_code_and_events(psym, order, form):
    perf = busy_machine(order=order)
    if form == "compressed":
        perf.compress(50)
    profile = convert(psym, perf.as_pipe() if form == "pipe" else perf.as_file())
    assert files_of(profile) == [
        [(0xffffffffc0900010, "[bpf_prog_6deef7357e7b4530_filter]"), (0xffffffffc04000ff, "/lib/modules/6.1/xfs.ko.xz"),
         (0xffffffff9a0001ff, "[kernel.kallsyms]_text"), (0x7f0000000010, "/lib/libz.so"), (0x4000ff, "/srv/server")],
        [(0x7e0000000040, "/tmp/perf-7.map"), (0x4000ff, "/srv/server")],
        [(0x7e0000000040, "/tmp/perf-8.map"), (0x1233, None)]]
    assert names(profile)[0][0] == ["bpf_prog_6deef7357e7b4530_filter"]
    assert {each.filename: (each.offset, each.build_id) for each in profile.mappings if each.build_id} == {
        "/srv/server": (0x1000, "11" * 8), "/lib/libz.so": (0, "22" * 16), "/lib/modules/6.1/xfs.ko.xz": (0, "44" * 20),
        "[kernel.kallsyms]_text": (0xffffffff9a000000, "33" * 20)}
    assert [column.type for column in profile.sample_types] == ["cycles_samples", "cycles", "faults_samples", "faults"]
    assert [sample.values for sample in profile.samples] == [[1, 5, 0, 0], [0, 0, 1, 2], [1, 3, 0, 0]]
    assert profile.default_sample_type == "cycles"
    assert labels(profile.samples[2]) == {"pid": 8, "tid": 8, "comm": "server"}
    assert "perf lost 4 records while recording" in profile.comments


def test_a_group_counts_what_each_event_added(psym):
    profile = convert(psym, busy_machine(counts_group=True).as_file())
    assert [sample.values for sample in profile.samples] == [[1, 5, 0, 0], [1, 4, 1, 2], [1, 3, 0, 0]]


def test_mappings_follow_mmap_fork_and_exec(psym):
    perf = PerfWriter()
    perf.mmap(1, 0x1000, 0x3000, "/parent")
    perf.fork(2, 1)
    perf.fork(1, 1, tid=3)
    perf.mmap(1, 0x2000, 0x1000, "/plugin")
    perf.mmap(1, 0x3000, 0x800, "/table", misc=USER | 1 << 13)
    perf.sample(1, 0x1000, 0x2001, 0x3001, 0x3801, tid=3)
    perf.sample(2, 0x2000)
    perf.comm(2, "child", is_exec=True)
    perf.mmap(2, 0x1000, 0x1000, "/child")
    perf.sample(2, IN_KERNEL, 0xffffffff81000000, IN_USER, 0x2000)
    perf.sample(2, 0x1000, 0x2001)
    perf.fork(2, 9)
    perf.sample(2, 0x1000)
    assert [[file for _, file in stack] for stack in files_of(convert(psym, perf.as_file()))] == [
        ["/parent", "/plugin", None, "/parent"], ["/parent"], [None, "/parent"], ["/child", None], [None]]


def test_records_are_taken_in_order_of_time(psym):
    perf = PerfWriter()
    perf.mmap(1, 0x1000, 0x1000, "/second", time=30)
    perf.sample(1, 0x1002, time=40)
    perf.end_round()
    perf.mmap(1, 0x1000, 0x1000, "/first", time=10)
    perf.sample(1, 0x1001, time=20)
    perf.end_round()
    assert files_of(convert(psym, perf.as_file())) == [[(0x1001, "/first")], [(0x1002, "/second")]]


def test_equal_stacks_with_equal_labels_are_added_up(psym):
    perf = PerfWriter(events=("cycles", "cycles"))
    for tid, event, period in [(1, 0, 5), (2, 0, 7), (1, 0, 11), (1, 1, 13)]:
        perf.sample(1, 0x1000, 0x2000, tid=tid, event=event, period=period)
    profile = convert(psym, perf.as_file())
    assert [sample.values for sample in profile.samples] == [[2, 16, 1, 13], [1, 7, 0, 0]]
    assert len({column.type for column in profile.sample_types}) == 4


def test_a_path_with_two_builds_gets_neither_id(psym):
    perf = PerfWriter()
    perf.mmap(1, 0x1000, 0x1000, "/app")
    perf.sample(1, 0x1000)
    perf.build_id("/app", b"\x11" * 20)
    perf.build_id("/app", b"\x22" * 20)
    assert [mapping.build_id for mapping in convert(psym, perf.as_file()).mappings] == [""]


def test_a_hidden_kernel_gets_no_mapping(psym):
    perf = PerfWriter()
    perf.mmap(-1, 0, (1 << 64) - 1, "[kernel.kallsyms]_text", misc=KERNEL)
    perf.sample(1, IN_KERNEL, 0xffffffff9a000200)
    assert files_of(convert(psym, perf.as_file())) == [[(0xffffffff9a000200, None)]]


def test_many_forks_of_many_overlapping_mappings(psym):
    perf = PerfWriter()
    for index in range(100_000):
        perf.mmap(1, 0x1000 + 16 * index, 32 * (100_000 - index), f"/{index % 7}")
        perf.fork(2 + index, 1)
    perf.sample(12, 0x1000 + 16 * 50)
    assert files_of(convert(psym, perf.as_file())) == [[(0x1000 + 16 * 50, "/3")]]


def test_a_file_may_be_larger_than_the_limit_of_a_profile(psym):
    """A hardware trace, here a hole in the file, lies before the sample."""
    perf, hole = PerfWriter(), 2 << 30
    perf.records.append(perf.record(71, perf.pack("Q32x", hole)))
    start = perf.as_pipe()
    perf.sample(1, 0x1000)
    path = psym.write(start, "perf.data")
    os.truncate(path, len(start) + hole)
    with path.open("ab") as file:
        file.write(perf.records[-1])
    assert files_of(convert(psym, path)) == [[(0x1000, None)]]

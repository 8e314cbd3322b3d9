"""Many profiles in one run."""

import pytest

from support import pprofio
from support.profilers import capture_cpu
from support.program import program
from support.recording import record


def files_below(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def test_each_output_has_the_bytes_that_it_has_alone(psym, words):
    shapes = psym.provide("shapes/gcc")
    psym.install(program("words/revision-1"), "other/gcc-bfd")
    recordings = [
        record(words, words.stacks(20, seed=1)), record(words, words.stacks(20, seed=2), bias=0x7000_0000),
        record(shapes), record(words, convention="lost-slide"), record(program("words/no-pie")),
        # What the other profiles prove about a name must not leak into one that is too small to prove it.
        record(words, build_id=""), record(words, [[words.function("rank_entries").address]], build_id=""),
        record(program("words/revision-1"), name="/srv/app/gcc-bfd", build_id=""),
    ]
    paths = [psym.write(recording, f"day/pod-{index}/cpu.pb.gz") for index, recording in enumerate(recordings)]
    psym.run(*paths, "--output-dir", "new/out")
    assert files_below(psym.work / "new/out") == [f"pod-{index}/cpu.pb.gz" for index in range(len(paths))]
    for path in paths:
        assert (psym.work / "new/out" / path.parent.name / path.name).read_bytes() == psym.run(path).output


def test_outputs_end_in_pb_gz(psym, words):
    paths = [psym.write(record(words), name) for name in ("a.pb.gz", "b", "sub/c.prof")]
    psym.run(words.path, *paths, "--output-dir", "out")
    names = files_below(psym.work / "out")
    assert names[:2] == ["a.pb.gz", "b.pb.gz"] and names[2] in ("sub/c.pb.gz", "sub/c.prof.pb.gz")


def test_two_inputs_never_share_an_output(psym, words):
    paths = [psym.write(record(words, words.stacks(count)), name)
             for count, name in enumerate(["cpu", "cpu.pb", "cpu.pb.gz"], 1)]
    result = psym.run(*paths, "--output-dir", "out", status=None)
    assert "cpu.pb.gz" in result.stderr if result.status else len(files_below(psym.work / "out")) == 3


def test_a_binary_is_opened_no_more_often_for_many_profiles_than_for_one(psym, words):
    paths = [psym.write(record(words, words.stacks(5, seed)), f"{seed}.pb.gz") for seed in range(30)]
    one, many = (psym.trace(*some, "--output-dir", "out", strace=["-f", "-e", "trace=openat"]).trace
                 for some in (paths[:1], paths))
    assert 0 < one.count("bin/gcc-bfd") == many.count("bin/gcc-bfd")


def test_a_bad_profile_fails_the_run_and_the_others_are_written(psym, words):
    recording = record(words)
    paths = [psym.write(recording, "a.pb.gz"), psym.write(b"<html>", "b.pb.gz"), "absent", psym.write(recording, "c")]
    result = psym.run(*paths, "--output-dir", "out", "--min-coverage", "100", status=1)
    assert "b.pb.gz" in result.stderr and "absent" in result.stderr
    assert files_below(psym.work / "out") == ["a.pb.gz", "c.pb.gz"]
    recording.assert_right(pprofio.read(psym.work / "out/c.pb.gz"))


@pytest.mark.parametrize("options", [["-o", "in.pb.gz"], ["--output-dir", "."]], ids=str)
def test_a_pprof_profile_may_be_replaced_by_its_output(psym, words, options):
    recording = record(words)
    path = psym.write(recording)
    psym.run(path.name, *options)
    recording.assert_right(pprofio.read(path))


@pytest.mark.parametrize("line", [
    "in.pb.gz -o ../bin/gcc-bfd", "../bin/gcc-bfd in.pb.gz -o ../bin/gcc-bfd", "in.pb.gz -o link-to-binary",
    "in.pb.gz -o out --report ../bin/gcc-bfd", "in.pb.gz -o out --report in.pb.gz",
    "legacy.pb.gz -o legacy.pb.gz", "legacy.pb.gz -o ../work/legacy.pb.gz", "legacy.pb.gz --output-dir .",
    "--format folded in.pb.gz -o in.pb.gz",
])
def test_nothing_replaces_a_binary_or_an_input_of_another_format(psym, words, line):
    legacy = capture_cpu([words.path, 20], psym.work / "legacy.pb.gz")
    precious = [psym.bin / "gcc-bfd", psym.write(record(words)), legacy]
    (psym.work / "link-to-binary").symlink_to(precious[0])
    before = [path.read_bytes() for path in precious]
    assert psym.run(*line.split(), status=None).status in (1, 2)
    assert [path.read_bytes() for path in precious] == before


def test_memory_does_not_grow_with_the_number_of_profiles(psym, words):
    profile = record(words).profile
    profile.comments = ["x" * (2 << 20)]
    data = psym.write(profile).read_bytes()
    paths = [psym.write(data, f"many/{index}.pb.gz").relative_to(psym.work) for index in range(400)]
    psym.run(*paths, "--output-dir", "out", memory_limit=600 << 20)
    assert len(files_below(psym.work / "out")) == len(paths)

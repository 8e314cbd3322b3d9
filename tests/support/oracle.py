"""Frames as llvm-symbolizer gives them, and as a profile holds them."""

import json
import os
import re
from collections import namedtuple

from support.tools import tool

Frame = namedtuple("Frame", "name file line column start_line")

CLONE_SUFFIX = re.compile(r"(\.(cold|isra|part|constprop|lto_priv|localalias|llvm)(\.\d+)?)+$")


def _frame(name, file, line, column, start_line):
    return Frame(CLONE_SUFFIX.sub("", name), os.path.normpath(file) if line else "", line, column, start_line)


def expected_frames(binary, addresses):
    """{link-time address: frames, innermost first}."""
    answers = tool("llvm-symbolizer", "--output-style=JSON", "--no-demangle", f"--obj={binary}",
                   input="".join(f"{address:#x}\n" for address in addresses), env={"PATH": os.environ["PATH"]})
    return {address: [_frame(f["FunctionName"], f["FileName"], f["Line"], f["Column"], f["StartLine"])
                      for f in json.loads(answer)["Symbol"] if f["FunctionName"]]
            for address, answer in zip(addresses, answers.splitlines(), strict=True)}


def frames(profile):
    """{location id: frames, innermost first}, comparable with expected_frames()."""
    functions = {function.id: function for function in profile.functions}

    def frame_of(line):
        function = functions[line.function_id]
        return _frame(function.system_name, function.filename, line.line, line.column, function.start_line)

    return {location.id: [frame_of(line) for line in location.lines] for location in profile.locations}


def stack_names(profile):
    """For each sample, the display names of its frames, leaf first. A blank location gives None."""
    functions = {function.id: function.name for function in profile.functions}
    names = {location.id: [functions[line.function_id] for line in location.lines] or [None]
             for location in profile.locations}
    return [[name for id in sample.location_ids for name in names[id]] for sample in profile.samples]


def names(profile):
    """The display names that occur in samples. None stands for a blank location."""
    return {name for stack in stack_names(profile) for name in stack}

"""How far two symbolized copies of one profile agree. Each function prints the first `show` differences."""

import os
import re
import sys
from typing import Mapping, TypeVar

from support import pprofio

Key = TypeVar("Key")
Frame = tuple[str, str, int, int, int]


def without_clone_suffix(name: str) -> str:
    return re.sub(r"(\.(cold|isra|part|constprop|lto_priv|localalias|llvm|abi0)(\.\d+)?)+$", "", name)


def frames_by_location(profile: pprofio.Profile, aliases: Mapping[str, str]) -> dict[int, list[Frame]]:
    """Innermost first, under one name for each set of aliases."""
    functions = {function.id: function for function in profile.functions}

    def frame(line: pprofio.Line) -> Frame:
        function = functions[line.function_id]
        name = without_clone_suffix(aliases.get(function.system_name, function.system_name))
        return aliases.get(name, name), os.path.basename(function.filename), line.line, line.column, function.start_line

    return {location.id: [frame(line) for line in location.lines] for location in profile.locations}


def percent_alike(ours: Mapping[Key, object], theirs: Mapping[Key, object], show: int) -> float:
    different = [key for key in theirs if ours.get(key) != theirs[key]]
    for key in different[:show]:
        print(f"  {key}\n    psym:      {ours.get(key)}\n    reference: {theirs[key]}", file=sys.stderr)
    return 100 * (1 - len(different) / max(len(theirs), 1))


def same_frames(ours: pprofio.Profile, theirs: pprofio.Profile, aliases: Mapping[str, str], show: int) -> float:
    """Of the locations that have a source line in `theirs`."""
    known = {key: stack for key, stack in frames_by_location(theirs, aliases).items() if stack and stack[0][2]}
    if not known:
        sys.exit("the reference resolved nothing")
    return percent_alike(frames_by_location(ours, aliases), known, show)


def same_spelling(ours: pprofio.Profile, theirs: pprofio.Profile, show: int) -> float:
    """Of the mangled names that both have."""
    names = {function.system_name: function.name for function in ours.functions}
    return percent_alike(names, {
        function.system_name: function.name for function in theirs.functions if function.system_name in names
        and function.system_name.startswith(("_Z", "_R")) and function.system_name != function.name}, show)

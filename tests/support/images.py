"""Mach-O and PE files as LLVM's tools describe them, and profiles made up over them."""

import re

from support import oracle
from support.pprofio import Mapping
from support.recording import Recording
from support.tools import tool

SLIDE = 0x2340000


class Image:
    """A file that is loaded in one piece from `base`."""

    def __init__(self, path):
        self.path = path
        headers = tool("llvm-objdump", "--private-headers", "--section-headers", path)
        self.sections = {name: range(int(address, 16), int(address, 16) + int(size, 16)) for name, size, address
                         in re.findall(r"^ *\d+ (\S+) +([0-9a-f]{8}) ([0-9a-f]{8,16}) ", headers, re.M)}
        self.uuid = "".join(re.findall(r"uuid ([-\w]{36})", headers)).replace("-", "").lower()
        if found := re.search(r"segname __TEXT\s+vmaddr (\w+)\s+vmsize (\w+)", headers):
            self.base, self.size = int(found[1], 16), int(found[2], 16)
            self.text = self.sections["__text"]
        else:
            self.base, self.size = (int(re.search(rf"{field}\s+(\w+)", headers)[1], 16)
                                    for field in ("ImageBase", "SizeOfImage"))
            self.text = self.sections[".text"]

    def functions(self):
        """{name: its addresses, padding included}. The names are C's, without a leading underscore."""
        starts = sorted((int(address, 16), name.removeprefix("_")) for address, name
                        in re.findall(r"^(\w+) [Tt] (\S+)$", tool("llvm-nm", self.path), re.M)
                        if int(address, 16) in self.text)
        ends = [address for address, _ in starts[1:]] + [self.text.stop]
        return {name: range(start, end) for (start, name), end in zip(starts, ends)}

    def instructions(self):
        """The address of each instruction that is not padding."""
        listing = tool("llvm-objdump", "-d", "--no-show-raw-insn", self.path)
        lines = re.findall(r"^ *([0-9a-f]+):\s+(\S+)", listing, re.M)
        return [int(address, 16) for address, operation in lines
                if int(address, 16) in self.text and not operation.startswith(("nop", "int3", "udf"))]

    def record(self, addresses, name=None, build_id=""):
        """A profile of leaves, whose locations are in the order of `addresses`."""
        start = self.base + SLIDE
        mapping = Mapping(0, start, start + self.size, 0, name or f"/Users/me/{self.path.name}", build_id)
        return record_in(mapping, [address + SLIDE for address in addresses])


def record_in(mapping, addresses):
    recording = Recording()
    recording.add_mapping(mapping)
    for address in addresses:
        recording.add_sample([recording.add_location(address, mapping.id).id])
    return recording


def frames_in_order(profile):
    frames = oracle.frames(profile)
    return [frames[id] for id in sorted(frames)]


def functions_in_order(profile):
    """The outermost function of each sample's leaf, or None."""
    return [stack[-1] for stack in oracle.stack_names(profile)]


def expected_in_order(path, addresses):
    """llvm-symbolizer's frames. It takes the outermost name from the symbols, where C's has an underscore on x86."""
    frames = oracle.expected_frames(path, addresses)
    return [[frame._replace(name=frame.name.removeprefix("_")) for frame in frames[address]] for address in addresses]

"""What LLVM's tools and readelf say about an ELF file: its layout, its functions and the calls between them."""

import bisect
import functools
import random
import re
from collections import namedtuple
from pathlib import Path

from support.tools import fixture, tool

Segment = namedtuple("Segment", "offset address file_size memory_size executable")
Symbol = namedtuple("Symbol", "address size name")
Call = namedtuple("Call", "return_address target")  # An indirect call has no target.

INSTRUCTION = re.compile(r"^ *([0-9a-f]+):\s+(\S+)[ \t]*(?:0x([0-9a-f]+) <)?", re.M)
FUNCTION = re.compile(r"^ *\d+: (\w+) +(\w+) I?FUNC +\w+ +\w+ +\d+ ([^@\s]+)", re.M)
CALLS = {"call", "callq", "calll", "bl", "blr", "blx", "bctrl"}


@functools.cache
def program(name):
    """The Program for a fixture, read once for all tests."""
    return Program(fixture(name))


def system_c_library():
    return Program(Path(tool("gcc", "-print-file-name=libc.so.6").strip()).resolve())


class Program:
    def __init__(self, path):
        self.path = Path(path)
        headers = tool("readelf", "-hlnW", path)
        self.machine = re.search(r"Machine: +(.*)", headers)[1]
        self.is_32_bit = "ELF32" in headers
        self.is_relocatable = bool(re.search(r"Type: +DYN", headers))
        self.build_id = "".join(re.findall(r"Build ID: (\w+)", headers)[:1])
        self.segments = [Segment(*(int(number, 16) for number in numbers), "E" in flags) for *numbers, flags
                         in re.findall(r"^ +LOAD +(\w+) (\w+) \w+ (\w+) (\w+) (...)", headers, re.M)]
        self.code_segments = [segment for segment in self.segments if segment.executable]

    @functools.cached_property
    def functions(self):
        """The function symbols that have a size, by address."""
        rows = FUNCTION.findall(tool("readelf", "-sW", self.path))
        mask = ~1 if self.machine == "ARM" else ~0
        return sorted({Symbol(int(value, 16) & mask, int(size, 0), name) for value, size, name in rows if size != "0"})

    def function(self, name):
        return next(symbol for symbol in self.functions if symbol.name == name)

    def function_at(self, address):
        index = bisect.bisect(self.functions, (address + 1,)) - 1
        symbol = self.functions[index] if index >= 0 else None
        return symbol if symbol and address < symbol.address + symbol.size else None

    def aliases_at(self, address):
        symbol = self.function_at(address)
        if not symbol:
            return set()
        first, last = (bisect.bisect(self.functions, (symbol.address + step,)) for step in (0, 1))
        return {alias.name for alias in self.functions[first:last]}

    def file_offset(self, address):
        segment = next(s for s in self.code_segments if 0 <= address - s.address < s.memory_size)
        return address - segment.address + segment.offset

    @functools.cached_property
    def _code(self):
        rows = INSTRUCTION.findall(tool("llvm-objdump", "-d", "--no-show-raw-insn", self.path))
        instructions, calls = {}, {}
        for (address, mnemonic, target), (following, _, _) in zip(rows, rows[1:] + [("0", "", "")]):
            if symbol := self.function_at(int(address, 16)):
                instructions.setdefault(symbol.address, []).append(int(address, 16))
                if mnemonic in CALLS and self.function_at(int(following, 16)) == symbol:
                    calls.setdefault(symbol.address, []).append(Call(int(following, 16), target and int(target, 16)))
        return instructions, calls

    def instructions(self, name=None):
        """The address of each instruction in one function, or in all of them."""
        by_function = self._code[0]
        return by_function[self.function(name).address] if name else [a for each in by_function.values() for a in each]

    def return_addresses(self):
        return [call.return_address for calls in self._code[1].values() for call in calls]

    def stacks(self, count=200, seed=0):
        """Stacks that could occur, leaf first: an instruction, then the return addresses of direct calls to it."""
        instructions, calls = self._code
        inward = {start: [call for call in each if call.target in instructions] for start, each in calls.items()}
        callers = [start for start, each in inward.items() if each]
        rng = random.Random(seed)
        stacks = []
        for _ in range(count):
            function, stack = rng.choice(callers), []
            while inward.get(function) and (not stack or rng.random() < 0.8):
                return_address, function = rng.choice(inward[function])
                stack.insert(0, return_address)
            stacks.append([rng.choice(instructions[function]), *stack])
        return stacks

"""What packaging and post-link tools do to a binary. Each function changes a file in place and returns its path."""

import struct

from support.program import Program
from support.tools import tool

NO_BUILD_ID = "--remove-section=.note.gnu.build-id"


def objcopy(path, *options):
    tool("objcopy", *options, path)
    return path


def strip(path):
    return objcopy(path, "--strip-all")


def strip_debug(path):
    return objcopy(path, "--strip-debug")


def keep_only_debug(path):
    return objcopy(path, "--only-keep-debug")


def set_build_id(path, build_id):
    old = bytes.fromhex(Program(path).build_id)
    assert len(old) * 2 == len(build_id)
    path.write_bytes(path.read_bytes().replace(old, bytes.fromhex(build_id)))
    return path


def move_code_to_end_of_file(path, which=0):
    """Gives one code segment of a 64-bit little-endian file a new offset. Its addresses stay."""
    segment = Program(path).code_segments[which]
    assert segment.offset, "the file's headers cannot move"
    data = bytearray(path.read_bytes())
    distance = len(data) + -len(data) % 4096 - segment.offset // 4096 * 4096
    data = data.ljust(segment.offset + distance, b"\0") + data[segment.offset:segment.offset + segment.file_size]
    segments_at, sections_at = struct.unpack_from("<QQ", data, 0x20)
    segment_size, segment_count, section_size, section_count = struct.unpack_from("<4H", data, 0x36)
    # Where p_offset and sh_offset are, each with the address that goes with it.
    fields = [(segments_at + i * segment_size + 8, 8) for i in range(segment_count)]
    fields += [(sections_at + i * section_size + 24, -8) for i in range(section_count)]
    for at, to_address in fields:
        (offset,), (address,) = struct.unpack_from("<Q", data, at), struct.unpack_from("<Q", data, at + to_address)
        if 0 <= address - segment.address < segment.file_size:
            struct.pack_into("<Q", data, at, offset + distance)
    path.write_bytes(data)
    return path


def cut_front_of_code(path, size):
    """Makes the first code segment of a 64-bit little-endian file start later."""
    code = Program(path).code_segments[0]
    fields = [code.offset, code.address, code.address, code.file_size, code.memory_size]
    cut = [value + size for value in fields[:3]] + [value - size for value in fields[3:]]
    path.write_bytes(path.read_bytes().replace(struct.pack("<5Q", *fields), struct.pack("<5Q", *cut)))
    assert Program(path).code_segments[0].address == cut[1]
    return path


def build_id_path(build_id):
    """Where a distribution puts a debug file, below its root of debug files."""
    return f".build-id/{build_id[:2]}/{build_id[2:]}.debug"

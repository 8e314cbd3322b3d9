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


def _replace_segment(path, old, new):
    """In a 64-bit little-endian file."""
    headers = [struct.pack("<5Q", s.offset, s.address, s.address, s.file_size, s.memory_size) for s in (old, new)]
    path.write_bytes(path.read_bytes().replace(*headers))
    assert new in Program(path).segments
    return path


def cut_front_of_code(path, size):
    code = Program(path).code_segments[0]
    return _replace_segment(path, code, code._replace(offset=code.offset + size, address=code.address + size,
                                                      file_size=code.file_size - size,
                                                      memory_size=code.memory_size - size))


def add_zeroed_data(path, size):
    last = Program(path).segments[-1]
    return _replace_segment(path, last, last._replace(memory_size=last.memory_size + size))


def build_id_path(build_id):
    """Where a distribution puts a debug file, below its root of debug files."""
    return f".build-id/{build_id[:2]}/{build_id[2:]}.debug"

"""Writes perf.data with what no recording here can have: another byte order, clashing addresses, odd orders."""

import struct
import subprocess

IP, TID, TIME, READ, CALLCHAIN, PERIOD, IDENTIFIER = 1, 2, 4, 16, 32, 256, 1 << 16
KERNEL, USER = 1, 2
IN_KERNEL, IN_USER = (1 << 64) - 128, (1 << 64) - 512
ATTRIBUTES_BYTES, HEADER_BYTES = 96, 104


def _padded(text):
    return text.encode() + b"\0" * (8 - len(text.encode()) % 8)


class PerfWriter:
    """Event n has the id 100 + n. Records get rising times, unless `time` is given."""

    def __init__(self, order="<", events=("cycles",), counts_group=False):
        self.order, self.events, self.counts_group = order, events, counts_group
        self.records, self.build_ids, self.now = [], [], 0

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def record(self, kind, body=b"", misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def _time(self, time):
        self.now += 10
        return self.now if time is None else time

    def _side_band(self, kind, body, pid, time, misc=0):
        self.records.append(self.record(kind, body + self.pack("iiQQ", pid, pid, self._time(time), 100), misc))

    def mmap(self, pid, start, size, name, offset=0, misc=USER, build_id=None, time=None):
        body = self.pack("iiQQQ", pid, pid, start, size, offset)
        if build_id:
            body += self.pack("B3x20sII", len(build_id), build_id, 5, 2)
        self._side_band(10 if build_id else 1, body + _padded(name), pid, time, misc | (1 << 14 if build_id else 0))

    def comm(self, pid, name, tid=None, is_exec=False):
        self._side_band(3, self.pack("ii", pid, tid or pid) + _padded(name), pid, None, 1 << 13 if is_exec else 0)

    def fork(self, pid, parent, tid=None):
        self._side_band(7, self.pack("iiiiQ", pid, parent, tid or pid, parent, 0), pid, None)

    def kernel_symbol(self, start, size, name):
        self._side_band(17, self.pack("QIHH", start, size, 1, 0) + _padded(name), 0, None)

    def lost(self, count):
        self._side_band(2, self.pack("QQ", 100, count), 0, None)

    def sample(self, pid, *chain, tid=None, event=0, period=1, totals=(), time=None):
        if chain[0] not in (IN_KERNEL, IN_USER):
            chain = (IN_USER, *chain)
        body = self.pack("QQiiQQ", 100 + event, chain[1], pid, tid or pid, self._time(time), period)
        if self.counts_group:
            body += self.pack("Q", len(totals)) + b"".join(self.pack("QQ", total, 100 + index)
                                                           for index, total in enumerate(totals))
        body += self.pack(f"{len(chain) + 1}Q", len(chain), *chain)
        self.records.append(self.record(9, body, KERNEL if chain[0] == IN_KERNEL else USER))

    def end_round(self):
        self.records.append(self.record(68))

    def compress(self, piece_size):
        """Replaces the records by compressed ones that each hold `piece_size` bytes of one zstd stream."""
        packed = subprocess.run(["zstd", "-c"], input=b"".join(self.records), capture_output=True, check=True).stdout
        self.records = [self.record(81, packed[at:at + piece_size]) for at in range(0, len(packed), piece_size)]

    def build_id(self, name, build_id, misc=USER):
        self.build_ids.append(self.record(67, self.pack("i20sB3x", -1, build_id, len(build_id)) + _padded(name),
                                          misc | 1 << 15))

    def _attributes(self, index):
        fields = IP | TID | TIME | CALLCHAIN | PERIOD | IDENTIFIER | (READ if self.counts_group else 0)
        sample_id_all, group_with_ids = 1 << (18 if self.order == "<" else 63 - 18), 8 | 4
        return self.pack("IIQQQQQ", 0, ATTRIBUTES_BYTES, index, 1000, fields, group_with_ids,
                         sample_id_all).ljust(ATTRIBUTES_BYTES, b"\0")

    def _descriptions(self):
        return self.pack("II", len(self.events), ATTRIBUTES_BYTES) + b"".join(
            self._attributes(index) + self.pack("II", 1, len(_padded(name))) + _padded(name)
            + self.pack("Q", 100 + index) for index, name in enumerate(self.events))

    def _magic(self):
        return self.pack("Q", int.from_bytes(b"PERFILE2", "little"))

    def as_pipe(self):
        events = [self.record(64, self._attributes(index) + self.pack("Q", 100 + index))
                  for index in range(len(self.events))]
        names = self.record(80, self.pack("Q", 12) + self._descriptions())
        return b"".join([self._magic(), self.pack("Q", 16), *events, names, *self.records, *self.build_ids])

    def as_file(self):
        indexes = range(len(self.events))
        ids = b"".join(self.pack("Q", 100 + index) for index in indexes)
        table = b"".join(self._attributes(index) + self.pack("QQ", HEADER_BYTES + 8 * index, 8) for index in indexes)
        data = b"".join(self.records)
        table_at = HEADER_BYTES + len(ids)
        data_at = table_at + len(table)
        features = {2: b"".join(self.build_ids), 3: self.pack("I", 8) + _padded("host"), 12: self._descriptions()}
        at, sections = data_at + len(data) + 16 * len(features), b""
        for feature in features.values():
            sections += self.pack("QQ", at, len(feature))
            at += len(feature)
        header = self._magic() + self.pack("6Q16xQ24x", HEADER_BYTES, ATTRIBUTES_BYTES + 16, table_at, len(table),
                                           data_at, len(data), sum(1 << bit for bit in features))
        return b"".join([header, ids, table, data, sections, *features.values()])


def busy_machine(**options):
    """A recording with every kind of record that psym heeds."""
    perf = PerfWriter(events=("cycles", "faults"), **options)
    perf.mmap(-1, 0xffffffff9a000000, 0x1000000, "[kernel.kallsyms]_text", 0xffffffff9a000000, KERNEL)
    perf.mmap(-1, 0xffffffffc0400000, 0x8000, "/lib/modules/6.1/xfs.ko.xz", misc=KERNEL)
    perf.kernel_symbol(0xffffffffc0900000, 0x100, "bpf_prog_6deef7357e7b4530_filter")
    perf.comm(7, "server", is_exec=True)
    perf.mmap(7, 0x400000, 0x2000, "/srv/server", 0x1000)
    perf.mmap(7, 0x7f0000000000, 0x2000, "/lib/libz.so", build_id=b"\x22" * 16)
    perf.mmap(7, 0x7e0000000000, 0x2000, "//anon")
    perf.fork(8, 7)
    perf.end_round()
    perf.sample(7, IN_KERNEL, 0xffffffffc0900010, 0xffffffffc0400100, 0xffffffff9a000200, IN_USER, 0x7f0000000010,
                0x400100, period=5, totals=(5, 0))
    perf.sample(7, 0x7e0000000040, 0x400100, event=1, period=2, totals=(9, 2))
    perf.sample(8, 0x7e0000000040, 0x1234, period=3, totals=(12, 2))
    perf.lost(4)
    perf.build_id("/usr/lib/debug/boot/vmlinux-6.1", b"\x33" * 20, KERNEL)
    perf.build_id("/lib/modules/6.1/xfs.ko.xz", b"\x44" * 20, KERNEL)
    perf.build_id("/srv/server", b"\x11" * 8)
    return perf

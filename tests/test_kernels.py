"""Linux's image, its modules and the vDSO."""

import dataclasses
import re
import sys
from pathlib import Path

import pytest

from support import oracle, variants
from support.pprofio import Mapping
from support.program import Program, program
from support.recording import record, record_leaves
from support.tools import ROOT, fixture, tool

HEADER_BYTES = {"x86_64": 0, "arm64": 0x800}  # From _text to _stext.


def kernel_recording(kernel, anchor, slide, build_id=None):
    """As perf records it: the mapping starts at the anchor symbol, and its offset is that address again."""
    recording = record(kernel, name=f"[kernel.kallsyms]{anchor}", bias=slide, build_id=build_id)
    start = kernel.segments[0].address + slide + HEADER_BYTES[kernel.path.name] * (anchor != "_text")
    recording.profile.mappings = [
        dataclasses.replace(recording.profile.mappings[0], start=start, limit=start + 0xb7_f800, offset=start)]
    return recording


@pytest.mark.parametrize("slide", [0, 0x30a0_0000], ids=["in place", "randomized"])
@pytest.mark.parametrize("anchor", ["_text", "_stext", ""])
@pytest.mark.parametrize("machine", HEADER_BYTES)
def test_a_kernel_of_any_name_is_placed_by_its_anchor(psym, machine, anchor, slide):
    kernel = program(f"kernel/{machine}")
    psym.install(kernel, "boot/image-6.1")
    recording = kernel_recording(kernel, anchor, slide)
    recording.assert_right(psym.symbolize(recording).profile)


@pytest.mark.parametrize("machine", HEADER_BYTES)
def test_a_kernel_without_a_build_id_is_recognised_by_its_content(psym, machine):
    kernel = psym.provide(f"kernel/{machine}")
    psym.provide("words/no-pie")
    recording = kernel_recording(kernel, "_text", 0x30a0_0000, build_id="")
    recording.add_mapping(Mapping(limit=1), first=True)
    recording.assert_right(psym.symbolize(recording).profile)


def test_a_kernel_whose_addresses_were_made_relative(psym):
    # ChromeOS hides the slide: it subtracts _text, and keeps the page offset of _stext as the start.
    kernel = psym.provide("kernel/arm64")
    recording = kernel_recording(kernel, "_stext", -kernel.segments[0].address)
    assert recording.profile.mappings[0].start == 0x800
    recording.profile.mappings[0].offset = 0
    recording.assert_right(psym.symbolize(recording).profile)


def test_a_kernels_debug_file_is_enough(psym):
    kernel = program("kernel/x86_64")
    variants.keep_only_debug(psym.install(kernel))
    recording = kernel_recording(kernel, "_text", 0x30a0_0000)
    recording.assert_right(psym.symbolize(recording).profile)


def test_another_kernel_is_refused(psym):
    psym.install(program("kernel/arm64"), "vmlinux")
    recording = kernel_recording(program("kernel/x86_64"), "_text", 0x30a0_0000, build_id="")
    recording.assert_blank(psym.symbolize(recording).profile)


def module_recording(name, build_id):
    loaded = program("kernel/word-count-loaded")
    lasting = [address for address in loaded.instructions() if address < loaded.function("init_module").address]
    recording = record(loaded, loaded.stacks() + [[address] for address in lasting], name=name, build_id=build_id)
    recording.profile.mappings[0].offset = 0
    recording.profile.mappings[0].limit = recording.profile.mappings[0].start + 0x5000
    return recording


@pytest.mark.parametrize("packer, suffix", [(None, ""), ("xz", ".xz"), ("zstd", ".zst")])
@pytest.mark.parametrize("name, by_id", [("/lib/modules/6.1/word-count.ko", False), ("[word_count]", False),
                                         ("[renamed]", True)])
def test_a_module_is_laid_out_as_the_kernel_does(psym, packer, suffix, name, by_id):
    module = Program(fixture("kernel/word-count.ko"))
    path = psym.install(module, "kernel/drivers/word-count.ko")
    if packer:
        tool(packer, "--keep", path)
        path.unlink()
        assert Path(f"{path}{suffix}").exists()
    recording = module_recording(name, module.build_id * by_id)
    recording.assert_right(psym.symbolize(recording).profile)


def test_a_modules_variables_and_start_up_code_do_not_name_its_code(psym):
    tool("llvm-strip", "--strip-debug", psym.install(fixture("kernel/word-count.ko")))
    recording = module_recording("[word_count]", "")
    recording.assert_functions_right(psym.symbolize(recording).profile)


@pytest.mark.parametrize("name", ["[vdso]", "linux-vdso.so.1"])
def test_a_saved_vdso(psym, name):
    recipe = re.search(r"```python(.*?)```", (ROOT / "docs/blank-frames.md").read_text(), re.S)[1]
    tool(sys.executable, "-c", recipe, cwd=psym.bin)
    (psym.bin / "vdso.so").rename(psym.bin / "saved")
    vdso = Program(psym.bin / "saved")
    address = next(symbol.address for symbol in vdso.functions if symbol.name.endswith("clock_gettime"))
    output = psym.symbolize(record_leaves(vdso, [address], name=name)).profile
    assert oracle.stack_names(output)[0][0] in vdso.aliases_at(address)

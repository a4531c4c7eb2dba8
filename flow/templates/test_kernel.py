"""Drives a Kerf kernel through the calls in vectors.json, and checks its outputs.

    pip install cocotb cocotbext-axi
    python3 test_kernel.py

SIM names the simulator (icarus by default), and COCOTB_RANDOM_SEED fixes the stalls.
"""

import itertools
import json
import logging
import os
import random
import sys
import warnings
from collections import deque
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge, First, RisingEdge, with_timeout
from cocotb_bus.bus import Bus
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner
from cocotbext.axi import AxiBus, AxiLiteBus, AxiLiteMaster, AxiRam
from cocotbext.axi.stream import define_stream

HERE = Path(__file__).resolve().parent
KERNEL = json.loads((HERE / "vectors.json").read_text())

# The control register of AXI4-Lite, and its bits.
CONTROL, START, DONE = 0x00, 1 << 0, 1 << 1

# The bytes on either side of an AXI array that must stay as they are.
GUARD_BYTES = 128


def known(signal: Any) -> int | None:
    """A signal's value, unless it has X or Z in it."""
    try:
        return int(signal.value)
    except ValueError:
        return None


def filled(words: list[int | None], bits: int) -> list[int]:
    return [random.getrandbits(bits) if word is None else word for word in words]


def compare(name: str, seen: list[Any], due: list[Any]) -> None:
    for index, (got, wanted) in enumerate(itertools.zip_longest(seen, due)):
        assert got == wanted, f"{name}[{index}] is {got}, and not {wanted}"


def updated(before: list[int], after: list[int | None]) -> list[int]:
    return [old if new is None else new for old, new in zip(before, after)]


class Stream:
    """The far end of an AXI4-Stream, a beat at a time: a kernel may stop inside a packet."""

    def __init__(self, dut: Any, bus: Any, clocking: tuple[Any, ...]) -> None:
        self.name, self.is_source = bus["name"], bus["kind"] == "source"
        _, self.beat, source, sink, _ = define_stream("Axis", list(bus["signals"]))
        wires = Bus(dut, None, bus["signals"], case_insensitive=False)
        self.end = (source if self.is_source else sink)(wires, *clocking)

    def send(self, beats: list[dict[str, int]]) -> None:
        for beat in beats:
            self.end.send_nowait(self.beat(**beat))

    async def check(self, beats: list[dict[str, int]]) -> None:
        for index, due in enumerate(beats):
            beat = await self.end.recv()
            seen = {signal: int(getattr(beat, signal)) for signal in due}
            assert seen == due, f"{self.name}[{index}] is {seen}, and not {due}"


class Bank:
    """The memory behind an array's ports. Read data is junk whenever none is due."""

    def __init__(self, dut: Any, bank: Any) -> None:
        self.name, self.clock = bank["name"], dut.clk
        self.words: list[int] = []
        self.due: list[int] = []
        self.bits = 1
        for names in bank["ports"]:
            port = {role: dut[name] for role, name in names.items() if name}
            if "write_data" in port:
                self.bits = len(port["write_data"])
                cocotb.start_soon(self.serve_writes(port))
            if "read_data" in port and bank["latency"] == 0:
                cocotb.start_soon(self.serve_reads_at_once(port))
            elif "read_data" in port:
                cocotb.start_soon(self.serve_reads(port, bank["latency"]))

    def load(self, contents: Any) -> None:
        self.words = filled(contents["before"], self.bits)
        self.due = updated(self.words, contents["after"])

    def check(self) -> None:
        compare(self.name, self.words, self.due)

    def word(self, port: Any, is_asked: bool) -> int:
        address = known(port["address"])
        if is_asked and address is not None and address < len(self.words):
            return self.words[address]
        return random.getrandbits(len(port["read_data"]))

    async def serve_writes(self, port: Any) -> None:
        select = port.get("write_select", port["enable"])
        while True:
            await RisingEdge(self.clock)
            if known(port["enable"]) and known(select):
                self.words[int(port["address"].value)] = int(port["write_data"].value)

    async def serve_reads(self, port: Any, latency: int) -> None:
        in_flight = deque([0] * (latency - 1))
        while True:
            await RisingEdge(self.clock)
            in_flight.append(self.word(port, known(port["enable"]) == 1))
            port["read_data"].value = in_flight.popleft()

    async def serve_reads_at_once(self, port: Any) -> None:
        while True:
            await First(port["address"].value_change, FallingEdge(self.clock))
            port["read_data"].value = self.word(port, True)


class AxiArray:
    """An array in the memory behind an AXI4 manager, for one call."""

    def __init__(self, ram: Any, array: Any) -> None:
        self.ram, self.name, self.base = ram, array["name"], array["base"]
        self.size, self.bits = array["element_bytes"], array["element_bits"]
        words = filled(array["contents"]["before"], self.bits)
        self.due = updated(words, array["contents"]["after"])
        self.guard = random.randbytes(GUARD_BYTES)
        data = b"".join(word.to_bytes(self.size, "little") for word in words)
        ram.write(self.base - GUARD_BYTES, self.guard + data + self.guard)

    def check(self) -> None:
        words = self.ram.read_words(self.base, len(self.due), ws=self.size)
        compare(self.name, [word % 2**self.bits for word in words], self.due)
        for address in self.base - GUARD_BYTES, self.base + self.size * len(words):
            seen = self.ram.read(address, GUARD_BYTES)
            assert seen == self.guard, f"bytes beside {self.name} were written"


class Bench:
    def __init__(self, dut: Any) -> None:
        self.dut, self.reset = dut, dut[KERNEL["reset"]]
        self.lite: Any = None
        self.rams: list[Any] = []
        self.streams: list[Stream] = []
        self.arrays: list[AxiArray] = []
        self.banks: list[Bank] = []
        self.is_running = False

    async def power_up(self, stall: float) -> None:
        """Resets the kernel, attaches the models, and leaves the reset asserted."""
        for name in KERNEL["inputs"]:
            self.dut[name].value = 0
        self.reset.value = int(not KERNEL["reset_low"])
        period = KERNEL["clock_ps"]
        Clock(self.dut.clk, period + period % 2, "ps").start(start_high=False)
        await ClockCycles(self.dut.clk, 2)

        self.banks = [Bank(self.dut, bank) for bank in KERNEL["banks"]]
        for bus in KERNEL["buses"]:
            for channel in self.attach(bus):
                pauses = (random.random() < stall for _ in itertools.count())
                channel.set_pause_generator(pauses)
        await ClockCycles(self.dut.clk, 2)

    def attach(self, bus: Any) -> list[Any]:
        """Puts a model on a bus, and returns its channels."""
        clocking = (self.dut.clk, self.reset, not KERNEL["reset_low"])
        if bus["kind"] in ("source", "sink"):
            self.streams.append(Stream(self.dut, bus, clocking))
            return [self.streams[-1].end]

        if bus["kind"] == "lite":
            wires = AxiLiteBus.from_prefix(self.dut, bus["name"])
            model = self.lite = AxiLiteMaster(wires, *clocking)
        else:
            model = AxiRam(AxiBus.from_prefix(self.dut, bus["name"]), *clocking, size=2**62)
            self.rams.append(model)
        writes, reads = model.write_if, model.read_if
        return [
            *(writes.aw_channel, writes.w_channel, writes.b_channel),
            *(reads.ar_channel, reads.r_channel),
        ]

    async def run(self, call: Any) -> None:
        """A call that follows a starved one only supplies more input."""
        if not self.is_running:
            await self.start(call)
        checks = []
        for stream, beats in zip(self.streams, call["streams"]):
            if stream.is_source:
                stream.send(beats)
            else:
                checks.append(cocotb.start_soon(stream.check(beats)))

        self.is_running = call["starves"] or not (self.lite or KERNEL["has_control"])
        if not self.is_running:
            await self.finish(call)
        for check in checks:
            await check
        await ClockCycles(self.dut.clk, 4)
        for stream in self.streams:
            is_drained = stream.is_source or self.is_running or stream.end.empty()
            assert is_drained, f"{stream.name} has too many entries"

    async def start(self, call: Any) -> None:
        for bank, contents in zip(self.banks, call["banks"]):
            bank.load(contents)
        self.arrays = [AxiArray(self.rams[it["manager"]], it) for it in call["arrays"]]
        # A kernel without control starts as the reset ends, together with its inputs.
        self.reset.value = int(KERNEL["reset_low"])
        for scalar in call["given"]:
            await self.write(scalar)

        if self.lite:
            await self.lite.write_dword(CONTROL, START)
        elif KERNEL["has_control"]:
            await self.until(self.dut.busy, 0)
            self.dut.start.value = 1
            await RisingEdge(self.dut.clk)
            self.dut.start.value = 0

    async def finish(self, call: Any) -> None:
        if self.lite:
            while not await self.lite.read_dword(CONTROL) & DONE:
                pass
        else:
            await self.until(self.dut.done, 1)

        for scalar in call["due"]:
            name, seen, due = scalar["name"], await self.read(scalar), scalar["value"]
            assert seen == due, f"{name} is {seen}, and not {due}"
        for bank in self.banks:
            bank.check()
        for array in self.arrays:
            array.check()
        if KERNEL["error"]:
            assert self.dut[KERNEL["error"]].value == 0, "the kernel reports a bus error"

    async def write(self, scalar: Any) -> None:
        if self.lite:
            await RisingEdge(self.dut.clk)
            data = scalar["value"].to_bytes(scalar["bytes"], "little")
            await self.lite.write(scalar["offset"], data)
        else:
            self.dut[scalar["name"]].value = scalar["value"]

    async def read(self, scalar: Any) -> int:
        if self.lite:
            response = await self.lite.read(scalar["offset"], scalar["bytes"])
            return int.from_bytes(response.data, "little")
        return int(self.dut[scalar["name"]].value)

    async def until(self, signal: Any, level: int) -> None:
        await RisingEdge(self.dut.clk)
        while int(signal.value) != level:
            await RisingEdge(self.dut.clk)


@cocotb.test()
@cocotb.parametrize(stall=[0.0, 0.4])
async def agrees_with_the_interpreter(dut: Any, stall: float) -> None:
    """`stall` is the chance in each cycle that each AXI channel pauses."""
    logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", category=DeprecationWarning, module="cocotbext")
    bench = Bench(dut)
    await bench.power_up(stall)
    for call in KERNEL["calls"]:
        patience = 20 * call["cycles"] + 100_000
        await with_timeout(bench.run(call), patience * KERNEL["clock_ps"], "ps")


def main() -> None:
    runner = get_runner(os.environ.get("SIM", "icarus"))
    runner.build(
        # As one of `sources` the path would be absolute, and Icarus fails if that has quotes in it.
        build_args=[f"../{KERNEL['verilog']}"],
        hdl_toplevel=KERNEL["module"],
        build_dir=HERE / "sim_build",
        timescale=("1ns", "1ps"),
        always=True,
    )
    results = runner.test(
        test_module=Path(__file__).stem, hdl_toplevel=KERNEL["module"], hdl_toplevel_lang="verilog"
    )
    tests, failures = get_results(results)
    sys.exit(1 if failures or not tests else 0)


if __name__ == "__main__":
    main()

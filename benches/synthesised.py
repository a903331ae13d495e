"""Reading a mapped netlist beside Yosys and OpenSTA, with Debian's qflow-tech-osu018 and opensta.

Run by itself, it prints the table of docs/synthesised.md, for Verilog that is mapped to that
library and for BLIF that is mapped to 6-input LUTs:
python benches/synthesised.py [NETLIST ...]
"""

import re
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import SHARED, Comparison, least_time, peer, run_once
from harness import cosym as best_of

LIBERTY = Path("/usr/share/qflow/tech/osu018/osu018_stdcells.lib")
DESIGNS = SHARED / "data" / "circuits" / "synthesised"
UARTS_IN_100_000_CELLS = 402
TWINS = 2
LOGIC = {
    "untestable": ".1f",
    "coverage": ".1f",
    "observability": ".2f",
    "constant_outputs": ".0f",
    "aig_nodes": ".0f",
    "aig_depth": ".0f",
    "active_flip_flops": ".0f",
}


def yosys(commands: str) -> str:
    return subprocess.check_output(["yosys", "-p", commands], text=True)


def opensta(netlist: Path, commands: str = "") -> str:
    """What it prints after linking the netlist. It leaves its history in the netlist's folder."""
    module = re.findall(r"module\s+(\w+)", netlist.read_text())[0]
    script = (
        f"read_liberty {LIBERTY}\nread_verilog {netlist}\nlink_design {module}\n{commands}\nexit\n"
    )
    return subprocess.check_output(
        ["sta", "-no_splash"], input=script, text=True, cwd=netlist.parent
    )


def many_uarts(folder: Path) -> Path:
    """One flat netlist of 100,000 cells, as Yosys writes it."""
    count, top, flat = UARTS_IN_100_000_CELLS, folder / "top.v", folder / "flat.v"
    ports = f"input clk, rst_n, wr, input [7:0] din, output [{count - 1}:0] full, tx, busy"
    copies = [
        f"uart u{n} (clk, rst_n, wr, din, full[{n}], tx[{n}], busy[{n}]);" for n in range(count)
    ]
    top.write_text("\n".join([f"module top ({ports});", *copies, "endmodule"]))
    yosys(
        f"read_liberty -lib {LIBERTY}; read_verilog {DESIGNS / 'uart.osu018.v'} {top}; "
        f"hierarchy -top top; flatten; splitnets; opt_clean -purge; write_verilog -noattr {flat}"
    )
    return flat


def comparisons() -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as name:
        flat, case = many_uarts(Path(name)), "read 100,000 cells"
        ours = best_of("stats", flat, "--library", LIBERTY, "--metrics", "gates").wall
        yield Comparison(case, "OpenSTA", ours, least_time(partial(opensta, flat)), 2)
        reading = f"read_liberty -lib {LIBERTY}; read_verilog {flat}"
        yield Comparison(case, "Yosys", ours, least_time(partial(yosys, reading), repeat=1), 2)


def of_cells(netlist: Path, folder: Path) -> tuple[Counter[str], dict[str, float]]:
    """The cells and the area by Yosys, whose checks must pass, and OpenSTA's delay."""
    plain = folder / f"plain_{netlist.name}"
    said = yosys(
        f"read_liberty -ignore_miss_func {LIBERTY}; read_verilog {netlist}; hierarchy -auto-top; "
        "flatten; check -assert; design -reset; "
        f"read_liberty -lib {LIBERTY}; read_verilog {netlist}; hierarchy -check -auto-top; "
        f"check -assert; stat -liberty {LIBERTY}; splitnets; opt_clean -purge; "
        f"write_verilog -noattr -simple-lhs {plain}"
    )
    clocks = " ".join(set(re.findall(r"\.CLK\((\w+)\)", plain.read_text())))
    timed = opensta(
        plain,
        f"create_clock -name c -period 100 [get_ports {{{clocks}}}]\n"
        "set_input_delay 0 -clock c [all_inputs]\nset_output_delay 0 -clock c [all_outputs]\n"
        "report_checks -digits 4",
    )
    cells = Counter({cell: int(n) for cell, n in re.findall(r"(?m)^ {5}([A-Z]\w+) +(\d+)$", said)})
    area = float(re.findall(r"Chip area.*: ([\d.]+)", said)[0])
    delay = max(map(float, re.findall(r"(?m)^\s*([\d.]+)\s+data arrival time", timed)))
    return cells, {"size": area, "delay": delay}


def of_luts(netlist: Path) -> tuple[Counter[str], dict[str, float]]:
    """The number of LUTs and their depth, once ABC has mapped them again."""
    yosys(f"read_blif {netlist}; check -assert")
    words = ["berkeley-abc", "-c", f"read {netlist}; strash; if -K 6; print_stats"]
    said = subprocess.check_output(words, text=True)
    luts, depth = re.findall(r"nd =\s*(\d+).*lev =\s*(\d+)", said)[0]
    return Counter(), {"size": int(luts), "delay": int(depth)}


def judged(netlist: Path, folder: Path) -> tuple[Counter[str], dict[str, float]]:
    # With one edge of one clock, the least slack is on the longest path, and .bench can hold it.
    rising, gates = folder / f"rising_{netlist.name}", folder / f"{netlist.stem}.bench"
    rising.write_text(netlist.read_text().replace("DFFNEG", "DFFPOS").replace(" fe ", " re "))
    cells, figures = of_cells(rising, folder) if netlist.suffix == ".v" else of_luts(rising)
    run_once("convert", rising, gates, "--library", LIBERTY)
    return cells, figures | peer("logic.py", gates)[0]


def row(netlist: Path, folder: Path) -> list[str]:
    made = run_once(
        "twin", netlist, "--library", LIBERTY, "--count", TWINS, "--out", folder / "twins"
    )
    cells, real = judged(netlist, folder)
    twins = [judged(Path(file), folder) for file in made.result["files"]]
    assert all(own == cells for own, _ in twins), f"a twin of {netlist} has other cells"
    shapes = {"size": ".0f", "delay": ".3g", **LOGIC}
    means = {name: statistics.mean(twin[name] for _, twin in twins) for name in shapes}
    pairs = [f"{real[name]:{shape}} / {means[name]:{shape}}" for name, shape in shapes.items()]
    return [netlist.stem, *pairs, f"{made.result['mean']['shared_wires']:.0%}"]


def main() -> None:
    given = [Path(word).resolve() for word in sys.argv[1:]]
    for netlist in given or [DESIGNS / "uart.osu018.v", DESIGNS / "uart.lut6.blif"]:
        with tempfile.TemporaryDirectory() as name:
            print(f"| {' | '.join(row(netlist, Path(name)))} |", flush=True)


if __name__ == "__main__":
    main()

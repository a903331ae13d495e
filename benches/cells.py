"""Single cells, against sergio-rs on the same network."""

import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

import sergio_rs
from harness import ROOT, Comparison, cosym, least_time

SCRIPT = ROOT / "benches" / "cells.rhai"
TYPES = 9

# The settings of SERGIO's paper and of sergio-rs's example. It takes so many steps for each cell.
DECAY, STEP, USUAL_STEPS = 0.8, 0.01, 10

# Time is compared in lifetimes of an mRNA. cosym's usual half-life is 27.5.
LIFETIME, USUAL_TIME = 27.5 / 0.693, 360

Edge = tuple[int, int, str]


def network(genes: int) -> list[Edge]:
    """Two regulators for each gene, without feedback, which SERGIO cannot simulate."""
    rng, roots = random.Random(1), genes // 10
    pairs = ((a, b) for b in range(roots, genes) for a in rng.sample(range(min(b, 3 * roots)), 2))
    return [(a, b, rng.choice("+-")) for a, b in pairs]


def sergio(edges: list[Edge], cells: int, steps: int, repeat: int) -> float:
    """Its time for simulating and sequencing."""
    grn = sergio_rs.GRN()
    for a, b, sign in edges:
        ends = (sergio_rs.Gene(f"G{gene}", DECAY) for gene in (a, b))
        grn.add_interaction(*ends, k=3.0 if sign == "+" else -3.0, h=None, n=2)
    grn.set_mrs()
    profile = sergio_rs.MrProfile.from_random(grn, TYPES, (1, 2.5), (3.5, 5), seed=1)

    def work() -> None:
        simulation = sergio_rs.Sim(grn, cells // TYPES, 150, steps, STEP, 1, seed=1)
        levels = simulation.simulate(profile).drop("Genes").to_numpy()
        sergio_rs.add_technical_noise(levels, sergio_rs.NoiseSetting.DS6, seed=1)

    return least_time(work, repeat)


def side_by_side(genes: int, cells: int, steps: int, time: float, target: float) -> Comparison:
    """sergio-rs takes `steps` for each cell, and cosym simulates each for `time`."""
    edges = network(genes)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "network.tsv")
        path.write_text("".join(f"G{a}\tG{b}\t{sign}\n" for a, b, sign in edges))
        ours = cosym(SCRIPT, path, "--cells", cells, "--types", TYPES, "--time", time).solve
    lifetimes = f"{time / LIFETIME:.2g} lifetimes against {steps * STEP * DECAY:.2g}"
    theirs = sergio(edges, cells, steps, 3 if steps == USUAL_STEPS else 1)
    case = f"{genes:,} genes, {cells:,} cells, each for {lifetimes}"
    return Comparison(case, "sergio-rs", ours, theirs, target)


def speeds() -> Iterator[Comparison]:
    """The same simulated time, first as cosym has it and then as SERGIO has; and each its own."""
    time_of_step = STEP * DECAY * LIFETIME
    yield side_by_side(100, 270, round(USUAL_TIME / time_of_step), USUAL_TIME, 2)
    yield side_by_side(100, 2700, USUAL_STEPS, USUAL_STEPS * time_of_step, 2)
    yield side_by_side(1200, 2700, USUAL_STEPS, USUAL_STEPS * time_of_step, 2)
    yield side_by_side(1200, 2700, USUAL_STEPS, USUAL_TIME, 1)


def comparisons() -> Iterator[Comparison]:
    yield from speeds()
    large = cosym("biology", "--genes", 2000, "--cells", 50000, repeat=1)
    case = f"`biology` with 2,000 genes and 50,000 cells, in {large.wall:.0f} s"
    yield Comparison(case, "2 GiB", large.peak_mib, 2048, 1, "MiB")

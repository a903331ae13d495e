"""How much the usual tools find in cosym's single cells: `python cell_quality.py [SECTION]...`.

The sections are `genie3`, `types` and `paths`. Each prints a row for each case, over five seeds.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness import COSYM
from scipy.stats import spearmanr
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import adjusted_rand_score

SEEDS = range(1, 6)

# GENIE3's authors use 1,000 trees, which score higher.
TREES = 30


def run(*words: object) -> Any:
    command = [str(COSYM), *map(str, words), "--json", "--jobs", "1"]
    return json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))


@contextmanager
def cells(flags: str, seed: int) -> Iterator[Path]:
    """The folder of a run that makes only single cells."""
    with tempfile.TemporaryDirectory() as folder:
        only = ["--experiments", "cells", "--hidden", 0]
        run("biology", *only, *flags.split(), "--seed", seed, "--out", folder)
        yield Path(folder)


def genie3(counts: pd.DataFrame) -> pd.DataFrame:
    """The importance of each gene in a row for each gene in a column (Huynh-Thu et al., 2010)."""
    weights = pd.DataFrame(0.0, index=counts.columns, columns=counts.columns)
    for target in counts.columns[counts.std() > 0]:
        others = counts.drop(columns=target)
        forest = RandomForestRegressor(TREES, max_features="sqrt", random_state=0)
        forest.fit(others.to_numpy(), counts[target].to_numpy())
        weights.loc[others.columns, target] = forest.feature_importances_
    return weights


def inference(flags: str, seed: int, is_shuffled: bool = False) -> list[float]:
    """The AUROC, and the AUPR over that of chance, from raw counts with all genes as candidates."""
    with cells(flags, seed) as folder:
        counts = pd.read_csv(folder / "cells.tsv", sep="\t")
        if is_shuffled:
            counts[:] = np.random.default_rng(seed).permuted(counts.to_numpy(), axis=0)
        genie3(counts).to_csv(folder / "weights.csv")
        scores = run("score", folder / "goldstandard.tsv", folder / "weights.csv")
    return [scores["auroc"], scores["aupr"] / scores["aupr_by_chance"]]


def neighbours(flags: str, seed: int) -> tuple[Any, Any]:
    """scanpy, and the cells after its usual steps with their default settings."""
    import scanpy

    with cells(flags, seed) as folder:
        data = scanpy.read_10x_mtx(folder / "10x")
        labels = pd.read_csv(folder / "10x" / "cell_labels.tsv", sep="\t", index_col="cell")
    data.obs = data.obs.join(labels)
    scanpy.pp.normalize_total(data)
    scanpy.pp.log1p(data)
    scanpy.pp.pca(data)
    scanpy.pp.neighbors(data)
    return scanpy, data


def clustering(flags: str, seed: int) -> list[float]:
    scanpy, data = neighbours(flags, seed)
    scores = []
    for resolution in (1.0, 0.5):
        scanpy.tl.leiden(data, resolution=resolution, flavor="igraph", n_iterations=2)
        scores.append(adjusted_rand_score(data.obs["cell_type"], data.obs["leiden"]))
    return scores


def ordering(flags: str, seed: int) -> list[float]:
    scanpy, data = neighbours(flags, seed)
    data.uns["iroot"] = int(data.obs["pseudotime"].argmin())
    scanpy.tl.diffmap(data)
    scanpy.tl.dpt(data)
    truth = data.obs["pseudotime"]
    # Around a cycle, diffusion measures the shorter way from the root.
    truth = np.minimum(truth, 1 - truth) if "cyclic" in flags else truth
    return [spearmanr(truth, data.obs["dpt_pseudotime"]).statistic]


def show(titles: str, measure: Callable[[str, int], list[float]], *cases: str) -> None:
    for flags in cases:
        values = np.array([measure(flags, seed) for seed in SEEDS])
        spans = (f"{it.mean():.2f} ({it.min():.2f} to {it.max():.2f})" for it in values.T)
        print(f"| {titles} | `{flags}` | {', '.join(spans)} |", flush=True)


def main(sections: list[str]) -> None:
    if "genie3" in sections:
        titles = "AUROC, AUPR over chance"
        show(titles, inference, "--genes 50", "--genes 100", "--genes 50 --depth 1")
        show(f"shuffled: {titles}", lambda flags, seed: inference(flags, seed, True), "--genes 50")
    if "types" in sections:
        cases = ["--genes 50", "--genes 100", "--cells 2000", "--cells 1000 --cell-types 3"]
        show("adjusted Rand index at resolutions 1 and 0.5", clustering, *cases)
    if "paths" in sections:
        shapes = (f"--trajectory {shape}" for shape in ["linear", "branching", "cyclic"])
        show("Spearman", ordering, *shapes, "--trajectory branching --genes 50 --cells 1000")


if __name__ == "__main__":
    main(sys.argv[1:] or ["genie3", "types", "paths"])

"""What the host costs: starting, Rhai, crossing into a plugin, storing results, two threads."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import COSYM, ROOT, Comparison, cosym, least_time

SHORT_TASKS = """
let clock = timestamp();
par_map(0..300000, |n| edge_count(generate("ws", #{ nodes: 100 })));
#{ seconds: #{ solve: clock.elapsed } }
"""


def quietly(*command: object) -> None:
    subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL)


def starting(folder: Path) -> Iterator[Comparison]:
    (folder / "empty.rs").write_text("fn main() {}")
    (folder / "trivial.rhai").write_text("1 + 1")
    quietly("rustc", "-O", folder / "empty.rs", "-o", folder / "empty")
    empty = least_time(partial(quietly, folder / "empty"), 100)
    for case, word in [("`--help`", "--help"), ("a trivial script", folder / "trivial.rhai")]:
        ours = least_time(partial(quietly, COSYM, word), 100)
        yield Comparison(case, "20x an empty Rust program", ours, 20 * empty, 1)


def as_plugin(folder: Path) -> Path:
    """The built-in generators' own source, built as a plugin under other names."""
    quietly(COSYM, "new", "plugin", "copied", "--out", folder)
    crate = folder / "copied"
    shutil.copytree(ROOT / "plugins/random-graphs/src", crate / "src", dirs_exist_ok=True)
    for path in (crate / "src").rglob("*.rs"):
        code = path.read_text().replace('"ws"', '"ws2"').replace('"sba"', '"sba2"')
        code = code.replace("use anyhow", "use cosym_core").replace(
            "use rand", "use cosym_core::rand"
        )
        path.write_text(code.replace(" rand::seq", " cosym_core::rand::seq"))
    with (crate / "src/lib.rs").open("a") as lib:
        parts = "generators: WattsStrogatz, generators: SpatialBarabasiAlbert"
        lib.write(f"cosym_core::export_plugins!({parts});")
    target = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
    quietly(
        "cargo",
        "build",
        "--release",
        "--manifest-path",
        crate / "Cargo.toml",
        "--target-dir",
        target,
    )
    return target / "release/libcopied.so"


def crossing(plugin: Path) -> Iterator[Comparison]:
    for model, nodes in [("ws", 10**6), ("sba", 10**5)]:
        times = [
            min(
                cosym("generate", name, "--nodes", nodes, "--plugin", plugin, repeat=1).solve
                for _ in range(15)
            )
            for name in (f"{model}2", model)
        ]
        yield Comparison(
            f"`{model}` as a plugin, {nodes:,} nodes", "built in", times[0], times[1], 0.91
        )


def scripting() -> Iterator[Comparison]:
    """A call from Rhai, beside the same call in a Rust program that uses the library."""
    bench = ["cargo", "bench", "--quiet", "--no-default-features", "-p", "cosym", "--bench=library"]
    lines = subprocess.check_output(bench, cwd=ROOT, env=os.environ | {"RAYON_NUM_THREADS": "1"})
    for rust in map(json.loads, lines.splitlines()):
        ours = cosym(ROOT / "benches" / "functions.rhai", rust["name"], rust["size"]).solve
        case = f"`{rust['name']}` from Rhai, at size {rust['size']:,}"
        yield Comparison(case, "from Rust", ours, rust["seconds"], 0.8)


def tasks(folder: Path) -> Iterator[Comparison]:
    script = folder / "short.rhai"
    script.write_text(SHORT_TASKS)
    stored, plain = (cosym(script, *words, repeat=5).solve for words in (["--out", "out"], []))
    yield Comparison("300,000 short tasks, stored", "not stored", stored, plain, 0.95)
    sweep = [
        "simulate",
        "example:rules/gk.yaml",
        "--time",
        10,
        "--runs",
        400,
        "--sweep",
        "N=500:2000:4",
    ]
    two, one = (cosym(*sweep, jobs=jobs).wall for jobs in (2, 1))
    yield Comparison("a sweep on two threads", "one thread", two, one, 1.8)


def comparisons() -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        plugin = as_plugin(folder)
        yield from starting(folder)
        yield from crossing(plugin)
        yield from scripting()
        yield from tasks(folder)

"""Time cosym beside its peers and at growing sizes, and print the ratios as Markdown tables.

cargo build --release && pip install -r benches/requirements.txt
python benches/compare.py [AREA ...]
"""

import argparse
import importlib
import random
from pathlib import Path

import growth
from harness import show

HERE = Path(__file__).resolve().parent
COMPARED = sorted(
    path.stem for path in HERE.glob("*.py") if "\ndef comparisons(" in path.read_text("utf-8")
)
AREAS = [*COMPARED, "growth"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("areas", nargs="*", help=f"any of {', '.join(AREAS)}; by default all")
    parser.add_argument(
        "--seed", type=int, default=random.randrange(10**6), help="of the inputs of growth"
    )
    parser.add_argument(
        "--only", action="append", default=[], help="the jobs of growth whose names start so"
    )
    args = parser.parse_args()
    if unknown := set(args.areas) - set(AREAS):
        parser.error(f"no such area: {', '.join(sorted(unknown))}")
    for area in args.areas or AREAS:
        print(f"\n## {area}\n")
        if area in COMPARED:
            show(importlib.import_module(area).comparisons())
        else:
            growth.show(args.seed, args.only)


if __name__ == "__main__":
    main()

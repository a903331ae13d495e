"""Writes one of PYPOWER's cases as a MATPOWER file, and solves it: `power.py FILE.m CASE [varied]`.

It prints JSON: the DC power flow of the `intact` grid, and one for each of the `outages` of a
branch. Each has the `flows` in MW and the `angles` in degrees; a bus without supply has no angle.
`varied` first gives the case what the IEEE cases lack, such as phase shifts and an isolated bus.
"""

import copy
import importlib
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from pypower.idx_brch import BR_STATUS, F_BUS, PF, SHIFT, T_BUS
from pypower.idx_bus import BUS_I, BUS_TYPE, GS, NONE, PQ, REF, VA
from pypower.idx_gen import GEN_BUS, GEN_STATUS, PG
from pypower.ppoption import ppoption
from pypower.rundcpf import rundcpf
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

Case = dict[str, Any]


def vary(case: Case) -> None:
    bus, branch = case["bus"], case["branch"]
    case["baseMVA"] = 80.0
    branch[2::5, SHIFT] = -3.5
    branch[4, BR_STATUS] = 0
    bus[1::4, GS] = 2.5
    bus[-2, BUS_TYPE] = NONE
    bus[bus[:, BUS_I] == case["gen"][3, GEN_BUS], BUS_TYPE] = REF
    seconds = case["gen"][:3].copy()
    seconds[:, PG] = [11, 17, 23]
    seconds[1, GEN_STATUS] = case["gen"][4, GEN_STATUS] = 0
    case["gen"] = np.vstack([case["gen"], seconds])


def write(case: Case, path: Path) -> None:
    lines = [f"function mpc = {path.stem}", f"mpc.baseMVA = {case['baseMVA']};"]
    for name in ("bus", "gen", "branch"):
        rows = ("\t".join(map(repr, row)) + ";" for row in case[name].tolist())
        lines += [f"mpc.{name} = [", *rows, "];"]
    path.write_text("\n".join(lines))


def solve(case: Case) -> dict[str, list[float | None]]:
    """PYPOWER cannot solve several islands at once, so it gets them one by one."""
    bus, gen, branch = case["bus"], case["gen"], case["branch"]
    row_of = np.vectorize({number: row for row, number in enumerate(bus[:, BUS_I])}.get)
    starts, ends = row_of(branch[:, F_BUS]), row_of(branch[:, T_BUS])
    sources = row_of(gen[:, GEN_BUS])
    is_used = bus[:, BUS_TYPE] != NONE
    closed = (branch[:, BR_STATUS] > 0) & is_used[starts] & is_used[ends]
    graph = coo_matrix((np.ones(closed.sum()), (starts[closed], ends[closed])), (len(bus),) * 2)
    _, islands = connected_components(graph, directed=False)
    can_be_slack = (gen[:, GEN_STATUS] > 0) & is_used[sources] & (bus[sources, BUS_TYPE] != PQ)

    flows, angles = np.zeros(len(branch)), np.full(len(bus), None)
    for island in set(islands[sources[can_be_slack]]):
        buses, branches = islands == island, closed & (islands[starts] == island)
        if buses.sum() == 1:
            angles[buses] = bus[buses, VA]
            continue
        part = {"bus": bus[buses], "gen": gen[buses[sources]], "branch": branch[branches]}
        part |= {"version": "2", "baseMVA": case["baseMVA"]}
        solved, _ = rundcpf(part, ppoption(VERBOSE=0, OUT_ALL=0))
        flows[branches], angles[buses] = solved["branch"][:, PF], solved["bus"][:, VA]
    return {"flows": flows.tolist(), "angles": angles.tolist()}


def without(case: Case, branch: int) -> Case:
    changed = copy.deepcopy(case)
    changed["branch"][branch, BR_STATUS] = 0
    return changed


def main(path: str, name: str, *flags: str) -> None:
    case: Case = getattr(importlib.import_module(f"pypower.{name}"), name)()
    if "varied" in flags:
        vary(case)
    write(case, Path(path))
    outages = [solve(without(case, branch)) for branch in range(len(case["branch"]))]
    print(json.dumps({"intact": solve(case), "outages": outages}))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Hydraulics, against EPANET 2.3's toolkit."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import wntr
from epanet import toolkit
from harness import ROOT, SHARED, Comparison, cosym, least_time

WATER = SHARED / "data" / "water"
NET6 = Path(wntr.__path__[0], "library", "networks", "Net6.inp")
HYDRAULICS = ROOT / "benches" / "hydraulics.rhai"
SWEEP = ROOT / "examples" / "water" / "leak_sweep.rhai"
SENSORS = 10


class Epanet:
    """A file, opened once."""

    def __init__(self, file: Path, folder: str) -> None:
        self.project = toolkit.createproject()
        toolkit.open(self.project, str(file), str(Path(folder, "report")), "")
        toolkit.setstatusreport(self.project, toolkit.NO_REPORT)

    def solve(self, hours: int) -> None:
        toolkit.settimeparam(self.project, toolkit.DURATION, 3600 * hours)
        toolkit.openH(self.project)
        toolkit.initH(self.project, toolkit.INITFLOW)
        toolkit.runH(self.project)
        while toolkit.nextH(self.project) > 0:
            toolkit.runH(self.project)
        toolkit.closeH(self.project)

    def sweep(self, parameter: int) -> None:
        """Each solve starts from the flows of the one before."""
        project, count = self.project, partial(toolkit.getcount, self.project)
        toolkit.openH(project)
        for junction in range(1, count(toolkit.NODECOUNT) - count(toolkit.TANKCOUNT) + 1):
            own = toolkit.getnodevalue(project, junction, parameter)
            toolkit.setnodevalue(project, junction, parameter, own + 1)
            toolkit.initH(project, toolkit.NOSAVE)
            toolkit.runH(project)
            for sensor in range(1, SENSORS + 1):
                toolkit.getnodevalue(project, sensor, toolkit.PRESSURE)
            toolkit.setnodevalue(project, junction, parameter, own)
        toolkit.closeH(project)


def against_epanet(file: Path, hours: int, folder: str) -> Iterator[Comparison]:
    """No time includes reading the file."""
    epanet, name = Epanet(file, folder), file.stem
    theirs = least_time(partial(epanet.solve, 0), 10)
    ours = cosym(HYDRAULICS, file, "--repeat", 10).solve
    yield Comparison(f"{name}, one solve", "EPANET", ours, theirs, 2)
    ours = min(cosym(HYDRAULICS, file, "--repeat", 1, repeat=1).solve for _ in range(10))
    yield Comparison(f"{name}, one solve as our process's first", "EPANET", ours, theirs, 2)
    ours = cosym(HYDRAULICS, file, "--hours", hours, repeat=1).solve
    theirs = least_time(partial(epanet.solve, hours))
    yield Comparison(f"{name}, {hours} hours", "EPANET", ours, theirs, 4)
    for leak, parameter in (("emitter", toolkit.EMITTER), ("demand", toolkit.BASEDEMAND)):
        ours = cosym(SWEEP, file, "--sensors", SENSORS, "--leak", leak).solve
        theirs = least_time(partial(epanet.sweep, parameter), 1)
        yield Comparison(f"{name}, a leak ({leak}) at every junction", "EPANET", ours, theirs, 10)
    toolkit.deleteproject(epanet.project)


def scaling() -> Iterator[Comparison]:
    tenth, whole = (cosym("fluid", "--junctions", n, "--scenarios", 0) for n in (10**4, 10**5))
    against = "20x cosym at 10,000"
    yield Comparison("100,000 junctions, one solve", against, whole.solve, 20 * tenth.solve, 1)
    case = "100,000 junctions, made, solved and written"
    yield Comparison(case, against, whole.wall, 20 * tenth.wall, 1)


def comparisons() -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as folder:
        for file, hours in ((WATER / "ky4.inp", 24), (WATER / "L-TOWN.inp", 168), (NET6, 96)):
            yield from against_epanet(file, hours, folder)
    year = cosym("fluid", WATER / "L-TOWN.inp", "--days", 365, "--no-diagnosis", repeat=1)
    yield Comparison("L-TOWN, a year at five minutes, written", "5 s", year.wall, 5, 1)
    yield from scaling()

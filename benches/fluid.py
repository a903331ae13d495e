"""Hydraulics, against EPANET 2.2's toolkit as WNTR ships it."""

import ctypes
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import wntr
from harness import ROOT, SHARED, Comparison, cosym, least_time
from wntr.epanet.toolkit import ENepanet
from wntr.epanet.util import EN

WATER = SHARED / "data" / "water"
NET6 = Path(wntr.__path__[0], "library", "networks", "Net6.inp")
HYDRAULICS = ROOT / "benches" / "hydraulics.rhai"
SWEEP = ROOT / "examples" / "water" / "leak_sweep.rhai"
SENSORS = 10


class Epanet:
    """A file, opened once. The library is called without WNTR's checks."""

    def __init__(self, file: Path, folder: str) -> None:
        self.toolkit = ENepanet(version=2.2)
        self.toolkit.ENopen(str(file), str(Path(folder, "report")), "")
        self.library, self.project = self.toolkit.ENlib, self.toolkit._project
        self.library.EN_setstatusreport(self.project, 0)

    def solve(self, hours: int) -> None:
        library, project, clock = self.library, self.project, ctypes.c_long(1)
        self.toolkit.ENsettimeparam(EN.DURATION, 3600 * hours)
        library.EN_openH(project)
        library.EN_initH(project, 10)
        while clock.value > 0:
            assert library.EN_runH(project, ctypes.byref(clock)) < 100
            library.EN_nextH(project, ctypes.byref(clock))
        library.EN_closeH(project)

    def sweep(self, parameter: int) -> None:
        """Each solve starts from the flows of the one before."""
        library, project, value = self.library, self.project, ctypes.c_double()
        count, pressure = self.toolkit.ENgetcount, int(EN.PRESSURE)
        clock, result = ctypes.byref(ctypes.c_long()), ctypes.byref(value)
        library.EN_openH(project)
        for junction in range(1, count(EN.NODECOUNT) - count(EN.TANKCOUNT) + 1):
            library.EN_getnodevalue(project, junction, parameter, result)
            own = value.value
            library.EN_setnodevalue(project, junction, parameter, ctypes.c_double(own + 1))
            library.EN_initH(project, 0)
            library.EN_runH(project, clock)
            for sensor in range(1, SENSORS + 1):
                library.EN_getnodevalue(project, sensor, pressure, result)
            library.EN_setnodevalue(project, junction, parameter, ctypes.c_double(own))
        library.EN_closeH(project)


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
    yield Comparison(f"{name}, {hours} hours", "EPANET", ours, theirs, 2)
    for leak, parameter in (("emitter", EN.EMITTER), ("demand", EN.BASEDEMAND)):
        ours = cosym(SWEEP, file, "--sensors", SENSORS, "--leak", leak).solve
        theirs = least_time(partial(epanet.sweep, int(parameter)), 1)
        yield Comparison(f"{name}, a leak ({leak}) at every junction", "EPANET", ours, theirs, 3)
    epanet.toolkit.ENclose()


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
    yield from scaling()

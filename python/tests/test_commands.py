"""`cosym.run` and the installed command."""

import doctest
import json
import subprocess
import sys
from pathlib import Path

import cosym
import pytest

COMMAND = Path(sys.executable).with_name("cosym")
EXAMPLES = sorted((Path(__file__).parents[1] / "examples").glob("*.py"))


def shell(line):
    return subprocess.run([COMMAND, *line.split()], capture_output=True, text=True, check=False)


def timeless(result):
    return {name: value for name, value in result.items() if name != "seconds"}


def test_run_gives_what_the_command_prints():
    sir = "example:rules/sir.yaml"
    printed = shell(f"simulate {sir} --time 2.5 --runs 3 --set N=200 --seed 7 --json").stdout
    result = cosym.run("simulate", sir, time=2.5, runs=3, set={"N": 200}, seed=7)
    assert timeless(result) == timeless(json.loads(printed))
    assert result["events"] > 0


def test_run_writes_the_files_of_the_command_and_of_the_function():
    shell("generate ws --nodes 50 --degree 4 --p 0.2 --seed 3 --out shell.csv")
    cosym.run("generate", "ws", nodes=50, degree=4, p=0.2, seed=3, out=Path("run.csv"))
    cosym.write(cosym.generate("ws", nodes=50, degree=4, p=0.2, seed=3), "function.csv")
    assert len({Path(f"{name}.csv").read_text() for name in ["shell", "run", "function"]}) == 1


def test_a_users_script_gets_its_flags():
    Path("own.rhai").write_text(
        'fn parameters() {[flag("sizes", [1], ""), flag("is_on", true, ""), flag("text", (), "")]}'
        "\n[args.sizes, args.is_on, args.text]"
    )
    result = cosym.run(Path("own.rhai"), sizes=range(2, 4), is_on=False, text="--json é")
    assert result == {"result": [[2, 3], False, "--json é"]}


def test_the_hosts_own_commands_run_too():
    assert cosym.run("check", "example:rules/sir.yaml")["kind"] == "a rule model"
    assert "example:circuits/alu.bench" in cosym.run("examples")
    assert "--count" in cosym.run("twin", help=True)


def test_bad_usage_is_an_error_and_no_exit():
    with pytest.raises(cosym.Error, match="--cuont"):
        cosym.run("twin", "example:circuits/alu.bench", cuont=2)


def test_the_command_has_the_exit_statuses_of_the_program():
    lines = ["--version", "stats missing.bench", "stats --nonsense"]
    assert [shell(line).returncode for line in lines] == [0, 1, 2]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_the_example_runs(example):
    assert subprocess.check_output([sys.executable, example])


def test_the_manual_shows_what_happens():
    page = Path(__file__).parents[2] / "docs" / "python.md"
    outcome = doctest.testfile(str(page), module_relative=False)
    assert outcome.attempted > outcome.failed == 0

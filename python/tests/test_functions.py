"""Script functions as Python functions."""

import inspect
import logging
import subprocess
import sys
from pathlib import Path

import cosym
import pytest
from cosym import _stubs


def test_every_function_of_the_reference_is_there_with_its_text():
    names = [line[4:] for line in cosym.run("reference").splitlines() if line.startswith("### ")]
    assert len(names) > 100
    assert all(getattr(cosym, name).__doc__ for name in names)
    assert list(inspect.signature(cosym.infer).parameters)[:3] == ["model", "evidence", "settings"]


def test_the_stubs_are_current():
    stubs = Path(cosym.__file__).with_name("_functions.pyi").read_text()
    assert stubs == _stubs.text(), "python -m cosym._stubs > python/cosym/_functions.pyi"


def test_keywords_and_a_dict_of_options_are_the_same():
    graph = cosym.generate("ws", nodes=30, degree=4, p=0.5, seed=1)
    assert graph == cosym.generate("ws", {"nodes": 30, "degree": 4}, p=0.5, seed=1)
    assert graph.edge_count() == cosym.edge_count(model=graph) == 60


def test_only_a_seed_repeats_a_draw():
    assert cosym.random(seed=4) == cosym.random(seed=4) != cosym.random(seed=5)
    assert cosym.random() != cosym.random()


def test_inference_agrees_with_bayes_rule():
    Path("rain.bif").write_text("""network rain {}
        variable rain { type discrete [2] { yes, no }; }
        variable wet { type discrete [2] { yes, no }; }
        probability (rain) { table 0.2, 0.8; }
        probability (wet | rain) { (yes) 0.9, 0.1; (no) 0.1, 0.9; }""")
    answer = cosym.infer(cosym.read(Path("rain.bif")), {"wet": "yes"}, mpe=True)
    assert answer["marginals"]["rain"]["yes"] == pytest.approx(0.18 / 0.26)
    assert answer["mpe"] == {"rain": "yes"}


def test_an_error_in_a_file_has_its_place():
    Path("bad.bench").write_text("INPUT(a)\nOUTPUT(y)\ny = FROB(a)\n")
    with pytest.raises(cosym.Error, match="FROB") as caught:
        cosym.read("bad.bench")
    assert (caught.value.file, caught.value.line) == ("bad.bench", 3)


def test_mistakes_in_a_call_are_named():
    with pytest.raises(cosym.Error, match="nodes"):
        cosym.generate("ws", nodse=10)
    with pytest.raises(cosym.Error, match="argument `model` of `stats`: expected Model"):
        cosym.stats("c432.bench")
    with pytest.raises(TypeError, match="missing the argument 'model'"):
        cosym.stats()
    with pytest.raises(TypeError, match="unexpected keyword argument 'count'"):
        cosym.random(count=3)
    endless = []
    endless.append(endless)
    with pytest.raises(cosym.Error, match="nested too deeply"):
        cosym.shuffled(endless)


def test_a_limit_holds_for_its_call_alone():
    with pytest.raises(cosym.Error, match="past the limit of 50"):
        cosym.generate("ws", nodes=100, limit={"graph-size": 50})
    assert cosym.generate("ws", nodes=100).node_count() == 100


def test_a_library_is_read_again_after_an_edit():
    cosym.run("new", "library", "own")
    graph = cosym.generate("ws", nodes=20, seed=1)
    assert cosym.assign(graph, "own.yaml").kind() == "system"
    Path("own.yaml").write_text("components: [")
    with pytest.raises(cosym.Error):
        cosym.assign(graph, "own.yaml")


def test_notes_go_to_the_log(caplog):
    with caplog.at_level(logging.WARNING, "cosym"):
        cosym.note("mind the gap")
    assert caplog.messages == ["note: mind the gap"]


def test_a_python_function_is_a_task_as_a_closure_is():
    Path("own.rhai").write_text("par_map(0..20, |n| n + random())")
    drawn = cosym.par_map(range(20), lambda n: n + cosym.random(), seed=5)
    assert drawn == cosym.run("own.rhai", seed=5)["result"]
    with pytest.raises(ZeroDivisionError):
        cosym.par_map([1, 0], lambda n: 1 / n)


def test_a_report_is_written_where_the_call_says():
    cosym.report("Title", ["<b>text</b>", cosym.table([{"a": 1}])], out="pages")
    assert "&lt;b&gt;text" in Path("pages/report.html").read_text()


def test_a_plugins_generator_serves_functions_and_commands():
    Path("pair.rhai").write_text("fn generator(options) { topology(2, [[0, 1]]) }")
    program = """import cosym
cosym.load_plugin("pair.rhai")
print(cosym.generate("pair").edges(), cosym.run("generate", "pair")["nodes"])"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[[0, 1]] 2\n"


def test_no_other_package_is_imported_unasked():
    program = """import sys, cosym
cosym.generate("ws", nodes=10).stats()
print({"numpy", "pandas", "networkx", "anndata"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"

# Made by `python -m cosym._stubs`.

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, SupportsFloat, SupportsIndex, TypeAlias

from ._objects import Block, Model, Object
from ._objects import Expression as Expression
from ._objects import Matrix as Matrix
from ._objects import Rules as Rules

StrPath: TypeAlias = str | os.PathLike[str]

class Analysis(Object): ...

class CountMatrix(Object): ...

class Evidence(Object): ...

class Locator(Object): ...

class Observations(Object): ...

class Parameter(Object): ...

class Profile(Object): ...

class Projection(Object): ...

class Protocol(Object): ...

class Recordings(Object): ...

class Study(Object): ...

def flag(name: StrPath, initial: Any, help: StrPath, details: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Parameter:
    r"""Declares the flag `--name`, for the array that a script's `parameters()` returns. Its type is
    that of `initial`, its default; with None it is text and may be left out. With an array it is a
    list: it may be repeated, and numbers may be separated by commas.

    `details` may have `min`, `max`, `choices`, `required`, `kind` (`"bool"`, `"integer"`,
    `"number"` or `"text"`), `list` (a list that is empty by default), `output` (it names a file that the
    script may write) and `plugin` (it names a plugin of this kind, whose parameters become flags
    and arrive as `args.NAME_options`). In a generator, `fit: [low, high]` marks it for fitting.

    Further keywords go into `details`.
    """

def argument(name: StrPath, help: StrPath, details: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Parameter:
    r"""Declares a positional argument, with the same `details` as `flag`. It is required unless they
    say `required: false`.

    Further keywords go into `details`.
    """

def plugins(*, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""Every plugin, as maps with `kind`, `name`, `about`, `origin`, `parameters`, and for a format `extensions`.
    A parameter has `name`, `type` and `help`, and may have `default`, `min`, `max`, `choices` and `fit`.
    """

def read(path: StrPath, options: Mapping[str, Any] | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Model:
    r"""Reads a topology, a system or a Bayesian network, in the format that the extension selects.
    A path such as `example:circuits/alu.bench` means one of the bundled examples.
    `options` are the format's parameters, such as `{"columns": "tf,gene", "header": True}` for a
    table. Without them the flags of those names hold, which a script sees as `args.read_options`.

    Further keywords go into `options`.
    """

def read_text(path: StrPath, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> str:
    r"""Reads a file as a string.
    """

def read_data(path: StrPath, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""Reads a JSON or YAML file as maps and arrays.
    """

def write(value: Any, path: StrPath, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> str:
    r"""Writes a file and returns its path, which must come from `out_path` or be an output named on
    the command line. A model is written in the format that the extension selects, a table as
    `.csv` or `.tsv`, a plot as `.svg`, a string as it is, and other data as `.json` or `.jsonl`.
    """

def out_path(name: StrPath, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> str:
    r"""The path of `name` in the output folder. Folders on the way are made when it is written.
    """

def format_holds(path: StrPath, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""What files with the extension of `path` hold: `"topology"`, `"system"`, `"network"`, `"plant"` or `"rules"`.
    """

def plant_formats(plant: Model, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> list[Any]:
    r"""The extensions of the formats that hold a plant, the best first: those of its library or its
    solver, and then those that hold any plant.
    """

def format_drops_node_attributes(path: StrPath, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> bool:
    r"""Whether files with the extension of `path` hold a graph without the attributes of its nodes.
    """

def stem(path: StrPath, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> str:
    r"""A file's name without its folder and extension: `alarm` for `data/alarm.bif.gz`.
    """

def extension(path: StrPath, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> str:
    r"""The extension that decides a file's format, in lower case: `bif` for `data/alarm.bif.gz`.
    """

def generate(generator: StrPath, options: Mapping[str, Any] | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Model:
    r"""A random topology from the generator called `generator`. `options` are its parameters, such
    as `{"nodes": 100, "degree": 3.5, "p": 0.1}`.

    Further keywords go into `options`.

    `ws`: extended Watts-Strogatz: a ring of near neighbours, partly rewired
        nodes=100: number of nodes
        degree=4: mean degree, not necessarily whole
        p=0.1: probability that an edge is rewired

    `sba`: extended spatial Barabási-Albert: near and well-linked nodes attract links
        nodes=100: number of nodes
        degree=4: mean degree, not necessarily whole
        alpha=3: how fast attraction falls with distance

    `er`: Erdős-Rényi: edges placed uniformly at random
        nodes=100: number of nodes
        degree=4: mean degree, not necessarily whole

    `profile`: twins of a circuit: the same profile, other wires
        rent: at another scale, inputs and outputs grow as scale^rent [default: the original's Rent exponent]
        transient=False: skip the template, without which a profile cannot be saved; commands set this themselves

    `mesh`: planar mesh with dead ends and loops, like water mains
        nodes=100: number of nodes
        degree=2.3: mean degree
        dead_ends=0.2: share of the nodes that have one neighbour
        mean_path: mean distance in hops to aim for

    `regulatory`: signed gene network with hubs and feed-forward loops
        nodes=100: number of genes
        degree=4: mean of in-degree plus out-degree
        regulators: share of the genes that have targets [default: less in a larger network]
        activating=0.55: share of the edges that activate
        loops=0.35: feed-forward loops to aim for, for each edge

    `subnetwork`: a piece of a real gene network, for `twin --scale`
        regulators=0.25: the least share of genes that have targets in the original
        verbatim=False: keep the piece's real names and edges, which discloses them
    """

def topology(nodes: SupportsIndex, edges: Iterable[Any], *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Model:
    r"""A topology with the nodes `0..nodes`, and an edge for each `[source, target]` in `edges`.
    """

def assign(topology: Model, library: StrPath | None = None, *, seed: int | None = None, jobs: int | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Model:
    r"""A system with the topology's edges as wires, and on each node a random component that fits.
    `library` is a name or a YAML file; by default it is that of `--library`, or `gates`.
    """

def with_terminals(topology: Model, terminals: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Model:
    r"""The same topology with some edges moved, so that as a system it has other numbers of inputs
    and outputs. `terminals` may have `inputs`, `outputs`, and a Rent exponent `rent` for those
    that are not given.

    Further keywords go into `terminals`.
    """

def node_attributes(model: Model, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> list[Any]:
    r"""The names of the attributes of a model's nodes.
    """

def node_values(model: Model, attribute: StrPath, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""The value of one attribute at each of a model's nodes.
    """

def with_names(model: Model, names: Iterable[Any], *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Model:
    r"""The same topology with these `names` for its nodes.
    """

def with_faults(system: Model, faults: StrPath, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Model:
    r"""The same netlist, or plant with discrete ports, under another fault model. With `"one"` each
    component has one of its faults, drawn at random; with `"all"` it has all of them; with `"weak"`
    it can output anything.
    """

def kind(model: Model, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""What a model is: `"topology"`, `"system"`, `"network"` or `"plant"`.
    """

def node_count(model: Model, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> int:
    r"""How many nodes a model's graph has.
    """

def edge_count(model: Model, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> int:
    r"""How many edges a model's graph has, counting parallel ones.
    """

def node_names(model: Model, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> list[Any]:
    r"""The names of a model's nodes, in order.
    """

def edges(model: Model, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""A model's edges, each as `[source, target]` by the nodes' numbers.
    """

def stats(model: Model, names: Iterable[Any] | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""A map of the model's metrics: those in the array `names`, or all that apply. One that is
    undefined or out of reach is None.
    """

def metrics_of(model: Model, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""The metrics that apply to a model, as maps with `name` and `about`.
    """

def degree_shares(models: Iterable[Any], *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> list[Any]:
    r"""The share of nodes that have each degree, from 0 to the largest, over all of `models`.
    """

def fit(original: Model, generator: StrPath, settings: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""Fits a generator, so that its twins of `original` have the same mean metrics. Returns
    `options` for `twin`, and `estimates`: for each fitted `parameter` its `value`, a 95% `interval`,
    whether it is `solved` in range, and the `curve` of points as from `sweep`.

    `settings` may have `metrics` (a map of weights; by default `complexity` for a system and
    `mean_path` for a topology), `targets` (values in place of the original's), `options` (to hold
    fixed), `samples` (twins a point; by default 300, and fewer above 500 nodes) and `also`
    (further metrics to record).

    Further keywords go into `settings`.
    """

def fit_targets(generator: StrPath, settings: Any = None, library: StrPath | None = None, *, seed: int | None = None, jobs: int | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""As `fit`, with no original: `settings` must have `targets`, and gives the size among its
    `options`. With a `library` the models are systems of it; `""` is the usual one.

    Further keywords go into `settings`.
    """

def sweep(original: Model, generator: StrPath, parameter: StrPath, values: Iterable[Any], settings: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""Measures twins of `original` at each of the `values` of a generator's `parameter`. Returns
    for each its `value` and `metrics`, each with `mean`, `sd` and `count`. `settings` are those of
    `fit`, whose metrics are the ones measured.

    Further keywords go into `settings`.
    """

def twin(original: Model, generator: StrPath | None = None, options: Mapping[str, Any] | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Model:
    r"""A look-alike of `original`, from `generator` or else the one that suits it best. It has the
    original's size, mean degree and library, unless `options` say otherwise. For many, make a
    `profile` once and call `twin_of`.

    Further keywords go into `options`.
    """

def profile(original: Model, generator: StrPath | None = None, options: Mapping[str, Any] | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Profile:
    r"""What `generator`, or else the one that suits `original` best, needs to make twins of it.

    Further keywords go into `options`.
    """

def fitted_profile(original: Model, settings: Mapping[str, Any] | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> dict[str, Any]:
    r"""As `profile`, and fitted if the generator needs that or any metric is asked for. `settings` are
    those of `fit`, and may name the `generator`. With `transient: true` the profile is made sooner,
    but can neither be saved nor scaled. The result has the `profile`, and `estimates` as from `fit`.

    Further keywords go into `settings`.
    """

def twin_of(profile: Profile, scale: SupportsFloat | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Model:
    r"""A twin from a profile, `scale` times the size of its original.
    """

def traced_twin(profile: Profile, scale: SupportsFloat | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""As `twin_of`, but gives a map of the `model` and `shared_wires`: the share of its wires that it
    has kept from the original, if the generator knows that.
    """

def read_back(model: Model, path: StrPath, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Model:
    r"""The model as it would read back from the file `path`, which is not written. Some formats
    change a model: AIGER has only AND gates and inverters. A format that cosym cannot read gives
    the model itself.
    """

def about_profile(profile: Profile, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""A profile's `generator` and `options`; `needs_fit`, which is true unless the generator has
    studied the original; and `original`, as given to `write_profile`.
    """

def with_options(profile: Profile, options: Mapping[str, Any] | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Profile:
    r"""The same profile with further `options`, such as those of a `fit`.

    Further keywords go into `options`.
    """

def write_profile(profile: Profile, path: StrPath, original: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> str:
    r"""Saves a profile, as `write` would, and returns the path. `original` may have the `name`,
    `extension` and `metrics` of the original.

    Further keywords go into `original`.
    """

def read_profile(path: StrPath, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Profile:
    r"""Reads a saved profile.
    """

def likeness(original: Model, twin: Model, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""How alike two models are: `degree_distance`, the Kolmogorov-Smirnov distance of their degrees;
    and for systems of one size `shared_wires`, the share of the twin's wires that join the same
    two nodes, by position, in the original. Twins list their nodes in a random order, so for them
    that is a matter of chance; `traced_twin` tells how many wires they have kept.
    """

def infer(model: Model, evidence: Any = None, settings: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""Inference on a Bayesian network, or on that of a system. `evidence` is a map from variables to
    states, text such as `"a=x,b=y"`, or what `read_evidence` gives.

    `settings` may have `targets` (by default every unobserved variable), `mpe`, `backend` (by
    default an exact one) and its `options`. The result has `log10_probability_of_evidence`,
    `marginals`, `evidence`, `backend`, `exact` and `details`; with `mpe` also `mpe` and
    `log10_mpe_joint`; from sampling also `standard_errors` and `log10_standard_error`.

    Further keywords go into `settings`.
    """

def infer_each(model: Model, evidence: Any, settings: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> list[Any]:
    r"""As `infer`, for an array of cases of evidence or a file of them, which share one compilation.
    It gives an array.

    Further keywords go into `settings`.
    """

def read_evidence(model: Model, text_or_path: StrPath, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Evidence:
    r"""Evidence for `infer` or `infer_each`, from text such as `"a=x,b=y"` or from a file: JSON with a
    map or an object with an `evidence` map, a list or lines of those, or UAI's `.evid`.
    """

def uai_evidence(network: Model, evidence: Any, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> str:
    r"""The text of a UAI `.evid` file, to go with the model written as `.uai`.
    """

def marginal_table(model: Model, answer: Mapping[str, Any] | None = None, most: SupportsIndex | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Block:
    r"""A table of the marginals in a result of `infer`, in the model's order: one row for each state
    of the first `most` variables, or of all.

    Further keywords go into `answer`.
    """

def inference_cost(network: Model, settings: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> dict[str, Any]:
    r"""What inference without evidence would cost, though none is done: for the junction tree,
    `total_table`, `largest_table` and `width`. `settings` may have `backend` and `options`.

    Further keywords go into `settings`.
    """

def variables(network: Model, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""The variables of a network, or of that of a system, as maps with `name`, `states` and `parents`.
    """

def write_samples(model: Model, count: SupportsIndex, path: StrPath, settings: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> dict[str, Any]:
    r"""Draws `count` joint states of a network, or of that of a system, and writes them to `path` as
    `.csv` or `.tsv`: a column for each variable. It gives `counts`, how often each state came up.
    `settings` may have `backend`.
    """

def read_observations(system: Model, path: StrPath, settings: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Observations:
    r"""Reads observations of a system from JSON lines, each with the maps `inputs` and `outputs` from
    wires to values. Lines whose `circuit` names another system are skipped. A plant has no name of
    its own, and takes that in `settings.circuit`.

    Further keywords go into `settings`.
    """

def inject(system: Model, settings: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""Draws `settings.count` faults (by default 1) and random inputs, until the faults show at an
    output. It gives an observation: `circuit`, `inputs` and `outputs`, and as its ground truth
    `injected` (the faulty components) and `modes` (a map from them to their faults). The `circuit`
    of a plant is `settings.circuit`, if there is one.

    Further keywords go into `settings`.
    """

def inject_sequence(system: Model, ticks: SupportsIndex, settings: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""As `inject`, for a netlist over so many clock `ticks` from reset. It gives an observation for each
    tick. Flip-flops can be faulty, and are not observed.

    Further keywords go into `settings`.
    """

def observe(system: Model, settings: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""Simulates a system, and gives an observation as `inject` does. `settings` may have `modes`, a
    map from components to their faults, a plant's `circuit`, and `inputs`; an input that is left
    out is random.

    Further keywords go into `settings`.
    """

def diagnose(system: Model, observations: Any, settings: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""Diagnoses a netlist, or a plant with discrete ports, under its fault model (see `with_faults`).
    `observations` is one, an array of them, or what `read_observations` gives.

    `settings` may have `best` (how many diagnoses), `probabilities`, `together` (all observations
    are of the same faults), `sequence` (they are clock ticks from reset), `groups`, `advise`,
    `backend` and its `options`. The result has `backend` and `results`. Each of those has
    `diagnosis`, `modes`, `log10_prior`, `optimal` and `backend`, and where they apply
    `minimum_cardinality`, `lower_bound`, `faults`, `diagnoses`, `probabilities`, `groups`, `advice`,
    `line` and `injected`.

    Further keywords go into `settings`.
    """

def diagnosis_problems(system: Model, observations: Any, settings: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""The problems that `diagnose` would solve, for other solvers: maps with `line`, `extension`
    (`"wcnf"`) and `text`.

    Further keywords go into `settings`.
    """

def edge_components(model: Model, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""A map from each component that sits on an edge, as a diagnosis calls it, to the names of the
    edge's two ends. Only a plant has any.
    """

def plan_suite(grid: Any, recipe: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""Fits a generator to each size and complexity, and chooses circuits. `grid` has `generator`, `sizes`,
    `complexities`, `instances` (for each pair), `samples` (at each point of a fit), and may have the
    generator's `options`. `recipe` may have `cases`, `inject`, `faults`, `rent`, `raw`, `format` and
    `library`, as the flags of `cosym suite`. The result is as from `read_suite`, without checksums.

    Further keywords go into `recipe`.
    """

def plan_twin_suite(profile: Profile, grid: Any = None, recipe: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""Makes twins from a `profile`, and finds cases of each level of hardness in them. `grid` may have the
    `name` that instances start with, and `scales`, `hardness`, `observations`, `instances` and `backend`,
    as the flags of `cosym suite`. `recipe` is as for `plan_suite`. The result has the `manifest`, without
    checksums, and the names of the instances whose levels are `unreached`.

    Further keywords go into `recipe`.
    """

def read_suite(path: StrPath, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""Reads a suite's manifest. It has `format`, `format_version`, the `version` of cosym, `settings` (the
    recipe, the generator as `model`, and any twins as `archive`) and `instances`, each with `name`, `nodes`, `target`,
    `complexity`, `options`, `seed` and `sha256` (a map from its files to their checksums). A twin also has
    `twin`, with its `scale`, `hardness`, `observations` and `cases`.
    """

def build_suite(manifest: Any = None, earlier: StrPath | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""Writes the suite of a manifest into the output folder, and checks it against any checksums there.
    The result has the `manifest` with its checksums, `shapes` (each instance's `inputs`, `outputs`,
    `depth`, `dead_share` and `fault_coverage`), the names of those that `missed` their targets, and the
    number of reference diagnoses that are `unproven`. Those in the suite's `earlier` folder are kept;
    without it, the instances that are `diagnosed_anew` have others that are as good.

    Further keywords go into `manifest`.
    """

def suite_circuit(settings: Any = None, instance: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Model:
    r"""The circuit of one of a manifest's `instances`, given the manifest's `settings`.

    Further keywords go into `settings`.
    """

def about_suites(*, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""What holds for every suite: the `format` and `format_version` of its manifest, and `most_miss`, how
    far a circuit may be from its target.
    """

def grade_diagnoses(manifest: StrPath, answers: StrPath, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""Grades the JSON lines in the file `answers` against the suite of the file `manifest`. The result has
    the number of `cases`, the means `answered`, `consistent`, `smallest`, `exact`, `precision` and
    `recall`, and `instances`: the same for each, with its `name`.
    """

def benchmark_circuit(topology: Model, rent: SupportsFloat, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Model:
    r"""A system that is worth diagnosing, on the edges of a random topology: shallow, with inputs and
    outputs by Rent's rule with the exponent `rent`, and with few gates that never switch.
    """

def new_seed(*, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> int:
    r"""A fresh seed for `with_seed`, small enough for any reader of JSON.
    """

def with_seed(seed: SupportsIndex, work: Callable[..., Any], *, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""Calls `work` with the random stream of `seed`, so that it gives the same whatever came before.
    """

def checksum(path: StrPath, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> str:
    r"""The SHA-256 of a file, or None if there is no such file.
    """

def cosym_version(*, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> str:
    r"""The version of cosym.
    """

def read_lines(path: StrPath, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""Reads JSON lines as an array of maps, each with its line's number as `file_line`.
    """

def as_written(system: Model, extension: StrPath, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Model:
    r"""A system as other tools see it in a file with this `extension`: with the chain of gates
    `y__part1`, `y__part2` and so on wherever the format cannot hold a wide gate `y`.
    """

def is_synthesised(system: Model, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> bool:
    r"""Whether a system is a synthesised design, which only Verilog and BLIF hold as it is.
    """

def explains(system: Model, observation: Any = None, suspects: Iterable[Any] | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> bool:
    r"""Whether a system can show `observation` if the components called `suspects` output anything
    and the others work. It is None if there are too many suspects to tell.

    Further keywords go into `observation`.
    """

def read_rules(path: StrPath, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Rules:
    r"""Reads and checks a rule model: YAML, or by its extension BNGL, Kappa or SBML. A path such as
    `example:rules/sir.yaml` means a bundled one.
    """

def rules(model: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Rules:
    r"""Checks a rule model that is given as a map, with the structure of the YAML file.

    Further keywords go into `model`.
    """

def rules_map(model: Rules, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""A rule model as a map, to change and give to `rules`. `to_string` gives its YAML file.
    """

def own_time(model: Rules, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""How long a model says that it is to be simulated, or None.
    """

def names_in(model: Rules, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""The names of a model's `rules`, `observables` and `parameters`, each in the model's order.
    """

def with_parameters(model: Rules, values: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Rules:
    r"""The model with other values of its parameters: a map, or an array of `"name=value"`.

    Further keywords go into `values`.
    """

def rule_warnings(model: Rules, simulator: StrPath | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> list[Any]:
    r"""What a model's author should look at again, as sentences. Among them is which rules will be slow
    in `simulator`, or else in the usual one.
    """

def rule_pictures(model: Rules, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> list[Any]:
    r"""A picture of each rule, for a report.
    """

def simulate(model: Rules, settings: Mapping[str, Any] | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> dict[str, Any]:
    r"""Simulates a model. `settings` has `time`, and optionally `runs`, `events`, `start` (a topology),
    `samples` (a number of intervals, or an array of times), `snapshots` (times), `graph`, `trace`
    (a number of events), `each_run`, `each_series` (a number of runs), `histograms` (names),
    `leap`, `simulator`, `max_size`, `max_matches` and `max_instant`.

    The result has `until`, `runs`, `events`, `methods` (how many runs each made), `approximate` (true
    with `leap`), `observables` and `firings` (each `mean` and `sd` by
    name), `throughputs` (`value` and `error` by name), `outcomes` (each with `reason`, `runs`, `share`,
    `time` and any `broken_by`) and `seconds` (`setup` and `solve`). If asked for, it has `series`
    (`times` and `observables`), the first run's `snapshots`, final `graph` and `trace`, the
    tables `each_run` and `each_series`, and `histograms` (bins, by name). With `each_run` the observables
    have `quantiles` (5, 25, 50, 75 and 95%), and with `each_series` the series do. If a rule made the
    runs slow, `warnings` says so.

    Further keywords go into `settings`.
    """

def simulate_each(models: Iterable[Any], settings: Mapping[str, Any] | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> list[Any]:
    r"""As `simulate`, for each of an array of models, all in parallel and with the same seeds.

    Further keywords go into `settings`.
    """

def abstract_rules(model: Rules, choices: Any, settings: Mapping[str, Any] | None = None, plan: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> dict[str, Any]:
    r"""The whole of abstraction. `choices` are as for `project`, and `settings` as for `simulate`. `plan`
    may have `tolerance` and `vary` (an array of `"name=low:high"`), with either of which the fastest
    model that holds is searched for; `judged` (the observables and stop conditions that must hold),
    `effort`, `goal`, `plan` (as for `train`; the steps share its budget), `first_budget` (for the
    plain projection alone), `validation_runs`, and `rule` and `factors` (as for `sensitivity`).

    The result has the `runs` spent on training, the `tolerance`, the processor's `seconds`, any
    `break_even` (the runs that save as many), and the `steps` that were tried, with the best last.
    A step is as from `train`, with its `projection`, what it keeps (`added`), its `check` (as from
    `validate`), and perhaps a `sensitivity`. In words it has `failings` and `notes` (arrays), a
    `conclusion` on the tolerance, a `verdict` on the throughputs, any parameters that it has
    `dropped`, and `model_file`: the model's YAML, headed by those.

    Further keywords go into `settings`.
    """

def suggest_hiding(model: Rules, settings: Mapping[str, Any] | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""Where a model's events go, with `settings` as for `simulate`: the `events` of a run, whether it
    `is_cut` short, the `rules` (each with `rule`, `firings`, `share` and the types that it
    `changes`), and `suggestions` of what to `hide`, each with the `events` left, the `saving` and
    the observables that are `lost`. The last suggestion saves most.

    Further keywords go into `settings`.
    """

def project(model: Rules, choices: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Projection:
    r"""Step 1: hides node types. `choices` has `hide` (an array of types), and optionally `plain`,
    `merge`, `given_start` and `averaged` (to keep as few counts as it can).

    Further keywords go into `choices`.
    """

def projection_summary(projection: Projection, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> dict[str, Any]:
    r"""What a projection is: its untrained `model`, its `idle` rules, its `counts`, the observables
    that are `lost`, whether it is `exact` or `plain`, and its `rules`. Each has a `name`, the
    concrete rules that it `stands_for`, and whether it is `exact` and has a `factor`.
    """

def refinements(projection: Projection, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> list[Any]:
    r"""The projections that are one step finer: each has further counts of hidden nodes.
    """

def analyse(projection: Projection, settings: Mapping[str, Any] | None = None, precision: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Analysis:
    r"""Step 2: runs the concrete model, with `settings` as for `simulate`, and follows the abstract
    rules. `precision` may have `goal` and `tolerance`, which decide how many runs are made.

    Further keywords go into `settings`.
    """

def analyse_another(analysis: Analysis, projection: Projection, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Analysis:
    r"""The analysis of another projection of the same model, which reuses most of the concrete runs.
    """

def analysis_summary(analysis: Analysis, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> dict[str, Any]:
    r"""What an analysis found: the `incidence` matrix, the dependencies that are `lost` and `added`,
    the `delays`, the concrete `throughputs`, the `model` with first estimates, the parameters that
    it has `dropped`, any projected `start` graph, the concrete `runs` and how many of them are
    `reference_runs`, and the `analysis` itself.

    The matrix has `rows`, `columns`, `enabling` and `disabling`. A dependency has `cause`, `relation`
    and `affected`. Each of the delays has `rule`, `fired`, `disabled`, `fits` (each with `family`,
    `parameters` and `score`), `survival`, `chosen`, `parameter` and `is_drawn`.
    """

def dependency_network(analysis: Analysis, plan: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""Step 3: the structure of the Bayesian network, with its `rules`, `links`, `matched` and
    `is_widened`. `plan` is as for `train`.

    Further keywords go into `plan`.
    """

def network_picture(network: Any = None, title: StrPath | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Block:
    r"""A picture of such a network, for a report.

    Further keywords go into `network`.
    """

def first_estimates(analysis: Analysis, network: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> list[Any]:
    r"""The logarithms of the first estimates of the network's parameters.

    Further keywords go into `network`.
    """

def model_at(analysis: Analysis, network: Any = None, parameters: Iterable[Any] | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Rules:
    r"""The abstract model with these logarithms of the network's parameters.

    Further keywords go into `network`.
    """

def measure_point(analysis: Analysis, network: Any = None, parameters: Iterable[Any] | None = None, runs: SupportsIndex | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""A point: the `deviations` of the throughputs in so many `runs` at these `parameters`, and their
    standard `errors`.

    Further keywords go into `network`.
    """

def sweep_around(analysis: Analysis, network: Any = None, centre: Iterable[Any] | None = None, points: SupportsIndex | None = None, runs: SupportsIndex | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""Step 4: so many points around the parameters `centre`, each of so many runs, in parallel. Each is as
    from `measure_point`.

    Further keywords go into `network`.
    """

def learn_network(network: Any, sweeps: Any, centre: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""Step 4: the linear Gaussian network that an array of sweeps gives around the point `centre`.
    It has `names`, and `variables` with `parents`, `weights`, `intercept` and `variance`.

    Further keywords go into `centre`.
    """

def infer_parameters(analysis: Analysis, network: Any, learnt: Any = None, step: SupportsFloat | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> list[Any]:
    r"""Step 5: the most likely parameters given the concrete throughputs, none of which moves by more
    than `step`.

    Further keywords go into `learnt`.
    """

def train(analysis: Analysis, plan: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> dict[str, Any]:
    r"""Steps 3 to 5, round by round. `plan` may have `budget` (of runs), `matched` (observables and stop
    conditions), `narrow`, `from` and `backend`. The result has the trained `model`, the `analysis`, the
    `network`, the `rounds`, the number of the `best`, the `runs` spent and the `ending`. A round
    has its `point`, its `error`, the `noise` in that, and the `runs` so far.

    Further keywords go into `plan`.
    """

def compare_runs(candidate: Mapping[str, Any] | None = None, runs: SupportsIndex | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""Compares so many runs of an abstract model with the concrete runs of its analysis. `candidate` is
    a map with `analysis` and `model`, as from `train`; the result is as from `validate`.

    Further keywords go into `candidate`.
    """

def validate(candidates: Iterable[Any], runs: SupportsIndex | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""Step 6: compares each of an array of such maps with the concrete model, on fresh seeds. A result
    has the `verdict` (`holds`, `fails` or `undetermined`), the `bound` on all errors, the largest
    `proven_error`, the `weakest` finding, `throughputs`, `figures` and `courses` (each with `name`,
    `times` and `points`), `mean_error`, `rms_error`, `worst_error`, `m`, `figure_error`,
    and for both models the `runs`, and the `events` and `seconds` of one. A throughput or figure has
    `name`, `is_outcome`, `concrete` and `abstracted` (each a `value` with its `error`), `error`,
    `interval` and `is_wrong`.
    """

def sensitivity(candidates: Iterable[Any], factors: Iterable[Any], rule: StrPath | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""Step 6: for each of an array of such maps, the `curves` of both models as one rule's rate, or its
    mean delay, is multiplied by `factors`. By default it is the rule that fires most. A result has
    `rule`, `factors` and `curves`, each with a `name` and as its `value` a figure for each factor.
    """

def par_map(items: Iterable[Any], task: Callable[..., Any], label: StrPath | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> list[Any]:
    r"""Calls `task` on each of `items`, an array or a range, on all threads, and returns the results
    in order. Each call has its own random stream, and cannot change the variables that it
    captures, so the results do not depend on `--jobs`. `label` names the progress bar.

    The calls are the tasks that are stored for resuming, and that `--on slurm` shares out.
    """

def random(*, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> float:
    r"""A random number from 0 up to 1.
    """

def random_below(end: SupportsIndex, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> int:
    r"""A random integer from 0 up to, but not including, `end`.
    """

def choose(items: Iterable[Any], *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""One of `items`, at random.
    """

def shuffled(items: Iterable[Any], *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> list[Any]:
    r"""`items` in a random order.
    """

def spaced(first: SupportsFloat, last: SupportsFloat, count: SupportsIndex, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> list[Any]:
    r"""`count` evenly spaced numbers from `first` to `last`.
    """

def summary(values: Iterable[Any], *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""The `count`, `mean` and `sd` of an array of numbers. Any None is left out.
    """

def rounded(number: SupportsFloat, digits: SupportsIndex | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> str:
    r"""A number as text for people, with `digits` significant digits: by default 4.
    """

def table(rows: Any = None, columns: Iterable[Any] | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Block:
    r"""A table, to `print`, `write` or put in a `report`. `rows` is an array of maps, with `columns`
    as the keys to show; or an array of arrays, with `columns` as their titles; or one map, which
    gives a row for each value in it. Without `columns`, a map's keys are in alphabetical order.

    Further keywords go into `rows`.
    """

def rows(table: Any, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""The contents of a table: an array with a map for each row, from the columns' titles to its cells.
    """

def plot(settings: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Block:
    r"""A plot. `settings` has `title`, the axis labels `x` and `y`, `series`, and optionally `log_x`,
    `log_y`, `categories` (names for x = 0, 1, ..), `marks` and `caption`.

    A series has `y`, and optionally `x` (by default 0, 1, ..), `name`, `low` and `high` (a band
    or error bars), `dashed`, `colour` (a number), and `style`: `"line"`, `"points"`, `"both"`,
    `"steps"` or `"bars"`. A mark has a `name`, and `x` or `y` for a line across the plot.

    Further keywords go into `settings`.
    """

def heatmap(settings: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Block:
    r"""A heat map. `settings` has `title`, `values` (an array of rows), the axis labels `x` and `y`,
    and optionally the names `rows` and `columns`, and `caption`.

    Further keywords go into `settings`.
    """

def draw(model: Model, settings: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Block:
    r"""A drawing of a model's graph. `settings` may have `title`, `caption`, `groups` (an array of
    maps with a `name` and the `nodes` to highlight), `values` (a map from nodes to numbers, shown
    as colour) and `values_name`.

    Further keywords go into `settings`.
    """

def heading(text: StrPath, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Block:
    r"""A heading, for a report.
    """

def warning(text: StrPath, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Block:
    r"""A paragraph that stands out, for what the reader of a report must not miss.
    """

def code(text: StrPath, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Block:
    r"""Text that a report shows as it is, in a fixed-width font.
    """

def report(title: StrPath, contents: Any, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> None:
    r"""Writes `report.html` in the output folder: one file that needs no other. `contents` is an
    array of blocks, strings (paragraphs) and further such arrays; None is left out.
    """

def note(text: StrPath, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> None:
    r"""Tells the user something on standard error, also under `--json`, which silences `print`.
    """

def equip(topology: Model, library: StrPath, settings: Any = None, like: Model | None = None, *, seed: int | None = None, jobs: int | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Model:
    r"""A plant on a topology, whose components the solver chooses from the library and sizes.
    `library` is a name or a YAML file; `--library` takes its place. `settings` may have `solver`
    and `options`, and `like` is a plant to resemble.

    Further keywords go into `settings`.
    """

def sites(plant: Model, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""A map for each node and edge of a plant: its `name`, `on` (`"nodes"` or `"edges"`), its
    `component` with its `roles`, the values of its `parameters`, the `faults` that it can have,
    and for an edge the nodes `from` and `to`.
    """

def parameter_values(plant: Model, parameter: StrPath, on: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""The value of a parameter at each site that has it, by name. `on` is `"nodes"` or `"edges"`.

    Further keywords go into `on`.
    """

def with_values(plant: Model, parameter: StrPath, values: Any, on: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Model:
    r"""The plant with new values of a parameter, from a map by the names of sites. `on` is `"nodes"`
    or `"edges"`.

    Further keywords go into `on`.
    """

def with_fault(plant: Model, fault: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Model:
    r"""The plant with a fault of its library: a map with `fault` (its kind), `at` (a site) and
    optionally `size`, which is otherwise drawn.

    Further keywords go into `fault`.
    """

def solve(plant: Model, settings: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""Solves any plant. `settings` may have `nodes` and `edges` (the quantities to measure there; by
    default, all that the solver declares), `times`, `noise`, `solver` and `options`. The result has
    `nodes` and `edges`, each a map by quantity and then by site, in the solver's units; with
    `times`, each value is an array. It also has `totals`, `warnings`, and the nodes that are
    `cut_off` or `oscillating`.

    Further keywords go into `settings`.
    """

def study(plant: Model, settings: Mapping[str, Any] | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Study:
    r"""Places sensors on a plant. `settings` may have `quantity` (what they read), `on` (`"nodes"` or
    `"edges"`), `sensor_noise`, `sensors` (how many) or `sensors_at` (sites), `meters`, `hours`,
    `step` (seconds), `faults` (names), `solver`, `options`, and more that `docs/plants.md` lists.
    The solver may declare defaults for all of them.

    Further keywords go into `settings`.
    """

def sensors(study: Study, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> list[Any]:
    r"""The names of the sites that have a sensor.
    """

def study_warnings(study: Study, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""What the solver warns of in a scenario without faults: maps with a `kind` and a `message`.
    """

def read_scenarios(study: Study, path: StrPath, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""Reads scenarios, as `draw_scenarios` gives them, from a YAML or JSON file, and checks them
    against the study.
    """

def draw_scenarios(study: Study, count: SupportsIndex, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""Random scenarios. Each is an array of faults, and a fault is a map with `fault` (its kind), `at`,
    and optionally `size`, and the hours `start` and `end`. Every tenth scenario has no fault.
    """

def record(study: Study, scenarios: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Recordings:
    r"""Simulates scenarios, with the noise of the solver and of the sensors.

    Further keywords go into `scenarios`.
    """

def readings(recordings: Recordings, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Block:
    r"""A table with a row for each `scenario` and `hour`: the faults that are there (`fault`, `at`), and
    the readings in the study's units. A steady state has no `hour`.
    """

def consequences(recordings: Recordings, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""For each scenario a map: its `faults`, the nodes that were `cut_off`, the solver's `warnings`,
    any `failure`, and each of the solver's totals in the study's units.
    """

def fault_locator(study: Study, candidates: SupportsIndex | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Locator:
    r"""Learns what each fault does to the sensors, from runs of its own, with the likeliest kind of
    fault in at most `candidates` places.
    """

def locate(locator: Locator, recordings: Recordings, settings: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""Diagnoses each scenario through a Bayesian network. `settings` may have `backend` and `options`.
    The result has the locator's `runs` and `candidates`, `verdicts` and `scores`. A verdict has
    `fault`, `probability`, `at`, `suspects`, `nearest` and `backend`. The scores are the shares
    `detected`, `false_alarms` and `kind_accuracy`, the number of `cases`, and for each of `bayesian`,
    `baseline`, `baseline_angle` and `chance` a map with `exact`, `top_5`, `nearby`, `mean_distance`
    and `distances`. The solver may declare other names for `cases` and `nearby`.

    Further keywords go into `settings`.
    """

def diagnosis_model(locator: Locator, recordings: Recordings | None = None, scenario: SupportsIndex | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Model:
    r"""The locator's Bayesian network, with the variables `fault`, `place` and `size`. Given recordings
    and the number of a scenario, from 1, it also has `readings`; the evidence is that this is `seen`.
    """

def water_network(junctions: SupportsIndex, generator: Any = None, solver: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Model:
    r"""A water network of this many junctions, with its reservoirs and tanks, on a topology from
    a generator. `generator` may have `generator` (its name) and `options`. `solver` may have `solver`
    and `options`, which are those of the design, such as `tanks` and `units`.

    A `study` of any water network has pressure sensors, with `sensor_noise` in metres, and takes
    `demand_noise` (a share). Its tables are in the file's units. Its `consequences` have the mean
    `emitted` flow and `lost_supply`, and the `lowest_pressure`. The scores of `locate` have `leaks`
    and `within_300_m` in place of `cases` and `nearby`.

    Further keywords go into `solver`.
    """

def hydraulics(network: Model, quantity: StrPath, settings: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Block:
    r"""Solves a water network, and gives a table of `quantity` in the file's units: `"head"`,
    `"pressure"`, `"outflow"` or `"demand"` of each node, or `"flow"` in each link. `settings` may have `hours`
    (an array; by default only time 0 is solved), `solver` and its `options`. A head or pressure that
    means nothing is None. The solver's warnings go to standard error.

    Further keywords go into `settings`.
    """

def pressures(network: Model, settings: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""The pressure in metres at each junction, by name, at time 0 or the last of the `hours` in
    `settings`, which are those of `hydraulics`.

    Further keywords go into `settings`.
    """

def check_hydraulics(network: Model, settings: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""Solves a water network, with the `settings` of `hydraulics`. The result has the `pressures`,
    as that function gives them, and the solver's `warnings`: maps with a `kind` and a `message`.

    Further keywords go into `settings`.
    """

def leak_sweep(network: Model, size: SupportsFloat, sensors: Iterable[Any], settings: Any = None, parameter: StrPath | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Block:
    r"""Puts a leak at each junction in turn, and gives a table of the pressures at the junctions named
    in `sensors`. The leak adds `size` to the junction's `parameter`: `"emitter"` (the default) or
    `"demand"`. All is in the file's units, and `settings` are those of `hydraulics`.

    Further keywords go into `settings`.
    """

def suction(study: Study, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""If even without a fault some demand is met only at negative pressure: a map with the worst
    junction (`at`), the `hour` and the `pressure` in metres.
    """

def compare_hydraulics(original: Model, twin: Model, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""How alike two water networks run, over the first day of the `original`'s duration. The result has
    the Kolmogorov-Smirnov `distances` of `pressure`, `velocity` and `diameter`. For the `original` and
    the `twin` it has the quantiles of those in metres and seconds, the total `demand` in each hour,
    and the numbers of `pumps`, `valves` and `controls`. It is None unless both can be solved.
    """

def ageing_graph(network: Model, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Model:
    r"""A start graph for a rule model that ages a network, such as `example:water/ageing.yaml`.
    """

def aged_scenario(study: Study, snapshot: Model, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""The scenario that a snapshot of such a model stands for, as `draw_scenarios` gives them.
    """

def write_leak_data(network: Model, folder: StrPath, settings: Mapping[str, Any] | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""Simulates a data set of leaks, and writes `readings.csv` and `leak_flows.csv` into `folder`.
    `settings` are the flags in `docs/leaks.md`, such as `days`, `step` and `leaks`; `options` among
    them are the solver's, and `table` says how `leak_file` is written. The result has the real
    `network`, the tables `leaks` and `sensors`, the number of `rows`, the `files` and the `warnings`.

    Further keywords go into `settings`.
    """

def find_leaks(network: Model, path: StrPath, settings: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""Finds leaks in a table of readings. `settings` may have `start`, the timestamp of the network's
    time 0, and `table`, the options for reading. The result has `leaks`, the surest first, each with
    `at`, `start_hour`, `end_hour`, `start`, `end`, `flow`, `evidence`, `probability` and `suspects`.
    It also has `sensors`, `hours`, `warnings`, and the `trend` of the pressures against the model.

    Further keywords go into `settings`.
    """

def score_leaks(network: Model, folder: StrPath, path: StrPath, prices: Any = None, table: Mapping[str, Any] | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""Grades the alarms in the table at `path` against the data set in `folder`, whose model is
    `network`. `prices` may have `within`, `water_price` and `crew_cost`, and `table` has the options for
    reading. The result has `leaks`, `hits`, `hits_within_a_day`, `recall`, `false_alarms`,
    `false_alarms_a_month`, `mean_distance`, `mean_delay`, `economic_score`, `perfect_score` and `alarms`.

    Further keywords go into `table`.
    """

def place_sensors(network: Model, count: SupportsIndex, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> list[Any]:
    r"""The junctions at which this many pressure sensors best tell leaks apart.
    """

def gene_network(model: Model, settings: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Model:
    r"""A gene network with kinetics, which starts at its wild type. A bare topology gets random
    kinetics, redrawn until the wild type is stable; a model that has kinetics keeps them, and may
    oscillate. `settings` may have `solver` and its `options`; the genes that are `on` at the start of the
    search for the wild type; `inputs`, true or false, to hold all genes without regulators on or off;
    and `held`, a map from genes to true or false.

    Further keywords go into `settings`.
    """

def subnetwork(network: Model, genes: SupportsIndex, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Model:
    r"""A connected piece of a real gene network, with this many genes and all the edges among them.
    """

def protocol(network: Model, plan: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Protocol:
    r"""Decides the runs of an experiment. `plan` may have a `fault` of the library; the `genes` that get
    it (`"each"`, `"expressed"`, `"pairs"`, `"third"`, `"all"`, or an array of names for each run); the number
    of `runs`; and for time series the `times`, and how long the fault `lasts`.

    Further keywords go into `plan`.
    """

def perturbed_genes(protocol: Protocol, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""For each run of a protocol, the numbers of the genes that it perturbs, from 0.
    """

def perturbations(network: Model, protocol: Protocol, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Expression:
    r"""The size of each gene's fault in each run of a protocol, to write like expression data.
    """

def express(network: Model, protocol: Protocol, settings: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Expression:
    r"""Carries out a protocol, and gives the mRNA levels. `settings` may have `noisy` for molecular noise,
    and `solver` and its `options`.

    Further keywords go into `settings`.
    """

def microarray(data: Expression, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Expression:
    r"""Expression data as a microarray would read them.
    """

def sequence_cells(data: Expression, settings: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Expression:
    r"""Single-cell counts, with a cell for each row. `settings` may have `depth`, `depth_spread`,
    `dropout`, `dropout_shape`, `outliers` and `outlier_factor`.

    Further keywords go into `settings`.
    """

def largest_level(data: Expression, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> float:
    r"""The largest value in expression data.
    """

def oscillations(data: Expression, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""The runs that have no steady state, each as a map with its `row`, from 1, and the `genes` that oscillate.
    """

def levels(data: Expression, rows: Iterable[Any] | None = None, genes: Iterable[Any] | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""Expression data as an array of rows. `rows` and `genes` pick some, by their numbers from 0.
    """

def level_matrix(data: Expression, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Matrix:
    r"""Expression data as one block of numbers under the genes' names, which Python takes over as an array.
    """

def write_expression(data: Expression, path: StrPath, unit: SupportsFloat | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> str:
    r"""Writes expression data in the layout of DREAM4, divided by `unit`, and returns the path.
    """

def write_gold_standard(network: Model, path: StrPath, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> str:
    r"""Writes a DREAM gold standard, which lists the pairs that are no edge too, and returns the path.
    """

def directed_degrees(network: Model, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""The numbers of each node's `sources` and `targets`, and the share of the nodes that have each number,
    as `source_shares` and `target_shares`.
    """

def identify_knockouts(network: Model, data: Expression, settings: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""Finds the gene that is knocked out in each row of steady states, through an unrolled Bayesian network.
    `settings` may have `measured` (the share of the genes that are looked at), `backend` and its `options`.
    The result has the names of those `measured`, the unrolled `network`, and `findings`: for each row the
    `suspects` with their probabilities, and the gene with the `largest_drop`.

    Further keywords go into `settings`.
    """

def molecular_model(network: Model, molecules: SupportsFloat, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""A rule model, as a map for `rules`, in which each molecule is made and lost singly. A level of 1 is
    `molecules` of them.
    """

def score_edges(truth: Model, prediction: Model, rank: Any = None, candidates: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""Grades a predicted edge list against the true network: `auroc`, `aupr`, `auprc`, `aupr_by_chance`,
    `early_precision` and `early_precision_ratio`; those two also for `activating` and `repressing` edges;
    `sign_accuracy`; the numbers of true `edges`, of `candidates` and of `predicted` pairs; and the points of their
    `curve` as [false positive rate, recall, precision]. `rank` is `"weight"`, `"magnitude"`,
    `"ascending"`, `"descending"` or `"order"`. Read the prediction with `{"values": "confidence"}`.
    `candidates` limits the pairs that are graded: `"regulators"` to those from the true regulators, an array of
    names to those from these genes, and a model to its edges.

    Further keywords go into `rank`.
    """

def single_cells(network: Model, settings: Any = None, like: CountMatrix | None = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""Simulates and sequences single cells of a network from `gene_network`. The result has the `counts`, as
    expression data with a row for each cell and a column for each gene; the names of the `genes`; and the
    table `cells`, with a row for each cell in the same order. Its columns are `cell` (the id) and `cell_type`;
    on a path also `pseudotime` and `branch`; in a screen also `guide`, `target` and `knockdown`.

    `settings` may have the numbers of `cells` and of `types`; a `trajectory` (`"linear"`, `"branching"` or
    `"cyclic"`); the `variation` within a type; the `time` for which a cell is simulated; a `screen`, with
    `targets` (a number or names), `guides`, `controls`, `knockdown` and `escape`; `sequencing`, as for
    `sequence_cells`; and `solver` and its `options`. With counts from `read_counts` as `like`, the
    technical noise is fitted to those, in place of `sequencing`.

    Further keywords go into `settings`.
    """

def read_counts(path: StrPath, rows: Any = None, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None, **keywords: Any) -> Any:
    r"""Reads real counts from a folder of 10x Genomics, a Matrix Market file or a table. `rows` is `"genes"` or
    `"cells"`, for a table whose names do not tell. The result has the `matrix`, and the numbers of
    `cells` and `genes` that have any count.

    Further keywords go into `rows`.
    """

def compare_counts(counts: Expression, real: CountMatrix, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""Compares simulated counts with as many genes of a real matrix. Each of `depths`, `cell_zeros`,
    `gene_means`, `gene_zeros` and `dispersions` has the Kolmogorov-Smirnov `distance`, and quantiles of the
    `real` and the `simulated` values. `real_cells` is as from `embed_cells`.
    """

def embed_cells(counts: Expression, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> Any:
    r"""The first two principal components, `x` and `y`, of up to 1,000 `cells`, which are numbered from 0.
    """

def write_10x(counts: Expression, cells: Block, folder: StrPath, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> list[Any]:
    r"""Writes the `counts` and `cells` of `single_cells` as a Matrix Market folder of 10x Genomics, and
    returns the paths.
    """

def write_beeline(counts: Expression, cells: Block, folder: StrPath, *, seed: int | None = None, jobs: int | None = None, library: StrPath | None = None, out: StrPath | None = None, limit: Mapping[str, int] | None = None) -> list[Any]:
    r"""Writes the `counts` and `cells` of `single_cells`, and their network, as BEELINE's files, and
    returns the paths.
    """

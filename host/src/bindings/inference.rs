//! Inference and diagnosis.

mod answers;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use cosym_core::bayes::Query;
use cosym_core::solver::Site;
use cosym_core::{BayesNet, Document, Options, files};
use cosym_studies::diagnosis::{self, Diagnosable, Diagnosed, Observations, Problem};
use cosym_studies::{evidence, samples};
use itertools::Itertools;
use rhai::{Dynamic, Map};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Data, FromScript, script_functions, script_types};
use crate::report::Block;
use answers::{Evidence, Subject};

script_types!(
    Evidence => "Evidence": |evidence| format!("{} case(s) of evidence", evidence.cases.len()),
    Observations => "Observations": |seen| format!("{} observation(s)", seen.records().len()),
);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct InferSettings {
    targets: Option<Vec<String>>,
    mpe: bool,
    backend: Option<String>,
    options: Options,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SampleSettings {
    backend: Option<String>,
    options: Options,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ReadSettings {
    circuit: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct InjectSettings {
    count: Option<usize>,
    circuit: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ObserveSettings {
    inputs: serde_json::Map<String, Value>,
    modes: std::collections::BTreeMap<String, String>,
    circuit: Option<String>,
}

#[derive(Serialize)]
struct Described {
    name: String,
    states: Vec<String>,
    parents: Vec<String>,
}

/// Takes observations in any of the forms that scripts may give.
fn observations_of(model: &Document, value: Dynamic) -> Result<Observations> {
    if let Some(read) = value.clone().try_cast::<Observations>() {
        let model = Diagnosable::of(model, read.circuit().map(str::to_owned))?;
        return read.of_model(model);
    }
    let listed: Vec<Data<_>> =
        if value.is_array() { Vec::from_script(value)? } else { vec![Data::from_script(value)?] };
    Observations::listed(Diagnosable::of(model, None)?, listed.into_iter().map(|it| it.0).collect())
}

script_functions!(
    /// Inference on a Bayesian network, or on that of a system. `evidence` is a map from variables to
    /// states, text such as `"a=x,b=y"`, or what `read_evidence` gives.
    ///
    /// `settings` may have `targets` (by default every unobserved variable), `mpe`, `backend` (by
    /// default an exact one) and its `options`. The result has `log10_probability_of_evidence`,
    /// `marginals`, `evidence`, `backend`, `exact` and `details`; with `mpe` also `mpe` and
    /// `log10_mpe_joint`; from sampling also `standard_errors` and `log10_standard_error`.
    fn infer(
        call: &Call,
        model: Document,
        evidence: Option<Dynamic>,
        settings: Option<Data<InferSettings>>,
    ) -> Result<Dynamic> {
        let answers = infer_each(call, model, evidence.unwrap_or_default(), settings)?;
        answers
            .into_iter()
            .exactly_one()
            .ok()
            .context("for several cases of evidence, use `infer_each`")
    }

    /// As `infer`, for an array of cases of evidence or a file of them, which share one compilation.
    /// It gives an array.
    fn infer_each(
        call: &Call,
        model: Document,
        evidence: Dynamic,
        settings: Option<Data<InferSettings>>,
    ) -> Result<Vec<Dynamic>> {
        let InferSettings { targets, mpe, backend, options } = settings.unwrap_or_default().0;
        let subject = Subject::new(&model)?;
        let (network, evidence) = (&*subject.network, subject.evidence(evidence)?);
        let targets =
            targets.map(|names| names.iter().map(|name| network.require(name.trim())).collect());
        let targets: Option<Vec<u32>> = targets.transpose()?;
        let query = |case: &evidence::Evidence| {
            let mut query = Query { mpe, ..Query::all_marginals(network, case.clone()) };
            query.targets.retain(|&target| (target as usize) < subject.visible);
            Query { targets: targets.clone().unwrap_or(query.targets), ..query }
        };
        let (queries, backends) =
            (evidence.cases.iter().map(query).collect_vec(), &call.job.registry.backends);
        let (name, answers) =
            (backends.infer(backend.as_deref(), network, &queries, &options, call.seed()))
                .map_err(|error| answers::name_the_case(error, queries.len()))?;
        let is_exact = backends.get(name)?.plugin.abilities().exact;
        let shown =
            |(query, answer)| Dynamic::from_map(subject.show(query, answer, name, is_exact));
        Ok(queries.iter().zip(&answers).map(shown).collect())
    }

    /// Evidence for `infer` or `infer_each`, from text such as `"a=x,b=y"` or from a file: JSON with a
    /// map or an object with an `evidence` map, a list or lines of those, or UAI's `.evid`.
    fn read_evidence(call: &Call, model: Document, text_or_path: String) -> Result<Evidence> {
        let network = Subject::new(&model)?.network;
        let is_text = text_or_path.trim().is_empty() || text_or_path.contains('=');
        let cases = if is_text && !Path::new(&text_or_path).is_file() {
            vec![evidence::parse(&network, &text_or_path)?]
        } else {
            let source =
                call.job.load(&text_or_path).context("evidence is `a=x,b=y`, or a file")?;
            evidence::read(&network, &source)?
        };
        Ok(Evidence { network, cases: cases.into() })
    }

    /// The text of a UAI `.evid` file, to go with the model written as `.uai`.
    fn uai_evidence(_: &Call, network: Arc<BayesNet>, evidence: Dynamic) -> Result<String> {
        let subject = Subject::new(&Document::Network(network))?;
        Ok(evidence::to_uai(&subject.evidence(evidence)?.cases))
    }

    /// A table of the marginals in a result of `infer`, in the model's order: one row for each state
    /// of the first `most` variables, or of all.
    fn marginal_table(
        _: &Call,
        model: Document,
        answer: Map,
        most: Option<usize>,
    ) -> Result<Block> {
        Subject::new(&model)?.table(&answer, most.unwrap_or(usize::MAX)).map(Block::Table)
    }

    /// What inference without evidence would cost, though none is done: for the junction tree,
    /// `total_table`, `largest_table` and `width`. `settings` may have `backend` and `options`.
    fn inference_cost(
        call: &Call,
        network: Arc<BayesNet>,
        settings: Option<Data<InferSettings>>,
    ) -> Result<Map> {
        let (InferSettings { backend, options, .. }, seed) =
            (settings.unwrap_or_default().0, call.seed());
        let (_, details) = call.job.registry.backends.attempt(
            backend.as_deref(),
            &options,
            |abilities| abilities.networks.then_some(0),
            |backend| {
                backend.with_options(&options, |it, options| it.plan(&network, options, seed))
            },
        )?;
        Ok(answers::details(&details).cast())
    }

    /// The variables of a network, or of that of a system, as maps with `name`, `states` and `parents`.
    fn variables(_: &Call, network: Arc<BayesNet>) -> Result<Data<Vec<Described>>> {
        let describe = |(name, variable): (&str, &cosym_core::bayes::Variable)| Described {
            name: name.to_owned(),
            states: variable.states.iter().map(str::to_owned).collect(),
            parents: variable
                .parents
                .iter()
                .map(|&parent| network.names()[parent].to_owned())
                .collect(),
        };
        Ok(Data(network.names().iter().zip(network.variables()).map(describe).collect()))
    }

    /// Draws `count` joint states of a network, or of that of a system, and writes them to `path` as
    /// `.csv` or `.tsv`: a column for each variable. It gives `counts`, how often each state came up.
    /// `settings` may have `backend`.
    fn write_samples(
        call: &Call,
        model: Document,
        count: usize,
        path: String,
        settings: Option<Dynamic>,
    ) -> Result<Map> {
        let SampleSettings { backend, options } = match settings {
            None => SampleSettings::default(),
            Some(name) if name.is_string() => {
                SampleSettings { backend: Some(name.to_string()), options: Options::default() }
            }
            Some(settings) => Data::from_script(settings)?.0,
        };
        ensure!(options.0.is_empty(), "no backend has options for drawing samples");
        let subject = Subject::new(&model)?;
        let separator = match files::extension(path.as_ref()).as_str() {
            "csv" => b',',
            "tsv" => b'\t',
            _ => bail!("samples are written as .csv or .tsv, which {path} is not"),
        };
        let (network, backends) = (&*subject.network, &call.job.registry.backends);
        let draw = |rows, seed| backends.sample(backend.as_deref(), network, rows, seed);
        let (mut counts, seed) = (Vec::new(), call.seed());
        call.job.output.save(path.as_ref(), |out| {
            counts = samples::write((network, subject.visible), count, draw, seed, separator, out)?;
            Ok(())
        })?;
        let counts = subject.by_state((0..).zip(counts.iter().map(Vec::as_slice)));
        Ok(Map::from([("counts".into(), counts)]))
    }

    /// Reads observations of a system from JSON lines, each with the maps `inputs` and `outputs` from
    /// wires to values. Lines whose `circuit` names another system are skipped. A plant has no name of
    /// its own, and takes that in `settings.circuit`.
    fn read_observations(
        call: &Call,
        system: Document,
        path: String,
        settings: Option<Data<ReadSettings>>,
    ) -> Result<Observations> {
        let model = Diagnosable::of(&system, settings.unwrap_or_default().0.circuit)?;
        Observations::read(model, &call.job.load(&path)?)
    }

    /// Draws `settings.count` faults (by default 1) and random inputs, until the faults show at an
    /// output. It gives an observation: `circuit`, `inputs` and `outputs`, and as its ground truth
    /// `injected` (the faulty components) and `modes` (a map from them to their faults). The `circuit`
    /// of a plant is `settings.circuit`, if there is one.
    fn inject(
        call: &Call,
        system: Document,
        settings: Option<Data<InjectSettings>>,
    ) -> Result<Data<Value>> {
        let InjectSettings { count, circuit } = settings.unwrap_or_default().0;
        Diagnosable::of(&system, circuit)?.inject(count.unwrap_or(1), call.seed()).map(Data)
    }

    /// As `inject`, for a netlist over so many clock `ticks` from reset. It gives an observation for each
    /// tick. Flip-flops can be faulty, and are not observed.
    fn inject_sequence(
        call: &Call,
        system: Document,
        ticks: usize,
        settings: Option<Data<InjectSettings>>,
    ) -> Result<Data<Vec<Value>>> {
        let InjectSettings { count, circuit } = settings.unwrap_or_default().0;
        let model = Diagnosable::of(&system, circuit)?;
        model.inject_sequence(count.unwrap_or(1), ticks, call.seed()).map(Data)
    }

    /// Simulates a system, and gives an observation as `inject` does. `settings` may have `modes`, a
    /// map from components to their faults, a plant's `circuit`, and `inputs`; an input that is left
    /// out is random.
    fn observe(
        call: &Call,
        system: Document,
        settings: Option<Data<ObserveSettings>>,
    ) -> Result<Data<Value>> {
        let ObserveSettings { inputs, modes, circuit } = settings.unwrap_or_default().0;
        Diagnosable::of(&system, circuit)?.observe(inputs, &modes, call.seed()).map(Data)
    }

    /// Diagnoses a netlist, or a plant with discrete ports, under its fault model (see `with_faults`).
    /// `observations` is one, an array of them, or what `read_observations` gives.
    ///
    /// `settings` may have `best` (how many diagnoses), `probabilities`, `together` (all observations
    /// are of the same faults), `sequence` (they are clock ticks from reset), `groups`, `advise`,
    /// `backend` and its `options`. The result has `backend` and `results`. Each of those has
    /// `diagnosis`, `modes`, `log10_prior`, `optimal` and `backend`, and where they apply
    /// `minimum_cardinality`, `lower_bound`, `faults`, `diagnoses`, `probabilities`, `groups`, `advice`,
    /// `line` and `injected`.
    fn diagnose(
        call: &Call,
        system: Document,
        observations: Dynamic,
        settings: Option<Data<diagnosis::Settings>>,
    ) -> Result<Data<Diagnosed>> {
        let (seen, settings) =
            (observations_of(&system, observations)?, settings.unwrap_or_default().0);
        seen.diagnose(&call.job.registry, &settings, call.seed()).map(Data)
    }

    /// The problems that `diagnose` would solve, for other solvers: maps with `line`, `extension`
    /// (`"wcnf"`) and `text`.
    fn diagnosis_problems(
        call: &Call,
        system: Document,
        observations: Dynamic,
        settings: Option<Data<diagnosis::Settings>>,
    ) -> Result<Data<Vec<Problem>>> {
        let seen = observations_of(&system, observations)?;
        seen.problems(&call.job.registry, &settings.unwrap_or_default().0).map(Data)
    }

    /// A map from each component that sits on an edge, as a diagnosis calls it, to the names of the
    /// edge's two ends. Only a plant has any.
    fn edge_components(_: &Call, model: Document) -> Result<Data<serde_json::Map<String, Value>>> {
        let Document::Plant(plant) = model else { return Ok(Data::default()) };
        let names = diagnosis::component_names(&plant);
        let entry = |(site, name): (Site, &str)| {
            let Site::Edge(edge) = site else { return None };
            let ends = plant.topology.edges[edge as usize].map(|node| plant.topology.name(node));
            Some((name.to_owned(), Value::from_iter(ends)))
        };
        Ok(Data(plant.sites().zip(names.iter()).filter_map(entry).collect()))
    }
);

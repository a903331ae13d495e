//! Inference and diagnosis.

mod answers;
mod findings;
mod samples;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, ensure};
use cosym_core::bayes::Query;
use cosym_core::diagnosis::Observation;
use cosym_core::{BayesNet, Document, Options, System};
use cosym_studies::evidence;
use itertools::Itertools;
use rhai::{Dynamic, Map};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Data, script_functions, script_types};
use crate::report::Block;
use answers::{Evidence, Subject};
use findings::{Diagnosed, Observations, Problem};

script_types!(
    Evidence => "Evidence": |evidence| format!("{} case(s) of evidence", evidence.cases.len()),
    Observations => "Observations": |seen| format!("{} observation(s)", seen.records.len()),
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
struct DiagnoseSettings {
    best: Option<usize>,
    probabilities: bool,
    together: bool,
    backend: Option<String>,
    options: Options,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct InjectSettings {
    count: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ObserveSettings {
    inputs: serde_json::Map<String, Value>,
    modes: std::collections::BTreeMap<String, String>,
}

#[derive(Serialize)]
struct Described {
    name: String,
    states: Vec<String>,
    parents: Vec<String>,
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
    fn write_samples(
        call: &Call,
        model: Document,
        count: usize,
        path: String,
        backend: Option<String>,
    ) -> Result<Map> {
        samples::write(call, &Subject::new(&model)?, count, path.as_ref(), backend.as_deref())
    }

    /// Reads observations of a system from JSON lines, each with the maps `inputs` and `outputs` from
    /// wires to values. Lines whose `circuit` names another system are skipped.
    fn read_observations(call: &Call, system: Arc<System>, path: String) -> Result<Observations> {
        let records =
            cosym_studies::observations::read_observations(&call.job.load(&path)?, &system)?.into();
        Ok(Observations { system, file: Some(path), records })
    }

    /// Draws `settings.count` faults (by default 1) and random inputs, until the faults show at an
    /// output. It gives an observation: `circuit`, `inputs` and `outputs`, and as its ground truth
    /// `injected` (the faulty components) and `modes` (a map from them to their faults).
    fn inject(
        call: &Call,
        system: Arc<System>,
        settings: Option<Data<InjectSettings>>,
    ) -> Result<Data<Value>> {
        let count = settings.unwrap_or_default().0.count.unwrap_or(1);
        let scenario = cosym_logic::inject(&system, count, 1, call.seed())?;
        Ok(Data(findings::show_observation(&system, &scenario.observations[0], &scenario.injected)))
    }

    /// Simulates a system, and gives an observation as `inject` does. `settings` may have `modes`, a
    /// map from components to their faults, and `inputs`; an input that is left out is random.
    fn observe(
        call: &Call,
        system: Arc<System>,
        settings: Option<Data<ObserveSettings>>,
    ) -> Result<Data<Value>> {
        let ObserveSettings { inputs, modes } = settings.unwrap_or_default().0;
        let fields = [("inputs", inputs), ("outputs", Default::default())];
        let fields =
            fields.into_iter().map(|(key, wires)| (key.to_owned(), wires.into())).collect();
        let given = cosym_studies::observations::from_fields(&system, &fields)?;
        if let Some((node, _)) = given.0.iter().find(|(node, _)| system.component(*node).is_some())
        {
            anyhow::bail!("`{}` is no input", &system.names[*node]);
        }
        let faults = findings::failures(&system, &modes)?;
        let wires = cosym_logic::simulate(&system, &given, &faults, call.seed());
        let seen =
            cosym_logic::observable(&system).into_iter().map(|node| (node, wires[node as usize]));
        Ok(Data(findings::show_observation(&system, &Observation(seen.collect()), &faults)))
    }

    /// Diagnoses a system under its fault model (see `with_faults`). `observations` is one, an array
    /// of them, or what `read_observations` gives.
    ///
    /// `settings` may have `best` (how many diagnoses), `probabilities`, `together` (all observations
    /// are of the same faults), `backend` and its `options`. The result has `backend` and `results`.
    /// Each of those has `diagnosis`, `modes`, `log10_prior`, `optimal` and `backend`, and where they
    /// apply `minimum_cardinality`, `lower_bound`, `diagnoses`, `probabilities`, `line` and `injected`.
    fn diagnose(
        call: &Call,
        system: Arc<System>,
        observations: Dynamic,
        settings: Option<Data<DiagnoseSettings>>,
    ) -> Result<Data<Diagnosed>> {
        let settings = settings.unwrap_or_default().0;
        ensure!(
            settings.best.is_none_or(|best| best <= 1_000_000),
            "`best` must be at most 1,000,000"
        );
        Observations::of(system, observations)?.diagnose(call, &settings).map(Data)
    }

    /// The problems that `diagnose` would solve, for other solvers: maps with `line`, `extension`
    /// (`"wcnf"`) and `text`.
    fn diagnosis_problems(
        call: &Call,
        system: Arc<System>,
        observations: Dynamic,
        settings: Option<Data<DiagnoseSettings>>,
    ) -> Result<Data<Vec<Problem>>> {
        Observations::of(system, observations)?
            .problems(call, &settings.unwrap_or_default().0)
            .map(Data)
    }
);

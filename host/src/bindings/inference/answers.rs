//! Evidence on its way in from a script, and answers on their way back.

use std::sync::Arc;

use anyhow::{Context, Error, Result};
use cosym_core::bayes::{Answer, Details, Marginal, Purpose, Query, Refusal, compose};
use cosym_core::{BayesNet, Document};
use cosym_studies::evidence;
use rhai::{Dynamic, Map};
use serde_json::{Value, json};

use crate::bindings::{Data, FromScript};
use crate::report::Table;

/// Cases of evidence, with the network whose variables they are numbered by.
#[derive(Clone)]
pub struct Evidence {
    pub network: Arc<BayesNet>,
    pub cases: Arc<[evidence::Evidence]>,
}

/// The network that inference on a model works with.
pub struct Subject {
    pub network: Arc<BayesNet>,
    /// How many of its variables users know. The rest come from splitting wide components, or are the
    /// factors of a Markov network.
    pub visible: usize,
}

impl Subject {
    pub fn new(model: &Document) -> Result<Subject> {
        if let Document::System(system) = model {
            let composition = compose(system, Purpose::Inference, 1)?;
            return Ok(Subject {
                network: composition.network.into(),
                visible: composition.visible,
            });
        }
        model
            .network()
            .map(|network| Subject { visible: cosym_graphs::markov::variables(&network), network })
    }

    /// Takes evidence in any of the forms that scripts may give.
    pub fn evidence(&self, value: Dynamic) -> Result<Evidence> {
        let cases = match value.clone().try_cast::<Evidence>() {
            Some(own) if Arc::ptr_eq(&own.network, &self.network) => return Ok(own),
            Some(other) => {
                other.cases.iter().map(|case| self.renumbered(&other.network, case)).collect()
            }
            None if value.is_array() => {
                Vec::from_script(value)?.into_iter().map(|case| self.case(case)).collect()
            }
            None => self.case(value).map(|case| [case].into()),
        };
        Ok(Evidence { network: self.network.clone(), cases: cases? })
    }

    fn case(&self, value: Dynamic) -> Result<evidence::Evidence> {
        match Data::from_script(value)?.0 {
            Value::Null => Ok(Vec::new()),
            Value::String(text) => evidence::parse(&self.network, &text),
            Value::Object(map) => evidence::from_map(&self.network, &map),
            other => anyhow::bail!("evidence is a map or text such as \"a=x,b=y\", not {other}"),
        }
    }

    fn renumbered(&self, origin: &BayesNet, case: &[[u32; 2]]) -> Result<evidence::Evidence> {
        let pair = |&[variable, state]: &[u32; 2]| {
            let own = self.network.require(&origin.names()[variable])?;
            Ok([own, self.network.require_state(own, &origin.variable(variable).states[state])?])
        };
        case.iter().map(pair).collect()
    }

    /// A map from variables to the names of their states.
    fn assignment(&self, pairs: impl Iterator<Item = [u32; 2]>) -> Dynamic {
        let network = &self.network;
        let named =
            |[v, state]: [u32; 2]| (&network.names()[v], network.variable(v).states[state].into());
        map_of(pairs.map(named))
    }

    /// A map from variables to maps from their states to values.
    pub fn by_state<'a, T: Into<Dynamic> + Copy + 'a>(
        &self,
        rows: impl Iterator<Item = (u32, &'a [T])>,
    ) -> Dynamic {
        let entry = |(variable, values): (u32, &[T])| {
            let states = self.network.variable(variable).states.iter().zip(values);
            let states = map_of(states.map(|(state, &value)| (state, value.into())));
            (&self.network.names()[variable], states)
        };
        map_of(rows.map(entry))
    }

    pub fn show(&self, query: &Query, answer: &Answer, backend: &str, is_exact: bool) -> Map {
        let by_target = |values: fn(&Marginal) -> &[f64]| {
            self.by_state(query.targets.iter().copied().zip(answer.marginals.iter().map(values)))
        };
        let mut shown = Map::new();
        let mut add = |key: &str, value: Dynamic| shown.insert(key.into(), value);
        add("backend", backend.into());
        add("exact", is_exact.into());
        add("details", details(&answer.details));
        add("evidence", self.assignment(query.evidence.iter().copied()));
        add("log10_probability_of_evidence", answer.log10_probability_of_evidence.into());
        add("marginals", by_target(|marginal| &marginal.probabilities));
        if let Some(error) = answer.log10_standard_error {
            add("log10_standard_error", error.into());
            add("standard_errors", by_target(|marginal| &marginal.standard_errors));
        }
        if let Some(mpe) = &answer.mpe {
            let open = Query::all_marginals(&self.network, query.evidence.clone()).targets;
            let open = open.into_iter().filter(|&variable| (variable as usize) < self.visible);
            add(
                "mpe",
                self.assignment(open.map(|variable| [variable, mpe.states[variable as usize]])),
            );
            add("log10_mpe_joint", mpe.log10_joint.into());
        }
        shown
    }

    /// The marginals of an answer that [`Subject::show`] made, for at most `most` variables.
    pub fn table(&self, answer: &Map, most: usize) -> Result<Table> {
        let field = |key: &str| answer.get(key).and_then(|value| value.as_map_ref().ok());
        let marginals = field("marginals").context("expected a result of `infer`")?;
        let errors = field("standard_errors");
        let number = |map: &Map, name: &str, state: &str| {
            map.get(name)?.as_map_ref().ok()?.get(state)?.as_float().ok()
        };
        let variables = self.network.names().iter().zip(self.network.variables());
        let mut rows = Vec::new();
        for (name, variable) in
            variables.filter(|(name, _)| marginals.contains_key(*name)).take(most)
        {
            for state in variable.states.iter() {
                let error = errors.as_ref().map(|errors| json!(number(errors, name, state)));
                let cells = [json!(name), json!(state), json!(number(&marginals, name, state))];
                rows.push(cells.into_iter().chain(error).collect());
            }
        }
        let columns = ["variable", "state", "probability"]
            .into_iter()
            .chain(errors.map(|_| "standard_error"));
        Table::new(Value::Array(rows), Some(columns.map(str::to_owned).collect()))
    }
}

/// Collecting would sort first, which for small maps takes a sixth of a small network's inference.
/// So would `into`, which builds the map anew.
fn map_of<'a>(entries: impl Iterator<Item = (&'a str, Dynamic)>) -> Dynamic {
    let mut map = Map::new();
    map.extend(entries.map(|(key, value)| (key.into(), value)));
    Dynamic::from_map(map)
}

/// Whole numbers become integers, so that they print as such.
pub fn details(details: &Details) -> Dynamic {
    let number = |x: f64| {
        if x.fract() == 0.0 && x.abs() < 1e15 { Dynamic::from_int(x as i64) } else { x.into() }
    };
    map_of(details.iter().map(|(name, value)| (name.as_ref(), number(*value))))
}

/// Says which of several cases is impossible.
pub fn name_the_case(error: Error, cases: usize) -> Error {
    match error.downcast_ref() {
        Some(refusal @ Refusal::Impossible { .. }) if cases == 1 => refusal.clone().into(),
        Some(refusal @ Refusal::Impossible { query }) => {
            anyhow::anyhow!("case {}: {refusal}", query + 1)
        }
        _ => error,
    }
}

//! Component libraries: what the parts of a system do, and how they fail.
//!
//! A [`Component`] has one output on the library's one signal, and is plain tables: whatever
//! language it was written in has been evaluated away. Everything richer (typed ports, parameters,
//! numeric laws, a place on an edge) is a [`Part`] of the library's [`Catalogue`].

mod catalogue;
mod formula;

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

pub use catalogue::{Catalogue, Defect, Output, Part, Place, SignalType};
pub use formula::{Definition, Formula};

use crate::registry::{Registered, Shelf};
use crate::{Plugin, suggest};

/// The value on a wire: an index into [`Library::signal`].
pub type Signal = u8;

/// The name of the mode of a component that works.
pub const HEALTHY_MODE: &str = "ok";

/// The library of a netlist that names no other.
pub const DEFAULT_LIBRARY: &str = "gates";

/// Supplies a [`Library`].
pub trait ComponentLibrary: Plugin {
    /// Builds the library. It is called only when the library is used.
    fn library(&self) -> Result<Library>;

    /// The name of the library that this one adds to. If there is one, the registry calls
    /// [`ComponentLibrary::extend`] instead of [`ComponentLibrary::library`].
    fn base(&self) -> Option<String> {
        None
    }

    /// Builds the library on top of its base.
    fn extend(&self, _base: &Library) -> Result<Library> {
        self.library()
    }
}

impl Shelf<dyn ComponentLibrary> {
    /// Builds and checks a library, which need not be on the shelf, though its bases must.
    pub fn build(&self, plugin: &dyn ComponentLibrary) -> Result<Library> {
        let mut bases: Vec<&Registered<dyn ComponentLibrary>> = Vec::new();
        let mut next = plugin.base();
        while let Some(name) = next {
            let is_new = bases.iter().all(|base| base.info.name != name);
            ensure!(is_new, "the library `{name}` extends itself");
            let base = self.get(&name)?;
            next = base.plugin.base();
            bases.push(base);
        }
        let mut layers = bases.iter().rev().map(|base| &*base.plugin).chain([plugin]);
        let lowest = layers.next().unwrap_or(plugin).library()?;
        let library = layers.try_fold(lowest, |base, layer| layer.extend(&base))?;
        library.validate().with_context(|| format!("library `{}`", library.name))?;
        Ok(library)
    }
}

/// Finds libraries by name, for file formats whose files refer to one.
pub trait Libraries {
    /// The library called `name`.
    fn library(&self, name: &str) -> Result<Arc<Library>>;

    /// The names of all the libraries, for a file that names none and does not fit the default.
    fn names(&self) -> Vec<String> {
        Vec::new()
    }
}

/// A library that the user chose answers to every name.
impl Libraries for Arc<Library> {
    fn library(&self, _: &str) -> Result<Arc<Library>> {
        Ok(self.clone())
    }
}

/// The components that a system can be made of.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Library {
    /// What users call it.
    pub name: String,
    /// The names of the values of a wire.
    pub signal: Vec<String>,
    /// The prior probability that a component works.
    pub healthy: f64,
    /// The kinds of component.
    pub components: Vec<Component>,
    /// The ways in which a component can fail.
    pub faults: Vec<Fault>,
    /// The richer kinds of component, of which a [`crate::solver::Plant`] is made.
    #[serde(default)]
    pub catalogue: Catalogue,
    /// The components that stand for a wire, or for a detail within a cell. They never fail.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub auxiliary: BTreeSet<u16>,
    /// The pins, areas and delays of standard cells, which the crate `cosym-cells` reads and writes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cells: Option<Arc<serde_json::Value>>,
}

/// A kind of component, with one output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Component {
    /// What netlists call it.
    pub name: String,
    /// The fewest inputs that it takes.
    pub min_inputs: usize,
    /// The most inputs that it takes, if there is a most.
    pub max_inputs: Option<usize>,
    /// What it outputs when it works.
    pub behaviour: Behaviour,
    /// Its odds of being picked among the components that fit a node.
    pub weight: f64,
    /// The faults that it can have, as indices into [`Library::faults`].
    pub faults: Vec<u16>,
}

/// What a working component outputs. In every table the last input runs fastest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Behaviour {
    /// The output for each combination of inputs.
    Function(Vec<Signal>),
    /// Any number of inputs, combined from left to right.
    Fold {
        /// The combination of each pair of values.
        step: Vec<Signal>,
        /// The output for each value of the last combination.
        then: Vec<Signal>,
    },
    /// A row of output probabilities for each combination of inputs.
    Stochastic(Vec<f64>),
}

/// A way to fail.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    /// The name of the mode.
    pub name: String,
    /// What comes out, for each value that a working component would output.
    pub output: Vec<Signal>,
}

/// The output of a working component for given inputs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Response<'a> {
    /// Always this value.
    Certain(Signal),
    /// Each value with this probability.
    Random(&'a [f64]),
}

impl Behaviour {
    /// The output for `inputs`, on wires that have `values` values.
    pub fn respond(&self, values: usize, inputs: impl IntoIterator<Item = Signal>) -> Response<'_> {
        let inputs = inputs.into_iter().map(usize::from);
        let append = |row, input| row * values + input;
        match self {
            Behaviour::Function(outputs) => Response::Certain(outputs[inputs.fold(0, append)]),
            Behaviour::Fold { step, then } => {
                let combined = inputs.reduce(|a, b| step[append(a, b)].into());
                Response::Certain(then[combined.unwrap_or(0)])
            }
            Behaviour::Stochastic(rows) => {
                Response::Random(&rows[inputs.fold(0, append) * values..][..values])
            }
        }
    }
}

impl Component {
    /// Whether it takes this many inputs.
    pub fn accepts(&self, inputs: usize) -> bool {
        inputs >= self.min_inputs && self.max_inputs.is_none_or(|max| inputs <= max)
    }

    /// The numbers of inputs that it takes, in words: "2 or more".
    pub fn accepted(&self) -> String {
        match (self.min_inputs, self.max_inputs) {
            (min, None) => format!("{min} or more"),
            (min, Some(max)) if min == max => min.to_string(),
            (min, Some(max)) => format!("{min} to {max}"),
        }
    }

    fn validate(&self, library: &Library) -> Result<()> {
        let values = library.signal.len();
        let rows = (self.max_inputs == Some(self.min_inputs))
            .then(|| values.checked_pow(self.min_inputs.try_into().ok()?))
            .flatten();
        match &self.behaviour {
            Behaviour::Function(outputs) => library.validate_outputs(outputs, rows)?,
            Behaviour::Fold { step, then } => {
                ensure!(self.min_inputs > 0, "a fold needs at least one input");
                library.validate_outputs(step, Some(values * values))?;
                library.validate_outputs(then, Some(values))?;
            }
            Behaviour::Stochastic(table) => {
                let fits = table.len() % values == 0 && Some(table.len() / values) == rows;
                ensure!(fits, "its table does not fit its inputs");
                let is_distribution = |row: &[f64]| {
                    row.iter().all(|&p| p >= 0.0) && (row.iter().sum::<f64>() - 1.0).abs() < 1e-9
                };
                ensure!(table.chunks(values).all(is_distribution), "a row does not sum to 1");
            }
        }
        ensure!(self.weight.is_finite() && self.weight >= 0.0, "its weight must be 0 or more");
        let is_known = |&fault: &u16| usize::from(fault) < library.faults.len();
        ensure!(self.faults.iter().all(is_known), "it has a fault that the library lacks");
        Ok(())
    }
}

impl Library {
    /// The index of the component called `name`, in any letter case if none has it exactly.
    pub fn find(&self, name: &str) -> Option<u16> {
        let names = || self.components.iter().map(|component| &component.name);
        let index = names().position(|known| known == name);
        index
            .or_else(|| names().position(|known| known.eq_ignore_ascii_case(name)))
            .map(|i| i as u16)
    }

    /// As [`Library::find`], with an error that suggests a name.
    pub fn require(&self, name: &str) -> Result<u16> {
        self.find(name).with_context(|| {
            let what = format!("`{}` component", self.name);
            suggest::unknown(&what, name, self.components.iter().map(|component| &component.name))
        })
    }

    /// Checks that every table has the size and the values that its use needs.
    pub fn validate(&self) -> Result<()> {
        self.catalogue.validate()?;
        let needs_signal = !self.components.is_empty() || self.catalogue.parts.is_empty();
        ensure!(
            !needs_signal || (2..=256).contains(&self.signal.len()),
            "a signal must have 2 to 256 values"
        );
        ensure!(
            self.healthy > 0.0 && self.healthy <= 1.0,
            "`healthy` must be above 0 and at most 1"
        );
        let most = usize::from(u16::MAX);
        ensure!(
            self.components.len().max(self.faults.len()) < most,
            "too many components or faults"
        );
        for component in &self.components {
            component.validate(self).with_context(|| format!("component `{}`", component.name))?;
        }
        for Fault { name, output } in &self.faults {
            self.validate_outputs(output, Some(self.signal.len()))
                .with_context(|| format!("fault `{name}`"))?;
        }
        Ok(())
    }

    fn validate_outputs(&self, outputs: &[Signal], rows: Option<usize>) -> Result<()> {
        ensure!(Some(outputs.len()) == rows, "its table does not fit its inputs");
        match outputs.iter().find(|&&output| usize::from(output) >= self.signal.len()) {
            Some(output) => bail!("it outputs {output}, which is no value of the signal"),
            None => Ok(()),
        }
    }
}

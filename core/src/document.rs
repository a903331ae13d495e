//! The things that files hold.

use std::fmt;
use std::sync::Arc;

use anyhow::{Error, Result, anyhow};
use serde::{Deserialize, Serialize};

use crate::bayes::{Purpose, compose};
use crate::rewriting::Model;
use crate::{BayesNet, Plant, System, Topology};

/// The contents of a file. Cloning one is cheap.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Document {
    /// A bare graph.
    Topology(Arc<Topology>),
    /// Components, wired together.
    System(Arc<System>),
    /// A Bayesian network.
    Network(Arc<BayesNet>),
    /// Components with parameters and laws, such as a water network.
    Plant(Arc<Plant>),
    /// A rule model.
    Rules(Arc<Model>),
}

/// Which of the things a [`Document`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DocumentKind {
    /// A [`Topology`].
    Topology,
    /// A [`System`].
    System,
    /// A [`BayesNet`].
    Network,
    /// A [`Plant`].
    Plant,
    /// A rule [`Model`].
    Rules,
}

impl fmt::Display for DocumentKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            DocumentKind::Topology => "a topology",
            DocumentKind::System => "a system",
            DocumentKind::Network => "a Bayesian network",
            DocumentKind::Plant => "a system with laws",
            DocumentKind::Rules => "a rule model",
        })
    }
}

impl Document {
    /// Which of the things it is.
    pub fn kind(&self) -> DocumentKind {
        match self {
            Document::Topology(_) => DocumentKind::Topology,
            Document::System(_) => DocumentKind::System,
            Document::Network(_) => DocumentKind::Network,
            Document::Plant(_) => DocumentKind::Plant,
            Document::Rules(_) => DocumentKind::Rules,
        }
    }

    /// Checks what its type does not guarantee, for a document that comes from outside.
    pub fn validate(&self) -> Result<()> {
        match self {
            Document::Topology(topology) => topology.validate(),
            Document::Plant(plant) => plant.validate(),
            Document::System(_) | Document::Network(_) | Document::Rules(_) => Ok(()),
        }
    }

    /// How many nodes and edges [`Document::topology`] has, without building that of a system.
    pub fn size(&self) -> (usize, usize) {
        if let Document::System(system) = self {
            return (system.nodes.len(), system.fan_in.items().len());
        }
        let topology = self.topology();
        (topology.nodes, topology.edges.len())
    }

    /// Its graph: a system's wires, or a network's arcs. A rule model has an empty one.
    pub fn topology(&self) -> Arc<Topology> {
        match self {
            Document::Topology(topology) => topology.clone(),
            Document::System(system) => system.topology().into(),
            Document::Network(network) => network.topology().into(),
            Document::Plant(plant) => plant.topology.clone(),
            Document::Rules(_) => Topology::new(0, Vec::new()).into(),
        }
    }

    /// The plant that it is.
    pub fn plant(&self) -> Result<Arc<Plant>> {
        let Document::Plant(plant) = self else {
            return Err(self.refusal("a network of components with laws, such as pipes or genes"));
        };
        Ok(plant.clone())
    }

    /// The system that it is.
    pub fn system(&self) -> Result<Arc<System>> {
        let Document::System(system) = self else { return Err(self.refusal("a netlist")) };
        Ok(system.clone())
    }

    /// The Bayesian network that it is, or that of the system that it is.
    pub fn network(&self) -> Result<Arc<BayesNet>> {
        match self {
            Document::Network(network) => Ok(network.clone()),
            Document::System(system) => Ok(compose(system, Purpose::Export, 1)?.network.into()),
            Document::Plant(plant) => Ok(plant.network()?.into()),
            _ => Err(self.refusal("a Bayesian network or a netlist")),
        }
    }

    fn refusal(&self, wanted: &str) -> Error {
        let it_is = match self {
            Document::Topology(_) => "a bare topology; --library gives it components (in a script, `assign`), and `cosym plugins` lists the libraries".to_owned(),
            Document::System(system) => format!("a netlist of `{}`", system.library.name),
            Document::Network(_) | Document::Rules(_) => self.kind().to_string(),
            Document::Plant(plant) => format!("a network of `{}` components", plant.library.name),
        };
        anyhow!("this needs {wanted}, but was given {it_is}")
    }
}

macro_rules! documents_from {
    ($($variant:ident($contents:ty)),*) => {$(
        impl From<$contents> for Document {
            fn from(contents: $contents) -> Document {
                Document::$variant(contents.into())
            }
        }
    )*};
}

documents_from!(Topology(Topology), System(System), Network(BayesNet), Plant(Plant), Rules(Model));

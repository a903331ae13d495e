//! Site graphs, which BNGL and Kappa share, and their encoding as nodes and edges.
//!
//! A molecule has sites. A site may have a state, and at most one bond. So
//! `A(x~P!1).B(y!1)` in BNGL and `A(x{P}[1]), B(y[1])` in Kappa are one [`Graph`], and become
//! `(a:A)-[:A_x__B_y]->(b:B) where a.x == "P"`. A rule is a graph that also says what changes.

mod contact;
mod count;
mod effect;
mod encoder;
mod graph;
mod query;
mod seed;
mod symmetry;
mod written;

pub use contact::ContactMap;
pub use encoder::{Encoder, Labels, OTHER};
pub use graph::{End, Fate, Graph, Link, Molecule, Site};
pub use query::{Application, Determined};
pub use written::{CounterMention, Mention, SiteMention, WrittenLink};

/// The types of molecules, which Kappa calls agents.
#[derive(Default)]
pub struct Types {
    pub molecules: Vec<MoleculeType>,
    /// Whether a new molecule's site is in its first state unless another is given.
    pub have_defaults: bool,
}

pub struct MoleculeType {
    pub name: String,
    pub classes: Vec<SiteClass>,
}

/// The sites of a type that have one name. Only BNGL allows several, as in `L(r,r,r)`.
#[derive(Default)]
pub struct SiteClass {
    pub name: String,
    pub copies: usize,
    pub states: Vec<String>,
    /// If it is a counter, its least value and any greatest.
    pub range: Option<(i64, Option<i64>)>,
}

impl SiteClass {
    pub fn has_states(&self) -> bool {
        self.states.len() > 1
    }

    /// Alike sites without states are only counted, which keeps a rule one rule.
    pub fn is_counted(&self) -> bool {
        self.copies > 1 && !self.has_states()
    }

    /// Alike sites with states are told apart by numbers, and a rule is written for each numbering.
    pub fn is_numbered(&self) -> bool {
        self.copies > 1 && self.has_states()
    }
}

/// A class of sites, by its place in [`Types`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClassId {
    pub molecule_type: usize,
    pub class: usize,
}

impl std::ops::Index<ClassId> for Types {
    type Output = SiteClass;

    fn index(&self, id: ClassId) -> &SiteClass {
        &self.molecules[id.molecule_type].classes[id.class]
    }
}

impl Types {
    pub fn classes(&self, molecule_type: usize) -> impl Iterator<Item = ClassId> + use<> {
        let count = self.molecules[molecule_type].classes.len();
        (0..count).map(move |class| ClassId { molecule_type, class })
    }
}

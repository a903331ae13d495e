//! Rule-based controls, in metres and seconds.

use std::cmp::Ordering;

use cosym_core::Plant;
use serde::{Deserialize, Serialize};

/// Acts on links in one way while its conditions hold, and in another while they do not.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    /// It holds if each of these lists has a condition that does: `OR` binds closer than `AND`.
    pub conditions: Vec<Vec<Condition>>,
    /// What it does if it holds.
    pub then: Vec<Action>,
    /// What it does if not.
    pub otherwise: Vec<Action>,
    /// Of the rules that act on one link, the first with the highest priority wins.
    pub priority: f64,
}

/// One clause of a rule.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Condition {
    /// What it looks at.
    pub variable: Variable,
    /// How that must stand to the value.
    pub relation: Relation,
    /// A status is given as a link's `status` parameter is.
    pub value: f64,
    /// Values that differ by less count as equal.
    pub tolerance: f64,
}

/// What a rule can look at, with the number of the node or link.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Variable {
    /// The flow out of the network at a node.
    Demand(u32),
    /// A node's head.
    Head(u32),
    /// A node's head above its elevation: a pressure or a level.
    Pressure(u32),
    /// The time until a tank is full.
    FillTime(u32),
    /// The time until a tank is empty.
    DrainTime(u32),
    /// The flow in a link, either way.
    Flow(u32),
    /// Whether a link is closed, open or regulating.
    Status(u32),
    /// A pump's speed or a valve's setting.
    Setting(u32),
    /// The sum of all demands.
    TotalDemand,
    /// The time since the start.
    Time,
    /// The time of day.
    Clock,
}

/// The outcomes of a comparison that a condition accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    /// `=` or `IS`
    Equal,
    /// `<>` or `NOT`
    Unequal,
    /// `<=`
    AtMost,
    /// `>=`
    AtLeast,
    /// `<` or `BELOW`
    Below,
    /// `>` or `ABOVE`
    Above,
}

/// What a rule does to a link.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Action {
    /// The link.
    pub link: u32,
    /// Its new status.
    pub status: f64,
    /// Its new setting, if the action names one and not a status.
    pub setting: Option<f64>,
}

impl Relation {
    pub(crate) fn accepts(self, ordering: Ordering) -> bool {
        match self {
            Relation::Equal => ordering.is_eq(),
            Relation::Unequal => ordering.is_ne(),
            Relation::AtMost => ordering.is_le(),
            Relation::AtLeast => ordering.is_ge(),
            Relation::Below => ordering.is_lt(),
            Relation::Above => ordering.is_gt(),
        }
    }
}

impl Condition {
    /// Within the tolerance, EPANET lets `<` and `>` hold, and not `<=` and `>=`. Files rely on that.
    pub(crate) fn holds_for(&self, measured: f64) -> bool {
        let excess = measured - self.value;
        match excess.abs() <= self.tolerance {
            true => matches!(self.relation, Relation::Equal | Relation::Below | Relation::Above),
            false => self.relation.accepts(excess.total_cmp(&0.0)),
        }
    }
}

impl Rule {
    pub(crate) fn actions(&self) -> impl Iterator<Item = &Action> {
        self.then.iter().chain(&self.otherwise)
    }

    /// Whether the plant has every node and link that the rule refers to.
    pub(crate) fn fits(&self, plant: &Plant) -> bool {
        use Variable::*;
        let is_link = |link: u32| (link as usize) < plant.edges.len();
        let exists = |condition: &Condition| match condition.variable {
            Demand(node) | Head(node) | Pressure(node) | FillTime(node) | DrainTime(node) => {
                (node as usize) < plant.nodes.len()
            }
            Flow(link) | Status(link) | Setting(link) => is_link(link),
            TotalDemand | Time | Clock => true,
        };
        self.conditions.iter().flatten().all(exists) && self.actions().all(|it| is_link(it.link))
    }
}

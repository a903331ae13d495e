//! The ways in which each kind of component can fail, and what failing costs.

use std::borrow::Cow;

use anyhow::Result;
use cosym_core::bayes::Refusal;
use cosym_core::diagnosis::{Failure, fault_count};
use cosym_core::library::{Behaviour, Component, Signal};
use cosym_core::system::{FaultModel, Netlist, Node};
use cosym_core::{Library, System};
use itertools::Itertools;

/// A cost is a logarithm of odds, in these units.
const COST_UNIT: f64 = 1e-9;

/// How one component can fail.
#[derive(PartialEq)]
pub struct Failures {
    /// Each [`Failure::fault`] that is considered.
    pub faults: Vec<Option<u16>>,
    /// The output for each mode, `ok` first, and each healthy output. Empty if a faulty component
    /// can output anything.
    pub outputs: Vec<Signal>,
    /// What any one of them costs. It is below zero if failing is more likely than working.
    pub cost: i64,
    /// Whether the faults can turn any healthy output into any other value.
    pub is_versatile: bool,
}

/// The failures of every component of a system.
pub struct Modes {
    kinds: Vec<Failures>,
    kind_of: Vec<Option<u32>>,
    /// What it costs that all those components work which are more likely to fail.
    cost_of_health: u64,
}

/// The system with functions for its tables of probabilities, unless one of them is truly random.
pub fn deterministic(system: &System) -> Result<Cow<'_, System>> {
    let is_table = |component: &Component| matches!(component.behaviour, Behaviour::Stochastic(_));
    if !system.components().filter_map(|node| system.component(node)).any(is_table) {
        return Ok(Cow::Borrowed(system));
    }
    let mut library = Library::clone(&system.library);
    for (kind, component) in (0..).zip(&mut library.components) {
        let Behaviour::Stochastic(rows) = &component.behaviour else { continue };
        let certain =
            |row: &[f64]| Some(row.iter().positions(|&p| p > 0.0).exactly_one().ok()? as Signal);
        match rows.chunks(library.signal.len()).map(certain).collect() {
            Some(outputs) => component.behaviour = Behaviour::Function(outputs),
            None if system.nodes.contains(&Node::Component(kind)) => {
                let job = format!("diagnose `{}`, whose output is random", component.name);
                return Err(Refusal::unsupported(&job));
            }
            None => {}
        }
    }
    Ok(Cow::Owned(Netlist { library: library.into(), ..system.clone().into() }.try_into()?))
}

impl Modes {
    /// If `one_will_do`, for one best diagnosis of one observation, a fault is left out where
    /// another can always take its place.
    pub fn new(system: &System, one_will_do: bool) -> Modes {
        let is_weak = system.faults == FaultModel::Weak;
        let (mut kinds, mut known) = (Vec::new(), Vec::new());
        let kind = |node: u32| {
            if fault_count(system, node) == 0 || !is_weak && system.library.healthy == 1.0 {
                return None;
            }
            let faults = if is_weak { &[] } else { system.faults_of(node) };
            let kind = known
                .iter()
                .position(|other: &&[u16]| other.iter().eq(faults))
                .unwrap_or_else(|| {
                    known.push(faults);
                    kinds.push(match is_weak {
                        true => Failures::weak(),
                        false => Failures::of_library(system, faults, one_will_do),
                    });
                    known.len() - 1
                });
            Some(kind as u32)
        };
        let kind_of: Vec<_> = (0..system.nodes.len() as u32).map(kind).collect();
        let costs = kind_of.iter().flatten().map(|&kind| kinds[kind as usize].cost);
        let cost_of_health = costs.map(|cost| cost.min(0).unsigned_abs()).sum();
        Modes { kinds, kind_of, cost_of_health }
    }

    /// How `node` can fail, if it can.
    pub fn of(&self, node: u32) -> Option<&Failures> {
        Some(&self.kinds[self.kind_of[node as usize]? as usize])
    }

    /// Whether each node can fail.
    pub fn fallible(&self) -> Vec<bool> {
        self.kind_of.iter().map(Option::is_some).collect()
    }

    /// Whether every fault makes a diagnosis less likely, as all arguments from structure assume.
    pub fn are_unlikely(&self) -> bool {
        self.kinds.iter().all(|kind| kind.cost > 0)
    }

    /// The cost of a diagnosis, above that of the likeliest modes.
    pub fn cost(&self, diagnosis: &[Failure]) -> u64 {
        let failures = diagnosis.iter().filter_map(|failure| self.of(failure.node));
        self.cost_of_health.saturating_add_signed(failures.map(|it| it.cost).sum())
    }

    /// The least that so many faults can cost, where faults are unlikely.
    pub fn least_cost(&self, faults: usize) -> u64 {
        faults as u64 * self.kinds.iter().map(|kind| kind.cost.unsigned_abs()).min().unwrap_or(0)
    }

    /// The fewest faults that can add up to `cost`.
    pub fn fewest_faults(&self, cost: u64) -> usize {
        let dearest =
            self.kinds.iter().map(|kind| kind.cost as u64).max().filter(|_| self.are_unlikely());
        dearest.map_or(0, |dearest| cost.div_ceil(dearest) as usize)
    }
}

impl Failures {
    fn weak() -> Failures {
        Failures { faults: vec![None], outputs: Vec::new(), cost: 1, is_versatile: true }
    }

    fn of_library(system: &System, faults: &[u16], one_will_do: bool) -> Failures {
        let library = &system.library;
        let odds = library.healthy / (1.0 - library.healthy) * faults.len() as f64;
        let cost = (odds.ln() / COST_UNIT).round() as i64;
        let values = || (0..library.signal.len()).map(|value| value as Signal);
        let output =
            |fault: u16, x: Signal| library.faults[usize::from(fault)].output[usize::from(x)];
        let gives =
            |faults: &[u16], x, y| x == y || faults.iter().any(|&fault| output(fault, x) == y);
        let mut kept = faults.to_vec();
        for &fault in faults.iter().filter(|_| one_will_do && cost > 0) {
            let others = kept.iter().copied().filter(|&other| other != fault).collect_vec();
            if !others.is_empty() && values().all(|x| gives(&others, x, output(fault, x))) {
                kept = others;
            }
        }
        let faulty = kept.iter().flat_map(|&fault| values().map(move |x| output(fault, x)));
        Failures {
            outputs: values().chain(faulty).collect(),
            is_versatile: values().cartesian_product(values()).all(|(x, y)| gives(&kept, x, y)),
            faults: kept.into_iter().map(Some).collect(),
            cost,
        }
    }
}

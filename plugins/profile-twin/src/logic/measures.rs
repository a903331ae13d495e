//! The measures of a circuit's logic that a twin is steered to.

use cosym_core::system::Node;
use cosym_core::{Seed, System};
use cosym_logic::{AigSize, BooleanCircuit, Testability, dead_gates};
use serde::{Deserialize, Serialize};

use super::Weights;

// How far off each measure may be for a twin to pass for its original.
const COVERAGE: f64 = 0.03;
const OBSERVABILITY_SHARE: f64 = 0.2;
const AIG_SHARE: f64 = 0.2;
const AIG_DEPTH_SHARE: f64 = 0.25;
const ACTIVE_SHARE: f64 = 0.25;
const DEAD_SHARE: f64 = 0.02;
const UNDETECTED: f64 = 0.02;

/// Smaller figures have the tolerances of these.
const LEAST_OBSERVABILITY: f64 = 0.01;
const FEWEST_ACTIVE: f64 = 2.0;

/// The evaluations of gates for a rough measure.
const ROUGH_WORK: usize = 50_000;
const ROUGH_WORK_PER_NODE: usize = 20;

/// Synthesis rewrites away about this share of a real circuit's merged nodes, for each unit of the
/// share that merging has removed.
const REWRITTEN: f64 = 0.35;

/// Redundancy is the first thing that gives a twin away, so its error counts for more.
const UNDETECTED_WEIGHT: f64 = 1.3;

/// Beyond this an error counts only linearly, so that one which cannot be mended spoils no others.
const LARGE_ERROR: f64 = 1.5;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LogicMeasures {
    pub fault_coverage: f64,
    pub observability: f64,
    pub constant_outputs: f64,
    pub active_flip_flops: f64,
    pub dead_share: f64,
    pub aig_nodes: f64,
    pub aig_depth: f64,
}

/// How far a twin's logic is from its original's, in units of what still passes for alike.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LogicErrors {
    pub coverage: f64,
    pub observability: f64,
    pub constant_outputs: f64,
    pub active_flip_flops: f64,
    pub dead_share: f64,
    pub aig_nodes: f64,
    pub aig_depth: f64,
    /// The faults for which no test is known, so that they may be untestable.
    pub undetected: f64,
}

/// The AND nodes that a circuit's gates would take if they were all conjunctions.
fn unmerged_nodes(system: &System) -> usize {
    system.fan_in.iter().map(|inputs| inputs.len().saturating_sub(1)).sum()
}

impl LogicMeasures {
    /// `None` unless the system is Boolean.
    pub fn of(system: &System) -> Option<LogicMeasures> {
        Some(LogicMeasures::within(system, Testability::USUAL_WORK, Seed(0))?.0)
    }

    /// What is wanted of the twins of `original`. Where merging removes many of a real circuit's nodes,
    /// synthesis finds yet more to rewrite, which it does not in a twin.
    pub fn wanted_for(original: &System) -> Option<LogicMeasures> {
        let found = LogicMeasures::of(original)?;
        let aig_nodes = found.aig_nodes * (1.0 - REWRITTEN * found.repeated(original));
        Some(LogicMeasures { aig_nodes, ..found })
    }

    /// The share of the nodes of `system` that synthesis removes, if it measures like this.
    fn repeated(&self, system: &System) -> f64 {
        (1.0 - self.aig_nodes / unmerged_nodes(system).max(1) as f64).max(0.0)
    }

    /// From a sample of the faults, and with the states that the flip-flops reach.
    pub fn roughly_of(system: &System, seed: Seed) -> Option<(LogicMeasures, Vec<[u64; 2]>)> {
        LogicMeasures::within(system, ROUGH_WORK + ROUGH_WORK_PER_NODE * system.nodes.len(), seed)
    }

    /// For a profile that was saved before logic was measured: all that switches is to be testable.
    /// What is NaN is left as it comes.
    pub fn assumed(template: &System, dead_share: f64) -> Option<LogicMeasures> {
        BooleanCircuit::new(template).map(|_| LogicMeasures {
            fault_coverage: 1.0 - dead_share,
            observability: f64::NAN,
            constant_outputs: 0.0,
            active_flip_flops: f64::NAN,
            dead_share,
            aig_nodes: f64::NAN,
            aig_depth: f64::NAN,
        })
    }

    /// What is wanted of `twin`, if these are the measures of a circuit of the size of `template`.
    pub fn resized(&self, template: &System, twin: &System) -> LogicMeasures {
        let ratio =
            |count: fn(&System) -> usize| count(twin) as f64 / count(template).max(1) as f64;
        let flip_flops = |it: &System| it.nodes_of(Node::FlipFlop).count();
        let ends = |it: &System| it.outputs.len() + it.nodes_of(Node::FlipFlop).count();
        LogicMeasures {
            constant_outputs: (self.constant_outputs * ratio(ends)).floor(),
            active_flip_flops: self.active_flip_flops * ratio(flip_flops),
            aig_nodes: self.aig_nodes * ratio(unmerged_nodes),
            aig_depth: f64::NAN,
            ..*self
        }
    }

    /// The weights with which to start on `twin`.
    pub fn first_weights(&self, twin: &System) -> Weights {
        Weights::first(self.fault_coverage, self.observability.max(0.0), self.repeated(twin))
    }

    fn within(system: &System, work: usize, seed: Seed) -> Option<(LogicMeasures, Vec<[u64; 2]>)> {
        let circuit = BooleanCircuit::new(system)?;
        let (tested, runs) = (Testability::of(&circuit, work, seed), circuit.run_from_reset(seed));
        let synthesised = AigSize::of(&circuit);
        let measures = LogicMeasures {
            fault_coverage: tested.fault_coverage,
            observability: tested.observability,
            constant_outputs: tested.constant_outputs as f64,
            active_flip_flops: runs.active_flip_flops(),
            dead_share: dead_gates(system) as f64 / system.components().count() as f64,
            aig_nodes: synthesised.nodes as f64,
            aig_depth: synthesised.depth as f64,
        };
        Some((measures, runs.states))
    }

    /// The errors of a twin that measures as `found`, and in which the search has no test for the
    /// share `undetected` of the faults.
    pub fn errors_of(&self, found: &LogicMeasures, undetected: f64) -> LogicErrors {
        let relative = |found: f64, wanted: f64, least: f64| {
            if wanted.is_nan() { 0.0 } else { (found - wanted) / wanted.max(least) }
        };
        LogicErrors {
            coverage: (found.fault_coverage - self.fault_coverage) / COVERAGE,
            observability: relative(found.observability, self.observability, LEAST_OBSERVABILITY)
                / OBSERVABILITY_SHARE,
            constant_outputs: (found.constant_outputs - self.constant_outputs).max(0.0),
            active_flip_flops: relative(
                found.active_flip_flops,
                self.active_flip_flops,
                FEWEST_ACTIVE,
            ) / ACTIVE_SHARE,
            dead_share: (found.dead_share - self.dead_share).max(0.0) / DEAD_SHARE,
            aig_nodes: relative(found.aig_nodes, self.aig_nodes, 1.0) / AIG_SHARE,
            aig_depth: relative(found.aig_depth, self.aig_depth, 1.0) / AIG_DEPTH_SHARE,
            undetected: undetected.min(1.0 - found.fault_coverage) / UNDETECTED,
        }
    }
}

impl LogicErrors {
    fn sizes(&self) -> [f64; 8] {
        [
            // Faults that are too easy to find are a lesser flaw than those that cannot be found.
            if self.coverage > 1.0 { self.coverage.sqrt() } else { self.coverage },
            self.observability,
            self.constant_outputs,
            self.active_flip_flops,
            self.dead_share,
            self.aig_nodes,
            // The estimate of the depth is rough.
            self.aig_depth / 2.0,
            self.undetected * UNDETECTED_WEIGHT,
        ]
        .map(f64::abs)
    }

    /// The largest of those that more searching is likely to lessen.
    pub fn largest_mendable(&self) -> f64 {
        let errors = [
            self.undetected * UNDETECTED_WEIGHT,
            self.coverage,
            self.observability,
            self.active_flip_flops,
            self.constant_outputs,
        ];
        errors.map(f64::abs).into_iter().fold(0.0, f64::max)
    }

    pub fn largest(&self) -> f64 {
        self.sizes().into_iter().fold(0.0, f64::max)
    }

    /// Huber's loss, summed.
    pub fn loss(&self) -> f64 {
        let loss = |error: f64| error.min(LARGE_ERROR) * (2.0 * error - error.min(LARGE_ERROR));
        self.sizes().into_iter().map(loss).sum()
    }
}

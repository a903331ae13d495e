//! Simulates and diagnoses a plant with discrete ports, through the system that it is lowered to.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use cosym_core::bayes::Refusal;
use cosym_core::diagnosis::{Case, Failure, Finding, Observation};
use cosym_core::library::Behaviour;
use cosym_core::registry::Shelf;
use cosym_core::solver::wiring::{Connection, PORT};
use cosym_core::{InferenceBackend, Names, Options, Plant, Seed, System};
use cosym_logic::Scenario;
use itertools::Itertools;

use super::lowering::{Layout, Lowered, Treatment};
use super::{fault_model, next_best};
use crate::observations::Wires;

/// Under the weak model the fewest faults must be the most probable, whatever the library says.
const HEALTHY_IF_WEAK: f64 = 0.9;

/// How many scenarios are drawn before giving up on one that no working plant would show.
const MOST_SCENARIOS: u64 = 200;

/// A plant with discrete ports, ready for diagnosis.
///
/// Its inputs are the outputs of the components that nothing feeds, and its outputs are the ports
/// that feed nothing.
pub struct DiscretePlant {
    plant: Arc<Plant>,
    circuit: Option<String>,
    layout: Layout,
    names: Names,
    /// For each variable of the layout that is a wire.
    wires: Vec<Option<Wire>>,
    exact: System,
}

#[derive(Clone, Copy)]
struct Wire {
    signal: u16,
    is_input: bool,
    /// The mode of the component that drives it.
    mode: Option<u32>,
}

/// What diagnoses call the components at [`Plant::sites`]. A name that is taken gets underscores.
pub fn component_names(plant: &Plant) -> Names {
    let mut names = Names::default();
    for site in plant.sites() {
        names.add_unique(&plant.name(site));
    }
    names
}

pub(super) fn require_ports(plant: &Plant) -> Result<()> {
    ensure!(
        plant.topology.edge_attributes.contains_key(PORT),
        "this needs a netlist or components with discrete ports, but those of `{}` have numeric laws",
        plant.library.name
    );
    Ok(())
}

impl DiscretePlant {
    /// `circuit` is what observations call it.
    pub fn new(plant: Arc<Plant>, circuit: Option<String>) -> Result<DiscretePlant> {
        require_ports(&plant)?;
        let (names, connections) = plant.connections()?;
        let (mut wires, mut is_read) = (vec![None; names.len()], vec![false; names.len()]);
        for Connection { site, inputs, mode, outputs } in &connections {
            let fits = inputs.len() == plant.part(*site).inputs.len();
            ensure!(fits, "the inputs of `{}` do not fit its kind", plant.name(*site));
            for (&wire, output) in outputs.iter().zip(&plant.part(*site).outputs) {
                let (signal, is_input) = (output.signal, inputs.is_empty());
                wires[wire as usize] = Some(Wire { signal, is_input, mode: *mode });
            }
            inputs.iter().for_each(|&wire| is_read[wire as usize] = true);
        }
        let is_visible = |&wire: &u32| {
            wires[wire as usize].is_some_and(|it: Wire| it.is_input || !is_read[wire as usize])
        };
        let layout = Layout {
            name: circuit.clone().unwrap_or_else(|| plant.library.name.clone()),
            connections,
            variables: names.len(),
            visible: (0..names.len() as u32).filter(is_visible).collect(),
        };
        let exact = layout.lower(&plant, plant.library.healthy, |_, _| Treatment::Exact)?.system;
        Ok(DiscretePlant { plant, circuit, layout, names, wires, exact })
    }

    /// The system that behaves as it does, with the same probabilities.
    pub fn system(&self) -> &System {
        &self.exact
    }

    /// Whether a faulty component can output anything.
    pub fn is_weak(&self) -> bool {
        fault_model::is_weak(&self.plant)
    }

    /// Draws `count` faults and random inputs, until the faults show.
    pub fn inject(&self, count: usize, seed: Seed) -> Result<Scenario> {
        for seed in (0..MOST_SCENARIOS).map(|number| seed.child(number)) {
            let scenario = cosym_logic::inject(&self.exact, count, 1, seed)?;
            // A faulty source may have given just what a working one can.
            let seen = &scenario.observations[0];
            let inputs =
                Observation(seen.0.iter().copied().filter(|it| self.is_input(it.0)).collect());
            let is_hit = inputs.0.iter().any(|it| self.is_driven_by(it.0, &scenario.injected));
            if !is_hit || self.simulate(&inputs, &[], seed)? != *seen {
                return Ok(scenario);
            }
        }
        bail!("no fault of `{}` showed in {MOST_SCENARIOS} scenarios", self.exact.name)
    }

    /// What shows with these `faults`. A faulty source keeps to `inputs` only if its fault lets it.
    pub fn observe(
        &self,
        inputs: &Observation,
        faults: &[Failure],
        seed: Seed,
    ) -> Result<Observation> {
        let seen = self.simulate(inputs, faults, seed)?;
        for &(wire, value) in &inputs.0 {
            ensure!(
                value_in(&seen, wire) == Some(value) || self.is_driven_by(wire, faults),
                "the input `{}` cannot be \"{}\" while its component works",
                &self.names[wire],
                self.values(wire)[usize::from(value)]
            );
        }
        Ok(seen)
    }

    fn is_driven_by(&self, wire: u32, faults: &[Failure]) -> bool {
        let mode = self.wires[wire as usize].and_then(|wire| wire.mode);
        mode.is_some_and(|mode| faults.binary_search_by_key(&mode, |it| it.node).is_ok())
    }

    fn simulate(
        &self,
        inputs: &Observation,
        faults: &[Failure],
        seed: Seed,
    ) -> Result<Observation> {
        let pin = |_: &Connection, wire| {
            value_in(inputs, wire).map_or(Treatment::Exact, Treatment::Pinned)
        };
        let pinned = self.layout.lower(&self.plant, self.plant.library.healthy, pin)?;
        Ok(super::visible(&pinned.system, &Observation::default(), faults, seed))
    }

    /// A system and cases that have the same best diagnoses as `cases` have here, with as few random
    /// components as that allows.
    pub fn problem(&self, cases: &[Case]) -> Result<(System, Vec<Case>)> {
        let is_weak = self.is_weak();
        let treat = |connection: &Connection, wire| {
            // The probability of an input that is seen is the same under every diagnosis.
            let is_given = connection.inputs.is_empty()
                && connection.mode.is_none()
                && cases
                    .iter()
                    .flat_map(|it| &it.observations)
                    .all(|it| value_in(it, wire).is_some());
            if is_weak || is_given { Treatment::Free } else { Treatment::FreeIfEven }
        };
        let healthy = if is_weak { HEALTHY_IF_WEAK } else { self.plant.library.healthy };
        let Lowered { system, choosers } = self.layout.lower(&self.plant, healthy, treat)?;
        let mut cases = cases.to_vec();
        for Observation(seen) in cases.iter_mut().flat_map(|case| &mut case.observations) {
            // If any choice gives the value that is seen, the choice of that value does.
            let chosen =
                seen.iter().filter_map(|(wire, value)| Some((*choosers.get(wire)?, *value)));
            let chosen = chosen.sorted_unstable().collect_vec();
            seen.extend(chosen);
        }
        cases.iter_mut().for_each(|case| case.probabilities = false);
        Ok((system, cases))
    }

    /// As [`Shelf::diagnose`]. The findings refer to [`DiscretePlant::system`].
    pub fn diagnose<'a>(
        &self,
        backends: &'a Shelf<dyn InferenceBackend>,
        name: Option<&str>,
        cases: &[Case],
        options: &Options,
        seed: Seed,
    ) -> Result<Vec<(&'a str, Finding)>> {
        let ask =
            |system: &System, cases: &[Case]| backends.diagnose(name, system, cases, options, seed);
        let only_best =
            |cases: &[Case]| cases.iter().map(|it| Case { best: 1, ..it.clone() }).collect_vec();
        let (system, lowered) = self.problem(cases)?;
        let is_random = system
            .library
            .components
            .iter()
            .any(|it| matches!(it.behaviour, Behaviour::Stochastic(_)));
        let mut findings = match is_random {
            true => ask(&system, &only_best(&lowered))?,
            false => ask(&system, &lowered)?,
        };
        if is_random {
            for ((_, finding), case) in findings.iter_mut().zip(&lowered) {
                let best_of = |system: &System, case| Ok(ask(system, &[case])?.remove(0).1);
                next_best::complete(finding, &system, case, best_of)?;
            }
        }
        if cases.iter().any(|case| case.probabilities) {
            match ask(&self.exact, &only_best(cases)) {
                Ok(weighed) => {
                    for ((_, finding), (_, weighed)) in findings.iter_mut().zip(weighed) {
                        finding.probabilities = weighed.probabilities;
                    }
                }
                // As for a netlist, probabilities that cannot be had are left out.
                Err(error)
                    if matches!(
                        error.downcast_ref(),
                        Some(Refusal::TooWide(_) | Refusal::Unsupported(_))
                    ) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(findings)
    }
}

fn value_in(observation: &Observation, wire: u32) -> Option<u8> {
    let place = observation.0.binary_search_by_key(&wire, |seen| seen.0).ok()?;
    Some(observation.0[place].1)
}

impl Wires for DiscretePlant {
    fn circuit(&self) -> Option<&str> {
        self.circuit.as_deref()
    }

    fn names(&self) -> &Names {
        &self.names
    }

    fn values(&self, wire: u32) -> &[String] {
        let signals = &self.plant.catalogue().signals;
        self.wires[wire as usize].map_or(&[], |wire| &signals[usize::from(wire.signal)].values)
    }

    fn is_input(&self, wire: u32) -> bool {
        self.wires[wire as usize].is_some_and(|wire| wire.is_input)
    }
}

//! Diagnoses of few faults over many clock ticks, by simulation.
//!
//! A solver needs a copy of the system for each tick, and is slow to find even two faults. But
//! whatever is wrong in a simulation can be traced back to a set of faults of which every diagnosis
//! must have one more (Reiter, 1987). Those are simulated side by side, and the most promising are
//! taken further.

use std::cmp::Reverse;
use std::hash::{DefaultHasher, Hash, Hasher};

use cosym_core::System;
use cosym_core::diagnosis::{Diagnosis, Failure, fault_count};
use cosym_core::library::Fault;
use cosym_core::system::{FaultModel, Netlist};
use cosym_logic::Waveform;
use cosym_logic::diagnosis::{Observed, Override, Replay, lasting_faults};
use itertools::Itertools;

use crate::budget::Budget;
use crate::diagnose::Bounds;
use crate::modes::Modes;

/// The searches, in turn: the most faults, and how many choices are tried for each but the last.
const SEARCHES: [(usize, usize); 8] =
    [(1, ALL), (2, 100), (3, 8), (4, 4), (6, 2), (12, 1), (2, ALL), (3, 30)];
const ALL: usize = usize::MAX;

/// Weak faults need not last, so a solver takes over after so many searches.
const WEAK_SEARCHES: usize = 3;

/// The last fault must put every wrong value right, of which so many are traced.
const TRACES: usize = 6;

struct ConflictSearch<'a> {
    system: &'a System,
    modes: &'a Modes,
    budget: Budget<'a>,
    replay: Replay<'a>,
    /// The faults in the simulation.
    chosen: Vec<Failure>,
    wanted: usize,
    /// Without regard to faults that do not last, or to wires that are not given.
    known: Bounds,
    /// The search that is under way ends at the first diagnosis of at most so many faults.
    enough: usize,
}

/// How well a further fault fits what was seen.
#[derive(Clone, Default)]
struct Fit {
    /// The first tick with a wrong value, if there is one.
    first_wrong: Option<usize>,
    wrong: u32,
    /// It is the same for faults that look alike.
    signature: DefaultHasher,
}

/// What simulation shows about the `wanted` best diagnoses, and whether each component could be the
/// only faulty one. Faults must be unlikely.
pub fn search(
    observed: Observed,
    modes: &Modes,
    wanted: usize,
    budget: Budget,
) -> (Bounds, Vec<bool>) {
    let is_weak = observed.system.faults == FaultModel::Weak;
    let stand_in = is_weak.then(|| with_lasting_faults(observed.system)).flatten();
    let system = stand_in.as_ref().unwrap_or(observed.system);
    let mut replay = Replay::new(Observed { system, ..observed });
    let is_exact = !replay.has_choices();
    let mut could_be_alone = modes.fallible();
    if is_exact && replay.is_wrong() {
        could_be_alone.fill(false);
        replay.remedies(TRACES).iter().for_each(|it| could_be_alone[it.node as usize] = true);
    }
    let least_cost = modes.least_cost(usize::from(is_exact && replay.is_wrong()));
    let (chosen, known) = (Vec::new(), Bounds { diagnoses: Vec::new(), least_cost });
    let mut search =
        ConflictSearch { system, modes, budget, replay, chosen, wanted, known, enough: 0 };
    let is_complete = is_exact && !is_weak;
    search.run(if is_complete { &SEARCHES } else { &SEARCHES[..WEAK_SEARCHES] }, is_complete);
    (search.known, could_be_alone)
}

/// The system with the faults that a weak one most often is.
fn with_lasting_faults(system: &System) -> Option<System> {
    let mut netlist = Netlist::clone(system);
    let library = std::sync::Arc::make_mut(&mut netlist.library);
    let fault = |(number, output)| Fault { name: format!("lasting_{number}"), output };
    library.faults = (0..).zip(lasting_faults(library.signal.len())).map(fault).collect();
    let fallible = system.components().filter(|&node| fault_count(system, node) > 0);
    let names = fallible.map(|node| system.kind_name(node)).unique().collect_vec();
    for component in &mut library.components {
        let count = if names.contains(&&*component.name) { library.faults.len() } else { 0 };
        component.faults = (0..count as u16).collect();
    }
    Netlist { faults: FaultModel::All, ..netlist }.try_into().ok()
}

impl ConflictSearch<'_> {
    /// If it `is_complete`, a search that tries every choice finds every diagnosis of its size.
    fn run(&mut self, searches: &[(usize, usize)], is_complete: bool) {
        let mut all_found_up_to = 0;
        for &(faults, width) in searches {
            let can_prove = is_complete && faults == all_found_up_to + 1;
            let fewest = self.known.diagnoses.iter().map(Vec::len).min();
            if self.is_over() || !can_prove && fewest.is_some_and(|fewest| fewest <= faults) {
                continue;
            }
            self.enough = if can_prove || faults == 1 { 0 } else { faults };
            if self.extend(faults, width) && can_prove {
                all_found_up_to = faults;
                self.known.least_cost = self.modes.least_cost(faults + 1);
            }
        }
        // A larger one may contain a smaller that has not been found.
        let mut places = 0..;
        self.known
            .diagnoses
            .retain(|it| places.next() == Some(0) || it.len() <= all_found_up_to + 1);
    }

    fn is_over(&mut self) -> bool {
        self.budget.spend(self.replay.take_work());
        let is_best = self.known.diagnoses.first().is_some_and(Vec::is_empty);
        is_best || self.known.has_best(self.wanted, self.modes) || self.budget.is_spent()
    }

    /// Adds up to so many `faults` in each promising way, and says whether it has tried all ways.
    fn extend(&mut self, faults: usize, width: usize) -> bool {
        if !self.replay.is_wrong() {
            self.record(None);
            return true;
        }
        let is_last = faults == 1;
        let remedies = self.replay.remedies(if is_last { TRACES } else { 1 });
        let fits =
            remedies.chunks(Waveform::VECTORS).flat_map(|it| self.fits(it, is_last)).collect_vec();
        let (whole, partial): (Vec<_>, Vec<_>) =
            remedies.into_iter().zip(fits).partition(|(_, fit)| fit.wrong == 0);
        whole.into_iter().for_each(|(remedy, _)| self.record(Some(remedy)));
        if is_last {
            return true;
        }
        let mut is_whole = partial.len() <= width;
        for remedy in most_promising(partial).into_iter().take(width) {
            if self.is_over() || self.known.diagnoses.iter().any(|it| it.len() <= self.enough) {
                return false;
            }
            let mark = self.replay.mark();
            self.replay.set_fault(remedy.node, Some(remedy));
            self.chosen.push(remedy);
            is_whole &= self.extend(faults - 1, width);
            self.chosen.pop();
            self.replay.undo(mark);
        }
        is_whole
    }

    /// The fit with each of the `remedies`. If only `whole` ones count, it stops once all have failed.
    fn fits(&mut self, remedies: &[Failure], whole: bool) -> Vec<Fit> {
        let faults = &self.system.library.faults;
        let overrides = remedies.iter().enumerate().filter_map(|(lane, remedy)| {
            let output = &faults[usize::from(remedy.fault?)].output;
            Some(Override { node: remedy.node, lane, output })
        });
        let mut fits = vec![Fit::default(); remedies.len()];
        self.replay.run_lanes(overrides.collect(), |tick, wrong| {
            for (fit, &wrong) in fits.iter_mut().zip(wrong).filter(|(_, wrong)| **wrong > 0) {
                fit.first_wrong.get_or_insert(tick);
                fit.wrong += wrong;
                if !whole {
                    (tick, wrong).hash(&mut fit.signature);
                }
            }
            !whole || fits.iter().any(|fit| fit.wrong == 0)
        });
        fits
    }

    /// Notes that the chosen faults are a diagnosis, together with the `last`.
    fn record(&mut self, last: Option<Failure>) {
        let own = |failure: &Failure| {
            let faults = &self.modes.of(failure.node)?.faults;
            Some(if faults[0].is_none() { Failure { fault: None, ..*failure } } else { *failure })
        };
        let diagnosis: Option<Diagnosis> =
            self.chosen.iter().chain(&last).sorted().map(own).collect();
        diagnosis.into_iter().for_each(|diagnosis| self.known.offer(diagnosis, self.modes));
    }
}

/// By turns the fault with the fewest wrong values and that with the latest first one. Faults that
/// look like an earlier one come after all others.
fn most_promising(mut remedies: Vec<(Failure, Fit)>) -> Vec<Failure> {
    remedies.sort_by_key(|(_, fit)| fit.wrong);
    let by_time = remedies.iter().sorted_by_key(|(_, fit)| Reverse(fit.first_wrong));
    let all = remedies.iter().interleave(by_time);
    let distinct = all.clone().unique_by(|(_, fit)| fit.signature.finish());
    distinct.chain(all).map(|(remedy, _)| *remedy).unique().collect()
}

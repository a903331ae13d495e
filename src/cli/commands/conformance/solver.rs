//! The checks of a solver. They hold in any field, so they need no other solver to compare with.

use std::slice::from_ref;

use anyhow::{Context, Result, bail, ensure};
use cosym_core::bayes::Refusal;
use cosym_core::registry::Registered;
use cosym_core::solver::{Change, Conventions, Experiment, Outcome, Probe, Run, Site};
use cosym_core::{Options, Plant, Registry, Seed, Solver};
use itertools::Itertools;

use super::{Outcomes, plants, repeats, sample_options};

/// How far two ways to one answer may differ, as a share of the quantity's largest value. A solver
/// that iterates stops at another point if it starts from another.
const TOLERANCE: f64 = 1e-3;
/// A steady state, and a short series of times.
const TIMES: [&[f64]; 2] = [&[], &[0.0, 1.0]];

/// A solver, a plant that it takes, and what it can measure there.
struct Trial<'a> {
    solver: &'a Registered<dyn Solver>,
    options: Options,
    plant: Plant,
    /// They have no runs yet.
    experiments: Vec<Experiment>,
}

pub fn check(solver: &Registered<dyn Solver>, registry: &Registry) -> Outcomes {
    let trial = match Trial::find(solver, registry) {
        Ok(trial) => trial,
        Err(error) => return vec![("valid output", Err(error))],
    };
    let each = |check: fn(&Trial<'_>, &Experiment) -> Result<()>| {
        let checked = trial.experiments.iter().try_for_each(|it| check(&trial, it));
        checked.with_context(|| format!("on a `{}` plant", trial.plant.library.name))
    };
    let (topology, library) = (plants::topology(), &trial.plant.library);
    let equip = |seed| solver.equip(&topology, library, None, &trial.options, seed);
    vec![
        ("valid output", each(valid_output)),
        ("same seed, same result", each(same_result)),
        ("a run does not depend on the others", each(independent_runs)),
        ("a change to the same value changes nothing", each(idle_changes)),
        ("a change equals editing the plant", each(changes_as_edits)),
        ("equips a plant that it solves", equip(Seed(2)).and_then(|it| trial.solves(&it))),
        ("same seed, same plant", repeats(equip)),
    ]
}

impl<'a> Trial<'a> {
    /// On a plant of a library that names the solver, or else on any that it accepts.
    fn find(solver: &'a Registered<dyn Solver>, registry: &Registry) -> Result<Trial<'a>> {
        let name = Some(&solver.info.name);
        if let Some(own) =
            plants::libraries(registry).find(|it| it.catalogue.solver.as_ref() == name)
        {
            return Trial::on(plants::of(&own, registry)?, solver, registry);
        }
        plants::all(registry).find_map(|plant| Trial::on(plant, solver, registry).ok()).ok_or_else(
            || {
                Refusal::unsupported(
                    "be tried: no installed library names it, and it takes no other's plant",
                )
            },
        )
    }

    fn on(
        plant: Plant,
        solver: &'a Registered<dyn Solver>,
        registry: &Registry,
    ) -> Result<Trial<'a>> {
        let options = sample_options(&solver.info.parameters).checked(&solver.info.parameters)?;
        let attempt = |times: &[f64], probes: &[Probe]| {
            let (times, probes) = (times.to_vec(), probes.to_vec());
            let experiment = Experiment { times, probes, runs: vec![Run::PLAIN] };
            solver.plugin.solve(&plant, &experiment, &options).map(|_| experiment)
        };
        let mut probes = probes_of(solver.plugin.conventions(&plant)?, &plant);
        if probes.is_empty() {
            // It may stand in for the library's solver, and measure some of what that does.
            let usual =
                registry.solvers.choose(None, &plant.library)?.plugin.conventions(&plant)?;
            probes = probes_of(usual, &plant);
            probes.retain(|it| TIMES.iter().any(|times| attempt(times, from_ref(it)).is_ok()));
        }
        if probes.is_empty() {
            return Err(Refusal::unsupported("be tried, as its `conventions` name no quantity"));
        }
        let (experiments, errors): (Vec<_>, Vec<_>) =
            TIMES.iter().map(|times| attempt(times, &probes)).partition_result();
        match errors.into_iter().next() {
            Some(error) if experiments.is_empty() => Err(error),
            _ => Ok(Trial { solver, options, plant, experiments }),
        }
    }

    fn solve(
        &self,
        plant: &Plant,
        experiment: &Experiment,
        runs: Vec<Run>,
    ) -> Result<Vec<Outcome>> {
        self.solver.solve(plant, &Experiment { runs, ..experiment.clone() }, &self.options)
    }

    fn solve_one(&self, plant: &Plant, experiment: &Experiment, run: Run) -> Result<Outcome> {
        Ok(self.solve(plant, experiment, vec![run])?.remove(0))
    }

    /// Fails unless `plant`, which may have other sites than the trial's, has an answer.
    fn solves(&self, plant: &Plant) -> Result<()> {
        let experiment = Experiment { probes: Vec::new(), ..self.experiments[0].clone() };
        self.solve_one(plant, &experiment, Run::PLAIN)?.into_values().map(drop)
    }

    /// One site of each kind of component.
    fn sample_sites(&self) -> impl Iterator<Item = Site> {
        self.plant.sites().unique_by(|&site| self.plant.instance(site).part)
    }

    /// Each parameter of the sample sites, as a change to the value that it has. A solver may refuse
    /// to change some parameters during a run, and those are left out.
    fn own_values(&self, experiment: &Experiment) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        for site in self.sample_sites() {
            let values = &self.plant.instance(site).values;
            for (parameter, &value) in self.plant.part(site).parameters.iter().zip(values) {
                changes.push(Change { site, parameter: parameter.name.clone(), value, from: 0.0 });
            }
        }
        changes.retain(|change| {
            let runs = vec![Run { changes: vec![change.clone()], seed: None }];
            let experiment = Experiment { runs, ..experiment.clone() };
            self.solver.plugin.solve(&self.plant, &experiment, &self.options).is_ok()
        });
        if changes.is_empty() { Err(Refusal::unsupported("take changes")) } else { Ok(changes) }
    }

    /// Changes that make sense in the field: those of the library's faults. If it has none, each
    /// parameter is raised a little.
    fn sample_changes(&self, experiment: &Experiment) -> Result<Vec<Vec<Change>>> {
        const RAISE: f64 = 1.1;
        let (mut all, rng) = (Vec::new(), &mut Seed(1).rng());
        for site in self.sample_sites() {
            for &fault in &self.plant.part(site).defects {
                let own = self.plant.catalogue().defects[usize::from(fault)].draw(&[], rng)?;
                all.push(self.plant.apply_fault(site, fault, &own, (0.0, None))?);
            }
        }
        if all.is_empty() {
            all.extend(
                self.own_values(experiment)?
                    .into_iter()
                    .map(|it| vec![Change { value: it.value * RAISE, ..it }]),
            );
        }
        Ok(all)
    }

    fn describe(&self, changes: &[Change]) -> String {
        let one = |it: &Change| {
            format!("`{}` of {} set to {}", it.parameter, self.plant.name(it.site), it.value)
        };
        format!("with {}", changes.iter().map(one).join(" and "))
    }
}

fn probes_of(conventions: Conventions, plant: &Plant) -> Vec<Probe> {
    let edges = || (0..plant.edges.len() as u32).map(Site::Edge);
    let at_nodes = conventions.at_nodes.iter().map(|quantity| Probe::at_nodes(quantity, plant));
    at_nodes
        .chain(conventions.at_edges.iter().map(|quantity| Probe::new(quantity, edges())))
        .collect()
}

/// Fails unless both outcomes are failures, or they have nearly the same values.
fn agree(experiment: &Experiment, found: &Outcome, expected: &Outcome) -> Result<()> {
    if let Some(failure) = found.failure.as_ref().xor(expected.failure.as_ref()) {
        bail!("only one of the two has an answer: {failure}");
    }
    let quantities = experiment.probes.iter().flat_map(|it| it.sites.iter().map(|_| &it.quantity));
    let pairs = found.meaningful_values().into_iter().zip(expected.meaningful_values());
    let by_quantity = quantities.cycle().zip(pairs).into_group_map();
    for (quantity, pairs) in by_quantity.into_iter().sorted_by_key(|(quantity, _)| *quantity) {
        let largest = pairs.iter().filter_map(|pair| pair.1).map(f64::abs).fold(0.0, f64::max);
        for pair in pairs {
            let (Some(found), Some(expected)) = pair else {
                ensure!(pair.0 == pair.1, "a `{quantity}` means nothing in only one of the two");
                continue;
            };
            let is_near = (found - expected).abs() <= TOLERANCE * largest + f64::EPSILON;
            ensure!(is_near, "a `{quantity}` is {found}, not {expected}");
        }
    }
    Ok(())
}

fn valid_output(trial: &Trial<'_>, experiment: &Experiment) -> Result<()> {
    trial.solve_one(&trial.plant, experiment, Run::PLAIN)?.into_values().map(drop)
}

fn same_result(trial: &Trial<'_>, experiment: &Experiment) -> Result<()> {
    let runs = |seed| vec![Run::PLAIN, Run { seed: Some(seed), ..Run::PLAIN }];
    repeats(|seed| trial.solve(&trial.plant, experiment, runs(seed)))
}

fn independent_runs(trial: &Trial<'_>, experiment: &Experiment) -> Result<()> {
    let changes = trial.sample_changes(experiment)?.into_iter().chain([Vec::new()]);
    let seeds = [None, Some(Seed(1)), Some(Seed(2))];
    let runs = changes.cartesian_product(seeds).map(|(changes, seed)| Run { changes, seed });
    let mut runs = runs.collect_vec();
    let alone = runs.iter().map(|run| trial.solve_one(&trial.plant, experiment, run.clone()));
    let mut alone: Vec<_> = alone.try_collect()?;
    for order in ["together", "in reverse order"] {
        let together = trial.solve(&trial.plant, experiment, runs.clone())?;
        ensure!(together == alone, "runs give other outcomes {order} than alone");
        runs.reverse();
        alone.reverse();
    }
    Ok(())
}

fn idle_changes(trial: &Trial<'_>, experiment: &Experiment) -> Result<()> {
    let plain = trial.solve_one(&trial.plant, experiment, Run::PLAIN)?;
    for change in trial.own_values(experiment)? {
        let run = Run { changes: vec![change], seed: None };
        let changed = trial.solve_one(&trial.plant, experiment, run.clone())?;
        agree(experiment, &changed, &plain).with_context(|| trial.describe(&run.changes))?;
    }
    Ok(())
}

fn changes_as_edits(trial: &Trial<'_>, experiment: &Experiment) -> Result<()> {
    // A series may start from the plant's steady state, which an edit moves and a change does not.
    if !experiment.times.is_empty() && trial.experiments.iter().any(|it| it.times.is_empty()) {
        return Ok(());
    }
    let plain = trial.solve_one(&trial.plant, experiment, Run::PLAIN)?;
    for changes in trial.sample_changes(experiment)? {
        let mut edited = trial.plant.clone();
        changes.iter().try_for_each(|it| edited.set(it.site, &it.parameter, it.value))?;
        let run = Run { changes, seed: None };
        let changed = trial.solve_one(&trial.plant, experiment, run.clone())?;
        // A solver may refuse a plant that is broken from the start.
        let Ok(expected) = trial.solve_one(&edited, experiment, Run::PLAIN) else { continue };
        // The effect of a small change can lie within the tolerance.
        let is_ignored = changed.values == plain.values && expected.values != plain.values;
        ensure!(!is_ignored, "{}, the values stay as they were", trial.describe(&run.changes));
        agree(experiment, &changed, &expected).with_context(|| trial.describe(&run.changes))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_solvers_conform() {
        let registry = crate::built_in().unwrap();
        let mut tried = 0;
        for plant in plants::all(&registry) {
            let solver = registry.solvers.choose(None, &plant.library).unwrap();
            for (check, outcome) in check(solver, &registry) {
                outcome.unwrap_or_else(|error| panic!("{}, {check}: {error:#}", solver.info.name));
            }
            tried += 1;
        }
        assert!(tried >= 2);
    }
}

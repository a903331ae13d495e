//! Learns what a projection cannot know: the rates of its inexact rules, as functions of what is kept.
//!
//! A rule such as `infect`, which fires once for each virion of a host, loses its virions when they
//! are hidden. Its true rate at a match is then a random number, and the best that the abstract rule
//! can have is the mean of that, given what the abstract model knows. So the model is made to know more:
//!
//! 1. `inputs` reads off the rules which kept things act on hidden ones, and `features` turns those
//!    into numbers: a host's state, its neighbours that are down, the substrate that is left.
//! 2. `stages` has each host remember what last disturbed its virions, here the infection, and when.
//!    `levels` can add a coarse copy of a hidden count.
//! 3. Concrete runs record the features at each firing, and at all matches now and then (`sample`).
//! 4. `law` fits the rate as a product of tables and curves, of the features that matter.
//! 5. `timing` lets the abstract model tell a host's age: by a few *phases*, or for a rule such as
//!    `recover` by `draws` from the measured delays. `formula` writes the rates.
//!
//! All is learned match by match, and not from global figures. So it holds for other populations.

mod ages;
mod draws;
mod factor;
mod features;
mod formula;
mod inputs;
mod law;
mod levels;
mod sample;
mod stages;
mod targets;
mod timing;
mod writing;

use anyhow::Result;
use cosym_core::expression::Expr;
use cosym_core::rewriting::{Literal, Model, Run, TIME};
use itertools::Itertools;

use features::{Feature, Finder, Kind};
pub(super) use inputs::parameters_in;
use inputs::{Inputs, test_of};
use law::{Law, Offer};
pub(super) use levels::{Level, with_levels};
pub(super) use sample::Sample;
use stages::Stages;
use targets::{Target, rule_of_observable};
pub(super) use writing::{Detail, Learnt};

use super::Projection;
use crate::simulation::Statistics;

/// A rule cannot fire in a state if it never did, where its mean rate would have had it so often.
const NEVER: f64 = 10.0;
/// A run has about one survey for so many of its events and each target, within these bounds.
const EVENTS_PER_SURVEY: f64 = 600.0;
const SURVEYS: [f64; 2] = [24.0, 20_000.0];
/// No more is recorded once a target has so many rows, or each has so many firings.
const MOST_ROWS: usize = 150_000;
const ENOUGH_FIRINGS: f64 = 100_000.0;

/// Gathers samples from concrete runs, and makes an abstract model of them.
pub(super) struct Learner {
    /// The projection of the concrete model with all that the features need.
    projection: Projection,
    /// That concrete model, with the echoes.
    pub concrete: Model,
    /// One for each target.
    pub probes: Model,
    /// The time between surveys.
    pub spacing: f64,
    until: f64,
    targets: Vec<Target>,
    stages: Vec<Stages>,
    levels: Vec<Level>,
    varied: Vec<String>,
    /// The aggregates and types that were there before, which stay even if nothing reads them.
    before: Model,
}

/// A target's law, and the rows that it was fitted to.
struct Fit<'a> {
    target: &'a Target,
    features: Vec<Feature>,
    sample: Sample,
    law: Law,
}

impl Learner {
    /// `pilot` are concrete runs up to `until`, and `varied` the parameters that differ between runs.
    pub fn new(
        base: &Projection,
        levels: Vec<Level>,
        varied: &[String],
        pilot: &Statistics,
        until: f64,
    ) -> Result<Learner> {
        let hiding = base.hidden_side();
        let inputs = Inputs::new(&hiding, &base.idle);
        let mut finder = Finder {
            hiding: &hiding,
            inputs: &inputs,
            levels: &levels,
            varied,
            may_add_totals: !base.is_imported(),
            model: base.concrete.clone(),
            stages: Vec::new(),
        };
        let mut of_rules = Vec::new();
        for number in inexact(base) {
            let mut rule = finder.model.rules[number].clone();
            of_rules.push((rule.name.clone(), finder.features(&mut rule)));
            finder.model.rules[number] = rule;
        }
        let lost = base.concrete.observe.iter().filter(|it| hiding.lost.contains(&it.name));
        let of_observables = lost.filter_map(|observable| rule_of_observable(&hiding, observable));
        let of_observables = of_observables.map(|mut rule| (finder.features(&mut rule), rule));
        let of_observables = of_observables.collect_vec();
        let Finder { mut model, mut stages, .. } = finder;
        stages.iter_mut().for_each(|stages| stages.mark(&mut model, &hiding, &inputs, &base.idle));
        let projection = base.of_extended(&model)?;
        let (mut concrete, hiding) = (projection.concrete.clone(), projection.hidden_side());
        let mut targets = Vec::new();
        for (name, features) in of_rules {
            let rule = projection.probes.rule(&name).expect("it is not idle");
            targets.push(Target::of_rule(&hiding, rule, features, pilot, &mut concrete));
        }
        for (mut features, rule) in of_observables {
            // A sum that reads the time could not be averaged.
            features.retain(|feature| !reads_time(Some(&feature.read)));
            targets.push(Target::of_observable(&hiding, &rule, features, pilot, &mut concrete));
        }
        let learner = Learner::following(&projection, concrete, targets, stages, pilot, until);
        Ok(Learner { levels, varied: varied.to_vec(), before: base.probes.clone(), ..learner })
    }

    /// A learner of nothing but [`Learner::corrections`], unless there can be none.
    pub fn of_guards(base: &Projection, pilot: &Statistics, until: f64) -> Option<Learner> {
        let (hiding, mut concrete, mut targets) =
            (base.hidden_side(), base.concrete.clone(), Vec::new());
        for own in inexact(base).map(|number| &base.concrete.rules[number]) {
            let (rule, features) = (base.probes.rule(&own.name)?, features::choices(&hiding, own));
            if !features.is_empty() || reads_time(rule.delay.rate()) {
                targets.push(Target::of_rule(&hiding, rule, features, pilot, &mut concrete));
            }
        }
        (!targets.is_empty())
            .then(|| Learner::following(base, concrete, targets, Vec::new(), pilot, until))
    }

    /// Each target comes with the name of the rule of `concrete` that is followed for it.
    fn following(
        projection: &Projection,
        concrete: Model,
        targets: Vec<(Target, String)>,
        stages: Vec<Stages>,
        pilot: &Statistics,
        until: f64,
    ) -> Learner {
        let probe = |(target, followed): &(Target, String)| {
            target.probe(followed, target.features.iter().map(|it| it.recorded(&stages, until)))
        };
        let events = pilot.events as f64 / pilot.runs() as f64;
        let surveys =
            (events / EVENTS_PER_SURVEY / targets.len() as f64).clamp(SURVEYS[0], SURVEYS[1]);
        Learner {
            probes: Model {
                rules: targets.iter().map(probe).collect(),
                ..projection.probes.clone()
            },
            spacing: (pilot.time.mean() / surveys).max(until / SURVEYS[1]),
            targets: targets.into_iter().map(|(target, _)| target).collect(),
            projection: projection.clone(),
            levels: Vec::new(),
            varied: Vec::new(),
            before: Model::default(),
            concrete,
            until,
            stages,
        }
    }

    /// Whether the projection leaves nothing to learn.
    pub fn is_idle(&self) -> bool {
        self.targets.is_empty()
    }

    /// Whether further runs could teach it more.
    pub fn wants_more(&self) -> bool {
        let samples = || self.targets.iter().map(|target| &target.sample);
        samples().all(|sample| sample.rows().len() < MOST_ROWS)
            && samples().any(|sample| sample.total_firings() < ENOUGH_FIRINGS)
            && self.spacing > 0.0
    }

    /// An empty sample for each target.
    pub fn no_samples(&self) -> Vec<Sample> {
        self.targets.iter().map(|target| Sample::new(target.features.len())).collect()
    }

    /// Adds to `samples` what a run has recorded.
    pub fn record(&self, samples: &mut [Sample], run: &Run) {
        for ((sample, record), target) in samples.iter_mut().zip(&run.probes).zip(&self.targets) {
            let [of_firing, of_exposure] = target.weights();
            sample.add_run(record, self.spacing * of_exposure, of_firing);
        }
    }

    pub fn take_in(&mut self, samples: &[Sample]) {
        self.targets.iter_mut().zip(samples).for_each(|(target, more)| target.sample.merge(more));
    }

    /// For each abstract rule that needs it: its number, the terms that keep it from firing where the
    /// concrete one cannot, and what its rate must be multiplied by with those.
    pub fn corrections(&self) -> Vec<(usize, Vec<Expr>, f64)> {
        let correction = |target: &Target| {
            let rule =
                self.projection.probes.rules.iter().position(|it| target.is_rule(&it.name))?;
            let (terms, sample) = possible(target);
            let scale = sample.total_firings() / sample.total_exposure();
            let is_needed = !terms.is_empty() || reads_time(target.known.as_ref());
            (is_needed && scale.is_normal()).then_some((rule, terms, scale))
        };
        self.targets.iter().filter_map(correction).collect()
    }
}

/// The numbers of the concrete rules whose abstract rules are not exact.
fn inexact(projection: &Projection) -> impl Iterator<Item = usize> {
    let origins = projection.origins.iter().filter(|origin| !origin.is_exact);
    origins.flat_map(|origin| origin.members.iter().copied())
}

fn reads_time(rate: Option<&Expr>) -> bool {
    rate.is_some_and(|rate| rate.names().contains(&TIME))
}

/// The terms that rule out the states of nodes in which a target never fires, and the rows that are left.
fn possible(target: &Target) -> (Vec<Expr>, Sample) {
    let (sample, mut terms, mut banned) = (&target.sample, Vec::new(), Vec::new());
    let rate = sample.total_firings() / sample.total_exposure();
    for (number, feature) in target.features.iter().enumerate() {
        let (Kind::Choice(values), Some(_)) = (&feature.kind, feature.node()) else { continue };
        let sums = sample.by_class(values.len() + 1, |row| sample.value(row, number) as usize);
        let is_never = |&[firings, exposure]: &[f64; 2]| firings == 0.0 && rate * exposure >= NEVER;
        if !sums.iter().any(is_never) {
            continue;
        }
        let test = |value: &Literal, is_wanted| test_of(&feature.read, value, is_wanted);
        let firing = sums.iter().positions(|[firings, _]| *firings > 0.0).collect_vec();
        let dead = match firing[..] {
            [only] if only < values.len() => {
                terms.push(test(&values[only], true));
                (0..sums.len()).filter(|&place| place != only).collect_vec()
            }
            _ => {
                let dead = sums[..values.len()].iter().positions(is_never).collect_vec();
                terms.extend(dead.iter().map(|&place| test(&values[place], false)));
                dead
            }
        };
        banned.extend(dead.into_iter().map(|place| (number, place as f64)));
    }
    let keeps = |row| banned.iter().all(|&(feature, value)| sample.value(row, feature) != value);
    (terms, sample.recoded(keeps, |_, value| value))
}

impl Fit<'_> {
    /// Fits the law anew. `size` gives how many values a stage or an age has.
    fn refit(&mut self, size: impl Fn(&Kind) -> usize) {
        let mut offer = Offer::default();
        for (number, feature) in self.features.iter().enumerate() {
            let (axis, variable) = feature.roles(number, &self.sample, size(&feature.kind));
            offer.variables.extend(variable);
            let Some(axis) = axis else { continue };
            let stage = offer.tables.last().filter(|last| last[0].feature + 1 == number).cloned();
            match feature.kind {
                Kind::Time => offer.lone_axes.push(axis),
                Kind::Age(_) => {
                    offer.tables.push(vec![axis]);
                    offer.tables.extend(stage.map(|stage| vec![stage[0], axis]));
                }
                _ => offer.tables.push(vec![axis]),
            }
        }
        self.law = Law::fit(&self.sample, &offer);
    }
}

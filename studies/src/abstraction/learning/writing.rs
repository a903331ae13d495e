//! From the samples to an abstract model.

use anyhow::Result;
use cosym_core::expression::{Expr, ExprKind, INDEXED};
use cosym_core::rewriting::{Delay, Measure, Model, Named, Pattern, Query, Step, find};
use cosym_rules::{Walks, formula_of};
use itertools::Itertools;

use super::ages::{Ages, Grid, phase_starts};
use super::draws::Draws;
use super::features::Kind;
use super::formula::Writer;
use super::law::Law;
use super::timing::Timing;
use super::{Fit, Learner, possible};
use crate::abstraction::delays::make_trainable;
use crate::abstraction::projection::add_terms;

/// How much a model may spend on being right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
pub enum Detail {
    /// Rates read only what a match has at hand.
    Lean,
    /// They also read counts of neighbours, and totals.
    Usual,
    /// More phases, and also the features that no rule points to, such as the time.
    Fine,
}

impl Detail {
    /// What a phase must add to the logarithm of the likelihood, for each firing.
    fn least_gain(self) -> f64 {
        if self == Detail::Fine { 0.0002 } else { 0.002 }
    }
}

/// An abstract model, and what there is to say about it.
#[derive(Clone, Debug)]
pub struct Learnt {
    pub model: Model,
    /// For each rule with a learned delay: that delay, and the parameter that scales it.
    pub delays: Vec<Named<(String, String)>>,
    /// The rules whose delays are drawn from tables.
    pub drawn: Vec<String>,
    /// What its added attributes mean, as sentences.
    pub notes: Vec<String>,
    /// What it has that the projection lacks, in words.
    pub parts: Vec<&'static str>,
}

/// The ages among the features of `fits` that belong to the stages of this `number`, each with its fit.
fn ages<'a>(fits: &'a [Fit], number: usize) -> Vec<(usize, Ages<'a>)> {
    let of_fit = |(place, fit): (usize, &'a Fit)| {
        let features = fit.features.iter().positions(move |it| it.kind == Kind::Age(number));
        features.map(move |feature| (place, Ages { sample: &fit.sample, feature }))
    };
    fits.iter().enumerate().flat_map(of_fit).collect()
}

/// Those that a law reads, where no delay is drawn.
fn phased_ages<'a>(fits: &'a [Fit], number: usize, draws: &Draws) -> Vec<Ages<'a>> {
    let is_phased = |(fit, ages): &(usize, Ages)| {
        !draws.has_fit(*fit) && fits[*fit].law.features().contains(&ages.feature)
    };
    ages(fits, number).into_iter().filter(is_phased).map(|(_, ages)| ages).collect()
}

impl Fit<'_> {
    /// Puts each age in the class that `class` gives for the number of its stages and its value, and
    /// fits the law again. `classes` says how many there are.
    fn regroup(
        &mut self,
        learner: &Learner,
        classes: &[usize],
        class: impl Fn(usize, usize, f64) -> usize,
    ) {
        let recode = |feature: usize, value| match self.features[feature].kind {
            Kind::Age(number) => class(feature, number, value) as f64,
            _ => value,
        };
        self.sample = self.sample.recoded(|_| true, recode);
        self.refit(|kind| match *kind {
            Kind::Age(number) => classes[number],
            Kind::Stage(number) => learner.stages[number].causes.len(),
            _ => 0,
        });
    }
}

impl Learner {
    /// The abstract model that the samples so far call for.
    pub fn learnt(&self, detail: Detail) -> Result<Learnt> {
        let (mut model, mut fits, mut queries) =
            (self.projection.probes.clone(), Vec::new(), Vec::new());
        for target in &self.targets {
            let ((terms, sample), mut query) = (possible(target), target.query.clone());
            add_terms(&mut query.when, terms);
            if let Some(rule) = model.rules.iter_mut().find(|rule| target.is_rule(&rule.name)) {
                rule.rewrite.query = query.clone();
            }
            let is_left_out = |feature: usize| target.features[feature].detail > detail;
            let sample =
                sample.recoded(|_| true, |it, value| if is_left_out(it) { 0.0 } else { value });
            let law = Law { constant: 0.0, factors: Vec::new() };
            fits.push(Fit { target, features: target.features.clone(), sample, law });
            queries.push(query);
        }
        let timings = self.fit(&model, &mut fits, detail);
        let drawn = timings.iter().flat_map(|timing| timing.draws.rules());
        let drawn = drawn.map(|rule| model.rules[rule].name.clone()).collect_vec();
        let mut notes = self.levels.iter().map(|level| level.meaning.clone()).collect_vec();
        for (number, timing) in timings.iter().enumerate() {
            let added = timing.write(&mut model);
            notes.extend(timing.notes(&model, &added));
            let features = fits.iter_mut().flat_map(|fit| &mut fit.features);
            for age in features.filter(|feature| feature.kind == Kind::Age(number)) {
                let phase = added.phase.as_ref().zip(age.node());
                age.read = phase.map_or(Expr::int(0), |(phase, node)| Expr::attribute(node, phase));
            }
        }
        let mut parts = Vec::from_iter((!self.levels.is_empty()).then_some("levels"));
        parts.extend((notes.len() > self.levels.len()).then_some("stages"));
        parts.extend((fits.len() > drawn.len()).then_some("averaged rates"));
        let (mut delays, mut means) = (Vec::new(), Vec::new());
        for (fit, query) in fits.iter().zip(queries) {
            let (name, until) = (&fit.target.name, self.until);
            let is_drawn = drawn.iter().any(|drawn| fit.target.is_rule(drawn));
            let mut writer = Writer { model: &mut model, name, features: &fit.features, until };
            let rate = (!is_drawn).then(|| writer.product(fit.target.known.as_ref(), &fit.law));
            let Some(rule) = model.rules.iter().position(|rule| fit.target.is_rule(&rule.name))
            else {
                means.push(Named::new(name, Measure::Matches(query, rate)));
                continue;
            };
            if let Some(rate) = rate {
                model.rules[rule].delay = Delay::exponential(rate);
            }
            let mut draws = timings.iter().map(|timing| &timing.draws);
            let scale = draws.find(|it| it.rules().contains(&rule)).map_or(1.0, Draws::unit);
            let chosen = model.rules[rule].delay.to_string();
            delays.push(Named::new(name, (chosen, make_trainable(&mut model, rule, Some(scale)))));
        }
        if !means.is_empty() {
            let names = means.iter().map(|mean| &mean.name).join(", ");
            notes.push(format!("These count hidden nodes, and are their learned means, without the spread: {names}."));
        }
        self.observe(&mut model, &means);
        self.prune(&mut model);
        model.validated = self.varied.iter().map(|name| Named::new(name, [0.0; 2])).collect();
        Ok(Learnt { model: self.projection.tidied(model)?, delays, drawn, notes, parts })
    }

    /// Fits with fine bins of age, sees which rules can be drawn, and fits the others again with phases.
    fn fit(&self, model: &Model, fits: &mut [Fit], detail: Detail) -> Vec<Timing<'_>> {
        let grid = |number| {
            Grid::new(&ages(fits, number).into_iter().map(|it| it.1).collect_vec(), self.until)
        };
        let grids = (0..self.stages.len()).map(grid).collect_vec();
        let bins = grids.iter().map(|grid| grid.bins).collect_vec();
        for fit in fits.iter_mut() {
            fit.regroup(self, &bins, |_, number, step| grids[number].bin(step));
        }
        let timing = |(number, stages)| {
            let draws = Draws::new(model, fits, (number, stages), grids[number], &self.varied);
            let (phased, count) = (phased_ages(fits, number, &draws), stages.causes.len());
            Timing {
                phase_starts: phase_starts(&phased, count, bins[number], detail.least_gain()),
                last_phases: vec![0; count],
                is_stage_read: false,
                grid: grids[number],
                stages,
                draws,
            }
        };
        let mut timings = self.stages.iter().enumerate().map(timing).collect_vec();
        let phases = timings.iter().map(|timing| timing.phase_starts.len()).collect_vec();
        for (place, fit) in fits.iter_mut().enumerate() {
            let read = fit.law.features().collect_vec();
            let has_ages = read.iter().any(|&it| matches!(fit.features[it].kind, Kind::Age(_)));
            if has_ages && !timings.iter().any(|timing| timing.draws.has_fit(place)) {
                fit.regroup(self, &phases, |feature, number, bin| {
                    let later = timings[number].phase_starts[1..].iter();
                    later.filter(|&&start| start as f64 <= bin && read.contains(&feature)).count()
                });
            }
        }
        for (number, timing) in timings.iter_mut().enumerate() {
            for ages in phased_ages(fits, number, &timing.draws) {
                let table = ages.table(timing.last_phases.len(), phases[number]);
                for (last, cells) in timing.last_phases.iter_mut().zip(table) {
                    *last = cells.iter().rposition(|cell| cell[1] > 0.0).unwrap_or(0).max(*last);
                }
            }
            let mut read =
                fits.iter().flat_map(|fit| fit.law.features().map(|it| &fit.features[it]));
            timing.is_stage_read = read.any(|feature| feature.kind == Kind::Stage(number));
        }
        timings
    }

    /// Puts the learned `means` among the observables, with the formulas and averages that they give.
    fn observe(&self, model: &mut Model, means: &[Named<Measure>]) {
        let kept = std::mem::take(&mut model.observe);
        for Named { name, value } in &self.projection.concrete.observe {
            let is_known = |read: &str| {
                find(&model.observe, read).is_some()
                    || find(&self.projection.concrete.observe, read).is_none()
            };
            let follows = matches!(value, Measure::Formula(_) | Measure::Average(_))
                && formula_of(value).is_some_and(|formula| formula.names().all(is_known));
            let measure = find(&kept, name).or(find(means, name)).or(follows.then_some(value));
            model.observe.extend(measure.map(|measure| Named::new(name, measure.clone())));
        }
    }

    /// Takes away what was added for features that no law reads.
    fn prune(&self, model: &mut Model) {
        let expressions = model.expressions().into_iter().cloned().collect_vec();
        let read = expressions.iter().flat_map(Expr::attributes).map(|it| it.1).collect_vec();
        model.aggregates.retain(|it| {
            self.before.aggregate(&it.owner, &it.name).is_some() || read.contains(&it.name.as_str())
        });
        let parts = expressions.iter().flat_map(Expr::parts);
        let tables = parts.filter_map(|part| match &part.kind {
            ExprKind::Call(name, _) => name.strip_suffix(INDEXED),
            ExprKind::Variable(name, None) => Some(name.as_str()),
            _ => None,
        });
        let tables = tables.collect_vec();
        model.tables.retain(|table| tables.contains(&table.name.as_str()));
        let is_old = |node_type: &str| self.before.node_type(node_type).is_some();
        let drop_unread = |when: &mut Pattern, reading: Vec<&Expr>| {
            let read = reading.into_iter().flat_map(Expr::attributes).map(|it| it.0).collect_vec();
            when.nodes.retain(|node| is_old(&node.node_type) || read.contains(&node.name.as_str()));
        };
        for rule in &mut model.rules {
            drop_unread(&mut rule.rewrite.query.when, rule.delay.arguments.iter().collect());
        }
        for observable in &mut model.observe {
            if let Measure::Matches(Query { when, .. }, sum) = &mut observable.value {
                drop_unread(when, sum.iter().collect());
            }
        }
        let owners = model.aggregates.iter().map(|it| it.owner.clone()).collect_vec();
        let stays = |node_type: &String| is_old(node_type) || owners.contains(node_type);
        model.nodes.retain(|node_type| stays(&node_type.name));
        model.start.retain(|step| match step {
            Step::Rewrite { rewrite, .. } => {
                rewrite.create.nodes.iter().all(|it| stays(&it.node_type))
            }
            Step::Import(_) => true,
        });
    }
}

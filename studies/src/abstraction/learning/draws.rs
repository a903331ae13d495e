//! Rules that need no phases: a node draws, when it enters a stage, which of them will fire, and that
//! rule draws its delay from the measured distribution. So they cost one event for each firing.

use cosym_core::expression::Expr;
use cosym_core::rewriting::{Delay, Family, Model, PatternNode, Rewrite, Rule, Step, find};
use itertools::Itertools;

use super::Fit;
use super::ages::{Ages, Grid};
use super::features::Kind;
use super::formula::{add_table, formula};
use super::inputs::{parameters_in, whole_sight};
use super::stages::Stages;
use crate::abstraction::projection::{Facts, terms_about};

/// What `next` is while a node has yet to draw, and if no rule will fire. Rules count from 1.
pub const UNDECIDED: i64 = 0;
pub const NONE: i64 = -1;
/// A smaller probability is left out.
const NEGLIGIBLE: f64 = 1e-5;
/// A delay of more than so many runs' lengths is never.
const LONGEST: f64 = 100.0;
/// Past the grid, a row covers one in so many of the bins before it.
const TAIL_DIVISOR: usize = 8;
/// Rules compete for the same nodes if their matches lasted equally long, to within this share.
const ALIKE: f64 = 0.1;

/// One of the rules that compete for a node.
struct Rival {
    /// The numbers of its fit, and of the rule.
    fit: usize,
    rule: usize,
    /// By stage: how long its matches lasted, and the rate in each bin.
    durations: Vec<f64>,
    rates: Vec<Vec<f64>>,
}

/// The rules of one type that are drawn.
pub struct Draws {
    rivals: Vec<Rival>,
    grid: Grid,
    /// By stage and rival: rows of a bin, and the chance that it fires there.
    outcomes: Vec<Vec<Vec<[f64; 2]>>>,
}

impl Rival {
    /// The rule of a fit, if its rate follows only the stage and age of its one node.
    fn new(
        model: &Model,
        number: usize,
        fit: &Fit,
        stages: (usize, &Stages),
        grid: Grid,
        varied: &[String],
    ) -> Option<Rival> {
        let rule = model.rules.iter().position(|rule| fit.target.is_rule(&rule.name))?;
        let query = &model.rules[rule].rewrite.query;
        let age = fit.law.features().find(|&it| fit.features[it].kind == Kind::Age(stages.0))?;
        let settings = model.interventions.iter().flat_map(|it| &it.set).map(|it| &it.name);
        let changing = settings.collect_vec();
        let is_steady = |expr: &Expr| {
            expr.names().all(|name| find(&model.parameters, name).is_some())
                && !parameters_in(model, [expr].into_iter()).iter().any(|it| changing.contains(&it))
        };
        let is_constant = |known: &Expr| {
            is_steady(known)
                && known.attributes().next().is_none()
                && !parameters_in(model, [known].into_iter()).iter().any(|it| varied.contains(it))
        };
        let is_stored = |(_, attribute)| model.aggregate(&stages.1.node_type, attribute).is_none();
        let is_drawn = (query.when.nodes.len() == 1 && query.when.edges.is_empty())
            && query.conditions.is_empty()
            && query.when.guard.iter().all(|it| is_steady(it) && it.attributes().all(is_stored))
            && fit.target.known.iter().all(is_constant)
            && fit.law.features().all(|feature| feature == age || feature == age - 1);
        let known = fit.target.sample.total_exposure() / fit.target.sample.duration;
        let table = Ages { sample: &fit.sample, feature: age }.table(stages.1.causes.len(), 1);
        let durations = table.iter().map(|stage| stage[0][1] / known).collect_vec();
        let rates = durations.iter().enumerate().map(|(stage, &duration)| {
            let rate = |bin| fit.law.tabled(|it| if it == age { bin } else { stage } as f64);
            (0..grid.bins).map(|bin| if duration > 0.0 { known * rate(bin) } else { 0.0 }).collect()
        });
        is_drawn.then(|| Rival {
            fit: number,
            rule,
            rates: rates.collect(),
            durations: durations.clone(),
        })
    }
}

/// Whether the clocks of `rules` always start with a stage, and one can stand for all. So whatever may
/// change their guards, and each of them itself, must start a stage or else disable them all.
fn keep_in_step(model: &Model, stages: &Stages, rules: &[&Rule]) -> bool {
    let guards = rules.iter().map(|Rule { rewrite: Rewrite { query, .. }, .. }| {
        terms_about(&query.when.terms(), &query.when.nodes[0].name)
    });
    let guards = guards.collect_vec();
    let read = guards.iter().flatten().flat_map(Expr::attributes).map(|it| it.1).collect_vec();
    let settles = |rewrite: &Rewrite, node: &PatternNode, must: bool| {
        let sets =
            || rewrite.parts().flat_map(|part| &part.set).filter(|set| set.node == node.name);
        let mut facts = Facts::default();
        sets().for_each(|set| facts.set(&set.attribute, &set.value));
        let is_false = |term| facts.truth(model, &stages.node_type, term) == Some(false);
        !must && !sets().any(|set| read.contains(&set.attribute.as_str()))
            || sets().any(|set| set.attribute == stages.stage)
            || rewrite.parts().any(|part| part.deletes(&node.name))
            || guards.iter().all(|terms| terms.iter().any(is_false))
    };
    let steps = model.interventions.iter().flat_map(|it| &it.steps).filter_map(|step| match step {
        Step::Rewrite { rewrite, .. } => Some(&**rewrite),
        Step::Import(_) => None,
    });
    let mut rewrites = model.rules.iter().map(|rule| &rule.rewrite).chain(steps);
    rules.iter().all(|rule| settles(&rule.rewrite, &rule.rewrite.query.when.nodes[0], true))
        && rewrites.all(|rewrite| {
            let mut nodes = whole_sight(rewrite).nodes.into_iter();
            nodes.all(|node| node.node_type != stages.node_type || settles(rewrite, node, false))
        })
}

/// For each of the competing `rates`, by bin: rows of a place on the grid and the chance that it
/// fires first, there. A delay is the square of the place plus a uniform number, in the grid's unit.
fn outcomes(rates: &[&[f64]], grid: Grid) -> Vec<Vec<[f64; 2]>> {
    let (mut rows, mut waiting, mut bin) = (vec![Vec::new(); rates.len()], 1.0, 0);
    while waiting > NEGLIGIBLE && grid.start(bin) < LONGEST * grid.until {
        let next = bin + if bin < grid.bins { 1 } else { bin.div_ceil(TAIL_DIVISOR) };
        let own = rates.iter().map(|rates| rates[bin.min(grid.bins - 1)]).collect_vec();
        let (total, width) = (own.iter().sum::<f64>(), grid.start(next) - grid.start(bin));
        let ending = -waiting * (-total * width).exp_m1();
        // The place is chosen so that the delay has the right mean.
        let mean = grid.start(bin) + total.recip() - width / (total * width).exp_m1();
        let place = (mean / grid.start(1) - 1.0 / 12.0).max(0.0).sqrt() - 0.5;
        for (rows, rate) in rows.iter_mut().zip(own) {
            let chance = ending * rate / total;
            rows.extend((chance > NEGLIGIBLE).then_some([place, chance]));
        }
        (waiting, bin) = (waiting - ending, next);
    }
    rows
}

/// One of some texts by a node's stage. A stage that has none never comes to be asked.
pub fn by_stage(stage: &Expr, texts: impl Iterator<Item = Option<String>>) -> Option<String> {
    let mut texts =
        texts.enumerate().filter_map(|(number, text)| Some((number, text?))).collect_vec();
    let (_, last) = texts.pop()?;
    texts.retain(|(_, text)| *text != last);
    Some(texts.iter().rfold(last, |other, (number, text)| {
        format!("if {stage} == {number} {{ {text} }} else {{ {other} }}")
    }))
}

impl Draws {
    /// Takes as many rules as it can, the busiest first. `stages` come with their number.
    pub fn new(
        model: &Model,
        fits: &[Fit],
        stages: (usize, &Stages),
        grid: Grid,
        varied: &[String],
    ) -> Draws {
        let all = fits.iter().enumerate();
        let all =
            all.filter_map(|(number, fit)| Rival::new(model, number, fit, stages, grid, varied));
        let firings = |rival: &Rival| fits[rival.fit].sample.total_firings();
        let mut rivals: Vec<Rival> = Vec::new();
        for rival in all.sorted_by(|a, b| firings(b).total_cmp(&firings(a))) {
            let is_alike = |other: &Rival| {
                let mut pairs = other.durations.iter().zip(&rival.durations);
                pairs.all(|(a, b)| a * b == 0.0 || (a / b - 1.0).abs() < ALIKE)
            };
            let rules = rivals.iter().chain([&rival]).map(|it| &model.rules[it.rule]).collect_vec();
            if rivals.iter().all(is_alike) && keep_in_step(model, stages.1, &rules) {
                rivals.push(rival);
            }
        }
        let of_stage = |stage: usize| {
            outcomes(&rivals.iter().map(|rival| &rival.rates[stage][..]).collect_vec(), grid)
        };
        Draws { outcomes: (0..stages.1.causes.len()).map(of_stage).collect(), rivals, grid }
    }

    pub fn has_fit(&self, number: usize) -> bool {
        self.rivals.iter().any(|rival| rival.fit == number)
    }

    /// What the delays that it writes must be multiplied by.
    pub fn unit(&self) -> f64 {
        self.grid.start(1)
    }

    pub fn rules(&self) -> impl Iterator<Item = usize> {
        self.rivals.iter().map(|rival| rival.rule)
    }

    /// For each stage, what draws the rule that will fire, if any may.
    pub fn choices(&self, model: &mut Model, node_type: &str) -> Vec<Option<String>> {
        let of_stage = |(stage, rivals): (usize, &Vec<Vec<[f64; 2]>>)| {
            let chances = rivals.iter().map(|rows| rows.iter().map(|row| row[1]).sum::<f64>());
            let mut rows = (1..).zip(chances).filter(|row| row.1 > 0.0).collect_vec();
            let rest = 1.0 - rows.iter().map(|row| row.1).sum::<f64>();
            // What was left out as negligible is no chance that nothing fires.
            rows.extend((rest > NEGLIGIBLE * self.grid.bins as f64).then_some((NONE, rest)));
            match rows[..] {
                [(NONE, _)] => None,
                [(only, _)] => Some(only.to_string()),
                _ => {
                    let values = rows.iter().flat_map(|&(next, chance)| [next as f64, chance]);
                    let name = format!("{node_type}_next_in_stage_{stage}");
                    let table = add_table(model, &name, vec![rows.len(), 2], values.collect());
                    Some(format!("empirical({table})"))
                }
            }
        };
        self.outcomes.iter().enumerate().map(of_stage).collect()
    }

    /// Gives each of its rules the measured delay, and has it wait until `next` names it.
    pub fn write(&self, model: &mut Model, stages: &Stages, next: &str) {
        for (number, rival) in self.rivals.iter().enumerate() {
            let Rule { name, rewrite, .. } = model.rules[rival.rule].clone();
            let node = &rewrite.query.when.nodes[0].name;
            let draws = self.outcomes.iter().enumerate().map(|(stage, rivals)| {
                let rows = Some(&rivals[number]).filter(|rows| !rows.is_empty())?;
                let name = format!("{name}_delay_in_stage_{stage}");
                let table = add_table(model, &name, vec![rows.len(), 2], rows.concat());
                Some(format!("empirical({table})"))
            });
            let place =
                by_stage(&Expr::attribute(node, &stages.stage), draws).unwrap_or("0".into());
            let delay = formula(&format!("(uniform(0, 1) + {place}) ** 2"));
            let rule = &mut model.rules[rival.rule];
            rule.delay = Delay { family: Family::Fixed, arguments: vec![delay] };
            let is_next = formula(&format!("{node}.{next} == {}", number + 1));
            crate::abstraction::projection::add_terms(&mut rule.rewrite.query.when, [is_next]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::sample::Sample;
    use super::*;

    #[test]
    fn two_constant_rates_share_the_firings_and_give_the_mean_of_their_sum() {
        let mut sample = Sample::new(2);
        let at_firings = [1.0, 0.0, 200.0].repeat(10_000);
        let record = cosym_core::rewriting::ProbeRecord { at_firings, ..Default::default() };
        sample.add_run(&record, 1.0, 1.0);
        let grid = Grid::new(&[Ages { sample: &sample, feature: 1 }], 10.0);

        let rows = outcomes(&[&vec![0.5; grid.bins], &vec![1.5; grid.bins]], grid);

        for (rows, share) in rows.iter().zip([0.25, 0.75]) {
            let chance: f64 = rows.iter().map(|row| row[1]).sum();
            let square = |row: &[f64; 2]| row[1] * ((row[0] + 0.5).powi(2) + 1.0 / 12.0);
            let mean = grid.start(1) * rows.iter().map(square).sum::<f64>() / chance;
            assert!((chance - share).abs() < 1e-3 && (mean - 0.5).abs() < 1e-3, "{chance} {mean}");
        }
    }
}

//! Compares figures of the two models, and concludes whether the abstract one holds.

use cosym_core::rewriting::Model;
use itertools::Itertools;
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::Figure;
use crate::simulation::Statistics;
use crate::summary::{DIGITS, Estimate, Moments, Z_95, rounded};

/// The course of an observable is compared at the ends of so many even intervals.
pub(super) const INTERVALS: usize = 20;
/// A difference of fewer standard errors is put down to chance. Many figures are compared at once.
const SIGNIFICANT: f64 = 3.0;
/// An end value below this share of the observable's highest mean is measured against that share.
const LEAST_UNIT: f64 = 0.05;
/// A model holds if the chances that its errors are beyond the tolerance add up to no more than this.
const RISK: f64 = 0.025;
/// The chance that any end value, and that any point of a course, looks off by luck alone.
const FALSE_ALARM: f64 = 0.01;

/// Whether an abstract model is within the tolerance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The interval of every error lies inside the tolerance.
    Holds,
    /// The runs do not show either.
    Undetermined,
    /// That of some error lies outside.
    Fails,
}

/// One throughput or figure in both models.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Comparison {
    /// The rule, observable or stop condition.
    pub name: String,
    /// Whether it is the share of runs that a stop condition ends.
    pub is_outcome: bool,
    /// In the concrete model.
    pub concrete: Estimate,
    /// In the abstract model.
    pub abstracted: Estimate,
    /// Abstract minus concrete: for an outcome as it is, and otherwise relative to the concrete value.
    /// On a course it is relative to the highest concrete value.
    pub error: f64,
    /// The 95% interval of the error.
    pub interval: [f64; 2],
    /// Whether the error is beyond the tolerance, and beyond chance.
    pub is_wrong: bool,
}

/// The mean of an observable over time, in both models.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Course {
    /// The observable.
    pub name: String,
    /// When it is compared.
    pub times: Vec<f64>,
    /// One for each time.
    pub points: Vec<Comparison>,
}

/// A comparison that the verdict rests on.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    /// What is compared, and where, in words.
    pub place: String,
    /// Whether it is a point of a course, and no end value.
    pub is_on_course: bool,
    /// The comparison.
    pub comparison: Comparison,
}

/// What some findings come to.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Conclusion {
    /// Whether the model holds.
    pub verdict: Verdict,
    /// The furthest from zero that the interval of any error reaches.
    pub bound: f64,
    /// The largest error that chance does not explain, or else 0.
    pub proven_error: f64,
    /// The finding that decides: the one that fails worst, or else the one that reaches furthest.
    pub weakest: Option<Finding>,
}

/// Runs of the concrete and of the abstract model.
#[derive(Clone, Copy)]
pub(super) struct Pair<'a> {
    pub concrete: &'a Statistics,
    pub abstracted: &'a Statistics,
    pub tolerance: f64,
}

impl Comparison {
    fn noise(&self) -> f64 {
        (self.interval[1] - self.interval[0]) / (2.0 * Z_95)
    }

    /// The size of the error that is nearest to zero within its interval.
    pub(super) fn least_error(&self) -> f64 {
        self.interval[0].max(-self.interval[1]).max(0.0)
    }

    fn most_error(&self) -> f64 {
        self.interval[1].max(-self.interval[0])
    }

    /// The chance that the true error is beyond the tolerance.
    fn risk(&self, tolerance: f64) -> f64 {
        let tail = |error: f64| Normal::standard().sf((tolerance - error) / self.noise());
        match self.noise() {
            0.0 => f64::from(self.error.abs() > tolerance),
            _ => tail(self.error) + tail(-self.error),
        }
    }
}

fn estimate(moments: &Moments) -> Estimate {
    if moments.count > 0 { moments.estimate() } else { Estimate::default() }
}

impl Pair<'_> {
    /// The error is in multiples of `unit`.
    pub fn compare(&self, figure: Figure, both: [Estimate; 2], unit: f64) -> Comparison {
        let ([concrete, abstracted], runs) =
            (both, self.concrete.runs().min(self.abstracted.runs()));
        // Few runs say little about their own spread, and nothing about an outcome that none had.
        let student = StudentsT::new(0.0, 1.0, runs.max(2) as f64 - 1.0).expect("it has a freedom");
        let widening = if runs < 200 { student.inverse_cdf(1.0 - RISK) / Z_95 } else { 1.0 };
        let least = if figure.is_outcome { (runs as f64).recip() } else { 0.0 };
        let noise = widening * concrete.error.hypot(abstracted.error).max(least) / unit;
        let (error, Figure { name, is_outcome }) =
            ((abstracted.value - concrete.value) / unit, figure);
        Comparison {
            interval: [error - Z_95 * noise, error + Z_95 * noise],
            is_wrong: error.abs() > self.tolerance.max(SIGNIFICANT * noise),
            name,
            is_outcome,
            concrete,
            abstracted,
            error,
        }
    }

    /// The means of an observable at the sample times, and the size of the highest concrete one.
    fn series(&self, name: &str) -> (Vec<[Estimate; 2]>, f64) {
        let column = |runs: &Statistics| {
            let place = runs.observables.iter().position(|known| known.name == name);
            runs.series.iter().filter_map(|row| Some(estimate(&row[place?]))).collect_vec()
        };
        let (ours, theirs) = (column(self.concrete), column(self.abstracted));
        let peak = ours.iter().map(|mean| mean.value.abs()).fold(0.0, f64::max);
        (ours.into_iter().zip(theirs).map(Into::into).collect(), peak)
    }

    /// The stop outcomes and the end values of the observables of an abstract model.
    pub fn figures(&self, model: &Model) -> Vec<Comparison> {
        let compare = |figure: Figure| {
            let both = [self.concrete, self.abstracted].map(|runs| figure.of(runs));
            let unit =
                figure.unit(both[0].value.abs().max(LEAST_UNIT * self.series(&figure.name).1));
            self.compare(figure, both, unit)
        };
        Figure::all(model).into_iter().map(compare).collect()
    }

    /// The courses of its observables, if both models were sampled at `times`.
    pub fn courses(&self, model: &Model, times: &[f64]) -> Vec<Course> {
        let course = |figure: Figure| {
            let (series, peak) = self.series(&figure.name);
            let point = |both| self.compare(figure.clone(), both, figure.unit(peak));
            let points = series.into_iter().map(point).collect_vec();
            (!points.is_empty()).then(|| Course {
                name: figure.name,
                times: times.to_vec(),
                points,
            })
        };
        Figure::all(model).into_iter().filter(|it| !it.is_outcome).filter_map(course).collect()
    }
}

/// The end values and all points of the courses, of the figures called `judged` or else of all.
/// `setting` says at which parameters, in words.
pub(super) fn findings(
    figures: &[Comparison],
    courses: &[Course],
    judged: &[String],
    setting: &str,
) -> Vec<Finding> {
    let ends = figures.iter().map(|figure| (figure, None));
    let points = courses.iter().flat_map(|it| it.points.iter().zip(it.times.iter().map(Some)));
    let finding = |(comparison, time): (&Comparison, Option<&f64>)| {
        let name = &comparison.name;
        let place = match time {
            _ if comparison.is_outcome => format!("the outcome \"{name}\"{setting}"),
            Some(&time) => format!("\"{name}\" at time {}{setting}", rounded(time, DIGITS)),
            None => format!("\"{name}\" at the end{setting}"),
        };
        Finding { place, is_on_course: time.is_some(), comparison: comparison.clone() }
    };
    let is_judged = |name: &String| judged.is_empty() || judged.contains(name);
    ends.chain(points).filter(|(it, _)| is_judged(&it.name)).map(finding).collect()
}

impl Conclusion {
    /// The intervals hold for the concrete means whatever the abstract model is, so they also hold for
    /// a model that was learned from the same runs, or chosen by them.
    pub(super) fn new(findings: &[Finding], tolerance: f64) -> Conclusion {
        let [of_ends, of_courses] = [false, true].map(|is_on_course| {
            let count = findings.iter().filter(|it| it.is_on_course == is_on_course).count();
            Normal::standard().inverse_cdf(1.0 - FALSE_ALARM / (2 * count.max(1)) as f64)
        });
        let beyond_chance = |it: &Finding| {
            let errors = if it.is_on_course { of_courses } else { of_ends };
            it.comparison.error.abs() - errors * it.comparison.noise()
        };
        let most = |size: &dyn Fn(&Finding) -> f64| {
            findings.iter().min_by(|a, b| size(b).total_cmp(&size(a))).cloned()
        };
        let (failing, furthest) = (most(&beyond_chance), most(&|it| it.comparison.most_error()));
        let failing = failing.filter(|it| beyond_chance(it) > tolerance);
        let proven = findings.iter().filter(|it| beyond_chance(it) > 0.0);
        let risk: f64 = findings.iter().map(|it| it.comparison.risk(tolerance)).sum();
        Conclusion {
            verdict: match failing {
                Some(_) => Verdict::Fails,
                None if risk <= RISK => Verdict::Holds,
                None => Verdict::Undetermined,
            },
            bound: furthest.as_ref().map_or(0.0, |it| it.comparison.most_error()),
            proven_error: proven.map(|it| it.comparison.error.abs()).fold(0.0, f64::max),
            weakest: failing.or(furthest),
        }
    }

    /// Of a model that needs no runs to show that it is right.
    pub(super) const EXACT: Conclusion =
        Conclusion { verdict: Verdict::Holds, bound: 0.0, proven_error: 0.0, weakest: None };
}

#[cfg(test)]
mod tests {
    use cosym_core::rewriting::{Request, Run};
    use cosym_core::{Seed, Source};
    use rand::RngExt;
    use rand_distr::Exp1;

    use super::*;

    /// The verdicts on 200 pairs of samples whose true means are `error` apart.
    fn verdicts(error: f64, runs: usize) -> Vec<Verdict> {
        let model =
            Model::parse(Source::new("m", "nodes: { A: {} }\nobserve: { x: (:A) }")).unwrap();
        let verdict = |seed| {
            let mut rng = Seed(seed).rng();
            let [concrete, abstracted] = [1.0, 1.0 + error].map(|mean| {
                let mut statistics = Statistics::new(&model, &Request::until(1.0));
                for _ in 0..runs {
                    let value = mean * (0.7 + 0.3 * rng.sample::<f64, _>(Exp1));
                    statistics
                        .add(&Run { observables: vec![Some(value)], ..Run::default() })
                        .unwrap();
                }
                statistics
            });
            let pair = Pair { concrete: &concrete, abstracted: &abstracted, tolerance: 0.05 };
            Conclusion::new(&findings(&pair.figures(&model), &[], &[], ""), 0.05).verdict
        };
        (0..200).map(verdict).collect()
    }

    #[test]
    fn a_verdict_is_seldom_wrong_and_needs_enough_runs() {
        let count =
            |error, runs, wanted| verdicts(error, runs).iter().filter(|it| **it == wanted).count();
        assert!(
            count(0.051, 1000, Verdict::Holds) <= 10 && count(0.049, 1000, Verdict::Fails) <= 3
        );
        assert!(count(0.0, 2000, Verdict::Holds) > 190 && count(0.15, 1000, Verdict::Fails) > 190);
        assert!(count(0.0, 20, Verdict::Undetermined) > 195);
    }
}

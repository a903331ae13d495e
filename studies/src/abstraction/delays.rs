//! Chooses the delays of abstract rules, from how long their matches waited in concrete runs.

use cosym_core::expression::Expr;
use cosym_core::rewriting::{Delay, Literal, Model, Named, ProbeRecord, Rule, find};
use cosym_rules::scaled;
use serde::Serialize;

use super::waits::{six_digits, survival_curve};
use super::{DelayFit, Origin, Projection};
use crate::simulation::Statistics;

/// The measured delays of an abstract rule.
#[derive(Clone, Debug, Serialize)]
pub struct MeasuredDelays {
    /// The rule.
    pub rule: String,
    /// How many of the timed matches fired.
    pub fired: usize,
    /// How many were disabled first, or outlasted their run.
    pub disabled: usize,
    /// The fitted distributions, the best first.
    pub fits: Vec<DelayFit>,
    /// Times, each with the measured share of delays that are longer, and the best fit's.
    pub survival: Vec<[f64; 3]>,
    /// The delay that the rule gets, before it is scaled.
    pub chosen: String,
    /// The parameter that scales it, unless it needs no training.
    pub parameter: Option<String>,
    /// Whether it is drawn from tables of the measured delays.
    pub is_drawn: bool,
}

/// Gives a rule a parameter that scales its delay, and gives its name. Without a scale it never fires.
pub(super) fn make_trainable(model: &mut Model, rule: usize, scale: Option<f64>) -> String {
    let Rule { name, delay, .. } = &mut model.rules[rule];
    let mut parameter =
        format!("scale_{}", name.replace(|character: char| !character.is_alphanumeric(), "_"));
    while find(&model.parameters, &parameter).is_some() {
        parameter.push('_');
    }
    if scale.is_none() && delay.rate().is_none() {
        *delay = Delay::exponential(Expr::int(1));
    }
    *delay = scaled(delay, &Expr::name(&parameter));
    model.parameters.push(Named::new(&parameter, Literal::Float(scale.map_or(0.0, six_digits))));
    parameter
}

impl MeasuredDelays {
    /// The abstract model with the chosen delays, and what was measured of each. `followed` are concrete runs
    /// that followed the projection's probes.
    pub(super) fn all(
        projection: &Projection,
        followed: &Statistics,
        reference: &Statistics,
    ) -> (Model, Vec<MeasuredDelays>) {
        let (mut model, mut studies) = (projection.model.clone(), Vec::new());
        for (number, origin) in projection.origins.iter().enumerate() {
            let rule = &mut model.rules[number];
            let probe = projection.probes.rules.iter().position(|probe| probe.name == rule.name);
            let record = &followed.probes[probe.expect("each abstract rule has a probe")];
            let is_silent = origin.members.iter().all(|&rule| reference.total_firings(rule) == 0.0);
            let is_settled = is_silent && (origin.is_exact || record.exposure == 0.0);
            let mut measured = MeasuredDelays::new(rule, record);
            if !projection.is_exact() && !is_settled {
                let original = &projection.original.rules[origin.members[0]].delay;
                let firings = followed.total_firings(origin.members[0]);
                let ratio = firings / record.exposure;
                let scale = measured.choose(&mut rule.delay, original, origin, ratio, firings);
                let scale = (!is_silent).then_some(scale);
                measured.parameter = Some(make_trainable(&mut model, number, scale));
            }
            studies.push(measured);
        }
        crate::simulation::drop_unused_parameters(&mut model);
        (model, studies)
    }

    fn new(rule: &Rule, record: &ProbeRecord) -> MeasuredDelays {
        let (fits, fired) =
            (DelayFit::all(&record.waits), record.waits.iter().filter(|wait| wait.fired).count());
        let point = |[time, share]: [f64; 2]| {
            [time, share, fits.first().map_or(1.0, |best| best.survival(time))]
        };
        MeasuredDelays {
            rule: rule.name.clone(),
            fired,
            disabled: record.waits.len() - fired,
            survival: survival_curve(&record.waits, 40).into_iter().map(point).collect(),
            fits,
            chosen: rule.delay.to_string(),
            parameter: None,
            is_drawn: false,
        }
    }

    /// Chooses the distribution, and gives the first estimate of its scale. `ratio` is the firings over
    /// the exposure.
    ///
    /// Waits that are more spread out than exponential ones come from a varying number of hidden
    /// matches, not from the age of a match, so an exponential delay gives way only to a peaked fit.
    fn choose(
        &mut self,
        delay: &mut Delay,
        original: &Delay,
        origin: &Origin,
        ratio: f64,
        firings: f64,
    ) -> f64 {
        if let Some(scale) = origin.first_scale.filter(|_| delay.rate().is_some()) {
            return scale;
        }
        let reads_nodes =
            delay.arguments.iter().any(|argument| argument.attributes().next().is_some());
        let best = self.fits.first().filter(|best| original.rate().is_none() || best.is_peaked());
        if let Some(best) =
            best.filter(|_| !origin.is_exact && !reads_nodes && origin.members.len() == 1)
        {
            *delay = best.delay();
            self.chosen = delay.to_string();
            return 1.0;
        }
        let is_chance = (ratio - 1.0).abs() < 3.0 / firings.sqrt();
        if origin.is_exact || delay.rate().is_none() || is_chance || !ratio.is_normal() {
            1.0
        } else {
            ratio
        }
    }
}

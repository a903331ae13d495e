//! `%mod`, as interventions and stop conditions.
//!
//! One that happens once, at a known time, is one intervention. Any other is a chain of them, with one
//! for each effect, so that each sees what the last has done. The parameter `mod_stage` says which is next.

use cosym_core::expression::Operator::{Add, Equal, Greater, GreaterOrEqual};
use cosym_core::expression::{Expr, ExprKind};
use cosym_core::rewriting::TIME;
use cosym_core::source::Span;
use serde_json::{Map, Value, json};

use super::file::{Effect, Intervention};
use super::variables::{Locals, Variables};
use crate::draft::Rewrite;
use crate::formula::{all, binary, choose, literal, not, number, truth, written};
use crate::scanner::{Checked, unsupported};

/// The stage while no chain is under way.
const IDLE: i64 = 0;

/// What an intervention does.
#[derive(Default)]
struct Deeds {
    set: Map<String, Value>,
    steps: Vec<Value>,
}

impl Deeds {
    fn setting(name: &str, value: &Expr) -> Deeds {
        Deeds { set: Map::from_iter([(name.to_owned(), written(value))]), steps: Vec::new() }
    }
}

/// The parameter with the stage, once there is one, and the last stage that has been given out.
#[derive(Default)]
pub struct Stages(Option<String>, i64);

fn is_time(expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Call(name, _) if name == "T")
}

impl Variables<'_> {
    pub fn add_intervention(
        &mut self,
        name: &str,
        given: &Intervention,
        stages: &mut Stages,
    ) -> Checked {
        let mut effects = Vec::new();
        for (effect, span) in &given.effects {
            match effect {
                Effect::Output(name) => self.encoder.draft.note(
                    span,
                    format!(
                        "`${name}` only makes KaSim write something, which is not written here"
                    ),
                ),
                _ => effects.push((effect, span)),
            }
        }
        let repeat = given.repeat.as_ref().filter(|it| it.kind != ExprKind::Bool(false));
        if effects.is_empty() {
            return Ok(());
        }
        let parts = given.condition.iter().flat_map(Expr::parts);
        let is_instant = |it: &&Expr| matches!(&it.kind, ExprKind::Binary(Equal, pair) if pair.iter().any(is_time));
        if let Some(test) = parts.filter(|_| given.alarm.is_none()).find(is_instant) {
            return unsupported(
                &test.span,
                "`[T] =` without `alarm`, as no event falls on a given time",
            );
        }
        let condition = match (&given.condition, given.alarm, &given.repeat) {
            (Some(condition), ..) => self.condition(condition)?,
            (None, Some(_), None) => binary(Expr::name(TIME), Greater, number(0.0)),
            (None, ..) => truth(true),
        };
        let is_independent = |(effect, _): &(&Effect, _)| match effect {
            Effect::Apply(value, change) => self.is_steady(value) && change.tokens.is_empty(),
            Effect::Update(_, value) | Effect::SetToken(_, value) => self.is_steady(value),
            Effect::Stop | Effect::Output(_) => false,
        };
        let is_simple =
            repeat.is_none() && (effects.len() == 1 || effects.iter().all(is_independent));
        match (self.first_time(given)?.filter(|_| is_simple), &effects[..]) {
            (Some(time), [(Effect::Stop, _)]) => {
                self.stop(name, &binary(Expr::name(TIME), GreaterOrEqual, time))
            }
            (None, [(Effect::Stop, _)]) if given.alarm.is_none() => self.stop(name, &condition),
            (Some(time), _) => {
                let mut deeds = Deeds::default();
                effects
                    .iter()
                    .try_for_each(|(effect, span)| self.add_deeds(effect, span, &mut deeds))?;
                self.intervene(name, json!({ "at": written(&time) }), deeds);
            }
            (None, _) => {
                let repeat = repeat.map(|it| self.condition(it)).transpose()?;
                self.add_chain(name, given.alarm, condition, &effects, repeat, stages)?;
            }
        }
        Ok(())
    }

    /// When an intervention first happens, if that is known beforehand.
    fn first_time(&mut self, given: &Intervention) -> Checked<Option<Expr>> {
        Ok(match (given.alarm, given.condition.as_ref().map(|it| &it.kind)) {
            (Some(period), None) if given.repeat.is_none() => Some(number(period)),
            (_, None | Some(ExprKind::Bool(true))) => Some(number(0.0)),
            (None, Some(ExprKind::Binary(Greater, pair)))
                if is_time(&pair[0]) && self.is_steady(&pair[1]) =>
            {
                Some(self.number(&pair[1], &Locals::new())?)
                    .filter(|it| literal(it).is_none_or(|it| it > 0.0))
            }
            _ => None,
        })
    }

    fn stop(&mut self, name: &str, condition: &Expr) {
        self.encoder.draft.put("stop", name, written(condition));
    }

    fn intervene(&mut self, name: &str, mut trigger: Value, deeds: Deeds) {
        (trigger["set"], trigger["do"]) = (deeds.set.into(), deeds.steps.into());
        self.encoder.draft.put("interventions", name, trigger);
    }

    fn add_deeds(&mut self, effect: &Effect, span: &Span, deeds: &mut Deeds) -> Checked {
        match effect {
            Effect::Apply(times, change) => deeds.steps.extend(self.steps(times, change)?),
            Effect::Update(name, value) => {
                let (name, value) =
                    (self.meaning(name, span)?.to_string(), self.number(value, &Locals::new())?);
                deeds.set.extend(self.encoder.draft.setting(&name, &value));
            }
            Effect::SetToken(name, value) => {
                let (mut step, value) = (Rewrite::default(), self.number(value, &Locals::new())?);
                self.set_global(&mut step, self.token(name, span)?, value);
                deeds.steps.push(step.to_value());
            }
            Effect::Stop | Effect::Output(_) => {}
        }
        Ok(())
    }

    fn add_chain(
        &mut self,
        name: &str,
        alarm: Option<f64>,
        condition: Expr,
        effects: &[(&Effect, &Span)],
        repeat: Option<Expr>,
        Stages(stage, last): &mut Stages,
    ) -> Checked {
        let draft = &mut self.encoder.draft;
        let stage =
            stage.get_or_insert_with(|| draft.register("mod_stage", &Expr::int(IDLE))).as_str();
        let is_over = draft.register(&format!("{name}_is_over"), &truth(false));
        let is_at = |number| binary(Expr::name(stage), Equal, Expr::int(number));
        let mut is_due = vec![is_at(IDLE), not(Expr::name(&is_over)), condition];
        let mut ending = Deeds::setting(&is_over, &repeat.clone().map_or(truth(true), not));
        // Without an alarm, it happens at most once for each event.
        if alarm.is_none() && repeat.is_some() {
            let next = self.encoder.draft.register(&format!("{name}_next_event"), &number(0.0));
            is_due.push(binary(self.events(), GreaterOrEqual, Expr::name(&next)));
            ending.set.insert(next, written(&binary(self.events(), Add, number(1.0))));
        }
        let is_due = all(is_due);
        let trigger = match alarm {
            Some(period) => json!({ "at": 0, "every": period }),
            None => json!({ "whenever": written(&is_due) }),
        };
        // Another chain may have begun since the condition was read.
        self.intervene(
            name,
            trigger,
            Deeds::setting(stage, &choose(is_due, Expr::int(*last + 1), Expr::name(stage))),
        );
        for (number, (effect, span)) in (1..).zip(effects) {
            *last += 1;
            if let Effect::Stop = effect {
                self.stop(name, &is_at(*last));
                return Ok(());
            }
            let mut deeds = Deeds::setting(stage, &Expr::int(*last + 1));
            self.add_deeds(effect, span, &mut deeds)?;
            self.intervene(
                &format!("{name}_effect{number}"),
                json!({ "whenever": written(&is_at(*last)) }),
                deeds,
            );
        }
        *last += 1;
        ending.set.insert(stage.to_owned(), IDLE.into());
        self.intervene(
            &format!("{name}_end"),
            json!({ "whenever": written(&is_at(*last)) }),
            ending,
        );
        Ok(())
    }
}

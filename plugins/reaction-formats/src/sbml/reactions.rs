//! Reactions as rules, and events as interventions.

use std::collections::{BTreeMap, HashMap};

use cosym_core::expression::Operator::{Divide, GreaterOrEqual, Multiply, Subtract};
use cosym_core::expression::{Expr, ExprKind};
use cosym_rules::Factors;
use itertools::Itertools;
use roxmltree::Node;
use serde_json::json;

use super::math::CLOCK;
use super::quantities::{Place, Quantities, mixture, sides};
use super::{attribute, child, flag, list, numeric};
use crate::draft::Rewrite;
use crate::formula::{
    all, as_condition, as_number, binary, literal, not, number, shifted, truth, written,
};
use crate::scanner::{Checked, fault, unsupported};

const LARGEST_STOICHIOMETRY: f64 = 1e15;

/// The forward and the backward rate of a law such as `V * (kf * A - kr * B) / (1 + A)`: one of its
/// factors must take away something that reads a product.
fn directions(law: &Expr, products: &[&str]) -> Option<[Expr; 2]> {
    let factors = law.factors();
    let difference = |(at, (factor, divides)): (usize, &(&Expr, bool))| match &factor.kind {
        ExprKind::Binary(Subtract, pair)
            if !divides && pair[1].names().any(|it| products.contains(&it)) =>
        {
            Some((at, (**pair).clone()))
        }
        _ => None,
    };
    let (place, pair) = factors.iter().enumerate().filter_map(difference).exactly_one().ok()?;
    Some(pair.map(|term| {
        let others = factors.iter().enumerate().filter(|(at, _)| *at != place);
        others.fold(term, |rate, (_, &(factor, divides))| {
            binary(rate, if divides { Divide } else { Multiply }, factor.clone())
        })
    }))
}

impl<'a> Quantities<'a> {
    pub fn add_reaction(&mut self, reaction: Node<'a, 'a>) -> Checked {
        let (id, span) = (attribute(reaction, "id")?, reaction.range());
        let Some(law) = child(reaction, "kineticLaw") else {
            return fault(&span, format!("the reaction `{id}` has no kinetic law"));
        };
        if flag(reaction, "fast") {
            return unsupported(&span, "a `fast` reaction");
        }
        let mut locals = HashMap::new();
        for local in list(law, "listOfLocalParameters").chain(list(law, "listOfParameters")) {
            let (own, span) = (attribute(local, "id")?, local.range());
            let value = numeric(local, "value")?
                .map_or_else(|| fault(&span, format!("`{own}` has no value")), Ok)?;
            let name = self.draft.names.identifier(&format!("{id}_{own}"));
            locals.insert(own, self.draft.define(&name, &number(value), &span)?);
        }
        let (mut gains, sides) = (BTreeMap::<_, i64>::new(), sides(reaction));
        for (references, sign) in sides.iter().zip([-1, 1]) {
            for &reference in references {
                let species = attribute(reference, "species")?;
                if self.count(species).is_some() {
                    *gains.entry(species).or_default() += sign * self.stoichiometry(reference)?;
                }
            }
        }
        let (rate, products) = (
            as_number(self.math.of(law)?),
            sides[1].iter().filter_map(|it| it.attribute("species")),
        );
        let is_reversible =
            reaction.attribute("reversible").is_none() || flag(reaction, "reversible");
        let rules = match directions(&rate, &products.collect_vec()).filter(|_| is_reversible) {
            Some([forward, backward]) => {
                vec![(id.to_owned(), 1, forward), (format!("{id}_reverse"), -1, backward)]
            }
            None => vec![(id.to_owned(), 1, rate)],
        };
        for (name, sign, rate) in rules {
            let mut rewrite = Rewrite::from(mixture());
            for (species, &gain) in gains.iter().filter(|(_, gain)| **gain != 0) {
                let (count, gain) = (self.count(species).expect("only counts gain"), sign * gain);
                rewrite.when.guards.extend(
                    (gain < 0).then(|| binary(count.clone(), GreaterOrEqual, Expr::int(-gain))),
                );
                rewrite.set.push((count.clone(), shifted(count, gain)));
            }
            let rate = self.translate(&rate, Place::Rule, &locals)?;
            self.draft.rule(&name, &rewrite, &self.draft.exponential(rate, &law.range())?);
        }
        Ok(())
    }

    fn stoichiometry(&mut self, reference: Node<'a, 'a>) -> Checked<i64> {
        let value = match (child(reference, "stoichiometryMath"), reference.attribute("id")) {
            (Some(formula), _) => literal(&self.math.of(formula)?),
            (_, Some(id)) if self.is_given_elsewhere(id) => None,
            _ => numeric(reference, "stoichiometry")?.or(Some(1.0)),
        };
        match value.filter(|it| it.fract() == 0.0 && it.abs() <= LARGEST_STOICHIOMETRY) {
            Some(value) => Ok(value as i64),
            None => unsupported(
                &reference.range(),
                "a stoichiometry that is not written as a whole number",
            ),
        }
    }

    pub fn add_event(&mut self, event: Node<'a, 'a>, number: usize) -> Checked {
        if let Some((name, part)) =
            ["delay", "priority"].iter().find_map(|it| Some((it, child(event, it)?)))
        {
            return unsupported(&part.range(), format!("an event with a `{name}`"));
        }
        let Some(trigger) = child(event, "trigger") else {
            return fault(&event.range(), "this event has no trigger");
        };
        let name =
            self.draft.names.identifier(event.attribute("id").unwrap_or(&format!("event{number}")));
        let set =
            list(event, "listOfEventAssignments").map(|it| self.assignment(it)).try_collect()?;
        let (steps, test) = (
            [Rewrite { set, ..mixture().into() }.to_value()],
            as_condition(self.math.of(trigger)?),
        );
        if let ExprKind::Binary(GreaterOrEqual, pair) = &test.kind
            && pair[0].kind == Expr::name(CLOCK).kind
            && let Some(time) = literal(&pair[1]).filter(|&time| time > 0.0)
        {
            self.draft.put("interventions", &name, json!({ "at": time, "do": steps }));
            return Ok(());
        }
        let mut condition = self.translate(&test, Place::Condition, &HashMap::new())?;
        // Such a trigger counts as true before the start, so it must first be false.
        if trigger.attribute("initialValue").is_none() || flag(trigger, "initialValue") {
            let is_armed = self.draft.register(&format!("{name}_is_armed"), &truth(false));
            let arming =
                json!({ "whenever": written(&not(condition.clone())), "set": { &is_armed: true } });
            self.draft.put("interventions", &is_armed, arming);
            condition = all([Expr::name(&is_armed), condition]);
        }
        self.draft.put(
            "interventions",
            &name,
            json!({ "whenever": written(&condition), "do": steps }),
        );
        Ok(())
    }
}

//! What leaps need to know of a model: which rules only add constants to attributes, and at which
//! values a number changes what the model does.

use anyhow::Result;
use cosym_core::expression::{Expr, ExprKind, Operator, Type};
use cosym_core::rewriting::{Assignment, Measure, Rewrite, Rule, find};
use cosym_rules::Walks;
use itertools::Itertools;

use super::formula::{Bound, find_node};
use super::{Formula, Plan, Var};
use crate::store::layout::Variable;

/// A constant that a rule adds to an integer attribute.
#[derive(Clone, Debug)]
pub struct Increment {
    pub node: Var,
    pub variable: Variable,
    pub step: Formula,
    /// Those of the attribute, in [`Plan::thresholds`].
    pub thresholds: Vec<usize>,
}

/// A value that the model compares an attribute or an observable with, or measures it from.
#[derive(Clone, Debug)]
pub struct Threshold {
    pub attribute: Option<String>,
    pub observable: Option<usize>,
    pub value: Formula,
}

/// What `value` adds to `node.attribute`, if it is that plus or minus other terms.
fn added(value: &Expr, own: (&str, &str)) -> Option<Expr> {
    let sum = |operator, left, right: &Expr| Expr::binary(operator, left, right.clone());
    match &value.kind {
        ExprKind::Variable(node, Some(attribute)) => {
            ((node.as_str(), attribute.as_str()) == own).then(|| Expr::int(0))
        }
        ExprKind::Binary(Operator::Subtract, pair) => {
            Some(sum(Operator::Subtract, added(&pair[0], own)?, &pair[1]))
        }
        ExprKind::Binary(Operator::Add, pair) => (0..2)
            .find_map(|side| Some(sum(Operator::Add, added(&pair[side], own)?, &pair[1 - side]))),
        _ => None,
    }
}

impl Plan {
    /// The constant that an assignment adds to its attribute, if that is all it does.
    pub(super) fn increment(&self, rewrite: &Rewrite, set: &Assignment) -> Option<Expr> {
        let is_constant =
            |step: &Expr| step.attributes().next().is_none() && self.is_settled(step, &[]);
        let step = added(&set.value, (&set.node, &set.attribute)).filter(is_constant)?;
        let is_hidden = step.names().any(|name| find(&rewrite.locals, name).is_some());
        (!is_hidden).then_some(step)
    }

    /// The increments of a rule that does nothing else, and whose firings can be taken together.
    pub(super) fn increments(
        &mut self,
        rule: &Rule,
        vars: &[Bound],
    ) -> Result<Option<Vec<Increment>>> {
        let rewrite = &rule.rewrite;
        let only_sets = rewrite.create.is_empty() && rewrite.delete.is_empty();
        if !(rule.delay.rate().is_some() && only_sets && rewrite.each.is_empty()) {
            return Ok(None);
        }
        let mut increments = Vec::new();
        for set in &rewrite.set {
            let (Some((node, node_type)), Some(step)) =
                (find_node(vars, &set.node), self.increment(rewrite, set))
            else {
                return Ok(None);
            };
            let attribute = self.layout.types[node_type].attribute(&set.attribute);
            let Some(attribute) = attribute.filter(|it| it.value_type == Type::Int) else {
                return Ok(None);
            };
            let is_own = |it: &Threshold| it.attribute.as_ref() == Some(&set.attribute);
            increments.push(Increment {
                node,
                variable: attribute.variable,
                thresholds: self.thresholds.iter().positions(is_own).collect(),
                step: self.formula(&step, &[], Type::Int)?,
            });
        }
        Ok(Some(increments))
    }

    /// Attributes are known by their names alone: a threshold too many only makes leaps shorter.
    pub(super) fn add_thresholds(&mut self) {
        use Operator::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual, Subtract};
        self.owners.push("a threshold".to_owned());
        let mut found = Vec::new();
        for part in self.model.expressions().into_iter().flat_map(Expr::parts) {
            let pair = match &part.kind {
                ExprKind::Binary(
                    Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | Subtract,
                    pair,
                ) => &pair[..],
                ExprKind::Call(name, pair) if name == "min" || name == "max" => pair,
                _ => continue,
            };
            for (subject, value) in
                pair.iter().tuple_combinations().flat_map(|(a, b)| [(a, b), (b, a)])
            {
                let is_parameter = |name| find(&self.model.parameters, name).is_some();
                let is_number = !matches!(value.kind, ExprKind::Text(_) | ExprKind::Bool(_));
                if is_number
                    && value.attributes().next().is_none()
                    && value.names().all(is_parameter)
                {
                    found.extend(self.subject(subject).map(|subject| (subject, value.clone())));
                }
            }
        }
        let found =
            found.into_iter().unique_by(|(subject, value)| (subject.clone(), value.to_string()));
        for ((attribute, observable), value) in found {
            if !self.draws(&value)
                && let Ok(value) = self.number(&value, &[])
            {
                self.thresholds.push(Threshold { attribute, observable, value });
            }
        }
    }

    /// The attribute or the observable that `expr` is. The sum of an attribute is both.
    fn subject(&self, expr: &Expr) -> Option<(Option<String>, Option<usize>)> {
        let ExprKind::Variable(name, attribute) = &expr.kind else { return None };
        if attribute.is_some() {
            return Some((attribute.clone(), None));
        }
        let observable = self.model.observe.iter().position(|known| known.name == *name)?;
        let summed = match &self.model.observe[observable].value {
            Measure::Matches(_, Some(Expr { kind: ExprKind::Variable(_, summed), .. })) => summed,
            _ => &None,
        };
        Some((summed.clone(), Some(observable)))
    }
}

//! The numbers that belong to no node: parameters, observables, the time, and a rule's `let`.

use anyhow::{Result, bail, ensure};
use cosym_core::expression::{Expr, ExprKind, Type};
use cosym_core::rewriting::{Function, Measure, PI, TIME, find};
use cosym_rules::formula_of;

use super::{Formula, Plan};
use crate::store::layout::{Trigger, TypeId};

/// Starts the name by which an expression reads a value by its number. No written name has it.
const NUMBERED: char = '#';

/// When a value changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Changes {
    Never,
    AtInterventions,
    AtEvents,
    /// It is the time.
    Always,
    InEachUse,
}

/// A value, and what must be looked at again when it has changed.
#[derive(Clone, Debug)]
pub struct Value {
    pub value_type: Type,
    pub changes: Changes,
    /// Each of these is pulled at every node of its type.
    pub triggers: Vec<(TypeId, Trigger)>,
    /// The listings that read it and bind no node.
    pub listings: Vec<usize>,
    /// The rules whose products are scaled by it.
    pub rules: Vec<usize>,
}

/// A function that formulas call.
#[derive(Clone, Debug)]
pub struct Routine {
    pub function: Function,
    pub result: Type,
    /// For an empirical distribution: each value, and the sum of the weights up to it.
    pub outcomes: Vec<(f64, f64)>,
}

/// The expression that reads a value.
pub fn value_expr(value: usize) -> Expr {
    Expr::name(&format!("{NUMBERED}{value}"))
}

impl Plan {
    /// The time is the first value, so that the event loop need not look up where it is.
    pub const TIME: usize = 0;
    /// A step's `index`.
    pub const INDEX: usize = 1;
    pub const FIRST_PARAMETER: usize = 2;

    pub fn observable_value(&self, observable: usize) -> usize {
        Plan::FIRST_PARAMETER + self.model.parameters.len() + observable
    }

    pub(super) fn new_value(&mut self, value_type: Type, changes: Changes) -> usize {
        let (triggers, listings, rules) = Default::default();
        self.values.push(Value { value_type, changes, triggers, listings, rules });
        self.values.len() - 1
    }

    pub(super) fn add_values(&mut self) -> Result<()> {
        let model = self.model.clone();
        self.new_value(Type::Float, Changes::Always);
        self.new_value(Type::Int, Changes::InEachUse);
        let settings = model.interventions.iter().flat_map(|intervention| &intervention.set);
        let mut varying: Vec<_> = settings.map(|setting| setting.name.as_str()).collect();
        for derived in &model.derived {
            if derived.value.names().any(|name| varying.contains(&name)) {
                varying.push(&derived.name);
            }
        }
        for parameter in &model.parameters {
            let varies = varying.contains(&parameter.name.as_str());
            let changes = if varies { Changes::AtInterventions } else { Changes::Never };
            self.new_value(parameter.value.value_type(), changes);
        }
        for _ in &model.observe {
            self.new_value(Type::Float, Changes::AtEvents);
        }
        for derived in model.derived.iter().filter(|one| varying.contains(&one.name.as_str())) {
            self.owners.push(format!("parameter `{}`", derived.name));
            let setting = self.setting(&derived.name, &derived.value)?;
            self.derived.push(setting);
        }
        self.add_meanings();
        Ok(())
    }

    /// Notes what each observable's name stands for. One that is a formula of the time is spelt out
    /// where it is read, so that its reader is seen to depend on the time.
    fn add_meanings(&mut self) {
        for (number, observable) in self.model.observe.iter().enumerate() {
            let spelt_out =
                formula_of(&observable.value).map(|it| self.among_observables(it, number));
            let is_timed = |formula: &Expr| self.reads(formula, Changes::Always);
            let drifts = match &observable.value {
                Measure::Average(_) => true,
                Measure::Matches(_, Some(sum)) => is_timed(sum),
                Measure::Formula(_) => {
                    spelt_out.as_ref().and_then(|it| self.drifting(it)).is_some()
                }
                _ => false,
            };
            let is_formula = matches!(observable.value, Measure::Formula(_));
            let meaning = spelt_out.filter(|formula| is_formula && is_timed(formula));
            self.meanings.push(meaning.unwrap_or(value_expr(self.observable_value(number))));
            self.drifts.push(drifts);
        }
    }

    /// The name of an observable in `expr` that changes between events, and is no formula of the time.
    pub(super) fn drifting(&self, expr: &Expr) -> Option<&str> {
        let values = expr.names().filter_map(|name| self.value_named(name));
        let mut observables =
            values.filter_map(|value| value.checked_sub(self.observable_value(0)));
        let found = observables.find(|&observable| self.drifts.get(observable) == Some(&true))?;
        Some(&self.model.observe[found].name)
    }

    /// A parameter's place among the values, and a formula for it.
    pub(super) fn setting(&mut self, name: &str, value: &Expr) -> Result<(usize, Formula)> {
        let place = self.value_named(name).expect("the model was checked");
        Ok((place, self.formula(value, &[], self.values[place].value_type)?))
    }

    /// The value that a name stands for, where it is no observable's.
    pub(super) fn value_named(&self, name: &str) -> Option<usize> {
        if let Some(number) = name.strip_prefix(NUMBERED) {
            return number.parse().ok();
        }
        let local = self.locals.iter().rfind(|(known, _)| known == name).map(|(_, value)| *value);
        let parameter = self.model.parameters.iter().position(|known| known.name == name);
        let parameter = parameter.map(|place| Plan::FIRST_PARAMETER + place);
        local.or(parameter).or((name == TIME).then_some(Plan::TIME))
    }

    /// Whether `expr` reads a value that `changes` so.
    pub(super) fn reads(&self, expr: &Expr, changes: Changes) -> bool {
        let mut values = expr.names().filter_map(|name| self.value_named(name));
        values.any(|value| self.values[value].changes == changes)
    }

    /// Whether all the values that `expr` reads stay as they are.
    pub(super) fn is_steady(&self, expr: &Expr) -> bool {
        let mut values = expr.names().filter_map(|name| self.value_named(name));
        values.all(|value| self.values[value].changes == Changes::Never)
    }

    pub(super) fn draws(&self, expr: &Expr) -> bool {
        expr.parts().iter().any(|part| match &part.kind {
            ExprKind::Call(name, arguments) => matches!(
                self.model.function(name, arguments),
                Ok(Some((function, ..))) if !matches!(function, Function::LookUp(_))
            ),
            _ => false,
        })
    }

    /// Whether `expr` draws nothing, and beside attributes and `locals` reads only what never changes.
    pub(super) fn is_settled(&self, expr: &Expr, locals: &[&str]) -> bool {
        let is_constant = |name: &str| match self.value_named(name) {
            Some(value) => self.values[value].changes == Changes::Never,
            None => name == PI && find(&self.model.observe, PI).is_none(),
        };
        expr.names().all(|name| locals.contains(&name) || is_constant(name)) && !self.draws(expr)
    }

    /// An observable's or a condition's formula, in which the first `count` observables hide all else.
    pub(super) fn among_observables(&self, expr: &Expr, count: usize) -> Expr {
        expr.substituted(&|name, attribute| {
            let place = self.model.observe[..count].iter().position(|known| known.name == name);
            place.filter(|_| attribute.is_none()).map(|place| self.meanings[place].clone())
        })
    }

    /// A formula of a rule or a step, in which parameters and locals hide observables.
    pub(super) fn with_observables(&self, expr: &Expr) -> Result<Expr> {
        let is_free = |name: &str| self.value_named(name).is_none_or(|value| value == Plan::TIME);
        let observable = |name: &str| {
            self.model.observe.iter().position(|known| known.name == name && is_free(name))
        };
        let owner = &self.owners[self.owner() as usize];
        let resolved = expr.substituted(&|name, attribute| {
            observable(name).filter(|_| attribute.is_none()).map(|it| self.meanings[it].clone())
        });
        if let Some(name) = self.drifting(&resolved) {
            bail!(
                "{owner}: `{name}` changes between events, so only observables and conditions can read it"
            );
        }
        ensure!(
            !self.is_starting || expr.names().all(|name| observable(name).is_none()),
            "{owner}: observables have no value before the start graph stands"
        );
        Ok(resolved)
    }

    pub(super) fn trigger_of_value(&mut self, value: usize, node_type: TypeId) -> Trigger {
        let triggers = &mut self.values[value].triggers;
        if let Some(&(_, known)) = triggers.iter().find(|(owner, _)| *owner == node_type) {
            return known;
        }
        triggers.push((node_type, self.layout.new_trigger()));
        triggers[triggers.len() - 1].1
    }

    /// The number by which formulas call `function`.
    pub(super) fn routine(&mut self, function: Function, result: Type) -> Result<u32, String> {
        if let Some(known) = self.routines.iter().position(|known| known.function == function) {
            return Ok(known as u32);
        }
        let (mut outcomes, mut total) = (Vec::new(), 0.0);
        if let Function::Empirical(table) = function {
            let (name, table) = (&self.model.tables[table].name, &self.model.tables[table].value);
            let rows = table.values.chunks(table.shape.len());
            let weighted = rows.map(|row| (row[0], row.get(1).copied().unwrap_or(1.0)));
            for (value, weight) in weighted.clone().filter(|(_, weight)| *weight > 0.0) {
                total += weight;
                outcomes.push((value, total));
            }
            if outcomes.is_empty() || weighted.clone().any(|(_, weight)| weight < 0.0) {
                return Err(format!("the weights in `{name}` must not be negative, nor all 0"));
            }
        }
        self.routines.push(Routine { function, result, outcomes });
        Ok(self.routines.len() as u32 - 1)
    }
}

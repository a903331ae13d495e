//! Gives the abstract model's nodes what they need to keep time in their stages: phases and draws.

use cosym_core::expression::Expr;
use cosym_core::rewriting::{
    Assignment, Delay, Family, Literal, Model, Pattern, PatternNode, Rewrite, Rule, Step,
};
use itertools::Itertools;

use super::ages::Grid;
use super::draws::{Draws, NONE, UNDECIDED, by_stage};
use super::formula::{add_table, formula};
use super::inputs::whole_sight;
use super::stages::{Stages, add_attribute, assignment};
use crate::abstraction::projection::{rewrites, unused};

/// How the nodes of one type keep time.
pub struct Timing<'a> {
    pub stages: &'a Stages,
    pub grid: Grid,
    pub draws: Draws,
    /// The first bin of each phase.
    pub phase_starts: Vec<usize>,
    /// For each stage, the last phase that any rule tells from those before it.
    pub last_phases: Vec<usize>,
    /// Whether any rate reads the stage itself.
    pub is_stage_read: bool,
}

/// The attributes that are added, beside the stage.
pub struct Added {
    pub phase: Option<String>,
    next: Option<String>,
    /// For each stage, what draws `next`, if any rule may be drawn.
    choices: Vec<Option<String>>,
}

/// Sets one attribute of each node `n` that passes a guard.
fn setting(node_type: &str, guard: &str, set: Assignment) -> Rewrite {
    let (nodes, guard) = (vec![PatternNode::new("n", node_type)], Some(formula(guard)));
    let query = Pattern { nodes, guard, ..Pattern::default() }.into();
    Rewrite { query, set: vec![set], ..Rewrite::default() }
}

/// Adds a rule that sets one attribute of a node `n` after a delay.
fn add_rule(
    model: &mut Model,
    node_type: &str,
    verb: &str,
    [guard, delay]: [&str; 2],
    set: Assignment,
) {
    let name = unused(&format!("{node_type}_{verb}"), |name| model.rule(name).is_some());
    let rewrite = setting(node_type, guard, set);
    let delay = Delay { family: Family::Fixed, arguments: vec![formula(delay)] };
    model.rules.push(Rule { name, rewrite, delay, hidden_matches: None });
}

impl Timing<'_> {
    fn has_phases(&self) -> bool {
        self.last_phases.iter().any(|&last| last > 0)
    }

    fn has_draws(&self) -> bool {
        self.draws.rules().next().is_some()
    }

    fn has_stages(&self) -> bool {
        self.is_stage_read || self.has_phases() || self.has_draws()
    }

    /// Changes the attributes, the rules and the steps.
    pub fn write(&self, model: &mut Model) -> Added {
        let Stages { node_type, stage, since, .. } = self.stages;
        let own = model.nodes.iter_mut().find(|it| it.name == *node_type).expect("it is kept");
        own.attributes.retain(|it| it.name != *since && (it.name != *stage || self.has_stages()));
        let mut added =
            Added { phase: None, next: None, choices: self.draws.choices(model, node_type) };
        if self.has_phases() {
            added.phase = Some(add_attribute(model, node_type, "phase", Literal::Int(0)));
        }
        if self.has_phases() || self.has_draws() {
            let first = if self.is_quiet(&added, 0) { NONE } else { UNDECIDED };
            added.next = Some(add_attribute(model, node_type, "next", Literal::Int(first)));
        }
        let drawn = self.draws.rules().map(|rule| model.rules[rule].rewrite.clone()).collect_vec();
        for rewrite in rewrites(model) {
            let is_drawn = drawn.contains(rewrite);
            self.rewrite_marks(rewrite, &added, is_drawn);
        }
        let is_of_use =
            |step: &Step| !matches!(step, Step::Rewrite { rewrite, .. } if rewrite.is_idle());
        model.start.retain(is_of_use);
        model.interventions.iter_mut().for_each(|it| it.steps.retain(is_of_use));
        if let Some(next) = &added.next {
            self.draws.write(model, self.stages, next);
            self.add_rules(model, &added, next);
        }
        added
    }

    /// Whether nothing is timed in a stage.
    fn is_quiet(&self, added: &Added, stage: usize) -> bool {
        self.last_phases[stage] == 0 && added.choices[stage].is_none()
    }

    /// Has each assignment of a stage start that stage's clocks.
    ///
    /// A match keeps its clock while it lasts. So a node that may be waiting for something passes
    /// through [`UNDECIDED`], which ends its matches. A new node does not have to, and nor does one
    /// whose only clock has just rung, as it has if the rule `is_drawn`.
    fn rewrite_marks(&self, rewrite: &mut Rewrite, added: &Added, is_drawn: bool) {
        let (Stages { node_type, stage, since, .. }, old) = (self.stages, rewrite.clone());
        let sight = whole_sight(&old);
        let is_own =
            |node: &str| sight.nodes.iter().any(|it| it.name == node && it.node_type == *node_type);
        let rewritten = |set: &Assignment| {
            let node = &set.node;
            if !is_own(node) || ![stage, since].contains(&&set.attribute) {
                return vec![set.clone()];
            } else if set.attribute == *since || !self.has_stages() {
                return Vec::new();
            }
            let number: usize = set.value.to_string().parse().expect("a stage is a number");
            let is_new = old.parts().any(|part| part.create.node(node).is_some());
            let has_rung = is_drawn && old.query.when.node(node).is_some() && !self.has_phases();
            let next = match &added.choices[number] {
                _ if self.is_quiet(added, number) => Expr::int(NONE),
                _ if !is_new && !has_rung => Expr::int(UNDECIDED),
                choice => choice.as_deref().map_or(Expr::int(NONE), formula),
            };
            let phase =
                added.phase.iter().filter(|_| !is_new).map(|it| assignment(node, it, Expr::int(0)));
            let next = added.next.iter().map(|name| assignment(node, name, next.clone()));
            [set.clone()].into_iter().chain(phase).chain(next).collect()
        };
        rewrite.set = old.set.iter().flat_map(rewritten).collect();
        for part in &mut rewrite.each {
            part.set = part.set.iter().flat_map(rewritten).collect();
        }
        rewrite.each.retain(|part| !part.is_idle());
    }

    fn add_rules(&self, model: &mut Model, added: &Added, next: &str) {
        let (node_type, stage) = (&self.stages.node_type, Expr::attribute("n", &self.stages.stage));
        let choices = added.choices.iter().enumerate().map(|(number, choice)| {
            (!self.is_quiet(added, number)).then(|| choice.clone().unwrap_or(NONE.to_string()))
        });
        let choice = by_stage(&stage, choices).map_or(Expr::int(NONE), |text| formula(&text));
        let guard = format!("n.{next} == {UNDECIDED}");
        let set = assignment("n", next, choice);
        if !self.is_quiet(added, 0) && !model.start.is_empty() {
            // All nodes of the start draw, and a step does that for less than an event each.
            let rewrite = setting(node_type, &guard, set.clone()).into();
            model.start.push(Step::Rewrite { rewrite, times: None, pick: None });
        }
        add_rule(model, node_type, "enters_stage", [&guard, "0"], set);
        let Some(phase) = &added.phase else { return };
        let mut add = |what: &str, values: Vec<f64>| {
            add_table(model, &format!("{node_type}_{what}"), vec![values.len()], values)
        };
        let starts = self.phase_starts.iter().map(|&bin| self.grid.start(bin));
        let lengths = add("phase_lengths", starts.tuple_windows().map(|(a, b)| b - a).collect());
        let last = add("last_phase", self.last_phases.iter().map(|&last| last as f64).collect());
        let guard = format!("n.{next} != {UNDECIDED} && n.{phase} < {last}[{stage}]");
        let set = assignment("n", phase, formula(&format!("n.{phase} + 1")));
        add_rule(model, node_type, "ages", [&guard, &format!("{lengths}[n.{phase}]")], set);
    }

    /// What the added attributes of `model` mean, as sentences.
    pub fn notes(&self, model: &Model, added: &Added) -> Vec<String> {
        let Stages { node_type, stage, causes, .. } = self.stages;
        let causes =
            causes.iter().enumerate().map(|(number, it)| format!("{number} {it}")).join(", ");
        let stage =
            format!("{node_type}.{stage} is what last disturbed its hidden state: {causes}.");
        let phase = added
            .phase
            .iter()
            .map(|it| format!("{node_type}.{it} rises with the time since then."));
        let rules = (1..).zip(self.draws.rules());
        let rules =
            rules.map(|(next, rule)| format!("{next} {}, ", model.rules[rule].name)).join("");
        let next = added.next.iter().map(|it| {
            format!("{node_type}.{it} is the rule that it has drawn to fire: {rules}{NONE} none, {UNDECIDED} not drawn yet.")
        });
        self.has_stages().then_some(stage).into_iter().chain(phase).chain(next).collect()
    }
}

//! Stages: a kept node remembers which event last disturbed what is hidden in it, and when.
//!
//! They are added to the concrete model, where they change nothing, so its projection has them too.

use cosym_core::expression::Expr;
use cosym_core::rewriting::{
    Assignment, Literal, Model, Named, PatternEdge, PatternNode, Rewrite, Step, TIME,
};
use itertools::Itertools;

use super::inputs::Inputs;
use crate::abstraction::projection::{Hiding, Sight, new_attribute};

/// The stages of one type.
#[derive(Clone, Debug)]
pub struct Stages {
    pub node_type: String,
    /// The attribute that holds a node's stage.
    pub stage: String,
    /// The attribute that holds when it entered it.
    pub since: String,
    /// What starts each stage, in words.
    pub causes: Vec<String>,
}

/// Gives the nodes of a type an attribute, under a name like `wanted`.
pub fn add_attribute(model: &mut Model, node_type: &str, wanted: &str, value: Literal) -> String {
    let name = new_attribute(model, node_type, wanted);
    let own = model.nodes.iter_mut().find(|it| it.name == node_type);
    own.expect("it is a type of the model").attributes.push(Named::new(&name, value));
    name
}

pub fn assignment(node: &str, attribute: &str, value: Expr) -> Assignment {
    Assignment { node: node.to_owned(), attribute: attribute.to_owned(), value }
}

impl Stages {
    pub fn new(model: &mut Model, node_type: &str) -> Stages {
        Stages {
            node_type: node_type.to_owned(),
            stage: add_attribute(model, node_type, "stage", Literal::Int(0)),
            since: add_attribute(model, node_type, "since", Literal::Float(0.0)),
            causes: vec!["the start".to_owned()],
        }
    }

    /// Has every rule and step of `model` that starts a stage say so. `idle` rules start none.
    pub fn mark(&mut self, model: &mut Model, hiding: &Hiding, inputs: &Inputs, idle: &[String]) {
        let mut marker = Marker { stages: self, hiding, inputs, is_first_creation: true };
        marker.mark_steps(&mut model.start, None);
        marker.is_first_creation = false;
        for rule in model.rules.iter_mut().filter(|rule| !idle.contains(&rule.name)) {
            let marks = marker.marks(&rule.rewrite);
            marker.apply(&mut rule.rewrite, marks, Some(&rule.name));
        }
        for intervention in &mut model.interventions {
            marker.mark_steps(&mut intervention.steps, Some(&intervention.name));
        }
    }
}

/// The number of a part of a rewrite, and the name of a node that it binds or creates.
type Mark = (usize, String);

struct Marker<'a> {
    stages: &'a mut Stages,
    hiding: &'a Hiding<'a>,
    inputs: &'a Inputs,
    /// The first nodes that `start` makes stay in stage 0.
    is_first_creation: bool,
}

impl Marker<'_> {
    /// Steps are of the intervention `owner`, or else of `start`.
    fn mark_steps(&mut self, steps: &mut Vec<Step>, owner: Option<&str>) {
        for mut step in std::mem::take(steps) {
            if let Step::Rewrite { rewrite, pick, .. } = &mut step
                && self.sees_only_kept(rewrite, &Sight::default())
            {
                let mut marks = self.marks(rewrite);
                let is_new = |(_, node): &Mark| rewrite.create.node(node).is_some();
                let (creates, when) = (marks.iter().any(is_new), &rewrite.query.when);
                let selects = pick.is_some() || when.guard.is_some() || when.nodes.len() > 1;
                if owner.is_none() && !(selects || creates && !self.is_first_creation) {
                    marks.clear();
                }
                self.is_first_creation &= !creates;
                // A step of its own sets the stage once, however many hidden nodes the other makes.
                if pick.is_none() && !creates && marks.iter().all(|(part, _)| *part == 0) {
                    let mut own = Rewrite { query: rewrite.query.clone(), ..Rewrite::default() };
                    self.apply(&mut own, marks, owner);
                    let own = Some(own).filter(|own| !own.is_idle()).map(Box::new);
                    steps.extend(own.map(|it| Step::Rewrite {
                        rewrite: it,
                        times: None,
                        pick: None,
                    }));
                } else {
                    self.apply(rewrite, marks, owner);
                }
            }
            steps.push(step);
        }
    }

    fn sees_only_kept(&self, part: &Rewrite, outer: &Sight) -> bool {
        let remainder = self.hiding.query(&part.query, outer);
        remainder.is_exact && remainder.factors.is_empty()
    }

    fn apply(&mut self, rewrite: &mut Rewrite, marks: Vec<Mark>, owner: Option<&str>) {
        let Stages { stage, since, causes, .. } = &mut *self.stages;
        for (number, node) in marks {
            let part = if number == 0 { &mut *rewrite } else { &mut rewrite.each[number - 1] };
            part.set.push(assignment(&node, stage, Expr::int(causes.len() as i64)));
            part.set.extend(owner.map(|_| assignment(&node, since, Expr::name(TIME))));
            let verb = if part.create.node(&node).is_some() { "made by" } else { "changed by" };
            causes.push(match owner {
                Some(owner) => format!("{verb} {owner}"),
                None => format!("{verb} a later step of the start"),
            });
        }
    }

    fn marks(&self, rewrite: &Rewrite) -> Vec<Mark> {
        let outer = Sight::default().with(&rewrite.query.when).with(&rewrite.create);
        let mut marks = Vec::new();
        for (number, part) in rewrite.parts().enumerate() {
            if number > 0 && !self.sees_only_kept(part, &outer) {
                continue;
            }
            for node in part.query.when.nodes.iter().chain(&part.create.nodes) {
                let is_alive = !rewrite.parts().any(|part| part.deletes(&node.name));
                if is_alive && self.starts_stage(rewrite, number, node) {
                    marks.push((number, node.name.clone()));
                }
            }
        }
        marks
    }

    /// Whether the hidden state of a node of the part `number` takes another course from now on. It
    /// does not if the node only gives one hidden node to another, as the source of an infection does.
    fn starts_stage(&self, rewrite: &Rewrite, number: usize, node: &PatternNode) -> bool {
        if node.node_type != self.stages.node_type {
            return false;
        }
        let outer = Sight::default().with(&rewrite.query.when).with(&rewrite.create);
        let parts = rewrite.parts().enumerate().filter(|(own, _)| number == 0 || *own == number);
        let sets = parts.clone().flat_map(|(_, part)| &part.set).filter(|it| it.node == node.name);
        let is_read = |set: &Assignment| {
            self.inputs.attributes.contains(&(node.node_type.clone(), set.attribute.clone()))
        };
        let kept = rewrite.query.when.nodes.iter().filter(|it| !self.hiding.hides(&it.node_type));
        let is_central = sets.clone().next().is_some() || kept.count() == 1;
        let disturbs = |(own, part): (usize, &Rewrite)| {
            let sight = outer.with(&part.query.when).with(&part.create);
            let changes = |edge: &&PatternEdge| {
                let far = edge.other_end(&node.name);
                let is_lost = part.deletes(far) || part.deletes(&edge.name);
                let is_changed = is_lost || part.set.iter().any(|set| set.node == far);
                self.is_unseen(sight.type_of(far))
                    && (part.create.edges.contains(edge) || is_changed && (is_central || own > 0))
            };
            sight.edges_at(&node.name).iter().any(changes)
        };
        let is_new = parts.clone().any(|(_, part)| part.create.node(&node.name).is_some());
        is_new || sets.clone().any(is_read) || parts.collect_vec().into_iter().any(disturbs)
    }

    /// Whether nodes of a type are hidden, and not counted at the nodes that have these stages.
    fn is_unseen(&self, node_type: &str) -> bool {
        let mut counts = self.hiding.counts_of(node_type);
        self.hiding.hides(node_type) && !counts.any(|count| count.owner == self.stages.node_type)
    }
}

//! What rules and steps do to the graph.

use anyhow::Result;
use cosym_core::expression::{Expr, Type};
use cosym_core::rewriting::{INDEX, Import, Rewrite, Step, find};
use itertools::Itertools;

use super::formula::{Bound, find_edge, find_node};
use super::shape::{Shape, ShapeEdge};
use super::values::Changes;
use super::{Finder, Formula, Group, Plan, Var};
use crate::store::layout::{RelationId, TypeId, Variable};

#[derive(Clone, Debug, Default)]
pub struct Effect {
    pub new_nodes: Vec<(Var, TypeId)>,
    pub new_edges: Vec<ShapeEdge>,
    pub assignments: Vec<(Var, Variable, Formula)>,
    pub deleted_edges: Vec<(Var, RelationId)>,
    pub deleted_nodes: Vec<(Var, TypeId)>,
    /// The values of its `let`, each with its place among the values.
    pub locals: Vec<(usize, Formula)>,
    /// An edge, its relation, and the place of the attribute.
    pub edge_assignments: Vec<(Var, RelationId, usize, Formula)>,
    pub each: Vec<Part>,
    /// Whether it has none of the last three.
    pub is_simple: bool,
}

/// A part of `each`.
#[derive(Clone, Debug)]
pub struct Part {
    pub finder: Finder,
    /// Where the rule has the new nodes that follow the match in this part's frame.
    pub inherited: Vec<Var>,
    pub probability: Option<Formula>,
    pub times: Option<Formula>,
    pub effect: Effect,
}

#[derive(Clone, Debug)]
pub enum StepPlan {
    Rewrite(Box<RewriteStep>),
    Import(Import, Vec<StepPlan>),
}

#[derive(Clone, Debug)]
pub struct RewriteStep {
    pub owner: u32,
    /// The group that indexes nodes for its joins. It is on only during the step.
    pub group: Option<Group>,
    pub finder: Finder,
    /// The classes of the nodes, to see whether a match still holds.
    pub shape: Shape,
    pub effect: Effect,
    pub times: Option<Formula>,
    pub pick: Option<Formula>,
}

impl Plan {
    /// The effect of `rewrite` at a match that binds `vars`.
    pub(super) fn effect(
        &mut self,
        rewrite: &Rewrite,
        vars: &[Bound],
        group: Option<Group>,
    ) -> Result<Effect> {
        let created = self.bare_shape(&rewrite.create, vars)?;
        let mut effect = Effect {
            new_nodes: created.nodes.iter().map(|(var, class)| (*var, class.node_type)).collect(),
            new_edges: created.edges,
            ..Effect::default()
        };
        let outer_locals = self.locals.len();
        for local in &rewrite.locals {
            let formula = self.typed_formula(&self.with_observables(&local.value)?, vars, None)?;
            let value = self.new_value(formula.program.result_type(), Changes::InEachUse);
            self.locals.push((local.name.clone(), value));
            effect.locals.push((value, formula));
        }
        for assignment in &rewrite.set {
            if let Some((var, relation)) = find_edge(&created.vars, &assignment.node) {
                let attribute = self.layout.relations[relation].attribute(&assignment.attribute);
                let (place, attribute) = attribute.expect("the model was checked");
                let value = self.running(&assignment.value, vars, attribute.value_type)?;
                effect.edge_assignments.push((var, relation, place, value));
                continue;
            }
            let (var, owner) =
                find_node(&created.vars, &assignment.node).expect("the model was checked");
            let attribute = self.layout.types[owner].attribute(&assignment.attribute);
            let attribute = attribute.expect("the model was checked").clone();
            let value = self.running(&assignment.value, vars, attribute.value_type)?;
            effect.assignments.push((var, attribute.variable, value));
        }
        for (var, bound) in created.vars.iter().enumerate() {
            match bound {
                Bound::Node(name, node_type) if rewrite.deletes(name) => {
                    effect.deleted_nodes.push((var as Var, *node_type))
                }
                Bound::Edge(name, relation) if rewrite.deletes(name) => {
                    effect.deleted_edges.push((var as Var, *relation))
                }
                _ => {}
            }
        }
        for part in &rewrite.each {
            let made =
                effect.new_nodes.iter().map(|&(var, _)| (var, &created.vars[usize::from(var)]));
            effect.each.push(self.part(part, vars, &made.collect_vec(), group)?);
        }
        self.locals.truncate(outer_locals);
        effect.is_simple = effect.each.is_empty()
            && effect.locals.is_empty()
            && effect.edge_assignments.is_empty();
        Ok(effect)
    }

    fn part(
        &mut self,
        part: &Rewrite,
        outer: &[Bound],
        made: &[(Var, &Bound)],
        group: Option<Group>,
    ) -> Result<Part> {
        let shape = self.shape(&part.query, outer, group)?;
        let (mut vars, mut inherited) = (shape.vars.clone(), Vec::new());
        for &(var, bound) in made {
            let Bound::Node(name, _) = bound else { continue };
            let mut edges = part.query.when.edges.iter().chain(&part.create.edges);
            let is_own = part.query.when.node(name).or(part.create.node(name)).is_some()
                || edges.any(|edge| edge.name == *name);
            if !is_own && !name.starts_with('#') {
                vars.push(bound.clone());
                inherited.push(var);
            }
        }
        self.has_draws |= part.probability.is_some();
        Ok(Part {
            finder: self.finder(&shape, group),
            inherited,
            effect: self.effect(part, &vars, group)?,
            probability: self.optional(part.probability.as_ref(), &shape.vars)?,
            times: self.optional(part.times.as_ref(), &shape.vars)?,
        })
    }

    fn optional(&mut self, number: Option<&Expr>, vars: &[Bound]) -> Result<Option<Formula>> {
        number.map(|number| self.running(number, vars, Type::Float)).transpose()
    }

    /// A step that looks nothing up, and so needs no group, for a graph of a few nodes.
    pub(super) fn bare_step(
        &mut self,
        rewrite: &Rewrite,
        times: Option<&Expr>,
    ) -> Result<RewriteStep> {
        let shape = self.shape(&rewrite.query, &[], None)?;
        self.step(rewrite, shape, times, None)
    }

    fn step(
        &mut self,
        rewrite: &Rewrite,
        shape: Shape,
        times: Option<&Expr>,
        group: Option<Group>,
    ) -> Result<RewriteStep> {
        Ok(RewriteStep {
            owner: self.owner(),
            group,
            finder: self.finder(&shape, group),
            effect: self.effect(rewrite, &shape.vars, None)?,
            times: self.optional(times, &shape.vars)?,
            pick: None,
            shape,
        })
    }

    pub(super) fn steps(&mut self, owner: &str, steps: &[Step]) -> Result<Vec<StepPlan>> {
        let compile = |(number, step): (usize, &Step)| match step {
            Step::Import(import) => {
                Ok(StepPlan::Import(import.clone(), self.steps("`otherwise`", &import.otherwise)?))
            }
            Step::Rewrite { rewrite, times, pick } => {
                self.owners.push(format!("step {} of {owner}", number + 1));
                let pick = self.optional(pick.as_ref(), &[])?;
                if find(&self.model.parameters, INDEX).is_none() {
                    self.locals.push((INDEX.to_owned(), Plan::INDEX));
                }
                let shape = self.shape(&rewrite.query, &[], None)?;
                let group = shape.all_joins().next().map(|_| self.new_group());
                let step =
                    RewriteStep { pick, ..self.step(rewrite, shape, times.as_ref(), group)? };
                self.locals.clear();
                Ok(StepPlan::Rewrite(step.into()))
            }
        };
        steps.iter().enumerate().map(compile).try_collect()
    }
}

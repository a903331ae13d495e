//! What rules and steps do to the graph.

use anyhow::Result;
use cosym_core::rewriting::{Import, Rewrite, Step};
use itertools::Itertools;

use super::formula::{Bound, find_node};
use super::shape::{Shape, ShapeEdge};
use super::{Finder, Formula, Group, Plan, Var};
use crate::store::layout::{RelationId, TypeId, Variable};

#[derive(Clone, Debug, Default)]
pub struct Effect {
    pub new_nodes: Vec<(Var, TypeId)>,
    pub new_edges: Vec<ShapeEdge>,
    pub assignments: Vec<(Var, Variable, Formula)>,
    pub deleted_edges: Vec<(Var, RelationId)>,
    pub deleted_nodes: Vec<(Var, TypeId)>,
    pub each: Vec<(Finder, Effect)>,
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
        for assignment in &rewrite.set {
            let (var, owner) =
                find_node(&created.vars, &assignment.node).expect("the model was checked");
            let attribute = self.layout.types[owner].attribute(&assignment.attribute);
            let attribute = attribute.expect("the model was checked").clone();
            let value = self.formula(&assignment.value, vars, attribute.value_type)?;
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
            let shape = self.shape(&part.query, vars, group)?;
            effect.each.push((self.finder(&shape, group), self.effect(part, &shape.vars, group)?));
        }
        Ok(effect)
    }

    pub(super) fn steps(&mut self, owner: &str, steps: &[Step]) -> Result<Vec<StepPlan>> {
        let compile = |(number, step): (usize, &Step)| match step {
            Step::Import(import) => {
                Ok(StepPlan::Import(import.clone(), self.steps("`otherwise`", &import.otherwise)?))
            }
            Step::Rewrite { rewrite, times, pick } => {
                self.owners.push(format!("step {} of {owner}", number + 1));
                let shape = self.shape(&rewrite.query, &[], None)?;
                let group = shape.all_joins().next().map(|_| self.new_group());
                Ok(StepPlan::Rewrite(Box::new(RewriteStep {
                    owner: self.owner(),
                    group,
                    finder: self.finder(&shape, group),
                    effect: self.effect(rewrite, &shape.vars, None)?,
                    times: times
                        .as_ref()
                        .map(|times| self.number(times, &shape.vars))
                        .transpose()?,
                    pick: pick.as_ref().map(|pick| self.number(pick, &[])).transpose()?,
                    shape,
                })))
            }
        };
        steps.iter().enumerate().map(compile).try_collect()
    }
}

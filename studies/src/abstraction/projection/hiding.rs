//! What is hidden, and what can be told about hidden nodes without running the model.

use std::cell::RefCell;

use anyhow::Result;
use cosym_core::expression::Expr;
use cosym_core::rewriting::{Condition, Model, Pattern, PatternEdge, PatternNode, Rewrite};
use itertools::Itertools;

use super::counts::{Count, Facts, Hook, terms_about};
use super::premise::Premise;

pub struct Hiding<'a> {
    pub model: &'a Model,
    pub hidden: &'a [String],
    pub counts: Vec<Count>,
    /// What its answers so far rest on.
    pub premises: RefCell<Vec<Premise>>,
}

/// The concrete nodes, edges and guards that are in sight at some place in a rule.
#[derive(Clone, Default)]
pub struct Sight<'a> {
    pub nodes: Vec<&'a PatternNode>,
    pub edges: Vec<&'a PatternEdge>,
    pub terms: Vec<&'a Expr>,
}

impl<'a> Sight<'a> {
    pub fn with(&self, pattern: &'a Pattern) -> Sight<'a> {
        let mut wider = self.clone();
        wider.nodes.extend(&pattern.nodes);
        wider.edges.extend(&pattern.edges);
        wider.terms.extend(pattern.terms());
        wider
    }

    pub fn type_of(&self, node: &str) -> &'a str {
        &self
            .nodes
            .iter()
            .find(|known| known.name == node)
            .expect("the model was checked")
            .node_type
    }

    /// The first node of a type.
    pub fn node_of(&self, node_type: &str) -> Option<&'a str> {
        self.nodes.iter().find(|node| node.node_type == node_type).map(|node| node.name.as_str())
    }

    pub fn hook(&self, edge: &PatternEdge, node: &str) -> Hook {
        Hook::of(edge, node, self.type_of(edge.other_end(node)))
    }

    pub fn edges_at(&self, node: &str) -> Vec<&'a PatternEdge> {
        self.edges.iter().copied().filter(|edge| edge.touches(node)).collect()
    }

    pub fn facts(&self, node: &str) -> Facts {
        Facts::of_terms(terms_about(&self.terms, node))
    }

    /// Whether `conditions` leave `node` no edge on `hook`, to a node in sight or to any other.
    pub fn rules_out(&self, conditions: &[Condition], node: &str, hook: &Hook) -> bool {
        let bans =
            conditions.iter().filter(|c| !c.wanted && c.pattern.guard.is_none()).filter_map(|c| {
                let [edge] = &c.pattern.edges[..] else { return None };
                let far = edge.other_end(node);
                let is_bare = c.pattern.nodes.iter().all(|own| own.name == far);
                (is_bare && edge.touches(node) && self.with(&c.pattern).hook(edge, node) == *hook)
                    .then(|| c.pattern.nodes.is_empty().then_some(far))
            });
        let (bans, rivals) =
            (bans.collect_vec(), self.nodes.iter().filter(|rival| rival.node_type == hook.far));
        bans.contains(&None) && rivals.into_iter().all(|rival| bans.contains(&Some(&rival.name)))
    }
}

/// What one rewrite does to the edges of one node.
struct EdgeChange {
    is_new: bool,
    gained: usize,
    lost: usize,
    /// Whether the node is known to have had none.
    was_bare: bool,
    /// Whether it may happen more than once to the node without a new look at the conditions.
    may_repeat: bool,
}

impl<'a> Hiding<'a> {
    pub fn new(model: &'a Model, hidden: &'a [String]) -> Result<Hiding<'a>> {
        let mut hiding = Hiding { model, hidden, counts: Vec::new(), premises: RefCell::default() };
        for aggregate in
            model.aggregates.iter().filter(|aggregate| !hidden.contains(&aggregate.owner))
        {
            if aggregate
                .query
                .patterns()
                .flat_map(|pattern| &pattern.nodes)
                .any(|n| hidden.contains(&n.node_type))
            {
                hiding.counts.push(Count::of(aggregate)?);
            }
        }
        Ok(hiding)
    }

    pub fn hides(&self, node_type: &str) -> bool {
        self.hidden.iter().any(|hidden| hidden == node_type)
    }

    pub fn counts_of(&self, hidden: &str) -> impl Iterator<Item = &Count> + Clone {
        self.counts.iter().filter(move |count| count.hidden == hidden)
    }

    /// What every rule and step does to the edges on `hooks` of the nodes of a type that it leaves.
    fn edge_changes(&self, node_type: &str, hooks: &[Hook]) -> Vec<EdgeChange> {
        let mut changes = Vec::new();
        for rewrite in self.model.rewrites() {
            let is_rule = self.model.rules.iter().any(|rule| std::ptr::eq(&rule.rewrite, rewrite));
            let outer = Sight::default().with(&rewrite.query.when);
            for (number, part) in rewrite.parts().enumerate() {
                let before = if number == 0 { outer.clone() } else { outer.with(&part.query.when) };
                let after = before.with(&part.create);
                for node in after
                    .nodes
                    .iter()
                    .filter(|n| n.node_type == node_type && !part.deletes(&n.name))
                {
                    let is_on = |edge: &&PatternEdge| {
                        edge.touches(&node.name) && hooks.contains(&after.hook(edge, &node.name))
                    };
                    changes.push(EdgeChange {
                        is_new: part.create.node(&node.name).is_some(),
                        gained: part.create.edges.iter().filter(is_on).count(),
                        lost: before
                            .edges
                            .iter()
                            .copied()
                            .filter(is_on)
                            .filter(|e| part.deletes(&e.name))
                            .count(),
                        was_bare: hooks
                            .iter()
                            .all(|hook| before.rules_out(&part.query.conditions, &node.name, hook)),
                        may_repeat: !is_rule || number > 0,
                    });
                }
            }
        }
        changes
    }

    /// Whether no node of a type ever has more than one edge on these hooks together.
    pub fn has_at_most_one(&self, node_type: &str, hooks: &[Hook]) -> bool {
        let holds = self.edge_changes(node_type, hooks).iter().all(|change| {
            change.gained
                <= change.lost + usize::from(change.is_new || change.was_bare && !change.may_repeat)
        });
        if holds {
            self.rely_on(node_type, hooks, 0);
        }
        holds
    }

    fn rely_on(&self, node_type: &str, hooks: &[Hook], least: usize) {
        let premise = Premise { node_type: node_type.to_owned(), hooks: hooks.to_vec(), least };
        if !self.premises.borrow().contains(&premise) {
            self.premises.borrow_mut().push(premise);
        }
    }

    /// Whether no node of a type ever has more than one edge.
    pub fn hangs_by_one_edge(&self, node_type: &str) -> bool {
        self.has_at_most_one(node_type, &Hook::all(self.model, node_type))
    }

    /// The hook on which every node of a type always has exactly one edge, if there is one.
    pub fn home(&self, node_type: &str) -> Option<Hook> {
        let hook = Hook::all(self.model, node_type).into_iter().exactly_one().ok()?;
        let changes = self.edge_changes(node_type, std::slice::from_ref(&hook));
        let keeps_one =
            changes.iter().all(|change| change.gained == change.lost + usize::from(change.is_new));
        let strands = |rewrite: &Rewrite| {
            let nodes = rewrite
                .parts()
                .flat_map(|part| &part.query.when.nodes)
                .filter(|n| n.node_type == hook.far);
            nodes.into_iter().any(|far| rewrite.parts().any(|part| part.deletes(&far.name)))
        };
        (keeps_one && !self.model.imports() && !self.model.rewrites().into_iter().any(strands))
            .then_some(hook)
            .inspect(|hook| self.rely_on(node_type, std::slice::from_ref(hook), 1))
    }

    /// Whether the hidden `node` is among those that `count` counts at `owner`, if that follows.
    pub fn is_counted(
        &self,
        sight: &Sight,
        node: &str,
        count: &Count,
        owner: &str,
    ) -> Option<bool> {
        let is_there = count.hook.as_ref().map_or(Some(true), |hook| {
            let edges = sight.edges_at(node);
            let owners = edges
                .iter()
                .filter(|edge| sight.hook(edge, node) == *hook)
                .map(|edge| edge.other_end(node));
            let (owners, is_single) = (
                owners.collect_vec(),
                self.has_at_most_one(&count.hidden, std::slice::from_ref(hook)),
            );
            match owners[..] {
                [only] if is_single => Some(only == owner),
                [] if !edges.is_empty() && self.hangs_by_one_edge(&count.hidden) => Some(false),
                _ => None,
            }
        });
        match (is_there, count.admits(self.model, &sight.facts(node))) {
            (Some(false), _) | (_, Some(false)) => Some(false),
            (is_there, passes) => is_there.and(passes),
        }
    }
}

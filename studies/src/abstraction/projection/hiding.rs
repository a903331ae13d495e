//! What is hidden, and what can be told about hidden nodes without running the model.

use std::cell::RefCell;

use anyhow::Result;
use cosym_core::expression::Expr;
use cosym_core::rewriting::{
    Aggregate, Condition, Gathered, Model, Pattern, PatternEdge, PatternNode, Rewrite, SELF, find,
};
use itertools::Itertools;

use super::counts::{Count, Facts, Hook, terms_about};
use super::premise::Premise;

pub struct Hiding<'a> {
    pub model: &'a Model,
    pub hidden: &'a [String],
    pub counts: Vec<Count>,
    /// The other aggregates of kept types that depend on hidden nodes. They are hidden too.
    pub uncounted: Vec<&'a Aggregate>,
    /// The observables that no count determines.
    pub lost: Vec<String>,
    /// Whether a total may stand for nodes that hang somewhere, as if they were spread evenly.
    pub is_mixed: bool,
    /// What its answers so far rest on.
    pub premises: RefCell<Vec<Premise>>,
}

/// The concrete nodes, edges and guards that are in sight at some place in a rule.
#[derive(Clone, Default)]
pub struct Sight<'a> {
    pub nodes: Vec<&'a PatternNode>,
    pub edges: Vec<&'a PatternEdge>,
    pub terms: Vec<&'a Expr>,
    /// The names of `let` whose values depend on what is hidden.
    pub hidden_locals: Vec<&'a str>,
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

/// `Type.name`.
pub fn full_name(aggregate: &Aggregate) -> String {
    format!("{}.{}", aggregate.owner, aggregate.name)
}

/// Whether `rewrite` deletes all the nodes of a type that hang on `far` by `hook`.
fn clears(rewrite: &Rewrite, node_type: &str, hook: &Hook, far: &str) -> bool {
    let takes_all = |part: &Rewrite| {
        let (when, is_sure) =
            (&part.query.when, part.probability.is_none() && part.times.is_none());
        let ([node], [edge]) = (&when.nodes[..], &when.edges[..]) else { return false };
        (is_sure && when.guard.is_none() && part.query.conditions.is_empty())
            && (node.node_type == node_type && part.deletes(&node.name))
            && (edge.touches(far) && Hook::of(edge, &node.name, &hook.far) == *hook)
    };
    let mut matched = rewrite.query.when.nodes.iter().filter(|node| node.node_type == node_type);
    matched.all(|node| rewrite.deletes(&node.name)) && rewrite.each.iter().any(takes_all)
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
    /// The `stored` aggregates, each given as `Type.name`, become counts.
    pub fn new(model: &'a Model, hidden: &'a [String], stored: &[String]) -> Result<Hiding<'a>> {
        let (counts, uncounted, lost, premises) = Default::default();
        let mut hiding =
            Hiding { model, hidden, counts, uncounted, lost, is_mixed: false, premises };
        for aggregate in model.aggregates.iter().filter(|it| !hidden.contains(&it.owner)) {
            if !hiding.depends_on_hidden(aggregate) {
                continue;
            } else if stored.contains(&full_name(aggregate)) {
                hiding.counts.push(Count::of(aggregate)?);
            } else {
                hiding.uncounted.push(aggregate);
            }
        }
        Ok(hiding)
    }

    fn depends_on_hidden(&self, aggregate: &Aggregate) -> bool {
        let owner = PatternNode::new(SELF, &aggregate.owner);
        let sight = Sight { nodes: vec![&owner], ..Sight::default() };
        let sight = aggregate.query.patterns().fold(sight, |sight, pattern| sight.with(pattern));
        let gathers_hidden = match &aggregate.gathers {
            Gathered::Count => false,
            Gathered::Sum(sum, _) => self.reads_hidden(&sight, sum),
            Gathered::Component(of) | Gathered::ComponentSize(of) => {
                of.nodes.iter().any(|node_type| self.hides(node_type))
            }
        };
        gathers_hidden
            || sight.nodes.iter().any(|node| self.hides(&node.node_type))
            || sight.terms.iter().any(|term| self.reads_hidden(&sight, term))
    }

    pub fn hides(&self, node_type: &str) -> bool {
        self.hidden.iter().any(|hidden| hidden == node_type)
    }

    /// Whether the node or edge called `name` is hidden.
    pub fn hides_element(&self, sight: &Sight, name: &str) -> bool {
        match sight.edges.iter().find(|edge| edge.name == name) {
            Some(edge) => edge.ends.iter().any(|end| self.hides(sight.type_of(end))),
            None => self.hides(sight.type_of(name)),
        }
    }

    /// Whether `name.attribute` is an aggregate that is hidden.
    pub fn is_uncounted(&self, sight: &Sight, name: &str, attribute: &str) -> bool {
        let owners = self.uncounted.iter().filter(|it| it.name == attribute).map(|it| &it.owner);
        let mut pairs = owners.cartesian_product(&sight.nodes);
        pairs.any(|(owner, node)| node.name == name && node.node_type == *owner)
    }

    pub fn reads_hidden(&self, sight: &Sight, expr: &Expr) -> bool {
        let is_lost = |name: &str| {
            self.lost.iter().any(|lost| lost == name)
                && find(&self.model.parameters, name).is_none()
        };
        expr.attributes().any(|(name, attribute)| {
            self.hides_element(sight, name) || self.is_uncounted(sight, name, attribute)
        }) || expr.names().any(|name| sight.hidden_locals.contains(&name) || is_lost(name))
    }

    /// What the effect of `part` sees, where its pattern sees `outer`.
    pub fn within<'b>(&self, outer: &Sight<'b>, part: &'b Rewrite) -> Sight<'b> {
        let mut sight = outer.with(&part.query.when);
        for local in &part.locals {
            if self.reads_hidden(&sight, &local.value) {
                sight.hidden_locals.push(&local.name);
            }
        }
        sight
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
                let before = match number {
                    0 => outer.clone(),
                    _ => outer.with(&rewrite.create).with(&part.query.when),
                };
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
            let mut deleted =
                nodes.filter(|far| rewrite.parts().any(|part| part.deletes(&far.name)));
            deleted.any(|far| !clears(rewrite, node_type, &hook, &far.name))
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

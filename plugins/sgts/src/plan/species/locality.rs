//! Tells which parts of a model look no further than the components that they are in.

use anyhow::{Result, ensure};
use cosym_core::expression::{Expr, ExprKind, Operator};
use cosym_core::rewriting::{Gathered, Model, Pattern, Query, SELF, Subgraph, find};
use cosym_rules::Walks;
use itertools::Itertools;

pub struct Locality<'a> {
    model: &'a Model,
    /// The names of the aggregates that number components, each with whether those are whole
    /// components of the graph.
    numberings: Vec<(&'a str, bool)>,
    /// By type: a number that types share if a component can hold them both.
    families: Vec<usize>,
}

/// A test of whether two nodes are in one component.
pub struct Comparison<'a> {
    pub nodes: [&'a str; 2],
    pub is_equal: bool,
    /// Whether it is about whole components of the graph.
    is_whole: bool,
}

/// Gives all that have one of two labels the lower of them.
fn merge(labels: &mut [usize], [a, b]: [usize; 2]) {
    let (kept, lost) = (labels[a].min(labels[b]), labels[a].max(labels[b]));
    labels.iter_mut().filter(|label| **label == lost).for_each(|label| *label = kept);
}

/// Whether no edge leads out of a part of the graph.
fn is_closed(model: &Model, part: &Subgraph) -> bool {
    model.edges.iter().all(|signature| {
        let inside = signature.ends.iter().filter(|end| part.nodes.contains(end)).count();
        inside == 0 || inside == 2 && (part.via.is_empty() || part.via.contains(&signature.kind))
    })
}

impl<'a> Locality<'a> {
    /// It fails if an aggregate reaches beyond the component of its node.
    pub fn new(model: &'a Model) -> Result<Locality<'a>> {
        let numberings = model.aggregates.iter().filter_map(|aggregate| match &aggregate.gathers {
            Gathered::Component(part) => Some((aggregate.name.as_str(), is_closed(model, part))),
            _ => None,
        });
        let numberings = numberings.sorted().dedup_by(|a, b| a.0 == b.0).collect();
        let mut locality =
            Locality { model, numberings, families: (0..model.nodes.len()).collect() };
        for signature in &model.edges {
            let ends = signature.ends.each_ref().map(|end| locality.type_id(end));
            merge(&mut locality.families, ends);
        }
        locality.check_numberings()?;
        for aggregate in &model.aggregates {
            let (owner, name) = (&aggregate.owner, &aggregate.name);
            ensure!(
                locality.is_tied(&aggregate.query, &[SELF]),
                "the aggregate `{owner}.{name}` looks beyond the component of its node"
            );
        }
        Ok(locality)
    }

    /// The number of a component is not that of its species, so it may only be compared with another.
    fn check_numberings(&self) -> Result<()> {
        let is_numbering = |name: &str| self.numberings.iter().any(|known| known.0 == name);
        for &(name, _) in &self.numberings {
            let mut namesakes = self.model.aggregates.iter().filter(|it| it.name == name);
            ensure!(
                namesakes.all(|it| matches!(it.gathers, Gathered::Component(_)))
                    && self.model.nodes.iter().all(|it| find(&it.attributes, name).is_none()),
                "`{name}` is a component at one type, and something else at another"
            );
        }
        for expr in self.model.expressions().into_iter().filter(|_| !self.numberings.is_empty()) {
            let reads = expr.attributes().filter(|(_, name)| is_numbering(name)).count();
            let compared = expr.parts().into_iter().filter_map(|it| self.comparison(it)).count();
            ensure!(reads == 2 * compared, "`{expr}` reads the number of a component");
        }
        Ok(())
    }

    fn type_id(&self, name: &str) -> usize {
        self.model.nodes.iter().position(|it| it.name == name).expect("the model was checked")
    }

    pub fn comparison<'e>(&self, expr: &'e Expr) -> Option<Comparison<'e>> {
        let ExprKind::Binary(operator @ (Operator::Equal | Operator::NotEqual), pair) = &expr.kind
        else {
            return None;
        };
        let side = |side: &'e Expr| match &side.kind {
            ExprKind::Variable(node, Some(name)) => {
                let (_, is_whole) = self.numberings.iter().find(|known| known.0 == name)?;
                Some((node.as_str(), *is_whole))
            }
            _ => None,
        };
        let ((a, is_whole), (b, _)) = (side(&pair[0])?, side(&pair[1])?);
        Some(Comparison { nodes: [a, b], is_equal: *operator == Operator::Equal, is_whole })
    }

    /// For the `outer` nodes, which count as one, and then for the pattern's own: the first of them
    /// that edges or the guard put in the same component.
    fn ties(&self, pattern: &Pattern, outer: &[&str]) -> Vec<usize> {
        let own = pattern.nodes.iter().map(|node| node.name.as_str());
        let names = outer.iter().copied().chain(own).collect_vec();
        let mut labels =
            (0..names.len()).map(|at| if at < outer.len() { 0 } else { at }).collect_vec();
        let comparisons = pattern.terms().into_iter().filter_map(|term| self.comparison(term));
        let joined = pattern.edges.iter().map(|edge| edge.ends.each_ref().map(String::as_str));
        for ends in joined.chain(comparisons.filter(|it| it.is_equal).map(|it| it.nodes)) {
            if let [Some(a), Some(b)] = ends.map(|end| names.iter().rposition(|name| *name == end))
            {
                merge(&mut labels, [a, b]);
            }
        }
        labels
    }

    /// The places of a pattern's nodes, in sets that are each sure to be in one component.
    pub fn parts(&self, pattern: &Pattern) -> Vec<Vec<usize>> {
        let labels = self.ties(pattern, &[]);
        let members = |&first: &usize| labels.iter().positions(|&it| it == first).collect();
        labels.iter().unique().map(members).collect()
    }

    /// Whether the pattern's own nodes are all in the components of the `outer` ones.
    fn hangs_from(&self, pattern: &Pattern, outer: &[&str]) -> bool {
        let is_rooted = !outer.is_empty() || pattern.nodes.is_empty();
        is_rooted && self.ties(pattern, outer).iter().all(|&label| label == 0)
    }

    /// Whether a query's conditions stay in the components of its match, and of the `outer` nodes.
    pub fn has_tied_conditions(&self, query: &Query, outer: &[&str]) -> bool {
        let own = query.when.nodes.iter().map(|node| node.name.as_str());
        let bound = outer.iter().copied().chain(own).collect_vec();
        query.conditions.iter().all(|condition| self.hangs_from(&condition.pattern, &bound))
    }

    /// Whether a query stays in the components of the `outer` nodes.
    pub fn is_tied(&self, query: &Query, outer: &[&str]) -> bool {
        self.hangs_from(&query.when, outer) && self.has_tied_conditions(query, outer)
    }

    /// Whether each match of a query, with all that it depends on, is in one component.
    pub fn is_connected(&self, query: &Query) -> bool {
        self.parts(&query.when).len() == 1 && self.has_tied_conditions(query, &[])
    }

    /// Whether one species can hold two parts of a pattern, judging by their types.
    pub fn are_related(&self, pattern: &Pattern, parts: [&[usize]; 2]) -> bool {
        let family =
            |part: &[usize]| self.families[self.type_id(&pattern.nodes[part[0]].node_type)];
        family(parts[0]) == family(parts[1])
    }

    /// Whether a match may have two parts of a pattern in one component.
    pub fn may_meet(&self, pattern: &Pattern, parts: [&[usize]; 2]) -> bool {
        let node_type = &pattern.nodes[parts[0][0]].node_type;
        let holds =
            |part: &[usize], name: &str| part.iter().any(|&at| pattern.nodes[at].name == name);
        let separates = |Comparison { nodes: [a, b], is_equal, is_whole }: Comparison| {
            let spans = |a, b| holds(parts[0], a) && holds(parts[1], b);
            !is_equal && is_whole && (spans(a, b) || spans(b, a))
        };
        self.are_related(pattern, parts)
            && self.model.edges.iter().any(|signature| signature.ends.contains(node_type))
            && !pattern.terms().into_iter().filter_map(|term| self.comparison(term)).any(separates)
    }
}

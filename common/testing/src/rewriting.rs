//! The rule language by brute force, to test simulators and projections against. It keeps nothing
//! between events and is meant to be read beside `docs/rules.md`.

use std::collections::BTreeMap;

use cosym_core::expression::{Binding, Expr, Program, Scope, Type, Word};
use cosym_core::rewriting::{INDEX, Literal, Model, Pattern, Query, Rewrite, SELF, Step, find};
use cosym_core::{Names, Topology};
use itertools::Itertools;

/// The id of a node or edge for each name.
pub type Match = BTreeMap<String, usize>;

/// A node: its type and its stored attributes.
pub type Node = (String, BTreeMap<String, Literal>);

/// A graph whose nodes and edges share one range of ids, which are never used twice.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Graph {
    /// The nodes.
    pub nodes: BTreeMap<usize, Node>,
    /// Each edge's kind and ends, and whether it is directed.
    pub edges: BTreeMap<usize, (String, [usize; 2], bool)>,
    /// The next id.
    pub made: usize,
}

/// A graph, and the model that gives it meaning.
#[derive(Clone, Debug)]
pub struct State<'a> {
    /// The model.
    pub model: &'a Model,
    /// The graph.
    pub graph: Graph,
}

struct Values<'a>(&'a State<'a>, &'a Match, Names);

impl Scope for Values<'_> {
    fn variable(&mut self, name: &str, field: Option<&str>) -> Result<Binding, String> {
        let value = match field {
            Some(attribute) => self.0.attribute(self.1[name], attribute),
            None => find(&self.0.model.parameters, name).expect("a parameter").clone(),
        };
        let word = match &value {
            Literal::Bool(value) => Word::from(*value),
            Literal::Int(value) => Word::from(*value),
            Literal::Float(value) => Word::from(*value),
            Literal::Text(text) => return self.text(text),
        };
        Ok(Binding::Constant(word, value.value_type()))
    }

    fn text(&mut self, literal: &str) -> Result<Binding, String> {
        Ok(Binding::Constant(i64::from(self.2.intern(literal)).into(), Type::Text))
    }
}

impl<'a> State<'a> {
    /// The state after the steps of `start`, which must be neither random nor imports.
    pub fn start(model: &'a Model) -> State<'a> {
        let mut state = State { model, graph: Graph::default() };
        for step in &model.start {
            let Step::Rewrite { rewrite, times, pick: None } = step else {
                panic!("not a plain step")
            };
            let mut indices = 0..;
            for found in state.matches(&rewrite.query, &Match::new()) {
                let times = times.as_ref().map_or(1.0, |times| state.number(times, &found).round());
                for index in indices.by_ref().take(times as usize) {
                    let (mut rewrite, value) = (rewrite.clone(), |name: &str, _: Option<&str>| {
                        (name == INDEX).then(|| Expr::int(index))
                    });
                    rewrite.set.iter_mut().for_each(|assignment| {
                        assignment.value = assignment.value.substituted(&value)
                    });
                    state.apply(&rewrite, &found);
                }
            }
        }
        state
    }

    /// The state that a simulator's snapshot shows. Node `i` gets the id `i`.
    pub fn from_snapshot(model: &'a Model, snapshot: &Topology) -> State<'a> {
        let mut graph = Graph { made: snapshot.nodes + snapshot.edges.len(), ..Graph::default() };
        for id in 0..snapshot.nodes {
            let text = |column: &str| snapshot.node_attributes[column].text(id).into_owned();
            let node_type = model.node_type(&text("type")).expect("a type of the model");
            let value = |name: &str, default: &Literal| match default {
                Literal::Bool(_) => Literal::Bool(text(name) == "true"),
                Literal::Int(_) => Literal::Int(text(name).parse().expect("an integer")),
                Literal::Float(_) => Literal::Float(text(name).parse().expect("a float")),
                Literal::Text(_) => Literal::Text(text(name)),
            };
            let attributes =
                node_type.attributes.iter().map(|a| (a.name.clone(), value(&a.name, &a.value)));
            graph.nodes.insert(id, (node_type.name.clone(), attributes.collect()));
        }
        for (row, ends) in snapshot.edges.iter().enumerate() {
            let kind = snapshot.edge_attributes["type"].text(row).into_owned();
            let directed = model.edges.iter().any(|s| s.kind == kind && s.directed);
            graph
                .edges
                .insert(snapshot.nodes + row, (kind, ends.map(|end| end as usize), directed));
        }
        State { model, graph }
    }

    /// A stored attribute, or an aggregate.
    pub fn attribute(&self, node: usize, name: &str) -> Literal {
        let (node_type, attributes) = &self.graph.nodes[&node];
        attributes.get(name).cloned().unwrap_or_else(|| {
            let aggregate = self.model.aggregate(node_type, name).expect("an aggregate");
            Literal::Int(
                self.matches(&aggregate.query, &[(SELF.to_owned(), node)].into()).len() as i64
            )
        })
    }

    fn value(&self, expr: &Expr, found: &Match, wanted: Type) -> Literal {
        let mut scope = Values(self, found, Names::default());
        let program = Program::compile(expr, &mut scope, wanted).expect("it was checked");
        let word = program.constant().expect("arithmetic that has an answer");
        match wanted {
            Type::Bool => Literal::Bool(word.as_bool()),
            Type::Int => Literal::Int(word.as_int()),
            Type::Float => Literal::Float(word.as_float()),
            Type::Text => Literal::Text(scope.2[word.as_int() as u32].to_owned()),
        }
    }

    /// The value of a numeric expression at a match.
    pub fn number(&self, expr: &Expr, found: &Match) -> f64 {
        self.value(expr, found, Type::Float).number().expect("a float")
    }

    /// The matches of `query` that extend `outer`.
    pub fn matches(&self, query: &Query, outer: &Match) -> Vec<Match> {
        let mut all = self.extensions(&query.when, outer);
        all.retain(|found| {
            query
                .conditions
                .iter()
                .all(|c| self.extensions(&c.pattern, found).is_empty() != c.wanted)
        });
        all
    }

    fn extensions(&self, pattern: &Pattern, outer: &Match) -> Vec<Match> {
        let extend = |all: Vec<Match>, name: &String, choices: &dyn Fn(&Match) -> Vec<usize>| {
            let with =
                |found: &Match, id| found.clone().into_iter().chain([(name.clone(), id)]).collect();
            let unused = |found: &Match| {
                choices(found).into_iter().filter(|id| !found.values().contains(id)).collect_vec()
            };
            all.iter()
                .flat_map(|found| unused(found).into_iter().map(|id| with(found, id)))
                .collect_vec()
        };
        let mut all = vec![outer.clone()];
        let mut edges = pattern.edges.iter().collect_vec();
        for bound in 0..=pattern.nodes.len() {
            let unbound = &pattern.nodes[bound..];
            for edge in
                edges.extract_if(.., |edge| !unbound.iter().any(|node| edge.touches(&node.name)))
            {
                all = extend(all, &edge.name, &|found| {
                    let [a, b] = edge.source_and_target().map(|end| found[end]);
                    let fits = |(kind, ends, directed): &(String, [usize; 2], bool)| {
                        (kind, *directed) == (&edge.kind, edge.is_directed())
                            && (*ends == [a, b] || !directed && *ends == [b, a])
                    };
                    self.graph
                        .edges
                        .iter()
                        .filter(|(_, edge)| fits(edge))
                        .map(|(id, _)| *id)
                        .collect()
                });
            }
            if let Some(node) = unbound.first() {
                let of_type = self.graph.nodes.iter().filter(|(_, (t, _))| *t == node.node_type);
                all = extend(all, &node.name, &|_| of_type.clone().map(|(id, _)| *id).collect());
            }
        }
        let holds =
            |guard, found: &Match| self.value(guard, found, Type::Bool) == Literal::Bool(true);
        all.retain(|found| pattern.guard.as_ref().is_none_or(|guard| holds(guard, found)));
        all
    }

    /// Evaluates, creates, assigns and deletes.
    pub fn apply(&mut self, rewrite: &Rewrite, found: &Match) {
        let inner = rewrite
            .each
            .iter()
            .flat_map(|part| self.matches(&part.query, found).into_iter().map(move |m| (part, m)));
        let parts = [(rewrite, found.clone())].into_iter().chain(inner).collect_vec();
        let old = self.clone();
        let mut doomed = Vec::new();
        for (part, before) in parts {
            let after = self.create(&part.create, before.clone());
            for assignment in &part.set {
                let attributes =
                    &mut self.graph.nodes.get_mut(&after[&assignment.node]).expect("a node").1;
                let wanted = attributes[&assignment.attribute].value_type();
                attributes.insert(
                    assignment.attribute.clone(),
                    old.value(&assignment.value, &before, wanted),
                );
            }
            doomed.extend(part.delete.iter().map(|name| after[name]));
        }
        self.graph.nodes.retain(|id, _| !doomed.contains(id));
        self.graph.edges.retain(|id, (_, ends, _)| {
            !doomed.contains(id) && !ends.iter().any(|end| doomed.contains(end))
        });
    }

    fn create(&mut self, pattern: &Pattern, mut found: Match) -> Match {
        let graph = &mut self.graph;
        for node in &pattern.nodes {
            let defaults = self.model.node_type(&node.node_type).expect("a type").attributes.iter();
            graph.nodes.insert(
                graph.made,
                (
                    node.node_type.clone(),
                    defaults.map(|a| (a.name.clone(), a.value.clone())).collect(),
                ),
            );
            found.insert(node.name.clone(), graph.made);
            graph.made += 1;
        }
        for edge in &pattern.edges {
            graph.edges.insert(
                graph.made,
                (
                    edge.kind.clone(),
                    edge.source_and_target().map(|end| found[end]),
                    edge.is_directed(),
                ),
            );
            found.insert(edge.name.clone(), graph.made);
            graph.made += 1;
        }
        found
    }
}

impl Graph {
    /// What remains of it when ids are forgotten, but the order of the nodes is not.
    pub fn without_ids(&self) -> (Vec<&Node>, Vec<(&str, [usize; 2])>) {
        let edges = self.edges.values().map(|(kind, ends, directed)| {
            let [a, b] = ends.map(|end| self.nodes.range(..end).count());
            (kind.as_str(), if *directed { [a, b] } else { [a.min(b), a.max(b)] })
        });
        (self.nodes.values().collect(), edges.sorted().collect())
    }
}

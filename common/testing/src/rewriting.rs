//! The rule language by brute force, to test simulators and projections against. It keeps nothing
//! between events and is meant to be read beside `docs/rules.md`. It makes no random draws.

use std::collections::BTreeMap;

use cosym_core::expression::{Binding, Callee, Expr, Program, Scope, Type, Word};
use cosym_core::rewriting::{
    Census, Connectivity, Function, Gathered, INDEX, Literal, Measure, Model, Named, PI, Pattern,
    Query, Rewrite, SELF, Step, TIME, find,
};
use cosym_core::topology::Column;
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
    /// The attributes of the edges that have any.
    pub edge_attributes: BTreeMap<usize, BTreeMap<String, Literal>>,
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
    /// The time, the parameters that interventions have set, and the names of a `let`.
    pub values: BTreeMap<String, Literal>,
}

struct Values<'a>(&'a State<'a>, &'a Match, Names);

impl Scope for Values<'_> {
    fn variable(&mut self, name: &str, field: Option<&str>) -> Result<Binding, String> {
        let value = match field {
            Some(attribute) => self.0.attribute(self.1[name], attribute),
            None => self.0.named(name),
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

    fn function(&mut self, name: &str, arguments: &[Expr]) -> Result<Option<Callee>, String> {
        Ok(self.0.model.function(name, arguments)?.map(|(function, types, result)| {
            let Function::LookUp(table) = function else { panic!("`{name}` is random") };
            (table as u32, types, result)
        }))
    }
}

/// The attributes in one row of a snapshot's columns.
fn attributes(
    defaults: &[Named<Literal>],
    columns: &BTreeMap<String, Column>,
    row: usize,
) -> BTreeMap<String, Literal> {
    let value = |Named { name, value }: &Named<Literal>| {
        let text = columns[name].text(row).into_owned();
        match value {
            Literal::Bool(_) => Literal::Bool(text == "true"),
            Literal::Int(_) => Literal::Int(text.parse().expect("an integer")),
            Literal::Float(_) => Literal::Float(text.parse().expect("a float")),
            Literal::Text(_) => Literal::Text(text),
        }
    };
    defaults.iter().map(|default| (default.name.clone(), value(default))).collect()
}

impl<'a> State<'a> {
    /// The state after the steps of `start`, which must be neither random nor imports.
    pub fn start(model: &'a Model) -> State<'a> {
        let mut state = State { model, graph: Graph::default(), values: BTreeMap::new() };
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
            let node_type = model.node_type(&snapshot.node_attributes["type"].text(id));
            let node_type = node_type.expect("a type of the model");
            let own = attributes(&node_type.attributes, &snapshot.node_attributes, id);
            graph.nodes.insert(id, (node_type.name.clone(), own));
        }
        for (row, ends) in snapshot.edges.iter().enumerate() {
            let kind = snapshot.edge_attributes["type"].text(row).into_owned();
            let directed = model.edges.iter().any(|s| s.kind == kind && s.directed);
            if let Some(defaults) = find(&model.edge_attributes, &kind) {
                let own = attributes(defaults, &snapshot.edge_attributes, row);
                graph.edge_attributes.insert(snapshot.nodes + row, own);
            }
            graph
                .edges
                .insert(snapshot.nodes + row, (kind, ends.map(|end| end as usize), directed));
        }
        State { model, graph, values: BTreeMap::new() }
    }

    /// A stored attribute of a node or an edge, or an aggregate.
    pub fn attribute(&self, id: usize, name: &str) -> Literal {
        if let Some(attributes) = self.graph.edge_attributes.get(&id) {
            return attributes[name].clone();
        }
        let (node_type, attributes) = &self.graph.nodes[&id];
        attributes.get(name).cloned().unwrap_or_else(|| {
            let aggregate = self.model.aggregate(node_type, name).expect("an aggregate");
            let matches = || self.matches(&aggregate.query, &[(SELF.to_owned(), id)].into());
            let sum = |term| matches().iter().map(|found| self.number(term, found)).sum();
            match &aggregate.gathers {
                Gathered::Count => Literal::Int(matches().len() as i64),
                Gathered::Sum(term, Type::Float) => Literal::Float(sum(term)),
                Gathered::Sum(term, _) => Literal::Int(sum(term) as i64),
                Gathered::Component(of) => {
                    Literal::Int(self.component(id, &of.nodes, &of.via).0[0] as i64)
                }
                Gathered::ComponentSize(of) => {
                    Literal::Int(self.component(id, &of.nodes, &of.via).0.len() as i64)
                }
            }
        })
    }

    /// The nodes of a node's component, in order, and the number of its edges.
    fn component(&self, node: usize, types: &[String], via: &[String]) -> (Vec<usize>, usize) {
        let edges = self.graph.edges.values().filter(|(kind, ends, _)| {
            (via.is_empty() || via.contains(kind))
                && ends.iter().all(|end| types.contains(&self.graph.nodes[end].0))
        });
        let (edges, mut members) = (edges.map(|(_, ends, _)| *ends).collect_vec(), vec![node]);
        loop {
            let touching = edges
                .iter()
                .filter(|ends| ends.iter().any(|end| members.contains(end)))
                .collect_vec();
            let reached = touching
                .iter()
                .flat_map(|ends| **ends)
                .chain([node])
                .sorted()
                .dedup()
                .collect_vec();
            if reached == members {
                return (members, touching.len());
            }
            members = reached;
        }
    }

    fn components(&self, types: &[String], via: &[String]) -> Vec<(Vec<usize>, usize)> {
        let nodes = self.graph.nodes.iter().filter(|(_, (own, _))| types.contains(own));
        nodes.map(|(&node, _)| self.component(node, types, via)).unique().collect()
    }

    /// An observable that depends on the present state alone.
    pub fn observable(&self, measure: &Measure) -> f64 {
        match measure {
            Measure::Matches(query, sum) => {
                let value = |found| sum.as_ref().map_or(1.0, |sum| self.number(sum, found));
                self.matches(query, &Match::new()).iter().map(value).sum()
            }
            Measure::Formula(formula) => self.number(formula, &Match::new()),
            Measure::Census(census) => {
                let all = self.components(&census.of.nodes, &census.of.via);
                all.iter().map(|(members, edges)| self.counts_for(census, members, *edges)).sum()
            }
            Measure::Paths { question, nodes, via } => {
                let sizes = self.components(nodes, via).iter().map(|it| it.0.len()).collect_vec();
                let all: usize = sizes.iter().sum();
                let apart: usize = sizes.iter().map(|size| size * (all - size)).sum();
                match question {
                    Connectivity::Components => sizes.len() as f64,
                    Connectivity::Largest => sizes.into_iter().max().unwrap_or(0) as f64,
                    Connectivity::Disconnected => {
                        apart as f64 / (all * all.saturating_sub(1)).max(1) as f64
                    }
                }
            }
            _ => panic!("it depends on the past"),
        }
    }

    fn counts_for(&self, census: &Census, members: &[usize], edges: usize) -> f64 {
        let inside = census.containing.as_ref().map(|query| {
            let all = self.matches(query, &Match::new());
            all.iter().filter(|found| members.contains(&found[&query.when.nodes[0].name])).count()
        });
        let mut state = self.clone();
        for (name, count) in
            Census::NAMES.into_iter().zip([members.len(), edges, inside.unwrap_or(0)])
        {
            state.values.insert(name.to_owned(), Literal::Int(count as i64));
        }
        let passes = census.filter.as_ref().map_or(inside != Some(0), |filter| {
            state.value(filter, &Match::new(), Some(Type::Bool)) == Literal::Bool(true)
        });
        if passes {
            census.sum.as_ref().map_or(1.0, |sum| state.number(sum, &Match::new()))
        } else {
            0.0
        }
    }

    /// What a plain name stands for.
    fn named(&self, name: &str) -> Literal {
        let derived = || Some(self.value(find(&self.model.derived, name)?, &Match::new(), None));
        let observed = || Some(Literal::Float(self.observable(find(&self.model.observe, name)?)));
        let built_in = || match name {
            PI => Literal::Float(std::f64::consts::PI),
            TIME => Literal::Float(0.0),
            _ => panic!("unknown name `{name}`"),
        };
        (self.values.get(name).cloned().or_else(derived))
            .or_else(|| find(&self.model.parameters, name).cloned())
            .or_else(observed)
            .unwrap_or_else(built_in)
    }

    fn value(&self, expr: &Expr, found: &Match, wanted: Option<Type>) -> Literal {
        let mut scope = Values(self, found, Names::default());
        let program = match wanted {
            Some(wanted) => Program::compile(expr, &mut scope, wanted),
            None => Program::infer(expr, &mut scope),
        };
        let look_up = |table: u32, indices: &[Word]| {
            let table = &self.model.tables[table as usize].value;
            let cell = indices
                .iter()
                .zip(&table.shape)
                .fold(0, |cell, (index, width)| cell * width + index.as_int() as usize);
            let value = table.values[cell];
            Ok(if table.value_type == Type::Int { (value as i64).into() } else { value.into() })
        };
        let program = program.expect("it was checked");
        let word = program
            .eval_with(&|_| Word::default(), &look_up)
            .expect("arithmetic that has an answer");
        match program.result_type() {
            Type::Bool => Literal::Bool(word.as_bool()),
            Type::Int => Literal::Int(word.as_int()),
            Type::Float => Literal::Float(word.as_float()),
            Type::Text => Literal::Text(scope.2[word.as_int() as u32].to_owned()),
        }
    }

    /// The value of a numeric expression at a match.
    pub fn number(&self, expr: &Expr, found: &Match) -> f64 {
        self.value(expr, found, Some(Type::Float)).number().expect("a float")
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
        let holds = |guard, found: &Match| {
            self.value(guard, found, Some(Type::Bool)) == Literal::Bool(true)
        };
        all.retain(|found| pattern.guard.as_ref().is_none_or(|guard| holds(guard, found)));
        all
    }

    /// This state, with the names of a rewrite's `let`.
    fn with_locals(&self, rewrite: &Rewrite, found: &Match) -> State<'a> {
        let mut state = self.clone();
        for local in &rewrite.locals {
            let value = state.value(&local.value, found, None);
            state.values.insert(local.name.clone(), value);
        }
        state
    }

    /// Evaluates, creates, assigns and deletes. Any `probability` must be 0 or 1.
    pub fn apply(&mut self, rewrite: &Rewrite, found: &Match) {
        let old = self.with_locals(rewrite, found);
        let mut parts = vec![(rewrite, found.clone(), old.clone())];
        for part in &rewrite.each {
            for inner in old.matches(&part.query, found) {
                let uses: f64 = part
                    .probability
                    .iter()
                    .chain(&part.times)
                    .map(|it| old.number(it, &inner))
                    .product();
                parts.extend(vec![
                    (part, inner.clone(), old.with_locals(part, &inner));
                    uses.round() as usize
                ]);
            }
        }
        let (mut doomed, mut whole) = (Vec::new(), None);
        for (part, before, old) in parts {
            let seen = whole.clone().into_iter().flatten().chain(before.clone()).collect();
            let after = self.create(&part.create, seen);
            whole.get_or_insert(after.clone());
            for assignment in &part.set {
                let id = after[&assignment.node];
                let of_node = self.graph.nodes.get_mut(&id).map(|node| &mut node.1);
                let attributes =
                    of_node.or(self.graph.edge_attributes.get_mut(&id)).expect("it has attributes");
                let wanted = Some(attributes[&assignment.attribute].value_type());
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
        self.graph.edge_attributes.retain(|id, _| self.graph.edges.contains_key(id));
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
            if let Some(defaults) = find(&self.model.edge_attributes, &edge.kind) {
                let defaults = defaults.iter().map(|it| (it.name.clone(), it.value.clone()));
                graph.edge_attributes.insert(graph.made, defaults.collect());
            }
            found.insert(edge.name.clone(), graph.made);
            graph.made += 1;
        }
        found
    }
}

impl Graph {
    /// What remains of it when ids are forgotten, but the order of the nodes is not.
    pub fn without_ids(&self) -> (Vec<&Node>, Vec<(String, [usize; 2])>) {
        let edges = self.edges.iter().map(|(id, (kind, ends, directed))| {
            let [a, b] = ends.map(|end| self.nodes.range(..end).count());
            (
                format!("{kind} {:?}", self.edge_attributes.get(id)),
                if *directed { [a, b] } else { [a.min(b), a.max(b)] },
            )
        });
        (self.nodes.values().collect(), edges.sorted().collect())
    }
}

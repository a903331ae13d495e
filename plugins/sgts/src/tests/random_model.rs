//! Random models that use every part of the language on small graphs.

use cosym_core::rewriting::Model;
use cosym_core::{Rng, Seed};
use itertools::Itertools;
use rand::RngExt;
use serde_json::{Map, Value, json};

/// The name and type of each node that is bound, and the names of the edges.
#[derive(Clone, Default)]
struct Bound {
    nodes: Vec<(String, &'static str)>,
    edges: Vec<String>,
}

struct Author {
    rng: Rng,
    /// The integer attributes that can be read so far.
    integers: Vec<&'static str>,
    most_nodes: usize,
}

impl Author {
    fn one_of<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.random_range(0..choices.len())].clone()
    }

    fn up_to(&mut self, most: usize) -> usize {
        self.rng.random_range(0..=most)
    }

    fn integer(&mut self, bound: &Bound) -> String {
        if bound.nodes.is_empty() {
            return "k".to_owned();
        }
        format!("{}.{}", self.one_of(&bound.nodes).0, self.one_of(&self.integers.clone()))
    }

    fn term(&mut self, bound: &Bound) -> String {
        let (node, x, y) = (self.one_of(&bound.nodes).0, self.integer(bound), self.integer(bound));
        let other = self.one_of(&bound.nodes).0;
        let (relation, limit) = (self.one_of(&["<", "<=", "==", "!=", ">", ">="]), self.up_to(2));
        self.one_of(&[
            format!("{node}.on"),
            format!("!{node}.on"),
            format!("{node}.mood != \"sad\""),
            format!("{x} {relation} {limit}"),
            format!("{x} {relation} {limit}"),
            format!("{x} {relation} k"),
            format!("{x} {relation} {y}"),
            format!("{x} == {y}"),
            format!("{node}.mood == {other}.mood"),
        ])
    }

    fn edge(&mut self, a: &(String, &str), b: &(String, &str), bound: &mut Bound) -> String {
        let name = format!("e{}", bound.edges.len());
        let arrow = match (a.1, b.1) {
            _ if self.rng.random_bool(0.3) => format!("-[{name}:u]-"),
            ("B", "A") => format!("<-[{name}:d]-"),
            _ => format!("-[{name}:d]->"),
        };
        bound.edges.push(name);
        format!("({}){arrow}({})", a.0, b.0)
    }

    /// Mostly trees, with now and then a loose node, a loop or a cycle.
    fn paths(&mut self, bound: &mut Bound, nodes: usize) -> String {
        let mut paths = Vec::new();
        for _ in 0..nodes {
            let node = (format!("n{}", bound.nodes.len()), self.one_of(&["A", "B"]));
            paths.push(format!("({}:{})", node.0, node.1));
            if !bound.nodes.is_empty() && self.rng.random_bool(0.75) {
                let mut ends = [self.one_of(&bound.nodes), node.clone()];
                ends.rotate_left(self.up_to(1));
                paths.push(self.edge(&ends[0], &ends[1], bound));
            }
            bound.nodes.push(node);
        }
        if !bound.nodes.is_empty() && (nodes == 0 || self.rng.random_bool(0.15)) {
            let (a, b) = (self.one_of(&bound.nodes), self.one_of(&bound.nodes));
            paths.push(self.edge(&a, &b, bound));
        }
        paths.join(", ")
    }

    fn pattern(&mut self, bound: &mut Bound, nodes: usize) -> String {
        let paths = self.paths(bound, nodes);
        let terms = if bound.nodes.is_empty() { 0 } else { self.one_of(&[0, 0, 0, 1, 1, 2]) };
        let guard = (0..terms).map(|_| self.term(bound)).join(" && ");
        if terms == 0 { paths } else { format!("{paths} where {guard}") }
    }

    fn query(&mut self, bound: &mut Bound, nodes: usize) -> Map<String, Value> {
        let mut query = Map::new();
        let when = self.pattern(bound, nodes);
        query.insert("when".into(), if when.is_empty() { Value::Null } else { when.into() });
        for (key, counts) in [("unless", &[0, 0, 0, 1, 1, 2][..]), ("requires", &[0, 0, 0, 0, 1])] {
            let condition = |author: &mut Author| {
                let nodes = author
                    .one_of(&[0, 1, 1, 1, 2])
                    .min(author.most_nodes - 1)
                    .max(bound.nodes.is_empty().into());
                author.pattern(&mut bound.clone(), nodes)
            };
            query.insert(key.into(), (0..self.one_of(counts)).map(|_| condition(self)).collect());
        }
        query
    }

    fn rewrite(&mut self, bound: &mut Bound, nodes: usize) -> Map<String, Value> {
        let mut rewrite = self.query(bound, nodes);
        let mut after = bound.clone();
        if self.rng.random_bool(0.5) {
            let new_nodes = self.up_to(1).max(bound.nodes.is_empty().into());
            rewrite.insert("create".into(), self.paths(&mut after, new_nodes).into());
        }
        let mut set = Map::new();
        for _ in 0..if after.nodes.is_empty() { 0 } else { self.up_to(2) } {
            let term = if bound.nodes.is_empty() { "true".to_owned() } else { self.term(bound) };
            let choices = [
                ("on", term),
                ("x", format!("({} + 1) % 3", self.integer(bound))),
                ("mood", self.one_of(&["\"sad\"", "\"glad\""]).to_owned()),
            ];
            let (attribute, value) = self.one_of(&choices);
            set.insert(format!("{}.{attribute}", self.one_of(&after.nodes).0), value.into());
        }
        rewrite.insert("set".into(), set.into());
        let nodes = bound
            .nodes
            .iter()
            .filter(|_| self.rng.random_bool(0.08))
            .map(|(name, _)| name)
            .collect_vec();
        let doomed =
            nodes.into_iter().chain(bound.edges.iter().filter(|_| self.rng.random_bool(0.3)));
        rewrite.insert("delete".into(), doomed.cloned().collect());
        rewrite
    }

    fn rule(&mut self) -> Value {
        let (mut bound, nodes) =
            (Bound::default(), self.one_of(&[0, 1, 1, 2, 2, 2, 3, 3, 4]).min(self.most_nodes));
        let mut rule = self.rewrite(&mut bound, nodes);
        if self.rng.random_bool(0.15) {
            // Its matches come in no fixed order, so it does only what no order can change.
            let mut inner = bound.clone();
            let when = self.pattern(&mut inner, 1);
            rule.insert("each".into(), json!({ "when": when, "delete": inner.edges.last().unwrap_or(&inner.nodes[nodes].0) }));
        }
        let (x, y) = (self.integer(&bound), self.integer(&bound));
        let delays = [
            "exponential(0.5)".to_owned(),
            "exponential(0.5 * k)".to_owned(),
            format!("exponential((0.3 + {x}) / (1 + {y}))"),
            format!("exponential({x} * {y})"),
            format!("exponential(({x} - 100) * ({y} - 100) / 1e4)"),
            format!("exponential({x} + {y})"),
            format!("uniform(0.1, 1 + {x})"),
            "weibull(2, 1)".to_owned(),
        ];
        rule.insert("delay".into(), self.one_of(&delays).into());
        rule.into()
    }

    fn aggregates(&mut self) -> Value {
        let mut aggregates = Map::new();
        for name in ["g", "h"].into_iter().take(self.up_to(2)) {
            for owner in ["A", "B"] {
                let mut bound =
                    Bound { nodes: vec![("self".to_owned(), owner)], edges: Vec::new() };
                let aggregate = match self.up_to(3).min(self.most_nodes - 1) {
                    3 => self.query(&mut bound, 1).into(),
                    2 => self.pattern(&mut bound, 2).into(),
                    _ => self.pattern(&mut bound, 1).into(),
                };
                aggregates.insert(format!("{owner}.{name}"), aggregate);
            }
            self.integers.push(name);
        }
        aggregates.into()
    }

    fn observable(&mut self) -> Value {
        let (mut bound, nodes) = (Bound::default(), 1 + self.up_to(self.most_nodes - 1));
        let mut query = match self.up_to(1) {
            0 => self.query(&mut bound, nodes),
            _ => Map::from_iter([("when".to_owned(), self.pattern(&mut bound, nodes).into())]),
        };
        if self.rng.random_bool(0.3) {
            let (x, operator, y) =
                (self.integer(&bound), self.one_of(&["*", "+"]), self.integer(&bound));
            query.insert("sum".into(), format!("({x} - 1) {operator} {y}").into());
        }
        query.into()
    }
}

fn start(has_hub: bool) -> Value {
    let mut steps = vec![
        json!({ "times": 3, "create": "(a:A), (b:B)", "set": { "a.x": "index", "b.on": "index > 0" } }),
        json!({ "pick": 4, "when": "(a:A), (b:B)", "create": "(a)-[:d]->(b)" }),
    ];
    for (types, arrow) in
        [("A", "A"), ("B", "B"), ("A", "B")].into_iter().cartesian_product(["-[:u]-", "-[:d]->"])
    {
        steps.push(json!({ "pick": 1, "when": format!("(a:{}), (b:{})", types.0, types.1), "create": format!("(a){arrow}(b)") }));
    }
    steps.push(json!({ "pick": 1, "when": "(a:A)", "create": "(a)-[:u]-(a)-[:d]->(a)" }));
    if has_hub {
        let set = json!({ "a.on": "index % 7 == 0", "a.x": "index % 3" });
        steps.push(json!({ "pick": 1, "times": 25, "when": "(b:B)", "create": "(a:A)-[:d]->(b)", "set": set }));
    }
    steps.into()
}

/// With a hub, patterns are smaller, to keep the recount quick.
pub fn new(seed: Seed, has_hub: bool) -> Model {
    let mut author =
        Author { rng: seed.rng(), integers: vec!["x"], most_nodes: if has_hub { 2 } else { 4 } };
    let attributes = json!({ "on": false, "x": 0, "mood": "glad" });
    let question = author.one_of(&["components", "largest", "disconnected"]);
    let mut model = json!({
        "parameters": { "k": 1 },
        "nodes": { "A": attributes, "B": attributes },
        "edges": { "d": ["A -> A", "A -> B", "B -> B"], "u": ["A -- A", "A -- B", "B -- B"] },
        "aggregates": author.aggregates(),
        "start": start(has_hub),
        "rules": (0..4).map(|number| (format!("r{number}"), author.rule())).collect::<Value>(),
        "observe": (0..3).map(|number| (format!("o{number}"), author.observable())).collect::<Value>(),
        "stop": { "never": "o0 < -1e9" },
    });
    model["observe"][question] = json!({ question: ["A", "B"] });
    Model::from_value(model.clone()).unwrap_or_else(|error| panic!("{error}\n{model:#}"))
}

//! Random models that use every part of the language on small graphs.

use cosym_core::rewriting::Model;
use cosym_core::{Rng, Seed};
use itertools::Itertools;
use rand::RngExt;
use serde_json::{Map, Value, json};

/// The models of the seeds from this one on have all that goes beyond counting matches too.
pub const RICH: u64 = 10_000;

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
    is_rich: bool,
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

    fn is_fancy(&mut self, chance: f64) -> bool {
        self.is_rich && self.rng.random_bool(chance)
    }

    /// An attribute of an edge, if one is bound.
    fn weight(&mut self, bound: &Bound) -> String {
        if bound.edges.is_empty() {
            "twice".to_owned()
        } else {
            format!("{}.w", self.one_of(&bound.edges))
        }
    }

    fn fancy_term(&mut self, bound: &Bound) -> String {
        let (a, b, weight) =
            (self.one_of(&bound.nodes).0, self.one_of(&bound.nodes).0, self.weight(bound));
        self.one_of(&[
            format!("{a}.part == {b}.part"),
            format!("{a}.part != {b}.part"),
            format!("{weight} > 0"),
            format!("mix[{a}.x][{b}.x] > 1"),
            format!("abs({a}.x - {b}.x) <= 0.5"),
            format!("({a}.x - {b}.x) ** 2 + ({a}.size - {b}.size) ** 2 < 2"),
            format!("min(abs({a}.size - {b}.size), 5 - abs({a}.size - {b}.size)) ** 2 <= 1"),
        ])
    }

    /// Two nodes that must be near each other.
    fn near_query(&mut self, bound: &mut Bound) -> Map<String, Value> {
        let other = self.one_of(&["A", "B"]);
        bound.nodes.extend([("n0".to_owned(), "A"), ("n1".to_owned(), other)]);
        let near = "(n0.x - n1.x) ** 2 + (n0.size - n1.size) ** 2 < 4";
        let when = format!("(n0:A), (n1:{other}) where {near} && {}", self.term(bound));
        Map::from_iter([("when".into(), when.into())])
    }

    /// A rule whose first node must be first in some order.
    fn ranked_query(&mut self, bound: &mut Bound) -> Map<String, Value> {
        let (key, relation) = (self.one_of(&["x", "size"]), self.one_of(&["<", ">", "<=", ">="]));
        let (own, rival) =
            self.one_of(&[("true", "true"), ("!n0.on", "!r.on"), ("n0.on", "r.x < 9")]);
        let guard = format!(
            "r.{key} {relation} n0.{key}{}",
            if own == "true" { String::new() } else { format!(" && {rival}") }
        );
        bound.nodes.push(("n0".to_owned(), "A"));
        let (when, unless) = match self.up_to(2) {
            0 => ("(n0:A)", format!("(r:A) where {guard}")),
            1 => ("(n0:A)", format!("(r:A) where {guard} && r.mood == n0.mood")),
            _ => {
                bound.nodes.push(("n1".to_owned(), "B"));
                bound.edges.push("e0".to_owned());
                ("(n0:A)-[e0:d]->(n1:B)", format!("(r:A)-[:d]->(n1) where {guard}"))
            }
        };
        Map::from_iter([
            ("when".into(), format!("{when} where {own}").into()),
            ("unless".into(), unless.into()),
        ])
    }

    fn fancy_delay(&mut self, bound: &Bound) -> String {
        let (x, y, weight) = (self.integer(bound), self.integer(bound), self.weight(bound));
        self.one_of(&[
            format!("exponential((1.1 + sin(pi * time)) * {x})"),
            format!("exponential({x} + wave)"),
            format!("exponential({weight} * {x} + k)"),
            format!("exponential((1 + {x}) / (1 + abs(o1)))"),
            format!("exponential(mix[{x} % 3][{y} % 3] * twice)"),
            format!("exponential({x} + rings + largest)"),
            format!("exponential((({x} - 1) + ({y} + 1)) * (k + {x}))"),
            "fixed(0)".to_owned(),
        ])
    }

    /// Its parts each use a node that the rule makes, and do only what no order can change.
    fn division(&mut self, rule: &mut Map<String, Value>, bound: &Bound) {
        let x = self.integer(bound);
        rule.insert("let".into(), json!({ "n": format!("{x} % 3"), "m": "n + 1" }));
        rule.insert("create".into(), "(new:B)".into());
        rule.insert("set".into(), json!({ "new.x": "m % 3" }));
        let moved = json!({ "when": "(z:A) where z.x == n", "probability": "if z.on { 0 } else { 1 }",
            "create": "(z)-[f:d]->(new)", "set": { "f.w": "m" } });
        rule.insert("each".into(), json!([moved, { "times": "n", "create": "(new)-[:u]-(new)" }]));
    }

    fn term(&mut self, bound: &Bound) -> String {
        if self.is_fancy(0.4) {
            return self.fancy_term(bound);
        }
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
        let mut rewrite = match () {
            _ if self.is_fancy(0.2) => self.ranked_query(bound),
            _ if self.is_fancy(0.15) => self.near_query(bound),
            _ => self.query(bound, nodes),
        };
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
        if !after.edges.is_empty() && self.is_fancy(0.5) {
            set.insert(self.weight(&after), format!("({} + 1) % 3", self.weight(bound)).into());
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
        let nodes = bound.nodes.len();
        if self.is_fancy(0.1) {
            self.division(&mut rule, &bound);
        } else if self.rng.random_bool(0.15) {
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
        let delay =
            if self.is_fancy(0.6) { self.fancy_delay(&bound) } else { self.one_of(&delays) };
        rule.insert("delay".into(), delay.into());
        rule.into()
    }

    fn aggregates(&mut self) -> Value {
        let mut aggregates = Map::new();
        for owner in ["A", "B"].into_iter().filter(|_| self.is_rich) {
            aggregates.insert(format!("{owner}.part"), json!({ "component": ["A", "B"] }));
            aggregates.insert(
                format!("{owner}.size"),
                json!({ "component_size": ["A", "B"], "via": "u" }),
            );
            let mass = json!({ "when": "(self)-[e:u]-(n:B)", "sum": "0.1 * n.x + e.w / 3" });
            aggregates.insert(format!("{owner}.mass"), mass);
        }
        self.integers.extend(self.is_rich.then_some("size"));
        for name in ["g", "h"].into_iter().take(self.up_to(2)) {
            for owner in ["A", "B"] {
                let mut bound =
                    Bound { nodes: vec![("self".to_owned(), owner)], edges: Vec::new() };
                let aggregate = match self.up_to(3).min(self.most_nodes - 1) {
                    _ if self.is_fancy(0.4) => {
                        json!({ "when": self.pattern(&mut bound, 1), "sum": self.integer(&bound) })
                    }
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
    let (most_nodes, is_rich) = (if has_hub { 2 } else { 4 }, seed.0 >= RICH);
    let mut author = Author {
        rng: seed.rng(),
        integers: vec!["x"],
        most_nodes: most_nodes.min(if is_rich { 3 } else { 4 }),
        is_rich,
    };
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
    if is_rich {
        model["parameters"]["twice"] = "2 * k".into();
        model["tables"] = json!({ "mix": [[4, 1, 0], [1, 2, 0.5], [0, 3, 1]] });
        for kind in ["d", "u"] {
            model["edges"][kind] =
                json!({ "joins": model["edges"][kind], "attributes": { "w": 1 } });
        }
        model["observe"]["wave"] = "k * (1 + cos(time))".into();
        model["observe"]["largest"] = json!({ "largest": ["A", "B"] });
        model["observe"]["rings"] = json!({ "components": ["A", "B"], "via": "u", "where": "edges >= size", "sum": "size" });
        model["observe"]["lit"] = json!({ "components": "A", "containing": "(a:A) where a.on" });
        model["interventions"] =
            json!({ "turn": { "every": 0.4, "until": 4, "set": { "k": "(k + 1) % 3" } } });
        model["stop"]["nor"] = format!("{question} < 0 || twice < 0").into();
    }
    Model::from_value(model.clone()).unwrap_or_else(|error| panic!("{error}\n{model:#}"))
}

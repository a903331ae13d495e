//! Steps that add copies of a species.

use std::collections::BTreeMap;

use cosym_core::expression::Expr;
use cosym_core::expression::INDEXED;
use cosym_core::expression::Operator::{Add, Equal, Greater, Multiply, Remainder};
use cosym_core::rewriting::INDEX;
use itertools::Itertools;
use serde_json::Value;

use super::{Encoder, Graph, Labels, OTHER};
use crate::draft::{Pattern, Rewrite};
use crate::formula::{binary, call, shifted};

const NODE: &str = "molecule";

impl Encoder<'_> {
    /// Steps that create the molecules of `graph` so many `times`.
    pub fn seed(&mut self, graph: &Graph, times: &Expr) -> Vec<Value> {
        if graph.check_size().is_err() {
            return self.large_seed(graph, times);
        }
        let mut step = Rewrite::default();
        self.add_changes(graph, &self.labels(graph), &mut step);
        vec![step.with("times", times)]
    }

    /// A species that is too large for one step, such as a lattice, is made molecule by molecule.
    /// These are numbered from 1, and tables say how far each one's number is from its partners'.
    fn large_seed(&mut self, graph: &Graph, times: &Expr) -> Vec<Value> {
        let size = graph.molecules.len();
        let types = graph.molecules.iter().map(|molecule| molecule.molecule_type).unique();
        let attributes: BTreeMap<_, _> = types
            .map(|it| {
                (it, ["seed_number", "seed_partner"].map(|name| self.scratch_attribute(it, name)))
            })
            .collect();
        let number = |node: &str, of: usize| Expr::attribute(node, &attributes[&of][0]);
        let partner = |of: usize| Expr::attribute(NODE, &attributes[&of][1]);
        let is_new = |node: &str, of: usize| binary(number(node, of), Greater, Expr::int(0));
        let labels = Labels { nodes: vec![NODE.to_owned(); size], bonds: Default::default() };
        let (loops, bonds): (Vec<_>, Vec<_>) =
            graph.new_bonds().partition(|[a, b]| a.molecule == b.molecule);
        let mut steps = Vec::new();
        for (at, molecule) in graph.molecules.iter().enumerate() {
            let own = loops.iter().copied().filter(|[end, _]| end.molecule == at).collect_vec();
            let (create, mut set) =
                (self.paths(graph, &labels, &[at], &own), self.assignments(graph, at, NODE));
            let first = binary(Expr::name(INDEX), Multiply, Expr::int(size as i64));
            set.push((number(NODE, molecule.molecule_type), shifted(first, at as i64 + 1)));
            steps.push(Rewrite { create, set, ..Rewrite::default() }.with("times", times));
        }
        // A molecule with several bonds of a kind has one in each of several tables.
        let mut tables = BTreeMap::<_, Vec<Vec<i64>>>::new();
        for [a, b] in bonds {
            let rounds = tables.entry([graph[a].port(), graph[b].port()]).or_default();
            let round =
                rounds.iter().position(|offsets| offsets[a.molecule] == 0).unwrap_or_else(|| {
                    rounds.push(vec![0; size]);
                    rounds.len() - 1
                });
            rounds[round][a.molecule] = (b.molecule - a.molecule) as i64;
        }
        for (ports, rounds) in tables {
            let [from, to] = ports.map(|(class, _)| class.molecule_type);
            let source = Pattern::node(NODE, &self.node_types[from]).provided([is_new(NODE, from)]);
            let mut pair =
                source.clone().provided([binary(partner(from), Equal, number(OTHER, to))]);
            pair.paths.push(format!("({OTHER}:{})", self.node_types[to]));
            let create = vec![format!("({NODE}){}({OTHER})", self.edge("", ports))];
            for offsets in rounds {
                let table = self.draft.names.identifier("seed_offsets");
                self.draft.put("tables", &table, offsets.into());
                let place =
                    binary(shifted(number(NODE, from), -1), Remainder, Expr::int(size as i64));
                let wanted = binary(number(NODE, from), Add, call(&(table + INDEXED), [place]));
                steps.push(
                    Rewrite { set: vec![(partner(from), wanted)], ..source.clone().into() }
                        .to_value(),
                );
                steps.push(Rewrite { create: create.clone(), ..pair.clone().into() }.to_value());
            }
        }
        for &of in attributes.keys() {
            let set = vec![(number(NODE, of), Expr::int(0)), (partner(of), Expr::int(0))];
            let when = Pattern::node(NODE, &self.node_types[of]).provided([is_new(NODE, of)]);
            steps.push(Rewrite { set, ..when.into() }.to_value());
        }
        steps
    }
}

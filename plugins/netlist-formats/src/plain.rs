//! A system as plain gates, for the formats that know no others.

use anyhow::{Result, ensure};
use cosym_core::library::{Behaviour, Component};
use cosym_core::system::{Node, Start};
use cosym_core::{CompressedRows, Names, System};
use foldhash::HashMap;

use crate::gate::{Gate, Operator, truth};
use crate::scaffolding::PORT;

/// The most inputs of a component that has to be written out row by row.
const WIDEST_TABLE: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Input,
    FlipFlop(Start),
    Gate(Gate),
}

/// The system's nodes under their own numbers, and then the gates that its other components need.
pub(crate) struct Plain {
    pub names: Names,
    pub kinds: Vec<Kind>,
    pub fan_in: CompressedRows,
}

impl Plain {
    /// Characters that a name cannot have in the format become underscores.
    pub fn of(system: &System, is_forbidden: fn(char) -> bool) -> Result<Plain> {
        let (name, values) = (&system.library.name, system.library.signal.len());
        ensure!(
            values == 2,
            "this format holds only logic, but the wires of `{name}` have {values} values: use .bench"
        );
        let names = system.names.without(is_forbidden).into_owned();
        let mut plain = Plain { names, kinds: Vec::new(), fan_in: CompressedRows::default() };
        let (mut gates, mut helpers) = (HashMap::default(), Vec::new());
        for (node, inputs) in (0..).zip(system.fan_in.iter()) {
            let kind = match (system.nodes[node as usize], system.component(node)) {
                (kind, Some(component)) => {
                    let classify = || Gate::of(&component.behaviour, inputs.len());
                    let Some(gate) = *gates.entry((kind, inputs.len())).or_insert_with(classify)
                    else {
                        let rows = plain.rows(node, component, inputs, &mut helpers)?;
                        plain.push(Kind::Gate(Operator::Or.gate(false)), rows);
                        continue;
                    };
                    Kind::Gate(gate)
                }
                (Node::FlipFlop, _) => Kind::FlipFlop(system.start(node)),
                _ => Kind::Input,
            };
            plain.push(kind, inputs.iter().copied());
        }
        helpers.into_iter().for_each(|(gate, inputs)| plain.push(Kind::Gate(gate), inputs));
        Ok(plain)
    }

    /// A node for each of `outputs`. One that is repeated, or `taken` for another port, gets a buffer.
    pub fn ports(&mut self, outputs: &[u32], taken: Vec<u32>) -> Vec<u32> {
        let mut uses = vec![0; self.kinds.len()];
        taken.into_iter().for_each(|node| uses[node as usize] = 1);
        let port = |&node: &u32| {
            uses[node as usize] += 1;
            let number = uses[node as usize] - 1;
            if number == 0 {
                return node;
            }
            self.push(Kind::Gate(Gate::BUFFER), [node]);
            self.names.add_unique(&format!("{}{PORT}{number}", &self.names[node]))
        };
        outputs.iter().map(port).collect()
    }

    fn push(&mut self, kind: Kind, inputs: impl IntoIterator<Item = u32>) {
        self.kinds.push(kind);
        self.fan_in.push(inputs);
    }

    /// Adds to `helpers` an AND for each row of a component's table that gives 1.
    fn rows(
        &mut self,
        node: u32,
        component: &Component,
        inputs: &[u32],
        helpers: &mut Vec<(Gate, Vec<u32>)>,
    ) -> Result<Vec<u32>> {
        let Component { name, behaviour, .. } = component;
        ensure!(
            !matches!(behaviour, Behaviour::Stochastic(_)),
            "this format holds only logic, but `{name}` is random: use .bench"
        );
        ensure!(
            inputs.len() <= WIDEST_TABLE,
            "`{name}` is no plain gate, and has over {WIDEST_TABLE} inputs: use .bench"
        );
        let (stem, first) = (self.names[node].to_owned(), helpers.len());
        let mut add = |gate: Gate, inputs: Vec<u32>| {
            helpers.push((gate, inputs));
            self.names.add_unique(&format!("{stem}__{}", helpers.len() - first))
        };
        let inverses: Vec<u32> =
            inputs.iter().map(|&input| add(Gate::BUFFER.inverted(), vec![input])).collect();
        let literals =
            |row: usize| (0..inputs.len()).map(|k| [&inverses, inputs][row >> k & 1][k]).collect();
        let rows = (0..1 << inputs.len()).filter(|&row| truth(behaviour, inputs.len(), row));
        Ok(rows.map(|row| add(Operator::And.gate(false), literals(row))).collect())
    }

    pub fn nodes(&self) -> impl Iterator<Item = (u32, Kind)> + Clone {
        (0..).zip(self.kinds.iter().copied())
    }

    pub fn inputs(&self) -> impl Iterator<Item = u32> + Clone {
        self.nodes().filter(|&(_, kind)| kind == Kind::Input).map(|(node, _)| node)
    }

    pub fn flip_flops(&self) -> impl Iterator<Item = (u32, Start)> + Clone {
        self.nodes().filter_map(|(node, kind)| {
            if let Kind::FlipFlop(start) = kind { Some((node, start)) } else { None }
        })
    }

    pub fn gates(&self) -> impl Iterator<Item = (u32, Gate)> + Clone {
        self.nodes().filter_map(
            |(node, kind)| if let Kind::Gate(gate) = kind { Some((node, gate)) } else { None },
        )
    }
}

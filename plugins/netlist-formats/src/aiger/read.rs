//! Makes gates of an and-inverter graph: an AND of two inverses is a NOR, and other inverses get a
//! NOT. Bad states become outputs, after the others.

use anyhow::Result;
use cosym_core::system::Start;
use cosym_core::{Libraries, Names, Source, System};
use foldhash::{HashMap, HashSet};

use super::scan::{Graph, Row, scan};
use crate::flatten::{Conventions, flatten};
use crate::gate::{Gate, Operator};
use crate::module::{Item, Literal, Module, Net};

/// Gives every variable and output a name of its own: its symbol, or else one like `i0` or `n14`.
#[derive(Default)]
struct Namer {
    names: Names,
    /// The name of each literal that has one.
    of_literal: HashMap<u32, u32>,
}

impl Namer {
    /// Names an output. Gives its name, and whether it needs a gate of its own.
    fn output(&mut self, literal: u32, symbol: &str, ands: &HashSet<u32>) -> (u32, bool) {
        match self.of_literal.get(&literal) {
            Some(&name) if &self.names[name] == symbol => (name, false),
            Some(_) => (self.names.add_unique(symbol), true),
            None => {
                let name = self.names.add_unique(symbol);
                self.of_literal.insert(literal, name);
                (name, !ands.contains(&literal))
            }
        }
    }

    /// The variable of a literal, inverted if the literal is odd.
    fn literal(&self, literal: u32, offset: usize) -> Literal<'_> {
        let net = match literal & !1 {
            0 => Net::Constant(false),
            even => Net::Named(self.names[self.of_literal[&even]].into()),
        };
        Literal::new(net, offset).inverted_if(literal % 2 == 1)
    }
}

fn symbols<'g>(
    graph: &'g Graph<'_>,
    kind: u8,
    rows: &'g [Row],
) -> impl Iterator<Item = (Row, String)> {
    rows.iter().enumerate().map(move |(position, &row)| {
        let given = graph.symbols.get(&(kind, position));
        (
            row,
            given
                .map_or_else(|| format!("{}{position}", char::from(kind)), |name| name.to_string()),
        )
    })
}

pub(super) fn read(source: &Source, libraries: &dyn Libraries) -> Result<System> {
    let text = (!source.bytes().starts_with(b"aig")).then(|| source.text());
    let graph =
        scan(source, text.as_deref().map_or(source.bytes(), str::as_bytes), text.is_none())?;

    let mut namer = Namer::default();
    for (([own, ..], _), symbol) in
        symbols(&graph, b'i', &graph.inputs).chain(symbols(&graph, b'l', &graph.latches))
    {
        namer.of_literal.insert(own, namer.names.add_unique(&symbol));
    }
    let ands = graph.ands.iter().map(|([own, ..], _)| *own).collect();
    let outputs =
        symbols(&graph, b'o', &graph.outputs).chain(symbols(&graph, b'b', &graph.bad_states));
    let outputs: Vec<_> =
        outputs.map(|(row, symbol)| (row, namer.output(row.0[0], &symbol, &ands))).collect();

    // A variable that nothing defines needs a name too, for the error.
    let rows =
        [&graph.ands, &graph.latches, &graph.outputs, &graph.bad_states].into_iter().flatten();
    for even in rows.flat_map(|(literals, _)| literals.map(|it| it & !1)).filter(|&even| even > 0) {
        namer.of_literal.entry(even).or_insert_with(|| namer.names.add_unique(&format!("n{even}")));
    }

    let inputs = graph.inputs.iter().map(|&([own, ..], at)| namer.literal(own, at)).collect();
    let mut module = Module { inputs, ..Module::default() };
    for &([own, next, first], at) in &graph.latches {
        let start = [Start::Zero, Start::One, Start::Unknown][first.min(2) as usize];
        module.add(Item::FlipFlop(start), namer.literal(own, at), [namer.literal(next, at)]);
    }
    for &(literals, at) in &graph.ands {
        let [own, left, right] = literals.map(|literal| namer.literal(literal, at));
        module.add(Item::Gate(Operator::And.gate(false)), own, [left, right]);
    }
    for (([literal, ..], at), (name, needs_gate)) in outputs {
        let output = Literal::named(&namer.names[name], at);
        if needs_gate {
            module.add(Item::Gate(Gate::BUFFER), output.clone(), [namer.literal(literal, at)]);
        }
        module.outputs.push(output);
    }
    flatten(source, libraries, &[], &module, Conventions::default())
}

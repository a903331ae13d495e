//! Makes one component of an expression that a parser has taken apart into gates.

use cosym_cells::TruthTable;

use crate::cover::{WIDEST_LUT, add_table};
use crate::gate::Operator;
use crate::module::{Item, Literal, Module, Net};

/// An expression stays in pieces if it has more operands in all, or is nested deeper.
const MOST_OPERANDS: usize = 1 << 14;
const DEEPEST: usize = 100;

struct Expressions<'m, 'a> {
    module: &'m Module<'a>,
    /// The item that drives each helper.
    drivers: Vec<Option<usize>>,
}

/// Gives each expression of few enough nets one item, and drops the helpers that it no longer needs.
pub(crate) fn merge_expressions(module: &mut Module<'_>) {
    if module.helpers == 0 && !module.literals.iter().any(|literal| literal.is_inverted) {
        return;
    }
    let mut expressions = Expressions { module, drivers: vec![None; module.helpers + 1] };
    let mut needed = Vec::new();
    for item in 0..module.items.len() {
        match expressions.literals(item)[0].net {
            Net::Helper(helper) => expressions.drivers[helper] = Some(item),
            _ => needed.push(item),
        }
    }
    let connected = module.instances.iter().flat_map(|it| &it.connections).flat_map(|it| &it.nets);
    needed.extend(connected.filter_map(|net| expressions.driver(net)));

    // For each item that is kept: its inputs and its table, if it is merged.
    let mut kept = vec![None; module.items.len()];
    while let Some(item) = needed.pop() {
        if kept[item].is_none() {
            let merged = kept[item].insert(expressions.merged(item));
            let inputs = merged.as_ref().map_or(&expressions.literals(item)[1..], |it| &it.0);
            needed.extend(inputs.iter().filter_map(|net| expressions.driver(net)));
        }
    }
    for ((item, literals), kept) in std::mem::take(&mut module.items).into_iter().zip(kept) {
        match kept {
            Some(Some((inputs, table))) => {
                add_table(module, module.literals[literals.start].clone(), &inputs, table)
            }
            Some(None) => module.items.push((item, literals)),
            None => {}
        }
    }
}

impl<'m, 'a> Expressions<'m, 'a> {
    fn literals(&self, item: usize) -> &'m [Literal<'a>] {
        &self.module.literals[self.module.items[item].1.clone()]
    }

    fn driver(&self, literal: &Literal<'_>) -> Option<usize> {
        if let Net::Helper(helper) = literal.net { self.drivers[helper] } else { None }
    }

    fn is_logic(&self, item: usize) -> bool {
        matches!(self.module.items[item].0, Item::Gate(_) | Item::Assignment | Item::Table(_))
    }

    fn part(&self, literal: &Literal<'_>) -> Option<usize> {
        self.driver(literal).filter(|&item| self.is_logic(item))
    }

    /// The nets and the table of an item that is more than one gate.
    fn merged(&self, item: usize) -> Option<(Vec<Literal<'a>>, TruthTable)> {
        let inputs = &self.literals(item)[1..];
        let is_compound = inputs.iter().any(|input| self.part(input).is_some())
            || inputs.iter().any(|input| input.is_inverted != inputs[0].is_inverted);
        (self.is_logic(item) && is_compound).then_some(())?;
        let (mut nets, mut operands) = (Vec::new(), 0);
        self.gather(item, 0, &mut nets, &mut operands)?;
        let table = self.table(item, &nets);
        Some((nets, table))
    }

    fn gather(
        &self,
        item: usize,
        depth: usize,
        nets: &mut Vec<Literal<'a>>,
        operands: &mut usize,
    ) -> Option<()> {
        for input in &self.literals(item)[1..] {
            *operands += 1;
            if let Some(part) = self.part(input) {
                (depth < DEEPEST).then_some(())?;
                self.gather(part, depth + 1, nets, operands)?;
            } else if input.value().is_none() && nets.iter().all(|net| net.net != input.net) {
                nets.push(Literal { is_inverted: false, ..input.clone() });
            }
            (nets.len() <= WIDEST_LUT && *operands <= MOST_OPERANDS).then_some(())?;
        }
        Some(())
    }

    fn table(&self, item: usize, nets: &[Literal<'a>]) -> TruthTable {
        let operand = |input: &Literal<'a>| {
            let table = match (self.part(input), nets.iter().position(|net| net.net == input.net)) {
                (Some(part), _) => self.table(part, nets),
                (None, Some(place)) => TruthTable::variable(nets.len(), place),
                (None, None) => {
                    TruthTable::zeros(nets.len()).inverted_if(input.net == Net::Constant(true))
                }
            };
            table.inverted_if(input.is_inverted)
        };
        let operands: Vec<TruthTable> = self.literals(item)[1..].iter().map(operand).collect();
        let gate = match self.module.items[item].0 {
            Item::Table(number) => {
                let inner = |row| {
                    operands.iter().rev().fold(0, |all, it| all << 1 | usize::from(it.get(row)))
                };
                return TruthTable::from_fn(nets.len(), |row| {
                    self.module.tables[number].get(inner(row))
                });
            }
            Item::Gate(gate) => gate,
            _ => crate::gate::Gate::BUFFER,
        };
        let combine: fn(u64, u64) -> u64 = match gate.operator {
            Operator::And => |a, b| a & b,
            Operator::Or => |a, b| a | b,
            Operator::Xor => |a, b| a ^ b,
        };
        let neutral = TruthTable::zeros(nets.len()).inverted_if(gate.operator == Operator::And);
        operands.iter().fold(neutral, |all, it| all.combined(it, combine)).inverted_if(gate.inverts)
    }
}

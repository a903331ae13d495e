//! Boolean formulas over a gene's regulators, as reduced binary decision diagrams.

mod parser;

use anyhow::Result;
use cosym_core::library::Catalogue;
use cosym_core::solver::Instance;
use cosym_core::{Names, Rng};
use foldhash::HashMap;

use crate::regulation::{Module, Regulation};
pub(crate) use parser::{Mistake, is_in_name};

/// The most regulators of one formula, and the most work on its diagram.
const MOST_VARIABLES: usize = 1000;
const MOST_STEPS: usize = 1 << 25;

/// The most nodes that are made on the way, and the most choices that are remembered.
const MOST_NODES: usize = 1 << 22;
const MOST_REMEMBERED: usize = 1 << 20;

const FALSE: u32 = 0;
const TRUE: u32 = 1;

/// A formula with `!`, `&`, `|`, parentheses, `0`, `1`, and BoolNet's functions that count operands.
pub(crate) struct Rule {
    text: String,
    /// The names in it, in the order of their first use.
    pub variables: Names,
    /// After false and true: a variable, and the nodes for its being off and on. Later variables are
    /// nearer the root, so that a long chain of `&` or `|` grows by one node for each.
    nodes: Vec<[u32; 3]>,
    numbers: HashMap<[u32; 3], u32>,
    choices: HashMap<[u32; 3], u32>,
    steps: usize,
    root: u32,
}

impl Rule {
    pub fn parse(text: &str) -> Result<Rule, Mistake<'_>> {
        let (variables, numbers, choices) = Default::default();
        let nodes = vec![[0, FALSE, FALSE], [0, TRUE, TRUE]];
        let mut rule = Rule {
            text: text.trim().to_owned(),
            variables,
            nodes,
            numbers,
            choices,
            steps: 0,
            root: FALSE,
        };
        rule.root = parser::parse(text, &mut rule)?;
        rule.forget_unused();
        Ok(rule)
    }

    fn is_overworked(&self) -> bool {
        self.steps > MOST_STEPS || self.nodes.len() > MOST_NODES
    }

    /// The diagram of "`holds` for the number of `operands` that are on".
    fn count(&mut self, operands: &[u32], holds: impl Fn(usize) -> bool) -> u32 {
        // Entry `k` is the diagram over the operands so far, given that `k` of the rest are on.
        let mut given: Vec<u32> = (0..=operands.len()).map(|on| u32::from(holds(on))).collect();
        for &operand in operands {
            given = given.windows(2).map(|pair| self.choose([operand, pair[1], pair[0]])).collect();
        }
        given[0]
    }

    fn node(&mut self, node @ [_, off, on]: [u32; 3]) -> u32 {
        if off == on {
            return off;
        }
        *self.numbers.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() as u32 - 1
        })
    }

    /// The diagram of "if the first, then the second, else the third". Past the limit of work it is
    /// meaningless, which the parser reports.
    fn choose(&mut self, operands @ [condition, then, otherwise]: [u32; 3]) -> u32 {
        if condition <= TRUE || then == otherwise || self.is_overworked() {
            return if condition == TRUE { then } else { otherwise };
        } else if let Some(&known) = self.choices.get(&operands) {
            return known;
        }
        let top = operands.map(|node| self.nodes[node as usize][0]).into_iter().fold(0, u32::max);
        let [off, on] = [1, 2].map(|side| {
            let given = |node: u32| {
                if self.nodes[node as usize][0] == top {
                    self.nodes[node as usize][side]
                } else {
                    node
                }
            };
            self.choose(operands.map(given))
        });
        let chosen = self.node([top, off, on]);
        self.steps += 1;
        if self.choices.len() == MOST_REMEMBERED {
            self.choices.clear();
        }
        self.choices.insert(operands, chosen);
        chosen
    }

    /// The decisions that the root depends on, each after its own two.
    fn used(&self) -> Vec<u32> {
        let mut is_used = vec![false; self.root as usize + 1];
        is_used[self.root as usize] = true;
        for node in (2..is_used.len()).rev() {
            if is_used[node] {
                self.nodes[node][1..].iter().for_each(|&below| is_used[below as usize] = true);
            }
        }
        (2..=self.root).filter(|&node| is_used[node as usize]).collect()
    }

    /// Keeps only those, as a model holds all its rules at once.
    fn forget_unused(&mut self) {
        let used = self.used();
        let renumbered =
            |node: u32| used.binary_search(&node).map_or(node, |place| place as u32 + 2);
        let decisions = used.iter().map(|&node| self.nodes[node as usize]);
        let decisions =
            decisions.map(|[variable, off, on]| [variable, renumbered(off), renumbered(on)]);
        self.nodes = self.nodes[..2].iter().copied().chain(decisions).collect();
        self.numbers = self.nodes.iter().copied().zip(0..).skip(2).collect();
        (self.root, self.choices, self.steps) = (renumbered(self.root), HashMap::default(), 0);
    }

    /// For each variable: `+` if the formula only rises with it, `-` if it only falls, `+-` if it does
    /// both and `?` if neither.
    pub fn signs(&mut self) -> Vec<&'static str> {
        let mut effects = vec![0; self.variables.len()];
        for node in 2..=self.root {
            let [variable, off, on] = self.nodes[node as usize];
            let (rises, falls) = (self.choose([off, FALSE, on]), self.choose([on, FALSE, off]));
            effects[variable as usize] |=
                usize::from(rises != FALSE) | usize::from(falls != FALSE) << 1;
        }
        effects.into_iter().map(|effect| ["?", "+", "-", "+-"][effect]).collect()
    }

    /// The regulation in which each variable is a module with one site, on the edge that `edges` has for it.
    pub fn regulation(
        &self,
        edges: impl Iterator<Item = u32>,
        catalogue: &Catalogue,
        rng: &mut Rng,
    ) -> Result<Regulation> {
        let module = |edge| {
            let instance =
                Instance::draw(catalogue, catalogue.require("independent_module")?, &[], rng)?;
            Ok(Module { instance, activators: vec![edge], deactivators: Vec::new() })
        };
        Ok(Regulation {
            modules: edges.map(module).collect::<Result<_>>()?,
            levels: if self.root == FALSE { vec![0.0] } else { vec![0.0, 1.0] },
            decisions: self.nodes[..=self.root as usize].iter().skip(2).copied().collect(),
            formula: Some(self.text.clone()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn diagrams_and_signs_agree_with_truth_tables() {
        type Truth = fn([bool; 3]) -> bool;
        let cases: [(&str, Truth, [&str; 3]); 9] = [
            ("a & !b | c", |[a, b, c]| a && !b || c, ["+", "-", "+"]),
            ("!(a && (b || !c))", |[a, b, c]| !(a && (b || !c)), ["-", "-", "+"]),
            ("a&!b | !a&b | c&0", |[a, b, _]| a != b, ["+-", "+-", "?"]),
            ("all(a, ANY (!b, c))", |[a, b, c]| a && (!b || c), ["+", "-", "+"]),
            ("maj(a, b, c)", |[a, b, c]| if a { b || c } else { b && c }, ["+"; 3]),
            ("maj(a, b | c)", |[a, b, c]| a && (b || c), ["+"; 3]),
            ("sumgt(a, b, 1, c, 1)", |[a, b, c]| a || b || c, ["+"; 3]),
            ("sumlt(a, b, !c, 1 )", |[a, b, c]| !a && !b && c, ["-", "-", "+"]),
            ("sumis(a, b, c, 2)", |[a, b, c]| if a { b != c } else { b && c }, ["+-"; 3]),
        ];
        for (text, truth, signs) in cases {
            let mut rule = Rule::parse(text).unwrap();
            for values in (0..8).map(|row| [1, 2, 4].map(|bit| row & bit != 0)) {
                let mut node = rule.root;
                while let (2.., [variable, off, on]) = (node, rule.nodes[node as usize]) {
                    node = if values[variable as usize] { on } else { off };
                }
                assert_eq!(node == TRUE, truth(values), "{text}");
            }
            assert_eq!(rule.signs(), signs);
        }
    }
}

//! Boolean formulas over a gene's regulators, as reduced binary decision diagrams.

use anyhow::Result;
use cosym_core::library::Catalogue;
use cosym_core::solver::Instance;
use cosym_core::{Names, Rng};
use foldhash::HashMap;

use crate::regulation::{Module, Regulation};

/// The most regulators of one formula, the most work on its diagram, and its deepest nesting.
const MOST_VARIABLES: usize = 1000;
const MOST_STEPS: usize = 1 << 21;
const DEEPEST: usize = 100;

const FALSE: u32 = 0;
const TRUE: u32 = 1;

/// The rest of the text from where a formula goes wrong, and the cause.
pub(crate) type Mistake<'a> = (&'a str, &'static str);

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
    root: u32,
}

pub(crate) fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || "_.-:/'".contains(character)
}

fn skip(rest: &mut &str, symbol: char) -> bool {
    let after = rest.trim_start().strip_prefix(symbol);
    *rest = after.unwrap_or(rest);
    after.is_some()
}

/// Takes a whole number, if that is all that stands before the next `)`.
fn last_number(rest: &mut &str) -> Option<usize> {
    let (digits, after) = rest.split_at(rest.find([',', ')'])?);
    let number = digits.trim().parse().ok().filter(|_| after.starts_with(')'))?;
    *rest = after;
    Some(number)
}

impl Rule {
    pub fn parse(text: &str) -> Result<Rule, Mistake<'_>> {
        let (variables, numbers, choices) = Default::default();
        let nodes = vec![[0, FALSE, FALSE], [0, TRUE, TRUE]];
        let mut rule =
            Rule { text: text.trim().to_owned(), variables, nodes, numbers, choices, root: FALSE };
        let mut rest = text;
        rule.root = rule.chain(&mut rest, '|', 0)?;
        match rest.trim_start() {
            "" => Ok(rule),
            rest => Err((rest, "expected `&`, `|` or the end of the line")),
        }
    }

    /// Operands with `operator` between them.
    fn chain<'a>(
        &mut self,
        rest: &mut &'a str,
        operator: char,
        depth: usize,
    ) -> Result<u32, Mistake<'a>> {
        let mut whole = if operator == '|' { FALSE } else { TRUE };
        loop {
            let operand = if operator == '|' {
                self.chain(rest, '&', depth)?
            } else {
                self.atom(rest, depth)?
            };
            whole = self.choose(if operator == '|' {
                [operand, TRUE, whole]
            } else {
                [operand, whole, FALSE]
            });
            if self.choices.len() > MOST_STEPS {
                return Err((rest, "this formula is too intricate to simulate"));
            } else if !skip(rest, operator) {
                return Ok(whole);
            }
            skip(rest, operator);
        }
    }

    fn atom<'a>(&mut self, rest: &mut &'a str, depth: usize) -> Result<u32, Mistake<'a>> {
        *rest = rest.trim_start();
        if depth > DEEPEST || self.variables.len() > MOST_VARIABLES {
            return Err((rest, "a formula may be 100 levels deep, and have 1,000 regulators"));
        } else if skip(rest, '!') {
            let inner = self.atom(rest, depth + 1)?;
            return Ok(self.choose([inner, FALSE, TRUE]));
        } else if skip(rest, '(') {
            let inner = self.chain(rest, '|', depth + 1)?;
            return if skip(rest, ')') {
                Ok(inner)
            } else {
                Err((rest.trim_start(), "expected `)`"))
            };
        }
        let name;
        (name, *rest) = rest.split_at(rest.find(|c| !is_in_name(c)).unwrap_or(rest.len()));
        if skip(rest, '(') {
            return self.call(name, rest, depth + 1);
        }
        Ok(match &*name.to_lowercase() {
            "" => return Err((rest, "expected a name, `!` or `(`")),
            "0" | "false" => FALSE,
            "1" | "true" => TRUE,
            _ => {
                let variable = self.variables.intern(name);
                self.node([variable, FALSE, TRUE])
            }
        })
    }

    /// The operands of the function `name`, from after its `(`.
    fn call<'a>(
        &mut self,
        name: &'a str,
        rest: &mut &'a str,
        depth: usize,
    ) -> Result<u32, Mistake<'a>> {
        let function = name.to_lowercase();
        let has_bound = match &*function {
            "all" | "any" | "maj" => false,
            "sumgt" | "sumlt" | "sumis" => true,
            _ => return Err((name, "the functions are all, any, maj, sumgt, sumlt and sumis")),
        };
        let mut operands = vec![self.chain(rest, '|', depth)?];
        let mut bound = None;
        while bound.is_none() && skip(rest, ',') {
            if operands.len() > MOST_VARIABLES {
                return Err((rest, "a function may have 1,000 operands"));
            }
            bound = if has_bound { last_number(rest) } else { None };
            if bound.is_none() {
                operands.push(self.chain(rest, '|', depth)?);
            }
        }
        if has_bound && bound.is_none() {
            return Err((
                rest.trim_start(),
                "expected a comma and a whole number, as in `sumgt(A, B, 1)`",
            ));
        } else if !skip(rest, ')') {
            return Err((rest.trim_start(), "expected `,` or `)`"));
        }
        let (count, bound) = (operands.len(), bound.unwrap_or(0));
        Ok(self.count(&operands, |on| match &*function {
            "all" => on == count,
            "any" => on > 0,
            "maj" => 2 * on > count,
            "sumgt" => on > bound,
            "sumlt" => on < bound,
            _ => on == bound,
        }))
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
    /// meaningless, which [`Rule::chain`] reports.
    fn choose(&mut self, operands @ [condition, then, otherwise]: [u32; 3]) -> u32 {
        if condition <= TRUE || then == otherwise || self.choices.len() > MOST_STEPS {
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

    /// For each variable: `+` if the formula only rises with it, `-` if it only falls, `+-` if it does
    /// both and `?` if neither.
    pub fn signs(&mut self) -> Vec<&'static str> {
        let mut effects = vec![0; self.variables.len()];
        for node in self.used() {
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
        let used = self.used();
        let renumbered =
            |node: u32| used.binary_search(&node).map_or(node, |place| place as u32 + 2);
        let decisions = used.iter().map(|&node| self.nodes[node as usize]);
        Ok(Regulation {
            modules: edges.map(module).collect::<Result<_>>()?,
            levels: if self.root == FALSE { vec![0.0] } else { vec![0.0, 1.0] },
            decisions: decisions
                .map(|[variable, off, on]| [variable, renumbered(off), renumbered(on)])
                .collect(),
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

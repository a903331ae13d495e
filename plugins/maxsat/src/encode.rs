//! A diagnosis problem as clauses that must hold, and a price on each component's failure.

use cosym_core::System;
use cosym_core::diagnosis::{Diagnosis, Failure};
use cosym_core::library::Behaviour;
use cosym_core::system::Node;
use cosym_logic::diagnosis::start_value;
use itertools::Itertools;
use smallvec::SmallVec;

use crate::formula::{FALSE, Formula, Literal, TRUE, Wire, constant};
use crate::modes::{Failures, Modes};
use crate::structure::{Moment, Structure};

/// A component that may be faulty.
pub struct Suspect<'a> {
    node: u32,
    failures: &'a Failures,
    /// `ok`, and then each of its faults.
    pub mode: Wire,
    /// Whether its output is observed.
    pub is_seen: bool,
}

pub struct Encoding<'a> {
    pub formula: Formula,
    /// In the order of [`Structure::ranks`].
    pub suspects: Vec<Suspect<'a>>,
    /// The variables up to this one are those of the modes.
    pub last_mode_variable: Literal,
}

/// The mode of each suspect, and what they cost together.
#[derive(Clone)]
pub struct Solution {
    pub modes: Vec<usize>,
    pub cost: u64,
}

impl Suspect<'_> {
    /// The literal that has a price: that it is faulty or, if that is the likelier, that it works.
    pub fn soft_literal(&self) -> Literal {
        if self.failures.cost < 0 { self.mode[0] } else { -self.mode[0] }
    }

    pub fn price(&self) -> u64 {
        self.failures.cost.unsigned_abs()
    }
}

impl<'a> Encoding<'a> {
    pub fn new(system: &System, modes: &'a Modes, structure: &Structure) -> Encoding<'a> {
        let mut formula = Formula::after(TRUE);
        let suspect = |node: u32| {
            let failures = modes.of(node).filter(|_| structure.is_suspect[node as usize])?;
            let is_seen =
                structure.moments.iter().any(|moment| moment.seen[node as usize].is_some());
            Some(Suspect { node, failures, mode: formula.wire(1 + failures.faults.len()), is_seen })
        };
        let mut suspects = (0..system.nodes.len() as u32).filter_map(suspect).collect_vec();
        let ranks = structure.ranks(system);
        suspects.sort_by_key(|suspect| ranks[suspect.node as usize]);
        let last_mode_variable = formula.variables;
        encode_all(system, structure, &suspects, &mut formula);
        Encoding { formula, suspects, last_mode_variable }
    }

    /// The clauses of further observations with the same suspects, on variables after `last_variable`.
    pub fn more(&self, system: &System, structure: &Structure, last_variable: Literal) -> Formula {
        let mut formula = Formula::after(last_variable);
        encode_all(system, structure, &self.suspects, &mut formula);
        formula
    }

    /// Reads off the modes, given which literals are true.
    pub fn solution(&self, is_true: impl Fn(Literal) -> bool) -> Solution {
        let mode = |suspect: &Suspect| suspect.mode.iter().position(|&l| is_true(l)).unwrap_or(0);
        let paid = self.suspects.iter().filter(|suspect| is_true(suspect.soft_literal()));
        Solution {
            modes: self.suspects.iter().map(mode).collect(),
            cost: paid.map(Suspect::price).sum(),
        }
    }

    pub fn diagnosis(&self, solution: &Solution) -> Diagnosis {
        let failure = |(suspect, &mode): (&Suspect, &usize)| {
            Some(Failure {
                node: suspect.node,
                fault: suspect.failures.faults[mode.checked_sub(1)?],
            })
        };
        self.suspects.iter().zip(&solution.modes).filter_map(failure).sorted().collect()
    }

    /// The literals that say that these components have these faults.
    pub fn literals(&self, diagnosis: &[Failure]) -> Vec<Literal> {
        let literal = |suspect: &Suspect| {
            let at = diagnosis.binary_search_by_key(&suspect.node, |failure| failure.node).ok()?;
            let mode = suspect.failures.faults.iter().position(|&it| it == diagnosis[at].fault);
            Some(mode.map_or(FALSE, |mode| suspect.mode[1 + mode]))
        };
        self.suspects.iter().filter_map(literal).collect()
    }

    /// The text of a WCNF file. Comments say which variable is which fault. The form of before 2022
    /// has a `p` line, and a weight above all others in place of `h`.
    pub fn to_wcnf(&self, system: &System, has_p_line: bool) -> String {
        let suspects = self.suspects.iter().sorted_by_key(|suspect| suspect.node);
        let soft = suspects.clone().filter(|suspect| suspect.price() > 0);
        let top = 1 + soft.clone().map(Suspect::price).sum::<u64>();
        let count = self.formula.clauses().count() + soft.clone().count();
        let legend = suspects.flat_map(|&Suspect { node, failures, ref mode, .. }| {
            failures.faults.iter().zip(&mode[1..]).map(move |(&fault, variable)| {
                let (name, mode) = (&system.names[node], Failure { node, fault }.mode(system));
                format!("c fault {variable} {} {}\n", name.escape_debug(), mode.escape_debug())
            })
        });
        let header =
            has_p_line.then(|| format!("p wcnf {} {count} {top}\n", self.formula.variables));
        let mark = if has_p_line { top.to_string() } else { "h".to_owned() };
        let hard = self
            .formula
            .clauses()
            .map(|clause| format!("{mark} {} 0\n", clause.iter().format(" ")));
        let soft =
            soft.map(|suspect| format!("{} {} 0\n", suspect.price(), -suspect.soft_literal()));
        legend.chain(header).chain(hard).chain(soft).collect()
    }
}

/// What the flip-flops hold at a moment.
#[derive(Clone, Copy)]
enum State<'a> {
    Free,
    Reset,
    /// What their inputs had among these wires, a tick earlier.
    After(&'a [Wire]),
}

fn encode_all(system: &System, structure: &Structure, suspects: &[Suspect], formula: &mut Formula) {
    let mut by_node = vec![None; system.nodes.len()];
    suspects.iter().for_each(|suspect| by_node[suspect.node as usize] = Some(suspect));
    let mut wires: Option<Vec<Wire>> = None;
    for moment in &structure.moments {
        let state = match structure.is_sequence {
            true => wires.as_deref().map_or(State::Reset, State::After),
            false => State::Free,
        };
        wires = Some(encode(system, (moment, state), &by_node, formula));
    }
}

/// Adds the wires of one observation, and gives those that matter.
fn encode(
    system: &System,
    (moment, state): (&Moment, State),
    suspects: &[Option<&Suspect>],
    formula: &mut Formula,
) -> Vec<Wire> {
    let values = system.library.signal.len();
    let fixed = |value| constant(values, value);
    let mut wires = vec![Wire::new(); system.nodes.len()];
    for &node in system.order() {
        let at = node as usize;
        let known = moment.known[at].map(fixed);
        if !moment.matters[at] {
            wires[at] = known.unwrap_or_default();
            continue;
        }
        let driven = moment.settled[at].map(fixed).or_else(|| match (system.nodes[at], state) {
            (Node::FlipFlop, State::Reset) => start_value(system, node).map(fixed),
            (Node::FlipFlop, State::After(before)) => {
                Some(before[system.fan_in[node][0] as usize].clone())
            }
            _ => system.component(node).map(|component| {
                let inputs: SmallVec<[_; 8]> =
                    system.fan_in[node].iter().map(|&n| &wires[n as usize]).collect();
                respond(&component.behaviour, values, &inputs, formula)
            }),
        });
        let healthy = driven.or_else(|| known.clone()).unwrap_or_else(|| formula.wire(values));
        let output = match suspects[at] {
            Some(suspect) => fail(suspect, &healthy, formula),
            None => healthy,
        };
        if let Some(value) = moment.seen[at] {
            formula.add(&[output[usize::from(value)]]);
        }
        wires[at] = known.unwrap_or(output);
    }
    wires
}

/// The output of a working component.
fn respond(behaviour: &Behaviour, values: usize, inputs: &[&Wire], formula: &mut Formula) -> Wire {
    match behaviour {
        Behaviour::Function(outputs) => formula.apply(values, outputs, inputs),
        Behaviour::Fold { step, then } => {
            let combine = |so_far, &input| formula.apply(values, step, &[&so_far, input]);
            let combined = inputs[1..].iter().fold(inputs[0].clone(), combine);
            formula.apply(values, then, &[&combined])
        }
        Behaviour::Stochastic(_) => unreachable!("a system with such a component has been refused"),
    }
}

/// The output of a suspect, given what it would output if it worked.
fn fail(Suspect { failures, mode, .. }: &Suspect, healthy: &Wire, formula: &mut Formula) -> Wire {
    if !failures.outputs.is_empty() {
        return formula.apply(healthy.len(), &failures.outputs, &[mode, healthy]);
    }
    let output = formula.wire(healthy.len());
    healthy.iter().zip(&output).for_each(|(&should, &does)| formula.add(&[mode[1], -should, does]));
    output
}

//! Turns a system into its Bayesian network.

use std::sync::Arc;

use anyhow::Result;
use foldhash::HashMap;
use itertools::Itertools;

use super::{BayesNet, Variable};
use crate::diagnosis::fault_count;
use crate::library::{Behaviour, HEALTHY_MODE, Response, Signal};
use crate::system::{FaultModel, Node};
use crate::{Names, System};

/// The name of the faulty mode in the weak fault model.
pub const WEAK_FAULT_MODE: &str = "faulty";

/// An exported table may have this many entries before its component is split. All the tables of wide
/// folds together may have twice that, and some more for each node.
const LARGEST_EXPORTED_TABLE: f64 = (1 << 20) as f64;
const EXPORTED_ENTRIES_PER_NODE: f64 = 128.0;

/// What a network is composed for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// To be written: a fold is split only if its table would be too large.
    Export,
    /// For inference: every wide fold is split into a chain.
    Inference,
    /// As for inference, but an explanation weighs less only for having more faults. Under the weak
    /// model the most probable explanation is then a smallest diagnosis.
    FewestFaults,
}

/// The network of a system.
///
/// Its variables are the wires, numbered as the system's nodes, once for each observation; then the
/// modes; then the links of split folds. State 0 of a mode is `ok`, and the others follow
/// [`crate::system::Netlist::faults_of`].
#[derive(Clone, Debug)]
pub struct Composition {
    /// The network.
    pub network: BayesNet,
    /// The mode variable of each node that can fail.
    pub modes: Vec<Option<u32>>,
    /// How many of the variables are wires or modes.
    pub visible: usize,
}

/// Composes the network for `observations` observations of one system, which share its modes.
///
/// Inputs and the outputs of flip-flops are uniform. A made-up name that a wire has already, such as
/// `x_mode`, gets underscores at its end.
pub fn compose(system: &System, purpose: Purpose, observations: usize) -> Result<Composition> {
    let mut composer = Composer::new(system, purpose, observations);
    let count = system.nodes.len() as u32;
    let modes: Vec<_> = (0..count).map(|node| composer.add_mode(node)).collect();
    let (visible, largest) = (composer.variables.len(), composer.largest_unsplit_table());
    for first_wire in (0..observations as u32).map(|copy| copy * count) {
        for node in system.components() {
            composer.connect(node, first_wire, modes[node as usize], largest);
        }
    }
    let network = BayesNet::new(&system.name, composer.names, composer.variables)?;
    Ok(Composition { network, modes, visible })
}

/// Everything that decides a table, so that components that are alike share one.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Shape<'a> {
    component: Node,
    /// For each input, its place among the parents: one wire may feed several.
    places: Vec<usize>,
    stage: Stage<'a>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Stage<'a> {
    /// One step of a split fold.
    Link,
    /// The output of a component with these faults.
    Output(&'a [u16]),
}

struct Composer<'a> {
    system: &'a System,
    purpose: Purpose,
    signal: Arc<Names>,
    names: Names,
    variables: Vec<Variable>,
    modes: HashMap<&'a [u16], Variable>,
    tables: HashMap<Shape<'a>, Arc<[f64]>>,
}

impl<'a> Composer<'a> {
    fn new(system: &'a System, purpose: Purpose, observations: usize) -> Composer<'a> {
        let signal: Arc<Names> = Arc::new(system.library.signal.iter().collect());
        let table = vec![1.0 / signal.len() as f64; signal.len()].into();
        let free = Variable { states: signal.clone(), parents: Vec::new(), table };
        let mut names = system.nets().clone();
        for (copy, name) in (2..=observations).cartesian_product(system.nets().iter()) {
            names.add_unique(&format!("{name}_seen{copy}"));
        }
        let variables = vec![free; names.len()];
        let (modes, tables) = Default::default();
        Composer { system, purpose, signal, names, variables, modes, tables }
    }

    fn is_weak(&self) -> bool {
        self.system.faults == FaultModel::Weak
    }

    fn add(&mut self, name: &str, variable: Variable) -> u32 {
        self.variables.push(variable);
        self.names.add_unique(name)
    }

    fn add_mode(&mut self, node: u32) -> Option<u32> {
        if fault_count(self.system, node) == 0 {
            return None;
        }
        let faults = self.system.faults_of(node);
        if !self.modes.contains_key(faults) {
            self.modes.insert(faults, self.mode(faults));
        }
        Some(self.add(&format!("{}_mode", &self.system.names[node]), self.modes[faults].clone()))
    }

    fn mode(&self, faults: &[u16]) -> Variable {
        let library = &self.system.library;
        let mut states = Names::from_iter([HEALTHY_MODE]);
        if self.is_weak() {
            states.intern(WEAK_FAULT_MODE);
        } else {
            for &fault in faults {
                states.add_unique(&library.faults[usize::from(fault)].name);
            }
        }
        let healthy = if self.purpose == Purpose::FewestFaults { 0.9 } else { library.healthy };
        let mut table = vec![(1.0 - healthy) / (states.len() - 1) as f64; states.len()];
        table[0] = healthy;
        Variable { states: states.into(), parents: Vec::new(), table: table.into() }
    }

    /// Gives the wire of `node` its parents and its table.
    fn connect(&mut self, node: u32, first_wire: u32, mode: Option<u32>, largest: f64) {
        let mut inputs: Vec<u32> =
            self.system.fan_in[node].iter().map(|n| first_wire + n).collect();
        if self.entries_of_wide_fold(node).is_some_and(|entries| entries > largest) {
            let last = inputs.len() - 1;
            let mut so_far = inputs[0];
            for (step, &input) in (1..).zip(&inputs[1..last]) {
                let link = self.variable(node, &[so_far, input], Stage::Link);
                so_far = self.add(&format!("{}_part{step}", &self.names[first_wire + node]), link);
            }
            inputs = vec![so_far, inputs[last]];
        }
        let mut wire = self.variable(node, &inputs, Stage::Output(self.system.faults_of(node)));
        wire.parents.extend(mode);
        self.variables[(first_wire + node) as usize] = wire;
    }

    /// The size of a node's whole table, if it can be split. Only an export counts its modes.
    fn entries_of_wide_fold(&self, node: u32) -> Option<f64> {
        let inputs = self.system.fan_in[node].len();
        let is_fold = matches!(self.system.component(node)?.behaviour, Behaviour::Fold { .. });
        let modes = if self.is_weak() { 2 } else { 1 + self.system.faults_of(node).len() };
        let modes = if self.purpose == Purpose::Export { modes as f64 } else { 1.0 };
        (is_fold && inputs > 2)
            .then(|| modes * (self.signal.len() as f64).powf(inputs as f64 + 1.0))
    }

    fn largest_unsplit_table(&self) -> f64 {
        if self.purpose != Purpose::Export {
            return 16.0;
        }
        let sizes = self.system.components().filter_map(|node| self.entries_of_wide_fold(node));
        let (sizes, nodes) = (sizes.collect_vec(), self.system.nodes.len() as f64);
        let room = 2.0 * LARGEST_EXPORTED_TABLE + EXPORTED_ENTRIES_PER_NODE * nodes;
        let fits = |most: &f64| sizes.iter().filter(|&size| size <= most).sum::<f64>() <= room;
        (0..)
            .map(|halvings| LARGEST_EXPORTED_TABLE / 2_f64.powi(halvings))
            .find(fits)
            .unwrap_or(0.0)
    }

    fn variable(&mut self, node: u32, inputs: &[u32], stage: Stage<'a>) -> Variable {
        let mut parents = Vec::with_capacity(inputs.len() + 1);
        let place = |input: &u32| {
            parents.iter().position(|parent| parent == input).unwrap_or_else(|| {
                parents.push(*input);
                parents.len() - 1
            })
        };
        let places = inputs.iter().map(place).collect();
        let shape = Shape { component: self.system.nodes[node as usize], places, stage };
        let table = self.tables.get(&shape).cloned().unwrap_or_else(|| {
            let table = self.table(node, &shape, parents.len());
            self.tables.entry(shape).or_insert(table).clone()
        });
        Variable { states: self.signal.clone(), parents, table }
    }

    fn table(&self, node: u32, shape: &Shape, parents: usize) -> Arc<[f64]> {
        let values = self.signal.len();
        let behaviour =
            &self.system.component(node).expect("only components have tables").behaviour;
        let mut table = Vec::new();
        let mut healthy = vec![0.0; values];
        for row in 0..values.pow(parents as u32) {
            let value = |place: usize| row / values.pow((parents - 1 - place) as u32) % values;
            let response = match (&shape.stage, behaviour) {
                (Stage::Link, Behaviour::Fold { step, .. }) => Response::Certain(
                    step[value(shape.places[0]) * values + value(shape.places[1])],
                ),
                _ => behaviour.respond(values, shape.places.iter().map(|&p| value(p) as Signal)),
            };
            match response {
                Response::Random(row) => healthy.copy_from_slice(row),
                Response::Certain(output) => {
                    healthy.fill(0.0);
                    healthy[usize::from(output)] = 1.0;
                }
            }
            let start = table.len();
            table.extend(&healthy);
            if let (Stage::Output(faults), false) = (&shape.stage, self.system.is_auxiliary(node)) {
                self.add_faulty_rows(&mut table, &healthy, faults);
            }
            if self.purpose == Purpose::FewestFaults {
                table[start..].iter_mut().for_each(|p| *p = f64::from(*p > 0.0));
            }
        }
        table.into()
    }

    fn add_faulty_rows(&self, table: &mut Vec<f64>, healthy: &[f64], faults: &[u16]) {
        let values = healthy.len();
        if self.is_weak() {
            return table.resize(table.len() + values, 1.0 / values as f64);
        }
        for &fault in faults {
            let start = table.len();
            table.resize(start + values, 0.0);
            for (p, &output) in
                healthy.iter().zip(&self.system.library.faults[usize::from(fault)].output)
            {
                table[start + usize::from(output)] += p;
            }
        }
    }
}

//! Random networks and systems, and answers by brute force, for the tests of backends.

use std::sync::Arc;

use cosym_core::bayes::{Answer, BayesNet, Explanation, Marginal, Query, Variable};
use cosym_core::library::{Behaviour, Component, Fault, Signal};
use cosym_core::system::{FaultModel, Netlist, Node};
use cosym_core::{CompressedRows, Library, Rng, Seed, System};
use itertools::Itertools;
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

/// A network from each variable's parents and table. Variables are `v0`, `v1`, and states `s0`, `s1`.
pub fn network(families: impl IntoIterator<Item = (Vec<u32>, Vec<f64>)>) -> BayesNet {
    let mut variables: Vec<Variable> = Vec::new();
    for (parents, table) in families {
        let rows: usize =
            parents.iter().map(|&parent| variables[parent as usize].states.len()).product();
        let states = Arc::new((0..table.len() / rows).map(|state| format!("s{state}")).collect());
        variables.push(Variable { states, parents, table: table.into() });
    }
    let names = (0..variables.len()).map(|variable| format!("v{variable}")).collect();
    BayesNet::new("test", names, variables).expect("a sound network")
}

fn random_rows(rows: usize, width: usize, zeros: f64, rng: &mut Rng) -> Vec<f64> {
    let row = |_| {
        let mut row = (0..width)
            .map(|_| if rng.random_bool(zeros) { 0.0 } else { rng.random() })
            .collect_vec();
        row[rng.random_range(0..width)] += 0.1;
        let sum: f64 = row.iter().sum();
        row.into_iter().map(move |p| p / sum)
    };
    (0..rows).flat_map(row).collect()
}

/// A network of `count` variables with one to four states, up to `most_parents`, and some zeros.
pub fn random_network(count: usize, most_parents: usize, seed: Seed) -> BayesNet {
    let rng = &mut seed.rng();
    let zeros = *[0.0, 0.2, 0.7].choose(rng).expect("choices");
    let sizes =
        (0..count).map(|_| *[1, 2, 2, 2, 3, 3, 4].choose(rng).expect("choices")).collect_vec();
    network((0..count).map(|variable| {
        let mut parents = (0..variable as u32).collect_vec();
        parents.shuffle(rng);
        parents.truncate(rng.random_range(0..=most_parents));
        let rows = parents.iter().map(|&parent| sizes[parent as usize]).product();
        (parents, random_rows(rows, sizes[variable], zeros, rng))
    }))
}

/// A query with random evidence, which may be impossible, and random targets.
pub fn random_query(network: &BayesNet, seed: Seed) -> Query {
    let rng = &mut seed.rng();
    let mut query = Query { mpe: rng.random(), ..Query::default() };
    for variable in 0..network.names().len() as u32 {
        if rng.random_bool(0.25) {
            query.evidence.push([variable, rng.random_range(0..network.states(variable) as u32)]);
        }
        query.targets.extend(rng.random_bool(0.6).then_some(variable));
    }
    query
}

/// The answer from a sum over every joint state; `None` if the evidence is impossible.
pub fn enumerate(network: &BayesNet, query: &Query) -> Option<Answer> {
    let mut choices = network.variables().iter().map(|v| 0..v.states.len() as u32).collect_vec();
    query
        .evidence
        .iter()
        .for_each(|&[variable, state]| choices[variable as usize] = state..state + 1);
    let mut sums =
        query.targets.iter().map(|&target| vec![0.0; network.states(target)]).collect_vec();
    let (mut total, mut best) = (0.0, (0.0, Vec::new()));
    for states in choices.into_iter().multi_cartesian_product() {
        let joint: f64 =
            (0..).zip(&states).map(|(v, &s)| network.row(v, &states)[s as usize]).product();
        total += joint;
        for (sums, &target) in sums.iter_mut().zip(&query.targets) {
            sums[states[target as usize] as usize] += joint;
        }
        if joint > best.0 {
            best = (joint, states);
        }
    }
    let marginal = |sums: Vec<f64>| Marginal {
        probabilities: sums.iter().map(|sum| sum / total).collect(),
        standard_errors: Vec::new(),
    };
    (total > 0.0).then(|| Answer {
        log10_probability_of_evidence: f64::log10(total),
        marginals: sums.into_iter().map(marginal).collect(),
        mpe: query.mpe.then(|| Explanation { states: best.1, log10_joint: f64::log10(best.0) }),
        ..Answer::default()
    })
}

/// The largest difference between the numbers of two answers to one query.
pub fn distance(a: &Answer, b: &Answer) -> f64 {
    let numbers = |answer: &Answer| {
        let marginals = answer.marginals.iter().flat_map(|marginal| marginal.probabilities.clone());
        let joint = answer.mpe.iter().map(|mpe| mpe.log10_joint);
        marginals.chain(joint).chain([answer.log10_probability_of_evidence]).collect_vec()
    };
    let differences = numbers(a).into_iter().zip_eq(numbers(b)).map(|(a, b)| (a - b).abs());
    differences.max_by(f64::total_cmp).unwrap_or(0.0)
}

/// A library of random functions, folds and faults, on two or three values.
pub fn random_library(is_stochastic: bool, seed: Seed) -> Library {
    let rng = &mut seed.rng();
    let values: usize = rng.random_range(2..=3);
    let outputs =
        |count, rng: &mut Rng| (0..count).map(|_| rng.random_range(0..values) as Signal).collect();
    let component = |kind: usize| {
        let inputs = 1 + kind % 3;
        let rows = values.pow(inputs as u32);
        let behaviour = match kind {
            0 if is_stochastic => Behaviour::Stochastic(random_rows(rows, values, 0.3, rng)),
            0..3 => Behaviour::Function(outputs(rows, rng)),
            _ => {
                Behaviour::Fold { step: outputs(values * values, rng), then: outputs(values, rng) }
            }
        };
        let max_inputs = (kind < 3).then_some(inputs);
        let faults = (0..3).filter(|_| rng.random_bool(0.7)).collect();
        Component {
            name: format!("C{kind}"),
            min_inputs: inputs,
            max_inputs,
            behaviour,
            weight: 1.0,
            faults,
        }
    };
    let components = (0..5).map(component).collect();
    let faults =
        (0..3).map(|n| Fault { name: format!("f{n}"), output: outputs(values, rng) }).collect();
    let signal = (0..values).map(|value| format!("level{value}")).collect();
    let healthy = *[0.99, 0.9, 0.6, 0.3].choose(rng).expect("choices");
    Library { name: "random".to_owned(), signal, healthy, components, faults, ..Library::default() }
}

/// A system of two inputs, a flip-flop and `components` components, under a random fault model.
pub fn random_system(library: Arc<Library>, components: usize, seed: Seed) -> System {
    let rng = &mut seed.rng();
    let count = 3 + components as u32;
    let mut nodes = vec![Node::Input, Node::Input, Node::FlipFlop];
    let mut fan_in: CompressedRows =
        [vec![], vec![], vec![rng.random_range(0..count)]].into_iter().collect();
    for node in 3..count {
        let kind = rng.random_range(0..library.components.len());
        let Component { min_inputs, max_inputs, .. } = library.components[kind];
        nodes.push(Node::Component(kind as u16));
        let inputs = rng.random_range(min_inputs..=max_inputs.unwrap_or(5));
        fan_in.push((0..inputs).map(|_| rng.random_range(0..node)));
    }
    let outputs = (3..count).filter(|&node| node + 1 == count || rng.random_bool(0.4)).collect();
    let names = (0..count).map(|node| format!("w{node}")).collect();
    let (name, faults, starts) = ("random".to_owned(), FaultModel::All, Default::default());
    let netlist =
        Netlist { name, library, names, nodes, fan_in, outputs, faults, starts, mapping: None };
    let system = System::try_from(netlist).expect("a sound system");
    match rng.random_range(0..3) {
        0 => system.with_weak_faults(),
        1 => system.with_one_fault_each(seed),
        _ => system,
    }
}

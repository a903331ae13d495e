//! The measures of a circuit's logic, and how near twins come to them.

use std::collections::BTreeMap;

use cosym_core::Seed;
use cosym_testing::shared;
use rand::RngExt;
use serde_json::Value;

use crate::common::{Folder, number};

/// The twins of `result` have at most so much less `coverage` than their original.
#[track_caller]
pub fn assert_as_testable(result: &Value, coverage: f64) {
    let both = |metric: &str| [&result["original"], &result["mean"]].map(|of| number(&of[metric]));
    let [real, twin] = both("fault_coverage");
    assert!(twin >= real - coverage, "{result}");
    for (metric, share) in [("observability", 0.2), ("active_flip_flops", 0.25)] {
        let [real, twin] = both(metric);
        assert!((twin - real).abs() <= share * real, "{metric}: {result}");
    }
}

#[test]
fn coverage_and_observability_are_those_of_trying_every_fault_on_every_vector() {
    const INPUTS: usize = 5;
    const NODES: usize = 40;
    const OUTPUTS: [usize; 4] = [20, 37, 38, 39];
    const KINDS: [&str; 4] = ["AND", "NOR", "XOR", "NAND"];
    let folder = Folder::new();
    for seed in 0..5 {
        let mut rng = Seed(seed).rng();
        let gate = |node: usize| {
            (
                rng.random_range(0..4),
                [(); 2].map(|()| rng.random_range(node.saturating_sub(7)..node)),
            )
        };
        let gates: Vec<(usize, [usize; 2])> = (INPUTS..NODES).map(gate).collect();
        let run = |vector: usize, flipped: usize| {
            let mut values: Vec<bool> = (0..INPUTS).map(|bit| vector >> bit & 1 == 1).collect();
            for &(kind, inputs) in &gates {
                let [a, b] = inputs.map(|input| values[input]);
                values.push([a & b, !(a | b), a ^ b, !(a & b)][kind] ^ (values.len() == flipped));
            }
            values
        };
        let (mut detected, mut observed) = (0, 0);
        for gate in INPUTS..NODES {
            let runs = (0..1 << INPUTS).map(|vector| (run(vector, NODES), run(vector, gate)));
            let seen = runs.filter(|(good, bad)| OUTPUTS.iter().any(|&it| good[it] != bad[it]));
            let values: Vec<bool> = seen.map(|(good, _)| good[gate]).collect();
            detected += [false, true].iter().filter(|value| values.contains(value)).count();
            observed += values.len();
        }

        let ports = (0..INPUTS)
            .map(|it| format!("INPUT(n{it})\n"))
            .chain(OUTPUTS.map(|it| format!("OUTPUT(n{it})\n")));
        let lines = (INPUTS..)
            .zip(&gates)
            .map(|(it, (kind, [a, b]))| format!("n{it} = {}(n{a}, n{b})\n", KINDS[*kind]));
        let measured =
            folder.write("a.bench", ports.chain(lines).collect::<String>()).json("stats a.bench");
        let (coverage, count) = (number(&measured["fault_coverage"]), gates.len() as f64);
        assert!(
            (coverage - detected as f64 / (2.0 * count)).abs() < 1e-9,
            "seed {seed}: {measured}"
        );
        let observability = observed as f64 / count / f64::from(1 << INPUTS);
        assert!((number(&measured["observability"]) - observability).abs() < 0.02, "seed {seed}");
    }
}

#[test]
fn a_flip_flop_that_has_settled_is_not_active() {
    // `sticky` rises once and stays, `toggle` never rests, and `never` is constant.
    let text = "INPUT(a)\nOUTPUT(never)\nsticky = DFF(set)\nset = OR(sticky, a)
toggle = DFF(back)\nback = NOT(toggle)\nnever = AND(toggle, back)\n";
    let measured = Folder::new().write("a.bench", text).json("stats a.bench");
    assert_eq!(["active_flip_flops", "constant_outputs"].map(|it| number(&measured[it])), [1.0; 2]);
}

#[test]
fn work_is_counted_on_request_and_tells_a_multiplier_from_an_alu() {
    let folder = Folder::new();
    assert!(folder.json("stats example:circuits/alu.bench").get("work_of_maxsat").is_none());
    let [alu, multiplier] = ["alu", "multiplier"].map(|name| {
        let command = format!("stats example:circuits/{name}.bench --metrics work_of_maxsat");
        number(&folder.json(&command)["work_of_maxsat"])
    });
    assert!(alu > 2.0 && multiplier > alu + 0.5, "{alu} {multiplier}");
}

#[test]
fn every_gate_and_flip_flop_of_a_twin_leads_to_an_output() {
    let Some(data) = shared("data/circuits") else { return };
    let folder = Folder::new();
    let uart = data.join("synthesised/uart.lut6.blif");
    for (file, scale) in [(data.join("itc99/b12.bench"), 1), (uart.clone(), 1), (uart, 3)] {
        let flags = format!("--count 1 --scale {scale} --format bench");
        let result = folder.json(&format!("twin {} {flags}", folder.bring(file)));
        let text = folder.read(result["files"][0].as_str().unwrap());
        let within = |line| str::split(line, ['(', ')']).nth(1).unwrap_or_default();
        let gates = text.lines().filter_map(|line| line.split_once(" = "));
        let mut unseen: BTreeMap<&str, &str> = gates.map(|(net, it)| (net, within(it))).collect();
        let outputs = text.lines().filter(|line| line.starts_with("OUTPUT"));
        let mut open: Vec<&str> = outputs.map(within).collect();
        while let Some(net) = open.pop() {
            open.extend(unseen.remove(net).into_iter().flat_map(|inputs| inputs.split(", ")));
        }
        unseen.retain(|_, inputs| !inputs.is_empty());
        assert!(unseen.is_empty(), "{unseen:?}");
    }
}

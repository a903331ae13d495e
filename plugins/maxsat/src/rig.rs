//! Simulates a system with some faults on all the observations at once, and counts the wrong wires.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cosym_core::diagnosis::Observation;
use cosym_core::library::{Behaviour, Signal};
use cosym_core::{CompressedRows, Rng, Seed, System};
use cosym_logic::Wave;

pub struct Rig<'a> {
    system: &'a System,
    /// Each of the library's faults, as a function of the healthy output.
    distortions: Vec<Behaviour>,
    /// For each node, the places in the system's order of the components that it feeds.
    fed: CompressedRows,
    /// For each node, the observations that have it, with its value there.
    seen: Vec<Vec<(usize, Signal)>>,
    faults: Vec<Option<u16>>,
    waves: Vec<Wave>,
    /// The waves from before the latest change.
    former: Vec<(u32, Wave)>,
    queue: BinaryHeap<Reverse<u32>>,
    /// Never drawn from, as the components are deterministic.
    rng: Rng,
    /// For each observation, how many of the values seen are not as simulated.
    pub wrong: Vec<u32>,
    /// How often a component has been evaluated.
    pub work: u64,
}

/// What [`Rig::wrong`] would be with one wire changed. A list for each step from 0 by which its value
/// could be raised, going round: observations do not bear on each other, so that covers any change.
pub type Outcomes = Vec<Vec<u32>>;

impl<'a> Rig<'a> {
    /// Without faults, on at most [`Wave::VECTORS`] observations. An unseen input gets the first value.
    pub fn new(system: &'a System, observations: &[Observation]) -> Rig<'a> {
        let (count, values) = (system.nodes.len(), system.library.signal.len());
        let mut seen = vec![Vec::new(); count];
        for (number, observation) in observations.iter().enumerate() {
            observation
                .0
                .iter()
                .for_each(|&(node, value)| seen[node as usize].push((number, value)));
        }
        let given = |seen: &Vec<(usize, Signal)>| {
            let mut given = vec![0; observations.len()];
            seen.iter().for_each(|&(number, value)| given[number] = value);
            // The spare vectors repeat the others, so that they never spread a change further.
            Wave::from_fn(values, |vector| given[vector % given.len()])
        };
        let blank = given(&Vec::new());
        let wires = (0..).zip(system.order()).flat_map(|(place, &node)| {
            system.parents(node).iter().map(move |&input| [input, place])
        });
        let faults = system.library.faults.iter();
        let mut rig = Rig {
            system,
            distortions: faults.map(|fault| Behaviour::Function(fault.output.clone())).collect(),
            fed: CompressedRows::group(count, wires),
            faults: vec![None; count],
            waves: seen
                .iter()
                .map(|it| if it.is_empty() { blank.clone() } else { given(it) })
                .collect(),
            seen,
            former: Vec::new(),
            queue: BinaryHeap::new(),
            rng: Seed(0).rng(),
            wrong: vec![0; observations.len()],
            work: 0,
        };
        // Every wire starts as it was seen, so none is wrong yet.
        rig.queue.extend((0..count as u32).map(Reverse));
        rig.settle();
        rig
    }

    pub fn fault(&self, node: u32) -> Option<u16> {
        self.faults[node as usize]
    }

    /// Whether some value seen at `node` is not as simulated.
    pub fn is_wrong(&self, node: u32) -> bool {
        let wave = &self.waves[node as usize];
        self.seen[node as usize].iter().any(|&(number, value)| wave.value(number) != value)
    }

    /// Gives `node` this fault, or none.
    pub fn set(&mut self, node: u32, fault: Option<u16>) {
        self.faults[node as usize] = fault;
        let wave = self.response(node, fault);
        self.replace(node, wave);
        self.settle();
    }

    /// What [`Rig::wrong`] would be if `node`, which has these `outcomes`, had this fault.
    pub fn wrong_with(&mut self, node: u32, fault: Option<u16>, outcomes: &Outcomes) -> Vec<u32> {
        let (wave, now) = (self.response(node, fault), &self.waves[node as usize]);
        let wrong = |number: usize| {
            let step =
                usize::from(wave.value(number)) + outcomes.len() - usize::from(now.value(number));
            outcomes[if step < outcomes.len() { step } else { step - outcomes.len() }][number]
        };
        (0..self.wrong.len()).map(wrong).collect()
    }

    /// A wire that feeds just one component needs no simulation, if that one's outcomes are `known`.
    pub fn outcomes(&mut self, node: u32, known: &[Outcomes]) -> Outcomes {
        let (values, at) = (self.system.library.signal.len(), node as usize);
        let next = match self.fed[node] {
            [place] if self.seen[at].is_empty() => Some(self.system.order()[place as usize]),
            _ => None,
        };
        let mut outcomes = vec![self.wrong.clone()];
        for step in 1..values {
            let raise = (0..values).map(|value| ((value + step) % values) as Signal).collect();
            let own = [&self.waves[at]].into_iter();
            let raised = Wave::response(&Behaviour::Function(raise), values, own, &mut self.rng);
            if let Some(next) = next.filter(|&next| !known[next as usize].is_empty()) {
                let own = std::mem::replace(&mut self.waves[at], raised);
                outcomes.push(self.wrong_with(next, self.fault(next), &known[next as usize]));
                self.waves[at] = own;
            } else {
                self.former.clear();
                self.replace(node, raised);
                self.settle();
                self.former.drain(..).for_each(|(node, wave)| self.waves[node as usize] = wave);
                outcomes.push(std::mem::replace(&mut self.wrong, outcomes[0].clone()));
            }
        }
        outcomes
    }

    fn settle(&mut self) {
        let mut latest = None;
        while let Some(Reverse(place)) = self.queue.pop() {
            if latest.replace(place) != Some(place) {
                let node = self.system.order()[place as usize];
                let wave = self.response(node, self.fault(node));
                self.replace(node, wave);
            }
        }
    }

    fn replace(&mut self, node: u32, wave: Wave) {
        let now = &mut self.waves[node as usize];
        if wave != *now {
            for &(number, value) in &self.seen[node as usize] {
                self.wrong[number] += u32::from(wave.value(number) != value);
                self.wrong[number] -= u32::from(now.value(number) != value);
            }
            self.former.push((node, std::mem::replace(now, wave)));
            self.queue.extend(self.fed[node].iter().copied().map(Reverse));
        }
    }

    fn response(&mut self, node: u32, fault: Option<u16>) -> Wave {
        self.work += 1;
        let Some(component) = self.system.component(node) else {
            return self.waves[node as usize].clone();
        };
        let (values, rng) = (self.system.library.signal.len(), &mut self.rng);
        let inputs = self.system.fan_in[node].iter().map(|&input| &self.waves[input as usize]);
        let healthy = Wave::response(&component.behaviour, values, inputs, rng);
        match fault.map(|fault| &self.distortions[usize::from(fault)]) {
            Some(distortion) => Wave::response(distortion, values, [&healthy].into_iter(), rng),
            None => healthy,
        }
    }
}

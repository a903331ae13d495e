//! Simulates a system with some faults on all the observations at once, and counts the wrong wires.

use cosym_core::diagnosis::Observation;
use cosym_core::library::{Behaviour, Signal};
use cosym_core::system::Node;
use cosym_core::{CompressedRows, Rng, Seed, System};
use cosym_logic::{Circuit, EventSimulator, Waveform};

pub struct FaultSimulator<'a> {
    circuit: FaultyCircuit<'a>,
    events: EventSimulator<u32>,
}

struct FaultyCircuit<'a> {
    system: &'a System,
    /// Each of the library's faults, as a function of the healthy output.
    distortions: Vec<Behaviour>,
    /// For each node, the places in the system's order of the components that it feeds.
    fed: CompressedRows,
    /// For each node, the observations that have it, with its value there.
    seen: Vec<Vec<(usize, Signal)>>,
    faults: Vec<Option<u16>>,
    /// Never drawn from, as the components are deterministic.
    rng: Rng,
    wrong: Vec<u32>,
    work: u64,
}

/// What [`FaultSimulator::wrong`] would be with one wire changed. A list for each step from 0 by which its value
/// could be raised, going round: observations do not bear on each other, so that covers any change.
pub type Outcomes = Vec<Vec<u32>>;

impl<'a> FaultSimulator<'a> {
    /// Without faults, on at most [`Waveform::VECTORS`] observations. An unseen input gets the first value.
    pub fn new(system: &'a System, observations: &[Observation]) -> FaultSimulator<'a> {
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
            Waveform::from_fn(values, |vector| given[vector % given.len()])
        };
        let blank = given(&Vec::new());
        let wires = (0..).zip(system.order()).flat_map(|(place, &node)| {
            system.parents(node).iter().map(move |&input| [input, place])
        });
        let faults = system.library.faults.iter();
        let waveforms = seen.iter().map(|it| if it.is_empty() { blank.clone() } else { given(it) });
        let mut events = EventSimulator::new(waveforms.collect());
        let mut circuit = FaultyCircuit {
            system,
            distortions: faults.map(|fault| Behaviour::Function(fault.output.clone())).collect(),
            fed: CompressedRows::group(count, wires),
            seen,
            faults: vec![None; count],
            rng: Seed(0).rng(),
            // Every wire starts as it was seen, so none is wrong yet.
            wrong: vec![0; observations.len()],
            work: 0,
        };
        events.schedule(0..count as u32);
        events.propagate(&mut circuit);
        FaultSimulator { circuit, events }
    }

    /// For each observation, how many of the values seen are not as simulated.
    pub fn wrong(&self) -> &[u32] {
        &self.circuit.wrong
    }

    /// How often a component has been evaluated since the last call.
    pub fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.circuit.work)
    }

    pub fn fault(&self, node: u32) -> Option<u16> {
        self.circuit.faults[node as usize]
    }

    /// Whether some value seen at `node` is not as simulated.
    pub fn is_wrong(&self, node: u32) -> bool {
        let waveform = &self.events.waveforms[node as usize];
        self.circuit.seen[node as usize]
            .iter()
            .any(|&(number, value)| waveform.value(number) != value)
    }

    /// Gives `node` this fault, or none.
    pub fn set(&mut self, node: u32, fault: Option<u16>) {
        self.circuit.faults[node as usize] = fault;
        let waveform = self.circuit.evaluate(node, &self.events.waveforms);
        self.drive(node, waveform);
    }

    /// What [`FaultSimulator::wrong`] would be if `node`, which has these `outcomes`, had this fault.
    pub fn wrong_with(&mut self, node: u32, fault: Option<u16>, outcomes: &Outcomes) -> Vec<u32> {
        let waveforms = &self.events.waveforms;
        let (then, now) =
            (self.circuit.response(node, fault, waveforms), &waveforms[node as usize]);
        let wrong = |number: usize| {
            let step =
                usize::from(then.value(number)) + outcomes.len() - usize::from(now.value(number));
            outcomes[if step < outcomes.len() { step } else { step - outcomes.len() }][number]
        };
        (0..self.wrong().len()).map(wrong).collect()
    }

    /// A wire that feeds just one component needs no simulation, if that one's outcomes are `known`.
    pub fn outcomes(&mut self, node: u32, known: &[Outcomes]) -> Outcomes {
        let (values, at) = (self.circuit.system.library.signal.len(), node as usize);
        let next = match self.circuit.fed[node] {
            [place] if self.circuit.seen[at].is_empty() => Some(self.circuit.node(place)),
            _ => None,
        };
        let mut outcomes = vec![self.circuit.wrong.clone()];
        for step in 1..values {
            let raise = (0..values).map(|value| ((value + step) % values) as Signal).collect();
            let own = [&self.events.waveforms[at]].into_iter();
            let raised =
                Waveform::response(&Behaviour::Function(raise), values, own, &mut self.circuit.rng);
            if let Some(next) = next.filter(|&next| !known[next as usize].is_empty()) {
                let own = std::mem::replace(&mut self.events.waveforms[at], raised);
                outcomes.push(self.wrong_with(next, self.fault(next), &known[next as usize]));
                self.events.waveforms[at] = own;
            } else {
                self.drive(node, raised);
                self.events.undo();
                outcomes.push(std::mem::replace(&mut self.circuit.wrong, outcomes[0].clone()));
            }
        }
        outcomes
    }

    /// Changes a wire and all that it feeds, as one step to undo.
    fn drive(&mut self, node: u32, waveform: Waveform) {
        self.events.checkpoint();
        self.events.drive(&mut self.circuit, node, waveform);
        self.events.propagate(&mut self.circuit);
    }
}

impl FaultyCircuit<'_> {
    fn response(&mut self, node: u32, fault: Option<u16>, waveforms: &[Waveform]) -> Waveform {
        self.work += 1;
        let Node::Component(kind) = self.system.nodes[node as usize] else {
            return waveforms[node as usize].clone();
        };
        let (library, rng) = (&self.system.library, &mut self.rng);
        let healthy = Waveform::of_gate(library, kind, &self.system.fan_in[node], waveforms, rng);
        let Some(fault) = fault else { return healthy };
        let distortion = &self.distortions[usize::from(fault)];
        Waveform::response(distortion, library.signal.len(), [&healthy].into_iter(), rng)
    }
}

impl Circuit for FaultyCircuit<'_> {
    /// A place in the system's order.
    type Rank = u32;

    fn node(&self, place: u32) -> u32 {
        self.system.order()[place as usize]
    }

    fn fan_out(&self, node: u32) -> impl Iterator<Item = u32> {
        self.fed[node].iter().copied()
    }

    fn evaluate(&mut self, node: u32, waveforms: &[Waveform]) -> Waveform {
        self.response(node, self.faults[node as usize], waveforms)
    }

    #[inline]
    fn changed(&mut self, node: u32, old: &Waveform, new: &Waveform) {
        for &(number, value) in &self.seen[node as usize] {
            self.wrong[number] += u32::from(new.value(number) != value);
            self.wrong[number] -= u32::from(old.value(number) != value);
        }
    }
}

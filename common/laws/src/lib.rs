//! Evaluates a part's laws for many instances at once, about as fast as compiled code.
//!
//! What depends only on parameters is worked out when they are set. The rest runs one operation at
//! a time over blocks of instances, so that the cost of interpreting is shared among them.

mod lanes;
mod tape;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use cosym_core::library::Part;
use foldhash::HashMap;

use lanes::Operation;
use tape::{Slot, Step, Tape};

/// Instances in a block: few enough for all its intermediate values to stay in the nearest cache.
const BLOCK: usize = 128;

/// How deeply laws may refer to other laws.
const DEEPEST: usize = 64;

/// Some laws of one part, compiled.
#[derive(Debug)]
pub struct Kernel {
    parameters: usize,
    /// From the parameters to the values that stay the same between evaluations.
    prepare: Stage,
    /// From those and the variables to the laws.
    evaluate: Stage,
}

/// A [`Kernel`] with the parameters of some instances, which it calls rows.
#[derive(Debug)]
pub struct Batch {
    kernel: Arc<Kernel>,
    rows: usize,
    /// Copies share these until they change one, as each run of an experiment starts from a copy.
    parameters: Arc<[Vec<f64>]>,
    prepared: Arc<[Vec<f64>]>,
    /// For each stage. It is made when it is first needed, as many copies never need it.
    scratch: [Vec<f64>; 2],
}

impl Clone for Batch {
    fn clone(&self) -> Batch {
        let (kernel, parameters, prepared) =
            (self.kernel.clone(), self.parameters.clone(), self.prepared.clone());
        Batch { kernel, rows: self.rows, parameters, prepared, scratch: Default::default() }
    }
}

#[derive(Clone, Copy, Debug)]
enum Operand {
    Stored(usize),
    Variable(usize),
    Scratch(usize),
}

/// The scratch space has a block for each constant, and then one for each step.
#[derive(Debug, Default)]
struct Stage {
    constants: Vec<f64>,
    steps: Vec<(Operation, [Operand; 3])>,
    results: Vec<Operand>,
}

struct Names<'a> {
    part: &'a Part,
    variables: &'a [&'a str],
    laws: HashMap<String, Slot>,
    depth: usize,
}

impl Names<'_> {
    fn add(&mut self, tape: &mut Tape, name: &str) -> Result<Slot> {
        let variable = self.variables.iter().position(|known| *known == name);
        let after_parameters = variable.map(|index| self.part.parameters.len() + index);
        if let Some(column) = self.part.parameter(name).or(after_parameters) {
            return Ok(tape.push(Step::Input(column)));
        } else if let Some(&slot) = self.laws.get(name) {
            return Ok(slot);
        }
        let Some(law) = self.part.law(name) else { bail!("`{name}` is needed, but not defined") };
        ensure!(self.depth < DEEPEST, "the law `{name}` depends on itself");
        self.depth += 1;
        let slots: HashMap<&str, Slot> =
            law.0.names().map(|name| Ok((name, self.add(tape, name)?))).collect::<Result<_>>()?;
        let program = law.compile(|name| slots[name] as u32)?;
        let slot = tape.add(&program.code, true);
        self.depth -= 1;
        self.laws.insert(name.to_owned(), slot);
        Ok(slot)
    }
}

impl Kernel {
    /// Compiles `laws`, which may read `variables`. `head_loss'` stands for the derivative of
    /// `head_loss` by the first variable; that of a power is NaN where its base is zero.
    pub fn new(part: &Part, variables: &[&str], laws: &[&str]) -> Result<Arc<Kernel>> {
        let (mut tape, parameters) = (Tape::default(), part.parameters.len());
        let first_variable = tape.push(Step::Input(parameters));
        let mut names = Names { part, variables, laws: HashMap::default(), depth: 0 };
        let mut add = |law: &&str| {
            let slot = names.add(&mut tape, law.trim_end_matches('\''))?;
            Ok(if law.ends_with('\'') { tape.derivative(slot, first_variable) } else { slot })
        };
        let results: Result<Vec<Slot>> = laws.iter().map(&mut add).collect();
        let results = results.with_context(|| format!("component `{}`", part.name))?;

        let mut varies = Vec::with_capacity(tape.steps.len());
        for step in &tape.steps {
            varies.push(match *step {
                Step::Input(column) => column >= parameters,
                Step::Constant(_) => false,
                Step::Apply(_, operands) => operands.iter().any(|&operand| varies[operand]),
            });
        }
        let mut kept = Vec::new();
        let evaluate = Stage::new(&tape, &results, |slot| match tape.steps[slot] {
            Step::Input(column) if varies[slot] => Some(Operand::Variable(column - parameters)),
            _ if varies[slot] => None,
            _ => {
                kept.push(slot);
                Some(Operand::Stored(kept.len() - 1))
            }
        });
        let prepare = Stage::new(&tape, &kept, |slot| match tape.steps[slot] {
            Step::Input(column) => Some(Operand::Stored(column)),
            _ => None,
        });
        Ok(Arc::new(Kernel { parameters, prepare, evaluate }))
    }

    /// A batch with a row for each of `instances`, which hold the values of the part's parameters.
    pub fn batch<'a>(self: &Arc<Kernel>, instances: impl Iterator<Item = &'a [f64]>) -> Batch {
        let instances: Vec<&[f64]> = instances.collect();
        let rows = instances.len();
        let column = |index| instances.iter().map(|values| values[index]).collect();
        let mut batch = Batch {
            kernel: self.clone(),
            rows,
            parameters: (0..self.parameters).map(column).collect(),
            prepared: vec![vec![0.0; rows]; self.prepare.results.len()].into(),
            scratch: Default::default(),
        };
        batch.prepare(0..rows);
        batch
    }
}

impl Batch {
    /// The value of a parameter in a row.
    pub fn get(&self, row: usize, parameter: usize) -> f64 {
        self.parameters[parameter][row]
    }

    /// Changes a parameter in a row.
    pub fn set(&mut self, row: usize, parameter: usize, value: f64) {
        if self.get(row, parameter) != value {
            Arc::make_mut(&mut self.parameters)[parameter][row] = value;
            self.prepare(row..row + 1);
        }
    }

    /// Works out each law, as a column of `laws`, from a column for each variable.
    pub fn evaluate(&mut self, variables: &[&[f64]], laws: &mut [&mut [f64]]) {
        let (stage, scratch) = (&self.kernel.evaluate, &mut self.scratch[1]);
        stage.provide(scratch, self.rows);
        run(stage, 0..self.rows, &self.prepared, variables, scratch, laws);
    }

    fn prepare(&mut self, rows: Range<usize>) {
        let mut prepared: Vec<_> =
            Arc::make_mut(&mut self.prepared).iter_mut().map(Vec::as_mut_slice).collect();
        let (stage, scratch) = (&self.kernel.prepare, &mut self.scratch[0]);
        stage.provide(scratch, self.rows);
        run(stage, rows, &self.parameters, &[], scratch, &mut prepared);
    }
}

impl Stage {
    /// The steps that lead to `results` from those for which `given` has an operand.
    fn new(tape: &Tape, results: &[Slot], mut given: impl FnMut(Slot) -> Option<Operand>) -> Stage {
        let mut stage = Stage::default();
        let mut is_needed = vec![false; tape.steps.len()];
        let mut operands = vec![None; tape.steps.len()];
        results.iter().for_each(|&slot| is_needed[slot] = true);
        for (slot, &step) in tape.steps.iter().enumerate().rev() {
            if let (true, Step::Constant(bits)) = (is_needed[slot], step) {
                operands[slot] = Some(Operand::Scratch(stage.constants.len()));
                stage.constants.push(f64::from_bits(bits));
            } else if is_needed[slot] {
                operands[slot] = given(slot);
                if let (None, Step::Apply(_, inner)) = (operands[slot], step) {
                    inner.into_iter().for_each(|slot| is_needed[slot] = true);
                }
            }
        }
        let placed = |operands: &[Option<Operand>], slot: Slot| {
            operands[slot].expect("a step comes after its operands")
        };
        for (slot, &step) in tape.steps.iter().enumerate().filter(|&(slot, _)| is_needed[slot]) {
            if let (None, Step::Apply(operation, inner)) = (operands[slot], step) {
                operands[slot] = Some(Operand::Scratch(stage.blocks()));
                stage.steps.push((operation, inner.map(|slot| placed(&operands, slot))));
            }
        }
        stage.results = results.iter().map(|&slot| placed(&operands, slot)).collect();
        stage
    }

    fn blocks(&self) -> usize {
        self.constants.len() + self.steps.len()
    }

    fn provide(&self, scratch: &mut Vec<f64>, rows: usize) {
        if scratch.is_empty() {
            let width = rows.min(BLOCK);
            scratch.reserve(self.blocks() * width);
            self.constants
                .iter()
                .for_each(|&value| scratch.extend(std::iter::repeat_n(value, width)));
            scratch.resize(self.blocks() * width, 0.0);
        }
    }
}

#[multiversion::multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2"))]
fn run(
    stage: &Stage,
    rows: Range<usize>,
    stored: &[Vec<f64>],
    variables: &[&[f64]],
    scratch: &mut [f64],
    results: &mut [&mut [f64]],
) {
    let width = scratch.len() / stage.blocks().max(1);
    for start in rows.clone().step_by(BLOCK) {
        let block = start..rows.end.min(start + BLOCK);
        let columns = Columns { stored, variables, block: block.clone(), width };
        for (own, &(operation, [a, b, c])) in (stage.constants.len()..).zip(&stage.steps) {
            let (done, out) = scratch.split_at_mut(own * width);
            let operands = [columns.read(a, done), columns.read(b, done), columns.read(c, done)];
            operation.run(&mut out[..block.len()], operands);
        }
        for (result, &operand) in results.iter_mut().zip(&stage.results) {
            result[block.clone()].copy_from_slice(columns.read(operand, scratch));
        }
    }
}

/// One block of the columns that operands refer to.
struct Columns<'a> {
    stored: &'a [Vec<f64>],
    variables: &'a [&'a [f64]],
    block: Range<usize>,
    width: usize,
}

impl<'a> Columns<'a> {
    #[inline(always)]
    fn read<'b>(&'b self, operand: Operand, scratch: &'b [f64]) -> &'b [f64] {
        match operand {
            Operand::Stored(column) => &self.stored[column][self.block.clone()],
            Operand::Variable(column) => &self.variables[column][self.block.clone()],
            Operand::Scratch(index) => &scratch[index * self.width..][..self.block.len()],
        }
    }
}

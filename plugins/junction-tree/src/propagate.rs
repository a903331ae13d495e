//! Passes messages up the tree and down again.

use std::borrow::Cow;
use std::ops::Range;

use cosym_core::CompressedRows;
use cosym_core::progress::Progress;
use itertools::Itertools;
use rayon::prelude::*;
use smallvec::SmallVec;

use crate::kernel;
use crate::readings::Readings;
use crate::reduce::Reduced;
use crate::semiring::{LogMax, LogSum, Semiring, Sum};
use crate::sweep::{Scratch, Source, Sweep, TASK, Table, Target, entries};
use crate::tree::{Clique, Input, Tree};

/// A product of plain probabilities must stay within this range, or logarithms are used instead.
const LEAST_SAFE_PRODUCT: f64 = 1e-280;
const GREATEST_SAFE_PRODUCT: f64 = 1e20;

/// A message is rescaled when its greatest entry leaves this range.
const SAFE_PEAKS: Range<f64> = 1e-12..1e2;

/// The result of summing.
pub struct Posterior {
    /// log10 of the sum over all states of the product of the factors.
    pub log10_total: f64,
    marginals: Vec<Values>,
}

type Values = SmallVec<[f64; 4]>;

impl Posterior {
    /// The probability of each state that a target has left.
    pub fn marginal(&self, variable: u32) -> &[f64] {
        let marginal = &self.marginals[variable as usize];
        if marginal.is_empty() { &[1.0] } else { marginal }
    }
}

/// The total and the marginals of `targets`; `None` if the total is zero.
pub fn posterior(reduced: &Reduced, tree: &Tree, targets: &[u32]) -> Option<Posterior> {
    match Propagation::<Sum>::collect(reduced, tree) {
        Some(collected) => collected.distribute(targets),
        None => Propagation::<LogSum>::collect(reduced, tree)?.distribute(targets),
    }
}

/// For each variable, the place among its remaining states of the one in the best explanation.
pub fn most_probable(reduced: &Reduced, tree: &Tree) -> Vec<usize> {
    let collected =
        Propagation::<LogMax>::collect(reduced, tree).expect("logarithms never underflow");
    let sizes = collected.sizes;
    let (mut choices, mut scratch) = (vec![0; sizes.len()], Scratch::default());
    for clique in tree.cliques.iter().rev().filter(|clique| clique.eliminated > 0) {
        // The separator has been chosen, and the other variables are still at 0.
        let mut sources = collected.sources(clique);
        for source in &mut sources {
            let append =
                |offset, &v: &u32| offset * sizes[v as usize] as usize + choices[v as usize];
            source.values = &source.values[source.scope.iter().fold(0, append)..];
        }
        let variables = &clique.variables[..clique.eliminated];
        let mut options = [collected.blank(variables)];
        Sweep { sizes, variables, sources: &sources }.run::<LogMax>(&mut options, &mut scratch);
        // Of equals the first wins, which for a mode is `ok`.
        let mut best = options[0].values.iter().position_min_by(|a, b| b.total_cmp(a)).unwrap_or(0);
        for &variable in variables.iter().rev() {
            let size = sizes[variable as usize] as usize;
            (choices[variable as usize], best) = (best % size, best / size);
        }
    }
    choices
}

/// What a clique sends to its parent.
#[derive(Default)]
struct Message {
    values: Vec<f64>,
    /// What the values have been multiplied by, to keep them in range.
    scale: f64,
    /// Its least entry above zero, and its greatest.
    extremes: [f64; 2],
}

/// What a clique sends to its children, and the marginals that are read off on the way.
#[derive(Default)]
struct Descent {
    messages: SmallVec<[(u32, Vec<f64>); 2]>,
    marginals: SmallVec<[(u32, Values); 2]>,
}

struct Propagation<'a, S> {
    sizes: &'a [u32],
    scopes: &'a CompressedRows,
    tree: &'a Tree,
    factors: Cow<'a, [Cow<'a, [f64]>]>,
    up: Vec<Message>,
    down: Vec<Vec<f64>>,
    marginals: Vec<Values>,
    semiring: std::marker::PhantomData<fn() -> S>,
}

impl<'a, S: Semiring> Propagation<'a, S> {
    /// Passes the messages up. `None` if plain probabilities might underflow.
    fn collect(reduced: &'a Reduced, tree: &'a Tree) -> Option<Self> {
        let logarithms = |table: &Cow<[f64]>| table.iter().map(|p| p.ln()).collect();
        let mut this = Propagation {
            sizes: &reduced.graph.sizes,
            scopes: &reduced.graph.scopes,
            tree,
            factors: match S::IS_LOG {
                true => reduced.tables.iter().map(logarithms).collect(),
                false => Cow::Borrowed(&reduced.tables[..]),
            },
            up: tree.cliques.iter().map(|_| Message::default()).collect(),
            down: Vec::new(),
            marginals: Vec::new(),
            semiring: std::marker::PhantomData,
        };
        this.visit(true, Self::ascend, |this, clique, message| {
            message.map(|message| this.up[clique as usize] = message)
        })?;
        Some(this)
    }

    /// Does `work` on every clique and has `store` keep its result, until that gives `None`. The
    /// cliques of a large tree that do not wait for one another are done side by side.
    fn visit<T: Send>(
        &mut self,
        is_upward: bool,
        work: impl Fn(&Self, u32, &mut Scratch) -> T + Sync,
        store: impl Fn(&mut Self, u32, T) -> Option<()>,
    ) -> Option<()> {
        let (cliques, mut scratch) = (&self.tree.cliques, Scratch::default());
        let turn =
            |turn: usize, count: usize| (if is_upward { turn } else { count - 1 - turn }) as u32;
        let mut one_by_one = |this: &mut Self, clique: u32| {
            let result = work(this, clique, &mut scratch);
            store(this, clique, result)
        };
        if !self.tree.is_large() {
            return (0..cliques.len()).try_for_each(|at| one_by_one(self, turn(at, cliques.len())));
        }
        let (sizes, waves) = (self.sizes, self.tree.waves());
        let size = |&clique: &u32| entries(sizes, &cliques[clique as usize].variables);
        let progress = Progress::start("messages", waves.items().iter().map(size).sum());
        for wave in (0..waves.len()).map(|at| &waves[turn(at, waves.len())]) {
            let wave_size = wave.iter().map(size).sum();
            if wave.len() == 1 || wave_size < TASK / 2 {
                wave.iter().try_for_each(|&clique| one_by_one(self, clique))?;
            } else {
                let task = |scratch: &mut Scratch, &clique: &u32| work(self, clique, scratch);
                let results: Vec<T> =
                    wave.par_iter().with_max_len(1).map_init(Scratch::default, task).collect();
                wave.iter()
                    .zip(results)
                    .try_for_each(|(&clique, result)| store(self, clique, result))?;
            }
            progress.advance(wave_size);
        }
        Some(())
    }

    fn sources(&self, clique: &Clique) -> SmallVec<[Source<'_>; 8]> {
        let source = |input: &Input| match *input {
            Input::Factor(at) => {
                Table { scope: &self.scopes[at], values: &*self.factors[at as usize] }
            }
            Input::Child(at) => {
                Table { scope: self.separator(at), values: &self.up[at as usize].values[..] }
            }
        };
        clique.inputs.iter().map(source).collect()
    }

    fn separator(&self, clique: u32) -> &'a [u32] {
        self.tree.cliques[clique as usize].separator()
    }

    fn blank<'s>(&self, scope: &'s [u32]) -> Target<'s> {
        Table { scope, values: vec![S::ZERO; entries(self.sizes, scope)] }
    }

    fn is_safe(&self, clique: &Clique) -> bool {
        let extremes = clique.inputs.iter().map(|input| match *input {
            Input::Factor(factor) => kernel::extremes(&self.factors[factor as usize]),
            Input::Child(child) => self.up[child as usize].extremes,
        });
        let [low, high] = extremes.fold([1.0, 1.0], |[low, high], [least, greatest]| {
            [low * if greatest > 0.0 { least.min(1.0) } else { 1.0 }, high * greatest.max(1.0)]
        });
        low >= LEAST_SAFE_PRODUCT && high <= GREATEST_SAFE_PRODUCT
    }

    fn ascend(&self, clique: u32, scratch: &mut Scratch) -> Option<Message> {
        let clique = &self.tree.cliques[clique as usize];
        if !S::IS_LOG && !self.is_safe(clique) {
            return None;
        }
        let mut targets = [self.blank(clique.separator())];
        let sweep = Sweep {
            sizes: self.sizes,
            variables: &clique.variables,
            sources: &self.sources(clique),
        };
        sweep.run::<S>(&mut targets, scratch);
        let [Table { mut values, .. }] = targets;
        let (mut scale, mut extremes) = (S::ONE, [0.0; 2]);
        if S::IS_LOG {
            // Logarithms near zero keep the most digits.
            scale =
                Some(-kernel::total::<LogMax>(&values)).filter(|x| x.is_finite()).unwrap_or(S::ONE);
        } else {
            let join = |a: [f64; 2], b: [f64; 2]| match (a[1], b[1]) {
                (0.0, _) => b,
                (_, 0.0) => a,
                _ => [a[0].min(b[0]), a[1].max(b[1])],
            };
            extremes = match values.len() {
                ..TASK => kernel::extremes(&values),
                _ => values.par_chunks(TASK / 2).map(kernel::extremes).reduce(|| [0.0; 2], join),
            };
            if extremes[1] > 0.0 && !SAFE_PEAKS.contains(&extremes[1]) {
                // A power of two rounds nothing.
                scale = (-extremes[1].log2().ceil()).exp2();
            }
        }
        if scale != S::ONE {
            values
                .par_iter_mut()
                .with_min_len(TASK)
                .for_each(|value| *value = S::multiply(*value, scale));
        }
        Some(Message { values, scale, extremes: extremes.map(|extreme| extreme * scale) })
    }

    /// Passes down the messages that the marginals of `targets` need. `None` if the total is zero.
    fn distribute(mut self, targets: &[u32]) -> Option<Posterior> {
        let mut log10_total = 0.0;
        self.down = vec![Vec::new(); self.up.len()];
        for (number, Message { values, scale, .. }) in self.up.iter().enumerate() {
            if *scale != S::ONE {
                log10_total -= S::log10(*scale);
            }
            if self.separator(number as u32).is_empty() {
                log10_total += S::log10(values[0]);
                self.down[number] = vec![S::divide(*scale, values[0])];
            }
        }
        if !log10_total.is_finite() {
            return None;
        }
        let readings = Readings::new(self.sizes, self.tree, targets);
        self.marginals = vec![Values::new(); self.sizes.len()];
        let work =
            |this: &Self, clique, scratch: &mut Scratch| this.descend(clique, &readings, scratch);
        self.visit(false, work, |this, clique, Descent { messages, marginals }| {
            this.down[clique as usize] = Vec::new();
            for (child, message) in messages {
                this.down[child as usize] = message;
                this.up[child as usize] = Message::default();
            }
            marginals.into_iter().for_each(|(variable, p)| this.marginals[variable as usize] = p);
            Some(())
        })?;
        Some(Posterior { log10_total, marginals: self.marginals })
    }

    /// The product of a clique's inputs and of the message from above is its posterior. Summed onto
    /// a child's separator and divided by what that child sent, it is the message to the child.
    fn descend(&self, number: u32, readings: &Readings, scratch: &mut Scratch) -> Descent {
        let (clique, mut descent) = (&self.tree.cliques[number as usize], Descent::default());
        let children = || clique.children().filter(|&child| readings.is_read[child as usize]);
        let alone = &readings.at_clique[number];
        let scopes = children().map(|child| self.separator(child)).chain(alone.chunks(1));
        let mut targets: SmallVec<[Target; 4]> = scopes.map(|scope| self.blank(scope)).collect();
        if targets.is_empty() {
            return descent;
        }
        let mut sources = self.sources(clique);
        sources.push(Table { scope: clique.separator(), values: &self.down[number as usize] });
        let sweep = Sweep { sizes: self.sizes, variables: &clique.variables, sources: &sources };
        sweep.run::<S>(&mut targets, scratch);

        let mut targets = targets.into_iter();
        for (child, mut target) in children().zip(&mut targets) {
            self.read(&target, &readings.at_separator[child], &mut descent, scratch);
            let Message { values: sent, scale, .. } = &self.up[child as usize];
            if sent.len() < TASK {
                kernel::divide::<S>(&mut target.values, sent, *scale);
            } else {
                let pairs = target.values.par_chunks_mut(TASK / 2).zip(sent.par_chunks(TASK / 2));
                pairs.for_each(|(values, sent)| kernel::divide::<S>(values, sent, *scale));
            }
            descent.messages.push((child, target.values));
        }
        targets.for_each(|table| descent.add_marginal::<S>(&table));
        descent
    }

    /// Reads the marginals of `variables` off a posterior.
    fn read(
        &self,
        posterior: &Target,
        variables: &[u32],
        descent: &mut Descent,
        scratch: &mut Scratch,
    ) {
        if posterior.scope == variables && variables.len() == 1 {
            descent.add_marginal::<S>(posterior);
        } else if !variables.is_empty() {
            let mut sums: SmallVec<[Target; 4]> =
                variables.chunks(1).map(|scope| self.blank(scope)).collect();
            let sources = [Table { scope: posterior.scope, values: &posterior.values[..] }];
            Sweep { sizes: self.sizes, variables: posterior.scope, sources: &sources }
                .run::<S>(&mut sums, scratch);
            sums.iter().for_each(|table| descent.add_marginal::<S>(table));
        }
    }
}

impl Descent {
    /// Keeps a table over one variable, as probabilities.
    fn add_marginal<S: Semiring>(&mut self, Table { scope, values }: &Target) {
        let total = kernel::total::<S>(values);
        self.marginals.push((
            scope[0],
            values.iter().map(|&sum| S::probability(S::divide(sum, total))).collect(),
        ));
    }
}

//! The cliques that messages pass between.

use std::cmp::Reverse;

use cosym_core::CompressedRows;
use itertools::Itertools;
use smallvec::SmallVec;

use crate::order::{Elimination, Graph, Size};
use crate::sweep::TASK;

/// Below this many entries a clique's overhead matters more than its arithmetic.
const SMALL_CLIQUE: f64 = 512.0;

/// Inputs are multiplied beforehand if their product is this many times smaller than their clique.
const WORTH_GROUPING: f64 = 6.0;

pub type Scope = SmallVec<[u32; 8]>;

/// Something that a clique multiplies.
#[derive(Clone, Copy)]
pub enum Input {
    Factor(u32),
    /// The message of another clique.
    Child(u32),
}

/// A product of inputs, of which the first few variables are summed out.
pub struct Clique {
    /// In the order of their elimination. The last runs fastest in every message.
    pub variables: Scope,
    pub eliminated: usize,
    pub inputs: SmallVec<[Input; 4]>,
}

/// A forest of cliques, each after its children.
pub struct Tree {
    pub cliques: Vec<Clique>,
    pub size: Size,
    /// The entries of the messages in one direction.
    pub message_entries: f64,
}

impl Clique {
    /// The variables of its message.
    pub fn separator(&self) -> &[u32] {
        &self.variables[self.eliminated..]
    }

    pub fn children(&self) -> impl Iterator<Item = u32> {
        self.inputs.iter().filter_map(|input| match input {
            Input::Child(child) => Some(*child),
            Input::Factor(_) => None,
        })
    }
}

struct Builder<'a> {
    graph: &'a Graph,
    steps: &'a [u32],
    cliques: Vec<Clique>,
}

impl Tree {
    pub fn new(graph: &Graph, elimination: &Elimination) -> Tree {
        let Elimination { order, steps, scopes, separators, size } = elimination;
        let mut builder = Builder { graph, steps, cliques: Vec::with_capacity(order.len()) };
        // A clique stays open, under its last step, until its parent declines to join it.
        let mut open: Vec<Option<Clique>> = Vec::with_capacity(order.len());
        let parents =
            (0..).zip(separators.iter()).filter_map(|(step, s)| Some([*s.first()?, step]));
        let children = CompressedRows::group(order.len(), parents);
        for step in 0..order.len() as u32 {
            let (separator, children) = (&separators[step], &children[step]);
            let brought = scopes[step].len() + children.len().saturating_sub(1);
            let host = children.iter().find(|&&child| {
                separators[child].len() == separator.len() + 1
                    && open[child as usize].as_ref().is_some_and(|c| builder.can_host(c, brought))
            });
            let mut clique =
                host.and_then(|&host| open[host as usize].take()).unwrap_or_else(|| {
                    let variables =
                        [step].iter().chain(separator).map(|&s| order[s as usize]).collect();
                    Clique { variables, eliminated: 0, inputs: SmallVec::new() }
                });
            clique.eliminated += 1;
            clique.inputs.extend(scopes[step].iter().map(|&scope| Input::Factor(scope)));
            let others = children.iter().filter_map(|&child| open[child as usize].take());
            clique.inputs.extend(others.map(|child| builder.close(child)));
            if separator.is_empty() {
                builder.close(clique);
                open.push(None);
            } else {
                open.push(Some(clique));
            }
        }
        let message_entries = builder.cliques.iter().map(|c| builder.entries(c.separator())).sum();
        Tree { cliques: builder.cliques, size: *size, message_entries }
    }

    /// The entries that count against the memory limit: those of the cliques, which also bound the
    /// time, or of the messages in both directions if they are more.
    pub fn entries(&self) -> f64 {
        self.size.total.max(2.0 * self.message_entries)
    }

    /// Whether it is worth more than one thread.
    pub fn is_large(&self) -> bool {
        self.size.total > 16.0 * TASK as f64
    }

    /// The cliques in groups, each of which has its children in earlier groups.
    pub fn waves(&self) -> CompressedRows {
        let mut heights: Vec<u32> = Vec::with_capacity(self.cliques.len());
        for clique in &self.cliques {
            heights.push(
                clique.children().map(|child| heights[child as usize] + 1).max().unwrap_or(0),
            );
        }
        let count = heights.iter().max().map_or(0, |&highest| highest as usize + 1);
        CompressedRows::group(count, (0..).zip(&heights).map(|(clique, &height)| [height, clique]))
    }
}

impl Builder<'_> {
    fn entries(&self, variables: &[u32]) -> f64 {
        variables.iter().map(|&variable| f64::from(self.graph.sizes[variable as usize])).product()
    }

    /// Whether multiplying `inputs` more inputs in `clique` is cheaper than storing its message.
    fn can_host(&self, clique: &Clique, inputs: usize) -> bool {
        let shrinkage = self.entries(&clique.variables[..clique.eliminated]);
        let entries = self.entries(&clique.variables);
        inputs as f64 * (shrinkage - 1.0) < 2.5 || inputs as f64 * entries < SMALL_CLIQUE / 4.0
    }

    fn scope(&self, input: Input) -> &[u32] {
        match input {
            Input::Factor(factor) => &self.graph.scopes[factor],
            Input::Child(child) => self.cliques[child as usize].separator(),
        }
    }

    fn close(&mut self, mut clique: Clique) -> Input {
        let entries = self.entries(&clique.variables);
        if entries > SMALL_CLIQUE && clique.inputs.len() > 2 {
            clique.inputs = self.grouped(&clique.inputs, entries / WORTH_GROUPING);
        }
        self.cliques.push(clique);
        Input::Child(self.cliques.len() as u32 - 1)
    }

    /// Gathers inputs into cliques of at most `most` entries, which sum nothing out.
    fn grouped(&mut self, inputs: &[Input], most: f64) -> SmallVec<[Input; 4]> {
        let mut groups: Vec<Clique> = Vec::new();
        for &input in inputs.iter().sorted_by_key(|&&i| Reverse(self.entries(self.scope(i)) as u64))
        {
            let scope = self.scope(input);
            let union = |group: &Clique| -> Scope {
                let new = scope.iter().filter(|variable| !group.variables.contains(variable));
                group.variables.iter().chain(new).copied().collect()
            };
            let fits = groups.iter_mut().map(|group| (self.entries(&union(group)), group));
            match fits
                .filter(|(entries, _)| *entries <= most)
                .min_by_key(|(entries, _)| *entries as u64)
            {
                Some((_, group)) => {
                    group.variables = union(group);
                    group.inputs.push(input);
                }
                None => groups.push(Clique {
                    variables: scope.into(),
                    eliminated: 0,
                    inputs: [input].into_iter().collect(),
                }),
            }
        }
        let close = |mut group: Clique| {
            group.variables.sort_unstable_by_key(|&variable| self.steps[variable as usize]);
            if let [only] = group.inputs[..] { only } else { self.close(group) }
        };
        groups.into_iter().map(close).collect()
    }
}

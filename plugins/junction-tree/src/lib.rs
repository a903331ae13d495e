//! Exact inference by junction tree, for cosym.
//!
//! A query goes through four steps: `reduce` takes out what the evidence settles, `order` searches
//! for an elimination order, `tree` turns that into cliques, and `propagate` passes messages between
//! them. A clique's table is never stored: `sweep` makes it a block at a time.
//!
//! ```
//! use std::sync::Arc;
//!
//! use cosym_core::bayes::{Query, Variable};
//! use cosym_core::{BayesNet, Names, Options, Registry, Seed};
//!
//! // It rains on one day in five. The lawn is then wet, and otherwise on one day in four.
//! let states = Arc::new(Names::from_iter(["no", "yes"]));
//! let rain = Variable { states: states.clone(), parents: vec![], table: [0.8, 0.2].into() };
//! let wet = Variable { states, parents: vec![0], table: [0.75, 0.25, 0.0, 1.0].into() };
//! let network = BayesNet::new("lawn", Names::from_iter(["rain", "wet"]), vec![rain, wet])?;
//!
//! let mut registry = Registry::default();
//! cosym_junction_tree::register(&mut registry)?;
//! let queries = [Query::all_marginals(&network, vec![[1, 1]])];
//! let (_, answers) = registry.backends.infer(None, &network, &queries, &Options::default(), Seed(1))?;
//! assert!((answers[0].marginals[0].probabilities[1] - 0.5).abs() < 1e-12);
//! # Ok::<(), anyhow::Error>(())
//! ```

mod kernel;
mod order;
mod propagate;
mod readings;
mod reduce;
mod semiring;
mod sweep;
mod tree;

use std::sync::Arc;

use anyhow::Result;
use cosym_core::bayes::{Abilities, Answer, Details, Explanation, Marginal, Query, Refusal};
use cosym_core::progress::Progress;
use cosym_core::{
    BayesNet, InferenceBackend, Options, Parameter, Plugin, PluginInfo, Registry, Seed,
};
use rayon::prelude::*;

use order::{Effort, Graph, Search};
use reduce::Reduced;
use tree::Tree;

/// Queries whose tables have at most this many entries run side by side, and others in turn.
const SMALL_QUERY: f64 = 4e6;

/// With so few variables, taking children before parents is tried before any search.
const FEW_VARIABLES: usize = 10;

/// No longer search finds an order whose tables are so many times smaller.
const HOPELESS: f64 = 1e9;
const GIB: f64 = (1_u64 << 30) as f64;

/// The backend `junction-tree`.
pub struct JunctionTree;

/// Adds this crate's plugins to `registry`.
pub fn register(registry: &mut Registry) -> Result<()> {
    registry.backends.add(Arc::new(JunctionTree))
}

impl Plugin for JunctionTree {
    fn info(&self) -> PluginInfo {
        let memory = "the most memory that the junction tree's tables may take, in GiB";
        let search =
            "how hard to look for a small junction tree; auto spends in step with its size";
        PluginInfo::new("junction-tree", "Exact inference on discrete networks of modest width")
            .with(Parameter::number("memory", memory).min(0).max(1e6).default(4))
            .with(
                Parameter::text("search", search)
                    .choices(&["quick", "auto", "full"])
                    .default("auto"),
            )
    }
}

impl InferenceBackend for JunctionTree {
    fn abilities(&self) -> Abilities {
        Abilities { exact: true, networks: true, ..Abilities::default() }
    }

    fn infer(
        &self,
        network: &BayesNet,
        queries: &[Query],
        options: &Options,
        seed: Seed,
    ) -> Result<Vec<Answer>> {
        let search = search(options, seed)?;
        let mut compiler = Compiler { network, search, shared_order: None };
        if let [query] = queries {
            if network.order().len() <= FEW_VARIABLES && search.effort == Effort::Auto {
                compiler.shared_order = Some(network.order().iter().rev().copied().collect());
            }
            return Ok(vec![compiler.compile(0, query)?.answer()?]);
        }
        compiler.shared_order =
            search.run(&Graph::common_to(network, queries), None).ok().map(|e| e.order);
        let progress = Progress::start("queries", queries.len());
        let mut answers = Vec::with_capacity(queries.len());
        let numbered: Vec<_> = queries.iter().enumerate().collect();
        // Batches start small, so that a network that is too wide is refused after one search.
        while answers.len() < queries.len() {
            let rest = &numbered[answers.len()..];
            let batch = &rest[..rest.len().min(answers.len().clamp(1, 256))];
            answers.extend(compiler.answer_all(batch, &progress)?);
        }
        Ok(answers)
    }

    fn plan(&self, network: &BayesNet, options: &Options, seed: Seed) -> Result<Details> {
        let search = Search { most_entries: f64::INFINITY, ..search(options, seed)? };
        let elimination = search.run(&Graph::common_to(network, &[]), None);
        let too_wide =
            |_| Refusal::TooWide("its junction tree is too large even to measure".into());
        Ok(elimination.map_err(too_wide)?.size.details())
    }
}

fn search(options: &Options, seed: Seed) -> Result<Search> {
    let effort = match options.get::<String>("search")?.as_str() {
        "quick" => Effort::Quick,
        "full" => Effort::Full,
        _ => Effort::Auto,
    };
    let most_entries = options.get::<f64>("memory")? * GIB / size_of::<f64>() as f64;
    Ok(Search { effort, most_entries, seed })
}

/// Makes the trees of one network's queries.
struct Compiler<'a> {
    network: &'a BayesNet,
    search: Search,
    /// An order that serves every query. One whose tables are large may still look for a better.
    shared_order: Option<Vec<u32>>,
}

/// A query that is ready to propagate.
struct Compiled<'a> {
    network: &'a BayesNet,
    number: usize,
    query: &'a Query,
    reduced: Reduced<'a>,
    tree: Tree,
}

impl<'a> Compiler<'a> {
    fn compile(&self, number: usize, query: &'a Query) -> Result<Compiled<'a>> {
        let network = self.network;
        let reduced = Reduced::new(network, query).ok_or(Refusal::Impossible { query: number })?;
        let search = query.patience.map_or(self.search, |seconds| self.search.within(seconds));
        let elimination = search.run(&reduced.graph, self.shared_order.as_deref());
        let tree = elimination.map(|elimination| Tree::new(&reduced.graph, &elimination));
        match tree {
            Ok(tree) if tree.entries() <= search.most_entries => {
                Ok(Compiled { network, number, query, reduced, tree })
            }
            Err(entries)
                if query.patience.is_some() && entries > HOPELESS * self.search.most_entries =>
            {
                Err(Refusal::unsupported("do a network this wide, with any patience"))
            }
            tree => Err(self.too_wide(&tree).into()),
        }
    }

    fn too_wide(&self, tree: &Result<Tree, f64>) -> Refusal {
        let gib = |entries: f64| match entries * size_of::<f64>() as f64 / GIB {
            gib if (0.1..1e6).contains(&gib) => format!("{gib:.1} GiB"),
            gib => format!("{gib:.1e} GiB"),
        };
        let needed = match tree {
            Ok(tree) => format!("{} (width {})", gib(tree.entries()), tree.size.width),
            Err(entries) => format!("more than {}", gib(*entries)),
        };
        Refusal::TooWide(format!(
            "too wide for exact inference: the tables would take {needed}, and the memory limit is \
             {}. Try more evidence, fewer targets, `--search full`, a higher `--memory`, or \
             `--backend sampling` for an estimate",
            gib(self.search.most_entries)
        ))
    }

    fn answer_all(&self, batch: &[(usize, &'a Query)], progress: &Progress) -> Result<Vec<Answer>> {
        enum Stage<'a> {
            Answered(Answer),
            Waiting(Box<Compiled<'a>>),
        }
        let answer = |compiled: &Compiled| compiled.answer().inspect(|_| progress.advance(1));
        let start = |&(number, query): &(usize, &'a Query)| match self.compile(number, query)? {
            small if small.tree.entries() <= SMALL_QUERY => answer(&small).map(Stage::Answered),
            large => Ok(Stage::Waiting(large.into())),
        };
        let stages: Vec<Result<Stage>> = batch.par_iter().map(start).collect();
        let finish = |stage| match stage? {
            Stage::Answered(answer) => Ok(answer),
            Stage::Waiting(compiled) => answer(&compiled),
        };
        stages.into_iter().map(finish).collect()
    }
}

impl Compiled<'_> {
    fn answer(&self) -> Result<Answer> {
        if self.tree.is_large() {
            // From inside the pool, handing work to its threads needs no waking and waiting.
            rayon::scope(|_| {
                touch_memory(self.tree.message_entries as usize * 3 / 2);
                self.propagate()
            })
        } else {
            self.propagate()
        }
    }

    fn propagate(&self) -> Result<Answer> {
        let Compiled { network, query, reduced, tree, .. } = self;
        let impossible = || Refusal::Impossible { query: self.number };
        let posterior =
            propagate::posterior(reduced, tree, &query.targets).ok_or_else(impossible)?;
        let marginal = |&target: &u32| {
            let mut probabilities = vec![0.0; network.states(target)];
            for (&state, &p) in reduced.domains.of(target).iter().zip(posterior.marginal(target)) {
                probabilities[state as usize] = p;
            }
            Marginal { probabilities, standard_errors: Vec::new() }
        };
        let explain = || {
            let choices = propagate::most_probable(reduced, tree);
            let states: Vec<u32> =
                (0..).zip(choices).map(|(v, at)| reduced.domains.of(v)[at]).collect();
            Explanation { log10_joint: network.log10_joint(&states), states }
        };
        Ok(Answer {
            log10_probability_of_evidence: posterior.log10_total + reduced.log10_constant,
            log10_standard_error: None,
            marginals: query.targets.iter().map(marginal).collect(),
            mpe: query.mpe.then(explain),
            details: tree.size.details(),
        })
    }
}

/// Has all threads bring in fresh memory for so many entries, which the allocator then reuses. Left
/// to the messages, the system clears one huge page at a time while every thread waits for it.
fn touch_memory(entries: usize) {
    const PAGE: usize = 4096 / size_of::<f64>();
    if rayon::current_num_threads() > 1 {
        let mut memory = vec![0.0_f64; entries];
        memory.par_chunks_mut(PAGE).for_each(|page| page[0] = 1.0);
        std::hint::black_box(memory);
    }
}

//! The generator of directed, signed networks with given degrees and feed-forward loops.

use std::sync::Arc;

use anyhow::{Result, ensure};
use cosym_core::memory::Footprint;
use cosym_core::topology::Column;
use cosym_core::{
    Document, Options, Parameter, Plugin, PluginInfo, Rng, Seed, Topology, TopologyGenerator,
};
use cosym_graphs::directed::DirectedGraph;
use itertools::Itertools;
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::weighted::WeightedIndex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Kinetics;
use super::wiring::Wiring;
use crate::kinetics::distinct_edges;

const SIGNS: [&str; 4] = ["+", "-", "+-", "?"];

const MOST_GENES: usize = 1_000_000;
const MOST_EDGES: usize = 20_000_000;

const FOOTPRINT: Footprint = Footprint { node: 200.0, edge: 150.0 };

/// `regulatory`: a few regulators with many targets, and many feed-forward loops.
///
/// Each gene gets a number of regulators, and of targets of each sign: a twin's are those of a gene of
/// the original. The edges are joined at random, and then pairs of them swap their targets whenever
/// that is no step away from the wanted number of feed-forward loops. A twin's genes are G1, G2.. in
/// random order, and its profile holds no edge of the original.
#[derive(Clone, Copy, Debug)]
pub struct Regulatory;

/// One gene's edges. Those to itself are not counted with the others.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Gene {
    regulators: usize,
    /// For each of the [`SIGNS`].
    targets: [usize; 4],
    /// The sign of its edge to itself.
    own: Option<usize>,
}

#[derive(Serialize, Deserialize)]
struct RegulatoryTraits {
    genes: Vec<Gene>,
    feed_forward_loops: f64,
    kinetics: Option<Kinetics>,
}

impl Plugin for Regulatory {
    fn info(&self) -> PluginInfo {
        let share = |name, help| Parameter::number(name, help).min(0).max(1);
        let loops = Parameter::number("loops", "feed-forward loops to aim for, for each edge");
        PluginInfo::new("regulatory", "signed gene network with hubs and feed-forward loops")
            .with(
                Parameter::integer("nodes", "number of genes")
                    .min(2)
                    .max(MOST_GENES as f64)
                    .default(100),
            )
            .with(
                Parameter::number("degree", "mean of in-degree plus out-degree")
                    .min(0)
                    .max(40)
                    .default(4),
            )
            .with(
                share(
                    "regulators",
                    "share of the genes that have targets [default: less in a larger network]",
                )
                .optional(),
            )
            .with(share("activating", "share of the edges that activate").default(0.55))
            .with(loops.min(0).default(0.35))
    }
}

impl TopologyGenerator for Regulatory {
    /// Out-degrees follow a power law, and in-degrees have an exponential tail.
    fn generate(&self, options: &Options, seed: Seed) -> Result<Topology> {
        let (nodes, rng): (usize, _) = (options.get("nodes")?, &mut seed.rng());
        let share = options
            .get::<Option<f64>>("regulators")?
            .unwrap_or((3.5 / (nodes as f64).sqrt()).clamp(0.1, 0.8));
        let regulators = ((share * nodes as f64).round() as usize).max(1);
        let most = (nodes - 1).min((0.4 * nodes as f64) as usize + 3);
        let edges = ((options.get::<f64>("degree")? * nodes as f64 / 2.0).round() as usize)
            .min(regulators * most);
        let mut genes = vec![Gene::default(); nodes];
        let (activating, mut by_rank): (f64, _) = (options.get("activating")?, Vec::new());
        by_rank.extend((1..=regulators).map(|rank| (rank as f64 + 1.0).powf(-0.95)));
        let ranks = WeightedIndex::new(by_rank)?;
        let appetites =
            WeightedIndex::new((0..nodes).map(|_| 1e-9 - (1.0 - rng.random::<f64>()).ln()))?;
        for edge in 0..edges {
            // Every regulator gets one target first, and every other gene one regulator.
            let mut from = if edge < regulators { edge } else { rng.sample(&ranks) };
            while genes[from].targets.iter().sum::<usize>() >= most {
                from = (from + 1) % regulators;
            }
            let mut to = if edge < nodes - regulators / 3 {
                nodes - 1 - edge
            } else {
                rng.sample(&appetites)
            };
            while genes[to].regulators + usize::from(to < regulators) >= regulators.max(2)
                && rng.random_bool(0.9)
            {
                to = rng.random_range(0..nodes);
            }
            genes[from].targets[usize::from(!rng.random_bool(activating))] += 1;
            genes[to].regulators += 1;
        }
        wire(genes, options.get::<f64>("loops")? * edges as f64, rng)
    }

    fn suitability(&self, original: &Document) -> u32 {
        match original {
            Document::Topology(_) => 5,
            _ if Kinetics::of(original).is_some() => 10,
            _ => 0,
        }
    }

    fn profile(&self, original: &Document, _: &Options, _: Seed) -> Result<Option<Value>> {
        let topology = distinct_edges(&original.topology())?;
        let mut genes = vec![Gene::default(); topology.nodes];
        for (row, &[from, to]) in topology.edges.iter().enumerate() {
            let sign = topology.edge_attributes["sign"].text(row);
            let sign = SIGNS.iter().position(|known| *known == sign).unwrap_or(3);
            if from == to {
                genes[from as usize].own = Some(sign);
            } else {
                genes[from as usize].targets[sign] += 1;
                genes[to as usize].regulators += 1;
            }
        }
        genes.sort();
        let loops = DirectedGraph::new(&topology).feed_forward_loops();
        let profile = RegulatoryTraits {
            genes,
            feed_forward_loops: loops as f64,
            kinetics: Kinetics::of(original),
        };
        Ok(Some(serde_json::to_value(profile)?))
    }

    fn twin(&self, profile: &Value, scale: f64, _: &Options, seed: Seed) -> Result<Document> {
        let (RegulatoryTraits { genes, feed_forward_loops, kinetics }, rng) =
            (RegulatoryTraits::deserialize(profile)?, &mut seed.child(0).rng());
        let count = ((genes.len() as f64 * scale).round() as usize).max(2);
        ensure!(!genes.is_empty() && count <= MOST_GENES, "a twin has 2 to {MOST_GENES} genes");
        // An even sample of the sorted genes keeps the distributions at any size.
        let sorted = genes
            .iter()
            .sorted_by_key(|gene| {
                (gene.targets.iter().fold(0, |a: usize, &b| a.saturating_add(b)), gene.regulators)
            })
            .collect_vec();
        let offset = rng.random::<f64>();
        let pick = |place: usize| {
            sorted[(((place as f64 + offset) / count as f64 * genes.len() as f64) as usize)
                .min(genes.len() - 1)]
            .clone()
        };
        let topology = wire((0..count).map(pick).collect(), feed_forward_loops * scale, rng)?;
        Kinetics::give(kinetics, topology, seed.child(1))
    }
}

/// A twin of a bare network, of the same size.
pub(super) fn rewired(topology: Topology, seed: Seed) -> Result<Topology> {
    let options = Options::default();
    let profile = Regulatory.profile(&topology.into(), &options, seed)?.unwrap_or_default();
    Ok(Arc::unwrap_or_clone(Regulatory.twin(&profile, 1.0, &options, seed)?.topology()))
}

fn wire(mut genes: Vec<Gene>, loops: f64, rng: &mut Rng) -> Result<Topology> {
    genes.shuffle(rng);
    let is_sound = |gene: &Gene| {
        gene.targets.iter().chain([&gene.regulators]).all(|&count| count <= MOST_EDGES)
            && gene.own < Some(4)
    };
    let ends = || {
        genes.iter().map(|gene| gene.regulators + gene.targets.iter().sum::<usize>()).sum::<usize>()
    };
    ensure!(
        genes.iter().all(is_sound) && ends() <= 2 * MOST_EDGES,
        "a network has at most {MOST_EDGES} edges, each with a sign"
    );
    let _memory = FOOTPRINT.claim("a gene network", genes.len(), ends() / 2)?;
    let (mut sources, mut targets) = (Vec::new(), Vec::new());
    for (number, gene) in (0..).zip(&genes) {
        let mut own = (0..4)
            .flat_map(|sign| std::iter::repeat_n((number, sign), gene.targets[sign]))
            .collect_vec();
        own.shuffle(rng);
        sources.extend(own.into_iter().take(genes.len() - 1));
        targets.extend(std::iter::repeat_n(number, gene.regulators));
    }
    let mut wiring = Wiring::join(genes.len(), sources, targets, rng);
    wiring.tune_loops(loops.round() as i64, rng);
    let own = (0..).zip(&genes).filter_map(|(number, gene)| Some(([number; 2], gene.own?)));
    let (edges, signs): (Vec<_>, Vec<_>) = wiring.edges.into_iter().chain(own).sorted().unzip();
    let mut topology = Topology::new(genes.len(), edges);
    topology.names = Some(crate::gene_names(genes.len()));
    if signs.iter().any(|&sign| sign != 3) {
        topology
            .edge_attributes
            .insert("sign".to_owned(), Column::labels(signs.into_iter().map(|sign| SIGNS[sign])));
    }
    Ok(topology)
}

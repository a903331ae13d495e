//! Pieces of a real network.

use anyhow::{Result, bail, ensure};
use cosym_core::topology::Column;
use cosym_core::{
    Document, Options, Parameter, Plugin, PluginInfo, Rng, Seed, Topology, TopologyGenerator,
};
use cosym_graphs::SimpleGraph;
use itertools::Itertools;
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom, index};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Kinetics;
use super::regulatory::rewired;
use crate::kinetics::distinct_edges;

/// The next gene is any of this share of the neighbours: those that raise the modularity most.
const SHORTLIST: f64 = 0.2;

/// Of more neighbours than this, a random sample stands for all.
const MOST_COMPARED: usize = 50;

/// `subnetwork`: some genes of a real network with all the edges among them, if it is to be
/// `verbatim`, and else a [`super::Regulatory`] twin of that piece.
///
/// The piece grows from a random regulator by adding neighbours that keep it modular, after Marbach et al.,
/// J. Comput. Biol. 16 (2009). So it is connected, if the original has a part that is large enough.
#[derive(Clone, Copy, Debug)]
pub struct Subnetwork;

#[derive(Serialize, Deserialize)]
struct SourceNetwork {
    /// A twin of the original, unless pieces are to be verbatim.
    topology: Topology,
    /// The original in that case, which is left out of a saved profile.
    private: Option<Topology>,
    /// Whether `topology` is such a twin.
    #[serde(default)]
    is_rewired: bool,
    kinetics: Option<Kinetics>,
}

impl Subnetwork {
    /// A connected piece of `network` itself, with so many `genes` and all the edges among them.
    pub fn verbatim(network: &Document, genes: usize, seeds: [Seed; 2]) -> Result<Document> {
        let options =
            Options::default().with("verbatim", true).checked(&Subnetwork.info().parameters)?;
        let profile = Subnetwork.profile(network, &options, seeds[0])?.unwrap_or_default();
        Subnetwork.twin(&profile, genes as f64 / network.size().0 as f64, &options, seeds[1])
    }
}

impl Plugin for Subnetwork {
    fn info(&self) -> PluginInfo {
        let regulators = Parameter::number(
            "regulators",
            "the least share of genes that have targets in the original",
        );
        PluginInfo::new("subnetwork", "a piece of a real gene network, for `twin --scale`")
            .with(regulators.min(0).max(1).default(0.25))
            .with(Parameter::switch(
                "verbatim",
                "keep the piece's real names and edges, which discloses them",
            ))
    }
}

impl TopologyGenerator for Subnetwork {
    fn generate(&self, _: &Options, _: Seed) -> Result<Topology> {
        bail!("it needs a real network: use `cosym twin FILE --model subnetwork --scale 0.1`")
    }

    fn profile(&self, original: &Document, options: &Options, seed: Seed) -> Result<Option<Value>> {
        let (real, kinetics) = (distinct_edges(&original.topology())?, Kinetics::of(original));
        let profile = if options.get::<Option<bool>>("verbatim")? == Some(true) {
            SourceNetwork { topology: real, private: None, is_rewired: false, kinetics }
        } else {
            let topology = rewired(real.clone(), seed)?;
            SourceNetwork { topology, private: Some(real), is_rewired: true, kinetics }
        };
        Ok(Some(serde_json::to_value(profile)?))
    }

    fn twin(&self, profile: &Value, scale: f64, options: &Options, seed: Seed) -> Result<Document> {
        let SourceNetwork { topology, private, is_rewired, kinetics } =
            SourceNetwork::deserialize(profile)?;
        let is_verbatim: bool = options.get("verbatim")?;
        ensure!(
            !is_verbatim || !is_rewired || private.is_some(),
            "this profile was saved without `verbatim`, so it holds no real names or edges"
        );
        let topology = private.unwrap_or(topology);
        topology.validate()?;
        let (count, all) = ((topology.nodes as f64 * scale).round() as usize, topology.nodes);
        ensure!(
            (2..=all).contains(&count),
            "a piece of this network has 2 to {all} genes, not {count}"
        );
        let chosen = grow(&topology, count, options.get("regulators")?, &mut seed.child(0).rng());
        let place = |gene: u32| chosen.binary_search(&gene).ok().map(|place| place as u32);
        let inner = topology
            .edges
            .iter()
            .enumerate()
            .filter_map(|(row, &[from, to])| Some((row, [place(from)?, place(to)?])));
        let (rows, edges): (Vec<_>, Vec<_>) = inner.unzip();
        let mut piece = Topology::new(count, edges);
        piece.names = Some(chosen.iter().map(|&gene| topology.name(gene)).collect());
        let signs = topology
            .edge_attributes
            .get("sign")
            .filter(|signs| rows.iter().any(|&row| signs.text(row) != "?"));
        let signs = signs.map(|signs| {
            ("sign".to_owned(), Column::labels(rows.iter().map(|&row| signs.text(row))))
        });
        piece.edge_attributes.extend(signs);
        let piece = if is_verbatim { piece } else { rewired(piece, seed.child(2))? };
        Kinetics::give(kinetics, piece, seed.child(1))
    }
}

/// The chosen genes, in order.
fn grow(topology: &Topology, count: usize, share_of_regulators: f64, rng: &mut Rng) -> Vec<u32> {
    let graph = SimpleGraph::new(topology.nodes, topology.edges.iter().copied());
    let degree = |gene: u32| graph.neighbours()[gene].len() as f64;
    let mut is_regulator = vec![false; topology.nodes];
    topology.edges.iter().for_each(|&[from, to]| is_regulator[from as usize] |= from != to);
    // Parts that are large enough come in random order, and then the others from the largest.
    let parts = graph.components();
    let mut parts = parts.iter().collect_vec();
    parts.shuffle(rng);
    parts.sort_by_key(|part| count.saturating_sub(part.len()));

    let (mut chosen, mut links) = (Vec::new(), vec![0_u32; topology.nodes]);
    let (mut volume, mut regulators) = (0.0, 0.0);
    for part in parts {
        let starts = part.iter().copied().max_set_by_key(|&gene| is_regulator[gene as usize]);
        // The neighbours of the chosen genes: those that are regulators, and the others.
        let mut frontier = [Vec::from_iter(starts.choose(rng).copied()), Vec::new()];
        frontier[0].iter().for_each(|&start| links[start as usize] = 1);
        while chosen.len() < count && frontier.iter().any(|genes| !genes.is_empty()) {
            let [first, second] = frontier.each_ref().map(Vec::len);
            let needs_regulator = regulators < share_of_regulators * (chosen.len() + 1) as f64;
            let eligible = if needs_regulator && first > 0 { first } else { first + second };
            let sample = index::sample(rng, eligible, eligible.min(MOST_COMPARED));
            let with_loss = |place: usize| {
                let (side, place) = if place < first { (0, place) } else { (1, place - first) };
                let gene = frontier[side][place];
                let expected = degree(gene) * volume / (2 * graph.edges() + 1) as f64;
                (expected - f64::from(links[gene as usize]), side, place)
            };
            let mut rated = sample.iter().map(with_loss).collect_vec();
            let rank = rng.random_range(0..(SHORTLIST * rated.len() as f64).ceil() as usize);
            let (_, side, place) =
                *rated.select_nth_unstable_by(rank, |a, b| a.0.total_cmp(&b.0)).1;
            let gene = frontier[side].swap_remove(place);
            for &neighbour in &graph.neighbours()[gene] {
                links[neighbour as usize] += 1;
                if links[neighbour as usize] == 1 {
                    frontier[usize::from(!is_regulator[neighbour as usize])].push(neighbour);
                }
            }
            volume += degree(gene);
            regulators += f64::from(is_regulator[gene as usize]);
            chosen.push(gene);
        }
    }
    chosen.sort_unstable();
    chosen
}

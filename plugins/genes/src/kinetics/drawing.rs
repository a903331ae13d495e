//! Random kinetics for a topology, after Marbach et al., PNAS 107 (2010), as in GeneNetWeaver.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use cosym_core::library::{Catalogue, Formula};
use cosym_core::solver::Instance;
use cosym_core::topology::Column;
use cosym_core::{CompressedRows, Library, Names, Plant, Rng, Seed, Topology, progress};
use cosym_tables::{Sign, signs_of};
use foldhash::HashMap;
use itertools::Itertools;
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::boolean::{Rule, is_in_name};
use crate::regulation::{Module, Regulation};

/// With no more modules than this, a gene costs time in proportion to its regulators.
const MOST_MODULES: usize = 8;

/// The topology with each edge once and with a `sign` for each, and with genes G1, G2.. if it has no names.
pub(crate) fn distinct_edges(topology: &Topology) -> Result<Topology> {
    let (mut signs, mut edges) = (HashMap::default(), Vec::new());
    let given = signs_of(topology);
    if given.is_none() && topology.edge_attributes.contains_key("weight") {
        progress::note(
            "no weight is negative, so the weights are not taken for signs; in a table, `--values signs` makes them so",
        );
    }
    for (row, &edge) in topology.edges.iter().enumerate() {
        let sign = given.as_ref().map_or(Sign::Unknown, |signs| signs[row]);
        let known = signs.entry(edge).or_insert_with(|| {
            edges.push(edge);
            sign
        });
        *known = known.agreed_with(sign).ok_or_else(|| {
            let [from, to] = edge.map(|gene| topology.name(gene));
            anyhow!(
                "the edge {from} -> {to} has the signs {} and {}",
                known.symbol(),
                sign.symbol()
            )
        })?;
    }
    let column = Column::labels(edges.iter().map(|edge| signs[edge].symbol()));
    let mut distinct = Topology::new(topology.nodes, edges);
    distinct.names =
        Some(topology.names.clone().unwrap_or_else(|| crate::gene_names(topology.nodes)));
    distinct.edge_attributes.insert("sign".to_owned(), column);
    Ok(distinct)
}

/// Whether each edge activates. One with both signs or none gets either, at random.
fn decide_signs(topology: &Topology, rng: &mut Rng) -> Vec<bool> {
    let decide = |edge| match &*topology.edge_attributes["sign"].text(edge) {
        "+" => true,
        "-" => false,
        _ => rng.random(),
    };
    (0..topology.edges.len()).map(decide).collect()
}

fn incoming(topology: &Topology) -> CompressedRows {
    CompressedRows::group(
        topology.nodes,
        (0..).zip(&topology.edges).map(|(edge, &[_, to])| [to, edge]),
    )
}

pub(super) fn draw(
    topology: &Arc<Topology>,
    library: &Arc<Library>,
    rng: &mut Rng,
) -> Result<Plant> {
    let (catalogue, activates) = (&library.catalogue, decide_signs(topology, rng));
    let mut instances = |role, count| -> Result<Vec<_>> {
        (0..count)
            .map(|_| Instance::draw(catalogue, catalogue.pick_role(role, rng)?, &[], rng))
            .collect()
    };
    let (nodes, edges) =
        (instances("gene", topology.nodes)?, instances("binding", topology.edges.len())?);
    let spreads = Spreads::new()?;
    let regulate = |edges: &[u32]| regulate(edges, &activates, catalogue, &spreads, rng);
    let regulations: Vec<Regulation> = incoming(topology).iter().map(regulate).try_collect()?;
    let mut topology = Topology::clone(topology);
    let signs = activates.iter().map(|&activates| if activates { "+" } else { "-" });
    topology.edge_attributes.insert("sign".to_owned(), Column::labels(signs));
    let (library, extras) = (library.clone(), serde_json::to_value(regulations)?);
    Ok(Plant { library, topology: topology.into(), edge_names: None, nodes, edges, extras })
}

/// The distributions of a module's effect, of a low level of transcription, and of a middling one.
struct Spreads([Formula; 3]);

impl Spreads {
    fn new() -> Result<Spreads> {
        let bounded = |arguments: &str| Formula::try_from(format!("bounded_normal({arguments})"));
        Ok(Spreads([
            bounded("0.625, 0.125, 0.25, 1")?,
            bounded("0, 0.05, 0, 0.25")?,
            bounded("0.5, 0.0833, 0.25, 0.75")?,
        ]))
    }
}

fn regulate(
    edges: &[u32],
    activates: &[bool],
    catalogue: &Catalogue,
    spreads: &Spreads,
    rng: &mut Rng,
) -> Result<Regulation> {
    let (mut edges, mut groups) = (edges.to_vec(), Vec::<Vec<u32>>::new());
    edges.shuffle(rng);
    for edge in edges {
        match rng.random_range(0..(groups.len() + 1).min(MOST_MODULES)) {
            group if group < groups.len() => groups[group].push(edge),
            _ => groups.push(vec![edge]),
        }
    }
    let [effect, low, middling] = &spreads.0;
    let (mut modules, mut effects) = (Vec::new(), Vec::new());
    for group in groups {
        let (up, down): (Vec<u32>, Vec<u32>) =
            group.into_iter().partition(|&edge| activates[edge as usize]);
        let enhances = if up.len() == down.len() { rng.random() } else { up.len() > down.len() };
        let (activators, deactivators) = if enhances { (up, down) } else { (down, up) };
        let instance = Instance::draw(catalogue, catalogue.pick_role("module", rng)?, &[], rng)?;
        modules.push(Module { instance, activators, deactivators });
        effects.push(effect.draw(&|_| None, rng)? * if enhances { 1.0 } else { -1.0 });
    }
    let basal = match [1.0, -1.0].map(|sign| effects.iter().any(|effect| effect * sign > 0.0)) {
        [false, _] => 1.0,
        [true, false] => low.draw(&|_| None, rng)?,
        [true, true] => middling.draw(&|_| None, rng)?,
    };
    // The weakest enhancer is strengthened until the gene can reach 1, and likewise downwards.
    for (sign, needed) in [(1.0, 1.0 - basal), (-1.0, basal - low.draw(&|_| None, rng)?)] {
        let alike = effects.iter_mut().filter(|effect| **effect * sign > 0.0).collect_vec();
        let missing = needed - alike.iter().map(|effect| effect.abs()).sum::<f64>();
        if let Some(weakest) = alike.into_iter().min_by(|a, b| a.abs().total_cmp(&b.abs())) {
            *weakest += sign * missing.max(0.0);
        }
    }
    let level = |pattern: usize| {
        let active = effects.iter().enumerate().filter(|(module, _)| pattern >> module & 1 == 1);
        active.fold(basal, |sum, (_, effect)| sum + effect).clamp(0.0, 1.0)
    };
    Ok(Regulation::from_table(modules, &(0..1 << effects.len()).map(level).collect_vec()))
}

/// Gives each gene a nested canalising rule, the kind that most published Boolean models have: each
/// regulator in turn either settles the gene or leaves it to the rest.
pub(super) fn draw_boolean(
    topology: &Arc<Topology>,
    library: &Arc<Library>,
    rng: &mut Rng,
) -> Result<Plant> {
    const MOST_NESTED: usize = 8;
    let activates = decide_signs(topology, rng);
    let numbered = crate::gene_names(topology.nodes);
    let names =
        topology.names.as_ref().unwrap_or(&numbered).without(|c| !is_in_name(c)).into_owned();
    let mut rules = Vec::new();
    for edges in incoming(topology).iter() {
        let mut edges = edges.to_vec();
        edges.shuffle(rng);
        let (mut text, mut operator) = (String::new(), " | ");
        for (place, &edge) in edges.iter().enumerate() {
            let next = if place <= MOST_NESTED {
                [" & ", " | "][rng.random_range(0..2)]
            } else {
                operator
            };
            if place > 1 && next != operator {
                text = format!("({text})");
            }
            let (negation, name) = (
                if activates[edge as usize] { "" } else { "!" },
                &names[topology.edges[edge as usize][0]],
            );
            text.extend([if place == 0 { "" } else { next }, negation, name]);
            operator = next;
        }
        rules.push(
            Rule::parse(if text.is_empty() { "1" } else { &text })
                .map_err(|(_, cause)| anyhow!(cause))?,
        );
    }
    boolean_plant(names, rules, library, Seed(rng.random()))
}

/// The network in which each of the first genes has a rule. Any other that a rule names is always on.
pub(crate) fn boolean_plant(
    mut names: Names,
    mut rules: Vec<Rule>,
    library: &Arc<Library>,
    seed: Seed,
) -> Result<Plant> {
    let catalogue = &library.catalogue;
    let (mut pairs, mut signs, mut regulations, mut edges) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let (gene, site, rng) =
        (catalogue.require("gene")?, catalogue.require("boolean_site")?, &mut seed.rng());
    for (target, rule) in (0..).zip(&mut rules) {
        let first = pairs.len() as u32;
        pairs.extend(rule.variables.iter().map(|name| [names.intern(name), target]));
        regulations.push(rule.regulation(first..pairs.len() as u32, catalogue, rng)?);
        signs.extend(rule.signs());
    }
    for _ in &pairs {
        edges.push(Instance::draw(catalogue, site, &[], rng)?);
    }
    regulations.resize(names.len(), Regulation::from_table(Vec::new(), &[1.0]));
    // What a file does not say is drawn from the name, so the order of its lines does not matter.
    let draw = |name| Instance::draw(catalogue, gene, &[], &mut seed.named(name).rng());
    let nodes = names.iter().map(draw).try_collect()?;
    let mut topology = Topology::new(names.len(), pairs);
    topology.names = Some(names);
    topology.edge_attributes.insert("sign".to_owned(), Column::labels(signs));
    let (library, extras) = (library.clone(), serde_json::to_value(regulations)?);
    Ok(Plant { library, topology: topology.into(), edge_names: None, nodes, edges, extras })
}

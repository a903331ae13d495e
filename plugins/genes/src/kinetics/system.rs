//! The equations of some of a network's genes, arranged in columns for their laws.

use std::ops::Range;
use std::sync::Arc;

use cosym_core::solver::{Change, Site};
use foldhash::HashMap;
use itertools::{Itertools, izip};

use super::model::{Ask, Levels, Model, Rows};
use crate::regulation::{Module, Regulation};

/// A product of strengths is capped here, so that a law can multiply two.
const STRONGEST: f64 = 1e150;

/// What never changes about a [`System`].
struct Wiring {
    genes: Vec<u32>,
    /// For each binding site, its regulator.
    regulators: Vec<u32>,
    /// For each module its activating sites, and then its deactivating ones.
    members: Vec<u32>,
    /// How many of either kind each module has.
    shapes: Vec<[usize; 2]>,
    diagram: Diagram,
    rows: HashMap<Site, usize>,
}

/// The diagrams of several genes in one. Its values are the levels of each gene, and then all decisions.
#[derive(Default)]
struct Diagram {
    levels: Vec<Range<usize>>,
    decisions: Vec<[u32; 3]>,
    roots: Vec<u32>,
}

impl Diagram {
    /// `module_rows` has the row of each module of each gene in turn.
    fn join(regulations: &[&Regulation], mut module_rows: &[u32]) -> Diagram {
        let all_levels: usize = regulations.iter().map(|own| own.levels.len()).sum();
        let mut diagram = Diagram::default();
        for own in regulations {
            let first_level = diagram.levels.last().map_or(0, |last| last.end);
            let first_decision = all_levels + diagram.decisions.len();
            let place = |value: u32| match (value as usize).checked_sub(own.levels.len()) {
                Some(decision) => (first_decision + decision) as u32,
                None => first_level as u32 + value,
            };
            let renumber = |&[module, off, on]: &[u32; 3]| {
                [module_rows[module as usize], place(off), place(on)]
            };
            diagram.decisions.extend(own.decisions.iter().map(renumber));
            diagram.roots.push(place((own.levels.len() + own.decisions.len() - 1) as u32));
            diagram.levels.push(first_level..first_level + own.levels.len());
            module_rows = &module_rows[own.modules.len()..];
        }
        diagram
    }

    fn values(&self) -> usize {
        self.levels.last().map_or(0, |last| last.end) + self.decisions.len()
    }
}

/// Some genes, whose regulators may be any. Their columns are in the order of [`System::genes`].
#[derive(Clone)]
pub(crate) struct System<'a> {
    pub model: &'a Model<'a>,
    wiring: Arc<Wiring>,
    genes: Rows,
    sites: Rows,
    modules: Rows,
    /// Each site's regulator's level, and its strength.
    by_site: [Vec<f64>; 2],
    /// Each module's three variables, and how active it is.
    by_module: [Vec<f64>; 4],
    /// The values of the [`Diagram`].
    diagram: Vec<f64>,
    activations: Vec<f64>,
}

impl<'a> System<'a> {
    pub fn new(model: &'a Model<'a>, genes: impl Iterator<Item = u32>) -> System<'a> {
        let plant = model.plant;
        let genes = genes.sorted_by_key(|&gene| plant.nodes[gene as usize].part).collect_vec();
        let regulations = genes.iter().map(|&gene| &model.regulations[gene as usize]).collect_vec();
        // Among modules of one shape, the processor foresees how long each loop over sites is.
        let shape = |module: &Module| {
            (module.instance.part, module.activators.len(), module.deactivators.len())
        };
        let modules = regulations.iter().flat_map(|own| &own.modules).enumerate();
        let modules = modules.sorted_by_key(|(_, module)| shape(module)).collect_vec();
        let edges = modules.iter().flat_map(|(_, module)| module.edges());
        let edges = edges.sorted_by_key(|&edge| plant.edges[edge as usize].part).collect_vec();
        let nodes = genes.iter().map(|&gene| Site::Node(gene)).zip(0..);
        let rows: HashMap<Site, usize> =
            nodes.chain(edges.iter().map(|&edge| Site::Edge(edge)).zip(0..)).collect();
        let members = modules.iter().flat_map(|(_, module)| module.edges());
        let members = members.map(|edge| rows[&Site::Edge(edge)] as u32).collect();
        let shapes =
            modules.iter().map(|(_, it)| [it.activators.len(), it.deactivators.len()]).collect();
        let mut module_rows = vec![0; modules.len()];
        (0..).zip(&modules).for_each(|(row, &(number, _))| module_rows[number] = row);
        let diagram = Diagram::join(&regulations, &module_rows);
        let regulators = edges.iter().map(|&edge| plant.topology.edges[edge as usize][0]).collect();
        let mut system = System {
            model,
            genes: Rows::new(model, genes.iter().map(|&gene| &plant.nodes[gene as usize])),
            sites: Rows::new(model, edges.iter().map(|&edge| &plant.edges[edge as usize])),
            modules: Rows::new(model, modules.iter().map(|(_, module)| &module.instance)),
            by_site: std::array::from_fn(|_| vec![0.0; edges.len()]),
            by_module: std::array::from_fn(|_| vec![0.0; modules.len()]),
            diagram: vec![0.0; diagram.values()],
            activations: vec![0.0; genes.len()],
            wiring: Arc::new(Wiring { genes, regulators, members, shapes, diagram, rows }),
        };
        for row in 0..system.activations.len() {
            system.shift(row, plant.value(Site::Node(system.genes()[row]), "shift").unwrap_or(0.0));
        }
        system
    }

    pub fn genes(&self) -> &[u32] {
        &self.wiring.genes
    }

    /// The gene at the start of each of its binding sites.
    pub fn regulators(&self) -> &[u32] {
        &self.wiring.regulators
    }

    pub fn has(&self, site: Site) -> bool {
        self.wiring.rows.contains_key(&site)
    }

    /// Moves all the levels of a gene by one amount, within 0 to 1.
    fn shift(&mut self, row: usize, amount: f64) {
        let original = &self.model.regulations[self.wiring.genes[row] as usize].levels;
        self.diagram[self.wiring.diagram.levels[row].clone()]
            .iter_mut()
            .set_from(original.iter().map(|a| (a + amount).clamp(0.0, 1.0)));
    }

    /// Makes a change, if it is to one of this system's genes or sites.
    pub fn apply(&mut self, Change { site, parameter, value, .. }: &Change) {
        let (Some(&row), Some(index)) =
            (self.wiring.rows.get(site), self.model.plant.part(*site).parameter(parameter))
        else {
            return;
        };
        match site {
            Site::Node(_) if parameter == "shift" => self.shift(row, *value),
            Site::Node(_) => self.genes.set(row, index, *value),
            Site::Edge(_) => self.sites.set(row, index, *value),
        }
    }

    pub fn changed(&self, changes: &[Change]) -> System<'a> {
        let mut system = self.clone();
        changes.iter().for_each(|change| system.apply(change));
        system
    }

    /// Works out the activations from the level of each protein of the whole network.
    pub fn regulate(&mut self, proteins: &[f64]) {
        let (wiring, [levels, strengths]) = (&*self.wiring, &mut self.by_site);
        levels
            .iter_mut()
            .zip(&wiring.regulators)
            .for_each(|(level, &gene)| *level = proteins[gene as usize]);
        self.sites.evaluate(0, [levels], [strengths]);
        let [activators, deactivators, occupancies, active] = &mut self.by_module;
        // The levels have been used, so their column takes the chance that each site is free.
        let vacancies = levels;
        izip!(&mut *vacancies, &*strengths)
            .for_each(|(free, strength)| *free = 1.0 / (1.0 + strength));
        let mut sites = &wiring.members[..];
        for (module, &[activating, deactivating]) in wiring.shapes.iter().enumerate() {
            let own;
            (own, sites) = sites.split_at(activating + deactivating);
            let (mut on, mut off, mut occupancy) = (1.0, f64::from(deactivating > 0), 1.0);
            for site in own[..activating].iter().map(|&site| site as usize) {
                on = capped(on * strengths[site]);
                occupancy *= strengths[site] * vacancies[site];
            }
            for site in own[activating..].iter().map(|&site| site as usize) {
                off = capped(off * strengths[site]);
                occupancy *= vacancies[site];
            }
            (activators[module], deactivators[module], occupancies[module]) = (on, off, occupancy);
        }
        self.modules.evaluate(0, [activators, deactivators, occupancies], [active]);
        let diagram = &mut self.diagram[..];
        for (own, &[module, off, on]) in
            (diagram.len() - wiring.diagram.decisions.len()..).zip(&wiring.diagram.decisions)
        {
            let (off, on) = (diagram[off as usize], diagram[on as usize]);
            diagram[own] = off + active[module as usize] * (on - off);
        }
        self.activations
            .iter_mut()
            .zip(&wiring.diagram.roots)
            .for_each(|(own, &root)| *own = diagram[root as usize]);
    }

    /// Evaluates the genes' laws at the activations last worked out, and the given levels of its own.
    pub fn ask<const L: usize>(
        &mut self,
        ask: Ask,
        [first, second]: [&[f64]; 2],
        answers: [&mut [f64]; L],
    ) {
        self.genes.evaluate(ask as usize, [first, second, &self.activations], answers);
    }

    /// Its own genes' mRNA levels and then their protein levels, in one list.
    pub fn gather(&self, levels: &Levels) -> Vec<f64> {
        levels.iter().flat_map(|all| self.genes().iter().map(|&gene| all[gene as usize])).collect()
    }

    /// Puts back one half of such a list.
    pub fn scatter(&self, own: &[f64], all: &mut [f64]) {
        self.genes().iter().zip(own).for_each(|(&gene, &level)| all[gene as usize] = level);
    }
}

fn capped(product: f64) -> f64 {
    if product > STRONGEST { STRONGEST } else { product }
}

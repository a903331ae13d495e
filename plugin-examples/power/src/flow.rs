//! The DC power flow, as MATPOWER's `rundcpf` defines it.
//!
//! A branch carries `susceptance * (angle at its start - angle at its end - shift)`. At each bus the
//! branches carry away what the bus injects. That gives one sparse linear system for the angles.

use std::collections::BTreeMap;

use cosym_core::solver::Site;
use cosym_core::{Plant, Result, anyhow};
use petgraph::unionfind::UnionFind;
use rsparse::data::Sprs;

use crate::grid::{Extras, GENERATOR_BUS, ISOLATED_BUS, REFERENCE_BUS};

/// The numbers that decide a grid's flows, in MW and radians.
#[derive(Clone)]
pub struct Network {
    base_mva: f64,
    pub buses: Vec<Bus>,
    branches: Vec<Branch>,
}

#[derive(Clone, Default)]
pub struct Bus {
    kind: f64,
    has_generator: bool,
    /// It holds only at a slack bus.
    angle: f64,
    pub load: f64,
    pub injection: f64,
}

#[derive(Clone, Default)]
struct Branch {
    ends: [usize; 2],
    susceptance: f64,
    shift: f64,
    rating: f64,
}

/// A solved grid.
pub struct Flow {
    /// At each bus, in radians. A bus that no generator reaches has none.
    pub angles: Vec<Option<f64>>,
    /// In each branch, from its first bus to its second, in MW.
    pub flows: Vec<f64>,
    /// How many parts of the grid run on their own.
    pub islands: usize,
}

/// A parameter or a law of the component at `site`.
fn value(plant: &Plant, site: Site, name: &str) -> Result<f64> {
    let part = plant.part(site);
    match (plant.value(site, name), part.law(name)) {
        (Some(value), _) => Ok(value),
        (None, Some(law)) => law
            .value(&|name| value(plant, site, name).ok())
            .map_err(|error| anyhow!("the {name} of {} {}: {error}", part.name, plant.name(site))),
        (None, None) => Err(anyhow!("the component `{}` has no `{name}`", part.name)),
    }
}

impl Flow {
    /// The mean flow in a branch, whichever way it runs.
    pub fn mean(&self) -> f64 {
        self.flows.iter().map(|flow| flow.abs()).sum::<f64>() / self.flows.len().max(1) as f64
    }
}

impl Network {
    pub fn of(plant: &Plant) -> Result<Network> {
        let mut network = Network {
            base_mva: Extras::of(plant)?.base_mva,
            buses: vec![Bus::default(); plant.nodes.len()],
            branches: vec![Branch::default(); plant.edges.len()],
        };
        plant.sites().try_for_each(|site| network.update(plant, site))?;
        Ok(network)
    }

    /// Reads the component at `site` from the plant.
    pub fn update(&mut self, plant: &Plant, site: Site) -> Result<()> {
        let value = |name| value(plant, site, name);
        match site {
            Site::Node(bus) => {
                self.buses[bus as usize] = Bus {
                    kind: value("kind")?,
                    has_generator: value("has_generator")? != 0.0,
                    angle: value("angle")?.to_radians(),
                    load: value("load")?,
                    injection: value("injection")?,
                }
            }
            Site::Edge(branch) => {
                self.branches[branch as usize] = Branch {
                    ends: plant.topology.edges[branch as usize].map(|bus| bus as usize),
                    susceptance: value("susceptance")? * self.base_mva,
                    shift: value("shift")?.to_radians(),
                    rating: value("rating")?,
                }
            }
        }
        Ok(())
    }

    fn is_in_service(&self, branch: &Branch) -> bool {
        branch.susceptance != 0.0
            && branch.ends.iter().all(|&bus| self.buses[bus].kind != ISOLATED_BUS)
    }

    /// For each bus, one bus of its island, which is the same for the whole island.
    pub fn islands(&self) -> Vec<usize> {
        let mut islands = UnionFind::new(self.buses.len());
        for branch in self.branches.iter().filter(|branch| self.is_in_service(branch)) {
            islands.union(branch.ends[0], branch.ends[1]);
        }
        islands.into_labeling()
    }

    /// Solves each island. Its slack buses keep their angle, and make up for what the island lacks.
    /// They are its reference buses that have a generator, or else its first generator bus that has.
    pub fn solve(&self) -> Result<Flow> {
        let (islands, count) = (self.islands(), self.buses.len());
        let (mut is_slack, mut is_live) = (vec![false; count], vec![false; count]);
        for kind in [REFERENCE_BUS, GENERATOR_BUS] {
            for (number, bus) in self.buses.iter().enumerate() {
                let is_needed = kind == REFERENCE_BUS || !is_live[islands[number]];
                if bus.kind == kind && bus.has_generator && is_needed {
                    (is_slack[number], is_live[islands[number]]) = (true, true);
                }
            }
        }
        let is_supplied = |bus: usize| is_live[islands[bus]];
        let carries = |branch: &Branch| self.is_in_service(branch) && is_supplied(branch.ends[0]);

        // A bus whose angle is not sought gets the equation `angle = its own angle`.
        let is_sought = |bus: usize| is_supplied(bus) && !is_slack[bus];
        let (mut matrix, mut right) = (BTreeMap::new(), Vec::new());
        for (number, bus) in self.buses.iter().enumerate() {
            matrix.insert([number; 2], if is_sought(number) { 0.0 } else { 1.0 });
            right.push(if is_sought(number) { bus.injection } else { bus.angle });
        }
        for branch in self.branches.iter().filter(|branch| carries(branch)) {
            let Branch { ends: [from, to], susceptance, shift, .. } = *branch;
            for (near, far, shift) in [(from, to, shift), (to, from, -shift)] {
                if !is_sought(near) {
                    continue;
                }
                right[near] += susceptance * shift;
                *matrix.entry([near, near]).or_default() += susceptance;
                if is_sought(far) {
                    *matrix.entry([far, near]).or_default() -= susceptance;
                } else {
                    right[near] += susceptance * self.buses[far].angle;
                }
            }
        }

        let angles = solve_sparse(&matrix, right)?;
        let flow = |branch: &Branch| {
            let difference = angles[branch.ends[0]] - angles[branch.ends[1]] - branch.shift;
            if carries(branch) { branch.susceptance * difference } else { 0.0 }
        };
        Ok(Flow {
            flows: self.branches.iter().map(flow).collect(),
            angles: (0..count).map(|bus| is_supplied(bus).then_some(angles[bus])).collect(),
            islands: is_live.iter().filter(|&&is_live| is_live).count(),
        })
    }

    /// The largest flow as a share of its branch's rating, if any branch has a rating.
    pub fn max_loading(&self, flow: &Flow) -> Option<f64> {
        let rated = self.branches.iter().zip(&flow.flows).filter(|(branch, _)| branch.rating > 0.0);
        rated.map(|(branch, flow)| flow.abs() / branch.rating).reduce(f64::max)
    }
}

/// Solves `matrix * x = right`, where each entry is under `[column, row]`. It factors by LU, since
/// series capacitors have a negative reactance, and the matrix is then not positive definite.
fn solve_sparse(matrix: &BTreeMap<[usize; 2], f64>, mut right: Vec<f64>) -> Result<Vec<f64>> {
    const NATURAL_ORDER: i8 = -1;
    const MINIMUM_DEGREE: i8 = 0;
    const PIVOT_THRESHOLD: f64 = 0.01;
    let size = right.len();
    let mut sparse = Sprs::zeros(size, size, matrix.len());
    for (place, (&[column, row], &entry)) in matrix.iter().enumerate() {
        (sparse.i[place], sparse.x[place], sparse.p[column + 1]) = (row, entry, place as isize + 1);
    }
    // rsparse cannot reorder a matrix of one row.
    let order = if size < 2 { NATURAL_ORDER } else { MINIMUM_DEGREE };
    rsparse::lusol(&sparse, &mut right, order, PIVOT_THRESHOLD).map_err(|_| {
        anyhow!("the reactances cancel each other, so the flows are not determined")
    })?;
    Ok(right)
}

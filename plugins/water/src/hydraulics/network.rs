//! A plant, arranged for solving: nodes as rows of the equations, and links grouped by their part.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use cosym_core::library::{Part, Place};
use cosym_core::solver::Site;
use cosym_core::{CompressedRows, Options, Plant};
use cosym_laws::Kernel;
use itertools::Itertools;

use super::elimination::{Elimination, inverse};
use crate::curves::Curve;
use crate::extras::{Extras, NONE, PressureDriven, reference};
use crate::units::{CUBIC_FOOT, FOOT};

/// How demands fall with the pressure, if they are to and the file does not say how.
const USUAL_DEMAND_LAW: PressureDriven =
    PressureDriven { minimum: 0.0, required: 10.0, exponent: 0.5 };

/// When a link opens and closes by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Passive,
    Pump,
    PowerPump,
    Reducing,
    Sustaining,
    FlowControl,
}

impl Kind {
    /// The unit in which EPANET holds the setting of such a link.
    pub fn customary_unit(self) -> f64 {
        match self {
            Kind::Reducing | Kind::Sustaining => FOOT,
            Kind::FlowControl => CUBIC_FOOT,
            Kind::Passive | Kind::Pump | Kind::PowerPump => 1.0,
        }
    }
}

/// The links that are instances of one part.
pub(super) struct Group<'a> {
    pub part: &'a Part,
    pub kind: Kind,
    pub links: Range<usize>,
    /// Gives the head loss and its slope from `flow`, and the `intercept` and `slope` of a curve.
    pub kernel: Arc<Kernel>,
    /// Each link's curve, if the part is piecewise or positional.
    pub curves: Vec<Curve>,
    /// Whether the curves are over the setting, and not over the flow.
    pub is_positional: bool,
    /// The place of each [`Operating`] parameter among the part's.
    pub operating: [Option<usize>; 5],
}

/// The parameters that say how a link is operated. They are looked at in every solve.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operating {
    Status,
    Setting,
    Stuck,
    OneWay,
    DesignFlow,
}

const OPERATING: [&str; 5] = ["status", "setting", "stuck", "one_way", "design_flow"];

pub(super) struct Tank {
    pub row: usize,
    /// From level to volume, and back.
    pub volumes: [Curve; 2],
    /// The least and the greatest level.
    pub levels: [f64; 2],
    /// The volumes at those levels.
    pub limits: [f64; 2],
    pub overflows: bool,
}

/// A row, a flow or a head, and the pattern that multiplies it.
pub(super) type Patterned = (u32, f64, Option<usize>);

pub(crate) struct Network<'a> {
    pub plant: &'a Plant,
    pub extras: Extras,
    pub(super) elimination: Elimination,
    /// For each row, its node.
    pub nodes: Vec<u32>,
    pub elevations: Vec<f64>,
    /// For each link, its edge; and for each edge, its link.
    pub edges: Vec<u32>,
    pub links: Vec<u32>,
    /// For each link, the rows at its ends, and its entry in the equations.
    pub ends: Vec<[u32; 2]>,
    pub entries: Vec<u32>,
    /// For each row, its links.
    pub incident: CompressedRows,
    pub(super) groups: Vec<Group<'a>>,
    /// For each part that has one, the law of its emitter.
    pub emitters: Vec<Option<Arc<Kernel>>>,
    pub(super) tanks: Vec<Tank>,
    pub reservoirs: Vec<Patterned>,
    pub demands: Vec<Patterned>,
    /// Each pump that has a pattern of speeds, with that pattern.
    pub schedules: Vec<(usize, usize)>,
    pub step: Option<u64>,
    pub pressure_driven: Option<PressureDriven>,
    pub demand_noise: f64,
}

impl<'a> Network<'a> {
    pub fn new(plant: &'a Plant, options: &Options) -> Result<Network<'a>> {
        let mut extras = Extras::of(plant)?;
        let unsupported = &extras.unsupported;
        ensure!(unsupported.is_empty(), "not supported: {}", unsupported.join(", "));
        // EPANET, too, keeps a file's accuracy within these bounds.
        let own = extras.options.accuracy.clamp(1e-5, 0.1);
        extras.options.accuracy = options.get::<Option<f64>>("accuracy")?.unwrap_or(own);

        let pairs = &plant.topology.edges;
        ensure!(pairs.iter().all(|[a, b]| a != b), "a link starts and ends at the same node");
        ensure!(!pairs.is_empty(), "the network has no links");
        let elimination = Elimination::new(plant.nodes.len(), pairs)?;
        let ends_of = |edge: u32| pairs[edge as usize].map(|node| elimination.rows[node as usize]);
        // Links follow the order of their rows, so that a pass over them stays in the cache.
        let by_row = (0..pairs.len() as u32).map(|e| [ends_of(e)[0].min(ends_of(e)[1]), e]);
        let by_row = CompressedRows::group(plant.nodes.len(), by_row);
        let by_part = by_row.items().iter().map(|&e| [plant.edges[e as usize].part.into(), e]);
        let by_part = CompressedRows::group(plant.catalogue().parts.len(), by_part);
        let ends = by_part.items().iter().map(|&edge| ends_of(edge)).collect_vec();
        let touching = (0..).zip(&ends).flat_map(|(link, ends)| ends.map(|row| [row, link]));
        let (nodes, elevations) =
            (inverse(&elimination.rows), plant.column(Place::Node, "elevation", 0.0));
        let emitter = |part: &Part| {
            let laws = ["emitter_pressure", "emitter_pressure'"];
            part.law(laws[0]).map(|_| Kernel::new(part, &["flow"], &laws)).transpose()
        };
        let mut network = Network {
            plant,
            elevations: nodes.iter().map(|&node| elevations[node as usize]).collect(),
            nodes,
            edges: by_part.items().to_vec(),
            links: inverse(by_part.items()),
            entries: ends.iter().map(|&ends| elimination.entry(ends)).collect(),
            incident: CompressedRows::group(plant.nodes.len(), touching),
            ends,
            groups: group(plant, &extras, &by_part)?,
            emitters: plant.catalogue().parts.iter().map(emitter).try_collect()?,
            tanks: Vec::new(),
            reservoirs: Vec::new(),
            demands: Vec::new(),
            schedules: Vec::new(),
            step: options.get("step")?,
            pressure_driven: demand_law(extras.options.pressure_driven, options)?,
            demand_noise: options.get::<Option<f64>>("demand_noise")?.unwrap_or(0.0),
            elimination,
            extras,
        };
        network.add_sources()?;
        network.add_patterns();
        Ok(network)
    }

    pub fn row(&self, node: u32) -> usize {
        self.elimination.rows[node as usize] as usize
    }

    pub fn site(&self, link: usize) -> Site {
        Site::Edge(self.edges[link])
    }

    /// The index of a link's group.
    pub fn group_of(&self, link: usize) -> usize {
        self.groups.partition_point(|group| group.links.end <= link)
    }

    pub(super) fn kind(&self, link: usize) -> Kind {
        self.groups[self.group_of(link)].kind
    }

    /// The index of the tank at a row.
    pub fn tank_at(&self, row: usize) -> Option<usize> {
        self.tanks.binary_search_by_key(&row, |tank| tank.row).ok()
    }

    pub fn power_pumps(&self) -> impl Iterator<Item = usize> {
        let groups = self.groups.iter().filter(|group| group.kind == Kind::PowerPump);
        groups.flat_map(|group| group.links.clone())
    }

    /// The rows whose heads are given.
    pub fn sources(&self) -> impl Iterator<Item = usize> {
        let reservoirs = self.reservoirs.iter().map(|reservoir| reservoir.0 as usize);
        reservoirs.chain(self.tanks.iter().map(|tank| tank.row))
    }

    fn add_sources(&mut self) -> Result<()> {
        let plant = self.plant;
        let is_junction =
            plant.catalogue().parts.iter().map(|part| part.is("junction")).collect_vec();
        for (node, _) in (0..).zip(&plant.nodes).filter(|(_, i)| !is_junction[usize::from(i.part)])
        {
            let (site, row, length) =
                (Site::Node(node), self.row(node), self.extras.units.length());
            let value = |name, absent| plant.value(site, name).unwrap_or(absent);
            let area = std::f64::consts::FRAC_PI_4 * value("diameter", 0.0).powi(2);
            let volumes = match reference(value("curve", NONE)) {
                Some(curve) => {
                    Curve::new(&self.extras.curves[curve].values, [length, length.powi(3)])
                }
                None => Curve::new(&[[0.0, 0.0], [1.0, area]], [1.0; 2]),
            };
            let part = plant.part(site);
            ensure!(
                part.is("tank") || part.is("reservoir"),
                "not supported: the component `{}`",
                part.name
            );
            match volumes.and_then(|volumes| Some([volumes.clone(), volumes.inverse()?])) {
                Some(volumes) if part.is("tank") && plant.value(site, "diameter") != Some(0.0) => {
                    let levels = [value("min_level", 0.0), value("max_level", f64::MAX)];
                    self.tanks.push(Tank {
                        row,
                        limits: levels.map(|level| volumes[0].at(level)),
                        volumes,
                        levels,
                        overflows: value("overflow", 0.0) != 0.0,
                    })
                }
                // A tank without a diameter never fills or drains, as in EPANET, even if it has a curve.
                _ => {
                    let head = self.elevations[row] + value("level", 0.0);
                    self.reservoirs.push((row as u32, head, reference(value("pattern", NONE))));
                }
            }
        }
        self.tanks.sort_by_key(|tank| tank.row);
        ensure!(self.sources().next().is_some(), "the network has no tank and no reservoir");
        Ok(())
    }

    fn add_patterns(&mut self) {
        let demands = self.extras.all_demands(self.plant).into_iter();
        self.demands =
            demands.map(|(node, flow, pattern)| (self.row(node) as u32, flow, pattern)).collect();
        let pumps =
            self.groups.iter().filter(|group| group.part.is("pump")).flat_map(|g| g.links.clone());
        let schedule =
            |link| Some((link, reference(self.plant.value(self.site(link), "pattern")?)?));
        self.schedules = pumps.filter_map(schedule).collect();
    }
}

fn demand_law(own: Option<PressureDriven>, options: &Options) -> Result<Option<PressureDriven>> {
    let required: Option<f64> = options.get("required_pressure")?;
    let is_driven = match options.get::<Option<String>>("demand_model")? {
        Some(model) => model == "pressure",
        None => own.is_some() || required.is_some(),
    };
    let law = own.unwrap_or(USUAL_DEMAND_LAW);
    let law = PressureDriven { required: required.unwrap_or(law.required), ..law };
    ensure!(
        law.required > law.minimum && law.exponent > 0.0,
        "the required pressure must be above the minimum pressure of {} m",
        law.minimum
    );
    Ok(is_driven.then_some(law))
}

fn group<'a>(
    plant: &'a Plant,
    extras: &Extras,
    by_part: &CompressedRows,
) -> Result<Vec<Group<'a>>> {
    let kinds = [
        ("constant_power", Kind::PowerPump),
        ("pump", Kind::Pump),
        ("pressure_reducing", Kind::Reducing),
        ("pressure_sustaining", Kind::Sustaining),
        ("flow_controlling", Kind::FlowControl),
    ];
    let curve = |&edge: &u32| {
        let index = plant.value(Site::Edge(edge), "curve").and_then(reference);
        let points = index.map_or(&[][..], |index| &extras.curves[index].values);
        let curve = match plant.part(Site::Edge(edge)).is("positional") {
            true => Curve::of_opening(points),
            false => Curve::new(points, [extras.units.flow(), extras.units.length()]),
        };
        let name = || plant.name(Site::Edge(edge));
        curve.with_context(|| format!("{} needs a curve with rising flow", name()))
    };
    let (mut groups, mut start) = (Vec::new(), 0);
    for (part, edges) in
        plant.catalogue().parts.iter().zip(by_part.iter()).filter(|g| !g.1.is_empty())
    {
        let is_positional = part.is("positional");
        let is_piecewise = is_positional || part.is("piecewise");
        let variables = &["flow", "intercept", "slope"][..if is_piecewise { 3 } else { 1 }];
        groups.push(Group {
            part,
            kind: kinds.iter().find(|kind| part.is(kind.0)).map_or(Kind::Passive, |kind| kind.1),
            links: start..start + edges.len(),
            kernel: Kernel::new(part, variables, &["head_loss", "head_loss'"])?,
            curves: edges.iter().filter(|_| is_piecewise).map(curve).try_collect()?,
            is_positional,
            operating: OPERATING.map(|name| part.parameter(name)),
        });
        start += edges.len();
    }
    Ok(groups)
}

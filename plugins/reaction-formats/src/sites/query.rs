//! Graphs as queries: what must be found, and how often each find counts.

use std::collections::HashSet;

use cosym_core::expression::Expr;
use cosym_core::expression::Operator::{Equal, GreaterOrEqual, LessOrEqual, NotEqual, Subtract};
use itertools::Itertools;

use super::encoder::Occupancy;
use super::{ClassId, Encoder, End, Graph, Labels, Link, Molecule, Site, Types};
use crate::draft::{Pattern, Rewrite};
use crate::formula::{self, all, any, binary, literal, not, product, shifted, text, truth};
use crate::scanner::{Checked, unsupported};

/// The rule language's limit on the nodes and edges of a rule, less some for what is added to it.
const LARGEST_GRAPH: usize = 110;

const MOST_NUMBERINGS: usize = 5000;

/// The part of a graph that tells its matches apart. The rest need only be found in some way.
pub struct Determined {
    pub molecules: Vec<bool>,
    sites: HashSet<End>,
    /// Whether alike sites tell matches apart even where they do not change.
    counts_embeddings: bool,
}

impl Determined {
    /// Every embedding counts, as in Kappa, and in BNGL's `Molecules` observables.
    pub fn all(graph: &Graph) -> Determined {
        let molecules = vec![true; graph.molecules.len()];
        Determined { molecules, sites: graph.ends().collect(), counts_embeddings: true }
    }

    /// The `anchors`, the sites that change, and all that can then lie in only one place.
    pub fn by(graph: &Graph, types: &Types, anchors: &[usize]) -> Determined {
        let mut molecules = vec![false; graph.molecules.len()];
        anchors.iter().for_each(|&anchor| molecules[anchor] = true);
        let mut known = Determined { molecules, sites: HashSet::new(), counts_embeddings: false };
        while let Some(end) = graph.ends().find(|&end| known.is_next(graph, types, end)) {
            let partner = if let Link::Bond(other) = graph[end].link { other } else { end };
            known.sites.extend([end, partner]);
            known.molecules[end.molecule] = true;
            known.molecules[partner.molecule] = true;
        }
        known
    }

    fn is_next(&self, graph: &Graph, types: &Types, end: End) -> bool {
        let site = &graph[end];
        let is_ruled_out = |other: End| {
            let is_unlike = matches!((site.link, graph[other].link), (Link::Bond(_), Link::Free));
            self.sites.contains(&other) || is_unlike
        };
        let alike =
            graph.ends().filter(|it| it.molecule == end.molecule && graph[*it].class == site.class);
        let is_only_one = || {
            alike.filter(|&other| other != end && is_ruled_out(other)).count() + 1
                == types[site.class].copies
        };
        !self.has(end) && (site.changes() || self.molecules[end.molecule] && is_only_one())
    }

    pub fn has(&self, end: End) -> bool {
        self.sites.contains(&end)
    }

    /// The first of `molecules` that is determined.
    pub fn first_of(&self, molecules: &[usize]) -> Option<usize> {
        molecules.iter().copied().find(|&molecule| self.molecules[molecule])
    }
}

/// One of the ways in which a graph applies. No two of them have a match in common.
pub struct Application {
    /// With its alike sites numbered.
    pub graph: Graph,
    pub rewrite: Rewrite,
    /// For how many matches of the graph a match of the query stands.
    pub weight: Expr,
}

impl Graph {
    /// Refuses what is too large for a rule or a pattern.
    pub fn check_size(&self) -> Checked {
        if self.molecules.len() + self.bonds().chain(self.new_bonds()).count() <= LARGEST_GRAPH {
            return Ok(());
        }
        unsupported(&self.span, format!("over {LARGEST_GRAPH} molecules and bonds in a pattern"))
    }
}

impl Encoder<'_> {
    /// The queries of a graph, without its changes.
    pub fn queries(
        &mut self,
        graph: &Graph,
        labels: &Labels,
        determined: &Determined,
    ) -> Checked<Vec<Application>> {
        graph.check_size()?;
        let numbers = |graph: &Graph| {
            graph.ends().filter(|&end| determined.has(end)).map(|end| graph[end].copy).collect_vec()
        };
        let numberings = self.numberings(graph)?.into_iter().sorted_by_key(numbers);
        let mut applications = Vec::new();
        for (_, group) in &numberings.chunk_by(numbers) {
            let group = group.collect_vec();
            let (graph, when) = (&group[0], self.pattern(&group[0], labels, determined, true));
            let contexts = group.iter().map(|it| self.pattern(it, labels, determined, false));
            let contexts = contexts.unique_by(Pattern::text).collect_vec();
            let weight = self.weight(graph, labels, determined);
            let mut add = |rewrite| {
                applications.push(Application {
                    graph: graph.clone(),
                    rewrite,
                    weight: weight.clone(),
                });
            };
            if contexts.iter().all(|context| context.paths.is_empty()) {
                add(when.provided([any(contexts.into_iter().map(|it| all(it.guards)))]).into());
                continue;
            }
            for (at, context) in contexts.iter().enumerate() {
                let (requires, unless) = (vec![context.clone()], contexts[..at].to_vec());
                add(Rewrite { requires, unless, ..when.clone().into() });
            }
        }
        Ok(applications)
    }

    /// The graph with each way to number the alike sites that it mentions.
    fn numberings(&self, graph: &Graph) -> Checked<Vec<Graph>> {
        let mut graphs = vec![graph.clone()];
        for molecule in graph.present() {
            let own = &graph.molecules[molecule];
            for class in
                self.types.classes(own.molecule_type).filter(|&it| self.types[it].is_numbered())
            {
                let sites = own.sites.iter().positions(|site| site.class == class).collect_vec();
                let orders = (0..self.types[class].copies).permutations(sites.len());
                let numbered = graphs.iter().cartesian_product(orders).map(|(graph, order)| {
                    let mut copy = graph.clone();
                    for (&site, number) in sites.iter().zip(order) {
                        copy.molecules[molecule].sites[site].copy = number;
                    }
                    copy
                });
                graphs = numbered.take(MOST_NUMBERINGS + 1).collect();
                if graphs.len() > MOST_NUMBERINGS {
                    let what =
                        format!("over {MOST_NUMBERINGS} ways to assign alike sites with states");
                    return unsupported(&graph.span, what);
                }
            }
        }
        Ok(graphs)
    }

    /// The part of a graph that is determined, or the part that is not.
    fn pattern(
        &mut self,
        graph: &Graph,
        labels: &Labels,
        determined: &Determined,
        wanted: bool,
    ) -> Pattern {
        let own = graph.present().filter(|&it| determined.molecules[it] == wanted).collect_vec();
        let bonds = graph.bonds().filter(|&[end, _]| determined.has(end) == wanted).collect_vec();
        let mut guards = Vec::new();
        for number in graph.present() {
            let (molecule, node) = (&graph.molecules[number], &labels.nodes[number]);
            for (at, site) in molecule.sites.iter().enumerate() {
                if determined.has(End { molecule: number, site: at }) == wanted {
                    guards.extend(self.site_guards(node, site));
                }
            }
            if own.contains(&number) {
                guards.extend(self.count_guards(node, molecule));
            }
        }
        let pieces = if graph.has_complexes { graph.pieces() } else { Vec::new() };
        for reactant in graph.reactants() {
            let hub = determined.first_of(&reactant).unwrap_or(reactant[0]);
            for piece in pieces.iter().filter(|it| reactant.contains(&it[0]) && !it.contains(&hub))
            {
                let member = determined.first_of(piece);
                if member.is_some() == wanted {
                    let pair = [member.unwrap_or(piece[0]), hub];
                    guards.push(self.compare_complexes(graph, labels, pair, Equal));
                }
            }
        }
        Pattern { paths: self.paths(graph, labels, &own, &bonds), guards }
    }

    /// What must hold of a molecule by itself.
    pub fn molecule_guards(&self, node: &str, molecule: &Molecule) -> Vec<Expr> {
        let of_sites = molecule.sites.iter().flat_map(|site| self.site_guards(node, site));
        of_sites.chain(self.count_guards(node, molecule)).collect()
    }

    fn site_guards(&self, node: &str, site: &Site) -> Vec<Expr> {
        let (class, state) = (&self.types[site.class], self.state(node, site.port()));
        let mut guards = Vec::new();
        guards.extend(site.state.map(|it| binary(state.clone(), Equal, text(&class.states[it]))));
        guards
            .extend(site.test.map(|(operator, it)| binary(state.clone(), operator, Expr::int(it))));
        if let Some((least, _)) = class.range.filter(|_| site.increment < 0) {
            guards.push(binary(state, GreaterOrEqual, Expr::int(least - site.increment)));
        }
        let occupied = self.occupied(node, site.port());
        let compare = |operator, partner| {
            binary(occupied.clone(), operator, self.occupied_by(site.class, partner))
        };
        guards.extend(match (site.link, self.occupancy(site.class)) {
            (Link::Any | Link::Bond(_), _) | (Link::Free, Occupancy::Never) => None,
            (_, Occupancy::FreeCount) => None,
            (_, Occupancy::Never) => Some(truth(false)),
            (Link::BoundTo(it), _) if !self.contacts.partners(site.class).contains(&it) => {
                Some(truth(false))
            }
            (Link::Free, Occupancy::Flag) => Some(not(occupied)),
            (_, Occupancy::Flag) => Some(occupied),
            (Link::Free, Occupancy::Partner) => Some(compare(Equal, None)),
            (Link::Bound, Occupancy::Partner) => Some(compare(NotEqual, None)),
            (Link::BoundTo(it), Occupancy::Partner) => Some(compare(Equal, Some(it))),
        });
        guards
    }

    fn count_guards(&self, node: &str, molecule: &Molecule) -> Vec<Expr> {
        let mut guards = Vec::new();
        for class in self.types.classes(molecule.molecule_type) {
            let tally = Tally::of(molecule, class, self.types);
            if self.occupancy(class) != Occupancy::FreeCount || tally.free + tally.bound == 0 {
                continue;
            }
            let free =
                |operator, it| binary(self.occupied(node, (class, 0)), operator, Expr::int(it));
            if tally.free == tally.most_free() {
                guards.push(free(Equal, tally.free));
                continue;
            }
            guards.extend((tally.free > 0).then(|| free(GreaterOrEqual, tally.free)));
            guards.extend((tally.bound > 0).then(|| free(LessOrEqual, tally.most_free())));
        }
        guards
    }

    /// In how many ways the counted sites that tell matches apart can be chosen. Those with bonds
    /// are told apart by their edges already.
    fn weight(&self, graph: &Graph, labels: &Labels, determined: &Determined) -> Expr {
        let mut factors = Vec::new();
        let mut choose = |among: Expr, count: i64| {
            factors.extend((0..count).map(|taken| shifted(among.clone(), -taken)));
        };
        for number in graph.present().filter(|&it| determined.molecules[it]) {
            let molecule = &graph.molecules[number];
            let classes = self.types.classes(molecule.molecule_type);
            for class in classes.filter(|&class| self.types[class].is_counted()) {
                let tally = Tally::of(molecule, class, self.types);
                let (free, bound) = match self.occupancy(class) {
                    Occupancy::Never => (Expr::int(tally.copies), Expr::int(0)),
                    _ if tally.free == tally.most_free() => {
                        (Expr::int(tally.free), Expr::int(tally.bound))
                    }
                    _ => {
                        let free = self.occupied(&labels.nodes[number], (class, 0));
                        (
                            free.clone(),
                            binary(Expr::int(tally.copies - tally.bonds), Subtract, free),
                        )
                    }
                };
                if determined.counts_embeddings {
                    choose(free, tally.free);
                    choose(bound, tally.bound);
                    choose(Expr::int(tally.most_free() - tally.free), tally.any);
                } else {
                    let binding =
                        molecule.sites_of(class).filter(|it| it.link == Link::Free && it.changes());
                    choose(free, binding.count() as i64);
                }
            }
        }
        // An undirected loop matches once, but its two sites can be swapped.
        for [a, b] in graph.bonds().filter(|[a, b]| a.molecule == b.molecule) {
            if graph[a].port() == graph[b].port()
                && (determined.counts_embeddings || graph[a].changes())
            {
                factors.push(Expr::int(2));
            }
        }
        let (constants, others): (Vec<_>, Vec<_>) =
            factors.into_iter().partition(|factor| literal(factor).is_some());
        let constant: f64 = constants.iter().filter_map(literal).product();
        product(std::iter::once(formula::number(constant)).chain(others))
    }
}

/// How many sites of a class a molecule has, and mentions with each kind of link.
struct Tally {
    copies: i64,
    free: i64,
    bonds: i64,
    bound: i64,
    any: i64,
}

impl Tally {
    fn of(molecule: &Molecule, class: ClassId, types: &Types) -> Tally {
        let count =
            |is: fn(Link) -> bool| molecule.sites_of(class).filter(|it| is(it.link)).count() as i64;
        Tally {
            copies: types[class].copies as i64,
            free: count(|link| link == Link::Free),
            bonds: count(|link| matches!(link, Link::Bond(_))),
            bound: count(|link| link == Link::Bound),
            any: count(|link| link == Link::Any),
        }
    }

    fn most_free(&self) -> i64 {
        self.copies - self.bonds - self.bound
    }
}

//! A pattern of molecules, with what a rule changes in it.

use cosym_core::expression::Operator;
use cosym_core::source::Span;
use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use super::{ClassId, Types};

/// A site that a graph mentions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct End {
    pub molecule: usize,
    pub site: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Link {
    Any,
    Free,
    /// To something that the graph does not show.
    Bound,
    /// The same, at a site of this class.
    BoundTo(ClassId),
    Bond(End),
}

impl Link {
    /// Whether the graph shows all that the site is bound to.
    pub fn is_known(self) -> bool {
        matches!(self, Link::Free | Link::Bond(_))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    pub class: ClassId,
    /// Which of the class it is, where those are numbered.
    pub copy: usize,
    pub state: Option<usize>,
    pub link: Link,
    /// These two are given only where they change.
    pub new_state: Option<usize>,
    pub new_link: Option<Link>,
    /// What a counter is compared with, and what is added to it. A new one starts at its least value.
    pub test: Option<(Operator, i64)>,
    pub increment: i64,
}

impl Site {
    pub fn new(class: ClassId, link: Link) -> Site {
        let (copy, state, new_state, new_link, test, increment) = Default::default();
        Site { class, copy, state, link, new_state, new_link, test, increment }
    }

    pub fn changes(&self) -> bool {
        self.new_state.is_some() || self.new_link.is_some() || self.increment != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fate {
    Kept,
    /// It mentions all its sites, as free ones that may change.
    Created,
    Deleted,
}

#[derive(Clone, Debug)]
pub struct Molecule {
    pub molecule_type: usize,
    pub sites: Vec<Site>,
    pub fate: Fate,
    /// In BNGL, the numbers of the complexes that it is in before and after.
    pub reactant: usize,
    pub product: usize,
}

impl Molecule {
    pub fn sites_of(&self, class: ClassId) -> impl Iterator<Item = &Site> + Clone {
        self.sites.iter().filter(move |site| site.class == class)
    }

    pub fn changes(&self) -> bool {
        self.fate != Fate::Kept || self.sites.iter().any(Site::changes)
    }

    /// The classes with a site that may be bound to something that the graph does not show.
    pub fn open_classes<'a>(&'a self, types: &'a Types) -> impl Iterator<Item = ClassId> + 'a {
        types.classes(self.molecule_type).filter(|&class| {
            self.sites_of(class).filter(|site| site.link.is_known()).count() < types[class].copies
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub molecules: Vec<Molecule>,
    pub span: Span,
    /// Whether the molecules of a reactant must be in one complex, also where no bond says so.
    pub has_complexes: bool,
    /// The reactants whose whole complexes are deleted.
    pub vanishing: Vec<usize>,
}

impl std::ops::Index<End> for Graph {
    type Output = Site;

    fn index(&self, end: End) -> &Site {
        &self.molecules[end.molecule].sites[end.site]
    }
}

impl Graph {
    pub fn ends(&self) -> impl Iterator<Item = End> + '_ {
        let molecules = self.molecules.iter().enumerate();
        molecules
            .flat_map(|(molecule, it)| (0..it.sites.len()).map(move |site| End { molecule, site }))
    }

    /// The molecules that are there before the change.
    pub fn present(&self) -> impl Iterator<Item = usize> + '_ {
        self.molecules.iter().positions(|molecule| molecule.fate != Fate::Created)
    }

    /// The molecules of each reactant.
    pub fn reactants(&self) -> Vec<Vec<usize>> {
        self.grouped(|molecule| self.molecules[molecule].reactant)
    }

    fn grouped(&self, key: impl Fn(usize) -> usize) -> Vec<Vec<usize>> {
        let groups = self.present().into_group_map_by(|&molecule| key(molecule));
        groups.into_values().sorted().collect()
    }

    fn pairs(&self, link: fn(&Site) -> Option<Link>) -> impl Iterator<Item = [End; 2]> + '_ {
        self.ends().filter_map(move |end| match link(&self[end]) {
            Some(Link::Bond(other)) if end < other => Some([end, other]),
            _ => None,
        })
    }

    pub fn bonds(&self) -> impl Iterator<Item = [End; 2]> + '_ {
        self.pairs(|site| Some(site.link))
    }

    pub fn new_bonds(&self) -> impl Iterator<Item = [End; 2]> + '_ {
        self.pairs(|site| site.new_link)
    }

    pub fn is_deleted(&self, molecule: usize) -> bool {
        self.molecules[molecule].fate == Fate::Deleted
    }

    /// Whether a bond is gone after the change.
    pub fn breaks(&self, bond: [End; 2]) -> bool {
        bond.iter().any(|&end| self[end].new_link.is_some() || self.is_deleted(end.molecule))
    }

    /// Which molecules these bonds hold together.
    pub fn joined_by(&self, bonds: impl Iterator<Item = [End; 2]>) -> UnionFind<usize> {
        let mut sets = UnionFind::new(self.molecules.len());
        bonds.for_each(|[a, b]| _ = sets.union(a.molecule, b.molecule));
        sets
    }

    /// The molecules of each part that the graph's bonds hold together.
    pub fn pieces(&self) -> Vec<Vec<usize>> {
        let sets = self.joined_by(self.bonds());
        self.grouped(|molecule| sets.find(molecule))
    }

    /// The change that undoes this one, with each molecule and site in the same place. Its pattern is
    /// what this one leaves. It can be applied only if nothing unknown was deleted or overwritten.
    pub fn inverse(&self) -> Graph {
        let mut inverse = Graph { vanishing: Vec::new(), ..self.clone() };
        for molecule in &mut inverse.molecules {
            std::mem::swap(&mut molecule.reactant, &mut molecule.product);
            molecule.fate = match molecule.fate {
                Fate::Kept => Fate::Kept,
                Fate::Created => Fate::Deleted,
                Fate::Deleted => Fate::Created,
            };
            for site in &mut molecule.sites {
                site.new_link = site.new_link.map(|new| std::mem::replace(&mut site.link, new));
                site.new_state = site.new_state.and_then(|new| site.state.replace(new));
                match molecule.fate {
                    Fate::Kept => {}
                    Fate::Created => site.link = Link::Free,
                    Fate::Deleted => (site.new_link, site.new_state) = (None, None),
                }
            }
        }
        inverse
    }

    /// Only these molecules, in this order. No bond may lead from them to others, but a new one may:
    /// it then leads to nothing that the graph shows.
    pub fn only(&self, molecules: &[usize]) -> Graph {
        let moved = |link: Link| match link {
            Link::Bond(End { molecule, site }) => {
                let place = molecules.iter().position(|&kept| kept == molecule);
                place.map_or(Link::Bound, |molecule| Link::Bond(End { molecule, site }))
            }
            other => other,
        };
        let mut kept = molecules.iter().map(|&at| self.molecules[at].clone()).collect_vec();
        for site in kept.iter_mut().flat_map(|molecule| &mut molecule.sites) {
            (site.link, site.new_link) = (moved(site.link), site.new_link.map(moved));
        }
        Graph { molecules: kept, ..self.clone() }
    }

    /// The same pattern, with no change.
    pub fn unchanged(&self) -> Graph {
        let mut pattern = Graph { vanishing: Vec::new(), ..self.clone() };
        for molecule in pattern.molecules.iter_mut().filter(|it| it.fate != Fate::Created) {
            molecule.fate = Fate::Kept;
            for site in &mut molecule.sites {
                (site.new_state, site.new_link, site.increment) = (None, None, 0);
            }
        }
        pattern
    }
}

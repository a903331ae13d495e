//! Molecules as a file writes them, and the graphs that they stand for.

use std::collections::{BTreeMap, HashMap};

use cosym_core::expression::Operator;
use cosym_core::source::Span;
use cosym_core::suggest;
use itertools::Itertools;

use super::{ClassId, End, Fate, Graph, Link, Molecule, MoleculeType, Site, SiteClass, Types};
use crate::scanner::{Checked, fault};

#[derive(Clone, Debug, Default)]
pub struct Mention<'a> {
    pub name: &'a str,
    pub sites: Vec<SiteMention<'a>>,
    /// In BNGL, the number of its pattern on its side of a rule. A bond's label holds only in there.
    pub complex: usize,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct SiteMention<'a> {
    pub name: &'a str,
    /// Only a declaration has several.
    pub states: Vec<&'a str>,
    pub link: WrittenLink<'a>,
    pub counter: Option<CounterMention<'a>>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum WrittenLink<'a> {
    #[default]
    Any,
    Free,
    Bound,
    BoundTo {
        site: &'a str,
        molecule: &'a str,
    },
    Label(&'a str),
}

/// In a declaration, `test` has the least value and `increment` the greatest.
#[derive(Clone, Copy, Debug, Default)]
pub struct CounterMention<'a> {
    pub test: Option<(Operator, i64)>,
    /// The name by which a rate reads it.
    pub variable: Option<&'a str>,
    pub increment: Option<i64>,
}

/// A molecule on the left of a rule, and on the right.
pub type Pair<'m, 'a> = [Option<&'m Mention<'a>>; 2];

impl Types {
    pub fn declare(&mut self, mention: &Mention) -> Checked {
        if self.molecules.iter().any(|known| known.name == mention.name) {
            return fault(&mention.span, format!("`{}` is declared twice", mention.name));
        }
        self.infer(mention);
        let classes = &mut self.molecules.last_mut().expect("it was just added").classes;
        for site in &mention.sites {
            let class = classes.iter_mut().find(|class| class.name == site.name);
            let class = class.expect("it was just added");
            if class.states.len() != site.states.iter().unique().count() {
                return fault(&site.span, "sites of one name must have the same states");
            }
            class.range = site.counter.map(|it| (it.test.map_or(0, |test| test.1), it.increment));
        }
        Ok(())
    }

    /// Adds what a molecule shows of its type, in a model that declares none.
    pub fn infer(&mut self, mention: &Mention) {
        let place = self.molecules.iter().position(|known| known.name == mention.name);
        let place = place.unwrap_or_else(|| {
            self.molecules
                .push(MoleculeType { name: mention.name.to_owned(), classes: Vec::new() });
            self.molecules.len() - 1
        });
        let classes = &mut self.molecules[place].classes;
        for site in &mention.sites {
            let at =
                classes.iter().position(|class| class.name == site.name).unwrap_or_else(|| {
                    classes.push(SiteClass { name: site.name.to_owned(), ..SiteClass::default() });
                    classes.len() - 1
                });
            let (class, namesakes) = (&mut classes[at], mention.sites.iter());
            class.copies = class.copies.max(namesakes.filter(|it| it.name == site.name).count());
            for state in &site.states {
                if !class.states.iter().any(|known| known == state) {
                    class.states.push((*state).to_owned());
                }
            }
        }
    }

    fn find(&self, name: &str, span: &Span) -> Checked<usize> {
        let known = || self.molecules.iter().map(|known| &known.name);
        let place = known().position(|known| known == name);
        place.map_or_else(|| fault(span, suggest::unknown("molecule", name, known())), Ok)
    }

    pub fn find_class(&self, molecule: &str, site: &str, span: &Span) -> Checked<ClassId> {
        let molecule_type = self.find(molecule, span)?;
        let known = || self.molecules[molecule_type].classes.iter().map(|known| &known.name);
        match known().position(|known| known == site) {
            Some(class) => Ok(ClassId { molecule_type, class }),
            None => fault(span, suggest::unknown(&format!("`{molecule}` site"), site, known())),
        }
    }

    fn state(&self, class: ClassId, site: &SiteMention) -> Checked<Option<usize>> {
        let known = &self[class].states;
        match site.states[..] {
            [] => Ok(None),
            [state] => match known.iter().position(|known| known == state) {
                Some(place) => Ok(self[class].has_states().then_some(place)),
                None => {
                    let what = format!("`{}` state", site.name);
                    fault(&site.span, suggest::unknown(&what, state, known))
                }
            },
            _ => fault(&site.span, "a site is in one state"),
        }
    }

    pub fn pattern(&self, mentions: &[Mention], span: &Span) -> Checked<Graph> {
        self.graph(&mentions.iter().map(|it| [Some(it); 2]).collect_vec(), span)
    }

    pub fn creation(&self, mentions: &[Mention], span: &Span) -> Checked<Graph> {
        self.graph(&mentions.iter().map(|it| [None, Some(it)]).collect_vec(), span)
    }

    /// The graph of a rule. Its molecules are in the order of `pairs`, and their sites as written.
    pub fn graph(&self, pairs: &[Pair], span: &Span) -> Checked<Graph> {
        let sites: Vec<_> = pairs.iter().map(aligned).try_collect()?;
        let bonds = [partners(pairs, &sites, 0)?, partners(pairs, &sites, 1)?];
        let mut graph = Graph { span: span.clone(), ..Graph::default() };
        for (number, (&[left, right], sites)) in pairs.iter().zip(&sites).enumerate() {
            let mention = left.or(right).expect("a pair has a molecule");
            let mut molecule = Molecule {
                molecule_type: self.find(mention.name, &mention.span)?,
                sites: Vec::new(),
                fate: match (left, right) {
                    (None, _) => Fate::Created,
                    (_, None) => Fate::Deleted,
                    _ => Fate::Kept,
                },
                reactant: left.map_or(0, |it| it.complex),
                product: right.map_or(0, |it| it.complex),
            };
            for (site, sides) in sites.iter().enumerate() {
                let end = End { molecule: number, site };
                let partners = bonds.each_ref().map(|bonds| bonds.get(&end).copied());
                let site = self.site(&molecule, mention.name, *sides, partners)?;
                molecule.sites.push(site);
            }
            if molecule.fate == Fate::Created {
                self.complete(&mut molecule, &mention.span)?;
            }
            graph.molecules.push(molecule);
        }
        Ok(graph)
    }

    fn site(
        &self,
        molecule: &Molecule,
        owner: &str,
        sides: [Option<&SiteMention>; 2],
        partners: [Option<End>; 2],
    ) -> Checked<Site> {
        let mention = sides[1].or(sides[0]).expect("a site is on some side");
        let (name, span) = (mention.name, &mention.span);
        let class = self.find_class(owner, name, span)?;
        let earlier = molecule.sites_of(class).count();
        if earlier == self[class].copies {
            return fault(span, format!("`{owner}` does not have so many sites `{name}`"));
        }
        let mut site = Site::new(class, Link::Any);
        site.copy = if self[class].is_numbered() { earlier } else { 0 };
        let counters = sides.map(|side| side.and_then(|it| it.counter));
        match (self[class].range, counters) {
            (Some((least, _)), _) => return counter(site, counters, least, molecule.fate, span),
            (None, [None, None]) => {}
            _ => return fault(span, format!("`{name}` is not declared as a counter")),
        }
        let read = |side: usize| -> Checked<_> {
            let Some(written) = sides[side] else { return Ok(None) };
            let link = match written.link {
                WrittenLink::Any => Link::Any,
                WrittenLink::Free => Link::Free,
                WrittenLink::Bound => Link::Bound,
                WrittenLink::BoundTo { site, molecule } => {
                    Link::BoundTo(self.find_class(molecule, site, &written.span)?)
                }
                WrittenLink::Label(_) => Link::Bond(partners[side].expect("labels are paired")),
            };
            Ok(Some((self.state(class, written)?, link)))
        };
        let (before, after) = match (molecule.fate, read(0)?, read(1)?) {
            (Fate::Created, _, Some((state, Link::Any))) => {
                ((None, Link::Free), (state, Link::Free))
            }
            (Fate::Created, _, Some(after)) => ((None, Link::Free), after),
            (Fate::Deleted, Some(before), _) => (before, before),
            (_, Some(before), Some(after)) => (before, after),
            _ => return fault(span, format!("`{name}` is on only one side of the rule")),
        };
        if before.0.is_some() && after.0.is_none() || before.1 != after.1 && !after.1.is_known() {
            return fault(span, format!("this does not say what becomes of the site `{name}`"));
        }
        (site.state, site.link) = before;
        site.new_state = after.0.filter(|_| after.0 != before.0);
        site.new_link = Some(after.1).filter(|&link| link != before.1);
        Ok(site)
    }

    /// Gives a new molecule the sites that it leaves out.
    fn complete(&self, molecule: &mut Molecule, span: &Span) -> Checked {
        for class in self.classes(molecule.molecule_type) {
            for copy in molecule.sites_of(class).count()..self[class].copies {
                let copy = if self[class].is_numbered() { copy } else { 0 };
                molecule.sites.push(Site { copy, ..Site::new(class, Link::Free) });
            }
        }
        for site in molecule.sites.iter_mut().filter(|site| self[site.class].has_states()) {
            if site.new_state.is_none() && !self.have_defaults {
                let name = &self[site.class].name;
                return fault(
                    span,
                    format!("this new molecule needs a state for its site `{name}`"),
                );
            }
            site.new_state.get_or_insert(0);
        }
        Ok(())
    }
}

fn counter(
    mut site: Site,
    [left, right]: [Option<CounterMention>; 2],
    least: i64,
    fate: Fate,
    span: &Span,
) -> Checked<Site> {
    let (left, right) = (left.unwrap_or_default(), right.unwrap_or_default());
    match (fate, right.test) {
        (Fate::Created, None) => {}
        (Fate::Created, Some((Operator::Equal, value))) if value >= least => {
            site.increment = value - least;
        }
        (Fate::Created, _) => return fault(span, "a new counter needs a value in its range"),
        (_, Some(_)) if right.test != left.test => {
            return fault(span, "a counter is tested on the left, and changed by `+=` or `-=`");
        }
        _ => (site.test, site.increment) = (left.test, right.increment.unwrap_or(0)),
    }
    Ok(site)
}

/// The sites of a molecule on both sides. The nth of a name on the left is the nth on the right.
fn aligned<'m, 'a>(pair: &Pair<'m, 'a>) -> Checked<Vec<[Option<&'m SiteMention<'a>>; 2]>> {
    if let [Some(left), Some(right)] = pair
        && left.name != right.name
    {
        let message = format!(
            "`{}` cannot become `{}`; `.` stands for an agent that is created or deleted",
            left.name, right.name
        );
        return fault(&right.span, message);
    }
    let [left, mut right] = pair.map(|side| side.iter().flat_map(|it| &it.sites).collect_vec());
    let mut sites = Vec::new();
    for site in left {
        let namesake = right.iter().position(|other| other.name == site.name);
        sites.push([Some(site), namesake.map(|at| right.remove(at))]);
    }
    sites.extend(right.into_iter().map(|site| [None, Some(site)]));
    Ok(sites)
}

/// The other end of each bond on one side.
fn partners(
    pairs: &[Pair],
    sites: &[Vec<[Option<&SiteMention>; 2]>],
    side: usize,
) -> Checked<HashMap<End, End>> {
    let mut labelled = BTreeMap::<_, Vec<_>>::new();
    for (molecule, (pair, sites)) in pairs.iter().zip(sites).enumerate() {
        for (site, sides) in sites.iter().enumerate() {
            if let (Some(owner), Some(mention)) = (pair[side], sides[side])
                && let WrittenLink::Label(label) = mention.link
            {
                let ends = labelled.entry((owner.complex, label)).or_default();
                ends.push((End { molecule, site }, &mention.span));
            }
        }
    }
    let mut partners = HashMap::new();
    for ((_, label), ends) in labelled {
        let [(a, _), (b, _)] = ends[..] else {
            return fault(ends[0].1, format!("the bond `{label}` must have two ends"));
        };
        partners.extend([(a, b), (b, a)]);
    }
    Ok(partners)
}

//! Compartments, species and parameters, and what their names stand for in a formula.

use std::collections::{HashMap, HashSet};

use cosym_core::expression::Expr;
use cosym_core::rewriting::TIME;
use cosym_core::source::Span;
use cosym_core::suggest;
use itertools::Itertools;
use roxmltree::Node;
use serde_json::{Map, json};

use super::math::{CLOCK, Math, resolved};
use super::{attribute, flag, list, name_of, numeric};
use crate::draft::{Draft, Pattern, Rewrite, Trail};
use crate::formula::{as_number, call, literal, number, product, quotient, sum, written};
use crate::scanner::{Checked, fault, unsupported};

/// The one node, whose attributes are all that can change.
const NODE: &str = "m";
const NODE_TYPE: &str = "Mixture";

/// An initial amount is rounded to a whole number if that changes it by no more than this share.
const MOST_ROUNDING: f64 = 0.01;

/// Where a formula stands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    /// It reads initial values, from parameters.
    Start,
    /// It reads the node's attributes.
    Rule,
    /// It reads observables.
    Condition,
}

/// How a quantity gets its values.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Constant,
    /// By an assignment rule.
    Formula,
    /// A number of molecules that reactions change.
    Count,
    /// Only events change it.
    Assigned,
}

pub struct Quantities<'a> {
    pub draft: Draft,
    pub math: Math<'a>,
    /// In the file's order.
    elements: Vec<(&'a str, Node<'a, 'a>)>,
    by_id: HashMap<&'a str, Node<'a, 'a>>,
    identifiers: HashMap<&'a str, String>,
    rules: HashMap<&'a str, Node<'a, 'a>>,
    initial_assignments: HashMap<&'a str, Node<'a, 'a>>,
    reacting: HashSet<&'a str>,
    assigned: HashSet<&'a str>,
    known: HashMap<(&'a str, Place), Expr>,
    trail: Trail<'a>,
}

pub fn mixture() -> Pattern {
    Pattern::node(NODE, NODE_TYPE)
}

/// The references of a reaction to its reactants, and to its products.
pub fn sides<'a>(reaction: Node<'a, 'a>) -> [Vec<Node<'a, 'a>>; 2] {
    ["listOfReactants", "listOfProducts"].map(|name| list(reaction, name).collect())
}

impl<'a> Quantities<'a> {
    pub fn new(model: Node<'a, 'a>) -> Checked<Quantities<'a>> {
        let keyed = |nodes: &mut dyn Iterator<Item = Node<'a, 'a>>, key| -> Checked<Vec<_>> {
            nodes.map(|node| Ok((attribute(node, key)?, node))).collect()
        };
        let references = list(model, "listOfReactions").flat_map(sides).flatten().collect_vec();
        let lists = ["listOfCompartments", "listOfSpecies", "listOfParameters"];
        let named = references.iter().copied().filter(|it| it.has_attribute("id"));
        let elements =
            keyed(&mut lists.into_iter().flat_map(|name| list(model, name)).chain(named), "id")?;
        let rules = keyed(&mut list(model, "listOfRules"), "variable")?;
        let initial = keyed(&mut list(model, "listOfInitialAssignments"), "symbol")?;
        let events = list(model, "listOfEvents");
        let assigned =
            keyed(&mut events.flat_map(|it| list(it, "listOfEventAssignments")), "variable")?;
        let reacting = keyed(&mut references.into_iter(), "species")?;
        if let Some((id, node)) = [&elements, &rules, &initial]
            .iter()
            .find_map(|it| it.iter().duplicates_by(|it| it.0).next())
        {
            return fault(&node.range(), format!("`{id}` is defined twice"));
        }
        let by_id: HashMap<_, _> = elements.iter().copied().collect();
        let mut targets = rules.iter().chain(&initial).chain(&assigned).chain(&reacting);
        if let Some((id, node)) = targets.find(|(id, _)| !by_id.contains_key(id)) {
            return fault(
                &node.range(),
                suggest::unknown("id", id, elements.iter().map(|it| it.0)),
            );
        }
        let (mut draft, mut math) = (Draft::default(), Math::default());
        math.functions.extend(keyed(&mut list(model, "listOfFunctionDefinitions"), "id")?);
        let is_changed =
            |id: &&str| !flag(by_id[id], "boundaryCondition") && !flag(by_id[id], "constant");
        Ok(Quantities {
            identifiers: draft.names.identifiers(elements.iter().map(|it| it.0)),
            reacting: reacting.iter().map(|it| it.0).filter(is_changed).collect(),
            assigned: assigned.iter().map(|it| it.0).collect(),
            rules: rules.into_iter().collect(),
            initial_assignments: initial.into_iter().collect(),
            known: HashMap::new(),
            trail: Trail::default(),
            draft,
            math,
            elements,
            by_id,
        })
    }

    fn role(&self, id: &str) -> Role {
        match () {
            () if self.rules.contains_key(id) => Role::Formula,
            () if self.reacting.contains(id) => Role::Count,
            () if self.assigned.contains(id) => Role::Assigned,
            () => Role::Constant,
        }
    }

    /// Whether a rule, an event or an initial assignment gives `id` a value.
    pub fn is_given_elsewhere(&self, id: &str) -> bool {
        self.role(id) != Role::Constant || self.initial_assignments.contains_key(id)
    }

    /// The attribute with the amount of a species, if reactions change it.
    pub fn count(&self, id: &str) -> Option<Expr> {
        (self.role(id) == Role::Count).then(|| Expr::attribute(NODE, &self.identifiers[id]))
    }

    /// The attribute that an event's assignment sets, and its value.
    pub fn assignment(&mut self, node: Node<'a, 'a>) -> Checked<(Expr, Expr)> {
        let id = attribute(node, "variable")?;
        let value = self.stored_form(id, node, Place::Rule)?;
        let is_resized = name_of(self.by_id[id]) == "compartment";
        match self.role(id) {
            Role::Formula => fault(&node.range(), format!("`{id}` already has a rule")),
            _ if is_resized => {
                unsupported(&node.range(), "an event that changes the size of a compartment")
            }
            role => Ok((
                Expr::attribute(NODE, &self.identifiers[id]),
                if role == Role::Count { rounded(value) } else { value },
            )),
        }
    }

    /// Gives the draft its node, its parameters, and an observable for each species.
    pub fn declare(&mut self) -> Checked {
        let (mut attributes, mut step) =
            (Map::new(), Rewrite { create: mixture().paths, ..Rewrite::default() });
        for (id, element) in self.elements.clone() {
            let (name, role, span) = (self.identifiers[id].clone(), self.role(id), element.range());
            let is_species = name_of(element) == "species";
            if role == Role::Formula || role == Role::Constant && is_species {
                let value = self.stored(id, Place::Condition, &span)?;
                self.draft.section("observe").entry(name).or_insert_with(|| written(&value));
                continue;
            }
            let initial = self.stored(id, Place::Start, &span)?;
            if role != Role::Constant {
                let attribute = Expr::attribute(NODE, &name);
                attributes
                    .insert(name.clone(), if role == Role::Count { json!(0) } else { json!(0.0) });
                self.draft.put("observe", &name, Rewrite::from(mixture()).with("sum", &attribute));
                step.set.push((attribute, initial));
            }
        }
        self.draft.put("nodes", NODE_TYPE, attributes.into());
        self.draft.start.push(step.to_value());
        Ok(())
    }

    /// A formula in the rule language. `locals` hide the model's own names.
    pub fn translate(
        &mut self,
        expr: &Expr,
        place: Place,
        locals: &HashMap<&str, Expr>,
    ) -> Checked<Expr> {
        resolved(expr, &mut |id, mention| match id {
            _ if let Some(local) = locals.get(id) => Ok(local.clone()),
            CLOCK => Ok(if place == Place::Start { number(0.0) } else { Expr::name(TIME) }),
            _ => {
                let stored = self.stored(id, place, &mention.span)?;
                Ok(quotient(stored, self.volume(id, place)?))
            }
        })
    }

    /// What an amount is divided by where a formula names its species. For all else it is 1.
    fn volume(&mut self, id: &str, place: Place) -> Checked<Expr> {
        match self.by_id[id] {
            it if name_of(it) == "species" && !flag(it, "hasOnlySubstanceUnits") => {
                self.size_around(it, place)
            }
            _ => Ok(number(1.0)),
        }
    }

    fn size_around(&mut self, species: Node<'a, 'a>, place: Place) -> Checked<Expr> {
        self.stored(attribute(species, "compartment")?, place, &species.range())
    }

    /// The value that `owner` gives to `id`: for a species, as an amount.
    fn stored_form(&mut self, id: &str, owner: Node<'a, 'a>, place: Place) -> Checked<Expr> {
        let formula = as_number(self.math.of(owner)?);
        Ok(product([self.translate(&formula, place, &HashMap::new())?, self.volume(id, place)?]))
    }

    /// The value of a quantity: for a species, its amount.
    fn stored(&mut self, id: &str, place: Place, span: &Span) -> Checked<Expr> {
        let Some((&id, &element)) = self.by_id.get_key_value(id) else {
            return fault(
                span,
                suggest::unknown(
                    "species, compartment or parameter",
                    id,
                    self.elements.iter().map(|it| it.0),
                ),
            );
        };
        let (name, role) = (self.identifiers[id].clone(), self.role(id));
        let place = if role == Role::Constant { Place::Start } else { place };
        match (role, place) {
            (Role::Count | Role::Assigned, Place::Rule) => return Ok(Expr::attribute(NODE, &name)),
            (Role::Count | Role::Assigned, Place::Condition) => return Ok(Expr::name(&name)),
            _ if let Some(known) = self.known.get(&(id, place)) => return Ok(known.clone()),
            _ => self.trail.enter(id, span)?,
        }
        let value = match role {
            Role::Formula => self.stored_form(id, self.rules[id], place)?,
            Role::Count => {
                let amount = self.initial(id, element)?;
                self.whole(id, amount, &element.range())?
            }
            Role::Constant | Role::Assigned => {
                let value = self.initial(id, element)?;
                self.draft.parameter(&name, &value, &element.range()).map(|()| Expr::name(&name))?
            }
        };
        self.trail.leave();
        self.known.insert((id, place), value.clone());
        Ok(value)
    }

    fn initial(&mut self, id: &str, element: Node<'a, 'a>) -> Checked<Expr> {
        if let Some(&assignment) = self.initial_assignments.get(id) {
            return self.stored_form(id, assignment, Place::Start);
        }
        if let Some(concentration) = numeric(element, "initialConcentration")? {
            return Ok(product([number(concentration), self.size_around(element, Place::Start)?]));
        }
        let (key, default) = match name_of(element) {
            "compartment" => ("size", Some(1.0)),
            "species" => ("initialAmount", None),
            "parameter" => ("value", None),
            _ => ("stoichiometry", Some(1.0)),
        };
        let value = numeric(element, key)?.or(default);
        value
            .map(number)
            .map_or_else(|| fault(&element.range(), format!("`{id}` has no initial value")), Ok)
    }

    fn whole(&self, id: &str, amount: Expr, span: &Span) -> Checked<Expr> {
        match self.draft.value(&amount) {
            Some(value)
                if (value.round() - value).abs() <= MOST_ROUNDING * value
                    && value < i64::MAX as f64 =>
            {
                Ok(rounded(amount))
            }
            value => {
                let value = value.unwrap_or(f64::NAN);
                fault(
                    span,
                    format!(
                        "`{id}` starts at {value:?}, but a stochastic simulation needs amounts that are numbers of molecules"
                    ),
                )
            }
        }
    }
}

fn rounded(value: Expr) -> Expr {
    literal(&value).map_or_else(
        || call("floor", [sum([value, number(0.5)])]),
        |it| Expr::int(it.round() as i64),
    )
}

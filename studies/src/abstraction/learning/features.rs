//! What a learned rate may depend on: the things that the abstract model can know about a match.

use cosym_core::expression::Expr;
use cosym_core::rewriting::{
    Aggregate, Gathered, Literal, Model, Pattern, PatternNode, Rule, TIME, find,
};
use cosym_rules::{Factors, Renamed};
use foldhash::HashSet;
use itertools::Itertools;

use super::factor::{Axis, Variable};
use super::formula::formula;
use super::inputs::{Inputs, carriers, choices_of, parameters_in, test_of};
use super::levels::Level;
use super::sample::Sample;
use super::stages::Stages;
use super::writing::Detail;
use crate::abstraction::projection::{
    Hiding, Sight, name_with_terms, new_attribute, plural, totals_type, unused,
};

/// An age is recorded as the square root of its share of a run, in so many steps.
pub const AGE_STEPS: usize = 512;
/// The time is recorded in so many even steps.
const TIME_STEPS: usize = 32;
/// A whole number indexes a table if it is more than the first at no more than the second of the firings.
const MOST_TABLED: f64 = 12.0;
const MOST_PAST_TABLE: f64 = 0.02;
/// Of a rule's nodes, at most so many have their stages recorded.
const MOST_STAGED: usize = 2;
/// At most so many neighbourhoods of a type are counted, and so many totals.
const MOST_COUNTED: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// A bool or a string, as its place among these values, or else one past them.
    Choice(Vec<Literal>),
    /// A node's stage, and how long it has been in it, among the [`Stages`] of this number.
    Stage(usize),
    Age(usize),
    /// A number of things near one node, and in the whole graph.
    Count,
    Total,
    Parameter,
    Number,
    Time,
}

#[derive(Clone, Debug)]
pub struct Feature {
    /// What the abstract model reads. For an age, that is the node's stage.
    pub read: Expr,
    pub kind: Kind,
    /// The least detail at which a model may read it.
    pub detail: Detail,
}

impl Feature {
    fn new(read: Expr, kind: Kind) -> Feature {
        Feature { read, kind, detail: Detail::Lean }
    }

    /// It changes with events at other nodes, each of which then changes rates too.
    fn costly(self) -> Feature {
        Feature { detail: Detail::Usual, ..self }
    }

    /// The node that it is about, if it is about one.
    pub fn node(&self) -> Option<&str> {
        self.read.attributes().next().map(|(node, _)| node)
    }

    /// A word for it, for the names of tables.
    pub fn label(&self) -> &str {
        match self.read.attributes().next() {
            _ if matches!(self.kind, Kind::Age(_)) => "phase",
            Some((_, attribute)) => attribute,
            None => self.read.names().next().unwrap_or_default(),
        }
    }

    /// The number that a concrete run records.
    pub fn recorded(&self, stages: &[Stages], until: f64) -> Expr {
        formula(&match &self.kind {
            Kind::Choice(values) => self.place_among(values),
            Kind::Age(number) => {
                let since =
                    Expr::attribute(self.node().unwrap_or_default(), &stages[*number].since);
                format!("floor({AGE_STEPS} * sqrt(({TIME} - {since}) / {until:?}))")
            }
            Kind::Time => self.index(TIME_STEPS, until),
            _ => return self.read.clone(),
        })
    }

    fn place_among(&self, values: &[Literal]) -> String {
        if let [Literal::Bool(_), _] = values {
            return format!("if {} {{ 1 }} else {{ 0 }}", self.read);
        }
        values.iter().enumerate().rfold(values.len().to_string(), |other, (place, value)| {
            format!("if {} {{ {place} }} else {{ {other} }}", test_of(&self.read, value, true))
        })
    }

    /// Its index in a table of this `size`. An age must have been given the attribute of its phase.
    pub fn index(&self, size: usize, until: f64) -> String {
        let (read, last) = (&self.read, size - 1);
        match &self.kind {
            Kind::Choice(values) => self.place_among(values),
            Kind::Stage(_) | Kind::Age(_) => read.to_string(),
            Kind::Count | Kind::Total => format!("min({read}, {last})"),
            Kind::Time => format!("min(floor({read} / {:?}), {last})", until / TIME_STEPS as f64),
            Kind::Parameter | Kind::Number => format!("min(max(floor({read}), 0), {last})"),
        }
    }

    /// How the feature `number` of a sample can serve. Stages and ages have `size` values.
    pub fn roles(
        &self,
        number: usize,
        sample: &Sample,
        size: usize,
    ) -> (Option<Axis>, Option<Variable>) {
        let bits: HashSet<_> =
            sample.rows().map(|row| sample.value(row, number).to_bits()).collect();
        let values = bits.into_iter().map(f64::from_bits).sorted_by(f64::total_cmp).collect_vec();
        let [low, .., high] = values[..] else { return (None, None) };
        let axis = |size, is_ordered| Some(Axis { feature: number, size, is_ordered });
        let variable = |shift| {
            Some(Variable { feature: number, shift, range: [low, high], distinct: values.len() })
        };
        let is_past = |row| usize::from(sample.value(row, number) > MOST_TABLED);
        let [past, _] = sample.by_class(2, is_past)[1];
        let is_small = (low >= 0.0 && values.iter().all(|it| it.fract() == 0.0))
            && (low < MOST_TABLED && past <= MOST_PAST_TABLE * sample.total_firings());
        let table = axis(high.clamp(0.0, MOST_TABLED) as usize + 1, true);
        let logarithm = (low > 0.0).then_some(0.0);
        match &self.kind {
            Kind::Choice(values) => {
                let has_others = matches!(values[0], Literal::Text(_));
                (axis(values.len() + usize::from(has_others), false), None)
            }
            Kind::Stage(_) => (axis(size, false), None),
            Kind::Age(_) => (axis(size, true), None),
            Kind::Time => (axis(TIME_STEPS, true), None),
            Kind::Count | Kind::Number if is_small => (table, None),
            Kind::Count | Kind::Total => {
                (axis(2, false).filter(|_| low == 0.0), variable(Some(1.0)))
            }

            Kind::Parameter | Kind::Number => (None, variable(logarithm)),
        }
    }
}

/// Finds the features of rules, and adds to the concrete model what they need.
pub struct Finder<'a> {
    pub hiding: &'a Hiding<'a>,
    pub inputs: &'a Inputs,
    pub levels: &'a [Level],
    /// The parameters that differ between runs.
    pub varied: &'a [String],
    /// Whether a node that holds totals can be added.
    pub may_add_totals: bool,
    pub model: Model,
    pub stages: Vec<Stages>,
}

/// What a rule's pattern and conditions see, and the terms and delay that decide when it fires.
fn deciding(rule: &Rule) -> (Sight<'_>, Vec<&Expr>) {
    let sight = rule.rewrite.query.patterns().fold(Sight::default(), |sight, it| sight.with(it));
    let reading = sight.terms.iter().copied().chain(&rule.delay.arguments).collect();
    (sight, reading)
}

/// The nodes of a rule's match whose hidden state decides when it fires.
fn deciding_nodes<'a>(hiding: &Hiding, rule: &'a Rule) -> Vec<&'a PatternNode> {
    let (sight, reading) = deciding(rule);
    let mut nodes = carriers(hiding, &sight, &reading);
    nodes.retain(|node| rule.rewrite.query.when.node(&node.name).is_some());
    nodes
}

/// The bools and strings of those nodes.
pub fn choices(hiding: &Hiding, rule: &Rule) -> Vec<Feature> {
    let mut features = Vec::new();
    for PatternNode { name, node_type } in deciding_nodes(hiding, rule) {
        for attribute in &hiding.model.node_type(node_type).expect("it was checked").attributes {
            let values = choices_of(hiding.model, node_type, &attribute.name);
            if !values.is_empty() {
                let read = Expr::attribute(name, &attribute.name);
                features.push(Feature::new(read, Kind::Choice(values)));
            }
        }
    }
    features
}

impl Finder<'_> {
    /// The features of a rule. Its pattern may gain the node that holds totals.
    pub fn features(&mut self, rule: &mut Rule) -> Vec<Feature> {
        let mut features = choices(self.hiding, rule);
        for (number, node) in deciding_nodes(self.hiding, rule).into_iter().enumerate() {
            features.extend(self.of_node(node));
            if number < MOST_STAGED && self.has_time() {
                features.extend(self.of_stage(node));
            }
        }
        features.extend(self.beside_hidden(rule));
        features.extend(self.of_run(rule));
        features.extend(self.totals(&mut rule.rewrite.query.when));
        let key = |it: &Feature| (it.read.to_string(), matches!(it.kind, Kind::Age(_)));
        features.into_iter().unique_by(key).collect()
    }

    /// A model's own use of the name takes the time away.
    fn has_time(&self) -> bool {
        find(&self.model.parameters, TIME).is_none() && find(&self.model.observe, TIME).is_none()
    }

    /// An attribute or aggregate that is no bool and no string.
    fn number(&self, node: &PatternNode, attribute: &str) -> Option<Feature> {
        let aggregate = self.model.aggregate(&node.node_type, attribute);
        let kind = match aggregate.map(|aggregate| &aggregate.gathers) {
            Some(Gathered::Count) => Kind::Count,
            Some(Gathered::Component(_)) => return None,
            _ if !choices_of(&self.model, &node.node_type, attribute).is_empty() => return None,
            _ => Kind::Number,
        };
        Some(Feature::new(Expr::attribute(&node.name, attribute), kind))
    }

    fn of_node(&mut self, node: &PatternNode) -> Vec<Feature> {
        let (inputs, is_own) = (self.inputs, |owner: &String| *owner == node.node_type);
        let read = inputs.attributes.iter().filter(|it| is_own(&it.0)).map(|it| it.1.clone());
        let counts = self.hiding.counts.iter().filter(|it| is_own(&it.owner));
        let names = read.chain(counts.map(|count| count.name.clone()));
        let mut features = names.filter_map(|name| self.number(node, &name)).collect_vec();
        for (_, around) in
            inputs.neighbourhoods.iter().filter(|it| is_own(&it.0)).take(MOST_COUNTED)
        {
            let name = self.count_of(&node.node_type, "neighbours", around);
            features.extend(self.number(node, &name).map(Feature::costly));
        }
        let levels = self.levels.iter().filter(|level| is_own(&level.node_type));
        let levels =
            levels.map(|it| Feature::new(Expr::attribute(&node.name, &it.attribute), Kind::Count));
        features.into_iter().chain(levels).collect()
    }

    /// The name of the aggregate that counts a pattern, which is added if it is new.
    fn count_of(&mut self, owner: &str, wanted: &str, pattern: &Pattern) -> String {
        let text = pattern.guard.iter().join("");
        let is_idle = |name: &str| {
            pattern.edges.iter().any(|it| it.name == name) && !text.contains(&format!("{name}."))
        };
        let pattern =
            pattern.renamed(&|it| if is_idle(it) { format!("#{it}") } else { it.to_owned() });
        let wanted = &name_with_terms(wanted, &pattern.terms());
        let (query, gathers) = (pattern.into(), Gathered::Count);
        let mut own = self.model.aggregates.iter().filter(|it| it.owner == owner);
        if let Some(known) = own.find(|it| it.query == query && it.gathers == gathers) {
            return known.name.clone();
        }
        let (owner, name) = (owner.to_owned(), new_attribute(&self.model, owner, wanted));
        self.model.aggregates.push(Aggregate { owner, name: name.clone(), query, gathers });
        name
    }

    fn of_stage(&mut self, node: &PatternNode) -> [Feature; 2] {
        let known = self.stages.iter().position(|stages| stages.node_type == node.node_type);
        let number = known.unwrap_or_else(|| {
            self.stages.push(Stages::new(&mut self.model, &node.node_type));
            self.stages.len() - 1
        });
        let read = Expr::attribute(&node.name, &self.stages[number].stage);
        [Kind::Stage(number), Kind::Age(number)].map(|kind| Feature::new(read.clone(), kind))
    }

    /// The kept numbers in the terms and factors that the projection drops, and the totals at hand.
    fn beside_hidden(&self, rule: &Rule) -> Vec<Feature> {
        let ((sight, reading), when) = (deciding(rule), &rule.rewrite.query.when);
        let dropped = reading.into_iter().flat_map(Expr::factors).map(|it| it.0);
        let dropped = dropped.filter(|part| self.hiding.reads_hidden(&sight, part));
        let read = dropped.flat_map(Expr::attributes).filter(|&(name, attribute)| {
            !self.hiding.reads_hidden(&sight, &Expr::attribute(name, attribute))
        });
        let mut features =
            read.filter_map(|(name, it)| self.number(when.node(name)?, it)).collect_vec();
        for count in self.hiding.counts.iter().filter(|count| count.hook.is_none()) {
            let read = sight.node_of(&count.owner).map(|node| Expr::attribute(node, &count.name));
            features.extend(read.map(|read| Feature::new(read, Kind::Total)));
        }
        features
    }

    /// The parameters that change, what drives hidden rates, and the time.
    fn of_run(&self, rule: &Rule) -> Vec<Feature> {
        let own = parameters_in(&self.model, deciding(rule).1.into_iter());
        let settings = self.model.interventions.iter().flat_map(|it| &it.set).map(|it| &it.name);
        let parameters = self.varied.iter().chain(settings).filter_map(|name| {
            let read = Expr::name(name);
            let feature = match find(&self.model.parameters, name)? {
                Literal::Text(_) => return None,
                Literal::Bool(_) => {
                    Feature::new(read, Kind::Choice([false, true].map(Literal::Bool).into()))
                }
                _ if self.varied.contains(name) => Feature::new(read, Kind::Parameter),
                _ => Feature::new(read, Kind::Number),
            };
            let is_read = own.contains(name) || self.inputs.parameters.contains(name);
            Some(Feature { detail: if is_read { Detail::Lean } else { Detail::Fine }, ..feature })
        });
        let drivers = self.inputs.drivers.iter().map(|it| Feature::new(it.clone(), Kind::Number));
        let detail = if self.model.interventions.is_empty() { Detail::Fine } else { Detail::Lean };
        let time = Feature { read: Expr::name(TIME), kind: Kind::Time, detail };
        parameters.chain(drivers).chain(self.has_time().then_some(time)).collect()
    }

    /// A total is cheapest to read at a node of its own. Failing that, any node of the match has it.
    fn totals(&mut self, when: &mut Pattern) -> Vec<Feature> {
        let (inputs, hiding) = (self.inputs, self.hiding);
        let mut kept = when.nodes.iter().filter(|node| !hiding.hides(&node.node_type));
        let holder = match self.may_add_totals {
            _ if inputs.totals.is_empty() => None,
            false => kept.next().cloned(),
            true => {
                let owner = totals_type(&mut self.model);
                Some(kept.find(|node| node.node_type == owner).cloned().unwrap_or_else(|| {
                    let name = unused("totals", |name| when.node(name).is_some());
                    PatternNode::new(&name, &owner)
                }))
            }
        };
        let Some(holder) = holder else { return Vec::new() };
        if when.node(&holder.name).is_none() {
            when.nodes.push(holder.clone());
        }
        let total = |pattern: &Pattern| {
            let name =
                self.count_of(&holder.node_type, &plural(&pattern.nodes[0].node_type), pattern);
            Feature::new(Expr::attribute(&holder.name, &name), Kind::Total).costly()
        };
        inputs.totals.iter().take(MOST_COUNTED).map(total).collect()
    }
}

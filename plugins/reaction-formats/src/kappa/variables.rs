//! Variables, tokens and the count of events, and the expressions that read them.

use std::collections::{HashMap, HashSet};

use cosym_core::expression::{Expr, ExprKind, Operator};
use cosym_core::rewriting::TIME;
use cosym_core::source::Span;
use cosym_core::suggest;
use itertools::Itertools;
use serde_json::{Value, json};

use super::file::{Effect, File, Variable};
use super::syntax::{INFINITY, PATTERN, TOKEN};
use crate::draft::{Namer, Pattern, Rewrite, Trail, check_size};
use crate::formula::{
    as_condition, as_number, literal, mathematical, product, remainder, with_operands, written,
};
use crate::scanner::{Checked, fault, unsupported};
use crate::sites::{Determined, Encoder, Graph};

/// The name of the one node that holds the tokens and the count of events. No agent's has a capital.
const GLOBALS: &str = "Globals";

/// The counters that a rule's rate reads, by their variables.
pub type Locals<'a> = HashMap<&'a str, Expr>;

pub struct Variables<'a> {
    pub encoder: Encoder<'a>,
    declared: HashMap<&'a str, &'a Variable<'a>>,
    /// The values that interventions give to each.
    updates: HashMap<&'a str, Vec<&'a Expr>>,
    identifiers: HashMap<&'a str, String>,
    defined: HashSet<&'a str>,
    trail: Trail<'a>,
    patterns: &'a [Graph],
    /// The observables that have been made for measures.
    observed: HashMap<String, String>,
    globals_type: String,
    /// The attributes of that type.
    tokens: HashMap<&'a str, String>,
    attribute_names: Namer,
    events: Option<String>,
}

impl<'a> Variables<'a> {
    /// Defines all that the file names or plots. `patterns` are those that it counts.
    pub fn new(
        file: &'a File,
        patterns: &'a [Graph],
        mut encoder: Encoder<'a>,
    ) -> Checked<Variables<'a>> {
        if let Some(twice) = file.variables.iter().duplicates_by(|it| it.name).next() {
            return fault(&twice.span, format!("`{}` is defined twice", twice.name));
        }
        let effects = file.interventions.iter().flat_map(|it| &it.effects);
        let updates = effects.filter_map(|(it, _)| {
            if let Effect::Update(name, value) = it { Some((*name, value)) } else { None }
        });
        let mut tokens = file.tokens.clone();
        if file.signatures.is_empty() {
            tokens.extend(file.changes().flat_map(|change| &change.tokens).map(|(name, _)| *name));
        }
        let mut attribute_names = Namer::default();
        let mut variables = Variables {
            declared: file.variables.iter().map(|it| (it.name, it)).collect(),
            updates: updates.into_group_map(),
            identifiers: encoder.draft.names.identifiers(file.variables.iter().map(|it| it.name)),
            defined: HashSet::new(),
            trail: Trail::default(),
            patterns,
            observed: HashMap::new(),
            globals_type: encoder.graph_names.identifier(GLOBALS),
            tokens: attribute_names.identifiers(tokens.iter().copied().unique()),
            attribute_names,
            events: None,
            encoder,
        };
        for token in tokens {
            variables.add_global(&variables.tokens[token].clone());
        }
        for variable in &file.variables {
            let value = variables.meaning(variable.name, &variable.span)?;
            if variable.is_plotted {
                variables.show(variable.name, &value);
            }
        }
        for (text, value) in &file.plots {
            let name = if let ExprKind::Variable(name, _) = &value.kind { name } else { *text };
            match variables.sole_measure(value)? {
                Some(measure) => variables.encoder.draft.put("observe", name, measure),
                None => {
                    let value = variables.number(value, &Locals::new())?;
                    variables.show(name, &value);
                }
            }
        }
        Ok(variables)
    }

    /// Has the results show a value under the model's own name for it.
    fn show(&mut self, name: &str, value: &Expr) {
        // An observable of that name would hide the time.
        let name = if name == TIME { &self.identifiers[TIME] } else { name };
        self.encoder.draft.section("observe").entry(name).or_insert_with(|| written(value));
    }

    fn add_global(&mut self, attribute: &str) {
        let (draft, node) = (&mut self.encoder.draft, Pattern::node(GLOBALS, &self.globals_type));
        if !draft.section("nodes").contains_key(&self.globals_type) {
            draft.put("nodes", &self.globals_type, json!({}));
            draft.start.insert(0, Rewrite { create: node.paths, ..Rewrite::default() }.to_value());
        }
        draft.section("nodes")[&self.globals_type][attribute] = 0.0.into();
    }

    /// Has a rule or a step give an attribute of the node of globals a new value.
    pub fn set_global(&self, rewrite: &mut Rewrite, attribute: Expr, value: Expr) {
        let path = Pattern::node(GLOBALS, &self.globals_type).paths.remove(0);
        if !rewrite.when.paths.contains(&path) {
            rewrite.when.paths.push(path);
        }
        rewrite.set.push((attribute, value));
    }

    pub fn token(&self, name: &str, span: &Span) -> Checked<Expr> {
        match self.tokens.get(name) {
            Some(attribute) => Ok(Expr::attribute(GLOBALS, attribute)),
            None => fault(span, suggest::unknown("token", name, self.tokens.keys().sorted())),
        }
    }

    /// The attribute with the count of events, if anything has read it.
    pub fn event_counter(&self) -> Option<Expr> {
        self.events.as_ref().map(|attribute| Expr::attribute(GLOBALS, attribute))
    }

    /// The observable with the count of events.
    pub fn events(&mut self) -> Expr {
        let attribute =
            self.events.get_or_insert_with(|| self.attribute_names.identifier("events")).clone();
        self.add_global(&attribute);
        self.observable("events", self.global_measure(&Expr::attribute(GLOBALS, &attribute)))
    }

    fn global_measure(&self, attribute: &Expr) -> Value {
        Rewrite::from(Pattern::node(GLOBALS, &self.globals_type)).with("sum", attribute)
    }

    fn observable(&mut self, wanted: &str, measure: Value) -> Expr {
        let draft = &mut self.encoder.draft;
        let name = self
            .observed
            .entry(measure.to_string())
            .or_insert_with(|| draft.names.identifier(wanted));
        draft.observe(name, vec![measure])
    }

    /// The measures whose product `expr` is, if it is in bars. KaSim counts each connected part alone.
    fn measures(&mut self, expr: &Expr) -> Checked<Vec<(String, Value)>> {
        let ExprKind::Call(name, arguments) = &expr.kind else { return Ok(Vec::new()) };
        match (name.as_str(), arguments.first().map(|it| &it.kind)) {
            (TOKEN, Some(ExprKind::Text(token))) => {
                Ok(vec![(token.clone(), self.global_measure(&self.token(token, &expr.span)?))])
            }
            (PATTERN, Some(&ExprKind::Int(number))) => {
                let whole = &self.patterns[number as usize];
                let measure = |piece: Vec<usize>| {
                    let part = whole.only(&piece);
                    let name = format!(
                        "{}_count",
                        self.encoder.node_types[part.molecules[0].molecule_type]
                    );
                    Ok((
                        name,
                        self.encoder.measures(&part, &Determined::all(&part))?.swap_remove(0),
                    ))
                };
                whole.pieces().into_iter().map(measure).collect()
            }
            _ => Ok(Vec::new()),
        }
    }

    fn sole_measure(&mut self, expr: &Expr) -> Checked<Option<Value>> {
        Ok(self.measures(expr)?.into_iter().exactly_one().ok().map(|(_, measure)| measure))
    }

    /// The parameter or the observable that a variable is.
    pub fn meaning(&mut self, name: &str, span: &Span) -> Checked<Expr> {
        let Some(&variable) = self.declared.get(name) else {
            return fault(span, suggest::unknown("variable", name, self.declared.keys().sorted()));
        };
        let identifier = self.identifiers[name].clone();
        if !self.defined.contains(name) {
            self.trail.enter(variable.name, span)?;
            match self.sole_measure(&variable.value)?.filter(|_| !self.updates.contains_key(name)) {
                Some(measure) => {
                    self.observed.entry(measure.to_string()).or_insert_with(|| identifier.clone());
                    self.encoder.draft.observe(&identifier, vec![measure])
                }
                None => {
                    let value = self.number(&variable.value, &Locals::new())?;
                    self.encoder.draft.define(&identifier, &value, &variable.span)?
                }
            };
            self.trail.leave();
            self.defined.insert(variable.name);
        }
        Ok(Expr::name(&identifier))
    }

    pub fn number(&mut self, expr: &Expr, locals: &Locals) -> Checked<Expr> {
        self.translated(expr, locals).map(as_number)
    }

    pub fn condition(&mut self, expr: &Expr) -> Checked<Expr> {
        self.translated(expr, &Locals::new()).map(as_condition)
    }

    fn translated(&mut self, expr: &Expr, locals: &Locals) -> Checked<Expr> {
        let measures = self.measures(expr)?;
        if !measures.is_empty() {
            return Ok(product(
                measures.into_iter().map(|(name, it)| self.observable(&name, it)).collect_vec(),
            ));
        }
        let operands: Vec<_> =
            expr.children().iter().map(|it| self.translated(it, locals)).try_collect()?;
        let value = match (&expr.kind, &operands[..]) {
            (ExprKind::Variable(name, _), _) if let Some(counter) = locals.get(name.as_str()) => {
                counter.clone()
            }
            (ExprKind::Variable(name, _), _) => self.meaning(name, &expr.span)?,
            (ExprKind::Binary(Operator::Remainder, _), [a, b]) => remainder(a.clone(), b.clone()),
            (ExprKind::Call(name, _), _) if name == "T" => Expr::name(TIME),
            (ExprKind::Call(name, _), _) if name == "E" => self.events(),
            (ExprKind::Call(name, _), _) => match mathematical(name, operands) {
                Some(value) => value,
                None => {
                    return unsupported(
                        &expr.span,
                        format!("`[{name}]`, outside what only writes a file"),
                    );
                }
            },
            _ => return Ok(with_operands(expr, operands)),
        };
        check_size(&value, &expr.span).map(|()| value)
    }

    /// Whether `expr`, or any value of a variable that it reads, has a part that passes a test.
    fn reaches(&self, expr: &Expr, test: impl Fn(&Expr) -> bool) -> bool {
        let (mut waiting, mut seen) = (vec![expr], HashSet::new());
        while let Some(expr) = waiting.pop() {
            if expr.parts().into_iter().any(&test) {
                return true;
            }
            for name in expr.names().filter(|&name| seen.insert(name)) {
                waiting.extend(self.declared.get(name).map(|variable| &variable.value));
                waiting.extend(self.updates.get(name).into_iter().flatten().copied());
            }
        }
        false
    }

    pub fn may_be_infinite(&self, expr: &Expr) -> bool {
        self.reaches(expr, |part| literal(part) == Some(INFINITY))
    }

    /// Whether `expr` has one value throughout a run.
    pub fn is_steady(&self, expr: &Expr) -> bool {
        !self.reaches(expr, |part| match &part.kind {
            ExprKind::Variable(name, _) => self.updates.contains_key(name.as_str()),
            ExprKind::Call(name, arguments) => {
                arguments.is_empty() || name == PATTERN || name == TOKEN
            }
            _ => false,
        })
    }
}

//! Parameters, observables and functions, and the formulas that read them.

use std::collections::HashMap;
use std::f64::consts::{E, PI};

use cosym_core::expression::{Expr, ExprKind, Operator};
use cosym_core::rewriting::TIME;
use cosym_core::source::Span;
use cosym_core::suggest;
use itertools::Itertools;

use super::file::{Definition, File, Observable};
use crate::draft::{Trail, check_size};
use crate::formula::{as_number, binary, choose, mathematical, number, sum, with_operands};
use crate::scanner::{Checked, fault, unsupported};
use crate::sites::{Determined, Encoder, Graph};

/// Starts the name of a reactant's count, until a rule puts that in.
pub const REACTANT: &str = "#reactant_";

/// What a tag in a rule stands for.
#[derive(Clone)]
pub struct Tagged {
    pub node: String,
    pub molecule_type: usize,
    pub is_complex: bool,
}

pub type Tags<'a> = HashMap<&'a str, Tagged>;

#[derive(Clone, Copy)]
enum Symbol<'a> {
    Defined(&'a Definition<'a>),
    Observed(&'a Observable<'a>, &'a [Graph]),
}

pub struct Formulas<'a> {
    symbols: HashMap<&'a str, Symbol<'a>>,
    identifiers: HashMap<&'a str, String>,
    /// What the names without arguments stand for, as far as they have been read.
    meanings: HashMap<&'a str, Expr>,
    trail: Trail<'a>,
    pub reads_time: bool,
}

impl<'a> Formulas<'a> {
    /// Defines all that the file names. `patterns` are those of its observables.
    pub fn new(
        file: &'a File,
        patterns: &'a [Vec<Graph>],
        encoder: &mut Encoder,
    ) -> Checked<Formulas<'a>> {
        let defined = |it: &'a Definition| (it.name, &it.span, Symbol::Defined(it));
        let observed = file.observables.iter().zip(patterns);
        let observed =
            observed.map(|(it, patterns)| (it.name, &it.span, Symbol::Observed(it, patterns)));
        let all = file
            .parameters
            .iter()
            .map(defined)
            .chain(observed)
            .chain(file.functions.iter().map(defined));
        let all = all.collect_vec();
        if let Some((name, span, _)) = all.iter().duplicates_by(|it| it.0).next() {
            return fault(span, format!("`{name}` is defined twice"));
        }
        let mut formulas = Formulas {
            symbols: all.iter().map(|&(name, _, symbol)| (name, symbol)).collect(),
            identifiers: encoder.draft.names.identifiers(all.iter().map(|it| it.0)),
            meanings: HashMap::new(),
            trail: Trail::default(),
            reads_time: false,
        };
        for (name, span, symbol) in all {
            if !matches!(symbol, Symbol::Defined(it) if !it.arguments.is_empty()) {
                formulas.meaning(name, span, encoder)?;
            }
        }
        Ok(formulas)
    }

    /// What a name without arguments stands for.
    pub fn meaning(&mut self, name: &str, span: &Span, encoder: &mut Encoder) -> Checked<Expr> {
        let Some((&name, &symbol)) = self.symbols.get_key_value(name) else {
            self.reads_time |= name == TIME;
            return match name {
                TIME => Ok(Expr::name(TIME)),
                "_pi" => Ok(number(PI)),
                "_e" => Ok(number(E)),
                _ if let Some(number) = name.strip_prefix("reactant_") => {
                    Ok(Expr::name(&format!("{REACTANT}{number}")))
                }
                _ if name.contains("__FREE") => fault(
                    span,
                    format!(
                        "`{name}` is left for a fitting program to fill in; write its value here"
                    ),
                ),
                _ => fault(span, suggest::unknown("name", name, self.symbols.keys().sorted())),
            };
        };
        if let Some(known) = self.meanings.get(name) {
            return Ok(known.clone());
        }
        let identifier = self.identifiers[name].clone();
        let meaning = match symbol {
            Symbol::Observed(observable, patterns) => {
                observe(&identifier, observable, patterns, encoder)?
            }
            Symbol::Defined(function) => {
                match self.called(function, &[], &Tags::new(), span, encoder)? {
                    body if body.names().any(|it| it.starts_with(REACTANT)) => body,
                    body => encoder.draft.define(&identifier, &body, &function.span)?,
                }
            }
        };
        self.meanings.insert(name, meaning.clone());
        Ok(meaning)
    }

    /// A number in the rule language.
    pub fn translate(&mut self, expr: &Expr, tags: &Tags, encoder: &mut Encoder) -> Checked<Expr> {
        let translated = as_number(self.translated(expr, tags, encoder)?);
        check_size(&translated, &expr.span).map(|()| translated)
    }

    /// The same for one that must read only parameters.
    pub fn constant(&mut self, expr: &Expr, encoder: &mut Encoder) -> Checked<Expr> {
        match self.translate(expr, &Tags::new(), encoder)? {
            constant if encoder.draft.is_constant(&constant) => Ok(constant),
            _ => unsupported(&expr.span, "an observable or the time here"),
        }
    }

    fn translated(&mut self, expr: &Expr, tags: &Tags, encoder: &mut Encoder) -> Checked<Expr> {
        let span = &expr.span;
        let (name, arguments) = match &expr.kind {
            ExprKind::Variable(name, _) => (name.as_str(), &[][..]),
            ExprKind::Call(name, arguments) => (name.as_str(), &arguments[..]),
            _ => return Ok(with_operands(expr, self.each(expr.children(), tags, encoder)?)),
        };
        match (self.symbols.get(name).copied(), arguments) {
            (_, []) => self.meaning(name, span, encoder),
            (Some(Symbol::Defined(function)), _) => {
                self.called(function, arguments, tags, span, encoder)
            }
            (Some(Symbol::Observed(observable, patterns)), [argument]) => {
                local_count(observable, patterns, tagged(argument, tags)?, encoder)
            }
            (None, [_, _, _]) if name == "if" => {
                let shape = choose(number(0.0), number(0.0), number(0.0));
                Ok(with_operands(&shape, self.each(arguments, tags, encoder)?))
            }
            _ => match mathematical(name, self.each(arguments, tags, encoder)?) {
                Some(value) => check_size(&value, span).map(|()| value),
                None => unsupported(
                    span,
                    format!("the function `{name}` with {} arguments", arguments.len()),
                ),
            },
        }
    }

    fn each(&mut self, exprs: &[Expr], tags: &Tags, encoder: &mut Encoder) -> Checked<Vec<Expr>> {
        exprs.iter().map(|expr| self.translated(expr, tags, encoder)).collect()
    }

    fn called(
        &mut self,
        function: &'a Definition,
        arguments: &[Expr],
        tags: &Tags,
        span: &Span,
        encoder: &mut Encoder,
    ) -> Checked<Expr> {
        if arguments.len() != function.arguments.len() {
            return fault(
                span,
                format!("expected `{}({})`", function.name, function.arguments.join(", ")),
            );
        }
        let bound = function.arguments.iter().zip(arguments);
        let inner =
            bound.map(|(&name, argument)| tagged(argument, tags).map(|it| (name, it.clone())));
        let inner = inner.try_collect()?;
        self.trail.enter(function.name, span)?;
        let body = self.translate(&function.body, &inner, encoder);
        self.trail.leave();
        body
    }
}

fn tagged<'t>(argument: &Expr, tags: &'t Tags) -> Checked<&'t Tagged> {
    match &argument.kind {
        ExprKind::Variable(name, _) if let Some(tagged) = tags.get(name.as_str()) => Ok(tagged),
        _ => unsupported(&argument.span, "an argument that is no tag of a reactant, such as `%x`"),
    }
}

fn observe(
    name: &str,
    observable: &Observable,
    patterns: &[Graph],
    encoder: &mut Encoder,
) -> Checked<Expr> {
    let mut measures = Vec::new();
    for ((complex, quantifier), pattern) in observable.patterns.iter().zip(patterns) {
        measures.extend(match quantifier {
            _ if observable.counts_species => encoder.complexes_with(name, pattern, *quantifier)?,
            Some(_) => {
                return unsupported(&complex.span, "a comparison in a `Molecules` observable");
            }
            None if complex.matches_once => encoder.complexes_with(name, pattern, None)?,
            None => encoder.measures(pattern, &Determined::all(pattern))?,
        });
    }
    Ok(encoder.draft.observe(name, measures))
}

/// An observable's count at a tagged molecule, or in a tagged complex.
fn local_count(
    observable: &Observable,
    patterns: &[Graph],
    at: &Tagged,
    encoder: &mut Encoder,
) -> Checked<Expr> {
    let mut addends = Vec::new();
    for ((complex, quantifier), pattern) in observable.patterns.iter().zip(patterns) {
        let count = match at.is_complex {
            true => {
                encoder.count_in_complex(observable.name, pattern, &at.node, at.molecule_type)?
            }
            false if pattern.molecules[0].molecule_type != at.molecule_type => continue,
            false => encoder.count_at(observable.name, pattern, &at.node)?,
        };
        let (operator, bound) = quantifier.unwrap_or((Operator::Greater, 0.0));
        let counts_once = observable.counts_species || complex.matches_once;
        addends.push(if counts_once {
            as_number(binary(count, operator, number(bound)))
        } else {
            count
        });
    }
    Ok(sum(addends))
}

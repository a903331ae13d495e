//! The syntax of BNGL's patterns, expressions and rules.

use cosym_core::expression::{Expr, ExprKind, Operator};
use cosym_core::source::Span;

use crate::formula::{call, negated, not, number};
use crate::scanner::{Checked, Scanner, fault, is_in_word, unsupported};
use crate::sites::{Mention, SiteMention, WrittenLink};

/// No symbol follows one that starts it. As in BioNetGen, all group from the left, and `&&` binds no
/// tighter than `||`.
const OPERATORS: [(&str, Operator, u8); 15] = [
    ("&&", Operator::And, 1),
    ("||", Operator::Or, 1),
    ("==", Operator::Equal, 2),
    ("!=", Operator::NotEqual, 2),
    ("~=", Operator::NotEqual, 2),
    ("<=", Operator::LessOrEqual, 2),
    (">=", Operator::GreaterOrEqual, 2),
    ("<", Operator::Less, 2),
    (">", Operator::Greater, 2),
    ("+", Operator::Add, 3),
    ("-", Operator::Subtract, 3),
    ("**", Operator::Power, 5),
    ("^", Operator::Power, 5),
    ("*", Operator::Multiply, 4),
    ("/", Operator::Divide, 4),
];

const COMPARISON: u8 = 2;

/// Molecules that are joined by dots.
#[derive(Clone, Default)]
pub struct Complex<'a> {
    pub molecules: Vec<Mention<'a>>,
    /// One for each molecule.
    pub molecule_tags: Vec<Option<&'a str>>,
    pub tag: Option<&'a str>,
    /// `$`: its amount never changes.
    pub is_fixed: bool,
    pub matches_once: bool,
    pub span: Span,
}

/// `exclude_reactants(1, A(), B())` and the like.
#[derive(Clone)]
pub struct Constraint<'a> {
    pub is_wanted: bool,
    pub is_on_products: bool,
    /// From 0.
    pub complex: usize,
    pub patterns: Vec<Complex<'a>>,
    pub span: Span,
}

/// A rule in one direction.
#[derive(Clone)]
pub struct Rule<'a> {
    pub name: String,
    pub sides: [Vec<Complex<'a>>; 2],
    pub rate: Expr,
    pub constraints: Vec<Constraint<'a>>,
    pub deletes_molecules: bool,
    pub has_total_rate: bool,
    pub span: Span,
}

/// A pattern of an observable, with what its count is compared to.
pub type Quantified<'a> = (Complex<'a>, Option<(Operator, f64)>);

fn starts_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
}

impl<'a> Scanner<'a> {
    pub(super) fn name(&mut self, what: &str) -> Checked<&'a str> {
        if starts_name(self.rest()) { Ok(self.take(is_in_word)) } else { self.expected(what) }
    }

    /// Takes the number and the label with which a line may start, and gives the label.
    pub(super) fn line_label(&mut self) -> Option<&'a str> {
        let mut ahead = self.clone();
        let is_numbered = !ahead.take(|it| it.is_ascii_digit()).is_empty()
            && ahead.adjacent().starts_with(char::is_whitespace)
            && !ahead.rest().starts_with(['-', '<', '+', ':']);
        if is_numbered {
            self.at = ahead.at;
        }
        let mut ahead = self.clone();
        let label = ahead.take(|it| is_in_word(it) || it == ' ').trim();
        (!label.is_empty() && ahead.eat(":")).then(|| {
            self.at = ahead.at;
            label
        })
    }

    pub(super) fn formula(&mut self) -> Checked<Expr> {
        self.operation(0)
    }

    fn operation(&mut self, least: u8) -> Checked<Expr> {
        let outer_depth = self.depth;
        let is_signed = self.rest().starts_with('-');
        let mut left = self.primary()?;
        while let Some(&(symbol, operator, precedence)) =
            OPERATORS.iter().find(|(symbol, ..)| self.rest().starts_with(symbol))
            && precedence >= least
        {
            // BioNetGen and the simulators that it calls do not agree on this.
            if is_signed && operator == Operator::Power {
                return fault(&left.span, "`-x^y` is ambiguous: write `-(x^y)` or `(-x)^y`");
            }
            self.at += symbol.len();
            left = Expr::binary(operator, left, self.operation(precedence + 1)?);
            self.descend()?;
        }
        self.depth = outer_depth;
        Ok(left)
    }

    fn primary(&mut self) -> Checked<Expr> {
        self.descend()?;
        let start = self.start();
        let expr = if let Some(value) = self.number()? {
            number(value)
        } else if self.eat("-") {
            negated(self.primary()?)
        } else if self.eat("+") {
            self.primary()?
        } else if self.eat("!") || self.eat("~") {
            not(self.primary()?)
        } else if let Some((_, close)) = [("(", ")"), ("\"", "\"")].iter().find(|it| self.eat(it.0))
        {
            let inner = self.formula()?;
            self.expect(close)?;
            inner
        } else {
            let name = self.name("a number or a name")?;
            if name.eq_ignore_ascii_case("tfun") {
                return unsupported(&self.since(start), "`tfun`, a function from a table");
            }
            if self.eat("(") {
                call(name, self.list(")", Scanner::formula)?)
            } else {
                Expr::name(name)
            }
        };
        Ok(Expr { span: self.since(start), ..expr })
    }

    /// Items with commas between them, up to `close`.
    pub(super) fn list<T>(
        &mut self,
        close: &str,
        item: impl Fn(&mut Self) -> Checked<T>,
    ) -> Checked<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return self.expected(&format!("`,` or `{close}`"));
            }
            if !self.rest().starts_with(close) {
                items.push(item(self)?);
            }
        }
        Ok(items)
    }

    fn tag(&mut self) -> Option<&'a str> {
        self.eat_adjacent("%").then(|| self.take(is_in_word))
    }

    fn refuse_compartment(&mut self) -> Checked {
        if !self.adjacent().starts_with('@') {
            return Ok(());
        }
        unsupported(&(self.at..self.at + 1), "compartments")
    }

    fn attributes(&mut self, complex: &mut Complex) -> Checked {
        let start = self.at;
        if self.eat_adjacent("{") {
            if self.take(|it| it != '}').trim() != "MatchOnce" {
                return unsupported(&self.since(start), "this attribute of a pattern");
            }
            complex.matches_once = true;
            self.expect("}")?;
        }
        Ok(())
    }

    pub(super) fn complex(&mut self) -> Checked<Complex<'a>> {
        let (start, mut complex) = (self.start(), Complex::default());
        complex.is_fixed = self.eat("$");
        self.attributes(&mut complex)?;
        complex.tag = self.tag();
        self.refuse_compartment()?;
        self.take(|it| it == ':');
        loop {
            complex.is_fixed |= self.eat("$");
            let (first, name) = (self.start(), self.name("a molecule")?);
            let tag = self.tag();
            self.refuse_compartment()?;
            let sites =
                if self.eat_adjacent("(") { self.list(")", Scanner::site)? } else { Vec::new() };
            complex.molecules.push(Mention { name, sites, complex: 0, span: self.since(first) });
            complex.molecule_tags.push(tag.or_else(|| self.tag()));
            self.refuse_compartment()?;
            self.attributes(&mut complex)?;
            let mut ahead = self.clone();
            if ahead.eat(".") && starts_name(ahead.rest()) {
                self.at = ahead.at;
            } else if !starts_name(self.adjacent()) {
                return Ok(Complex { span: self.since(start), ..complex });
            }
        }
    }

    fn site(&mut self) -> Checked<SiteMention<'a>> {
        let start = self.start();
        let mut site = SiteMention { link: WrittenLink::Free, ..SiteMention::default() };
        site.name = self.name("a site")?;
        loop {
            if self.eat("~") {
                if !self.eat("?") {
                    site.states.push(self.word("a state")?);
                }
            } else if self.eat("!") {
                if site.link != WrittenLink::Free {
                    return unsupported(&self.since(start), "several bonds at one site");
                }
                site.link = match () {
                    () if self.eat("+") => WrittenLink::Bound,
                    () if self.eat("?") => WrittenLink::Any,
                    () => WrittenLink::Label(self.word("a bond's number, `+` or `?`")?),
                };
            } else if self.tag().is_some() {
                return unsupported(&self.since(start), "a tag on a site");
            } else {
                return Ok(SiteMention { span: self.since(start), ..site });
            }
        }
    }

    fn word(&mut self, what: &str) -> Checked<&'a str> {
        match self.take(is_in_word) {
            "" => self.expected(what),
            word => Ok(word),
        }
    }

    pub(super) fn quantified(&mut self) -> Checked<Quantified<'a>> {
        let complex = self.complex()?;
        let comparisons = OPERATORS.iter().filter(|it| it.2 == COMPARISON).map(|it| (it.0, it.1));
        let Some((_, operator)) =
            comparisons.chain([("=", Operator::Equal)]).find(|it| self.eat(it.0))
        else {
            return Ok((complex, None));
        };
        let bound = self.number()?.map_or_else(|| self.expected("a number"), Ok)?;
        Ok((complex, Some((operator, bound))))
    }

    fn side(&mut self) -> Checked<Vec<Complex<'a>>> {
        let mut complexes = Vec::new();
        loop {
            if !self.eat("0") {
                let mut complex = self.complex()?;
                complex.molecules.iter_mut().for_each(|it| it.complex = complexes.len());
                complexes.push(complex);
            }
            if !self.eat("+") {
                return Ok(complexes);
            }
        }
    }

    /// A rule and, if it is reversible, its reverse. Without a label it is called by its `number`.
    pub(super) fn rules(&mut self, number: usize) -> Checked<Vec<Rule<'a>>> {
        let name = self.line_label().map_or_else(|| format!("R{number}"), str::to_owned);
        let (start, left) = (self.start(), self.side()?);
        let is_reversible = self.eat("<->");
        if !is_reversible && !self.eat("->") {
            return self.expected("`+`, `->` or `<->`");
        }
        let sides = [left, self.side()?];
        let (span, rate) = (self.since(start), self.formula()?);
        let is_energetic =
            |rate: &Expr| matches!(&rate.kind, ExprKind::Call(name, _) if name == "Arrhenius");
        if is_energetic(&rate) {
            return unsupported(&rate.span, "`Arrhenius`, a rate from energy patterns");
        }
        let reverse_rate = match is_reversible {
            true if self.eat(",") => Some(self.formula()?),
            true => return self.expected("`,` and the rate of the reverse rule"),
            false => None,
        };
        let (constraints, deletes_molecules, has_total_rate) = Default::default();
        let mut rule =
            Rule { name, sides, rate, constraints, deletes_molecules, has_total_rate, span };
        while !self.rest().is_empty() {
            self.modifier(&mut rule)?;
        }
        let reverse = reverse_rate.map(|rate| {
            let mut reverse = Rule { name: format!("{}_reverse", rule.name), rate, ..rule.clone() };
            reverse.sides.reverse();
            reverse.constraints.iter_mut().for_each(|it| it.is_on_products ^= true);
            reverse
        });
        Ok(std::iter::once(rule).chain(reverse).collect())
    }

    fn modifier(&mut self, rule: &mut Rule<'a>) -> Checked {
        let start = self.start();
        let word = self.name("a keyword such as `DeleteMolecules`, or the end of the rule")?;
        match word.split_once('_') {
            Some((verb @ ("include" | "exclude"), noun @ ("reactants" | "products"))) => {
                self.expect("(")?;
                let complex = match self.take(|it| it.is_ascii_digit()).parse::<usize>() {
                    Ok(number @ 1..) => number - 1,
                    _ => return self.expected("the number of a pattern, from 1"),
                };
                self.expect(",")?;
                let patterns = self.list(")", Scanner::complex)?;
                let (is_wanted, is_on_products) = (verb == "include", noun == "products");
                let span = self.since(start);
                rule.constraints.push(Constraint {
                    is_wanted,
                    is_on_products,
                    complex,
                    patterns,
                    span,
                });
            }
            _ if word == "DeleteMolecules" => rule.deletes_molecules = true,
            _ if word == "TotalRate" => rule.has_total_rate = true,
            _ => return unsupported(&self.since(start), format!("`{word}` after a rule")),
        }
        Ok(())
    }
}

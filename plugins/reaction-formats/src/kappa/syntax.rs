//! The syntax of Kappa's agents and expressions, in version 4 and in version 3.

use cosym_core::expression::{Expr, ExprKind, Operator};
use cosym_core::source::Span;

use crate::formula::{call, choose, negated, not, number, truth};
use crate::scanner::{Checked, Scanner, blanked, fault, is_in_word, unsupported};
use crate::sites::{CounterMention, Mention, SiteMention, WrittenLink};

/// What `INF` is read as, since a parameter must be finite.
pub const INFINITY: f64 = 1e300;

/// `|A(x[_])|` is a call of the first with the pattern's number, and `|atp|` of the second with a name.
pub const PATTERN: &str = "|pattern|";
pub const TOKEN: &str = "|token|";

/// KaSim's own `[pi]`.
#[expect(clippy::approx_constant, reason = "results are to agree with KaSim's")]
const PI: f64 = 3.141_592_65;

const OPERATORS: [(&str, Operator, u8); 12] = [
    ("||", Operator::Or, 1),
    ("&&", Operator::And, 2),
    ("<>", Operator::NotEqual, 3),
    ("=", Operator::Equal, 3),
    ("<", Operator::Less, 3),
    (">", Operator::Greater, 3),
    ("+", Operator::Add, 4),
    ("-", Operator::Subtract, 4),
    ("*", Operator::Multiply, PRODUCT),
    ("/", Operator::Divide, PRODUCT),
    ("[mod]", Operator::Remainder, 6),
    ("^", Operator::Power, 7),
];

const PRODUCT: u8 = 5;

#[derive(Clone, Copy, PartialEq)]
pub enum Version {
    Three,
    Four,
}

/// An agent before and after the edits that are written in it. `.` is neither.
pub type Agent<'a> = [Option<Mention<'a>>; 2];

pub struct Parser<'p, 'a> {
    pub text: Scanner<'a>,
    pub version: Version,
    /// The patterns that expressions count.
    pub patterns: &'p mut Vec<(Vec<Mention<'a>>, Span)>,
    /// Whether an edit has been read since this was last cleared.
    pub has_edits: bool,
    /// Whether this is a signature.
    pub is_declaring: bool,
}

/// The text without its comments, and in version 3 with lines joined that end in a backslash.
pub fn without_comments(text: &str, version: Version) -> String {
    let (mut spans, mut at) = (Vec::new(), 0);
    while let Some(first) = text[at..].chars().next() {
        let (rest, is_old) = (&text[at..], version == Version::Three);
        let line = || &rest[..rest.find(['\n', '\r']).unwrap_or(rest.len())];
        let with_its_end =
            || line().len() + if rest[line().len()..].starts_with("\r\n") { 2 } else { 1 };
        let comment = match first {
            '/' if rest.starts_with("/*") => block_comment(rest),
            '/' if rest.starts_with("//") && !is_old => line().len(),
            '#' if is_old && !line().trim_end().ends_with('\\') => line().len(),
            '#' if is_old => with_its_end().min(rest.len()),
            '\\' if is_old && line().trim_end() == "\\" => with_its_end().min(rest.len()),
            _ => 0,
        };
        spans.extend((comment > 0).then_some(at..at + comment));
        at += match first {
            '\'' | '"' => line()[1..].find(first).map_or(1, |end| end + 2),
            _ => comment.max(first.len_utf8()),
        };
    }
    blanked(text, spans)
}

/// The length of a comment between `/*` and `*/`, which may hold others. It is 0 if that has no end.
fn block_comment(text: &str) -> usize {
    let (mut depth, mut at) = (0, 0);
    while let Some(pair) = text.as_bytes().get(at..at + 2) {
        let step = i32::from(pair == b"/*") - i32::from(pair == b"*/");
        (depth, at) = (depth + step, at + if step == 0 { 1 } else { 2 });
        if depth == 0 {
            return at;
        }
    }
    0
}

impl<'a> Parser<'_, 'a> {
    /// Kappa's names may hold `+` and `-`.
    fn word(&mut self) -> &'a str {
        let rest = self.text.rest();
        let length =
            rest.find(|it| !is_in_word(it) && it != '+' && it != '-').unwrap_or(rest.len());
        let is_arrow = rest[..length].ends_with('-') && rest[length..].starts_with('>');
        let word = &rest[..length - usize::from(is_arrow)];
        self.text.at += word.len();
        word
    }

    /// The name that follows, which is left to be read.
    pub fn next_name(&mut self) -> &'a str {
        let (start, word) = (self.text.start(), self.word());
        self.text.at = start;
        if word.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_') && word != "_" {
            word
        } else {
            ""
        }
    }

    pub fn name(&mut self, what: &str) -> Checked<&'a str> {
        if self.next_name().is_empty() { self.text.expected(what) } else { Ok(self.word()) }
    }

    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.next_name() == keyword && self.text.eat(keyword)
    }

    /// A name, or any text in single quotes.
    pub fn label(&mut self) -> Checked<&'a str> {
        self.text.quoted('\'')?.map_or_else(|| self.name("a name"), Ok)
    }

    pub fn is_at_agent(&mut self) -> bool {
        let name = self.next_name();
        !name.is_empty() && self.text.rest()[name.len()..].trim_start().starts_with('(')
    }

    /// Agents with commas between them, if there are any.
    pub fn agents(&mut self) -> Checked<Vec<Agent<'a>>> {
        let mut agents = Vec::new();
        let is_bracketed = self.text.eat("(");
        while if agents.is_empty() {
            self.is_at_agent() || self.text.rest().starts_with('.')
        } else {
            self.text.eat(",")
        } {
            agents.push(if self.text.eat(".") { [None, None] } else { self.agent()? });
        }
        if is_bracketed {
            self.text.expect(")")?;
        }
        Ok(agents)
    }

    /// Agents that are only described.
    pub fn mixture(&mut self) -> Checked<(Vec<Mention<'a>>, Span)> {
        let start = self.text.start();
        self.has_edits = false;
        let agents: Vec<_> = self.agents()?.into_iter().filter_map(|[before, _]| before).collect();
        match self.text.since(start) {
            span if self.has_edits => fault(&span, "only a rule can change an agent"),
            _ if agents.is_empty() => self.text.expected("an agent"),
            span => Ok((agents, span)),
        }
    }

    pub fn agent(&mut self) -> Checked<Agent<'a>> {
        let (start, name) = (self.text.start(), self.name("an agent")?);
        let mut sites = [Vec::new(), Vec::new()];
        self.text.expect("(")?;
        while !self.text.eat(")") {
            let site = self.site()?;
            sites.iter_mut().zip(site).for_each(|(side, site)| side.push(site));
            self.text.eat(",");
        }
        let span = self.text.since(start);
        let mut agent =
            sites.map(|sites| Some(Mention { name, sites, complex: 0, span: span.clone() }));
        if self.version == Version::Four
            && !self.text.rest().starts_with("->")
            && let Some(absent) = ["+", "-"].iter().position(|sign| self.text.eat(sign))
        {
            (agent[absent], self.has_edits) = (None, true);
        }
        Ok(agent)
    }

    fn site(&mut self) -> Checked<[SiteMention<'a>; 2]> {
        let (start, name) = (self.text.start(), self.name("a site or `)`")?);
        let site = SiteMention { name, ..SiteMention::default() };
        let mut sides = [site.clone(), site];
        match self.version {
            Version::Four => while self.state(&mut sides)? || self.link(&mut sides)? {},
            Version::Three => {
                self.old_site(&mut sides[0])?;
                sides[1] = sides[0].clone();
            }
        }
        Ok(sides.map(|site| SiteMention { span: self.text.since(start), ..site }))
    }

    fn old_site(&mut self, site: &mut SiteMention<'a>) -> Checked {
        while self.text.eat("~") {
            site.states.push(self.word());
        }
        site.link = match () {
            () if self.text.eat("?") => WrittenLink::Any,
            () if self.text.eat("!") => self.link_state()?,
            () => WrittenLink::Free,
        };
        if self.text.rest().starts_with([':', '/']) {
            return unsupported(
                &(self.text.at..self.text.at + 1),
                "counters and edits in the syntax of Kappa 3",
            );
        }
        Ok(())
    }

    fn state(&mut self, [before, after]: &mut [SiteMention<'a>; 2]) -> Checked<bool> {
        if !self.text.eat("{") {
            return Ok(false);
        }
        if self.text.rest().starts_with(['=', '<', '>', '+', '-']) {
            before.counter = Some(self.counter()?);
            after.counter = before.counter;
            return self.text.expect("}").map(|()| true);
        }
        while !self.text.rest().starts_with(['/', '}']) {
            if !self.text.eat("#") {
                before.states.push(self.name("a state or `}`")?);
            }
            self.text.eat(",");
        }
        after.states = before.states.clone();
        if self.text.eat("/") {
            (after.states, self.has_edits) = (vec![self.name("a state")?], true);
        }
        self.text.expect("}").map(|()| true)
    }

    fn integer(&mut self) -> Checked<i64> {
        let sign = if self.text.eat("-") { -1 } else { 1 };
        match self.text.take(|it| it.is_ascii_digit()).parse::<i32>() {
            Ok(value) => Ok(sign * i64::from(value)),
            Err(_) => self.text.expected("a whole number"),
        }
    }

    fn counter(&mut self) -> Checked<CounterMention<'a>> {
        let mut counter = CounterMention::default();
        let tests = [
            (">=", Operator::GreaterOrEqual),
            ("<=", Operator::LessOrEqual),
            ("=", Operator::Equal),
        ];
        if let Some((_, operator)) = tests.into_iter().find(|(symbol, _)| self.text.eat(symbol)) {
            match self.next_name() {
                name if name.is_empty() || operator != Operator::Equal => {
                    counter.test = Some((operator, self.integer()?))
                }
                _ => counter.variable = Some(self.word()),
            }
            if !self.text.eat("/") {
                return Ok(counter);
            }
        }
        let sign = if self.text.eat("-") { -1 } else { self.text.expect("+").map(|()| 1)? };
        self.text.expect("=")?;
        Ok(CounterMention { increment: Some(sign * self.integer()?), ..counter })
    }

    fn link(&mut self, [before, after]: &mut [SiteMention<'a>; 2]) -> Checked<bool> {
        if !self.text.eat("[") {
            return Ok(false);
        }
        before.link = self.link_state()?;
        // A signature may list all that a site can bind, which the rules show anyway.
        while self.is_declaring && (self.text.eat(",") || !self.next_name().is_empty()) {
            self.link_state()?;
        }
        after.link = before.link;
        if self.text.eat("/") {
            (after.link, self.has_edits) = (self.link_state()?, true);
        }
        self.text.expect("]").map(|()| true)
    }

    fn link_state(&mut self) -> Checked<WrittenLink<'a>> {
        if !self.next_name().is_empty() {
            let site = self.word();
            self.text.expect(".")?;
            return Ok(WrittenLink::BoundTo { site, molecule: self.name("an agent")? });
        }
        let symbols =
            [(".", WrittenLink::Free), ("_", WrittenLink::Bound), ("#", WrittenLink::Any)];
        if let Some((_, link)) = symbols.into_iter().find(|(symbol, _)| self.text.eat(symbol)) {
            return Ok(link);
        }
        match self.text.take(|it| it.is_ascii_digit()) {
            "" => self.text.expected("a link, such as `1`, `.`, `_` or `#`"),
            label => Ok(WrittenLink::Label(label.trim_start_matches('0'))),
        }
    }

    /// A number or a condition.
    pub fn expression(&mut self) -> Checked<Expr> {
        let (start, outer_depth, first) = (self.text.start(), self.text.depth, self.operation(0)?);
        if !self.text.eat("[?]") {
            return Ok(first);
        }
        self.text.descend()?;
        let then = self.expression()?;
        self.text.expect("[:]")?;
        let whole = choose(first, then, self.operand()?);
        self.text.depth = outer_depth;
        Ok(Expr { span: self.text.since(start), ..whole })
    }

    fn operation(&mut self, least: u8) -> Checked<Expr> {
        let outer_depth = self.text.depth;
        let mut left = self.operand()?;
        while !["->", "<-"].iter().any(|arrow| self.text.rest().starts_with(arrow))
            && let Some(&(symbol, operator, precedence)) =
                OPERATORS.iter().find(|(symbol, ..)| self.text.rest().starts_with(symbol))
            && precedence >= least
        {
            self.text.at += symbol.len();
            let right = self.operation(precedence + u8::from(operator != Operator::Power))?;
            left = Expr::binary(operator, left, right);
            self.text.descend()?;
        }
        self.text.depth = outer_depth;
        Ok(left)
    }

    pub fn operand(&mut self) -> Checked<Expr> {
        self.text.descend()?;
        let start = self.text.start();
        let expr = match self.text.number()? {
            Some(value) => number(value),
            None if self.text.eat("-") => negated(match self.version {
                Version::Three => self.operation(PRODUCT)?,
                Version::Four => self.operand()?,
            }),
            None if self.text.eat("(") => {
                let inner = self.expression()?;
                self.text.expect(")").map(|()| inner)?
            }
            None if self.text.eat("[") => self.primitive()?,
            None if self.text.eat("|") => self.count()?,
            None if self.eat_keyword("INF") || self.eat_keyword("inf") => number(INFINITY),
            None if self.next_name().is_empty() && !self.text.rest().starts_with('\'') => {
                return self.text.expected("a number or a variable");
            }
            None => Expr::name(self.label()?),
        };
        self.text.depth -= 1;
        Ok(Expr { span: self.text.since(start), ..expr })
    }

    /// The number of embeddings of the pattern that follows.
    pub fn counted_pattern(&mut self) -> Checked<Expr> {
        let has_edits = self.has_edits;
        let (pattern, span) = self.mixture()?;
        self.has_edits = has_edits;
        self.patterns.push((pattern, span.clone()));
        Ok(Expr { span, ..call(PATTERN, [Expr::int(self.patterns.len() as i64 - 1)]) })
    }

    fn count(&mut self) -> Checked<Expr> {
        let count = if self.is_at_agent() {
            self.counted_pattern()?
        } else {
            call(TOKEN, [ExprKind::Text(self.name("a token or an agent")?.to_owned()).into()])
        };
        self.text.expect("|").map(|()| count)
    }

    /// What stands in square brackets. Those that are values become calls without arguments.
    fn primitive(&mut self) -> Checked<Expr> {
        let (start, name) = (self.text.start(), self.word());
        self.text.expect("]")?;
        Ok(match name {
            "true" | "false" => truth(name == "true"),
            "pi" => number(PI),
            "not" => not(self.operand()?),
            "T" | "E" | "E-" | "Tsim" | "Tmax" | "Emax" => call(name, []),
            "min" | "max" => call(name, [self.operand()?, self.operand()?]),
            "log" => call("ln", [self.operand()?]),
            "int" => call("trunc", [self.operand()?]),
            "exp" | "sin" | "cos" | "tan" | "sqrt" => call(name, [self.operand()?]),
            _ => return fault(&self.text.since(start), format!("Kappa has no `[{name}]`")),
        })
    }
}

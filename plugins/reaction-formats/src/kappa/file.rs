//! The statements of a Kappa file.

use std::collections::HashMap;

use cosym_core::expression::{Expr, ExprKind, Operator};
use cosym_core::source::Span;

use super::syntax::{Agent, Parser, Version};
use crate::formula::{literal, negated, not};
use crate::scanner::{Checked, Scanner, fault, unsupported};
use crate::sites::Mention;

/// The effects that only make KaSim write something.
const OUTPUTS: [&str; 8] =
    ["SNAPSHOT", "DIN", "FLUX", "TRACK", "PRINT", "PRINTF", "PLOTENTRY", "SPECIES_OF"];

/// The sides of a rule, agent by agent, and what it adds to tokens.
#[derive(Clone, Default)]
pub struct Change<'a> {
    pub agents: Vec<Agent<'a>>,
    pub tokens: Vec<(&'a str, Expr)>,
    pub span: Span,
}

/// A rule in one direction.
pub struct Rule<'a> {
    pub name: String,
    pub change: Change<'a>,
    pub rate: Expr,
    /// The rate where its two parts are in one complex.
    pub unary_rate: Option<Expr>,
}

pub struct Variable<'a> {
    pub name: &'a str,
    pub value: Expr,
    pub is_plotted: bool,
    pub span: Span,
}

pub enum Effect<'a> {
    /// So many times.
    Apply(Expr, Change<'a>),
    Update(&'a str, Expr),
    SetToken(&'a str, Expr),
    Stop,
    Output(&'a str),
}

/// `%mod`.
pub struct Intervention<'a> {
    pub alarm: Option<f64>,
    pub condition: Option<Expr>,
    pub effects: Vec<(Effect<'a>, Span)>,
    pub repeat: Option<Expr>,
}

#[derive(Default)]
pub struct File<'a> {
    pub signatures: Vec<Mention<'a>>,
    pub tokens: Vec<&'a str>,
    pub variables: Vec<Variable<'a>>,
    /// `%plot`, each with its text.
    pub plots: Vec<(&'a str, Expr)>,
    /// So many times a change, each with any guard.
    pub seeds: Vec<(Option<Expr>, Expr, Change<'a>)>,
    pub rules: Vec<(Option<Expr>, Rule<'a>)>,
    pub interventions: Vec<Intervention<'a>>,
    pub patterns: Vec<(Vec<Mention<'a>>, Span)>,
    guard_values: HashMap<&'a str, bool>,
    rule_count: usize,
}

impl<'a> File<'a> {
    /// The rules and seeds whose guards are false are left out.
    pub fn parse(text: &'a str, version: Version) -> Checked<File<'a>> {
        let (mut file, mut patterns) = (File::default(), Vec::new());
        let parts = match version {
            Version::Three => Scanner::lines(text).collect(),
            Version::Four => vec![Scanner::new(text, 0..text.len())],
        };
        for text in parts {
            let patterns = &mut patterns;
            let mut parser =
                Parser { text, version, patterns, has_edits: false, is_declaring: false };
            while !parser.text.rest().is_empty() {
                parser.statement(&mut file)?;
                if version == Version::Three {
                    parser.text.expect_end()?;
                }
            }
        }
        let guards = file.rules.iter().map(|it| &it.0).chain(file.seeds.iter().map(|it| &it.0));
        if let Some(guard) = guards.flatten().find(|it| holds(it, &file.guard_values).is_none()) {
            return fault(&guard.span, "this guard needs a value from `%guard_param`");
        }
        let is_on = |guard: &Option<Expr>| {
            guard.iter().all(|it| holds(it, &file.guard_values) == Some(true))
        };
        file.rules.retain(|it| is_on(&it.0));
        file.seeds.retain(|it| is_on(&it.0));
        Ok(File { patterns, ..file })
    }

    /// All that changes the mixture: the seeds, the rules, and what interventions apply.
    pub fn changes(&self) -> impl Iterator<Item = &Change<'a>> {
        let effects = self.interventions.iter().flat_map(|it| &it.effects);
        let applied =
            effects.filter_map(
                |(it, _)| if let Effect::Apply(_, change) = it { Some(change) } else { None },
            );
        let rules = self.rules.iter().map(|(_, rule)| &rule.change);
        self.seeds.iter().map(|it| &it.2).chain(rules).chain(applied)
    }
}

/// The value of a guard, if the `values` that are given decide it.
fn holds(guard: &Expr, values: &HashMap<&str, bool>) -> Option<bool> {
    match &guard.kind {
        ExprKind::Bool(value) => Some(*value),
        ExprKind::Variable(name, _) => values.get(name.as_str()).copied(),
        ExprKind::Not(inner) => holds(inner, values).map(|value| !value),
        ExprKind::Binary(operator @ (Operator::And | Operator::Or), pair) => {
            let (decisive, pair) =
                (*operator == Operator::Or, pair.each_ref().map(|it| holds(it, values)));
            if pair.contains(&Some(decisive)) { Some(decisive) } else { pair[0].and(pair[1]) }
        }
        _ => None,
    }
}

impl<'a> Parser<'_, 'a> {
    fn statement(&mut self, file: &mut File<'a>) -> Checked {
        let start = self.text.start();
        if !self.text.eat("%") {
            return self.rule(file);
        }
        let directive = self.name("a directive, such as `%agent:`")?;
        let span = self.text.since(start);
        self.text.expect(":")?;
        match directive {
            "agent" => {
                self.is_declaring = true;
                file.signatures.extend(self.agent()?.into_iter().flatten().next());
                self.is_declaring = false;
            }
            "token" => file.tokens.push(self.name("the token's name")?),
            "var" | "obs" => {
                let (start, name) = (self.text.start(), self.label()?);
                let span = self.text.since(start);
                file.variables.push(Variable {
                    name,
                    value: self.value()?,
                    is_plotted: directive == "obs",
                    span,
                });
            }
            "plot" => {
                let value = self.expression()?;
                file.plots.push((self.text.slice(&value.span), value));
            }
            "init" => {
                let guard = self.guard()?;
                let (times, change) = self.seed()?;
                file.seeds.push((guard, times, change));
            }
            "mod" => file.interventions.push(self.intervention()?),
            "def" => {
                if self.text.quoted('"')? == Some("T0") {
                    return unsupported(&span, "`T0`, another time to start at");
                }
                while self.text.quoted('"')?.is_some() {}
            }
            "guard_param" => {
                let name = self.name("a name")?;
                let value = holds(&self.operand()?, &HashMap::new());
                file.guard_values.insert(
                    name,
                    value.map_or_else(|| fault(&span, "expected `[true]` or `[false]`"), Ok)?,
                );
            }
            "working_set" => {
                self.text.expect("[")?;
                while !self.text.eat("]") {
                    self.rule(file)?;
                }
            }
            _ => return unsupported(&span, format!("the directive `%{directive}`")),
        }
        Ok(())
    }

    /// What a variable is. Version 3 also takes a pattern without its bars.
    fn value(&mut self) -> Checked<Expr> {
        if self.version == Version::Three && self.is_at_agent() {
            self.counted_pattern()
        } else {
            self.expression()
        }
    }

    fn guard(&mut self) -> Checked<Option<Expr>> {
        if !self.text.eat("#[") {
            return Ok(None);
        }
        let guard = self.expression()?;
        self.text.expect("]").map(|()| Some(guard))
    }

    fn seed(&mut self) -> Checked<(Expr, Change<'a>)> {
        let (start, first) = (self.text.start(), self.next_name());
        let mut tokens = Vec::new();
        if !first.is_empty() && self.text.rest()[first.len()..].trim_start().starts_with("<-") {
            self.text.at += first.len();
            self.text.expect("<-")?;
            tokens.push((first, self.expression()?));
        } else {
            let amount = self.expression()?;
            if self.is_at_agent() || self.text.rest().starts_with('(') {
                return Ok((amount, self.all_agents(1)?));
            }
            while tokens.is_empty() || self.text.eat(",") {
                tokens.push((self.name("an agent or a token")?, amount.clone()));
            }
        }
        Ok((Expr::int(1), Change { agents: Vec::new(), tokens, span: self.text.since(start) }))
    }

    /// The change in which a mixture is only on this side.
    fn all_agents(&mut self, side: usize) -> Checked<Change<'a>> {
        let (mixture, span) = self.mixture()?;
        let agent = |mention| {
            let mut agent = [None, None];
            agent[side] = Some(mention);
            agent
        };
        Ok(Change { agents: mixture.into_iter().map(agent).collect(), tokens: Vec::new(), span })
    }

    fn tokens(&mut self) -> Checked<Vec<(&'a str, Expr)>> {
        let (mut tokens, is_old) = (Vec::new(), self.version == Version::Three);
        while self.text.eat(if tokens.is_empty() {
            "|"
        } else if is_old {
            "+"
        } else {
            ","
        }) {
            let amount = if is_old { self.expression()? } else { self.operand()? };
            self.text.eat(":");
            tokens.push((self.name("a token")?, amount));
        }
        Ok(tokens)
    }

    /// A rule without its rates, and then the same backwards if it is reversible.
    fn changes(&mut self) -> Checked<Vec<Change<'a>>> {
        let start = self.text.start();
        self.has_edits = false;
        let left = (self.agents()?, self.tokens()?);
        let is_reversible = self.text.eat("<->");
        if !is_reversible && !self.text.eat("->") {
            if self.version == Version::Three || self.text.at == start {
                return self.text.expected(if self.text.at == start {
                    "a rule or a directive"
                } else {
                    "`->` or `<->`"
                });
            }
            return Ok(vec![Change {
                agents: left.0,
                tokens: left.1,
                span: self.text.since(start),
            }]);
        }
        let right = (self.agents()?, self.tokens()?);
        let span = self.text.since(start);
        let sites =
            left.0.iter().chain(&right.0).flatten().flatten().flat_map(|agent| &agent.sites);
        let mut counters = sites.filter_map(|site| site.counter);
        if self.has_edits {
            return fault(&span, "a rule has either an arrow or edits");
        } else if is_reversible && counters.next().is_some() {
            return unsupported(&span, "a counter in a reversible rule");
        }
        let directions =
            [(&left, &right), (&right, &left)].into_iter().take(1 + usize::from(is_reversible));
        let change = |(from, to): (&(Vec<_>, Vec<_>), &(Vec<_>, Vec<_>))| {
            let used = from.1.iter().map(|(name, amount): &(&str, Expr)| {
                (*name, Expr { span: amount.span.clone(), ..negated(amount.clone()) })
            });
            let tokens = used.chain(to.1.iter().cloned()).collect();
            Ok(Change { agents: self.paired(&from.0, &to.0, &span)?, tokens, span: span.clone() })
        };
        directions.map(change).collect()
    }

    /// In version 4 the nth agent on the left is the nth on the right. In version 3 that holds only as
    /// long as their names agree; the rest are deleted and created.
    fn paired(
        &self,
        left: &[Agent<'a>],
        right: &[Agent<'a>],
        span: &Span,
    ) -> Checked<Vec<Agent<'a>>> {
        let name = |agent: &Agent<'a>| agent[0].as_ref().map(|it| it.name);
        let common = match self.version {
            Version::Three => {
                left.iter().zip(right).take_while(|(a, b)| name(a) == name(b)).count()
            }
            Version::Four if left.len() == right.len() => left.len(),
            Version::Four => {
                return fault(
                    span,
                    "both sides need as many agents; `.` stands for one that is created or deleted",
                );
            }
        };
        let kept = left.iter().zip(right).take(common).map(|(a, b)| [a[0].clone(), b[1].clone()]);
        let deleted = left[common..].iter().map(|it| [it[0].clone(), None]);
        Ok(kept
            .chain(deleted)
            .chain(right[common..].iter().map(|it| [None, it[1].clone()]))
            .collect())
    }

    fn rule(&mut self, file: &mut File<'a>) -> Checked {
        let (start, label) = (self.text.start(), self.text.quoted('\'')?);
        if let Some(name) = label.filter(|_| self.text.eat("=")) {
            let span = self.text.since(start);
            file.variables.push(Variable {
                name,
                value: self.expression()?,
                is_plotted: false,
                span,
            });
            return Ok(());
        }
        file.rule_count += 1;
        let name = label.map_or_else(|| format!("r{}", file.rule_count), str::to_owned);
        let guard = self.guard()?;
        for (change, (before, suffix)) in self.changes()?.into_iter().zip([("@", ""), (",", "_op")])
        {
            self.text.expect(before)?;
            let early = self.unary_rate()?;
            let rate = self.expression()?;
            let unary_rate = if early.is_some() { early } else { self.unary_rate()? };
            file.rules.push((
                guard.clone(),
                Rule { name: format!("{name}{suffix}"), change, rate, unary_rate },
            ));
        }
        Ok(())
    }

    fn unary_rate(&mut self) -> Checked<Option<Expr>> {
        if !self.text.eat("{") {
            return Ok(None);
        }
        let rate = self.expression()?;
        if self.text.eat(":") {
            return unsupported(&self.expression()?.span, "a horizon on the rate within a complex");
        }
        self.text.expect("}").map(|()| Some(rate))
    }

    fn intervention(&mut self) -> Checked<Intervention<'a>> {
        let alarm = self.eat_keyword("alarm").then(|| self.operand()).transpose()?;
        let alarm = alarm.map(|period| match literal(&period) {
            Some(value) if value > 0.0 => Ok(value),
            _ => fault(&period.span, "an alarm needs a number above 0"),
        });
        let alarm = alarm.transpose()?;
        self.eat_keyword("repeat");
        let condition = (self.next_name() != "do").then(|| self.expression()).transpose()?;
        if !self.eat_keyword("do") {
            return self.text.expected("`do`");
        }
        let mut effects = Vec::new();
        self.effects(&mut effects)?;
        let repeat = match () {
            () if self.eat_keyword("repeat") => Some(self.expression()?),
            () if self.eat_keyword("until") => Some(not(self.expression()?)),
            () => None,
        };
        Ok(Intervention { alarm, condition, effects, repeat })
    }

    fn is_at_effect(&mut self) -> bool {
        let (name, rest) = (self.next_name(), self.text.rest());
        rest.trim_start_matches(|it: char| it == '(' || it.is_whitespace()).starts_with('$')
            || !name.is_empty() && rest[name.len()..].trim_start().starts_with("<-")
    }

    fn effects(&mut self, effects: &mut Vec<(Effect<'a>, Span)>) -> Checked {
        self.text.descend()?;
        loop {
            let start = self.text.start();
            if self.text.eat("(") {
                self.effects(effects)?;
                self.text.expect(")")?;
            } else {
                let effect = self.effect()?;
                effects.push((effect, self.text.since(start)));
            }
            if !self.text.eat(";") || !self.is_at_effect() {
                self.text.depth -= 1;
                return Ok(());
            }
        }
    }

    fn effect(&mut self) -> Checked<Effect<'a>> {
        let start = self.text.start();
        if !self.text.eat("$") {
            let token = self.name("an effect, such as `$ADD`")?;
            self.text.expect("<-")?;
            return Ok(Effect::SetToken(token, self.expression()?));
        }
        Ok(match self.name("an effect")? {
            "ADD" => Effect::Apply(self.expression()?, self.all_agents(1)?),
            "DEL" => Effect::Apply(self.expression()?, self.all_agents(0)?),
            "APPLY" => Effect::Apply(self.expression()?, self.changes()?.swap_remove(0)),
            "UPDATE" => Effect::Update(self.label()?, self.expression()?),
            "STOP" => self.skip_arguments().map(|()| Effect::Stop)?,
            name if OUTPUTS.contains(&name) => {
                self.skip_arguments().map(|()| Effect::Output(name))?
            }
            name => return unsupported(&self.text.since(start), format!("the effect `${name}`")),
        })
    }

    /// Passes over what says which file KaSim is to write, and what into it.
    fn skip_arguments(&mut self) -> Checked {
        let mut depth = 0;
        loop {
            let name = self.next_name();
            match self.text.rest().chars().next() {
                None => return Ok(()),
                Some(';' | ')') if depth == 0 => return Ok(()),
                Some('@' | '%' | '$') => {
                    return self.text.expected("`;` after the effect before this");
                }
                _ if depth == 0 && ["repeat", "until"].contains(&name) => return Ok(()),
                Some(quote @ ('"' | '\'')) => _ = self.text.quoted(quote)?,
                Some(other) => {
                    depth += i32::from(other == '(') - i32::from(other == ')');
                    self.text.at += name.len().max(other.len_utf8());
                }
            }
        }
    }
}

//! Kappa's rules as rules of the rule language. Each embedding counts, and no symmetry is divided out.

use cosym_core::expression::Expr;
use cosym_core::expression::Operator::{Add, Equal, GreaterOrEqual, Less, NotEqual};
use itertools::Itertools;
use serde_json::Value;

use super::file::{Change, Rule};
use super::variables::{Locals, Variables};
use crate::draft::Rewrite;
use crate::formula::{binary, call, choose, literal, number, sum};
use crate::scanner::{Checked, fault, unsupported};
use crate::sites::{Determined, Fate, Graph, Labels, Types};

/// A rate from here on is `INF`, or a multiple of it.
const INSTANT_RATE: f64 = 1e200;

pub fn graph(change: &Change, types: &Types) -> Checked<Graph> {
    let pairs = change.agents.iter().map(|agent| agent.each_ref().map(Option::as_ref));
    types.graph(&pairs.filter(|pair| pair.iter().any(Option::is_some)).collect_vec(), &change.span)
}

impl<'a> Variables<'a> {
    /// The counters of the left side that have variables.
    fn locals<'c>(&self, change: &Change<'c>, graph: &Graph, labels: &Labels) -> Locals<'c> {
        let agents = change.agents.iter().filter(|agent| agent.iter().any(Option::is_some));
        let mut locals = Locals::new();
        for (([left, _], molecule), node) in agents.zip(&graph.molecules).zip(&labels.nodes) {
            for (written, site) in left.iter().flat_map(|agent| &agent.sites).zip(&molecule.sites) {
                let variable = written.counter.and_then(|counter| counter.variable);
                locals.extend(variable.map(|name| (name, self.encoder.state(node, site.port()))));
            }
        }
        locals
    }

    fn rewrite(&mut self, change: &Change, graph: &Graph, labels: &Labels) -> Checked<Rewrite> {
        let mut rewrite = self
            .encoder
            .applications(graph, labels, &Determined::all(graph))?
            .swap_remove(0)
            .rewrite;
        let locals = self.locals(change, graph, labels);
        for token in change.tokens.iter().map(|(name, _)| *name).unique() {
            let attribute = self.token(token, &change.span)?;
            let own = change.tokens.iter().filter(|(name, _)| *name == token);
            let amounts: Vec<_> =
                own.map(|(_, amount)| self.number(amount, &locals)).try_collect()?;
            self.set_global(&mut rewrite, attribute.clone(), binary(attribute, Add, sum(amounts)));
        }
        Ok(rewrite)
    }

    /// Steps that make a change so many `times`. As in KaSim, a fraction counts as once.
    pub fn steps(&mut self, times: &Expr, change: &Change) -> Checked<Vec<Value>> {
        let (graph, count) =
            (graph(change, self.encoder.types)?, self.number(times, &Locals::new())?);
        let count = match literal(&count) {
            Some(value) => number(value.ceil().max(0.0)),
            None if self.encoder.draft.is_constant(&count) => call("ceil", [count]),
            None => call("ceil", [call("max", [count, number(0.0)])]),
        };
        let has_only = |fate| graph.molecules.iter().all(|molecule| molecule.fate == fate);
        let key = match () {
            () if has_only(Fate::Created) && change.tokens.is_empty() => {
                return Ok(self.encoder.seed(&graph, &count));
            }
            () if has_only(Fate::Created) => "times",
            () if has_only(Fate::Deleted) || literal(&count) == Some(1.0) => "pick",
            () => {
                return unsupported(
                    &change.span,
                    "`$APPLY` more than once, unless it only creates or only deletes",
                );
            }
        };
        Ok(vec![self.rewrite(change, &graph, &self.encoder.labels(&graph))?.with(key, &count)])
    }

    /// Reads the rates of a rule, so that it is known whether any reads the count of events.
    pub fn foresee(&mut self, rule: &Rule, graph: &Graph) -> Checked {
        let locals = self.locals(&rule.change, graph, &self.encoder.labels(graph));
        let amounts = rule.change.tokens.iter().map(|(_, amount)| amount);
        amounts
            .chain([&rule.rate])
            .chain(&rule.unary_rate)
            .try_for_each(|it| self.number(it, &locals).map(drop))
    }

    /// Adds the rules that stand for one, and says whether any may have an infinite rate.
    pub fn add_rule(&mut self, rule: &Rule, graph: &Graph) -> Checked<bool> {
        let labels = self.encoder.labels(graph);
        let (locals, mut rewrite) = (
            self.locals(&rule.change, graph, &labels),
            self.rewrite(&rule.change, graph, &labels)?,
        );
        if let Some(events) = self.event_counter() {
            self.set_global(&mut rewrite, events.clone(), binary(events, Add, number(1.0)));
        }
        let Some(unary_rate) = &rule.unary_rate else {
            return self.add_at_rate(&rule.name, rewrite, &rule.rate, &locals);
        };
        let [a, b] = &graph.pieces()[..] else {
            return fault(
                &unary_rate.span,
                "a rate within a complex needs a rule with two connected parts",
            );
        };
        if !self.encoder.contacts.may_join(graph, a, b) {
            return self.add_at_rate(&rule.name, rewrite, &rule.rate, &locals);
        }
        let mut is_instant = false;
        for (rate, operator, suffix) in [(&rule.rate, NotEqual, ""), (unary_rate, Equal, "_within")]
        {
            if literal(rate) != Some(0.0) {
                let mut rewrite = rewrite.clone();
                rewrite.when.guards.push(self.encoder.compare_complexes(
                    graph,
                    &labels,
                    [a[0], b[0]],
                    operator,
                ));
                is_instant |=
                    self.add_at_rate(&format!("{}{suffix}", rule.name), rewrite, rate, &locals)?;
            }
        }
        Ok(is_instant)
    }

    /// A rate that is infinite only for some values of its variables makes two rules.
    fn add_at_rate(
        &mut self,
        name: &str,
        mut rewrite: Rewrite,
        written: &Expr,
        locals: &Locals,
    ) -> Checked<bool> {
        let (rate, is_instant) = (self.number(written, locals)?, self.may_be_infinite(written));
        let (draft, at_once) = (&mut self.encoder.draft, call("fixed", [Expr::int(0)]));
        if !is_instant {
            draft.rule(name, &rewrite, &draft.exponential(rate, &written.span)?);
        } else if literal(&rate).is_some_and(|rate| rate >= INSTANT_RATE) {
            draft.rule(name, &rewrite, &at_once);
        } else if draft.is_constant(&rate) {
            let compared = |operator| binary(rate.clone(), operator, number(INSTANT_RATE));
            let finite = choose(compared(Less), rate.clone(), number(0.0));
            draft.rule(name, &rewrite, &draft.exponential(finite, &written.span)?);
            rewrite.when.guards.push(compared(GreaterOrEqual));
            draft.rule(&format!("{name}_at_once"), &rewrite, &at_once);
        } else {
            return unsupported(
                &written.span,
                "`INF` in a rate that also reads the mixture or the time",
            );
        }
        Ok(is_instant)
    }
}

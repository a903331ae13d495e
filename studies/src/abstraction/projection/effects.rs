//! What remains of a rewrite's effect, with the updates of the counts that follow from it.

use anyhow::{Context, Result, bail, ensure};
use cosym_core::expression::{Expr, ExprKind, Operator};
use cosym_core::rewriting::{
    Assignment, Import, Named, PatternEdge, PatternNode, Query, Rewrite, Step,
};
use cosym_rules::values_of;
use itertools::Itertools;

use super::counts::{Count, Facts};
use super::hiding::{Hiding, Sight};
use super::patterns::Remainder;
use super::preparation::unused;

/// `owner.count` changes by `step`, times `factor` if there is one.
struct Change {
    owner: String,
    count: String,
    step: i64,
    factor: Option<Expr>,
}

/// A hidden node, in words.
fn called(node: &PatternNode) -> String {
    format!("a `{}`", node.node_type)
}

/// The new value of a count, from all its changes.
fn updated(old: Option<Expr>, changes: &[&Change]) -> Option<Expr> {
    let constant: i64 =
        changes.iter().filter(|change| change.factor.is_none()).map(|change| change.step).sum();
    let scaled = changes.iter().filter_map(|change| {
        let (factor, size) = (change.factor.clone()?, change.step.abs());
        Some((
            change.step,
            if size == 1 {
                factor
            } else {
                Expr::binary(Operator::Multiply, Expr::int(size), factor)
            },
        ))
    });
    let terms =
        scaled.chain((constant != 0).then(|| (constant, Expr::int(constant.abs())))).collect_vec();
    let add = |sum: Option<Expr>, (sign, term): &(i64, Expr)| match sum {
        Some(sum) if *sign < 0 && sum == *term => None,
        Some(sum) => Some(Expr::binary(
            if *sign < 0 { Operator::Subtract } else { Operator::Add },
            sum,
            term.clone(),
        )),
        None if *sign < 0 => Some(Expr::binary(Operator::Subtract, Expr::int(0), term.clone())),
        None => Some(term.clone()),
    };
    (!terms.is_empty()).then(|| terms.iter().fold(old, add).unwrap_or(Expr::int(0)))
}

impl Hiding<'_> {
    /// The kept part of a rewrite, and of its query.
    pub fn rewrite(&self, rewrite: &Rewrite) -> Result<(Rewrite, Remainder)> {
        let outer = Sight::default();
        let (sight, remainder) = (self.within(&outer, rewrite), self.query(&rewrite.query, &outer));
        let (mut kept, mut changes) = self.part(rewrite, &outer, remainder.query.clone())?;
        let with_new = sight.with(&rewrite.create);
        for part in &rewrite.each {
            let inner = self.query(&part.query, &sight);
            let (mut own, mut more) = self.part(part, &with_new, inner.query.clone())?;
            if own.is_idle() && more.is_empty() {
                continue;
            }
            let (within, mut chances) =
                (self.within(&with_new, part), part.probability.iter().chain(&part.times));
            ensure!(
                inner.is_exact && !chances.any(|value| self.reads_hidden(&within, value)),
                "no count tells how many matches its `each` has"
            );
            if inner.factors.len() == 1 || own.is_idle() && part.query.when.is_empty() {
                let is_plain = inner.query.when.is_empty()
                    && inner.query.conditions.is_empty()
                    && !inner.has_own_guard;
                ensure!(
                    is_plain && own.is_idle(),
                    "an `each` over hidden nodes can only change hidden nodes"
                );
                let factor = self.applications(part, inner.factors.first(), &mut kept)?;
                more.iter_mut().for_each(|change| change.factor = factor.clone());
                changes.extend(more);
            } else {
                let is_local = more
                    .iter()
                    .all(|change| with_new.nodes.iter().all(|node| node.name != change.owner));
                ensure!(
                    inner.factors.is_empty()
                        && is_local
                        && (more.is_empty() || part.times.is_none()),
                    "the matches of its `each` change one count together"
                );
                assign(&mut own, &more);
                let (probability, times) = (part.probability.clone(), part.times.clone());
                kept.each.push(Rewrite { probability, times, ..own });
            }
        }
        assign(&mut kept, &changes);
        drop_unread_locals(&mut kept);
        Ok((kept, remainder))
    }

    /// How often a part of `each` with so many `matches` is applied, unless that is once. Where chance
    /// decides, it is drawn in a `let` of `kept`, so that all counts change alike.
    fn applications(
        &self,
        part: &Rewrite,
        matches: Option<&Expr>,
        kept: &mut Rewrite,
    ) -> Result<Option<Expr>> {
        let call = |name: &str, arguments| Expr::from(ExprKind::Call(name.to_owned(), arguments));
        let drawn = match (&part.probability, &part.times, matches) {
            (None, None, _) => return Ok(matches.cloned()),
            (Some(chance), None, _) if part.locals.is_empty() => {
                call("binomial", vec![matches.cloned().unwrap_or(Expr::int(1)), chance.clone()])
            }
            (None, Some(times), None) if part.locals.is_empty() => {
                let half = ExprKind::Float(0.5).into();
                call("floor", vec![Expr::binary(Operator::Add, times.clone(), half)])
            }
            _ => bail!("no count tells how often its `each` is applied"),
        };
        let text = format!("{} {}", self.model.to_value(), kept.to_value());
        let name = unused("drawn", |name| text.contains(name));
        kept.locals.push(Named::new(&name, drawn));
        Ok(Some(Expr::name(&name)))
    }

    /// One part of a rewrite without its `each`.
    fn part(&self, part: &Rewrite, outer: &Sight, query: Query) -> Result<(Rewrite, Vec<Change>)> {
        let before = self.within(outer, part);
        let after = before.with(&part.create);
        let is_kept = |name: &&String| !self.hides_element(&after, name);
        let set = part.set.iter().filter(|assignment| is_kept(&&assignment.node)).collect_vec();
        if let Some(Assignment { node, attribute, value }) =
            set.iter().find(|a| self.reads_hidden(&after, &a.value))
        {
            bail!(
                "it sets `{node}.{attribute}`, which is kept, to `{value}`, which reads a hidden node"
            );
        }
        let locals = part.locals.iter().filter(|it| !after.hidden_locals.contains(&&*it.name));
        let mut changes = Vec::new();
        for node in after.nodes.iter().filter(|node| self.hides(&node.node_type)) {
            for count in self.counts_of(&node.node_type) {
                changes.extend(self.changes(part, &before, node, count)?);
            }
        }
        let (create, delete) = (
            self.kept(&after, &part.create),
            part.delete.iter().filter(is_kept).cloned().collect(),
        );
        Ok((
            Rewrite {
                query,
                create,
                set: set.into_iter().cloned().collect(),
                delete,
                locals: locals.cloned().collect(),
                ..Rewrite::default()
            },
            changes,
        ))
    }

    /// How what happens to one hidden node changes one count.
    fn changes(
        &self,
        part: &Rewrite,
        before: &Sight,
        node: &PatternNode,
        count: &Count,
    ) -> Result<Vec<Change>> {
        let (name, after) = (node.name.as_str(), before.with(&part.create));
        let (is_new, is_deleted) = (part.create.node(name).is_some(), part.deletes(name));
        let assignments =
            part.set.iter().filter(|a| a.node == name && count.reads(&a.attribute)).collect_vec();
        let is_recounted = is_new || is_deleted || !assignments.is_empty();
        let defaults =
            &self.model.node_type(&node.node_type).expect("the model was checked").attributes;
        let mut facts = if is_new { Facts::of_defaults(defaults) } else { before.facts(name) };
        let passed = if is_new { Some(false) } else { count.admits(self.model, &facts) };
        assignments
            .iter()
            .for_each(|assignment| facts.set(&assignment.attribute, &assignment.value));
        let passes = if is_deleted { Some(false) } else { count.admits(self.model, &facts) };
        let of_count = || format!("`{}.{}` cannot be kept up to date", count.owner, count.name);
        if passed == Some(false) && passes == Some(false) {
            return Ok(Vec::new());
        }
        // Each node that it may be counted at, and whether it is joined to it before and after.
        let places = match &count.hook {
            None if !is_recounted => Vec::new(),
            None => vec![(after.node_of(&count.owner).with_context(of_count)?, true, true)],
            Some(hook) => {
                let edges =
                    after.edges_at(name).into_iter().filter(|edge| after.hook(edge, name) == *hook);
                let is_old =
                    |edge: &PatternEdge| before.edges.iter().any(|old| old.name == edge.name);
                edges
                    .map(|edge| (edge.other_end(name), is_old(edge), !part.deletes(&edge.name)))
                    .collect()
            }
        };
        if let Some(hook) = count.hook.as_ref().filter(|_| is_recounted && !is_new) {
            let is_known = match places.iter().any(|(_, was_joined, _)| *was_joined) {
                true => self.has_at_most_one(&node.node_type, std::slice::from_ref(hook)),
                false if before.rules_out(&part.query.conditions, name, hook) => true,
                false => {
                    !before.edges_at(name).is_empty() && self.hangs_by_one_edge(&node.node_type)
                }
            };
            ensure!(
                is_known,
                "{}: it changes {} without matching all its `{}` edges",
                of_count(),
                called(node),
                hook.kind
            );
        }
        let places = places
            .into_iter()
            .filter(|&(owner, was, is)| (is_recounted || was != is) && !part.deletes(owner));
        let change = |(owner, was_joined, is_joined): (&str, bool, bool)| {
            let counted = |is_joined: bool, passes: Option<bool>| {
                if is_joined { passes.map(i64::from) } else { Some(0) }
            };
            let step = counted(is_joined, passes)
                .zip(counted(was_joined, passed))
                .map(|(now, then)| now - then);
            let step = step.with_context(|| {
                format!("{}: it does not say whether {} is counted", of_count(), called(node))
            })?;
            Ok(Change { owner: owner.to_owned(), count: count.name.clone(), step, factor: None })
        };
        places.map(change).filter_ok(|change| change.step != 0).collect()
    }

    pub fn steps(&self, steps: &[Step], owner: &str) -> Result<Vec<Step>> {
        let project = |(number, step)| {
            self.step(step)
                .with_context(|| format!("step {} of {owner} cannot be projected", number + 1))
        };
        steps.iter().enumerate().map(project).flatten_ok().collect()
    }

    /// A step over hidden nodes is applied as often as a count says.
    fn step(&self, step: &Step) -> Result<Option<Step>> {
        let (rewrite, times, pick) = match step {
            Step::Rewrite { rewrite, times, pick } => (rewrite, times, pick),
            Step::Import(import) => {
                let otherwise = self.steps(&import.otherwise, "`otherwise`")?;
                return Ok(Some(Step::Import(Import { otherwise, ..import.clone() })));
            }
        };
        let (kept, Remainder { factors, is_exact, .. }) = self.rewrite(rewrite)?;
        if kept.is_idle() {
            return Ok(None);
        }
        let sight = Sight::default().with(&rewrite.query.when);
        let is_told = is_exact && !times.iter().chain(pick).any(|it| self.reads_hidden(&sight, it));
        ensure!(is_told, "it changes what is kept, and no count tells how often");
        let is_placed = |count: &&Count| count.hook.is_none();
        let totals = self.counts.iter().filter(is_placed).map(|count| &count.owner).collect_vec();
        let places =
            kept.query.when.nodes.iter().filter(|node| !totals.contains(&&node.node_type)).count();
        let is_simple = factors.len() == 1 && places <= 1 && times.is_none() && pick.is_none();
        ensure!(
            factors.is_empty() || is_simple,
            "a step over hidden nodes must be about one of them, without `times` or `pick`"
        );
        let times = factors.into_iter().next().or(times.clone());
        Ok(Some(Step::Rewrite { rewrite: kept.into(), times, pick: pick.clone() }))
    }
}

/// Takes away each `let` that only hidden parts read.
fn drop_unread_locals(rewrite: &mut Rewrite) {
    for place in (0..rewrite.locals.len()).rev() {
        let name = rewrite.locals[place].name.as_str();
        if !rewrite.parts().flat_map(values_of).flat_map(Expr::names).contains(&name) {
            rewrite.locals.remove(place);
        }
    }
}

fn assign(rewrite: &mut Rewrite, changes: &[Change]) {
    for (owner, count) in changes.iter().map(|change| (&change.owner, &change.count)).unique() {
        let own = changes
            .iter()
            .filter(|change| (&change.owner, &change.count) == (owner, count))
            .collect_vec();
        let old = rewrite.create.node(owner).is_none().then(|| Expr::attribute(owner, count));
        if let Some(value) = updated(old, &own).filter(|_| !rewrite.deletes(owner)) {
            rewrite.set.push(Assignment { node: owner.clone(), attribute: count.clone(), value });
        }
    }
}

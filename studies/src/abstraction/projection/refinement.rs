//! The projections that count more of what is hidden.

use cosym_core::rewriting::{Measure, Model, Query, Rule, find};
use cosym_rules::Walks;
use itertools::Itertools;

use super::hiding::{Hiding, Sight, full_name};
use super::preparation::{Addition, Naming, wanted_counts};
use super::{Choices, Projection};

/// The counts that would tell how many matches a query has.
pub fn wanted_by<'a>(hiding: &Hiding, outer: &Sight<'a>, query: &'a Query) -> Vec<Addition> {
    let sight = outer.with(&query.when);
    let of_conditions =
        query.conditions.iter().flat_map(|c| wanted_counts(hiding, &sight, &c.pattern));
    wanted_counts(hiding, outer, &query.when).into_iter().chain(of_conditions).collect()
}

impl Projection {
    fn hiding(&self) -> Hiding<'_> {
        let hiding = Hiding::new(&self.original, &self.choices.hide, &self.counts);
        hiding.expect("it has been projected")
    }

    /// The projection with further counts, if any is new and all can be kept up to date.
    fn with(&self, additions: &[Addition]) -> Option<Projection> {
        let (mut model, mut stored) = (self.original.clone(), self.counts.clone());
        for addition in additions.iter().filter(|it| it.hook.is_some() || !self.is_imported()) {
            stored.push(addition.add_to(&mut model));
            if self.choices.averaged {
                addition.add_places_to(&mut model, &self.choices.hide);
            }
        }
        self.storing(&model, &stored)
    }

    fn storing(&self, model: &Model, stored: &[String]) -> Option<Projection> {
        let is_finer = stored.iter().any(|count| !self.counts.contains(count));
        let project = || Projection::as_it_stands(model, &self.choices, stored, Naming::new(model));
        is_finer.then(project)?.ok()
    }

    /// Each projection that is one step finer. From the plain projection, that is the one with factors.
    /// Otherwise it has the counts that rules could use of one hidden type, at one kind of edge, or
    /// failing that at all kinds.
    pub fn refinements(&self) -> Vec<Projection> {
        if self.choices.plain {
            return Projection::new(
                &self.original,
                &Choices { plain: false, ..self.choices.clone() },
            )
            .into_iter()
            .collect();
        }
        let hiding = self.hiding();
        let of_rule = |rule: &Rule| {
            let (rewrite, sight) = (&rule.rewrite, Sight::default().with(&rule.rewrite.query.when));
            let mut wanted = wanted_by(&hiding, &Sight::default(), &rewrite.query);
            wanted.retain(|addition| addition.hook.is_some() || rule.hidden_matches.is_none());
            wanted.extend(
                rewrite.each.iter().flat_map(|part| wanted_by(&hiding, &sight, &part.query)),
            );
            wanted
        };
        let wanted = self.original.rules.iter().flat_map(of_rule).collect_vec();
        let of_type = |hidden: &String| {
            let own =
                wanted.iter().filter(|addition| addition.hidden == *hidden).cloned().collect_vec();
            let groups =
                own.iter().map(|addition| &addition.hook).unique_by(|hook| format!("{hook:?}"));
            let groups = groups.map(|hook| {
                own.iter().filter(|addition| addition.hook == *hook).cloned().collect_vec()
            });
            let bare = |group: &[Addition]| [Addition { terms: Vec::new(), ..group[0].clone() }];
            let finer = groups
                .filter_map(|group| self.with(&group).or_else(|| self.with(&bare(&group))))
                .collect_vec();
            if finer.is_empty() { self.with(&own).into_iter().collect() } else { finer }
        };
        let of_aggregate =
            |name| self.storing(&self.original, &[&self.counts[..], &[name]].concat());
        let of_aggregates =
            hiding.uncounted.iter().map(|it| full_name(it)).filter_map(of_aggregate);
        let finer = self.choices.hide.iter().unique().flat_map(of_type).chain(of_aggregates);
        let finer = finer.filter(|_| !self.is_exact()).map(with_observed_counts);
        finer.unique_by(|projection| projection.counts.clone()).collect()
    }
}

/// Adds the counts that bring back the observables that are needed, or that only total what is counted.
pub fn with_observed_counts(mut projection: Projection) -> Projection {
    for name in projection.lost.clone() {
        let Some(Measure::Matches(query, _)) = find(&projection.original.observe, &name) else {
            continue;
        };
        let hiding = projection.hiding();
        let wanted = wanted_by(&hiding, &Sight::default(), query);
        let totals =
            wanted.iter().map(|addition| Addition { hook: None, ..addition.clone() }).collect_vec();
        let is_counted = |addition: &Addition| {
            hiding.counts_of(&addition.hidden).any(|count| count.has_terms(&addition.terms))
        };
        let conditions = projection.original.conditions().map(|(_, condition)| condition);
        let rules = Model { rules: projection.original.rules.clone(), ..Model::default() };
        let is_averaged = projection.choices.averaged;
        let of_rules = rules.expressions().into_iter().filter(|_| !is_averaged);
        let is_needed =
            projection.original.read_by(conditions.chain(of_rules)).contains(name.as_str());
        let mut attempts = [
            is_needed.then_some(&wanted),
            (is_needed || totals.iter().all(is_counted)).then_some(&totals),
        ];
        // A total changes less often than the counts that it is the sum of.
        if is_averaged {
            attempts.reverse();
        }
        let mut finer =
            attempts.into_iter().flatten().filter_map(|additions| projection.with(additions));
        if let Some(finer) = finer.find(|finer| !finer.lost.contains(&name)) {
            projection = finer;
        }
    }
    projection
}

//! The projections that count more of what is hidden.

use cosym_core::rewriting::{Measure, Query, Rule, find};
use cosym_rules::Walks;
use itertools::Itertools;

use super::hiding::{Hiding, Sight};
use super::preparation::{Addition, wanted_counts};
use super::{Choices, Projection};

fn wanted_by<'a>(hiding: &Hiding, outer: &Sight<'a>, query: &'a Query) -> Vec<Addition> {
    let sight = outer.with(&query.when);
    let of_conditions =
        query.conditions.iter().flat_map(|c| wanted_counts(hiding, &sight, &c.pattern));
    wanted_counts(hiding, outer, &query.when).into_iter().chain(of_conditions).collect()
}

impl Projection {
    fn hiding(&self) -> Hiding<'_> {
        Hiding::new(&self.original, &self.choices.hide).expect("it has been projected")
    }

    /// The projection with further counts, if any is new and all can be kept up to date.
    fn with(&self, additions: &[Addition]) -> Option<Projection> {
        let is_imported = self.choices.given_start || self.original.imports();
        let mut model = self.original.clone();
        for addition in additions.iter().filter(|addition| addition.hook.is_some() || !is_imported)
        {
            if addition.is_missing(&Hiding::new(&model, &self.choices.hide).ok()?) {
                addition.add_to(&mut model);
            }
        }
        (model != self.original).then(|| Projection::as_it_stands(&model, &self.choices).ok())?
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
        let finer =
            self.choices.hide.iter().unique().filter(|_| !self.is_exact()).flat_map(of_type);
        finer.map(with_observed_counts).collect()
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
        let is_needed = projection.original.read_by(conditions).contains(name.as_str());
        let attempts = [
            is_needed.then_some(&wanted),
            (is_needed || totals.iter().all(is_counted)).then_some(&totals),
        ];
        let mut finer =
            attempts.into_iter().flatten().filter_map(|additions| projection.with(additions));
        if let Some(finer) = finer.find(|finer| !finer.lost.contains(&name)) {
            projection = finer;
        }
    }
    projection
}

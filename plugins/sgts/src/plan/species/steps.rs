//! The steps of `start` and of interventions that can be taken on counts.

use anyhow::Result;
use cosym_core::rewriting::{Rewrite, Step};

use super::Builder;
use crate::plan::{RewriteStep, StepPlan};

#[derive(Clone, Debug)]
pub enum CountedStep {
    /// It touches only counters, whose nodes stay in the graph. So this is the whole model's step.
    OnCounters(StepPlan),
    OnSpecies {
        /// The whole model's step, for its `pick`, or its `times` if it has no pattern.
        whole: Box<RewriteStep>,
        /// What it does to one component, or with no pattern, once.
        on_specimen: StepPlan,
    },
}

impl Builder<'_> {
    pub(super) fn add_steps(&mut self) -> Result<()> {
        let whole = self.whole;
        self.plan.start = self.steps(&whole.model.start, &whole.start)?;
        for (written, planned) in whole.model.interventions.iter().zip(&whole.interventions) {
            let has_import = written.steps.iter().any(|step| matches!(step, Step::Import(_)));
            let steps = self.steps(&written.steps, &planned.steps)?;
            self.plan.interventions.push(steps.filter(|_| !has_import));
        }
        Ok(())
    }

    /// The steps for a run that is given no graph, if all can be taken on counts.
    fn steps(
        &mut self,
        written: &[Step],
        planned: &[StepPlan],
    ) -> Result<Option<Vec<CountedStep>>> {
        let mut all = Vec::new();
        for pair in written.iter().zip(planned) {
            let steps = match pair {
                (Step::Import(import), StepPlan::Import(_, otherwise)) => {
                    self.steps(&import.otherwise, otherwise)?
                }
                (Step::Rewrite { rewrite, .. }, step) if self.is_on_counters(rewrite) => {
                    Some(vec![CountedStep::OnCounters(step.clone())])
                }
                (step, StepPlan::Rewrite(whole)) => self.step(step, whole)?.map(|it| vec![it]),
                _ => unreachable!("the plan has the model's steps"),
            };
            let Some(steps) = steps else { return Ok(None) };
            all.extend(steps);
        }
        Ok(Some(all))
    }

    fn is_on_counters(&self, rewrite: &Rewrite) -> bool {
        let patterns = rewrite.parts().flat_map(|part| part.query.patterns().chain([&part.create]));
        patterns
            .flat_map(|pattern| &pattern.nodes)
            .all(|node| self.is_counter_type(&node.node_type))
    }

    fn step(&mut self, step: &Step, whole: &RewriteStep) -> Result<Option<CountedStep>> {
        let Step::Rewrite { rewrite, times, pick } = step else { return Ok(None) };
        let (fits, times) = match rewrite.query.when.is_empty() {
            true => (pick.is_none(), None),
            false => (self.locality.is_connected(&rewrite.query), times.as_ref()),
        };
        if !(fits && self.is_local(rewrite, &[]) && self.are_settled(times, &[])) {
            return Ok(None);
        }
        let specimens = &mut self.plan.specimens;
        specimens.owners.push(self.whole.owners[whole.owner as usize].clone());
        let on_specimen = StepPlan::Rewrite(specimens.bare_step(rewrite, times)?.into());
        Ok(Some(CountedStep::OnSpecies { whole: whole.clone().into(), on_specimen }))
    }
}

//! The runs of one call, and what they share.

use std::time::Instant;

use anyhow::{Result, ensure};
use cosym_core::Seed;
use cosym_core::rewriting::{Model, Request, Run, Step};

use super::Engine;
use super::counting::{Catalogue, Cataloguer};
use super::steps::ADVICE_ON_SIZE;
use super::world::World;
use crate::plan::Plan;
use crate::plan::species::SpeciesPlan;
use crate::store::graph::Graph;

pub struct Job<'a> {
    pub plan: &'a Plan,
    /// If the runs may count species: the plan for that, or why they cannot.
    pub species: Option<Result<&'a SpeciesPlan, &'a str>>,
    /// Whether they count whatever that costs.
    pub must_count: bool,
    pub model: &'a Model,
    pub request: &'a Request,
}

fn is_random(steps: &[Step], has_graph: bool) -> bool {
    steps.iter().any(|step| match step {
        Step::Rewrite { pick, .. } => pick.is_some(),
        Step::Import(import) => !has_graph && is_random(&import.otherwise, false),
    })
}

impl<'a> Job<'a> {
    /// Makes a run for each seed. It adds to the `catalogue` what they find.
    pub fn run(
        &self,
        seeds: &[Seed],
        catalogue: &mut Catalogue,
        began: Instant,
    ) -> Result<Vec<Run>> {
        let (request, most) = (self.request, Graph::LARGEST);
        ensure!(request.limits.size <= most, "the limit of nodes and edges can be at most {most}");
        ensure!(
            !request.leap || request.trace == 0 && request.probes.is_none(),
            "a leap has no single events to record, so a trace cannot go with `--leap`"
        );
        let Some(Ok(species)) = self.species else { return self.run_each(seeds, None, began) };
        let mut cataloguer = Cataloguer::new(species, self.model, request);
        cataloguer.resume(std::mem::take(catalogue), &World::new(self.plan, self.model).values);
        let runs = self.run_each(seeds, Some(&mut cataloguer), began)?;
        *catalogue = cataloguer.catalogue;
        Ok(runs)
    }

    /// A start state that owes nothing to chance is built only once.
    fn run_each(
        &self,
        seeds: &[Seed],
        mut cataloguer: Option<&mut Cataloguer<'a>>,
        mut began: Instant,
    ) -> Result<Vec<Run>> {
        let is_shared = seeds.len() > 1
            && !self.plan.start_draws
            && !is_random(&self.model.start, self.request.start.is_some());
        let (mut shared, mut runs) = (None, Vec::new());
        for &seed in seeds {
            if is_shared && shared.is_none() {
                shared = Some(self.started(seed, cataloguer.as_deref_mut())?);
            }
            let mut engine = match &shared {
                Some(engine) => engine.clone().seeded(seed),
                None => self.started(seed, cataloguer.as_deref_mut())?,
            };
            cataloguer.iter_mut().for_each(|lent| engine.swap_cataloguer(lent));
            let mut run = engine.run(began)?;
            cataloguer.iter_mut().for_each(|lent| engine.swap_cataloguer(lent));
            self.name_method(&engine, &mut run);
            runs.push(run);
            began = Instant::now();
        }
        Ok(runs)
    }

    fn started(&self, seed: Seed, cataloguer: Option<&mut Cataloguer<'a>>) -> Result<Engine<'a>> {
        match cataloguer {
            Some(cataloguer) => Engine::started_either_way(self, seed, cataloguer),
            None => self.started_on_graph(seed, self.species.and_then(Result::err)),
        }
    }

    /// The `obstacle` is what keeps the start from being counted.
    pub(super) fn started_on_graph(
        &self,
        seed: Seed,
        obstacle: Option<&str>,
    ) -> Result<Engine<'a>> {
        let advice =
            |obstacle| format!("{ADVICE_ON_SIZE}; counted species need no graph, but {obstacle}");
        let empty = Engine::empty(self.plan, self.model, self.request, seed);
        Engine { advice_on_size: obstacle.map(advice), ..empty }.started()
    }

    fn name_method(&self, engine: &Engine, run: &mut Run) {
        let counted =
            engine.counts.as_ref().or(engine.standby.as_ref()).map(|counts| counts.events);
        let may_leap =
            counted.is_some() || self.plan.rules.iter().any(|rule| !rule.increments.is_empty());
        let method = match counted {
            _ if self.request.leap && may_leap => "leap",
            Some(counted) if 2 * counted + u64::from(engine.counts.is_some()) > engine.events => {
                "species"
            }
            _ => "graph",
        };
        run.method = Some(method.to_owned());
        if self.request.leap && !may_leap {
            let obstacle = self.species.and_then(Result::err).unwrap_or("they are not counted");
            run.warnings.push(format!(
                "`--leap` changes nothing: no rule only adds constants to integer attributes, and the \
                 species cannot leap, as {obstacle}"
            ));
        }
    }
}

impl<'a> Engine<'a> {
    /// A copy of a start state, for the run with this seed.
    fn seeded(mut self, run: Seed) -> Engine<'a> {
        self.rng = run.rng();
        self.world.seed(run);
        self.counts.iter_mut().chain(&mut self.standby).for_each(|counts| counts.seed(run));
        self
    }
}

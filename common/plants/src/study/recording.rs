//! What the sensors read during a scenario.

use anyhow::{Context, Result};
use cosym_core::solver::{Change, Outcome, Run};
use cosym_core::{Registry, Seed};
use cosym_laws::Kernel;
use itertools::Itertools;
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use super::scenario::{Incident, Target};
use super::{Scenario, Study};

/// A scenario, and what came of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recording {
    /// Its faults, each with its size if it has one.
    pub scenario: Scenario,
    /// Its values are the readings: at each time, one for each gauge.
    pub outcome: Outcome,
}

impl Study {
    /// Simulates scenarios, with the noise of the solver and of the gauges.
    pub fn record(
        &self,
        registry: &Registry,
        scenarios: &[Scenario],
        seed: Seed,
    ) -> Result<Vec<Recording>> {
        let mut cases = Vec::new();
        for (number, scenario) in (0..).zip(scenarios) {
            let rng = &mut seed.child(number).child(2).rng();
            let incidents: Result<Vec<_>> =
                scenario.iter().map(|fault| self.decide(fault, rng)).collect();
            cases.push((
                incidents.with_context(|| format!("scenario {}", number + 1))?,
                Some(seed.child(number)),
            ));
        }
        let outcomes = self.observe(registry, &cases)?;
        let record =
            |(scenario, (incidents, _), outcome): (&Scenario, (Vec<Incident>, _), Outcome)| {
                let mut scenario = scenario.clone();
                scenario
                    .iter_mut()
                    .zip(incidents)
                    .for_each(|(fault, i)| fault.size = i.values.first().copied());
                Recording { scenario, outcome }
            };
        Ok(itertools::izip!(scenarios, cases, outcomes).map(record).collect())
    }

    /// The readings under each list of incidents. Those without a seed have no noise.
    pub(crate) fn observe(
        &self,
        registry: &Registry,
        cases: &[(Vec<Incident>, Option<Seed>)],
    ) -> Result<Vec<Outcome>> {
        let mut runs = Vec::new();
        for (incidents, seed) in cases {
            let mut changes: Vec<Change> =
                incidents.iter().map(|i| self.changes(i)).flatten_ok().try_collect()?;
            changes.sort_by(|a, b| a.from.total_cmp(&b.from));
            runs.push(Run { changes, seed: seed.map(|seed| seed.child(0)) });
        }
        let mut outcomes = self.solve(registry, self.probes(), runs)?;
        let kernel =
            |part| Kernel::new(self.plant.catalogue().part(part), &["value"], &["reading"]);
        let kernels: Vec<_> =
            self.instruments.iter().map(|instrument| kernel(instrument.part)).try_collect()?;
        for (Outcome { values, .. }, (incidents, seed)) in outcomes.iter_mut().zip(cases) {
            if values.is_empty() {
                continue;
            }
            for (sensor, kernel) in kernels.iter().enumerate() {
                self.read(sensor, kernel, incidents, values)?;
            }
            seed.iter().for_each(|seed| self.add_noise(values, seed.child(1)));
        }
        Ok(outcomes)
    }

    fn changes(&self, incident: &Incident) -> Result<Vec<Change>> {
        let Target::Site(site) = incident.target else { return Ok(Vec::new()) };
        self.plant.apply_fault(
            site,
            incident.defect,
            &incident.values,
            (incident.start, incident.end),
        )
    }

    /// Passes one sensor's true values through its law.
    fn read(
        &self,
        sensor: usize,
        kernel: &std::sync::Arc<Kernel>,
        incidents: &[Incident],
        values: &mut [f64],
    ) -> Result<()> {
        let instrument = &self.instruments[sensor];
        let part = self.plant.catalogue().part(instrument.part);
        let mut batch = kernel.batch(self.times.iter().map(|_| &instrument.values[..]));
        for Incident { defect, values, start, end, .. } in
            incidents.iter().filter(|i| i.target == Target::Sensor(sensor))
        {
            let during = self
                .times
                .iter()
                .positions(|&time| *start <= time && end.is_none_or(|end| time < end));
            let set = self.defect(*defect).apply(values, part, &instrument.values)?;
            for (row, (parameter, value)) in during.cartesian_product(&set) {
                part.parameter(parameter)
                    .into_iter()
                    .for_each(|parameter| batch.set(row, parameter, *value));
            }
        }
        let truth = values[sensor..].iter().step_by(self.width()).copied().collect_vec();
        let mut readings = truth.clone();
        batch.evaluate(&[&truth], &mut [&mut readings]);
        anyhow::ensure!(
            readings.iter().all(|x| x.is_finite()),
            "the law of `{}` gives no number",
            part.name
        );
        values[sensor..].iter_mut().step_by(self.width()).set_from(readings);
        Ok(())
    }

    fn add_noise(&self, values: &mut [f64], seed: Seed) {
        let mut rng = seed.rng();
        for (value, gauge) in values.iter_mut().zip(self.gauges.iter().cycle()) {
            *value += rng.sample::<f64, _>(StandardNormal) * gauge.noise(*value);
        }
    }
}

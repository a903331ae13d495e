//! Grades a detector by the rules of BattLeDIM (Vrachimis and others, 2022).

use anyhow::{Result, ensure};
use cosym_core::Plant;
use cosym_plants::HOUR;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::distances::{Surroundings, along_pipes};
use super::{Leak, NEARBY, TimeSeries};
use crate::extras::Extras;
use crate::hydraulics::DAY;

const MONTH: f64 = 30.0 * DAY as f64;

/// What counts as a hit, and what water and work are worth. The defaults are BattLeDIM's, in euros.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Prices {
    /// The metres of pipe within which a leak counts as found.
    pub within: f64,
    /// The worth of a cubic metre.
    pub water_price: f64,
    /// The cost of searching that far.
    pub crew_cost: f64,
}

impl Default for Prices {
    fn default() -> Prices {
        Prices { within: NEARBY, water_price: 0.8, crew_cost: 500.0 }
    }
}

/// What came of one alarm.
#[derive(Clone, Debug, Serialize)]
pub struct Judgement {
    /// Where it was raised.
    pub at: String,
    /// When.
    pub hour: f64,
    /// `hit`, `repeat` or `false alarm`.
    pub verdict: &'static str,
    /// The number of the leak that it hit, from 1.
    pub leak: Option<usize>,
    /// The metres to that leak.
    pub distance: Option<f64>,
    /// The hours since that leak started.
    pub delay: Option<f64>,
    /// The worth of the water saved, less the cost of the search.
    pub worth: f64,
}

/// How a detector did. A mean or a share of nothing is NaN.
#[derive(Clone, Debug, Serialize)]
pub struct Score {
    /// How many leaks there are.
    pub leaks: usize,
    /// How many had an alarm near them while they ran.
    pub hits: usize,
    /// How many had it within a day of their start.
    pub hits_within_a_day: usize,
    /// The alarms that were near no running leak.
    pub false_alarms: usize,
    /// The same in 30 days.
    pub false_alarms_a_month: f64,
    /// The share of the leaks that were hit.
    pub recall: f64,
    /// Over the hits, in metres.
    pub mean_distance: f64,
    /// Over the hits, in hours.
    pub mean_delay: f64,
    /// The worth of all alarms.
    pub economic_score: f64,
    /// That of a detector that finds each leak at once and exactly.
    pub perfect_score: f64,
    /// Each alarm, in order of time.
    pub alarms: Vec<Judgement>,
}

/// `flows` has a column for each of the `truth`, in the network's units.
pub fn score<T>(
    plant: &Plant,
    truth: &[Leak],
    flows: &TimeSeries<T>,
    alarms: &[Leak],
    Prices { within, water_price, crew_cost }: Prices,
) -> Result<Score> {
    ensure!(within > 0.0, "a hit needs a distance above 0");
    let (listed, recorded) = (truth.len(), flows.columns.len());
    ensure!(listed == recorded, "{listed} leaks are listed, but {recorded} have flows");
    let (unit, times) = (Extras::of(plant)?.units.flow(), &flows.times);
    let step = |row: usize| match row + 1 < times.len() {
        true => times[row + 1] - times[row],
        false => times[row] - times[row.saturating_sub(1)],
    };
    let saved = |leak: usize, from: f64| {
        let rows = times.partition_point(|&time| (time as f64) < from)..times.len();
        let volumes = rows.map(|row| flows.columns[leak].1[row].max(0.0) * step(row) as f64);
        water_price * unit * volumes.sum::<f64>()
    };
    let last = times[times.len() - 1] as f64;
    let (forest, mut is_found, mut judged) = (along_pipes(plant), vec![false; listed], Vec::new());
    for alarm in alarms.iter().sorted_by(|a, b| a.start.total_cmp(&b.start)) {
        let near = Surroundings::new(plant, &forest, alarm.site, within);
        let is_running =
            |leak: &Leak| (leak.start..=leak.end.unwrap_or(last)).contains(&alarm.start);
        let running = truth.iter().positions(is_running);
        let reached = running.filter_map(|leak| Some((leak, near.distance(truth[leak].site)?)));
        let (repeats, new): (Vec<_>, Vec<_>) = reached.partition(|&(leak, _)| is_found[leak]);
        let hit = new.into_iter().min_by(|a, b| a.1.total_cmp(&b.1));
        let (verdict, worth) = match hit {
            Some((leak, distance)) => {
                is_found[leak] = true;
                ("hit", saved(leak, alarm.start) - crew_cost * distance / within)
            }
            None if repeats.is_empty() => ("false alarm", -crew_cost),
            None => ("repeat", 0.0),
        };
        judged.push(Judgement {
            at: plant.name(alarm.site).into_owned(),
            hour: alarm.start / HOUR,
            verdict,
            leak: hit.map(|(leak, _)| leak + 1),
            distance: hit.map(|(_, distance)| distance),
            delay: hit.map(|(leak, _)| (alarm.start - truth[leak].start) / HOUR),
            worth,
        });
    }
    let delays = judged.iter().filter_map(|it| it.delay).collect_vec();
    let hits = delays.len();
    let false_alarms = judged.iter().filter(|it| it.verdict == "false alarm").count();
    Ok(Score {
        leaks: listed,
        hits,
        hits_within_a_day: delays.iter().filter(|&&delay| delay * HOUR <= DAY as f64).count(),
        false_alarms,
        false_alarms_a_month: false_alarms as f64 * MONTH / (last - times[0] as f64),
        recall: hits as f64 / listed as f64,
        mean_distance: judged.iter().filter_map(|it| it.distance).sum::<f64>() / hits as f64,
        mean_delay: delays.iter().sum::<f64>() / hits as f64,
        economic_score: judged.iter().map(|it| it.worth).sum::<f64>() + 0.0,
        perfect_score: (0..listed).map(|leak| saved(leak, 0.0)).sum::<f64>() + 0.0,
        alarms: judged,
    })
}

//! Writes the sections that say how a network is run.

use anyhow::{Context, Result};
use cosym_core::solver::Site;
use itertools::Itertools;

use super::{Number, Writer, id};
use crate::extras::status::{CLOSED, OPEN, REGULATING};
use crate::extras::{Control, Demand, Extras, Leakage, Series, Trigger};
use crate::inp::FORMULAS;
use crate::units::VISCOSITY;

fn clock(seconds: u64) -> String {
    format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

impl Writer<'_> {
    pub fn operation(&mut self) -> Result<()> {
        let (plant, Extras { units, patterns, curves, demands, controls, .. }) =
            (self.plant, self.extras);
        let rows = demands.iter().map(|Demand(node, flow, pattern, category)| {
            let pattern = pattern.map(|pattern| id(&patterns[pattern].name)).unwrap_or_default();
            let (node, flow) = (id(&plant.topology.name(*node)), Number(flow / units.flow()));
            format!("{node}\t{flow}\t{pattern}\t;{category}")
        });
        self.section("DEMANDS", "Junction Demand Pattern Category", rows)?;
        let status = |site| match (self.value(site, "status"), plant.part(site).is("valve")) {
            (CLOSED, _) => Some(format!("{}\tClosed", self.id(site))),
            (OPEN, true) => Some(format!("{}\tOpen", self.id(site))),
            _ => None,
        };
        let rows = plant.sites_of("pump").chain(plant.sites_of("valve")).filter_map(status);
        self.section("STATUS", "ID Status", rows.collect_vec())?;
        let rows = series(patterns, 6, |&x| Number(x).to_string());
        self.section("PATTERNS", "ID Multipliers", rows)?;
        let rows = series(curves, 1, |&[x, y]| format!("{}\t{}", Number(x), Number(y)));
        self.section("CURVES", "ID X-Value Y-Value", rows)?;
        self.section("CONTROLS", "", controls.iter().map(|c| self.control(c)).collect_vec())?;
        let emitters = plant.sites_of("junction").filter(|&site| self.value(site, "emitter") > 0.0);
        let rows = emitters.map(|site| {
            let unit = units.emitter(self.value(site, "emitter_exponent"));
            format!("{}\t{}", self.id(site), Number(self.value(site, "emitter") / unit))
        });
        self.section("EMITTERS", "Junction Coefficient", rows.collect_vec())?;
        self.leakage()
    }

    /// EPANET 2.2 refuses even an empty section.
    fn leakage(&mut self) -> Result<()> {
        let unit = self.extras.units.crack_area();
        let row = |&Leakage { pipe, area, expansion }: &Leakage| {
            let pipe = self.id(Site::Edge(pipe));
            format!("{pipe}\t{}\t{}", Number(area / unit), Number(expansion / unit))
        };
        match self.extras.leakage.iter().map(row).collect_vec() {
            rows if rows.is_empty() => Ok(()),
            rows => self.section("LEAKAGE", "Pipe Area Expansion", rows),
        }
    }

    fn control(&self, control: &Control) -> String {
        let (site, units) = (Site::Edge(control.link), &self.extras.units);
        let action = match (control.status, control.setting) {
            (CLOSED, _) => "CLOSED".to_owned(),
            (REGULATING, None) => "ACTIVE".to_owned(),
            (OPEN, None | Some(1.0)) | (_, None) => "OPEN".to_owned(),
            (_, Some(setting)) => {
                Number(setting / units.setting(self.plant.part(site))).to_string()
            }
        };
        let watch = |node, side, value: f64| {
            let unit = units.level(self.plant.part(Site::Node(node)).is("junction"));
            format!("IF NODE {} {side} {}", self.id(Site::Node(node)), Number(value / unit))
        };
        let trigger = match control.trigger {
            Trigger::Above(node, value) => watch(node, "ABOVE", value),
            Trigger::Below(node, value) => watch(node, "BELOW", value),
            Trigger::Time(seconds) => format!("AT TIME {}", clock(seconds)),
            Trigger::Clock(seconds) => format!("AT CLOCKTIME {}", clock(seconds)),
        };
        format!("LINK {} {action} {trigger}", self.id(site))
    }

    pub fn options(&mut self) -> Result<()> {
        let (plant, Extras { units, times, options, .. }) = (self.plant, self.extras);
        let rule_step = (times.rule_step > 0).then_some(("Rule Timestep", times.rule_step));
        let times = [
            ("Duration", times.duration),
            ("Hydraulic Timestep", times.hydraulic_step),
            ("Pattern Timestep", times.pattern_step),
            ("Pattern Start", times.pattern_start),
            ("Report Timestep", times.report_step),
            ("Start ClockTime", times.start_clock),
        ];
        let times = times.into_iter().chain(rule_step);
        self.section("TIMES", "", times.map(|(name, time)| format!("{name}\t{}", clock(time))))?;
        let used = FORMULAS.iter().filter(|formula| plant.sites_of(formula[1]).next().is_some());
        let formula =
            used.at_most_one().ok().context("EPANET needs one head-loss formula for all pipes")?;
        let first = |name| plant.sites().find_map(|site| plant.value(site, name));
        let law = options.pressure_driven;
        // EPANET 2.2 refuses the option, so it is left out where it changes nothing.
        let has_emitters = plant.sites().any(|site| plant.value(site, "emitter") > Some(0.0));
        let stops_backflow = has_emitters && !options.backflow;
        let numbers = [
            ("Specific Gravity", Some(units.gravity)),
            ("Viscosity", first("viscosity").map(|viscosity| viscosity / VISCOSITY)),
            ("Trials", Some(options.trials.into())),
            ("Accuracy", Some(options.accuracy)),
            ("FLOWCHANGE", Some(options.flow_change / units.flow()).filter(|&limit| limit > 0.0)),
            ("HEADERROR", Some(options.head_error / units.length()).filter(|&limit| limit > 0.0)),
            ("CHECKFREQ", Some(options.check_every.into())),
            ("MAXCHECK", Some(options.check_until.into())),
            ("DAMPLIMIT", Some(options.damp_limit)),
            ("Demand Multiplier", Some(options.demand_multiplier)),
            ("Emitter Exponent", first("emitter_exponent")),
            ("Minimum Pressure", law.map(|law| law.minimum / units.pressure())),
            ("Required Pressure", law.map(|law| law.required / units.pressure())),
            ("Pressure Exponent", law.map(|law| law.exponent)),
        ];
        let words = [
            ("Units", Some(units.flow.clone())),
            ("Pressure", units.pressure.clone()),
            ("Headloss", formula.map(|formula| formula[0].to_owned())),
            ("Pattern", Some(id(&options.default_pattern))),
            ("Demand Model", law.map(|_| "PDA".to_owned())),
            ("Backflow Allowed", stops_backflow.then(|| "NO".to_owned())),
        ];
        let all = words
            .into_iter()
            .chain(numbers.map(|(name, x)| (name, x.map(|x| Number(x).to_string()))));
        self.section(
            "OPTIONS",
            "",
            all.filter_map(|(name, value)| Some(format!("{name}\t{}", value?))),
        )
    }
}

/// The lines of patterns or curves.
fn series<T>(all: &[Series<T>], per_row: usize, show: impl Fn(&T) -> String) -> Vec<String> {
    let mut lines = Vec::new();
    for Series { name, values, comment } in all {
        lines.extend((!comment.is_empty()).then(|| format!(";{comment}")));
        lines.extend(values.is_empty().then(|| id(name)));
        let row = |values: &[T]| format!("{}\t{}", id(name), values.iter().map(&show).join("\t"));
        lines.extend(values.chunks(per_row).map(row));
    }
    lines
}

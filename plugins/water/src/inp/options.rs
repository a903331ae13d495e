//! Reads `[OPTIONS]` and `[TIMES]`.

use anyhow::Result;

use super::FORMULAS;
use super::rows::{File, Row};
use crate::extras::{Extras, PressureDriven, Times};
use crate::units::{FLOWS, PRESSURES, Units, VISCOSITY};

/// The least that the pressure for a full demand lies above that for none, in the file's units.
const LEAST_PRESSURE_RANGE: f64 = 0.1;

/// Options that are for other programs, that only steer EPANET's iterations, or that matter only to
/// pressure-driven demand.
const NOT_HYDRAULIC: [&str; 14] = [
    "HTOL",
    "QTOL",
    "RQTOL",
    "QUALITY",
    "DIFFUSIVITY",
    "TOLERANCE",
    "MAP",
    "UNBALANCED",
    "HYDRAULICS",
    "SEGMENTS",
    "VERIFY",
    "MINIMUM",
    "REQUIRED",
    "PRESSURE",
];

/// The options that end up as parameters of components.
pub(super) struct Physics {
    /// The component that a pipe is.
    pub pipe: &'static str,
    pub viscosity: f64,
    pub emitter_exponent: f64,
}

/// Reads the options into `extras`, and gives the lines that are to be kept as they are.
pub(super) fn read_options<'a>(
    file: &'a File<'a>,
    extras: &mut Extras,
) -> Result<(Physics, Vec<&'a str>)> {
    let mut physics = Physics { pipe: FORMULAS[0][2], viscosity: 1.0, emitter_exponent: 0.5 };
    let mut kept = Vec::new();
    for row in file.rows("OPTIONS") {
        if let [word] = row.words[..] {
            // EPANET's editor saves an option that has no value as its name alone.
            if !word.chars().all(char::is_alphabetic) {
                return Err(row.error(0, "put a space between an option and its value"));
            }
        } else if row.is(0, "BACKFLOW") || (row.is(0, "EMITTER") && row.is(1, "BACKFLOW")) {
            extras.options.backflow = row.choice(2, "answer", &["NO", "YES"])? == 1;
        } else if is_pressure_driven(file) && describes_demand(&row) {
            continue;
        } else if !read_option(&row, extras, &mut physics)? {
            if row.is(0, "UNBALANCED") {
                extras.options.continues = row.is(1, "CONTINUE");
            }
            if !is_harmless(&row) {
                extras.unsupported.push(format!("the option `{}`", row.words.join(" ")));
            }
            kept.push(row.line);
        }
    }
    // EPANET takes a large value as relative to water's, and a small one as it is.
    let is_relative = physics.viscosity > 1e-3;
    physics.viscosity *= if is_relative { VISCOSITY } else { extras.units.length().powi(2) };
    Ok((physics, kept))
}

fn is_pressure_driven(file: &File<'_>) -> bool {
    let model = file.rows("OPTIONS").filter(|row| row.is(0, "DEMAND") && row.is(1, "MODEL")).last();
    model.is_some_and(|row| row.is(2, "PDA"))
}

fn describes_demand(row: &Row<'_>) -> bool {
    row.is(0, "MINIMUM")
        || row.is(0, "REQUIRED")
        || (row.is(0, "PRESSURE") && row.is(1, "EXP"))
        || (row.is(0, "DEMAND") && row.is(1, "MODEL"))
}

/// How demands depend on the pressure, if the file says that they do.
pub(super) fn read_demand_model(file: &File<'_>, units: &Units) -> Result<Option<PressureDriven>> {
    if !is_pressure_driven(file) {
        return Ok(None);
    }
    let given = |is_it: &dyn Fn(&Row<'_>) -> bool| {
        file.rows("OPTIONS").filter(|row| row.words.len() > 2 && is_it(row)).last()
    };
    let minimum = given(&|row| row.is(0, "MINIMUM"));
    let minimum = minimum.map_or(Ok(0.0), |row| row.non_negative(2, "pressure"))?;
    let required = match given(&|row| row.is(0, "REQUIRED")) {
        Some(row) if row.number(2, "pressure")? <= minimum => {
            return Err(row.error(2, "the required pressure must be above the minimum pressure"));
        }
        Some(row) => row.number(2, "pressure")?,
        None => minimum + LEAST_PRESSURE_RANGE,
    };
    let exponent = given(&|row| row.is(0, "PRESSURE") && row.is(1, "EXP"));
    Ok(Some(PressureDriven {
        minimum: minimum * units.pressure(),
        required: required * units.pressure(),
        exponent: exponent.map_or(Ok(0.5), |row| row.positive(2, "exponent"))?,
    }))
}

/// Whether an option that we do not interpret leaves the heads and flows as they are.
fn is_harmless(row: &Row<'_>) -> bool {
    if row.is(0, "DEMAND") {
        return row.is(2, "DDA");
    }
    let uses_saved_results = row.is(0, "HYDRAULICS") && row.is(1, "USE");
    !uses_saved_results && NOT_HYDRAULIC.iter().any(|keyword| row.is(0, keyword))
}

/// Says whether the row is one that we interpret.
fn read_option(row: &Row<'_>, extras: &mut Extras, physics: &mut Physics) -> Result<bool> {
    let (Extras { units, options, .. }, last) = (extras, row.words.len() - 1);
    // Four letters tell the options apart, but for `HEADLOSS` and `HEADERROR`.
    let letters = if row.is(0, "HEAD") { 5 } else { 4 };
    let key: String = row.words[0].to_uppercase().chars().take(letters).collect();
    match &*key {
        "UNIT" if row.is(1, "SI") => units.flow = "LPS".to_owned(),
        "UNIT" => {
            units.flow =
                FLOWS[row.choice(1, "unit of flow", &FLOWS.map(|unit| unit.0))?].0.to_owned();
        }
        "PRES" if !row.is(1, "EXP") => {
            let unit = row.choice(1, "unit of pressure", &PRESSURES.map(|unit| unit.0))?;
            units.pressure = Some(PRESSURES[unit].0.to_owned());
        }
        "HEADL" => physics.pipe = FORMULAS[row.choice(1, "formula", &FORMULAS.map(|f| f[0]))?][2],
        "SPEC" => units.gravity = row.positive(last, "specific gravity")?,
        "VISC" => physics.viscosity = row.positive(1, "viscosity")?,
        "TRIA" => options.trials = row.positive(1, "number of trials")? as u32,
        "ACCU" => options.accuracy = row.positive(1, "accuracy")?,
        "FLOW" => options.flow_change = row.non_negative(1, "flow change")?,
        "HEADE" => options.head_error = row.non_negative(1, "head error")?,
        "CHEC" => options.check_every = row.positive(1, "frequency")? as u32,
        "MAXC" => options.check_until = row.non_negative(1, "number of trials")? as u32,
        "DAMP" => options.damp_limit = row.non_negative(1, "limit")?,
        "PATT" => options.default_pattern = row.words[1].to_owned(),
        "DEMA" if !row.is(1, "MODEL") => {
            options.demand_multiplier = row.non_negative(last, "multiplier")?
        }
        "EMIT" => physics.emitter_exponent = row.positive(last, "exponent")?,
        _ => return Ok(false),
    }
    Ok(true)
}

/// Reads the times, and gives the lines that are to be kept as they are.
pub(super) fn read_times<'a>(file: &'a File<'a>, times: &mut Times) -> Result<Vec<&'a str>> {
    let mut kept = Vec::new();
    for row in file.rows("TIMES") {
        let keywords = [
            "DURATION",
            "HYDRAULIC",
            "PATTERN",
            "REPORT",
            "START",
            "QUALITY",
            "RULE",
            "STATISTIC",
            "MINIMUM",
        ];
        let field = match (keywords[row.choice(0, "time", &keywords)?], row.is(1, "START")) {
            ("DURATION", _) => &mut times.duration,
            ("HYDRAULIC", _) => &mut times.hydraulic_step,
            ("PATTERN", false) => &mut times.pattern_step,
            ("PATTERN", true) => &mut times.pattern_start,
            ("REPORT", false) => &mut times.report_step,
            ("START", _) => &mut times.start_clock,
            ("RULE", _) => &mut times.rule_step,
            _ => {
                kept.push(row.line);
                continue;
            }
        };
        let is_value = |word: &&str| word.starts_with(|c: char| !c.is_alphabetic());
        *field = row.time(row.words.iter().position(is_value).unwrap_or(row.words.len()))?;
    }
    let or = |step: u64, default: u64| if step == 0 { default } else { step };
    times.hydraulic_step = or(times.hydraulic_step, 3600);
    times.pattern_step = or(times.pattern_step, 3600);
    times.report_step = or(times.report_step, times.pattern_step);
    Ok(kept)
}

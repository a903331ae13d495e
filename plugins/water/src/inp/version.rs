//! Tells the files of EPANET 2.2 from those of 2.3, and finds units that mean the same to both.
//!
//! A file does not state its release. But 2.3 saves every file with an option and a section that
//! 2.2 refuses, so a file that some program has saved without them is from before 2.3.

use cosym_core::solver::Site;
use cosym_core::{Plant, progress};

use super::rows::{File, Row};
use crate::extras::{Extras, Trigger, reference};
use crate::units::{Units, Version};

/// Options that EPANET, its editor, WNTR and cosym all save, and that people rarely type.
const ALWAYS_SAVED: [&str; 5] = ["VISCOSITY", "TRIALS", "ACCURACY", "SPECIFIC", "EMITTER"];

/// Sets the release that the units belong to. If that is a guess and matters, it adds a doubt.
pub(super) fn detect(file: &File<'_>, name: &str, extras: &mut Extras) {
    let units = &mut extras.units;
    let known = declared(file).or(needs_2_3(file, units).then_some(Version::V2_3));
    let has_option = |keyword: &&str| file.rows("OPTIONS").any(|row| row.is(0, keyword));
    let was_saved = ALWAYS_SAVED.iter().all(has_option);
    units.version = known.unwrap_or(if was_saved { Version::V2_2 } else { Version::V2_3 });

    let has_power = |row: Row<'_>| (3..row.words.len()).step_by(2).any(|key| row.is(key, "POWER"));
    let may_be_horsepower = was_saved && units.version == Version::V2_3 && units.is_metric();
    if may_be_horsepower && file.rows("PUMPS").any(has_power) {
        extras.doubts.push(format!(
            "the POWER of the pumps in {name} is read in kW, but EPANET 2.3.5 saves it in horsepower, 1.34 times as large; check it against the original"
        ));
    }

    let [old, new] = readings(units);
    // EPANET 2.2 never saves a unit of pressure that it would pass over.
    let is_edited = old.pressure_name() != new.pressure_name();
    if known.is_some() || (was_saved && !is_edited) {
        return;
    }
    let difference = if is_edited {
        format!(
            "its pressures are in {} to EPANET 2.2, and in {} to 2.3",
            old.pressure_name(),
            new.pressure_name()
        )
    } else if old.pressure() != new.pressure() {
        "its specific gravity scales pressures in metres in EPANET 2.2, and not in 2.3".to_owned()
    } else if file.rows("EMITTERS").next().is_some() && old.emitter(1.0) != new.emitter(1.0) {
        "its emitters are per kPa to EPANET 2.2, and per metre to 2.3".to_owned()
    } else {
        return;
    };
    extras.doubts.push(format!(
        "{name} is ambiguous: {difference}. It is read as {} does; to settle it, put the line \
         `;EPANET 2.2` or `;EPANET 2.3` under [OPTIONS]",
        units.version.name()
    ));
}

/// The release that a comment among the options names.
fn declared(file: &File<'_>) -> Option<Version> {
    file.lines("OPTIONS").find_map(|row| {
        Version::ALL.into_iter().find(|version| row.comment.eq_ignore_ascii_case(version.name()))
    })
}

/// Whether the file has anything that came with 2.3.
fn needs_2_3(file: &File<'_>, units: &Units) -> bool {
    let curve_types = ["VOLUME", "PUMP", "EFFIC", "HEADLOSS", "GENERAL", "VALVE"];
    units.flow == "CMS"
        || matches!(units.pressure.as_deref(), Some("FEET" | "BAR"))
        || file.sections.iter().any(|(name, _)| name == "LEAKAGE")
        || file.rows("OPTIONS").any(|row| row.is(0, "BACKFLOW") || row.is(1, "BACKFLOW"))
        || file.rows("CURVES").any(|row| curve_types.iter().any(|kind| row.is(3, kind)))
        || file.rows("VALVES").any(|row| row.is(4, "PCV"))
        || file.rows("RULES").any(|row| row.is(0, "DISABLED"))
        || file.rows("CONTROLS").any(|row| row.is(row.words.len() - 1, "DISABLED"))
}

/// The units as 2.2 and as 2.3 take them.
fn readings(units: &Units) -> [Units; 2] {
    Version::ALL.map(|version| Units { version, ..units.clone() })
}

/// Changes the units in which a network is to be written, if the two releases would not read the
/// same network from them.
pub(super) fn make_portable(plant: &Plant, extras: &mut Extras) {
    // Rules and the like are kept as text, with numbers in the file's own units.
    if !extras.rules.is_empty() || !extras.unsupported.is_empty() {
        if extras.doubts.is_empty() {
            extras.keep("OPTIONS", &format!(";{}", extras.units.version.name()));
        }
        return;
    }
    if extras.units.flow == "CMS" {
        change_flow_unit(plant, extras, "LPS");
        progress::note("the network is written in LPS, as EPANET 2.2 does not know CMS");
    }
    let has_emitters = plant.sites().any(|site| plant.value(site, "emitter") > Some(0.0));
    let has_pressures = states_pressures(plant, extras);
    let is_portable = |units: &Units| {
        let [old, new] = readings(units);
        old.pressure_name() == new.pressure_name()
            && !["FEET", "BAR"].contains(&old.pressure_name())
            && (!has_pressures || old.pressure() == new.pressure())
            && (!has_emitters || old.emitter(1.0) == new.emitter(1.0))
    };
    let own = &extras.units;
    if is_portable(own) {
        return;
    }
    let usual = Units { pressure: None, ..own.clone() };
    let in_kilopascals = Units { pressure: Some("KPA".to_owned()), ..own.clone() };
    // Specific gravity bears on no head or flow: only on units of pressure, and on energy.
    let of_water = Units { gravity: 1.0, ..usual.clone() };
    let portable = [usual, in_kilopascals].into_iter().find(is_portable).unwrap_or(of_water);
    let gravity = if portable.gravity == own.gravity { "" } else { " and a specific gravity of 1" };
    progress::note(format!(
        "the network is written with pressures in {}{gravity}, so that EPANET 2.2 and 2.3 read it alike",
        portable.pressure_name()
    ));
    extras.units = portable;
}

/// Whether a valve, a control or the demand model has a pressure in the file.
fn states_pressures(plant: &Plant, extras: &Extras) -> bool {
    let valves = ["pressure_reducing", "pressure_sustaining", "pressure_breaking"];
    let watches_junction = |trigger| match trigger {
        Trigger::Above(node, _) | Trigger::Below(node, _) => {
            plant.part(Site::Node(node)).is("junction")
        }
        Trigger::Time(_) | Trigger::Clock(_) => false,
    };
    valves.iter().any(|role| plant.sites_of(role).next().is_some())
        || extras.options.pressure_driven.is_some()
        || extras.controls.iter().any(|control| watches_junction(control.trigger))
}

/// Every curve but a tank's or a positional valve's has flows along its x axis.
fn change_flow_unit(plant: &Plant, extras: &mut Extras, unit: &str) {
    let before = extras.units.flow();
    extras.units.flow = unit.to_owned();
    let scale = before / extras.units.flow();
    let curve_of = |site| plant.value(site, "curve").and_then(reference);
    let owners = plant.sites_of("tank").chain(plant.sites_of("positional"));
    let others: Vec<usize> = owners.filter_map(curve_of).collect();
    for (index, curve) in extras.curves.iter_mut().enumerate() {
        if !others.contains(&index) {
            curve.values.iter_mut().for_each(|[flow, _]| *flow *= scale);
        }
    }
}

//! Fault models.
//!
//! A plant has no place for one. Its components become variants of their parts instead, which have
//! the faults of the model and are added to a copy of the library. Its Bayesian network then has
//! those faults too.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, bail};
use cosym_core::bayes::WEAK_FAULT_MODE;
use cosym_core::library::{Catalogue, Defect, Part};
use cosym_core::{Document, Plant, Seed, suggest};
use rand::seq::IndexedRandom;

/// The same netlist or discrete plant under the fault model called `faults`: `one`, `all` or `weak`.
/// Only `one` asks for a `seed`.
pub fn with_faults(model: Document, faults: &str, seed: impl FnOnce() -> Seed) -> Result<Document> {
    Ok(match (model, faults) {
        (Document::Plant(plant), "one") => {
            let (is_weak, mut rng) = (is_weak(&plant), seed().rng());
            vary(&plant, |own, original| {
                let defects = if is_weak { &original.defects } else { &own.defects };
                defects.choose(&mut rng).map_or(Variant::Original, |&defect| Variant::Only(defect))
            })?
            .into()
        }
        (Document::Plant(plant), "all") => vary(&plant, |_, _| Variant::Original)?.into(),
        (Document::Plant(plant), "weak") => vary(&plant, |_, original| {
            let is_input = original.inputs.is_empty() && original.defects.is_empty();
            if is_input || original.outputs.is_empty() { Variant::Original } else { Variant::Weak }
        })?
        .into(),
        (model, "one") => owned(model)?.with_one_fault_each(seed()).into(),
        (model, "all") => owned(model)?.with_all_faults().into(),
        (model, "weak") => owned(model)?.with_weak_faults().into(),
        _ => bail!(suggest::unknown("fault model", faults, ["one", "all", "weak"])),
    })
}

/// The system, in which a cell of several outputs fails as one component.
fn owned(model: Document) -> Result<cosym_core::System> {
    let system = model.system()?;
    drop(model);
    cosym_cells::with_shared_modes(Arc::unwrap_or_clone(system))
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Variant {
    Original,
    Only(u16),
    Weak,
}

/// No library's file can have this defect, as it changes nothing.
fn weak_defect() -> Defect {
    Defect { name: WEAK_FAULT_MODE.to_owned(), ..Defect::default() }
}

pub(super) fn is_weak(plant: &Plant) -> bool {
    let weak = plant.catalogue().defects.iter().position(|defect| *defect == weak_defect());
    weak.is_some_and(|weak| plant.sites().any(|site| plant.part(site).defects == [weak as u16]))
}

/// `choose` gets each component's present part, and the library's own of which that is a variant.
fn vary(plant: &Plant, mut choose: impl FnMut(&Part, &Part) -> Variant) -> Result<Plant> {
    super::plant::require_ports(plant)?;
    let (before, mut varied) = (plant.catalogue(), plant.clone());
    let originals: Vec<u16> = (0..).zip(&before.parts).map(|it| original_of(it, before)).collect();
    let catalogue = &mut Arc::make_mut(&mut varied.library).catalogue;
    let mut made = HashMap::new();
    for instance in varied.nodes.iter_mut().chain(&mut varied.edges) {
        let original = originals[usize::from(instance.part)];
        instance.part = match choose(before.part(instance.part), before.part(original)) {
            Variant::Original => original,
            variant => *made.entry((original, variant)).or_insert_with(|| {
                let part = make(before.part(original), variant, catalogue);
                place_of(part, &mut catalogue.parts)
            }),
        };
    }
    varied.library.validate()?;
    Ok(varied)
}

/// A variant has no weight, and comes after a part that behaves as it does while it works.
fn original_of((index, part): (u16, &Part), catalogue: &Catalogue) -> u16 {
    let is_original = |other: &Part| {
        let mut outputs = other.outputs.iter().zip(&part.outputs);
        (&other.name, &other.inputs) == (&part.name, &part.inputs)
            && outputs.all(|(a, b)| a.tables[0] == b.tables[0])
    };
    let earlier = catalogue.parts.iter().position(is_original).filter(|_| part.weight == 0.0);
    earlier.map_or(index, |earlier| earlier as u16)
}

fn make(original: &Part, variant: Variant, catalogue: &mut Catalogue) -> Part {
    let defect = match variant {
        Variant::Only(defect) => defect,
        _ => place_of(weak_defect(), &mut catalogue.defects),
    };
    let mut part = Part { weight: 0.0, defects: vec![defect], ..original.clone() };
    for output in &mut part.outputs {
        let values = catalogue.signals[usize::from(output.signal)].values.len();
        let faulty = match original.defects.iter().position(|&own| own == defect) {
            Some(place) => output.tables[1 + place].clone(),
            None => vec![1.0 / values as f64; output.tables[0].len()],
        };
        output.tables.truncate(1);
        output.tables.push(faulty);
    }
    part
}

/// The index of `item`, which is added if it is new.
pub(super) fn place_of<T: PartialEq>(item: T, list: &mut Vec<T>) -> u16 {
    let place = list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    });
    place as u16
}

//! A gene network's laws, compiled for many instances at once.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use cosym_core::Plant;
use cosym_core::library::{Definition, Formula, Part, Place};
use cosym_core::solver::Instance;
use cosym_laws::{Batch, Kernel};
use itertools::Itertools;

use crate::regulation::Regulation;

/// The level of each gene's mRNA, and of its protein.
pub(crate) type Levels = [Vec<f64>; 2];

/// A gene network, with its laws compiled.
pub(crate) struct Model<'a> {
    pub plant: &'a Plant,
    pub regulations: Vec<Regulation>,
    /// For each part, the kernels of its role.
    kernels: Vec<Vec<Arc<Kernel>>>,
}

/// What can be asked of genes, in the order of their kernels.
#[derive(Clone, Copy)]
pub(crate) enum Ask {
    /// The rates of change of the mRNA and of the protein.
    Rates,
    /// Those, and for each the sum of its production and its loss.
    Traffic,
    /// The mRNA's rate of change, and its derivative by the mRNA.
    Mrna,
    /// The same for the protein, whose level is then the first variable.
    Protein,
}

fn compile(part: &Part) -> Result<Vec<Arc<Kernel>>> {
    if part.is("binding") {
        return Ok(vec![Kernel::new(part, &["protein"], &["strength"])?]);
    } else if part.is("module") {
        return Ok(vec![Kernel::new(
            part,
            &["activators", "deactivators", "occupancy"],
            &["active"],
        )?]);
    } else if !part.is("gene") {
        return Ok(Vec::new());
    }
    let mut part = part.clone();
    for (name, text) in [
        ("d mrna", "transcription - mrna_loss"),
        ("d protein", "translation - protein_loss"),
        ("mrna traffic", "transcription + mrna_loss"),
        ("protein traffic", "translation + protein_loss"),
    ] {
        part.laws.push(Definition {
            name: name.to_owned(),
            formula: Formula::try_from(text.to_owned())?,
        });
    }
    let variables = ["mrna", "protein", "activation"];
    Ok(vec![
        Kernel::new(&part, &variables, &["d mrna", "d protein"])?,
        Kernel::new(
            &part,
            &variables,
            &["d mrna", "d protein", "mrna traffic", "protein traffic"],
        )?,
        Kernel::new(&part, &variables, &["d mrna", "d mrna'"])?,
        Kernel::new(&part, &["protein", "mrna", "activation"], &["d protein", "d protein'"])?,
    ])
}

impl<'a> Model<'a> {
    pub fn new(plant: &'a Plant) -> Result<Model<'a>> {
        let (regulations, catalogue) = (Regulation::of(plant)?, plant.catalogue());
        let modules = regulations.iter().flat_map(|regulation| &regulation.modules);
        let roles_fit = plant.sites_of("binding").count() == plant.edges.len()
            && modules.into_iter().all(|module| catalogue.part(module.instance.part).is("module"));
        anyhow::ensure!(
            roles_fit,
            "each edge needs the role `binding`, and each module the role `module`"
        );
        Ok(Model {
            plant,
            regulations,
            kernels: catalogue.parts.iter().map(compile).try_collect()?,
        })
    }

    pub fn initial_levels(&self) -> Levels {
        ["initial_mrna", "initial_protein"].map(|name| self.plant.column(Place::Node, name, 0.0))
    }
}

/// Instances of any parts, sorted by part, with the kernels of each part.
#[derive(Clone)]
pub(super) struct Rows(Vec<(Range<usize>, Vec<Batch>)>);

impl Rows {
    pub fn new<'a>(model: &Model<'_>, instances: impl Iterator<Item = &'a Instance>) -> Rows {
        let (instances, mut start) = (instances.collect_vec(), 0);
        let group = |alike: &[&Instance]| {
            let kernels = model.kernels[usize::from(alike[0].part)].iter();
            let batches = kernels
                .map(|kernel| kernel.batch(alike.iter().map(|instance| &instance.values[..])));
            start += alike.len();
            (start - alike.len()..start, batches.collect())
        };
        Rows(instances.chunk_by(|a, b| a.part == b.part).map(group).collect())
    }

    pub fn evaluate<const V: usize, const L: usize>(
        &mut self,
        kernel: usize,
        variables: [&[f64]; V],
        mut laws: [&mut [f64]; L],
    ) {
        for (rows, batches) in &mut self.0 {
            let laws = &mut laws.each_mut().map(|column| &mut column[rows.clone()]);
            batches[kernel].evaluate(&variables.map(|column| &column[rows.clone()]), laws);
        }
    }

    pub fn set(&mut self, row: usize, parameter: usize, value: f64) {
        for (rows, batches) in self.0.iter_mut().filter(|(rows, _)| rows.contains(&row)) {
            batches.iter_mut().for_each(|batch| batch.set(row - rows.start, parameter, value));
        }
    }
}

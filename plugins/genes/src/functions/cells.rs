//! The script functions for single cells.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use cosym_core::function::{Call, Data, IntoScript, ObjectType, ScriptValue, Table};
use cosym_core::{Options, Plant, script_functions};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::cells::{Cells, Population};
use crate::counts::{self, CountMatrix, Embedding, Likeness, Rows, Save};
use crate::study::{Expression, Sequencing};

impl ObjectType for CountMatrix {
    const NAME: &'static str = "CountMatrix";

    fn describe(&self) -> String {
        format!("real counts of {} cells", self.cells())
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    solver: Option<String>,
    options: Options,
    sequencing: Sequencing,
    /// Kept apart, as serde would not refuse the unknown fields of a flattened struct.
    #[serde(flatten)]
    population: Map<String, Value>,
}

/// The paths of the files that `write` saves in `folder`.
fn save_in(
    call: &Call<'_>,
    folder: &str,
    write: impl FnOnce(&mut Save<'_>) -> Result<()>,
) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    write(&mut |name, contents| {
        let path = Path::new(folder).join(name).display().to_string();
        call.job.save(&path, contents)?;
        paths.push(path);
        Ok(())
    })?;
    Ok(paths)
}

script_functions!(
    /// Simulates and sequences single cells of a network from `gene_network`. The result has the `counts`, as
    /// expression data with a row for each cell and a column for each gene; the names of the `genes`; and the
    /// table `cells`, with a row for each cell in the same order. Its columns are `cell` (the id) and `cell_type`;
    /// on a path also `pseudotime` and `branch`; in a screen also `guide`, `target` and `knockdown`.
    ///
    /// `settings` may have the numbers of `cells` and of `types`; a `trajectory` (`"linear"`, `"branching"` or
    /// `"cyclic"`); the `variation` within a type; the `time` for which a cell is simulated; a `screen`, with
    /// `targets` (a number or names), `guides`, `controls`, `knockdown` and `escape`; `sequencing`, as for
    /// `sequence_cells`; and `solver` and its `options`. With counts from `read_counts` as `like`, the
    /// technical noise is fitted to those, in place of `sequencing`.
    fn single_cells(
        call: &Call,
        network: Arc<Plant>,
        settings: Option<Data<Settings>>,
        like: Option<Arc<CountMatrix>>,
    ) -> Result<ScriptValue> {
        let Data(Settings { solver, options, sequencing, population }) =
            settings.unwrap_or_default();
        let Data::<Population>(population) = Data::from_json(population.into())?;
        let solvers = &call.job.registry()?.solvers;
        let solver = solvers.choose(solver.as_deref(), &network.library)?;
        let Cells { levels, labels } =
            population.simulate(&network, (solver, &options), call.seed())?;
        let counts = match like {
            Some(real) => real.imitate(levels, call.seed())?,
            None => levels.into_counts(&sequencing, call.seed())?,
        };
        let genes =
            (0..network.nodes.len() as u32).map(|it| network.topology.name(it)).collect_vec();
        Ok(ScriptValue::Map(BTreeMap::from([
            ("counts".to_owned(), Arc::new(counts).into_script()?),
            ("genes".to_owned(), Data(genes).into_script()?),
            ("cells".to_owned(), labels.into_script()?),
        ])))
    }

    /// Reads real counts from a folder of 10x Genomics, a Matrix Market file or a table. `rows` is `"genes"` or
    /// `"cells"`, for a table whose names do not tell. The result has the `matrix`, and the numbers of
    /// `cells` and `genes` that have any count.
    fn read_counts(call: &Call, path: String, rows: Option<Data<Rows>>) -> Result<ScriptValue> {
        let load = |path: &Path| call.job.load(&path.display().to_string());
        let matrix = CountMatrix::read(path.as_ref(), rows.map(|it| it.0), &load)?;
        Ok(ScriptValue::Map(BTreeMap::from([
            ("cells".to_owned(), ScriptValue::Data(json!(matrix.cells()))),
            ("genes".to_owned(), ScriptValue::Data(json!(matrix.expressed_genes()))),
            ("matrix".to_owned(), Arc::new(matrix).into_script()?),
        ])))
    }

    /// Compares simulated counts with as many genes of a real matrix. Each of `depths`, `cell_zeros`,
    /// `gene_means`, `gene_zeros` and `dispersions` has the Kolmogorov-Smirnov `distance`, and quantiles of the
    /// `real` and the `simulated` values. `real_cells` is as from `embed_cells`.
    fn compare_counts(
        _: &Call,
        counts: Arc<Expression>,
        real: Arc<CountMatrix>,
    ) -> Result<Data<Likeness>> {
        Ok(Data(real.likeness(&counts)))
    }

    /// The first two principal components, `x` and `y`, of up to 1,000 `cells`, which are numbered from 0.
    fn embed_cells(_: &Call, counts: Arc<Expression>) -> Result<Data<Embedding>> {
        Ok(Data(Embedding::of(&counts)))
    }

    /// Writes the `counts` and `cells` of `single_cells` as a Matrix Market folder of 10x Genomics, and
    /// returns the paths.
    fn write_10x(
        call: &Call,
        counts: Arc<Expression>,
        cells: Table,
        folder: String,
    ) -> Result<Vec<String>> {
        save_in(call, &folder, |save| counts::write_10x(&counts, &cells, save))
    }

    /// Writes the `counts` and `cells` of `single_cells`, and their network, as BEELINE's files, and
    /// returns the paths.
    fn write_beeline(
        call: &Call,
        counts: Arc<Expression>,
        cells: Table,
        folder: String,
    ) -> Result<Vec<String>> {
        save_in(call, &folder, |save| counts::write_beeline(&counts, &cells, save))
    }
);

//! Making benchmark suites, and grading answers to them.

use std::path::Path;
use std::sync::Arc;

use cosym_core::{Document, Libraries, Seed, System, Topology};
use cosym_studies::fit::Profile;
use cosym_studies::suite::{
    self, Built, Grades, Grid, Instance, Manifest, Recipe, SuiteSettings, TwinGrid, TwinSuite,
};
use cosym_studies::{json, observations};
use rhai::{Dynamic, FnPtr};
use serde_json::{Map, Value, json};

use super::{Data, script_functions};
use crate::output;
use crate::script::stream;

script_functions!(
    /// Fits a generator to each size and complexity, and chooses circuits. `grid` has `generator`, `sizes`,
    /// `complexities`, `instances` (for each pair), `samples` (at each point of a fit), and may have the
    /// generator's `options`. `recipe` may have `cases`, `inject`, `faults`, `rent`, `raw`, `format` and
    /// `library`, as the flags of `cosym suite`. The result is as from `read_suite`, without checksums.
    fn plan_suite(
        call: &Call,
        grid: Data<Grid>,
        recipe: Option<Data<Recipe>>,
    ) -> Result<Data<Manifest>> {
        Ok(Data(suite::plan(call.job, &grid.0, recipe.unwrap_or_default().0, || call.seed())?))
    }

    /// Makes twins from a `profile`, and finds cases of each level of hardness in them. `grid` may have the
    /// `name` that instances start with, and `scales`, `hardness`, `observations`, `instances` and `backend`,
    /// as the flags of `cosym suite`. `recipe` is as for `plan_suite`. The result has the `manifest`, without
    /// checksums, and the names of the instances whose levels are `unreached`.
    fn plan_twin_suite(
        call: &Call,
        profile: Profile,
        grid: Option<Data<TwinGrid>>,
        recipe: Option<Data<Recipe>>,
    ) -> Result<Data<TwinSuite>> {
        let (Data(grid), Data(recipe)) = (grid.unwrap_or_default(), recipe.unwrap_or_default());
        Ok(Data(suite::plan_twins(call.job, &profile, &grid, recipe, call.seed())?))
    }

    /// Reads a suite's manifest. It has `format`, `format_version`, the `version` of cosym, `settings` (the
    /// recipe, the generator as `model`, and any twins as `archive`) and `instances`, each with `name`, `nodes`, `target`,
    /// `complexity`, `options`, `seed` and `sha256` (a map from its files to their checksums). A twin also has
    /// `twin`, with its `scale`, `hardness`, `observations` and `cases`.
    fn read_suite(call: &Call, path: String) -> Result<Data<Manifest>> {
        Ok(Data(Manifest::read(&call.job.load(&path)?)?))
    }

    /// Writes the suite of a manifest into the output folder, and checks it against any checksums there.
    /// The result has the `manifest` with its checksums, `shapes` (each instance's `inputs`, `outputs`,
    /// `depth`, `dead_share` and `fault_coverage`), the names of those that `missed` their targets, and the
    /// number of reference diagnoses that are `unproven`. Those in the suite's `earlier` folder are kept;
    /// without it, the instances that are `diagnosed_anew` have others that are as good.
    fn build_suite(
        call: &Call,
        manifest: Data<Manifest>,
        earlier: Option<String>,
    ) -> Result<Data<Built>> {
        let earlier = earlier.as_deref().map(std::path::Path::new);
        Ok(Data(suite::build_again(call.job, manifest.0, earlier, call.job.output.folder()?)?))
    }

    /// The circuit of one of a manifest's `instances`, given the manifest's `settings`.
    fn suite_circuit(
        call: &Call,
        settings: Data<SuiteSettings>,
        instance: Data<Instance>,
    ) -> Result<Document> {
        let library = call.job.library_or_default(None)?;
        Ok(settings.0.circuit_of(&call.job.registry, library, &instance.0)?.into())
    }

    /// What holds for every suite: the `format` and `format_version` of its manifest, and `most_miss`, how
    /// far a circuit may be from its target.
    fn about_suites(_: &Call) -> Result<Data<Value>> {
        let (format, version) = (Manifest::FORMAT, Manifest::FORMAT_VERSION);
        Ok(Data(
            json!({ "format": format, "format_version": version, "most_miss": suite::MOST_MISS }),
        ))
    }

    /// Grades the JSON lines in the file `answers` against the suite of the file `manifest`. The result has
    /// the number of `cases`, the means `answered`, `consistent`, `smallest`, `exact`, `precision` and
    /// `recall`, and `instances`: the same for each, with its `name`.
    fn grade_diagnoses(call: &Call, manifest: String, answers: String) -> Result<Data<Grades>> {
        let libraries: &dyn Libraries = match &call.job.library {
            Some(chosen) => chosen,
            None => call.job,
        };
        Ok(Data(suite::grade(
            call.job,
            libraries,
            manifest.as_ref(),
            answers.as_ref(),
            call.seed(),
        )?))
    }

    /// A system that is worth diagnosing, on the edges of a random topology: shallow, with inputs and
    /// outputs by Rent's rule with the exponent `rent`, and with few gates that never switch.
    fn benchmark_circuit(call: &Call, topology: Arc<Topology>, rent: f64) -> Result<Document> {
        let (topology, library) =
            (Arc::unwrap_or_clone(topology), call.job.library_or_default(None)?);
        Ok(suite::benchmark_circuit(topology, library, rent, call.seed())?.into())
    }

    /// A fresh seed for `with_seed`, small enough for any reader of JSON.
    fn new_seed(call: &Call) -> Result<i64> {
        Ok(suite::portable_seed(call.seed()) as i64)
    }

    /// Calls `work` with the random stream of `seed`, so that it gives the same whatever came before.
    fn with_seed(call: &Call, seed: i64, work: FnPtr) -> Result<Dynamic> {
        stream::with(Seed(seed as u64), || call.invoke(&work, ()))
    }

    /// The SHA-256 of a file, or `()` if there is no such file.
    fn checksum(call: &Call, path: String) -> Result<Option<String>> {
        Ok(output::checksum(&call.job.output.locate(Path::new(&path))))
    }

    /// The version of cosym.
    fn cosym_version(_: &Call) -> Result<String> {
        Ok(env!("CARGO_PKG_VERSION").to_owned())
    }

    /// Reads JSON lines as an array of maps, each with its line's number as `file_line`.
    fn read_lines(call: &Call, path: String) -> Result<Data<Vec<Map<String, Value>>>> {
        let number = |(line, mut fields): (usize, Map<String, Value>)| {
            fields.insert("file_line".to_owned(), line.into());
            fields
        };
        Ok(Data(json::objects(&call.job.load(&path)?)?.into_iter().map(number).collect()))
    }

    /// A system as other tools see it in a file with this `extension`: with the chain of gates
    /// `y__part1`, `y__part2` and so on wherever the format cannot hold a wide gate `y`.
    fn as_written(call: &Call, system: Arc<System>, extension: String) -> Result<Document> {
        let format = call.job.registry.format_of(format!("system.{extension}").as_ref())?;
        Ok(format.plugin.as_written(&system)?.into())
    }

    /// Whether a system is a synthesised design, which only Verilog and BLIF hold as it is.
    fn is_synthesised(_: &Call, system: Arc<System>) -> Result<bool> {
        Ok(cosym_cells::Mapped::of(&system)?.is_synthesised())
    }

    /// Whether a system can show `observation` if the components called `suspects` output anything
    /// and the others work. It is `()` if there are too many suspects to tell.
    fn explains(
        call: &Call,
        system: Arc<System>,
        observation: Data<Map<String, Value>>,
        suspects: Vec<String>,
    ) -> Result<Option<bool>> {
        let seen = observations::from_fields(&system, &observation.0)?;
        suite::explains(&call.job.registry, &system, seen, &suspects, || call.seed())
    }
);

//! Whole studies as a Rust program makes them. This uses only the library, so it also runs as
//! `cargo test --no-default-features --test without_rhai`.

use std::env::consts::DLL_EXTENSION;
use std::fs;
use std::sync::Arc;

use cosym::abstraction::{AbstractionPlan, Choices, abstract_rules};
use cosym::fit::FitSettings;
use cosym::rewriting::{Model, SimulationSettings};
use cosym::suite::{self, Grid, Manifest, Recipe};
use cosym::{Context, DirectJob, Options, Result, Seed, Source, bundled, files, seed_stream};

#[test]
fn a_model_is_abstracted_and_refined_until_it_holds() -> Result<()> {
    let registry = cosym::built_in()?;
    let model = Model::parse(bundled::load("example:rules/workshop.yaml")?)?;
    let choices = Choices { hide: vec!["Bearing".into(), "Spare".into()], ..Choices::default() };
    let settings = SimulationSettings::until(30.0);
    let plan = AbstractionPlan { goal: 0.05, tolerance: Some(0.05), ..AbstractionPlan::default() };

    let made = abstract_rules(&registry, &model, &choices, &settings, &plan, seed_stream(Seed(1)))?;

    let finest = made.finest();
    assert!(finest.model_file().contains("# Verdict: holds within 5%"));
    assert!(finest.check.figures.iter().all(|figure| !figure.is_wrong), "{:?}", finest.failings());
    let stored = Model::parse(Source::new("abstract.yaml", finest.model_file()))?;
    assert!(stored.nodes.iter().all(|node| !choices.hide.contains(&node.name)));
    Ok(())
}

#[test]
fn a_suite_is_built_graded_and_built_again() -> Result<()> {
    let (job, folder) = (DirectJob::new(Arc::new(cosym::built_in()?)), tempfile::tempdir()?);
    let at = |name: &str| folder.path().join(name);
    let grid = Grid {
        generator: "ws".into(),
        options: Options::default(),
        sizes: vec![40],
        complexities: vec![3.0],
        instances: 2,
        samples: 4,
    };
    let manifest = suite::plan(&job, &grid, Recipe::default(), seed_stream(Seed(1)))?;
    let built = suite::build(&job, manifest, &at("suite"))?;

    // The reference diagnoses of the first circuit, and no answer for the second.
    let (manifest, answers) = (at("suite/manifest.json"), at("suite/n40_c3_1/diagnoses.jsonl"));
    let grades = suite::grade(&job, &*job.registry, &manifest, &answers, Seed(2))?;
    assert_eq!((grades.total.cases, grades.total.smallest), (12, 0.5));
    assert_eq!(grades.instances[0].marks.smallest, 1.0);

    let again = suite::build(&job, Manifest::read(&files::load(&manifest)?)?, &at("again"))?;
    assert_eq!(again.manifest, built.manifest);

    let text = fs::read_to_string(manifest)?;
    for (good, bad) in [("\"n40_c3_1\"", "\"../n\""), ("\"inject\": 3", "\"inject\": 0")] {
        let error = Manifest::read(&Source::new("m.json", text.replace(good, bad))).unwrap_err();
        assert_eq!(error.to_string(), "m.json is damaged");
    }
    Ok(())
}

#[test]
fn a_native_plugin_is_loaded_and_fitted() -> Result<()> {
    let Some(mut cc) = cosym_testing::checker("cc", &["--version"]) else { return Ok(()) };
    let folder = tempfile::tempdir()?;
    let plugin = folder.path().join("grid").with_extension(DLL_EXTENSION);
    cc.current_dir(env!("CARGO_MANIFEST_DIR"));
    cc.args(["-shared", "-fPIC", "-Iinclude", "plugin-examples/c/grid.c", "-o"]).arg(&plugin);
    assert!(cc.status()?.success());

    let mut registry = cosym::built_in()?;
    cosym::loader::load(&plugin, &mut registry)?;
    let (registry, context) = (Arc::new(registry), Context::new());
    context.set_registry(registry.clone());

    // A whole grid of 10 by 10 has 180 edges, so half of them must be kept.
    let settings =
        FitSettings { targets: [("edges".into(), 90.0)].into(), ..FitSettings::default() };
    let fit = context.run(2, || settings.fit_targets(&registry, "grid", None, Seed(1)))??;
    assert!((fit.options.get::<f64>("keep")? - 0.5).abs() < 0.01);
    Ok(())
}

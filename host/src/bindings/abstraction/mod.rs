//! Abstraction of rule models, and the training of their delays.

mod picture;

use std::sync::Arc;

use anyhow::{Context, Result};
use cosym_core::Document;
use cosym_core::bayes::gaussian::GaussianNet;
use cosym_core::rewriting::Model;
use cosym_studies::abstraction::{
    AbstractionPlan, Advice, Analysis, Choices, Inference, Laboratory, Measurement, Network,
    Precision, Projection, RefinementStep, Sensitivity, Sweep, TrainingPlan, Validation,
};
use cosym_studies::simulation::SimulationSettings;
use itertools::Itertools;
use rhai::{Dynamic, Map};
use serde::Serialize;
use serde_json::{Value, json};

use super::rewriting::Rules;
use super::{Call, Data, FromScript, script_functions, to_script};
use crate::report::Block;

/// An abstract model with the analysis that it came from. Scripts give a map with both, as from `train`.
struct Candidate {
    analysis: Arc<Analysis>,
    model: Rules,
}

impl FromScript for Candidate {
    const TYPE: &'static str = "map";

    fn from_script(value: Dynamic) -> Result<Candidate> {
        let mut map = Map::from_script(value)?;
        let mut take = |key: &str| {
            map.remove(key).map(Dynamic::flatten).with_context(|| format!("the map needs `{key}`"))
        };
        Ok(Candidate {
            analysis: FromScript::from_script(take("analysis")?)?,
            model: FromScript::from_script(take("model")?)?,
        })
    }
}

fn pairs(candidates: &[Candidate]) -> Result<(&Analysis, Vec<(&Analysis, &Model)>)> {
    let first = candidates.first().context("at least one abstract model is needed")?;
    Ok((&first.analysis, candidates.iter().map(|one| (&*one.analysis, &*one.model)).collect()))
}

/// Plain data as a map, with an abstract model beside it.
fn with_model(data: &impl Serialize, model: &Model) -> Result<Map> {
    let mut map = Map::from_script(to_script(data)?)?;
    map.insert("model".into(), Dynamic::from(Rules::new(model.clone())));
    Ok(map)
}

fn with_analysis(mut map: Map, analysis: Arc<Analysis>) -> Map {
    map.insert("analysis".into(), Dynamic::from(analysis));
    map
}

fn inference<'a>(call: &'a Call<'_>, backend: Option<&'a str>) -> Inference<'a> {
    Inference { backends: &call.job.registry.backends, backend }
}

fn show_step(step: &RefinementStep) -> Result<Dynamic> {
    let RefinementStep { analysis, training, added, check, sensitivity, notes } = step;
    let mut map = with_analysis(with_model(training, &training.model)?, analysis.clone());
    map.extend([
        ("projection".into(), Dynamic::from(analysis.projection.clone())),
        ("added".into(), added.into()),
        ("check".into(), to_script(check)?),
        ("sensitivity".into(), to_script(sensitivity)?),
        ("failings".into(), to_script(&step.failings())?),
        ("conclusion".into(), step.conclusion().into()),
        ("verdict".into(), step.verdict().into()),
        ("notes".into(), to_script(notes)?),
        ("dropped".into(), to_script(&step.dropped())?),
        ("model_file".into(), step.model_file().into()),
    ]);
    Ok(map.into())
}

script_functions!(
    /// The whole of abstraction. `choices` are as for `project`, and `settings` as for `simulate`. `plan`
    /// may have `tolerance` and `vary` (an array of `"name=low:high"`), with either of which the fastest
    /// model that holds is searched for; `judged` (the observables and stop conditions that must hold),
    /// `effort`, `goal`, `plan` (as for `train`; the steps share its budget), `first_budget` (for the
    /// plain projection alone), `validation_runs`, and `rule` and `factors` (as for `sensitivity`).
    ///
    /// The result has the `runs` spent on training, the `tolerance`, the processor's `seconds`, any
    /// `break_even` (the runs that save as many), and the `steps` that were tried, with the best last.
    /// A step is as from `train`, with its `projection`, what it keeps (`added`), its `check` (as from
    /// `validate`), and perhaps a `sensitivity`. In words it has `failings` and `notes` (arrays), a
    /// `conclusion` on the tolerance, a `verdict` on the throughputs, any parameters that it has
    /// `dropped`, and `model_file`: the model's YAML, headed by those.
    fn abstract_rules(
        call: &Call,
        model: Rules,
        choices: Data<Choices>,
        settings: SimulationSettings,
        plan: Option<Data<AbstractionPlan>>,
    ) -> Result<Map> {
        let (registry, Data(plan)) = (&call.job.registry, plan.unwrap_or_default());
        let made = cosym_studies::abstraction::abstract_rules(
            registry,
            &model,
            &choices.0,
            &settings,
            &plan,
            || call.seed(),
        )?;
        Ok(Map::from([
            ("steps".into(), made.steps.iter().map(show_step).collect::<Result<Vec<_>>>()?.into()),
            ("runs".into(), to_script(&made.runs)?),
            ("tolerance".into(), made.tolerance.into()),
            ("seconds".into(), made.seconds.into()),
            ("break_even".into(), to_script(&made.break_even())?),
        ]))
    }

    /// Where a model's events go, with `settings` as for `simulate`: the `events` of a run, whether it
    /// `is_cut` short, the `rules` (each with `rule`, `firings`, `share` and the types that it
    /// `changes`), and `suggestions` of what to `hide`, each with the `events` left, the `saving` and
    /// the observables that are `lost`. The last suggestion saves most.
    fn suggest_hiding(
        call: &Call,
        model: Rules,
        settings: SimulationSettings,
    ) -> Result<Data<Advice>> {
        let registry = &call.job.registry;
        Ok(Data(cosym_studies::abstraction::suggest_hiding(
            registry,
            &model,
            &settings,
            call.seed(),
        )?))
    }

    /// Step 1: hides node types. `choices` has `hide` (an array of types), and optionally `plain`,
    /// `merge`, `given_start` and `averaged` (to keep as few counts as it can).
    fn project(_: &Call, model: Rules, choices: Data<Choices>) -> Result<Arc<Projection>> {
        Ok(Projection::new(&model, &choices.0)?.into())
    }

    /// What a projection is: its untrained `model`, its `idle` rules, its `counts`, the observables
    /// that are `lost`, whether it is `exact` or `plain`, and its `rules`. Each has a `name`, the
    /// concrete rules that it `stands_for`, and whether it is `exact` and has a `factor`.
    fn projection_summary(_: &Call, projection: Arc<Projection>) -> Result<Map> {
        let Projection { original, model, origins, idle, lost, counts, choices, .. } = &*projection;
        let rules = model.rules.iter().zip(origins).map(|(rule, origin)| {
            let members = origin.members.iter().map(|&member| &original.rules[member].name).collect_vec();
            json!({ "name": rule.name, "stands_for": members, "exact": origin.is_exact, "factor": origin.has_factor })
        });
        let (exact, rules) = (projection.is_exact(), rules.collect_vec());
        with_model(
            &json!({ "idle": idle, "lost": lost, "counts": counts, "exact": exact, "plain": choices.plain, "rules": rules }),
            model,
        )
    }

    /// The projections that are one step finer: each has further counts of hidden nodes.
    fn refinements(_: &Call, projection: Arc<Projection>) -> Result<Vec<Arc<Projection>>> {
        Ok(projection.refinements().into_iter().map(Arc::new).collect())
    }

    /// Step 2: runs the concrete model, with `settings` as for `simulate`, and follows the abstract
    /// rules. `precision` may have `goal` and `tolerance`, which decide how many runs are made.
    fn analyse(
        call: &Call,
        projection: Arc<Projection>,
        settings: SimulationSettings,
        precision: Option<Data<Precision>>,
    ) -> Result<Arc<Analysis>> {
        let laboratory = Laboratory::new(&call.job.registry, &settings)?;
        Ok(Analysis::new(projection, laboratory, precision.unwrap_or_default().0, call.seed())?
            .into())
    }

    /// The analysis of another projection of the same model, which reuses most of the concrete runs.
    fn analyse_another(
        call: &Call,
        analysis: Arc<Analysis>,
        projection: Arc<Projection>,
    ) -> Result<Arc<Analysis>> {
        Ok(analysis.of_another(projection, call.seed())?.into())
    }

    /// What an analysis found: the `incidence` matrix, the dependencies that are `lost` and `added`,
    /// the `delays`, the concrete `throughputs`, the `model` with first estimates, the parameters that
    /// it has `dropped`, any projected `start` graph, the concrete `runs` and how many of them are
    /// `reference_runs`, and the `analysis` itself.
    ///
    /// The matrix has `rows`, `columns`, `enabling` and `disabling`. A dependency has `cause`, `relation`
    /// and `affected`. Each of the delays has `rule`, `fired`, `disabled`, `fits` (each with `family`,
    /// `parameters` and `score`), `survival`, `chosen`, `parameter` and `is_drawn`.
    fn analysis_summary(_: &Call, analysis: Arc<Analysis>) -> Result<Map> {
        let [lost, added] = analysis.lost_and_added().map_or([None, None], |both| both.map(Some));
        let rules = analysis.projection.model.rules.iter().enumerate();
        let throughputs: Value = rules
            .map(|(number, rule)| {
                (&rule.name, analysis.concrete_throughput(&analysis.reference, number).value)
            })
            .collect();
        let dropped: Value = analysis
            .dropped_parameters()
            .map(|parameter| (&parameter.name, json!(parameter.value)))
            .collect();
        let data = json!({
            "dropped": dropped,
            "incidence": analysis.incidence, "lost": lost, "added": added, "delays": analysis.delays,
            "throughputs": throughputs, "runs": analysis.runs, "reference_runs": analysis.reference.runs(),
        });
        let mut map = with_model(&data, &analysis.model)?;
        map.extend(
            analysis
                .request
                .start
                .clone()
                .map(|graph| ("start".into(), Dynamic::from(Document::Topology(graph)))),
        );
        Ok(with_analysis(map, analysis))
    }

    /// Step 3: the structure of the Bayesian network, with its `rules`, `links`, `matched` and
    /// `is_widened`. `plan` is as for `train`.
    fn dependency_network(
        _: &Call,
        analysis: Arc<Analysis>,
        plan: Option<Data<TrainingPlan>>,
    ) -> Result<Data<Network>> {
        Ok(Data(analysis.network(&plan.unwrap_or_default().0)?))
    }

    /// A picture of such a network, for a report.
    fn network_picture(_: &Call, network: Data<Network>, title: String) -> Result<Block> {
        Ok(Block::Figure(picture::of_network(&network.0, title)?))
    }

    /// The logarithms of the first estimates of the network's parameters.
    fn first_estimates(
        _: &Call,
        analysis: Arc<Analysis>,
        network: Data<Network>,
    ) -> Result<Vec<f64>> {
        analysis.first_estimates(&network.0)
    }

    /// The abstract model with these logarithms of the network's parameters.
    fn model_at(
        _: &Call,
        analysis: Arc<Analysis>,
        network: Data<Network>,
        parameters: Vec<f64>,
    ) -> Result<Rules> {
        Ok(analysis.model_at(&network.0, &parameters)?.into())
    }

    /// A point: the `deviations` of the throughputs in so many `runs` at these `parameters`, and their
    /// standard `errors`.
    fn measure_point(
        call: &Call,
        analysis: Arc<Analysis>,
        network: Data<Network>,
        parameters: Vec<f64>,
        runs: usize,
    ) -> Result<Data<Measurement>> {
        Ok(Data(analysis.measure(&network.0, vec![parameters], runs, call.seed())?.remove(0)))
    }

    /// Step 4: so many points around the parameters `centre`, each of so many runs, in parallel. Each is as
    /// from `measure_point`.
    fn sweep_around(
        call: &Call,
        analysis: Arc<Analysis>,
        network: Data<Network>,
        centre: Vec<f64>,
        points: usize,
        runs: usize,
    ) -> Result<Data<Sweep>> {
        Ok(Data(analysis.sweep(&network.0, &centre, points, runs, call.seed())?))
    }

    /// Step 4: the linear Gaussian network that an array of sweeps gives around the point `centre`.
    /// It has `names`, and `variables` with `parents`, `weights`, `intercept` and `variance`.
    fn learn_network(
        _: &Call,
        network: Data<Network>,
        sweeps: Data<Vec<Sweep>>,
        centre: Data<Measurement>,
    ) -> Result<Data<GaussianNet>> {
        Ok(Data(network.0.learn(&sweeps.0, &centre.0)?))
    }

    /// Step 5: the most likely parameters given the concrete throughputs, none of which moves by more
    /// than `step`.
    fn infer_parameters(
        call: &Call,
        analysis: Arc<Analysis>,
        network: Data<Network>,
        learnt: Data<GaussianNet>,
        step: f64,
    ) -> Result<Vec<f64>> {
        inference(call, None).parameters(&learnt.0, &analysis.target_errors(&network.0)?, step)
    }

    /// Steps 3 to 5, round by round. `plan` may have `budget` (of runs), `matched` (observables and stop
    /// conditions), `narrow`, `from` and `backend`. The result has the trained `model`, the `analysis`, the
    /// `network`, the `rounds`, the number of the `best`, the `runs` spent and the `ending`. A round
    /// has its `point`, its `error`, the `noise` in that, and the `runs` so far.
    fn train(
        call: &Call,
        analysis: Arc<Analysis>,
        plan: Option<Data<TrainingPlan>>,
    ) -> Result<Map> {
        let plan = plan.unwrap_or_default().0;
        let training =
            analysis.train(&plan, inference(call, plan.backend.as_deref()), call.seed())?;
        Ok(with_analysis(with_model(&training, &training.model)?, analysis))
    }

    /// Compares so many runs of an abstract model with the concrete runs of its analysis. `candidate` is
    /// a map with `analysis` and `model`, as from `train`; the result is as from `validate`.
    fn compare_runs(call: &Call, candidate: Candidate, runs: usize) -> Result<Data<Validation>> {
        Ok(Data(candidate.analysis.compare(&candidate.model, runs, call.seed())?))
    }

    /// Step 6: compares each of an array of such maps with the concrete model, on fresh seeds. A result
    /// has the `verdict` (`holds`, `fails` or `undetermined`), the `bound` on all errors, the largest
    /// `proven_error`, the `weakest` finding, `throughputs`, `figures` and `courses` (each with `name`,
    /// `times` and `points`), `mean_error`, `rms_error`, `worst_error`, `m`, `figure_error`,
    /// and for both models the `runs`, and the `events` and `seconds` of one. A throughput or figure has
    /// `name`, `is_outcome`, `concrete` and `abstracted` (each a `value` with its `error`), `error`,
    /// `interval` and `is_wrong`.
    fn validate(
        call: &Call,
        candidates: Vec<Candidate>,
        runs: Option<usize>,
    ) -> Result<Data<Vec<Validation>>> {
        let (first, all) = pairs(&candidates)?;
        Ok(Data(first.validate(&all, runs, call.seed())?))
    }

    /// Step 6: for each of an array of such maps, the `curves` of both models as one rule's rate, or its
    /// mean delay, is multiplied by `factors`. By default it is the rule that fires most. A result has
    /// `rule`, `factors` and `curves`, each with a `name` and as its `value` a figure for each factor.
    fn sensitivity(
        call: &Call,
        candidates: Vec<Candidate>,
        factors: Vec<f64>,
        rule: Option<String>,
    ) -> Result<Data<Vec<Sensitivity>>> {
        let (first, all) = pairs(&candidates)?;
        Ok(Data(first.sensitivity(&all, rule.as_deref(), &factors, call.seed())?))
    }
);

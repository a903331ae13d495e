//! The script functions for gene networks.

pub(crate) mod cells;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::ensure;
use cosym_core::function::{Data, IntoScript, ObjectType, ScriptValue};
use cosym_core::{Document, Options, Plant, Topology, script_functions};
use cosym_tables::Matrix;
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::study::{
    self, Candidates, Expression, KnockoutModel, Plan, Protocol, Rank, Ranking, Sequencing,
};
use crate::{DirectedDegrees, LIBRARY, Subnetwork};

impl ObjectType for Protocol {
    const NAME: &'static str = "Protocol";

    fn describe(&self) -> String {
        format!("an experiment of {} runs", self.runs.len())
    }
}

impl ObjectType for Expression {
    const NAME: &'static str = "Expression";

    fn describe(&self) -> String {
        format!("{} runs of {} genes", self.runs.len(), self.topology.nodes)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Solving {
    solver: Option<String>,
    options: Options,
    noisy: bool,
    on: Vec<String>,
    inputs: Option<bool>,
    held: BTreeMap<String, bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Identifying {
    measured: Option<f64>,
    backend: Option<String>,
    options: Options,
}

script_functions!(
    /// A gene network with kinetics, which starts at its wild type. A bare topology gets random
    /// kinetics, redrawn until the wild type is stable; a model that has kinetics keeps them, and may
    /// oscillate. `settings` may have `solver` and its `options`; the genes that are `on` at the start of the
    /// search for the wild type; `inputs`, true or false, to hold all genes without regulators on or off;
    /// and `held`, a map from genes to true or false.
    fn gene_network(
        call: &Call,
        model: Document,
        settings: Option<Data<Solving>>,
    ) -> Result<Document> {
        let Data(settings) = settings.unwrap_or_default();
        let Solving { solver, options, on, inputs, held, .. } = settings;
        let solvers = &call.job.registry()?.solvers;
        let plant = match model {
            Document::Plant(plant) => plant,
            bare => {
                let library = call.job.library(LIBRARY)?;
                let solver = solvers.choose(solver.as_deref(), &library)?;
                solver.equip(&bare.topology(), &library, None, &options, call.seed())?.into()
            }
        };
        let plant = study::with_genes_on(plant, &on)?;
        let mut genes = study::inputs(&plant).into_iter().cartesian_product(inputs).collect_vec();
        for (name, is_on) in held {
            genes.push((plant.node(&name)?, is_on));
        }
        let plant = study::with_genes_held(plant, &genes)?;
        let solver = solvers.choose(solver.as_deref(), &plant.library)?;
        Ok(study::at_wild_type(&plant, solver, &options)?.into())
    }

    /// A connected piece of a real gene network, with this many genes and all the edges among them.
    fn subnetwork(call: &Call, network: Document, genes: usize) -> Result<Document> {
        Subnetwork::verbatim(&network, genes, [call.seed(), call.seed()])
    }

    /// Decides the runs of an experiment. `plan` may have a `fault` of the library; the `genes` that get
    /// it (`"each"`, `"expressed"`, `"pairs"`, `"third"`, `"all"`, or an array of names for each run); the number
    /// of `runs`; and for time series the `times`, and how long the fault `lasts`.
    fn protocol(call: &Call, network: Arc<Plant>, plan: Data<Plan>) -> Result<Arc<Protocol>> {
        Ok(Protocol::new(&network, &plan.0, call.seed())?.into())
    }

    /// For each run of a protocol, the numbers of the genes that it perturbs, from 0.
    fn perturbed_genes(_: &Call, protocol: Arc<Protocol>) -> Result<Data<Vec<Vec<u32>>>> {
        Ok(Data(
            protocol.runs.iter().map(|run| run.iter().map(|&(gene, _)| gene).collect()).collect(),
        ))
    }

    /// The size of each gene's fault in each run of a protocol, to write like expression data.
    fn perturbations(
        _: &Call,
        network: Arc<Plant>,
        protocol: Arc<Protocol>,
    ) -> Result<Arc<Expression>> {
        Ok(Expression::of_protocol(&network, &protocol)?.into())
    }

    /// Carries out a protocol, and gives the mRNA levels. `settings` may have `noisy` for molecular noise,
    /// and `solver` and its `options`.
    fn express(
        call: &Call,
        network: Arc<Plant>,
        protocol: Arc<Protocol>,
        settings: Option<Data<Solving>>,
    ) -> Result<Arc<Expression>> {
        let Data(settings) = settings.unwrap_or_default();
        let solvers = &call.job.registry()?.solvers;
        let solver =
            (solvers.choose(settings.solver.as_deref(), &network.library)?, &settings.options);
        Ok(Expression::measure(&network, &protocol, solver, settings.noisy.then(|| call.seed()))?
            .into())
    }

    /// Expression data as a microarray would read them.
    fn microarray(call: &Call, data: Arc<Expression>) -> Result<Arc<Expression>> {
        Ok(data.with_microarray_noise(call.seed()).into())
    }

    /// Single-cell counts, with a cell for each row. `settings` may have `depth`, `depth_spread`,
    /// `dropout`, `dropout_shape`, `outliers` and `outlier_factor`.
    fn sequence_cells(
        call: &Call,
        data: Arc<Expression>,
        settings: Option<Data<Sequencing>>,
    ) -> Result<Arc<Expression>> {
        Ok(data.sequenced(&settings.unwrap_or_default().0, call.seed())?.into())
    }

    /// The largest value in expression data.
    fn largest_level(_: &Call, data: Arc<Expression>) -> Result<f64> {
        Ok(data.largest())
    }

    /// The runs that have no steady state, each as a map with its `row`, from 1, and the `genes` that oscillate.
    fn oscillations(_: &Call, data: Arc<Expression>) -> Result<Data<Vec<Value>>> {
        let names =
            |genes: &[u32]| genes.iter().map(|&gene| data.topology.name(gene)).collect_vec();
        Ok(Data(
            data.oscillating
                .iter()
                .map(|(run, genes)| json!({ "row": run + 1, "genes": names(genes) }))
                .collect(),
        ))
    }

    /// Expression data as an array of rows. `rows` and `genes` pick some, by their numbers from 0.
    fn levels(
        _: &Call,
        data: Arc<Expression>,
        rows: Option<Vec<usize>>,
        genes: Option<Vec<usize>>,
    ) -> Result<Data<Vec<Vec<f64>>>> {
        Ok(Data(data.select(rows, genes)?))
    }

    /// Expression data as one block of numbers under the genes' names, which Python takes over as an array.
    fn level_matrix(_: &Call, data: Arc<Expression>) -> Result<Arc<Matrix>> {
        let genes = (0..data.topology.nodes as u32).map(|gene| data.topology.name(gene).into());
        Ok(Matrix { columns: genes.collect(), values: data.runs.concat() }.into())
    }

    /// Writes expression data in the layout of DREAM4, divided by `unit`, and returns the path.
    fn write_expression(
        call: &Call,
        data: Arc<Expression>,
        path: String,
        unit: Option<f64>,
    ) -> Result<String> {
        ensure!(unit.is_none_or(|unit| unit > 0.0), "the unit must be above 0");
        call.job.save(&path, &mut |out| data.write(unit.unwrap_or(1.0), out))?;
        Ok(path)
    }

    /// Writes a DREAM gold standard, which lists the pairs that are no edge too, and returns the path.
    fn write_gold_standard(call: &Call, network: Arc<Topology>, path: String) -> Result<String> {
        call.job.save(&path, &mut |out| crate::write_gold_standard(&network, out))?;
        Ok(path)
    }

    /// The numbers of each node's `sources` and `targets`, and the share of the nodes that have each number,
    /// as `source_shares` and `target_shares`.
    fn directed_degrees(_: &Call, network: Arc<Topology>) -> Result<Data<DirectedDegrees>> {
        Ok(Data(DirectedDegrees::of(&network)))
    }

    /// Finds the gene that is knocked out in each row of steady states, through an unrolled Bayesian network.
    /// `settings` may have `measured` (the share of the genes that are looked at), `backend` and its `options`.
    /// The result has the names of those `measured`, the unrolled `network`, and `findings`: for each row the
    /// `suspects` with their probabilities, and the gene with the `largest_drop`.
    fn identify_knockouts(
        call: &Call,
        network: Arc<Plant>,
        data: Arc<Expression>,
        settings: Option<Data<Identifying>>,
    ) -> Result<ScriptValue> {
        let Data(Identifying { measured, backend, options }) = settings.unwrap_or_default();
        let measured = study::measured_genes(&network, measured.unwrap_or(1.0), call.seed())?;
        let model = KnockoutModel::new(&network, call.seed())?;
        let findings = model.identify(
            &*call.job.registry()?,
            &data,
            &measured,
            (backend.as_deref(), &options),
            call.seed(),
        )?;
        let names = measured.iter().sorted().map(|&gene| network.topology.name(gene)).collect_vec();
        Ok(ScriptValue::Map(BTreeMap::from([
            ("measured".to_owned(), Data(names).into_script()?),
            ("network".to_owned(), model.network.into_script()?),
            ("findings".to_owned(), Data(findings).into_script()?),
        ])))
    }

    /// A rule model, as a map for `rules`, in which each molecule is made and lost singly. A level of 1 is
    /// `molecules` of them.
    fn molecular_model(_: &Call, network: Arc<Plant>, molecules: f64) -> Result<Data<Value>> {
        Ok(Data(crate::molecular_model(&network, molecules)?))
    }

    /// Grades a predicted edge list against the true network: `auroc`, `aupr`, `auprc`, `aupr_by_chance`,
    /// `early_precision` and `early_precision_ratio`; those two also for `activating` and `repressing` edges;
    /// `sign_accuracy`; the numbers of true `edges`, of `candidates` and of `predicted` pairs; and the points of their
    /// `curve` as [false positive rate, recall, precision]. `rank` is `"weight"`, `"magnitude"`,
    /// `"ascending"`, `"descending"` or `"order"`. Read the prediction with `#{ values: "confidence" }`.
    /// `candidates` limits the pairs that are graded: `"regulators"` to those from the true regulators, an array of
    /// names to those from these genes, and a model to its edges.
    fn score_edges(
        _: &Call,
        truth: Arc<Topology>,
        prediction: Arc<Topology>,
        rank: Option<Data<Rank>>,
        candidates: Option<ScriptValue>,
    ) -> Result<Data<Ranking>> {
        let candidates = match candidates {
            None => Candidates::All,
            Some(ScriptValue::Model(pairs)) => Candidates::Pairs(pairs.topology()),
            Some(other) => other.convert::<Data<Candidates>>()?.0,
        };
        Ok(Data(study::score_among(&truth, &prediction, rank.unwrap_or_default().0, &candidates)?))
    }
);

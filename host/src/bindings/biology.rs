//! Gene networks.

use std::sync::Arc;

use anyhow::{Result, ensure};
use cosym_core::registry::Registered;
use cosym_core::{CompressedRows, Document, Options, Plant, Solver, Topology};
use cosym_genes::regulation::Regulation;
use cosym_genes::study::{
    self, Expression, KnockoutModel, Plan, Protocol, Rank, Ranking, Sequencing,
};
use itertools::Itertools;
use rand::seq::IteratorRandom;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Data, script_functions, script_types};

script_types!(
    Arc<Protocol> => "Protocol": |protocol| format!("an experiment of {} runs", protocol.runs.len()),
    Arc<Expression> => "Expression": |data| format!("{} runs of {} genes", data.runs.len(), data.topology.nodes),
);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Solving {
    solver: Option<String>,
    options: Options,
    noisy: bool,
    on: Vec<String>,
}

impl Solving {
    fn solver<'a>(&self, call: &Call<'a>, plant: &Plant) -> Result<&'a Registered<dyn Solver>> {
        call.job.registry.solvers.choose(self.solver.as_deref(), &plant.library)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Identifying {
    measured: Option<f64>,
    backend: Option<String>,
    options: Options,
}

fn save(
    call: &Call<'_>,
    path: String,
    write: impl FnOnce(&mut dyn std::io::Write) -> Result<()>,
) -> Result<String> {
    call.job.output.save(path.as_ref(), write)?;
    Ok(path)
}

script_functions!(
    /// A gene network with kinetics, which starts at its wild type. A bare topology gets random
    /// kinetics, redrawn until the wild type is stable; a model that has kinetics keeps them, and it is
    /// an error if it has no steady state. `settings` may have `solver` and its `options`,
    /// and the genes that are `on` at the start of the search for the wild type.
    fn gene_network(
        call: &Call,
        model: Document,
        settings: Option<Data<Solving>>,
    ) -> Result<Document> {
        let Data(settings) = settings.unwrap_or_default();
        let mut plant = match model.plant() {
            Ok(plant) => plant,
            Err(_) => {
                let library = call.job.library_or_default(
                    call.job.library.is_none().then_some(cosym_genes::LIBRARY),
                )?;
                let solver =
                    call.job.registry.solvers.choose(settings.solver.as_deref(), &library)?;
                solver
                    .equip(&model.topology(), &library, None, &settings.options, call.seed())?
                    .into()
            }
        };
        Regulation::of(&plant)?;
        for (name, level) in
            settings.on.iter().cartesian_product(["initial_mrna", "initial_protein"])
        {
            let site = cosym_core::solver::Site::Node(plant.node(name)?);
            Arc::make_mut(&mut plant).set(site, level, 1.0)?;
        }
        Ok(study::at_wild_type(&plant, settings.solver(call, &plant)?, &settings.options)?.into())
    }

    /// A connected piece of a real gene network, with this many genes and all the edges among them.
    fn subnetwork(call: &Call, network: Document, genes: usize) -> Result<Document> {
        let (generator, options) = (
            call.job.registry.generators.get("subnetwork")?,
            Options::default().with("verbatim", true),
        );
        let profile = generator.profile(&network, &options, call.seed())?.unwrap_or_default();
        generator.twin(
            &profile,
            genes as f64 / network.topology().nodes as f64,
            &options,
            call.seed(),
        )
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
        let fits =
            protocol.runs.iter().flatten().all(|&(gene, _)| (gene as usize) < network.nodes.len());
        ensure!(fits, "the protocol is for another network");
        Ok(Expression::of_protocol(&network, &protocol).into())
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
        let solver = (settings.solver(call, &network)?, &settings.options);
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
        let all = data.rows().collect_vec();
        let [rows, genes] = [(rows, all.len()), (genes, data.topology.nodes)]
            .map(|(some, count)| some.unwrap_or_else(|| (0..count).collect()));
        let exist = rows.iter().all(|&row| row < all.len())
            && genes.iter().all(|&gene| gene < data.topology.nodes);
        ensure!(exist, "the data have {} rows and {} genes", all.len(), data.topology.nodes);
        Ok(Data(
            rows.into_iter()
                .map(|row| genes.iter().map(|&gene| all[row][gene]).collect())
                .collect(),
        ))
    }

    /// Writes expression data in the layout of DREAM4, divided by `unit`, and returns the path.
    fn write_expression(
        call: &Call,
        data: Arc<Expression>,
        path: String,
        unit: Option<f64>,
    ) -> Result<String> {
        ensure!(unit.is_none_or(|unit| unit > 0.0), "the unit must be above 0");
        save(call, path, |out| data.write(unit.unwrap_or(1.0), out))
    }

    /// Writes a DREAM gold standard, which lists the pairs that are no edge too, and returns the path.
    fn write_gold_standard(call: &Call, network: Arc<Topology>, path: String) -> Result<String> {
        save(call, path, |out| cosym_genes::write_gold_standard(&network, out))
    }

    /// The numbers of each node's `sources` and `targets`, and the share of the nodes that have each number,
    /// as `source_shares` and `target_shares`.
    fn directed_degrees(_: &Call, network: Arc<Topology>) -> Result<Data<Value>> {
        let mut targets = CompressedRows::group(network.nodes, network.edges.iter().copied());
        targets.sort_and_dedup();
        let [sources, targets] =
            [targets.reversed(), targets].map(|lists| lists.iter().map(<[u32]>::len).collect_vec());
        let shares = |degrees: &[usize]| {
            let (counts, most) =
                (degrees.iter().counts(), degrees.iter().copied().max().unwrap_or(0));
            (0..=most)
                .map(|degree| *counts.get(&degree).unwrap_or(&0) as f64 / network.nodes as f64)
                .collect_vec()
        };
        Ok(Data(
            json!({ "source_shares": shares(&sources), "target_shares": shares(&targets), "sources": sources, "targets": targets }),
        ))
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
    ) -> Result<rhai::Map> {
        let Data(Identifying { measured, backend, options }) = settings.unwrap_or_default();
        let (genes, share) = (network.nodes.len(), measured.unwrap_or(1.0));
        ensure!((0.0..=1.0).contains(&share), "`measured` is a share from 0 to 1");
        let measured = (0..genes as u32)
            .sample(&mut call.seed().rng(), (share * genes as f64).ceil() as usize);
        let model = KnockoutModel::new(&network, call.seed())?;
        let findings = model.identify(
            &call.job.registry,
            &data,
            &measured,
            (backend.as_deref(), &options),
            call.seed(),
        )?;
        let names = measured.iter().sorted().map(|&gene| network.topology.name(gene)).collect_vec();
        Ok(rhai::Map::from([
            ("measured".into(), super::to_script(&names)?),
            ("network".into(), rhai::Dynamic::from(Document::Network(model.network))),
            ("findings".into(), super::to_script(&findings)?),
        ]))
    }

    /// A rule model, as a map for `rules`, in which each molecule is made and lost singly. A level of 1 is
    /// `molecules` of them.
    fn molecular_model(_: &Call, network: Arc<Plant>, molecules: f64) -> Result<Data<Value>> {
        Ok(Data(cosym_genes::molecular_model(&network, molecules)?))
    }

    /// Grades a predicted edge list against the true network: `auroc`, `aupr`, `aupr_by_chance`, and the points of
    /// their `curve` as [false positive rate, recall, precision]. `rank` is `"weight"`, `"magnitude"`,
    /// `"ascending"`, `"descending"` or `"order"`. Read the prediction with `#{ values: "confidence" }`.
    fn score_edges(
        _: &Call,
        truth: Arc<Topology>,
        prediction: Arc<Topology>,
        rank: Option<Data<Rank>>,
    ) -> Result<Data<Ranking>> {
        Ok(Data(study::score_edges(&truth, &prediction, rank.unwrap_or_default().0)?))
    }
);

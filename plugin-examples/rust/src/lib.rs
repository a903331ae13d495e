//! One cosym plugin for each of core's traits.

mod backend;
mod format;
mod function;
mod generator;
mod library;
mod metric;
mod simulator;
mod solver;

cosym_core::export_plugins!(
    generators: generator::Layers,
    libraries: library::Voting,
    backends: backend::Enumeration,
    rule_systems: simulator::Counts,
    formats: format::Adjacency,
    solvers: solver::Still,
    metrics: metric::Leaves,
    functions: cosym_core::function::Functions::new("surveys", "Surveys", function::FUNCTIONS),
);

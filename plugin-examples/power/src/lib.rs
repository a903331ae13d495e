//! Power grids for cosym. A grid is a plant of the library `power`, with a bus on each node and a
//! branch, which is a line or a transformer, on each edge.

mod design;
mod flow;
mod function;
mod generator;
mod grid;
mod matpower;
mod metric;
mod solver;

cosym_core::export_plugins!(
    solvers: solver::DcFlow,
    formats: matpower::CaseFormat,
    generators: generator::Grids,
    metrics: metric::PowerMetrics,
    functions: cosym_core::function::Functions::new("power", "Power grids", function::FUNCTIONS),
);

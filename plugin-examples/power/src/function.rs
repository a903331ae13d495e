//! A function for scripts.

use std::sync::Arc;

use cosym_core::function::Table;
use cosym_core::solver::Site;
use cosym_core::{Plant, script_functions};

use crate::flow::Network;

script_functions!(
    /// Takes each branch of a grid out of service in turn. It gives a table with the `branch`, the
    /// `lost_load` in MW, the number of `islands` that keep running, and the `max_loading`: the largest
    /// flow as a share of its branch's rating, or `()` if no branch has a rating.
    fn contingencies(_: &Call, grid: Arc<Plant>) -> Result<Table> {
        let (mut edited, mut network) = (Plant::clone(&grid), Network::of(&grid)?);
        let intact = network.solve()?;
        let mut rows = Vec::new();
        for branch in (0..grid.edges.len() as u32).map(Site::Edge) {
            edited.set(branch, "status", 0.0)?;
            network.update(&edited, branch)?;
            let flow = network.solve()?;
            let is_lost = |&bus: &usize| intact.angles[bus].is_some() && flow.angles[bus].is_none();
            let lost = (0..grid.nodes.len()).filter(is_lost);
            rows.push(vec![
                grid.name(branch).into(),
                lost.fold(0.0, |sum, bus| sum + network.buses[bus].load).into(),
                flow.islands.into(),
                network.max_loading(&flow).into(),
            ]);
            network.update(&grid, branch)?;
        }
        let columns = ["branch", "lost_load", "islands", "max_loading"];
        Ok(Table { columns: columns.map(String::from).into(), rows })
    }
);

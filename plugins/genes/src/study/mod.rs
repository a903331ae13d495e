//! Experiments on a gene network, the data that they give, and what can be learnt from those.

mod expression;
mod knockout;
mod measurement;
mod protocol;
mod ranking;

pub use expression::{Expression, at_wild_type, with_genes_on};
pub use knockout::{Finding, KnockoutModel, measured_genes};
pub use measurement::Sequencing;
pub use protocol::{Genes, Plan, Protocol};
pub use ranking::{Rank, Ranking, score_edges};

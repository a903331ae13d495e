//! Experiments on a gene network, the data that they give, and what can be learnt from those.

mod expression;
mod knockout;
mod measurement;
mod protocol;
mod ranking;
mod wild_type;

pub use expression::Expression;
pub use knockout::{Finding, KnockoutModel, measured_genes};
pub(crate) use measurement::AMBIENT;
pub use measurement::Sequencing;
pub(crate) use protocol::FAINTEST;
pub use protocol::{Genes, Plan, Protocol};
pub use ranking::{Candidates, EarlyPrecision, Rank, Ranking, score_among, score_edges};
pub(crate) use wild_type::held_at;
pub use wild_type::{at_wild_type, inputs, with_genes_held, with_genes_on};

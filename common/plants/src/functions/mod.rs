//! The script functions. They only convert.

pub mod plants;
pub mod studies;

use serde_json::Value;

/// A value as a table shows it: in `unit`, and with so many decimals or else all.
pub fn cell(value: Option<f64>, unit: f64, decimals: Option<u8>) -> Value {
    let rounded = |value: f64| {
        let Some(decimals) = decimals else { return value };
        let scale = 10_f64.powi(decimals.into());
        (value * scale).round() / scale
    };
    // Adding 0 turns -0 into 0.
    value.map(|value| rounded(value / unit) + 0.0).into()
}

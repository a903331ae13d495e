//! What the writers share: numbers, and names that a format cannot spell.

use std::io::Write;

use anyhow::{Result, bail};
use cosym_core::{BayesNet, Names};

/// The attribute that keeps the true name of a variable, and those of its states.
pub const ORIGINAL_NAMES: &str = "cosym_names";

/// Writes numbers with the fewest digits that read back exactly.
pub fn write_row(out: &mut dyn Write, row: &[f64], separator: &str) -> Result<()> {
    let mut digits = zmij::Buffer::new();
    for (index, &value) in row.iter().enumerate() {
        out.write_all(if index == 0 { b"" } else { separator.as_bytes() })?;
        out.write_all(digits.format_finite(value).as_bytes())?;
    }
    Ok(())
}

/// Refuses a network that a reader of `format` would change by normalising it.
pub fn require_normalised(network: &BayesNet, format: &str) -> Result<()> {
    if cosym_graphs::markov::variables(network) < network.names().len() {
        bail!("`{}` is a Markov network, which {format} cannot express; UAI can", network.name());
    }
    match (0..).zip(network.names().iter()).find(|&(v, _)| !network.is_normalised(v)) {
        Some((_, name)) => bail!(
            "rows of the table of `{name}` do not sum to 1, which {format} cannot express; UAI can"
        ),
        None => Ok(()),
    }
}

/// The same names, where each that is not `spellable` is replaced by an identifier of its own.
pub fn respell(names: &Names, spellable: impl Fn(&str) -> bool) -> Names {
    let mut taken: Names = names.iter().filter(|name| spellable(name)).collect();
    let mut spelled = Names::with_capacity(names.len());
    for (index, name) in names.iter().enumerate() {
        if spellable(name) {
            spelled.intern(name);
            continue;
        }
        let mut plain = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        if !plain.starts_with(|c: char| c.is_ascii_alphabetic()) || !spellable(&plain) {
            plain.insert(0, '_');
        }
        if taken.find(&plain).is_some() {
            plain = format!("{plain}_{index}");
        }
        let number = taken.add_unique(&plain);
        spelled.intern(&taken[number]);
    }
    spelled
}

/// Packs names into text that is safe inside any format's string: `%20` for a space, and so on.
pub fn pack<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let escape =
        |name| percent_encoding::utf8_percent_encode(name, percent_encoding::NON_ALPHANUMERIC);
    itertools::join(names.into_iter().map(escape), ",")
}

/// Undoes [`pack`].
pub fn unpack(packed: &str) -> Vec<String> {
    let unescape =
        |name| percent_encoding::percent_decode_str(name).decode_utf8_lossy().into_owned();
    packed.split(',').map(unescape).collect()
}

/// The value of [`ORIGINAL_NAMES`] for a variable that is written with `name` and `states`, unless
/// those are its own.
pub fn originals(network: &BayesNet, variable: u32, name: &str, states: &Names) -> Option<String> {
    let (own_name, own_states) = (&network.names()[variable], &*network.variable(variable).states);
    let changed_states = own_states.iter().filter(|_| own_states != states);
    (own_name != name || own_states != states)
        .then(|| pack([own_name].into_iter().chain(changed_states)))
}

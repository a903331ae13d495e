//! Names from other languages, as rule models can spell them.

/// A name of letters, digits and `_` that starts with no digit: `k_on_plus` for Kappa's `'k on+'`.
pub fn identifier(name: &str) -> String {
    let mut spelt = String::new();
    for (at, character) in name.char_indices() {
        let is_last = at + 1 == name.len();
        match character {
            '+' => spelt.push_str("_plus"),
            '-' if is_last => spelt.push_str("_minus"),
            _ if character.is_alphanumeric() => spelt.push(character),
            _ => spelt.push('_'),
        }
    }
    if spelt.starts_with(|first: char| !first.is_numeric()) { spelt } else { format!("_{spelt}") }
}

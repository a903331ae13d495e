//! The Python dictionary in which NetworkX's `write_edgelist` gives an edge's attributes.

use crate::Cell;

/// The keys and values in `{'weight': 0.5, 'colour': 'red'}`, if that is what `cell` holds.
pub(super) fn entries(cell: Cell<'_>) -> Option<Vec<(&str, Cell<'_>)>> {
    let inner = cell.0.trim_matches('"').strip_prefix('{')?.strip_suffix('}')?;
    let entry = |entry| {
        let [key, value] = split_outside_brackets(entry, ':')[..] else { return None };
        Some((bare(key), Cell(bare(value))))
    };
    let entries = split_outside_brackets(inner, ',').into_iter();
    entries.filter(|entry| !entry.trim().is_empty()).map(entry).collect()
}

/// A value without its quotes, or the `np.float64( )` that NumPy puts around it.
fn bare(value: &str) -> &str {
    let value = value.trim();
    let in_call =
        value.strip_prefix("np.").and_then(|call| call.split_once('(')?.1.strip_suffix(')'));
    let value = in_call.unwrap_or(value);
    let unquoted = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    unquoted('\'').or(unquoted('"')).unwrap_or(value)
}

fn split_outside_brackets(text: &str, separator: char) -> Vec<&str> {
    let (mut depth, mut quote, mut is_escaped) = (0, None, false);
    let separates = |character: char| {
        match (quote, character) {
            _ if is_escaped => is_escaped = false,
            (Some(_), '\\') => is_escaped = true,
            (Some(open), _) if open == character => quote = None,
            (None, '\'' | '"') => quote = Some(character),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth -= 1,
            _ => {}
        }
        character == separator && depth == 0 && quote.is_none()
    };
    text.split(separates).collect()
}

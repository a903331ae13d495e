//! Keeps users' text from becoming a formula when a CSV file is opened in a spreadsheet.

use std::borrow::Cow;

fn is_risky(text: &str) -> bool {
    // Apostrophes of the user's own are skipped, so that protecting can always be undone.
    let text = text.trim_start_matches('\'');
    text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.parse::<f64>().is_err()
}

/// `text`, behind an apostrophe if a spreadsheet would evaluate it.
pub fn protect(text: &str) -> Cow<'_, str> {
    if is_risky(text) { format!("'{text}").into() } else { text.into() }
}

/// Undoes [`protect`].
pub fn restore(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| is_risky(text)).unwrap_or(cell)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_protected_and_come_back_whole() {
        let texts = ["=1+1", "@sum", "-x", "'=a", "-1.5", "'tis", "a=b"];
        let cells = texts.map(protect);
        assert_eq!(cells, ["'=1+1", "'@sum", "'-x", "''=a", "-1.5", "'tis", "a=b"]);
        assert_eq!(cells.each_ref().map(|cell| restore(cell)), texts);
    }
}

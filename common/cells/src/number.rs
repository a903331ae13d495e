//! Numbers as Verilog writes them.

/// The most bits of one number or vector.
pub const WIDEST_VECTOR: usize = 1 << 16;

/// The bits of a number such as `4'hA`, the lowest first. An `x` is a value that does not matter,
/// and becomes 0.
pub fn bits_of_number(text: &str) -> Option<Vec<bool>> {
    let text = text.replace(['_', ' '], "").to_lowercase();
    let (width, value) = text.split_once('\'').unwrap_or(("", &text));
    let value = value.strip_prefix('s').unwrap_or(value);
    let (radix, digits) = match value.split_at_checked(1)? {
        ("b", digits) => (2_u32, digits),
        ("o", digits) => (8, digits),
        ("h", digits) => (16, digits),
        _ => (10, value.trim_start_matches('d')),
    };
    let mut bits = Vec::new();
    if radix == 10 {
        let value: u128 = digits.parse().ok()?;
        bits.extend((0..=value.checked_ilog2().unwrap_or(0)).map(|bit| value >> bit & 1 == 1));
    }
    for digit in digits.chars().rev().filter(|_| radix != 10) {
        let value = if digit == 'x' { 0 } else { digit.to_digit(radix)? };
        bits.extend((0..radix.ilog2()).map(|bit| value >> bit & 1 == 1));
    }
    let width = if width.is_empty() { bits.len() } else { width.parse().ok()? };
    (1..=WIDEST_VECTOR).contains(&width).then(|| bits.resize(width, false))?;
    Some(bits)
}

//! Numbers with either decimal mark, and with or without groups of thousands.

use anyhow::Result;

use crate::{Cell, Decimal, Table};

/// These group thousands whatever the decimal mark is.
const GROUP_MARKS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

fn finite(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

fn parse(text: &str, decimal: Decimal) -> Option<f64> {
    if let Some(number) = finite(text).filter(|_| decimal == Decimal::Point || !text.contains('.'))
    {
        return Some(number);
    }
    if !text.ends_with(|c: char| c.is_ascii_digit() || c == '%') {
        return None;
    }
    let (text, unit) = text.strip_suffix('%').map_or((text, 1.0), |rest| (rest.trim_end(), 100.0));
    let (digits, sign) = text.strip_prefix(['-', '−']).map_or((text, 1.0), |rest| (rest, -1.0));
    let (mark, other) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
    let groups: Vec<&str> = whole.split(|c| c == other || GROUP_MARKS.contains(&c)).collect();
    let is_well_grouped = (1..=3).contains(&groups[0].len())
        && !groups[0].starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3);
    if digits.starts_with('-') || (groups.len() > 1 && !is_well_grouped) {
        return None;
    }
    let point = if fraction.is_empty() { "" } else { "." };
    Some(sign * finite(&[&groups.concat(), point, fraction].concat())? / unit)
}

pub(crate) fn with_either_mark(text: &str) -> Option<f64> {
    parse(text, Decimal::Point).or_else(|| parse(text, Decimal::Comma))
}

impl<'a> Table<'a> {
    /// The numbers in the cells of one column, with `None` for a missing one. They share a decimal
    /// mark, and it is an error if nothing tells which: `1,500` can be 1.5 or 1500.
    pub fn numbers(&self, cells: &[Cell<'a>]) -> Result<Vec<Option<f64>>> {
        let decimal = self.decimal_of(cells)?;
        let number = |&cell: &Cell<'a>| match parse(&cell.text(), decimal) {
            None if cell.is_number() => Err(self.error(
                cell,
                format!("`{}` has another decimal mark than its column is read with", cell.text()),
            )),
            None if !cell.is_missing() => {
                Err(self.error(cell, format!("`{}` is no finite number", cell.text())))
            }
            number => Ok(number),
        };
        cells.iter().map(number).collect()
    }

    fn decimal_of(&self, cells: &[Cell<'a>]) -> Result<Decimal> {
        if let Some(decimal) = self.dialect.decimal {
            return Ok(decimal);
        }
        let mut doubt = None;
        for &cell in cells.iter().filter(|cell| cell.0.contains([',', '.'])) {
            match [Decimal::Point, Decimal::Comma].map(|decimal| parse(&cell.text(), decimal)) {
                [Some(_), None] => return Ok(Decimal::Point),
                [None, Some(_)] => return Ok(Decimal::Comma),
                // Points group thousands only in the countries whose files have semicolons.
                [Some(a), Some(b)] if cell.0.contains(',') || self.separator == b';' => {
                    doubt.get_or_insert((cell, a, b));
                }
                _ => {}
            }
        }
        let Some((cell, with_point, with_comma)) = doubt else { return Ok(Decimal::Point) };
        let message = format!(
            "`{}` is {with_point} with `--decimal point`, and {with_comma} with `--decimal comma`: give one of them",
            cell.text()
        );
        Err(self.error(cell, message))
    }
}

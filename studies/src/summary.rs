//! The mean and spread of a sample, and how a number is shown to people.

use serde::{Deserialize, Serialize};

/// How many standard errors a 95% interval reaches to each side.
pub const Z_95: f64 = 1.96;

/// The mean and spread of some numbers, which can be gathered in parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Moments {
    /// How many there are.
    pub count: u64,
    pub(crate) sum: f64,
    /// The sum of the squared deviations from the mean.
    pub(crate) squares: f64,
}

impl Moments {
    pub(crate) fn of(value: f64) -> Moments {
        Moments { count: 1, sum: value, squares: 0.0 }
    }

    /// Their mean, or 0 if there are none.
    pub(crate) fn centre(&self) -> f64 {
        self.sum / self.count.max(1) as f64
    }

    /// What the distance between the two means adds to a sum of squared deviations.
    pub(crate) fn weight_of_gap(&self, other: &Moments) -> f64 {
        self.count as f64 * other.count as f64 / (self.count + other.count).max(1) as f64
    }

    /// Takes in more numbers, by the method of Chan, Golub and LeVeque.
    pub(crate) fn merge(&mut self, other: Moments) {
        let gap = other.centre() - self.centre();
        self.squares += other.squares + gap * gap * self.weight_of_gap(&other);
        self.count += other.count;
        self.sum += other.sum;
    }

    /// Their mean, which is NaN if there are none.
    pub fn mean(&self) -> f64 {
        self.sum / self.count as f64
    }

    /// The sample standard deviation, or 0 for a single number.
    pub fn sd(&self) -> f64 {
        (self.squares / (self.count.max(2) - 1) as f64).sqrt()
    }

    /// The mean, with its standard error.
    pub fn estimate(&self) -> Estimate {
        Estimate { value: self.mean(), error: self.sd() / (self.count as f64).sqrt() }
    }
}

/// A measured figure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The figure.
    pub value: f64,
    /// Its standard error.
    pub error: f64,
}

/// [`Moments`] as they are reported. What too few numbers cannot give is NaN.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// How many numbers there were.
    pub count: usize,
    /// Their mean.
    pub mean: f64,
    /// Their sample standard deviation; 0 for a single number.
    pub sd: f64,
}

impl Summary {
    /// Summarises `values`.
    pub fn of(values: impl Iterator<Item = f64>) -> Summary {
        let mut moments = Moments::default();
        values.for_each(|value| moments.merge(Moments::of(value)));
        let sd = if moments.count == 0 { f64::NAN } else { moments.sd() };
        Summary { count: moments.count as usize, mean: moments.mean(), sd }
    }

    /// The standard error of the mean.
    pub fn standard_error(&self) -> f64 {
        self.sd / (self.count as f64).sqrt()
    }
}

/// How many significant digits people are shown.
pub const DIGITS: usize = 4;

/// `number` with `digits` significant digits, but with all of its whole part, and no trailing zeros.
pub fn rounded(number: f64, digits: usize) -> String {
    let digits = digits.clamp(1, 17);
    let magnitude = number.abs().log10().floor();
    let trimmed = |text: &str| match text.contains('.') {
        true => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => text.to_owned(),
    };
    if number == 0.0 || !number.is_finite() {
        (number + 0.0).to_string()
    } else if (-4.0..9.0).contains(&magnitude) {
        trimmed(&format!("{number:.*}", (digits as f64 - 1.0 - magnitude).max(0.0) as usize))
    } else {
        let text = format!("{number:.*e}", digits - 1);
        let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
        format!("{}e{exponent}", trimmed(mantissa))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_rounded_for_people() {
        let numbers = [-0.0, 2.5, 0.123456, -1234.56, 120000.0, 0.99999, 1.5e-7, 2e12, f64::NAN];
        let texts = ["0", "2.5", "0.1235", "-1235", "120000", "1", "1.5e-7", "2e12", "NaN"];
        assert_eq!(numbers.map(|number| rounded(number, 4)), texts);
    }
}

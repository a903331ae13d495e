//! The colours of figures.

use plotters::style::RGBColor;

pub const INK: RGBColor = RGBColor(29, 36, 48);
pub const GREY: RGBColor = RGBColor(150, 158, 171);
pub const GRID: RGBColor = RGBColor(230, 233, 239);

/// Colour number `index` of Okabe and Ito's palette, which colour-blind readers can tell apart.
pub fn distinct(index: usize) -> RGBColor {
    const PALETTE: [RGBColor; 8] = [
        RGBColor(0, 114, 178),
        RGBColor(213, 94, 0),
        RGBColor(0, 158, 115),
        RGBColor(204, 121, 167),
        RGBColor(230, 159, 0),
        RGBColor(86, 180, 233),
        INK,
        GREY,
    ];
    PALETTE[index % PALETTE.len()]
}

/// Colours for numbers: from yellow to blue or, if they reach well to both sides of zero, from red
/// through grey to blue. None is so pale as to vanish on white.
pub struct Scale {
    low: f64,
    high: f64,
}

impl Scale {
    pub fn of(values: impl Iterator<Item = f64>) -> Scale {
        let (low, high) =
            values.fold((f64::INFINITY, f64::NEG_INFINITY), |(l, h), x| (l.min(x), h.max(x)));
        let reach = high.max(-low);
        match high.min(-low) > reach / 5.0 {
            true => Scale { low: -reach, high: reach },
            false if low <= high => Scale { low, high },
            false => Scale { low: 0.0, high: 0.0 },
        }
    }

    pub fn colour(&self, value: f64) -> RGBColor {
        let stops = match self.low < 0.0 && self.high == -self.low {
            true => [[178.0, 24.0, 43.0], [222.0, 222.0, 222.0], [33.0, 102.0, 172.0]],
            false => [[232.0, 222.0, 110.0], [65.0, 182.0, 196.0], [12.0, 44.0, 132.0]],
        };
        let share =
            ((value - self.low) / (self.high - self.low).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
        let (from, along) = if share < 0.5 { (0, 2.0 * share) } else { (1, 2.0 * share - 1.0) };
        let [r, g, b] = [0, 1, 2]
            .map(|i| (stops[from][i] + (stops[from + 1][i] - stops[from][i]) * along) as u8);
        RGBColor(r, g, b)
    }

    /// `steps` values from low to high, for a legend.
    pub fn samples(&self, steps: usize) -> impl Iterator<Item = f64> {
        (0..steps)
            .map(move |step| self.low + (self.high - self.low) * step as f64 / (steps - 1) as f64)
    }
}

/// As SVG writes it.
pub fn hex(RGBColor(r, g, b): RGBColor) -> String {
    format!("#{r:02x}{g:02x}{b:02x}")
}

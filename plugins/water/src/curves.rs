//! Curves of straight segments, and the pump laws that EPANET fits to a curve.

use crate::units::Units;

/// At least two points, with rising x. Beyond its ends it goes straight on.
#[derive(Clone, Debug)]
pub(crate) struct Curve(Vec<[f64; 2]>);

impl Curve {
    /// The points, with each coordinate multiplied by its unit.
    pub fn new(points: &[[f64; 2]], [x_unit, y_unit]: [f64; 2]) -> Option<Curve> {
        let points: Vec<_> = points.iter().map(|[x, y]| [x * x_unit, y * y_unit]).collect();
        (points.len() > 1 && points.is_sorted_by(|a, b| a[0] < b[0])).then_some(Curve(points))
    }

    /// A positional valve's percentage of its full flow, by the percentage that it is open. It runs from
    /// shut to fully open through the points.
    pub fn of_opening(points: &[[f64; 2]]) -> Option<Curve> {
        let shut = points.first().is_none_or(|first| first[0] > 0.0).then_some([0.0; 2]);
        let partly = points.iter().copied().filter(|point| point[0] < 100.0);
        Curve::new(
            &shut.into_iter().chain(partly).chain([[100.0; 2]]).collect::<Vec<_>>(),
            [1.0; 2],
        )
    }

    /// The intercept and the slope of the segment at `x`.
    pub fn segment(&self, x: f64) -> [f64; 2] {
        let end = self.0.partition_point(|point| point[0] < x).clamp(1, self.0.len() - 1);
        let ([x0, y0], [x1, y1]) = (self.0[end - 1], self.0[end]);
        let slope = (y1 - y0) / (x1 - x0);
        [y0 - slope * x0, slope]
    }

    pub fn last_x(&self) -> f64 {
        self.0[self.0.len() - 1][0]
    }

    pub fn at(&self, x: f64) -> f64 {
        let [intercept, slope] = self.segment(x);
        intercept + slope * x
    }

    /// The curve with x and y swapped, if y rises.
    pub fn inverse(&self) -> Option<Curve> {
        Curve::new(&self.0.iter().map(|&[x, y]| [y, x]).collect::<Vec<_>>(), [1.0; 2])
    }
}

/// The component that stands for a pump, and its parameters.
pub(crate) type FittedPump = (&'static str, Vec<(&'static str, f64)>);

/// The pump that has this curve, if any can.
pub(crate) fn fit_pump(points: &[[f64; 2]], units: &Units) -> Option<FittedPump> {
    let scale = [units.flow(), units.length()];
    let design = |[flow, head]: [f64; 2]| {
        vec![("design_flow", flow * scale[0]), ("design_head", head * scale[1])]
    };
    let falls = points.is_sorted_by(|a, b| a[0] < b[0] && a[1] > b[1]);
    match *points {
        [point] if point[0] > 0.0 && point[1] > 0.0 => Some(("pump", design(point))),
        [[0.0, shutoff], point, [most_flow, least_head]] if falls => {
            let rise = (shutoff - least_head) / (shutoff - point[1]);
            let exponent = rise.ln() / (most_flow / point[0]).ln();
            let shape = [("shutoff_head", shutoff * scale[1]), ("exponent", exponent)];
            (exponent <= 20.0).then(|| ("pump", [&design(point)[..], &shape].concat()))
        }
        [first, .., last] if falls => {
            let flow = (first[0] + last[0]) / 2.0;
            let mut values = design([flow, Curve::new(points, [1.0; 2])?.at(flow)]);
            values.extend([("shutoff_head", first[1] * scale[1]), ("exponent", 1.0)]);
            Some(("curve_pump", values))
        }
        _ => None,
    }
}

//! A picture of the Bayesian network of a rule model.

use std::f64::consts::TAU;

use anyhow::{Result, ensure};
use cosym_studies::abstraction::Network;
use maud::html;

use crate::report::Figure;
use crate::report::colours::{GREY, INK, distinct, hex};

const CENTRE: [f64; 2] = [230.0, 190.0];
/// The distances from the centre of the throughputs, the parameters and the names.
const RINGS: [f64; 3] = [105.0, 150.0, 168.0];
const RADIUS: f64 = 7.0;

pub fn of_network(network: &Network, title: String) -> Result<Figure> {
    let count = network.rules.len();
    ensure!(network.links.iter().flatten().all(|&rule| rule < count), "a link leads to no rule");
    let place = |rule: usize, ring: usize| {
        let (sine, cosine) = (TAU * rule as f64 / count as f64).sin_cos();
        [CENTRE[0] + RINGS[ring] * sine, CENTRE[1] - RINGS[ring] * cosine].map(f64::round)
    };
    let arrow = |[x, y]: [f64; 2], [to_x, to_y]: [f64; 2]| {
        let (length, angle) =
            ((to_x - x).hypot(to_y - y) - RADIUS, (to_y - y).atan2(to_x - x).to_degrees());
        html! {
            path d=(format!("M0 0H{length:.0}l-7 -2.5v5l7 -2.5")) transform=(format!("translate({x} {y}) rotate({angle:.1})")) stroke=(hex(GREY)) fill=(hex(GREY)) {}
        }
    };
    let svg = html! {
        svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 460 380" font-family="sans-serif" font-size="13" fill=(hex(INK)) {
            @for &[from, to] in &network.links { (arrow(place(from, 0), place(to, 0))) }
            @for (rule, name) in network.rules.iter().enumerate() {
                @let [throughput, parameter, label] = [0, 1, 2].map(|ring| place(rule, ring));
                @let anchor = ["end", "middle", "start"][usize::from(label[0] > CENTRE[0] - 30.0) + usize::from(label[0] > CENTRE[0] + 30.0)];
                (arrow(parameter, throughput))
                circle cx=(throughput[0]) cy=(throughput[1]) r=(RADIUS) fill=(hex(distinct(0))) {}
                rect x=(parameter[0] - 6.0) y=(parameter[1] - 6.0) width="12" height="12" fill=(hex(distinct(1))) {}
                text x=(label[0]) y=(label[1] + 4.0) text-anchor=(anchor) { (name) }
            }
        }
    };
    let widened = if network.is_widened {
        " Training also lets every parameter reach every throughput; those edges are not drawn."
    } else {
        ""
    };
    let caption = format!(
        "Squares are parameters and circles throughputs. Rules that enable or disable each other are joined.{widened}"
    );
    Ok(Figure { title, caption, svg: svg.into_string() })
}

use cosym_core::Seed;
use cosym_core::library::{Definition, Formula};
use rand::RngExt;

use crate::*;

fn part(law: &str) -> Part {
    let define = |name: &str, text: &str| Definition {
        name: name.to_owned(),
        formula: Formula::try_from(text.to_owned()).unwrap(),
    };
    Part { parameters: vec![define("p", "1")], laws: vec![define("y", law)], ..Part::default() }
}

/// The law and its derivative at each `x`, where each row has its own `p`.
fn evaluate(part: &Part, p: &[f64], x: &[f64]) -> [Vec<f64>; 2] {
    let kernel = Kernel::new(part, &["x"], &["y", "y'"]).unwrap();
    let mut batch = kernel.batch(p.iter().map(|_| &[9.0][..]));
    p.iter().enumerate().for_each(|(row, &p)| batch.set(row, 0, p));
    let (mut values, mut slopes) = (x.to_vec(), x.to_vec());
    batch.evaluate(&[x], &mut [&mut values, &mut slopes]);
    [values, slopes]
}

#[test]
fn laws_agree_with_the_interpreter_and_slopes_with_differences() {
    let mut rng = Seed(1).rng();
    let [p, x]: [Vec<f64>; 2] =
        [0.5..4.0, -3.0..3.0].map(|r| (0..300).map(|_| rng.random_range(r.clone())).collect());
    for law in [
        "sqrt(p) * x * abs(x) ** 0.852",
        "if x < 0 || p >= 3 { -(x ** 2) } else { exp(x / p) - ln(p + x) }",
        "min(x, p, 1) / max(x * x, 0.5) + sqrt(x ** 4 + p) + p ** x",
        "floor(x) + ceil(p) + x % p + (if !(x > 1) && p != 2 { 1 } else { x ** 3 })",
        "(if x > 0 && true { 3 } else { -floor(p) }) * x + abs(ceil(x) - 2) % 3",
        "p",
        "7",
    ] {
        let part = part(law);
        let [values, slopes] = evaluate(&part, &p, &x);
        for row in 0..x.len() {
            let at = |x: f64| {
                let value_of = |name: &str| Some(if name == "x" { x } else { p[row] });
                part.laws[0].formula.value(&value_of).unwrap()
            };
            let (value, slope) = (at(x[row]), (at(x[row] + 1e-6) - at(x[row] - 1e-6)) / 2e-6);
            assert!((values[row] - value).abs() < 1e-12 * (1.0 + value.abs()), "{law}");
            assert!((slopes[row] - slope).abs() < 1e-6 * (1.0 + slope.abs()), "{law}");
        }
    }
}

#[test]
fn powers_agree_with_powf_over_the_whole_range() {
    let odd = [0.0, -2.0, 1.0, 5e-324, f64::MAX, f64::INFINITY, f64::NAN];
    let x: Vec<f64> = (-3000..3000).map(|k| 1.25_f64.powi(k)).chain(odd).collect();
    for p in [-3.0, 0.0, 0.852, 10.0] {
        let [values, _] = evaluate(&part("x ** p"), &vec![p; x.len()], &x);
        for (x, found) in x.iter().zip(values) {
            let expected = x.powf(p);
            let is_same = found == expected || (found.is_nan() && expected.is_nan());
            assert!(is_same || (found / expected - 1.0).abs() < 1e-12, "{x} ** {p}: {found}");
        }
    }
}

#[test]
fn a_law_that_needs_itself_is_refused() {
    let error = Kernel::new(&part("y + 1"), &["x"], &["y"]).unwrap_err();
    assert!(format!("{error:#}").contains("depends on itself"));
}

use anyhow::Result;
use cosym_core::Seed;
use cosym_core::library::*;

fn draws(text: &str) -> Result<Vec<f64>> {
    let (formula, mut rng) = (Formula::try_from(text.to_owned())?, Seed(1).rng());
    (0..20_000).map(|_| formula.draw(&|_| Some(2.0), &mut rng)).collect()
}

#[test]
fn each_distribution_has_its_mean() {
    let half_normal = (2.0 / std::f64::consts::PI).sqrt();
    for (text, mean) in [
        ("1 + uniform(0, two)", 2.0),
        ("loguniform(1, exp(1))", std::f64::consts::E - 1.0),
        ("normal(3, 0.5)", 3.0),
        ("bounded_normal(0, 1, 0, 100)", half_normal),
        ("lognormal(5, 2)", 5.0),
        ("exponential(4)", 0.25),
        ("gamma(3, 0.5)", 1.5),
        ("weibull(1, 3)", 3.0),
        ("choice(1, 2, uniform(5, 7))", 3.0),
    ] {
        let found = draws(text).unwrap().iter().sum::<f64>() / 20_000.0;
        assert!((found / mean - 1.0).abs() < 0.02, "{text}: {found}");
    }
}

#[test]
fn an_impossible_draw_is_an_error_and_no_hang() {
    for text in ["uniform(2, 1)", "bounded_normal(0, 1, 50, 51)", "ln(normal(-9, 1))"] {
        assert!(draws(text).is_err(), "{text}");
    }
}

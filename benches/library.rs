//! Times a few jobs through the library, to compare with the same jobs in `functions.rhai`.

use std::hint::black_box;
use std::time::Instant;

use cosym::rewriting::{Experiment, Model, Request};
use cosym::serde_json::json;
use cosym::{Libraries, Options, Result, Seed, bundled};

/// Prints the least time of `work`, which is repeated for as long as `functions.rhai` repeats it.
fn time<T>(name: &str, size: usize, work: impl Fn(Seed) -> Result<T>) -> Result<()> {
    let (whole, mut least) = (Instant::now(), f64::INFINITY);
    for seed in (0..).take_while(|&seed| seed == 0 || whole.elapsed().as_secs_f64() < 0.1) {
        let clock = Instant::now();
        black_box(work(Seed(seed))?);
        least = least.min(clock.elapsed().as_secs_f64());
    }
    println!("{}", json!({ "name": name, "size": size, "seconds": least }));
    Ok(())
}

fn main() -> Result<()> {
    let registry = cosym::built_in()?;
    let (ws, gates) = (registry.generators.get("ws")?, registry.library("gates")?);
    let simulator = &*registry.rule_systems.get("sgts")?.plugin;
    let mut epidemic = Model::parse(bundled::load("example:rules/sir_general.yaml")?)?;
    for size in [1000, 100_000] {
        let options = Options::default().with("nodes", size);
        time("generate ws", size, |seed| ws.generate(&options, seed))?;
        let graph = ws.generate(&options, Seed(1))?;
        time("assign", size, |seed| cosym_logic::assign("", &graph, gates.clone(), seed))?;
        epidemic.set_from_text(&format!("N={size}"))?;
        let runs = |seed| Experiment::new(&epidemic, &Request::until(20.0), 1, seed);
        time("simulate", size, |seed| runs(seed).perform(simulator, ""))?;
    }
    Ok(())
}

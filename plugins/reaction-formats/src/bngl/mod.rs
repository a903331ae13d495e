//! The BioNetGen language (Faeder, Blinov and Hlavacek, 2009), with the additions of NFsim.

mod actions;
mod changes;
mod file;
mod fixed;
mod formulas;
mod products;
mod rules;
mod syntax;

use cosym_core::expression::Expr;
use cosym_core::source::Span;
use itertools::Itertools;
use serde_json::{Value, json};

use self::actions::{Change, Protocol, Step};
use self::changes::{Changes, STEPS};
use self::file::File;
use self::formulas::Formulas;
use self::rules::Translation;
use self::syntax::Complex;
use crate::draft::Draft;
use crate::formula::{call, literal, number, sum};
use crate::scanner::{Checked, fault, unsupported};
use crate::sites::{Determined, Encoder, Graph, Types};

/// Amounts are cut to whole numbers, as in NFsim. One that is short of one by no more than this was
/// meant to reach it.
const ROUNDING: f64 = 1e-6;

/// The user is told if cutting takes more than this share of an amount.
const NOTABLE_LOSS: f64 = 0.01;

pub fn read(text: &str) -> Checked<Draft> {
    let text = file::without_comments(text);
    let (mut file, mut draft) = (File::parse(&text)?, Draft::default());
    let mut protocol = Protocol::of(&file.actions, &mut draft)?;
    take_early_parameters(&mut file, &mut protocol)?;
    let types = types(&file, &mut draft)?;
    let seeds: Vec<_> =
        file.seeds.iter().map(|(species, _)| creation(species, &types)).try_collect()?;
    let added = protocol.steps.iter().filter_map(|step| match &step.change {
        Change::Amount { species, .. } => Some(creation(species, &types)),
        Change::Parameter(_) => None,
    });
    let added: Vec<_> = added.try_collect()?;
    let rules: Vec<_> = file.rules.iter().map(|rule| Changes::of(rule, &types)).try_collect()?;
    let observed = file.observables.iter().map(|observable| {
        observable
            .patterns
            .iter()
            .map(|(complex, _)| changes::pattern(complex, &types))
            .try_collect()
    });
    let observed: Vec<Vec<_>> = observed.try_collect()?;

    let graphs = seeds.iter().chain(&added).chain(rules.iter().flat_map(|rule| &rule.graphs));
    let mut encoder = Encoder::new(&types, &graphs.collect_vec(), draft);
    let mut formulas = Formulas::new(&file, &observed, &mut encoder)?;
    let mut fixed = Vec::new();
    for ((species, amount), graph) in file.seeds.iter().zip(&seeds) {
        let steps =
            seed(graph, &formulas.constant(amount, &mut encoder)?, &amount.span, &mut encoder)?;
        encoder.draft.start.extend(steps);
        fixed.extend(species.is_fixed.then(|| fixed::species(graph, &types)).transpose()?);
    }
    for rule in &rules {
        Translation::add(rule, &fixed, &mut formulas, &mut encoder)?;
    }
    for (at, step) in protocol.steps.iter().enumerate() {
        add_step(step, at, &mut formulas, &mut encoder)?;
    }
    match protocol.resets_clock {
        Some(span) if formulas.reads_time => {
            unsupported(&span, "`time()` where a simulation sets the clock anew")
        }
        _ => Ok(encoder.finish()),
    }
}

/// A parameter that is set before any time has passed simply has that value.
fn take_early_parameters(file: &mut File, protocol: &mut Protocol) -> Checked {
    for Step { time, change, value, span } in &protocol.steps {
        let Change::Parameter(name) = change else { continue };
        match file.parameters.iter_mut().find(|it| it.name == *name) {
            Some(parameter) if *time == 0.0 => parameter.body = value.clone(),
            Some(_) => {}
            None => return fault(span, format!("`{name}` is no parameter")),
        }
    }
    protocol.steps.retain(|step| step.time > 0.0 || !matches!(step.change, Change::Parameter(_)));
    Ok(())
}

fn types(file: &File, draft: &mut Draft) -> Checked<Types> {
    let mut types = Types::default();
    file.types.iter().try_for_each(|molecule| types.declare(molecule))?;
    if file.types.is_empty() {
        let in_rules = file.rules.iter().flat_map(|rule| rule.sides.iter().flatten());
        let observed =
            file.observables.iter().flat_map(|it| &it.patterns).map(|(complex, _)| complex);
        let complexes =
            file.seeds.iter().map(|(species, _)| species).chain(in_rules).chain(observed);
        complexes.flat_map(|it| &it.molecules).for_each(|molecule| types.infer(molecule));
        for (molecule, class) in
            types.molecules.iter().flat_map(|it| it.classes.iter().map(move |class| (it, class)))
        {
            if STEPS.iter().any(|(step, _)| class.states.iter().any(|state| state == step)) {
                let states = class
                    .states
                    .iter()
                    .filter_map(|state| state.parse::<i64>().ok())
                    .sorted()
                    .join(", ");
                let site = format!("{}({})", molecule.name, class.name);
                draft.note(&(0..0), format!("without `molecule types`, `{site}` steps only through the states that the file names: {states}"));
            }
        }
    }
    for class in types.molecules.iter_mut().flat_map(|molecule| &mut molecule.classes) {
        class.states.retain(|state| STEPS.iter().all(|(step, _)| step != state));
    }
    Ok(types)
}

fn creation(species: &Complex, types: &Types) -> Checked<Graph> {
    match types.creation(&species.molecules, &species.span)? {
        graph if graph.inverse().pieces().len() == 1 => Ok(graph),
        _ => fault(&species.span, "bonds must hold a species together"),
    }
}

fn seed(graph: &Graph, amount: &Expr, span: &Span, encoder: &mut Encoder) -> Checked<Vec<Value>> {
    let Some(value) = encoder.draft.value(amount).filter(|it| it.is_finite() && *it >= 0.0) else {
        return fault(span, "an amount must be a number, and not negative");
    };
    let whole = (value + ROUNDING).floor();
    if value - whole > NOTABLE_LOSS * value {
        encoder.draft.note(
            span,
            format!("an amount is a number of molecules, so {value} is cut to {whole}"),
        );
    }
    let times = match literal(amount) {
        Some(_) => number(whole),
        None => call("floor", [sum([amount.clone(), number(ROUNDING)])]),
    };
    Ok(encoder.seed(graph, &times))
}

fn add_step(step: &Step, at: usize, formulas: &mut Formulas, encoder: &mut Encoder) -> Checked {
    let (value, mut intervention) =
        (formulas.constant(&step.value, encoder)?, json!({ "at": step.time }));
    match &step.change {
        Change::Parameter(name) => {
            let name = formulas.meaning(name, &step.span, encoder)?.to_string();
            intervention["set"] = encoder.draft.setting(&name, &value).into();
        }
        Change::Amount { species, is_added } => {
            let (graph, mut steps) = (creation(species, encoder.types)?, Vec::new());
            if !is_added {
                let old = graph.inverse();
                let removals =
                    encoder.applications(&old, &encoder.labels(&old), &Determined::all(&old))?;
                steps.extend(removals.iter().map(|it| it.rewrite.to_value()));
            }
            steps.extend(seed(&graph, &value, &step.value.span, encoder)?);
            intervention["do"] = steps.into();
        }
    }
    encoder.draft.put("interventions", &format!("action{}", at + 1), intervention);
    Ok(())
}

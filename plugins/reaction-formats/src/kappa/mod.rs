//! The Kappa language (Boutillier and others, 2018), as KaSim 4 reads it.

mod file;
mod interventions;
mod rules;
mod syntax;
mod variables;

use itertools::Itertools;

use self::file::File;
use self::interventions::Stages;
use self::syntax::{Version, without_comments};
use self::variables::{Locals, Variables};
use crate::draft::Draft;
use crate::scanner::{Checked, fault, unsupported};
use crate::sites::{Encoder, Types};

/// Reads version 4 or, if the text is not that, version 3.
pub fn read(text: &str) -> Checked<Draft> {
    let as_four = match File::parse(&without_comments(text, Version::Four), Version::Four) {
        Ok(file) => return translate(&file),
        Err(fault) => fault,
    };
    match File::parse(&without_comments(text, Version::Three), Version::Three) {
        // Only its marks tell an old file from a new one with a mistake.
        Ok(file) if text.contains(['~', '!', '#']) => {
            let mut draft = translate(&file)?;
            draft.note(&as_four.span, "this is not Kappa 4, so the file is read as Kappa 3");
            Ok(draft)
        }
        Err(as_three) if as_three.span.start > as_four.span.start => Err(as_three),
        _ => Err(as_four),
    }
}

fn types(file: &File) -> Checked<Types> {
    let mut types = Types { have_defaults: !file.signatures.is_empty(), ..Types::default() };
    file.signatures.iter().try_for_each(|agent| types.declare(agent))?;
    if file.signatures.is_empty() {
        let agents = file.changes().flat_map(|change| &change.agents).flatten().flatten();
        agents.for_each(|agent| types.infer(agent));
    }
    Ok(types)
}

fn translate(file: &File) -> Checked<Draft> {
    if file.changes().next().is_none() {
        return fault(&(0..0), "a Kappa model needs `%init` or rules");
    }
    let types = types(file)?;
    let changes: Vec<_> =
        file.changes().map(|change| rules::graph(change, &types)).try_collect()?;
    let patterns: Vec<_> =
        file.patterns.iter().map(|(agents, span)| types.pattern(agents, span)).try_collect()?;
    let encoder =
        Encoder::new(&types, &changes.iter().chain(&patterns).collect_vec(), Draft::default());
    let mut variables = Variables::new(file, &patterns, encoder)?;
    for (_, times, change) in &file.seeds {
        for amount in change.tokens.iter().map(|(_, amount)| amount).chain([times]) {
            let value = variables.number(amount, &Locals::new())?;
            if !variables.encoder.draft.is_constant(&value) {
                return unsupported(
                    &amount.span,
                    "an initial amount that reads the mixture or the time",
                );
            }
        }
        let steps = variables.steps(times, change)?;
        variables.encoder.draft.start.extend(steps);
    }
    let mut stages = Stages::default();
    for (number, intervention) in (1..).zip(&file.interventions) {
        variables.add_intervention(&format!("mod{number}"), intervention, &mut stages)?;
    }
    let rules = file.rules.iter().map(|(_, rule)| rule).zip(&changes[file.seeds.len()..]);
    rules.clone().try_for_each(|(rule, graph)| variables.foresee(rule, graph))?;
    let mut instant = Vec::new();
    for (rule, graph) in rules {
        instant.extend(variables.add_rule(rule, graph)?.then_some(&rule.change.span));
    }
    if let [_, second, ..] = instant[..] {
        let note = "where rules of infinite rate compete, each match is as likely to be first; in KaSim each rule is";
        variables.encoder.draft.note(second, note);
    }
    Ok(variables.encoder.finish())
}

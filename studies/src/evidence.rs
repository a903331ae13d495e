//! Evidence as people type it, as JSON, and as in UAI's `.evid` files.

use std::fmt::Write;

use anyhow::{Context, Result, bail, ensure};
use cosym_core::bayes::BayesNet;
use cosym_core::source::span_of;
use cosym_core::{Source, files};
use itertools::Itertools;
use serde_json::{Map, Value};

use crate::json;

/// Observed `[variable, state]` pairs.
pub type Evidence = Vec<[u32; 2]>;

/// Reads `a=x,b=y`. A state's name may itself hold `=` or `,`, as `>=7.5` and `(0,5]` do.
pub fn parse(network: &BayesNet, text: &str) -> Result<Evidence> {
    let pair = |text: &str| {
        let is_variable = |at: &usize| network.names().find(text[..*at].trim()).is_some();
        let signs = || text.match_indices('=').map(|(at, _)| at);
        let at = signs().find(is_variable).or(signs().next());
        let at = at.with_context(|| format!("evidence must be `variable=state`, not `{text}`"))?;
        observe(network, text[..at].trim(), &text[at + 1..].trim().into())
    };
    let mut evidence = Vec::new();
    let mut rest = text;
    while !rest.trim().is_empty() {
        let mut ends =
            rest.match_indices(',').map(|(at, _)| at).chain([rest.len()]).take(8).peekable();
        let first = *ends.peek().expect("the text has an end");
        let end = ends.find(|&end| pair(&rest[..end]).is_ok()).unwrap_or(first);
        evidence.push(pair(&rest[..end])?);
        rest = rest.get(end + 1..).unwrap_or("");
    }
    Ok(evidence.into_iter().unique().collect())
}

/// Reads a map from variables to states, or an object that has such a map as its `evidence`.
pub fn from_map(network: &BayesNet, map: &Map<String, Value>) -> Result<Evidence> {
    let map = map.get("evidence").and_then(Value::as_object).unwrap_or(map);
    let observed = map.iter().filter(|(_, state)| !state.is_null());
    observed.map(|(name, state)| observe(network, name, state)).collect()
}

/// A number or a bool is the state that has it as its name: 1 is `"1"` and also `"1.0"`.
fn observe(network: &BayesNet, name: &str, state: &Value) -> Result<[u32; 2]> {
    let variable = network.require(name)?;
    let state = match state {
        Value::String(state) => network.require_state(variable, state)?,
        other => network.require_state(variable, &other.to_string()).or_else(|error| {
            let is_equal = |name: &str| other.as_f64().is_some_and(|x| name.parse() == Ok(x));
            network
                .variable(variable)
                .states
                .iter()
                .position(is_equal)
                .map(|at| at as u32)
                .ok_or(error)
        })?,
    };
    Ok([variable, state])
}

/// Reads one or more cases of evidence: from a UAI file if its extension is `.evid`, and otherwise
/// from JSON, which is an object as for [`from_map`], a list of them, or one on each line.
pub fn read(network: &BayesNet, source: &Source) -> Result<Vec<Evidence>> {
    let mut cases = Vec::new();
    if files::extension(source.name().as_ref()) == "evid" {
        cases = read_uai(network, source)?;
    } else {
        for (line, map) in json::objects(source)? {
            cases.push(
                from_map(network, &map).map_err(|e| source.error_on_line(line, e.to_string()))?,
            );
        }
    }
    ensure!(!cases.is_empty(), "{} holds no evidence", source.name());
    Ok(cases)
}

/// A case is a count, and that many pairs of numbers. The files of 2010 and 2011 start with a line
/// that has the number of cases, and have each on a line.
fn read_uai(network: &BayesNet, source: &Source) -> Result<Vec<Evidence>> {
    let text = source.text();
    let words = text.lines().map(|line| line.split('#').next().unwrap_or("").split_whitespace());
    let lines = words.map(Vec::from_iter).filter(|line| !line.is_empty()).collect_vec();
    let case = |words: &[&str]| {
        let below = |word: &str, limit: usize, what: &str| {
            let number = word.parse().ok().filter(|&number: &u32| (number as usize) < limit);
            number.ok_or_else(|| {
                source.error(span_of(&text, word), format!("expected {what} below {limit}"))
            })
        };
        let count =
            below(words[0], network.names().len() + 1, "a number of observations")? as usize;
        if words.len() != 1 + 2 * count {
            let message = format!(
                "{count} observation(s) need {} numbers, not {}",
                2 * count,
                words.len() - 1
            );
            bail!(source.error(span_of(&text, words[0]), message));
        }
        let pair = |(variable, state): (&&str, &&str)| {
            let variable = below(variable, network.names().len(), "a variable")?;
            Ok([variable, below(state, network.states(variable), "a state")?])
        };
        words[1..].iter().tuples().map(pair).collect()
    };
    match &lines[..] {
        [] => Ok(Vec::new()),
        [count, cases @ ..]
            if *count == [cases.len().to_string()]
                && !cases.is_empty()
                && cases.iter().all(|line| line.len() % 2 == 1) =>
        {
            cases.iter().map(|words| case(words)).collect()
        }
        _ => Ok(vec![case(&lines.concat()).or_else(|error| match &lines.concat()[..] {
            ["1", only @ ..] if only.len() % 2 == 1 => case(only),
            _ => Err(error),
        })?]),
    }
}

/// The text of a UAI evidence file. One case is written as since 2014, and several as in 2010.
pub fn to_uai(cases: &[Evidence]) -> String {
    let mut text = if cases.len() == 1 { String::new() } else { format!("{}\n", cases.len()) };
    for case in cases {
        let numbers = [case.len() as u32].into_iter().chain(case.iter().flatten().copied());
        _ = writeln!(text, "{}", numbers.format(" "));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use cosym_core::bayes::Variable;

    fn network() -> BayesNet {
        let variable = |states: [&str; 2]| Variable {
            states: std::sync::Arc::new(states.into_iter().collect()),
            parents: Vec::new(),
            table: [0.5, 0.5].into(),
        };
        let variables = [["<7.5", ">=7.5"], ["(0,5]", "1.0"], ["TRUE", "FALSE"]].map(variable);
        BayesNet::new("test", ["a", "b", "c"].into_iter().collect(), variables.into()).unwrap()
    }

    #[test]
    fn every_form_gives_the_same_evidence() {
        let expected = vec![[0, 1], [1, 0], [2, 1]];
        assert_eq!(parse(&network(), "a=>=7.5, b = (0,5],c=false,").unwrap(), expected);
        for (name, text) in [
            ("e.json", r#"{"a": ">=7.5", "b": "(0,5]", "c": false}"#),
            ("e.json", r#"[{"note": 1, "evidence": {"a": ">=7.5", "b": "(0,5]", "c": "FALSE"}}]"#),
            ("e.uai.evid", &to_uai(std::slice::from_ref(&expected))),
            ("e.EVID", "3\r\n0 1 # a\r\n1 0\r\n\r\n2 1"),
            ("e.evid", "1\n3 0 1 1 0 2 1\n"),
            ("e.evid", "1\n3\n0 1\n1 0\n2 1\n"),
        ] {
            assert_eq!(
                read(&network(), &Source::new(name, text)).unwrap(),
                std::slice::from_ref(&expected)
            );
        }
        let cases = [vec![[1, 1]], vec![]];
        assert_eq!(read(&network(), &Source::new("e.evid", to_uai(&cases))).unwrap(), cases);
        assert_eq!(read(&network(), &Source::new("e.jsonl", "{\"b\": 1}\n{}")).unwrap(), cases);
    }

    #[test]
    fn errors_say_what_is_wrong() {
        let file = |name, text| read(&network(), &Source::new(name, text)).unwrap_err();
        let typed = |text| parse(&network(), text).unwrap_err();
        let errors = [
            typed("a"),
            typed("c=ture,a=<7.5"),
            file("e.jsonl", "{}\n{\"c\": 0}"),
            file("e.json", "{\"c\": true,}"),
            file("e.evid", "2 0 1 1"),
            file("e.evid", "1 0 2"),
            file("e.evid", ""),
        ];
        insta::assert_snapshot!(errors.iter().join("\n"));
    }
}

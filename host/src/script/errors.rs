//! Turns Rhai's errors into messages that show the file, the line and the source.

use anyhow::{Error, anyhow};
use cosym_core::source::offset_of;
use cosym_core::{Registry, suggest};
use itertools::Itertools;
use rhai::{EvalAltResult, ParseErrorType, Position};

use super::modules::Sources;
use crate::{BUNDLED_SCRIPTS, bindings};

const MOST_CALLERS: usize = 5;

/// A place in a script.
#[derive(Clone, PartialEq)]
struct Frame {
    script: String,
    at: Position,
}

pub fn explain(
    error: EvalAltResult,
    script: &str,
    sources: &Sources,
    registry: &Registry,
) -> Error {
    let (cause, mut frames) = unwind(error, script);
    // In a bundled script such an error is about the user's input, not about the script.
    if matches!(cause, EvalAltResult::ErrorRuntime(..)) {
        frames.retain(|frame| !frame.script.starts_with(BUNDLED_SCRIPTS));
    }
    let message = describe(&cause, registry);
    let mut frames = frames.into_iter().rev().filter(|frame| !frame.at.is_none()).dedup();
    let Some((source, at)) =
        frames.next().and_then(|frame| Some((sources.get(&frame.script)?, frame.at)))
    else {
        return anyhow!(message);
    };
    let text = source.text();
    let start = offset_of(&text, at.line().unwrap_or(1), at.position().unwrap_or(1));
    let word = text[start..].find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(0);
    let message = message + advice(&cause, &text[start..], &text[start + word..]);
    let callers = frames
        .take(MOST_CALLERS)
        .map(|Frame { script, at }| format!("\ncalled from {script}, {at}"));
    anyhow!("{}{}", source.error(start..start + word.max(1), message), callers.collect::<String>())
}

/// The innermost error, and the places that lead to it from the outside in.
fn unwind(mut error: EvalAltResult, script: &str) -> (EvalAltResult, Vec<Frame>) {
    let (mut frames, mut script) = (Vec::new(), script.to_owned());
    loop {
        frames.push(Frame { script: script.clone(), at: error.take_position() });
        match error {
            EvalAltResult::ErrorInFunctionCall(_, source, inner, _)
            | EvalAltResult::ErrorInModule(source, inner, _) => {
                script = if source.is_empty() { script } else { source };
                error = *inner;
            }
            cause => return (cause, frames),
        }
    }
}

/// For the slips that come of knowing other languages. The script has `here` at the error, and
/// `after_word` behind the name that is there.
fn advice(cause: &EvalAltResult, here: &str, after_word: &str) -> &'static str {
    match cause {
        EvalAltResult::ErrorParsing(..) if here.starts_with('\'') => {
            "; a string goes in double quotes"
        }
        EvalAltResult::ErrorParsing(..) if here.starts_with('#') => "; a comment starts with `//`",
        EvalAltResult::ErrorParsing(ParseErrorType::VariableUndefined(_), _) => {
            match after_word.starts_with(':') {
                true => "; a map is written `#{ key: value }`",
                false => "; declare it with `let`, or pass it to the function that needs it",
            }
        }
        EvalAltResult::ErrorAssignmentToConstant(..)
        | EvalAltResult::ErrorNonPureMethodCallOnConstant(..) => {
            "; a `const` cannot change, nor can a variable from outside a task of `par_map`: return what the task finds, or change a copy made with `let`"
        }
        EvalAltResult::ErrorPropertyNotFound(..) => "; `print(map.keys())` shows what a map has",
        EvalAltResult::ErrorIndexingType(name, _) | EvalAltResult::ErrorDotExpr(name, _)
            if name.contains("Block") =>
        {
            "; `rows(table)` gives the contents of a table"
        }
        _ => "",
    }
}

fn describe(cause: &EvalAltResult, registry: &Registry) -> String {
    match cause {
        EvalAltResult::ErrorRuntime(value, _) => value.to_string(),
        EvalAltResult::ErrorParsing(kind, _) => kind.to_string(),
        EvalAltResult::ErrorStackOverflow(_) => {
            "functions call each other too deeply; is a recursion endless? If not, `--limit nesting=N` may help".to_owned()
        }
        EvalAltResult::ErrorFunctionNotFound(call, _) => {
            let name = call.split([' ', '(']).next().unwrap_or_default();
            let functions = bindings::functions(registry);
            let nearest = suggest::nearest(name, functions.iter().map(|function| &*function.name));
            let known = functions.iter().find(|function| Some(&*function.name) == nearest);
            let advice = known.map(|function| format!("; there is `{}`", function.usage()));
            let call =
                call.replace("&str | ImmutableString | String", "string").replacen(" (", "(", 1);
            format!("there is no function `{call}`{}", advice.unwrap_or_default())
        }
        other => other.to_string(),
    }
}

//! JSON as users hand it in. A key that is given twice is an error, as either value may be meant.

use anyhow::{Error, Result};
use cosym_core::Source;
use cosym_core::source::{offset_of, span_of};
use cosym_core::yaml::Tree;
use serde::Deserialize;
use serde::de::DeserializeSeed;
use serde_json::{Deserializer, Map, Value};

struct Strict(Value);

impl<'de> Deserialize<'de> for Strict {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Strict, D::Error> {
        Tree::Json.deserialize(deserializer).map(Strict)
    }
}

/// The one value of a file.
pub fn value(source: &Source) -> Result<Value> {
    let text = source.text();
    let Strict(value) =
        serde_json::from_str(&text).map_err(|error| located(source, &text, &text, &error, ""))?;
    Ok(value)
}

/// The objects of a file, each with the line on which it starts. They may follow one another, as in
/// JSON lines, or be in one list.
pub fn objects(source: &Source) -> Result<Vec<(usize, Map<String, Value>)>> {
    let whole = source.text();
    let mut rest = whole.trim();
    if let Some(inside) = rest.strip_prefix('[') {
        let end = span_of(&whole, rest).end;
        rest = inside.strip_suffix(']').ok_or_else(|| {
            source.error(end - 1..end, "expected the list to end with `]`: is the file cut short?")
        })?;
    }
    let (mut objects, mut line, mut counted) = (Vec::new(), 1, 0);
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == ',');
        let start = span_of(&whole, rest).start;
        line += whole[counted..start].matches('\n').count();
        counted = start;
        let mut stream = Deserializer::from_str(rest).into_iter();
        match stream.next() {
            None => return Ok(objects),
            Some(Ok(Strict(Value::Object(object)))) => objects.push((line, object)),
            Some(Ok(_)) => return Err(source.error(start..start + 1, "expected a JSON object")),
            Some(Err(error)) => {
                let context = if error.is_data() { "" } else { "expected a JSON object: " };
                return Err(located(source, &whole, rest, &error, context));
            }
        }
        rest = &rest[stream.byte_offset()..];
    }
}

/// An error from parsing `part` of the `whole` text, at its place in the file.
fn located(
    source: &Source,
    whole: &str,
    part: &str,
    error: &serde_json::Error,
    context: &str,
) -> Error {
    let at = span_of(whole, part).start + offset_of(part, error.line(), error.column());
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    let advice = match whole.get(at..).unwrap_or_default() {
        rest if rest.starts_with("NaN") => {
            "; JSON has no `NaN`, so write a missing value as `null`"
        }
        rest if rest.starts_with(['#', '/']) => "; JSON has no comments",
        _ => "",
    };
    source.error(at..at + 1, format!("{context}{cause}{advice}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_given_twice_is_refused_at_any_depth() {
        for text in ["{}\n{\"a\": 1, \"a\": 1}", "[{\n\"b\": [{\"a\": 1, \"\\u0061\": 2}]}]"] {
            let error = objects(&Source::new("e.json", text)).unwrap_err().to_string();
            assert!(error.contains("`a` is given twice") && error.contains("e.json:2"), "{error}");
        }
        assert!(value(&Source::new("e.json", r#"{"a": {"b": 1, "b": 2}}"#)).is_err());
        assert!(value(&Source::new("e.json", r#"{"[0,5)": {"[0,5)": 1}, "<<": 2}"#)).is_ok());
    }

    #[test]
    fn a_list_that_is_cut_short_is_refused() {
        assert!(objects(&Source::new("e.json", "[{},\n{},\n")).is_err());
    }
}

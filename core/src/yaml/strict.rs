//! Parses YAML or JSON into a tree, refusing what the language allows but no author means.

use std::fmt;

use anyhow::{Result, anyhow};
use serde::de::{DeserializeSeed, Deserializer, EnumAccess, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::{locate, merge};
use crate::Source;

const QUOTE_NEGATION: &str = "YAML reads a leading `!` as a tag: put quotes around the expression";
const QUOTE_COMMA: &str = "YAML splits at a comma inside `{ }`: put quotes around the expression";

pub(super) fn parse(source: &Source) -> Result<Value> {
    let text = source.text();
    Tree::Yaml.deserialize(serde_yaml::Deserializer::from_str(&text)).map_err(|error| {
        let Some(offset) = locate::offset(&text, &error) else {
            return anyhow!("{}: {error}", source.name());
        };
        let message = error.to_string();
        let cause = message.split(" at line ").next().unwrap_or_default();
        let line = text[..offset].rsplit('\n').next().unwrap_or_default();
        let may_lack_quotes =
            !["quotes", "twice", merge::EXPECTED].iter().any(|it| cause.contains(it));
        let advice = if text[offset..].starts_with('\t') {
            "; YAML is indented with spaces, not tabs"
        } else if may_lack_quotes && line.contains(':') {
            "; an expression needs quotes if it starts with `!`, has `: ` in it, or has a comma or \
             a bracket inside `{ }` or `[ ]`"
        } else {
            ""
        };
        source.error(offset..offset + 1, format!("{cause}{advice}"))
    })
}

/// Deserialises a tree, and refuses a key that is given twice.
#[derive(Clone, Copy, PartialEq)]
pub enum Tree {
    /// Also refuses what missing quotes make of an expression.
    Yaml,
    /// Takes any text as a key.
    Json,
}

impl<'de> DeserializeSeed<'de> for Tree {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Tree {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a map, a list, text, or a number of at most 64 bits")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<Value, E> {
        if value.is_finite() { Ok(value.into()) } else { Err(E::custom("a number must be finite")) }
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_enum<A: EnumAccess<'de>>(self, _tagged: A) -> Result<Value, A::Error> {
        Err(A::Error::custom(QUOTE_NEGATION))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| list.next_element_seed(self).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut map = Map::new();
        while let Some(key) = entries.next_key_seed(NewKey(&map, self))? {
            let value = entries.next_value_seed(self)?;
            if self == Tree::Yaml && key == merge::KEY && !merge::is_mergeable(&value) {
                return Err(A::Error::custom(merge::EXPECTED));
            }
            map.insert(key, value);
        }
        Ok(map.into())
    }
}

/// Checks a key while the parser stands on it, which gives an error the key's own line.
struct NewKey<'a>(&'a Map<String, Value>, Tree);

impl<'de> DeserializeSeed<'de> for NewKey<'_> {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<String, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for NewKey<'_> {
    type Value = String;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a name as the key")
    }

    fn visit_str<E: Error>(self, key: &str) -> Result<String, E> {
        if self.1 == Tree::Yaml && key.matches(')').count() > key.matches('(').count() {
            Err(E::custom(QUOTE_COMMA))
        } else if self.0.contains_key(key) {
            Err(E::custom(format!("the key `{key}` is given twice")))
        } else {
            Ok(key.to_owned())
        }
    }
}

//! YAML's merge key: `{ <<: *base, weight: 2 }` has the entries of `base` that it does not set itself.

use serde_json::{Map, Value};

pub(super) const KEY: &str = "<<";
pub(super) const EXPECTED: &str = "`<<` takes a map, such as `*name`, or a list of maps";

/// The values that a `<<` names, the one that prevails first.
fn bases(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

pub(super) fn is_mergeable(value: &Value) -> bool {
    bases(value).iter().all(Value::is_object)
}

/// Carries out every merge. Inherited keys come first, and one that is set anew keeps its place,
/// since a formula may use only what stands before it.
pub(super) fn apply(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(apply),
        Value::Object(own) => {
            own.values_mut().for_each(apply);
            let Some(named) = own.shift_remove(KEY) else { return };
            let mut merged = Map::new();
            for (key, value) in bases(&named).iter().filter_map(Value::as_object).flatten() {
                merged.entry(key).or_insert_with(|| value.clone());
            }
            merged.extend(std::mem::take(own));
            *own = merged;
        }
        _ => {}
    }
}

/// The places in the tree as `written` that lead to what `keys` lead to once it is merged.
pub(super) fn places(mut written: &Value, keys: &[String]) -> Option<Vec<usize>> {
    let mut places = Vec::new();
    for key in keys {
        written = step(written, key, &mut places)?;
    }
    Some(places)
}

fn step<'a>(written: &'a Value, key: &str, places: &mut Vec<usize>) -> Option<&'a Value> {
    let Value::Object(map) = written else {
        let index = key.parse().ok()?;
        places.push(index);
        return written.get(index);
    };
    let place = |wanted: &str| map.keys().position(|own| own == wanted);
    if let Some(own) = place(key) {
        places.push(own);
        return map.get(key);
    }
    let (named, depth) = (map.get(KEY)?, places.len());
    bases(named).iter().enumerate().find_map(|(index, base)| {
        places.truncate(depth);
        places.extend(place(KEY).into_iter().chain(named.is_array().then_some(index)));
        step(base, key, places)
    })
}

//! Messages for a name that is not known.

use itertools::Itertools;

/// More names than this are not worth listing in a message.
const MOST_LISTED: usize = 16;

/// The known name that `name` is most likely a misspelling of.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    known
        .into_iter()
        .map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), candidate))
        .min_by_key(|&(distance, _)| distance)
        .filter(|&(distance, _)| distance <= (name.len() + 1) / 3)
        .map(|(_, candidate)| candidate)
}

/// Says that `name` is no known `what`, and gives the nearest name or the choices.
pub fn unknown(what: &str, name: &str, known: impl IntoIterator<Item: AsRef<str>>) -> String {
    let known: Vec<_> = known.into_iter().collect();
    let names = || known.iter().map(AsRef::as_ref);
    let advice = match nearest(name, names()) {
        Some(nearest) => format!("; did you mean `{nearest}`?"),
        None if (1..=MOST_LISTED).contains(&known.len()) => {
            format!("; the choices are {}", names().map(|name| format!("`{name}`")).join(", "))
        }
        None => String::new(),
    };
    format!("unknown {what} `{name}`{advice}")
}

//! Tells an edited model from one that another program has only saved again.

use itertools::{EitherOrBoth, Itertools};

use super::tree::Element;

/// libSBML writes numbers with 15 digits.
const ROUNDING: f64 = 1e-14;

/// What programs add that has no bearing on a simulation.
const REMARKS: [&str; 2] = ["annotation", "notes"];
const LABELS: [&str; 4] = ["metaid", "sboTerm", "name", "id"];

/// libSBML joins nested uses of these into one.
const ASSOCIATIVE: [&str; 4] = ["plus", "times", "and", "or"];

/// The first element within `found` that means something other than its counterpart in `written`.
pub(super) fn first_difference<'a>(
    found: Element<'a>,
    written: Element<'_>,
) -> Option<Element<'a>> {
    if found.name() != written.name() {
        return Some(found);
    }
    if found.name() == "cn" {
        let is_same = number(found).zip(number(written)).is_some_and(|(a, b)| is_close(a, b));
        return (!is_same).then_some(found);
    }
    if found.text() != written.text() || !have_same_attributes(found, written) {
        return Some(found);
    }
    parts(found).into_iter().zip_longest(parts(written)).find_map(|pair| match pair {
        EitherOrBoth::Both(found, written) => first_difference(found, written),
        EitherOrBoth::Left(added) => Some(added),
        EitherOrBoth::Right(_) => Some(found),
    })
}

fn is_close(a: f64, b: f64) -> bool {
    (a - b).abs() <= ROUNDING * b.abs() + f64::MIN_POSITIVE
}

fn have_same_attributes(found: Element<'_>, written: Element<'_>) -> bool {
    let is_kept = |(name, old): (&str, &str)| {
        let is_rounded = |new: &str| match (new.parse(), old.parse()) {
            (Ok(new), Ok(old)) => name != "name" && is_close(new, old),
            _ => false,
        };
        found.attributes().any(|(own, new)| own == name && (new == old || is_rounded(new)))
    };
    let is_expected =
        |name: &str| LABELS.contains(&name) || written.attributes().any(|(own, _)| own == name);
    written.attributes().all(is_kept) && found.attributes().all(|(name, _)| is_expected(name))
}

/// The value of a `cn`.
fn number(element: Element<'_>) -> Option<f64> {
    let kind = element.attributes().find(|(name, _)| *name == "type").map(|(_, kind)| kind);
    match (kind, element.children().next()) {
        (Some("e-notation"), Some(separator)) => {
            format!("{}e{}", element.text(), separator.tail()).parse().ok()
        }
        (_, None) => element.text().parse().ok(),
        _ => None,
    }
}

/// The children that matter, with `(a + b) + c` as `a + b + c`.
fn parts(element: Element<'_>) -> Vec<Element<'_>> {
    let own = operator(element);
    let mut found = Vec::new();
    for child in element.children().filter(|child| !REMARKS.contains(&child.name())) {
        if own.is_some_and(|own| ASSOCIATIVE.contains(&own)) && operator(child) == own {
            found.extend(parts(child).into_iter().skip(1));
        } else if !(child.name() == "degree" && is_two(child)) {
            found.push(child);
        }
    }
    found
}

fn operator(element: Element<'_>) -> Option<&str> {
    element.children().next().filter(|_| element.name() == "apply").map(|first| first.name())
}

/// Whether the degree of a root is the one that is meant when it is left out.
fn is_two(degree: Element<'_>) -> bool {
    degree.children().next().and_then(number) == Some(2.0)
}

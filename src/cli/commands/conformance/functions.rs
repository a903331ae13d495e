//! The checks of a set of script functions. None is called, since nothing says what it would do.

use anyhow::{Result, bail, ensure};
use cosym_core::FunctionSet;
use cosym_core::function::Signature;
use cosym_core::registry::Registered;
use itertools::Itertools;

use super::Outcomes;

pub fn check(set: &Registered<dyn FunctionSet>) -> Outcomes {
    let signatures = set.plugin.signatures();
    vec![
        ("functions have docs", signatures.iter().try_for_each(has_doc)),
        (
            "arguments are distinct, and optional ones last",
            signatures.iter().try_for_each(arguments),
        ),
    ]
}

fn has_doc(Signature { name, doc, .. }: &Signature) -> Result<()> {
    ensure!(!doc.trim().is_empty(), "`{name}` has no doc");
    Ok(())
}

fn arguments(signature: &Signature) -> Result<()> {
    let (usage, arguments) = (signature.usage(), &signature.arguments);
    if let Some(name) = arguments.iter().map(|argument| &argument.name).duplicates().next() {
        bail!("{usage} has two arguments called `{name}`");
    }
    let is_in_order = arguments.is_sorted_by_key(|argument| argument.optional);
    ensure!(is_in_order, "in {usage}, a required argument follows an optional one");
    Ok(())
}

//! Reads a Verilog file. The circuit is the module that no other uses.

use anyhow::Result;
use cosym_core::{Libraries, Source, System, progress};
use foldhash::HashSet;

use super::module::Parser;
use super::tokens::{Class, Tokens};
use crate::clocks::Clocking;
use crate::design::Module;
use crate::flatten::flatten;
use crate::hierarchy;

pub(super) fn read(source: &Source, libraries: &dyn Libraries) -> Result<System> {
    let text = &*source.text();
    let mut parser = Parser::new(Tokens::new(source, text));
    let (mut modules, mut supplies) = (Vec::new(), &[][..]);
    let mut marked = HashSet::default();
    while parser.tokens.next.class != Class::End {
        let before = &text[..parser.tokens.next.offset];
        let (module, has_switches) = parser.module()?;
        marked.extend(ends_with_top_attribute(before).then_some(module.name));
        if has_switches {
            progress::note("the module `dff` is made of transistors, and is taken for a flip-flop");
            supplies = &["GND", "VDD"];
        }
        modules.push(module);
    }
    // A file may define cells that it does not use.
    let likelihood = |root: &Module<'_>| {
        (marked.contains(root.name), root.name == source.stem(), !root.instances.is_empty())
    };
    let top = hierarchy::top(source, &modules, |roots| {
        let highest = roots.iter().map(|root| likelihood(root)).max();
        let mut likeliest = roots.iter().filter(|root| Some(likelihood(root)) == highest);
        likeliest.next().copied().filter(|_| likeliest.next().is_none())
    })?;
    flatten(source, libraries, &modules, top, Clocking::Port, supplies)
}

/// Whether the attributes at the end of `text` include `(* top *)`, with which Yosys marks the circuit.
fn ends_with_top_attribute(mut text: &str) -> bool {
    while let Some((before, attributes)) =
        text.trim_end().strip_suffix("*)").and_then(|open| open.rsplit_once("(*"))
    {
        let is_top = |attribute: &str| {
            let (name, value) = attribute.split_once('=').unwrap_or((attribute, "1"));
            name.trim() == "top" && value.trim() != "0"
        };
        if attributes.split(',').any(is_top) {
            return true;
        }
        text = before;
    }
    false
}

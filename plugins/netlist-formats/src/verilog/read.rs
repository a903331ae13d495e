//! Reads a Verilog file. The circuit is the module that no other uses.

use anyhow::Result;
use cosym_cells::Dialect;
use cosym_core::{Libraries, Source, System, progress};
use foldhash::HashSet;

use super::parser::Parser;
use super::tokens::{Class, Tokens};
use crate::flatten::{self, Conventions, flatten};
use crate::listing::is_synthesised;
use crate::module::Module;

pub(super) fn read(source: &Source, libraries: &dyn Libraries) -> Result<System> {
    let text = &*source.text();
    let mut parser = Parser::new(Tokens::new(source, text));
    let (mut modules, mut supplies) = (Vec::new(), &[][..]);
    let mut marked = HashSet::default();
    while parser.tokens.next.class != Class::End {
        let is_marked = parser.tokens.has_flag("top");
        let (module, has_switches) = parser.module()?;
        marked.extend(is_marked.then_some(module.name));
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
    let top = flatten::top(source, &modules, |roots| {
        let highest = roots.iter().map(|root| likelihood(root)).max();
        let mut likeliest = roots.iter().filter(|root| Some(likelihood(root)) == highest);
        likeliest.next().copied().filter(|_| likeliest.next().is_none())
    })?;
    let dialect = if is_synthesised(text) { Dialect::Synthesised } else { Dialect::Gates };
    flatten(source, libraries, &modules, top, Conventions { dialect, is_verilog: true, supplies })
}

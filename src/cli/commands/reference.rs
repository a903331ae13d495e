//! `cosym reference`. The script functions are documented from the table that registers them.

use clap::ValueEnum;
use cosym_core::Registry;
use cosym_core::function::{Argument, Signature};
use cosym_host::bindings::{functions, topics};
use itertools::Itertools;

const INTRODUCTION: &str = "\
# Script functions

`cosym reference` prints this page. An argument in brackets may be left out, and the first may also
stand before a dot: `model.stats()`. A `Model` is a topology, a system or a Bayesian network; `data` is
maps, arrays, numbers and strings. [Rhai's own functions](https://rhai.rs/book/ref/) are there too.";

#[derive(Clone, Copy, ValueEnum)]
pub enum Topic {
    /// The functions that scripts can call, in Markdown
    Functions,
    /// The same for editors; save it as cosym.d.rhai
    Definitions,
    /// cosym.h, for plugins in C
    Header,
    /// The JSON Schema of component libraries
    LibrarySchema,
    /// The JSON Schema of rule models
    RulesSchema,
}

impl Topic {
    pub fn text(self, registry: &Registry) -> String {
        match self {
            Topic::Functions => markdown(registry),
            Topic::Definitions => definitions(registry),
            Topic::Header => include_str!("../../../include/cosym.h").into(),
            Topic::LibrarySchema => {
                include_str!("../../../docs/schemas/library.schema.json").into()
            }
            Topic::RulesSchema => include_str!("../../../docs/schemas/rules.schema.json").into(),
        }
    }
}

fn doc_lines(function: &Signature) -> impl Iterator<Item = &str> {
    function.doc.lines().map(|line| line.strip_prefix(' ').unwrap_or(line))
}

fn markdown(registry: &Registry) -> String {
    let argument = |Argument { name, type_name, optional }: &Argument| match optional {
        true => format!("[{name}: {type_name}]"),
        false => format!("{name}: {type_name}"),
    };
    let entry = |function: &Signature| {
        let Signature { name, returns, arguments, .. } = function;
        let (arguments, doc) =
            (arguments.iter().map(argument).join(", "), doc_lines(function).join("\n"));
        format!("### {name}\n\n`{name}({arguments}) -> {returns}`\n\n{doc}")
    };
    let topics = topics(registry)
        .into_iter()
        .map(|(topic, all)| format!("## {topic}\n\n{}", all.iter().map(entry).join("\n\n")));
    [INTRODUCTION.to_owned()].into_iter().chain(topics).join("\n\n")
}

/// In the format of Rhai's definition files, which its language server reads.
fn definitions(registry: &Registry) -> String {
    fn in_rhai(type_name: &str) -> &str {
        match type_name {
            "any" | "data" => "?",
            "string" => "String",
            "array" => "Array",
            "map" => "Map",
            "function" => "FnPtr",
            other => other,
        }
    }
    let overloads = |function: &Signature| {
        function
            .argument_counts()
            .map(move |count| {
                let doc = doc_lines(function)
                    .map(|line| format!("/// {line}").trim_end().to_owned())
                    .join("\n");
                let arguments = function.arguments[..count]
                    .iter()
                    .map(|a| format!("{}: {}", a.name, in_rhai(&a.type_name)));
                format!(
                    "{doc}\nfn {}({}) -> {};",
                    function.name,
                    arguments.format(", "),
                    in_rhai(&function.returns)
                )
            })
            .collect_vec()
    };
    let preamble =
        "module static;\n\n/// The values of the script's parameters.\nlet args: Map;".to_owned();
    [preamble].into_iter().chain(functions(registry).iter().flat_map(overloads)).join("\n\n")
}

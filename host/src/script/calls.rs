//! Finds the imports, calls and parameters of a script that cannot work, without running it.

use std::collections::{HashMap, HashSet};

use cosym_core::suggest;
use rhai::{AST, ASTNode, Engine, EvalAltResult, Expr, FnCallExpr, Position, Stmt};

use super::declared::{ARGS, Declared};

/// What Rhai's interpreter does itself, and so lists nowhere.
const KEYWORDS: [&str; 10] = [
    "print",
    "debug",
    "type_of",
    "eval",
    "Fn",
    "call",
    "curry",
    "is_shared",
    "is_def_var",
    "is_def_fn",
];

struct Call {
    /// The name that the function's module was imported as.
    module: Option<String>,
    name: String,
    arguments: usize,
    is_method: bool,
    at: Position,
}

#[derive(Default)]
struct Mentions {
    /// The path, the name and the place of each.
    imports: Vec<(String, String, Position)>,
    calls: Vec<Call>,
    /// Of maps. `map.key()` calls a function that is stored there.
    keys: HashSet<String>,
    /// Each `args.NAME`.
    parameters: Vec<(String, Position)>,
}

impl Call {
    fn new(call: &FnCallExpr, is_method: bool, at: Position) -> Option<Call> {
        let is_named = call.op_token.is_none() && !KEYWORDS.contains(&call.name.as_str());
        is_named.then(|| Call {
            module: (!call.namespace.is_empty()).then(|| call.namespace.to_string()),
            name: call.name.to_string(),
            arguments: call.args.len() + usize::from(is_method),
            is_method,
            at,
        })
    }

    fn not_found(&self) -> EvalAltResult {
        let module = self.module.as_ref().map_or(String::new(), |module| format!("{module}::"));
        let arguments = vec!["_"; self.arguments].join(", ");
        EvalAltResult::ErrorFunctionNotFound(
            format!("{module}{} ({arguments})", self.name),
            self.at,
        )
    }
}

impl Mentions {
    fn add(&mut self, node: &ASTNode<'_>) {
        match node {
            ASTNode::Stmt(Stmt::Import(import, _)) => {
                if let (Expr::StringConstant(path, at), alias) = &**import {
                    self.imports.push((path.to_string(), alias.name.to_string(), *at));
                }
            }
            ASTNode::Stmt(Stmt::FnCall(call, at)) | ASTNode::Expr(Expr::FnCall(call, at)) => {
                self.calls.extend(Call::new(call, false, *at));
            }
            ASTNode::Expr(Expr::MethodCall(call, at)) => {
                self.calls.extend(Call::new(call, true, *at));
            }
            ASTNode::Expr(Expr::Dot(dot, ..)) if matches!(&dot.lhs, Expr::Variable(it, ..) if it.1 == ARGS) =>
            {
                let first = match &dot.rhs {
                    Expr::Dot(chain, ..) | Expr::Index(chain, ..) => &chain.lhs,
                    only => only,
                };
                if let Expr::Property(property, at) = first {
                    self.parameters.push((property.2.to_string(), *at));
                }
            }
            ASTNode::Expr(Expr::Map(map, _)) => {
                self.keys.extend(map.0.iter().map(|(key, _)| key.name.to_string()));
            }
            _ => {}
        }
    }
}

/// A script may put more into `args`, so a name that is not `declared` is only a doubt.
fn undeclared(mentions: &Mentions, declared: &[Declared]) -> Vec<EvalAltResult> {
    let names = |it: &Declared| {
        let name = &it.parameter.name;
        [Some(name.clone()), it.plugin.as_ref().map(|_| format!("{name}_options"))]
    };
    let common = ["seed", "out", "json", "library"].map(String::from);
    let known: Vec<String> = declared.iter().flat_map(names).flatten().chain(common).collect();
    let unknown = mentions.parameters.iter().filter(|(name, _)| !known.contains(name));
    unknown
        .map(|(name, at)| {
            EvalAltResult::ErrorRuntime(suggest::unknown("parameter", name, &known).into(), *at)
        })
        .collect()
}

/// A method that is not found may yet be a function that a map holds, so those come back as doubts.
pub fn check(
    engine: &Engine,
    ast: &AST,
    declared: &[Declared],
) -> Result<Vec<EvalAltResult>, Box<EvalAltResult>> {
    let mut mentions = Mentions::default();
    ast.walk(&mut |path| {
        path.last().into_iter().for_each(|node| mentions.add(node));
        true
    });
    let mut modules = HashMap::<_, Vec<_>>::new();
    for (path, alias, at) in &mentions.imports {
        let module = engine.module_resolver().resolve(engine, ast.source(), path, *at)?;
        modules.entry(alias).or_default().push(module);
    }
    let signature =
        |it: rhai::FuncInfo<'_>| Some((it.metadata.name.to_string(), it.metadata.num_params));
    let mut known: HashSet<_> =
        engine.collect_fn_metadata(None, signature, true).into_iter().collect();
    let own: HashSet<_> =
        ast.iter_functions().map(|it| (it.name.to_owned(), it.params.len())).collect();
    known.extend(own.iter().cloned());

    let is_found = |call: &Call| match &call.module {
        Some(alias) => modules.get(alias).is_none_or(|modules| {
            modules.iter().any(|module| module.get_script_fn(&call.name, call.arguments).is_some())
        }),
        // A script's own function gets what stands before the dot as `this`, not as an argument.
        None => {
            known.contains(&(call.name.clone(), call.arguments))
                || call.is_method && own.contains(&(call.name.clone(), call.arguments - 1))
                || call.is_method && mentions.keys.contains(&call.name)
        }
    };
    let mut missing: Vec<&Call> = mentions.calls.iter().filter(|call| !is_found(call)).collect();
    missing.sort_by_key(|call| call.at);
    match missing.iter().find(|call| !call.is_method) {
        Some(call) => Err(call.not_found().into()),
        None => Ok(missing
            .into_iter()
            .map(Call::not_found)
            .chain(undeclared(&mentions, declared))
            .collect()),
    }
}

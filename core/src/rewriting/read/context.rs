//! The names that a part of a model can see, and the reading of patterns and expressions there.

use anyhow::Result;
use itertools::Itertools;

use super::paths::{self, Link, Paths};
use crate::expression::{self, Binding, Callee, Expr, ExpressionError, Program, Scope, Type, Word};
use crate::rewriting::pattern::UNNAMED;
use crate::rewriting::{
    Function, Gathered, Model, PI, Pattern, PatternEdge, PatternNode, TIME, find,
};
use crate::suggest;
use crate::yaml::Node;

/// The most nodes and edges that a pattern may have, with those that it sees.
const LARGEST_PATTERN: usize = 120;

type Checked<T> = Result<T, ExpressionError>;

#[derive(Clone)]
pub struct Context<'a> {
    pub model: &'a Model,
    pub nodes: Vec<PatternNode>,
    pub edges: Vec<PatternEdge>,
    /// The plain names beside parameters.
    pub values: Vec<(String, Type)>,
    pub may_draw: bool,
}

impl<'a> Context<'a> {
    pub fn new(model: &'a Model) -> Context<'a> {
        let (nodes, edges, values) = Default::default();
        Context { model, nodes, edges, values, may_draw: false }.seeing([PI])
    }

    /// A context that sees the observables that the model has so far, and the time.
    pub fn of_observables(model: &'a Model) -> Context<'a> {
        let mut context = Context::new(model);
        context.values.extend(model.observe.iter().map(|o| (o.name.clone(), Type::Float)));
        context.seeing([TIME])
    }

    /// With these floats too, where the names are still free.
    pub fn seeing<'n>(mut self, names: impl IntoIterator<Item = &'n str>) -> Context<'a> {
        for name in names.into_iter().filter(|name| find(&self.model.parameters, name).is_none()) {
            self.values.insert(0, (name.to_owned(), Type::Float));
        }
        self
    }

    /// For what is evaluated during a run: it sees the observables and the time.
    pub fn running(&self, may_draw: bool) -> Context<'a> {
        let names = self.model.observe.iter().map(|observable| observable.name.as_str());
        Context { may_draw, ..self.clone() }.seeing(names.chain([TIME]))
    }

    fn sees_text(&self) -> bool {
        let types = self.nodes.iter().filter_map(|node| self.model.node_type(&node.node_type));
        types.flat_map(|owner| &owner.attributes).any(|a| a.value.value_type() == Type::Text)
    }

    pub fn type_of(&self, node: &str) -> Result<&str, String> {
        let names = self.nodes.iter().map(PatternNode::written_name).filter(|n| !n.is_empty());
        let found = self.nodes.iter().find(|known| known.name == node);
        found
            .map(|node| node.node_type.as_str())
            .ok_or_else(|| suggest::unknown("node", node, names))
    }

    /// The type of `node.attribute`.
    pub fn attribute(&self, node: &str, attribute: &str) -> Result<Type, String> {
        if let Some(PatternEdge { kind, .. }) = self.edges.iter().find(|edge| edge.name == node) {
            let stored = find(&self.model.edge_attributes, kind).map_or(&[][..], |all| all);
            let known = stored.iter().map(|a| &a.name);
            let unknown = || suggest::unknown(&format!("`{kind}` attribute"), attribute, known);
            return Ok(find(stored, attribute).ok_or_else(unknown)?.value_type());
        }
        let owner = self.type_of(node)?;
        let stored = self.model.node_type(owner).map_or(&[][..], |owner| &owner.attributes);
        if let Some(default) = find(stored, attribute) {
            return Ok(default.value_type());
        }
        let type_of = |of: &Gathered| if let Gathered::Sum(_, own) = of { *own } else { Type::Int };
        self.model.aggregate(owner, attribute).map(|a| type_of(&a.gathers)).ok_or_else(|| {
            let aggregates = self.model.aggregates.iter().filter(|a| a.owner == owner);
            let known = stored.iter().map(|a| &a.name).chain(aggregates.map(|a| &a.name));
            suggest::unknown(&format!("{owner} attribute"), attribute, known)
        })
    }

    pub fn expression(&mut self, node: &Node, wanted: Type) -> Result<Expr> {
        let expr = node.expression()?;
        self.compile(&expr, wanted).map_err(|error| node.expression_error(error))?;
        Ok(expr)
    }

    pub fn optional(&mut self, field: Option<Node>, wanted: Type) -> Result<Option<Expr>> {
        field.map(|node| self.expression(&node, wanted)).transpose()
    }

    pub fn infer(&mut self, node: &Node) -> Result<(Expr, Type)> {
        let expr = node.expression()?;
        let program = Program::infer(&expr, self).map_err(|error| node.expression_error(error))?;
        Ok((expr, program.result_type()))
    }

    pub fn compile(&mut self, expr: &Expr, wanted: Type) -> Checked<Program> {
        Program::compile(expr, self, wanted)
    }

    /// Reads a pattern, whose names this context sees from then on.
    pub fn pattern(&mut self, node: &Node) -> Result<Pattern> {
        self.parse_pattern(&node.text()?).map_err(|error| node.expression_error(error))
    }

    fn parse_pattern(&mut self, text: &str) -> Checked<Pattern> {
        let paths = paths::parse(text)?;
        let too_large = || {
            let message = format!("a rule may have at most {LARGEST_PATTERN} nodes and edges");
            Err(ExpressionError::new(0..1, message))
        };
        if paths.nodes.len() > 4 * LARGEST_PATTERN {
            return too_large();
        }
        let (outer_nodes, outer_edges) = (self.nodes.len(), self.edges.len());
        let names = self.bind_nodes(&paths)?;
        for link in &paths.links {
            let fault = |message| ExpressionError::new(link.element.span.clone(), message);
            self.bind_edge(link, &names, outer_edges).map_err(fault)?;
        }
        if self.nodes.len() + self.edges.len() > LARGEST_PATTERN {
            return too_large();
        }
        Ok(Pattern {
            nodes: self.nodes[outer_nodes..].to_vec(),
            edges: self.edges[outer_edges..].to_vec(),
            guard: paths.guard.map(|start| self.guard(text, start)).transpose()?,
        })
    }

    fn guard(&mut self, text: &str, start: usize) -> Checked<Expr> {
        let checked = expression::parse(&text[start..])
            .and_then(|guard| self.compile(&guard, Type::Bool).map(|_| guard));
        checked.map_err(|error| ExpressionError {
            span: error.span.start + start..error.span.end + start,
            ..error
        })
    }

    /// Binds the new nodes, and gives the name of each mention.
    fn bind_nodes(&mut self, paths: &Paths) -> Checked<Vec<String>> {
        let mut names = Vec::new();
        for mention in &paths.nodes {
            let fault = |message: String| Err(ExpressionError::new(mention.span.clone(), message));
            let (name, label) = (mention.name, mention.label);
            if !label.is_empty() && self.model.node_type(label).is_none() {
                let known = self.model.nodes.iter().map(|node_type| &node_type.name);
                return fault(suggest::unknown("node type", label, known));
            }
            if self.edges.iter().any(|edge| edge.name == name) {
                return fault(format!("`{name}` is the name of an edge"));
            }
            if self.type_of(name).is_err() {
                let namesakes = paths.nodes.iter().filter(|n| n.name == name && !name.is_empty());
                let mut labels = std::iter::once(label).chain(namesakes.map(|node| node.label));
                let Some(label) = labels.find(|label| !label.is_empty()) else {
                    return fault(format!("this node is new, so it needs a type: `({name}:Type)`"));
                };
                let made_up = format!("{UNNAMED}{}", self.nodes.len());
                self.nodes
                    .push(PatternNode::new(if name.is_empty() { &made_up } else { name }, label));
            }
            let node = self.nodes.iter().rfind(|node| name.is_empty() || node.name == name);
            let PatternNode { name, node_type } = node.expect("it was just bound");
            if !label.is_empty() && label != node_type {
                return fault(format!("`{name}` already has the type `{node_type}`"));
            }
            names.push(name.clone());
        }
        Ok(names)
    }

    fn bind_edge(&mut self, link: &Link, names: &[String], outer: usize) -> Result<(), String> {
        let (name, kind) = (link.element.name, link.element.label);
        let made_up = format!("{UNNAMED}e{}", self.edges.len());
        let edge = PatternEdge {
            name: if name.is_empty() { made_up } else { name.to_owned() },
            kind: kind.to_owned(),
            ends: link.ends.map(|end| names[end].clone()),
            direction: link.direction,
        };
        if self.edges[..outer].iter().any(|bound| bound.name == name && bound.is_parallel_to(&edge))
        {
            return Ok(());
        }
        if self.type_of(name).is_ok() || self.edges.iter().any(|bound| bound.name == name) {
            return Err(format!("the name `{name}` is already taken"));
        }
        self.check_signature(&edge)?;
        self.edges.push(edge);
        Ok(())
    }

    fn check_signature(&self, edge: &PatternEdge) -> Result<(), String> {
        let (kind, [source, target]) = (&edge.kind, edge.source_and_target());
        let types = [self.type_of(source)?, self.type_of(target)?];
        let signatures = &self.model.edges;
        if signatures.iter().any(|signature| signature.allows(kind, types, edge.is_directed())) {
            return Ok(());
        }
        let declared = signatures.iter().filter(|signature| signature.kind == *kind).join(", ");
        let arrow = if edge.is_directed() { "->" } else { "--" };
        Err(match (kind.is_empty(), declared.is_empty()) {
            (true, _) => "an edge needs its kind, after a colon: `[:kind]`".to_owned(),
            (_, true) => {
                suggest::unknown("edge kind", kind, signatures.iter().map(|s| &s.kind).unique())
            }
            _ => format!(
                "`{kind}` is declared as {declared}, not {}",
                types.join(&format!(" {arrow} "))
            ),
        })
    }
}

impl Scope for Context<'_> {
    fn variable(&mut self, name: &str, field: Option<&str>) -> Result<Binding, String> {
        if let Some(attribute) = field {
            return Ok(Binding::Slot(0, self.attribute(name, attribute)?));
        }
        let parameters =
            self.model.parameters.iter().map(|p| (p.name.as_str(), p.value.value_type()));
        let values = self.values.iter().rev().map(|(name, own)| (name.as_str(), *own));
        let known = || values.clone().chain(parameters.clone());
        match known().find(|(known, _)| *known == name) {
            Some((_, value_type)) => Ok(Binding::Slot(0, value_type)),
            None if self.type_of(name).is_ok() => Err(format!(
                "`{name}` is a node; read one of its attributes, as `{name}.attribute`"
            )),
            None if name == TIME || find(&self.model.observe, name).is_some() => Err(format!(
                "`{name}` cannot be read here; a rate can, as in `if {name} > 5 {{ 1 }} else {{ 0 }}`"
            )),
            None => {
                let own = known().map(|(name, _)| name).filter(|name| ![PI, TIME].contains(name));
                let unknown = suggest::unknown("name", name, own.sorted().dedup());
                let advice = format!(
                    " (a string needs quotes: \"{name}\", or '\"{name}\"' if it stands alone)"
                );
                Err(unknown + if self.sees_text() { &advice } else { "" })
            }
        }
    }

    fn text(&mut self, _literal: &str) -> Result<Binding, String> {
        Ok(Binding::Constant(Word::default(), Type::Text))
    }

    fn function(&mut self, name: &str, arguments: &[Expr]) -> Result<Option<Callee>, String> {
        match self.model.function(name, arguments)? {
            Some((function, ..)) if !self.may_draw && !matches!(function, Function::LookUp(_)) => {
                Err(format!("`{name}` is a random draw; give it to an attribute in a `set`"))
            }
            found => Ok(found.map(|(_, types, result)| (0, types, result))),
        }
    }
}

//! Takes expressions apart and puts new ones together.

use super::{Expr, ExprKind, Operator};

impl Expr {
    /// A whole number.
    pub fn int(value: i64) -> Expr {
        ExprKind::Int(value).into()
    }

    /// A plain name, such as a parameter's.
    pub fn name(name: &str) -> Expr {
        ExprKind::Variable(name.to_owned(), None).into()
    }

    /// `node.attribute`.
    pub fn attribute(node: &str, attribute: &str) -> Expr {
        ExprKind::Variable(node.to_owned(), Some(attribute.to_owned())).into()
    }

    /// The `operands` with `operator` between them, if there are any.
    pub fn chain(operator: Operator, operands: impl IntoIterator<Item = Expr>) -> Option<Expr> {
        operands.into_iter().reduce(|left, right| Expr::binary(operator, left, right))
    }

    /// The operands of a chain of `operator`: for `&&`, the terms that must all hold.
    pub fn operands(&self, operator: Operator) -> Vec<&Expr> {
        match &self.kind {
            ExprKind::Binary(own, pair) if *own == operator => {
                pair.iter().flat_map(|operand| operand.operands(operator)).collect()
            }
            _ => vec![self],
        }
    }

    /// This expression and all those inside it.
    pub fn parts(&self) -> Vec<&Expr> {
        std::iter::once(self).chain(self.children().iter().flat_map(Expr::parts)).collect()
    }

    /// Each `node.attribute` that it reads.
    pub fn attributes(&self) -> impl Iterator<Item = (&str, &str)> {
        self.parts().into_iter().filter_map(|part| match &part.kind {
            ExprKind::Variable(node, Some(attribute)) => Some((node.as_str(), attribute.as_str())),
            _ => None,
        })
    }

    /// Each plain name that it reads.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.parts().into_iter().filter_map(|part| match &part.kind {
            ExprKind::Variable(name, None) => Some(name.as_str()),
            _ => None,
        })
    }

    /// A copy in which each variable is what `replacement` gives for its name and attribute.
    pub fn substituted(&self, replacement: &impl Fn(&str, Option<&str>) -> Option<Expr>) -> Expr {
        let copy = |inner: &Expr| inner.substituted(replacement);
        let kind = match &self.kind {
            ExprKind::Variable(name, attribute) => {
                return replacement(name, attribute.as_deref()).unwrap_or_else(|| self.clone());
            }
            ExprKind::Negate(inner) => ExprKind::Negate(copy(inner).into()),
            ExprKind::Not(inner) => ExprKind::Not(copy(inner).into()),
            ExprKind::Binary(operator, pair) => {
                ExprKind::Binary(*operator, pair.each_ref().map(copy).into())
            }
            ExprKind::If(parts) => ExprKind::If(parts.each_ref().map(copy).into()),
            ExprKind::Call(name, arguments) => {
                ExprKind::Call(name.clone(), arguments.iter().map(copy).collect())
            }
            literal => literal.clone(),
        };
        Expr { kind, span: self.span.clone() }
    }
}

//! A condition that asks for the least or the greatest, such as `unless: (k:Job) where k.no < j.no`.
//!
//! The rivals are kept in order, and those in front have a flag, which takes the condition's place.
//! They may stand in several queues: by an attribute (`k.queue == j.queue`), or by an edge to a node
//! of the match.

use anyhow::Result;
use cosym_core::expression::{Expr, ExprKind, Operator, Type};
use cosym_core::rewriting::{Pattern, PatternEdge};
use cosym_rules::Renamed;
use itertools::Itertools;

use super::formula::{Bound, find_edge, find_node};
use super::shape::{Shape, sole_node};
use super::{AGGREGATES, Class, Plan, Reaction};
use crate::store::layout::{Field, Port, Variable};

/// Who stands in which order.
#[derive(Clone, Debug, PartialEq)]
pub struct Order {
    pub rivals: Class,
    pub key: Variable,
    pub key_type: Type,
    pub is_descending: bool,
    /// Whether all who are tied for first place are in front. If not, none of them is.
    pub shares_ties: bool,
    pub queues: Queues,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Queues {
    One,
    ByAttribute(Variable),
    /// A node stands in the queue of each neighbour at this port.
    ByEdge(Port),
}

#[derive(Clone, Debug)]
pub struct Ranking {
    pub order: Order,
    pub owner: u32,
    /// In how many queues a node is in front.
    pub leads: Variable,
    /// For queues by edge, the attribute that says whether the edge is in front.
    pub edge_leads: usize,
    /// Whether a node is ranked, and by which key and queue. During an event they may lag behind.
    pub is_ranked: Field,
    pub ranked_key: Field,
    pub ranked_queue: Field,
}

/// A term that compares one attribute of `rival` and of another node, with the rival on the left.
fn comparison<'a>(term: &'a Expr, rival: &str) -> Option<(Operator, &'a str, &'a str)> {
    use Operator::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual};
    let ExprKind::Binary(operator, pair) = &term.kind else { return None };
    let [ExprKind::Variable(a, Some(first)), ExprKind::Variable(b, Some(second))] =
        [&pair[0].kind, &pair[1].kind]
    else {
        return None;
    };
    let mirrors = [
        (Less, Greater),
        (Greater, Less),
        (LessOrEqual, GreaterOrEqual),
        (GreaterOrEqual, LessOrEqual),
        (Equal, Equal),
    ];
    let (_, mirrored) = mirrors.into_iter().find(|(own, _)| own == operator && first == second)?;
    match (a == rival, b == rival) {
        (true, false) => Some((*operator, b, first)),
        (false, true) => Some((mirrored, a, first)),
        _ => None,
    }
}

impl Plan {
    /// Turns `unless: condition` into a test of a flag if it can be one, and says whether it has.
    pub(super) fn rank(
        &mut self,
        shape: &mut Shape,
        when: &Pattern,
        condition: &Pattern,
    ) -> Result<bool> {
        let Some((order, node, edge)) = self.order(shape, when, condition) else {
            return Ok(false);
        };
        let known = self.rankings.iter().position(|known| known.order == order);
        let number = known.unwrap_or_else(|| self.add_ranking(order));
        let (var, _) = find_node(&shape.vars, node).expect("it is of the match");
        let leads = self.rankings[number].leads;
        shape.nodes[usize::from(var)].1.require(leads, 1, leads.field.largest() as i64);
        if let Some(edge) = edge {
            let flag = Expr::attribute(edge, &format!("#{number}"));
            shape.guards.push(self.formula(&flag, &shape.vars, Type::Bool)?);
        }
        Ok(true)
    }

    /// The order in which a node of the match must be first, with that node and its edge to its queue.
    fn order<'a>(
        &mut self,
        shape: &Shape,
        when: &'a Pattern,
        condition: &'a Pattern,
    ) -> Option<(Order, &'a str, Option<&'a str>)> {
        let [rival] = &condition.nodes[..] else { return None };
        let (own, shared): (Vec<_>, Vec<_>) =
            condition.terms().into_iter().partition(|term| sole_node(term) == Some(&rival.name));
        let shared: Vec<_> =
            shared.iter().map(|term| comparison(term, &rival.name)).collect::<Option<_>>()?;
        let (equal, unequal): (Vec<_>, Vec<_>) =
            shared.iter().partition(|term| term.0 == Operator::Equal);
        let [&(operator, node, key)] = unequal[..] else { return None };
        // The node must itself be a rival, and the only one that the match hides from the condition.
        let alike = when.nodes.iter().filter(|other| other.node_type == rival.node_type);
        let asked = when.terms().iter().map(ToString::to_string).collect_vec();
        let is_asked =
            |term: &&Expr| asked.contains(&term.renamed(&|_| node.to_owned()).to_string());
        let node_type = self.layout.type_id(&rival.node_type);
        let vars = [Bound::Node(rival.name.clone(), node_type)];
        let is_plain =
            |term: &&Expr| self.is_about_one_node(&self.with_totals(term, &vars), &rival.name);
        if alike.exactly_one().ok()?.name != node
            || !own.iter().all(is_asked)
            || !own.iter().all(is_plain)
        {
            return None;
        }
        let row = &self.layout.types[node_type];
        let (key, shares_ties) =
            (row.attribute(key)?, matches!(operator, Operator::Less | Operator::Greater));
        let (queues, edge) = match (&equal[..], &condition.edges[..]) {
            ([], []) => (Queues::One, None),
            ([(_, other, name)], []) if *other == node => {
                let queue = row.attribute(name).filter(|queue| queue.value_type != Type::Float)?;
                (Queues::ByAttribute(queue.variable), None)
            }
            ([], [link]) if shares_ties && link.touches(&rival.name) && !link.touches(node) => {
                let moved =
                    |end: &String| if *end == rival.name { node.to_owned() } else { end.clone() };
                let twin = PatternEdge { ends: link.ends.each_ref().map(moved), ..link.clone() };
                let edge = when.edges.iter().find(|edge| edge.is_parallel_to(&twin))?;
                let (var, _) = find_edge(&shape.vars, &edge.name)?;
                let bound =
                    shape.edges.iter().find(|bound| bound.var == var && !bound.is_loop())?;
                let side = bound.side_of(find_node(&shape.vars, node)?.0)?;
                (Queues::ByEdge(bound.ports[side]), Some(edge.name.as_str()))
            }
            _ => return None,
        };
        let (key, key_type) = (key.variable, key.value_type);
        let is_descending = matches!(operator, Operator::Greater | Operator::GreaterOrEqual);
        let rivals = self.class(&rival.name, node_type, &own).ok()?;
        Some((Order { rivals, key, key_type, is_descending, shares_ties, queues }, node, edge))
    }

    fn add_ranking(&mut self, order: Order) -> usize {
        let (number, node_type) = (self.rankings.len(), order.rivals.node_type);
        let (mut reads, mut edge_leads) =
            ([&order.rivals.reads[..], &[order.key.trigger]].concat(), 0);
        match order.queues {
            Queues::One => {}
            Queues::ByAttribute(queue) => reads.push(queue.trigger),
            Queues::ByEdge(port) => {
                edge_leads = self.layout.edge_flag(port.relation as usize, format!("#{number}"));
                self.edge_reactions[port.relation as usize].rankings.push(number);
            }
        }
        for trigger in reads {
            self.on_change(trigger, AGGREGATES, Reaction::Rank(number as u32));
        }
        let [is_ranked, ranked_key, ranked_queue] =
            [1, 64, 64].map(|bits| self.layout.field(node_type, bits));
        let (owner, leads) = (self.owner(), self.layout.variable(node_type, 32));
        self.rankings.push(Ranking {
            order,
            owner,
            leads,
            edge_leads,
            is_ranked,
            ranked_key,
            ranked_queue,
        });
        number
    }
}

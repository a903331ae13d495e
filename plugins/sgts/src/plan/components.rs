//! Plans for components that are kept up to date, whatever is deleted.

use anyhow::Result;
use cosym_core::expression::{Expr, ExprKind, Operator, Type};
use cosym_core::rewriting::{Census, Subgraph};
use itertools::Itertools;

use super::aggregate::provided;
use super::values::Changes;
use super::{AGGREGATES, Finder, Formula, Group, Plan, Reaction, WATCHED};
use crate::store::forest::Extent;
use crate::store::layout::{RelationId, TypeId, Variable};

#[derive(Clone, Debug)]
pub struct ForestPlan {
    pub owner: u32,
    pub types: Vec<TypeId>,
    pub relations: Vec<RelationId>,
    pub extent: Extent,
    /// By type: where a node has the number of its component, and its size, if the model reads them.
    pub labels: Vec<Option<Variable>>,
    pub sizes: Vec<Option<Variable>>,
    pub censuses: Vec<usize>,
    /// By type: the bit that says whether a node is in the component that draws leave out.
    pub giant_flags: Vec<Option<Variable>>,
    /// The group of the views that read those.
    pub giant_group: Option<Group>,
}

#[derive(Clone, Debug)]
pub struct CensusPlan {
    pub forest: usize,
    /// What a component counts for.
    pub weight: Formula,
    /// Where that reads [`Census::NAMES`].
    pub values: [usize; 3],
    /// Finds the matches that components contain. The type is that of their first node.
    pub containing: Option<(Finder, TypeId)>,
}

impl Plan {
    /// The types and the relations, loops among them, of a part of the graph.
    pub(super) fn subgraph(
        &self,
        nodes: &[String],
        via: &[String],
    ) -> (Vec<TypeId>, Vec<RelationId>) {
        let types =
            nodes.iter().map(|name| self.layout.type_id(name)).sorted().dedup().collect_vec();
        let relations = self.layout.relations.iter().positions(|relation| {
            (via.is_empty() || via.contains(&relation.kind))
                && relation.types.iter().all(|end| types.contains(end))
        });
        let relations = relations.collect();
        (types, relations)
    }

    pub(super) fn forest(&mut self, nodes: &[String], via: &[String], group: Group) -> usize {
        let (types, relations) = self.subgraph(nodes, via);
        self.notice(&types, &relations, group);
        if let Some(known) =
            self.forests.iter().position(|f| f.types == types && f.relations == relations)
        {
            return known;
        }
        let (number, extent) =
            (self.forests.len(), Extent::new(&mut self.layout, &types, &relations));
        for &node_type in &types {
            let enlist = Reaction::Enlist(number as u32, node_type as u32);
            self.on_change(self.layout.types[node_type].alive.trigger, AGGREGATES, enlist);
        }
        relations.iter().for_each(|&relation| self.edge_reactions[relation].forests.push(number));
        let (owner, none) = (self.owner(), vec![None; self.layout.types.len()]);
        self.forests.push(ForestPlan {
            owner,
            types,
            relations,
            extent,
            labels: none.clone(),
            sizes: none.clone(),
            censuses: Vec::new(),
            giant_flags: none,
            giant_group: None,
        });
        number
    }

    /// Where the nodes of a type have the number of their component, or its size.
    pub(super) fn component_variable(
        &mut self,
        of: &Subgraph,
        owner: TypeId,
        is_size: bool,
    ) -> Variable {
        let (number, blamed) = (self.forest(&of.nodes, &of.via, AGGREGATES), self.owner());
        let forest = &mut self.forests[number];
        if is_size {
            forest.owner = blamed;
        }
        let variables = if is_size { &mut forest.sizes } else { &mut forest.labels };
        *variables[owner].get_or_insert_with(|| self.layout.variable(owner, 32))
    }

    pub(super) fn add_census(&mut self, census: &Census, group: Group) -> Result<usize> {
        let forest = self.forest(&census.of.nodes, &census.of.via, group);
        let mut containing = None;
        if let Some(query) = &census.containing {
            let shape = self.shape(query, &[], None)?;
            containing = Some((self.finder(&shape, None), shape.nodes[0].1.node_type));
            if group == WATCHED {
                self.watches_time = true;
                self.note_recount(shape.nodes[0].1.node_type);
            }
        }
        let values = Census::NAMES.map(|name| {
            let value = self.new_value(Type::Int, Changes::InEachUse);
            self.locals.push((name.to_owned(), value));
            value
        });
        let has_one = Expr::binary(Operator::Greater, Expr::name(Census::NAMES[2]), Expr::int(0));
        let filter = census.filter.clone().or(containing.is_some().then_some(has_one));
        let weight = provided(filter, census.sum.clone().unwrap_or(ExprKind::Float(1.0).into()));
        let weight = self.number(&weight, &[])?;
        self.locals.clear();
        self.forests[forest].censuses.push(self.censuses.len());
        self.censuses.push(CensusPlan { forest, weight, values, containing });
        Ok(self.censuses.len() - 1)
    }
}

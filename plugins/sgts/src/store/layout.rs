//! Where each thing that is known about a node lies in the node's row of words.
//!
//! A row holds the attributes, the lists of edges, and whatever the matcher keeps for the node, so
//! that an event touches few cache lines.

use cosym_core::Names;
use cosym_core::expression::{Type, Word};
use cosym_core::rewriting::{Literal, Model, Named, PatternEdge, find};

/// The number of a node type.
pub type TypeId = usize;

/// The number of a [`Relation`].
pub type RelationId = usize;

/// Numbers the fields of all types, to look up what must happen when one changes.
pub type Trigger = u32;

/// Some bits of one word of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Field {
    pub word: u16,
    pub shift: u8,
    pub bits: u8,
}

impl Field {
    /// Set while the node is part of the graph.
    pub const ALIVE: Field = Field { word: 0, shift: 63, bits: 1 };
    /// Counts the nodes made before this one. Unlike the node's id, it is never used again.
    pub const SERIAL: Field = Field { word: 0, shift: 0, bits: 40 };

    /// The largest value that fits.
    #[inline(always)]
    pub fn largest(self) -> u64 {
        u64::MAX.wrapping_shr(64 - u32::from(self.bits))
    }

    #[inline(always)]
    pub fn extract(self, word: u64) -> u64 {
        word.wrapping_shr(self.shift.into()) & self.largest()
    }

    #[inline(always)]
    pub fn insert(self, word: &mut u64, value: u64) {
        let shift = self.shift.into();
        *word = *word & !self.largest().wrapping_shl(shift) | value.wrapping_shl(shift);
    }
}

/// A field that others depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable {
    pub field: Field,
    pub trigger: Trigger,
}

/// A node's list of the edges of one relation that it is one particular end of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Port {
    pub word: u16,
    pub trigger: Trigger,
    pub relation: u32,
}

impl Port {
    pub const DEGREE_BITS: u8 = 27;

    pub fn degree(self) -> Variable {
        let field = Field { word: self.word, shift: 0, bits: Port::DEGREE_BITS };
        Variable { field, trigger: self.trigger }
    }
}

/// The edges of one kind between two given types.
///
/// Loops are a relation of their own: as matches are one-to-one, no edge of a pattern matches both.
#[derive(Clone, Debug)]
pub struct Relation {
    pub kind: String,
    pub types: [TypeId; 2],
    /// At the source and at the target. They are one port where the ends cannot be told apart.
    pub ports: [Port; 2],
    pub directed: bool,
    pub is_loop: bool,
    /// Those of its kind, and then flags whose names start with `#`.
    pub attributes: Vec<EdgeAttribute>,
    /// How many of them are those of its kind.
    pub declared: usize,
}

#[derive(Clone, Debug)]
pub struct EdgeAttribute {
    pub name: String,
    pub value_type: Type,
    pub default: Word,
}

impl Relation {
    /// An attribute, with its place.
    pub fn attribute(&self, name: &str) -> Option<(usize, &EdgeAttribute)> {
        self.attributes.iter().enumerate().find(|(_, attribute)| attribute.name == name)
    }

    /// How many lists an edge is in.
    #[inline]
    pub fn sides(&self) -> usize {
        2 - usize::from(self.is_loop)
    }
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: String,
    pub variable: Variable,
    pub value_type: Type,
}

#[derive(Clone, Debug)]
pub struct RowLayout {
    pub name: String,
    /// The row of a new node.
    pub blank: Vec<u64>,
    pub alive: Variable,
    /// The stored attributes, then the aggregates.
    pub attributes: Vec<Attribute>,
    /// How many of them are no aggregates.
    pub declared: usize,
    pub ports: Vec<Port>,
    /// The bits of each word that are still free.
    free: Vec<std::ops::Range<u8>>,
}

impl RowLayout {
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub types: Vec<RowLayout>,
    pub relations: Vec<Relation>,
    /// The strings that the model mentions.
    pub texts: Names,
    pub triggers: Trigger,
}

/// A literal as it is stored.
pub fn encode(literal: &Literal, texts: &mut Names) -> Word {
    match literal {
        Literal::Bool(value) => (*value).into(),
        Literal::Int(value) => (*value).into(),
        Literal::Float(value) => (*value).into(),
        Literal::Text(text) => i64::from(texts.intern(text)).into(),
    }
}

impl Layout {
    /// The most words that a row may have.
    pub const WIDEST_ROW: usize = 4096;

    /// Lays out the attributes and the ports.
    pub fn new(model: &Model) -> Layout {
        let mut layout = Layout::default();
        for node_type in &model.nodes {
            let owner = layout.add_type(&node_type.name);
            for attribute in &node_type.attributes {
                layout.add_attribute(owner, &attribute.name, &attribute.value);
            }
        }
        for signature in &model.edges {
            let types = signature.ends.each_ref().map(|end| layout.type_id(end));
            layout.add_relation(&signature.kind, types, signature.directed, false);
            if types[0] == types[1] {
                layout.add_relation(&signature.kind, types, signature.directed, true);
            }
        }
        for relation in &mut layout.relations {
            for Named { name, value } in
                find(&model.edge_attributes, &relation.kind).into_iter().flatten()
            {
                let (value_type, default) = (value.value_type(), encode(value, &mut layout.texts));
                relation.attributes.push(EdgeAttribute { name: name.clone(), value_type, default });
                relation.declared += 1;
            }
        }
        layout
    }

    /// Gives the edges of a relation a flag, and gives its place.
    pub fn edge_flag(&mut self, relation: RelationId, name: String) -> usize {
        let attributes = &mut self.relations[relation].attributes;
        attributes.push(EdgeAttribute { name, value_type: Type::Bool, default: false.into() });
        attributes.len() - 1
    }

    fn add_type(&mut self, name: &str) -> TypeId {
        let alive = self.variable_in(Field::ALIVE);
        self.types.push(RowLayout {
            name: name.to_owned(),
            blank: vec![0],
            alive,
            attributes: Vec::new(),
            declared: 0,
            ports: Vec::new(),
            free: std::iter::once(Field::SERIAL.bits..Field::ALIVE.shift).collect(),
        });
        self.types.len() - 1
    }

    fn add_attribute(&mut self, owner: TypeId, name: &str, default: &Literal) {
        let value_type = default.value_type();
        let bits = match value_type {
            Type::Bool => 1,
            Type::Text => 32,
            Type::Int | Type::Float => 64,
        };
        let variable = self.variable(owner, bits);
        let (row, default) = (&mut self.types[owner], encode(default, &mut self.texts));
        variable
            .field
            .insert(&mut row.blank[usize::from(variable.field.word)], default.as_int() as u64);
        row.attributes.push(Attribute { name: name.to_owned(), variable, value_type });
        row.declared += 1;
    }

    fn add_relation(&mut self, kind: &str, types: [TypeId; 2], directed: bool, is_loop: bool) {
        let mut port = |owner: TypeId| {
            let Variable { field, trigger } = self.variable(owner, 64);
            let port = Port { word: field.word, trigger, relation: self.relations.len() as u32 };
            self.types[owner].ports.push(port);
            port
        };
        let first = port(types[0]);
        let is_symmetric = is_loop || !directed && types[0] == types[1];
        let ports = [first, if is_symmetric { first } else { port(types[1]) }];
        self.relations.push(Relation {
            kind: kind.to_owned(),
            types,
            ports,
            directed,
            is_loop,
            attributes: Vec::new(),
            declared: 0,
        });
    }

    /// Makes room in the rows of a type.
    pub fn field(&mut self, owner: TypeId, bits: u8) -> Field {
        let row = &mut self.types[owner];
        let word =
            row.free.iter().position(|free| free.len() >= bits.into()).unwrap_or_else(|| {
                row.blank.push(0);
                row.free.push(0..64);
                row.free.len() - 1
            });
        row.free[word].start += bits;
        Field { word: word as u16, shift: row.free[word].start - bits, bits }
    }

    pub fn variable(&mut self, owner: TypeId, bits: u8) -> Variable {
        let field = self.field(owner, bits);
        self.variable_in(field)
    }

    fn variable_in(&mut self, field: Field) -> Variable {
        Variable { field, trigger: self.new_trigger() }
    }

    pub fn new_trigger(&mut self) -> Trigger {
        self.triggers += 1;
        self.triggers - 1
    }

    pub fn find_type(&self, name: &str) -> Option<TypeId> {
        self.types.iter().position(|row| row.name == name)
    }

    pub fn type_id(&self, name: &str) -> TypeId {
        self.find_type(name).expect("the model was checked")
    }

    /// The relation of an edge between nodes of `types`, and whether its ends must be swapped.
    pub fn find_relation(
        &self,
        is_wanted: impl Fn(&Relation) -> bool,
        [source, target]: [TypeId; 2],
        is_loop: bool,
    ) -> Option<(RelationId, bool)> {
        let relations = self.relations.iter().enumerate();
        relations.filter(|(_, r)| r.is_loop == is_loop && is_wanted(r)).find_map(
            |(id, relation)| {
                let is_swapped = relation.types != [source, target];
                let fits = !is_swapped || !relation.directed && relation.types == [target, source];
                fits.then_some((id, is_swapped))
            },
        )
    }

    /// The relation of a pattern's edge, and the names at its two ports.
    pub fn relation_of<'a>(
        &self,
        edge: &'a PatternEdge,
        type_of: impl Fn(&str) -> TypeId,
    ) -> (RelationId, [&'a str; 2]) {
        let [source, target] = edge.source_and_target();
        let is_wanted = |r: &Relation| r.kind == edge.kind && r.directed == edge.is_directed();
        let found = self.find_relation(is_wanted, [source, target].map(type_of), source == target);
        let (relation, is_swapped) = found.expect("the model was checked");
        (relation, if is_swapped { [target, source] } else { [source, target] })
    }
}

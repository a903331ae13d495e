//! A kind of cell: its pins, what they compute, and what it stores.

use serde::{Deserialize, Serialize};

use crate::function::WIDEST_FUNCTION;
use crate::timing::TimingArc;
use crate::{Function, STATE, TruthTable};

/// A kind of cell, with the values of its parameters.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cell {
    /// What netlists call it.
    pub name: String,
    /// What defines it.
    pub origin: Origin,
    /// In its library's unit; 0 if it has none.
    pub area: f64,
    /// Their names, and their values as Verilog writes them.
    pub parameters: Vec<(String, String)>,
    /// The bits of a bus follow each other, the lowest first.
    pub pins: Vec<Pin>,
    /// For a flip-flop or a latch.
    pub storage: Option<Storage>,
    /// For a [`Role::Gate`] in a library: its component there.
    pub component: Option<u16>,
}

/// What defines a cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// A Liberty file.
    #[default]
    Liberty,
    /// It is one of Yosys's own, and can be written without an instance.
    Yosys,
    /// It is a primitive of a family of FPGAs.
    Vendor,
    /// The netlist declares its ports, and no more.
    Declaration,
}

/// One bit of a cell's port.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pin {
    /// The name of the port.
    pub name: String,
    /// Its index, if the port is a bus.
    pub bit: Option<i64>,
    /// Which way it carries values.
    pub direction: Direction,
    /// What an output computes, if that is known and it is always driven.
    pub function: Option<Function>,
    /// Whether only certain cells may be joined to it, as in a carry chain.
    pub is_dedicated: bool,
    /// The load that it is to a rising net, and to a falling one.
    pub(crate) capacitance: [f32; 2],
    pub(crate) arcs: Vec<TimingArc>,
}

/// Which way a pin carries values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// Into the cell.
    #[default]
    Input,
    /// Out of it.
    Output,
    /// Either way.
    Inout,
    /// It carries power, and is left out of designs.
    Supply,
}

/// The bit that a flip-flop or a latch stores.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Storage {
    /// Whether it follows `next` for as long as `clock` is 1, and not just as that rises.
    pub is_latch: bool,
    /// What it takes on.
    pub next: Function,
    /// When it does.
    pub clock: Function,
    /// While this is 1, it is 0.
    pub clear: Function,
    /// While this is 1, it is 1.
    pub preset: Function,
    /// What it is while both are 1.
    pub if_both: bool,
    /// What it holds at first, if the cell says so.
    pub start: Option<bool>,
}

/// What a cell becomes in a system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Logic of one output.
    Gate,
    /// Logic of several outputs.
    Block,
    /// A flip-flop or a latch.
    Storage,
    /// Anything else.
    BlackBox,
}

/// The texts of a [`Storage`], in Liberty's notation.
#[derive(Clone, Copy)]
pub(crate) struct StorageText<'t> {
    /// What they call the stored bit, and its inverse.
    pub names: [&'t str; 2],
    pub is_latch: bool,
    /// `next`, `clock`, `clear` and `preset`.
    pub functions: [&'t str; 4],
    pub if_both: bool,
    pub start: Option<bool>,
}

impl<'t> StorageText<'t> {
    /// Of a cell that is built in.
    pub fn new(is_latch: bool, functions: [&'t str; 4], start: Option<bool>) -> StorageText<'t> {
        StorageText { names: ["IQ", "IQN"], is_latch, functions, if_both: false, start }
    }
}

/// Whether a pin's name is one of those that libraries give to power and ground.
pub fn is_supply(pin: &str) -> bool {
    const SUPPLIES: [&str; 10] =
        ["VDD", "VSS", "VCC", "GND", "VPWR", "VGND", "VPB", "VNB", "VNW", "VPW"];
    SUPPLIES.iter().any(|supply| supply.eq_ignore_ascii_case(pin))
}

impl Pin {
    /// A pin without a function.
    pub fn new(name: &str, bit: Option<i64>, direction: Direction) -> Pin {
        Pin { name: name.to_owned(), bit, direction, ..Pin::default() }
    }

    /// Its name with its index, as in `A[0]`.
    pub fn full_name(&self) -> String {
        self.bit.map_or_else(|| self.name.clone(), |bit| format!("{}[{bit}]", self.name))
    }

    /// Whether [`Pin::full_name`] is `name`.
    pub fn is_called(&self, name: &str) -> bool {
        name.starts_with(&self.name) && self.full_name() == name
    }
}

impl Cell {
    /// The numbers of the pins that have this `direction`.
    pub fn pins_of(&self, direction: Direction) -> impl Iterator<Item = u32> + Clone {
        (0..).zip(&self.pins).filter(move |(_, pin)| pin.direction == direction).map(|it| it.0)
    }

    /// The pin with this number.
    pub fn pin(&self, number: u32) -> &Pin {
        &self.pins[number as usize]
    }

    /// What it becomes in a system.
    pub fn role(&self) -> Role {
        let is_usable = |pin: u32| match (&self.pin(pin).function, &self.storage) {
            (Some(function), Some(_)) => function.as_literal().is_some_and(|it| it.0 == STATE),
            (function, _) => function.is_some(),
        };
        let mut outputs = self.pins_of(Direction::Output);
        let count = outputs.clone().count();
        match count {
            _ if self.pins_of(Direction::Inout).next().is_some() => Role::BlackBox,
            _ if count == 0 || !outputs.all(is_usable) => Role::BlackBox,
            _ if self.storage.is_some() => Role::Storage,
            1 if self.pins_of(Direction::Input).count() <= WIDEST_FUNCTION => Role::Gate,
            _ => Role::Block,
        }
    }

    /// For a [`Role::Gate`]: its output, over all its inputs in their order.
    pub fn table(&self) -> Option<TruthTable> {
        let function = self.pins.iter().find_map(|pin| pin.function.as_ref());
        let function = function.filter(|_| self.role() == Role::Gate)?;
        let inputs: Vec<u32> = self.pins_of(Direction::Input).collect();
        let value = |row: usize, pin| row >> inputs.partition_point(|&it| it < pin) & 1 == 1;
        Some(TruthTable::from_fn(inputs.len(), |row| function.at(|pin| value(row, pin))))
    }

    /// Gives the cell, which has its pins, its storage and the functions of its `outputs`. What names
    /// anything but an input or the stored bit is left out. An error has the text at fault.
    pub(crate) fn define<'t>(
        &mut self,
        storage: Option<StorageText<'t>>,
        outputs: &[(u32, &'t str)],
    ) -> Result<(), (&'t str, String)> {
        let resolve = |name: &str| {
            let stored = storage.and_then(|it| it.names.iter().position(|own| *own == name));
            let input =
                || self.pins_of(Direction::Input).find(|&pin| self.pin(pin).is_called(name));
            stored.map(|place| (STATE, place == 1)).or_else(|| Some((input()?, false)))
        };
        let parse = |text: &'t str| Function::parse(text, &resolve).map_err(|cause| (text, cause));
        let functions: Vec<_> = outputs.iter().map(|it| parse(it.1)).collect::<Result<_, _>>()?;
        if let Some(StorageText { is_latch, functions, if_both, start, .. }) = storage {
            let [next, clock, clear, preset] = functions.map(parse);
            let (Some(next), Some(clock), Some(clear), Some(preset)) =
                (next?, clock?, clear?, preset?)
            else {
                return Ok(());
            };
            self.storage = Some(Storage { is_latch, next, clock, clear, preset, if_both, start });
        }
        for (&(pin, _), function) in outputs.iter().zip(functions) {
            self.pins[pin as usize].function = function;
        }
        Ok(())
    }

    /// Whether its functions and arcs name only pins that it has. It may come from a user's file.
    pub(crate) fn is_sound(&self) -> bool {
        let stored =
            self.storage.iter().flat_map(|it| [&it.next, &it.clock, &it.clear, &it.preset]);
        let exists = |pin: u32| (pin as usize) < self.pins.len();
        let is_sound = |function: &Function| {
            function.pins.len() == function.table.inputs()
                && function.pins.len() <= WIDEST_FUNCTION
                && function.pins.iter().all(|&pin| pin == STATE || exists(pin))
        };
        self.pins.iter().filter_map(|pin| pin.function.as_ref()).chain(stored).all(is_sound)
            && self.pins.iter().flat_map(|pin| &pin.arcs).all(|arc| exists(arc.from))
    }
}

//! Makes a cell of a Liberty `cell` group.

use anyhow::{Error, Result};
use cosym_core::Source;
use cosym_core::source::span_of;
use foldhash::HashMap;

use super::syntax::{Group, entries};
use crate::cell::StorageText;
use crate::timing::{Sense, TableText, TimingArc};
use crate::{Cell, Direction, Pin, WIDEST_VECTOR, is_supply};

/// Groups with which a cell stores more than one bit, or in a way that has no function.
const OPAQUE: [&str; 4] = ["ff_bank", "latch_bank", "statetable", "memory"];

/// The tables of a rising output and of a falling one.
const TABLES: [[&str; 2]; 2] = [["cell_rise", "rise_transition"], ["cell_fall", "fall_transition"]];

pub(super) struct Reader<'g, 't> {
    source: &'t Source,
    text: &'t str,
    library: &'g Group<'t>,
    templates: HashMap<&'t str, &'g Group<'t>>,
}

/// One bit of a port, with the group that describes it, and the bus or bundle around that.
struct Port<'g, 't> {
    name: &'t str,
    bit: Option<i64>,
    own: &'g Group<'t>,
    around: Option<&'g Group<'t>>,
}

impl<'t> Port<'_, 't> {
    fn get(&self, name: &str) -> Option<&'t str> {
        self.own.get(name).or_else(|| self.around?.get(name))
    }
}

impl<'g, 't> Reader<'g, 't> {
    pub fn new(source: &'t Source, text: &'t str, library: &'g Group<'t>) -> Self {
        let templates = library.all("lu_table_template").map(|it| (it.name(), it)).collect();
        Reader { source, text, library, templates }
    }

    fn error(&self, part: &str, message: impl AsRef<str>) -> Error {
        self.source.error(span_of(self.text, part), message)
    }

    fn number(&self, text: Option<&str>) -> Result<Option<f64>> {
        let parse = |text: &str| {
            let number = text.parse().ok().filter(|it: &f64| it.abs() < f64::from(f32::MAX));
            number.ok_or_else(|| self.error(text, "expected a number"))
        };
        text.map(parse).transpose()
    }

    pub fn cell(&self, group: &'g Group<'t>) -> Result<Cell> {
        let mut ports = self.ports(group)?;
        ports.retain(|port| port.get("direction") != Some("internal"));
        let mut cell = Cell {
            name: group.name().to_owned(),
            area: self.number(group.get("area"))?.unwrap_or(0.0),
            pins: ports.iter().map(|port| self.pin(port)).collect::<Result<_>>()?,
            ..Cell::default()
        };
        let outputs: Vec<u32> = cell.pins_of(Direction::Output).collect();
        let stores: Vec<_> = group.all("ff").chain(group.all("latch")).collect();
        let is_opaque = group.groups.iter().any(|inner| OPAQUE.contains(&inner.kind))
            || stores.len() > 1
            || stores
                .iter()
                .any(|it| it.get("clocked_on_also").or(it.get("enable_also")).is_some());
        if is_opaque {
            return Ok(cell);
        }
        let function = |&pin: &u32| {
            let port = &ports[pin as usize];
            let is_driven = port.get("three_state").is_none_or(str::is_empty);
            Some((pin, port.get("function").filter(|text| is_driven && !text.is_empty())?))
        };
        let functions: Vec<_> = outputs.iter().filter_map(function).collect();
        cell.define(stores.first().map(|it| storage(it)), &functions).map_err(
            |(text, cause)| {
                self.error(text, format!("in a function of `{}`: {cause}", group.name()))
            },
        )?;
        for &(output, _) in &functions {
            let timings = ports[output as usize].own.all("timing");
            cell.pins[output as usize].arcs = timings.flat_map(|it| self.arcs(&cell, it)).collect();
        }
        Ok(cell)
    }

    fn ports(&self, cell: &'g Group<'t>) -> Result<Vec<Port<'g, 't>>> {
        let mut ports = Vec::new();
        for group in &cell.groups {
            let within =
                |name: &str| group.all("pin").find(|it| it.name() == name).unwrap_or(group);
            match group.kind {
                "pin" | "pg_pin" => ports.extend(entries(group.arguments).map(|name| Port {
                    name,
                    bit: None,
                    own: group,
                    around: None,
                })),
                "bundle" => {
                    ports.extend(entries(group.get("members").unwrap_or("")).map(|name| Port {
                        name,
                        bit: None,
                        own: within(name),
                        around: Some(group),
                    }))
                }
                "bus" => {
                    let own: HashMap<_, _> = group.all("pin").map(|it| (it.name(), it)).collect();
                    // A group such as `pin (A[7:0])` describes several bits.
                    let shared = group.all("pin").find(|it| it.name().contains(':'));
                    ports.extend(self.bits(cell, group)?.map(|bit| {
                        let own = own.get(&*format!("{}[{bit}]", group.name())).copied().or(shared);
                        let own = own.unwrap_or(group);
                        Port { name: group.name(), bit: Some(bit), own, around: Some(group) }
                    }));
                }
                _ => {}
            }
        }
        Ok(ports)
    }

    /// The indices of a bus, from its lowest bit on.
    fn bits(&self, cell: &Group<'t>, bus: &Group<'t>) -> Result<impl Iterator<Item = i64> + use<>> {
        let mut types = cell.all("type").chain(self.library.all("type"));
        let declared = types.find(|it| Some(it.name()) == bus.get("bus_type"));
        let declared =
            declared.ok_or_else(|| self.error(bus.kind, "this bus has no known `bus_type`"))?;
        let [from, to, width] =
            ["bit_from", "bit_to", "bit_width"].map(|it| self.number(declared.get(it)));
        let (high, low) = match (from?, to?) {
            (None, None) => (width?.unwrap_or(1.0) - 1.0, 0.0),
            (from, to) => (from.unwrap_or(0.0), to.unwrap_or(0.0)),
        };
        if high.abs().max(low.abs()) >= WIDEST_VECTOR as f64 {
            return Err(self.error(declared.kind, format!("a bus can have {WIDEST_VECTOR} bits")));
        }
        let (high, low) = (high as i64, low as i64);
        Ok((0..=(high - low).abs()).map(move |step| low + step * (high - low).signum()))
    }

    fn pin(&self, port: &Port<'g, 't>) -> Result<Pin> {
        let direction = match port.get("direction") {
            _ if port.own.kind == "pg_pin" => Direction::Supply,
            Some("inout") if is_supply(port.name) => Direction::Supply,
            Some("input") => Direction::Input,
            Some("output") => Direction::Output,
            Some("inout") => Direction::Inout,
            other => {
                let message = "a pin needs a `direction`: input, output, inout or internal";
                return Err(self.error(other.unwrap_or(port.name), message));
            }
        };
        let capacitance = |edge: &str| {
            let number = self.number(port.get(edge).or(port.get("capacitance")));
            number.map(|it| it.unwrap_or(0.0) as f32)
        };
        let capacitance = [capacitance("rise_capacitance")?, capacitance("fall_capacitance")?];
        Ok(Pin { capacitance, ..Pin::new(port.name, port.bit, direction) })
    }

    /// One for each related pin, unless the group is about a reset or a constraint.
    fn arcs(&self, cell: &Cell, timing: &Group<'t>) -> Vec<TimingArc> {
        let sense = match (timing.get("timing_type"), timing.get("timing_sense")) {
            (Some("rising_edge" | "falling_edge"), _) => Sense::Clocked,
            (Some(kind), _) if !kind.starts_with("combinational") => return Vec::new(),
            (_, Some("positive_unate")) => Sense::Same,
            (_, Some("negative_unate")) => Sense::Opposite,
            _ => Sense::Either,
        };
        let tables = TABLES.map(|[delay, transition]| {
            Some([
                self.table(timing.all(delay).next()?)?,
                self.table(timing.all(transition).next()?)?,
            ])
        });
        let related = timing.get("related_pin").unwrap_or("").split_whitespace();
        let pins = related.filter_map(|name| cell.pins.iter().position(|pin| pin.is_called(name)));
        pins.map(|from| TimingArc { from: from as u32, sense, tables: tables.clone() }).collect()
    }

    fn table(&self, table: &Group<'t>) -> Option<TableText> {
        let template = self.templates.get(table.name());
        let get = |name: &str| table.get(name).or_else(|| template?.get(name)).unwrap_or("");
        Some(TableText {
            indices: ["index_1", "index_2"].map(|name| get(name).to_owned()),
            values: table.get("values")?.to_owned(),
            is_load_first: get("variable_1").contains("capacitance"),
        })
    }
}

fn storage<'t>(group: &Group<'t>) -> StorageText<'t> {
    let mut names = entries(group.arguments);
    let names = [(); 2].map(|()| names.next().unwrap_or(""));
    let is_latch = group.kind == "latch";
    let [next, clock] = if is_latch { ["data_in", "enable"] } else { ["next_state", "clocked_on"] };
    let text = |name: &str| group.get(name).filter(|text| !text.is_empty());
    let [clock, clear, preset] = [clock, "clear", "preset"].map(|name| text(name).unwrap_or("0"));
    // Without a next state it holds what it has.
    let next = text(next).or(Some(names[0]).filter(|name| !name.is_empty())).unwrap_or("0");
    let if_both = group.get("clear_preset_var1") == Some("H");
    StorageText { names, is_latch, functions: [next, clock, clear, preset], if_both, start: None }
}

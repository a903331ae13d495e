//! Writes a Verilog module's header and declarations, in the part of the language that ABC reads: all
//! declarations come first.

use std::io::Write;

use anyhow::Result;
use cosym_cells::{Cell, Design, Dialect, Direction, Mapped};
use cosym_core::system::Start;
use cosym_core::{Names, System};
use foldhash::{HashMap, HashSet};

use super::statements::{Body, Usage};
use super::tokens::is_word_byte;
use crate::listing::{Listing, OWN_HEADER};

const NAMES_PER_LINE: usize = 10;

/// The keywords of IEEE 1364-2005, and those that SystemVerilog tools most often stumble on.
const KEYWORDS: &str = "always and assign automatic begin bit buf bufif0 bufif1 byte case casex casez cell cmos \
    config deassign default defparam design disable do edge else end endcase endconfig endfunction \
    endgenerate endmodule endprimitive endspecify endtable endtask event for force forever fork function \
    generate genvar highz0 highz1 if ifnone incdir include initial inout input instance int integer join \
    large liblist library localparam logic macromodule medium module nand negedge nmos nor \
    noshowcancelled not notif0 notif1 or output parameter pmos posedge primitive pull0 pull1 pulldown \
    pullup pulsestyle_ondetect pulsestyle_onevent rcmos real realtime reg release repeat rnmos rpmos \
    rtran rtranif0 rtranif1 scalared showcancelled signed small specify specparam strong0 strong1 supply0 \
    supply1 table task time tran tranif0 tranif1 tri tri0 tri1 triand trior trireg unsigned use uwire \
    vectored wait wand weak0 weak1 while wire wor xnor xor always_comb always_ff always_latch";

pub(super) fn is_forbidden(character: char) -> bool {
    !character.is_ascii_graphic()
}

/// Escapes the names that need it.
pub(super) struct Escaper(HashSet<&'static str>);

impl Escaper {
    pub fn escape(&self, name: &str) -> String {
        let is_plain = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
            && name.bytes().all(is_word_byte)
            && !self.0.contains(name);
        if is_plain { name.to_owned() } else { format!("\\{} ", name.replace(is_forbidden, "_")) }
    }
}

/// One of the design's vectors, all of whose bits are nets that can be declared together.
struct Vector<'d> {
    name: &'d str,
    bounds: [i64; 2],
    /// The lowest first.
    bits: Vec<u32>,
}

struct Declarations<'d> {
    escaper: &'d Escaper,
    nets: &'d Names,
    vectors: Vec<Vector<'d>>,
    /// For a net that is a bit of a vector: which vector, and its index there.
    places: HashMap<u32, (usize, i64)>,
}

pub(super) fn write(system: &System, out: &mut dyn Write) -> Result<()> {
    let mapped = Mapped::of(system)?;
    let (design, escaper) = (&mapped.design, Escaper(KEYWORDS.split(' ').collect()));
    let mut listing = Listing::of(&mapped, is_forbidden, design.dialect == Dialect::YosysCells)?;
    let copies = listing.separate_ports();
    let mut body = Body::new(&mut listing, design, copies);
    let inouts: HashSet<u32> = design.inouts.iter().copied().collect();
    let one_way =
        |nets: &[u32]| nets.iter().copied().filter(|it| !inouts.contains(it)).collect::<Vec<_>>();
    let inputs = [body.clock.as_slice(), &one_way(&listing.inputs)].concat();
    let ports = [
        ("input", inputs),
        ("output", one_way(&listing.outputs)),
        ("inout", design.inouts.clone()),
    ];

    let directions: HashMap<u32, &str> =
        ports.iter().flat_map(|(kind, nets)| nets.iter().map(|&net| (net, *kind))).collect();
    let vectors = vectors(design, &listing.nets, &directions, &body.usages);
    for vector in &vectors {
        body.separate_registers(&vector.bits, &mut listing.nets);
    }
    let declarations = Declarations::new(&escaper, &listing.nets, vectors);
    let name = design.module.as_ref().unwrap_or(&system.name);
    if design.dialect.has_wires() {
        writeln!(out, "// {OWN_HEADER}")?;
    }
    let header = declarations.header(design, ports.iter().flat_map(|it| &it.1));
    writeln!(
        out,
        "module {} (\n    {header});",
        escaper.escape(if name.is_empty() { "top" } else { name })
    )?;
    let having =
        |usage: Usage| (0..).zip(&body.usages).filter(move |it| *it.1 == usage).map(|it| it.0);
    let wires = having(Usage::Wire)
        .filter(|net| !directions.contains_key(net) || body.starts.contains_key(net));
    for (kind, nets) in ports
        .into_iter()
        .chain([("reg", having(Usage::Register).collect()), ("wire", wires.collect())])
    {
        let starts = if kind == "wire" { &body.starts } else { &HashMap::default() };
        declarations.write(kind, &nets, starts, out)?;
    }
    writeln!(out)?;
    let texts: Vec<String> =
        (0..listing.nets.len() as u32).map(|net| declarations.text(net)).collect();
    body.write(&listing, &texts, &escaper, out)?;
    writeln!(out, "endmodule")?;
    listing.declared_cells().into_iter().try_for_each(|cell| declare(cell, &mapped, &escaper, out))
}

/// A vector that has lost a bit is written as single nets, so that no tool compares a part of it.
fn vectors<'d>(
    design: &'d Design,
    nets: &Names,
    directions: &HashMap<u32, &str>,
    usages: &[Usage],
) -> Vec<Vector<'d>> {
    let whole = |(name, [high, low]): &'d (String, [i64; 2])| {
        let indices =
            (0..=high.abs_diff(*low) as i64).map(|step| low + step * (high - low).signum());
        let bits: Vec<u32> =
            indices.map(|index| nets.find(&format!("{name}[{index}]"))).collect::<Option<_>>()?;
        let class = |bit: &u32| directions.get(bit).ok_or(usages[*bit as usize]);
        let is_alike = bits.iter().all(|bit| class(bit) == class(&bits[0]))
            && class(&bits[0]) != Err(Usage::None);
        (is_alike && nets.find(name).is_none()).then_some(Vector {
            name,
            bounds: [*high, *low],
            bits,
        })
    };
    design.vectors.iter().filter_map(whole).collect()
}

impl<'d> Declarations<'d> {
    fn new(escaper: &'d Escaper, nets: &'d Names, vectors: Vec<Vector<'d>>) -> Declarations<'d> {
        let mut places = HashMap::default();
        for (number, Vector { bounds: [high, low], bits, .. }) in vectors.iter().enumerate() {
            places.extend(
                bits.iter()
                    .zip(0..)
                    .map(|(&bit, step)| (bit, (number, low + step * (high - low).signum()))),
            );
        }
        Declarations { escaper, nets, vectors, places }
    }

    fn vector(&self, net: u32) -> Option<&Vector<'d>> {
        self.places.get(&net).map(|place| &self.vectors[place.0])
    }

    /// How statements refer to a net.
    fn text(&self, net: u32) -> String {
        match self.places.get(&net) {
            Some(&(vector, index)) => {
                format!("{}[{index}]", self.escaper.escape(self.vectors[vector].name))
            }
            None => self.escaper.escape(&self.nets[net]),
        }
    }

    /// The list of the `ports`, in the order that the design had them.
    fn header<'p>(&self, design: &Design, ports: impl Iterator<Item = &'p u32>) -> String {
        let name = |&net: &u32| match self.vector(net) {
            Some(vector) => (vector.bits[0] == net).then_some(vector.name),
            None => Some(&self.nets[net]),
        };
        let places: HashMap<&str, usize> =
            design.ports.iter().map(String::as_str).zip(0..).collect();
        let mut names: Vec<&str> = ports.filter_map(name).collect();
        names.sort_by_key(|name| places.get(name).copied().unwrap_or(usize::MAX));
        let line = |names: &[&str]| {
            names.iter().map(|it| self.escaper.escape(it)).collect::<Vec<_>>().join(", ")
        };
        names.chunks(NAMES_PER_LINE).map(line).collect::<Vec<_>>().join(",\n    ")
    }

    /// Declares `nets` in their order. Any `starts` go into Yosys's attribute `init`.
    fn write(
        &self,
        kind: &str,
        nets: &[u32],
        starts: &HashMap<u32, Start>,
        out: &mut dyn Write,
    ) -> Result<()> {
        let is_simple = |net: &u32| !self.places.contains_key(net) && !starts.contains_key(net);
        let mut declared = HashSet::default();
        for line in nets
            .chunk_by(|a, b| is_simple(a) && is_simple(b))
            .flat_map(|run| run.chunks(NAMES_PER_LINE))
        {
            let (range, bits, names) = match self.vector(line[0]) {
                Some(vector) if !declared.insert(vector.name) => continue,
                Some(Vector { name, bounds: [high, low], bits }) => {
                    (format!("[{high}:{low}] "), &bits[..], vec![self.escaper.escape(name)])
                }
                None => (String::new(), line, line.iter().map(|&net| self.text(net)).collect()),
            };
            if bits.iter().any(|bit| starts.contains_key(bit)) {
                let digit = |bit: &u32| {
                    starts.get(bit).map_or('x', |&it| if it == Start::One { '1' } else { '0' })
                };
                writeln!(
                    out,
                    "  (* init = {}'b{} *)",
                    bits.len(),
                    bits.iter().rev().map(digit).collect::<String>()
                )?;
            }
            writeln!(out, "  {kind} {range}{};", names.join(", "))?;
        }
        Ok(())
    }
}

/// Writes the module that declares a black box.
fn declare(cell: &Cell, mapped: &Mapped<'_>, escaper: &Escaper, out: &mut dyn Write) -> Result<()> {
    let ports: Vec<_> = cell.pins.chunk_by(|a, b| a.name == b.name).collect();
    let names: Vec<String> = ports.iter().map(|port| escaper.escape(&port[0].name)).collect();
    writeln!(
        out,
        "\n(* blackbox *)\nmodule {} ({});",
        escaper.escape(&cell.name),
        names.join(", ")
    )?;
    let variants = mapped.cells.iter().filter(|variant| variant.name == cell.name);
    let parameters: Names =
        variants.flat_map(|variant| &variant.parameters).map(|it| &it.0).collect();
    parameters
        .iter()
        .try_for_each(|name| writeln!(out, "  parameter {} = 0;", escaper.escape(name)))?;
    for (port, name) in ports.iter().zip(names) {
        let kind = match port[0].direction {
            Direction::Input => "input",
            Direction::Output => "output",
            Direction::Inout | Direction::Supply => "inout",
        };
        let bounds = port[port.len() - 1].bit.zip(port[0].bit);
        let range = bounds.map(|(high, low)| format!("[{high}:{low}] ")).unwrap_or_default();
        writeln!(out, "  {kind} {range}{name};")?;
    }
    Ok(writeln!(out, "endmodule")?)
}

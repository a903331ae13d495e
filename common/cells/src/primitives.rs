//! The cells that need no library: Yosys's own, and the fabric of Xilinx and iCE40 FPGAs.

use anyhow::{Context, Result, ensure};

use crate::cell::StorageText;
use crate::function::WIDEST_FUNCTION;
use crate::{Cell, Direction, Function, Origin, Pin, Register, TruthTable, bits_of_number};

/// Yosys's three-state buffer, which drives `Y` with `A` while `E` is 1.
pub const THREE_STATE_BUFFER: &str = "$_TBUF_";

/// Logic of one output: its name, its inputs, its output, and the function of that. A pin with a
/// star is dedicated.
const GATES: [(&str, &str, &str, &str); 33] = [
    ("$_BUF_", "A", "Y", "A"),
    ("$_NOT_", "A", "Y", "!A"),
    ("$_AND_", "A B", "Y", "A B"),
    ("$_NAND_", "A B", "Y", "!(A B)"),
    ("$_OR_", "A B", "Y", "A | B"),
    ("$_NOR_", "A B", "Y", "!(A | B)"),
    ("$_XOR_", "A B", "Y", "A ^ B"),
    ("$_XNOR_", "A B", "Y", "!(A ^ B)"),
    ("$_ANDNOT_", "A B", "Y", "A !B"),
    ("$_ORNOT_", "A B", "Y", "A | !B"),
    ("$_MUX_", "A B S", "Y", "!S A | S B"),
    ("$_NMUX_", "A B S", "Y", "!(!S A | S B)"),
    ("$_MUX4_", "A B C D S T", "Y", "!T (!S A | S B) | T (!S C | S D)"),
    (
        "$_MUX8_",
        "A B C D E F G H S T U",
        "Y",
        "!U (!T (!S A | S B) | T (!S C | S D)) | U (!T (!S E | S F) | T (!S G | S H))",
    ),
    ("$_AOI3_", "A B C", "Y", "!(A B | C)"),
    ("$_OAI3_", "A B C", "Y", "!((A | B) C)"),
    ("$_AOI4_", "A B C D", "Y", "!(A B | C D)"),
    ("$_OAI4_", "A B C D", "Y", "!((A | B) (C | D))"),
    ("INV", "I", "O", "!I"),
    ("BUF", "I", "O", "I"),
    ("IBUF", "I*", "O", "I"),
    ("IBUFG", "I*", "O", "I"),
    ("OBUF", "I", "O*", "I"),
    ("BUFG", "I*", "O", "I"),
    ("GND", "", "G", "0"),
    ("VCC", "", "P", "1"),
    ("MUXF7", "I0* I1* S", "O", "!S I0 | S I1"),
    ("MUXF8", "I0* I1* S", "O", "!S I0 | S I1"),
    ("MUXF9", "I0* I1* S", "O", "!S I0 | S I1"),
    ("MUXCY", "CI* DI S", "O", "!S DI | S CI"),
    ("XORCY", "CI* LI", "O", "CI ^ LI"),
    ("SB_CARRY", "I0 I1 CI*", "CO", "I0 I1 | CI (I0 | I1)"),
    (
        "SB_GB",
        "USER_SIGNAL_TO_GLOBAL_BUFFER*",
        "GLOBAL_BUFFER_OUTPUT",
        "USER_SIGNAL_TO_GLOBAL_BUFFER",
    ),
];

/// Cells that are known only by their inputs, outputs and bidirectional pins.
const BLACK_BOXES: [(&str, [&str; 3]); 3] = [
    (THREE_STATE_BUFFER, ["A E", "Y", ""]),
    ("OBUFT", ["I T", "O", ""]),
    ("IOBUF", ["I T", "O", "IO"]),
];

type Parameters<'p> = &'p [(String, String)];

/// The built-in cell called `name`, if there is one. An error is about its `parameters`.
pub fn primitive(name: &str, parameters: Parameters<'_>) -> Result<Option<Cell>> {
    let numbered = |count: usize| (0..count).map(|k| format!("I{k} ")).collect::<String>();
    let cell = if let Some(&(_, inputs, output, text)) = GATES.iter().find(|it| it.0 == name) {
        defined(with_pins([inputs, output, ""]), None, &[text])
    } else if let Some((_, pins)) = BLACK_BOXES.iter().find(|it| it.0 == name) {
        with_pins(*pins)
    } else if let Some(register) = Register::parse(name) {
        register.cell()
    } else {
        match name {
            "$lut" => {
                let width = bits(parameters, "WIDTH")?;
                let width = width
                    .iter()
                    .rev()
                    .fold(0, |all: usize, &bit| all.saturating_mul(2) | usize::from(bit));
                ensure!(width <= WIDEST_FUNCTION, "a `$lut` can have {WIDEST_FUNCTION} inputs");
                return Ok(Some(lut(&table(parameters, "LUT", width)?)));
            }
            "LUT1" | "LUT2" | "LUT3" | "LUT4" | "LUT5" | "LUT6" => {
                let width = usize::from(name.as_bytes()[3] - b'0');
                tabled(with_pins([&numbered(width), "O", ""]), [table(parameters, "INIT", width)?])
            }
            "LUT6_2" => {
                let tables = [table(parameters, "INIT", 5)?, table(parameters, "INIT", 6)?];
                tabled(with_pins([&numbered(6), "O5 O6", ""]), tables)
            }
            "SB_LUT4" => {
                tabled(with_pins([&numbered(4), "O", ""]), [table(parameters, "LUT_INIT", 4)?])
            }
            "CARRY4" => carry_chain(),
            _ => match xilinx_register(name, parameters)?.or_else(|| ice40_register(name)) {
                Some(cell) => cell,
                None => return Ok(None),
            },
        }
    };
    let origin = if name.starts_with('$') { Origin::Yosys } else { Origin::Vendor };
    Ok(Some(Cell { name: name.to_owned(), origin, parameters: parameters.to_vec(), ..cell }))
}

/// Yosys's `$lut`, which also stands for a BLIF cover and for a Verilog expression.
pub fn lut(table: &TruthTable) -> Cell {
    let inputs = (0..table.inputs() as i64).map(|bit| Pin::new("A", Some(bit), Direction::Input));
    let parameters = vec![
        ("LUT".to_owned(), format!("{}'h{}", table.rows(), table.hexadecimal())),
        ("WIDTH".to_owned(), format!("32'd{}", table.inputs())),
    ];
    let pins = inputs.chain([Pin::new("Y", None, Direction::Output)]).collect();
    let name = "$lut".to_owned();
    tabled(
        Cell { name, origin: Origin::Yosys, parameters, pins, ..Cell::default() },
        [table.clone()],
    )
}

/// A cell with these inputs, outputs and bidirectional pins. `S:4` is a bus of four bits.
fn with_pins(lists: [&str; 3]) -> Cell {
    let mut pins = Vec::new();
    for (list, direction) in
        lists.iter().zip([Direction::Input, Direction::Output, Direction::Inout])
    {
        for word in list.split_whitespace() {
            let (name, width) = word.split_once(':').unwrap_or((word, ""));
            let (is_dedicated, name) = (name.ends_with('*'), name.trim_end_matches('*'));
            let bits =
                width.parse().map_or(vec![None], |width: i64| (0..width).map(Some).collect());
            pins.extend(
                bits.into_iter().map(|bit| Pin { is_dedicated, ..Pin::new(name, bit, direction) }),
            );
        }
    }
    Cell { pins, ..Cell::default() }
}

fn defined(mut cell: Cell, storage: Option<StorageText<'_>>, functions: &[&str]) -> Cell {
    let outputs: Vec<_> = cell.pins_of(Direction::Output).zip(functions.iter().copied()).collect();
    cell.define(storage, &outputs).expect("the functions are well formed");
    cell
}

/// Gives each output a table, over as many of the first pins as that has inputs.
fn tabled(mut cell: Cell, tables: impl IntoIterator<Item = TruthTable>) -> Cell {
    let outputs = cell.pins.iter_mut().filter(|pin| pin.direction == Direction::Output);
    for (pin, table) in outputs.zip(tables) {
        pin.function = Some(Function { pins: (0..table.inputs() as u32).collect(), table });
    }
    cell
}

fn text<'p>(parameters: Parameters<'p>, name: &str) -> Option<&'p str> {
    parameters.iter().find(|it| it.0 == name).map(|it| it.1.as_str())
}

fn bits(parameters: Parameters<'_>, name: &str) -> Result<Vec<bool>> {
    // Yosys leaves parameters out of BLIF unless it is asked, and a table of zeros would be wrong.
    let text = text(parameters, name).with_context(|| {
        format!("it needs the parameter `{name}`, which Yosys's `write_blif` gives with `-param`")
    })?;
    bits_of_number(text).with_context(|| format!("its parameter `{name}` is no number"))
}

fn table(parameters: Parameters<'_>, name: &str, inputs: usize) -> Result<TruthTable> {
    let bits = bits(parameters, name)?;
    Ok(TruthTable::from_fn(inputs, |row| bits.get(row) == Some(&true)))
}

fn carry_chain() -> Cell {
    let (mut sums, mut carries) = (Vec::new(), vec!["(CI | CYINIT)".to_owned()]);
    for bit in 0..4 {
        sums.push(format!("S[{bit}] ^ {}", carries[bit]));
        carries.push(format!("(S[{bit}] {} | !S[{bit}] DI[{bit}])", carries[bit]));
    }
    let functions: Vec<&str> = sums.iter().chain(&carries[1..]).map(String::as_str).collect();
    defined(with_pins(["CI* CYINIT DI:4 S:4", "O:4 CO:4", ""]), None, &functions)
}

fn xilinx_register(name: &str, parameters: Parameters<'_>) -> Result<Option<Cell>> {
    let (family, is_falling) = name.strip_suffix("_1").map_or((name, false), |it| (it, true));
    let (inputs, control) = match family {
        "FDRE" => ("D C CE R", "R"),
        "FDSE" => ("D C CE S", "S"),
        "FDCE" => ("D C CE CLR", "CLR"),
        "FDPE" => ("D C CE PRE", "PRE"),
        "LDCE" => ("D G GE CLR", "CLR"),
        "LDPE" => ("D G GE PRE", "PRE"),
        _ => return Ok(None),
    };
    let pin = |pin: &str| {
        let flag = text(parameters, &format!("IS_{pin}_INVERTED")).and_then(bits_of_number);
        format!("{}{pin}", if flag.is_some_and(|bits| bits[0]) { "!" } else { "" })
    };
    let (is_latch, active) = (family.starts_with('L'), pin(control));
    let held = format!("(CE {} | !CE IQ)", pin("D"));
    let next = match control {
        _ if is_latch => "D".to_owned(),
        "R" => format!("!{active} {held}"),
        "S" => format!("{active} | {held}"),
        _ => held,
    };
    let edge = if is_falling { "!" } else { "" };
    let clock =
        if is_latch { format!("{edge}{} GE", pin("G")) } else { format!("{edge}{}", pin("C")) };
    let [clear, preset] = ["CLR", "PRE"].map(|own| if own == control { &*active } else { "0" });
    let start = match text(parameters, "INIT") {
        None => Some(matches!(control, "S" | "PRE")),
        Some(text) if text.contains('x') => None,
        Some(_) => Some(bits(parameters, "INIT")?[0]),
    };
    let storage = StorageText::new(is_latch, [&next, &clock, clear, preset], start);
    Ok(Some(defined(with_pins([inputs, "Q", ""]), Some(storage), &["IQ"])))
}

/// `SB_DFF`, then `N` for the falling edge, `E` for an enable, and `SR`, `SS`, `R` or `S`.
fn ice40_register(name: &str) -> Option<Cell> {
    let rest = name.strip_prefix("SB_DFF")?;
    let (clock, rest) = rest.strip_prefix('N').map_or(("C", rest), |rest| ("!C", rest));
    let (enable, data, rest) = match rest.strip_prefix('E') {
        Some(rest) => ("E", "(E % | !E IQ)", rest),
        None => ("", "%", rest),
    };
    let (control, taken, clear, preset) = match rest {
        "" => ("", "D", "0", "0"),
        "SR" => ("R", "(!R D)", "0", "0"),
        "SS" => ("S", "(S | D)", "0", "0"),
        "R" => ("R", "D", "R", "0"),
        "S" => ("S", "D", "0", "S"),
        _ => return None,
    };
    let next = data.replace('%', taken);
    let storage = StorageText::new(false, [&next, clock, clear, preset], Some(false));
    Some(defined(with_pins([&format!("D C {enable} {control}"), "Q", ""]), Some(storage), &["IQ"]))
}

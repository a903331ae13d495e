//! Yosys's own flip-flops and latches, such as `$_DFFE_PN0P_`. They also stand for `always` blocks.

use crate::cell::StorageText;
use crate::{Cell, Direction, Origin, Pin};

/// Each family, with what the letters at the end of its names are for: the clock, an enable, a
/// reset, the value of that reset, a set, and a load.
const FAMILIES: [(&str, &str); 15] = [
    ("DFF", "C"),
    ("DFF", "CRV"),
    ("DFFE", "CE"),
    ("DFFE", "CRVE"),
    ("SDFF", "CRV"),
    ("SDFFE", "CRVE"),
    ("SDFFCE", "CRVE"),
    ("DFFSR", "CSR"),
    ("DFFSRE", "CSRE"),
    ("ALDFF", "CL"),
    ("ALDFFE", "CLE"),
    ("DLATCH", "E"),
    ("DLATCH", "ERV"),
    ("DLATCHSR", "ESR"),
    ("SR", "SR"),
];

/// One of Yosys's flip-flops and latches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    family: u8,
    /// A bit for each of the family's letters.
    levels: u8,
}

impl Register {
    /// `$_DFF_P_`, which has only a rising clock.
    pub const PLAIN: Register = Register { family: 0, levels: 1 };

    /// The one of `family` that has just these letters, in any order, at these levels.
    pub fn new(family: &str, settings: &[(char, bool)]) -> Option<Register> {
        let level = |letter: char| settings.iter().find(|it| it.0 == letter).map(|it| it.1);
        (0..).zip(FAMILIES).find_map(|(number, (name, letters))| {
            (name == family && letters.len() == settings.len()).then_some(())?;
            let levels =
                letters.chars().try_rfold(0, |all, it| Some(all << 1 | u8::from(level(it)?)));
            Some(Register { family: number, levels: levels? })
        })
    }

    /// The one that Yosys calls `name`.
    pub fn parse(name: &str) -> Option<Register> {
        let (family, levels) = name.strip_prefix("$_")?.strip_suffix('_')?.split_once('_')?;
        let (_, letters) =
            FAMILIES.iter().find(|it| it.0 == family && it.1.len() == levels.len())?;
        let settings: Vec<_> =
            letters.chars().zip(levels.chars().map(|it| "P1".contains(it))).collect();
        Register::new(family, &settings).filter(|register| register.name() == name)
    }

    /// Such as `DFFE`.
    pub fn family(self) -> &'static str {
        FAMILIES[usize::from(self.family)].0
    }

    fn settings(self) -> impl Iterator<Item = (char, bool)> {
        let letters = FAMILIES[usize::from(self.family)].1.chars().enumerate();
        letters.map(move |(place, letter)| (letter, self.levels >> place & 1 == 1))
    }

    /// The level or edge at which the pin `letter` acts, if there is one. For `V`, the reset's value.
    pub fn level(self, letter: char) -> Option<bool> {
        self.settings().find(|it| it.0 == letter).map(|it| it.1)
    }

    /// Whether its reset waits for the clock.
    pub fn is_synchronous(self) -> bool {
        self.family().starts_with("SDFF")
    }

    /// What Yosys calls it.
    pub fn name(self) -> String {
        let symbol = |(letter, level): (char, bool)| {
            (if letter == 'V' { ['0', '1'] } else { ['N', 'P'] })[usize::from(level)]
        };
        format!("$_{}_{}_", self.family(), self.settings().map(symbol).collect::<String>())
    }

    /// The letters of its inputs, in the order of the cell's pins after `Q`. `A` is the pin `AD`.
    pub fn inputs(self) -> impl Iterator<Item = char> {
        let controls = self.settings().map(|it| it.0).filter(|&letter| letter != 'V');
        let data = (self.family() != "SR").then_some('D');
        data.into_iter().chain(controls).chain(self.level('L').map(|_| 'A'))
    }

    /// Its pins and functions.
    pub fn cell(self) -> Cell {
        let active = |letter: char| {
            self.level(letter).map(|level| format!("{}{letter}", if level { "" } else { "!" }))
        };
        let is_latch = self.level('C').is_none();
        let value = self.level('V').unwrap_or(false);
        let enabled = |data: String| match active('E').filter(|_| !is_latch) {
            Some(enable) => format!("({enable} & {data} | !{enable} & IQ)"),
            None => data,
        };
        let reset = |data: String| match active('R').filter(|_| self.is_synchronous()) {
            Some(reset) if value => format!("({reset} | {data})"),
            Some(reset) => format!("(!{reset} & {data})"),
            None => data,
        };
        let next = match self.family() {
            "SR" => "IQ".to_owned(),
            "SDFFCE" => enabled(reset("D".to_owned())),
            _ => reset(enabled("D".to_owned())),
        };
        let (clear, preset) = match (active('L'), active('R').filter(|_| !self.is_synchronous())) {
            (Some(load), _) => (Some(format!("{load} & !AD")), Some(format!("{load} & AD"))),
            (None, reset) if value => (None, reset),
            (None, reset) => (reset, active('S')),
        };
        let texts = [Some(next), active(if is_latch { 'E' } else { 'C' }), clear, preset];
        let functions = texts.each_ref().map(|text| text.as_deref().unwrap_or("0"));

        let input = |letter: char| {
            let name = if letter == 'A' { "AD".to_owned() } else { letter.to_string() };
            Pin::new(&name, None, Direction::Input)
        };
        let output = Pin::new("Q", None, Direction::Output);
        let pins = [output].into_iter().chain(self.inputs().map(input)).collect();
        let mut cell = Cell { name: self.name(), origin: Origin::Yosys, pins, ..Cell::default() };
        let storage = StorageText::new(is_latch, functions, None);
        cell.define(Some(storage), &[(0, "IQ")]).expect("the functions are well formed");
        cell
    }
}

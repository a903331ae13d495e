//! As much of MATLAB as case files use: assignments of matrices and texts, and the arithmetic with
//! which some convert their units, as in `mpc.bus(:, [PD QD]) = mpc.bus(:, [PD QD]) / 1e3`.
//! Anything else is refused, since to skip it could change the flows.

use std::collections::BTreeMap;

use cosym_core::source::span_of;
use cosym_core::{Error, Result, Source, limits};
use serde::{Deserialize, Serialize};

/// A plant's numbers are finite, so this stands for `Inf`.
pub const INFINITY: f64 = f64::MAX;
const LINE_ENDS: [char; 2] = ['\r', '\n'];

type Matrix = Vec<Vec<f64>>;
type Arithmetic = fn(f64, f64) -> f64;

/// Each operator has its precedence.
const OPERATORS: [(&str, u8, Arithmetic); 5] = [
    ("+", 1, |a, b| a + b),
    ("-", 1, |a, b| a - b),
    ("*", 2, |a, b| a * b),
    ("/", 2, |a, b| a / b),
    ("^", 3, f64::powf),
];
const SIGN_PRECEDENCE: u8 = 2;

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    Numbers(Matrix),
    Text(String),
    Cells(Vec<Vec<Value>>),
}

pub struct Variable {
    pub value: Value,
    /// Where the value starts in the text, and then where each of its rows does.
    pub offsets: Vec<usize>,
}

/// Runs a file, and gives the fields of the case that it makes. `constants` names numbers.
pub fn run(source: &Source, constants: &[(&str, f64)]) -> Result<BTreeMap<String, Variable>> {
    let text = source.text();
    let (variables, prefix) = (BTreeMap::new(), "mpc.".to_owned());
    let mut file =
        File { source, text: &text, rest: &text, constants, variables, prefix, depth: 0 };
    while file.skip_to_next() {
        file.statement()?;
    }
    let field = |(name, it): (&str, _)| Some((name.strip_prefix(&file.prefix)?.to_owned(), it));
    Ok(file.variables.into_iter().filter_map(field).collect())
}

struct File<'a> {
    source: &'a Source,
    text: &'a str,
    /// What has not been read yet.
    rest: &'a str,
    constants: &'a [(&'a str, f64)],
    variables: BTreeMap<&'a str, Variable>,
    /// What the names of the case's fields start with.
    prefix: String,
    depth: usize,
}

impl<'a> File<'a> {
    fn offset(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    fn error(&self, message: impl AsRef<str>) -> Error {
        self.source.error(self.offset()..self.offset() + 1, message)
    }

    fn take_while(&mut self, goes_on: impl Fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) =
            self.rest.split_at(self.rest.find(|c| !goes_on(c)).unwrap_or(self.rest.len()));
        taken
    }

    fn take_line(&mut self) -> &'a str {
        self.take_while(|c| !LINE_ENDS.contains(&c))
    }

    /// Skips spaces, comments, and the end of a line that goes on after `...`.
    fn skip_spaces(&mut self) {
        loop {
            self.take_while(|c| c == ' ' || c == '\t');
            if self.rest.starts_with("...") {
                self.take_line();
                self.take_while(|c| LINE_ENDS.contains(&c));
            } else if self.rest.starts_with(['%', '#']) {
                let mut open_blocks = usize::from(self.take_line().trim() == "%{");
                while open_blocks > 0 && !self.take_while(char::is_whitespace).is_empty() {
                    match self.take_line().trim() {
                        "%{" => open_blocks += 1,
                        "%}" => open_blocks -= 1,
                        _ => {}
                    }
                }
            } else {
                return;
            }
        }
    }

    fn eat(&mut self, token: &str) -> bool {
        self.skip_spaces();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.error(format!("expected `{token}`"))) }
    }

    /// Whether a statement or a row ends here.
    fn eat_end(&mut self) -> bool {
        [";", "\r", "\n"].iter().any(|end| self.eat(end))
    }

    /// Skips to the next statement or row, if the file has one.
    fn skip_to_next(&mut self) -> bool {
        while self.eat_end() {}
        !self.rest.is_empty()
    }

    fn name(&mut self) -> &'a str {
        self.skip_spaces();
        self.take_while(|c| c.is_ascii_alphanumeric() || c == '_' || c == '.')
    }

    fn statement(&mut self) -> Result<()> {
        let name = self.name();
        match name {
            // Version 1 of the format returns its tables one by one, as `[baseMVA, bus, ...]`.
            "function" => {
                self.eat("[");
                let result = self.name();
                self.prefix =
                    if result == "baseMVA" { String::new() } else { format!("{result}.") };
                self.take_line();
            }
            "end" | "return" => self.rest = "",
            // These two define the names of the columns, which are known from the start.
            "define_constants" => {}
            "" if self.eat("[") => {
                while self.eat(",") || !self.name().is_empty() {}
                ["]", "=", "idx_"].iter().try_for_each(|token| self.expect(token))?;
                self.name();
            }
            _ if self.eat("=") => {
                self.skip_spaces();
                let mut offsets = vec![self.offset()];
                let value = self.value(&mut offsets)?;
                self.variables.insert(name, Variable { value, offsets });
            }
            _ if self.variables.contains_key(name) && self.eat("(") => self.assign_part(name)?,
            _ => {
                let advice = "expected an assignment; for a case with other code, load it in \
                    MATPOWER and write it with `savecase`";
                return Err(self.source.error(span_of(self.text, name), advice));
            }
        }
        let has_ended = self.eat_end() || self.eat(",") || self.rest.is_empty();
        if has_ended { Ok(()) } else { Err(self.error("expected the end of the statement")) }
    }

    /// Reads `rows, columns) = value`.
    fn assign_part(&mut self, name: &'a str) -> Result<()> {
        let [rows, columns] = self.indices(name)?;
        self.expect("=")?;
        let new = self.expression(0, false)?;
        let is_scalar = new.concat().len() == 1;
        if !is_scalar && (new.len() != rows.len() || new.iter().any(|it| it.len() != columns.len()))
        {
            return Err(self.error("the two sides differ in size"));
        }
        if let Some(Variable { value: Value::Numbers(matrix), .. }) = self.variables.get_mut(name) {
            for (i, &row) in rows.iter().enumerate() {
                for (j, &column) in columns.iter().enumerate() {
                    matrix[row][column] = if is_scalar { new[0][0] } else { new[i][j] };
                }
            }
        }
        Ok(())
    }

    fn value(&mut self, offsets: &mut Vec<usize>) -> Result<Value> {
        if self.eat("{") {
            let cell = |file: &mut Self| match file.quoted()? {
                Some(text) => Ok(Value::Text(text)),
                None => Ok(Value::Numbers(file.expression(0, true)?)),
            };
            Ok(Value::Cells(self.rows("}", offsets, cell)?))
        } else if self.eat("[") {
            Ok(Value::Numbers(self.rows("]", offsets, |file| file.scalar(0, true))?))
        } else if let Some(text) = self.quoted()? {
            Ok(Value::Text(text))
        } else {
            Ok(Value::Numbers(self.expression(0, false)?))
        }
    }

    /// A text, if one starts here. A quote within it is written twice.
    fn quoted(&mut self) -> Result<Option<String>> {
        let Some(quote) = ["'", "\""].into_iter().find(|quote| self.eat(quote)) else {
            return Ok(None);
        };
        let mut pieces = Vec::new();
        loop {
            pieces.push(self.take_while(|c| !quote.contains(c) && !LINE_ENDS.contains(&c)));
            self.expect(quote)?;
            let Some(rest) = self.rest.strip_prefix(quote) else { break };
            self.rest = rest;
        }
        Ok(Some(pieces.join(quote)))
    }

    /// Reads rows of items up to the bracket `close`.
    fn rows<T>(
        &mut self,
        close: &str,
        offsets: &mut Vec<usize>,
        item: impl Fn(&mut Self) -> Result<T>,
    ) -> Result<Vec<Vec<T>>> {
        let (opening, mut rows) = (self.offset() - 1, Vec::<Vec<T>>::new());
        while self.skip_to_next() {
            if self.eat(close) {
                return Ok(rows);
            }
            let (start, mut row) = (self.offset(), Vec::new());
            while !(self.eat_end() || self.rest.starts_with(close) || self.rest.is_empty()) {
                row.push(item(self)?);
                self.eat(",");
            }
            if let Some(width) = rows.first().map(Vec::len).filter(|&width| width != row.len()) {
                let message =
                    format!("this row has {} values, but the first has {width}", row.len());
                return Err(self.source.error(start..usize::MAX, message));
            }
            offsets.push(start);
            rows.push(row);
        }
        Err(self.source.error(opening..opening + 1, format!("the file ends before its `{close}`")))
    }

    fn scalar(&mut self, precedence: u8, is_in_row: bool) -> Result<f64> {
        match self.expression(precedence, is_in_row)?.concat()[..] {
            [number] => Ok(number),
            _ => Err(self.error("expected a single number before this")),
        }
    }

    /// Reads operands and the operators above `precedence`. Within a row `1 -2` is two numbers.
    fn expression(&mut self, precedence: u8, is_in_row: bool) -> Result<Matrix> {
        self.depth += 1;
        if self.depth > limits::NESTING.get() {
            return Err(self.error("this is nested too deeply"));
        }
        let mut matrix = self.operand(is_in_row)?;
        loop {
            self.skip_spaces();
            let is_sign = self.text[..self.offset()].ends_with(char::is_whitespace)
                && self
                    .rest
                    .strip_prefix(['+', '-'])
                    .is_some_and(|it| !it.starts_with([' ', '\t']));
            if is_in_row && is_sign {
                break;
            }
            let next =
                OPERATORS.iter().find(|&&(symbol, own, _)| own > precedence && self.eat(symbol));
            let Some(&(_, own, apply)) = next else { break };
            let right = self.scalar(own, is_in_row)?;
            matrix = self.map(matrix, |left| apply(left, right))?;
        }
        self.depth -= 1;
        Ok(matrix)
    }

    fn map(&self, mut matrix: Matrix, apply: impl Fn(f64) -> f64) -> Result<Matrix> {
        matrix.iter_mut().flatten().for_each(|number| *number = apply(*number));
        let is_finite = matrix.iter().flatten().all(|number| number.is_finite());
        if is_finite { Ok(matrix) } else { Err(self.error("this gives no finite number")) }
    }

    fn operand(&mut self, is_in_row: bool) -> Result<Matrix> {
        for (symbol, sign) in [("-", -1.0), ("+", 1.0)] {
            if self.eat(symbol) {
                let unsigned = self.expression(SIGN_PRECEDENCE, is_in_row)?;
                return self.map(unsigned, |number| sign * number);
            }
        }
        if self.eat("[") {
            return self.rows("]", &mut Vec::new(), |file| file.scalar(0, true));
        }
        if self.eat("(") {
            let inner = self.expression(0, false)?;
            return self.expect(")").map(|()| inner);
        }
        let (start, mut word) = (self.offset(), self.name());
        let is_number = word.starts_with(|c: char| c.is_ascii_digit() || c == '.');
        if is_number && word.ends_with(['e', 'E']) && (self.eat("-") || self.eat("+")) {
            self.name();
            word = &self.text[start..self.offset()];
        }
        let function = match word {
            "sqrt" => f64::sqrt,
            "sin" => f64::sin,
            "acos" => f64::acos,
            _ => return self.look_up(word),
        };
        self.expect("(")?;
        let argument = self.expression(0, false)?;
        self.expect(")")?;
        self.map(argument, function)
    }

    /// The value of a number, a constant, a variable or a part of one.
    fn look_up(&mut self, word: &'a str) -> Result<Matrix> {
        if !self.variables.contains_key(word) {
            let constant = || self.constants.iter().find(|it| it.0 == word).map(|it| it.1);
            let number = word.parse().ok().filter(|it: &f64| !it.is_nan()).or_else(constant);
            let unknown = || self.source.error(span_of(self.text, word), "expected a number");
            return Ok(vec![vec![number.ok_or_else(unknown)?.min(INFINITY)]]);
        }
        if !self.eat("(") {
            return self.matrix(word).cloned();
        }
        let ([rows, columns], matrix) = (self.indices(word)?, self.matrix(word)?);
        let pick = |&row: &usize| columns.iter().map(|&column| matrix[row][column]).collect();
        Ok(rows.iter().map(pick).collect())
    }

    fn matrix(&self, name: &str) -> Result<&Matrix> {
        match &self.variables[name].value {
            Value::Numbers(matrix) => Ok(matrix),
            _ => Err(self.error(format!("`{name}` holds no numbers"))),
        }
    }

    /// Reads `rows, columns)` of the variable `name`, and gives them counted from 0.
    fn indices(&mut self, name: &str) -> Result<[Vec<usize>; 2]> {
        let matrix = self.matrix(name)?;
        let (height, width) = (matrix.len(), matrix.first().map_or(0, Vec::len));
        let mut read = |size: usize, what: &str, close: &str| {
            let all = || (1..=size).map(|index| index as f64).collect();
            let picked = if self.eat(":") { all() } else { self.expression(0, false)?.concat() };
            let exists = |index: &f64| index.fract() == 0.0 && (1.0..=size as f64).contains(index);
            if picked.len() > size || !picked.iter().all(exists) {
                return Err(self.error(format!("`{name}` has the {what} 1 to {size}")));
            }
            self.expect(close).map(|()| picked.iter().map(|&index| index as usize - 1).collect())
        };
        Ok([read(height, "rows", ",")?, read(width, "columns", ")")?])
    }
}

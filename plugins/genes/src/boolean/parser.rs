//! Reads a formula into a diagram. Programs nest formulas thousands deep, so this does not recurse.

use super::{FALSE, MOST_VARIABLES, Rule, TRUE};

/// The rest of the text from where a formula goes wrong, and the cause.
pub(crate) type Mistake<'a> = (&'a str, &'static str);

/// BoolNet's functions, each with whether it ends in a bound, and whether it holds when some of so many
/// operands are on.
type Function = (&'static str, bool, fn(usize, usize, usize) -> bool);
const FUNCTIONS: [Function; 6] = [
    ("all", false, |on, count, _| on == count),
    ("any", false, |on, _, _| on > 0),
    ("maj", false, |on, count, _| 2 * on > count),
    ("sumgt", true, |on, _, bound| on > bound),
    ("sumlt", true, |on, _, bound| on < bound),
    ("sumis", true, |on, _, bound| on == bound),
];

/// What has been read since a `(`, or since the start.
struct Group {
    is_negated: bool,
    function: Option<Function>,
    /// The function's earlier operands.
    operands: Vec<u32>,
    /// The disjunction of the earlier terms, and the conjunction that is being read.
    any: u32,
    all: u32,
}

impl Group {
    fn new(is_negated: bool, function: Option<Function>) -> Group {
        Group { is_negated, function, operands: Vec::new(), any: FALSE, all: TRUE }
    }
}

pub(crate) fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || "_.-:/'".contains(character)
}

struct Parser<'a, 'r> {
    rule: &'r mut Rule,
    rest: &'a str,
    group: Group,
    outer: Vec<Group>,
}

/// The diagram of the whole of `text`, among the nodes of `rule`.
pub(super) fn parse<'a>(text: &'a str, rule: &mut Rule) -> Result<u32, Mistake<'a>> {
    let mut parser = Parser { rule, rest: text, group: Group::new(false, None), outer: Vec::new() };
    loop {
        let mut operand = Some(parser.atom()?);
        while let Some(value) = operand {
            operand = match parser.join(value)? {
                None => None,
                Some(whole) if !parser.outer.is_empty() => parser.close(whole)?,
                Some(whole) if parser.rest.trim_start().is_empty() => return Ok(whole),
                Some(_) => return Err(parser.mistake("expected `&`, `|` or the end of the line")),
            };
        }
    }
}

impl<'a> Parser<'a, '_> {
    fn mistake(&self, cause: &'static str) -> Mistake<'a> {
        (self.rest.trim_start(), cause)
    }

    fn skip(&mut self, symbol: char) -> bool {
        let after = self.rest.trim_start().strip_prefix(symbol);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    fn negated(&mut self, value: u32, is_negated: bool) -> u32 {
        if is_negated { self.rule.choose([value, FALSE, TRUE]) } else { value }
    }

    /// Opens groups up to the next name or constant, and gives that.
    fn atom(&mut self) -> Result<u32, Mistake<'a>> {
        loop {
            let mut is_negated = false;
            while self.skip('!') {
                is_negated = !is_negated;
            }
            let (rest, name) = (self.rest.trim_start(), self.name());
            if self.skip('(') {
                let function = FUNCTIONS.into_iter().find(|it| it.0.eq_ignore_ascii_case(name));
                if function.is_none() && !name.is_empty() {
                    return Err((name, "the functions are all, any, maj, sumgt, sumlt and sumis"));
                }
                self.outer
                    .push(std::mem::replace(&mut self.group, Group::new(is_negated, function)));
                continue;
            }
            let value = match &*name.to_lowercase() {
                "" => return Err((rest, "expected a name, `!` or `(`")),
                "0" | "false" => FALSE,
                "1" | "true" => TRUE,
                _ => {
                    let variable = self.rule.variables.intern(name);
                    self.rule.node([variable, FALSE, TRUE])
                }
            };
            if self.rule.variables.len() > MOST_VARIABLES {
                return Err((rest, "a formula may have 1,000 regulators"));
            }
            return Ok(self.negated(value, is_negated));
        }
    }

    fn name(&mut self) -> &'a str {
        let rest = self.rest.trim_start();
        let name;
        (name, self.rest) = rest.split_at(rest.find(|c| !is_in_name(c)).unwrap_or(rest.len()));
        name
    }

    /// Adds an operand to the group. If no operator follows, it gives the value of all that was joined.
    fn join(&mut self, operand: u32) -> Result<Option<u32>, Mistake<'a>> {
        self.group.all = self.rule.choose([operand, self.group.all, FALSE]);
        let operator = ['&', '|'].into_iter().find(|&symbol| self.skip(symbol));
        if operator != Some('&') {
            let term = std::mem::replace(&mut self.group.all, TRUE);
            self.group.any = self.rule.choose([term, TRUE, self.group.any]);
        }
        if self.rule.is_overworked() {
            return Err(self.mistake("this formula is too intricate to simulate"));
        }
        let Some(symbol) = operator else {
            return Ok(Some(std::mem::replace(&mut self.group.any, FALSE)));
        };
        self.skip(symbol);
        Ok(None)
    }

    /// Ends the group and gives its value, unless a further operand of its function follows.
    fn close(&mut self, mut value: u32) -> Result<Option<u32>, Mistake<'a>> {
        if let Some((_, has_bound, holds)) = self.group.function {
            self.group.operands.push(value);
            let has_comma = self.skip(',');
            let bound = if has_comma && has_bound { self.last_number() } else { None };
            let count = self.group.operands.len();
            if count > MOST_VARIABLES {
                return Err(self.mistake("a function may have 1,000 operands"));
            } else if has_comma && bound.is_none() {
                return Ok(None);
            } else if has_bound && bound.is_none() {
                return Err(
                    self.mistake("expected a comma and a whole number, as in `sumgt(A, B, 1)`")
                );
            }
            value =
                self.rule.count(&self.group.operands, |on| holds(on, count, bound.unwrap_or(0)));
        }
        if !self.skip(')') {
            let is_call = self.group.function.is_some();
            return Err(self.mistake(if is_call { "expected `,` or `)`" } else { "expected `)`" }));
        }
        let value = self.negated(value, self.group.is_negated);
        self.group = self.outer.pop().expect("only an inner group is closed");
        Ok(Some(value))
    }

    /// Takes a whole number, if that is all that stands before the next `)`.
    fn last_number(&mut self) -> Option<usize> {
        let rest = self.rest.trim_start();
        let (digits, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        let number = digits.parse().ok().filter(|_| after.trim_start().starts_with(')'))?;
        self.rest = after;
        Some(number)
    }
}

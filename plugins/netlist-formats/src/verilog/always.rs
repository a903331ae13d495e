//! Reads `always` blocks of assignments and `if`s, and finds the flip-flops and latches in them.

use anyhow::Result;
use cosym_cells::Register;
use cosym_core::limits::NESTING;
use cosym_core::system::Start;
use foldhash::HashMap;

use super::parser::Parser;
use super::tokens::Token;
use crate::gate::{Gate, Operator};
use crate::module::{Item, Literal};

/// What a block does to one bit.
enum Update<'a> {
    Hold,
    Take(Literal<'a>),
    /// A condition, what happens if it is 1, and what if not. Only the second can be `Hold`.
    If(Literal<'a>, Box<[Update<'a>; 2]>),
}

impl<'a> Update<'a> {
    fn when(condition: Literal<'a>, then: Update<'a>, otherwise: Update<'a>) -> Update<'a> {
        match then {
            Update::Hold => Update::If(condition.inverted_if(true), Box::new([otherwise, then])),
            _ => Update::If(condition, Box::new([then, otherwise])),
        }
    }

    fn can_hold(&self) -> bool {
        match self {
            Update::If(_, branches) => branches.iter().any(Update::can_hold),
            other => matches!(other, Update::Hold),
        }
    }

    /// If it is `if (condition) q <= constant; else ..`: takes that off, and gives the two.
    fn take_reset(&mut self) -> Option<(Literal<'a>, bool)> {
        let Update::If(condition, branches) = self else { return None };
        let [Update::Take(value), rest @ (Update::Take(_) | Update::If(..))] = &mut **branches
        else {
            return None;
        };
        let reset = (condition.clone(), value.value()?);
        *self = std::mem::replace(rest, Update::Hold);
        Some(reset)
    }

    /// If it is `if (condition) ..` with no `else`: takes that off, and gives the condition.
    fn take_enable(&mut self) -> Option<Literal<'a>> {
        let Update::If(condition, branches) = self else { return None };
        let [then, Update::Hold] = &mut **branches else { return None };
        let enable = condition.clone();
        *self = std::mem::replace(then, Update::Hold);
        Some(enable)
    }

    /// If it starts by testing the net of `active`: takes that off, and gives what happens while
    /// `active` is 1.
    fn take_branch(&mut self, active: &Literal<'a>) -> Option<Update<'a>> {
        let Update::If(condition, branches) = self else { return None };
        (condition.net == active.net).then_some(())?;
        let [mut on, mut off] = std::mem::replace(&mut **branches, [Update::Hold, Update::Hold]);
        if condition.is_inverted != active.is_inverted {
            (on, off) = (off, on);
        }
        *self = off;
        Some(on)
    }
}

/// The bits that a statement assigns to, in order.
type Updates<'a> = Vec<(Literal<'a>, Update<'a>)>;

/// The pins of a register, by their letters. An inverted control acts at 0.
#[derive(Default)]
struct Pins<'a> {
    nets: Vec<(char, Literal<'a>)>,
    reset_value: Option<bool>,
}

impl<'a> Pins<'a> {
    fn add(&mut self, letter: char, net: Literal<'a>) {
        self.nets.push((letter, net));
    }

    fn add_reset(&mut self, (net, value): (Literal<'a>, bool)) {
        self.add('R', net);
        self.reset_value = Some(value);
    }
}

impl<'a> Parser<'a> {
    pub fn always(&mut self) -> Result<()> {
        let first = self.tokens.take();
        let edges = match first.text {
            "always" | "always_ff" => self.sensitivities(first)?,
            _ => Vec::new(),
        };
        let (updates, _) = self.statement(0)?;
        for (target, update) in updates {
            match edges.is_empty() {
                true => self.latch(target, update),
                false => self.flip_flop(target, update, edges.clone(), first)?,
            }
        }
        Ok(())
    }

    /// The edges after the `@`, a falling one as an inverted net. A list of levels has none.
    fn sensitivities(&mut self, first: Token<'a>) -> Result<Vec<Literal<'a>>> {
        let refusal = |parser: &Self| {
            parser
                .tokens
                .behavioural(first, "an `always` block without `@*` or edges of single nets")
        };
        if !self.tokens.accept("@") {
            return Err(refusal(self));
        }
        if self.tokens.accept("*") {
            return Ok(Vec::new());
        }
        self.tokens.expect("(")?;
        if !matches!(self.tokens.next.plain(), "posedge" | "negedge") {
            return self.tokens.skip_through(")").map(|()| Vec::new());
        }
        let mut edges = Vec::new();
        while edges.is_empty() || self.tokens.accept(",") || self.tokens.accept("or") {
            let edge = self.tokens.take().plain();
            match &self.selection()?[..] {
                [net] if matches!(edge, "posedge" | "negedge") => {
                    edges.push(net.clone().inverted_if(edge == "negedge"))
                }
                _ => return Err(refusal(self)),
            }
        }
        self.tokens.expect(")").map(|()| edges)
    }

    /// Also gives the `=` of a blocking assignment in it, if it has one.
    fn statement(&mut self, depth: usize) -> Result<(Updates<'a>, Option<Token<'a>>)> {
        let at = self.tokens.next;
        if depth > NESTING.get() {
            return Err(self.tokens.error(at, NESTING.refusal("how deep this is nested")));
        }
        if self.tokens.accept("begin") {
            return self.sequence(depth);
        }
        if self.tokens.accept("if") {
            self.tokens.expect("(")?;
            let condition = self.expression(1)?;
            let condition = self.truth(condition, at);
            self.tokens.expect(")")?;
            let (then, blocking) = self.statement(depth + 1)?;
            let (otherwise, also_blocking) = match self.tokens.accept("else") {
                true => self.statement(depth + 1)?,
                false => Default::default(),
            };
            return Ok((branched(&condition, then, otherwise), blocking.or(also_blocking)));
        }
        self.refuse_behaviour("always")?;
        let targets = self.targets()?;
        let operator = self.tokens.next;
        let bits = self.value(targets.len())?;
        self.tokens.expect(";")?;
        let updates =
            targets.into_iter().zip(self.literals(bits, at).into_iter().map(Update::Take));
        Ok((updates.collect(), (operator.plain() == "=").then_some(operator)))
    }

    /// The statements up to an `end`. A later one overrides an earlier.
    fn sequence(&mut self, depth: usize) -> Result<(Updates<'a>, Option<Token<'a>>)> {
        let (mut all, mut places, mut blocking) =
            (Updates::new(), HashMap::<String, usize>::default(), None);
        while !self.tokens.accept("end") {
            // What follows a blocking assignment would see its new value.
            if let Some(operator) = blocking {
                return Err(self.tokens.behavioural(operator, "a blocking assignment"));
            }
            let updates;
            (updates, blocking) = self.statement(depth + 1)?;
            for (target, update) in updates {
                let place = *places.entry(target.name().to_owned()).or_insert(all.len());
                match all.get_mut(place) {
                    Some((_, earlier)) => {
                        let before =
                            self.value_of(std::mem::replace(earlier, Update::Hold), &target);
                        *earlier = Update::Take(self.value_of(update, &before));
                    }
                    None => all.push((target, update)),
                }
            }
        }
        Ok((all, blocking))
    }

    /// What a bit becomes, if holding makes it `held`.
    fn value_of(&mut self, update: Update<'a>, held: &Literal<'a>) -> Literal<'a> {
        match update {
            Update::Hold => held.clone(),
            Update::Take(value) => value,
            Update::If(condition, branches) => {
                let [then, otherwise] = branches.map(|branch| self.value_of(branch, held));
                self.chosen(&condition, then, otherwise)
            }
        }
    }

    /// Whether an update assigns anything.
    fn is_assigned(&mut self, update: &Update<'a>, offset: usize) -> Literal<'a> {
        let Update::If(condition, branches) = update else {
            return Literal::constant(!update.can_hold(), offset);
        };
        let [then, otherwise] = branches.each_ref().map(|branch| self.is_assigned(branch, offset));
        self.chosen(condition, then, otherwise)
    }

    fn chosen(
        &mut self,
        condition: &Literal<'a>,
        then: Literal<'a>,
        otherwise: Literal<'a>,
    ) -> Literal<'a> {
        let bit = self.choice(condition, then, otherwise);
        self.module.helper(bit.gate, bit.inputs, condition.offset)
    }

    fn latch(&mut self, target: Literal<'a>, mut update: Update<'a>) {
        let zero = Literal::constant(false, target.offset);
        if !update.can_hold() {
            let value = self.value_of(update, &zero);
            return self.module.add_gate(Gate::BUFFER, target, vec![value]);
        }
        let mut pins = Pins::default();
        let resets: Vec<_> = std::iter::from_fn(|| update.take_reset()).take(2).collect();
        let family = if self.add_resets(resets, &mut pins) { "DLATCHSR" } else { "DLATCH" };
        let is_simple = matches!(&update, Update::If(_, branches) if !branches[0].can_hold());
        let enable = is_simple.then(|| update.take_enable()).flatten();
        pins.add('E', enable.unwrap_or_else(|| self.is_assigned(&update, target.offset)));
        pins.add('D', self.value_of(update, &zero));
        self.add_register(family, target, pins);
    }

    /// Adds up to two asynchronous resets, of which the first wins. Says whether they are a set and a
    /// reset.
    fn add_resets(&mut self, mut resets: Vec<(Literal<'a>, bool)>, pins: &mut Pins<'a>) -> bool {
        match (resets.pop(), resets.pop()) {
            (Some(only), None) => pins.add_reset(only),
            (Some((second, value)), Some((first, first_value))) => {
                let offset = first.offset;
                if value == first_value {
                    let either =
                        self.module.helper(Operator::Or.gate(false), vec![first, second], offset);
                    pins.add_reset((either, value));
                    return false;
                }
                // In Yosys's cell the reset wins.
                let (reset, set) = match first_value {
                    true => {
                        let unless_set = vec![second, first.clone().inverted_if(true)];
                        (self.module.helper(Operator::And.gate(false), unless_set, offset), first)
                    }
                    false => (first, second),
                };
                pins.add('R', reset);
                pins.add('S', set);
                return true;
            }
            (None, _) => {}
        }
        false
    }

    fn flip_flop(
        &mut self,
        target: Literal<'a>,
        mut update: Update<'a>,
        mut edges: Vec<Literal<'a>>,
        first: Token<'a>,
    ) -> Result<()> {
        let refusal = |parser: &Self| {
            let what =
                "a block of several edges that does not start with `if (reset) q <= constant;`";
            parser.tokens.behavioural(first, what)
        };
        let (mut overrides, mut guards) = (Vec::new(), Vec::new());
        while edges.len() > 1 {
            let taken = edges
                .iter()
                .enumerate()
                .find_map(|(at, edge)| Some((at, update.take_branch(edge)?)));
            match taken.map(|(at, branch)| (edges.remove(at), branch)) {
                Some((edge, Update::Take(value))) if guards.is_empty() => {
                    overrides.push((edge, value))
                }
                Some((edge, Update::Hold)) => guards.push(edge),
                _ => return Err(refusal(self)),
            }
        }
        for guard in guards {
            update = Update::when(guard, Update::Hold, update);
        }
        let mut pins = Pins::default();
        pins.add('C', edges.remove(0));
        let resets: Option<Vec<_>> =
            overrides.iter().map(|(edge, it)| Some((edge.clone(), it.value()?))).collect();
        let mut family = match (resets, &overrides[..]) {
            (_, []) => {
                update.take_reset().map(|reset| pins.add_reset(reset)).map_or("DFF", |()| "SDFF")
            }
            (Some(resets), [_] | [_, _]) => {
                if self.add_resets(resets, &mut pins) {
                    "DFFSR"
                } else {
                    "DFF"
                }
            }
            (None, [(load, value)]) => {
                pins.add('L', load.clone());
                pins.add('A', value.clone());
                "ALDFF"
            }
            _ => return Err(refusal(self)),
        };
        let enable = update.take_enable().map(|enable| pins.add('E', enable)).map_or("", |()| "E");
        if overrides.is_empty()
            && family == "DFF"
            && let Some(reset) = update.take_reset()
        {
            pins.add_reset(reset);
            family = "SDFFC";
        }
        pins.add('D', self.value_of(update, &target));
        self.add_register(&format!("{family}{enable}"), target, pins);
        Ok(())
    }

    fn add_register(
        &mut self,
        family: &str,
        target: Literal<'a>,
        Pins { mut nets, reset_value }: Pins<'a>,
    ) {
        let controls = nets.iter_mut().filter(|(letter, _)| !matches!(letter, 'D' | 'A'));
        let levels = controls.map(|(letter, net)| (*letter, !std::mem::take(&mut net.is_inverted)));
        let settings: Vec<_> = levels.chain(reset_value.map(|value| ('V', value))).collect();
        let register = Register::new(family, &settings).expect("Yosys has each of these families");
        let inputs = register.inputs().filter_map(|letter| nets.iter().find(|it| it.0 == letter));
        self.module.add(
            Item::Register(register, Start::Unknown),
            target,
            inputs.map(|it| it.1.clone()),
        );
    }
}

/// What `if (condition) then; else otherwise;` does.
fn branched<'a>(condition: &Literal<'a>, then: Updates<'a>, otherwise: Updates<'a>) -> Updates<'a> {
    let places: HashMap<String, usize> =
        otherwise.iter().zip(0..).map(|(it, at)| (it.0.name().to_owned(), at)).collect();
    let mut otherwise: Vec<_> = otherwise.into_iter().map(Some).collect();
    let mut all = Updates::new();
    for (target, update) in then {
        let other = places.get(target.name()).and_then(|&place| otherwise[place].take());
        all.push((
            target,
            Update::when(condition.clone(), update, other.map_or(Update::Hold, |it| it.1)),
        ));
    }
    let rest = otherwise.into_iter().flatten();
    all.extend(
        rest.map(|(target, it)| (target, Update::when(condition.clone(), Update::Hold, it))),
    );
    all
}

//! Reads continuous assignments, and the starts of flip-flops.

use anyhow::Result;
use cosym_cells::WIDEST_VECTOR;
use cosym_core::system::Start;

use super::expression::Bit;
use super::parser::Parser;
use crate::module::{Item, Literal, Net};

impl<'a> Parser<'a> {
    /// What is driven: a selection, or several in braces.
    pub fn targets(&mut self) -> Result<Vec<Literal<'a>>> {
        if !self.tokens.accept("{") {
            return self.selection();
        }
        let mut parts = Vec::new();
        self.list("}", |parser| parser.selection().map(|part| parts.push(part)))?;
        Ok(parts.into_iter().rev().flatten().collect())
    }

    /// Takes the `=` or `<=`, and reads what follows. Only a number is widened or cut to fit.
    pub fn value(&mut self, width: usize) -> Result<Vec<Bit<'a>>> {
        let at = self.tokens.next;
        if !self.tokens.accept("<=") {
            self.tokens.expect("=")?;
        }
        self.delay();
        let mut bits = self.expression(0)?;
        if bits.iter().all(Bit::is_digit) {
            bits.resize_with(width, || Literal::constant(false, at.offset).into());
        }
        if !matches!(self.tokens.next.plain(), "," | ";" | ")") {
            return Err(self.tokens.unexpected("`;`"));
        }
        self.same_width(width, bits.len(), at).map(|()| bits)
    }

    pub fn assign(&mut self, targets: Vec<Literal<'a>>) -> Result<()> {
        for (bit, target) in self.value(targets.len())?.into_iter().zip(targets) {
            if bit.is_digit() && bit.inputs[0].net == Net::Floating {
                let never = Literal::constant(false, target.offset);
                self.module.add(Item::ThreeState, target, [never.clone(), never]);
            } else if let Some(driver) = self.three_state_buffer(&bit) {
                self.module.literals[driver] = target;
            } else {
                self.module.add_gate(bit.gate, target, bit.inputs);
            }
        }
        Ok(())
    }

    /// If `bit` is the output of a three-state buffer: the place of that among the module's literals.
    /// The buffer then drives the target itself, as others may too.
    fn three_state_buffer(&self, bit: &Bit<'a>) -> Option<usize> {
        let [Literal { net: helper @ Net::Helper(_), is_inverted: false, .. }] = &bit.inputs[..]
        else {
            return None;
        };
        let latest = self.module.items.iter().rev().take_while(|it| it.0 == Item::ThreeState);
        let mut outputs = latest.map(|it| it.1.start).take(WIDEST_VECTOR);
        outputs.find(|&at| self.module.literals[at].net == *helper).filter(|_| !bit.gate.inverts)
    }

    /// Takes an `=` and what follows, which is what the flip-flops `targets` hold at first.
    pub fn set_starts(&mut self, targets: Vec<Literal<'a>>) -> Result<()> {
        let at = self.tokens.next;
        let bits = self.value(targets.len())?;
        for (target, literal) in targets.iter().zip(self.literals(bits, at)) {
            let value = literal.value();
            let value =
                value.ok_or_else(|| self.tokens.behavioural(at, "a start that is no constant"))?;
            self.module
                .starts
                .insert(target.name().to_owned(), if value { Start::One } else { Start::Zero });
        }
        Ok(())
    }

    /// One assignment of a start, or several between `begin` and `end`.
    pub fn initial(&mut self) -> Result<()> {
        self.tokens.take();
        let is_long = self.tokens.accept("begin");
        while !(is_long && self.tokens.accept("end")) {
            self.refuse_behaviour("initial")?;
            let targets = self.targets()?;
            self.set_starts(targets)?;
            self.tokens.expect(";")?;
            if !is_long {
                break;
            }
        }
        Ok(())
    }

    /// Refuses what comes next in a `block`, unless it can be an assignment.
    pub fn refuse_behaviour(&self, block: &str) -> Result<()> {
        let next = self.tokens.next;
        match next.plain() {
            word if word.starts_with('$')
                || ["if", "case", "casez", "casex", "for", "while", "begin", "#"]
                    .contains(&word) =>
            {
                Err(self.tokens.behavioural(next, &format!("`{word}` in an `{block}` block")))
            }
            _ => Ok(()),
        }
    }
}

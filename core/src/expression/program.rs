//! A compiled expression, and its evaluation.

use super::Type;

/// A value whose [`Type`] is known from elsewhere, so that evaluation never checks one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Word(u64);

impl Word {
    /// The value of a [`Type::Bool`].
    #[inline]
    pub fn as_bool(self) -> bool {
        self.0 != 0
    }

    /// The value of a [`Type::Int`], or the number that the scope gave a [`Type::Text`].
    #[inline]
    pub fn as_int(self) -> i64 {
        self.0 as i64
    }

    /// The value of a [`Type::Float`].
    #[inline]
    pub fn as_float(self) -> f64 {
        f64::from_bits(self.0)
    }
}

impl From<bool> for Word {
    #[inline]
    fn from(value: bool) -> Word {
        Word(value.into())
    }
}

impl From<i64> for Word {
    #[inline]
    fn from(value: i64) -> Word {
        Word(value as u64)
    }
}

impl From<f64> for Word {
    #[inline]
    fn from(value: f64) -> Word {
        Word(value.to_bits())
    }
}

/// Why integer arithmetic has no answer. Floats have NaN instead, which the caller must check for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ArithmeticError {
    /// The result needs more than 64 bits.
    #[error("an integer is too large")]
    Overflow,
    /// `x % 0`.
    #[error("the remainder of a division by zero")]
    RemainderByZero,
    /// An integer to a negative power, where an integer is needed.
    #[error("a negative power is no integer; write the base as a float, such as 2.0")]
    NegativePower,
    /// `floor` or `ceil` of something that no integer is near.
    #[error("NaN or a huge number cannot be rounded to an integer")]
    NotRoundable,
    /// A function of the scope has no value for its arguments.
    #[error("an index or an argument is out of range")]
    OutOfRange,
}

/// An operation on one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each is the operation of that name")]
pub enum Unary {
    Not,
    ToFloat,
    NegateInt,
    NegateFloat,
    AbsInt,
    AbsFloat,
    Exp,
    Ln,
    Sqrt,
    Floor,
    Ceil,
    Sin,
    Cos,
}

/// An operation on two integers or on two floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each is the operation of that name")]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    Min,
    Max,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
}

/// The tree of a program's operations, for compiling it further.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "each is the operation of that name")]
pub enum Code {
    Constant(Word),
    Slot(u32),
    Unary(Unary, Box<Code>),
    Ints(Binary, Box<[Code; 2]>),
    Floats(Binary, Box<[Code; 2]>),
    If(Box<[Code; 3]>),
    Call(u32, Box<[Code]>),
}

/// The most arguments that a function of a scope is given.
pub const MOST_ARGUMENTS: usize = 4;

type Evaluated = Result<Word, ArithmeticError>;

/// A type-checked expression whose variables are numbered slots.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    /// What it does.
    pub code: Code,
    pub(super) result: Type,
}

impl Program {
    /// The type of its value.
    pub fn result_type(&self) -> Type {
        self.result
    }

    /// Its value, where `slot` gives the value of each variable.
    #[inline]
    pub fn eval(&self, slot: &impl Fn(u32) -> Word) -> Evaluated {
        self.eval_with(slot, &no_function)
    }

    /// The same, where `call` gives the value of each function of the scope.
    #[inline]
    pub fn eval_with(
        &self,
        slot: &impl Fn(u32) -> Word,
        call: &impl Fn(u32, &[Word]) -> Evaluated,
    ) -> Evaluated {
        self.code.eval(slot, call)
    }

    /// Its value, if it reads no slot.
    pub fn constant(&self) -> Option<Word> {
        if let Code::Constant(value) = self.code { Some(value) } else { None }
    }

    /// The same program with the slots that are `known` filled in, and all that follows from them.
    pub fn specialised(&self, known: &impl Fn(u32) -> Option<Word>) -> Program {
        Program { code: self.code.specialised(known), result: self.result }
    }
}

fn no_function(_: u32, _: &[Word]) -> Evaluated {
    Err(ArithmeticError::OutOfRange)
}

impl Code {
    /// Leaves are the commonest code, so they cost no call.
    #[inline(always)]
    fn eval(
        &self,
        slot: &impl Fn(u32) -> Word,
        call: &impl Fn(u32, &[Word]) -> Evaluated,
    ) -> Evaluated {
        match self {
            Code::Constant(value) => Ok(*value),
            Code::Slot(number) => Ok(slot(*number)),
            _ => self.eval_operation(slot, call),
        }
    }

    fn eval_operation(
        &self,
        slot: &impl Fn(u32) -> Word,
        call: &impl Fn(u32, &[Word]) -> Evaluated,
    ) -> Evaluated {
        match self {
            Code::Constant(_) | Code::Slot(_) => self.eval(slot, call),
            Code::Unary(operation, inner) => operation.apply(inner.eval(slot, call)?),
            Code::Ints(operation, pair) => {
                let (a, b) = (pair[0].eval(slot, call)?, pair[1].eval(slot, call)?);
                operation.on_ints(a.as_int(), b.as_int())
            }
            Code::Floats(operation, pair) => {
                let (a, b) = (pair[0].eval(slot, call)?, pair[1].eval(slot, call)?);
                Ok(operation.on_floats(a.as_float(), b.as_float()))
            }
            Code::If(parts) => {
                parts[if parts[0].eval(slot, call)?.as_bool() { 1 } else { 2 }].eval(slot, call)
            }
            Code::Call(number, arguments) => {
                let mut values = [Word::default(); MOST_ARGUMENTS];
                for (value, argument) in values.iter_mut().zip(arguments) {
                    *value = argument.eval(slot, call)?;
                }
                call(*number, &values[..arguments.len()])
            }
        }
    }

    pub(super) fn specialised(&self, known: &impl Fn(u32) -> Option<Word>) -> Code {
        let fill = |code: &Code| code.specialised(known);
        let fill_both = |pair: &[Code; 2]| Box::new(pair.each_ref().map(fill));
        let code = match self {
            Code::Constant(value) => Code::Constant(*value),
            Code::Slot(number) => known(*number).map_or(Code::Slot(*number), Code::Constant),
            Code::Unary(operation, inner) => Code::Unary(*operation, fill(inner).into()),
            Code::Ints(operation, pair) => Code::Ints(*operation, fill_both(pair)),
            Code::Floats(operation, pair) => Code::Floats(*operation, fill_both(pair)),
            Code::Call(number, all) => Code::Call(*number, all.iter().map(fill).collect()),
            Code::If(parts) => match fill(&parts[0]) {
                Code::Constant(holds) => fill(&parts[if holds.as_bool() { 1 } else { 2 }]),
                condition => Code::If([condition, fill(&parts[1]), fill(&parts[2])].into()),
            },
        };
        let operands = match &code {
            Code::Unary(_, inner) => std::slice::from_ref(&**inner),
            Code::Ints(_, pair) | Code::Floats(_, pair) => &pair[..],
            _ => return code,
        };
        if !operands.iter().all(|operand| matches!(operand, Code::Constant(_))) {
            return code;
        }
        // An operation that fails stays, to fail only if evaluation reaches it.
        code.eval(&|_| Word::default(), &no_function).map_or(code, Code::Constant)
    }
}

impl Unary {
    #[inline]
    fn apply(self, x: Word) -> Result<Word, ArithmeticError> {
        let rounded = |whole: f64| {
            let fits = whole.abs() < i64::MAX as f64;
            if fits { Ok(Word::from(whole as i64)) } else { Err(ArithmeticError::NotRoundable) }
        };
        Ok(match self {
            Unary::Not => (!x.as_bool()).into(),
            Unary::ToFloat => (x.as_int() as f64).into(),
            Unary::NegateInt => x.as_int().checked_neg().ok_or(ArithmeticError::Overflow)?.into(),
            Unary::AbsInt => x.as_int().checked_abs().ok_or(ArithmeticError::Overflow)?.into(),
            Unary::Floor | Unary::Ceil => rounded(self.on_real(x.as_float()))?,
            _ => self.on_real(x.as_float()).into(),
        })
    }

    /// The operation where every value is a float, and truth is 1.
    #[inline(always)]
    pub fn on_real(self, x: f64) -> f64 {
        match self {
            Unary::Not => (x == 0.0).into(),
            Unary::ToFloat => x,
            Unary::NegateInt | Unary::NegateFloat => -x,
            Unary::AbsInt | Unary::AbsFloat => x.abs(),
            Unary::Exp => x.exp(),
            Unary::Ln => x.ln(),
            Unary::Sqrt => x.sqrt(),
            Unary::Floor => x.floor(),
            Unary::Ceil => x.ceil(),
            Unary::Sin => x.sin(),
            Unary::Cos => x.cos(),
        }
    }
}

impl Binary {
    #[inline]
    fn on_ints(self, a: i64, b: i64) -> Result<Word, ArithmeticError> {
        let exact = match self {
            Binary::Add => a.checked_add(b),
            Binary::Subtract => a.checked_sub(b),
            Binary::Multiply => a.checked_mul(b),
            Binary::Divide => unreachable!("`/` is always compiled for floats"),
            Binary::Remainder if b == 0 => return Err(ArithmeticError::RemainderByZero),
            Binary::Remainder => a.checked_rem_euclid(b),
            Binary::Power if b < 0 => return Err(ArithmeticError::NegativePower),
            Binary::Power => b.try_into().ok().and_then(|exponent| a.checked_pow(exponent)),
            Binary::Min => Some(a.min(b)),
            Binary::Max => Some(a.max(b)),
            Binary::Equal => Some((a == b).into()),
            Binary::NotEqual => Some((a != b).into()),
            Binary::Less => Some((a < b).into()),
            Binary::LessOrEqual => Some((a <= b).into()),
        };
        exact.map(Word::from).ok_or(ArithmeticError::Overflow)
    }

    #[inline]
    fn on_floats(self, a: f64, b: f64) -> Word {
        let value = self.on_reals(a, b);
        let compares =
            matches!(self, Self::Equal | Self::NotEqual | Self::Less | Self::LessOrEqual);
        if compares { (value != 0.0).into() } else { value.into() }
    }

    /// The operation where every value is a float, and truth is 1.
    #[inline(always)]
    pub fn on_reals(self, a: f64, b: f64) -> f64 {
        match self {
            Binary::Add => a + b,
            Binary::Subtract => a - b,
            Binary::Multiply => a * b,
            Binary::Divide => a / b,
            Binary::Remainder => a.rem_euclid(b),
            Binary::Power => a.powf(b),
            // `f64::min` and `max` would hide a NaN from the caller.
            Binary::Min if a < b || a.is_nan() => a,
            Binary::Max if a > b || a.is_nan() => a,
            Binary::Min | Binary::Max => b,
            Binary::Equal => (a == b).into(),
            Binary::NotEqual => (a != b).into(),
            Binary::Less => (a < b).into(),
            Binary::LessOrEqual => (a <= b).into(),
        }
    }
}

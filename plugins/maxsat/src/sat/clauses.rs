//! The solver's clauses, in one array, and the two literals that watch each.

use std::cmp::Reverse;
use std::ops::Not;

use crate::formula::Literal;

/// Before its literals a clause has their number, and its [`Usage`].
const HEADER: usize = 2;

/// A learnt clause of at most this glue is spared by two reductions after each use, and others by one.
const LOW_GLUE: u32 = 6;

/// A learnt clause of at most this many literals is never dropped.
const LONGEST_KEPT: usize = 3;

/// Twice a variable's index from 0, plus 1 if it is negated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lit(u32);

impl Lit {
    pub fn new(literal: Literal) -> Lit {
        Lit(2 * (literal.unsigned_abs() - 1) + u32::from(literal < 0))
    }

    pub fn literal(self) -> Literal {
        let variable = self.variable() as Literal + 1;
        if self.0 & 1 == 0 { variable } else { -variable }
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub fn variable(self) -> usize {
        self.index() / 2
    }

    /// Whichever of `a` and `b` is not `one`.
    #[inline]
    pub fn other(a: Lit, b: Lit, one: Lit) -> Lit {
        Lit(a.0 ^ b.0 ^ one.0)
    }
}

impl Not for Lit {
    type Output = Lit;

    #[inline]
    fn not(self) -> Lit {
        Lit(self.0 ^ 1)
    }
}

/// Where a clause starts.
#[derive(Clone, Copy, PartialEq)]
pub struct ClauseRef(u32);

impl ClauseRef {
    /// The reason of a decision or an assumption.
    pub const NONE: ClauseRef = ClauseRef(u32::MAX);
}

#[derive(Clone, Copy)]
pub struct Watch {
    /// Another literal of the clause. While it is true, the clause need not be read.
    pub blocker: Lit,
    /// Twice the clause's start, plus 1 if it has two literals.
    tagged: u32,
}

impl Watch {
    #[inline]
    pub fn long(blocker: Lit, clause: ClauseRef) -> Watch {
        Watch { blocker, tagged: 2 * clause.0 }
    }

    #[inline]
    pub fn clause(self) -> ClauseRef {
        ClauseRef(self.tagged / 2)
    }

    #[inline]
    pub fn is_binary(self) -> bool {
        self.tagged & 1 == 1
    }
}

/// What decides how long a clause is kept.
#[derive(Clone, Copy)]
struct Usage {
    /// The number of decision levels in it when it was learnt; 0 if it is given.
    glue: u32,
    /// The reductions that will spare it.
    lives: u32,
}

impl Usage {
    fn packed(self) -> Lit {
        Lit(4 * self.glue + self.lives)
    }

    fn unpacked(word: Lit) -> Usage {
        Usage { glue: word.0 / 4, lives: word.0 % 4 }
    }
}

#[derive(Clone, Default)]
pub struct Clauses {
    words: Vec<Lit>,
    /// For each literal, the clauses to visit when it becomes false.
    pub watches: Vec<Vec<Watch>>,
}

impl Clauses {
    pub fn add_variable(&mut self) {
        self.watches.extend([Vec::new(), Vec::new()]);
    }

    /// Adds a clause of two or more literals, of which it watches the first two. A learnt one has a `glue`.
    pub fn add(&mut self, literals: &[Lit], glue: Option<u32>) -> ClauseRef {
        self.push(literals, Usage { glue: glue.unwrap_or(0), lives: 0 })
    }

    fn push(&mut self, literals: &[Lit], usage: Usage) -> ClauseRef {
        let clause = ClauseRef(self.words.len() as u32);
        self.words.extend([Lit(literals.len() as u32), usage.packed()]);
        self.words.extend_from_slice(literals);
        let tagged = 2 * clause.0 + u32::from(literals.len() == 2);
        self.watches[literals[0].index()].push(Watch { blocker: literals[1], tagged });
        self.watches[literals[1].index()].push(Watch { blocker: literals[0], tagged });
        clause
    }

    #[inline]
    pub fn literals(&self, ClauseRef(start): ClauseRef) -> &[Lit] {
        &self.words[start as usize + HEADER..][..self.words[start as usize].index()]
    }

    #[inline]
    pub fn literals_mut(&mut self, ClauseRef(start): ClauseRef) -> &mut [Lit] {
        let length = self.words[start as usize].index();
        &mut self.words[start as usize + HEADER..][..length]
    }

    fn usage(&self, ClauseRef(start): ClauseRef) -> Usage {
        Usage::unpacked(self.words[start as usize + 1])
    }

    /// Notes that the clause has had a part in a conflict.
    #[inline]
    pub fn mark_used(&mut self, clause: ClauseRef) {
        let glue = self.usage(clause).glue;
        let lives = if glue <= LOW_GLUE { 2 } else { 1 };
        self.words[clause.0 as usize + 1] = Usage { glue, lives }.packed();
    }

    fn all(&self) -> impl Iterator<Item = ClauseRef> {
        let exists = |start: &usize| *start < self.words.len();
        let next =
            move |&start: &usize| Some(start + HEADER + self.words[start].index()).filter(exists);
        std::iter::successors(Some(0).filter(exists), next).map(|start| ClauseRef(start as u32))
    }

    /// Removes every clause, and gives each with its glue if it is learnt.
    pub fn take_all(&mut self) -> Vec<(Vec<Lit>, Option<u32>)> {
        let glue = |clause| Some(self.usage(clause).glue).filter(|&glue| glue > 0);
        let all = self.all().map(|clause| (self.literals(clause).to_vec(), glue(clause))).collect();
        self.words.clear();
        self.watches.iter_mut().for_each(Vec::clear);
        all
    }

    /// Drops most of the learnt clauses that have not been used of late, and all that `values` settle.
    /// These must be the values that hold for good, fully propagated.
    pub fn reduce(&mut self, values: &[i8]) {
        let is_idle = |&clause: &ClauseRef| {
            let Usage { glue, lives } = self.usage(clause);
            glue > 0 && lives == 0 && self.literals(clause).len() > LONGEST_KEPT
        };
        let mut idle: Vec<ClauseRef> = self.all().filter(is_idle).collect();
        idle.sort_by_key(|&clause| Reverse((self.usage(clause).glue, self.literals(clause).len())));
        idle.truncate(idle.len() * 3 / 4);
        idle.sort_unstable_by_key(|clause| clause.0);

        self.watches.iter_mut().for_each(Vec::clear);
        let old = Clauses { words: std::mem::take(&mut self.words), watches: Vec::new() };
        let (mut dropped, mut open) = (idle.into_iter().peekable(), Vec::new());
        for clause in old.all().filter(|clause| dropped.next_if_eq(clause).is_none()) {
            let (literals, usage) = (old.literals(clause), old.usage(clause));
            if literals.iter().all(|lit| values[lit.index()] <= 0) {
                open.clear();
                open.extend(literals.iter().filter(|lit| values[lit.index()] == 0));
                self.push(&open, Usage { lives: usage.lives.saturating_sub(1), ..usage });
            }
        }
    }
}

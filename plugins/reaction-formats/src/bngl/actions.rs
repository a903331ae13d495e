//! Actions: how long a model is simulated, and what is changed on the way.

use cosym_core::expression::Expr;
use cosym_core::source::Span;

use super::syntax::Complex;
use crate::draft::Draft;
use crate::scanner::{Checked, Scanner, fault, is_in_word, unsupported};

/// They only write files, or choose how BioNetGen goes about its own work.
const WITHOUT_EFFECT: [&str; 5] =
    ["visualize", "version", "setModelName", "saveConcentrations", "saveParameters"];

const NETWORK_LIMITS: [&str; 3] = ["max_iter", "max_agg", "max_stoich"];

/// Its arguments are left unread, as most are for BioNetGen's solvers.
pub struct Action<'a> {
    name: &'a str,
    /// With their keys, if they have them. Quotes are taken off.
    arguments: Vec<(&'a str, Scanner<'a>)>,
    span: Span,
}

pub enum Change<'a> {
    Parameter(&'a str),
    Amount { species: Complex<'a>, is_added: bool },
}

/// A change after so much time has been simulated.
pub struct Step<'a> {
    pub time: f64,
    pub change: Change<'a>,
    pub value: Expr,
    pub span: Span,
}

#[derive(Default)]
pub struct Protocol<'a> {
    pub steps: Vec<Step<'a>>,
    /// An action by which BioNetGen's clock is not the time since the start.
    pub resets_clock: Option<Span>,
}

impl<'a> Scanner<'a> {
    pub(super) fn action(&mut self) -> Checked<Action<'a>> {
        let (start, name) = (self.start(), self.name("`begin` or an action")?);
        let span = self.since(start);
        self.expect("(")?;
        let arguments = match self.eat("{") {
            true => {
                let options = self.list("}", Scanner::option)?;
                self.expect(")")?;
                options
            }
            false => self.list(")", |it| Ok(("", it.argument()?)))?,
        };
        self.eat(";");
        self.expect_end().map(|()| Action { name, arguments, span })
    }

    fn option(&mut self) -> Checked<(&'a str, Scanner<'a>)> {
        let key =
            self.take(|it| is_in_word(it) || it == '"' || it == '\'').trim_matches(['"', '\'']);
        self.expect("=>")?;
        Ok((key, self.argument()?))
    }

    fn argument(&mut self) -> Checked<Scanner<'a>> {
        let (start, mut depth) = (self.start(), 0_usize);
        for quote in ['"', '\''] {
            if self.quoted(quote)?.is_some() {
                return Ok(self.within(start + 1..self.at - 1));
            }
        }
        let is_end = |character| {
            let is_end = depth == 0 && ",)]}".contains(character);
            depth += usize::from("([{".contains(character));
            depth = depth.saturating_sub(usize::from(")]}".contains(character)));
            is_end
        };
        self.at += self.adjacent().find(is_end).unwrap_or(self.adjacent().len());
        Ok(self.within(self.since(start)))
    }
}

impl<'a> Action<'a> {
    fn option(&self, key: &str) -> Option<Scanner<'a>> {
        self.arguments.iter().find(|(own, _)| *own == key).map(|(_, value)| value.clone())
    }

    fn text(&self, place: usize) -> &'a str {
        self.arguments.get(place).map_or("", |(_, value)| value.adjacent())
    }

    fn number(&self, key: &str, draft: &Draft) -> Checked<Option<f64>> {
        let Some(mut text) = self.option(key) else { return Ok(None) };
        let list = match text.eat("[") {
            true => text.list("]", Scanner::formula)?,
            false => vec![text.formula()?],
        };
        text.expect_end()?;
        match list.last().and_then(|last| draft.value(last)).filter(|it| it.is_finite()) {
            None => fault(&self.span, format!("`{key}` must be a number")),
            value => Ok(value),
        }
    }

    fn step(&self, time: f64) -> Checked<Step<'a>> {
        let [(_, target), (_, value)] = &self.arguments[..] else {
            return fault(&self.span, format!("`{}` takes two arguments", self.name));
        };
        let (mut target, mut text) = (target.clone(), value.clone());
        let change = match self.name {
            "setParameter" => Change::Parameter(target.name("a parameter")?),
            name => {
                Change::Amount { species: target.complex()?, is_added: name == "addConcentration" }
            }
        };
        let value = text.formula()?;
        target.expect_end().and(text.expect_end())?;
        Ok(Step { time, change, value, span: self.span.clone() })
    }

    /// The times at which a simulation starts and ends, if the last one ended at `clock`.
    fn interval(&self, clock: f64, draft: &mut Draft) -> Checked<[f64; 2]> {
        if let Some(key) =
            ["stop_if", "max_sim_steps", "argfile"].iter().find(|it| self.option(it).is_some())
        {
            return unsupported(&self.span, format!("the option `{key}`"));
        }
        let method = self.option("method").map(|it| it.adjacent());
        if self.name == "simulate_ode" || matches!(method, Some("ode" | "cvode")) {
            let note = "this asks for differential equations; the model is run at random, with its amounts as numbers of molecules";
            draft.note(&self.span, note);
        }
        let continues = self.number("continue", draft)?.is_some_and(|it| it != 0.0);
        let start = self.number("t_start", draft)?.unwrap_or(if continues { clock } else { 0.0 });
        match self.number("t_end", draft)?.or(self.number("sample_times", draft)?) {
            Some(end) if end >= start => Ok([start, end]),
            _ => fault(&self.span, "this needs a `t_end`, which is not before its start"),
        }
    }
}

impl<'a> Protocol<'a> {
    /// Follows the actions up to where they start anew. The simulations in them make one run, whose
    /// length becomes the time of `draft`.
    pub fn of(actions: &[Action<'a>], draft: &mut Draft) -> Checked<Protocol<'a>> {
        let (mut protocol, mut clock) = (Protocol::default(), 0.0);
        for (at, action) in actions.iter().enumerate() {
            let (name, span, elapsed) = (action.name, &action.span, draft.time.unwrap_or(0.0));
            match name {
                "simulate" | "simulate_ode" | "simulate_ssa" | "simulate_nf" | "simulate_pla" => {
                    let [start, end] = action.interval(clock, draft)?;
                    if start != elapsed {
                        protocol.resets_clock = Some(span.clone());
                        draft.note(
                            span,
                            format!("in the results, this simulation starts at time {elapsed}"),
                        );
                    }
                    (clock, draft.time) = (end, Some(elapsed + (end - start)));
                }
                "setParameter" | "setConcentration" | "addConcentration" => {
                    protocol.steps.push(action.step(elapsed)?);
                }
                "resetConcentrations" | "resetParameters" if draft.time.is_none() => {
                    if !protocol.steps.is_empty() {
                        return unsupported(
                            span,
                            format!("`{name}` between changes and the first simulation"),
                        );
                    }
                }
                "resetConcentrations" | "resetParameters" | "quit" => {
                    if name != "quit"
                        && actions[at..].iter().any(|it| it.name.starts_with("simulate"))
                    {
                        draft.note(
                            span,
                            "the actions from here on are another experiment, which is not run",
                        );
                    }
                    break;
                }
                "parameter_scan" | "bifurcate" => {
                    draft.note(span, format!("`{name}` and the actions after it are not run; --sweep scans a parameter"));
                    if draft.time.is_none() {
                        draft.time = action.number("t_end", draft)?;
                    }
                    break;
                }
                "generate_network" => {
                    if let Some(limit) =
                        NETWORK_LIMITS.iter().find(|it| action.option(it).is_some())
                    {
                        draft.note(
                            span,
                            format!(
                                "no network is listed, so `{limit}` does not limit the species"
                            ),
                        );
                    }
                }
                "setOption" if action.text(0) == "SpeciesLabel" || action.text(1) == "CountAll" => {
                }
                "setOption" => {
                    return unsupported(span, format!("the option `{}`", action.text(0)));
                }
                "substanceUnits" if action.text(0) == "Number" => {}
                _ if name.starts_with("write") || WITHOUT_EFFECT.contains(&name) => {}
                _ => return unsupported(span, format!("the action `{name}`")),
            }
        }
        // What is changed after the last simulation is not seen in it.
        protocol
            .steps
            .retain(|step| draft.time.is_none_or(|end| step.time < end || step.time == 0.0));
        Ok(protocol)
    }
}

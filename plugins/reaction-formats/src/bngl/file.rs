//! The blocks of a BNGL file.

use cosym_core::expression::Expr;
use cosym_core::source::{Span, span_of};
use itertools::Itertools;

use super::actions::Action;
use super::syntax::{Complex, Quantified, Rule};
use crate::scanner::{Checked, Scanner, blanked, fault, unsupported};
use crate::sites::Mention;

/// A parameter, or a function.
pub struct Definition<'a> {
    pub name: &'a str,
    pub arguments: Vec<&'a str>,
    pub body: Expr,
    pub span: Span,
}

pub struct Observable<'a> {
    pub name: &'a str,
    pub counts_species: bool,
    pub patterns: Vec<Quantified<'a>>,
    pub span: Span,
}

#[derive(Default)]
pub struct File<'a> {
    pub parameters: Vec<Definition<'a>>,
    pub functions: Vec<Definition<'a>>,
    pub types: Vec<Mention<'a>>,
    pub seeds: Vec<(Complex<'a>, Expr)>,
    pub observables: Vec<Observable<'a>>,
    pub rules: Vec<Rule<'a>>,
    pub actions: Vec<Action<'a>>,
    rule_lines: usize,
}

/// The text without its comments, and with lines joined that end in a backslash.
pub fn without_comments(text: &str) -> String {
    let (mut spans, mut follows_comment) = (Vec::new(), false);
    let lines = text.split_inclusive('\n');
    for line in
        lines.flat_map(|it| it.split_inclusive(move |end| end == '\r' && !it.ends_with("\r\n")))
    {
        let (span, content) = (span_of(text, line), line.trim_end_matches(['\r', '\n']));
        // An action over several lines is often put out of use by one `#`.
        let is_rest_of_comment = follows_comment && line.contains("=>") && !line.contains('(');
        let code =
            if is_rest_of_comment { "" } else { content.split('#').next().unwrap_or_default() };
        spans.push(match code.trim_end().strip_suffix('\\') {
            Some(before) => span.start + before.len()..span.end,
            None => span.start + code.len()..span.start + content.len(),
        });
        follows_comment = code.trim().is_empty() && content.trim_end().ends_with('\\');
    }
    blanked(text, spans)
}

/// The name of the block that a line begins or ends, as `keyword` says.
fn block_name(line: &Scanner, keyword: &str) -> Option<String> {
    let mut words = line.adjacent().split_whitespace();
    (words.next() == Some(keyword)).then(|| words.join(" ").replace('_', " "))
}

impl<'a> File<'a> {
    pub fn parse(text: &'a str) -> Checked<File<'a>> {
        let (mut file, mut block) = (File::default(), None::<(String, Span)>);
        for mut line in Scanner::lines(text) {
            let span = span_of(text, line.adjacent());
            match (&block, block_name(&line, "begin"), block_name(&line, "end")) {
                (None, Some(name), _) | (None, _, Some(name)) if name == "model" => {}
                (None, Some(name), _) => block = Some((name, span)),
                (Some((open, _)), _, Some(name)) if name == *open => block = None,
                (Some((open, _)), Some(_), _) | (Some((open, _)), _, Some(_)) => {
                    return fault(&span, format!("expected `end {open}`"));
                }
                (None, _, Some(_)) => return fault(&span, "this block has no `begin`"),
                // BioNetGen passes over a ruled line, such as BioNetFit's models have above their title.
                (None, ..) if line.adjacent().trim().chars().all(|it| "=-*".contains(it)) => {}
                (None, ..) => file.actions.push(line.action()?),
                (Some((name, begin)), ..) => {
                    file.read_line(name, begin, &mut line)?;
                    line.expect_end()?;
                }
            }
        }
        match block {
            Some((name, begin)) => fault(&begin, format!("this block has no `end {name}`")),
            None if file.seeds.is_empty() && file.rules.is_empty() => {
                fault(&(0..0), "a BNGL model needs `seed species` or `reaction rules`")
            }
            None => Ok(file),
        }
    }

    fn read_line(&mut self, block: &str, begin: &Span, line: &mut Scanner<'a>) -> Checked {
        if block != "reaction rules" {
            line.line_label();
        }
        match block {
            "parameters" => self.parameters.push(line.definition(false)?),
            "functions" => {
                // NFsim's users declare `reactant_1()` with no formula.
                let is_count = line.rest().starts_with("reactant_") && line.rest().ends_with("()");
                if is_count {
                    _ = line.take(|_| true)
                } else {
                    self.functions.push(line.definition(true)?)
                }
            }
            "molecule types" | "molecules" => {
                let complex = line.complex()?;
                let (Ok(molecule), "") = (complex.molecules.into_iter().exactly_one(), line.rest())
                else {
                    return unsupported(
                        &complex.span,
                        "anything but one molecule here, such as `population`",
                    );
                };
                self.types.push(molecule);
            }
            "seed species" | "species" => {
                let complex = line.complex()?;
                line.eat("=");
                self.seeds.push((complex, line.formula()?));
            }
            "observables" => self.observables.push(line.observable()?),
            "reaction rules" => {
                self.rule_lines += 1;
                self.rules.extend(line.rules(self.rule_lines)?);
            }
            "actions" => self.actions.push(line.action()?),
            // Only `Arrhenius` rates read them, and those are refused.
            "energy patterns" => _ = line.take(|_| true),
            _ => return unsupported(begin, format!("the block `{block}`")),
        }
        Ok(())
    }
}

impl<'a> Scanner<'a> {
    fn definition(&mut self, is_function: bool) -> Checked<Definition<'a>> {
        let (start, name) = (self.start(), self.name("a name")?);
        let span = self.since(start);
        let arguments = match is_function && self.eat_adjacent("(") {
            true => self.list(")", |it| it.name("the name of an argument"))?,
            false => Vec::new(),
        };
        self.eat("=");
        Ok(Definition { name, arguments, body: self.formula()?, span })
    }

    fn observable(&mut self) -> Checked<Observable<'a>> {
        let (mut start, mut name) = (self.start(), self.name("`Molecules` or `Species`")?);
        let counts_species = name == "Species";
        if name == "Counter" {
            return unsupported(&self.since(start), "a `Counter` observable");
        } else if counts_species || name == "Molecules" {
            (start, name) = (self.start(), self.name("the observable's name")?);
        }
        let (span, mut patterns) = (self.since(start), Vec::new());
        while patterns.is_empty() || !self.rest().is_empty() {
            patterns.push(self.quantified()?);
            self.eat(",");
        }
        Ok(Observable { name, counts_species, patterns, span })
    }
}

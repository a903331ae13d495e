use cosym_core::expression::*;

/// `n` is the integer 7, `x` the float 0.5, and `cell.state` the string "ill".
struct Example;

impl Scope for Example {
    fn variable(&mut self, name: &str, field: Option<&str>) -> Result<Binding, String> {
        match (name, field) {
            ("n", None) => Ok(Binding::Slot(0, Type::Int)),
            ("x", None) => Ok(Binding::Slot(1, Type::Float)),
            ("cell", Some("state")) => Ok(Binding::Slot(2, Type::Text)),
            _ => Err(format!("unknown name `{name}`")),
        }
    }

    fn text(&mut self, literal: &str) -> Result<Binding, String> {
        Ok(Binding::Constant((literal == "ill").into(), Type::Text))
    }
}

fn slot(number: u32) -> Word {
    [Word::from(7), Word::from(0.5), Word::from(true)][number as usize]
}

fn value(text: &str) -> String {
    let program = match parse(text).and_then(|expr| Program::infer(&expr, &mut Example)) {
        Ok(program) => program,
        Err(error) => return format!("at `{}`: {error}", &text[error.span.clone()]),
    };
    let value = program.eval(&slot);
    assert_eq!(program.specialised(&|number| Some(slot(number))).constant(), value.ok());
    match (value, program.result_type()) {
        (Err(error), _) => error.to_string(),
        (Ok(word), Type::Bool) => word.as_bool().to_string(),
        (Ok(word), Type::Float) => format!("{:?}", word.as_float()),
        (Ok(word), _) => word.as_int().to_string(),
    }
}

const VALUES: [(&str, &str); 18] = [
    ("1 + 2 * n - 3", "12"),
    ("10 - (4 - 1) - 2", "5"),
    ("n / 2", "3.5"),
    ("-n % 3", "2"),
    ("n % -3", "1"),
    ("-x % 2", "1.5"),
    ("2 ** 3 ** 2", "512"),
    ("(2 ** 3) ** 2", "64"),
    ("(-2) ** 2 + 10 ** -1", "4.1"),
    ("x * 2 ** (5 - n)", "0.125"),
    ("floor(n / 2) + ceil(x)", "4"),
    ("min(n, 3, 9) + max(x, 1) + abs(-n)", "11.0"),
    ("sqrt(16) * exp(ln(1)) + 1e-1 + 1_000", "1004.1"),
    ("if n > 7 { 1 } else if n >= 7 { 2 } else { x }", "2.0"),
    ("!(n < 7) && cell.state == \"ill\" || false", "true"),
    ("n == 7 || n % 0 == 1", "true"),
    ("n == 7.0 && x != 1", "true"),
    ("(n * 1103515245 * 1103515245 + 1) % 10", "6"),
];

#[test]
fn values_follow_the_documented_rules() {
    for (text, expected) in VALUES {
        assert_eq!(value(text), expected, "{text}");
    }
}

#[test]
fn printing_keeps_the_meaning() {
    for (text, expected) in VALUES {
        assert_eq!(value(&parse(text).unwrap().to_string()), expected, "{text}");
    }
}

#[test]
fn errors_point_at_their_cause() {
    let texts = [
        "1 +",
        "n = 7",
        "(n",
        "2x",
        "-x ** 2",
        "m + 1",
        "n && true",
        "cell.state + 1",
        "cell.state == 1",
        "if n > 1 { 1 }",
        "sqr(2)",
        "min(1)",
        "n % 0",
        "n ** 99",
        "floor(0 / 0)",
    ];
    insta::assert_snapshot!(texts.map(|text| format!("{text:16} {}", value(text))).join("\n"));
}

#[test]
fn deep_nesting_is_refused() {
    for text in ["(".repeat(100_000), "-".repeat(100_000), "1+".repeat(100_000) + "1"] {
        assert!(parse(&text).unwrap_err().message.contains("limit of 256"));
    }
}

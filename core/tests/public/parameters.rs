use cosym_core::parameters::*;

fn declared() -> [Parameter; 2] {
    [
        Parameter::integer("nodes", "how many").min(3),
        Parameter::number("p", "a probability").min(0).max(1).default(0.5),
    ]
}

#[test]
fn defaults_are_filled_in_and_numbers_get_their_type() {
    let options = Options::default().with("nodes", 1e6).checked(&declared()).unwrap();
    assert_eq!(options, Options::default().with("nodes", 1_000_000).with("p", 0.5));
}

#[test]
fn refusals_name_the_parameter_and_what_it_takes() {
    let refusal = |options: Options| options.checked(&declared()).unwrap_err().to_string();
    let nodes = |value: f64| Options::default().with("nodes", value);
    insta::assert_snapshot!(
        [
            refusal(Options::default()),
            refusal(nodes(3.5)),
            refusal(nodes(5.0).with("p", 2)),
            refusal(nodes(5.0).with("node", 2)),
            declared()[1].parse("NaN").unwrap_err().to_string(),
        ]
        .join("\n")
    );
}

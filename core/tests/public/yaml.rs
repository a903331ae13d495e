use anyhow::Result;
use cosym_core::Source;
use cosym_core::yaml::*;
use itertools::Itertools;

fn parse(text: &str) -> Result<Yaml> {
    Yaml::parse(Source::new("a.yaml", text))
}

#[test]
fn slips_of_the_hand_are_explained() {
    let texts = [
        "a: 1\nb: 2\na: 3",
        "a:\n  when: !c.lost",
        "a: { when: !c.lost && b }",
        "a: { fold: min(a, b) }",
        "a: { out: if a { b } else { c } }",
        "a: [1, 2\nb: 3",
    ];
    insta::assert_snapshot!(texts.map(|text| parse(text).unwrap_err().to_string()).join("\n\n"));
}

#[test]
fn errors_find_their_place_in_any_style_of_yaml() {
    let text = "\u{feff}é: 1 + + 2\r\nb: [0, '1 + + 2']\r\nc: >\r\n  1 +\r\n  + 2\r\n";
    let yaml = parse(text).unwrap();
    let errors = yaml
        .root()
        .entries()
        .unwrap()
        .into_iter()
        .map(|(_, node)| node.items().last().unwrap().expression().unwrap_err().to_string());
    let misspelt = yaml.root().fields(["é", "b", "cc"]).unwrap_err().to_string();
    insta::assert_snapshot!(errors.chain([misspelt]).join("\n\n"));
}

#[test]
fn a_structure_without_text_is_located_by_its_keys() {
    let yaml = Yaml::from_value("the model", serde_json::json!({ "rules": [1, "x"] }));
    let [rules] = yaml.root().fields(["rules"]).unwrap();
    let error = rules.unwrap().items()[1].number().unwrap_err();
    insta::assert_snapshot!(error, @"the model, at `rules.1`: expected a number");
}

#[test]
fn a_merge_key_brings_in_what_a_map_does_not_set_itself() {
    let text = "a: &a { x: 1, y: one }\nb: &b { <<: *a, z: 3 }\nc:\n  w: own\n  <<: [{ x: 5 }, *b]\n  z: 4";
    let yaml = parse(text).unwrap();
    assert_eq!(yaml.root().value()["c"].to_string(), r#"{"x":5,"y":"one","z":4,"w":"own"}"#);
    let [_, _, c] = yaml.root().fields(["a", "b", "c"]).unwrap();
    let [_, y, _, w] = c.unwrap().fields(["x", "y", "z", "w"]).unwrap();
    for (node, place) in [(y, "a.yaml:1:18"), (w, "a.yaml:4:6")] {
        let error = node.unwrap().number().unwrap_err().to_string();
        assert!(error.contains(place), "{error}");
    }
    assert!(parse("a: { <<: base }").unwrap_err().to_string().contains("takes a map"));
}

#[test]
fn aliases_that_multiply_are_refused() {
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9));
    let text = "a0: &a0 [x]\n".to_owned() + &(1..12).map(level).collect::<String>();
    assert!(parse(&text).unwrap_err().to_string().contains("repetition limit"));
}

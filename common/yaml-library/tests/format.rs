//! Library files in, tables or messages out.

use cosym_core::library::Response;
use cosym_core::{ComponentLibrary, Library, Source};
use cosym_yaml_library::YamlLibrary;

const TRAFFIC: &str = "\
name: traffic
signal: [free, slow, jammed]
components:
  ROAD:   { inputs: [a], output: a, faults: [] }
  MERGE:  { inputs: 2..4, fold: 'min(a + b, jammed)', then: 2 - x, weight: 0.5 }
  DIVERT: { inputs: [sign, a, b], output: 'if sign == free { a } else { b }' }
  CAMERA: { inputs: [a], table: [[1, 0, 0], [0.333, 0.333, 0.333], [0, 0.2, 0.8]], faults: [shut] }
faults:
  worse: { output: 'min(x + 1, 2)' }
  shut:  { output: jammed }
";

fn load(text: &str) -> anyhow::Result<Library> {
    YamlLibrary(Source::new("my.yaml", text)).library()
}

#[test]
fn components_and_faults_behave_as_written() {
    let library = load(TRAFFIC).unwrap();
    library.validate().unwrap();
    let [road, merge, divert, camera] = &library.components[..] else { panic!("four components") };
    for [s, a, b] in (0..27).map(|row| [row / 9, row / 3 % 3, row % 3]) {
        assert_eq!(
            divert.behaviour.respond(3, [s, a, b]),
            Response::Certain(if s == 0 { a } else { b })
        );
        assert_eq!(
            merge.behaviour.respond(3, [s, a, b]),
            Response::Certain(2 - (s + a + b).min(2))
        );
    }
    assert_eq!(camera.behaviour.respond(3, [2]), Response::Random(&[0.0, 0.2, 0.8]));
    assert_eq!([1, 2, 4, 5].map(|inputs| merge.accepts(inputs)), [false, true, true, false]);
    assert_eq!([&road.faults[..], &merge.faults, &camera.faults], [&[][..], &[0, 1], &[1]]);
    assert_eq!([&library.faults[0].output, &library.faults[1].output], [&[1, 2, 2], &[2, 2, 2]]);
}

#[test]
fn a_file_saved_on_windows_is_the_same_library() {
    assert_eq!(
        load(&format!("\u{feff}{}", TRAFFIC.replace('\n', "\r\n"))).unwrap(),
        load(TRAFFIC).unwrap()
    );
}

#[test]
fn mistakes_are_shown_where_they_are() {
    let mistakes = [
        ("min(a + b, jammed)", "a + b"),
        ("2 - x", "x / 2"),
        ("sign == free", "sing == free"),
        ("weight", "wieght"),
        ("2..4", "4..2"),
        ("[0, 0.2, 0.8]", "[0, 0.2, 0.7]"),
        ("[1, 0, 0], ", ""),
        ("[shut]", "[closed]"),
        ("[a], output: a", "1.., output: a"),
        ("  shut: ", "  worse:"),
        ("signal: [free, slow, jammed]", ""),
    ];
    let errors = mistakes
        .map(|(right, wrong)| load(&TRAFFIC.replace(right, wrong)).unwrap_err().to_string());
    insta::assert_snapshot!(errors.join("\n\n"));
}

#[test]
fn a_file_cut_anywhere_is_refused_or_sound() {
    for end in 0..TRAFFIC.len() {
        match load(&TRAFFIC[..end]) {
            Ok(library) => library.validate().unwrap(),
            Err(error) => assert!(error.to_string().contains("my.yaml"), "{error}"),
        }
    }
}

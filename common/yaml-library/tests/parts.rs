//! Libraries with typed ports, parameters and laws.

use std::sync::Arc;

use cosym_core::{Library, Options, Registry, Seed, Source, Topology};
use cosym_laws::Kernel;
use cosym_yaml_library::YamlLibrary;

const HEATING: &str = "\
name: heating
healthy: 0.9
signals: { heat: [cold, warm, hot], alarm: [quiet, ringing] }
variables: [flow]
constants: { two: 1 + 1 }
components:
  BOILER:
    inputs: []
    outputs:
      water: { table: [[0, 0.5, 0.5]] }
      bell: { signal: alarm, output: quiet }
    faults: [out]
  MIXER:
    inputs: { water: heat, stop: alarm }
    output: if stop == ringing { cold } else { water }
    faults: []
    parameters: { size: 'uniform(1, 2)', area: size ** two }
    laws: { loss: drag * flow, drag: flow / area }
faults:
  out: { outputs: { water: cold, bell: ringing } }
  furred: { parameters: { share: 0.5 }, set: { area: area * share } }
";

fn load(texts: &[&str]) -> anyhow::Result<Library> {
    let mut libraries = Registry::default().libraries;
    let file = |text: &str| YamlLibrary(Source::new("my.yaml", text));
    texts[1..].iter().try_for_each(|text| libraries.add(Arc::new(file(text))))?;
    libraries.build(&file(texts[0]))
}

#[test]
fn typed_outputs_feed_matching_inputs_and_share_their_mode() {
    let library = load(&[HEATING]).unwrap().into();
    let topology = Topology::new(3, vec![[0, 2], [1, 2]]);
    let solvers = Registry::default().solvers;
    let plant = solvers.equip(&topology, &library, None, &Options::default(), Seed(1)).unwrap();
    let network = plant.network().unwrap();
    let names: Vec<_> = network.names().iter().collect();
    assert_eq!(names, ["0_mode", "0_water", "0_bell", "1_mode", "1_water", "1_bell", "2"]);
    assert_eq!(network.variable(6).parents, [1, 5]);
    let probability = |states: [u32; 7]| 10_f64.powf(network.log10_joint(&states));
    assert!((probability([0, 2, 0, 1, 0, 1, 0]) - 0.9 * 0.5 * 0.1).abs() < 1e-12);
    assert_eq!(probability([0, 2, 0, 1, 0, 0, 2]), 0.0, "a boiler that is out must ring");
}

#[test]
fn plain_components_mix_with_parts_on_edges() {
    let text = "signal: [a, b]\ncomponents:\n  IN: { inputs: [], table: [[0.5, 0.5]] }\n  \
                ANY: { inputs: 1.., fold: 'max(a, b)' }\n  NOT: { on: edge, inputs: [x], output: 1 - x }";
    let (library, solvers) = (load(&[text]).unwrap().into(), Registry::default().solvers);
    let topology = Topology::new(3, vec![[0, 2], [1, 2]]);
    let plant = solvers.equip(&topology, &library, None, &Options::default(), Seed(1)).unwrap();
    let network = plant.network().unwrap();
    assert_eq!(network.names().iter().collect::<Vec<_>>(), ["0", "1", "0_2", "1_2", "2"]);
    assert_eq!(network.log10_joint(&[1, 1, 0, 0, 0]), 0.25_f64.log10());
}

#[test]
fn an_extension_changes_one_law_and_keeps_the_rest() {
    let extension = "extends: heating\ncomponents: { WIDE: { like: MIXER, laws: { drag: 3 } } }";
    let library = load(&[extension, HEATING]).unwrap();
    let losses = ["MIXER", "WIDE"].map(|name| {
        let part = library.catalogue.part(library.catalogue.require(name).unwrap());
        let values = part.draw(&[("size", 2.0)], &mut Seed(1).rng()).unwrap();
        let kernel = Kernel::new(part, &["flow"], &["loss"]).unwrap();
        let mut loss = [0.0];
        kernel.batch([&values[..]].into_iter()).evaluate(&[&[6.0]], &mut [&mut loss]);
        loss[0]
    });
    assert_eq!(losses, [9.0, 18.0]);
}

#[test]
fn the_bundled_laws_survive_serialising() {
    for text in [HEATING, include_str!("../../../component-libraries/fluid.yaml")] {
        let library = load(&[text]).unwrap();
        let json = serde_json::to_string(&library).unwrap();
        assert_eq!(serde_json::from_str::<Library>(&json).unwrap(), library);
    }
}

#[test]
fn mistakes_are_shown_where_they_are() {
    let mistakes = [
        ("stop: alarm", "stop: alarum"),
        ("uniform(1, 2)", "uniform(1)"),
        ("size ** two", "area ** two"),
        ("flow / area", "flow / aera"),
        ("flow / area", "loss"),
        ("flow / area", "exponential(1)"),
        ("water: cold,", "water: 3,"),
        ("faults: [out]", "faults: [furred]"),
        ("name: heating", "name: heating\nextends: heating"),
    ];
    let errors = mistakes.map(|(right, wrong)| {
        let text = HEATING.replace(right, wrong);
        load(&[&text, &text]).unwrap_err().to_string()
    });
    insta::assert_snapshot!(errors.join("\n\n"));
}

#[test]
fn a_file_with_any_piece_missing_is_no_panic() {
    let loads =
        |start: usize| load(&[&[&HEATING[..start], &HEATING[start + 7..]].concat()]).is_ok();
    assert!((0..HEATING.len() - 7).filter(|&start| loads(start)).count() < HEATING.len() / 4);
}

//! The functions for any plant, on resistor networks, whose solver has only `solve`.

use std::sync::Arc;

use cosym_core::function::ScriptValue;
use cosym_core::library::Place;
use cosym_core::solver::{Experiment, Instance, Outcome, Run, Site};
use cosym_core::{
    Libraries, Options, Plant, Plugin, PluginInfo, Registry, Result, Seed, Solver, Source,
    Topology, bail,
};
use cosym_yaml_library::YamlLibrary;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::common::{Folder, number, repository};

const LIBRARY: &str = "
name: resistors
solver: ohm
undirected: true
variables: [value]
components:
  ground: { role: ground, parameters: { injected: 0 }, faults: [] }
  terminal: { role: terminal, parameters: { injected: 0 }, faults: [] }
  resistor: { on: edge, role: resistor, parameters: { conductance: 1 }, faults: [open, drift] }
faults:
  open: { set: { conductance: 0 } }
  drift:
    weight: 0
    parameters: { factor: 'uniform(1.5, 3)' }
    set: { conductance: conductance / factor }
";

/// Measures `voltage` and `current`, by Gauss-Seidel iteration.
struct Ohm;

impl Plugin for Ohm {
    fn info(&self) -> PluginInfo {
        PluginInfo::new("ohm", "voltages and currents of resistors")
    }
}

/// The voltages, unless a node is left without a resistor.
fn voltages(plant: &Plant) -> Option<Vec<f64>> {
    let conductances = plant.column(Place::Edge, "conductance", 0.0);
    let injected = plant.column(Place::Node, "injected", 0.0);
    let mut voltages = vec![0.0; injected.len()];
    for _ in 0..300 {
        for node in 1..voltages.len() {
            let (mut total, mut inflow) = (0.0, injected[node]);
            for (&[a, b], conductance) in plant.topology.edges.iter().zip(&conductances) {
                if a as usize == node || b as usize == node {
                    total += conductance;
                    inflow += conductance * voltages[(a + b) as usize - node];
                }
            }
            voltages[node] = Some(inflow / total).filter(|_| total > 0.0)?;
        }
    }
    Some(voltages)
}

fn run(plant: &Plant, experiment: &Experiment, run: &Run) -> Result<Outcome> {
    let (mut plant, mut values) = (plant.clone(), Vec::new());
    for time in experiment.times.iter().copied().pad_using(1, |_| 0.0) {
        for change in run.changes.iter().filter(|change| change.from <= time) {
            plant.set(change.site, &change.parameter, change.value)?;
        }
        let Some(voltages) = voltages(&plant) else { return Ok(Outcome::failed("a node floats")) };
        for probe in &experiment.probes {
            for &site in &probe.sites {
                values.push(match (&*probe.quantity, site) {
                    ("voltage", Site::Node(node)) => voltages[node as usize],
                    ("current", Site::Edge(edge)) => {
                        let [from, to] = plant.topology.edges[edge as usize];
                        let drop = voltages[from as usize] - voltages[to as usize];
                        drop * plant.value(site, "conductance").unwrap()
                    }
                    (other, _) => bail!("it cannot measure `{other}` there"),
                });
            }
        }
    }
    Ok(Outcome { values, ..Outcome::default() })
}

impl Solver for Ohm {
    fn solve(&self, plant: &Plant, experiment: &Experiment, _: &Options) -> Result<Vec<Outcome>> {
        experiment.runs.iter().map(|one| run(plant, experiment, one)).collect()
    }
}

struct Bench(Arc<Registry>);

fn data(value: Value) -> ScriptValue {
    ScriptValue::Data(value)
}

impl Bench {
    fn new() -> Bench {
        let mut registry = cosym::built_in().unwrap();
        registry.solvers.add(Arc::new(Ohm)).unwrap();
        let library = YamlLibrary(Source::new("resistors.yaml", LIBRARY));
        registry.libraries.add(Arc::new(library)).unwrap();
        Bench(registry.into())
    }

    /// Resistors of these ohms between unnamed nodes. Node 0 is the ground, and 1 A enters the last.
    fn circuit(&self, nodes: usize, resistors: &[([u32; 2], f64)]) -> ScriptValue {
        let library = self.0.library("resistors").unwrap();
        let instance = |part, value| Instance {
            part: library.catalogue.require(part).unwrap(),
            values: vec![value],
        };
        let node = |node| match node {
            0 => instance("ground", 0.0),
            _ => instance("terminal", f64::from(node == nodes - 1)),
        };
        let plant = Plant {
            topology: Topology::new(nodes, resistors.iter().map(|it| it.0).collect()).into(),
            edge_names: None,
            nodes: (0..nodes).map(node).collect(),
            edges: resistors.iter().map(|it| instance("resistor", 1.0 / it.1)).collect(),
            extras: Value::Null,
            library: library.clone(),
        };
        ScriptValue::Model(plant.into())
    }

    /// 2 ohms in series with 3 and 6 in parallel.
    fn divider(&self) -> ScriptValue {
        self.circuit(3, &[([1, 0], 2.0), ([2, 1], 3.0), ([2, 1], 6.0)])
    }

    /// An unbalanced Wheatstone bridge. Several of its resistors start at one node.
    fn bridge(&self) -> ScriptValue {
        let resistors = [([3, 1], 1.0), ([3, 2], 4.0), ([1, 2], 2.0), ([1, 0], 5.0), ([2, 0], 1.0)];
        self.circuit(4, &resistors)
    }

    fn try_call(&self, name: &str, arguments: &[&ScriptValue]) -> Result<ScriptValue> {
        self.0.call(name, arguments.iter().copied().cloned().collect(), Seed(1))
    }

    /// The result goes through JSON, as it does on its way to a native plugin.
    fn call(&self, name: &str, arguments: &[&ScriptValue]) -> ScriptValue {
        serde_json::from_value(json!(self.try_call(name, arguments).unwrap())).unwrap()
    }

    fn json(&self, name: &str, arguments: &[&ScriptValue]) -> Value {
        json!(self.call(name, arguments))["data"].take()
    }

    fn error(&self, name: &str, arguments: &[&ScriptValue]) -> String {
        format!("{:#}", self.try_call(name, arguments).err().unwrap())
    }

    fn solve(&self, plant: &ScriptValue) -> Value {
        self.json("solve", &[plant, &data(json!({ "nodes": ["voltage"], "edges": ["current"] }))])
    }
}

fn assert_near(value: &Value, expected: f64) {
    assert!((number(value) - expected).abs() < 1e-9, "{value} is not {expected}");
}

#[test]
fn values_parameters_and_faults_follow_ohms_law() {
    let bench = Bench::new();
    let divider = bench.divider();
    let solved = bench.solve(&divider);
    assert_near(&solved["nodes"]["voltage"]["2"], 4.0);
    assert_near(&solved["edges"]["current"]["2_1"], 2.0 / 3.0);
    assert_near(&solved["edges"]["current"]["2_1_"], 1.0 / 3.0);

    let conductance = data(json!("conductance"));
    let changed = bench.call("with_values", &[&divider, &conductance, &data(json!({ "1_0": 2 }))]);
    assert_near(&bench.solve(&changed)["nodes"]["voltage"]["2"], 2.5);
    assert_near(&bench.json("parameter_values", &[&changed, &conductance])["1_0"], 2.0);

    for (fault, volts) in [
        (json!({ "fault": "open", "at": "2_1" }), 8.0),
        (json!({ "fault": "drift", "at": "2_1", "size": 2 }), 5.0),
    ] {
        let faulty = bench.call("with_fault", &[&divider, &data(fault)]);
        assert_near(&bench.solve(&faulty)["nodes"]["voltage"]["2"], volts);
    }
    assert_eq!(
        bench.json("sites", &[&divider])[3],
        json!({
            "name": "1_0", "on": "edges", "component": "resistor", "roles": ["resistor"],
            "parameters": { "conductance": 0.5 }, "faults": ["open", "drift"], "from": "1", "to": "0",
        })
    );
}

#[test]
fn open_resistors_are_located_in_a_steady_state_from_nodes_or_edges() {
    let bench = Bench::new();
    for (quantity, on) in [("voltage", "nodes"), ("current", "edges")] {
        let settings =
            json!({ "quantity": quantity, "on": on, "sensors": 4, "sensor_noise": 0.002 });
        let study = bench.call("study", &[&bench.bridge(), &data(settings)]);
        let scenarios = bench.call("draw_scenarios", &[&study, &data(json!(40))]);
        let recordings = bench.call("record", &[&study, &scenarios]);
        let locator = bench.call("fault_locator", &[&study]);
        let found = bench.json("locate", &[&locator, &recordings]);
        let scores = &found["scores"];
        assert_eq!([&scores["cases"], &scores["bayesian"]["exact"]], [&json!(36), &json!(1.0)]);
        // A resistor that only shares an end with the open one is no hit.
        assert!(number(&scores["chance"]["exact"]) < 0.35, "{scores}");

        let truth = &json!(scenarios)["data"][0][0];
        assert_eq!([&found["verdicts"][0]["at"], &truth["size"]], [&truth["at"], &Value::Null]);
        let model = bench.call("diagnosis_model", &[&locator, &recordings, &data(json!(1))]);
        let network: Arc<cosym_core::BayesNet> = model.convert().unwrap();
        let query = [cosym_core::bayes::Query::all_marginals(&network, vec![[3, 0]])];
        let backends = &bench.0.backends;
        let (_, answers) =
            backends.infer(None, &network, &query, &Options::default(), Seed(1)).unwrap();
        let places = &answers[0].marginals[1].probabilities;
        let best = places.iter().position_max_by(|a, b| a.total_cmp(b)).unwrap() as u32;
        let name = format!("open_{}", truth["at"].as_str().unwrap());
        assert_eq!(network.variables()[1].states[best], name);
    }
}

#[test]
fn readings_follow_a_fault_and_its_repair_and_a_failure_has_none() {
    let bench = Bench::new();
    let study = |hours: Value| {
        let settings = json!({
            "quantity": "voltage", "sensors_at": ["2"], "sensor_noise": 0, "hours": hours, "decimals": 6,
            "meters": [{ "quantity": "current", "on": "edges", "at": ["2_1_"] }],
        });
        bench.call("study", &[&bench.divider(), &data(settings)])
    };
    let readings = |recordings| json!(bench.call("readings", &[recordings]))["table"].take();
    let brief = data(json!([[{ "fault": "open", "at": "2_1", "start": 1, "end": 2 }]]));
    let recordings = bench.call("record", &[&study(json!(2)), &brief]);
    assert_eq!(
        readings(&recordings)["rows"],
        json!([
            [1, 0.0, "ok", "", 4.0, 0.333333],
            [1, 1.0, "open", "2_1", 8.0, 1.0],
            [1, 2.0, "ok", "", 4.0, 0.333333],
        ])
    );

    let steady = study(Value::Null);
    assert!(bench.error("record", &[&steady, &brief]).contains("in a steady state"));
    let both = json!([{ "fault": "open", "at": "2_1" }, { "fault": "open", "at": "2_1_" }]);
    let recordings = bench.call("record", &[&steady, &data(json!([both, []]))]);
    assert_eq!(
        readings(&recordings),
        json!({
            "columns": ["scenario", "fault", "at", "voltage_2", "current_2_1_"],
            "rows": [[2, "ok", "", 4.0, 0.333333]],
        })
    );
    assert_eq!(bench.json("consequences", &[&recordings])[0]["failure"], "a node floats");
}

#[test]
fn an_edge_is_told_from_a_node_that_has_its_name_and_its_fault() {
    let bench = Bench::new();
    let mut plant: Plant = Arc::unwrap_or_clone(bench.divider().convert().unwrap());
    plant.edge_names = Some(["a", "1", "b"].into_iter().collect());
    let catalogue = &mut Arc::make_mut(&mut plant.library).catalogue;
    let (terminal, open) = (catalogue.require("terminal"), catalogue.require_defect("open"));
    catalogue.parts[usize::from(terminal.unwrap())].defects.push(open.unwrap());
    let plant = ScriptValue::Model(plant.into());

    let fault = data(json!({ "fault": "open", "at": "edge 1" }));
    assert_near(
        &bench.solve(&bench.call("with_fault", &[&plant, &fault]))["nodes"]["voltage"]["2"],
        8.0,
    );
    let settings = data(json!({ "quantity": "voltage", "sensor_noise": 0 }));
    let drawn = bench
        .json("draw_scenarios", &[&bench.call("study", &[&plant, &settings]), &data(json!(99))]);
    let places = drawn.as_array().unwrap().iter().filter_map(|faults| faults[0]["at"].as_str());
    assert_eq!(places.unique().sorted().collect_vec(), ["1", "2", "a", "b", "edge 1"]);
}

#[test]
fn mistakes_are_refused_with_their_cause() {
    let bench = Bench::new();
    let (divider, read) = (bench.divider(), |mut settings: Value| {
        settings["quantity"] = "voltage".into();
        settings["sensor_noise"] = 0.1.into();
        vec![settings]
    });
    for (function, arguments, cause) in [
        ("solve", vec![], "does not say what it measures"),
        ("study", vec![], "needs a `quantity`"),
        ("study", vec![json!({ "quantity": "voltage" })], "needs a `sensor_noise`"),
        ("study", read(json!({ "sensors": 4 })), "more than the 3 nodes"),
        ("study", read(json!({ "sensor_role": "bus" })), "no bus to put a sensor on"),
        ("study", read(json!({ "sensors_at": ["3"] })), "node `3`"),
        ("study", read(json!({ "sensros": 1 })), "sensros"),
        ("study", read(json!({ "options": { "speed": 1 } })), "speed"),
        ("parameter_values", vec![json!("conductanse")], "`conductance`"),
        ("with_values", vec![json!("conductance"), json!({ "1": 2 })], "`terminal` parameter"),
        ("with_fault", vec![json!({ "fault": "open", "at": "1" })], "nothing called `1`"),
        ("with_fault", vec![json!({ "fault": "open", "at": "1_0", "size": 1 })], "has no size"),
    ] {
        let arguments = arguments.into_iter().map(data).collect_vec();
        let error = bench.error(function, &[&divider].into_iter().chain(&arguments).collect_vec());
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn the_script_in_the_manual_runs() {
    let page = std::fs::read_to_string(repository("docs/plants.md")).unwrap();
    let script = page.split("```rhai").nth(1).unwrap().split("```").next().unwrap();
    let more = r#"
        let town = equip(generate("mesh", #{ nodes: 30 }), "fluid", #{ options: #{ tanks: 2 } });
        #{
            tanks: sites(town).filter(|site| site.component == "tank").len(),
            drop: solve(plant).nodes.pressure.School - solve(broken).nodes.pressure.School,
        }"#;
    let result = Folder::new().write("a.rhai", format!("{script}{more}")).json("a.rhai");
    assert!(result["tanks"] == 2 && number(&result["drop"]) > 0.0, "{result}");
}

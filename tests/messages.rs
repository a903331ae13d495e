//! The JSON of the C interface. Plugins that users have built rely on each line of the snapshot, so
//! lines may be added to it, but none may change or go.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::sync::{Arc, Mutex};

use cosym::abi::messages::{self, Part};
use cosym::abi::{Channel, Extras, Question, Remote, Reply};
use cosym::bayes::gaussian::{GaussianNet, GaussianVariable};
use cosym::bayes::{Query, Refusal};
use cosym::diagnosis::Case;
use cosym::function::{Call, Caller, Functions, ObjectType, ScriptValue, Table};
use cosym::library::Behaviour;
use cosym::rewriting::{Ending, Model, Request};
use cosym::solver::{Change, Experiment, Outcome, Probe, Run, Warning};
use cosym::system::Start;
use cosym::topology::Column;
use cosym::{Document, Libraries, Options, Origin, Registry, Result, Seed, Source, bundled};
use serde_json::{Value, json};

/// Serves questions from the built-in plugins, and notes the shape of all JSON that passes.
struct Recorder {
    registry: Arc<Registry>,
    shapes: Mutex<BTreeMap<String, BTreeSet<String>>>,
}

/// The types that many messages hold are listed once, under these names. Each has this key.
const TYPES: [(&str, &str); 7] = [
    ("System", "fan_in"),
    ("Plant", "extras"),
    ("Library", "healthy"),
    ("Topology", "node_attributes"),
    ("RuleModel", "rules"),
    ("Parameter", "help"),
    ("Part", "parameters"),
];

/// What is under these keys is agreed among a field's own plugins, or named by the user.
const FREE: [&str; 9] =
    ["extras", "profile", "details", "totals", "default", "data", "contents", "constants", "study"];

/// The texts under these keys are the names of variants.
const TAGS: [&str; 9] =
    ["kind", "type", "holds", "place", "ending", "faults", "nodes[]", "measures[]", "start"];

impl Recorder {
    fn note(&self, owner: &str, path: &str, value: &Value) {
        let key = path.rsplit('.').next().unwrap();
        let has = |key: &str| {
            value.get(key).is_some() && (key != "parameters" || value.get("kind").is_some())
        };
        let known =
            TYPES.iter().find(|&&(name, key)| has(key) && (name != owner || !path.is_empty()));
        let leaf = match (value, known) {
            _ if FREE.contains(&key) => "any".to_owned(),
            (_, Some((name, _))) => {
                self.note(name, "", value);
                name.to_string()
            }
            (Value::Array(items), _) if !items.is_empty() => {
                return items.iter().for_each(|item| self.note(owner, &format!("{path}[]"), item));
            }
            (Value::Object(map), _) if !map.is_empty() => {
                return map
                    .iter()
                    .for_each(|(key, item)| self.note(owner, &format!("{path}.{key}"), item));
            }
            (Value::String(_), _) if !TAGS.contains(&key) || path.contains("trace") => {
                "text".to_owned()
            }
            (Value::Number(_), _) => "number".to_owned(),
            (Value::Bool(_), _) => "bool".to_owned(),
            (other, _) => other.to_string(),
        };
        self.shapes
            .lock()
            .unwrap()
            .entry(owner.to_owned())
            .or_default()
            .insert(format!("{path}: {leaf}"));
    }

    fn ask_host(&self, method: &str, arguments: impl serde::Serialize) -> Vec<u8> {
        let (arguments, extras) = (&json!(arguments).to_string(), Extras::default());
        self.send(Question { kind: "host", name: "", method, arguments, extras })
            .unwrap()
            .unwrap()
            .bytes
    }
}

impl Caller for Recorder {
    fn registry(&self) -> Result<Arc<Registry>> {
        Ok(self.registry.clone())
    }

    fn load(&self, path: &str) -> Result<Source> {
        bundled::load(path)
    }

    fn save(&self, _: &str, contents: &mut dyn FnMut(&mut dyn Write) -> Result<()>) -> Result<()> {
        contents(&mut std::io::sink())
    }
}

impl Channel for Recorder {
    fn send(&self, question: Question<'_>) -> Result<Option<Reply>> {
        let owner = format!("{} {}", question.kind, question.method);
        self.note(&owner, "arguments", &serde_json::from_str(question.arguments)?);
        let extras = Extras { caller: Some(self), ..question.extras };
        let reply = Question { extras, ..question }.serve(&self.registry)?.unwrap();
        match question.method {
            "generate" => self.note(&owner, "result", &json!(reply.topology)),
            "profile" | "write" | "load" => {}
            _ => self.note(&owner, "result", &serde_json::from_slice(&reply.bytes)?),
        }
        Ok(Some(reply))
    }
}

#[derive(serde::Serialize, serde::Deserialize)]
struct Token;

impl ObjectType for Token {
    const NAME: &'static str = "Token";

    fn describe(&self) -> String {
        "a token".to_owned()
    }
}

cosym::script_functions!(
    /// Its argument.
    fn same(_: &Call, value: ScriptValue) -> Result<ScriptValue> {
        Ok(value)
    }
);

const RULES: &str = "
parameters: { rate: 1.0 }
nodes: { A: { on: false } }
edges: { link: A -> A }
start: [{ times: 2, create: '(:A)-[:link]->(:A)' }]
rules:
  flip: { when: '(a:A) where !a.on', set: { a.on: true }, delay: exponential(rate) }
  drop: { when: '(a:A) where a.on', delete: a, create: '(:A)', delay: fixed(0.5) }
observe: { all: '(:A)' }
stop: { none: all == 0 }
";

const RELAYS: &str = "
signals: { wire: [off, on] }
variables: [flow]
faults: { open: { output: off } }
components: { SPLIT: { inputs: { a: wire }, outputs: { left: a, right: a } } }
";

fn discrete_messages(remote: &Registry) -> Result<()> {
    let (options, seed) = (Options::default(), Seed(1));
    let circuit = "INPUT(a)\nOUTPUT(y)\nOUTPUT(z)\ny = NOT(a)\nq = DFF1(y)\nz = AND(a, q)\n";
    let bench = &remote.formats.get("bench")?.plugin;
    let system = bench.read(&Source::new("c.bench", circuit), remote)?.system()?;
    let [all, one, weak] = [
        (*system).clone().with_all_faults(),
        (*system).clone().with_one_fault_each(seed),
        (*system).clone().with_weak_faults(),
    ];
    for system in [&all, &one, &weak] {
        bench.write(&system.clone().into(), &mut Vec::new())?;
    }
    bench.as_written(&system)?;
    let original = Document::System(system);
    let generator = remote.generators.best_for(&original)?;
    generator.twin(&generator.profile(&original, &options, seed)?.unwrap(), 1.0, &options, seed)?;
    remote.metrics.measure(&original, &["gates"])?;

    let network = original.network()?;
    remote.metrics.measure(&Document::Network(network.clone()), &["nodes"])?;
    let queries = [Query { mpe: true, ..Query::all_marginals(&network, vec![[0, 0]]) }];
    let exact = remote.backends.get("junction-tree")?;
    exact.with_options(&options, |backend, options| backend.plan(&network, options, seed))?;
    remote.backends.infer(Some("junction-tree"), &network, &queries, &options, seed)?;
    let sampler =
        remote.backends.iter().find(|backend| backend.plugin.abilities().samples).unwrap();
    sampler.plugin.sample(&network, 1, seed)?;
    let seen = cosym_logic::inject(&all, 1, 1, seed)?.observations.remove(0);
    let cases = [Case { probabilities: true, ..Case::from(seen) }];
    exact
        .with_options(&options, |backend, options| backend.diagnose(&all, &cases, options, seed))?;
    let maxsat = remote.backends.get("maxsat")?;
    maxsat.with_options(&options, |backend, options| backend.problem(&weak, &cases[0], options))?;

    let root = GaussianVariable { variance: 1.0, ..GaussianVariable::default() };
    let child = GaussianVariable { parents: vec![0], weights: vec![2.0], ..root.clone() };
    let gaussian =
        GaussianNet { names: ["x", "y"].into_iter().collect(), variables: vec![root, child] };
    let linear =
        remote.backends.iter().find(|backend| backend.plugin.abilities().gaussian).unwrap();
    linear.with_options(&options, |backend, options| {
        backend.condition(&gaussian, &[(1, 1.0)], options)
    })?;
    Ok(())
}

fn rewriting_messages(remote: &Registry) -> Result<()> {
    let (model, simulator) =
        (Model::parse(Source::new("m", RULES))?, &remote.rule_systems.get("sgts")?.plugin);
    simulator.check(&model)?;
    let probes = Some(model.clone().into());
    let request = Request {
        samples: vec![1.0],
        snapshots: vec![1.0],
        trace: 5,
        probes,
        ..Request::until(9.0)
    };
    simulator.run(&model, &request, &[Seed(1)]).map(drop)
}

fn plant_messages(remote: &Registry) -> Result<()> {
    let options = Options::default();
    let mut topology =
        remote.generators.get("mesh")?.generate(&options.clone().with("nodes", 9), Seed(1))?;
    topology
        .edge_attributes
        .insert("sign".into(), Column::labels(topology.edges.iter().map(|_| "+")));
    topology.is_undirected = true;
    let (solver, library) = (remote.solvers.get("hydraulic")?, remote.library("fluid")?);
    let plant = solver.equip(&topology, &library, None, &options, Seed(1))?;
    solver.equip(&topology, &library, Some(&plant), &options, Seed(1))?;
    let change = Change {
        site: plant.sites_of("pipe").next().unwrap(),
        parameter: "length".into(),
        value: 5.0,
        from: 0.0,
    };
    let runs = vec![Run { changes: vec![change], seed: Some(Seed(1)) }];
    let experiment =
        Experiment { times: vec![0.0], probes: vec![Probe::at_nodes("head", &plant)], runs };
    solver.solve(&plant, &experiment, &options)?;
    solver.plugin.conventions(&plant)?;
    remote.library("relays").map(drop)
}

fn function_messages(remote: &Registry, job: &dyn Caller) -> Result<()> {
    let table = ScriptValue::Table(Table { columns: vec!["a".into()], rows: vec![vec![1.into()]] });
    let object = ScriptValue::Object(cosym::function::Object::new(Arc::new(Token)));
    let model = ScriptValue::Model(cosym::Topology::new(1, Vec::new()).into());
    let map = ScriptValue::Map([("key".to_owned(), ScriptValue::default())].into());
    let (set, all) = (
        &remote.functions.get("test")?.plugin,
        ScriptValue::Array(vec![table, object, model, map]),
    );
    Call::seeded(job, Seed(1), |call| set.call("same", vec![all], call)).map(drop)
}

#[test]
fn every_message_keeps_its_shape() -> Result<()> {
    let mut registry = cosym::built_in()?;
    registry.functions.add(Arc::new(Functions::new("test", "Test", FUNCTIONS)))?;
    registry.libraries.add(Arc::new(cosym::YamlLibrary(Source::new("relays.yaml", RELAYS))))?;
    let recorder = Arc::new(Recorder { registry: registry.into(), shapes: Mutex::default() });
    let mut remote = Registry::default();
    for part in
        serde_json::from_slice::<Vec<Part>>(&recorder.ask_host("parts", messages::Parts {}))?
    {
        Remote { part, channel: recorder.clone() }.register(Origin::BuiltIn, &mut remote)?;
    }
    discrete_messages(&remote)?;
    rewriting_messages(&remote)?;
    plant_messages(&remote)?;
    function_messages(&remote, &*recorder)?;
    recorder.ask_host("library", messages::ChosenLibrary { usual: "genes".into() });
    recorder.ask_host("load", messages::Load { path: "example:rules/sir.yaml".into() });
    recorder.ask_host("save", messages::Save { path: "file".into() });

    // What these small cases do not bring about.
    let refusals = [
        Refusal::TooWide("".into()),
        Refusal::Unsupported("".into()),
        Refusal::Impossible { query: 0 },
    ];
    recorder.note("Refusal", "", &json!(refusals));
    for start in [Start::Zero, Start::One, Start::Unknown] {
        recorder.note("System", ".starts.start", &json!(start));
    }
    recorder.note("Library", ".components[].behaviour", &json!(Behaviour::Stochastic(vec![1.0])));
    let broken = Ending::Broken { invariant: "".into(), event: "".into() };
    for ending in [Ending::Time, Ending::Events, Ending::Deadlock, Ending::Stop("".into()), broken]
    {
        recorder.note("simulator run", "result[].ending", &json!(ending));
    }
    let warnings = vec![Warning { kind: "any".into(), message: "".into() }];
    recorder.note("solver solve", "result[]", &json!(Outcome { warnings, ..Outcome::failed("") }));

    let shapes = recorder.shapes.lock().unwrap();
    for (kind, method) in messages::ALL {
        assert!(shapes.contains_key(&format!("{kind} {method}")), "{kind} {method} was not sent");
    }
    let lines = shapes
        .iter()
        .flat_map(|(owner, lines)| lines.iter().map(move |line| format!("{owner} {line}")));
    insta::assert_snapshot!(lines.collect::<Vec<_>>().join("\n"));
    Ok(())
}

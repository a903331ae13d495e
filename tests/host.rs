//! The host as a library: jobs in one process do not disturb each other.

use std::sync::{Arc, Barrier, Mutex};

use crate::common::Folder;
use cosym::host::job::Job;
use cosym::host::output::Output;
use cosym::host::script::Script;
use cosym::host::{FrontEnd, Host, Launch, Pipeline};
use cosym::progress::{self, Observer};
use cosym::{Context, Options, Registry, Result, Source, bundled, limits};
use serde_json::{Value, json};

const SCRIPT: &str = r#"
let graph = read(args.file);
print("both have read");
let refusal = ();
try { par_map([0], |n| par_map(0..20, |m| m)) } catch (error) { refusal = error }
write(par_map(0..3, |n| graph.edge_count()), out_path("edges.json"));
#{ is_refused: refusal != () }
"#;

/// Makes jobs wait for each other when they print, so that they surely overlap.
struct Meeting(Barrier);

impl FrontEnd for Meeting {
    fn built_in(&self) -> Result<Registry> {
        cosym::built_in()
    }

    fn commands(&self) -> Vec<Source> {
        Vec::new()
    }

    fn load(&self, name: &str) -> Result<Source> {
        bundled::load(name)
    }

    fn print(&self, _: &str) {
        self.0.wait();
    }

    fn message(&self, _: &str) {}
}

#[derive(Clone, Default)]
struct Notes(Arc<Mutex<Vec<String>>>);

impl Observer for Notes {
    fn start(&self, _: &str, _: u64) -> Box<dyn Fn(u64) + Send + Sync> {
        Box::new(|_| {})
    }

    fn note(&self, message: &str) {
        self.0.lock().unwrap().push(message.to_owned());
    }
}

/// Runs the script on the file `NAME.csv`, and gives its result and its notes.
fn run(host: &Host, folder: &Folder, name: &str, most_tasks: u64) -> Result<(Value, Vec<String>)> {
    let notes = Notes::default();
    progress::install(Box::new(notes.clone()));
    limits::set("tasks", most_tasks)?;
    let registry = Arc::new(host.front_end.built_in()?);
    let pipeline =
        Pipeline::new(host, Script { source: Source::new("s.rhai", SCRIPT) }, registry.clone())?;
    let mut job = Job::new(host.clone(), registry);
    job.output = Output::new(folder.path(name), "s", Vec::new(), false)?;
    let arguments = Options::default().with("file", json!(folder.path(format!("{name}.csv"))));
    let results = pipeline.run(job, Launch { arguments, threads: 2, ..Launch::default() })?;
    Ok((json!(results), notes.0.lock().unwrap().clone()))
}

#[test]
fn two_jobs_at_once_have_their_own_limits_inputs_and_notes() {
    let (folder, host) = (Folder::new(), Host::new(Arc::new(Meeting(Barrier::new(2)))));
    folder
        .write("a.csv", "source,target,year\nx,y,1999\n")
        .write("b.csv", "source,target\nx,y\ny,z\n");
    let [a, b] = std::thread::scope(|scope| {
        let (folder, host) = (&folder, &host);
        [("a", 10), ("b", 1000)]
            .map(|(name, limit)| {
                scope.spawn(move || Context::new().enter(|| run(host, folder, name, limit)))
            })
            .map(|job| job.join().unwrap().unwrap())
    });
    assert_eq!([&a.0["is_refused"], &b.0["is_refused"]], [true, false]);
    assert!(a.1.len() == 1 && a.1[0].contains("`year`") && b.1.is_empty(), "{a:?} {b:?}");
    for (name, edges) in [("a", 1), ("b", 2)] {
        let read =
            |file| serde_json::from_str::<Value>(&folder.read(&format!("{name}/{file}"))).unwrap();
        assert_eq!(read("edges.json"), json!([edges, edges, edges]));
        let inputs = read("run.json")["input_sha256"].as_object().unwrap().clone();
        assert!(
            inputs.len() == 1 && inputs.keys().all(|path| path.ends_with(&format!("{name}.csv")))
        );
    }
}

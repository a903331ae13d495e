//! Making benchmark suites again, and grading answers to them.

use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use cosym_core::bayes::Refusal;
use cosym_core::diagnosis::{Case, Failure, Observation};
use cosym_core::system::{FaultModel, Netlist};
use cosym_core::{Document, Options, Seed, System, Topology, suggest};
use cosym_studies::json;
use rhai::{Dynamic, FnPtr};
use serde_json::{Map, Value};

use super::{Call, Data, script_functions};
use crate::output;
use crate::script::stream;

/// Up to this many suspects, every combination of their outputs is simulated.
const MOST_SIMULATED: usize = 10;

/// Asks a backend whether inverting some of the `suspects` explains an observation. On wires of two
/// values that is all that a faulty component can do. `None` if the library has no such fault.
fn can_invert(
    call: &Call<'_>,
    system: &System,
    suspects: &[Failure],
    seen: Observation,
) -> anyhow::Result<Option<bool>> {
    let Some(inverts) = system.library.faults.iter().position(|fault| fault.output == [1, 0])
    else {
        return Ok(None);
    };
    let mut faults = vec![None; system.nodes.len()];
    suspects.iter().for_each(|suspect| faults[suspect.node as usize] = Some(inverts as u16));
    let system =
        Netlist { faults: FaultModel::One(faults), ..Netlist::clone(system) }.try_into()?;
    let (backends, cases) = (&call.job.registry.backends, [Case::from(seen)]);
    match backends.diagnose(None, &system, &cases, &Options::default(), call.seed()) {
        Ok(findings) => Ok((!findings[0].1.diagnoses.is_empty()).then_some(true)),
        Err(error) if matches!(error.downcast_ref(), Some(Refusal::Impossible { .. })) => {
            Ok(Some(false))
        }
        Err(error) => Err(error),
    }
}

script_functions!(
    /// A system that is worth diagnosing, on the edges of a random topology: shallow, with inputs and
    /// outputs by Rent's rule with the exponent `rent`, and with few gates that never switch.
    fn benchmark_circuit(call: &Call, topology: Arc<Topology>, rent: f64) -> Result<Document> {
        let (topology, library) =
            (Arc::unwrap_or_clone(topology), call.job.library_or_default(None)?);
        Ok(cosym_studies::suite::benchmark_circuit(topology, library, rent, call.seed())?.into())
    }

    /// A fresh seed for `with_seed`, small enough for any reader of JSON.
    fn new_seed(call: &Call) -> Result<i64> {
        Ok((call.seed().0 >> 16) as i64)
    }

    /// Calls `work` with the random stream of `seed`, so that it gives the same whatever came before.
    fn with_seed(call: &Call, seed: i64, work: FnPtr) -> Result<Dynamic> {
        stream::with(Seed(seed as u64), || call.invoke(&work, ()))
    }

    /// The SHA-256 of a file, or `()` if there is no such file.
    fn checksum(call: &Call, path: String) -> Result<Option<String>> {
        Ok(output::checksum(&call.job.output.locate(Path::new(&path))))
    }

    /// The version of cosym.
    fn cosym_version(_: &Call) -> Result<String> {
        Ok(env!("CARGO_PKG_VERSION").to_owned())
    }

    /// Reads JSON lines as an array of maps, each with its line's number as `file_line`.
    fn read_lines(call: &Call, path: String) -> Result<Data<Vec<Map<String, Value>>>> {
        let number = |(line, mut fields): (usize, Map<String, Value>)| {
            fields.insert("file_line".to_owned(), line.into());
            fields
        };
        Ok(Data(json::objects(&call.job.load(&path)?)?.into_iter().map(number).collect()))
    }

    /// A system as other tools see it in a file with this `extension`: with the chain of gates
    /// `y__part1`, `y__part2` and so on wherever the format cannot hold a wide gate `y`.
    fn as_written(_: &Call, system: Arc<System>, extension: String) -> Result<Document> {
        Ok(cosym_netlist_formats::as_written(&system, &extension)?.into_owned().into())
    }

    /// Whether a system can show `observation` if the components called `suspects` output anything
    /// and the others work. It is `()` if there are too many suspects to tell.
    fn explains(
        call: &Call,
        system: Arc<System>,
        observation: Data<Map<String, Value>>,
        suspects: Vec<String>,
    ) -> Result<Option<bool>> {
        let seen = cosym_studies::observations::from_fields(&system, &observation.0)?;
        let failure = |name: &String| {
            let known = || system.components().map(|node| &system.names[node]);
            let node = system.names.find(name).filter(|&node| system.component(node).is_some());
            let node = node.with_context(|| suggest::unknown("component", name, known()))?;
            Ok(Failure { node, fault: None })
        };
        let suspects = suspects.iter().map(failure).collect::<anyhow::Result<Vec<_>>>()?;
        if suspects.len() <= MOST_SIMULATED {
            return Ok(Some(cosym_logic::explains(&system, &suspects, &seen)));
        }
        can_invert(call, &system, &suspects, seen)
    }
);

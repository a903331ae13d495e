//! Reads and checks the wires between discrete ports.

use anyhow::Result;
use cosym_core::library::Part;
use cosym_core::order::{describe_cycle, parents_first};
use cosym_core::solver::Site;
use cosym_core::topology::Column;
use cosym_core::yaml::Node;
use cosym_core::{CompressedRows, Plant, suggest};
use itertools::Itertools;

use crate::read::error_in;

/// Whether the edges join discrete ports even if none names its `port`.
pub fn are_implied(plant: &Plant) -> bool {
    let has_ports = |site| !plant.part(site).outputs.is_empty();
    plant.catalogue().solver.is_none() && plant.sites().any(has_ports)
}

/// The number of the output that each edge carries.
pub fn read(
    plant: &Plant,
    nodes: &[Node<'_>],
    edges: &[Node<'_>],
    ports: &[Option<Node<'_>>],
) -> Result<Column> {
    let topology = &plant.topology;
    let sources =
        CompressedRows::group(topology.nodes, topology.edges.iter().map(|&[from, to]| [to, from]));
    for (node, row) in (0..).zip(nodes) {
        let (part, found) = (plant.part(Site::Node(node)), sources[node].len());
        if part.inputs.len() != found {
            let (name, kind, wanted) = (topology.name(node), &part.name, part.inputs.len());
            let cause = format!("{found} edge(s) lead to `{name}`, but {kind} takes {wanted}");
            return Err(error_in(row, cause));
        }
    }
    parents_first(topology.nodes, |node| &sources[node]).map_err(|cycle| {
        let path = describe_cycle(&cycle, |node| topology.name(node));
        error_in(&nodes[cycle[0] as usize], format!("the wires form a loop: {path}"))
    })?;

    let (mut numbers, mut fed) = (Vec::new(), vec![0; topology.nodes]);
    for (edge, row, port, &[from, to]) in itertools::izip!(0.., edges, ports, &topology.edges) {
        let [source, target] = [from, to].map(|node| plant.part(Site::Node(node)));
        let number = find_port(source, port.as_ref(), row)?;
        let feed = |signal: u16, part: &Part, input: usize| {
            let (name, wanted) = &part.inputs[input];
            if signal == *wanted {
                return Ok(());
            }
            let [found, wanted] =
                [signal, *wanted].map(|it| &plant.catalogue().signals[usize::from(it)].name);
            Err(error_in(
                row,
                format!(
                    "this edge brings `{found}` to the input `{name}` of {}, which takes `{wanted}`; \
                 the edges into a node feed its inputs in their order",
                    part.name
                ),
            ))
        };
        let mut signal = source.outputs[number].signal;
        if !plant.edges.is_empty() {
            let link = plant.part(Site::Edge(edge));
            let ([_], [output]) = (&link.inputs[..], &link.outputs[..]) else {
                let cause = format!("on an edge, {} needs one input and one output", link.name);
                return Err(error_in(row, cause));
            };
            feed(signal, link, 0)?;
            signal = output.signal;
        }
        feed(signal, target, fed[to as usize])?;
        fed[to as usize] += 1;
        numbers.push(number as f64);
    }
    Ok(Column::Numbers(numbers))
}

fn find_port(source: &Part, port: Option<&Node<'_>>, edge: &Node<'_>) -> Result<usize> {
    let mut names = source.outputs.iter().map(|output| &output.name);
    let Some(port) = port else {
        return match source.outputs.len() {
            0 => Err(error_in(edge, format!("{} has no output", source.name))),
            1 => Ok(0),
            _ => {
                let cause = format!("this edge needs a `port`: {}", names.join(" or "));
                Err(error_in(edge, cause))
            }
        };
    };
    let (name, what) = (port.text()?, format!("{} output", source.name));
    let number = names.clone().position(|known| *known == name);
    number.ok_or_else(|| port.error(suggest::unknown(&what, &name, names)))
}

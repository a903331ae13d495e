//! A document being measured, with the work that its metrics share.

use std::cell::OnceCell;
use std::sync::Arc;

use cosym_cells::Mapped;
use cosym_core::{CompressedRows, Document, Seed, System, Topology, progress};
use cosym_graphs::directed::{DirectedGraph, strong_components};
use cosym_graphs::paths::{LARGEST_EXACT, SAMPLED_SOURCES};
use cosym_graphs::{Distances, SimpleGraph, simple_graph};
use cosym_logic::{BooleanCircuit, Testability, dead_gates};

pub(super) struct Subject<'a> {
    document: &'a Document,
    mapped: OnceCell<Option<Mapped<'a>>>,
    fan_in: OnceCell<CompressedRows>,
    topology: OnceCell<Arc<Topology>>,
    simple: OnceCell<SimpleGraph>,
    directed: OnceCell<DirectedGraph>,
    strong_components: OnceCell<Vec<usize>>,
    distances: OnceCell<Distances>,
    dead_gates: OnceCell<usize>,
    boolean: OnceCell<Option<BooleanCircuit>>,
    testability: OnceCell<Option<Testability>>,
}

impl<'a> Subject<'a> {
    pub fn new(document: &'a Document) -> Subject<'a> {
        let (topology, simple, directed, strong_components, distances, dead_gates) =
            Default::default();
        let (mapped, fan_in, boolean, testability) = Default::default();
        Subject {
            document,
            mapped,
            fan_in,
            topology,
            simple,
            directed,
            strong_components,
            distances,
            dead_gates,
            boolean,
            testability,
        }
    }

    /// Only for the metrics of systems.
    pub fn system(&self) -> &'a System {
        let Document::System(system) = self.document else { unreachable!("no metric of a system") };
        system
    }

    /// Only for the metrics of systems. It is `None` if a damaged file has spoilt the system's design.
    pub fn mapped(&self) -> Option<&Mapped<'a>> {
        self.mapped.get_or_init(|| Mapped::of(self.system()).ok()).as_ref()
    }

    /// The design, if its instances are not just the system's nodes.
    fn compound(&self) -> Option<&Mapped<'a>> {
        let Document::System(system) = self.document else { return None };
        (!system.library.auxiliary.is_empty()).then(|| self.mapped()).flatten()
    }

    /// What feeds each input and instance of a system.
    pub fn fan_in(&self) -> &CompressedRows {
        if self.compound().is_none() {
            return &self.system().fan_in;
        }
        let Topology { nodes, edges, .. } = self.topology();
        self.fan_in.get_or_init(|| {
            CompressedRows::group(*nodes, edges.iter().map(|&[source, node]| [node, source]))
        })
    }

    pub fn topology(&self) -> &Topology {
        let own = || self.document.topology();
        self.topology.get_or_init(|| self.compound().map_or_else(own, |it| it.graph().into()))
    }

    pub fn simple(&self) -> &SimpleGraph {
        self.simple.get_or_init(|| match self.compound() {
            Some(_) => {
                SimpleGraph::new(self.topology().nodes, self.topology().edges.iter().copied())
            }
            None => simple_graph(self.document),
        })
    }

    pub fn directed(&self) -> &DirectedGraph {
        self.directed.get_or_init(|| DirectedGraph::new(self.topology()))
    }

    pub fn strong_components(&self) -> impl Iterator<Item = usize> {
        self.strong_components.get_or_init(|| strong_components(self.topology())).iter().copied()
    }

    pub fn dead_gates(&self) -> usize {
        *self.dead_gates.get_or_init(|| dead_gates(self.system()))
    }

    pub fn boolean(&self) -> Option<&BooleanCircuit> {
        self.boolean.get_or_init(|| BooleanCircuit::new(self.system())).as_ref()
    }

    pub fn testability(&self) -> Option<Testability> {
        let measure = |circuit| Testability::of(circuit, Testability::USUAL_WORK, Seed(0));
        *self.testability.get_or_init(|| self.boolean().map(measure))
    }

    pub fn distances(&self) -> &Distances {
        self.distances.get_or_init(|| {
            let distances = self.simple().distances();
            if !distances.is_exact {
                progress::note(format!(
                    "with over {LARGEST_EXACT} connected nodes, path lengths are estimated from \
                     {SAMPLED_SOURCES} random sources"
                ));
            }
            distances
        })
    }
}

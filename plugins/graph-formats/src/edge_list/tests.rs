use std::collections::BTreeSet;

use cosym_core::topology::Column;
use cosym_core::{Names, Topology};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn read(text: impl Into<Vec<u8>>) -> Result<Topology> {
    read::read(&Source::new("net.csv", text))
}

/// The nodes and the edges by name, as their numbers may differ.
fn contents(topology: &Topology) -> (BTreeSet<String>, Vec<String>) {
    let third =
        |row| topology.edge_attributes.values().map(|column| column.text(row)).collect::<String>();
    let edge = |(row, &[a, b]): (usize, &[u32; 2])| {
        format!("{} > {} {}", topology.name(a), topology.name(b), third(row))
    };
    let nodes = (0..topology.nodes as u32).map(|node| topology.name(node).into_owned());
    (nodes.collect(), topology.edges.iter().enumerate().map(edge).collect())
}

#[test]
fn files_as_people_save_them_give_the_same_graph() {
    let clean = read("a,b,+\nb,c,-\n").unwrap();
    assert_eq!(contents(&clean).1, ["a > b +", "b > c -"]);
    for text in [
        "a\tb\t+\r\nb\tc\t-",
        "\u{feff}Source;Target;Sign\r\n\r\na;b;1\r\n;;\r\nb;c;-1\r\n",
        "  a   b  +\n  b   c  -\n",
        "My network, March\n\nregulator,target,effect\na,b,activation\nb,c,Repression\n",
        "A title\n# a comment\n\"a\", b ,+\nb,c,-\n",
        "first,second,kind\na,b,+\nb,c,-\n",
        ",,,\n,a,b,+\n,b,c,-\n",
        "id,to,from,sign\n1,b,a,+\n2,c,b,-\n",
    ] {
        assert_eq!(read(text).unwrap(), clean, "{text:?}");
    }
}

#[test]
fn words_above_numbers_are_a_header_and_numbers_keep_their_order() {
    let topology = read("a,b\n2,0\n1,2\n").unwrap();
    assert_eq!((topology.nodes, topology.edges), (3, vec![[2, 0], [1, 2]]));
}

#[test]
fn a_zero_row_names_nodes_but_is_no_edge() {
    let topology = read("G1\tG2\t1\nG1\tG3\t0\n").unwrap();
    assert_eq!((topology.nodes, contents(&topology).1), (3, vec!["G1 > G2 ".to_owned()]));
}

#[test]
fn faults_are_shown_at_their_row() {
    let texts: [&[u8]; 12] = [
        b"\"Time\"\tG1\tG2\n\n0\t0.08\t0.27\n50\t0.11\t0.31\n",
        b"a,b,c,d,e,f,g\n3,0,0,7,1,0,2\n",
        b",1\n1,2\n",
        b"b\nb,c\n",
        b"#N/A,b\nb,c\n",
        b"a,b\r\n\r\nc\r\n",
        b"a,b,+\nb,c,maybe\n",
        b"a,b,+\n# again\na,b,-\n",
        b"a,b,0.5\nb,c,+\n",
        b"a,b\n\"b,c\nc,d\n",
        b"caf\xe9,caf\xe8\n",
        b"\n",
    ];
    insta::assert_snapshot!(texts.map(|text| read(text).unwrap_err().to_string()).join("\n\n"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn what_is_written_reads_back(
        names in prop::collection::btree_set("[=#'\"@a-c<][a-c,\" +]{0,3}[x-z]", 1..8),
        ends in prop::collection::vec(any::<[u8; 2]>(), 0..10),
        is_signed: bool,
        kind in prop::sample::select(&[EdgeList::Csv, EdgeList::Tsv][..]),
    ) {
        let edges = ends.iter().map(|ends| ends.map(|end| u32::from(end) % names.len() as u32));
        let mut topology = Topology::new(names.len(), edges.collect());
        topology.names = Some(Names::from_iter(names));
        if is_signed {
            let signs = topology.edges.iter().map(|[a, b]| ["+", "-", "+-", "?"][(a + b) as usize % 4]);
            topology.edge_attributes.insert("sign".to_owned(), Column::labels(signs));
        }
        let mut written = Vec::new();
        write::write(&topology, kind, &mut written).unwrap();
        prop_assert_eq!(contents(&read(written).unwrap()), contents(&topology));
    }

    #[test]
    fn any_text_is_read_or_refused(text in "[ab01é,;\t \"#+.\r\n-]{0,40}") {
        match read(text) {
            Ok(topology) => topology.validate().unwrap(),
            Err(error) => prop_assert!(error.to_string().contains("net.csv")),
        }
    }
}

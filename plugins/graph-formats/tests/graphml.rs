//! GraphML and DOT, text in and text out.

use anyhow::Result;
use cosym_core::topology::Column;
use cosym_core::{FileFormat, Registry, Source, Topology};
use cosym_graph_formats::{Dot, GraphMl};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn read(text: impl Into<Vec<u8>>) -> Result<Topology> {
    let document = GraphMl.read(&Source::new("a.graphml", text), &Registry::default())?;
    Ok((*document.topology()).clone())
}

fn written(format: impl FileFormat, topology: &Topology) -> String {
    let mut bytes = Vec::new();
    format.write(&topology.clone().into(), &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn sample() -> Topology {
    Topology {
        names: Some(["<script>", "a \"b\"\\", "=1+1"].into_iter().collect()),
        node_attributes: [
            ("type".into(), Column::labels(["Cell", "T & B", "Cell"])),
            ("age".into(), Column::labels(["2", "", "7"])),
            ("x".into(), Column::Numbers(vec![0.5, 1.0, -2.0])),
        ]
        .into(),
        edge_attributes: [("sign".into(), Column::labels(["+", "-"]))].into(),
        ..Topology::new(3, vec![[0, 1], [2, 2]])
    }
}

#[test]
fn names_stay_text() {
    insta::assert_snapshot!(written(GraphMl, &sample()) + &written(Dot, &sample()));
    assert_eq!(read(written(GraphMl, &sample())).unwrap(), sample());
}

#[test]
fn defaults_nesting_and_foreign_markup_are_understood() {
    let topology = read(
        r#"<graphml xmlns:y="y">
        <key id="a" for="edge" attr.name="weight" attr.type="int"><default> 1 </default></key>
        <key id="b" for="edge" attr.name="weight" attr.type="double"/>
        <key id="c" for="node" yfiles.type="nodegraphics"/>
        <key id="colour" for="all"/>
        <graph edgedefault="undirected"><data key="colour">of the graph</data>
          <edge source="inner" target="outer"><data key="b">2.5</data></edge>
          <node id="outer"><data key="c"><y:Shape><y:node/></y:Shape></data>
            <graph><node id="inner"><data key="colour"><![CDATA[<red>]]></data></node></graph>
          </node>
          <edge source="outer" target="outer"/>
        </graph></graphml>"#,
    );
    let expected = Topology {
        names: Some(["outer", "inner"].into_iter().collect()),
        node_attributes: [("colour".into(), Column::labels(["", "<red>"]))].into(),
        edge_attributes: [("weight".into(), Column::Numbers(vec![2.5, 1.0]))].into(),
        is_undirected: true,
        ..Topology::new(2, vec![[1, 0], [0, 0]])
    };
    assert_eq!(topology.unwrap(), expected);
}

#[test]
fn booleans_long_numbers_and_the_lack_of_direction_are_written_again() {
    let topology = read(
        r#"<graphml><key id="a" for="node" attr.name="ill" attr.type="boolean"/>
        <key id="b" for="node" attr.name="code" attr.type="long"/><graph edgedefault="undirected">
        <node id="p"><data key="a">True</data><data key="b">9007199254740993</data></node>
        <node id="q"><data key="a">0</data></node><edge source="p" target="q"/></graph></graphml>"#,
    )
    .unwrap();
    let text = written(GraphMl, &topology);
    for part in
        [r#""boolean""#, ">true<", ">false<", r#""long""#, ">9007199254740993<", "undirected"]
    {
        assert!(text.contains(part), "{part} is not in {text}");
    }
    assert!(written(Dot, &topology).contains(r#""p" -- "q""#));
}

#[test]
fn made_up_ids_give_way_to_names() {
    let names = |[first, second]: [&str; 2]| {
        let topology = read(format!(
            r#"<graphml><key id="name" for="edge" attr.name="label"/><key id="name" for="node" attr.name="name"/>
            <key id="SUID" for="node" attr.type="long"/><graph>
            <node id="{first}"><data key="name">lacI</data><data key="SUID">80</data></node>
            <node id="{second}"><data key="name">lacZ</data><data key="SUID">81</data></node>
            <edge source="{first}" target="{second}"><data key="name">x</data></edge></graph></graphml>"#
        ))
        .unwrap();
        assert_eq!(topology.edge_attributes["label"].text(0), "x");
        format!("{} {}", topology.name(0), topology.name(1))
    };
    assert_eq!(
        [["n0", "n1"], ["80", "81"], ["a", "b"]].map(names),
        ["lacI lacZ", "lacI lacZ", "a b"]
    );
}

#[test]
fn errors_name_the_line_and_the_cause() {
    let bodies = [
        r#"<node id="a"/><node id="a"/>"#,
        r#"<node/>"#,
        r#"<node id="a"/><edge source="a" target="b"/>"#,
        r#"<node id="a"><data key="j">1</data></node>"#,
        r#"<node id="a"><data key="k">one</data></node>"#,
        r#"<hyperedge/>"#,
        r#"</graph><graph>"#,
        r#"<node id="a">"#,
    ];
    let message = |body| {
        let head = r#"<graphml><key id="k" attr.type="int"/><graph>"#;
        read(format!("{head}\n{body}\n</graph></graphml>")).unwrap_err().to_string()
    };
    insta::assert_snapshot!(bodies.map(message).join("\n\n"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_names_and_values_come_back(
        rows in prop::collection::btree_map("[ -~é\t\n]{1,6}", ("[ -~\r\n]{1,4}", -1e300..1e300), 1..6),
    ) {
        let texts = Column::labels(rows.values().map(|(text, _)| text));
        let numbers = Column::Numbers(rows.values().map(|&(_, number)| number).collect());
        let topology = Topology {
            names: Some(rows.keys().collect()),
            node_attributes: [("text".into(), texts), ("<number>".into(), numbers)].into(),
            ..Topology::new(rows.len(), vec![[0, rows.len() as u32 - 1]; 2])
        };
        prop_assert_eq!(read(written(GraphMl, &topology)).unwrap(), topology);
    }

    #[test]
    fn cut_files_are_refused_and_mutated_ones_never_panic(at: prop::sample::Index, byte: u8) {
        let mut bytes = written(GraphMl, &sample()).trim_end().as_bytes().to_vec();
        let at = at.index(bytes.len());
        prop_assert!(read(&bytes[..at]).is_err());
        bytes[at] = byte;
        prop_assert!(read(bytes).map_or(true, |topology| topology.validate().is_ok()));
    }
}

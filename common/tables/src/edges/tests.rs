use std::collections::BTreeSet;

use cosym_core::Names;
use cosym_core::topology::Column;
use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// Reads `text` with settings such as `columns=2,3 header=true`.
fn reading(text: impl Into<Vec<u8>>, settings: &str) -> Result<Reading> {
    let (parameters, mut options) = (Settings::parameters(), Options::default());
    for (name, value) in settings.split_whitespace().filter_map(|it| it.split_once('=')) {
        let parameter = parameters.iter().find(|it| it.name == name).unwrap();
        options = options.with(name, parameter.parse(value)?);
    }
    read(&Source::new("net.csv", text), &Settings::from_options(&options)?)
}

/// The edges by name, as in `a>b sign=+`, and then the nodes that have none.
fn shown(topology: &Topology) -> String {
    let edge = |(row, &[from, to]): (usize, &[u32; 2])| {
        let columns = topology.edge_attributes.iter();
        let values = columns.map(|(name, column)| format!(" {name}={}", column.text(row))).join("");
        format!("{}>{}{values}", topology.name(from), topology.name(to))
    };
    let lone = (0..topology.nodes as u32).filter(|it| !topology.edges.as_flattened().contains(it));
    let lone: BTreeSet<_> = lone.map(|node| topology.name(node).into_owned()).collect();
    topology.edges.iter().enumerate().map(edge).chain(lone).join(", ")
}

#[track_caller]
fn check(expected: &str, settings: &str, texts: &[&str]) {
    let outcome = |text: &str| match reading(text, settings) {
        Ok(reading) => shown(&reading.topology),
        Err(error) => error.to_string(),
    };
    let outcomes = texts.iter().map(|text| (text, outcome(text)));
    let wrong = outcomes.filter(|(_, outcome)| outcome != expected).collect_vec();
    assert!(wrong.is_empty(), "expected {expected}: {wrong:#?}");
}

#[test]
fn files_as_people_save_them_give_the_same_graph() {
    check(
        "a>b sign=+, b>c sign=-",
        "",
        &[
            "a\tb\t+\r\nb\tc\t-",
            "\u{feff}Source;Target;Sign\r\n\r\na;b;1\r\n;;\r\nb;c;-1\r\n",
            "  a   b  +\n  b   c  - # checked twice\n",
            "My network, March\n\nregulator,target,effect\na,b,activation\nb,c,Repression\n",
            "My network, March\n\na,b,+\nb,c,-\n",
            "Signs as of March 2024\na b +\nb c -\n",
            "A title\n# a comment\n\"a\", b ,+\nb,c,-\n",
            "first,second,kind\na,b,+\nb,c,-\n",
            ",,,\n,a,b,+\n,b,c,-\n",
            "to,from,sign\nb,a,+\nto,from,sign\nc,b,-\n",
            "source,target,weight\na,b,1.0\nb,c,-1.0\n",
            "Gene1,Gene2,Type\na,b,+\nb,c,-\n",
        ],
    );
}

#[test]
fn what_programs_write_by_default_is_read() {
    check(
        "4>7, 7>9, 9>4",
        "",
        &[
            ",from,to\n0,4,7\n1,7,9\n2,9,4\n",
            ",Unnamed: 0,x,y\n0,0,4,7\n1,1,7,9\n2,2,9,4\n",
            ",0,1\n0,4,7\n1,7,9\n2,9,4\n",
            "\"\";\"V1\";\"V2\"\n\"1\";4;7\n\"2\";7;9\n\"3\";9;4\n",
            "\"V1\" \"V2\"\n\"1\" 4 7\n\"2\" 7 9\n\"5\" 9 4\n",
            "# Nodes: 3 Edges: 3\n# FromNodeId\tToNodeId\n4\t7\n7\t9\n9\t4\n",
            "# target,source\n7,4\n9,7\n4,9\n",
            "% asym unweighted\n% 3 3 3\n4 7 \n7 9 \n9 4 \n",
            "4 7 {}\n7 9 {}\n9 4 {}\n",
            "4.000000e+00 7.000000e+00\n7.000000e+00 9.000000e+00\n9.000000e+00 4.000000e+00\n",
            "#make.py\n# GMT Mon Jan  1 00:00:00 2024\n# \n4 7\n7 9\n9 4\n",
        ],
    );
    check(
        "a>b weight=0.5, b>c weight=0",
        "",
        &[
            "a b {'weight': 0.5}\nb c {'weight': np.float64(0.0)}\n",
            "a b 0.5\nb c 0.0\n",
            "a b 0,5\nb c 0\n",
            "\"\";\"from\";\"to\";\"weight\"\n\"1\";\"a\";\"b\";0,5\n\"2\";\"b\";\"c\";0\n",
            "\"regulatoryGene\" \"targetGene\" \"weight\"\n\"8\" \"a\" \"b\" 0.5\n\"3\" \"b\" \"c\" 0\n",
            "0,a,b,0.5\n1,b,c,0.0\n",
        ],
    );
    check(
        "a>b Id=0 Type=Directed weight=2",
        "",
        &["Source,Target,Type,Id,Label,Weight\na,b,Directed,0,,2\n"],
    );
    check(
        "a>b (x) SUID=71 interaction=pp",
        "",
        &["\"SUID\",\"interaction\",\"name\"\n\"71\",\"pp\",\"a (pp) b (x)\"\n"],
    );
    check(
        "a>b score=0.9",
        "",
        &["#node1\tnode2\tscore\na\tb\t0.9\n", "protein1 protein2 score\na b 0.9\n"],
    );
    check("a>b confidence=A sign=-", "", &["tf,confidence,target,mor\na,A,b,-1\n"]);
    check(
        "a>b is_inhibition=True is_stimulation=False sign=-",
        "",
        &["source,target,is_stimulation,is_inhibition\na,b,False,True\n"],
    );
    check(
        "a>b sign=-",
        "",
        &["# Columns:\n1)regulatorName\t2)regulatedName\t3)function\na\tb\t-\n"],
    );
}

#[test]
fn words_above_numbers_are_a_header_and_numbers_keep_their_order() {
    let topology = reading("a,b\n2,0\n1,2\n", "").unwrap().topology;
    assert_eq!((topology.nodes, topology.edges), (3, vec![[2, 0], [1, 2]]));
}

#[test]
fn nodes_that_are_called_like_titles_stay_nodes() {
    check("node1>node2, node3>node4", "", &["node1,node2\nnode3,node4\n"]);
    check("start>a, a>end, start>end", "", &["start,a\na,end\nstart,end\n"]);
    check("#x>#y, b>#x", "", &["from,to\n#x,#y\n# a remark\nb,#x\n", "#x,#y\nb,#x\n"]);
}

#[test]
fn a_zero_is_no_edge_only_in_a_gold_standard_and_in_our_own_form() {
    check("a>b, c", "", &["a\tb\t1\na\tc\t0\n", "source,target,edge\na,b,1\nc,c,0\n"]);
    check("a>b sign=-, c", "", &["source,target,sign\na,b,-\nc,c,0\n"]);
    check("a>b day=0, a>c day=1", "", &["source,target,day\na,b,0\na,c,1\n"]);
    check("a>b weight=1, a>c weight=0", "", &["source,target,weight\na,b,1\na,c,0\n"]);
    check("a>b weight=1, a>c weight=0", "values=weights", &["a\tb\t1\na\tc\t0\n"]);
    check("a>b, c", "values=presence", &["source,target,weight\na,b,1\na,c,0\n"]);
}

#[test]
fn findings_of_opposite_sign_make_a_dual_edge() {
    check(
        "a>b column4=1 sign=+, a>b column4=2 sign=?",
        "",
        &["a\tb\tActivation\t1\na\tb\tUnknown\t2\n"],
    );
    check("a>b column4=1 sign=+-, a>b column4=2 sign=+-", "", &["a\tb\t+\t1\na\tb\t-\t2\n"]);
}

#[test]
fn matrices_and_adjacency_lists_are_read() {
    check(
        "p>q, p>r, q>r",
        "",
        &[
            ",p,q,r\np,0.0,1.0,1.0\nq,0.0,0.0,1.0\nr,0.0,0.0,0.0\n",
            ";p;q;r\np;0;1;1\nq;0;0;1\nr;0;0;0\n",
            "gene,p,q,r\np,,1,1\nq,,,1\nr,,,\n",
            "\"p\" \"q\" \"r\"\n\"p\" 0 1 1\n\"q\" 0 0 1\n\"r\" 0 0 0\n",
            "p,q,r\n0,1,1\n0,0,1\n0,0,0\n",
            ",p,q,r\np,0,1,1\nq,1,0,1\nr,1,1,0\n",
            "#make.py\n# GMT Mon Jan  1 00:00:00 2024\n# \np q r\nq r\nr\n",
        ],
    );
    check(
        "0>1, 0>2, 1>2",
        "",
        &[
            "0 1 1\n0 0 1\n0 0 0\n",
            ",0,1,2\n0,0,1,1\n1,0,0,1\n2,0,0,0\n",
            "0,1,2\n0,1,1\n0,0,1\n0,0,0\n",
        ],
    );
    check(
        "1>2, 1>3, 2>3",
        "",
        &["\"\",\"V1\",\"V2\",\"V3\"\n\"1\",0,1,1\n\"2\",0,0,1\n\"3\",0,0,0\n"],
    );
    check("10>10 weight=5, 20>10 weight=2", "", &[",10,20\n10,5,0\n20,2,0\n"]);
    check("p>q, q>p", "layout=directed-matrix", &[",p,q\np,0,1\nq,1,0\n"]);
    check("t>g weight=2.5, h", "layout=matrix", &[",g,h\nt,2.5,0\n"]);
}

#[test]
fn a_prediction_keeps_the_column_that_ranks_it() {
    check(
        "a>b weight=0.5, b>a weight=0",
        "values=confidence",
        &[
            "a\tb\t0.5\nb\ta\t0\n",
            "score\tregulator\ttarget\n0.5\ta\tb\n0\tb\ta\n",
            "TF,target,rho,pvalue,importance\na,b,0.1,0.2,0.5\nb,a,0.3,0.1,0\n",
            ",a,b\na,NA,0.5\nb,0,NA\n",
        ],
    );
    check("a>b EdgeWeight=-0.5", "values=confidence", &["Gene1\tGene2\tEdgeWeight\na\tb\t-0.5\n"]);
    check("a>b p.adj=0.2", "values=confidence", &["from,to,cor,p.adj\na,b,0.7,0.2\n"]);
}

#[test]
fn what_can_be_read_in_two_ways_names_the_flag_that_settles_it() {
    let cases = [
        ("payer,payee\nida,max\nmax,uma\n", "header=true", "ida>max, max>uma"),
        ("ida,max\numa,leo\n", "header=false", "ida>max, uma>leo"),
        ("0,1\n10,20\n20,30\n", "header=true", "10>20, 20>30"),
        ("a\tb\t1\tx\nb\ta\t0\ty\n", "values=presence", "a>b column4=x"),
        (",p,q\np,0,3\nq,0,0\nnote,0,0\n", "layout=matrix", "p>q weight=3, note"),
        ("a\tb\t2,250\n", "decimal=point", "a>b weight=2250"),
        ("a;b;2.250\n", "decimal=comma", "a>b weight=2250"),
        ("a,b\n#c,d\n", "comments=false", "a>b, #c>d"),
        ("a b 1.0\nb c 0.0\n", "values=weights", "a>b weight=1, b>c weight=0"),
        ("0 1 2\n1 2\n", "layout=adjacency-list", "0>1, 0>2, 1>2"),
        (",0,1\n0,0,1\n1,0,0\n", "layout=matrix", "0>1"),
        ("0,4,7\n1,7,4\n", "columns=2,3", "4>7 column1=0, 7>4 column1=1"),
        (
            "city,payer,payee\nRome,a,b\nOslo,b,c\n",
            "columns=payer,payee",
            "a>b city=Rome, b>c city=Oslo",
        ),
        ("a\tbinds\tb\nb\tbinds\tc\n", "columns=1,3", "a>b column2=binds, b>c column2=binds"),
    ];
    for (text, setting, expected) in cases {
        let flag = format!("`--{}", setting.split('=').next().unwrap());
        let error = reading(text, "").map(|it| shown(&it.topology)).unwrap_err().to_string();
        assert!(error.contains(&flag), "{error}");
        check(expected, setting, &[text]);
    }
}

#[test]
fn one_note_says_which_columns_were_used() {
    let notes = |text| reading(text, "").unwrap().notes;
    assert!(notes("source,target,weight\na,b,2\n").is_empty());
    insta::assert_snapshot!(notes(",tf,gene,mor,paper\n0,a,b,1,x\n").join("\n"), @"net.csv: edges are from `tf` to `gene`, with signs from `mor`; the index is left aside; kept as attributes only: `paper` (`--columns` picks others)");
}

#[test]
fn faults_are_shown_at_their_row() {
    let texts: [&[u8]; 14] = [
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
        b"from,to,weight\na,b,1\nb,c,0,5\n",
        b"a,b,1\nb,c,0\nc,a,NA\n",
        b"caf\xe9,caf\xe8\n",
        b"\n",
    ];
    let errors = texts.map(|text| reading(text, "").unwrap_err().to_string());
    let blank = reading("a,b,0.5\nb,c,\n", "values=confidence").unwrap_err();
    insta::assert_snapshot!(format!("{}\n\n{blank}", errors.join("\n\n")));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn what_is_written_reads_back(
        names in prop::collection::btree_set("[=#%'\"@a-c<][a-c,\" +;]{0,3}[x-z]|[0-3]|source|target|1\\.0", 1..8),
        rows in prop::collection::vec(any::<[u8; 3]>(), 0..10),
        attributes in prop::sample::subsequence(&["sign", "weight", "edge", "source", "type"][..], 0..3),
        style in prop::sample::select(&[Style::Csv, Style::Tsv][..]),
    ) {
        let edges = rows.iter().map(|&[from, to, _]| [from, to].map(|end| u32::from(end) % names.len() as u32));
        let mut topology = Topology::new(names.len(), edges.collect());
        topology.names = Some(Names::from_iter(names));
        let picks = || rows.iter().map(|row| usize::from(row[2]) % 4);
        for name in attributes {
            let column = match name {
                "sign" => Column::labels(picks().map(|pick| ["+", "-", "+-", "?"][pick])),
                "type" => Column::labels(picks().map(|pick| ["007", "", "=a,\n\"b", "1,5"][pick])),
                _ => Column::Numbers(picks().map(|pick| [0.0, 1.0, -1.0, 0.125][pick]).collect()),
            };
            topology.edge_attributes.insert(name.to_owned(), column);
        }
        let mut written = Vec::new();
        write(&topology, style, &mut written).unwrap();
        prop_assert_eq!(shown(&reading(written, "").unwrap().topology), shown(&topology));
    }

    #[test]
    fn any_text_is_read_or_refused(
        text in "([ab01é,;\t \"#+.\r\n{}'-]|\n0,1,0|,a,b\n){0,30}",
        settings in "|layout=matrix|layout=adjacency-list|header=true|values=confidence|columns=2,1",
    ) {
        match reading(text, &settings) {
            Ok(reading) => reading.topology.validate().unwrap(),
            Err(error) => prop_assert!(error.to_string().contains("net.csv")),
        }
    }
}

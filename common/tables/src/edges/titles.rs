//! What the titles of columns mean. All are compared as [`plain_title`] gives them.

use crate::{Naming, plain_title};

/// Titles of a source and a target that go together. The earlier pair wins: beside `tf` or `from`,
/// a column `source` says where the row comes from.
const PAIRS: [[&str; 2]; 12] = [
    ["from", "to"],
    ["regulator", "target"],
    ["tf", "target"],
    ["sourcegenesymbol", "targetgenesymbol"],
    ["source", "target"],
    ["regulatorgenename", "regulatedname"],
    ["regulatorname", "regulatedname"],
    ["node1", "node2"],
    ["gene1", "gene2"],
    ["protein1", "protein2"],
    ["nodea", "nodeb"],
    ["genea", "geneb"],
];

const SOURCES: [&str; 10] = [
    "regulator",
    "regulatory",
    "tf",
    "transcriptionfactor",
    "from",
    "source",
    "src",
    "origin",
    "sender",
    "upstream",
];
const TARGETS: [&str; 12] = [
    "target",
    "regulated",
    "to",
    "dst",
    "dest",
    "destination",
    "tgt",
    "tg",
    "receiver",
    "recipient",
    "downstream",
    "gene",
];

/// What may follow one of those words: `FromNodeId`, `targetGene`.
const SUFFIXES: [&str; 9] = ["", "s", "id", "node", "nodeid", "name", "gene", "symbol", "vertex"];

/// These name the ends only above the first two columns: further on, `start` and `end` are times.
const LEADING_PAIRS: [[&str; 2]; 6] = [
    ["parent", "child"],
    ["start", "end"],
    ["tail", "head"],
    ["u", "v"],
    ["i", "j"],
    ["row", "col"],
];

/// Parts of the titles of confidences, the most telling first.
const CONFIDENCES: [&str; 7] =
    ["confidence", "importance", "combinedscore", "score", "prob", "posterior", "weight"];

const ASCENDING: [&str; 11] = [
    "p",
    "padj",
    "adjp",
    "padjust",
    "padjusted",
    "q",
    "fdr",
    "evalue",
    "rank",
    "ranking",
    "distance",
];

fn find(titles: &[String], words: &[&str]) -> Option<usize> {
    let is_it = |title: &String, word: &str| {
        title.strip_prefix(word).is_some_and(|suffix| SUFFIXES.contains(&suffix))
    };
    words.iter().find_map(|word| titles.iter().position(|title| is_it(title, word)))
}

/// The columns of the source and the target, if both are named.
pub(super) fn ends(titles: &[String]) -> Option<[usize; 2]> {
    let column = |title: &str| titles.iter().position(|own| own == title);
    let paired = PAIRS.iter().find_map(|[from, to]| Some([column(from)?, column(to)?]));
    paired.or_else(|| Some([find(titles, &SOURCES)?, find(titles, &TARGETS)?]))
}

/// Whether the titles of the first two columns say that the second is the source.
pub(super) fn are_reversed(first: &str, second: &str) -> bool {
    LEADING_PAIRS.contains(&[second, first])
        || find(&[first.to_owned()], &["target"]).is_some()
        || find(&[second.to_owned()], &["source", "regulator", "tf"]).is_some()
}

/// Whether two titles differ only as `user1` and `user2` do, or `id_a` and `id_b`.
pub(super) fn are_paired(first: &str, second: &str) -> bool {
    [('1', '2'), ('a', 'b')].into_iter().any(|(one, two)| {
        first
            .strip_suffix(one)
            .is_some_and(|stem| !stem.is_empty() && second.strip_suffix(two) == Some(stem))
    })
}

pub(super) fn naming(titles: &[String]) -> Naming {
    let has = |title: &str| titles.iter().any(|own| own == title);
    let is_leading_pair = matches!(titles, [a, b, ..] if LEADING_PAIRS.iter().any(|pair| {
        *pair == [a, b] || *pair == [b, a]
    }));
    let is_cytoscape = has("sharedname") || (has("name") && has("interaction"));
    let names_value = titles.len() > 2 && titles.iter().any(|title| is_value(title));
    if (has("source") && has("target")) || (has("from") && has("to")) {
        Naming::Certain
    } else if ends(titles).is_some()
        || is_leading_pair
        || is_cytoscape
        || names_value
        || titles == ["v1", "v2"]
    {
        Naming::Likely
    } else {
        Naming::None
    }
}

/// Whether the column is known to hold something else than nodes.
pub(super) fn is_value(title: &str) -> bool {
    is_sign(title)
        || may_be_sign(title)
        || is_confidence(title)
        || ["pvalue", "pval", "rank", "time", "timestamp", "date", "key"].contains(&title)
}

pub(super) fn is_confidence(title: &str) -> bool {
    CONFIDENCES.contains(&title) || is_weight(title)
}

/// Whether the column may number the rows.
pub(super) fn is_serial(title: &str) -> bool {
    ["id", "edgeid", "edge", "index", "idx", "row", "no", "nr", "n", "number"].contains(&title)
}

pub(crate) fn is_sign(title: &str) -> bool {
    ["sign", "signs", "mor", "modeofregulation", "polarity"].contains(&title)
}

/// Whether the column holds signs if its cells look like them.
pub(crate) fn may_be_sign(title: &str) -> bool {
    let title = title.strip_suffix("type").filter(|stem| !stem.is_empty()).unwrap_or(title);
    ["effect", "regulation", "mode", "function", "type", "interaction", "relation", "relationship"]
        .contains(&title)
}

pub(crate) fn is_weight(title: &str) -> bool {
    ["weight", "weights", "edgeweight"].contains(&title)
}

/// Whether a column of 0 and 1 says which pairs are edges.
pub(super) fn is_presence(title: &str) -> bool {
    let title = title.strip_prefix("is").unwrap_or(title);
    [
        "edge",
        "exists",
        "present",
        "gold",
        "goldstandard",
        "truth",
        "groundtruth",
        "true",
        "trueedge",
    ]
    .contains(&title)
}

/// Whether the least value under this title is the surest, as with a p-value or a rank.
pub fn is_ascending(title: &str) -> bool {
    let title = plain_title(title);
    let is_probability_value = ["pval", "qval"].iter().any(|part| title.contains(part));
    ASCENDING.contains(&&*title) || (is_probability_value && !title.contains("log"))
}

/// Of the titles of a prediction's columns of numbers, the one to rank by: a confidence, or else a
/// p-value or a rank, or else the only one.
pub fn confidence_among(titles: &[&str]) -> Option<usize> {
    let plain: Vec<String> = titles.iter().map(|title| plain_title(title)).collect();
    let exact = |part: &&str| plain.iter().position(|title| title == part);
    let partial =
        |part: &&str| plain.iter().position(|title| title.contains(part) && !is_ascending(title));
    (CONFIDENCES.iter().find_map(exact))
        .or_else(|| CONFIDENCES.iter().find_map(partial))
        .or_else(|| plain.iter().position(|title| is_ascending(title)))
        .or((titles.len() == 1).then_some(0))
}

//! Boolean models: their inputs, deep formulas, and SBML-qual.

use super::*;

fn levels(folder: &Folder, line: &str, genes: &str) -> String {
    folder.ok(&format!("biology {line} --experiments wildtype --hidden 0"));
    let levels = wild_type(folder);
    genes.split(' ').map(|gene| levels[gene].round()).join("")
}

fn apply(operator: &str, operands: &[&str]) -> String {
    format!("<apply><{operator}/>{}</apply>", operands.concat())
}

fn is(species: &str, relation: &str, level: u32) -> String {
    apply(relation, &[&format!("<ci> {species} </ci><cn type='integer'>{level}</cn>")])
}

/// A species, its default level, and other levels with their conditions.
type Transition<'a> = (&'a str, u32, &'a [(u32, &'a str)]);

/// The species are their attributes, and the transitions their output, default level and terms.
fn qual(species: &[&str], transitions: &[Transition]) -> String {
    let species = species.iter().map(|it| format!("<q:qualitativeSpecies {it}/>\n")).join("");
    let transitions = transitions.iter().map(|(output, usual, terms)| {
        let term = |(level, math): &(u32, &str)| {
            format!("<q:functionTerm q:resultLevel='{level}'><math>{math}</math></q:functionTerm>")
        };
        format!(
            "<q:transition><q:listOfInputs><q:input q:id='theta' q:thresholdLevel='2'/></q:listOfInputs>
            <q:listOfOutputs><q:output q:qualitativeSpecies='{output}'/></q:listOfOutputs>
            <q:listOfFunctionTerms><q:defaultTerm q:resultLevel='{usual}'/>{}</q:listOfFunctionTerms></q:transition>\n",
            terms.iter().map(term).join("")
        )
    });
    format!(
        "<sbml xmlns:q='http://www.sbml.org/sbml/level3/version1/qual/version1'><model>
        <q:listOfQualitativeSpecies>{species}</q:listOfQualitativeSpecies>
        <q:listOfTransitions>{}</q:listOfTransitions></model></sbml>",
        transitions.collect::<String>()
    )
}

#[test]
fn inputs_and_other_genes_can_be_held() {
    let folder = Folder::new();
    folder.write("a.bnet", "Own, Own\nA, Free & !Own\nB, A\n");
    for (flags, expected) in [
        ("", "1011"),
        ("--inputs on", "1100"),
        ("--inputs off --set Free=1", "1011"),
        ("--set Free=0,B=on", "0001"),
        ("--set A=0 --set Own=1", "1100"),
    ] {
        assert_eq!(
            levels(&folder, &format!("a.bnet {flags}"), "Free Own A B"),
            expected,
            "{flags}"
        );
    }
    assert!(folder.error("biology a.bnet --set free=0").contains("`Free`"));
    assert!(folder.error("biology a.bnet --set Free").contains("GENE=1"));
}

#[test]
fn a_formula_can_be_nested_thousands_deep() {
    let (folder, depth) = (Folder::new(), 10_001);
    folder.write("a.bnet", format!("Y, {}X{}", "!(".repeat(depth), " & X)".repeat(depth)));
    assert_eq!(levels(&folder, "a.bnet", "X Y"), "10");
    let math = "<apply><not/>".repeat(depth) + &*is("X", "eq", 1) + &*"</apply>".repeat(depth);
    folder.write("a.sbml", qual(&["q:id='X'", "q:id='Y'"], &[("Y", 0, &[(1, &math)])]));
    assert_eq!(levels(&folder, "a.sbml", "X Y"), "10");
}

#[test]
fn the_conditions_of_sbml_qual_follow_their_truth_tables() {
    let folder = Folder::new();
    let (a, b, c) = (&*is("A", "eq", 1), &*is("B", "gt", 0), &*is("C", "neq", 0));
    let either = apply("or", &[&apply("and", &[a, &is("B", "leq", 0)]), c, "<false/>"]);
    let model = qual(
        &["A", "B", "C", "Or", "Odd", "Unless", "Less"]
            .map(|id| format!("q:id='{id}'"))
            .each_ref()
            .map(String::as_str),
        &[
            ("Or", 0, &[(1, &either)]),
            ("Odd", 0, &[(1, &apply("xor", &[a, b, c]))]),
            ("Unless", 1, &[(0, &apply("implies", &[a, b]))]),
            ("Less", 0, &[(1, &apply("lt", &["<ci>A</ci><ci>B</ci>"]))]),
        ],
    );
    folder.write("a.xml", model);
    for [a, b, c] in (0..8).map(|row| [row & 1, row >> 1 & 1, row >> 2]) {
        let expected = [a & !b | c, a ^ b ^ c, a & !b, !a & b].iter().join("");
        assert_eq!(
            levels(&folder, &format!("a.xml --set A={a},B={b},C={c}"), "Or Odd Unless Less"),
            expected
        );
    }
}

#[test]
fn a_species_with_several_levels_becomes_a_gene_for_each() {
    let folder = Folder::new();
    let high = apply("geq", &["<ci>S_1</ci><ci>theta</ci>"]);
    for (level, expected) in ["0000", "1010", "1111"].into_iter().enumerate() {
        let input = format!(
            "q:id='S_1' q:name='EGF' q:maxLevel='2' q:constant='true' q:initialLevel='{level}'"
        );
        let terms = [(1, &*is("S_1", "eq", 1)), (2, &high)];
        folder.write("a.sbml", qual(&[&input, "q:id='S_2' q:name='Erk 1'"], &[("S_2", 0, &terms)]));
        assert_eq!(levels(&folder, "a.sbml", "EGF_b1 EGF_b2 Erk_1_b1 Erk_1_b2"), expected);
    }
}

#[test]
fn a_broken_logical_model_is_refused_with_its_line() {
    let folder = Folder::new();
    for (output, math, cause) in [
        ("A", is("Z", "eq", 1), "no species `Z`"),
        ("Z", is("A", "eq", 1), "no species `Z`"),
        ("A", is("A", "plus", 1), "only compare levels"),
        ("A", "<apply/>".to_owned(), "only compare levels"),
        ("A", String::new(), "no condition"),
    ] {
        let error = folder
            .write("a.sbml", qual(&["q:id='A'"], &[(output, 0, &[(1, &math)])]))
            .error("biology a.sbml");
        assert!(error.contains(cause) && error.contains("a.sbml:"), "{error}");
    }
}

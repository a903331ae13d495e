//! Reading and writing gene networks.

use super::*;

#[test]
fn our_sbml_is_read_back_unless_it_was_edited() {
    let folder = Folder::new();
    folder
        .write("odd.tsv", "1a\tb-c\t+\nb-c\t<x>\t-\n=y\tcell\t+\n")
        .ok(&format!("biology odd.tsv {QUICK}"));
    let (model, knockouts) =
        (folder.read("biology-out/model.xml"), data(&folder, "knockouts_noise_free"));
    assert!(folder.read("biology-out/wildtype.tsv").starts_with("1a\tb-c\t<x>\t'=y\tcell\n"));
    folder.write("copy.xml", model.replace('\n', "\r\n")).ok(&format!("biology copy.xml {QUICK}"));
    assert!(largest_gap(&knockouts, &data(&folder, "knockouts_noise_free")) < 1e-6);
    folder.write("edited.xml", model.replace("<power/>", "<times/>"));
    assert!(folder.error("biology edited.xml").contains("has been edited"));
}

#[test]
fn our_sbml_is_read_after_libsbml_has_saved_it_again() {
    const SAVE: &str = "import sys, libsbml
document = libsbml.readSBML('biology-out/model.xml'); model = document.getModel()
model.setName('mine'); model.getSpecies(0).setMetaId('m'); model.setNotes('seen', True)
libsbml.writeSBML(document, 'saved.xml')
rate = model.getParameter(1); rate.setValue(rate.getValue() * 1.000001 + 1e-9)
libsbml.writeSBML(document, 'edited.xml')";
    let folder = Folder::new();
    folder.write("rules.bnet", "A, maj(A, B, C)\nB, all(A, !C)\nC, sumlt(A, B, 2)\n");
    for network in ["--genes 30", "rules.bnet"] {
        let Some(mut python) = checker("python3", &["-c", "import libsbml"]) else { return };
        folder.ok(&format!("biology {network} {QUICK}"));
        let knockouts = data(&folder, "knockouts_noise_free");
        assert!(python.args(["-c", SAVE]).current_dir(folder.path("")).status().unwrap().success());
        folder.ok(&format!("biology saved.xml {QUICK}"));
        assert!(largest_gap(&knockouts, &data(&folder, "knockouts_noise_free")) < 1e-5);
        assert!(folder.error("biology edited.xml").contains("has been edited"));
    }
}

#[test]
fn inputs_that_trouble_other_tools() {
    let folder = Folder::new();
    let error = folder.write("twice.bnet", "A, B\nB, A\nA, !B\n").error("biology twice.bnet");
    assert!(
        error.contains("`A` already has a formula, on line 1") && error.contains("twice.bnet:3"),
        "{error}"
    );

    folder.write("feedback.tsv", "0\t1\t+\n1\t2\t+\n2\t1\t-\n");
    assert_eq!(folder.json("biology feedback.tsv")["nodes_in_cycles"], 2);

    folder.write("fifty.tsv", (0..50).map(|regulator| format!("R{regulator}\thub\t+\n")).join(""));
    assert_eq!(folder.json(&format!("biology fifty.tsv {QUICK}"))["directed_edges"], 50);
    folder.write(
        "fifty.bnet",
        format!("hub, {}", (0..50).map(|regulator| format!("R{regulator}")).join(" & ")),
    );
    folder.ok(&format!("biology fifty.bnet {QUICK}"));
    assert!(
        wild_type(&folder)["hub"] > 0.9
            && data(&folder, "knockouts_noise_free").iter().all(|row| row[0] == 0.0)
    );

    folder
        .write("equal.tsv", "a\tb\t+\na\tb\t+\nb\tc\t-\n")
        .ok(&format!("biology equal.tsv {QUICK}"));
    assert_eq!(folder.read("biology-out/goldstandard_signed.tsv"), "a\tb\t+\nb\tc\t-\n");
    for (file, text) in [("clash.tsv", "a\tb\t+\na\tb\t-\n"), ("clash.sif", "a 1 b\na -1 b\n")] {
        let error = folder.write(file, text).error(&format!("biology {file}"));
        assert!(
            error.contains("the sign + on line 1") && error.contains(&format!("{file}:2")),
            "{error}"
        );
    }
}

#[test]
fn bad_files_are_refused_with_their_cause() {
    let folder = Folder::new();
    let files = [
        ("a.bnet", "A, B &\n"),
        ("a.bnet", "A, (B | C\n"),
        ("a.bnet", "A = B\n"),
        ("a.sif", "A B\n"),
        ("a.xml", "<BIF/>"),
        ("a.xml", "<sbml>\n<species id=\"A\"/>\n</sbml>"),
        ("a.xml", "<sbml>\n<model><math/></model>\n</sbml>"),
        ("a.xml", "<sbml>\n<model>\n</sbml>"),
    ];
    insta::assert_snapshot!(
        files
            .map(|(name, text)| folder.write(name, text).error(&format!("biology {name}")))
            .join("\n")
    );
}

#[test]
fn cut_and_mutated_files_never_panic() {
    use cosym_core::{Seed, Source};
    use rand::RngExt;
    let (registry, mut rng) = (crate::domains::registry(), Seed(1).rng());
    let format = |name: &str| registry.formats.get(name).unwrap().plugin.clone();
    let (bnet, mut sbml) = ("targets, factors\nA, !(B & é) | 1\nB, A & !B # on\n", Vec::new());
    format("sbml")
        .write(&format("bnet").read(&Source::new("a", bnet), &registry).unwrap(), &mut sbml)
        .unwrap();
    let mut samples =
        vec![("bnet", bnet.into()), ("sif", "a 1 b c\nb\t-1\té\nd\n".into()), ("sbml", sbml)];
    samples.extend(
        shared("data/genes/dream4_size10_1_model.xml")
            .map(|path| ("sbml", fs::read(path).unwrap())),
    );
    for (name, bytes) in samples {
        let refusals = (0..300).filter(|_| {
            let (mut bytes, place): (Vec<u8>, _) =
                (bytes.clone(), rng.random_range(0..bytes.len()));
            match b"09-(,<\n \xff".get(rng.random_range(0..10)) {
                Some(&byte) => bytes[place] = byte,
                None => bytes.truncate(place),
            }
            let document = format(name).read(&Source::new("a", bytes), &registry);
            document.and_then(|document| format(name).write(&document, &mut Vec::new())).is_err()
        });
        assert!((1..300).contains(&refusals.count()), "{name}");
    }
}

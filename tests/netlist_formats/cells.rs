//! Designs as synthesis writes them: Liberty cells, LUTs, registers of every kind and black boxes.

use std::sync::Arc;

use cosym::Liberty;
use cosym_core::{ComponentLibrary, FileFormat, Source, files};
use cosym_netlist_formats::{Blif, Verilog};
use cosym_testing::{checker, shared};
use cosym_yaml_library::YamlLibrary;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::{abc, assert_equivalent, yosys};
use crate::common::{Folder, number, repository};

const LIBRARY: &str = include_str!("small.lib");
const ADDER: &str = include_str!("adder.v");
const REGISTERS: &str = include_str!("registers.v");

const BLACK_BOXES: &str =
    "(* blackbox *) module PLL (i, o); parameter RATIO = 1; input i; output o; endmodule
module boxes (input clk, a, e, inout pad, output [1:0] data, output bus, seen);
  PLL #(.RATIO(2)) pll (.i(clk), .o(fast));
  NAND2 u1 (.A(a), .B(e), .Y(n));
  RAM ram (.CK(fast), .ADDRESS({n, a}), .DATA(data));
  TBUF t1 (.A(a), .EN(e), .Y(bus)), t2 (.A(n), .EN(a), .Y(bus));
  assign pad = e ? n : 1'bz;
  LATCH hold (.D(pad), .GN(n), .Q(seen));
  TAP tap ();
endmodule";

fn with_adder() -> Folder {
    let folder = Folder::new();
    folder.write("small.lib", LIBRARY).write("adder.v", ADDER);
    folder
}

/// Inputs, outputs, gates, flip-flops and depth.
fn counts(folder: &Folder, arguments: &str) -> [f64; 5] {
    let names = ["inputs", "outputs", "gates", "flip_flops", "depth"];
    let measured = folder.json(&format!("stats {arguments} --metrics {}", names.join(",")));
    names.map(|name| number(&measured[name]))
}

/// Has Yosys make plain logic of `file`, after the commands `first`, with `clocking` for its registers.
fn lowered(folder: &Folder, file: &str, first: &str, clocking: &str) -> String {
    let read = if file.ends_with(".v") { "read_verilog -icells" } else { "read_blif" };
    let plain = format!("{file}.plain.blif");
    yosys(
        folder,
        &format!(
            "{read} {file}; hierarchy -auto-top; {first} proc; flatten; hierarchy -auto-top; splitnets -ports; techmap; {clocking}; \
             techmap; setundef -undriven -init -zero; aigmap; opt_clean -purge; write_blif {plain}"
        ),
    );
    plain
}

#[track_caller]
fn assert_same_behaviour(folder: &Folder, a: &str, b: &str) {
    let Some(said) = abc(folder, &format!("dsec {a} {b}")) else { return };
    assert!(said.contains("Networks are equivalent"), "{a} and {b}: {said}");
}

#[test]
fn a_mapped_design_counts_its_instances_and_keeps_them_in_every_round_trip() {
    let folder = with_adder();
    let expected = [7.0, 5.0, 5.0, 3.0, 4.0];
    assert_eq!(counts(&folder, "adder.v --library small.lib"), expected);
    let measured = folder.json("stats adder.v --library small.lib");
    assert_eq!([&measured["area"], &measured["nodes"]], [&json!(106.0), &json!(15)]);

    folder.write("component-libraries/small.lib", LIBRARY);
    for line in [
        "adder.v out.v",
        "out.v out.blif",
        "out.blif back.v",
        "adder.v out.bench",
        "adder.v out.aig",
    ] {
        folder.ok(&format!("convert {line}"));
    }
    for file in ["out.v", "out.blif", "back.v"] {
        assert_eq!(counts(&folder, file), expected, "{file}");
    }
    insta::assert_snapshot!([folder.read("out.v"), folder.read("out.blif")].join("\n"));
    if checker("yosys", &["-V"]).is_none() {
        return;
    }
    // Yosys reads neither buses nor power pins of cells whose functions it wants.
    folder.write("small.lib", format!("{}}}", LIBRARY.split("cell (RAM)").next().unwrap()));
    folder.write("adder.v", ADDER.replace(", .VDD(power)", ""));
    let plain = |file| {
        lowered(&folder, file, "read_liberty -ignore_miss_func small.lib;", "async2sync; dffunmap")
    };
    let original = plain("adder.v");
    for file in [plain("out.v"), plain("back.v"), "out.bench".to_owned(), "out.aig".to_owned()] {
        assert_same_behaviour(&folder, &original, &file);
    }
}

#[test]
fn every_kind_of_register_survives_in_each_of_the_ways_that_yosys_writes_it() {
    let folder = Folder::new();
    folder.write("in.v", REGISTERS);
    assert!(folder.error("convert in.v out.bench").contains("use .v or .blif"));
    if checker("yosys", &["-V"]).is_none() {
        return;
    }
    yosys(
        &folder,
        "read_verilog in.v; synth; write_verilog always.v; write_verilog -noexpr cells.v",
    );
    let original = lowered(&folder, "in.v", "", "clk2fflogic");
    for (source, written) in
        [("in.v", "a.v"), ("always.v", "b.blif"), ("cells.v", "c.v"), ("b.blif", "d.v")]
    {
        folder.ok(&format!("convert {source} {written}"));
        assert_eq!(counts(&folder, written)[3], 16.0, "{written}");
        assert_same_behaviour(&folder, &original, &lowered(&folder, written, "", "clk2fflogic"));
    }
}

#[test]
fn the_forms_of_one_synthesised_design_measure_alike() {
    let Some(data) = shared("data/circuits/synthesised") else { return };
    let folder = Folder::new();
    for file in ["uart.default.v", "uart.default.blif", "uart.noexpr.v"] {
        assert_eq!(
            counts(&folder, &folder.bring(data.join(file))),
            [11.0, 3.0, 79.0, 55.0, 5.0],
            "{file}"
        );
    }
    // Three of its 77 covers are Yosys's constants.
    let luts = folder.bring(data.join("uart.lut6.blif"));
    for written in ["out.v", "out.blif", "out.bench"] {
        folder.ok(&format!("convert {luts} {written}"));
        assert_eq!(counts(&folder, written), [11.0, 3.0, 74.0, 55.0, 3.0], "{written}");
    }
    assert_equivalent(&folder, "", &luts, "out.bench");
    assert!(folder.read("out.bench").starts_with('#') && !folder.read("out.bench").contains("LUT"));
}

#[test]
fn the_luts_of_every_tool_are_the_same_component() {
    let module = |body: &str| format!("module m (input a, b, s, output y);\n{body}\nendmodule");
    let folder = Folder::new();
    folder.write("mux.blif", ".model m\n.inputs a b s\n.outputs y\n.names a b s y\n1-0 1\n-11 1\n");
    for body in [
        "assign y = s ? b : a;",
        "assign y = 8'hca >> {s, b, a};",
        "\\$lut #(.LUT(8'hca), .WIDTH(32'd3)) u (.A({s, b, a}), .Y(y));",
        "\\$_MUX_ u (.A(a), .B(b), .S(s), .Y(y));",
        "LUT3 #(.INIT(8'hCA)) u (.I0(a), .I1(b), .I2(s), .O(y));",
        "SB_LUT4 u (.I0(1'b0), .I1(a), .I2(b), .I3(s), .O(y)); defparam u.LUT_INIT = 16'hf0cc;",
    ] {
        folder.write("in.v", module(body)).ok("convert in.v out.v");
        folder.ok("convert out.v out.bench");
        assert_eq!(counts(&folder, "out.v"), [3.0, 1.0, 1.0, 0.0, 1.0], "{body}");
        assert_equivalent(&folder, "", "mux.blif", "out.bench");
    }
}

#[test]
fn the_pins_of_black_boxes_are_terminals() {
    let folder = with_adder();
    folder.write("boxes.v", BLACK_BOXES).ok("convert boxes.v out.v --library small.lib");
    for file in ["boxes.v", "out.v"] {
        // Beside four ports, the inputs are `fast`, `bus` and the two bits of `data`.
        let arguments = format!("{file} --library small.lib");
        assert_eq!(counts(&folder, &arguments), [8.0, 9.0, 1.0, 1.0, 1.0], "{file}");
        assert_eq!(folder.json(&format!("stats {arguments}"))["black_boxes"], 5);
    }
    insta::assert_snapshot!(folder.read("out.v"));
    yosys(&folder, "read_liberty -lib small.lib; read_verilog out.v; hierarchy -check -top boxes");
}

#[test]
fn faults_are_those_of_instances() {
    let folder = with_adder();
    let instances = ["low.add", "high.add", "u1", "u2", "u3"];
    for faults in ["all", "weak"] {
        let flags = format!("--library small.lib --faults {faults}");
        folder.ok(&format!("inject adder.v {flags} --cases 30 --file seen.jsonl"));
        assert!(!folder.read("seen.jsonl").contains("if_faulty"));
        let found =
            folder.json(&format!("diagnose adder.v {flags} --observations seen.jsonl --best 9"));
        for result in found["results"].as_array().unwrap() {
            assert!(instances.iter().any(|name| result["injected"] == json!([name])), "{result}");
            let diagnoses = result["diagnoses"].as_array().unwrap();
            assert!(diagnoses.iter().any(|it| it["diagnosis"] == result["injected"]), "{result}");
        }
    }

    // Both outputs of one adder are wrong.
    let inputs = json!({ "a[0]": 0, "b[0]": 0, "a[1]": 0, "b[1]": 0 });
    let seen =
        json!({ "inputs": inputs, "outputs": { "low.raw": 1, "high.raw": 1, "carry[2]": 0 } });
    folder.write("seen.jsonl", seen.to_string());
    for flags in ["--faults weak", "--probabilities", "--faults weak --backend junction-tree"] {
        let found = folder.json(&format!(
            "diagnose adder.v --library small.lib --observations seen.jsonl {flags}"
        ));
        let result: &Value = &found["results"][0];
        assert_eq!(result["diagnosis"], json!(["low.add"]), "{flags}");
        assert!(result["probabilities"].as_object().is_none_or(|all| all.len() == instances.len()));
    }
}

#[test]
fn the_critical_path_follows_the_tables() {
    let folder = with_adder();
    let chain = "module m (input a, output y); INV p (.A(a), .Y(n)), q (.A(n), .Y(y)), r (.A(n), .Y(o)), s (.A(n), .Y()); endmodule";
    // A load of 1.5 takes 1 + 2 * 1.5, and so long a transition makes the next inverter take 1 + 1.5.
    assert_eq!(
        folder.write("chain.v", chain).json("stats chain.v --library small.lib")["critical_path"],
        6.5
    );
}

#[test]
fn a_generated_system_is_made_of_the_cells() {
    let folder = with_adder();
    folder.ok("generate ws --nodes 30 --degree 4 --p 0 --library small.lib --out made.v");
    // Only a node of four inputs fits no cell.
    let made = folder.read("made.v");
    let cells = ["INV ", "NAND2 ", "AOI21 "].map(|cell| made.matches(cell).count());
    assert!(cells.iter().sum::<usize>() >= 28, "{made}");
    assert_eq!(folder.json("stats made.v --library small.lib")["nodes"], 30);
}

#[test]
fn errors_in_cells_and_libraries_name_the_line() {
    let folder = with_adder();
    let mut errors = vec![folder.error("stats adder.v")];
    for (right, wrong) in [
        ("NAND2", "NAND3"),
        (".A1(", ".A3("),
        (".B(flag), ", ""),
        (".Y(n2)", ".Y(n1)"),
        (".A(n3)", ".A(sum)"),
    ] {
        errors.push(
            folder.write("a.v", ADDER.replace(right, wrong)).error("stats a.v --library small.lib"),
        );
    }
    for (right, wrong) in [
        ("!(A B)", "!(A B"),
        ("area : 3", "area : big"),
        ("area : 3", "area 3"),
        ("bus_type : pair;", ""),
        ("  }\n}", "  }"),
    ] {
        errors.push(
            folder
                .write("a.lib", LIBRARY.replacen(right, wrong, 1))
                .error("stats adder.v --library a.lib"),
        );
    }
    insta::assert_snapshot!(errors.join("\n"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 600, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_library_or_design_is_refused_or_survives_a_round_trip(
        sample in 0..4_usize, at: prop::sample::Index, cut in 0..6_usize, noise in "[ADY01z(){},;.:\"!\\\\é \n]{0,2}",
    ) {
        let mut texts = [LIBRARY, ADDER, REGISTERS, BLACK_BOXES].map(|text| text.as_bytes().to_vec());
        let (damaged, at) = (&mut texts[sample], at.index([LIBRARY, ADDER, REGISTERS, BLACK_BOXES][sample].len()));
        damaged.splice(at..damaged.len().min(at + cut), noise.bytes());
        let gates = YamlLibrary(files::load(&repository("component-libraries/gates.yaml")).unwrap());
        let library = Liberty(vec![Source::new("a.lib", texts[0].clone())]).extend(&gates.library().unwrap());
        let design = Source::new("a.v", texts[sample.max(1)].clone());
        match library.map(Arc::new).and_then(|library| Ok((Verilog.read(&design, &library)?, library))) {
            Err(error) => prop_assert!(["a.v", "a.lib"].iter().any(|it| error.to_string().contains(it)), "{error}"),
            Ok((system, library)) => for format in [&Verilog as &dyn FileFormat, &Blif] {
                let mut written = Vec::new();
                format.write(&system, &mut written).unwrap();
                let again = format.read(&Source::new("b", written), &library);
                prop_assert!(again.is_ok(), "{:#}", again.unwrap_err());
            }
        }
    }
}

//! BLIF, Verilog, AIGER and GraphML netlists, checked by ABC and Yosys.

mod cells;

use std::sync::Arc;

use cosym_core::{ComponentLibrary, FileFormat, Source, files};
use cosym_netlist_formats::{Aiger, Bench, Blif, Verilog};
use cosym_testing::{checker, shared};
use cosym_yaml_library::YamlLibrary;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::common::{Folder, repository};

/// All that formats have trouble with: keywords and brackets in names, an input that is an output,
/// a repeated output, wide gates, constants, and a flip-flop that starts at 1.
const AWKWARD: &str = "\
INPUT(a[0])
INPUT(wire)
INPUT(3)
INPUT(clock)

OUTPUT(y)
OUTPUT(wire)
OUTPUT(y)
OUTPUT(q)
OUTPUT(z)

q = DFF1(y)
r = DFF(n)
one = vdd
zero = gnd
n = NOR(q, zero, clock)
m = NAND(r, one, 3)
y__part1 = XOR(a[0], wire)
y__part2 = XOR(y__part1, 3)
y__part3 = XOR(y__part2, n)
y__part4 = XOR(y__part3, m)
y__part5 = XOR(y__part4, q)
y = XNOR(y__part5, r)
z = BUFF(m)
";

fn abc(folder: &Folder, commands: &str) -> Option<String> {
    let mut abc = checker("berkeley-abc", &["-c", "quit"])?;
    let output = abc.args(["-c", commands]).current_dir(folder.path("")).output().unwrap();
    Some(String::from_utf8_lossy(&output.stdout).into_owned())
}

#[track_caller]
fn assert_equivalent(folder: &Folder, options: &str, a: &str, b: &str) {
    let Some(said) = abc(folder, &format!("cec {options} {a} {b}")) else { return };
    assert!(said.contains("Networks are equivalent"), "{a} and {b}: {said}");
}

#[track_caller]
fn yosys(folder: &Folder, commands: &str) {
    let Some(mut yosys) = checker("yosys", &["-V"]) else { return };
    let output = yosys.args(["-q", "-p", commands]).current_dir(folder.path("")).output().unwrap();
    assert!(output.status.success(), "{commands}: {}", String::from_utf8_lossy(&output.stderr));
}

fn as_bench(name: &str, text: &str) -> String {
    let folder = Folder::new();
    folder.write(name, text).ok(&format!("convert {name} out.bench"));
    folder.read("out.bench")
}

#[test]
fn a_round_trip_changes_nothing() {
    let folder = Folder::new();
    folder.write("in.bench", AWKWARD).ok("convert in.bench clean.bench");
    assert_eq!(folder.json("stats clean.bench")["gates"], 6);
    for format in ["bench", "blif", "v", "graphml"] {
        folder.ok(&format!("convert clean.bench there.{format}"));
        folder.ok(&format!("convert there.{format} back.bench"));
        assert_eq!(folder.read("back.bench"), folder.read("clean.bench"), "{format}");
    }
    folder.ok("convert clean.bench there.aag");
    insta::assert_snapshot!(
        ["bench", "blif", "v", "aag"].map(|x| folder.read(&format!("there.{x}"))).join("\n")
    );
}

/// Writes every format, and has the outside tools read them and compare them with `source`.
fn check_conversions(folder: &Folder, source: &str) {
    for format in ["bench", "blif", "v", "aig", "aag"] {
        folder.ok(&format!("convert {source} out.{format}"));
    }
    yosys(
        folder,
        "read_blif out.blif; design -reset; read_verilog out.v; design -reset; read_aiger out.aig; design -reset; read_aiger out.aag",
    );
    // ABC takes the clock for one more input.
    let verilog = folder.read("out.v");
    if verilog.contains("posedge") {
        folder.write("out.v", verilog.replacen("input clock, ", "input ", 1));
    }
    folder.ok("convert out.aag again.blif");
    for file in ["out.bench", "out.blif", "out.v", "out.aig", "again.blif"] {
        assert_equivalent(folder, "-n", source, file);
    }
}

#[test]
fn outside_tools_read_what_is_written_and_find_it_equal() {
    let Some(data) = shared("data/circuits") else { return };
    let folder = Folder::new();
    for file in [
        "iscas85/c432.bench",
        "iscas85/c2670.bench",
        "iscas89/s1196.bench",
        "itc99/b05.bench",
        "blif/c17.lgsynth91.blif",
        "blif/b12.itc99.blif",
        "blif/ctrl.epfl.blif",
        "aiger/c880.aig",
        "aiger/ctrl.epfl.aig",
        "verilog/c432.assign.v",
        "verilog/ctrl.epfl.v",
    ] {
        check_conversions(&folder, &folder.bring(data.join(file)));
    }
}

#[test]
fn wide_gates_of_generated_circuits_suit_abc_and_keep_their_count() {
    let folder = Folder::new();
    folder.ok("generate sba --nodes 400 --degree 4 --alpha 1 --library gates --out wide.bench");
    assert!(folder.read("wide.bench").contains("__part6"));
    check_conversions(&folder, "wide.bench");
    for format in ["bench", "blif", "v"] {
        assert_eq!(folder.json(&format!("stats out.{format}"))["nodes"], 400, "{format}");
    }
}

#[test]
fn every_reference_file_is_read_or_refused_for_its_reason() {
    let Some(data) = shared("data/circuits") else { return };
    let folder = Folder::new();
    let paths =
        ["aiger", "blif", "verilog"].into_iter().flat_map(|f| data.join(f).read_dir().unwrap());
    for file in paths.map(|entry| folder.bring(entry.unwrap().path())) {
        let refusal = match file.as_str() {
            "s27.cells.v" => ["`DFFSRX1` is an unknown cell", "--library", "s27.cells.v:51"],
            _ => {
                folder.ok(&format!("stats {file}"));
                continue;
            }
        };
        let error = folder.error(&format!("stats {file}"));
        assert!(refusal.iter().all(|part| error.contains(part)), "{error}");
    }
    for (file, twin, options) in [
        ("c880.primitives.v", "iscas85/c880.bench", "-n"),
        ("c432.genus.v", "iscas85/c432.bench", "-n"),
        ("s27.dff.v", "iscas89/s27.bench", ""),
        ("s298.dff.v", "iscas89/s298.bench", ""),
    ] {
        folder.ok(&format!("convert {file} ours.bench"));
        assert_equivalent(&folder, options, "ours.bench", &folder.bring(data.join(twin)));
    }
}

const HIERARCHY: &str = "`timescale 1ns / 1ps
module half (input a, b, output s, c);  /* ANSI ports */
  xor #1 (s, a, b);
  assign c = a && b;
endmodule
(* top *) module main (x, y, pick, sum, rest);
  input [1:0] x; input [0:1] y; input pick;
  output [2:0] sum; output [3:0] rest;
  wire c0, s1, c1, c2;
  half h0 (x[0], y[1], sum[0], c0), h1 (.b(y[0]), .a(x[1]), .c(c1), .s(s1));
  half h2 (.a(s1), .b(c0), .s(sum[1]), .c(c2));
  or g (sum[2], c1, c2);
  wire [1:0] mixed = pick ? x : ~y ^ 2'b01;
  assign {rest[3], rest[2:0]} = {mixed, ~&x | !pick & ^y, x[0] ~^ y[0] ^ 1'h1};
endmodule
";

#[test]
fn modules_vectors_and_operators_mean_what_they_do_to_yosys() {
    let folder = Folder::new();
    folder.write("in.v", HIERARCHY).ok("convert in.v ours.blif");
    if checker("yosys", &["-V"]).is_none() {
        return;
    }
    yosys(
        &folder,
        "read_verilog in.v; synth -flatten -top main; write_verilog theirs.v; opt_clean -purge; write_blif theirs.blif",
    );
    for file in ["ours.blif", "theirs.v", "theirs.blif"] {
        folder.ok(&format!("convert {file} read.bench"));
        assert_equivalent(&folder, "", "read.bench", "theirs.blif");
    }
}

const COVERS: &str = ".model top
.inputs a b \\
  c # continued
.outputs x y z
.subckt either p=a q=b r=x
.names a b c y
1-0 1
-11 1
.names c a z
10 0
.exdc
.names a z
1 1
.end
.model either
.inputs p q
.outputs r
.names p q r
01 1
10 1
11 1
.end
";

#[test]
fn covers_become_the_gates_that_they_are() {
    let read = as_bench("a.blif", COVERS);
    assert_eq!(as_bench("a.BLIF", &format!("\u{feff}{}", COVERS.replace('\n', " \r\n\r\n"))), read);
    insta::assert_snapshot!(read);
}

/// A BLIF model with so many inputs, whose output is the first of them, perhaps through `inner`.
fn model(name: &str, inputs: usize, inner: Option<&str>) -> String {
    let inputs: String = (0..inputs).map(|input| format!(" i{input}")).collect();
    let body = inner.map_or(".names i0 o\n0 1".to_owned(), |it| format!(".subckt {it} i0=i0 o=o"));
    format!(".model {name}\n.inputs{inputs}\n.outputs o\n{body}\n.end\n")
}

#[test]
fn the_circuit_of_a_blif_file_is_the_model_that_no_other_uses() {
    let (leaf, middle) = (model("leaf", 1, None), model("middle", 1, Some("leaf")));
    let (top, spare) = (model("top", 3, Some("middle")), model("spare", 2, None));
    let folder = Folder::new();
    for models in [[&leaf, &middle, &top, ""], [&middle, &top, &leaf, &spare]] {
        folder.write("a.blif", models.concat()).ok("convert a.blif ours.blif");
        assert_eq!(folder.json("stats a.blif")["inputs"], 3);
        yosys(&folder, "read_blif a.blif; synth -auto-top -flatten; write_blif theirs.blif");
        assert_equivalent(&folder, "", "ours.blif", "theirs.blif");
        assert_equivalent(&folder, "", "ours.blif", "a.blif");
    }
    // Here ABC takes `spare`, and Yosys `top`.
    let unclear = [spare, leaf, middle, top].concat();
    assert!(folder.write("a.blif", &unclear).error("stats a.blif").contains("name the file after"));
    assert_eq!(folder.write("top.blif", &unclear).json("stats top.blif")["inputs"], 3);
}

#[test]
fn a_verilog_module_that_is_marked_as_the_top_is_the_circuit() {
    let text = "module cell (input a, output y); not (y, a); endmodule
module spare (input a, output y); cell c (a, y); endmodule
(* top = 1 *) (* src = \"x.v:1\" *) module main (input a, b, output y); and (y, a, b); endmodule";
    let outcome = Folder::new().write("a.v", text).run("stats a.v --json");
    assert!(
        outcome.stdout.contains("\"inputs\":2") && outcome.stderr.contains("`main`"),
        "{outcome:?}"
    );
}

/// Two flip-flops, each in an instance of its own.
fn two_stages(first: &str, second: &str, more: &str) -> String {
    format!(
        ".model top\n.inputs ck other d\n.outputs q\n.subckt stage c={first} d=d q=m
.subckt stage c={second} d=m q=q\n{more}\n.end
.model stage\n.inputs c d\n.outputs q\n.latch d q re c 0\n.end\n"
    )
}

#[test]
fn blif_clocks_are_followed_to_their_source() {
    let folder = Folder::new();
    let undeclared = two_stages("ck", "ck", "").replace("re c 0", "re global 0");
    for text in [
        two_stages("ck", "ck", ""),
        two_stages("ck", "late", ".names ck late\n1 1"),
        two_stages("clk", "clk", ".clock clk"),
        undeclared,
    ] {
        let measured = folder.write("a.blif", &text).json("stats a.blif");
        assert_eq!([&measured["inputs"], &measured["flip_flops"]], [3, 2], "{text}");
    }
    for (second, more, cause) in [
        ("other", "", "differ in their clocks"),
        ("clk", ".clock clk", "differ in their clocks"),
        ("g", ".names ck other g\n11 1", "the gated or derived clock `g`"),
        ("g", ".names ck g\n0 1", "or their edges"),
        ("m", "", "the gated or derived clock `m`"),
        ("ck", ".latch d r fe ck 0", "or their edges"),
        ("ck", ".latch d r ah ck 0", "`r` is a latch"),
    ] {
        folder.write("a.blif", two_stages("ck", second, more)).ok("convert a.blif b.blif");
        assert!(folder.read("b.blif").contains(&format!(".latch m q re {second} 0")));
        let error = folder.error("convert a.blif b.bench");
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn verilog_clocks_are_followed_through_instances() {
    let design = |second: &str| {
        format!(
            "module stage (input c, d, output reg q); always @(posedge c) q <= d; endmodule
module top (input ck, other, d, output q); stage s (ck, d, m), t ({second}, m, q); endmodule"
        )
    };
    let folder = Folder::new();
    assert_eq!(folder.write("a.v", design("ck")).json("stats a.v")["inputs"], 2);
    for second in ["other", "~ck", "ck & other", "m"] {
        assert_eq!(folder.write("a.v", design(second)).json("stats a.v")["inputs"], 3);
        assert!(folder.error("convert a.v a.aig").contains("tick together"));
    }
}

#[test]
fn the_bench_files_of_abc_are_read() {
    let folder = Folder::new();
    folder.ok("convert example:circuits/alu.bench alu.blif");
    folder.write("in.bench", AWKWARD.replace("DFF1", "DFF").replacen("OUTPUT(y)\n", "", 1));
    folder.ok("convert in.bench awkward.blif");
    for file in ["alu.blif", "awkward.blif"] {
        for mapping in ["strash", "strash; if -K 3", "strash; if -K 8"] {
            let commands = format!("read {file}; {mapping}; write_bench abc.bench");
            let Some(_) = abc(&folder, &commands) else { return };
            assert!(folder.read("abc.bench").contains("= LUT 0x"));
            folder.ok("convert abc.bench ours.blif");
            assert_equivalent(&folder, "", "ours.blif", file);
        }
    }
}

#[test]
fn a_lut_becomes_the_gate_that_it_is() {
    let file = |line: &str| format!("INPUT(a)\nINPUT(b)\nINPUT(c)\nOUTPUT(y)\ny = {line}\n");
    for (lut, gate) in [
        ("LUT 0x7f ( a, b, c )", "NAND(a, b, c)"),
        ("LUT 0x1 ( a, b, c )", "NOR(a, b, c)"),
        ("LUT 0xE ( a, b )", "OR(a, b)"),
        ("LUT 0x9 ( a, b )", "XNOR(a, b)"),
        ("LUT 0x1 ( c )", "NOT(c)"),
        ("LUT 0xf ( a, b )", "vdd"),
        ("LUT 0x0 ( a, b )", "gnd"),
        ("DFFRSE( a, gnd, gnd, gnd, gnd )", "DFF(a)"),
    ] {
        assert_eq!(as_bench("a.bench", &file(lut)), as_bench("a.bench", &file(gate)), "{lut}");
    }
    for line in ["LUT 0x18 ( a, b )", "LUT 8 ( a, b )", "DFFRSE( a, b, gnd, gnd, gnd )"] {
        let error = Folder::new().write("a.bench", file(line)).error("stats a.bench");
        assert!(error.contains("a.bench:5"), "{error}");
    }
}

#[test]
fn components_that_are_no_gates_are_written_as_their_tables() {
    let folder = Folder::new();
    let library = "name: m\nsignal: [\"0\", \"1\"]\nhealthy: 0.9\nfaults: { dead: { output: 0 } }\ncomponents:
  MUX: { inputs: [s, a, b], output: \"if s == 0 { a } else { b }\" }";
    folder
        .write("m.yaml", library)
        .write("in.bench", "INPUT(s)\nINPUT(a)\nINPUT(b)\nOUTPUT(y)\ny = MUX(s, a, b)");
    folder.write(
        "mux.blif",
        ".model m\n.inputs s a b\n.outputs y\n.names s a b y\n01- 1\n1-1 1\n.end\n",
    );
    for file in ["out.v", "out.aig"] {
        folder.ok(&format!("convert in.bench {file} --library m.yaml"));
        assert_equivalent(&folder, "", "mux.blif", file);
    }
}

#[test]
fn errors_name_the_line_and_the_construct() {
    let verilog = [
        "assign y = a + b;",
        "always @(posedge a) case (b) 0: y <= 0; endcase",
        "always @(posedge a, posedge b) y <= 0;",
        "wire [1:0] v; assign v = a;",
        "assign y = a[0];",
        "and (y, a, c);",
        "buf (y, a); not (y, b);",
        "nand (y, a, y);",
        "m inner (a, b, y);",
        "nmos (y, a, b);",
        "`ifdef X",
    ];
    let blif = [
        ".names a y\n11 1",
        ".names a y\n1 1\n0 0",
        ".latch a y as a",
        ".gate nand2 a=a O=y",
        ".start_kiss",
    ];
    let aiger = [
        "aag 1 1 0 1 0\n2\n4",
        "aag 3 1 0 1 1\n2\n4\n4 2 6",
        "aag 2 1 0 0 1\n2\n4 4 2",
        "aag 1 1 0 0 0 0 1",
        "aig 999999999 999999999 0 0 0",
        "aig 2 1 0 0 1\n",
    ];
    let files = (verilog
        .iter()
        .map(|body| ("a.v", format!("module m (input a, b, output y);\n{body}\nendmodule\n"))))
    .chain(blif.iter().map(|body| ("a.blif", format!(".model m\n.inputs a\n.outputs y\n{body}\n"))))
    .chain(aiger.iter().map(|&text| ("a.aag", text.to_owned())));
    let error = |(name, text): (&str, String)| {
        Folder::new().write(name, text).error(&format!("stats {name}"))
    };
    insta::assert_snapshot!(files.map(error).collect::<Vec<_>>().join("\n"));
}

#[test]
fn designs_that_nest_or_unfold_without_bound_are_refused_at_once() {
    let folder = Folder::new();
    let doubling = |level| format!("module m{level}; m{0} a (), b (); endmodule\n", level + 1);
    folder.write("big.v", (0..60).map(doubling).collect::<String>() + "module m60; endmodule");
    assert!(folder.error("stats big.v").contains("limit"));
    folder.write("deep.v", format!("module m; assign y = {}", "(".repeat(100_000)));
    assert!(folder.error("stats deep.v").contains("nested"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 3000, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_file_is_refused_or_survives_a_round_trip(
        sample in 0..6_usize, at: prop::sample::Index, cut in prop_oneof![0..4_usize, Just(9999)], noise in "[ay01(),;.=\\\\#é~ \n-]{0,2}",
    ) {
        let gates = YamlLibrary(files::load(&repository("component-libraries/gates.yaml")).unwrap());
        let gates = Arc::new(gates.library().unwrap());
        let format = [&Verilog as &dyn FileFormat, &Blif, &Verilog, &Blif, &Aiger::Ascii, &Aiger::Binary][sample];
        let mut bytes = [HIERARCHY, COVERS].get(sample).unwrap_or(&"").as_bytes().to_vec();
        if bytes.is_empty() {
            format.write(&Bench.read(&Source::new("a", AWKWARD), &gates).unwrap(), &mut bytes).unwrap();
        }
        let at = at.index(bytes.len());
        bytes.splice(at..bytes.len().min(at + cut), noise.bytes());
        match format.read(&Source::new("a.x", bytes), &gates) {
            Err(error) => prop_assert!(error.to_string().contains("a.x"), "{error}"),
            Ok(system) => {
                let mut written = Vec::new();
                format.write(&system, &mut written).unwrap();
                let again = format.read(&Source::new("a.x", written), &gates).unwrap();
                prop_assert_eq!(again.system().unwrap().outputs.len(), system.system().unwrap().outputs.len());
            }
        }
    }
}

//! Twins of designs that are mapped to cells and to LUTs.

use std::collections::BTreeMap;

use cosym_testing::{checker, shared};

use crate::common::{Folder, number};

const LIBRARY: &str = include_str!("../netlist_formats/small.lib");
const BITS: usize = 12;

/// An accumulator with an enable, a gated clock, an inverted reset, a latch and a memory.
fn accumulator() -> String {
    let mut text = format!(
        "module secret (input secret_clk, secret_rst, secret_go, input [{0}:0] secret_in, output [{0}:0] secret_out, output [2:0] secret_rest);
  INV invert (.A(secret_rst), .Y(released));
  NAND2 gate (.A(secret_clk), .B(secret_go), .Y(gated));
  RAM secret_ram (.CK(secret_clk), .ADDRESS({{s0, s1}}), .DATA(secret_rest[1:0]));
  LATCH hold (.D(c{BITS}), .GN(secret_clk), .Q(secret_rest[2]));
  assign c0 = 1'b0;\n",
        BITS - 1
    );
    for bit in 0..BITS {
        let (next, other) = (bit + 1, (bit + 5) % BITS);
        text += &format!(
            "  ADDER a{bit} (.A(secret_in[{bit}]), .B(q{bit}), .CI(c{bit}), .S(s{bit}), .CO(c{next}));
  AOI21 m{bit} (.A1(s{bit}), .A2(secret_in[{other}]), .B(q{other}), .Y(x{bit}));
  NAND2 n{bit} (.A(x{bit}), .B(s{other}), .Y(y{bit}));
  INV i{bit} (.A(y{bit}), .Y(z{bit}));
  DFFE e{bit} (.D(s{bit}), .E(secret_go), .CK(secret_clk), .Q(q{bit}));
  DFFR r{bit} (.D(z{bit}), .CK(gated), .RN(released), .QN(secret_out[{bit}]));\n"
        );
    }
    text + "endmodule\n"
}

/// Each instance's cell, with the net at each of its pins.
fn instances(verilog: &str) -> Vec<(&str, BTreeMap<&str, &str>)> {
    let lines = verilog.lines().filter(|line| line.contains(" (."));
    let instance = |line| {
        let pins =
            str::split(line, '.').skip(1).filter_map(|pin| pin.split(')').next()?.split_once('('));
        (str::split_whitespace(line).next().unwrap(), pins.collect())
    };
    lines.map(instance).collect()
}

fn census(verilog: &str) -> BTreeMap<&str, usize> {
    let mut counts = BTreeMap::new();
    instances(verilog).iter().for_each(|(cell, _)| *counts.entry(*cell).or_default() += 1);
    counts
}

#[track_caller]
fn assert_keeps_clocks_and_resets(folder: &Folder, file: &str) {
    let twin = folder.read(file);
    assert!(!twin.contains("secret"), "{twin}");
    let all = instances(&twin);
    let driver = |net: &str| all.iter().find(|(_, pins)| pins.get("Y") == Some(&net)).unwrap();
    for (cell, pins) in &all {
        match *cell {
            "DFFE" => assert_eq!([pins["CK"], pins["E"]], ["clock_0", "control_0"]),
            "LATCH" => assert_eq!(pins["GN"], "clock_0"),
            "RAM" => assert_eq!(pins["CK"], "clock_0"),
            "DFFR" => {
                let [gate, inverter] = [pins["CK"], pins["RN"]].map(driver);
                assert_eq!((gate.0, gate.1["A"], gate.1["B"]), ("NAND2", "clock_0", "control_0"));
                assert_eq!((inverter.0, inverter.1["A"]), ("INV", "reset_0"));
            }
            _ => {}
        }
    }
    if let Some(mut yosys) = checker("yosys", &["-V"]) {
        let commands = format!(
            "read_liberty -lib small.lib; read_verilog {file}; hierarchy -check -top twin; check -assert"
        );
        let output =
            yosys.args(["-q", "-p", &commands]).current_dir(folder.path("")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
fn a_twin_has_the_same_cells_clocks_and_resets_at_any_scale() {
    let (folder, original) = (Folder::new(), accumulator());
    folder.write("small.lib", LIBRARY).write("a.v", &original);
    let result =
        folder.json("twin a.v --library small.lib --count 1 --out one --save-profile a.profile");
    assert_eq!(census(&folder.read("one/a_profile_1.v")), census(&original));
    assert!(number(&result["mean"]["shared_wires"]) < 0.45, "{result}");
    let [real, twin] = ["original", "mean"].map(|of| number(&result[of]["critical_path"]));
    assert!((twin / real - 1.0).abs() < 0.15, "{real} and {twin}");
    assert!(!folder.read("a.profile").contains("secret"));
    assert_keeps_clocks_and_resets(&folder, "one/a_profile_1.v");

    // The profile has the cells, so it needs no library.
    for scale in [0.5, 2.5] {
        let result = folder.json(&format!("twin a.profile --count 1 --scale {scale} --out other"));
        let share =
            number(&result["mean"]["flip_flops"]) / number(&result["original"]["flip_flops"]);
        assert!((share / scale - 1.0).abs() < 0.1, "{result}");
        assert_keeps_clocks_and_resets(&folder, "other/a_profile_1.v");
    }
}

#[test]
fn twins_of_luts_and_of_yosys_cells_measure_like_their_originals() {
    let Some(data) = shared("data/circuits/synthesised") else { return };
    let folder = Folder::new();
    for file in ["uart.lut6.blif", "uart.default.v"] {
        let result = folder.json(&format!("twin {} --count 5", folder.bring(data.join(file))));
        for metric in ["inputs", "outputs", "gates", "flip_flops"] {
            assert_eq!(
                number(&result["mean"][metric]),
                number(&result["original"][metric]),
                "{metric}"
            );
        }
        super::logic::assert_as_testable(&result, 0.03);
    }
}

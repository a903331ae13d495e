//! Plants of any library: their own file format, and the diagnosis of those with discrete ports.

mod diagnosis;
mod files;

/// Two signals, two outputs, a wide gate, random sources, and a fault that touches both outputs.
const ADDERS: &str = "\
name: adders
signal: [lo, hi]
signals: { level: [none, one, two] }
healthy: 0.9
components:
  BIT:   { inputs: [], outputs: { out: { table: [[0.3, 0.7]] } }, faults: [] }
  HALF:  { inputs: [a, b], outputs: { sum: (a + b) % 2, carry: a * b }, faults: [dead, no_carry] }
  SPLIT:
    inputs: [a]
    outputs: { copy: a, count: { signal: level, output: a + 1 } }
    faults: [dead]
  METER: { inputs: { n: level }, outputs: { full: 'if n == 2 { hi } else { lo }' }, faults: [] }
  ANY:   { inputs: 2.., fold: 'max(a, b)', faults: [dead, flip] }
faults:
  dead: { output: 0 }
  flip: { output: 1 - x }
  no_carry: { outputs: { carry: lo } }
";

/// Random components that can fail, and components on edges.
const HEATING: &str = "\
name: heating
signals: { heat: [cold, warm, hot], alarm: [quiet, ringing] }
healthy: 0.8
components:
  BOILER:
    inputs: []
    outputs: { water: { table: [[0, 0.3, 0.7]] }, bell: { signal: alarm, output: quiet } }
    faults: [out]
  RADIATOR: { inputs: [water], output: 'max(water - 1, cold)', faults: [] }
  MIXER: { inputs: [a, b], output: 'max(a, b)', faults: [burst] }
  PIPE: { on: edge, inputs: [water], output: water, faults: [burst] }
faults:
  out: { outputs: { water: cold, bell: ringing } }
  burst: { output: cold }
";

const ADDER: &str = "\
version: 1
library: adders
nodes:
  - { name: a, kind: BIT }
  - { name: b, kind: BIT }
  - { name: h, kind: HALF }
  - { name: s, kind: SPLIT }
edges:
  - { from: a, to: h }
  - { from: b, to: h }
  - { from: h, port: carry, to: s }
";

# Water networks: pipes, pumps, valves, tanks and sensors, with their laws and faults.
#
# Units are metres, seconds and watts. The constants are those of EPANET 2.2, so that both give the
# same heads. A `status` is 0 for closed, 1 for open and 2 for regulating.
name: fluid
solver: hydraulic
undirected: true
variables: [flow, intercept, slope, value]
constants:
  foot: 0.3048
  pi: 3.141592653589793
  g: 32.2 * foot
  velocity_head: 0.02517 / foot # 8 / (g pi^2)

components:
  junction:
    role: junction
    parameters:
      elevation: 0
      demand: lognormal(0.00012, 0.00008)
      pattern: -1
      emitter: 0 # the outflow at 1 m of pressure
      emitter_exponent: 0.5
    laws:
      emitter_pressure: flow / emitter * abs(flow / emitter) ** (1 / emitter_exponent - 1)
    faults: [leak]
  tank:
    role: tank
    parameters:
      { elevation: 0, level: 4, min_level: 0, max_level: 8, diameter: 20, min_volume: 0,
        curve: -1, overflow: 0 }
    faults: []
  reservoir:
    role: reservoir
    parameters: { elevation: 0, pattern: -1 }
    faults: []

  hazen_williams_pipe:
    on: edge
    role: [pipe, hazen_williams]
    parameters:
      length: 100
      diameter: 0.1
      roughness: floor(bounded_normal(125, 10, 100, 145))
      minor_loss: 0
      one_way: 0
      status: 1
    laws:
      resistance: 4.727 * length * (foot / diameter) ** 4.871 / (roughness * foot ** 3) ** 1.852
      friction: resistance * abs(flow) ** 0.852
      head_loss: flow * (friction + velocity_head * minor_loss / diameter ** 4 * abs(flow))
    faults: [blockage, shut_pipe]
  chezy_manning_pipe:
    like: hazen_williams_pipe
    role: [pipe, chezy_manning]
    parameters: { roughness: "uniform(0.010, 0.013)" }
    laws:
      manning: 4 * roughness / (1.49 * pi * (diameter / foot) ** 2)
      resistance: manning ** 2 * (4 * foot / diameter) ** 1.333 * length / foot ** 6
      friction: resistance * abs(flow)
  darcy_weisbach_pipe:
    like: hazen_williams_pipe
    role: [pipe, darcy_weisbach]
    parameters: { roughness: "loguniform(0.00001, 0.0005)", viscosity: 1.1e-5 * foot ** 2 }
    laws:
      resistance: 8 * length / (g * pi ** 2 * diameter ** 5)
      reynolds: 4 / (pi * viscosity * diameter) * abs(flow)
      swamee_jain: 0.25 * (ln(10) / ln(roughness / (3.7 * diameter) + 5.74 / reynolds ** 0.9)) ** 2
      # Dunlop's cubic joins the laminar factor at 2000 to the turbulent one at 4000.
      y: roughness / (3.7 * diameter) + 5.74 / 4000 ** 0.9
      fa: 0.25 * (ln(10) / ln(y)) ** 2
      fb: fa * (2 + 0.00514215 * ln(10) / (2 * y * ln(y)))
      r: reynolds / 2000
      dunlop: >-
        7 * fa - fb + r * (0.128 - 17 * fa + 2.5 * fb
        + r * (13 * fa - 2 * fb - 0.128 + r * (0.032 - 3 * fa + 0.5 * fb)))
      factor: if r <= 1 { 64 / reynolds } else { if r < 2 { dunlop } else { swamee_jain } }
      friction: resistance * factor * abs(flow)

  # A pump's `setting` is its relative speed, and its `condition` the share of its head that is left.
  pump:
    on: edge
    role: pump
    parameters:
      design_flow: 0.05
      design_head: 40
      shutoff_head: 1.33334 * design_head
      exponent: ln(shutoff_head / (shutoff_head - design_head)) / ln(2)
      setting: 1
      condition: 1
      curve: -1
      pattern: -1
      status: 1
      stuck: 0
    laws:
      share: flow / (setting * design_flow)
      lift: shutoff_head - (shutoff_head - design_head) * share * abs(share) ** (exponent - 1)
      head_loss: -condition * setting ** 2 * lift
    faults: [worn_pump, failed_pump]
  curve_pump:
    like: pump
    role: [pump, piecewise]
    weight: 0
    laws: { lift: intercept + slope * flow / setting }
  power_pump:
    like: pump
    role: [pump, constant_power]
    weight: 0
    parameters: { design_flow: foot ** 3, power: 10000 }
    laws: { lift: 8.814 / 745.7 * foot ** 4 * power * setting / flow }

  throttle_valve:
    on: edge
    role: [valve, throttling]
    parameters: { diameter: 0.1, setting: 0.5, minor_loss: 0, curve: -1, status: 2, stuck: 0 }
    laws:
      coefficient: if status == 2 { setting } else { minor_loss }
      # Even an ideal valve needs some resistance, or its flow would be undetermined.
      open_loss: >-
        flow * max(velocity_head * coefficient / diameter ** 4 * abs(flow), 1e-6 / foot ** 2)
      head_loss: open_loss
    faults: [stuck_closed]
  pressure_reducing_valve:
    like: throttle_valve
    role: [valve, pressure_reducing]
    laws: { coefficient: minor_loss }
    faults: [stuck_closed, stuck_open]
  pressure_sustaining_valve: { like: pressure_reducing_valve, role: [valve, pressure_sustaining] }
  flow_control_valve: { like: pressure_reducing_valve, role: [valve, flow_controlling] }
  pressure_breaker_valve:
    like: pressure_reducing_valve
    role: [valve, pressure_breaking]
    laws:
      head_loss: if status == 2 && setting > abs(open_loss) { setting } else { open_loss }
  general_valve:
    like: throttle_valve
    role: [valve, piecewise]
    laws: { head_loss: flow / abs(flow) * (intercept + slope * abs(flow)) }
  # Its `setting` is the percentage that it is open, and its curve gives the percentage of its full flow.
  positional_valve:
    like: throttle_valve
    role: [valve, positional]
    laws:
      capacity: max(min((intercept + slope * setting) / 100, 1), 1e-6)
      shut: 1e8 / foot ** 5 * diameter ** 4 / velocity_head
      throttled: if setting > 0 { min(minor_loss / capacity ** 2, shut) } else { shut }
      coefficient: if status == 2 { throttled } else { minor_loss }

  pressure_sensor:
    on: aside
    role: sensor
    parameters: { bias: 0 }
    laws: { reading: value + bias }
    faults: [biased_sensor]

faults:
  leak:
    weight: 14
    parameters: { hole: "uniform(0.008, 0.025)" } # its diameter
    set:
      emitter: emitter + 0.75 * pi / 4 * hole ** 2 * sqrt(2 * g)
      # A hole is an orifice. But a junction has one outlet, so an emitter of its own keeps its law.
      emitter_exponent: if emitter > 0 { emitter_exponent } else { 0.5 }
  blockage:
    weight: 2
    parameters: { blocked: "uniform(0.7, 0.95)" } # the share of the cross-section
    set: { diameter: diameter * sqrt(1 - blocked) }
  shut_pipe: { weight: 0, set: { status: 0, one_way: 0 } }
  stuck_closed: { weight: 0.5, set: { status: 0, stuck: 1 } }
  stuck_open: { weight: 0.5, set: { status: 1, stuck: 1 } }
  worn_pump:
    weight: 0.5
    parameters: { wear: "uniform(0.05, 0.3)" }
    set: { condition: condition * (1 - wear) }
  failed_pump: { weight: 0.5, set: { status: 0, stuck: 1 } }
  biased_sensor:
    parameters: { offset: "choice(-1, 1) * uniform(0.5, 2)" }
    set: { bias: bias + offset }

# Power grids: buses, lines and transformers, with the laws of the DC power flow.
#
# The parameters are the columns of a MATPOWER case, in its units: MW, MVAr, degrees, and per unit
# for impedances. The solver reads the laws `injection` and `susceptance`.
name: power
solver: dc-flow
undirected: true

components:
  bus:
    role: bus
    parameters:
      kind: 1 # 1 is a load bus, 2 a generator bus, 3 a reference bus and 4 an isolated bus
      load: lognormal(35, 30)
      reactive_load: 0
      shunt_conductance: 0
      shunt_susceptance: 0
      area: 1
      voltage: 1
      angle: 0
      base_kv: 138
      zone: 1
      max_voltage: 1.1
      min_voltage: 0.9
      has_generator: 0 # 1 if any of its generators is in service
      generation: lognormal(150, 100) # the sum over those generators
    laws:
      injection: has_generator * generation - load - shunt_conductance
    faults: []

  line:
    on: edge
    role: line
    parameters:
      resistance: 0
      reactance: lognormal(0.1, 0.06)
      charging: 0
      rating: 0 # 0 means that there is no limit
      short_term_rating: 0
      emergency_rating: 0
      tap: 0 # 0 means a ratio of 1
      shift: 0
      status: 1
      min_angle: -360
      max_angle: 360
    laws:
      susceptance: if status == 0 { 0 } else { 1 / reactance / (if tap == 0 { 1 } else { tap }) }
    faults: [outage]
  transformer:
    like: line
    role: transformer
    parameters: { tap: 1 }

faults:
  outage: { set: { status: 0 } }

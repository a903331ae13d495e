# Cells that make a protein in bursts, and share it and their plasmids between daughters by chance.
#
#   cosym simulate example:rules/cells.yaml --time 10 --runs 20 --histogram Cell.protein --out cells
#
# Time is in hours. The protein is a number in each cell, and the plasmids are nodes. Cells are
# washed out faster as they get more, which keeps them at about `capacity`.
parameters:
  capacity: 500
  bursts: 2.0          # an hour, from each plasmid
  burst_size: 5.0      # the mean of a geometric distribution
  copies: 6            # plasmids stop copying themselves at this number
tables:
  cycle: [[0.8, 1], [0.9, 4], [1.0, 9], [1.1, 5], [1.3, 2]]    # measured hours, and how often
nodes:
  Cell: { protein: 0, born: 0.0 }
  Plasmid: {}
edges:
  in: Plasmid -> Cell
aggregates:
  Cell.plasmids: (:Plasmid)-[:in]->(self)
start:
  - { times: capacity / 10, create: "(:Cell)" }
  - { when: "(c:Cell)", times: 1 + poisson(2), create: "(:Plasmid)-[:in]->(c)" }
rules:
  burst:
    when: (:Plasmid)-[:in]->(c:Cell)
    set: { c.protein: c.protein + floor(exponential(ln(1 + 1 / burst_size))) }
    delay: exponential(bursts)
  copy:
    when: (:Plasmid)-[:in]->(c:Cell) where c.plasmids < copies
    create: (:Plasmid)-[:in]->(c)
    delay: exponential(2)
  divide:
    when: (c:Cell)
    let: { passed: "binomial(c.protein, 0.5)" }
    create: (d:Cell)
    set: { d.protein: passed, c.protein: c.protein - passed, c.born: time, d.born: time }
    each: { when: "(p:Plasmid)-[e:in]->(c)", probability: 0.5, delete: e, create: "(p)-[:in]->(d)" }
    delay: empirical(cycle)
  wash_out:
    when: (c:Cell)
    delete: c
    each: { when: "(p:Plasmid)-[:in]->(c)", delete: p }
    delay: exponential(ln(2) * cells / capacity)
observe:
  cells: (:Cell)
  without_plasmids: (c:Cell) where c.plasmids == 0
  protein: { when: (c:Cell), sum: c.protein }
  mean_protein: protein / cells
  ages: { when: (c:Cell), sum: time - c.born }
  mean_age: ages / cells

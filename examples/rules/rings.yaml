# Monomers that join head to tail into chains, which can close into rings.
#
#   cosym simulate example:rules/rings.yaml --time 50 --runs 20 --histogram molecules --out rings
#
# The ends of a chain of n monomers meet at a rate that falls as n ** -1.5 (Jacobson and Stockmayer, 1950).
parameters:
  N: 2000
  joining: 20.0
  closing: 2.0
  breaking: 0.1
  smallest_ring: 3
nodes:
  Monomer: {}
edges:
  bond: Monomer -> Monomer
aggregates:
  Monomer.ahead: (self)-[:bond]->(:Monomer)
  Monomer.behind: (:Monomer)-[:bond]->(self)
  Monomer.molecule: { component: Monomer }
  Monomer.length: { component_size: Monomer }
start:
  - { times: N, create: "(:Monomer)" }
rules:
  join:
    when: (a:Monomer), (b:Monomer) where a.ahead == 0 && b.behind == 0 && a.molecule != b.molecule
    create: (a)-[:bond]->(b)
    delay: exponential(joining / N)
  close:
    when: >-
      (a:Monomer), (b:Monomer)
      where a.ahead == 0 && b.behind == 0 && a.molecule == b.molecule && a.length >= smallest_ring
    create: (a)-[:bond]->(b)
    delay: exponential(closing * a.length ** -1.5)
  break:
    when: (:Monomer)-[e:bond]->(:Monomer)
    delete: e
    delay: exponential(breaking)
observe:
  molecules: { components: Monomer }
  rings: { components: Monomer, where: edges == size }
  chains: { components: Monomer, where: edges < size && size > 1 }
  in_rings: { components: Monomer, where: edges == size, sum: size / N }
  weight_average: { components: Monomer, sum: size * size / N }
  longest: { largest: Monomer }

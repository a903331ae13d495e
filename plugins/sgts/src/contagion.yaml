nodes: { Person: { ill: false } }
edges: { meets: Person -> Person }
start:
  - create: (first:Person)-[:meets]->(:Person), (first)-[:meets]->(:Person)
    set: { first.ill: true }
rules:
  infect:
    when: (a:Person)-[:meets]->(b:Person) where a.ill && !b.ill
    set: { b.ill: true }
    delay: exponential(0.5)

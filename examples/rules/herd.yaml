# Cattle with ticks. Ticks breed on a cow until it has grown resistant, and make it ill; an ill cow's
# ticks infect the cows next to it. Over 99% of the events are those of ticks. Time is in weeks. Try
# `cosym abstract herd.yaml --hide Tick,Antibody --time 15 --tolerance 0.05`.
parameters:
  N: 60
  spread: 0.004
  breeding: 3.0
nodes:
  Cow: { id: 0, state: clean }
  Tick: {}
  Antibody: {}
edges:
  next: Cow -- Cow
  on: [Tick -> Cow, Antibody -> Cow]
aggregates:
  Cow.ticks: (:Tick)-[:on]->(self)
  Cow.antibodies: (:Antibody)-[:on]->(self)
start:
  - { times: N, create: "(c:Cow)", set: { c.id: index } }
  - { when: "(a:Cow), (b:Cow) where b.id == (a.id + 1) % N", create: "(a)-[:next]-(b)" }
  - when: (c:Cow) where c.id % 6 == 0
    set: { c.state: '"infested"' }
    each: { times: 8, create: "(:Tick)-[:on]->(c)" }
rules:
  breed:
    when: (:Tick)-[:on]->(c:Cow)
    create: (:Tick)-[:on]->(c)
    delay: exponential(breeding * max(0, 1 - c.ticks / 150))
  drop_off:
    when: (t:Tick)-[:on]->(c:Cow)
    delete: t
    delay: exponential(1 + 0.1 * c.antibodies)
  resist:
    when: (:Tick)-[:on]->(c:Cow)
    create: (:Antibody)-[:on]->(c)
    delay: exponential(0.06)
  infest:
    when: (:Tick)-[:on]->(a:Cow)-[:next]-(b:Cow) where b.state == "clean"
    set: { b.state: '"infested"' }
    each: { times: 8, create: "(:Tick)-[:on]->(b)" }
    delay: exponential(spread)
  recover:
    when: (c:Cow) where c.state == "infested" && c.ticks == 0
    set: { c.state: '"resistant"' }
    delay: exponential(5)
observe:
  infested: (c:Cow) where c.state == "infested"
  mean_infested: { average: infested }
  resistant: (c:Cow) where c.state == "resistant"

# A seasonal epidemic among children, adults and the elderly, with waning immunity and lockdowns.
#
#   cosym simulate example:rules/seasons.yaml --time 1095 --runs 20 --out seasons
#
# Time is in days. A lockdown starts whenever 4% are ill, and is lifted when 1% are.
parameters:
  N: 5000
  R0: 1.8
  days_ill: 5
  recovery: 1 / days_ill
  transmission: R0 * recovery / 12.6    # 12.6 is the largest eigenvalue of `contact`
  amplitude: 0.3
  mixing: 1.0                           # the share of contacts that take place
  locked_mixing: 0.4
tables:
  # The daily contacts of one person of the row's age with people of the column's.
  contact:
    - [8.0, 6.0, 0.5]
    - [2.0, 9.0, 1.0]
    - [0.5, 3.0, 2.5]
  share: [0.2, 0.6, 0.2]
  ages: [[0, 0.2], [1, 0.6], [2, 0.2]]     # each age, with its weight
nodes:
  Person: { age: 0, state: S }
start:
  - { times: N, create: "(p:Person)", set: { p.age: empirical(ages) } }
rules:
  infect:
    when: (a:Person), (b:Person) where a.state == "I" && b.state == "S"
    set: { b.state: '"I"' }
    delay: exponential(transmission * mixing * season * contact[a.age][b.age] / (share[b.age] * N))
  import_case:
    when: (p:Person) where p.state == "S"
    set: { p.state: '"I"' }
    delay: exponential(0.2 / N)
  recover:
    when: (p:Person) where p.state == "I"
    set: { p.state: '"R"' }
    delay: gamma(3, days_ill / 3)
  wane:
    when: (p:Person) where p.state == "R"
    set: { p.state: '"S"' }
    delay: exponential(1 / 300)
observe:
  season: 1 + amplitude * cos(2 * pi * time / 365)
  ill: (p:Person) where p.state == "I"
  elderly_ill: (p:Person) where p.state == "I" && p.age == 2
  immune: (p:Person) where p.state == "R"
  peak: { peak: ill }
  day_of_peak: { peak_time: ill }
  share_locked: { average: "if mixing < 1 { 1 } else { 0 }" }
interventions:
  lockdown: { whenever: ill >= 0.04 * N, set: { mixing: locked_mixing } }
  reopen: { whenever: ill <= 0.01 * N, set: { mixing: 1.0 } }
  vaccinate:
    at: 280
    every: 365
    do: [{ pick: 0.1 * N, when: '(p:Person) where p.age == 2 && p.state == "S"', set: { p.state: '"R"' } }]

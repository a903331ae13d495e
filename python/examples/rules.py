"""Run an epidemic on a contact network from NetworkX, at three rates of transmission."""

import cosym
import networkx
import pandas

contacts = networkx.barabasi_albert_graph(1000, 3, seed=1)
model = cosym.read_rules("example:rules/sir.yaml")

for rate in [0.1, 0.3, 0.9]:
    changed = model.with_parameters(transmission=rate)
    result = cosym.simulate(changed, start=contacts, time=10, runs=10, each_run=True, seed=1)
    runs: pandas.DataFrame = result["each_run"].to_pandas()
    print(f"at a rate of {rate}, {runs['R'].mean():.0f} of 1,000 people have recovered")

"""Make twins of a circuit, compare them with it, and diagnose a fault in one."""

import cosym
import pandas

circuit = cosym.read("example:circuits/alu.bench")
profile = cosym.profile(circuit)
twins = [cosym.twin_of(profile, seed=seed) for seed in range(2)]

metrics = ["gates", "depth", "clustering"]
measured = [cosym.stats(model, metrics) for model in [circuit, *twins]]
print(pandas.DataFrame(measured, index=["original", "twin 0", "twin 1"]))

observation = cosym.inject(twins[0], count=1, seed=1)
found = cosym.diagnose(cosym.with_faults(twins[0], "weak"), observation)["results"][0]
print("injected", observation["injected"], "and diagnosed", found["diagnosis"])

cosym.write(twins[0], "twin.bench")

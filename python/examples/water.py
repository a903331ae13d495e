"""Make a water network, and find the junction whose leak three sensors feel most."""

import cosym

network = cosym.water_network(60, seed=1)
cosym.write(network, "town.inp")

normal = cosym.pressures(network)
print(f"pressures run from {min(normal.values()):.0f} to {max(normal.values()):.0f} m")

sensors = sorted(normal)[:3]
leaks = cosym.leak_sweep(network, 0.5, sensors).to_pandas()
readings = leaks.set_index(leaks.columns[0])
print("the pressures are lowest with a leak at", readings.sum(axis="columns").idxmin())

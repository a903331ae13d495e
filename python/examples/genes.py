"""Make a gene network, and single cells of three types as AnnData, ready for scanpy."""

import cosym

network = cosym.gene_network(cosym.generate("regulatory", nodes=30, seed=1), seed=1)
cells = cosym.to_anndata(cosym.single_cells(network, cells=120, types=3, seed=1))

print(cells)
print(cells.to_df().groupby(cells.obs["cell_type"], observed=True).mean().iloc[:, :5])
print("the true network is a", network.to_networkx())

// Making a twin, and comparing its file with the original.

// Whether a model is too large to draw, and to measure in the slow ways.
fn is_large(nodes) { nodes > 50000 }

// Writes a twin to `path`. Gives the `file`, the `model` that reads back from it, and the `likeness`
// of that to `original`, unless this is `()`.
fn write_twin(profile, scale, path, original) {
    let made = traced_twin(profile, scale);
    let file = write(made.model, path);
    // A .bench file changes only the order of the nodes, on which just the slow metrics depend.
    let is_unchanged_by_file = extension(path) == "bench" && is_large(made.model.node_count());
    let model = if is_unchanged_by_file { made.model } else { read_back(made.model, path) };
    let alike = if original == () { #{} } else { likeness(original, model) };
    if made.shared_wires != () {
        // The generator has counted them in its own wiring, which a format may change.
        let is_unchanged = model.node_count() == made.model.node_count() && model.edge_count() == made.model.edge_count();
        alike.shared_wires = if is_unchanged { made.shared_wires };
    }
    #{ file: file, model: model, likeness: alike }
}

// Making a twin, and comparing its file with the original.

// Writes a twin to `path`. Gives the `file`, the `model` that reads back from it, and the `likeness`
// of that to `original`, unless this is `()`.
fn write_twin(profile, scale, path, original) {
    let made = traced_twin(profile, scale);
    let file = write(made.model, path);
    let model = read_back(made.model, path);
    let alike = if original == () { #{} } else { likeness(original, model) };
    if made.shared_wires != () {
        // The generator has counted them in its own wiring, which a format may change.
        let is_unchanged = model.node_count() == made.model.node_count() && model.edge_count() == made.model.edge_count();
        alike.shared_wires = if is_unchanged { made.shared_wires };
    }
    #{ file: file, model: model, likeness: alike }
}

// What `generate` and `convert` do to a model before they write it.

// The model for `file`: under the fault model `faults`, or else its usual one, if that holds a network.
fn prepared(model, file, faults) {
    let holds = format_holds(file);
    let is_plant = model.kind() == "plant";
    if is_plant && holds == "system" {
        throw `${file} would be a netlist, which cannot hold components with laws or typed ports; a .${plant_formats(model)[0]} file can`;
    }
    if holds == "network" && (model.kind() == "system" || is_plant && faults != ()) {
        return model.with_faults(faults ?? "one");
    }
    model
}

// A suite's manifest.

fn format() { "cosym-suite" }
fn format_version() { 1 }

// The path of the manifest, given that or its folder; `()` if `path` is neither.
fn manifest_path(path) {
    if extension(path) == "json" { return path; }
    let inside = `${path}/manifest.json`;
    if checksum(inside) != () { inside }
}

// The folder that holds a manifest, with its closing slash.
fn folder_of(path) {
    path.sub_string(0, path.len() - path.split("/").pop().len())
}

fn read_manifest(path) {
    let manifest = read_data(path);
    if type_of(manifest) != "map" || manifest.get("format") != format() {
        throw `${path} is not the manifest of a suite`;
    }
    if manifest.get("format_version") != format_version() {
        throw `${path} has format version ${manifest.get("format_version").to_debug()}, but this cosym reads version ${format_version()}`;
    }
    manifest
}

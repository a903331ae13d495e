// A suite's manifest.

fn format() { about_suites().format }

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

fn read_manifest(path) { read_suite(path) }

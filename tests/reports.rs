//! Every command's report, in a real browser, at the width of a laptop and of a phone.

#![cfg(target_os = "linux")]

use std::os::unix::fs::MetadataExt;

use cosym_testing::checker;

use crate::common::Folder;

const COMMANDS: &[&str] = &[
    "circuits --samples 5 --twins 1",
    "stats example:circuits/alu.bench",
    "twin example:circuits/alu.bench --count 2",
    "infer example:networks/pump.bif --evidence hum=rough",
    "diagnose example:circuits/alu.bench --observations 0/observations/alu.jsonl",
    "simulate example:rules/sir.yaml --time 3 --runs 5",
    "fluid --junctions 40",
    "biology --genes 12",
    "voip --budget 20 --validation-runs 20",
    "suite --sizes 40 --complexities 3",
    "score 9 9/reference.jsonl",
    "score 7/goldstandard.tsv 7/goldstandard.tsv",
    "degrade --time 5",
    "sample example:networks/pump.bif",
    "abstract example:rules/workshop.yaml --hide Bearing,Spare --time 10 --goal 0.1 --tolerance 0.1",
    "immune --budget 100 --validation-runs 20",
    "simulate example:rules/sir.yaml --time 3 --runs 5 --sweep recovery=1,2",
];

/// Loads each report in frames of two widths, and lists what is wrong with them.
const INSPECTOR: &str = r#"<pre id="found"></pre><script>
function faults(view) {
  const page = view.document, found = [];
  if (page.documentElement.scrollWidth > view.innerWidth) found.push("it scrolls sideways");
  if (view.performance.getEntriesByType("resource").length) found.push("it loads other files");
  if (page.querySelector("script, iframe, img, a[href], link:not([href^=data])")) found.push("it refers elsewhere");
  if (!page.querySelector("figure svg")) found.push("it has no figure");
  for (const figure of page.querySelectorAll("figure")) {
    const title = figure.querySelector("h3").textContent, svg = figure.querySelector("svg");
    const frame = svg.getBoundingClientRect(), scale = frame.width / svg.viewBox.baseVal.width;
    const texts = [...svg.querySelectorAll("text")].filter(text => text.textContent.trim());
    const hasAxes = svg.querySelector("polyline");
    const isAtBottom = text => frame.bottom - text.getBoundingClientRect().bottom < 12 * scale;
    const isAtLeft = text => text.hasAttribute("transform") && text.getBoundingClientRect().left - frame.left < 12 * scale;
    if (!title) found.push("a figure has no title");
    if (hasAxes && !(texts.some(isAtBottom) && texts.some(isAtLeft))) found.push(`${title}: an axis has no label`);
    for (const text of texts) {
      const box = text.getBoundingClientRect(), size = parseFloat(view.getComputedStyle(text).fontSize) * scale;
      if (size < 8) found.push(`${title}: text of ${size.toFixed(1)} px`);
      if (box.left < frame.left - 2 || box.right > frame.right + 2) found.push(`${title}: ${text.textContent.trim()} is cut off`);
    }
  }
  return [...new Set(found)];
}
for (let report = 0; report < COUNT; report++) for (const width of [375, 1280]) {
  const frame = Object.assign(document.createElement("iframe"), { src: `${report}/report.html`, width });
  frame.onload = () => found.textContent += `report ${report} at ${width}: ${faults(frame.contentWindow).join("; ") || "fine"}\n`;
  document.documentElement.append(frame);
}
</script>"#;

#[test]
fn reports_are_legible_labelled_and_self_contained() {
    let Some(mut chromium) = checker("chromium", &["--version"]) else { return };
    let folder = Folder::new();
    for (number, line) in COMMANDS.iter().enumerate() {
        folder.ok(&format!("{line} --out {number}"));
    }
    folder.write("inspect.html", INSPECTOR.replace("COUNT", &COMMANDS.len().to_string()));
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--hide-scrollbars",
        "--allow-file-access-from-files",
    ]);
    chromium.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]);
    // As root, Chromium does not start with its sandbox.
    chromium.args((folder.path("").metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
    chromium.arg(format!("--user-data-dir={}", folder.path("profile").display())).arg("--dump-dom");
    let page =
        String::from_utf8(chromium.arg(folder.path("inspect.html")).output().unwrap().stdout)
            .unwrap();
    let found = page
        .split_once("id=\"found\">")
        .and_then(|(_, rest)| rest.split_once("</pre>"))
        .expect(&page)
        .0;
    assert_eq!(found.matches(": fine\n").count(), 2 * COMMANDS.len(), "{found}");
}

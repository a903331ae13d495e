//! The immune response study of Bapodra and Heckel: abstract, train, validate and refine.
//!
//! The rules are reconstructions, and the concrete rates are fitted to the paper's figures.
//! It takes up to a minute of processor time. For a model of your own, use `cosym abstract`.

import "cosym:lib/case_study" as study;

fn parameters() {
    import "cosym:lib/case_study" as study;
    study::flags(0.03)
}

study::run(#{
    title: "Immune response to a virus",
    name: "immune",
    hide: ["Virus", "Maintainer", "Resource", "Immuno"],
    // Three quarters of the events are moves of free viruses, which the paper keeps.
    also_hide: ["FreeVirus"],
    time: 200,
    globals: ["dead", "cleared"],
    key: [
        ["VC", "a virus copies itself"],
        ["IR", "the immune response"],
        ["VA2", "a virus attacks the last maintainer"],
        ["CD", "a cell dies"],
        ["TD", "the tissue dies"],
        ["CR", "a cell regenerates"],
        ["VT", "a virus leaves a dying cell"],
        ["VM", "a free virus enters a cell"],
        ["SM", "a free virus moves"],
        ["VA1", "a virus attacks one of several maintainers"],
        ["MR", "a maintainer makes a resource"],
        ["MI", "a resource becomes an immuno"],
    ],
    rule: "CR",
    found: "The paper's abstract throughputs are 19.5% off on average, and its tissue death 12.5 points.",
    incidence: "Table 1: the dynamic incidence matrix",
    throughputs: "Table 2: throughputs in training",
    network: "Figure 4: the Bayesian network",
    curve: "Figure 5: tissue death against the delay of regeneration",
}, args)

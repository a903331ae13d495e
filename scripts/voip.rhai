//! The VoIP network study of Bapodra and Heckel: abstract, train, validate and refine.
//!
//! The rules are reconstructions, and the concrete rates are fitted to the paper's figures.
//! It takes up to three minutes of processor time. For a model of your own, use `cosym abstract`.

import "cosym:lib/case_study" as study;

fn parameters() {
    import "cosym:lib/case_study" as study;
    study::flags(0.02)
}

study::run(#{
    title: "A peer-to-peer VoIP network",
    name: "voip",
    hide: ["Client"],
    also_hide: [],
    time: 1000,
    globals: ["disconnected", "connected"],
    key: [
        ["NC", "a new client"],
        ["LC", "a client links to a super"],
        ["NS", "a new super"],
        ["PC", "a client is promoted"],
        ["TL", "a linked client leaves"],
        ["TS", "a super leaves"],
        ["TU", "an unlinked client leaves"],
        ["CS", "a shortcut, where only one path of two steps exists"],
    ],
    rule: "CS",
    found: "The paper's abstract throughputs are 20.7% off on average, and its disconnected pairs 1.4 points.",
    incidence: "The dynamic incidence matrix, as in Table 1",
    throughputs: "Table 3: throughputs in training",
    network: "The Bayesian network, as in Figure 4",
    curve: "Figure 6: disconnected pairs of supers against the rate of shortcuts",
}, args)

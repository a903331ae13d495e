use std::collections::HashSet;

use cosym_core::random::*;

#[test]
fn neighbouring_seeds_share_no_children() {
    let children: HashSet<Seed> =
        (0..100).flat_map(|seed| (0..100).map(move |index| Seed(seed).child(index))).collect();
    assert_eq!(children.len(), 100 * 100);
}

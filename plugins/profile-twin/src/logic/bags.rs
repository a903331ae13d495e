//! Prices wires by what they add to a tree decomposition, whose widest bag sets the complexity.
//!
//! The tree is that of the twin's min-fill elimination. Each gate sits in one *bag*, and each net
//! occupies the bags on the paths between its gates. A bag's *load* is the number of its nets. Most
//! bags are far below the widest, so most wires are nearly free.

use std::f64::consts::LOG2_10;

use cosym_core::CompressedRows;

use crate::wiring::Wiring;

/// A net with more pins is in most wide bags already, and is not followed as they move.
const MOST_PINS: usize = 48;

/// A price falls by the factor e over about this share of the wanted width. Above that width it rises
/// likewise, but only so often.
const SOFTNESS_SHARE: f64 = 0.08;
const STEEPEST: f64 = 4.0;

pub(crate) struct Bags {
    /// Each has a greater number than its children. The last is the root.
    parents: Vec<u32>,
    loads: Vec<u32>,
    /// The bag of each node that has a level.
    homes: Vec<u32>,
    /// What it costs to add a net to a bag, by its load.
    prices: Vec<f32>,
    /// For each bag, the latest call of `mark` that has reached it.
    marks: Vec<u32>,
    latest: u32,
    /// The bags that have gained a net since the last commit, or lost one.
    changes: Vec<(u32, bool)>,
}

/// The parent of each step, and a root above them all, by the algorithm of Liu (1986). `families`
/// has for each step the first steps of the families that it belongs to.
fn elimination_tree(families: &CompressedRows) -> Vec<u32> {
    let root = families.len() as u32;
    let mut parents = vec![root; families.len() + 1];
    let mut ancestors = parents.clone();
    for [step, mut member] in families.pairs() {
        while member < step {
            let above = std::mem::replace(&mut ancestors[member as usize], step);
            if above == root {
                parents[member as usize] = step;
            }
            member = above;
        }
    }
    parents
}

impl Bags {
    /// For the elimination of the nodes in this `order`. Prices rise steeply with the load, and are
    /// `scale` at the one that gives the `wanted` complexity. A negative one rewards loads up to that.
    pub fn new(wiring: &Wiring<'_>, order: &[u32], wanted: f64, scale: f64) -> Bags {
        let mut steps = vec![0; order.len()];
        (0..).zip(order).for_each(|(step, &node)| steps[node as usize] = step);
        let family = |node: u32| {
            let inputs = wiring.own_pins(node).map(|pin| wiring.sources[pin]);
            inputs.chain([node]).map(|member| steps[member as usize])
        };
        let nodes = 0..order.len() as u32;
        let homes: Vec<u32> = nodes.clone().filter_map(|node| family(node).min()).collect();
        let members =
            (0..).zip(&homes).flat_map(|(node, &home)| family(node).map(move |it| [it, home]));
        let mut parents = elimination_tree(&CompressedRows::group(order.len(), members));

        // A bag that holds no gate and joins no branches only repeats its child, and is passed over.
        let mut uses = vec![0_u32; parents.len()];
        parents.iter().for_each(|&parent| uses[parent as usize] += 1);
        homes.iter().for_each(|&home| uses[home as usize] += 2);
        for bag in (0..order.len()).rev() {
            if uses[parents[bag] as usize] < 2 {
                parents[bag] = parents[parents[bag] as usize];
            }
        }

        let width = wanted * LOG2_10;
        let softness = SOFTNESS_SHARE * width + 1.0;
        let price = |load: usize| {
            let scale = if (load as f64) < width - 0.5 { scale } else { scale.abs() };
            (scale * ((load as f64 - width) / softness).exp()) as f32
        };
        let mut bags = Bags {
            loads: vec![0; parents.len()],
            prices: (0..(width + STEEPEST * softness) as usize).map(price).collect(),
            marks: vec![0; parents.len()],
            latest: 0,
            changes: Vec::new(),
            parents,
            homes,
        };
        let mut occupied = Vec::new();
        for net in nodes {
            bags.mark(wiring, net, usize::MAX, |bag| occupied.push(bag));
            occupied.drain(..).for_each(|bag| bags.loads[bag as usize] += 1);
        }
        bags
    }

    /// Marks and visits the bags that `net` occupies without the pin `left_out`. Gives the highest.
    fn mark(
        &mut self,
        wiring: &Wiring<'_>,
        net: u32,
        left_out: usize,
        mut visit: impl FnMut(u32),
    ) -> Option<u32> {
        self.latest += 1;
        let pins =
            wiring.driven(net).iter().map(|&pin| pin as usize).filter(|&pin| pin != left_out);
        let nodes = pins.map(|pin| wiring.owners[pin]).chain([net]);
        let mut top = None;
        for gate in nodes.filter(|&node| wiring.levels[node as usize] > 0) {
            let (marks, latest) =
                (std::cell::Cell::from_mut(&mut self.marks[..]).as_slice_of_cells(), self.latest);
            let is_marked = |bag: u32| marks[bag as usize].get() == latest;
            top = Some(branch(&self.parents, self.homes[gate as usize], top, is_marked, |bag| {
                marks[bag as usize].set(latest);
                visit(bag);
            }));
        }
        top
    }

    /// The price of an exchange of the sources of two pins, which has just been made.
    pub fn exchange(&mut self, wiring: &Wiring<'_>, [p, q]: [usize; 2]) -> f32 {
        for (new, old) in [(p, q), (q, p)] {
            let net = wiring.sources[new];
            if wiring.driven(net).len() > MOST_PINS {
                continue;
            }
            let top = self.mark(wiring, net, new, |_| {});
            for (pin, is_gain) in [(old, false), (new, true)] {
                let gate = wiring.owners[pin] as usize;
                let is_marked = |bag: u32| self.marks[bag as usize] == self.latest;
                if wiring.levels[gate] > 0 {
                    branch(&self.parents, self.homes[gate], top, is_marked, |bag| {
                        self.changes.push((bag, is_gain))
                    });
                }
            }
        }
        let price_at = |load: u32| self.prices[(load as usize).min(self.prices.len() - 1)];
        let mut price = 0.0;
        for &(bag, is_gain) in &self.changes {
            let load = &mut self.loads[bag as usize];
            *load = if is_gain { load.wrapping_add(1) } else { load.wrapping_sub(1) };
            price += if is_gain { price_at(load.wrapping_sub(1)) } else { -price_at(*load) };
        }
        price
    }

    pub fn commit(&mut self) {
        self.changes.clear();
    }

    pub fn undo(&mut self) {
        for (bag, is_gain) in self.changes.drain(..) {
            let load = &mut self.loads[bag as usize];
            *load = if is_gain { load.wrapping_sub(1) } else { load.wrapping_add(1) };
        }
    }
}

/// Visits the bags that join `bag` to the marked subtree whose highest bag is `top`. Gives the
/// highest bag of them all.
fn branch(
    parents: &[u32],
    mut bag: u32,
    top: Option<u32>,
    is_marked: impl Fn(u32) -> bool,
    mut visit: impl FnMut(u32),
) -> u32 {
    let Some(mut top) = top else {
        visit(bag);
        return bag;
    };
    while bag != top && !is_marked(bag) {
        if bag < top {
            visit(bag);
            bag = parents[bag as usize];
        } else {
            top = parents[top as usize];
            visit(top);
        }
    }
    top
}

#[cfg(test)]
mod tests {
    use cosym_core::Seed;
    use cosym_logic::complexity_with_order;
    use rand::RngExt;

    use super::*;
    use crate::placed::tests::random_circuit;

    #[test]
    fn the_widest_bag_gives_the_complexity_and_loads_follow_the_wires() {
        let (placed, rng, mut order) = (random_circuit(), &mut Seed(1).rng(), Vec::new());
        let complexity = complexity_with_order(&placed.system, |node| order.push(node)).unwrap();
        let mut wiring = placed.wiring();
        let mut bags = Bags::new(&wiring, &order, complexity, 1.0);
        let widest = f64::from(*bags.loads.iter().max().unwrap());
        assert_eq!(widest, (complexity * LOG2_10).round());
        for turn in 0..2000 {
            let pins = [(); 2].map(|()| rng.random_range(0..wiring.sources.len()));
            if wiring.swap_price(pins, 1.0).is_some() {
                wiring.swap_sources(pins);
                bags.exchange(&wiring, pins);
                if turn % 2 == 0 {
                    bags.undo();
                    wiring.swap_sources(pins);
                }
                bags.commit();
            }
        }
        let mut recounted = vec![0; bags.loads.len()];
        for net in 0..order.len() as u32 {
            bags.mark(&wiring, net, usize::MAX, |bag| recounted[bag as usize] += 1);
        }
        assert!(wiring.kept() < 0.7 && bags.loads == recounted);
    }
}

//! The times at which single matches are due: a calendar queue.
//!
//! The near future is cut into buckets of a few clocks each, so setting and ringing one takes
//! constant time. Only the first bucket is in order, as a heap; if the times bunch up so that all
//! fall into it, this is still as good as a heap.
//!
//! A clock is never cancelled. Instead the queue asks whether it is still live when it comes across
//! it, a bucket at a time, so that the cache misses overlap.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use cosym_core::Rng;

use super::below;

/// So few clocks are all kept in the heap.
const FEW: usize = 24;

/// About how many clocks a bucket has when the buckets are laid out.
const BUCKET: usize = 8;

/// With no more buckets than this, the ends of all stay in the cache.
const MOST_BUCKETS: usize = 4096;

/// A time, and what its user needs to know whose it is and whether it is still live.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    pub time: f64,
    pub stamp: u64,
    pub rule: u32,
    pub key: [u32; 3],
}

/// The earlier clock is the greater. Times are not negative, so their bits are in order.
impl Ord for Clock {
    #[inline(always)]
    fn cmp(&self, other: &Clock) -> Ordering {
        other.time.to_bits().cmp(&self.time.to_bits())
    }
}

impl PartialOrd for Clock {
    #[inline(always)]
    fn partial_cmp(&self, other: &Clock) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Clock {
    fn eq(&self, other: &Clock) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Clock {}

#[derive(Clone, Debug, Default)]
pub struct Clocks {
    /// The clocks that were taken from the queue because they ring at the present time.
    due: Vec<Clock>,
    /// The clocks of the buckets up to `current`.
    near: BinaryHeap<Clock>,
    /// Whether a bucket has become `near` since that was last asked for.
    has_newly_near: bool,
    buckets: Vec<Vec<Clock>>,
    current: usize,
    /// The clocks beyond the last bucket.
    far: Vec<Clock>,
    origin: f64,
    buckets_per_time: f64,
    len: usize,
    /// With more clocks than this, the dead ones are dropped and the buckets are laid out anew.
    capacity: usize,
}

impl Clocks {
    /// How many are held, live or not.
    pub fn len(&self) -> usize {
        self.len
    }

    /// All that are held, live or not.
    pub fn iter(&self) -> impl Iterator<Item = &Clock> {
        self.due.iter().chain(&self.near).chain(self.buckets.iter().flatten()).chain(&self.far)
    }

    #[inline(always)]
    pub fn has_newly_near(&self) -> bool {
        self.has_newly_near
    }

    /// The clocks that ring next, in no order.
    pub fn newly_near(&mut self) -> impl Iterator<Item = &Clock> {
        self.has_newly_near = false;
        self.near.iter()
    }

    #[inline(always)]
    pub fn set(&mut self, clock: Clock) {
        self.len += 1;
        let bucket = ((clock.time - self.origin) * self.buckets_per_time) as u32 as usize;
        if bucket <= self.current {
            return self.near.push(clock);
        }
        let bucket = self.buckets.get_mut(bucket).unwrap_or(&mut self.far);
        if bucket.is_empty() {
            bucket.reserve(3 * BUCKET);
        }
        bucket.push(clock);
    }

    /// When the next clock rings, which may be a dead one.
    #[inline(always)]
    pub fn earliest(&mut self, is_live: impl Fn(&Clock) -> bool) -> f64 {
        if self.len == 0 {
            return f64::INFINITY;
        }
        if self.len > self.capacity || self.near.is_empty() {
            self.refill(is_live);
        }
        self.due.first().or(self.near.peek()).map_or(f64::INFINITY, |clock| clock.time)
    }

    /// As [`Clocks::earliest`], but it drops the dead clocks that would ring first.
    pub fn earliest_live(&mut self, is_live: impl Fn(&Clock) -> bool) -> f64 {
        loop {
            let time = self.earliest(&is_live);
            if !self.due.is_empty() || self.near.peek().is_none_or(&is_live) {
                return time;
            }
            self.near.pop();
            self.len -= 1;
        }
    }

    #[inline(never)]
    fn refill(&mut self, is_live: impl Fn(&Clock) -> bool) {
        if self.len > self.capacity {
            self.lay_out(&is_live);
        }
        while self.near.is_empty() && self.due.is_empty() && self.len > 0 {
            self.current += 1;
            match self.buckets.get_mut(self.current).map(std::mem::take) {
                Some(mut bucket) => {
                    self.len -= drop_dead(&mut bucket, &is_live);
                    (self.near, self.has_newly_near) = (bucket.into(), true);
                }
                None => self.lay_out(&is_live),
            }
        }
    }

    /// Drops the dead clocks, and spreads buckets over a span in which over half the others ring.
    #[cold]
    fn lay_out(&mut self, is_live: &impl Fn(&Clock) -> bool) {
        let mut lists = std::mem::take(&mut self.buckets);
        lists.extend([std::mem::take(&mut self.near).into_vec(), std::mem::take(&mut self.far)]);
        let dead: usize = lists.iter_mut().map(|list| drop_dead(list, is_live)).sum();
        let (live, waiting) = (self.len - dead, self.len - dead - self.due.len());
        (self.current, self.buckets_per_time, self.len) = (0, 0.0, self.due.len());
        // A small queue may hold more dead clocks, to be laid out less often.
        self.capacity = (6 * live).min(3 * live + MOST_BUCKETS) + FEW;
        if waiting > FEW {
            let times = lists.iter().flatten().map(|clock| clock.time);
            let mut sample: Vec<_> = times.clone().step_by(waiting / FEW).collect();
            sample.sort_by(f64::total_cmp);
            self.origin = times.fold(f64::INFINITY, f64::min);
            self.buckets.resize(MOST_BUCKETS.min(4 * waiting / BUCKET), Vec::new());
            self.buckets_per_time =
                self.buckets.len() as f64 / (8.0 * (sample[sample.len() / 2] - self.origin));
        }
        // Each old list is freed as soon as it is emptied, so the new ones can take its memory.
        lists.into_iter().flatten().for_each(|clock| self.set(clock));
    }

    /// How many clocks, live or not, are due at `time`, which is [`Clocks::earliest`].
    pub fn count_due(&mut self, time: f64) -> usize {
        while self.near.peek().is_some_and(|first| first.time == time) {
            self.due.extend(self.near.pop());
        }
        self.due.len()
    }

    /// Takes one of the clocks that are due at `time`, which is [`Clocks::earliest`], chosen evenly.
    #[inline(always)]
    pub fn ring(&mut self, time: f64, rng: &mut Rng) -> Clock {
        self.len -= 1;
        while self.near.peek().is_some_and(|first| first.time == time) {
            let clock = self.near.pop().expect("it was just seen");
            if self.due.is_empty() && self.near.peek().is_none_or(|next| next.time > time) {
                return clock;
            }
            self.due.push(clock);
        }
        self.due.swap_remove(below(rng, self.due.len()))
    }
}

/// As `retain`, with no branch on the answer. It gives how many were dropped.
#[inline(always)]
fn drop_dead(clocks: &mut Vec<Clock>, is_live: impl Fn(&Clock) -> bool) -> usize {
    let (all, mut kept) = (clocks.len(), 0);
    for at in 0..all {
        let clock = clocks[at];
        clocks[kept] = clock;
        kept += usize::from(is_live(&clock));
    }
    clocks.truncate(kept);
    all - kept
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use cosym_core::Seed;

    use super::*;
    use crate::store::fraction;

    #[test]
    fn clocks_ring_in_order_whatever_their_spread() {
        let delays: [fn(f64) -> f64; 4] =
            [|u| u, |u| (u * 3.0).floor(), |u| (60.0 * u - 40.0).exp(), |_| 0.0];
        for (seed, delay) in (0..40).zip(delays.iter().cycle()) {
            let (mut rng, mut clocks, mut now) = (Seed(seed).rng(), Clocks::default(), 0.0);
            let mut live = BTreeMap::new();
            for stamp in 0..3000 {
                let growth = if stamp % 1000 < 500 { 0.7 } else { 0.3 };
                if fraction(&mut rng) < growth || live.is_empty() {
                    let time = now + delay(fraction(&mut rng));
                    clocks.set(Clock { time, stamp, rule: 0, key: [0; 3] });
                    live.insert(stamp, time);
                } else if fraction(&mut rng) < 0.3 {
                    live.pop_last();
                } else {
                    let time = clocks.earliest(|clock| live.contains_key(&clock.stamp));
                    assert!(time >= now && live.values().all(|other| *other >= time));
                    now = time;
                    let rung = clocks.ring(now, &mut rng);
                    assert_eq!(rung.time, now);
                    live.remove(&rung.stamp);
                }
                assert_eq!(clocks.len(), clocks.iter().count());
            }
            let held = clocks.iter().filter(|clock| live.contains_key(&clock.stamp));
            assert_eq!(held.count(), live.len());
        }
    }
}

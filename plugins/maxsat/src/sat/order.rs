//! The order in which variables are decided: those of recent conflicts first (VSIDS).

/// What is left of a variable's activity after each conflict.
const DECAY: f64 = 0.95;

/// Activities are scaled down before they overflow.
const GREATEST_INCREMENT: f64 = 1e100;

const ABSENT: u32 = u32::MAX;

/// A binary heap of variables by activity. Every variable without a value is in it.
#[derive(Clone)]
pub struct Order {
    activities: Vec<f64>,
    heap: Vec<u32>,
    /// Where each variable is in the heap.
    places: Vec<u32>,
    /// It grows, in place of all activities decaying.
    increment: f64,
}

impl Default for Order {
    fn default() -> Order {
        Order { activities: Vec::new(), heap: Vec::new(), places: Vec::new(), increment: 1.0 }
    }
}

impl Order {
    pub fn add_variable(&mut self) {
        self.activities.push(0.0);
        self.places.push(ABSENT);
        self.release(self.places.len() - 1);
    }

    #[inline]
    pub fn is_before(&self, a: usize, b: usize) -> bool {
        self.activities[a] > self.activities[b]
    }

    /// Is told that `variable` has lost its value.
    #[inline]
    pub fn release(&mut self, variable: usize) {
        if self.places[variable] == ABSENT {
            self.heap.push(variable as u32);
            self.sift_up(self.heap.len() - 1);
        }
    }

    /// The most active variable that `is_open`.
    pub fn first(&mut self, is_open: impl Fn(usize) -> bool) -> Option<usize> {
        loop {
            let top = *self.heap.first()? as usize;
            if is_open(top) {
                return Some(top);
            }
            self.places[top] = ABSENT;
            self.heap.swap_remove(0);
            if !self.heap.is_empty() {
                self.sift_down(0);
            }
        }
    }

    /// Is told of the variables of a conflict.
    pub fn bump(&mut self, variables: &[usize]) {
        for &variable in variables {
            self.activities[variable] += self.increment;
            if self.places[variable] != ABSENT {
                self.sift_up(self.places[variable] as usize);
            }
        }
        self.increment /= DECAY;
        if self.increment > GREATEST_INCREMENT {
            self.activities.iter_mut().for_each(|activity| *activity /= GREATEST_INCREMENT);
            self.increment /= GREATEST_INCREMENT;
        }
    }

    fn sift_up(&mut self, mut at: usize) {
        let variable = self.heap[at];
        while at > 0 && self.is_before(variable as usize, self.heap[(at - 1) / 2] as usize) {
            self.put(at, self.heap[(at - 1) / 2]);
            at = (at - 1) / 2;
        }
        self.put(at, variable);
    }

    fn sift_down(&mut self, mut at: usize) {
        let variable = self.heap[at];
        while let Some(&left) = self.heap.get(2 * at + 1) {
            let right = self.heap.get(2 * at + 2);
            let goes_right = right.is_some_and(|&it| self.is_before(it as usize, left as usize));
            let child = 2 * at + 1 + usize::from(goes_right);
            if !self.is_before(self.heap[child] as usize, variable as usize) {
                break;
            }
            self.put(at, self.heap[child]);
            at = child;
        }
        self.put(at, variable);
    }

    fn put(&mut self, at: usize, variable: u32) {
        self.heap[at] = variable;
        self.places[variable as usize] = at as u32;
    }
}

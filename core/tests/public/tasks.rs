use std::time::Duration;

use anyhow::ensure;

use cosym_core::tasks::*;

#[test]
fn results_come_in_order_also_from_nested_lists() {
    let sums = map("outer", 50, |a| Ok(map("inner", a, Ok)?.into_iter().sum::<usize>())).unwrap();
    assert!(sums.iter().enumerate().all(|(a, &sum)| 2 * sum + a == a * a));
}

#[test]
fn the_first_failure_is_reported_although_a_later_one_comes_sooner() {
    let outcome = map("failing", 100, |number| {
        std::thread::sleep(Duration::from_millis(if number == 3 { 50 } else { 0 }));
        ensure!(number < 3, "task {number}");
        Ok(())
    });
    assert_eq!(outcome.unwrap_err().to_string(), "task 3");
}

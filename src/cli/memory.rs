//! Finds out how much memory the process may use.

use cosym_core::memory::Allowance;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// From now on, work that would need more memory than the process may use is refused.
pub fn install_allowance() {
    cosym_core::memory::install(allowance);
}

/// The least of the machine's memory, the cgroup's limit and the process's own limits.
fn allowance() -> Option<Allowance> {
    let mut system = System::new();
    system.refresh_memory();
    let own = sysinfo::get_current_pid().ok()?;
    let (only_own, nothing_more) = (ProcessesToUpdate::Some(&[own]), ProcessRefreshKind::nothing());
    system.refresh_processes_specifics(only_own, false, nothing_more);
    let cgroup = system.process(own).and_then(|process| process.cgroup_limits());
    // A cgroup without a limit of its own reports the machine's memory.
    let cgroup = cgroup.map(|it| it.total_memory).filter(|&bytes| bytes < system.total_memory());
    let limits = [
        (Some(system.total_memory() + system.total_swap()), "this machine"),
        (cgroup, "the limit of the container or cluster job (its cgroup)"),
        #[cfg(unix)]
        (beside_stacks(rlimit::Resource::AS), "`ulimit -v`"),
        #[cfg(unix)]
        (beside_stacks(rlimit::Resource::DATA), "`ulimit -d`"),
    ];
    let known = limits.into_iter().filter_map(|(bytes, source)| {
        Some(Allowance { bytes: bytes.filter(|&bytes| bytes > 0)?, source })
    });
    known.min_by_key(|allowance| allowance.bytes)
}

/// These limits count the stacks whole, however little of them is used.
#[cfg(unix)]
fn beside_stacks(resource: rlimit::Resource) -> Option<u64> {
    let stacks =
        super::STACK_BYTES + rayon::current_num_threads() * cosym_core::context::stack_bytes();
    Some(resource.get_soft().ok()?.saturating_sub(stacks as u64).max(1))
}

//! The options of `--on slurm`.

use std::time::Duration;

use clap::Args;
use cosym_host::tasks::slurm::Settings;

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Options of --on slurm", about = None, long_about = None)]
pub struct SlurmFlags {
    /// The partition to submit to
    #[arg(long, value_name = "NAME")]
    slurm_partition: Option<String>,

    /// The account to charge
    #[arg(long, value_name = "NAME")]
    slurm_account: Option<String>,

    /// The time limit of each element, as sbatch takes it: 90, 1:30:00, 2-0
    #[arg(long, value_name = "TIME")]
    slurm_time: Option<String>,

    /// The memory of each element, as sbatch takes it: 500M, 4G
    #[arg(long, value_name = "SIZE")]
    slurm_memory: Option<String>,

    /// The cores of each element
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    slurm_cpus: u32,

    /// The most elements in an array
    #[arg(long, value_name = "N", default_value_t = 32, value_parser = clap::value_parser!(u32).range(1..))]
    slurm_elements: u32,

    /// How long to wait for a file that another machine wrote to the shared disk
    #[arg(long, value_name = "SECONDS", default_value_t = 120)]
    slurm_disk_wait: u32,
}

impl From<SlurmFlags> for Settings {
    fn from(flags: SlurmFlags) -> Settings {
        Settings {
            partition: flags.slurm_partition,
            account: flags.slurm_account,
            time: flags.slurm_time,
            memory: flags.slurm_memory,
            cpus: flags.slurm_cpus,
            elements: flags.slurm_elements,
            disk_wait: Duration::from_secs(flags.slurm_disk_wait.into()),
        }
    }
}

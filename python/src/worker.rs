//! A job that stays, with its threads, to serve one call after another.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use anyhow::Result;
use cosym::host::Host;
use cosym::host::bindings::DirectCalls;
use cosym::host::job::Job;
use cosym::host::output::Output;
use cosym::{Registry, Seed, limits};
use pyo3::prelude::*;
use rhai::Dynamic;

use crate::exception;
use crate::waiting::{Channel, receive};

/// Where `out_path` and `report` write unless the call says otherwise.
const DEFAULT_FOLDER: &str = "cosym-out";

/// The keywords of every function, which stand for the flags of every command.
#[derive(Clone, Default, PartialEq, FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings {
    jobs: Option<usize>,
    pub library: Option<PathBuf>,
    out: Option<PathBuf>,
    limit: Option<BTreeMap<String, u64>>,
}

pub struct Order {
    pub function: String,
    pub arguments: Vec<Dynamic>,
    pub seed: Seed,
}

pub struct Worker {
    pub settings: Settings,
    pub calls: Arc<DirectCalls>,
    channel: Channel,
    orders: Sender<Order>,
    answers: Receiver<Result<Dynamic>>,
}

impl Worker {
    /// Its threads end when it is dropped.
    pub fn start(py: Python<'_>, registry: Arc<Registry>, settings: Settings) -> PyResult<Worker> {
        let (channel, own) = (Channel::new(None), settings.clone());
        let (announce, mut ready) = mpsc::channel();
        let ((orders, inbox), (reply, answers)) = (mpsc::channel(), mpsc::channel());
        let serve = move |host: &Host| {
            let served = job(host, registry, &own).and_then(|job| {
                let (calls, announce) = (Arc::new(DirectCalls::new(job.clone())), announce.clone());
                job.run(own.jobs.unwrap_or(0), move || {
                    announce.send(Ok(calls.clone())).ok();
                    while let Ok(Order { function, arguments, seed }) =
                        receive(&inbox, Duration::MAX)
                    {
                        reply.send(calls.call(&function, arguments, Some(seed))).ok();
                    }
                })
            });
            served.unwrap_or_else(|error| drop(announce.send(Err(error))));
        };
        channel.spawn(serve).map_err(exception)?;
        let calls = channel.wait(py, &mut ready)?.map_err(exception)?;
        Ok(Worker { settings, calls, channel, orders, answers })
    }

    /// Gives the function's own result or failure. After any other failure the worker is spent.
    pub fn call(&mut self, py: Python<'_>, order: Order) -> PyResult<Result<Dynamic>> {
        self.orders.send(order).ok();
        self.channel.wait(py, &mut self.answers)
    }
}

fn job(host: &Host, registry: Arc<Registry>, settings: &Settings) -> Result<Arc<Job>> {
    for (name, &value) in settings.limit.iter().flatten() {
        limits::set(&name.replace('_', "-"), value)?;
    }
    let mut job = Job::new(host.clone(), registry);
    job.output = Output::direct(settings.out.clone().unwrap_or(DEFAULT_FOLDER.into()))?;
    let library = settings.library.as_ref().map(|name| job.find_library(&name.to_string_lossy()));
    job.library = library.transpose()?;
    Ok(job.into())
}

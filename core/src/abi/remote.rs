//! A plugin on the other side of the interface: the host's view of a native plugin, and a native
//! plugin's view of the host's registry.

use std::sync::Arc;

use anyhow::{Error, Result, anyhow};
use serde::de::DeserializeOwned;

use super::messages::{Message, Part};
use crate::bayes::Refusal;
use crate::function::Caller;
use crate::{Libraries, Options, Seed, Topology};

/// A request, in safe types.
pub struct Question<'a> {
    /// The kind of plugin that is asked, or `host`.
    pub kind: &'a str,
    /// Which of that kind.
    pub name: &'a str,
    /// The trait's method.
    pub method: &'a str,
    /// The message, as JSON.
    pub arguments: &'a str,
    /// The rest.
    pub extras: Extras<'a>,
}

/// What a request has besides its message.
#[derive(Default)]
pub struct Extras<'a> {
    /// The values of the plugin's parameters.
    pub options: Options,
    /// The source of all its randomness.
    pub seed: Seed,
    /// The contents of a file.
    pub data: &'a [u8],
    /// For a format that reads.
    pub libraries: Option<&'a dyn Libraries>,
    /// For a script function.
    pub caller: Option<&'a dyn Caller>,
}

/// What came back.
#[derive(Default)]
pub struct Reply {
    /// The JSON of the result, or a file.
    pub bytes: Vec<u8>,
    /// What came through the flat sinks.
    pub topology: Topology,
}

/// Carries questions across the interface.
pub trait Channel: Send + Sync {
    /// Gives `None` if the other side does not know the method.
    fn send(&self, question: Question<'_>) -> Result<Option<Reply>>;

    /// Says whose fault an error is.
    fn blame(&self, error: Error) -> Error {
        error
    }
}

/// One part that the other side provides. It implements the trait of its kind.
pub struct Remote {
    /// What it says about itself.
    pub part: Part,
    /// How it is reached.
    pub channel: Arc<dyn Channel>,
}

impl Extras<'_> {
    pub(super) fn of(options: &Options, seed: Seed) -> Self {
        Extras { options: options.clone(), seed, ..Extras::default() }
    }
}

impl Remote {
    pub(super) fn try_send<M: Message>(
        &self,
        message: &M,
        extras: Extras<'_>,
    ) -> Result<Option<Reply>> {
        let (name, arguments) = (&self.part.info.name, &serde_json::to_string(message)?);
        self.channel.send(Question { kind: M::KIND, name, method: M::METHOD, arguments, extras })
    }

    pub(super) fn send<M: Message>(&self, message: &M, extras: Extras<'_>) -> Result<Reply> {
        let unsupported = || Refusal::unsupported(&format!("answer `{}`", M::METHOD));
        self.try_send(message, extras)?.ok_or_else(|| self.channel.blame(unsupported()))
    }

    /// The result of a method that has a default, if the other side knows it.
    pub(super) fn try_ask<M: Message>(
        &self,
        message: M,
        extras: Extras<'_>,
    ) -> Result<Option<M::Reply>> {
        self.try_send(&message, extras)?.map(|reply| self.parse(&reply.bytes)).transpose()
    }

    pub(super) fn ask<M: Message>(&self, message: M, extras: Extras<'_>) -> Result<M::Reply> {
        self.parse(&self.send(&message, extras)?.bytes)
    }

    pub(super) fn parse<T: DeserializeOwned>(&self, json: &[u8]) -> Result<T> {
        serde_json::from_slice(json).map_err(|error| {
            let is_null = error.to_string().starts_with("invalid type: null, expected f");
            self.channel.blame(match is_null {
                true => anyhow!("its answer has NaN or an infinity where a number belongs"),
                false => anyhow!("its answer is not valid: {error}"),
            })
        })
    }
}

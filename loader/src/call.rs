//! `cosym_host.call`: a plugin's own questions to the registry and to the job.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use anyhow::{Result, anyhow};
use cosym_core::abi::{Answer, Question, Request, status, with_question};
use cosym_core::bayes::Refusal;
use cosym_core::function::Caller;
use cosym_core::{Context, Parameter, Registry, context};

use crate::reply::Exchange;

/// What any of a plugin's threads may use while a request lives.
pub struct Requester<'a> {
    pub context: Arc<Context>,
    /// For the request of a script function.
    pub caller: Option<&'a dyn Caller>,
}

pub unsafe extern "C" fn call(request: *const Request, question: &Request, answer: Answer) -> i32 {
    // SAFETY: the plugin passes the request that it was given. Other threads may be using its reply.
    let requester = unsafe { &(*(*request).reply.cast::<Exchange<'_>>()).requester };
    let serve = || unsafe { with_question(question, |question| serve(question, requester.caller)) };
    let outcome = catch_unwind(AssertUnwindSafe(|| requester.context.enter(serve)));
    let (status, bytes) =
        match outcome.unwrap_or_else(|_| Err(anyhow!("its arguments are not valid"))) {
            Ok(Some(bytes)) => (status::OK, bytes),
            Ok(None) => (status::UNSUPPORTED, Vec::new()),
            Err(error) => match error.downcast_ref::<Refusal>().map(serde_json::to_vec) {
                Some(Ok(refusal)) => (status::REFUSED, refusal),
                _ => (status::FAILED, format!("{error:#}").into_bytes()),
            },
        };
    unsafe { answer(question.reply, bytes.as_ptr(), bytes.len()) };
    status
}

fn serve(question: Question<'_>, caller: Option<&dyn Caller>) -> Result<Option<Vec<u8>>> {
    let registry = caller.map_or_else(context::registry, Caller::registry)?;
    let mut question = Question { ..question };
    question.extras.options =
        question.extras.options.checked(&parameters(&question, &registry)?)?;
    question.extras.caller = Some(caller.unwrap_or(&registry));
    let Some(reply) = question.serve(&registry)? else { return Ok(None) };
    Ok(Some(match question.method {
        "generate" => serde_json::to_vec(&reply.topology)?,
        _ => reply.bytes,
    }))
}

/// The parameters of the plugin that is asked, which counts on checked options. Only some methods
/// need all of them.
fn parameters(question: &Question<'_>, registry: &Registry) -> Result<Vec<Parameter>> {
    if question.kind == "generator" {
        registry.generators.get(question.name)?;
    }
    let asked =
        registry.listings().find(|it| it.kind == question.kind && it.info.name == question.name);
    let declared = asked.into_iter().flat_map(|asked| asked.info.parameters.clone());
    let is_lenient = ["suitability", "profile", "sample", "write"].contains(&question.method);
    Ok(declared
        .map(|parameter| if is_lenient { parameter.optional() } else { parameter })
        .collect())
}

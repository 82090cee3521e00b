//! Coming by endpoints' figures: from a few by asking them, and from many by what they report.

use super::selection::Selection;
use crate::base::error::{Code, Error, Result};
use crate::base::limits::PARTITIONS;
use crate::edge::context::RequestContext;
use crate::edge::objects::{Addressee, ask, ask_registry, pooled};
use crate::edge::runtime::EdgeRuntime;
use crate::model::ids::split_name;
use crate::model::messages::directory::{Plan, Survey};
use crate::model::messages::endpoint::Command;
use crate::model::messages::registry::{self, Registration};
use crate::model::messages::summary::Summary;

/// Other endpoints that a change to one enlists, so that the first hundred soon all report.
const ENLISTED_BY_CHANGE: usize = 5;

/// The most objects that are asked for their figures. The rest of a request's calls are for its page.
const ASKED: usize = 2 * PARTITIONS;

/// The sums of the selected endpoints' figures and, if `with_figures`, the figures themselves.
pub async fn survey(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    selection: &Selection,
    with_figures: bool,
) -> Result<Survey> {
    if selection.named().is_some() {
        let named = async || ask_all(cx, selection, &selection.named().unwrap_or_default()).await;
        return Ok(selection.walk(named).await?.0);
    }
    let tenant_id = selection.tenant_id();
    let plan = registry::Command::Plan { tenant_id: tenant_id.clone(), now: cx.runtime.now() };
    match ask_registry(cx, &plan).await? {
        Plan::AskAll(mut entries) => {
            let listed = entries.iter().map(|entry| Addressee::listed(&entry.declared_id));
            let (survey, gone) = ask_all(cx, selection, &Vec::from_iter(listed)).await?;
            entries.retain(|entry| gone.contains(&entry.declared_id));
            let _tidied = report(cx, Vec::new(), entries).await;
            Ok(survey)
        }
        Plan::Refresh(mut stale) => {
            // A list may have made many calls already, and the report and the survey need one each.
            stale.truncate(cx.calls_left().saturating_sub(2));
            enlist(cx, stale).await?;
            ask_registry(cx, &registry::Command::Survey { tenant_id, with_figures }).await
        }
    }
}

/// Has up to `count` endpoints start to report, of those that should. A failure only puts that off.
pub async fn enlist_more(cx: &RequestContext<'_, impl EdgeRuntime>, count: usize) {
    refresh(cx, None, count).await;
}

/// Tells the registry what an endpoint now is, if it keeps summaries. Should that fail, the endpoint
/// reports by itself or, until it is enlisted, is asked by every list.
pub async fn note_change(cx: &RequestContext<'_, impl EdgeRuntime>, declared_id: &str) {
    refresh(cx, Some(declared_id.to_owned()), ENLISTED_BY_CHANGE).await;
}

async fn refresh(cx: &RequestContext<'_, impl EdgeRuntime>, changed: Option<String>, count: usize) {
    if let Ok(entries) = ask_registry(cx, &registry::Command::ToEnlist { changed, count }).await {
        let _enlisted = enlist(cx, entries).await;
    }
}

/// Also gives the names of those that are gone. One that cannot answer does not hide the others.
async fn ask_all(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    selection: &Selection,
    endpoints: &[Addressee],
) -> Result<(Survey, Vec<String>)> {
    let asked =
        endpoints.iter().take(ASKED).map(|to| selection.ask::<Summary>(cx, to, Command::Summarize));
    let unasked = std::iter::repeat_with(|| Err(Error::unavailable("There are too many to ask")));
    let mut answers = pooled(asked).await.into_iter().chain(unasked);
    let (mut survey, mut gone) = (Survey::default(), Vec::new());
    for partitions in endpoints.chunk_by(|one, next| one.object.partition_of(next.object).is_some())
    {
        let (mut summaries, mut unanswered) = (Vec::new(), None);
        for (partition, answer) in partitions.iter().zip(answers.by_ref()) {
            match answer {
                Ok(None) => {}
                Ok(Some(summary)) if summary.is_gone() => gone.push(partition.name().to_owned()),
                Ok(Some(summary)) => summaries.push(summary),
                Err(error)
                    if error.code == Code::WebhookEndpointNotFound
                        || error.partitions.is_some() =>
                {
                    return Err(error);
                }
                Err(_) => unanswered = Some(split_name(partition.name()).0.to_owned()),
            }
        }
        // A sum that lacked a partition would have counters fall.
        if let Some(name) = unanswered {
            survey.totals.uncounted += 1;
            // Only its object knows whether it is the tenant's.
            survey.named.extend(cx.scope().tenant_id().is_none().then_some((name, None)));
        } else if let Some(summary) = summaries.into_iter().reduce(Summary::with_partition) {
            survey.add(summary);
        }
    }
    Ok((survey, gone))
}

/// Takes a summary from each to the registry. One that does not answer stays as it was.
async fn enlist(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    entries: Vec<Registration>,
) -> Result<()> {
    let asked = entries.into_iter().map(async |entry| {
        let command = Command::Enlist { declared_id: entry.declared_id.clone() };
        let summary: Summary =
            ask(cx, &Addressee::listed(&entry.declared_id), command).await.ok()?;
        Some((summary.is_gone().then_some(entry), summary))
    });
    let (gone, summaries): (Vec<_>, _) = pooled(asked).await.into_iter().flatten().unzip();
    report(cx, summaries, gone.into_iter().flatten().collect()).await
}

async fn report(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    summaries: Vec<Summary>,
    gone: Vec<Registration>,
) -> Result<()> {
    if summaries.is_empty() && gone.is_empty() {
        return Ok(());
    }
    ask_registry(cx, &registry::Command::Report { summaries, gone }).await
}

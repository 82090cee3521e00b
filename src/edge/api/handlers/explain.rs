//! "Why is my run still waiting?": a share of the search, and a word from each of a group's members.

use serde_json::{Map, Value};

use crate::edge::api::lookup::relay_about;
use crate::edge::api::paging::{AFTER, cursor};
use crate::edge::api::route::{Args, Reply};
use crate::edge::api::slices;
use crate::edge::context::RequestContext;
use crate::edge::objects::pooled;
use crate::edge::runtime::EdgeRuntime;
use crate::model::ids::Kind;
use crate::model::messages::endpoint::{Command, ExplainPlace};

pub async fn explain(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    let ask = async |from: Option<ExplainPlace>| {
        let command = |waiter| match from.clone() {
            Some(from) => Command::ExplainFurther { waiter, from },
            None => Command::Explain(waiter),
        };
        relay_about(cx, Kind::Waiter, &args.id, command).await
    };
    let mut explanation = Map::new();
    let from = cursor(&args.query, &AFTER)?;
    if let Some(pagination) = slices::share(cx, from, ask, |latest| explanation = latest).await? {
        explanation.insert("pagination".into(), serde_json::to_value(pagination)?);
    }
    let causes = explanation.get_mut("causes").and_then(Value::as_array_mut).into_iter().flatten();
    pooled(causes.map(|cause| add_members_reason(cx, cause))).await;
    Ok(serde_json::to_vec(&explanation)?)
}

/// `None` if the cause is about no member, or the member cannot be asked.
async fn add_members_reason(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    cause: &mut Value,
) -> Option<()> {
    cause.get("kind")?.as_str().filter(|kind| kind.starts_with("member_"))?;
    let id = cause.get("waiterId")?.as_str()?;
    let own = relay_about(cx, Kind::Waiter, id, Command::Explain).await.ok()?;
    let own: Value = serde_json::from_slice(&own).ok()?;
    let message = cause.get_mut("message")?;
    *message = format!("{} {}", message.as_str()?, own.get("summary")?.as_str()?).into();
    Some(())
}

//! "Why is my run still waiting?": a share of the search, in the waiter's partition and then in the
//! others, and a word from each of a group's members.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::base::error::Result;
use crate::edge::api::lookup::relay_about;
use crate::edge::api::paging::{AFTER, cursor, encode_cursor};
use crate::edge::api::route::{Args, Reply};
use crate::edge::api::slices;
use crate::edge::context::RequestContext;
use crate::edge::objects::{Addressee, ask, pooled};
use crate::edge::runtime::EdgeRuntime;
use crate::model::api::Pagination;
use crate::model::ids::Kind;
use crate::model::messages::endpoint::{
    Command, Coverage, Elsewhere, ExplainPlace, Inquiry, Sliced,
};

type Explanation = Map<String, Value>;

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Cursor {
    /// The waiter's own partition has been searched, and ended at `own`.
    Elsewhere {
        own: ExplainPlace,
        tour: Tour,
    },
    Own(ExplainPlace),
}

/// How far the search of the other partitions has come.
#[derive(Default, Serialize, Deserialize)]
struct Tour {
    partition: u8,
    place: Option<ExplainPlace>,
    /// Of the partitions before it.
    covered: Coverage,
}

pub async fn explain(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    let (from, tour) = match cursor(&args.query, &AFTER)? {
        Some(Cursor::Elsewhere { own, tour }) => (Some(own), tour),
        Some(Cursor::Own(place)) => (Some(place), Tour::default()),
        None => (None, Tour::default()),
    };
    let mut explanation = Explanation::new();
    let slice = async |from: Option<ExplainPlace>| {
        let command = |waiter| match from.clone() {
            Some(from) => Command::ExplainFurther { waiter, from },
            None => Command::Explain(waiter),
        };
        let answer = relay_about(cx, Kind::Waiter, &args.id, command).await?;
        let Sliced { done, rest } = serde_json::from_slice(&answer)?;
        explanation = done;
        Ok(rest)
    };
    let mut rest = slices::share(cx, from, slice).await?.map(Cursor::Own);
    if let Some(inquiry) = explanation.remove("inquiry") {
        (explanation, rest) = inquire(cx, &args.id, serde_json::from_value(inquiry)?, tour).await?;
    }
    if let Some(rest) = rest {
        let pagination = Pagination::onwards(encode_cursor(&rest));
        explanation.insert("pagination".into(), serde_json::to_value(pagination)?);
    }
    let causes = explanation.get_mut("causes").and_then(Value::as_array_mut).into_iter().flatten();
    pooled(causes.map(|cause| add_members_reason(cx, cause))).await;
    Ok(serde_json::to_vec(&explanation)?)
}

/// Asks the other partitions, until one has the waiter's event, and has its own explain it again.
async fn inquire(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    id: &str,
    Inquiry { waiter: stranger, partition: own_partition, search_through, own }: Inquiry,
    tour: Tour,
) -> Result<(Explanation, Option<Cursor>)> {
    let (object, waiter) = cx.settings.id_key.get()?.open_waiter(id)?;
    let (first, stranger) =
        (Addressee::object(object.partition(own_partition)), Box::new(stranger));
    let mut elsewhere = Box::new(Elsewhere { coverage: tour.covered, ..Elsewhere::default() });
    let slice = async |tour: Option<Tour>| {
        let (Some(Tour { partition, place, covered }), Some(last)) = (tour, search_through) else {
            return Ok(None);
        };
        if partition != own_partition {
            let search = Command::ExplainStranger { waiter: stranger.clone(), from: place };
            let Sliced::<Elsewhere, _> { done, rest } =
                ask(cx, &first.partition(partition), search).await?;
            elsewhere.coverage = covered.and(done.coverage);
            if !done.nearest.is_empty() {
                elsewhere.nearest = done.nearest;
            }
            if !done.misses.is_empty() {
                elsewhere.misses = done.misses;
                return Ok(None);
            }
            if rest.is_some() {
                return Ok(Some(Tour { partition, place: rest, covered }));
            }
        }
        elsewhere.coverage.is_finished = partition >= last;
        let next = || Tour { partition: partition + 1, place: None, covered: elsewhere.coverage };
        Ok((partition < last).then(next))
    };
    let rest = slices::share(cx, Some(tour), slice).await?;
    if own_partition > 0 {
        elsewhere.refusals = ask(cx, &first, Command::ExplainRefusals(stranger)).await?;
    }
    let again = Command::ExplainWith { waiter, from: own.clone(), elsewhere };
    let explanation = ask(cx, &Addressee::object(object), again).await?;
    Ok((explanation, rest.map(|tour| Cursor::Elsewhere { own, tour })))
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

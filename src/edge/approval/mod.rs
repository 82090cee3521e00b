//! An approval's link: a page for a person, and the form on it.
//!
//! The link has a path and a kind of id of its own. So Cloudflare Access can cover it and leave
//! ingest alone, nobody can go round Access by way of ingest, and a link that leads nowhere still
//! gets a page.
//!
//! `form` reads what a visitor sent, `page` says what they see, and `html` wraps it safely.

mod form;
mod html;
mod page;

pub use self::page::failure;
use self::page::{Notice, Visit};
use crate::base::error::{Code, Error, Result};
use crate::base::http::Response;
use crate::base::limits::APPROVAL_FORM_BYTES;
use crate::edge::context::RequestContext;
use crate::edge::objects::{Addressee, ask};
use crate::edge::runtime::EdgeRuntime;
use crate::model::ids::{APPROVAL_PATH, Kind, RowRef};
use crate::model::messages::endpoint::{Answer, Answered, Command};
use crate::source::Refusal;
use crate::source::form::field;

/// In the query of the page that follows an answer which did not count.
const LATE: &str = "late";

/// Answers a request to the link that ends in `id`. Show its error with [`failure`].
pub async fn serve(cx: &RequestContext<'_, impl EdgeRuntime>, id: &str) -> Result<Response> {
    let (object, link) =
        cx.settings.id_key.get()?.open(Kind::Approval, id).ok_or_else(Error::unknown_url)?;
    let endpoint = Addressee::object(object);
    match cx.request.method.as_str() {
        "GET" | "HEAD" => {
            let query = cx.url.query.as_bytes();
            let answer =
                Answer { choice: field(query, "choice").map(Into::into), ..Answer::default() };
            let notice = field(query, LATE).map(|_| Notice::TooLate);
            show(cx, &endpoint, link, &Visit { answer, notice }).await
        }
        "POST" => submit(cx, &endpoint, link, id).await,
        _ => Err(Code::MethodNotAllowed.error("An approval takes GET, HEAD and POST.")),
    }
}

async fn show(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    endpoint: &Addressee,
    link: RowRef,
    visit: &Visit,
) -> Result<Response> {
    Ok(page::of(&ask(cx, endpoint, Command::Approval(link)).await?, visit))
}

/// Ends in a redirect, so that a reload posts nothing, or else in the form as it was filled in.
async fn submit(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    endpoint: &Addressee,
    link: RowRef,
    id: &str,
) -> Result<Response> {
    let body = cx.upload(APPROVAL_FORM_BYTES).await.map_err(|refusal| match refusal {
        Refusal::TooLarge => Code::PayloadTooLarge.error("The form is too large."),
        _ => Code::BodyNotRead.error(refusal.message()),
    })?;
    let email = cx.runtime.visitor_email().await?;
    let answer = form::answer(&cx.request.headers, &body.read_all(), email);
    let back = |query: &str| html::see_other(format!("{APPROVAL_PATH}{id}{query}"));
    let notice = if form::may_be_forged(cx, &answer)? {
        Notice::FromElsewhere
    } else {
        let decide = Command::Decide { link: link.clone(), answer: answer.clone() };
        match ask(cx, endpoint, decide).await? {
            Answered::Stands => return Ok(back("")),
            Answered::TooLate => return Ok(back(&format!("?{LATE}"))),
            Answered::Paused => Notice::NotTaken,
            Answered::UnknownChoice => Notice::UnknownChoice,
            Answered::CommentTooLong => Notice::CommentTooLong,
        }
    };
    show(cx, endpoint, link, &Visit { answer, notice: Some(notice) }).await
}

//! What a visitor sees: the question with its form, the outcome, or that there is nothing to show.
//!
//! They may be our user's customer, so the words assume nothing and name no part of hookwait.

use super::html::{Text, document, time};
use crate::base::error::{Code, Error};
use crate::base::http::Response;
use crate::base::limits::COMMENT_CHARS;
use crate::model::api::Approval;
use crate::model::messages::endpoint::{Answer, ApprovalView, Stage};

/// What a visitor brings to the page.
pub struct Visit {
    /// What the form starts with.
    pub answer: Answer,
    pub notice: Option<Notice>,
}

/// Why a visitor's answer did not count.
#[derive(Clone, Copy)]
pub enum Notice {
    TooLate,
    NotTaken,
    UnknownChoice,
    CommentTooLong,
    FromElsewhere,
}

impl Notice {
    fn status(self) -> u16 {
        match self {
            Self::TooLate => 200,
            Self::UnknownChoice | Self::CommentTooLong => 400,
            Self::FromElsewhere => 403,
            Self::NotTaken => 503,
        }
    }

    fn html(self) -> String {
        let text = match self {
            Self::TooLate => {
                "Your answer was not recorded, because this request had already ended."
            }
            Self::NotTaken => "Your answer was not recorded. Please send it again later.",
            Self::UnknownChoice => "Your answer was not recorded. Please pick one of the choices.",
            Self::CommentTooLong => &format!(
                "Your answer was not recorded. Please keep the comment to {COMMENT_CHARS} characters."
            ),
            Self::FromElsewhere => {
                "Your answer was not recorded, because it seemed to come from another site. Please \
                 check it and send it from here. If that fails, try a newer browser."
            }
        };
        format!(r#"<p class="notice" role="alert">{text}</p>"#)
    }
}

/// The page of an approval as it stands.
pub fn of(ApprovalView { approval, stage }: &ApprovalView, visit: &Visit) -> Response {
    let is_open = matches!(stage, Stage::Open { .. });
    // Anyone can put the mark of a late answer in a link.
    let notice = visit.notice.filter(|it| !(is_open && matches!(it, Notice::TooLate)));
    let description = approval
        .description
        .iter()
        .map(|text| format!(r#"<p class="description" dir="auto">{}</p>"#, Text(text.trim_end())));
    let body = match stage {
        Stage::Open { until } => form(approval, &visit.answer, *until),
        Stage::Paused => {
            outcome("Paused", "No answers are being taken just now. Please try later.")
        }
        Stage::Decided { choice: Some(choice), at } => {
            outcome(&format!("Answered: {}", label(choice)), &format!("Recorded on {}.", time(*at)))
        }
        Stage::Decided { choice: None, at } => {
            outcome("Answered", &format!("Recorded on {}.", time(*at)))
        }
        Stage::TimedOut { at } => {
            outcome("The time ran out", &format!("This request expired on {}.", time(*at)))
        }
        Stage::Withdrawn { at } => {
            outcome("Withdrawn", &format!("This request was cancelled on {}.", time(*at)))
        }
    };
    let content: Vec<_> = description.chain(notice.map(Notice::html)).chain([body]).collect();
    document(notice.map_or(200, Notice::status), &approval.title, &content.join("\n"))
}

/// The page for a request that failed. The error's own words are for operators, and stay out.
pub fn failure(error: &Error) -> Response {
    let (title, advice) = match error.code {
        Code::NotFound => (
            "This link is not available",
            "Its request may have ended some time ago, or the link may be incomplete. \
             Ask whoever sent it for a new one.",
        ),
        Code::PayloadTooLarge => {
            ("That answer is too long", "Nothing was recorded. Go back and shorten the comment.")
        }
        Code::MethodNotAllowed => ("This link is for a browser", "Open it in one to answer."),
        _ => (
            "Something went wrong",
            "Please reload this page in a moment. It is safe to send an answer again.",
        ),
    };
    let page =
        document(error.code.status(), title, &format!(r#"<p class="description">{advice}</p>"#));
    if error.code == Code::MethodNotAllowed {
        page.header("allow", "GET, HEAD, POST")
    } else {
        page
    }
}

fn form(approval: &Approval, answer: &Answer, until: i64) -> String {
    let choices = approval.choices.iter().map(|choice| {
        let checked = if answer.choice.as_ref() == Some(choice) { " checked" } else { "" };
        format!(
            r#"<label><input type="radio" name="choice" value="{}" required{checked}>{}</label>"#,
            Text(choice),
            label(choice)
        )
    });
    let choices = choices.collect::<Vec<_>>().join("\n");
    let comment = approval.comment.then(|| {
        format!(
            r#"<label for="comment">Comment <small>(optional)</small></label>
<textarea id="comment" name="comment" rows="3" maxlength="{COMMENT_CHARS}" dir="auto">{}</textarea>"#,
            Text(answer.comment.as_deref().unwrap_or_default())
        )
    });
    format!(
        r#"<form method="post">
<fieldset>
<legend>Your answer</legend>
{choices}
</fieldset>
{}
<button>Send answer</button>
<p class="note">The first answer is final. Open until {}.</p>
</form>"#,
        comment.unwrap_or_default(),
        time(until)
    )
}

/// Plain lower-case words, such as `approve`, are shown with a capital. `eu-west-1` is left alone.
fn label(choice: &str) -> String {
    let is_words = choice.chars().all(|it| it.is_lowercase() || it == ' ');
    format!(r#"<bdi{}>{}</bdi>"#, if is_words { r#" class="words""# } else { "" }, Text(choice))
}

/// Both parts are HTML.
fn outcome(headline: &str, detail: &str) -> String {
    format!(r#"<section><h2>{headline}</h2><p class="note">{detail}</p></section>"#)
}

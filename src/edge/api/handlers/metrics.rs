//! Prometheus metrics. Every label's value is a declared id or a word of ours, so none needs escaping.

use crate::base::limits::SECOND_MS;
use crate::edge::api::route::{Args, Reply};
use crate::edge::api::selection::Selection;
use crate::edge::api::summaries::survey;
use crate::edge::context::RequestContext;
use crate::edge::runtime::EdgeRuntime;
use crate::model::api::Date;
use crate::model::messages::directory::Survey;
use crate::model::messages::summary::Figures;

/// Stands for all the endpoints that have no series of their own. No declared id has brackets.
const OTHERS: &str = "(others)";

/// Extra labels, and the value.
type Samples = Vec<(String, i64)>;

struct Family {
    name: &'static str,
    help: &'static str,
    samples: fn(&Figures, now: i64) -> Samples,
}

fn one(value: i64) -> Samples {
    vec![(String::new(), value)]
}

const FAMILIES: &[Family] = &[
    Family {
        name: "deliveries_total",
        help: "Verified events, by what became of them.",
        samples: |Figures { totals, .. }, _| {
            let outcomes = [
                ("routed", totals.routed),
                ("unmatched", totals.unmatched),
                ("filtered", totals.filtered),
                ("duplicate", totals.duplicate),
            ];
            outcomes.map(|(outcome, count)| (format!(r#",outcome="{outcome}""#), count)).into()
        },
    },
    Family {
        name: "refusals_total",
        help: "Requests that failed verification, by reason.",
        samples: |stats, _| {
            stats
                .totals
                .refused
                .iter()
                .map(|(reason, count)| (format!(r#",reason="{reason}""#), *count))
                .collect()
        },
    },
    Family {
        name: "waiters_live",
        help: "Waiters that are waiting.",
        samples: |stats, _| one(stats.live_waiters),
    },
    Family {
        name: "callbacks_pending",
        help: "Callbacks not yet accepted.",
        samples: |stats, _| one(stats.callbacks.pending),
    },
    Family {
        name: "callbacks_failed",
        help: "Callbacks given up, which can be redelivered.",
        samples: |stats, _| one(stats.callbacks.failed),
    },
    Family {
        name: "callbacks_cancelled",
        help: "Callbacks called off, and still stored.",
        samples: |stats, _| one(stats.callbacks.cancelled),
    },
    Family {
        name: "oldest_pending_callback_age_seconds",
        help: "Age of the oldest pending callback, or 0.",
        samples: |stats, now| {
            let oldest = stats.callbacks.oldest_pending_at;
            one(oldest.map_or(0, |Date(at)| (now - at).max(0) / SECOND_MS))
        },
    },
    Family {
        name: "storage_used_bytes",
        help: "Storage in use.",
        samples: |stats, _| one(stats.storage.used_bytes),
    },
    Family {
        name: "storage_limit_bytes",
        help: "Storage allowed.",
        samples: |stats, _| one(stats.storage.limit_bytes),
    },
];

pub async fn get(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    let selection = Selection::of(cx, &args.query)?;
    let Survey { totals, named: mut all, others, .. } = survey(cx, &selection, true).await?;
    all.sort_by(|(one, _), (other, _)| one.cmp(other));
    let mut text = heading("endpoints", "Endpoints that exist.");
    text += &format!("hookwait_endpoints {}\n", totals.endpoints);
    text += &heading("endpoints_uncounted", "Endpoints whose figures are missing.");
    text += &format!("hookwait_endpoints_uncounted {}\n", totals.uncounted);
    text += &heading("endpoint_up", "1 if the endpoint answered or has reported, or else 0.");
    for (id, figures) in &all {
        text += &lines("endpoint_up", id, one(figures.is_some().into()));
    }
    let answered = all.iter().filter_map(|(id, figures)| Some((id.as_str(), figures.as_ref()?)));
    let answered: Vec<_> = answered.chain(others.iter().map(|figures| (OTHERS, figures))).collect();
    let now = cx.runtime.now();
    for Family { name, help, samples } in FAMILIES {
        text += &heading(name, help);
        for (id, figures) in &answered {
            text += &lines(name, id, samples(figures, now));
        }
    }
    Ok(text.into())
}

fn heading(name: &str, help: &str) -> String {
    let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
    format!("# HELP hookwait_{name} {help}\n# TYPE hookwait_{name} {kind}\n")
}

fn lines(name: &str, endpoint: &str, samples: Samples) -> String {
    let line =
        |(labels, value)| format!("hookwait_{name}{{endpoint=\"{endpoint}\"{labels}}} {value}\n");
    samples.into_iter().map(line).collect()
}

//! Prometheus metrics. Every label's value is a declared id or a word of ours, so none needs escaping.

use std::fmt::{Display, Write};

use crate::base::limits::{LATENCY_BOUNDS_MS, SECOND_MS};
use crate::edge::api::route::{Args, Reply};
use crate::edge::api::selection::Selection;
use crate::edge::api::summaries::survey;
use crate::edge::context::RequestContext;
use crate::edge::runtime::EdgeRuntime;
use crate::model::api::Date;
use crate::model::messages::directory::Survey;
use crate::model::messages::summary::Figures;
use crate::model::status::WaiterStatus;

/// Stands for all the endpoints that have no series of their own. No declared id has brackets.
const OTHERS: &str = "(others)";

const COUNTER: &str = "counter";
const GAUGE: &str = "gauge";
const HISTOGRAM: &str = "histogram";

struct Family {
    name: &'static str,
    kind: &'static str,
    help: &'static str,
    write: fn(&Figures, &mut Series),
}

const FAMILIES: &[Family] = &[
    Family {
        name: "deliveries_total",
        kind: COUNTER,
        help: "Verified events, by what became of them.",
        write: |Figures { totals, .. }, series| {
            series.labelled("outcome", "routed", totals.routed);
            series.labelled("outcome", "unmatched", totals.unmatched);
            series.labelled("outcome", "filtered", totals.filtered);
            series.labelled("outcome", "duplicate", totals.duplicate);
        },
    },
    Family {
        name: "refusals_total",
        kind: COUNTER,
        help: "Requests that were refused, by reason.",
        write: |figures, series| {
            for (reason, count) in &figures.totals.refused {
                series.labelled("reason", reason, *count);
            }
        },
    },
    Family {
        name: "waiters_live",
        kind: GAUGE,
        help: "Waiters that are waiting.",
        write: |figures, series| series.value(figures.live_waiters),
    },
    Family {
        name: "waiters_ended_total",
        kind: COUNTER,
        help: "Waiters that have ended, by status.",
        write: |Figures { ended_waiters: ended, .. }, series| {
            series.labelled("status", WaiterStatus::Resumed.as_str(), ended.resumed);
            series.labelled("status", WaiterStatus::TimedOut.as_str(), ended.timed_out);
            series.labelled("status", WaiterStatus::Cancelled.as_str(), ended.cancelled);
        },
    },
    Family {
        name: "oldest_waiter_age_seconds",
        kind: GAUGE,
        help: "Age of the oldest live waiter, or 0.",
        write: |figures, series| series.age(figures.oldest_waiter_at),
    },
    Family {
        name: "callbacks_pending",
        kind: GAUGE,
        help: "Callbacks not yet accepted.",
        write: |figures, series| series.value(figures.callbacks.pending),
    },
    Family {
        name: "callbacks_failed",
        kind: GAUGE,
        help: "Callbacks given up, which can be redelivered.",
        write: |figures, series| series.value(figures.callbacks.failed),
    },
    Family {
        name: "callbacks_cancelled",
        kind: GAUGE,
        help: "Callbacks called off, and still stored.",
        write: |figures, series| series.value(figures.callbacks.cancelled),
    },
    Family {
        name: "oldest_pending_callback_age_seconds",
        kind: GAUGE,
        help: "Age of the oldest pending callback, or 0.",
        write: |figures, series| series.age(figures.callbacks.oldest_pending_at),
    },
    Family {
        name: "callback_latency_seconds",
        kind: HISTOGRAM,
        help: "Time from a delivery until its callback was accepted.",
        write: |Figures { latency, .. }, series| {
            for (bound_ms, count) in LATENCY_BOUNDS_MS.into_iter().zip(latency.within) {
                series.line("_bucket", format_args!(r#",le="{}""#, seconds(bound_ms)), count);
            }
            series.line("_bucket", r#",le="+Inf""#, latency.count);
            series.line("_sum", "", seconds(latency.sum_ms));
            series.line("_count", "", latency.count);
        },
    },
    Family {
        name: "storage_used_bytes",
        kind: GAUGE,
        help: "Storage in use.",
        write: |figures, series| series.value(figures.storage.used_bytes),
    },
    Family {
        name: "storage_limit_bytes",
        kind: GAUGE,
        help: "Storage allowed.",
        write: |figures, series| series.value(figures.storage.limit_bytes),
    },
];

pub async fn get(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    let selection = Selection::of(cx, &args.query)?;
    let Survey { totals, named: mut all, others, .. } = survey(cx, &selection, true).await?;
    all.sort_by(|(one, _), (other, _)| one.cmp(other));
    let now = cx.runtime.now();
    let mut text = heading("endpoints", GAUGE, "Endpoints that exist.");
    text += &format!("hookwait_endpoints {}\n", totals.endpoints);
    text += &heading("endpoints_uncounted", GAUGE, "Endpoints whose figures are missing.");
    text += &format!("hookwait_endpoints_uncounted {}\n", totals.uncounted);
    let name = "endpoint_up";
    text += &heading(name, GAUGE, "1 if the endpoint answered or has reported, or else 0.");
    for (endpoint, figures) in &all {
        Series { text: &mut text, name, endpoint, now }.value(figures.is_some().into());
    }
    let answered = all.iter().filter_map(|(id, figures)| Some((id.as_str(), figures.as_ref()?)));
    let answered: Vec<_> = answered.chain(others.iter().map(|figures| (OTHERS, figures))).collect();
    for Family { name, kind, help, write } in FAMILIES {
        text += &heading(name, kind, help);
        for (endpoint, figures) in &answered {
            write(figures, &mut Series { text: &mut text, name, endpoint, now });
        }
    }
    Ok(text.into())
}

fn heading(name: &str, kind: &str, help: &str) -> String {
    format!("# HELP hookwait_{name} {help}\n# TYPE hookwait_{name} {kind}\n")
}

/// Writes one endpoint's lines of one family.
struct Series<'a> {
    text: &'a mut String,
    name: &'a str,
    endpoint: &'a str,
    now: i64,
}

impl Series<'_> {
    fn value(&mut self, value: i64) {
        self.line("", "", value);
    }

    fn labelled(&mut self, label: &str, word: &str, value: i64) {
        self.line("", format_args!(r#",{label}="{word}""#), value);
    }

    fn age(&mut self, since: Option<Date>) {
        self.value(since.map_or(0, |Date(at)| (self.now - at).max(0) / SECOND_MS));
    }

    fn line(&mut self, suffix: &str, labels: impl Display, value: impl Display) {
        let Self { text, name, endpoint, .. } = self;
        let _infallible =
            writeln!(text, r#"hookwait_{name}{suffix}{{endpoint="{endpoint}"{labels}}} {value}"#);
    }
}

/// As Prometheus's own clients write a bound: `0.25`, `1` or `2.5`.
fn seconds(ms: i64) -> String {
    let text = format!("{}.{:03}", ms / SECOND_MS, ms.max(0) % SECOND_MS);
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}

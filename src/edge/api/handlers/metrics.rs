//! Prometheus metrics. Every label's value is a declared id or a word of ours, so none needs escaping.

use std::collections::BTreeMap;

use crate::base::error::Code;
use crate::base::limits::{ENDPOINTS_PER_REQUEST, SECOND_MS};
use crate::edge::api::lookup::endpoints_in;
use crate::edge::api::route::{Args, Reply};
use crate::edge::context::RequestContext;
use crate::edge::objects::{ask, pooled};
use crate::edge::runtime::EdgeRuntime;
use crate::model::api::{Date, Stats};
use crate::model::messages::endpoint::Command;

/// Extra labels, and the value.
type Samples = Vec<(String, i64)>;

struct Family {
    name: &'static str,
    help: &'static str,
    samples: fn(&Stats, now: i64) -> Samples,
}

fn one(value: i64) -> Samples {
    vec![(String::new(), value)]
}

const FAMILIES: &[Family] = &[
    Family {
        name: "deliveries_total",
        help: "Verified events, by what became of them.",
        samples: |Stats { totals, .. }, _| {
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
    let endpoints = endpoints_in(cx, &args.query, ENDPOINTS_PER_REQUEST).await?;
    let answers = pooled(endpoints.iter().map(|to| ask::<Option<Stats>>(cx, to, Command::Stats)));
    // By declared id. One that cannot answer must not hide the figures of the others.
    let mut all = BTreeMap::new();
    for (endpoint, answer) in endpoints.iter().zip(answers.await) {
        match answer {
            Ok(stats) => all.extend(stats.map(|it| (it.declared_id.clone(), Some(it)))),
            Err(error) if error.code == Code::WebhookEndpointNotFound => return Err(error),
            Err(_) => drop(all.insert(endpoint.name().to_owned(), None)),
        }
    }
    let mut text = heading("endpoint_up", "1 if the endpoint answered, or else 0.");
    for (id, stats) in &all {
        text += &lines("endpoint_up", id, one(stats.is_some().into()));
    }
    for Family { name, help, samples } in FAMILIES {
        text += &heading(name, help);
        for stats in all.values().flatten() {
            text += &lines(name, &stats.declared_id, samples(stats, cx.runtime.now()));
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

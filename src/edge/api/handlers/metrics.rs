//! Prometheus metrics. Every label's value is a declared id or a word of ours, so none needs escaping.

use crate::base::limits::{ENDPOINTS_PER_REQUEST, SECOND_MS};
use crate::edge::api::lookup::endpoints_in;
use crate::edge::api::route::{Args, Reply};
use crate::edge::context::RequestContext;
use crate::edge::objects::ask_each;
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
    let mut all: Vec<Option<Stats>> = ask_each(cx, &endpoints, || Command::Stats).await?;
    all.sort_by_key(|stats| stats.as_ref().map(|stats| stats.declared_id.clone()));
    let mut text = String::new();
    for Family { name, help, samples } in FAMILIES {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        text += &format!("# HELP hookwait_{name} {help}\n# TYPE hookwait_{name} {kind}\n");
        for stats in all.iter().flatten() {
            for (labels, value) in samples(stats, cx.runtime.now()) {
                text += &format!(
                    "hookwait_{name}{{endpoint=\"{}\"{labels}}} {value}\n",
                    stats.declared_id
                );
            }
        }
    }
    Ok(text.into())
}

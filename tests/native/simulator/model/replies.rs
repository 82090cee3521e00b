//! What callers are told. A reply is either what one of its request's commits came to, or a refusal
//! by the edge that was true at some moment while the request was under way.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde_json::Value;

use super::{Model, NO_ENDPOINT, Name, Outcome, agrees, refusal};
use crate::simulator::op::Op;
use crate::simulator::plan::NAMES;
use crate::world::Reply;

/// Every request so far, by its label.
#[derive(Default)]
pub struct Exchanges {
    /// Labels begin at 1.
    ops: Vec<Rc<Op>>,
    unanswered: BTreeMap<usize, Span>,
}

impl Exchanges {
    pub fn op(&self, label: usize) -> Option<Rc<Op>> {
        self.ops.get(label.checked_sub(1)?).cloned()
    }

    pub fn note_commit(&mut self, label: usize, name: Name, outcome: Outcome) {
        if let Some(span) = self.unanswered.get_mut(&label) {
            span.committed.push((name, outcome));
        }
    }
}

/// What has been true at any moment since the request was sent.
#[derive(Debug, Default)]
struct Span {
    /// More than one if a message was repeated, or went to every endpoint.
    committed: Vec<(Name, Outcome)>,
    sites: [Seen; NAMES.len()],
    had_closed_url: bool,
    had_bad_secret: bool,
}

#[derive(Debug, Default)]
struct Seen {
    name: Name,
    most_live: usize,
    was_present: bool,
    was_absent: bool,
}

impl Model {
    /// The request's label.
    pub fn on_request(&mut self, op: Op) -> usize {
        let label = self.exchanges.ops.len() + 1;
        self.trace(format_args!("#{label} {op:?}"));
        if let Op::Group(op) = &op {
            self.groups.on_request(op);
        }
        self.exchanges.ops.push(op.into());
        self.exchanges.unanswered.insert(label, Span::default());
        self.catch_up();
        label
    }

    pub fn on_reply(&mut self, label: usize, reply: &Reply) {
        self.trace(format_args!("#{label} gets {} {}", reply.status, reply.text));
        self.catch_up();
        let span = self.exchanges.unanswered.remove(&label).unwrap();
        let op = self.exchanges.op(label).unwrap();
        let told =
            if reply.status == 200 { Ok(reply.body.clone()) } else { Err(refusal(&reply.body)) };
        let is_true = match (&*op, &told) {
            // Every setting is right throughout, so no stored secret may fail to open.
            (_, Err(reason)) if reason == "not_configured" => false,
            _ if reply.status == 503 && !self.is_calm() => true,
            (Op::Group(op), _) => self.allows_group_reply(op, &told),
            (Op::List, Ok(page)) => span.allows_list(page),
            (Op::RedeliverAll | Op::CancelCallbacks { .. } | Op::Reseal { .. }, Ok(_)) => {
                let has_done = |name| span.committed.iter().any(|it| it.0 == name && it.1.is_ok());
                span.present_throughout().all(has_done)
            }
            _ if span.committed.iter().any(|(_, outcome)| agrees(outcome, &told)) => true,
            (_, Err(reason)) => self.allows_refusal(&op, reason, &span),
            _ => false,
        };
        assert!(is_true, "#{label} {op:?}\nwas told {told:?}\nin {span:?}");
    }

    /// From here on nothing goes wrong, so nothing may fail.
    pub fn expect_calm(&mut self) {
        let unanswered = &self.exchanges.unanswered;
        assert!(unanswered.is_empty(), "never answered: {:?}", unanswered.keys());
        self.sites.iter_mut().for_each(|site| site.calm_since = Some(site.now()));
    }

    fn allows_refusal(&self, op: &Op, reason: &str, span: &Span) -> bool {
        let (is_allowed, situation) = match (op, reason) {
            (Op::Deliver { .. }, "not_found") => (span.had_closed_url, "closed URL refused"),
            (Op::Deliver { .. }, "signature_mismatch" | "no_secret") => {
                (span.had_bad_secret, "revoked secret refused")
            }
            // Endpoints are asked one after another, so each slot was in use at some moment.
            (Op::Create { .. }, "environment_limit") => {
                let in_use: usize = span.sites.iter().map(|it| it.most_live).sum();
                (in_use >= self.plan.environment_limit, "environment limit")
            }
            (Op::Create { name, .. }, NO_ENDPOINT) => (
                span.sites.iter().any(|it| it.name == *name && it.was_absent),
                "deleted during a create",
            ),
            _ => return false,
        };
        self.note_if(!self.is_calm(), situation);
        is_allowed
    }

    pub(super) fn widen_spans(&mut self) {
        let mut unanswered = std::mem::take(&mut self.exchanges.unanswered);
        for (label, span) in &mut unanswered {
            self.widen(span, &self.exchanges.ops[label - 1]);
        }
        self.exchanges.unanswered = unanswered;
    }

    fn widen(&self, span: &mut Span, op: &Op) {
        if let Op::Deliver { name, url, secret, .. } = op {
            span.had_closed_url |= self.owner_of(name, url).is_err();
            span.had_bad_secret |= !self.verifies(name, secret);
            return;
        }
        for (seen, site) in span.sites.iter_mut().zip(&self.sites) {
            seen.name = site.name;
            seen.was_present |= site.endpoint.is_some();
            seen.was_absent |= site.endpoint.is_none();
            if matches!(op, Op::Create { .. }) {
                seen.most_live = self.live_at(site.name).max(seen.most_live);
            }
        }
    }
}

impl Span {
    fn allows_list(&self, page: &Value) -> bool {
        let endpoints = page["data"].as_array().unwrap();
        let listed: BTreeSet<_> =
            endpoints.iter().map(|it| it["declaredId"].as_str().unwrap()).collect();
        listed.iter().all(|name| self.sites.iter().any(|it| it.name == *name && it.was_present))
            && self.present_throughout().all(|name| listed.contains(name))
    }

    fn present_throughout(&self) -> impl Iterator<Item = Name> {
        self.sites.iter().filter(|it| it.was_present && !it.was_absent).map(|it| it.name)
    }
}

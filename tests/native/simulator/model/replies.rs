//! What callers are told. A reply is either what one of its request's commits came to, or a refusal
//! by the edge that was true at some moment while the request was under way.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Model, NO_ENDPOINT, Outcome, agrees, refusal};
use crate::simulator::op::Op;
use crate::world::Reply;

pub struct RequestContext {
    pub op: Op,
    /// More than one if a message was repeated.
    pub committed: Vec<Outcome>,
    /// Until the reply.
    span: Option<Span>,
}

/// What has been true at any moment since the request was sent.
#[derive(Debug, Default)]
struct Span {
    most_live: BTreeMap<&'static str, usize>,
    present: BTreeSet<&'static str>,
    absent: BTreeSet<&'static str>,
    had_closed_url: bool,
    had_bad_secret: bool,
}

impl Model {
    /// The request's label.
    pub fn on_request(&mut self, op: Op) -> usize {
        let label = self.exchanges.len() + 1;
        self.trace(format_args!("#{label} {op:?}"));
        let exchange = RequestContext { op, committed: Vec::new(), span: Some(Span::default()) };
        self.exchanges.insert(label, exchange);
        self.catch_up();
        label
    }

    pub fn on_reply(&mut self, label: usize, reply: &Reply) {
        self.trace(format_args!("#{label} gets {} {}", reply.status, reply.text));
        self.catch_up();
        let span = self.exchanges.get_mut(&label).unwrap().span.take().unwrap();
        let RequestContext { op, committed, .. } = &self.exchanges[&label];
        if reply.status == 503 && !self.is_calm() {
            return;
        }
        let told =
            if reply.status == 200 { Ok(reply.body.clone()) } else { Err(refusal(&reply.body)) };
        let is_true = match (op, &told) {
            (Op::List, Ok(page)) => span.allows_list(page),
            (Op::RedeliverAll, Ok(_)) => true,
            _ if committed.iter().any(|outcome| agrees(outcome, &told)) => true,
            (_, Err(reason)) => self.allows_refusal(op, reason, &span),
            _ => false,
        };
        assert!(is_true, "#{label} {op:?}\nwas told {told:?}\nafter {committed:?}\nin {span:?}");
    }

    /// From here on nothing goes wrong, so nothing may fail.
    pub fn expect_calm(&mut self) {
        let open: Vec<_> = self.exchanges.values().filter(|it| it.span.is_some()).collect();
        assert!(open.is_empty(), "never answered: {:?}", open[0].op);
        self.calm_since = Some(self.now());
    }

    fn allows_refusal(&self, op: &Op, reason: &str, span: &Span) -> bool {
        let (is_allowed, situation) = match (op, reason) {
            (Op::Deliver { .. }, "not_found") => (span.had_closed_url, "closed URL refused"),
            (Op::Deliver { .. }, "signature_mismatch" | "no_secret") => {
                (span.had_bad_secret, "revoked secret refused")
            }
            // Endpoints are asked one after another, so each slot was in use at some moment.
            (Op::Create { .. }, "environment_limit") => {
                let in_use: usize = span.most_live.values().sum();
                (in_use >= self.plan.environment_limit, "environment limit")
            }
            (Op::Create { name, .. }, NO_ENDPOINT) => {
                (span.absent.contains(name), "deleted during a create")
            }
            _ => return false,
        };
        self.note_if(!self.is_calm(), situation);
        is_allowed
    }

    pub(super) fn widen_spans(&mut self) {
        let mut exchanges = std::mem::take(&mut self.exchanges);
        for RequestContext { op, span, .. } in exchanges.values_mut() {
            span.iter_mut().for_each(|span| self.widen(span, op));
        }
        self.exchanges = exchanges;
    }

    fn widen(&self, span: &mut Span, op: &Op) {
        if let Op::Deliver { name, url, secret, .. } = op {
            span.had_closed_url |= self.owner_of(name, url).is_err();
            span.had_bad_secret |= !self.verifies(name, secret);
            return;
        }
        for name in self.plan.names() {
            let most = span.most_live.entry(name).or_default();
            *most = self.live_at(name).max(*most);
            let exists = self.endpoint(name).is_some();
            if exists { &mut span.present } else { &mut span.absent }.insert(name);
        }
    }
}

impl Span {
    fn allows_list(&self, page: &Value) -> bool {
        let endpoints = page["data"].as_array().unwrap();
        let listed: BTreeSet<_> =
            endpoints.iter().map(|it| it["declaredId"].as_str().unwrap()).collect();
        let mut throughout = self.present.difference(&self.absent);
        listed.is_subset(&self.present) && throughout.all(|name| listed.contains(name))
    }
}

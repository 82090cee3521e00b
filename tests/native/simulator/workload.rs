//! Chooses what to do next. Values come from small pools, so that operations meet.

use fastrand::Rng;

use super::model::Model;
use super::op::{
    BATCH_URL, Condition, Event, GroupOp, GroupWait, Id, LEAN_URL, OUTAGE_URL, Op, RELAY_URL,
    Reach, SUBSCRIBERS, Stream, Subscriber, Target, Wait, WaitFor,
};
use super::plan::{DAY, HOUR, LARGEST_PADDING, MINUTE, Plan, SECOND, pick};

pub const LONGEST_TIMEOUT_MS: i64 = DAY;

const ORDERS: u8 = 3;
const AMOUNTS: u8 = 4;
const TARGETS: [Target; 8] = [
    "https://app.example.com/one",
    "https://app.example.com/two",
    "https://other.example.com/resume",
    OUTAGE_URL,
    BATCH_URL,
    BATCH_URL,
    LEAN_URL,
    RELAY_URL,
];
const SUBSCRIBER_URLS: [Target; 4] =
    ["https://app.example.com/events", "https://app.example.com/corrected", OUTAGE_URL, RELAY_URL];
/// More than a create reads in its own turn.
const FLOOD: usize = 150;
/// More than are stored at the URL of a waiter that has ended.
const LATE_EVENTS: usize = 12;

type Choice = fn(&mut Workload, &Model) -> Option<Op>;

pub struct Workload {
    dice: Rng,
    plan: Plan,
    /// Makes each event, secret and context distinct.
    serial: usize,
    /// Creates and deliveries, which get sent again.
    history: Vec<Op>,
}

impl Workload {
    pub fn new(dice: Rng, plan: Plan) -> Self {
        Self { dice, plan, serial: 0, history: Vec::new() }
    }

    pub fn next(&mut self, model: &Model) -> Op {
        let churn = self.plan.churn;
        let choices: [(u32, Choice); 22] = [
            (60, Self::create),
            (40, Self::deliver),
            (14, Self::deliver_to_own_url),
            (26, Self::again),
            (14, Self::create_group),
            (4, Self::ask_group),
            (10, |it, model| Some(Op::Cancel { waiter: it.waiter(model)? })),
            (4, Self::erase),
            (12, Self::attach),
            (12, Self::read),
            (8, Self::read_events),
            (16, Self::feed_or_join_stream),
            (5, Self::redeliver),
            (3, Self::cancel_callbacks),
            (6, Self::replay),
            (5, Self::erase_delivery),
            (3, |it, _| Some(Op::Stats { name: it.name() })),
            (3 + churn, |_, _| Some(Op::List)),
            (4 + 5 * churn, Self::put_any),
            (4 * churn, Self::rotate),
            (3 * churn, Self::toggle),
            (2 * churn, |it, _| Some(Op::Delete { name: it.name() })),
        ];
        let total: u32 = choices.iter().map(|(weight, _)| weight).sum();
        loop {
            self.serial += 1;
            let mut ticket = self.dice.u32(..total);
            let is_drawn = |(weight, _): &&(u32, Choice)| {
                ticket.checked_sub(*weight).map(|rest| ticket = rest).is_none()
            };
            if let Some(op) = choices.iter().find(is_drawn).unwrap().1(self, model) {
                if matches!(op, Op::Create { .. } | Op::Deliver { .. }) {
                    self.history.push(op.clone());
                }
                return op;
            }
        }
    }

    pub fn put(&mut self, name: &'static str, model: &Model) -> Op {
        let mut definition = model.endpoint(name).map(|it| it.definition).unwrap_or_default();
        definition.has_default_target = self.dice.bool();
        // One subscriber is added, corrected or removed.
        let (least_amount, url) = (self.dice.u8(..AMOUNTS), pick(&mut self.dice, &SUBSCRIBER_URLS));
        let subscriber = &mut definition.subscribers[self.dice.usize(..3) / 2];
        let stays = self.dice.u8(..3) < if subscriber.is_some() { 2 } else { 1 };
        *subscriber = stays.then_some(Subscriber { least_amount, url });
        let has_secret = model.endpoint(name).is_some_and(|it| !it.secrets.is_empty());
        let secret = (!has_secret || self.one_in(8)).then(|| self.secret());
        Op::Put { name, secret, definition }
    }

    /// Waiters, and then the one event that resumes them all.
    pub fn waits(
        &mut self,
        count: usize,
        to: Option<Target>,
        model: &Model,
    ) -> Option<(Vec<Op>, Op)> {
        let delivery = self.event_for(self.plan.names()[0], model)?;
        let Op::Deliver { name, event, .. } = delivery else { unreachable!() };
        let condition = Condition { order: Some(event.order), ..Condition::default() };
        let creates = (0..count).map(|context| {
            let target = to.or_else(|| Some(pick(&mut self.dice, &TARGETS)));
            let wait = Wait { condition, timeout_ms: HOUR, target, context, ..Wait::default() };
            Op::Create { name, wait }
        });
        Some((creates.collect(), delivery))
    }

    /// A waiter whose callback will not carry its result, and a large event for it.
    pub fn unread_wait(&mut self, order: u8, model: &Model) -> (Op, Op) {
        let mut delivery = self.event_for(self.plan.names()[0], model).unwrap();
        let Op::Deliver { name, ref mut event, .. } = delivery else { unreachable!() };
        (event.order, event.padding) = (order, LARGEST_PADDING);
        let condition = Condition { order: Some(order), ..Condition::default() };
        let wait = Wait { condition, timeout_ms: HOUR, target: Some(LEAN_URL), ..Wait::default() };
        (Op::Create { name, wait }, delivery)
    }

    /// During an outage, most crowds wait for the destination that is down.
    pub fn crowd(&mut self, count: usize, model: &Model) -> Option<(Vec<Op>, Op)> {
        let to = (self.plan.has_outage && !self.one_in(4)).then_some(OUTAGE_URL);
        let (mut creates, delivery) = self.waits(count, to, model)?;
        // A fan-out reaches the last few after the requests that interrupt it.
        for create in creates.iter_mut().rev().take(3) {
            if let Op::Create { wait, .. } = create {
                wait.stream = self.dice.bool().then(|| self.stream());
            }
        }
        Some((creates, delivery))
    }

    /// A request that meets a fan-out on the first endpoint.
    pub fn interruption(&mut self, model: &Model) -> Op {
        let name = self.plan.names()[0];
        let op = match self.dice.u8(..8) {
            0 => Some(Op::Delete { name }),
            1 | 2 => self.event_for(name, model),
            3 | 4 => self.waiter(model).map(|waiter| Op::Cancel { waiter }),
            5 => self.read(model),
            6 => self.read_events(model),
            _ => None,
        };
        op.unwrap_or_else(|| self.next(model))
    }

    pub fn flood(&mut self, model: &Model) -> Vec<Op> {
        (0..FLOOD).filter_map(|_| self.event_for(self.plan.names()[0], model)).collect()
    }

    /// A short wait on the first endpoint that looks back as far as it may.
    pub fn lookback(&mut self, model: &Model) -> Op {
        let wait = loop {
            let wait = self.wait(self.plan.names()[0], model);
            if wait.reach.is_some() {
                break Wait { reach: Some(Reach::Back(DAY)), timeout_ms: SECOND, ..wait };
            }
        };
        Op::Create { name: self.plan.names()[0], wait }
    }

    /// A provider that goes on posting to one waiter's URL.
    pub fn late_events(&mut self, model: &Model) -> Vec<Op> {
        let Some(Op::Deliver { name, url, .. }) = self.deliver_to_own_url(model) else {
            return Vec::new();
        };
        (0..LATE_EVENTS).filter_map(|_| self.delivery(name, url.clone(), model)).collect()
    }

    /// A new event that the endpoint will verify.
    pub fn event_for(&mut self, name: &'static str, model: &Model) -> Option<Op> {
        let endpoint = model.endpoint(name)?;
        let (url, secret) = (endpoint.url.clone(), endpoint.secrets.last()?.0.clone());
        Some(Op::Deliver { name, url, secret, event: self.event() })
    }

    /// Prefers a name that has been deleted, and then one whose subscriber is owed a call.
    fn put_any(&mut self, model: &Model) -> Option<Op> {
        let absent = self.plan.names().iter().find(|name| model.endpoint(name).is_none());
        let name = absent.copied().or(model.name_in_debt()).unwrap_or(self.name());
        Some(self.put(name, model))
    }

    fn rotate(&mut self, _: &Model) -> Option<Op> {
        let overlap_ms = pick(&mut self.dice, &[0, 0, 2 * SECOND, MINUTE, HOUR]);
        Some(Op::SetSecret { name: self.name(), secret: self.secret(), overlap_ms })
    }

    /// Prefers to enable, so that endpoints are mostly open.
    fn toggle(&mut self, model: &Model) -> Option<Op> {
        let is_disabled = |name: &&&str| model.endpoint(name).is_some_and(|it| !it.is_active);
        let disabled = self.plan.names().iter().find(is_disabled).copied();
        Some(Op::SetActive { name: disabled.unwrap_or(self.name()), is_active: disabled.is_some() })
    }

    fn create(&mut self, model: &Model) -> Option<Op> {
        let name = self.name();
        Some(Op::Create { name, wait: self.wait(name, model) })
    }

    fn wait(&mut self, name: &str, model: &Model) -> Wait {
        let (order, is_paid) = (Some(self.dice.u8(..ORDERS)), Some(self.dice.bool()));
        let shapes =
            [(order, None), (order, None), (order, is_paid), (None, is_paid), (None, None)];
        let (order, is_paid) = pick(&mut self.dice, &shapes);
        let least_amount = self.one_in(3).then(|| self.dice.u8(..AMOUNTS));
        let condition = Condition { order, is_paid, least_amount };
        let key = self.dice.bool().then(|| self.serial - self.serial % 8);
        let looks_back = condition.shape().is_some() && self.one_in(3);
        let reach = looks_back.then(|| self.reach(name, model));
        let timeouts = [300, 2 * SECOND, 20 * SECOND, 5 * MINUTE, HOUR, LONGEST_TIMEOUT_MS];
        let stream = self.one_in(4).then(|| self.stream());
        Wait {
            condition,
            stream,
            // A stream needs time for several events.
            timeout_ms: pick(&mut self.dice, &timeouts[if stream.is_some() { 2 } else { 0 }..]),
            key,
            key_ttl_ms: key.and(pick(&mut self.dice, &[None, None, Some(SECOND), Some(HOUR)])),
            reach,
            picks_latest: looks_back && stream.is_none() && self.one_in(3),
            target: (!self.one_in(5)).then(|| pick(&mut self.dice, &TARGETS)),
            context: self.serial,
        }
    }

    fn stream(&mut self) -> Stream {
        let (until, most) = (Some(AMOUNTS - 1), Some(self.dice.usize(1..=5)));
        let (until_amount, max_events) =
            pick(&mut self.dice, &[(until, None), (None, most), (until, most)]);
        Stream { until_amount, max_events }
    }

    fn reach(&mut self, name: &str, model: &Model) -> Reach {
        let after = self.delivery_id(Some(name), model).filter(|_| self.one_in(3));
        after.map_or(Reach::Back(pick(&mut self.dice, &[SECOND, MINUTE, DAY, DAY])), Reach::After)
    }

    fn deliver(&mut self, model: &Model) -> Option<Op> {
        let name = self.name();
        let url = self.mostly_last(&model.site(name).urls)?;
        self.delivery(name, url, model)
    }

    fn deliver_to_own_url(&mut self, model: &Model) -> Option<Op> {
        let urls = model.waiters.iter().filter_map(|it| Some((it.name, it.url.as_ref()?)));
        let (name, url) = self.recent(&urls.collect::<Vec<_>>())?;
        self.delivery(name, url.clone(), model)
    }

    fn delivery(&mut self, name: &'static str, url: String, model: &Model) -> Option<Op> {
        let secret = self.mostly_last(&model.site(name).secrets)?;
        Some(Op::Deliver { name, url, secret, event: self.event() })
    }

    fn event(&mut self) -> Event {
        self.serial += 1;
        Event {
            id: self.serial,
            copy: 0,
            order: self.dice.u8(..ORDERS),
            is_paid: self.dice.bool(),
            amount: self.dice.u8(..AMOUNTS),
            padding: self.dice.usize(..=self.plan.padding),
        }
    }

    /// A provider's retry, or a run's. Some come after their record has gone.
    fn again(&mut self, model: &Model) -> Option<Op> {
        let mut op = self.history[recent_index(&mut self.dice, self.history.len())?].clone();
        let dropped = model.waiters.iter().filter(|it| it.gone.is_some() && it.wait.key.is_some());
        if let Some(waiter) = self.recent(&dropped.collect::<Vec<_>>()).filter(|_| self.one_in(5)) {
            op = Op::Create { name: waiter.name, wait: waiter.wait };
        }
        let dropped = model.deliveries.iter().filter(|it| it.gone.is_some());
        if let Some(it) = self.recent(&dropped.collect::<Vec<_>>()).filter(|_| self.one_in(5)) {
            let (url, secret) = (it.endpoint_url.clone(), String::new());
            op = Op::Deliver { name: it.name, url, secret, event: it.event };
        }
        match &mut op {
            Op::Deliver { name, secret, event, .. } => {
                *secret = self.mostly_last(&model.site(name).secrets)?;
                event.copy = self.serial;
            }
            Op::Create { wait, .. } if self.one_in(3) => {
                wait.target = Some(pick(&mut self.dice, &TARGETS));
            }
            _ => {}
        }
        Some(op)
    }

    fn create_group(&mut self, model: &Model) -> Option<Op> {
        let mut members = Vec::new();
        for _ in 0..self.dice.usize(2..=6) {
            let pool: Vec<_> = match self.dice.u8(..8) {
                0 => model.waiters.iter().collect(),
                1..4 => model
                    .waiters
                    .iter()
                    .filter(|it| it.took().is_some() && it.gone.is_none())
                    .collect(),
                _ => model.live().collect(),
            };
            members.extend(self.recent(&pool).map(|it| it.id).filter(|it| !members.contains(it)));
        }
        let some = WaitFor::Count(self.dice.choice(1..members.len() + 1)?);
        Some(Op::Group(GroupOp::Create(GroupWait {
            members,
            wait_for: pick(
                &mut self.dice,
                &[WaitFor::Count(1), some, WaitFor::All, WaitFor::Settled],
            ),
            keeps_rest: self.dice.bool(),
            has_key: self.dice.bool(),
            context: self.serial,
        })))
    }

    fn ask_group(&mut self, model: &Model) -> Option<Op> {
        let id = model.groups.all[recent_index(&mut self.dice, model.groups.all.len())?].id;
        Some(Op::Group(if self.dice.bool() { GroupOp::Read(id) } else { GroupOp::Cancel(id) }))
    }

    fn attach(&mut self, model: &Model) -> Option<Op> {
        Some(Op::Attach { waiter: self.waiter(model)?, target: pick(&mut self.dice, &TARGETS) })
    }

    fn read(&mut self, model: &Model) -> Option<Op> {
        let hold_ms = pick(&mut self.dice, &[0, 0, 3 * SECOND]);
        Some(Op::Read { waiter: self.waiter(model)?, hold_ms, is_peek: self.one_in(3) })
    }

    /// An event that a live stream takes or, once it has some, sometimes another target for it.
    fn feed_or_join_stream(&mut self, model: &Model) -> Option<Op> {
        let live: Vec<_> = model.live().filter(|it| it.wait.stream.is_some()).collect();
        let stream = self.recent(&live)?;
        if !stream.taken.is_empty() && self.one_in(3) {
            return Some(Op::Attach { waiter: stream.id, target: pick(&mut self.dice, &TARGETS) });
        }
        let url = stream.url.as_ref().unwrap_or(&stream.endpoint_url).clone();
        let mut op = self.delivery(stream.name, url, model)?;
        if let Op::Deliver { event, .. } = &mut op {
            let Condition { order, is_paid, .. } = stream.wait.condition;
            event.order = order.unwrap_or(event.order);
            event.is_paid = is_paid.unwrap_or(event.is_paid);
        }
        Some(op)
    }

    fn read_events(&mut self, model: &Model) -> Option<Op> {
        let streams: Vec<_> = model.waiters.iter().filter(|it| it.wait.stream.is_some()).collect();
        let stream = self.recent(&streams)?;
        let after = pick(&mut self.dice, &[0, 0, 1, stream.taken.len()]);
        let hold_ms = pick(&mut self.dice, &[0, 0, 3 * SECOND]);
        Some(Op::Events { waiter: stream.id, after, hold_ms, is_peek: self.dice.bool() })
    }

    /// Spares a waiter whose time an endpoint's clock is still held at.
    fn erase(&mut self, model: &Model) -> Option<Op> {
        let waiter = &model.waiters[recent_index(&mut self.dice, model.waiters.len())?];
        let site = model.site(waiter.name);
        let is_spared =
            site.object.now() < site.clock_floor && waiter.created_at == site.clock_floor;
        (!is_spared).then_some(Op::Erase { waiter: waiter.id })
    }

    /// Often one that a waiter has.
    fn erase_delivery(&mut self, model: &Model) -> Option<Op> {
        let taken = model
            .waiters
            .iter()
            .rev()
            .find_map(|it| it.taken.first().copied())
            .filter(|_| self.dice.bool());
        let delivery =
            taken.map(|it| model.deliveries[it].id).or_else(|| self.delivery_id(None, model))?;
        Some(Op::EraseDelivery { delivery })
    }

    fn cancel_callbacks(&mut self, _: &Model) -> Option<Op> {
        let destination = (!self.one_in(4)).then(|| pick(&mut self.dice, &TARGETS));
        // An outage must often last until the retries run out.
        (!self.plan.has_outage || self.one_in(3)).then_some(Op::CancelCallbacks { destination })
    }

    fn replay(&mut self, model: &Model) -> Option<Op> {
        let only = self.one_in(3).then(|| pick(&mut self.dice, &SUBSCRIBERS));
        Some(Op::Replay { delivery: self.delivery_id(None, model)?, only })
    }

    fn delivery_id(&mut self, name: Option<&str>, model: &Model) -> Option<Id> {
        let deliveries =
            model.deliveries.iter().filter(|it| name.is_none_or(|name| it.name == name));
        Some(self.recent(&deliveries.collect::<Vec<_>>())?.id)
    }

    fn redeliver(&mut self, model: &Model) -> Option<Op> {
        let waiter = self.waiter(model)?;
        Some(if self.one_in(3) { Op::RedeliverAll } else { Op::Redeliver { waiter } })
    }

    fn waiter(&mut self, model: &Model) -> Option<Id> {
        Some(model.waiters[recent_index(&mut self.dice, model.waiters.len())?].id)
    }

    /// The first endpoint is the busiest.
    fn name(&mut self) -> &'static str {
        let names = self.plan.names();
        if self.one_in(3) { names[0] } else { pick(&mut self.dice, names) }
    }

    fn secret(&mut self) -> String {
        self.serial += 1;
        format!("whsec_{}", self.serial)
    }

    fn recent<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        Some(items[recent_index(&mut self.dice, items.len())?].clone())
    }

    fn mostly_last(&mut self, items: &[String]) -> Option<String> {
        if self.one_in(4) { self.recent(items) } else { items.last().cloned() }
    }

    fn one_in(&mut self, count: u8) -> bool {
        self.dice.u8(..count) == 0
    }
}

fn recent_index(dice: &mut Rng, count: usize) -> Option<usize> {
    let reach = pick(dice, &[2, 6, usize::MAX]);
    dice.choice(count.saturating_sub(reach)..count)
}

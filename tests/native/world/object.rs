//! A Durable Object with storage: an endpoint's, or the registry.
//!
//! It works in turns. A turn's writes, its alarm among them, become durable together, and nothing
//! that it sends leaves before they have.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::task::Poll;

use futures_channel::oneshot;
use futures_util::FutureExt;
use hookwait::base::codec;
use hookwait::base::error::{Error, Result};
use hookwait::edge::Address;
use hookwait::endpoint::Actor;
use hookwait::endpoint::EndpointRuntime;
use hookwait::model::ids::ObjectName;
use hookwait::model::place::LocationHint;
use hookwait::model::settings::Settings;
use hookwait::registry::Registry;

use super::alarm::Alarm;
use super::capacity::Queue;
use super::disk::Disk;
use super::executor::Group;
use super::faults::Mishap;
use super::invocation::{Budget, Buffer, Invocation};
use super::old_release::read_as_0_1_0;
use super::platform::{Part, Platform};
use super::sender::{self, Stream};
use super::witness::{Effect, Watched};

/// The label of a message that no request sent.
pub const FROM_PEER: usize = usize::MAX;

/// An endpoint's memory, from its start to its crash.
#[derive(Clone)]
struct Instance {
    actor: Rc<Actor<Invocation<Rc<Object>>>>,
    budget: Rc<Budget>,
}

pub struct Object {
    pub platform: Rc<Platform>,
    pub address: Address,
    /// The hint that it was first named with. Later ones count for nothing.
    pub near: Option<LocationHint>,
    pub disk: Rc<Disk>,
    pub alarm: Alarm,
    /// Spoils the next turn.
    pub next_mishap: Cell<Option<Mishap>>,
    /// A mishap or a full disk has struck the latest turn.
    pub is_turn_spoiled: Cell<bool>,
    pub is_unreachable: Cell<bool>,
    /// While this is set, it turns the edge's calls away, and counts them.
    pub overload: Cell<Option<usize>>,
    /// How long a message takes to reach it, besides what any takes.
    pub delay_ms: Cell<i64>,
    /// It knows only the commands and fields that 0.1.0 does.
    pub is_0_1_0: Cell<bool>,
    /// Messages that have reached it.
    pub requests: Cell<usize>,
    /// This turn has left a part of a shared call undone, which may have used some of the rate.
    has_undone_work: Cell<bool>,
    /// This turn's mishap has been called off.
    is_spared: Cell<bool>,
    queue: Queue,
    instance: RefCell<Option<Instance>>,
    tasks: RefCell<Group>,
    held_output: RefCell<Vec<Box<dyn FnOnce()>>>,
    effect: RefCell<Option<Effect>>,
}

impl Object {
    pub fn new(platform: &Rc<Platform>, address: Address, near: Option<LocationHint>) -> Rc<Self> {
        Rc::new(Self {
            platform: Rc::clone(platform),
            address,
            near,
            queue: Queue::default(),
            disk: Disk::new(),
            alarm: Alarm::default(),
            next_mishap: Cell::default(),
            is_turn_spoiled: Cell::default(),
            is_unreachable: Cell::default(),
            overload: Cell::default(),
            delay_ms: Cell::default(),
            is_0_1_0: Cell::default(),
            requests: Cell::default(),
            has_undone_work: Cell::default(),
            is_spared: Cell::default(),
            instance: RefCell::default(),
            tasks: RefCell::default(),
            held_output: RefCell::default(),
            effect: RefCell::default(),
        })
    }

    pub fn settings(&self) -> Rc<Settings> {
        self.platform.settings(self.part()).into()
    }

    pub fn part(&self) -> Part {
        Part::Object(self.address)
    }

    pub fn now(&self) -> i64 {
        self.platform.clock(self.part())
    }

    /// Crashes, and starts again on a machine whose clock is this far behind.
    pub fn restart_behind(&self, ms: i64) {
        self.platform.note("clock steps back");
        self.crash();
        self.platform.shift_clock(self.part(), -ms);
    }

    pub fn call_off_mishap(&self) {
        self.is_spared.set(self.disk.mishap.take().is_some());
    }

    /// Loses its memory, and every request and task in progress.
    pub fn crash(&self) {
        self.held_output.take();
        self.instance.take();
        self.platform.executor.kill(&self.tasks.take());
    }

    /// `None` if it crashed before its answer left. A shared call has a label for each part.
    pub async fn receive(self: &Rc<Self>, labels: Vec<usize>, message: Buffer) -> Option<Vec<u8>> {
        self.requests.update(|count| count + 1);
        let object = Rc::clone(self);
        self.serve(async move {
            match object.address {
                Address::Endpoint(_) => object.answer(labels, message).await,
                _ => Registry::new(object.disk.sql()).handle(&message),
            }
        })
        .await
    }

    /// The same across the network, which may also lose the message or its answer.
    pub async fn receive_from_afar(
        self: &Rc<Self>,
        labels: Vec<usize>,
        message: Buffer,
    ) -> Option<Vec<u8>> {
        (!self.is_unreachable.get()).then_some(())?;
        self.platform.travel().await?;
        if self.delay_ms.get() > 0 {
            self.platform.executor.sleep(self.delay_ms.get()).await;
        }
        self.queue.wait(&self.platform, labels.len()).await;
        let reply = self.receive(labels, message).await?;
        self.platform.travel().await.map(|()| reply)
    }

    pub async fn run_alarm(self: &Rc<Self>) {
        let object = Rc::clone(self);
        let handler = async move {
            let outcome = object.invoke().on_alarm();
            outcome.map(|()| object.alarm.clear_unless_written())
        };
        self.serve(handler).await;
    }

    async fn answer(self: &Rc<Self>, labels: Vec<usize>, message: Buffer) -> Vec<u8> {
        let message = match self.is_0_1_0.get().then(|| read_as_0_1_0(&message)) {
            Some(Err(unknown)) => {
                self.platform.note("0.1.0 refuses a command");
                return codec::encode_reply(Err(unknown));
            }
            Some(Ok(known)) => known,
            None => message,
        };
        let [label] = labels[..] else { return self.answer_parts(labels, message).await };
        let watched = Watched::begin(self, label, &message);
        let actor = self.invoke();
        let mut handling = pin!(actor.handle(message));
        let Some(watched) = watched else { return handling.await };
        let mut has_begun = false;
        poll_fn(|context| {
            let is_belated = std::mem::replace(&mut has_begun, true);
            let (poll, effect) = watched.turn(self, is_belated, || handling.as_mut().poll(context));
            self.effect.replace(effect);
            poll
        })
        .await
    }

    /// Each part gets a turn of its own, so it is watched, and can be spoiled, as a lone message is.
    async fn answer_parts(self: &Rc<Self>, labels: Vec<usize>, message: Buffer) -> Vec<u8> {
        let (actor, mut labels) = (self.invoke(), labels.into_iter());
        let handling = actor.handle_in_turns(message, async |part, answer| {
            end_turn().await;
            let watched = Watched::begin(self, labels.next().unwrap(), &part.clone().into());
            let mut reply = None;
            match watched {
                None => reply = answer(),
                Some(watched) => {
                    let (_, effect) = watched.turn(self, false, || {
                        reply = answer();
                        reply.clone().map_or(Poll::Pending, Poll::Ready)
                    });
                    self.effect.replace(effect.filter(|_| reply.is_some()));
                }
            }
            if reply.is_none() {
                self.platform.note("part of a shared call is returned");
                self.has_undone_work.set(true);
            }
            reply
        });
        handling.await
    }

    fn invoke(self: &Rc<Self>) -> Rc<Actor<Invocation<Rc<Self>>>> {
        let start = || {
            let (platform, budget) = (Rc::clone(&self.platform), Rc::<Budget>::default());
            let runtime = Invocation {
                platform,
                part: self.part(),
                budget: budget.clone(),
                role: Rc::clone(self),
            };
            let actor = Actor::new(runtime, self.disk.sql(), self.settings());
            Instance { actor, budget }
        };
        let Instance { actor, budget } =
            self.instance.borrow_mut().get_or_insert_with(start).clone();
        budget.start_invocation();
        actor
    }

    async fn serve<T: 'static>(
        self: &Rc<Self>,
        work: impl Future<Output = T> + 'static,
    ) -> Option<T> {
        let (reply, replied) = oneshot::channel();
        let object = Rc::clone(self);
        self.spawn(async move {
            let answer = work.await;
            object.hold_output(move || drop(reply.send(answer)));
        });
        replied.await.ok()
    }

    fn spawn(self: &Rc<Self>, task: impl Future<Output = ()> + 'static) {
        let (object, mut task) = (Rc::clone(self), Box::pin(task));
        let turns = poll_fn(move |context| object.turn(|| task.as_mut().poll(context)));
        self.platform.executor.spawn(&self.tasks.borrow(), turns);
    }

    fn hold_output(&self, send: impl FnOnce() + 'static) {
        self.held_output.borrow_mut().push(Box::new(send));
    }

    fn turn<T>(self: &Rc<Self>, work: impl FnOnce() -> T) -> T {
        use Mishap::{CrashAfterDisk, CrashAfterOutput, CrashBeforeDisk};
        let mishap = self.next_mishap.take().or_else(|| self.chance_mishap());
        self.disk.mishap.set(mishap);
        self.disk.was_full.set(false);
        self.disk.deleted_from.take();
        let result = work();
        let crashes = matches!(mishap, Some(CrashBeforeDisk | CrashAfterDisk | CrashAfterOutput));
        let is_spared = self.is_spared.take();
        let has_struck = (self.disk.mishap.take().is_none() && !is_spared) || crashes;
        let mishap = mishap.filter(|_| has_struck).inspect(|it| self.platform.note(it.name()));
        let is_durable = mishap != Some(CrashBeforeDisk);
        let has_undone_work = self.has_undone_work.take();
        self.is_turn_spoiled.set(mishap.is_some() || self.disk.was_full.get() || has_undone_work);
        self.disk.end_turn(is_durable);
        self.alarm.end_turn(self, mishap);
        if let Some(effect) = self.effect.take().filter(|_| is_durable) {
            effect.report(self);
        }
        if let Some(witness) = &*self.platform.turn_witness.borrow() {
            witness(self);
        }
        if is_durable && mishap != Some(CrashAfterDisk) {
            self.held_output.take().into_iter().for_each(|send| send());
        }
        if crashes {
            self.crash();
        }
        result
    }

    fn chance_mishap(&self) -> Option<Mishap> {
        let mut dice = self.platform.dice.borrow_mut();
        (dice.f64() < self.platform.faults.get().mishap).then(|| Mishap::any(&mut dice))
    }
}

async fn end_turn() {
    let mut has_paused = false;
    poll_fn(|context| {
        context.waker().wake_by_ref();
        if std::mem::replace(&mut has_paused, true) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}

impl EndpointRuntime for Invocation<Rc<Object>> {
    type Outcomes = Stream;

    fn spawn(&self, task: impl Future<Output = ()> + 'static) {
        self.role.spawn(task);
    }

    /// Ready at once: the platform lets nothing else in while storage is read.
    async fn alarm(&self) -> Result<Option<i64>> {
        Ok(self.role.alarm.at())
    }

    fn set_alarm(&self, at: i64) -> Result<()> {
        let Object { alarm, disk, .. } = &*self.role;
        assert!(at > self.role.now(), "an alarm must be set in the future");
        let is_struck = disk.mishap.get() == Some(Mishap::AlarmWriteFails);
        if is_struck {
            disk.mishap.take();
        }
        if is_struck || alarm.refuses_writes.get() {
            return Err(Error::unavailable("The alarm could not be set"));
        }
        alarm.write(at);
        Ok(())
    }

    fn call(
        &self,
        to: ObjectName,
        near: Option<LocationHint>,
        message: Vec<u8>,
    ) -> impl Future<Output = Result<Vec<u8>>> + use<> {
        let to = near.map_or(Address::Endpoint(to), |near| Address::EndpointNear(to, near));
        self.call_object(to, message)
    }

    fn call_registry(&self, message: Vec<u8>) -> impl Future<Output = Result<Vec<u8>>> + use<> {
        self.call_object(Address::Registry, message)
    }

    fn call_sender(
        &self,
        sender: &str,
        message: Vec<u8>,
    ) -> impl Future<Output = Result<Vec<u8>>> + use<> {
        let (fetch, replied) = (self.budget.fetch_object(), self.hand_over(sender, message));
        sender::all_lines(replied).inspect(|_| drop(fetch))
    }

    fn dispatch(
        &self,
        sender: &str,
        message: Vec<u8>,
    ) -> impl Future<Output = Result<Option<Stream>>> + use<> {
        let (fetch, replied) = (self.budget.fetch_object(), self.hand_over(sender, message));
        async move {
            let answer = replied.await;
            drop(fetch);
            answer.map_err(|_| Error::unavailable("A sender could not be reached"))
        }
    }
}

impl Invocation<Rc<Object>> {
    fn hand_over(&self, sender: &str, message: Vec<u8>) -> oneshot::Receiver<Option<Stream>> {
        let (reply, replied) = oneshot::channel();
        let (platform, name) = (Rc::clone(&self.platform), sender.to_owned());
        self.role.hold_output(move || sender::hand_over(&platform, name, message.into(), reply));
        replied
    }

    fn call_object(
        &self,
        to: Address,
        message: Vec<u8>,
    ) -> impl Future<Output = Result<Vec<u8>>> + use<> {
        let fetch = self.budget.fetch_object();
        let (reply, replied) = oneshot::channel();
        let (platform, peer) = (Rc::clone(&self.platform), self.platform.object(to));
        self.role.hold_output(move || {
            platform.spawn(async move {
                if let Some(answer) = peer.receive_from_afar(vec![FROM_PEER], message.into()).await
                {
                    drop(reply.send(answer));
                }
            });
        });
        async move {
            let answer = replied.await;
            drop(fetch);
            answer.map_err(|_| Error::unavailable("An object could not be reached"))
        }
    }
}

//! Sender objects, the streams that carry their outcomes back, and what a relay's object keeps.

use std::cell::{Cell, OnceCell, RefCell};
use std::future::poll_fn;
use std::rc::Rc;

use futures_channel::{mpsc, oneshot};
use futures_util::{FutureExt, StreamExt};
use hookwait::base::error::{Error, Result};
use hookwait::base::limits::CALLBACK_LEASE_MS;
use hookwait::base::sql::Sql;
use hookwait::edge::Address;
use hookwait::endpoint::Outcomes;
use hookwait::model::ids::ObjectName;
use hookwait::model::messages::connection::TAILS;
use hookwait::sender::{Answer, Call, Sender, SenderRuntime};

use super::capacity::Queue;
use super::disk::Disk;
use super::executor::Group;
use super::invocation::{Budget, Buffer, Invocation};
use super::object::FROM_PEER;
use super::platform::{Part, Platform};
use super::socket::Wire;

/// An object that holds sockets loses its memory once it has been idle this long.
const HIBERNATES_MS: i64 = 10_000;

pub type Core = Sender<Invocation<SenderRole>>;

pub struct SenderObject {
    name: String,
    group: Group,
    budget: Rc<Budget>,
    invoked_at: Cell<i64>,
    pub sender: Rc<Core>,
}

pub struct SenderRole {
    name: String,
}

/// What outlives a sender's memory.
#[derive(Default)]
pub struct Kept {
    disk: OnceCell<Rc<Disk>>,
    queue: Queue,
    wires: RefCell<Vec<Wire>>,
    pub alarm: Cell<Option<i64>>,
    /// Requests, messages and alarms that have woken it.
    pub invocations: Cell<usize>,
}

impl SenderObject {
    pub fn invoked(platform: &Rc<Platform>, name: &str) -> Rc<Self> {
        let kept = platform.kept_by_sender(name);
        kept.invocations.update(|count| count + 1);
        let start = || {
            let budget = Rc::<Budget>::default();
            let runtime = Invocation {
                platform: platform.clone(),
                part: Part::Senders,
                budget: budget.clone(),
                role: SenderRole { name: name.to_owned() },
            };
            let sender = Sender::new(runtime, platform.settings(Part::Senders).into());
            Rc::new(Self {
                name: name.to_owned(),
                group: Group::default(),
                budget,
                invoked_at: platform.now().into(),
                sender,
            })
        };
        let mut senders = platform.senders.borrow_mut();
        let object = senders.entry(name.to_owned()).or_insert_with(start);
        let idle_ms = platform.now() - object.invoked_at.replace(platform.now());
        if idle_ms > HIBERNATES_MS && object.budget.is_idle() && !kept.wires.borrow().is_empty() {
            platform.note("relay hibernates");
            *object = start();
        }
        object.budget.start_invocation();
        Rc::clone(object)
    }

    /// Gives `Some(None)` when it is busy, and `None` if it fails first.
    fn accept(
        &self,
        platform: &Rc<Platform>,
        message: Buffer,
        handed_over: u64,
    ) -> impl Future<Output = Option<Option<Stream>>> + use<> {
        let (reply, replied) = oneshot::channel();
        let (sender, in_hand) = (Rc::clone(&self.sender), Rc::clone(platform));
        let is_tails = self.name == TAILS;
        platform.executor.spawn(&self.group, async move {
            let Some(batch) = sender.accept(message).await.unwrap() else {
                in_hand.note(if is_tails { "nobody is tailing" } else { "busy sender" });
                return drop(reply.send(None));
            };
            let (writer, lines) = mpsc::unbounded();
            drop(reply.send(Some(Stream { platform: in_hand.clone(), lines, unread: Vec::new() })));
            let mut run = Box::pin(batch.run(move |line| drop(writer.unbounded_send(line))));
            poll_fn(|context| {
                in_hand.batch_in_hand.set(handed_over);
                run.as_mut().poll(context)
            })
            .await;
        });
        replied.map(std::result::Result::ok)
    }

    fn catch_up(&self, platform: &Platform) {
        let sender = Rc::clone(&self.sender);
        platform.executor.spawn(&self.group, async move { sender.catch_up().await.unwrap() });
    }
}

/// The named object takes a socket from the edge.
pub fn connect(platform: &Rc<Platform>, name: &str, wire: &Wire, pass: &str) {
    let object = SenderObject::invoked(platform, name);
    wire.give_to(name);
    let wires = &platform.kept_by_sender(name).wires;
    wires.borrow_mut().retain(|it| it.close_code().is_none());
    wires.borrow_mut().push(wire.clone());
    object.sender.on_connect(wire.clone(), pass);
    object.catch_up(platform);
}

/// It loses its memory, its work and its sockets.
pub fn crash(platform: &Platform, name: &str) {
    let object = platform.senders.borrow_mut().remove(name);
    object.inspect(|object| platform.executor.kill(&object.group));
    platform.kept_by_sender(name).wires.take().iter().for_each(Wire::cut);
}

/// By chance, it crashes in a moment.
pub fn risk_death(platform: &Rc<Platform>, name: &str) {
    if platform.happens("sender dies", |faults| faults.sender_death) {
        let (dying, name) = (Rc::clone(platform), name.to_owned());
        platform.spawn(async move {
            dying.executor.sleep(dying.roll(0..=dying.faults.get().latency_ms)).await;
            crash(&dying, &name);
        });
    }
}

/// Runs one batch to its end on a perfect network, and gives every line that the sender wrote.
pub fn run_alone(platform: &Rc<Platform>, message: Buffer) -> Vec<u8> {
    let accepting = SenderObject::invoked(platform, "alone").accept(platform, message, 0);
    platform.executor.run_until(platform.now() + CALLBACK_LEASE_MS);
    let mut stream = accepting.now_or_never().flatten().flatten().unwrap();
    std::iter::from_fn(|| stream.lines.try_recv().ok()).flatten().collect()
}

/// Drops `reply` if the batch or its answer is lost.
pub fn hand_over(
    platform: &Rc<Platform>,
    name: String,
    message: Buffer,
    reply: oneshot::Sender<Option<Stream>>,
) {
    let round_trip = {
        let (platform, handed_over) = (Rc::clone(platform), platform.executor.next_id());
        async move {
            platform.travel().await?;
            platform.kept_by_sender(&name).queue.wait(&platform, 1).await;
            let stream =
                SenderObject::invoked(&platform, &name).accept(&platform, message, handed_over);
            let stream = stream.await?;
            platform.travel().await?;
            reply.send(stream).ok()
        }
    };
    platform.spawn(async {
        round_trip.await;
    });
}

/// All the lines of a batch that has been handed over, once it has ended.
pub async fn all_lines(replied: oneshot::Receiver<Option<Stream>>) -> Result<Vec<u8>> {
    let unreachable = || Error::unavailable("A sender could not be reached");
    let Some(mut stream) = replied.await.map_err(|_| unreachable())? else { return Ok(Vec::new()) };
    let mut lines = Vec::new();
    while let Some(chunk) = stream.next_chunk().await {
        lines.extend(chunk);
    }
    // One answer comes whole or not at all.
    if lines.ends_with(b"\n") { Ok(lines) } else { Err(unreachable()) }
}

pub struct Stream {
    platform: Rc<Platform>,
    lines: mpsc::UnboundedReceiver<Vec<u8>>,
    unread: Vec<u8>,
}

impl Outcomes for Stream {
    async fn next_chunk(&mut self) -> Option<Vec<u8>> {
        if self.unread.is_empty() {
            self.unread = self.lines.next().await?;
        }
        self.platform.travel().await?;
        while let Ok(line) = self.lines.try_recv() {
            self.unread.extend(line);
        }
        // One chunk in four is cut somewhere.
        let cut = self.platform.roll(1..=4 * self.unread.len() as i64) as usize;
        Some(self.unread.drain(..cut.min(self.unread.len())).collect())
    }
}

impl SenderRuntime for Invocation<SenderRole> {
    type Socket = Wire;

    async fn send(&self, call: Call) -> Answer {
        let _fetch = self.budget.fetch_outside();
        risk_death(&self.platform, &self.role.name);
        self.platform.receiver.answer(&self.platform, call).await
    }

    fn sockets(&self) -> Vec<Wire> {
        self.kept().wires.borrow().iter().filter(|it| it.close_code().is_none()).cloned().collect()
    }

    fn storage(&self) -> Box<dyn Sql> {
        self.kept().disk.get_or_init(Disk::new).sql()
    }

    fn set_alarm(&self, at: i64) -> Result<()> {
        let (platform, name, kept) = (self.platform.clone(), self.role.name.clone(), self.kept());
        kept.alarm.set(Some(at));
        self.platform.spawn(async move {
            platform.executor.sleep(at - platform.clock(Part::Senders)).await;
            if kept.alarm.get() == Some(at) {
                kept.alarm.set(None);
                SenderObject::invoked(&platform, &name).catch_up(&platform);
            }
        });
        Ok(())
    }

    async fn call(&self, to: ObjectName, message: Vec<u8>) -> Result<Vec<u8>> {
        risk_death(&self.platform, &self.role.name);
        self.platform.note("endpoint is nudged");
        self.call_object(Address::Endpoint(to), message).await
    }

    async fn call_registry(&self, message: Vec<u8>) -> Result<Vec<u8>> {
        self.call_object(Address::Registry, message).await
    }
}

impl Invocation<SenderRole> {
    fn kept(&self) -> Rc<Kept> {
        self.platform.kept_by_sender(&self.role.name)
    }

    /// A message that has left arrives even if its caller gives up.
    async fn call_object(&self, to: Address, message: Vec<u8>) -> Result<Vec<u8>> {
        let (_fetch, object) = (self.budget.fetch_object(), self.platform.object(to));
        let (reply, replied) = oneshot::channel();
        self.platform.spawn(async move {
            drop(reply.send(object.receive_from_afar(vec![FROM_PEER], message.into()).await));
        });
        replied.await.ok().flatten().ok_or_else(|| Error::unavailable("It could not be reached"))
    }
}

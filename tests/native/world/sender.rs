//! Sender objects, and the streams that carry their outcomes back.

use std::future::poll_fn;
use std::rc::Rc;

use futures_channel::{mpsc, oneshot};
use futures_util::StreamExt;
use hookwait::base::limits::CALLBACK_LEASE_MS;
use hookwait::endpoint::Outcomes;
use hookwait::sender::{Answer, Call, Sender, SenderRuntime};

use super::executor::Group;
use super::invocation::{Budget, Buffer, Invocation};
use super::platform::{Part, Platform};

pub struct SenderObject {
    pub group: Group,
    budget: Rc<Budget>,
    sender: Rc<Sender<Invocation<SenderRole>>>,
}

pub struct SenderRole {
    name: String,
    group: Group,
}

impl SenderObject {
    fn named(platform: &Rc<Platform>, name: &str) -> Rc<Self> {
        let start = || {
            let (group, budget) = (Group::default(), Rc::<Budget>::default());
            let role = SenderRole { name: name.to_owned(), group: group.clone() };
            let runtime = Invocation {
                platform: platform.clone(),
                part: Part::Senders,
                budget: budget.clone(),
                role,
            };
            let sender = Sender::new(runtime, platform.settings(Part::Senders).into());
            Rc::new(Self { group, budget, sender })
        };
        Rc::clone(platform.senders.borrow_mut().entry(name.to_owned()).or_insert_with(start))
    }

    /// `None` when it is busy.
    fn accept(&self, platform: &Rc<Platform>, message: Buffer, handed_over: u64) -> Option<Stream> {
        self.budget.start_invocation();
        let Some(batch) = self.sender.accept(message).unwrap() else {
            platform.note("busy sender");
            return None;
        };
        let (writer, lines) = mpsc::unbounded();
        let mut run = Box::pin(batch.run(move |line| drop(writer.unbounded_send(line))));
        let in_hand = Rc::clone(platform);
        let labelled = poll_fn(move |context| {
            in_hand.batch_in_hand.set(handed_over);
            run.as_mut().poll(context)
        });
        platform.executor.spawn(&self.group, labelled);
        Some(Stream { platform: Rc::clone(platform), lines, unread: Vec::new() })
    }
}

/// Runs one batch to its end on a perfect network, and gives every line that the sender wrote.
pub fn run_alone(platform: &Rc<Platform>, message: Buffer) -> Vec<u8> {
    let mut stream = SenderObject::named(platform, "alone").accept(platform, message, 0).unwrap();
    platform.executor.run_until(platform.now() + CALLBACK_LEASE_MS);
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
            let stream =
                SenderObject::named(&platform, &name).accept(&platform, message, handed_over);
            platform.travel().await?;
            reply.send(stream).ok()
        }
    };
    platform.spawn(async {
        round_trip.await;
    });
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
    async fn send(&self, call: Call) -> Answer {
        let _fetch = self.budget.fetch_outside();
        if self.platform.happens("sender dies", |faults| faults.sender_death) {
            self.die_soon();
        }
        self.platform.receiver.answer(&self.platform, call).await
    }
}

impl Invocation<SenderRole> {
    fn die_soon(&self) {
        let (platform, name, group) =
            (Rc::clone(&self.platform), self.role.name.clone(), self.role.group.clone());
        self.platform.spawn(async move {
            platform.executor.sleep(platform.roll(0..=platform.faults.get().latency_ms)).await;
            if !group.is_dead() {
                platform.senders.borrow_mut().remove(&name);
                platform.executor.kill(&group);
            }
        });
    }
}

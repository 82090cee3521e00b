//! Requests that share a call to an endpoint's object, and so its hop and its commit.
//!
//! A request that finds no call to its object under way goes at once. Otherwise it waits as a
//! *rider*. When that call ends, the first rider becomes the *carrier*: it sends every rider's
//! message in one call, and hands each its own reply. Whenever that does not work out, a rider sends
//! its message alone, just as it would have at first, unless the object is overloaded.
//!
//! Just after a shared call, more of the burst is probably arriving. The first request then lets
//! those that the runtime has already received catch up, and carries them.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use super::runtime::{Address, EdgeRuntime};
use crate::base::allowance::{Allowance, Share};
use crate::base::error::{Error, Result};
use crate::base::limits::{
    CARRIER_LIFE_MS, CARRIER_PATIENCE_MS, KIB, RIDER_WAIT_MS, RIDERS, RIDERS_BYTES,
};
use crate::base::runtime::{Bytes, within};
use crate::model::ids::ObjectName;
use crate::model::messages::endpoint::shared;

/// Counted for a rider's own state, which stays for a while if its request dies.
const RIDER_BYTES: usize = 8 * KIB;
/// How soon after a shared call the next request is taken for part of the same burst.
const BURST_GAP_MS: i64 = 3;

/// The calls that one isolate has under way, by object.
#[derive(Default)]
pub struct SharedCalls {
    lines: RefCell<BTreeMap<ObjectName, Line>>,
    last_call: Cell<u64>,
    /// Whose shared call ended last, and when.
    last_shared: Cell<Option<(ObjectName, i64)>>,
    memory: Allowance,
}

#[derive(Default)]
struct Line {
    /// Only the latest call counts, so that one whose request has died is soon forgotten.
    latest_call: u64,
    riders: Vec<Weak<Rider>>,
}

struct Rider {
    message: Box<dyn Bytes>,
    progress: RefCell<Progress>,
    /// Wakes its request. It is there only while that waits.
    ring: Cell<Option<Box<dyn FnOnce()>>>,
    _memory: Share,
}

enum Progress {
    Queued,
    /// A carrier has sent it, and has yet to say what came of that.
    Carried,
    Answered(Vec<u8>),
    /// The object did nothing about it.
    Returned,
    /// The call failed, and the object may or may not have acted.
    Failed(Error),
}

impl SharedCalls {
    /// As [`EdgeRuntime::call`]. `on_riding` is told if the request is about to wait for another.
    pub async fn call(
        &self,
        runtime: &impl EdgeRuntime,
        object: ObjectName,
        message: Vec<u8>,
        repeatable: bool,
        on_riding: impl FnOnce(),
    ) -> Result<Vec<u8>> {
        let to = Address::Endpoint(object);
        let is_first = !self.lines.borrow().contains_key(&object);
        let is_in_burst = |(last, at)| last == object && runtime.now() - at <= BURST_GAP_MS;
        if is_first && !self.last_shared.get().is_some_and(is_in_burst) {
            let _call = self.begin_call(object);
            return runtime.call(to, message, repeatable).await;
        }
        let Some(_memory) = self.memory.clone().take(RIDER_BYTES + message.len(), RIDERS_BYTES)
        else {
            return runtime.call(to, message, repeatable).await;
        };
        on_riding();
        let (message, progress) = (Box::new(runtime.hold(message)), Progress::Queued.into());
        let rider = Rc::new(Rider { message, progress, ring: Cell::new(None), _memory });
        if self.join(object, &rider) < RIDERS {
            rider.wait(runtime, if is_first { 0 } else { RIDER_WAIT_MS }).await;
        }
        if matches!(*rider.progress.borrow(), Progress::Queued) {
            let call = self.begin_call(object);
            if call.riders.len() == 1 {
                return runtime.call(to, rider.message.read_all(), repeatable).await;
            }
            call.carry(runtime).await;
            self.last_shared.set(Some((object, runtime.now())));
        } else if matches!(*rider.progress.borrow(), Progress::Carried) {
            // One that cannot be sent again has nothing to gain by giving up on its carrier.
            let patience = if repeatable { CARRIER_PATIENCE_MS } else { CARRIER_LIFE_MS };
            rider.wait(runtime, patience).await;
        }
        match rider.progress.replace(Progress::Returned) {
            Progress::Answered(reply) => Ok(reply),
            Progress::Failed(error) if !repeatable || error.is_overload => Err(error),
            Progress::Carried if !repeatable => Err(Error::unavailable("An object did not answer")),
            _ => runtime.call(to, rider.message.read_all(), repeatable).await,
        }
    }

    /// Says how many riders are now waiting.
    fn join(&self, object: ObjectName, rider: &Rc<Rider>) -> usize {
        let mut lines = self.lines.borrow_mut();
        let riders = &mut lines.entry(object).or_default().riders;
        riders.push(Rc::downgrade(rider));
        riders.len()
    }

    /// Takes every rider that is waiting.
    fn begin_call(&self, object: ObjectName) -> Call<'_> {
        self.last_call.update(|number| number + 1);
        let line = Line { latest_call: self.last_call.get(), riders: Vec::new() };
        let waiting = self.lines.borrow_mut().insert(object, line).unwrap_or_default().riders;
        let riders: Vec<_> = waiting.iter().filter_map(Weak::upgrade).collect();
        riders.iter().for_each(|rider| *rider.progress.borrow_mut() = Progress::Carried);
        Call { calls: self, object, number: self.last_call.get(), riders }
    }
}

/// A call that is under way. When it is dropped, the next can begin.
struct Call<'a> {
    calls: &'a SharedCalls,
    object: ObjectName,
    number: u64,
    riders: Vec<Rc<Rider>>,
}

impl Call<'_> {
    /// It is never repeated as a whole, since one of its messages may be why it failed.
    async fn carry(self, runtime: &impl EdgeRuntime) {
        let replies = async {
            let message = shared::message(self.riders.iter().map(|it| it.message.read_all()))?;
            shared::replies(runtime.call(Address::Endpoint(self.object), message, false).await?)
        };
        let mut replies = replies.await.map(Vec::into_iter);
        let riders = self.riders.clone();
        // The next carrier is woken first, so that the object is not idle while these are answered.
        drop(self);
        for rider in riders {
            rider.progress.replace(match replies.as_mut().map(Iterator::next) {
                Ok(Some(Some(reply))) => Progress::Answered(reply),
                Ok(_) => Progress::Returned,
                Err(error) => Progress::Failed(error.clone()),
            });
            rider.wake();
        }
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        let mut lines = self.calls.lines.borrow_mut();
        let Some(line) = lines.get(&self.object).filter(|it| it.latest_call == self.number) else {
            return;
        };
        match line.riders.iter().find_map(Weak::upgrade) {
            Some(next_carrier) => next_carrier.wake(),
            None => drop(lines.remove(&self.object)),
        }
    }
}

impl Rider {
    /// The timer also keeps the platform from taking a request that only waits for a hung one.
    async fn wait(&self, runtime: &impl EdgeRuntime, ms: i64) {
        let (ring, rung) = runtime.bell();
        self.ring.set(Some(ring));
        within(runtime, ms, rung).await;
        self.ring.take();
    }

    fn wake(&self) {
        self.ring.take().into_iter().for_each(|ring| ring());
    }
}

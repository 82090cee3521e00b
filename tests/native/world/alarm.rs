//! An object's one alarm. A handler that fails is retried six times, and then the alarm is dropped.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::executor::Group;
use super::faults::Mishap;
use super::object::Object;

const RETRIES: u32 = 6;
const FIRST_RETRY_MS: i64 = 2_000;
const LATE_MS: i64 = 60_000;

#[derive(Default)]
pub struct Alarm {
    at: Cell<Option<i64>>,
    /// Written in this turn, and not yet durable.
    written: Cell<Option<Option<i64>>>,
    ringer: RefCell<Group>,
    pub refuses_writes: Cell<bool>,
    /// The platform lost or dropped it, and it has not been set since.
    pub is_lost: Cell<bool>,
    /// The latest attempt to set it failed.
    pub is_outdated: Cell<bool>,
    /// How often the handler has been started.
    pub runs: Cell<usize>,
    /// How often it has been set.
    pub sets: Cell<u64>,
}

impl Alarm {
    pub fn at(&self) -> Option<i64> {
        self.written.get().unwrap_or(self.at.get())
    }

    pub fn write(&self, at: i64) {
        self.sets.update(|sets| sets + 1);
        self.written.set(Some(Some(at)));
    }

    pub fn clear_unless_written(&self) {
        self.written.update(|written| written.or(Some(None)));
    }

    pub fn end_turn(&self, object: &Rc<Object>, mishap: Option<Mishap>) {
        self.is_outdated.update(|was| was || mishap == Some(Mishap::AlarmWriteFails));
        let is_durable = mishap != Some(Mishap::CrashBeforeDisk);
        let Some(at) = self.written.take().filter(|_| is_durable) else { return };
        let executor = &object.platform.executor;
        executor.kill(&self.ringer.take());
        self.at.set(at);
        self.is_lost.set(false);
        self.is_outdated.set(false);
        if let Some(at) = at {
            executor.spawn(&self.ringer.borrow(), ring(Rc::clone(object), at));
        }
    }

    pub fn lose(&self, object: &Object) {
        object.platform.executor.kill(&self.ringer.take());
        self.at.set(None);
        self.is_lost.set(true);
    }
}

/// Killed as soon as the alarm is set again, or cleared by a handler that succeeds.
async fn ring(object: Rc<Object>, at: i64) {
    let Object { platform, alarm, .. } = &*object;
    platform.executor.sleep(at - object.now()).await;
    if platform.happens("lost alarm", |faults| faults.lost_alarm) {
        return alarm.lose(&object);
    }
    if platform.happens("late alarm", |faults| faults.late_alarm) {
        platform.executor.sleep(platform.roll(1..=LATE_MS)).await;
    }
    if platform.happens("repeated alarm", |faults| faults.repeated_alarm) {
        let object = Rc::clone(&object);
        platform.spawn(async move {
            object.platform.linger().await;
            object.run_alarm().await;
        });
    }
    for retries in 0..=RETRIES {
        alarm.runs.update(|runs| runs + 1);
        object.run_alarm().await;
        if retries < RETRIES {
            platform.executor.sleep(FIRST_RETRY_MS << retries).await;
        }
    }
    platform.note("dropped alarm");
    alarm.lose(&object);
}

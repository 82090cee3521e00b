//! What the core sees of the platform, wherever it runs. Each use is counted against the limits
//! that only production enforces, and a test that passes one fails.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use hookwait::base::allowance::Allowance;
use hookwait::base::runtime::{Bytes, Host, Runtime};

use super::platform::{Part, Platform};

const FETCHES_AWAITING_HEADERS: usize = 6;
/// The free plan's two allowances.
const OUTSIDE_SUBREQUESTS: usize = 50;
const OBJECT_SUBREQUESTS: usize = 1_000;
const TIMERS: usize = 10_000;

/// For one request to the edge, or one object from its start to its crash.
#[derive(Default)]
pub struct Budget {
    fetches: Rc<Cell<usize>>,
    timers: Rc<Cell<usize>>,
    outside: Cell<usize>,
    objects: Cell<usize>,
}

impl Budget {
    /// An object's subrequests count against the latest request or alarm to reach it.
    pub fn start_invocation(&self) {
        self.outside.set(0);
        self.objects.set(0);
    }

    pub fn is_idle(&self) -> bool {
        self.fetches.get() + self.timers.get() == 0
    }

    pub fn fetch_outside(&self) -> Held {
        count(&self.outside, OUTSIDE_SUBREQUESTS, "outside subrequests in one invocation");
        self.await_headers()
    }

    pub fn fetch_object(&self) -> Held {
        count(&self.objects, OBJECT_SUBREQUESTS, "subrequests to objects in one invocation");
        self.await_headers()
    }

    fn await_headers(&self) -> Held {
        Held::new(&self.fetches, FETCHES_AWAITING_HEADERS, "fetches awaiting headers")
    }
}

fn count(used: &Cell<usize>, limit: usize, what: &str) {
    used.update(|used| used + 1);
    assert!(used.get() <= limit, "production allows only {limit} {what}");
}

pub struct Held(Rc<Cell<usize>>);

impl Held {
    fn new(used: &Rc<Cell<usize>>, limit: usize, what: &str) -> Self {
        count(used, limit, what);
        Self(Rc::clone(used))
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.0.update(|used| used - 1);
    }
}

/// `Role` is what only the edge, an endpoint or a sender has.
pub struct Invocation<Role> {
    pub platform: Rc<Platform>,
    /// Whose clock it reads.
    pub part: Part,
    pub budget: Rc<Budget>,
    pub role: Role,
}

impl<Role> Host for Invocation<Role> {
    fn now(&self) -> i64 {
        self.platform.clock(self.part)
    }

    fn fill_random(&self, bytes: &mut [u8]) {
        self.platform.entropy.borrow_mut().fill(bytes);
    }

    fn slice_ns(&self) -> i64 {
        self.platform.slice_ns.get()
    }

    fn write_log(&self, line: &str) {
        self.platform.trace(format_args!("log {line}"));
        self.platform.logs.borrow_mut().push(line.to_owned());
    }
}

impl<Role: 'static> Runtime for Invocation<Role> {
    async fn sleep(&self, ms: i64) {
        let _timer = Held::new(&self.budget.timers, TIMERS, "timers");
        self.platform.executor.sleep(ms).await;
    }

    fn long_polls(&self) -> Allowance {
        self.platform.long_polls.clone()
    }
}

#[derive(Clone)]
pub struct Buffer(pub Rc<Vec<u8>>);

impl From<Vec<u8>> for Buffer {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Rc::new(bytes))
    }
}

impl Bytes for Buffer {
    fn size(&self) -> usize {
        self.0.len()
    }

    fn read(&self, range: Range<usize>) -> Vec<u8> {
        self.0[range].to_vec()
    }
}

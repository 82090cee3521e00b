//! What an isolate has learned of where things are. An object has the last word on all of it.

use std::cell::{Cell, RefCell};
use std::num::NonZeroUsize;

use lru::LruCache;

use crate::base::error::Partitions;
use crate::base::limits::VERIFIERS;
use crate::event::Path;
use crate::model::ids::ObjectName;
use crate::model::partition::Partitioning;

const CAPACITY: NonZeroUsize = NonZeroUsize::new(VERIFIERS).unwrap();

/// The partitions of the endpoints that had a create most recently, and the deployment's place.
pub struct Whereabouts {
    /// By first object. An endpoint that is not here is taken to be that object alone.
    partitionings: RefCell<LruCache<ObjectName, Partitioning>>,
    /// The deployment has no data in another jurisdiction than this isolate's.
    pub is_in_place: Cell<bool>,
}

impl Default for Whereabouts {
    fn default() -> Self {
        Self { partitionings: LruCache::sparse(CAPACITY).into(), is_in_place: Cell::new(false) }
    }
}

impl Whereabouts {
    /// How the endpoint was partitioned when an object last said so.
    pub fn partitioning(&self, endpoint: ObjectName) -> Option<Partitioning> {
        self.partitionings.borrow_mut().get(&endpoint).cloned()
    }

    /// Keeps what an object has said. With `None`, the next create asks the first partition.
    pub fn learn(&self, endpoint: ObjectName, said: Option<&Partitions>) {
        let partitioning = said.and_then(|Partitions { by, last, .. }| {
            Some(Partitioning { by: Path::parse(by.as_ref()?).ok()?, count: u16::from(*last) + 1 })
        });
        let mut known = self.partitionings.borrow_mut();
        match partitioning {
            Some(partitioning) => known.put(endpoint, partitioning),
            None => known.pop(&endpoint),
        };
    }
}

//! A switch that partitions every `Shop`, so that the behaviour suite runs against both kinds of
//! endpoint. `behaviour/partitions/suite.rs` turns it on.

use std::rc::Rc;

use hookwait::edge::Address;
use hookwait::model::ids::ObjectName;
use serde_json::{Value, json};

use super::{Object, Reply, World};

/// The variable that turns it on.
pub const SWITCH: &str = "HOOKWAIT_PARTITIONED";
/// What a test panics with when it turns out to be about an endpoint that is one object.
pub const DOES_NOT_APPLY: &str = "does not apply to a partitioned endpoint";
const COUNT: u8 = 4;

impl World {
    /// The fields that the switch adds to this endpoint's definition.
    pub fn partition_by_switch(&self, id: &str) -> Value {
        if std::env::var_os(SWITCH).is_none() {
            return json!({});
        }
        self.partitioned.borrow_mut().insert(id.to_owned());
        json!({ "partition": { "by": "event.order", "count": COUNT } })
    }

    /// An endpoint's one object, or all that the switch gave it.
    pub fn objects_of(&self, id: &str) -> Vec<Rc<Object>> {
        if !self.partitioned.borrow().contains(id) {
            return vec![self.object(id)];
        }
        let object = |it| self.platform.object(Address::Endpoint(ObjectName::of(id).partition(it)));
        (0..COUNT).map(object).collect()
    }

    pub(super) fn expect_one_object(&self, id: &str) {
        assert!(!self.partitioned.borrow().contains(id), "{DOES_NOT_APPLY}: it handles its object");
    }

    /// The refusals that `docs/partitions.md` lists.
    pub(super) fn expect_allowed(&self, reply: &Reply) {
        let causes =
            ["is partitioned", "in another partition", "partition: is fixed", "on a partitioned"];
        let is_refused = reply.status == 400 && causes.iter().any(|it| reply.text.contains(it));
        assert!(
            !is_refused || self.partitioned.borrow().is_empty(),
            "{DOES_NOT_APPLY}: {}",
            reply.text
        );
    }
}

//! Making sure that a message has come to the right partition.
//!
//! The edge takes an endpoint to be one object until it is told otherwise, so one that is costs it
//! nothing. It may also remember the partitions of a deleted namesake. In both cases the object does
//! nothing, and says how things are.

use crate::base::error::{Error, Partitions, Result};
use crate::endpoint::store::config::Config;
use crate::model::messages::endpoint::{Command, Message};

/// Fails if this object alone would give a wrong answer, or store a waiter where no event comes.
pub fn check(config: &Config, message: &Message) -> Result<()> {
    let partitioning = config.definition.partition.as_ref();
    let is_astray = match (&message.command, partitioning) {
        (Command::Create { waiter, .. } | Command::CreateExtended { waiter, .. }, Some(it)) => {
            let belongs_in = it.of_waiter(&waiter.expected, waiter.idempotency_key.as_deref())?;
            !message.knows_partitions || belongs_in.is_some_and(|it| it != config.kin.partition)
        }
        _ if message.knows_partitions => false,
        (Command::Stats | Command::Rematch { .. } | Command::CancelTagged { .. }, Some(_)) => true,
        (command, _) => command.goes_through_records() && config.kin.last_ever > 0,
    };
    if !is_astray {
        return Ok(());
    }
    let partitions = Some(Box::new(Partitions {
        by: partitioning.map(|it| it.by.to_string()),
        last: config.last_partition(),
        last_ever: config.kin.last_ever,
    }));
    Err(Error { partitions, ..Error::unavailable("The endpoint's partitions were being changed") })
}

//! What an operator does about runs that missed their events. Every repair ends a waiter as a
//! delivery or a cancel does, and none calls a subscriber.

pub mod cancel;
mod live;
mod offers;
pub mod rematch;
mod rename;
pub mod resolve;

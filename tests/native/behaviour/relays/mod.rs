//! Callbacks that go to a relay's listeners.

mod keys;
mod listeners;
mod support;
mod targets;
mod waiting;

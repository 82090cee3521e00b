//! The presets, a file for each kind of provider. A new kind also gets a line in `lookup`.

pub mod ai;
pub mod banking;
pub mod billing;
pub mod code;
pub mod commerce;
pub mod crm;
pub mod documents;
pub mod email;
pub mod generic;
pub mod identity;
pub mod infrastructure;
pub mod media;
pub mod meetings;
pub mod messaging;
pub mod payments;
pub mod queues;
pub mod screening;

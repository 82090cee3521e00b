//! Every native test, in one binary so that the crate is linked once.

// A panic is how a test fails.
#![allow(
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    clippy::string_slice,
    clippy::unreachable,
    clippy::unwrap_used
)]

mod behaviour;
mod engine_calls;
mod filter;
mod filter_syntax;
mod generated;
mod json;
mod json_paths;
mod layers;
mod messages;
mod number;
mod routes;
mod search;
mod signers;
mod simulator;
mod source;
mod sql;
mod time;
mod world;

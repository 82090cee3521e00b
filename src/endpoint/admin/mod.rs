//! What an operator changes: the endpoint itself, its secrets, and which records stay.

pub mod configure;
pub mod delete;
pub mod erase;
pub mod erase_matching;
pub mod follow;
mod plain_urls;
pub mod secrets;
pub mod tenancy;
pub mod upgrade;

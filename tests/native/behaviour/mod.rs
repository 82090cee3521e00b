//! What the service does, seen through its API, on the production SQL and in virtual time.

mod admission;
mod alarms;
mod batches;
mod changing_sources;
mod duplicates;
mod erasure;
mod forgeries;
mod idempotency;
mod lookback;
mod outages;
mod paging;
mod production_limits;
mod query_cost;
mod quota;
mod races;
mod retention;
mod retries;
mod room;
mod secret_rotation;
mod shape_index;
mod shop;
mod slots;
mod stored_data;
mod timeouts;
mod unreadable_rows;

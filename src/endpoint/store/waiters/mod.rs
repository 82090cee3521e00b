//! The `waiters` table: a row for each wait, live or ended.

mod ended;
mod live;
mod record;
mod rows;

pub use self::ended::*;
pub use self::live::*;
pub use self::record::*;
pub use self::rows::*;

//! The states that waiters, callbacks and deliveries can be in.

use crate::base::sql::text_enum;

text_enum! {
    WaiterStatus {
        Waiting = "waiting",
        Resumed = "resumed",
        TimedOut = "timed_out",
        Cancelled = "cancelled",
    }
}

text_enum! {
    CallbackStatus {
        Pending = "pending",
        Accepted = "accepted",
        Failed = "failed",
    }
}

text_enum! {
    DeliveryStatus {
        /// A subscriber has yet to accept it.
        Pending = "pending",
        /// It resumed waiters, and a callback has yet to be accepted.
        Processing = "processing",
        Succeeded = "succeeded",
        Failed = "failed",
        Filtered = "filtered",
        Unmatched = "unmatched",
    }
}

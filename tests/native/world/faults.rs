//! What can go wrong by chance. By default nothing does, and messages take no time.

/// Each `f64` is a probability.
#[derive(Debug, Clone, Copy, Default)]
pub struct Faults {
    /// The longest that an ordinary message takes.
    pub latency_ms: i64,
    /// For each turn of an object: one [`Mishap`].
    pub mishap: f64,
    /// For each message, and again for its answer.
    pub lost_message: f64,
    pub late_message: f64,
    /// A second copy arrives later, of a message that may be sent twice.
    pub repeated_message: f64,
    pub lost_alarm: f64,
    pub late_alarm: f64,
    pub repeated_alarm: f64,
    /// For each call that a sender makes.
    pub sender_death: f64,
    /// For each request that carries a shared call, before the call and again after it.
    pub carrier_death: f64,
}

/// What spoils one turn of an object. A turn is all that it does between two awaits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mishap {
    /// The turn's writes never reach the disk, so what it sent never leaves.
    CrashBeforeDisk,
    /// The writes are durable, but what it sent is lost.
    CrashAfterDisk,
    /// What it sent has left too.
    CrashAfterOutput,
    /// The turn's statement with this number fails.
    StatementFails(usize),
    /// Of the turn's transactions that change anything, the one with this number fails.
    CommitFails(usize),
    CommitFailsYetPersists(usize),
    AlarmWriteFails,
}

impl Mishap {
    pub fn any(dice: &mut fastrand::Rng) -> Self {
        match dice.u8(..8) {
            0 => Self::CrashBeforeDisk,
            1 => Self::CrashAfterDisk,
            2 => Self::CrashAfterOutput,
            3 => Self::StatementFails(dice.usize(..16)),
            4 => Self::CommitFails(dice.usize(..3) / 2),
            5 | 6 => Self::CommitFailsYetPersists(dice.usize(..3) / 2),
            _ => Self::AlarmWriteFails,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::CrashBeforeDisk => "crash before the disk",
            Self::CrashAfterDisk => "crash after the disk",
            Self::CrashAfterOutput => "crash after the output",
            Self::StatementFails(_) => "statement fails",
            Self::CommitFails(_) => "commit fails",
            Self::CommitFailsYetPersists(_) => "commit fails yet persists",
            Self::AlarmWriteFails => "alarm write fails",
        }
    }
}

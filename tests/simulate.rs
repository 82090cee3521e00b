//! The simulator's long mode: `cargo simulate [SEEDS] [FIRST_SEED]`.
//!
//! Each line of progress names the seeds that have all passed, so a run that is stopped still has
//! its count, and another can go on from there. With `HOOKWAIT_SEED` it traces that seed alone.

// A panic is how a seed fails. The native tests use the parts that this does not.
#![allow(
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    clippy::string_slice,
    clippy::unreachable,
    clippy::unwrap_used,
    dead_code,
    unused_imports
)]

#[path = "native/simulator/mod.rs"]
mod simulator;
#[path = "native/world/mod.rs"]
mod world;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use simulator::explore::{Findings, explore};

const SEEDS: u64 = 100_000;
const REPORT_EVERY: Duration = Duration::from_secs(10);

/// SQLite counts its memory under one lock, for which the threads would queue at every allocation.
#[allow(unsafe_code)]
fn stop_sqlite_counting_memory() {
    // SAFETY: the option takes one int, and no other thread has started.
    unsafe { rusqlite::ffi::sqlite3_config(rusqlite::ffi::SQLITE_CONFIG_MEMSTATUS, 0) };
}

fn main() -> ExitCode {
    stop_sqlite_counting_memory();
    if let Ok(seed) = std::env::var("HOOKWAIT_SEED") {
        simulator::trace(seed.parse().expect("HOOKWAIT_SEED"));
        return ExitCode::SUCCESS;
    }
    let numbers: Result<Vec<u64>, _> = std::env::args().skip(1).map(|it| it.parse()).collect();
    let (count, first) = match numbers.as_deref() {
        Ok([]) => (SEEDS, 0),
        Ok(&[count]) => (count, 0),
        Ok(&[count, first]) => (count, first),
        _ => {
            eprintln!("usage: cargo simulate [SEEDS] [FIRST_SEED]");
            return ExitCode::FAILURE;
        }
    };
    let started = Instant::now();
    let report = |Findings { passed_below, .. }: &Findings| {
        let (passed, seconds) = (passed_below - first, started.elapsed().as_secs());
        println!("{passed} of {count} seeds passed in {seconds} s. The next is {passed_below}");
    };
    let mut reported = started;
    let findings = explore(first..first.saturating_add(count), |findings| {
        if reported.elapsed() >= REPORT_EVERY {
            reported = Instant::now();
            report(findings);
        }
    });
    println!("Seeds with each situation: {:#?}", findings.seeds_with);
    report(&findings);
    let Some(seed) = findings.failed_seeds.first() else { return ExitCode::SUCCESS };
    eprintln!("replay: HOOKWAIT_SEED={seed} cargo simulate");
    ExitCode::FAILURE
}

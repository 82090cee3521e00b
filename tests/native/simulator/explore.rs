//! Runs a range of seeds on every core.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::panic::catch_unwind;
use std::sync::Mutex;

use super::run::Simulation;

#[derive(Default)]
pub struct Findings {
    /// Every seed of the range below this one has passed.
    pub passed_below: u64,
    /// Those that passed while a lower one was still running.
    passed_ahead: BTreeSet<u64>,
    pub failed_seeds: BTreeSet<u64>,
    /// In how many seeds each situation came up.
    pub seeds_with: BTreeMap<&'static str, u64>,
}

impl Findings {
    fn add_pass(&mut self, seed: u64, situations: impl Iterator<Item = &'static str>) {
        situations.for_each(|it| *self.seeds_with.entry(it).or_default() += 1);
        self.passed_ahead.insert(seed);
        while self.passed_ahead.remove(&self.passed_below) {
            self.passed_below += 1;
        }
    }
}

/// Seeds are started in order and none after a failure, so the lowest failing one is always found.
pub fn explore(seeds: Range<u64>, on_pass: impl FnMut(&Findings) + Send) -> Findings {
    let findings = Findings { passed_below: seeds.start, ..Findings::default() };
    let (seeds, shared) = (Mutex::new(seeds), Mutex::new((findings, on_pass)));
    let next_seed = || seeds.lock().unwrap().next();
    let work = || {
        while let Some(seed) = next_seed() {
            let tally = catch_unwind(|| Simulation::new(seed, false).run().platform.tally.take());
            let (findings, on_pass) = &mut *shared.lock().unwrap();
            if let Ok(tally) = tally {
                findings.add_pass(seed, tally.into_keys());
                on_pass(findings);
            } else {
                findings.failed_seeds.insert(seed);
                *seeds.lock().unwrap() = 0..0;
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().unwrap().get() {
            scope.spawn(work);
        }
    });
    shared.into_inner().unwrap().0
}

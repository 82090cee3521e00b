//! The rest of the behaviour suite again, with every `Shop` partitioned.
//!
//! A test stops by itself, and is passed over, if it reaches into its endpoint's one object or asks
//! for something that a partitioned endpoint refuses. Any other failure counts, unless it is listed.

use std::process::Command;

use crate::world::{DOES_NOT_APPLY, SWITCH};

/// Tests whose names hold one of these are not run.
const LEFT_OUT: &[&str] = &[
    "partitions::",
    // These are about the load on one object, or on the registry, and take long.
    "admission::",
    "alerts::sending::",
    "backlog::",
    "groups::large::",
    "many_endpoints::",
    "outages::",
    "production_limits::",
    "query_cost::",
    "quota::",
    "room::",
    "rows_written::",
    "senders::",
    "stored_data::",
];
/// Fewer would mean that tests have begun to stop for no good reason.
const LEAST_PASSED: usize = 150;

#[test]
fn the_suite_holds_for_partitioned_endpoints() {
    let mut suite = Command::new(std::env::current_exe().unwrap());
    suite.env(SWITCH, "1").env_remove("RUST_TEST_NOCAPTURE").args(["behaviour::", "--color=never"]);
    suite.args(LEFT_OUT.iter().flat_map(|name| ["--skip", name]));
    let report = String::from_utf8(suite.output().unwrap().stdout).unwrap();
    let failures = report.split("\n---- ").skip(1).filter(|it| !it.contains(DOES_NOT_APPLY));
    let failures = failures.collect::<Vec<_>>().join("\n");
    assert!(failures.is_empty(), "to repeat one, run it with {SWITCH}=1:\n{failures}");
    let passed = report.lines().filter(|line| line.ends_with("... ok")).count();
    println!("{passed} tests passed");
    assert!(passed >= LEAST_PASSED, "{report}");
}

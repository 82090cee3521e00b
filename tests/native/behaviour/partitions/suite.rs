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
    "more_endpoints_are_nudged_than",
    "all_endpoints_together_keep_within_a_relays",
    "word_of_a_listener_may_overtake",
    "a_delivery_that_races_a_new_tail",
    "each_rule_ends_its_group",
    "one_call_recovers_from_a_four_day",
    // These fill an endpoint to a limit, which here is each partition's.
    "the_waiter_limit_is_told_of_before",
    "a_cached_create_and_one_that_looks_back",
    "past_the_rate_a_verified_event",
    "large_requests_past_what_an_endpoint",
    "a_member_is_kept_until_its_groups",
    "a_key_tells_an_event_that_was_dropped",
    "a_window_that_a_shortage_of_room",
    "keys_of_dropped_deliveries",
    "callbacks_hand_them_over_only_if",
    // These count what one object does, or need an order within one millisecond.
    "callbacks_that_keep_failing_fire",
    "a_bystander_is_answered_between",
    "those_that_find_no_free_slot",
    "waiters_page_within_a_status",
    "after_three_days_they_are_given_up",
    "a_delivery_costs_nothing_more_while",
    "a_burst_is_told_in_a_few_nudges",
    "a_burst_shares_senders_only",
    "a_slow_hand_over_does_not_make",
    "callbacks_held_for_an_outage_go_at_once",
    // These take long, and pass.
    "retries::",
    "step_functions::",
    // These move the `by` path, or reuse a key with another value there.
    "alerts::stuck_waiters::",
    "a_value_in_a_string_in_xml",
    "each_kind_of_miss_is_named",
    "a_key_lasts_exactly_its_ttl",
];
/// Fewer would mean that tests have begun to stop for no good reason.
const LEAST_PASSED: usize = 180;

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

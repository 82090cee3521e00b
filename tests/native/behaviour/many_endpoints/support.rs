//! Deployments that are too large for every endpoint to be asked.

pub use crate::behaviour::shop::*;
pub use crate::world::REGISTRY;

/// A world whose directory already has `count` endpoints, each with one live waiter and a delivery
/// from before the test began. They are only rows: one that is asked turns out to hold nothing.
pub fn crowded(count: usize) -> World {
    let world = World::new(1);
    world.get("/endpoints").ok();
    let figures = json!({
        "totals": { "routed": 1, "unmatched": 0, "filtered": 0, "duplicate": 0, "refused": {} },
        "live_waiters": 1,
    });
    let fill = format!(
        "WITH RECURSIVE all_ (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM all_ LIMIT {count})
         INSERT INTO directory (declared_id, ticket, is_named, reported_at, waiters_until,
            deliveries_until, callbacks_until, oldest_at, created_at, tenant_id, source, is_in_trouble,
            live_waiters, live_groups, pending, failed, cancelled, figures)
         SELECT 'x' || n, 0, n <= 1000, {START_MS} - 1, {START_MS} - n, {START_MS} - n,
            {START_MS} - n, 1, 1, 'x' || n, 'github', 0, 1, 0, 0, 0, 0, '{figures}' FROM all_"
    );
    world.db(REGISTRY).execute(&fill, []).unwrap();
    world
}

/// Endpoints `shop-000` and on, of which every other one is the tenant `even`'s.
pub fn shops(world: &World, count: usize) -> Vec<Shop<'_>> {
    let tenant = |n: usize| json!({ "tenantId": if n.is_multiple_of(2) { "even" } else { "odd" } });
    (0..count).map(|n| Shop::named(world, &format!("shop-{n:03}"), tenant(n))).collect()
}

/// The result of `work`, and how many calls to objects were made during it.
pub fn counting_calls<T>(world: &World, work: impl FnOnce() -> T) -> (T, usize) {
    let calls =
        || world.platform.objects.borrow().values().map(|it| it.requests.get()).sum::<usize>();
    let (before, result) = (calls(), work());
    (result, calls() - before)
}

/// Every page of a list, whose path has a query.
pub fn pages(world: &World, list: &str) -> Vec<Value> {
    let follow = |page: &Value| {
        let next = page["pagination"]["next"].as_str()?;
        Some(world.get(&format!("{list}&page[after]={next}")).ok())
    };
    std::iter::successors(Some(world.get(list).ok()), follow).collect()
}

/// One field of every item of a list.
pub fn all(world: &World, list: &str, field: &str) -> Vec<String> {
    pages(world, list).iter().flat_map(|page| each(&page["data"], field)).collect()
}

/// The text of a scrape. `query` is empty, or starts with `?`.
pub fn scrape(world: &World, query: &str) -> String {
    let reply = world.get(&format!("/metrics{query}"));
    assert_eq!(reply.status, 200, "{}", reply.text);
    reply.text
}

/// The sum of the series that start with `hookwait_` and then `series`.
pub fn sum(metrics: &str, series: &str) -> i64 {
    let lines = metrics.lines().filter(|line| line.starts_with(&format!("hookwait_{series}")));
    lines.map(|line| line.rsplit_once(' ').unwrap().1.parse::<i64>().unwrap()).sum()
}

/// Leaves the registry and these endpoints as 0.1.0 would have: none has ever reported.
pub fn as_left_by_0_1_0(world: &World, shops: &[Shop]) {
    let registry = world.db(REGISTRY);
    let later = "SELECT name FROM sqlite_schema WHERE type = 'table'
        AND name NOT IN ('endpoints', 'counter', 'schema_version')";
    for table in column(&registry, later) {
        registry.execute(&format!("DROP TABLE {table}"), []).unwrap();
    }
    registry.execute("DELETE FROM schema_version WHERE version > 1", []).unwrap();
    for shop in shops {
        let forget = "UPDATE documents SET json = json_remove(json, '$.reporting')";
        world.db(&shop.id).execute(forget, []).unwrap();
        world.lose_alarm(&shop.id);
    }
    world.restart();
}

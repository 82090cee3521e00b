//! Very many records in little time, by copying one with SQL, and paged requests followed to the end.

use super::shop::*;

/// Adds `count` copies of the table's newest row. Each of the `changes` is a column and its new
/// value, in which `n` is the copy's `seq`.
pub fn copy_last(shop: &Shop, table: &str, count: usize, changes: &[(&str, &str)]) {
    let db = shop.world.db(&shop.id);
    let value = |column: String| match changes.iter().find(|(name, _)| *name == column) {
        Some((_, value)) => (*value).to_owned(),
        None if column == "seq" => "n".to_owned(),
        // A delivery names one waiter, so every copy is found by the indexes.
        None if column == "first_resumed" => "NULL".to_owned(),
        None if column == "settled_at" => "coalesce(settled_at, resumed_at)".to_owned(),
        None if column == "delivery" && table == "waiters" => {
            "coalesce(delivery, resumed_by)".to_owned()
        }
        None => column,
    };
    let columns = column(&db, &format!("SELECT name FROM pragma_table_info('{table}')"));
    let values = columns.into_iter().map(value).collect::<Vec<_>>().join(", ");
    let last = last_seq(shop, table);
    db.execute_batch(&format!(
        "WITH RECURSIVE copies (n) AS (
            SELECT {last} + 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {last} + {count})
         INSERT INTO {table} SELECT {values} FROM copies, {table} WHERE seq = {last}"
    ))
    .unwrap();
    if table == "waiters" {
        // A load takes every new row for a live waiter.
        db.execute_batch(&format!(
            "UPDATE documents SET json = json_set(json, '$.waiting', json ->> 'waiting' - (
                SELECT count(*) FROM waiters WHERE seq > {last} AND status != 'waiting'))
             WHERE name = 'counters'"
        ))
        .unwrap();
    }
    shop.world.crash(&shop.id);
}

fn last_seq(shop: &Shop, table: &str) -> i64 {
    let last = format!("SELECT max(seq) FROM {table}");
    shop.world.db(&shop.id).query_row(&last, [], |row| row.get(0)).unwrap()
}

/// Pays for `count` orders, whose callbacks are refused for a day. All but the first are copies.
pub fn owe(shop: &Shop, count: usize) {
    shop.world.on_callback(|_| Reaction::RetryAfter(503, "86400".into()));
    shop.pay("owed");
    shop.world.advance(MINUTE_MS);
    copy_last(shop, "callbacks", count - 1, &[]);
    shop.world.take_received();
}

/// Every answer, from following the cursor `link` (`next` or `previous`) until there is none.
pub fn follow(
    world: &World,
    method: &str,
    path: &str,
    link: &str,
    from: Option<&str>,
) -> Vec<Value> {
    let parameter = if link == "next" { "after" } else { "before" };
    let (mut cursor, mut answers) = (from.map(str::to_owned), Vec::new());
    loop {
        let query = cursor.map_or(String::new(), |it| format!("&page[{parameter}]={it}"));
        let answer = world.api(method, &format!("{path}{query}"), Value::Null).ok();
        cursor = answer["pagination"][link].as_str().map(str::to_owned);
        answers.push(answer);
        if cursor.is_none() {
            return answers;
        }
    }
}

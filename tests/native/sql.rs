//! Typed reads over SQLite.

use hookwait::base::sql::Db;

use crate::world::World;

#[test]
fn a_row_that_cannot_be_read_spoils_only_itself_when_read_with_each() {
    const ROWS: &str =
        "SELECT 1 AS seq, 'one' AS text UNION ALL SELECT 2, 2 UNION ALL SELECT 3, 'three'";
    let world = World::new(1);
    let db = Db::new(world.object("notes").disk.sql());

    assert!(db.transaction(|| db.all::<(i64, String)>(ROWS, &[]), |_| true).is_err());
    let rows =
        db.transaction(|| db.each::<(i64, String)>(ROWS, &[]), |_| true).unwrap().into_iter();
    let texts: Vec<_> = rows.map(|(seq, row)| (seq, row.ok().map(|(_, text)| text))).collect();
    assert_eq!(texts, [(1, Some("one".into())), (2, None), (3, Some("three".into()))]);
}

//! An object's storage: SQLite under the platform's limits, durable at the end of each turn.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use hookwait::base::error::Result;
use hookwait::base::sql::{self, Param, Sql, Value};
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, StatementStatus, params_from_iter};

use super::faults::Mishap;

const LIMITS: [(Limit, i32); 4] = [
    (Limit::SQLITE_LIMIT_VARIABLE_NUMBER, 100),
    (Limit::SQLITE_LIMIT_SQL_LENGTH, 100_000),
    (Limit::SQLITE_LIMIT_COMPOUND_SELECT, 5),
    (Limit::SQLITE_LIMIT_LENGTH, 2_000_000),
];
const FORBIDDEN: [&str; 5] = ["BEGIN", "COMMIT", "ROLLBACK", "SAVEPOINT", "PRAGMA"];

type StatementTest = Box<dyn Fn(&str) -> bool>;

pub struct Disk {
    pub connection: Rc<Connection>,
    /// Past this, a statement that takes more room fails. Deleting still works.
    pub cap_bytes: Cell<Option<i64>>,
    /// The cap has refused a statement in this turn.
    pub was_full: Cell<bool>,
    /// The tables that this turn has tried to delete from.
    pub deleted_from: RefCell<BTreeSet<&'static str>>,
    /// Sees every statement before it runs, and makes it fail by returning true.
    pub failing: RefCell<Option<StatementTest>>,
    /// The statements that SQLite has had to compile a second time.
    pub recompiled: RefCell<BTreeSet<String>>,
    /// Still to happen in this turn.
    pub mishap: Cell<Option<Mishap>>,
}

impl Disk {
    pub fn new() -> Rc<Self> {
        let connection = Connection::open_in_memory().unwrap();
        connection.set_prepared_statement_cache_capacity(256);
        for (limit, value) in LIMITS {
            connection.set_limit(limit, value).unwrap();
        }
        Rc::new(Self {
            connection: Rc::new(connection),
            cap_bytes: Cell::default(),
            was_full: Cell::default(),
            deleted_from: RefCell::default(),
            failing: RefCell::default(),
            recompiled: RefCell::default(),
            mishap: Cell::default(),
        })
    }

    pub fn sql(self: &Rc<Self>) -> Box<dyn Sql> {
        Box::new(DiskSql(Rc::clone(self)))
    }

    pub fn end_turn(&self, is_durable: bool) {
        if !self.connection.is_autocommit() {
            self.execute(if is_durable { "COMMIT" } else { "ROLLBACK" });
        }
    }

    pub fn used_bytes(&self) -> i64 {
        let pragma = |statement| {
            let mut statement = self.connection.prepare_cached(statement).unwrap();
            statement.query_row([], |row| row.get::<_, i64>(0)).unwrap()
        };
        (pragma("PRAGMA page_count") - pragma("PRAGMA freelist_count")) * pragma("PRAGMA page_size")
    }

    fn execute(&self, statement: &str) {
        self.connection.prepare_cached(statement).unwrap().execute([]).unwrap();
    }

    /// Undoes what `work` wrote unless it returns true.
    pub fn savepoint(&self, work: impl FnOnce() -> bool) {
        if self.connection.is_autocommit() {
            self.execute("BEGIN");
        }
        self.execute("SAVEPOINT work");
        if !work() {
            self.execute("ROLLBACK TO work");
        }
        self.execute("RELEASE work");
    }

    /// No statement of the core's may be refused, so SQLite's own errors fail the test.
    fn run(&self, statement: &str, params: &[Param]) -> Vec<Vec<Value>> {
        let prepared = self.connection.prepare_cached(&sql::compiled_once(statement));
        let rows = prepared.and_then(|mut prepared| {
            if prepared.reset_status(StatementStatus::RePrepare) > 0 {
                self.recompiled.borrow_mut().insert(statement.to_owned());
            }
            let columns = prepared.column_count();
            // Production reads a row as an object, where a repeated name would lose a column.
            if columns > 1 && prepared.get_status(StatementStatus::Run) == 0 {
                let names: BTreeSet<_> = prepared.column_names().collect();
                let is_numbered = names.iter().any(|name| name.parse::<u32>().is_ok());
                assert!(names.len() == columns && !is_numbered, "{statement}");
            }
            let read = |row: &rusqlite::Row| {
                (0..columns).map(|column| row.get_ref(column).map(from_sqlite)).collect()
            };
            prepared.query_map(params_from_iter(params.iter().map(to_sqlite)), read)?.collect()
        });
        rows.unwrap_or_else(|error| panic!("SQLite refused `{statement}`: {error}"))
    }

    fn write(&self, statement: &str, params: &[Param]) -> Result<Vec<Vec<Value>>> {
        let Some(cap) = self.cap_bytes.get() else { return Ok(self.run(statement, params)) };
        let room = cap.max(self.used_bytes());
        let (mut fits, mut rows) = (true, Vec::new());
        self.savepoint(|| {
            rows = self.run(statement, params);
            fits = statement.starts_with("DELETE") || self.used_bytes() <= room;
            fits
        });
        self.was_full.update(|was| was || !fits);
        if fits { Ok(rows) } else { Err(sql::failure("database or disk is full: SQLITE_FULL")) }
    }

    /// Counts down to the mishap, if it is of this kind.
    fn strikes(&self, kind: fn(usize) -> Mishap) -> bool {
        use Mishap::{CommitFails, CommitFailsYetPersists, StatementFails};
        let planned = self.mishap.get();
        let Some(StatementFails(left) | CommitFails(left) | CommitFailsYetPersists(left)) = planned
        else {
            return false;
        };
        if planned != Some(kind(left)) {
            return false;
        }
        self.mishap.set(left.checked_sub(1).map(kind));
        left == 0
    }
}

struct DiskSql(Rc<Disk>);

impl Sql for DiskSql {
    fn query(&self, statement: &'static str, params: &[Param]) -> Result<Vec<Vec<Value>>> {
        let disk = &self.0;
        assert!(!FORBIDDEN.iter().any(|word| statement.starts_with(word)), "{statement}");
        assert!(!disk.connection.is_autocommit(), "outside a transaction: {statement}");
        let is_scripted = disk.failing.borrow().as_ref().is_some_and(|fails| fails(statement));
        if is_scripted || disk.strikes(Mishap::StatementFails) {
            return Err(sql::failure("disk I/O error"));
        }
        if statement.starts_with("SELECT") {
            return Ok(disk.run(statement, params));
        }
        let table = statement.strip_prefix("DELETE FROM ").and_then(|it| it.split(' ').next());
        disk.deleted_from.borrow_mut().extend(table);
        let rows = disk.write(statement, params)?;
        assert!(rows.is_empty() || sql::returns_rows(statement), "production reads no rows of it");
        Ok(rows)
    }

    fn transaction(&self, work: &mut dyn FnMut() -> bool) -> Result<()> {
        let disk = &self.0;
        let changes = disk.connection.total_changes();
        let mut fails = false;
        disk.savepoint(|| {
            let commits = work();
            let writes = commits && disk.connection.total_changes() > changes;
            let is_undone = writes && disk.strikes(Mishap::CommitFails);
            fails = is_undone || (writes && disk.strikes(Mishap::CommitFailsYetPersists));
            commits && !is_undone
        });
        if fails { Err(sql::failure("disk I/O error")) } else { Ok(()) }
    }

    fn delete_all(&self) -> Result<()> {
        self.0.deleted_from.borrow_mut().extend(["waiters", "deliveries"]);
        let tables = self.0.run("SELECT name FROM sqlite_schema WHERE type = 'table'", &[]);
        self.0.savepoint(|| {
            for table in tables.concat() {
                let Value::Text(name) = table else { unreachable!() };
                self.0.connection.execute_batch(&format!("DROP TABLE {name}")).unwrap();
            }
            true
        });
        Ok(())
    }

    fn used_bytes(&self) -> i64 {
        self.0.used_bytes()
    }
}

/// Integers cross JavaScript as doubles, in both directions.
fn to_sqlite<'a>(param: &Param<'a>) -> ValueRef<'a> {
    match *param {
        Param::Null => ValueRef::Null,
        Param::Int(int) => {
            assert!(int.unsigned_abs() <= 1 << 53, "{int} is not exact as a double");
            ValueRef::Real(int as f64)
        }
        Param::Text(text) => ValueRef::Text(text.as_bytes()),
        Param::Blob(blob) => ValueRef::Blob(blob),
    }
}

fn from_sqlite(value: ValueRef) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(int) => Value::Int(int as f64 as i64),
        ValueRef::Real(real) => Value::Int(real as i64),
        ValueRef::Text(text) => Value::Text(String::from_utf8_lossy(text).into_owned()),
        ValueRef::Blob(blob) => Value::Blob(blob.to_vec()),
    }
}

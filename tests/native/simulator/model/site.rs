//! One declared id and its object, through all the endpoints that have had it. This is the only
//! place where the model looks at storage, and only to see what has happened.

use std::cell::Cell;
use std::rc::Rc;

use rusqlite::types::FromSql;
use serde_json::Value;

use super::endpoints::Endpoint;
use crate::world::Object;

pub struct Site {
    pub name: &'static str,
    pub object: Rc<Object>,
    pub endpoint: Option<Endpoint>,
    /// Of every endpoint so far, oldest first, as for the next.
    pub urls: Vec<String>,
    pub secrets: Vec<String>,
    /// The labels of the requests that have deleted one.
    pub deleted_by: Vec<usize>,
    /// The last deletion said that it had work left.
    pub is_being_deleted: bool,
    /// The time of a record that was stored just before the object's clock stepped back.
    pub clock_floor: i64,
    /// When a request may have used some of the rate.
    pub rate_uses: Vec<i64>,
    /// When keys of records that are gone were last rightly dropped for room.
    pub keys_shed_at: Option<i64>,
    /// From this time, by its own clock, nothing goes wrong.
    pub calm_since: Option<i64>,
    bytes_before_turn: i64,
    pub most_bytes: i64,
    /// The stored groups, after how many rows had been changed when they were read.
    groups: Cell<Option<(u64, Rc<[Value]>)>>,
    /// How many rows had been changed when storage was last checked.
    checked_at: u64,
}

impl Site {
    pub fn new(name: &'static str, object: Rc<Object>) -> Self {
        Self {
            name,
            object,
            endpoint: None,
            urls: Vec::new(),
            secrets: Vec::new(),
            deleted_by: Vec::new(),
            is_being_deleted: false,
            clock_floor: 0,
            rate_uses: Vec::new(),
            keys_shed_at: None,
            calm_since: None,
            bytes_before_turn: 0,
            most_bytes: 0,
            groups: Cell::default(),
            checked_at: 0,
        }
    }

    /// An endpoint's time stands still while its object's clock is behind its newest record.
    pub fn now(&self) -> i64 {
        self.object.now().max(self.clock_floor)
    }

    /// Called as each turn ends.
    pub fn note_size(&mut self) {
        self.bytes_before_turn = self.object.disk.used_bytes();
        self.most_bytes = self.most_bytes.max(self.bytes_before_turn);
    }

    /// What a wait does not write must follow from what it does, since a crash may come next.
    pub fn check_storage(&mut self) {
        let changes = self.object.disk.connection.total_changes();
        if std::mem::replace(&mut self.checked_at, changes) == changes {
            return;
        }
        let faults = "SELECT 'the counters and their tail miscount the live waiters' FROM documents
            WHERE name = 'counters' AND json ->> 'waiting'
                + max(0, coalesce((SELECT max(seq) FROM waiters), 0) - (json ->> 'lastWaiter'))
                - (SELECT count(first_resumed) FROM deliveries WHERE seq > json ->> 'savedAfterDelivery')
                != (SELECT count(*) FROM waiters
                    WHERE status = 'waiting' AND seq NOT IN (SELECT seq FROM groups))
            UNION ALL
            SELECT 'neither an index nor a delivery leads to waiter ' || seq FROM waiters
            WHERE status != 'waiting' AND settled_at IS NULL AND NOT EXISTS (SELECT 1 FROM deliveries
                WHERE seq = resumed_by AND first_resumed = waiters.seq AND created_at = resumed_at)";
        let faults = self.column::<String>(faults, []);
        assert!(faults.is_empty(), "{}: {faults:?}", self.name);
    }

    /// The larger of its sizes before and after this turn.
    pub fn bytes_in_turn(&self) -> i64 {
        self.bytes_before_turn.max(self.object.disk.used_bytes())
    }

    /// No statement or commit of this turn has failed.
    pub fn is_turn_sound(&self) -> bool {
        !self.object.is_turn_spoiled.get()
    }

    pub fn rows(&self, table: &str) -> Vec<i64> {
        self.column(&format!("SELECT seq FROM {table} ORDER BY seq"), [])
    }

    pub fn newest_row(&self, table: &str) -> i64 {
        self.column(&format!("SELECT max(seq) FROM {table}"), [])[0]
    }

    /// The ids of the deliveries that a waiter has taken, which a create does not answer with.
    pub fn taken_by(&self, row: i64) -> Vec<String> {
        let taken = "SELECT delivery_id, n FROM stream_events WHERE waiter = ?1 UNION ALL
            SELECT delivery_id, 1 FROM waiters WHERE seq = ?1 AND stream IS NULL AND delivery_id IS NOT NULL
            ORDER BY n";
        self.column(taken, [row])
    }

    /// A waiter that has ended stays `waiting` until an alarm or a slice reaches it.
    pub fn is_stored_as(&self, status: &str, row: i64) -> bool {
        self.column::<String>("SELECT status FROM waiters WHERE seq = ?", [row]) == [status]
    }

    /// Each stored group's `seq`, `id`, `context`, `status` and `settledAt`.
    pub fn groups(&self) -> Rc<[Value]> {
        // Most turns write nothing.
        let changes = self.object.disk.connection.total_changes();
        let known = self.groups.take().filter(|(as_of, _)| *as_of == changes);
        let groups = known.map_or_else(|| self.read_groups(), |(_, groups)| groups);
        self.groups.set(Some((changes, Rc::clone(&groups))));
        groups
    }

    fn read_groups(&self) -> Rc<[Value]> {
        let query = "SELECT json_object('seq', seq, 'id', json ->> 'id', 'status', status,
            'context', details ->> 'context', 'settledAt', settled_at)
            FROM groups JOIN waiters USING (seq)";
        let rows = self.column::<String>(query, []);
        rows.iter().map(|row| serde_json::from_str(row).unwrap()).collect()
    }

    pub fn has_ended_at(&self, row: i64, time: i64) -> bool {
        self.column::<bool>(
            "SELECT coalesce(settled_at, resumed_at) IS ? FROM waiters WHERE seq = ?",
            [time, row],
        ) == [true]
    }

    pub fn resumed_at(&self, row: i64) -> Option<i64> {
        self.column("SELECT coalesce(settled_at, resumed_at) FROM waiters WHERE seq = ? AND status = 'resumed'", [row])
            .pop()
    }

    pub fn has_heard_of_resume(&self, group: i64, position: usize) -> bool {
        let query =
            "SELECT status IS 'resumed' FROM group_members WHERE of_group = ? AND position = ?";
        self.column::<bool>(query, [group, position as i64]) == [true]
    }

    /// A database that has been freed has no tables, and so no rows.
    fn column<T: FromSql>(&self, query: &str, params: impl rusqlite::Params) -> Vec<T> {
        match self.object.disk.connection.prepare_cached(query).and_then(|mut query| {
            query.query_map(params, |row| row.get(0))?.collect::<Result<_, _>>()
        }) {
            Err(error) if error.to_string().starts_with("no such table") => Vec::new(),
            rows => rows.unwrap(),
        }
    }
}

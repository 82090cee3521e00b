//! The shape index. A waiter's sorted paths are its shape, and its probe is a hash of the shape and
//! the values that it expects. A delivery computes one probe for each shape and looks them up, so
//! its cost does not follow the number of waiters.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::rc::Rc;

use data_encoding::BASE64_NOPAD;

use super::Tx;
use crate::base::digest::sha256;
use crate::base::error::{Limit, Result};
use crate::base::sql::{FromRow, Row, params};
use crate::event::{EventView, Path};

/// 144 bits: no sender can find two events with one probe.
const PROBE_BYTES: usize = 18;

#[derive(Clone)]
pub struct Shape {
    id: i64,
    paths: Vec<Path>,
    /// Hashed in, since an id passes to another shape while overdue waiters may still carry it.
    json: String,
}

impl FromRow for Shape {
    fn from_row(row: &mut Row) -> Result<Self> {
        let (id, json) = (row.take()?, row.take::<String>()?);
        Ok(Self { id, paths: serde_json::from_str(&json)?, json })
    }
}

impl Shape {
    /// Starts with the id, so that a shape's waiters are one range of the index.
    fn probe(&self, values: &[impl AsRef<str>]) -> String {
        let mut text = self.json.clone();
        for value in values.iter().map(AsRef::as_ref) {
            text.extend([&value.len().to_string(), ":", value]);
        }
        let hash = sha256(&[text.as_bytes()]);
        format!("{}:{}", self.id, BASE64_NOPAD.encode(hash.split_at(PROBE_BYTES).0))
    }

    fn probe_of(&self, facts: &EventView) -> Option<String> {
        let could_match = |text: &Cow<str>| text.len() <= crate::base::limits::MATCH_VALUE_BYTES;
        let values = self.paths.iter().map(|path| facts.text(path).filter(could_match));
        Some(self.probe(&values.collect::<Option<Vec<_>>>()?))
    }
}

impl Tx<'_> {
    /// Takes a shape's slot if no live waiter has these paths yet.
    pub(super) fn probe_for(&mut self, expected: &BTreeMap<Path, String>) -> Result<String> {
        let values: Vec<_> = expected.values().collect();
        if let Some(shape) = self.state.shapes.iter().find(|it| it.paths.iter().eq(expected.keys()))
        {
            return Ok(shape.probe(&values));
        }
        self.prune_shapes()?;
        let limit = *self.settings.shapes.get()?;
        if i64::try_from(self.state.shapes.len()).is_ok_and(|count| count >= limit) {
            return Err(Limit::Shapes.error(format!(
                "This endpoint's live waiters already use {limit} distinct sets of match paths. \
                 Reuse one, or raise WEBHOOK_WAITER_MAX_SHAPES."
            )));
        }
        let paths: Vec<_> = expected.keys().cloned().collect();
        let id = self.state.shapes.iter().map(|it| it.id).max().unwrap_or(0) + 1;
        let shape = Shape { id, json: serde_json::to_string(&paths)?, paths };
        self.db.write("INSERT INTO shapes VALUES (?, ?)", params![id, shape.json])?;
        let probe = shape.probe(&values);
        Rc::make_mut(&mut self.state.shapes).push(shape);
        Ok(probe)
    }

    /// Done when a slot is wanted, and by sweeps, rather than as each last waiter leaves: a shape
    /// that one run after another uses would otherwise be written and deleted each time.
    pub(super) fn prune_shapes(&mut self) -> Result<()> {
        let unused: Vec<(i64,)> = self.db.all(
            "SELECT id FROM shapes WHERE NOT EXISTS (
                SELECT 1 FROM waiters INDEXED BY waiters_by_probe
                WHERE status = 'waiting' AND probe > shapes.id || ':' AND probe < shapes.id || ';'
                    AND expires_at > ?)",
            params![self.now],
        )?;
        for (id,) in unused {
            self.db.write("DELETE FROM shapes WHERE id = ?", params![id])?;
            Rc::make_mut(&mut self.state.shapes).retain(|shape| shape.id != id);
        }
        Ok(())
    }

    /// The probes worth following for this delivery.
    pub(super) fn probes(&self, facts: &EventView) -> Result<Vec<String>> {
        let probes: Vec<_> = self.state.shapes.iter().filter_map(|it| it.probe_of(facts)).collect();
        if probes.len() <= 1 {
            return Ok(probes);
        }
        let hits = self.db.all(
            "SELECT value FROM json_each(?) WHERE EXISTS (
                SELECT 1 FROM waiters INDEXED BY waiters_by_probe
                WHERE status = 'waiting' AND probe = value)",
            params![serde_json::to_string(&probes)?],
        )?;
        Ok(hits.into_iter().map(|(probe,)| probe).collect())
    }
}

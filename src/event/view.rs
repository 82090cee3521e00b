//! What `match` and filters see of one delivery.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::index::{Index, SMALL_BYTES};
use super::json::Json;
use super::path::{Namespace, Path, WebhookField};
use super::value::Value;
use crate::base::http::Headers;

/// Values remembered for `any` and `all` over one delivery: a few megabytes. Past it, arrays are
/// read again for each clause.
const COLUMN_ROOM: usize = 200_000;
/// About how many comparisons take as long as following a path.
const PATH_STEPS: usize = 8;
/// About how much text is scanned in the time of a comparison.
const BYTES_IN_A_STEP: usize = 16;

/// The values of the `webhook.` paths.
#[derive(Debug, Clone, Copy)]
pub struct Webhook<'a> {
    /// The id that the user declared for the endpoint.
    pub id: &'a str,
    /// The name of the endpoint's preset, or `custom`.
    pub source: &'a str,
    /// The id that hookwait gave this delivery.
    pub delivery_id: &'a str,
    /// The endpoint's tenant, if it was given one.
    pub tenant_id: Option<&'a str>,
    /// The user's own reference for the endpoint, if it was given one.
    pub external_ref: Option<&'a str>,
}

/// One delivery, read lazily. A large value is scanned once however many paths pass through it, and
/// what is remembered grows with the event, not with the number of paths.
pub struct EventView<'a> {
    event: Json<'a>,
    headers: &'a Headers,
    webhook: Webhook<'a>,
    indexes: RefCell<BTreeMap<ValueId, Index<'a>>>,
    decoded: RefCell<BTreeMap<ValueId, Rc<Value<'a>>>>,
    columns: RefCell<BTreeMap<(ValueId, String), Rc<Column<'a>>>>,
    column_room: Cell<usize>,
    steps: Cell<usize>,
}

/// The distinct JSON texts at one path in an array's elements. `None` stands for missing.
type Column<'a> = BTreeSet<Option<&'a str>>;

/// Names a value by where it starts in memory. No two values of one event start at the same place.
type ValueId = usize;

fn value_id(json: Json) -> ValueId {
    json.text().as_ptr().addr()
}

impl<'a> EventView<'a> {
    /// A view of one delivery. Nothing is read until a path asks.
    pub fn new(event: Json<'a>, headers: &'a Headers, webhook: Webhook<'a>) -> Self {
        Self {
            event,
            headers,
            webhook,
            indexes: RefCell::default(),
            decoded: RefCell::default(),
            columns: RefCell::default(),
            column_room: Cell::new(COLUMN_ROOM),
            steps: Cell::new(0),
        }
    }

    /// The text that `match` compares, or `None` if the value can match nothing.
    pub fn text(&self, path: &Path) -> Option<Cow<'a, str>> {
        Rc::unwrap_or_clone(self.value(path)).into_text()
    }

    /// The value for people to read, or `None` if it is missing.
    pub fn describe(&self, path: &Path) -> Option<String> {
        self.value(path).describe()
    }

    /// What to look up among filters' [required values](super::filter::Filter::required_values).
    /// `None` if the value can equal none.
    pub fn equality_key(&self, path: &Path) -> Option<Cow<'a, str>> {
        let key = Rc::unwrap_or_clone(self.value(path)).into_equality_key()?;
        self.count_scan(key.len());
        Some(key)
    }

    /// The work that has been done on this delivery since the last call, counted in comparisons.
    pub fn take_steps(&self) -> usize {
        self.steps.take()
    }

    pub(super) fn count_steps(&self, steps: usize) {
        self.steps.update(|so_far| so_far.saturating_add(steps));
    }

    pub(super) fn count_scan(&self, bytes: usize) {
        self.count_steps(bytes / BYTES_IN_A_STEP);
    }

    pub(super) fn event(&self) -> Json<'a> {
        self.event
    }

    pub(super) fn headers(&self) -> &'a Headers {
        self.headers
    }

    pub(super) fn value(&self, path: &Path) -> Rc<Value<'a>> {
        self.count_steps(PATH_STEPS);
        let text = match &path.0 {
            Namespace::WholeEvent => return self.decode(Some(self.event)),
            Namespace::Event(keys) => return self.decode(self.find(keys)),
            Namespace::Header(name) => self.headers.get(name).map(String::as_str),
            Namespace::Webhook(WebhookField::Id) => Some(self.webhook.id),
            Namespace::Webhook(WebhookField::Source) => Some(self.webhook.source),
            Namespace::Webhook(WebhookField::DeliveryId) => Some(self.webhook.delivery_id),
            Namespace::Webhook(WebhookField::TenantId) => self.webhook.tenant_id,
            Namespace::Webhook(WebhookField::ExternalRef) => self.webhook.external_ref,
        };
        Rc::new(text.map_or(Value::Missing, |text| Value::String(Cow::Borrowed(text))))
    }

    /// Whether `wanted` holds for the value at `keys` in some element of an array. With no path,
    /// the event itself is the array.
    pub(super) fn any_element(
        &self,
        array: Option<&Path>,
        keys: &str,
        wanted: &dyn Fn(&Value) -> bool,
    ) -> bool {
        self.count_steps(PATH_STEPS);
        let array = array.map_or(Some(self.event), |path| self.find(path.event_keys()?));
        let Some(array) = array else { return false };
        let is_wanted = |text: Option<&'a str>| match text.map(Json::trusted) {
            // Spares the allocation, which would be most of this loop's time.
            Some(json) if json.text().len() <= SMALL_BYTES => wanted(&json.into()),
            json => wanted(&self.decode(json)),
        };
        match self.column(array, keys) {
            Some(column) => column.iter().copied().any(is_wanted),
            None => self.texts_in_elements(array, keys).any(is_wanted),
        }
    }

    /// `None` if the array is too small to be worth remembering, or there is no room left.
    fn column(&self, array: Json<'a>, keys: &str) -> Option<Rc<Column<'a>>> {
        if array.text().len() <= SMALL_BYTES {
            return None;
        }
        let name = (value_id(array), keys.to_owned());
        if let Some(column) = self.columns.borrow().get(&name) {
            return Some(Rc::clone(column));
        }
        // Taken, so that after one column has not fitted no other is attempted.
        let room = self.column_room.take().checked_sub(keys.len())?;
        let mut column = Column::new();
        for text in self.texts_in_elements(array, keys) {
            if column.insert(text) && column.len() > room {
                return None;
            }
        }
        self.column_room.set(room - column.len());
        Some(Rc::clone(self.columns.borrow_mut().entry(name).or_insert(Rc::new(column))))
    }

    fn find(&self, keys: &str) -> Option<Json<'a>> {
        keys.split('.').try_fold(self.event, |parent, key| {
            if parent.text().len() <= SMALL_BYTES {
                return parent.get(key);
            }
            let mut indexes = self.indexes.borrow_mut();
            indexes.entry(value_id(parent)).or_insert_with(|| Index::new(parent)).get(key)
        })
    }

    fn decode(&self, json: Option<Json<'a>>) -> Rc<Value<'a>> {
        match json {
            Some(json) if json.text().len() > SMALL_BYTES => {
                let mut decoded = self.decoded.borrow_mut();
                Rc::clone(decoded.entry(value_id(json)).or_insert_with(|| Rc::new(json.into())))
            }
            _ => Rc::new(json.map_or(Value::Missing, Value::from)),
        }
    }

    fn texts_in_elements(
        &self,
        array: Json<'a>,
        keys: &str,
    ) -> impl Iterator<Item = Option<&'a str>> {
        self.count_scan(array.text().len());
        array.elements().into_iter().flatten().map(move |element| element.at(keys).map(Json::text))
    }
}

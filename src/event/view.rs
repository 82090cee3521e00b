//! What `match` and filters see of one delivery.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::finder::Finder;
use super::index::SMALL_BYTES;
use super::json::Json;
use super::node::{Node, NodeId};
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
    query: Option<Json<'a>>,
    webhook: Webhook<'a>,
    finder: Finder,
    /// The keys that led to the last path's value in the event, and the container that they name.
    last_parent: RefCell<(String, Option<Node<'a>>)>,
    decoded: RefCell<BTreeMap<NodeId, Rc<Value<'a>>>>,
    columns: RefCell<BTreeMap<(NodeId, String), Rc<Column<'a>>>>,
    column_room: Cell<usize>,
}

/// What is at one path in an array's elements, without repeats. `None` stands for missing.
type Column<'a> = BTreeSet<Option<Node<'a>>>;

/// A test of a value, and of its place if it has one.
pub(super) type Wanted<'w, 'a> = &'w dyn Fn(&Value, Option<&Node<'a>>) -> bool;

impl<'a> EventView<'a> {
    /// A view of one delivery. Nothing is read until a path asks.
    pub fn new(event: Json<'a>, headers: &'a Headers, webhook: Webhook<'a>) -> Self {
        Self {
            event,
            headers,
            query: None,
            webhook,
            finder: Finder::default(),
            last_parent: RefCell::new((String::new(), Some(Node::Sent(event)))),
            decoded: RefCell::default(),
            columns: RefCell::default(),
            column_room: Cell::new(COLUMN_ROOM),
        }
    }

    /// Adds the fields of the URL's query, as an object.
    #[must_use]
    pub fn with_query(self, query: Option<Json<'a>>) -> Self {
        Self { query, ..self }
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

    /// The body, if it is text that no path can go into, as JSON or XML with a fault is.
    pub fn plain_text(&self) -> Option<Cow<'a, str>> {
        let is_plain = self.finder.inside(&Node::Sent(self.event)).is_none();
        is_plain.then(|| self.event.as_str()).flatten()
    }

    /// The work that has been done on this delivery since the last call, counted in comparisons.
    pub fn take_steps(&self) -> usize {
        self.finder.steps.take()
    }

    /// The same, of parsing the strings that paths went into. Each view does that again, so a
    /// slice that paid for it as it went might never get past its first waiter.
    pub fn take_parsing_steps(&self) -> usize {
        self.finder.parsing_steps.take()
    }

    pub(super) fn count_steps(&self, steps: usize) {
        self.finder.steps.update(|so_far| so_far.saturating_add(steps));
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

    pub(super) fn query(&self) -> Option<Json<'a>> {
        self.query
    }

    pub(super) fn value(&self, path: &Path) -> Rc<Value<'a>> {
        self.read(path).0
    }

    /// The value at a path, and its place if that is in the event or the query.
    pub(super) fn read(&self, path: &Path) -> (Rc<Value<'a>>, Option<Node<'a>>) {
        self.count_steps(PATH_STEPS);
        let text = match &path.0 {
            Namespace::WholeEvent | Namespace::Event(_) | Namespace::Query(_) => {
                let node = self.node(path);
                return (self.decode(node.as_ref()), node);
            }
            Namespace::Header(name) => self.headers.get(name).map(String::as_str),
            Namespace::Webhook(WebhookField::Id) => Some(self.webhook.id),
            Namespace::Webhook(WebhookField::Source) => Some(self.webhook.source),
            Namespace::Webhook(WebhookField::DeliveryId) => Some(self.webhook.delivery_id),
            Namespace::Webhook(WebhookField::TenantId) => self.webhook.tenant_id,
            Namespace::Webhook(WebhookField::ExternalRef) => self.webhook.external_ref,
        };
        (Rc::new(text.map_or(Value::Missing, |text| Value::String(Cow::Borrowed(text)))), None)
    }

    /// The place whose elements `any` and `all` test: a string stands for the array that it holds.
    pub(super) fn array(&self, path: &Path) -> Option<Node<'a>> {
        self.count_steps(PATH_STEPS);
        let node = self.node(path)?;
        let held = (!node.is_list()).then(|| self.finder.inside(&node)).flatten();
        Some(held.filter(Node::is_list).unwrap_or(node))
    }

    /// Whether `wanted` holds for what is at `keys` in some element of an array. With no keys, that
    /// is the element itself.
    pub(super) fn any_element(&self, array: &Node<'a>, keys: &str, wanted: Wanted<'_, 'a>) -> bool {
        let is_wanted = |node: &Option<Node<'a>>| match node.as_ref() {
            // Spares the allocation, which would be most of this loop's time.
            Some(node) if node.bytes() <= SMALL_BYTES => wanted(&node.value(), Some(node)),
            node => wanted(&self.decode(node), node),
        };
        match self.column(array, keys) {
            Some(column) => column.iter().any(is_wanted),
            None => self.in_elements(array, keys).any(|node| is_wanted(&node)),
        }
    }

    /// `None` if the array is too small to be worth remembering, or there is no room left.
    fn column(&self, array: &Node<'a>, keys: &str) -> Option<Rc<Column<'a>>> {
        if array.bytes() <= SMALL_BYTES {
            return None;
        }
        let name = (array.id(), keys.to_owned());
        if let Some(column) = self.columns.borrow().get(&name) {
            return Some(Rc::clone(column));
        }
        // Taken, so that after one column has not fitted no other is attempted.
        let room = self.column_room.take().checked_sub(keys.len())?;
        let mut column = Column::new();
        for node in self.in_elements(array, keys) {
            if column.insert(node) && column.len() > room {
                return None;
            }
        }
        self.column_room.set(room - column.len());
        Some(Rc::clone(self.columns.borrow_mut().entry(name).or_insert(Rc::new(column))))
    }

    fn node(&self, path: &Path) -> Option<Node<'a>> {
        match &path.0 {
            Namespace::WholeEvent => Some(Node::Sent(self.event)),
            Namespace::Event(keys) => self.in_event(keys),
            Namespace::Query(keys) => self.finder.find(&Node::Sent(self.query?), keys),
            Namespace::Header(_) | Namespace::Webhook(_) => None,
        }
    }

    /// One path after another often ends in the same object, which is then found once.
    fn in_event(&self, keys: &str) -> Option<Node<'a>> {
        let (event, (way, last)) =
            (Node::Sent(self.event), keys.rsplit_once('.').unwrap_or(("", keys)));
        let (known_way, parent) = &mut *self.last_parent.borrow_mut();
        if known_way != way {
            way.clone_into(known_way);
            *parent = self.finder.parent(event.clone(), keys);
        }
        let nested = parent.as_ref().and_then(|parent| self.finder.child(parent, last, last));
        nested.or_else(|| self.finder.find(&event, keys))
    }

    fn decode(&self, node: Option<&Node<'a>>) -> Rc<Value<'a>> {
        match node {
            Some(node) if node.bytes() > SMALL_BYTES => {
                let mut decoded = self.decoded.borrow_mut();
                Rc::clone(decoded.entry(node.id()).or_insert_with(|| Rc::new(node.value())))
            }
            _ => Rc::new(node.map_or(Value::Missing, Node::value)),
        }
    }

    fn in_elements(&self, array: &Node<'a>, keys: &str) -> impl Iterator<Item = Option<Node<'a>>> {
        self.count_scan(array.bytes());
        array.elements().map(move |element| match keys {
            "" => Some(element),
            keys => self.finder.find(&element, keys),
        })
    }
}

//! Following keys joined by dots: through JSON, into a string that holds JSON or XML, and through a
//! key that has dots of its own.
//!
//! A string is parsed only when a path goes on past it, and then once. Every large layer is kept
//! for as long as the finder is, which is what lets a large node be remembered by its id.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use super::index::{self, Index, SMALL_BYTES};
use super::json::{Json, array_index};
use super::layer::Layer;
use super::node::{Form, Node, NodeId};
use crate::base::limits::KEY_DOTS;

/// Small strings whose content is kept. An array can have a million, and the rest are parsed again.
const SMALL_LAYERS: usize = 10_000;
/// About how many comparisons take as long as one more look-up.
const LOOK_UP_STEPS: usize = 4;
/// About how much of a string is parsed in the time of a comparison.
const BYTES_PARSED_IN_A_STEP: usize = 2;

/// Finds values in one delivery, and remembers what makes the next one quick to find.
#[derive(Default)]
pub struct Finder {
    /// An index takes longer than one scan.
    is_for_one_path: bool,
    indexes: RefCell<BTreeMap<NodeId, Index>>,
    layers: RefCell<BTreeMap<NodeId, Option<Rc<Layer>>>>,
    /// Work that another path might cause again, counted in comparisons.
    pub steps: Cell<usize>,
    /// The same, of parsing that is done once.
    pub parsing_steps: Cell<usize>,
}

impl<'a> Json<'a> {
    /// The text that `match` would compare at keys joined by dots. Unlike [`Json::at`], it goes
    /// wherever a path does.
    pub fn scalar_at(self, dotted: &str) -> Option<Cow<'a, str>> {
        let finder = Finder { is_for_one_path: true, ..Finder::default() };
        finder.find(&Node::Sent(self), dotted)?.value().into_text()
    }
}

impl Finder {
    pub fn find<'a>(&self, from: &Node<'a>, keys: &str) -> Option<Node<'a>> {
        self.among_children(from, keys).or_else(|| self.among_children(&self.inside(from)?, keys))
    }

    /// What all but the last of `keys` lead to in the reading that [`Finder::find`] tries first: each
    /// key by itself, and no string opened.
    pub fn parent<'a>(&self, from: Node<'a>, keys: &str) -> Option<Node<'a>> {
        let Some((key, rest)) = keys.split_once('.') else { return Some(from) };
        self.parent(self.child(&from, key, keys)?, rest)
    }

    /// What a string holds, if that is JSON or XML.
    pub fn inside<'a>(&self, string: &Node<'a>) -> Option<Node<'a>> {
        if let Some(known) = self.layers.borrow().get(&string.id()) {
            return known.clone().map(Node::top_of);
        }
        let (text, is_small) = (string.text()?, string.bytes() <= SMALL_BYTES);
        let is_parsed = Layer::may_be_in(&text, string.depth());
        let is_kept = !is_small || (is_parsed && self.layers.borrow().len() < SMALL_LAYERS);
        if is_parsed {
            let steps = if is_kept { &self.parsing_steps } else { &self.steps };
            steps.update(|so_far| so_far.saturating_add(text.len() / BYTES_PARSED_IN_A_STEP));
        }
        let layer = Layer::parse(text, string.depth()).map(Rc::new);
        if is_kept {
            self.layers.borrow_mut().insert(string.id(), layer.clone());
        }
        layer.map(Node::top_of)
    }

    /// The first key is the shortest that leads anywhere, so the nested reading wins.
    fn among_children<'a>(&self, parent: &Node<'a>, keys: &str) -> Option<Node<'a>> {
        let with_key_to = |end| {
            let (key, rest) = keys.split_at_checked(end)?;
            let child = self.child(parent, key, keys)?;
            match rest.strip_prefix('.') {
                Some(rest) => self.find(&child, rest),
                None => Some(child),
            }
        };
        let mut ends = memchr::memchr_iter(b'.', keys.as_bytes()).chain([keys.len()]).peekable();
        with_key_to(ends.next()?).or_else(|| {
            ends.peek()?;
            let mut longer = ends.take(self.most_dots(parent).min(KEY_DOTS));
            longer.find_map(|end| {
                self.steps.update(|so_far| so_far.saturating_add(LOOK_UP_STEPS));
                with_key_to(end)
            })
        })
    }

    /// `keys` are all that are yet to be followed, from `key` on.
    pub fn child<'a>(&self, parent: &Node<'a>, key: &str, keys: &str) -> Option<Node<'a>> {
        Some(parent.part(match parent.form() {
            Form::Json(json) if self.indexes(json) => {
                Form::Json(self.with_index(parent, json, keys, |index| index.get(json, key))?)
            }
            Form::Json(json) => Form::Json(json.get(key)?),
            // No XML name starts with a digit.
            Form::Xml(siblings) => Form::Xml(match array_index(key) {
                Some(position) => siblings.nth(position)?,
                None => siblings.children_named(key)?,
            }),
        }))
    }

    /// No key of the node has more dots than this.
    fn most_dots(&self, parent: &Node) -> usize {
        match parent.form() {
            Form::Json(json) if self.indexes(json) => {
                self.with_index(parent, json, "", |index| index.most_dots)
            }
            Form::Json(json) => {
                let dots = json.members().into_iter().flatten().map(|(key, _)| index::dots(&key));
                dots.max().unwrap_or(0)
            }
            Form::Xml(siblings) => siblings.most_dots(),
        }
    }

    fn indexes(&self, json: Json) -> bool {
        json.text().len() > SMALL_BYTES && !self.is_for_one_path
    }

    fn with_index<T>(
        &self,
        node: &Node,
        json: Json,
        keys: &str,
        read: impl FnOnce(&Index) -> T,
    ) -> T {
        let mut indexes = self.indexes.borrow_mut();
        if let Some(index) = indexes.get(&node.id()) {
            return read(index);
        }
        let index = Index::new(json, keys, &mut |inner, index| {
            indexes.insert(node.part(Form::Json(inner)).id(), index);
        });
        read(indexes.entry(node.id()).or_insert(index))
    }
}

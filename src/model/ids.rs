//! Ids and URLs that route themselves.
//!
//! Each is a prefix and then, in lower-case base32:
//! `format (1) | object (12) | row (5) | nonce (8; 9 of a group; 16 in a URL) | MAC (8)`.
//! An ingest URL names the endpoint's first object, which has the secrets. If it is that of a waiter
//! in another partition, that one's number follows the nonce.
//! The MAC lets the edge drop a made-up id without waking an object. The nonce is what cannot be
//! guessed: the object checks it, so an old id never reaches a new row or a re-created endpoint.
//! URLs sit in providers' dashboards for years: a change here needs a new format number.

use data_encoding::{BASE32_NOPAD_NOCASE, HEXLOWER};
use serde::{Deserialize, Serialize};

use crate::base::digest::{KeyedSha256, constant_time_eq, sha256};
use crate::base::error::{Error, Result};
use crate::base::runtime::{Host, random};
use crate::base::sql::{FromValue, Param, ToParam, Value};
pub use crate::source::INGEST_PATH;

/// The same in an approval's link.
pub const APPROVAL_PATH: &str = "/approvals/";

const FORMAT: u8 = 1;
const OBJECT_BYTES: usize = 12;
const ROW_BYTES: usize = 5;
const MAC_BYTES: usize = 8;
/// One more than other waiters' ids have, which is how a group's is known.
const GROUP_NONCE_BYTES: usize = 9;
const URL_NONCE_BYTES: usize = 16;

/// Names an endpoint's object. Unkeyed, so that no key's loss or change can orphan one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ObjectName([u8; OBJECT_BYTES]);

impl ObjectName {
    /// No name sorts after this one.
    pub const LAST: Self = Self([u8::MAX; OBJECT_BYTES]);

    /// The name that is displayed as `hex`.
    pub fn parse(hex: &str) -> Option<Self> {
        HEXLOWER.decode(hex.as_bytes()).ok()?.try_into().ok().map(Self)
    }

    /// The object of the endpoint that has this declared id, or of a [`partition_name`].
    pub fn of(name: &str) -> Self {
        let (declared_id, partition) = split_name(name);
        let hash = sha256(&[b"hookwait endpoint ", declared_id.as_bytes()]);
        Self(hash.first_chunk().copied().unwrap_or_default()).partition(partition)
    }

    /// From an endpoint's first object to that of this partition, and back again. They differ only
    /// in the last byte, so an id shows whose partition it is in.
    pub fn partition(mut self, partition: u8) -> Self {
        self.0.last_mut().into_iter().for_each(|byte| *byte ^= partition);
        self
    }

    /// The partition that leads from this object to `other`, if both are one endpoint's.
    pub fn partition_of(self, other: Self) -> Option<u8> {
        let partition = self.0.last()? ^ other.0.last()?;
        (self.partition(partition) == other).then_some(partition)
    }
}

/// What the registry lists a partition as: `shop#5`, or `shop` for the first. No declared id has a
/// `#`, or a character that sorts before it, so an endpoint's partitions follow it in every list.
pub fn partition_name(declared_id: &str, partition: u8) -> String {
    if partition == 0 { declared_id.to_owned() } else { format!("{declared_id}#{partition}") }
}

/// The declared id and the partition in such a name.
pub fn split_name(name: &str) -> (&str, u8) {
    name.split_once('#').map_or((name, 0), |(id, number)| (id, number.parse().unwrap_or(0)))
}

impl std::fmt::Display for ObjectName {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        HEXLOWER.encode_display(&self.0).fmt(f)
    }
}

impl ToParam for ObjectName {
    fn to_param(&self) -> Param<'_> {
        Param::Blob(&self.0)
    }
}

impl FromValue for ObjectName {
    fn from_value(value: Value) -> Option<Self> {
        Vec::from_value(value)?.try_into().ok().map(Self)
    }
}

/// What an id names. An id of one kind never opens as another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// An endpoint, until it is deleted.
    Endpoint,
    /// A waiter.
    Waiter,
    /// A delivery.
    Delivery,
    /// A callback, as its `webhook-id`.
    Callback,
    /// The last segment of an ingest URL. Its row is a waiter's, or 0 for the endpoint's own.
    Url,
    /// The last segment of an approval's link. Its row and nonce are those of a waiter's own URL.
    Approval,
    /// A key that was issued. It names no row: it is 32 random bytes and their MAC.
    Key,
}

impl Kind {
    /// The characters of an id that come before its random part, and so give nothing away.
    pub const PLAIN_CHARS: usize = (1 + OBJECT_BYTES + ROW_BYTES) * 8 / 5;

    /// What ids of this kind start with.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Endpoint => "wh_",
            Self::Waiter => "waitpoint_",
            Self::Delivery => "whd_",
            Self::Callback => "msg_",
            Self::Url => "",
            Self::Approval => "apr_",
            Self::Key => "hwk_",
        }
    }

    /// The random part of a new id of this kind.
    pub fn nonce(self, host: &dyn Host) -> Vec<u8> {
        let mut nonce = vec![0; if self == Self::Url { URL_NONCE_BYTES } else { 8 }];
        host.fill_random(&mut nonce);
        nonce
    }
}

/// The random part of a new group's id, which in every other way is a waiter's.
pub fn group_nonce(host: &dyn Host) -> Vec<u8> {
    random::<GROUP_NONCE_BYTES>(host).into()
}

/// Whether the waiter that has this nonce is a group.
pub fn is_group_nonce(nonce: &[u8]) -> bool {
    nonce.len() == GROUP_NONCE_BYTES
}

/// What an id says about a row of its object.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RowRef {
    /// The row's number.
    pub seq: i64,
    /// Must be the one that the row holds.
    pub nonce: Vec<u8>,
}

impl RowRef {
    /// Whether the id is for the row that holds `nonce`, told in constant time.
    pub fn has_nonce(&self, nonce: &[u8]) -> bool {
        constant_time_eq(&self.nonce, nonce)
    }
}

/// `HOOKWAIT_ID_KEY`, which makes and checks every id's MAC.
#[derive(Clone)]
pub struct IdKey(KeyedSha256);

impl IdKey {
    /// The key that this secret is.
    pub fn new(secret: &str) -> Self {
        Self(KeyedSha256::new(secret.as_bytes()))
    }

    /// The id of a row. The same row always gets the same one.
    pub fn mint(&self, kind: Kind, object: ObjectName, seq: i64, nonce: &[u8]) -> String {
        let mut bytes = vec![FORMAT];
        bytes.extend(object.0);
        bytes.extend(seq.to_le_bytes().iter().take(ROW_BYTES));
        bytes.extend(nonce);
        self.signed(kind, bytes)
    }

    /// The last segment of the ingest URL of a waiter in this partition of the endpoint at `first`.
    pub fn mint_url(&self, first: ObjectName, partition: u8, seq: i64, nonce: &[u8]) -> String {
        let suffix = Some(partition).filter(|it| *it > 0);
        self.mint(Kind::Url, first, seq, &[nonce, suffix.as_slice()].concat())
    }

    /// The endpoint's first object, the partition and the row that an ingest URL names.
    pub fn open_url(&self, text: &str) -> Option<(ObjectName, u8, RowRef)> {
        let (first, mut row) = self.open(Kind::Url, text)?;
        let partition = row.nonce.get(URL_NONCE_BYTES).copied().unwrap_or(0);
        row.nonce.truncate(URL_NONCE_BYTES);
        Some((first, partition, row))
    }

    /// The key that is made of these random bytes.
    pub fn mint_key(&self, secret: &[u8; 32]) -> String {
        self.signed(Kind::Key, secret.into())
    }

    /// Whether this is a key exactly as it was minted. Each other spelling has a hash of its own,
    /// which the registry would have to be asked about.
    pub fn has_minted_key(&self, text: &str) -> bool {
        let encoded = text.strip_prefix(Kind::Key.prefix()).unwrap_or_default();
        let bytes = BASE32_NOPAD_NOCASE.decode(encoded.as_bytes()).unwrap_or_default();
        let is_its_key =
            |secret| constant_time_eq(self.mint_key(secret).as_bytes(), text.as_bytes());
        bytes.first_chunk().is_some_and(is_its_key)
    }

    /// The object and the row that an id names. `None` for anything that this key did not mint as
    /// this kind.
    pub fn open(&self, kind: Kind, text: &str) -> Option<(ObjectName, RowRef)> {
        let encoded = text.strip_prefix(kind.prefix())?;
        let bytes = BASE32_NOPAD_NOCASE.decode(encoded.as_bytes()).ok()?;
        let (signed, mac) = bytes.split_last_chunk::<MAC_BYTES>()?;
        if !constant_time_eq(mac, &self.mac(kind, signed)) {
            return None;
        }
        let (object, rest) = signed.strip_prefix(&[FORMAT])?.split_first_chunk()?;
        let (row, nonce) = rest.split_first_chunk::<ROW_BYTES>()?;
        let seq = row.iter().rev().fold(0, |seq, byte| (seq << 8) | i64::from(*byte));
        Some((ObjectName(*object), RowRef { seq, nonce: nonce.to_vec() }))
    }

    /// As [`IdKey::open`], for a waiter's id that should be sound.
    pub fn open_waiter(&self, text: &str) -> Result<(ObjectName, RowRef)> {
        self.open(Kind::Waiter, text).ok_or_else(|| Error::not_found("waiter"))
    }

    fn signed(&self, kind: Kind, mut bytes: Vec<u8>) -> String {
        bytes.extend(self.mac(kind, &bytes));
        kind.prefix().to_owned() + &BASE32_NOPAD_NOCASE.encode(&bytes).to_ascii_lowercase()
    }

    fn mac(&self, kind: Kind, signed: &[u8]) -> [u8; MAC_BYTES] {
        let mac = self.0.hmac(&[kind.prefix().as_bytes(), b":", signed]);
        mac.first_chunk().copied().unwrap_or_default()
    }
}

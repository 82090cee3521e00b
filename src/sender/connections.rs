//! The clients that are connected to an object, and which of them may still be sent anything.
//!
//! Nothing here runs while the object is idle. A client that has died, or whose key has been
//! deleted, is found out when there is next something to send.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use futures_channel::oneshot;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::runtime::{Answer, HeldSocket, SenderRuntime};
use crate::base::codec::{self, MessageWriter};
use crate::base::error::{Code, Error, Result};
use crate::base::limits::{
    CONNECTIONS, KEY_FRESH_MS, KEY_TRUSTED_MS, PING_MS, SECOND_MS, SILENT_MS,
};
use crate::base::runtime::within;
use crate::base::socket::Socket;
use crate::base::sql::FAR;
use crate::model::access::{IssuedKey, Scope};
use crate::model::key_cache::{self, KeyCache};
use crate::model::messages::connection::Pass;
use crate::model::messages::registry::Command;
use crate::model::rotating::Rotating;
use crate::model::settings::Settings;

/// How long the registry has to vouch for all the keys. A batch waits for that inside its lease.
const VETTING_MS: i64 = 2 * SECOND_MS;

pub struct Connection<S> {
    pub socket: S,
    pub pass: Pass,
    /// That of its key, once that has been vetted.
    pub scope: RefCell<Scope>,
    /// It has only just connected, and its endpoints have yet to be enlisted if it is a tail.
    pub is_new: Cell<bool>,
    /// A time at which it was alive.
    pub heard_at: Cell<i64>,
    /// A time at which its key was good.
    vetted_at: Cell<i64>,
    /// Who is waiting for each of its answers. Dropping one says that none will come.
    pub unanswered: RefCell<BTreeMap<String, oneshot::Sender<Option<Answer>>>>,
    /// The numbers of the latest call that it was sent, and of the latest that it has answered.
    pub last_call: Cell<u64>,
    pub latest_answered: Cell<u64>,
}

impl<S> Connection<S> {
    fn new(socket: S, pass: Pass, is_new: bool) -> Rc<Self> {
        Rc::new(Self {
            socket,
            heard_at: pass.connected_at.into(),
            pass,
            scope: RefCell::default(),
            is_new: is_new.into(),
            vetted_at: Cell::new(0),
            unanswered: RefCell::default(),
            last_call: Cell::new(0),
            latest_answered: Cell::new(0),
        })
    }
}

type List<S> = RefCell<Vec<Rc<Connection<S>>>>;

pub struct Connections<R: SenderRuntime> {
    pub runtime: R,
    pub settings: Rc<Settings>,
    list: OnceCell<List<R::Socket>>,
    keys: KeyCache,
    calls: Cell<u64>,
}

impl<R: SenderRuntime> Connections<R> {
    pub fn new(runtime: R, settings: Rc<Settings>) -> Self {
        Self {
            runtime,
            settings,
            list: OnceCell::new(),
            keys: KeyCache::default(),
            calls: Cell::new(0),
        }
    }

    fn list(&self) -> &List<R::Socket> {
        let read = |socket: R::Socket| {
            let pass = serde_json::from_str(&socket.note()?).ok()?;
            Some(Connection::new(socket, pass, false))
        };
        self.list.get_or_init(|| {
            RefCell::new(self.runtime.sockets().into_iter().filter_map(read).collect())
        })
    }

    pub fn all(&self) -> Vec<Rc<Connection<R::Socket>>> {
        self.list().borrow().clone()
    }

    pub fn is_empty(&self) -> bool {
        self.list().borrow().is_empty()
    }

    pub fn find(&self, socket: &R::Socket) -> Option<Rc<Connection<R::Socket>>> {
        self.list().borrow().iter().find(|it| it.socket == *socket).cloned()
    }

    /// Those whose key was good so lately that they may be sent something now.
    pub fn trusted(&self) -> Vec<Rc<Connection<R::Socket>>> {
        let since = self.runtime.now() - KEY_TRUSTED_MS;
        self.list().borrow().iter().filter(|it| it.vetted_at.get() > since).cloned().collect()
    }

    /// Numbers a call that is about to go to this connection.
    pub fn number_call(&self, to: &Connection<R::Socket>) -> u64 {
        self.calls.update(|calls| calls + 1);
        to.last_call.set(self.calls.get());
        self.calls.get()
    }

    /// Greets a new client, or turns it away.
    pub fn add(&self, socket: R::Socket, pass: &str) {
        match self.make_room(pass).and_then(|pass| Ok((serde_json::to_string(&pass)?, pass))) {
            Ok((note, pass)) => {
                socket.set_note(&note);
                socket.send_text(&json!({ "type": "ready", "pingMs": PING_MS }).to_string());
                self.list().borrow_mut().push(Connection::new(socket, pass, true));
            }
            Err(error) => socket.refuse(&error),
        }
    }

    fn make_room(&self, pass: &str) -> Result<Pass> {
        let pass = Pass { connected_at: self.runtime.now(), ..codec::parse(pass.as_bytes())? };
        let is_replaced = |old: &Pass| {
            pass.listener.is_some()
                && old.listener == pass.listener
                && old.key_hash == pass.key_hash
        };
        for old in self.all().iter().filter(|it| is_replaced(&it.pass)) {
            self.dismiss(old, 409, "replaced", "The same listener has connected again.");
        }
        self.drop_silent();
        if self.list().borrow().len() >= CONNECTIONS {
            return Err(Code::RateLimited.error(format!("{CONNECTIONS} are connected already.")));
        }
        Ok(pass)
    }

    /// Forgets a socket, which fails the calls that it has not answered.
    pub fn remove(&self, socket: &R::Socket) {
        let Some(connection) = self.find(socket) else { return };
        self.list().borrow_mut().retain(|it| !Rc::ptr_eq(it, &connection));
        connection.unanswered.take();
    }

    pub fn dismiss(&self, it: &Connection<R::Socket>, status: u16, code: &str, message: &str) {
        it.socket.dismiss(status, code, message);
        self.remove(&it.socket);
    }

    pub fn refuse(&self, it: &Connection<R::Socket>, error: &Error) {
        it.socket.refuse(error);
        self.remove(&it.socket);
    }

    /// Closes the connections that have fallen silent or lost their key, and renews the trust in
    /// the others. One that the registry does not vouch for in time stays, and its trust runs out.
    pub async fn vet(&self) {
        self.drop_silent();
        let stale_at = self.runtime.now() - KEY_FRESH_MS;
        let mut stale = self.all();
        stale.retain(|it| it.vetted_at.get() <= stale_at);
        if stale.is_empty() {
            return;
        }
        // The API key needs no question, so it must not wait behind one.
        stale.sort_by_key(|it| (it.pass.is_issued, it.vetted_at.get()));
        let vetting = async {
            for connection in stale {
                let Pass { key_hash, is_issued, .. } = &connection.pass;
                if !is_issued {
                    self.vet_api_key(&connection);
                    continue;
                }
                match self.vouch_for(key_hash).await {
                    Ok((key, at)) => {
                        connection.scope.replace(key.scope.clone());
                        connection.vetted_at.update(|known| known.max(at));
                    }
                    Err(error) if error.code == Code::Unauthorized => {
                        self.refuse(&connection, &error)
                    }
                    Err(_) => {}
                }
            }
        };
        within(&self.runtime, VETTING_MS, vetting).await;
    }

    fn vet_api_key(&self, connection: &Connection<R::Socket>) {
        let mut keys = self.settings.api_key.get().into_iter().flat_map(Rotating::both);
        if keys.any(|key| key_cache::hash(key) == connection.pass.key_hash) {
            connection.vetted_at.set(FAR);
        } else {
            // A deploy may have yet to reach us, so the edge is to have the last word.
            self.refuse(connection, &Error::unavailable("The API key has changed"));
        }
    }

    /// An issued key, and a time at which it was good.
    async fn vouch_for(&self, key_hash: &str) -> Result<(Rc<IssuedKey>, i64)> {
        let ask = async || self.ask_registry(&Command::FindKey(key_hash.into())).await;
        self.keys.look_up(&self.runtime, key_hash, ask).await
    }

    pub async fn ask_registry<T: DeserializeOwned>(&self, command: &Command) -> Result<T> {
        let reply = self.runtime.call_registry(MessageWriter::default().finish(command)?).await?;
        codec::parse(&codec::decode_reply(reply)?)
    }

    fn drop_silent(&self) {
        let silent_at = self.runtime.now() - SILENT_MS;
        for connection in self.all().iter().filter(|it| it.heard_at.get() <= silent_at) {
            match connection.socket.pinged_at().filter(|at| *at > silent_at) {
                Some(at) => connection.heard_at.set(at),
                None => self.dismiss(connection, 408, "silent", "No ping has come for a minute."),
            }
        }
    }
}

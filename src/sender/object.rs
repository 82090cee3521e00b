//! The ways into a sender's object: a batch, a socket's events, and the alarm.

use std::cell::Cell;
use std::rc::Rc;

use serde_json::value::RawValue;

use super::batch::{AcceptedBatch, Channel};
use super::connections::Connections;
use super::nudges::Nudger;
use super::runtime::SenderRuntime;
use super::{relay, tails, waiting};
use crate::base::allowance::Allowance;
use crate::base::codec;
use crate::base::error::Result;
use crate::base::limits::{DESTINATION_BYTES, FETCHES_IN_FLIGHT, SEND_BATCH_BYTES};
use crate::base::runtime::Bytes;
use crate::model::messages::sender::{Relayed, SendBatch};
use crate::model::settings::Settings;

/// One sender object. A slot is one of its calls, and every endpoint shares them.
pub struct Sender<R: SenderRuntime> {
    connections: Rc<Connections<R>>,
    nudger: Nudger,
    busy_slots: Rc<Cell<usize>>,
    relayed_bytes: Allowance,
}

impl<R: SenderRuntime> Sender<R> {
    /// A sender with every slot free.
    pub fn new(runtime: R, settings: Rc<Settings>) -> Rc<Self> {
        let (nudger, busy_slots, relayed_bytes) = Default::default();
        let connections = Rc::new(Connections::new(runtime, settings));
        Rc::new(Self { connections, nudger, busy_slots, relayed_bytes })
    }

    /// Reserves slots for the batch in `message`, which the caller must then run to its end.
    /// `None` when too few are free, or when it brings news that no tail wants.
    pub async fn accept<B: Bytes>(&self, message: B) -> Result<Option<AcceptedBatch<R, B>>> {
        let batch: SendBatch<Box<RawValue>> = codec::header(&message)?;
        if let Some(news) = &batch.news
            && !tails::announce(&self.connections, news).await
        {
            return Ok(None);
        }
        let arrived_at = self.connections.runtime.now();
        let (channel, all_slots) = match &batch.relayed {
            Some(relayed) => (self.relay_channel(relayed).await?, relayed.all_slots),
            None => (Some(Channel::Fetches), batch.sender_slots.min(FETCHES_IN_FLIGHT)),
        };
        let has_room = self.busy_slots.get() + batch.slots <= all_slots;
        let Some(channel) = channel.filter(|_| has_room) else { return Ok(None) };
        let (connections, busy_slots) = (Rc::clone(&self.connections), Rc::clone(&self.busy_slots));
        Ok(Some(AcceptedBatch::new(connections, busy_slots, channel, message, batch, arrived_at)))
    }

    /// `None` if the listeners can take no batch just now.
    async fn relay_channel(&self, batch: &Relayed) -> Result<Option<Channel>> {
        self.connections.vet().await;
        // From here to the answer nothing is awaited, so no listener can connect unnoticed.
        if self.connections.is_empty() {
            let wait = |it| waiting::add(&self.connections.runtime, it, &batch.destination);
            let ticket = batch.endpoint.map_or(Ok(0), wait)?;
            return Ok(Some(Channel::Nobody { ticket }));
        }
        let most = DESTINATION_BYTES + SEND_BATCH_BYTES;
        let memory = self.relayed_bytes.clone().take(batch.bytes, most);
        let memory = memory.filter(|_| !self.connections.trusted().is_empty());
        Ok(memory.map(|_memory| Channel::Listeners { relay: batch.relay.clone(), _memory }))
    }

    /// Takes a socket that the edge has handed over with this `pass`. The caller must then run
    /// [`Sender::catch_up`], for which the handshake need not wait.
    pub fn on_connect(&self, socket: R::Socket, pass: &str) {
        self.connections.add(socket, pass);
    }

    /// Takes in a client's message, which is `None` if it was not text or was too long.
    pub fn on_message(&self, socket: &R::Socket, text: Option<&str>) {
        relay::on_message(&self.connections, socket, text);
    }

    /// The socket has closed or broken.
    pub fn on_close(&self, socket: &R::Socket) {
        self.connections.remove(socket);
    }

    /// Tells the endpoints that are waiting for a listener or a tail, if there is one. This is also the
    /// alarm's work. An error means that the alarm could not be set.
    pub async fn catch_up(&self) -> Result<()> {
        tails::enlist(&self.connections).await;
        self.nudger.run(&self.connections).await
    }
}

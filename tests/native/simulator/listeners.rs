//! The relay's listeners, which come, go, hang and die during the storm.

use fastrand::Rng;
use serde_json::json;

use crate::world::{API_KEY, Wire, World};

const MOST: usize = 3;

pub struct Listeners {
    dice: Rng,
    /// The API key, and a `listen` key.
    keys: [String; 2],
    wires: Vec<Wire>,
}

impl Listeners {
    pub fn new(world: &World, dice: Rng) -> Self {
        let request = json!({ "name": "laptop", "role": "listen", "relay": "laptop" });
        let key = world.api("POST", "/keys", request).ok()["key"].as_str().unwrap().to_owned();
        Self { dice, keys: [API_KEY.into(), key], wires: Vec::new() }
    }

    /// What happens to them in one step of the storm.
    pub fn churn(&mut self, world: &World) {
        self.wires.retain(|wire| wire.close_code().is_none());
        let chosen = self.wires.get(self.dice.usize(..MOST));
        match (self.dice.u8(..24), chosen) {
            (0..4, None) => self.connect(world),
            (0..3, Some(wire)) => wire.kill(),
            (3, Some(wire)) => wire.hang(),
            (4, Some(wire)) => wire.vanish(),
            // It must get in the way of nothing.
            (5, _) if self.dice.u8(..8) == 0 => drop(Wire::open(&world.platform, "/tail", API_KEY)),
            _ => {}
        }
    }

    pub fn connect(&mut self, world: &World) {
        let path = format!("/relays/laptop/listen?listener={}", self.dice.usize(..2 * MOST));
        self.wires.push(Wire::open(&world.platform, &path, &self.keys[self.dice.usize(..2)]));
    }

    /// Ends those that are hung, and says whether any other is left. One that is must already have
    /// been told of all that waits, however many nudges were lost.
    pub fn heal(&mut self) -> bool {
        self.wires.iter().filter(|wire| wire.is_hung()).for_each(Wire::kill);
        self.wires.iter().any(|wire| wire.close_code().is_none())
    }
}

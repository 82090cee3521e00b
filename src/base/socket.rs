//! The server's end of a WebSocket, and what is said on every one, whatever it carries.

use serde_json::json;

use super::error::Error;

/// The subprotocol that a client must offer.
pub const PROTOCOL: &str = "hookwait.v1";
/// What a client says to show that it is alive. The platform answers it, and wakes no object.
pub const PING: &str = "ping";
/// The platform's answer to a [`PING`].
pub const PONG: &str = "pong";

/// One connection. Whatever is sent on one that has closed is lost.
pub trait Socket: PartialEq + 'static {
    /// Sends one text message.
    fn send_text(&self, text: &str);
    /// Sends one binary message.
    fn send_bytes(&self, bytes: &[u8]);
    /// Closes it, after what has been sent.
    fn close(&self, code: u16);

    /// Closes it with 4000 plus an HTTP status. A standard client can read neither the status of
    /// a refused handshake nor a long reason, so a message says why first.
    fn dismiss(&self, status: u16, code: &str, message: &str) {
        let frame = json!({ "type": "error", "status": status, "code": code, "message": message });
        self.send_text(&frame.to_string());
        self.close(4_000 + status);
    }

    /// Closes it for a reason that the API has a code for.
    fn refuse(&self, error: &Error) {
        self.dismiss(error.code.status(), error.code.into(), &error.message);
    }
}

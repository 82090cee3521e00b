//! What the targets share.

pub mod sources;

use hookwait::base::http::Headers;
use hookwait::event::{EventView, Json, Webhook};

static NO_HEADERS: Headers = Headers::new();

pub fn view(event: Json) -> EventView {
    let webhook = Webhook {
        id: "wh_1",
        source: "custom",
        delivery_id: "whd_1",
        tenant_id: Some("1"),
        external_ref: None,
    };
    EventView::new(event, &NO_HEADERS, webhook)
}

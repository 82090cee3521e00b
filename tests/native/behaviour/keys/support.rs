//! Keys to call with, and tenants to call about.

pub use crate::behaviour::shop::*;
pub use crate::world::REGISTRY;

pub struct Key<'a> {
    pub world: &'a World,
    pub id: String,
    pub secret: String,
}

impl<'a> Key<'a> {
    /// Named `test`, unless `fields` says otherwise.
    pub fn make(world: &'a World, role: &str, fields: Value) -> Self {
        let request = with(json!({ "name": "test", "role": role }), fields);
        let made = world.api("POST", "/keys", request).ok();
        Self { world, id: text(&made["id"]), secret: text(&made["key"]) }
    }

    pub fn of_tenant(world: &'a World, role: &str, tenant: &str) -> Self {
        Self::make(world, role, json!({ "tenantId": tenant }))
    }

    pub fn request(&self, method: &str, path: &str, body: Value) -> Request {
        Request::api(method, path, &body).with_key(&self.secret)
    }

    pub fn get(&self, path: &str) -> Reply {
        self.world.send(self.request("GET", path, Value::Null))
    }

    pub fn post(&self, path: &str, body: Value) -> Reply {
        self.world.send(self.request("POST", path, body))
    }

    pub fn create(&self, shop: &Shop, order: &str, fields: Value) -> Reply {
        self.world.send(shop.create_request(order, fields).with_key(&self.secret))
    }

    pub fn wait_for(&self, shop: &Shop, order: &str, fields: Value) -> Waiter<'a> {
        let id = text(&self.create(shop, order, fields).ok()["id"]);
        Waiter { world: self.world, id, url: None }
    }

    /// The ids on the first page of a list.
    pub fn list(&self, path: &str) -> Vec<String> {
        each(&self.get(path).ok()["data"], "id")
    }

    pub fn delete(&self) -> Reply {
        self.world.api("DELETE", &format!("/keys/{}", self.id), Value::Null)
    }
}

/// Creates the endpoint, or gives it to this tenant.
pub fn shop_of<'a>(world: &'a World, id: &str, tenant: impl Into<Value>) -> Shop<'a> {
    let subscribers = json!([{ "id": "ledger", "url": APP }]);
    Shop::named(world, id, json!({ "tenantId": tenant.into(), "subscribers": subscribers }))
}

/// The part of a URL that makes it a credential.
pub fn last_segment(url: &str) -> &str {
    url.rsplit(['/', '_']).next().unwrap()
}

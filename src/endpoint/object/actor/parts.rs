//! What an endpoint keeps in memory.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::base::sql::Sql;
use crate::endpoint::deliveries::passed_over::PassedOver;
use crate::endpoint::object::alarm::Alarm;
use crate::endpoint::object::background::Background;
use crate::endpoint::object::reporter::Reporter;
use crate::endpoint::object::runtime::EndpointRuntime;
use crate::endpoint::object::spreader::Spreader;
use crate::endpoint::object::turns::Turns;
use crate::endpoint::object::watchers::Watchers;
use crate::endpoint::outbox::Dispatcher;
use crate::endpoint::outbox::alerts::AlertPoster;
use crate::endpoint::outbox::news::Herald;
use crate::endpoint::outbox::notices::Courier;
use crate::endpoint::store::Store;
use crate::model::settings::Settings;

/// One endpoint, for as long as its object is in memory. The platform calls [`Actor::handle`] and
/// [`Actor::on_alarm`].
pub struct Actor<R> {
    pub(super) runtime: R,
    pub(super) store: RefCell<Store>,
    pub(super) background: RefCell<Background>,
    pub(super) dispatcher: RefCell<Dispatcher>,
    pub(super) courier: RefCell<Courier>,
    pub(super) reporter: RefCell<Reporter>,
    pub(super) spreader: RefCell<Spreader>,
    pub(super) alert_poster: RefCell<AlertPoster>,
    pub(super) herald: RefCell<Herald>,
    pub(super) watchers: RefCell<Watchers>,
    pub(super) turns: RefCell<Turns>,
    pub(super) passed_over: RefCell<PassedOver>,
    pub(super) alarm: Alarm,
    pub(super) batches_this_invocation: Cell<usize>,
    pub(super) is_gathering: Cell<bool>,
    /// The latest invocation came from another endpoint. The platform cuts off objects that call
    /// each other back and forth, so notices then wait for the alarm.
    pub(super) is_called_by_peer: Cell<bool>,
    /// A failure discards the state that sending reads, so it must not recur in every turn.
    pub(super) own_notices_paused_until: Cell<i64>,
}

impl<R: EndpointRuntime> Actor<R> {
    /// Starts an endpoint on its database, which it does not read until it is asked something.
    pub fn new(runtime: R, sql: Box<dyn Sql>, settings: Rc<Settings>) -> Rc<Self> {
        Rc::new(Self {
            runtime,
            store: RefCell::new(Store::new(sql, settings)),
            background: RefCell::default(),
            dispatcher: RefCell::default(),
            courier: RefCell::default(),
            reporter: RefCell::default(),
            spreader: RefCell::default(),
            alert_poster: RefCell::default(),
            herald: RefCell::default(),
            watchers: RefCell::default(),
            turns: RefCell::default(),
            passed_over: RefCell::default(),
            alarm: Alarm::default(),
            batches_this_invocation: Cell::new(0),
            is_gathering: Cell::new(false),
            is_called_by_peer: Cell::new(false),
            own_notices_paused_until: Cell::new(0),
        })
    }

    /// Callbacks get the fetches that notices, partitions, alerts, tails and the registry are not using.
    pub(super) fn share_fetches(&self) {
        let in_use = self.courier.borrow().in_flight()
            + self.reporter.borrow().in_flight()
            + self.spreader.borrow().in_flight()
            + self.alert_poster.borrow().in_flight()
            + self.herald.borrow().in_flight();
        self.dispatcher.borrow_mut().leave_fetches(in_use);
    }
}

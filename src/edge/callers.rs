//! Who is calling.

use std::rc::Rc;

use crate::model::access::{Access, IssuedKey, Scope};
use crate::model::api::Role;

/// The holder of the key that a request bears.
pub enum Caller {
    /// Of `HOOKWAIT_API_KEY`.
    Operator,
    /// Of `HOOKWAIT_WAITER_KEY`.
    Run,
    /// Of a key that `POST /keys` made.
    Issued(Rc<IssuedKey>),
}

impl Caller {
    pub fn role(&self) -> Role {
        match self {
            Self::Operator => Role::Operator,
            Self::Run => Role::Run,
            Self::Issued(key) => key.role,
        }
    }

    /// `None` for the deployment's own keys.
    pub fn issued_key(&self) -> Option<&IssuedKey> {
        if let Self::Issued(key) = self { Some(key) } else { None }
    }

    /// What objects must hold it to, if anything.
    pub fn access(&self) -> Option<Access> {
        let IssuedKey { role, scope, .. } = self.issued_key()?;
        let is_read_only = *role != Role::Run;
        (is_read_only || *scope != Scope::All)
            .then(|| Access { scope: scope.clone(), is_read_only })
    }
}

//! Reading one var or secret, with an error that names it.

use crate::base::error::{Code, Error, Result};
use crate::base::limits::KEY_CHARS;
use crate::model::rotating::Rotating;

/// The Worker's vars, secrets and bindings, as the platform provides them.
pub trait Environment {
    /// A var or secret. One that is not a string comes as its JSON text.
    fn var(&self, name: &str) -> Option<String>;
    /// Whether a service or a Workflow is bound under this name.
    fn has_binding(&self, name: &str) -> bool;
}

/// A setting's value or what is wrong with it, which matters only once it is needed.
pub struct Setting<T>(pub(super) Result<T>);

impl<T> Setting<T> {
    /// The value, or an error that names the setting.
    pub fn get(&self) -> Result<&T> {
        self.0.as_ref().map_err(Error::clone)
    }
}

/// The error for a setting that an operator must mend. `problem` follows its name in a sentence.
pub fn misconfigured(name: &str, problem: impl std::fmt::Display) -> Error {
    Code::NotConfigured.error(format!("{name} {problem}."))
}

/// Reads values trimmed, with a blank one as unset: secrets are often piped in with a newline.
pub(super) struct Vars<'a>(pub &'a dyn Environment);

impl Vars<'_> {
    pub fn text(&self, name: &str) -> Option<String> {
        self.0.var(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
    }

    pub fn parsed<T>(
        &self,
        name: &str,
        default: T,
        expected: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Setting<T> {
        let value = self.text(name).map_or(Some(default), |text| parse(&text));
        Setting(value.ok_or_else(|| misconfigured(name, format!("must be {expected}"))))
    }

    pub fn count(&self, name: &str, default: i64) -> Setting<i64> {
        // Counts are multiplied by a thousand at most, and cross into SQLite as doubles.
        let in_range = |count: &i64| (1..=1_000_000_000_000).contains(count);
        self.parsed(name, default, "a whole number from 1 to 10^12", |text| {
            text.parse().ok().filter(in_range)
        })
    }

    pub fn secret(&self, name: &str) -> Result<String> {
        match self.text(name) {
            None => {
                Err(misconfigured(name, format!("is not set: run `wrangler secret put {name}`")))
            }
            Some(secret) if secret.chars().count() < KEY_CHARS => {
                Err(misconfigured(name, format!("must have at least {KEY_CHARS} characters")))
            }
            Some(secret) => Ok(secret),
        }
    }

    pub fn rotating<T>(
        &self,
        name: &str,
        decode: fn(&str, String) -> Result<T>,
    ) -> Result<Rotating<T>> {
        let read = |name: &str| decode(name, self.secret(name)?);
        let previous = format!("{name}_PREVIOUS");
        Ok(Rotating {
            current: read(name)?,
            previous: self.text(&previous).map(|_| read(&previous)).transpose()?,
        })
    }
}

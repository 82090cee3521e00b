//! An endpoint that is spread over several objects.

mod changes;
mod operating;
mod routing;
mod scale;
mod suite;
mod support;

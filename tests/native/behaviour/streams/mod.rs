//! A stream takes every match, once and in order, up to the one that ends it.

mod callbacks;
mod keeping;
mod lookback;
mod reading;
mod support;
mod taking;

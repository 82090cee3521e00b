//! A secret that can be replaced without a moment in which neither value works.

/// A secret and, during a rotation, its `_PREVIOUS` value.
pub struct Rotating<T> {
    /// What new things are made with.
    pub current: T,
    /// What older things may have been made with.
    pub previous: Option<T>,
}

impl<T> Rotating<T> {
    /// The current value and then, if there is one, the previous.
    pub fn both(&self) -> impl Iterator<Item = &T> {
        std::iter::once(&self.current).chain(&self.previous)
    }

    /// Converts both values.
    pub fn map<U>(self, convert: impl Fn(T) -> U) -> Rotating<U> {
        Rotating { current: convert(self.current), previous: self.previous.map(convert) }
    }
}

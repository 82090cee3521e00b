//! A secret that can be replaced without a moment in which neither value works.

/// A secret and, during a rotation, its `_PREVIOUS` value.
pub struct Rotating<T> {
    pub current: T,
    pub previous: Option<T>,
}

impl<T> Rotating<T> {
    pub fn both(&self) -> impl Iterator<Item = &T> {
        std::iter::once(&self.current).chain(&self.previous)
    }

    pub fn map<U>(self, convert: impl Fn(T) -> U) -> Rotating<U> {
        Rotating { current: convert(self.current), previous: self.previous.map(convert) }
    }
}

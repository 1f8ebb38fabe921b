//! A small map that forgets whatever has gone unused for longest.

use std::collections::VecDeque;
use std::sync::Mutex;

use crate::base::sync::lock;

pub struct Recent<T> {
    capacity: usize,
    /// The most recently used first.
    entries: Mutex<VecDeque<(String, T)>>,
}

impl<T: Clone> Recent<T> {
    pub fn new(capacity: usize) -> Self {
        Self {
            capacity,
            entries: Mutex::default(),
        }
    }

    pub fn get(&self, key: &str) -> Option<T> {
        let mut entries = lock(&self.entries);
        let index = entries.iter().position(|(other, _)| other == key)?;
        let entry = entries.remove(index)?;
        let value = entry.1.clone();
        entries.push_front(entry);
        Some(value)
    }

    pub fn put(&self, key: &str, value: T) {
        let mut entries = lock(&self.entries);
        entries.retain(|(other, _)| other != key);
        entries.push_front((key.to_owned(), value));
        entries.truncate(self.capacity);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_entry_unused_for_longest_is_the_one_forgotten() {
        let recent = Recent::new(2);
        recent.put("a", 1);
        recent.put("b", 2);
        recent.get("a");
        recent.put("c", 3);
        let kept = ["a", "b", "c"].map(|key| recent.get(key));
        assert_eq!(kept, [Some(1), None, Some(3)]);
    }
}

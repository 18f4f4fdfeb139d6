//! Definitions come in any order, so an alias or a constant is worked out when it is first needed.

/// A table of definitions `D`, each with a value `V` that is computed at most once.
pub struct OnDemand<D, V> {
    entries: Vec<(D, Progress<V>)>,
}

#[derive(Clone)]
pub enum Progress<V> {
    NotStarted,
    /// If the value is asked for in this state, its definition depends on itself.
    Started,
    Known(V),
}

impl<D: Copy, V: Clone> OnDemand<D, V> {
    pub fn new() -> Self {
        Self { entries: Vec::new() }
    }

    pub fn add(&mut self, definition: D) -> usize {
        self.entries.push((definition, Progress::NotStarted));
        self.entries.len() - 1
    }

    pub fn definition(&self, index: usize) -> D {
        self.entries[index].0
    }

    /// Asks for a value. A caller that gets `NotStarted` must compute it, and then call `finish`.
    pub fn demand(&mut self, index: usize) -> Progress<V> {
        match &mut self.entries[index].1 {
            progress @ Progress::NotStarted => std::mem::replace(progress, Progress::Started),
            progress => progress.clone(),
        }
    }

    pub fn finish(&mut self, index: usize, value: V) {
        self.entries[index].1 = Progress::Known(value);
    }
}

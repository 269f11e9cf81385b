//! Repeated measurements of one quantity.

/// Measurements, in any order.
#[derive(Clone, Debug)]
pub struct Samples<T>(Vec<T>);

impl<T> Default for Samples<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy + Ord> Samples<T> {
    /// Adds one.
    pub fn push(&mut self, sample: T) {
        self.0.push(sample);
    }

    /// The middle one, or the lower of two.
    pub fn median(&self) -> Option<T> {
        self.percentile(50)
    }

    /// The smallest sample that at least `percent` of them do not exceed.
    pub fn percentile(&self, percent: usize) -> Option<T> {
        let mut sorted = self.0.clone();
        sorted.sort_unstable();
        sorted.get((sorted.len() * percent).div_ceil(100).saturating_sub(1)).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let samples = Samples((1..=200).rev().collect());
        assert_eq!(samples.median(), Some(100));
        assert_eq!(samples.percentile(99), Some(198));
        assert_eq!(Samples(vec![3, 1, 2]).median(), Some(2));
        assert_eq!(Samples::<u8>::default().median(), None);
    }
}

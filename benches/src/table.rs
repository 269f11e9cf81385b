//! A Markdown table with a column for each contender.

use std::fmt;
use std::time::Duration;

/// A cost: less is better.
pub trait Figure: Copy {
    /// Its size, in any one unit.
    fn amount(self) -> f64;
    /// Its size, with a unit that suits it.
    fn written(self) -> String;
}

impl Figure for Duration {
    fn amount(self) -> f64 {
        self.as_secs_f64()
    }

    fn written(self) -> String {
        let (scale, unit) = match self.as_micros() {
            ..1_000 => (1e6, "µs"),
            1_000..1_000_000 => (1e3, "ms"),
            _ => (1.0, "s"),
        };
        format!("{} {unit}", rounded(self.amount() * scale))
    }
}

/// The time of one operation, which may be too short for whole nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Picoseconds(pub u128);

impl Picoseconds {
    /// The share of each of `count` operations.
    pub fn each(total: Duration, count: usize) -> Self {
        Self(total.as_nanos() * 1000 / count as u128)
    }
}

impl Figure for Picoseconds {
    fn amount(self) -> f64 {
        self.0 as f64
    }

    fn written(self) -> String {
        format!("{} ns", rounded(self.amount() / 1000.0))
    }
}

/// An amount of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bytes(pub u64);

impl Figure for Bytes {
    fn amount(self) -> f64 {
        self.0 as f64
    }

    fn written(self) -> String {
        format!("{} MiB", rounded(self.amount() / f64::from(1 << 20)))
    }
}

/// A number of things, such as connections.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Count(pub usize);

impl Figure for Count {
    fn amount(self) -> f64 {
        self.0 as f64
    }

    fn written(self) -> String {
        self.0.to_string()
    }
}

/// A figure, and what multiple it is of another.
pub fn growth<F: Figure>(base: F, figure: F) -> String {
    format!("{} ({}x)", figure.written(), rounded(figure.amount() / base.amount()))
}

/// Writes about three digits; a measurement holds no more.
fn rounded(value: f64) -> String {
    let decimals = match value {
        0.0 | 100.0.. => 0,
        10.0.. => 1,
        _ => 2,
    };
    format!("{value:.decimals$}")
}

/// Figures side by side. Each but the first of a row is also given as a multiple of the first.
pub struct Table {
    contenders: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Table {
    /// A table with these columns and no row.
    pub fn new(contenders: impl IntoIterator<Item = String>) -> Self {
        Self { contenders: contenders.into_iter().collect(), rows: Vec::new() }
    }

    /// Adds a row with a figure, or none, for each contender.
    pub fn figures<F: Figure>(&mut self, label: &str, figures: impl Iterator<Item = Option<F>>) {
        let figures: Vec<_> = figures.collect();
        let cells = figures.iter().enumerate().map(|(column, figure)| match (figure, figures[0]) {
            (None, _) => "not measured".into(),
            (Some(figure), Some(first)) if column > 0 && first.amount() > 0.0 => {
                growth(first, *figure)
            }
            (Some(figure), _) => figure.written(),
        });
        self.texts(label, cells);
    }

    /// Adds a row with a text for each contender.
    pub fn texts(&mut self, label: &str, cells: impl Iterator<Item = String>) {
        self.rows.push([label.into()].into_iter().chain(cells).collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "| | {} |", self.contenders.join(" | "))?;
        writeln!(f, "|---|{}", "--:|".repeat(self.contenders.len()))?;
        self.rows.iter().try_for_each(|row| writeln!(f, "| {} |", row.join(" | ")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ratios_are_to_the_first_column_unless_it_is_zero() {
        let times = |micros: [u64; 2]| micros.map(Duration::from_micros).map(Some).into_iter();
        let mut table = Table::new(["ours".into(), "theirs".into()]);
        table.figures("Load", times([40_000, 1_500_000]));
        table.figures("Idle", times([0, 250]));
        table.figures("Memory", [Some(Bytes(3 << 19)), None].into_iter());
        let expected = "\
| | ours | theirs |
|---|--:|--:|
| Load | 40.0 ms | 1.50 s (37.5x) |
| Idle | 0 µs | 250 µs |
| Memory | 1.50 MiB | not measured |
";
        assert_eq!(table.to_string(), expected);
    }
}

//! The rows of the page's tables that name a target, as `(target: 8x)` or `(at most: 1.2x)`.

use liveconf_benches::table::Table;

/// The best peer's figure, as a multiple of that in a table's first column.
pub struct Ratio {
    pub label: String,
    pub peer: String,
    pub measured: f64,
    pub target: f64,
    /// Whether less is better, as when C is set beside Rust.
    pub is_ceiling: bool,
}

impl Ratio {
    pub fn is_met(&self) -> bool {
        if self.is_ceiling { self.measured <= self.target } else { self.measured >= self.target }
    }
}

/// A column that stands in for a peer, and that no target is about.
const BASELINE: &str = "baseline";

pub fn find(page: &str) -> Vec<Ratio> {
    let (mut section, mut part, mut peers, mut ratios) = ("", "", Vec::new(), Vec::new());
    for line in page.lines() {
        let cells: Vec<_> = line.trim_matches('|').split('|').map(str::trim).collect();
        if let Some(title) = line.strip_prefix("## ") {
            (section, part) = (title, "");
        } else if let Some(title) = line.strip_prefix("### ") {
            part = title.split([';', ',']).next().unwrap_or(title);
        } else if let ["", _, others @ ..] = &cells[..] {
            peers = others.to_vec();
        } else if let [row, _, others @ ..] = &cells[..] {
            let place = if part.is_empty() { section.into() } else { format!("{section}, {part}") };
            let columns = peers.iter().zip(others).filter(|(peer, _)| **peer != BASELINE);
            let each = columns.filter_map(|(peer, cell)| ratio(&place, row, peer, cell));
            ratios.extend(each.min_by(|left, right| left.measured.total_cmp(&right.measured)));
        }
    }
    ratios
}

fn ratio(place: &str, row: &str, peer: &str, cell: &str) -> Option<Ratio> {
    let multiple = |text: &str| text.strip_suffix("x)")?.parse().ok();
    let (name, aim) = row.rsplit_once(" (")?;
    let (kind, target) = aim.split_once(": ")?;
    Some(Ratio {
        label: format!("{place}: {name}"),
        peer: peer.into(),
        measured: multiple(cell.rsplit_once('(')?.1)?,
        target: multiple(target)?,
        is_ceiling: kind == "at most",
    })
}

pub fn table(ratios: &[Ratio]) -> String {
    let mut table = Table::new(["Beside", "Target", "Measured"].map(String::from));
    for ratio in ratios {
        let bound = if ratio.is_ceiling { "at most " } else { "" };
        let measured = match ratio.is_met() {
            true => format!("{}x", ratio.measured),
            false => format!("**{}x, missed**", ratio.measured),
        };
        let cells = [ratio.peer.clone(), format!("{bound}{}x", ratio.target), measured];
        table.texts(&ratio.label, cells.into_iter());
    }
    table.to_string()
}

//! Aligned columns.

use std::borrow::Cow;
use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::text::{is_unprintable, printable};
use super::{Output, style};

const GAP: usize = 2;

/// A wider cell pushes the rest of its own row along, and does not widen every other row.
const MAX_ALIGNED_WIDTH: usize = 120;

pub fn write<'a, const COLUMNS: usize>(
    out: &mut Output,
    headings: [&str; COLUMNS],
    rows: impl Iterator<Item = [Cow<'a, str>; COLUMNS]>,
) -> io::Result<()> {
    let rows: Vec<_> = rows.map(|row| row.map(shown)).collect();
    let widths: [usize; COLUMNS] = std::array::from_fn(|column| {
        let cells = rows.iter().map(|row| row[column].width());
        cells.filter(|&width| width <= MAX_ALIGNED_WIDTH).fold(headings[column].len(), usize::max)
    });

    let heading = out.style(style::HEADING);
    write!(out, "{heading}")?;
    write_row(out, &headings, &widths)?;
    writeln!(out, "{heading:#}")?;
    for row in &rows {
        write_row(out, row, &widths)?;
        writeln!(out)?;
    }
    Ok(())
}

/// An empty cell is a dash, so that `awk` counts columns as the eye does.
fn shown(cell: Cow<str>) -> Cow<str> {
    if cell.is_empty() {
        "-".into()
    } else if cell.contains(is_unprintable) {
        printable(&cell).into_owned().into()
    } else {
        cell
    }
}

fn write_row(out: &mut Output, cells: &[impl AsRef<str>], widths: &[usize]) -> io::Result<()> {
    let mut padding = 0;
    for (cell, width) in cells.iter().map(AsRef::as_ref).zip(widths) {
        write!(out, "{:padding$}{cell}", "")?;
        padding = width.saturating_sub(cell.width()) + GAP;
    }
    Ok(())
}

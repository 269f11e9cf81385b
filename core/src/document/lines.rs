//! Turns byte offsets into line numbers.

use std::cell::OnceCell;

use memchr::memchr_iter;

/// Up to this offset, counting is cheaper than building the index.
const NEAR_START: usize = 1024;

pub(super) struct Lines<'a> {
    text: &'a [u8],
    first: u32,
    breaks: OnceCell<Vec<u32>>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str, first: u32) -> Self {
        // Without its last break, so that the end of the text is on a line that exists.
        let text = text.strip_suffix('\n').unwrap_or(text).as_bytes();
        Self { text, first, breaks: OnceCell::new() }
    }

    pub fn number_at(&self, offset: usize) -> u32 {
        let offset = offset.min(self.text.len());
        let breaks_before = if offset <= NEAR_START {
            memchr_iter(b'\n', &self.text[..offset]).count()
        } else {
            self.breaks
                .get_or_init(|| memchr_iter(b'\n', self.text).map(|at| at as u32).collect())
                .partition_point(|&at| (at as usize) < offset)
        };
        self.first.saturating_add(breaks_before as u32)
    }
}

/// Each line of `text`, with its break, after its offset.
pub(super) fn with_offsets(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut next = 0;
    memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1).chain([text.len()]).filter_map(
        move |end| {
            let start = std::mem::replace(&mut next, end);
            (start < end).then(|| (start, &text[start..end]))
        },
    )
}

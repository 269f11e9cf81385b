//! A watch's response: one event a line.

use std::time::Duration;

use serde::Deserialize;

use super::object::Object;
use crate::api::{self, Failure, Response};

pub enum Event<'a> {
    Put(Object<'a>),
    Delete(Object<'a>),
    Bookmark(Object<'a>),
}

impl<'a> Event<'a> {
    pub fn object(&self) -> &Object<'a> {
        let (Self::Put(object) | Self::Delete(object) | Self::Bookmark(object)) = self;
        object
    }

    /// An ERROR event is the failure that it holds.
    fn parse(line: &'a str) -> Result<Self, Failure> {
        #[derive(Deserialize)]
        struct Line<'a> {
            r#type: &'a str,
            #[serde(borrow)]
            object: Object<'a>,
        }

        let Line { r#type, object } = serde_json::from_str(line)?;
        match r#type {
            "ERROR" => Err(Failure::refused(None, None, &object.body)),
            _ if object.version.is_empty() => {
                Err(Failure::Malformed("an event has no resourceVersion".into()))
            }
            "ADDED" | "MODIFIED" => Ok(Self::Put(object)),
            "DELETED" => Ok(Self::Delete(object)),
            "BOOKMARK" => Ok(Self::Bookmark(object)),
            _ => Err(Failure::Malformed("an event has an unknown type".into())),
        }
    }
}

pub struct Events {
    response: Response,
    buffer: Vec<u8>,
    /// How much of the buffer has been handed out.
    taken: usize,
}

impl Events {
    pub fn new(response: Response) -> Self {
        Self { response, buffer: Vec::new(), taken: 0 }
    }

    /// Waits for at least one whole line, and gives all that have come. `None` is the proper end.
    ///
    /// If the future is dropped, nothing is lost.
    pub async fn next(
        &mut self,
        patience: Duration,
    ) -> Result<Option<impl Iterator<Item = Result<Event<'_>, Failure>>>, Failure> {
        self.buffer.drain(..std::mem::take(&mut self.taken));
        while self.taken == 0 {
            let Some(chunk) = self.response.chunk(patience).await? else {
                let cut = Failure::Connection("the answer was cut short".into());
                return if self.buffer.trim_ascii().is_empty() { Ok(None) } else { Err(cut) };
            };
            let last_line_end = memchr::memrchr(b'\n', &chunk).map(|at| self.buffer.len() + at + 1);
            api::append(&mut self.buffer, &chunk)?;
            self.taken = last_line_end.unwrap_or(0);
        }
        let lines = str::from_utf8(&self.buffer[..self.taken])?.lines();
        Ok(Some(lines.filter(|line| !line.trim_ascii_start().is_empty()).map(Event::parse)))
    }
}

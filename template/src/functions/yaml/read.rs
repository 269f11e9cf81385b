//! yaml.v2's `Unmarshal` into an `interface {}`. Only the first document is read.

use std::io::BufReader;
use std::panic::{AssertUnwindSafe, catch_unwind};

use foldhash::HashMap;
use libyaml_safer::{Encoding, EventData, Parser, ScalarStyle};
use liveconf_yaml::{MISTAKEN_FOR_BOM, STAND_IN, Typed, Typing, needs_stand_ins};

use crate::functions::base64;
use crate::functions::budget::Budget;
use crate::{Context, Depth, Error, Map, Result, Value, types};

/// How many values the aliases of one document may repeat. Go refuses fewer.
const MOST_REPEATED: usize = 2_000_000;

pub(super) fn parse_yaml(context: &mut Context, bytes: &[u8]) -> Result<Value> {
    if bytes.is_empty() {
        return Ok(Map::new(&types::DICT).into());
    }
    let (input, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        return Err(invalid("it is not UTF-8 or UTF-16"));
    }
    let mut input = input.into_owned();
    let has_stand_ins = needs_stand_ins(&input);
    if has_stand_ins {
        input = input.replace(MISTAKEN_FOR_BOM, STAND_IN);
    }
    // The parser panics on a block scalar whose last line has no end.
    let unended = input.chars().next_back().filter(|last| !matches!(last, '\n' | '\r'));
    input.extend(unended.map(|_| '\n'));
    let mut reader = Reader {
        parser: Parser::new(),
        has_stand_ins,
        unended: unended.map(|last| (last, input.len() as u64)),
        anchors: HashMap::default(),
        repeated: 0,
        budget: Budget::new(context.limits()),
    };
    reader.parser.set_encoding(Encoding::Utf8);
    // It widens what it is given to four bytes a character, so it is given a little at a time.
    reader.parser.set_input(BufReader::new(input.as_bytes()));
    // It also panics on a tag that touches a comma, as in `[!a, b]`.
    catch_unwind(AssertUnwindSafe(|| reader.document()))
        .unwrap_or_else(|_| Err(invalid("the parser gave up")))
}

struct Reader<'a> {
    parser: Parser<BufReader<&'a [u8]>>,
    has_stand_ins: bool,
    /// If a newline was added: the character before it, and the offset after it.
    unended: Option<(char, u64)>,
    /// An anchor has no value while its node is still being read.
    anchors: HashMap<String, Option<Value>>,
    repeated: usize,
    budget: Budget,
}

impl Reader<'_> {
    fn document(&mut self) -> Result<Value> {
        let _stream_start = self.next()?;
        if matches!(self.next()?, EventData::StreamEnd) {
            return Ok(Value::Nil);
        }
        let root = self.next_node(Depth::TOP)?;
        let _document_end = self.next()?;
        Ok(root)
    }

    fn next(&mut self) -> Result<EventData> {
        self.budget.check()?;
        let mut event = self.parser.parse().map_err(invalid)?;
        if let EventData::Scalar {
            value, style: ScalarStyle::Literal | ScalarStyle::Folded, ..
        } = &mut event.data
            && let Some((last, _)) = self.unended.filter(|(_, end)| event.end_mark.index >= *end)
            && let Some(rest) = value.strip_suffix('\n')
            && (rest.is_empty() || rest.ends_with([last, '\n']))
        {
            value.pop();
        }
        Ok(event.data)
    }

    fn next_node(&mut self, depth: Depth) -> Result<Value> {
        let event = self.next()?;
        self.node(event, depth)
    }

    fn node(&mut self, event: EventData, depth: Depth) -> Result<Value> {
        match event {
            EventData::Alias { anchor } => match self.anchors.get(&anchor).cloned() {
                Some(Some(value)) => self.copy(&value, depth),
                Some(None) => Err(invalid(format_args!("the anchor {anchor} holds itself"))),
                None => Err(invalid(format_args!("the anchor {anchor} is unknown"))),
            },
            EventData::Scalar { anchor, tag, value, style, .. } => {
                let typing = Typing::new(tag.as_deref(), style == ScalarStyle::Plain);
                self.anchored(anchor, |reader| reader.scalar(value, typing))
            }
            EventData::SequenceStart { anchor, .. } => {
                self.anchored(anchor, |reader| reader.sequence(depth.descend()?))
            }
            EventData::MappingStart { anchor, .. } => {
                self.anchored(anchor, |reader| reader.mapping(depth.descend()?))
            }
            _ => Err(invalid("a value is missing")),
        }
    }

    fn anchored(
        &mut self,
        anchor: Option<String>,
        read: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        let Some(anchor) = anchor else { return read(self) };
        self.anchors.insert(anchor.clone(), None);
        let value = read(self)?;
        // A member that took the same name keeps it.
        self.anchors.entry(anchor).or_default().get_or_insert_with(|| value.clone());
        Ok(value)
    }

    fn scalar(&self, mut text: String, typing: Typing) -> Result<Value> {
        if self.has_stand_ins {
            text = text.replace(STAND_IN, MISTAKEN_FOR_BOM);
        }
        Ok(match typing.resolve(&text).map_err(invalid)? {
            Typed::Null => Value::Nil,
            Typed::Bool(truth) => truth.into(),
            Typed::Integer(number) => {
                i64::try_from(number).map_or((number as u64).into(), Value::int)
            }
            Typed::Float(number) => number.into(),
            Typed::Text if typing == Typing::Binary => {
                base64::STANDARD.decode(text.as_bytes())?.into()
            }
            Typed::Text => text.into(),
        })
    }

    fn sequence(&mut self, depth: Depth) -> Result<Value> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                EventData::SequenceEnd => return Ok(items.into()),
                event => items.push(self.node(event, depth)?),
            }
            self.budget.limits.check_items(items.len())?;
        }
    }

    fn mapping(&mut self, depth: Depth) -> Result<Value> {
        let map = Map::new(&types::ANY_MAP);
        loop {
            let event = self.next()?;
            let is_merge = match &event {
                EventData::MappingEnd => return Ok(map.into()),
                EventData::Scalar { value, tag, style, .. } => {
                    Typing::new(tag.as_deref(), *style == ScalarStyle::Plain).is_merge_key(value)
                }
                _ => false,
            };
            let (key, value) = (self.node(event, depth)?, self.next_node(depth)?);
            match key {
                _ if is_merge => merge(&map, &value)?,
                Value::List(_) | Value::Map(_) => return Err(invalid("a key is a list or a map")),
                key => map.insert(key, value)?,
            }
        }
    }

    /// An alias gives a value of its own, which can be changed without changing the anchor's.
    fn copy(&mut self, value: &Value, depth: Depth) -> Result<Value> {
        self.repeated += 1;
        if self.repeated > MOST_REPEATED {
            return Err(Error::new(format!("the aliases repeat more than {MOST_REPEATED} values")));
        }
        self.budget.check()?;
        let mut copy = |member: &Value| self.copy(member, depth.descend()?);
        match value {
            Value::List(items) => {
                items.iter().map(copy).collect::<Result<Vec<_>>>().map(Into::into)
            }
            Value::Map(map) => {
                let (entries, twin) = (map.entries(), Map::new(map.ty()));
                entries.iter().try_for_each(|(key, member)| twin.insert(key, copy(member)?))?;
                Ok(twin.into())
            }
            scalar => Ok(scalar.clone()),
        }
    }
}

/// Merged entries replace earlier ones. Among a list of maps, the first wins.
fn merge(into: &Map, from: &Value) -> Result<()> {
    let sources = if let Value::List(maps) = from { &maps[..] } else { std::slice::from_ref(from) };
    for source in sources.iter().rev() {
        let Value::Map(source) = source else { return Err(invalid("only maps can be merged")) };
        source.entries().iter().try_for_each(|(key, value)| into.insert(key, value))?;
    }
    Ok(())
}

fn invalid(why: impl std::fmt::Display) -> Error {
    Error::new("the text is not valid YAML").with_detail(why)
}

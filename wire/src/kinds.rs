//! Which collection carries which kind. The names follow no rule, so both ends need a table.

use crate::Protocol;

/// One collection of classic MCP, or one type of xDS.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// The protocol that has it.
    pub protocol: Protocol,
    /// Empty if the collection has no kind of its own, as the mesh settings do not.
    pub kind: String,
    /// The kind's plural, or empty.
    pub plural: String,
    /// The `apiVersion` of its resources, or empty.
    pub api_version: String,
    /// The collection, or the type URL.
    pub collection: String,
    /// The full name of the body's message, or empty.
    pub message: String,
}

impl Row {
    /// The API group; `core` is the group with no name.
    pub fn group(&self) -> &str {
        self.api_version.split_once('/').map_or("core", |(group, _)| group)
    }

    /// The API version within the group.
    pub fn version(&self) -> &str {
        self.api_version.split_once('/').map_or(&self.api_version, |(_, version)| version)
    }

    fn parse(line: &str) -> Result<Self, &'static str> {
        let cells: Vec<_> =
            line.split_whitespace().map(|cell| if cell == "-" { "" } else { cell }).collect();
        let [protocol, kind, plural, api_version, collection, message] = cells[..] else {
            return Err("expected protocol, kind, plural, apiVersion, collection and message");
        };
        let protocol = match protocol {
            "mcp" => Protocol::Mcp,
            "xds" => Protocol::Xds,
            _ => return Err("the protocol must be mcp or xds"),
        };
        if collection.is_empty() {
            return Err("the collection is missing");
        }
        let [kind, plural, api_version, collection, message] =
            [kind, plural, api_version, collection, message].map(String::from);
        Ok(Self { protocol, kind, plural, api_version, collection, message })
    }
}

/// The known collections. Later rows win over earlier ones.
#[derive(Clone, Debug)]
pub struct Table(Vec<Row>);

impl Table {
    /// What Galley 1.2 serves and istiod asks for.
    pub fn built_in() -> Self {
        let mut table = Self(Vec::new());
        table.extend(include_str!("../kinds.txt")).expect("the built-in table is well formed");
        table
    }

    /// Adds rows in the form of `kinds.txt`. A row for a known collection takes its place.
    pub fn extend(&mut self, text: &str) -> Result<(), String> {
        for (index, line) in text.lines().map(str::trim).enumerate() {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let row = Row::parse(line).map_err(|cause| format!("line {}: {cause}", index + 1))?;
            self.0.retain(|old| old.protocol != row.protocol || old.collection != row.collection);
            self.0.push(row);
        }
        Ok(())
    }

    /// Adds the rows in a file's bytes, which may have a byte order mark.
    pub fn extend_from_file(&mut self, saved: &[u8]) -> Result<(), String> {
        let text = liveconf_core::document::decode(saved);
        self.extend(&text.map_err(|error| format!("line {}: {}", error.line, error.cause))?)
    }

    /// A protocol's rows.
    pub fn rows(&self, protocol: Protocol) -> impl DoubleEndedIterator<Item = &Row> {
        self.0.iter().filter(move |row| row.protocol == protocol)
    }

    /// The row of a collection or type URL.
    pub fn by_collection(&self, protocol: Protocol, collection: &str) -> Option<&Row> {
        self.rows(protocol).find(|row| row.collection == collection)
    }

    /// The row of a kind, or failing that of a plural or a kind in another case.
    /// An empty group fits any.
    pub fn by_kind(&self, protocol: Protocol, group: &str, kind: &str) -> Option<&Row> {
        let fits = |row: &&Row| !row.kind.is_empty() && (group.is_empty() || row.group() == group);
        let rows = || self.rows(protocol).rev().filter(fits);
        let is_alias = |name: &str| !name.is_empty() && name.eq_ignore_ascii_case(kind);
        rows()
            .find(|row| row.kind == kind)
            .or_else(|| rows().find(|row| is_alias(&row.kind) || is_alias(&row.plural)))
    }
}

//! URLs by the rules of Go's `net/url`, which, unlike a browser's, normalise next to nothing.

use std::net::Ipv6Addr;

use memchr::{memchr, memrchr};

use crate::call::Dict;
use crate::functions::text::cut;
use crate::{Error, Functions, Map, Result, Str, types};

pub(super) fn register(functions: &mut Functions) {
    declare! { functions:
        "urlParse" => parse,
        "urlJoin" => join,
    }
}

// What each part leaves unescaped, beside letters, digits and `-_.~`.
const HOST: &[u8] = b"!$&'()*+,;=:[]<>\"";
const USER: &[u8] = b"$&+,;=";
const PATH: &[u8] = b"$&+,/:;=@";
const FRAGMENT: &[u8] = b"$&+,/:;=?@!()*";

fn is_plain(byte: u8, part: &[u8]) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) || part.contains(&byte)
}

fn escape(text: &[u8], part: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    for &byte in text {
        if is_plain(byte, part) {
            out.push(byte);
        } else {
            out.extend(percent_encoding::percent_encode_byte(byte).bytes());
        }
    }
    out
}

/// Decodes `%XX`, unless one is malformed or stands for a byte that is not `allowed`.
fn unescape_only(text: &[u8], allowed: fn(u8) -> bool) -> Option<Vec<u8>> {
    let mut pieces = text.split(|&byte| byte == b'%');
    let mut out = pieces.next()?.to_vec();
    for piece in pieces {
        let digit = |index| char::from(*piece.get(index)?).to_digit(16);
        out.push(Some((digit(0)? * 16 + digit(1)?) as u8).filter(|&byte| allowed(byte))?);
        out.extend_from_slice(&piece[2..]);
    }
    Some(out)
}

fn unescape(text: &[u8]) -> Option<Vec<u8>> {
    unescape_only(text, |_| true)
}

fn cut_optional<'t>(text: &'t [u8], separator: &[u8]) -> (&'t [u8], &'t [u8]) {
    cut(text, separator).unwrap_or((text, b""))
}

fn first_name_has_colon(path: &[u8]) -> bool {
    cut_optional(path, b"/").0.contains(&b':')
}

#[derive(Default)]
struct Url<'t> {
    scheme: Vec<u8>,
    opaque: &'t [u8],
    /// Escaped, unlike the host, path and fragment.
    userinfo: Option<Vec<u8>>,
    host: Vec<u8>,
    path: Vec<u8>,
    query: &'t [u8],
    fragment: Vec<u8>,
}

impl<'t> Url<'t> {
    fn parse(text: &'t [u8]) -> Option<Self> {
        let (text, fragment) = cut_optional(text, b"#");
        if text.iter().any(u8::is_ascii_control) {
            return None;
        }
        let (text, query) = cut_optional(text, b"?");
        let (scheme, mut path) =
            cut(text, b":").filter(|(scheme, _)| is_scheme(scheme)).unwrap_or((b"", text));
        let (scheme, fragment) = (scheme.to_ascii_lowercase(), unescape(fragment)?);
        let mut url = Self { scheme, query, fragment, ..Self::default() };
        match (path, url.scheme.is_empty()) {
            ([b'/', b'/', b'/', ..], true) => {}
            ([b'/', b'/', rest @ ..], _) => {
                let mut host;
                (host, path) = rest.split_at(memchr(b'/', rest).unwrap_or(rest.len()));
                if let Some(at) = memrchr(b'@', host) {
                    (url.userinfo, host) = (Some(normal_userinfo(&host[..at])?), &host[at + 1..]);
                }
                url.host = parse_host(host, &url.scheme)?;
            }
            ([b'/', ..], _) => {}
            (_, false) => url.opaque = std::mem::take(&mut path),
            (_, true) if first_name_has_colon(path) => return None,
            (_, true) => {}
        }
        Some(Self { path: unescape(path)?, ..url })
    }

    fn hostname(&self) -> &[u8] {
        let port = memrchr(b':', &self.host).filter(|&colon| is_port(&self.host[colon..]));
        match &self.host[..port.unwrap_or(self.host.len())] {
            [b'[', name @ .., b']'] | name => name,
        }
    }
}

fn is_scheme(name: &[u8]) -> bool {
    name.first().is_some_and(u8::is_ascii_alphabetic)
        && name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte))
}

/// Whether it is nothing, or a colon and any digits.
fn is_port(text: &[u8]) -> bool {
    text.split_first()
        .is_none_or(|(&first, rest)| first == b':' && rest.iter().all(u8::is_ascii_digit))
}

fn normal_userinfo(text: &[u8]) -> Option<Vec<u8>> {
    text.iter().all(|&byte| is_plain(byte, b":!$&'()*+,;=%@")).then_some(())?;
    let parts =
        text.splitn(2, |&byte| byte == b':').map(|part| Some(escape(&unescape(part)?, USER)));
    Some(parts.collect::<Option<Vec<_>>>()?.join(&b':'))
}

fn parse_host(text: &[u8], scheme: &[u8]) -> Option<Vec<u8>> {
    let legal = |&byte: &u8| is_plain(byte, HOST) || byte == b'%' || !byte.is_ascii();
    if !text.iter().all(legal) || text.iter().skip(1).any(|&byte| byte == b'[') {
        return None;
    }
    if text.starts_with(b"[") {
        let (address, port) = text.split_at(memrchr(b']', text)? + 1);
        let address = &address[1..address.len() - 1];
        let zoned = cut(address, b"%25").filter(|(_, zone)| !zone.is_empty());
        str::from_utf8(zoned.map_or(address, |(address, _)| address))
            .ok()?
            .parse::<Ipv6Addr>()
            .ok()?;
        let allowed = |byte| is_plain(byte, HOST) || b"% ".contains(&byte);
        return unescape_only(text, allowed).filter(|_| is_port(port));
    }
    // Other schemes may list several hosts, as those of databases do.
    let colon =
        if matches!(scheme, b"http" | b"https") { memchr(b':', text) } else { memrchr(b':', text) };
    let port = &text[colon.unwrap_or(text.len())..];
    unescape_only(text, |byte| !byte.is_ascii() || byte == b'%').filter(|_| is_port(port))
}

fn parse(text: &[u8]) -> Result<Map> {
    let url = Url::parse(text).ok_or_else(|| Error::new("not a URL").quoting(text))?;
    let parts: [(&str, &[u8]); 8] = [
        ("fragment", &url.fragment),
        ("host", &url.host),
        ("hostname", url.hostname()),
        ("opaque", url.opaque),
        ("path", &url.path),
        ("query", url.query),
        ("scheme", &url.scheme),
        ("userinfo", url.userinfo.as_deref().unwrap_or_default()),
    ];
    Ok(Map::from_entries(&types::DICT, parts))
}

fn join(parts: Dict) -> Result<Vec<u8>> {
    let part = |name: &str| match parts.get_str(name) {
        Some(value) => {
            value.as_str().cloned().ok_or_else(|| Error::new(format!("the {name} is not a string")))
        }
        None => Ok(Str::EMPTY),
    };
    let (scheme, opaque, host) = (part("scheme")?, part("opaque")?, part("host")?);
    let (path, userinfo) = (part("path")?, userinfo_prefix(&part("userinfo")?)?);
    let path = if *path == *b"*" { path.to_vec() } else { escape(&path, PATH) };
    let authority = [userinfo, escape(&host, HOST)].concat();

    let mut out = if scheme.is_empty() { Vec::new() } else { [&scheme, &b":"[..]].concat() };
    if opaque.is_empty() {
        if !authority.is_empty() || (!scheme.is_empty() && !path.is_empty()) {
            out.extend(b"//".iter().chain(&authority));
        }
        if !host.is_empty() && path.first().is_some_and(|&first| first != b'/') {
            out.push(b'/');
        } else if out.is_empty() && first_name_has_colon(&path) {
            out.extend(b"./");
        }
        out.extend(path);
    }
    out.extend_from_slice(&opaque);
    for (mark, text) in
        [(b'?', part("query")?.to_vec()), (b'#', escape(&part("fragment")?, FRAGMENT))]
    {
        out.extend((!text.is_empty()).then_some(mark).into_iter().chain(text));
    }
    Ok(out)
}

/// What goes before the host. Sprig reads it as part of a URL, so a `/`, `?` or `#` ends it.
fn userinfo_prefix(text: &[u8]) -> Result<Vec<u8>> {
    let whole = [b"any://", text, b"@host"].concat();
    let url = Url::parse(&whole).ok_or_else(|| Error::new("the userinfo is not valid"))?;
    let userinfo = url.userinfo.filter(|_| !text.is_empty());
    Ok(userinfo.map_or(Vec::new(), |userinfo| [&userinfo[..], b"@"].concat()))
}

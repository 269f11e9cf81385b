//! Reads the Markdown pages.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::in_repository;

#[derive(Default)]
pub struct Page {
    pub path: PathBuf,
    pub anchors: Vec<String>,
    pub links: Vec<String>,
    pub blocks: Vec<Block>,
}

pub struct Block {
    line: usize,
    pub language: String,
    pub text: String,
}

impl Page {
    pub fn read(path: &Path) -> Self {
        let markdown = fs::read_to_string(path).unwrap();
        let mut page = Self { path: path.into(), ..Self::default() };
        let (mut text, mut language) = (String::new(), String::new());
        for (event, span) in Parser::new_ext(&markdown, Options::ENABLE_TABLES).into_offset_iter() {
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.to_string());
                }
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::Start(Tag::CodeBlock(kind)) => {
                    text.clear();
                    language = match kind {
                        CodeBlockKind::Fenced(name) => name.to_string(),
                        CodeBlockKind::Indented => String::new(),
                    };
                }
                Event::Text(piece) | Event::Code(piece) => text.push_str(&piece),
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&text)),
                Event::End(TagEnd::CodeBlock) => page.blocks.push(Block {
                    line: markdown[..span.start].lines().count() + 1,
                    language: language.clone(),
                    text: text.clone(),
                }),
                _ => {}
            }
        }
        page
    }

    /// The README, and then the pages under `docs/`.
    pub fn all() -> Vec<Self> {
        let docs = fs::read_dir(in_repository("docs")).unwrap().map(|it| it.unwrap().path());
        let docs = docs.filter(|path| path.extension().is_some_and(|it| it == "md"));
        [in_repository("README.md")].into_iter().chain(docs).map(|it| Self::read(&it)).collect()
    }
}

fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|&it| it.is_alphanumeric() || " -_".contains(it));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

/// Fails with the place of each `wanted` block that `check` refuses, or if none is wanted.
#[track_caller]
pub fn check_blocks(wanted: impl Fn(&Block) -> bool, check: impl Fn(&Block) -> Result<(), String>) {
    let (mut checked, mut faults) = (0, Vec::new());
    for page in Page::all() {
        for block in page.blocks.iter().filter(|block| wanted(block)) {
            checked += 1;
            if let Err(cause) = check(block) {
                faults.push(format!("{}:{}: {cause}", page.path.display(), block.line));
            }
        }
    }
    assert!(checked > 0, "no such block was found");
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

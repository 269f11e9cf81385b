//! Links between the pages, and from them to the code.

use crate::pages::Page;

fn resolves(page: &Page, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
    target.exists()
        && (anchor.is_empty() || Page::read(&target).anchors.iter().any(|it| it == anchor))
}

#[test]
fn every_relative_link_and_anchor_resolves() {
    let mut dead = Vec::new();
    for page in Page::all() {
        let relative = page.links.iter().filter(|link| !link.contains("://"));
        let unresolved = relative.filter(|link| !resolves(&page, link));
        dead.extend(unresolved.map(|link| format!("{}: {link}", page.path.display())));
    }
    assert!(dead.is_empty(), "{}", dead.join("\n"));
}

#[test]
fn a_dead_link_is_noticed() {
    let readme = &Page::all()[0];
    assert!(resolves(readme, "#limits") && resolves(readme, "docs/cli.md#sources"));
    for link in ["#nowhere", "docs/nowhere.md", "docs/cli.md#nowhere"] {
        assert!(!resolves(readme, link), "{link}");
    }
}

#[test]
fn the_readme_lists_every_page() {
    let pages = Page::all();
    for page in &pages[1..] {
        let link = format!("docs/{}", page.path.file_name().unwrap().display());
        assert!(pages[0].links.contains(&link), "{link}");
    }
}

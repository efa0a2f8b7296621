//! A redesign that changes the names, positions and markup of controls, but not their behaviour.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::LazyLock,
};

use regex::{Captures, Regex};

use super::bugs::{SourceEdit, apply_edits};

pub(super) const EDITS: &[SourceEdit] = &[
    (">Sign in</button>", ">Log in</button>"),
    (">Sign out<", ">Log out<"),
    (">Email</label>", ">Email address</label>"),
    (">Shop</a>", ">Store</a>"),
    (">Orders</a>", ">My orders</a>"),
    ("\"Search products\"", "\"Find a product\""),
    (">Sort by<", ">Order by<"),
    (">Add to cart<", "><span>Add to basket</span><"),
    (">Continue to checkout<", "><span>Proceed to checkout</span><"),
    (">Place order<", "><span>Place your order</span><"),
    (">Remove<", ">Remove item<"),
    (">Full name</label>", ">Your name</label>"),
    (">Previous<", ">Previous page<"),
    (">Next<", ">Next page<"),
    (">Add address<", ">Add a new address<"),
    (">Save address<", ">Save<"),
    (r#"<ul id="products""#, r#"<div role="list" id="products""#),
    ("\"products-title\"></ul>", "\"products-title\"></div>"),
    (r#"<li class="product">"#, r#"<div role="listitem" class="product">"#),
    (
        "</div>\n  </li>\n</template>\n\n<template id=\"line\">",
        "</div></div></template><template id=\"line\">",
    ),
    (r#"<div class="field">"#, r#"<div class="field" data-part="field">"#),
    (r#"class="menu""#, r#"class="menu rail""#),
];

/// Pairs of a regex and an anchor string. The regex's match is moved before the anchor.
const MOVES: &[(&str, &str)] = &[
    (r#"(?s)<nav id="menu".*?</nav>"#, r#"<p id="trouble""#),
    (r#"(?s)<div class="sidebar">.*?\n  </div>"#, r#"<section aria-labelledby="products-title">"#),
    (r#"<button id="cancel".*?</button>"#, r#"<button class="primary">Save address"#),
];

pub(super) fn transform_html(mut html: String) -> String {
    static MOVE_PATTERNS: LazyLock<Vec<Regex>> =
        LazyLock::new(|| MOVES.iter().map(|(source, _)| compile_regex(source)).collect());
    static CLASSES: LazyLock<Regex> = LazyLock::new(|| compile_regex(r#"class="([^"]*)""#));
    for (regex, (_, landmark)) in MOVE_PATTERNS.iter().zip(MOVES) {
        if let Some(found) = regex.find(&html).map(|found| found.as_str().to_owned()) {
            html = html.replace(&found, "").replace(landmark, &format!("{found}{landmark}"));
        }
    }
    let rename = |found: &Captures| {
        format!(
            r#"class="{}""#,
            found[1].split(' ').map(hash_class_name).collect::<Vec<_>>().join(" ")
        )
    };
    CLASSES.replace_all(&apply_edits(html, EDITS), rename).into_owned()
}

pub(super) fn transform_css(css: String) -> String {
    static SELECTOR: LazyLock<Regex> = LazyLock::new(|| compile_regex(r"(\.)([a-z][a-z-]*)"));
    rename_classes(&SELECTOR, &(css + include_str!("../../ai-browser-lab/redesign.css")))
}

pub(super) fn transform_script(js: String) -> String {
    static SELECTOR: LazyLock<Regex> =
        LazyLock::new(|| compile_regex(r"(find\('\.)([a-z][a-z-]*)"));
    rename_classes(&SELECTOR, &js)
}

fn rename_classes(selector: &Regex, source: &str) -> String {
    selector
        .replace_all(source, |found: &Captures| found[1].to_owned() + &hash_class_name(&found[2]))
        .into()
}

/// Returns a hashed class name for `name`, as a bundler would generate.
fn hash_class_name(name: &str) -> String {
    let mut hasher = DefaultHasher::new();
    name.hash(&mut hasher);
    format!("css-{:08x}", hasher.finish() as u32)
}

fn compile_regex(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

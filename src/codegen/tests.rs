//! Tests that do not need Node.js. `tests/it/specs.rs` runs the rendered code.

use super::{FileNames, js, names::VariableNames, suppressed_writes::SuppressedWrites};
use crate::trace::Endpoint;

#[test]
fn file_names_are_safe_and_distinct() {
    let mut names = FileNames::default();
    let long = "x".repeat(300);
    let texts = ["Größe ändern", "../../etc", "GROSSE ANDERN!", "CON", "support", "???", "", &long];
    let expected = [
        "grosse-andern",
        "etc",
        "grosse-andern-2",
        "con-2",
        "support-2",
        "unnamed",
        "unnamed-2",
        &long[..60],
    ];
    assert_eq!(texts.map(|text| names.allocate_name(text)), expected);
}

#[test]
fn variable_names_are_unique_valid_identifiers() {
    let mut names = VariableNames::default();
    let texts = ["order number", "ORDER_NUMBER", "class", "2fa", "", "expect"];
    let expected = ["orderNumber", "orderNumber2", "class2", "value2fa", "value", "expect2"];
    assert_eq!(texts.map(|text| names.allocate_name(text)), expected);
}

#[test]
fn regex_literal_is_always_terminated() {
    for (pattern, code) in [
        (r"a/(\d+)", r"/a\/(\d+)/"),
        (r"[/]\/", r"/[/]\//"),
        ("a\nb\u{2028}", r"/a\nb\u2028/"),
        (r"\#\-(\p{L}[a\-z])", r"/#-(\p{L}[a\-z])/u"),
        ("[a", "new RegExp('[a')"),
        ("a\\", r"new RegExp('a\\')"),
        ("*a", "new RegExp('*a')"),
        ("", "new RegExp('')"),
    ] {
        assert_eq!(js::build_regex(pattern).format_inline(), code);
    }
}

#[test]
fn detects_overlap_of_suppressed_and_sent_write() {
    let write =
        |method: &str, pattern: &str| Endpoint { method: method.into(), pattern: pattern.into() };
    let suppressed = SuppressedWrites::new(&[write("POST", "/items/*")]);
    assert!(suppressed.may_block(&write("POST", "/items/new?draft=1")));
    assert!(!suppressed.may_block(&write("PUT", "/items/new")));
    assert!(!suppressed.may_block(&write("POST", "/users/*")));
    assert!(!suppressed.may_block(&write("POST", "/items/*/notes")));
}

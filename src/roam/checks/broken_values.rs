//! A program's non-values, shown to the user.

use super::{Invariant, InvariantResult};
use crate::{
    page::Element,
    roam::{
        probe_context::ProbeContext,
        violation::{Violation, build_text_locator},
    },
    semantics::{documentation::is_documented, items, words},
    session::{ActionEffect, Result},
    trace::Assertion,
};

pub const WATCHER: Invariant = Invariant {
    kind: "value",
    title: "No page shows NaN, undefined or the like",
    evaluate: |roamer, effect| Box::pin(judge(roamer, effect)),
};

const NON_VALUES: [&str; 8] = [
    "NaN",
    "undefined",
    "[object Object]",
    "Invalid Date",
    "Invalid date",
    "<no value>",
    "<nil>",
    "null",
];
/// In a longer text, the word is more likely being talked about.
const MOST_OTHER_WORDS: usize = 7;

pub fn is_quoted_code(wording: Element<'_>) -> bool {
    wording.self_and_ancestors().any(|it| {
        matches!(&*it.tag, "pre" | "code" | "samp" | "kbd")
            || it.textual
            || words::contains_any_phrase(&it.classes, &["code", "editor", "diff", "json"])
    })
}

/// The word that may make a page with this text a finding.
pub fn hint_in(text: &str) -> Option<&'static str> {
    let mut there = NON_VALUES.into_iter().filter(|word| *word != "null" && text.contains(word));
    there.find(|word| words::find_substring(text, word) == Some(word))
}

async fn judge(roamer: &mut ProbeContext<'_>, effect: &ActionEffect) -> Result<InvariantResult> {
    let page = &effect.after;
    let is_typed = |word: &str| {
        page.visible_elements()
            .any(|it| it.textual && it.value.as_deref().is_some_and(|value| value.contains(word)))
    };
    let mut suspicions = Vec::new();
    for word in NON_VALUES.into_iter().filter(|word| page.text().contains(word) && !is_typed(word))
    {
        // The app's reply to a write is made from a template, however long it is.
        let is_reply = |it: Element| {
            effect.wrote
                && !effect.before.text().contains(word)
                && (it.self_and_ancestors().any(Element::is_message)
                    || effect.before.url == page.url && items::find_enclosing_item(it).is_none())
        };
        let shows_it = |it: &Element| {
            words::find_substring(it.text(), word) == Some(word)
                && (words::tokenize_text(it.text()).len() <= MOST_OTHER_WORDS || is_reply(*it))
        };
        // The reply to a write is no documentation, whatever the page is about.
        let is_leak = |wording: &Element| {
            !is_quoted_code(*wording) && (is_reply(*wording) || !is_documented(*wording, word))
        };
        let Some(wording) = page.root().text_elements().filter(shows_it).find(is_leak) else {
            continue;
        };
        let line = wording.to_single_line();
        let gist = if line == word { word } else { around(&line, word) };
        let key = format!("{word} {} {}", wording.tag, wording.classes);
        let found = Violation::warning(
            "invalid-value-in-text",
            key,
            format!("The page shows \"{gist}\""),
            format!("{} does not show \"{word}\"", ProbeContext::format_page_url(page)),
            format!("It shows \"{line}\"."),
        );
        // Tools for developers show null and undefined on purpose, and a title may be about them.
        let is_a_name = wording.self_and_ancestors().take(2).any(|it| it.role == "link")
            && line != word
            && word != "NaN";
        suspicions.push(
            if word == "null"
                || is_a_name
                || word == "Invalid date"
                    && (line != word
                        || wording
                            .self_and_ancestors()
                            .take(4)
                            .any(|it| it.is_message() || it.tag == "form"))
            {
                found
            } else {
                found.into_bug(Assertion::Hidden { on: build_text_locator(gist, line == word) })
            },
        );
    }
    suspicions.extend(in_field(roamer, effect).await?);
    Ok(Some(suspicions))
}

/// Roaming never types such a word, so a field that holds just that got it from the app.
async fn in_field(
    roamer: &mut ProbeContext<'_>,
    effect: &ActionEffect,
) -> Result<Option<Violation>> {
    let held = |it| {
        Some((it, Element::node(it).value.as_deref().filter(|it| NON_VALUES[..4].contains(it))?))
    };
    let Some((field, word)) = effect.after.root().controls().filter(|it| it.textual).find_map(held)
    else {
        return Ok(None);
    };
    let found = Violation::warning(
        "invalid-value-in-field",
        format!("{word} {}", field.label()),
        format!("The {field} holds \"{word}\""),
        format!("The {field} does not hold \"{word}\""),
        format!("It does on {}.", ProbeContext::format_page_url(&effect.after)),
    );
    Ok(Some(found.into_bug(roamer.build_negated_value_assertion(field, word).await?)))
}

/// The word with the text beside it, up to any number, so that "NaN" does not also find "Finance".
fn around<'a>(line: &'a str, word: &str) -> &'a str {
    line.split(|it: char| it.is_ascii_digit())
        .find(|part| part.contains(word))
        .unwrap_or(line)
        .trim()
}

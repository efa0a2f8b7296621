//! Text that reaches the page as the program had it: wrongly decoded, escaped twice, or not filled in.

use std::sync::LazyLock;

use regex::{Regex, RegexSet};

use super::{Invariant, InvariantResult, broken_values::is_quoted_code, totals::money};
use crate::{
    page::Element,
    roam::{
        probe_context::ProbeContext,
        values::SPECIAL_CHARACTERS,
        violation::{Violation, build_text_locator},
    },
    semantics::{documentation::is_documented, words},
    session::{ActionEffect, Result},
    trace::Assertion,
};

pub const WATCHER: Invariant = Invariant {
    kind: "raw-text",
    title: "No page shows garbled letters, entities or unfilled templates",
    evaluate: |roamer, effect| Box::pin(judge(roamer, effect)),
};

/// In a longer text, such a thing is more likely being talked about.
const LONGEST: usize = 120;

struct Flaw {
    code: &'static str,
    name: &'static str,
    pattern: &'static str,
    /// Whether the app wrote it there, and not one of its users.
    is_sure: fn(Element<'_>) -> bool,
}

const FLAWS: [Flaw; 6] = [
    Flaw {
        code: "text-wrongly-decoded",
        name: "wrongly decoded letters",
        pattern: r"\p{L}Ã[\u{a0}-\u{bf}]|â€[™œ“”]",
        is_sure: |_| true,
    },
    Flaw {
        code: "html-entity-shown",
        name: "an HTML entity",
        pattern: r"&(amp|quot|apos|lt|gt|nbsp|#\d{2,4}|#x[0-9a-fA-F]{2,4});",
        is_sure: |_| true,
    },
    Flaw {
        code: "markup-shown",
        name: "markup",
        pattern: r"</(a|b|i|p|em|strong|span)>",
        is_sure: is_apps_own,
    },
    Flaw {
        code: "template-unfilled",
        name: "an unfilled template",
        pattern: r"\{\{ ?[\w.]+ ?\}\}|\$\{[\w.]+\}|%![a-z]\(|%\(\w+\)[sd]",
        is_sure: is_apps_own,
    },
    Flaw {
        code: "translation-key-shown",
        name: "a key in place of its translation",
        pattern: r"^[a-z]+(\.[a-z]+)+[._][a-z_]+$",
        is_sure: |it| it.self_and_ancestors().take(2).any(|it| it.submits || it.tag == "label"),
    },
    Flaw {
        code: "amount-unrounded",
        name: "an unrounded amount",
        pattern: r"\d[.,]\d{0,3}(0{9,}|9{9,})\d{1,2}\b",
        is_sure: |it| it.self_and_ancestors().take(2).any(|it| !money(it).is_empty()),
    },
];

/// A message, the page's title or a form's button.
fn is_apps_own(wording: Element<'_>) -> bool {
    let is_about_templates = words::contains_any_phrase(
        wording.page.text(),
        &["template", "templates", "variables", "placeholders"],
    );
    !is_about_templates
        && wording
            .self_and_ancestors()
            .take(3)
            .any(|it| it.is_message() || it.submits || it.tag == "h1")
}

fn flaws_in(text: &str) -> impl Iterator<Item = (&'static Flaw, &str)> {
    static ANY: LazyLock<RegexSet> =
        LazyLock::new(|| RegexSet::new(FLAWS.map(|it| it.pattern)).unwrap());
    let found = move |index: usize| {
        Some((&FLAWS[index], Regex::new(FLAWS[index].pattern).ok()?.find(text)?.as_str()))
    };
    ANY.matches(text).into_iter().filter_map(found)
}

/// The flaw that may make a page with this text a finding. A file's name looks like a translation's key.
pub fn hint_in(text: &str) -> Option<&'static str> {
    flaws_in(text).find(|(_, found)| *found != text || !text.contains('.')).map(|(it, _)| it.name)
}

async fn judge(roamer: &mut ProbeContext<'_>, effect: &ActionEffect) -> Result<InvariantResult> {
    let page = &effect.after;
    // What roaming entered is judged where it is saved, and a frame may show anybody's document.
    let is_judged = |it: &Element| {
        let text = it.text();
        text.len() < LONGEST
            && text.contains(['Ã', 'â', '&', '<', '{', '%', '.', ','])
            && it.document == page.root().document
            && roamer.find_token(text).is_none()
            && !text.contains(&SPECIAL_CHARACTERS[..2])
    };
    let mut suspicions = Vec::new();
    for wording in page.root().text_elements().filter(is_judged) {
        let is_sure = |(flaw, found): &(&Flaw, &str)| {
            (flaw.is_sure)(wording) && !is_quoted_code(wording) && !is_documented(wording, found)
        };
        for (Flaw { code, name, .. }, found) in flaws_in(wording.text()).filter(is_sure) {
            let suspicion = Violation::warning(
                code,
                *name,
                format!("The page shows {name}"),
                format!("{} does not show \"{found}\"", ProbeContext::format_page_url(page)),
                format!("It shows \"{}\".", wording.to_single_line()),
            );
            suspicions.push(
                suspicion.into_bug(Assertion::Hidden { on: build_text_locator(found, false) }),
            );
        }
    }
    Ok(Some(suspicions))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_flaw_is_told_from_ordinary_text() {
        let flawed = [
            "CafÃ©",
            "Q&amp;A",
            "<b>Hi</b>",
            "Hi {{ name }}",
            "cart.button.pay",
            "59.970000000000006",
        ];
        for (text, flaw) in flawed.into_iter().zip(&FLAWS) {
            assert_eq!(flaws_in(text).map(|(it, _)| it.name).collect::<Vec<_>>(), [flaw.name]);
        }
        for text in ["SÃO PAULO", "R&D; sales", "a < b", "{name}", "notes.txt", "1,000,000.00"] {
            assert_eq!(flaws_in(text).count(), 0, "{text}");
        }
    }
}

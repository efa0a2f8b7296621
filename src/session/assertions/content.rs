//! Evaluates a `ContentAssertion` on a snapshot, as `templates/support/content.ts` does in a spec.

use std::collections::HashSet;

use serde_json::json;

use crate::session::error::Result;
use crate::{
    browser::BrowserContext,
    page::{Element, Page},
    semantics::{content, page_state::find_page_problem},
    text::amount_template::read_amount,
    trace::{ContentAssertion, Locator, LocatorPart, MatchExtent, PageError, PageErrorKind},
};

/// Returns the elements of `page` that `locator` matches and that are displayed.
pub(super) async fn resolve_displayed<'a>(
    context: &BrowserContext,
    page: &'a Page,
    locator: &Locator,
) -> Result<Vec<Element<'a>>> {
    if locator.0.is_empty() {
        return Ok(vec![page.root()]);
    }
    let (document, parts) = match locator.0.iter().rposition(|part| *part == LocatorPart::Frame) {
        Some(index) => {
            let owner =
                context.inspect_locator(&Locator(locator.0[..index].to_vec())).await?.element_id;
            let Some(body) = owner.and_then(|key| page.find(key)?.children().next()) else {
                return Ok(Vec::new());
            };
            (body.document, &locator.0[index + 1..])
        }
        None => (page.root().document, &locator.0[..]),
    };
    let ids: HashSet<u32> = context.call_script(document, "resolveIds", json!([parts])).await?;
    Ok(page
        .visible_elements()
        .filter(|element| element.document == document && ids.contains(&element.id))
        .collect())
}

/// Returns whether `check` passes for `matches`. `page_errors` are the flow's script errors.
pub(super) fn evaluate_content(
    check: &ContentAssertion,
    mut matches: Vec<Element<'_>>,
    page_errors: &[PageError],
) -> bool {
    let unique_match = matches.first().copied().filter(|_| matches.len() == 1);
    content::retain_records(&mut matches);
    match check {
        ContentAssertion::Text { text, extent, negated, section } => {
            let actual = unique_match.and_then(|scope| match section {
                Some(section) => content::get_section_text(
                    scope.text(),
                    &section.from.to_string(),
                    &section.to.to_string(),
                ),
                None if *negated && *extent == MatchExtent::Phrase => {
                    let labels =
                        content::find_labelled_elements(scope).map(|element| &*element.node().name);
                    Some(labels.chain([scope.text()]).collect::<Vec<_>>().join("\n"))
                }
                None => Some(scope.text().to_owned()),
            });
            actual.is_some_and(|actual| {
                content::matches_text(&actual, &text.to_string(), *extent) != *negated
            })
        }
        ContentAssertion::EachText { text, extent, negated } => matches
            .iter()
            .all(|row| content::matches_text(row.text(), &text.to_string(), *extent) != *negated),
        ContentAssertion::Amount { template, style, compare, number } => unique_match
            .and_then(|scope| {
                read_amount(
                    &scope.get_amount_text().replace('\t', " "),
                    &template.to_string(),
                    *style,
                )
            })
            .is_some_and(|actual| compare.evaluate(actual, *number)),
        ContentAssertion::Count { compare, count } => {
            compare.evaluate(matches.len() as f64, *count as f64)
        }
        ContentAssertion::NamedElement { name, negated } => unique_match.is_some_and(|scope| {
            content::find_named_element(scope, &name.to_string()).is_some() != *negated
        }),
        ContentAssertion::Marked { negated } => {
            unique_match.is_some_and(|element| element.is_current() != *negated)
        }
        ContentAssertion::NoMessage { kind } => {
            unique_match.is_some_and(|scope| content::find_message(scope, *kind).is_none())
        }
        ContentAssertion::Ready { allows_error_page } => {
            unique_match.is_some_and(|scope| find_page_problem(scope, *allows_error_page).is_none())
        }
        ContentAssertion::NeverText { text } => unique_match.is_some_and(|scope| {
            !content::matches_text(scope.text(), &text.to_string(), MatchExtent::Phrase)
        }),
        ContentAssertion::NoScriptError { console } => {
            !page_errors.iter().any(|error| *console || error.kind == PageErrorKind::Exception)
        }
    }
}

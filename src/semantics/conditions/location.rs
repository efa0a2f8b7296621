//! Predicates on the URL, the title, the page's name and the sign-in state.

use super::{
    ConditionResult,
    assertion_templates::{assert_count_within, assert_element, assert_page},
};
use crate::{
    page::{LocatorHints, Page, build_url_pattern},
    semantics::{
        controls,
        page_identity::{PageNameEvidence, identify_page},
        region::Region,
        resolution::find_best_element,
        words::{self, TextQuery},
    },
    text::phrase::find_affirmed_phrase,
    trace::{
        Assertion, ComparisonOperator, ContentAssertion, Locator, LocatorPart, MatchExtent,
        TextMatch,
    },
};

/// The minimum score of a "Sign in" or "Sign out" control.
const MIN_SESSION_CONTROL_SCORE: f32 = 0.65;

pub(super) fn evaluate_url(page: &Page, text: &str, whole: bool) -> ConditionResult {
    let actual = format!("the address is {}", page.url);
    let Ok(url) = url::Url::parse(&page.url) else { return ConditionResult::unknown(actual) };
    let decode = |encoded: &str| {
        percent_encoding::percent_decode_str(encoded).decode_utf8_lossy().into_owned()
    };
    let expected =
        url.join(text).ok().filter(|_| whole && (text.starts_with('/') || text.contains("://")));
    let Some(expected) = expected else {
        let holds = decode(url.as_str()).contains(&decode(text));
        return ConditionResult::new(
            holds,
            actual,
            [assert_page(Assertion::UrlContains { text: text.into(), negated: !holds })],
        );
    };
    let get_suffix = |parsed: &url::Url| {
        format!(
            "{}{}",
            if expected.query().is_some() { parsed.query().unwrap_or("") } else { "" },
            parsed.fragment().filter(|_| expected.fragment().is_some()).unwrap_or("")
        )
    };
    let holds = url.origin() == expected.origin()
        && url.path().trim_end_matches('/') == expected.path().trim_end_matches('/')
        && get_suffix(&url) == get_suffix(&expected);
    let pattern = format!(
        "{}{}",
        if holds { url.path() } else { expected.path() },
        &expected[url::Position::AfterPath..]
    );
    ConditionResult::new(
        holds,
        actual,
        [assert_page(Assertion::Url { pattern: pattern.into(), negated: !holds })],
    )
}

pub(super) fn evaluate_title(page: &Page, text: &str, whole: bool) -> ConditionResult {
    let title = &page.title;
    let matched_text = find_affirmed_phrase(title, text)
        .filter(|substring| !whole || substring.len() == title.trim().len());
    let check = Assertion::Title {
        text: matched_text.unwrap_or(text).into(),
        text_match: if whole { TextMatch::Exact } else { TextMatch::Contains },
        negated: matched_text.is_none(),
    };
    ConditionResult::new(
        matched_text.is_some(),
        format!("the title is \"{title}\""),
        [assert_page(check)],
    )
}

pub(super) fn evaluate_sign_in(page: &Page) -> ConditionResult {
    let (sign_out, sign_in) = (TextQuery::new("sign out"), TextQuery::new("sign in"));
    let find_control = |query: &TextQuery, hidden: bool| {
        find_best_element(
            page.elements().filter(|element| element.control && element.hidden == hidden),
            MIN_SESSION_CONTROL_SCORE,
            |element| controls::score_element(element, query),
        )
    };
    let assert_visible = |element| {
        [assert_element(element, LocatorHints::default(), |on| Assertion::Visible { on })]
    };
    if let Some(element) = find_control(&sign_out, false) {
        return ConditionResult::new(
            true,
            format!("the page offers {element}"),
            assert_visible(element),
        );
    }
    if let Some(element) = find_control(&sign_in, false)
        .or_else(|| page.visible_elements().find(|field| field.input == "password"))
    {
        return ConditionResult::new(
            false,
            format!("the page offers {element}"),
            assert_visible(element),
        );
    }
    let no_password = assert_count_within(
        &Region::from_root(page.root()),
        vec![LocatorPart::Css { selector: "input[type=password]".into() }],
        ComparisonOperator::Equal,
        0,
    );
    match find_control(&sign_out, true).is_some()
        || ["signed in", "logged in", "welcome"]
            .iter()
            .any(|phrase| find_affirmed_phrase(page.text(), phrase).is_some())
    {
        true => {
            ConditionResult::new(true, "the page does not ask to sign in".into(), [no_password])
                .with_absence(&[])
        }
        false => {
            ConditionResult::unknown("the page offers neither to sign in nor to sign out".into())
        }
    }
}

pub(super) fn evaluate_page_name(page: &Page, name: &str) -> ConditionResult {
    let actual = format!("the page is \"{}\" at {}", page.title, page.url);
    let Ok(url) = url::Url::parse(&page.url) else { return ConditionResult::unknown(actual) };
    let same_url = assert_page(Assertion::Url {
        pattern: build_url_pattern(&url, true).into(),
        negated: false,
    });
    let title_check = |text: &str, negated| {
        assert_page(Assertion::Title {
            text: text.into(),
            text_match: TextMatch::Contains,
            negated,
        })
    };
    let assertions = match identify_page(page, name) {
        Some(PageNameEvidence::Heading(heading)) => {
            let hints = LocatorHints { without_numbers: true, ..LocatorHints::default() };
            let visible = assert_element(heading, hints, |on| Assertion::Visible { on });
            let selector = format!("{}:not(aside *, nav *)", heading.tag);
            let parts = words::find_substring(heading.text(), name).map(|text| {
                vec![
                    LocatorPart::Css { selector: selector.into() },
                    LocatorPart::HasText { text: text.into() },
                ]
            });
            let is_title =
                parts.filter(|_| heading.document == page.root().document).map(|parts| {
                    assert_count_within(
                        &Region::from_root(page.root()),
                        parts,
                        ComparisonOperator::More,
                        0,
                    )
                });
            [visible].into_iter().chain(is_title).collect()
        }
        Some(PageNameEvidence::Route) => vec![same_url],
        Some(PageNameEvidence::Title(title)) => {
            vec![title_check(words::find_substring(title, name).unwrap_or(title.trim()), false)]
        }
        None => {
            let check = ContentAssertion::EachText {
                text: name.into(),
                extent: MatchExtent::Lines,
                negated: true,
            };
            let on = Locator(vec![LocatorPart::Css { selector: "h1:not(aside *, nav *)".into() }]);
            let no_heading = assert_page(Assertion::Content { on, assertion: check });
            return ConditionResult::new(false, actual, [same_url, no_heading]).with_absence(&[]);
        }
    };
    ConditionResult::new(true, actual, assertions)
}

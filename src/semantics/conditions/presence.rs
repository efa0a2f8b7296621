//! Predicates on whether a text, an element or a message is displayed.

use super::{
    AssertionTemplate, ConditionResult, EvaluationContext, GoalHistory,
    assertion_templates::{
        assert_content, assert_count_within, assert_element_shown, assert_page, assert_region_text,
        assert_text_shown, get_region_subject,
    },
};
use crate::{
    page::{Element, LocatorHints, normalize_whitespace},
    scenario::language::{ElementKind, MessageSeverity, Target},
    semantics::{
        collections, containers,
        content::{find_labelled_elements, find_message, find_named_element, is_placeholder_text},
        controls::{self, RequiredCapability},
        lexicon::subject::{LOADING_INDICATORS, UNOBSERVABLE_QUALITIES},
        loading::find_loading_indicator_in,
        region::Region,
        resolution::{ElementMatch, build_named_target},
        tone::classify_text_tone,
        words::{self, TextQuery},
    },
    text::phrase::{find_affirmed_phrase, find_affirmed_ranges},
    trace::{
        Assertion, ComparisonOperator, ContentAssertion, Locator, LocatorPart, MatchExtent,
        MessageKind,
    },
};

/// The lowest score at which an unquoted name denotes an element.
const MIN_NAME_SCORE: f32 = 0.74;
/// The best occurrence of a text is chosen among this many.
const MAX_CANDIDATES: usize = 200;

/// Evaluates whether the text or element `target` is displayed.
pub(super) fn evaluate_presence(
    context: EvaluationContext<'_>,
    target: &Target,
) -> ConditionResult {
    if let Some(result) = find_displayed(context, target) {
        return result;
    }
    let regions = containers::resolve_scope(context.page, target, context.resolution);
    if regions.is_empty() {
        return ConditionResult::missing_container(target);
    }
    let earlier = find_transient(context.history, |text| {
        find_affirmed_phrase(text, &target.name).map(normalize_whitespace)
    });
    earlier
        .filter(|_| target.within.is_none() && !has_role(context, target))
        .unwrap_or_else(|| evaluate_absence(context, target, &regions))
}

/// Returns whether only an element of the target's kind, and not any text, can be the target.
fn has_role(context: EvaluationContext<'_>, target: &Target) -> bool {
    collections::is_widget(context.page, target)
        && !matches!(target.kind, Some(ElementKind::Message | ElementKind::Dialog))
}

/// Returns a true result if `target` is displayed.
fn find_displayed(context: EvaluationContext<'_>, target: &Target) -> Option<ConditionResult> {
    let EvaluationContext { page, resolution, .. } = context;
    let regions = containers::resolve_scope(page, target, resolution);
    let report_text = |region: &Region, name: &str, accepts_label: bool| {
        let (element, text) = find_text(region, name, accepts_label)?;
        Some(ConditionResult::new(
            true,
            format!("the page shows \"{}\"", element.to_single_line()),
            assert_text_shown(region, element, text),
        ))
    };
    let report_element = |element: Element, hints| {
        ConditionResult::new(
            true,
            format!("the page shows {element}"),
            assert_element_shown(element, hints),
        )
    };
    // "Log in to continue" matches as one text, even if it also parses as a scoped target.
    if !target.quoted
        && target.phrase != target.name
        && let Some(result) = report_text(&Region::from_root(page.root()), &target.phrase, true)
    {
        return Some(result);
    }
    regions.first()?;
    let is_described = target.selector.is_some() || !target.limits.is_empty();
    let is_container = matches!(
        target.kind,
        Some(ElementKind::Dialog | ElementKind::Form | ElementKind::List | ElementKind::Section)
    );
    let accepts_text = !has_role(context, target)
        && !is_described
        && !matches!(
            target.kind,
            Some(ElementKind::Dialog | ElementKind::Form | ElementKind::List)
        );
    let accepts_label = !is_container && target.kind != Some(ElementKind::Message);
    if accepts_text
        && let Some(result) =
            regions.iter().find_map(|region| report_text(region, &target.name, accepts_label))
    {
        return Some(result);
    }
    if is_container {
        return find_container(context, target, &regions).map(|element| {
            report_element(
                element,
                LocatorHints { without_numbers: true, ..LocatorHints::default() },
            )
        });
    }
    let is_match = |candidate: &ElementMatch| {
        let element = candidate.element;
        let is_of_kind = target.kind.and_then(|kind| controls::is_kind(element, kind))
            != Some(false)
            || element.control
                && !matches!(target.kind, Some(ElementKind::Heading | ElementKind::Message));
        let is_spelled = find_affirmed_phrase(element.label(), &target.name).is_some();
        let is_negated =
            !is_spelled && words::find_substring(element.label(), &target.name).is_some();
        let is_named = if target.quoted {
            is_spelled
        } else {
            !is_negated && candidate.score >= MIN_NAME_SCORE
                || has_role(context, target) && is_spelled
        };
        is_of_kind
            && is_named
            && !is_fragment(element)
            && regions.iter().any(|region| region.contains(element))
    };
    if let Some(candidate) =
        controls::resolve_controls(page, target, RequiredCapability::Any, resolution, false)
            .into_iter()
            .find(is_match)
    {
        return Some(report_element(candidate.element, candidate.hints));
    }
    if has_role(context, target) || is_described {
        return None;
    }
    regions.iter().find_map(|region| {
        let is_labelled = |element: &Element| {
            accepts_label
                && region.contains(*element)
                && find_affirmed_phrase(&element.name, &target.name).is_some()
        };
        if let Some(element) = find_labelled_elements(region.root).find(is_labelled) {
            return Some(report_element(element, region.hints.clone()));
        }
        if is_loading_indicator(target)
            && let Some(element) = find_loading_indicator_in(region.root)
        {
            return Some(report_element(element, LocatorHints::default()));
        }
        let element = find_named_element(region.root, &target.name)
            .filter(|element| target.names_element() && region.contains(*element))?;
        let check = ContentAssertion::NamedElement { name: (&target.name).into(), negated: false };
        Some(ConditionResult::new(
            true,
            format!("the page shows {element}"),
            [assert_content(get_region_subject(region, None), check)],
        ))
    })
}

/// Returns whether the line around the inline `element` negates its text or continues it, as in
/// `Not <b>saved</b>`.
fn is_fragment(element: Element<'_>) -> bool {
    let block = element.self_and_ancestors().find(|ancestor| ancestor.block);
    let (Some(block), false) = (block, element.control || element.text().is_empty()) else {
        return false;
    };
    let (line, text) = (block.text(), element.text());
    let start = text.as_ptr() as usize - line.as_ptr() as usize;
    let (before, after) = (&line[..start], &line[start + text.len()..]);
    // Adjacent badges have no space between them, but emphasis can split a word.
    let is_emphasis = matches!(&*element.tag, "b" | "strong" | "i" | "em" | "mark" | "u");
    let (before, after) = match is_emphasis {
        true => (before, after),
        false if before.ends_with(char::is_alphanumeric) => ("", ""),
        false => (before, ""),
    };
    let context = format!("{before}{text}{after}");
    !find_affirmed_ranges(&context, text)
        .iter()
        .any(|range| range.end > before.len() && range.start < before.len() + text.len())
}

/// Finds the dialog, form, list or section that `target` names.
fn find_container<'a>(
    context: EvaluationContext<'a>,
    target: &Target,
    regions: &[Region<'a>],
) -> Option<Element<'a>> {
    let query = TextQuery::new(&target.name);
    let mut elements = regions.iter().flat_map(Region::elements).filter(|element| !element.hidden);
    let named = containers::resolve_container(context.page, target, context.resolution);
    let mut roots = named.iter().map(|region| region.root);
    match target.kind {
        Some(ElementKind::Dialog) => {
            let has_name = |dialog: &Element| {
                target.name.is_empty()
                    || query.score(&dialog.name) > 0.0
                    || find_affirmed_phrase(dialog.text(), &target.name).is_some()
            };
            // A dialog without dialog markup is identified by its heading.
            let is_overlay = |root: &Element| {
                root.self_and_ancestors().any(|ancestor| ancestor.is_dialog() || ancestor.floating)
            };
            elements
                .find(|element| element.is_dialog() && has_name(element))
                .or_else(|| roots.find(is_overlay))
        }
        Some(ElementKind::Form) => {
            let has_fields = |element: &Element| element.controls().any(Element::is_field);
            let has_name = |form: &Element| {
                query.get_max_score(
                    form.controls().filter(|control| control.submits).map(Element::label),
                ) > 0.0
            };
            roots
                .find(has_fields)
                .or_else(|| elements.find(|element| element.tag == "form" && has_name(element)))
        }
        Some(ElementKind::List) => {
            let has_list = |region: &&Region| {
                matches!(&*region.root.role, "table" | "grid" | "list" | "listbox")
                    || !collections::find_main_list(std::slice::from_ref(region), target).is_empty()
            };
            named.iter().find(has_list).map(|region| region.root)
        }
        _ => roots.next(),
    }
}

/// Finds the smallest element in `region` that shows `text`, and the text as it spells it. Without
/// `accepts_label`, the label of a button or a link does not count.
pub(super) fn find_text<'a>(
    region: &Region<'a>,
    text: &str,
    accepts_label: bool,
) -> Option<(Element<'a>, &'a str)> {
    // A negation or a sign may be outside the element, so occurrences are found in the whole text.
    let whole = region.root.page.root().text();
    let get_offset = |part: &str| part.as_ptr() as usize - whole.as_ptr() as usize;
    let candidates = find_affirmed_ranges(whole, text).into_iter().filter_map(|range| {
        let covers = |element: &Element| {
            let own = element.text();
            !own.is_empty()
                && get_offset(own) <= range.start
                && range.end <= get_offset(own) + own.len()
        };
        let descendants = std::iter::successors(Some(region.root).filter(covers), |parent| {
            parent.children().find(covers)
        });
        let element = descendants.last().filter(|element| region.contains(*element))?;
        let is_label = element
            .self_and_ancestors()
            .any(|ancestor| matches!(&*ancestor.role, "button" | "link"));
        (accepts_label || !is_label).then(|| (element, &whole[range]))
    });
    candidates.take(MAX_CANDIDATES).min_by_key(|(element, matched_text)| {
        (element.text().len() - matched_text.len(), !element.is_heading())
    })
}

fn is_loading_indicator(target: &Target) -> bool {
    !target.quoted && words::is_one_of(&target.phrase, LOADING_INDICATORS)
}

/// Returns the result for a `target` that is not displayed in `regions`.
fn evaluate_absence(
    context: EvaluationContext<'_>,
    target: &Target,
    regions: &[Region<'_>],
) -> ConditionResult {
    if !is_absence_decidable(context, target) {
        return ConditionResult::unknown(format!(
            "qa cannot tell what \"{}\" refers to: no page in this goal showed it. If it is text, put it in quotes",
            target.phrase
        ));
    }
    let assertions =
        regions.iter().flat_map(|region| build_absence_assertions(context, target, region));
    ConditionResult::new(false, "the page does not show it".into(), assertions)
        .with_absence(regions)
}

/// Returns whether not finding `target` means that it is absent: it is quoted text, a name, of a
/// known kind, or was displayed earlier in the goal.
pub(super) fn is_absence_decidable(context: EvaluationContext<'_>, target: &Target) -> bool {
    let is_name_word = |word: &str| {
        !word.starts_with(char::is_lowercase)
            || word.contains(|character: char| !character.is_alphabetic() && character != '-')
    };
    let name_words: Vec<_> = target.name.split_whitespace().collect();
    // A capital letter that starts a sentence does not make "Exceptions" a name.
    let is_name = name_words.iter().all(|word| is_name_word(word))
        || name_words.last().is_some_and(|last| name_words.len() > 1 && is_name_word(last));
    let is_observable = !words::contains_any_phrase(&target.name, UNOBSERVABLE_QUALITIES);
    let query = TextQuery::new(&target.name);
    let has_empty_state = || {
        context.page.root().text_elements().any(|element| {
            is_placeholder_text(element.text())
                && query.score(element.text().split_once(' ').map_or("", |(_, rest)| rest)) > 0.0
        })
    };
    let was_displayed = || {
        context
            .history
            .transient
            .iter()
            .any(|text| find_affirmed_phrase(text, &target.name).is_some())
            || context.history.pages.iter().rev().any(|page| {
                find_displayed(EvaluationContext { page: page.displayed(), ..context }, target)
                    .is_some()
            })
    };
    target.quoted
        || is_observable && (is_name || target.kind.is_some() || is_loading_indicator(target))
        || has_empty_state()
        || was_displayed()
}

fn build_absence_assertions(
    context: EvaluationContext<'_>,
    target: &Target,
    region: &Region<'_>,
) -> Vec<AssertionTemplate> {
    let name = &*target.name;
    let by_role = |role: &str| {
        let is_substring = region.root.subtree().any(|element| {
            element.role == role && element.label().to_lowercase().contains(&name.to_lowercase())
        });
        let is_named =
            !name.is_empty() && (role != "dialog" || context.page.find_dialog().is_some());
        vec![LocatorPart::Role {
            role: role.into(),
            name: is_named.then(|| name.into()),
            exact: is_named && is_substring,
        }]
    };
    let by_selector = |selector: &str| {
        let filter = (!name.is_empty()).then(|| LocatorPart::HasText { text: name.into() });
        [LocatorPart::Css { selector: selector.into() }].into_iter().chain(filter).collect()
    };
    let parts = match target.kind {
        Some(ElementKind::Button) => by_role("button"),
        Some(ElementKind::Link) => by_role("link"),
        Some(ElementKind::Heading) => by_role("heading"),
        Some(ElementKind::Field)
            if !name.is_empty()
                && context.history.pages.iter().any(|page| {
                    page.visible_elements().any(|field| {
                        field.input == "password" && TextQuery::new(name).score(field.label()) > 0.0
                    })
                }) =>
        {
            vec![LocatorPart::Css { selector: "input[type=password]".into() }]
        }
        Some(ElementKind::Field) => by_role("textbox"),
        Some(ElementKind::Checkbox) => by_role("checkbox"),
        Some(ElementKind::Radio) => by_role("radio"),
        Some(ElementKind::Dropdown) => by_role("combobox"),
        Some(ElementKind::Option) => by_role("option"),
        Some(ElementKind::Tab) => by_role("tab"),
        Some(ElementKind::MenuItem) => by_role("menuitem"),
        Some(ElementKind::Menu) => by_role("menu"),
        Some(ElementKind::Image) => by_role("img"),
        Some(ElementKind::Slider) => by_role("slider"),
        Some(ElementKind::Column) => by_role("columnheader"),
        Some(ElementKind::Dialog) if context.page.find_dialog().is_none() => {
            vec![LocatorPart::Css { selector: "dialog, [role$=dialog], [aria-modal=true]".into() }]
        }
        Some(ElementKind::Dialog) => by_role("dialog"),
        Some(ElementKind::Form)
            if !context.page.visible_elements().any(|element| element.tag == "form") =>
        {
            vec![LocatorPart::Css { selector: "form".into() }]
        }
        Some(ElementKind::Form) => by_selector("form"),
        Some(ElementKind::List) if name.is_empty() => by_role("table"),
        _ => Vec::new(),
    };
    let mut assertions = Vec::from_iter(
        (!parts.is_empty())
            .then(|| assert_count_within(region, parts, ComparisonOperator::Equal, 0)),
    );
    let is_labelled = || {
        find_labelled_elements(region.root)
            .any(|element| find_affirmed_phrase(&element.name, name).is_some())
    };
    if name.is_empty() || has_role(context, target) {
        return assertions;
    }
    if find_text(region, name, true).is_none() && !is_labelled() {
        assertions.push(assert_region_text(region, name, MatchExtent::Phrase, true));
    }
    if target.names_element() && find_named_element(region.root, name).is_none() {
        let check = ContentAssertion::NamedElement { name: name.into(), negated: true };
        assertions.push(assert_content(get_region_subject(region, None), check));
    }
    assertions
}

/// Returns a result for text that a native dialog or a toast showed. `find_match` returns the
/// matching part.
pub(super) fn find_transient(
    history: &GoalHistory,
    find_match: impl Fn(&str) -> Option<String>,
) -> Option<ConditionResult> {
    if let Some(text) = history.dialogs.iter().rev().find_map(|message| find_match(message)) {
        let actual = format!("a dialog said \"{text}\"");
        return Some(ConditionResult::new(
            true,
            actual,
            [assert_page(Assertion::DialogShown { text: text.into() })],
        ));
    }
    let text = history.last_transient.iter().find_map(|text| find_match(text))?;
    let on = Locator(vec![LocatorPart::Text { text: (&text).into(), exact: false }]);
    let assertion = AssertionTemplate { is_past: true, ..assert_page(Assertion::Visible { on }) };
    Some(ConditionResult::new(
        true,
        format!("the page showed \"{text}\" for a moment"),
        [assertion],
    ))
}

/// Evaluates whether `text` was displayed at any time in the goal.
pub(super) fn evaluate_past_visibility(
    context: EvaluationContext<'_>,
    text: &str,
) -> ConditionResult {
    let GoalHistory { dialogs, transient, pages, .. } = *context.history;
    let page_texts = pages.iter().map(|page| page.displayed().text()).chain([context.page.text()]);
    let mut texts = page_texts.chain(dialogs.iter().chain(transient).map(String::as_str));
    match texts.find_map(|displayed| find_affirmed_phrase(displayed, text)) {
        Some(matched_text) => ConditionResult::new(
            true,
            format!("the page showed \"{}\"", normalize_whitespace(matched_text)),
            [],
        ),
        None => {
            let check = Assertion::Content {
                on: Locator::default(),
                assertion: ContentAssertion::NeverText { text: text.into() },
            };
            ConditionResult::new(false, "no page showed it".into(), [assert_page(check)])
                .with_absence(&[])
        }
    }
}

pub(super) fn evaluate_message(
    context: EvaluationContext<'_>,
    tone: Option<MessageSeverity>,
    text: Option<&str>,
    within: Option<Box<Target>>,
) -> ConditionResult {
    if let Some(text) = text {
        return evaluate_presence(
            context,
            &Target { quoted: true, within, ..build_named_target(text) },
        );
    }
    let kind = match tone {
        Some(MessageSeverity::Error) => MessageKind::Error,
        Some(MessageSeverity::Success) => MessageKind::Success,
        None => MessageKind::Any,
    };
    if let Some(message) = find_message(context.page.root(), kind) {
        let hints = LocatorHints { without_numbers: true, ..LocatorHints::default() };
        return ConditionResult::new(
            true,
            format!("the page says \"{}\"", message.to_single_line()),
            assert_element_shown(message, hints),
        );
    }
    let earlier = find_transient(context.history, |text| {
        (tone.is_none() || classify_text_tone(text) == tone).then(|| normalize_whitespace(text))
    });
    earlier.unwrap_or_else(|| {
        let check = Assertion::Content {
            on: Locator::default(),
            assertion: ContentAssertion::NoMessage { kind },
        };
        ConditionResult::new(false, "the page shows no such message".into(), [assert_page(check)])
            .with_absence(&[])
    })
}

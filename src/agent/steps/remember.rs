//! Stores a value from the page in a variable.

use crate::{
    agent::pronouns::resolve_pronouns,
    interaction::{
        ActionContext, ElementRef, action::perform_on_element, element_ref::as_matcher,
        reveal::find_on_page, wait::wait_for_matches,
    },
    page::LocatorHints,
    scenario::language::Target,
    semantics::{
        conditions::{build_value_hints, to_literal_pattern},
        items, values,
    },
    session::{Result, fail},
    trace::Action,
};

pub async fn store_variable(
    context: &mut ActionContext<'_>,
    target: &Target,
    name: &str,
) -> Result<()> {
    let (target, resolution) = (resolve_pronouns(context, target), context.resolution.clone());
    let matcher = as_matcher(|page, _| {
        let values = values::resolve_values(page, &target, &resolution)
            .into_iter()
            .map(|value| crate::semantics::resolution::ElementMatch::new(value.element, 1.0));
        values
            .chain(
                target
                    .selector
                    .iter()
                    .flat_map(|_| items::resolve_items(page, &target, &resolution)),
            )
            .collect()
    });
    if find_on_page(context, &matcher).await?.is_empty() {
        wait_for_matches(context.session, &matcher, context.session.scenario().timeout).await?;
    }
    let page = context.session.get_page().await?;
    let found = values::resolve_values(&page, &target, &resolution);
    let Some(value) =
        found.first().filter(|first| found.iter().all(|other| other.text == first.text))
    else {
        fail!(
            "the page has no unique value for \"{}\"\nUse the words that stand before it on the page.",
            target.phrase
        );
    };
    // Within a sentence, a value that contains a digit ends at the next whitespace.
    let is_token = value
        .text
        .split(' ')
        .next()
        .is_some_and(|first| first.contains(|character: char| character.is_ascii_digit()))
        && !crate::text::number::find_amounts(&value.text).iter().any(|amount| amount.is_money());
    let group = if is_token { r"(\S*[0-9A-Za-z])" } else { "(.+)" };
    let pattern = (!value.label.is_empty())
        .then(|| format!(r"{}(?:\s+is\b)?[\s:#=]*{group}", to_literal_pattern(&value.label)));
    let (is_field, hints) = (
        !value.element.input.is_empty(),
        LocatorHints { without_numbers: true, ..build_value_hints(value) },
    );
    let element_ref = ElementRef { hints, ..ElementRef::from_element(&page, value.element) };
    perform_on_element(context, &element_ref, |on| Action::Remember {
        on,
        variable: name.into(),
        value: is_field,
        pattern: pattern.clone(),
    })
    .await
    .map(drop)
}

//! Handles the instructions that fill or submit a form, or run a search.

use super::pointer::click_target;
use crate::{
    agent::{
        pronouns::resolve_pronouns, target_resolver::TargetResolver, test_data::fill_from_data,
    },
    interaction::{
        ActionContext, ElementRef,
        click::set_checked,
        context::PronounReferent,
        fill::set_field,
        submit::{submit_field_form, submit_search},
    },
    scenario::language::{ElementKind, Target},
    semantics::{
        controls::{self, RequiredCapability},
        fields::find_search_box,
        items,
        region::Region,
        regions,
        resolution::build_named_target,
        words::{self, EQUIVALENT_SCORE},
    },
    session::{Result, fail},
    trace::ClickKind,
};

/// The minimum length of a singular that replaces a plural search query, in bytes.
const MIN_SINGULAR_LENGTH: usize = 3;

pub async fn fill_form(
    context: &mut ActionContext<'_>,
    resolver: &mut TargetResolver<'_>,
    form: Option<&Target>,
    fields: &[(String, String)],
) -> Result<()> {
    let page = context.session.get_page().await?;
    let has_fields =
        |region: &Region| region.elements().any(|element| !element.hidden && element.is_field());
    let form_region = form.and_then(|form| {
        regions::resolve_regions(&page, form, &context.resolution).into_iter().find(has_fields)
    });
    if fields.is_empty() {
        let area =
            form_region.map_or(page.find_dialog().unwrap_or(page.root()), |region| region.root);
        if fill_from_data(context, &ElementRef::from_element(&page, area)).await? == 0 {
            fail!(
                "nothing in `data` fits an empty field here\nAdd the values to `data`, or put `Label: value` lines under the step."
            );
        }
        return Ok(());
    }
    for (label, value) in fields {
        let unscoped = build_named_target(label);
        let scoped = Target {
            within: form.filter(|_| form_region.is_some()).cloned().map(Box::new),
            ..unscoped.clone()
        };
        let page = context.session.get_page().await?;
        let find_indices = |target| {
            controls::resolve_controls(
                &page,
                target,
                RequiredCapability::Field,
                &Default::default(),
                false,
            )
            .iter()
            .map(|candidate| candidate.element.index)
            .collect::<Vec<_>>()
        };
        // The spec names the form only if the label alone is insufficient.
        let needs_scope =
            !find_indices(&scoped).is_empty() && find_indices(&scoped) != find_indices(&unscoped);
        fill_field(context, resolver, if needs_scope { &scoped } else { &unscoped }, value).await?;
    }
    Ok(())
}

/// Resolves `target` and sets it to `value`. A group of choices is identified by its heading.
pub async fn fill_field(
    context: &mut ActionContext<'_>,
    resolver: &mut TargetResolver<'_>,
    target: &Target,
    value: &str,
) -> Result<()> {
    let page = context.session.get_page().await?;
    let choice = Target { within: Some(Box::new(target.clone())), ..build_named_target(value) };
    let direct = controls::resolve_controls(
        &page,
        &resolve_pronouns(context, target),
        RequiredCapability::Field,
        &context.resolution,
        false,
    );
    if direct.iter().all(|candidate| candidate.score < EQUIVALENT_SCORE)
        && let [choice] = &controls::resolve_controls(
            &page,
            &choice,
            RequiredCapability::Toggle,
            &context.resolution,
            false,
        )[..]
        && choice.element.checked.is_some()
    {
        return set_checked(context, &ElementRef::from_match(&page, choice.clone()), true).await;
    }
    let mut found = resolver.resolve_all(context, target, RequiredCapability::Field).await?;
    if found.iter().any(|field| field.element().checked.is_none()) && found.len() > 1 {
        found.retain(|field| field.element().checked.is_none());
    }
    if !target.selects_all() {
        found = vec![
            resolver.select_single_match(context, found, target, RequiredCapability::Field).await?,
        ];
    }
    for field in &found {
        set_field(context, field, value).await?;
    }
    Ok(())
}

pub async fn execute_search(
    context: &mut ActionContext<'_>,
    resolver: &mut TargetResolver<'_>,
    target: &Target,
    field: Option<&Target>,
    is_explicit_search: bool,
) -> Result<()> {
    let page = context.session.get_page().await?;
    let named_field = field.and_then(|field| {
        controls::resolve_controls(
            &page,
            field,
            RequiredCapability::Field,
            &context.resolution,
            false,
        )
        .into_iter()
        .find(|candidate| candidate.element.textual)
    });
    let is_listed = !items::find_matching_items(&page, target, &context.resolution).is_empty();
    let search_field =
        match named_field.map(|candidate| candidate.element).or(find_search_box(&page)) {
            Some(field) => Some(ElementRef::from_element(&page, field)),
            None if is_listed && !is_explicit_search => None,
            None => Some(
                resolver
                    .resolve_target(
                        context,
                        &Target { kind: Some(ElementKind::Field), ..build_named_target("search") },
                        RequiredCapability::Field,
                    )
                    .await?,
            ),
        };
    let is_described = target.selector.is_some() || !target.limits.is_empty();
    let query = if target.quoted || is_described { &target.name } else { &target.phrase };
    if let Some(search_field) = search_field.filter(|_| !query.is_empty()) {
        // The singular "monitor" matches a superset of "monitors". Quoted text is typed unchanged.
        let singular = query.strip_suffix('s').filter(|stem| {
            !target.quoted
                && stem.len() >= MIN_SINGULAR_LENGTH
                && !query.contains(char::is_uppercase)
                && words::extract_terms(stem) == words::extract_terms(query)
                && !stem.ends_with("ie")
        });
        submit_search(context, &search_field, singular.unwrap_or(query)).await?;
    }
    context.focus = Some(PronounReferent {
        target: target.clone(),
        element: None,
        title: String::new(),
        row: None,
    });
    Ok(())
}

pub async fn submit_form(
    context: &mut ActionContext<'_>,
    resolver: &mut TargetResolver<'_>,
    form: Option<&Target>,
) -> Result<()> {
    let page = context.session.get_page().await?;
    let find_field_in = |form: &Target| {
        regions::resolve_regions(&page, form, &context.resolution)
            .first()?
            .elements()
            .find(|element| !element.hidden && element.is_field())
    };
    let get_last_field = || context.resolution.last_field.and_then(|key| page.find(key));
    let find_any_field = || {
        page.find_dialog()
            .unwrap_or(page.root())
            .controls()
            .find(|control| control.is_field() && find_search_box(&page) != Some(*control))
    };
    let named_form = form.filter(|form| !form.name.is_empty());
    let field = named_form.and_then(find_field_in).or_else(get_last_field);
    let form_count = page
        .visible_elements()
        .filter(|element| {
            element.tag == "form"
                && find_search_box(&page).is_none_or(|field| !element.contains(field))
        })
        .count();
    if let Some(form) = named_form.filter(|_| field.is_none() && form_count > 1) {
        fail!(
            "found no {form} among the page's {form_count} forms\nName its button, as in: Click \"Save\""
        );
    }
    match field.or_else(find_any_field) {
        Some(field) => {
            submit_field_form(context, &ElementRef::from_element(&page, field), "submit")
                .await
                .map(drop)
        }
        None => {
            click_target(context, resolver, &build_named_target("submit"), ClickKind::Single).await
        }
    }
}

//! Creates a record: finds the app's form for it, fills in the task's details, and submits.

use crate::{
    agent::{
        navigation::{
            action::{SearchGoal, SearchScope},
            search::find_by_navigation,
        },
        plan_cache::PlanCache,
        steps::pages::navigate_to,
        target_resolver::TargetResolver,
    },
    interaction::{
        ActionContext, ElementRef,
        click::click_element,
        context::PronounReferent,
        dialog::confirm_if_prompted,
        element_ref::as_matcher,
        fill::{set_field, set_field_and_confirmation},
        reveal::find_on_page,
        submit::{ensure_saved, submit_field_form},
        wait::{WaitLimit, wait_for_matches, wait_for_page},
    },
    page::{Element, Page, PageChanges},
    scenario::language::{Statement, Target, TaskComplement},
    semantics::{
        buttons::find_submit_button,
        controls,
        detail_field::find_detail_field,
        fields::{find_editable_fields, find_entry_field, find_name_field},
        lexicon::steps::{LOCATION_PREPOSITIONS, NAME_MARKERS},
        record_actions::{is_page_about, score_form_opener},
        regions,
        resolution::{ElementMatch, build_named_target, select_best_matches},
        words::{self, MIN_LABEL_SCORE, TextQuery},
    },
    session::{Result, StepError, fail},
    trace::{Assertion, ClickKind, Locator, LocatorPart},
};

/// A menu button scores less than a control that opens the form directly.
const MENU_OPENER_WEIGHT: f32 = 0.8;
/// How many elements, from a new entry upwards, are checked for being a message.
const MESSAGE_SEARCH_DEPTH: usize = 3;

pub async fn create_record(
    context: &mut ActionContext<'_>,
    resolver: &mut TargetResolver<'_>,
    verb: &str,
    object: &Target,
    details: &[TaskComplement],
) -> Result<()> {
    let (naming, location, mut details) = partition_details(details);
    if let Some(scope) = object.within.as_ref().filter(|_| object.quoted) {
        fail!(
            "cannot tell where \"{}\" belongs in the form\nWrite it as a step, as in: Select \"...\" from \"...\"",
            scope.phrase
        );
    }
    let mut name = object
        .quoted
        .then(|| object.name.clone())
        .or(naming.map(|target| if target.quoted { target.name } else { target.phrase }));
    let described = if object.quoted { &object.noun } else { &object.phrase };
    let nouns = words::extract_terms(described);
    let page = context.session.get_page().await?;
    let has_opener = page.root().controls().any(|control| {
        !control.is_field() && !nouns.is_empty() && score_form_opener(control, verb, &nouns) > 0.0
    });
    if let Some(field) =
        find_entry_field(&page).filter(|_| details.is_empty() && location.is_none() && !has_opener)
        && let Some(name) =
            name.as_ref().or(Some(described).filter(|text| text.contains(char::is_uppercase)))
    {
        return add_entry(context, &ElementRef::from_element(&page, field), name).await;
    }
    let location_url = match &location {
        Some(location) => open_location(context, resolver, &page, verb, location).await?,
        None => None,
    };
    let (noun, opener_url) = open_form(context, resolver.plan_cache, verb, described).await?;
    if let Some(location) = location {
        let page = context.session.get_page().await?;
        let is_choice = find_detail_field(&page, verb, &location)
            .is_some_and(|(field, _)| field.is_choice_list());
        let is_at_location = location_url
            .is_some_and(|url| url == opener_url || is_page_about(&page, &location.target));
        if is_choice || !is_at_location {
            details.push(location);
        }
    }

    // In `a private repository notes`, words before the noun describe it and words after it name
    // it.
    let parts: Vec<_> = described.split(' ').filter(|word| !word.is_empty()).collect();
    let is_noun = |word: &&str| words::extract_terms(word).iter().all(|term| noun.contains(term));
    let (first, last) = (parts.iter().position(is_noun), parts.iter().rposition(is_noun));
    let qualities = parts[..first.unwrap_or(0)].iter().filter(|word| **word != "new");
    details.extend(qualities.map(|word| TaskComplement {
        preposition: String::new(),
        target: build_named_target(word),
    }));
    let rest = parts[last.map_or(0, |index| index + 1)..].join(" ");
    if !rest.is_empty() && name.replace(rest.clone()).is_some() {
        fail!("qa cannot tell what \"{rest}\" is here\nPut the name in quotes.");
    }
    let last_field = match &name {
        Some(name) => {
            Some(fill_name_field(context, first.map_or("", |index| parts[index]), name).await?)
        }
        None => None,
    };
    if !submit_details(context, verb, details, last_field).await? {
        return Ok(());
    }
    context.focus = name.map(|title| PronounReferent {
        target: object.clone(),
        element: None,
        title,
        row: None,
    });
    Ok(())
}

/// Splits `details` into the name of the record, its location, and the remaining details.
fn partition_details(
    details: &[TaskComplement],
) -> (Option<Target>, Option<TaskComplement>, Vec<TaskComplement>) {
    // In "from A to B", both are values.
    let is_range = details.iter().any(|detail| detail.preposition == "from");
    let mut details = details.to_vec();
    let mut take_detail = |links: &[&str]| {
        details
            .iter()
            .position(|detail| links.contains(&&*detail.preposition))
            .map(|index| details.remove(index))
    };
    let naming =
        take_detail(NAME_MARKERS).or_else(|| take_detail(&[""])).map(|detail| detail.target);
    let location = if is_range { None } else { take_detail(LOCATION_PREPOSITIONS) };
    (naming, location, details)
}

/// Waits for the name field of the form for a `noun`, and fills in `name`.
async fn fill_name_field(
    context: &mut ActionContext<'_>,
    noun: &str,
    name: &str,
) -> Result<ElementRef> {
    wait_for_page(context.session, WaitLimit::Timeout, |page| {
        find_name_field(page, noun).is_some()
    })
    .await?;
    let page = context.session.get_page().await?;
    let Some(field) = find_name_field(&page, noun) else {
        fail!("the form has no field for the name \"{name}\"")
    };
    let field_ref = ElementRef::from_element(&page, field);
    set_field(context, &field_ref, name).await?;
    Ok(field_ref)
}

/// Fills in `details` and submits the form. `last_field` is the field that was filled before them.
/// Returns false if it stopped because there was no filled field to submit.
async fn submit_details(
    context: &mut ActionContext<'_>,
    verb: &str,
    mut details: Vec<TaskComplement>,
    mut last_field: Option<ElementRef>,
) -> Result<bool> {
    // Some apps accept the other details only once the record exists. An attribute such as
    // "private" must be set in the first form.
    for is_final_attempt in [false, true] {
        let mut remaining = Vec::new();
        for detail in std::mem::take(&mut details) {
            match fill_detail_in_form(context, verb, &detail).await? {
                Some(field_ref) => last_field = Some(field_ref),
                None if is_final_attempt || detail.preposition != "with" => fail!(
                    "found no field for \"{}\", so that was not done\nName the field, as in: Enter \"...\" into \"...\"",
                    detail.target.phrase
                ),
                None => remaining.push(detail),
            }
        }
        let Some(field) = last_field.take() else {
            let is_continued = matches!(context.clause.next_statement, Some(Statement::Do(_)));
            let page = context.session.get_page().await?;
            if let Some(detail) = remaining.first() {
                fail!(
                    "found no field for \"{}\", so that was not done\nName the field, as in: Enter \"...\" into \"...\"",
                    detail.target.phrase
                );
            }
            if !is_continued && find_editable_fields(&page).any(|field| field.textual) {
                fail!(
                    "that opened a form, and nothing says what to enter\nAdd steps that fill it in and submit it."
                );
            }
            return Ok(false);
        };
        let effect =
            submit_field_form(context, &field, if is_final_attempt { "save" } else { verb })
                .await?;
        let effect = confirm_if_prompted(context, effect, verb).await?;
        ensure_saved(context, &effect)?;
        if remaining.is_empty() || context.rejection.app_error.is_some() {
            break;
        }
        details = remaining;
    }
    Ok(true)
}

/// Fills `detail` into the form for `verb`. A page may have two, such as sign-in and register.
async fn fill_detail_in_form(
    context: &mut ActionContext<'_>,
    verb: &str,
    detail: &TaskComplement,
) -> Result<Option<ElementRef>> {
    wait_for_page(context.session, WaitLimit::WhileBusy, |page| {
        find_detail_field(page, verb, detail).is_some()
    })
    .await?;
    let page = context.session.get_page().await?;
    let Some((field, value)) = find_detail_field(&page, verb, detail) else { return Ok(None) };
    let is_for_verb = |element: Element| {
        find_submit_button(regions::find_form(element), verb).is_some_and(|button| {
            controls::score_element(button, &TextQuery::new(verb)) >= MIN_LABEL_SCORE
        })
    };
    let matching_field = find_editable_fields(&page)
        .find(|candidate| candidate.label() == field.label() && is_for_verb(*candidate))
        .unwrap_or(field);
    set_field_and_confirmation(context, &ElementRef::from_element(&page, matching_field), &value)
        .await
        .map(Some)
}

/// Opens the form for a new record. Returns the app's terms for such a record, and the URL of
/// the page whose control opened the form.
async fn open_form(
    context: &mut ActionContext<'_>,
    plan_cache: &PlanCache,
    verb: &str,
    described: &str,
) -> Result<(Vec<String>, String)> {
    let started = std::time::Instant::now();
    let nouns = words::extract_terms(described);
    let matcher = as_matcher(|page, hidden| {
        let candidates = page
            .elements()
            .filter(|element| element.control && element.hidden == hidden && !element.is_field());
        let score = |control: Element| {
            score_form_opener(control, verb, &nouns)
                * if control.expanded.is_some() { MENU_OPENER_WEIGHT } else { 1.0 }
        };
        select_best_matches(
            candidates.map(|control| ElementMatch::new(control, score(control))).collect(),
            0.0,
        )
    });
    let mut found = find_on_page(context, &matcher).await?;
    if found.is_empty() {
        found = find_by_navigation(
            context,
            plan_cache,
            &matcher,
            SearchGoal {
                keywords: format!("{described} {}", if nouns.is_empty() { verb } else { "" }),
                record: None,
                scope: SearchScope::App,
            },
        )
        .await?;
    }
    if found.is_empty() {
        let timeout = context.session.scenario().timeout.saturating_sub(started.elapsed());
        found = wait_for_matches(context.session, &matcher, timeout).await?;
    }
    let Some(opener) = found.first() else {
        fail!(
            "cannot find a control to {verb} {described}\nWrite the clicks as steps, in the page's own words."
        )
    };
    let control = opener.element();
    let is_in_form =
        control.submits && regions::find_form(control).controls().any(|field| field.textual);
    if !is_in_form {
        click_element(context, opener, ClickKind::Single).await?;
    }
    let all_terms =
        words::extract_terms(&format!("{} {} {}", control.label(), control.tooltip, control.href));
    let label = words::extract_terms(&format!("{} {}", control.label(), control.tooltip));
    let source = if nouns.iter().any(|noun| label.contains(noun)) { label } else { all_terms };
    let known = nouns.iter().filter(|noun| source.contains(noun)).cloned().collect();
    Ok((known, opener.page.url.clone()))
}

async fn add_entry(context: &mut ActionContext<'_>, field: &ElementRef, name: &str) -> Result<()> {
    set_field(context, field, name).await?;
    let effect = submit_field_form(context, field, "add").await?;
    let is_listed = |page: &Page| {
        let appeared = PageChanges::from_snapshots(&effect.before, page).appeared;
        appeared.iter().any(|entry| {
            words::find_substring(entry.text(), name).is_some()
                && !entry.self_and_ancestors().take(MESSAGE_SEARCH_DEPTH).any(Element::is_message)
        })
    };
    if context.rejection.app_error.is_none()
        && !wait_for_page(context.session, WaitLimit::Timeout, is_listed).await?
    {
        fail!("\"{name}\" was entered, but the page does not list it");
    }
    context
        .session
        .record_if_passing(Assertion::Visible {
            on: Locator(vec![LocatorPart::Text { text: name.into(), exact: true }]),
        })
        .await?;
    context.focus = Some(PronounReferent {
        target: build_named_target(name),
        element: None,
        title: name.into(),
        row: None,
    });
    Ok(())
}

/// Navigates from `page` to the page that `location` names, and returns its URL. Returns `None` if
/// `location` is a value of the form.
async fn open_location(
    context: &mut ActionContext<'_>,
    resolver: &mut TargetResolver<'_>,
    page: &Page,
    verb: &str,
    location: &TaskComplement,
) -> Result<Option<String>> {
    let mut location_url = None;

    // If no page has that name, it may still be an option in the form.
    let is_value = find_detail_field(page, verb, location).is_some();
    let position = context.session.get_trace_position();
    let navigation =
        if is_value { Ok(()) } else { navigate_to(context, resolver, &location.target).await };
    match navigation {
        Ok(()) if !is_value => location_url = Some(context.session.get_page().await?.url.clone()),
        Err(StepError::Failed(_)) if context.session.get_trace_position() == position => {}
        outcome => outcome?,
    }

    Ok(location_url)
}

//! Signs in through a single-step or multi-step form, and signs out.

use crate::{
    agent::{
        navigation::{
            action::{SearchGoal, SearchScope},
            search::find_by_navigation,
        },
        plan_cache::PlanCache,
        target_resolver::TargetResolver,
        test_data::{find_data_value, get_test_data},
    },
    interaction::{
        ActionContext, ElementRef,
        click::click_element,
        dialog::confirm_if_prompted,
        element_ref::as_matcher,
        fill::set_field,
        rejection::fail_on_app_error,
        reveal::find_on_page,
        submit::submit_field_form,
        wait::{WaitLimit, wait_for_matches, wait_for_page},
    },
    page::{Element, Page},
    scenario::{
        is_password_label,
        language::{Condition, Instruction, Predicate, Statement, Target},
    },
    semantics::{
        availability::shows_signed_in,
        busy::find_busy_indicator,
        controls::{self, RequiredCapability},
        fields::find_password_field,
        lexicon::{FieldKind, access::CREDENTIAL_TERMS},
        regions,
        resolution::{ElementMatch, build_named_target},
        second_factor::{find_second_factor_prompt, is_about_second_factor},
        words::{self, CONTAINS_SCORE, MIN_LABEL_SCORE, TextQuery},
    },
    session::{ActionEffect, Result, fail},
    trace::ClickKind,
};

/// Returns the words of `label` that name the value's owner: `admin` for "Admin password".
fn get_owner(label: &str) -> Vec<String> {
    let is_field_word = |term: &String| {
        CREDENTIAL_TERMS.contains(term)
            || FieldKind::UserName
                .phrases()
                .iter()
                .any(|name| words::extract_terms(name).contains(term))
    };
    words::extract_terms(label).into_iter().filter(|term| !is_field_word(term)).collect()
}

/// Finds the `data` value with the user name of `user`, such as "Admin email" for `admin`.
fn find_user_name(data: &[(String, String)], user: &str) -> Option<String> {
    let owner = get_owner(user);
    let is_user_name = |label: &str| {
        !is_password_label(label)
            && get_owner(label) == owner
            && words::extract_terms(label) != owner
    };
    data.iter()
        .find(|(label, _)| !owner.is_empty() && is_user_name(label))
        .map(|(_, value)| value.clone())
}

/// Finds the password of `user`: the one that is labelled with that name, else the unlabelled one.
fn find_password(data: &[(String, String)], user: Option<&str>) -> Option<String> {
    let owner =
        user.map(|user| get_owner(user.split('@').next().unwrap_or(user))).unwrap_or_default();
    let passwords = || data.iter().filter(|(label, _)| is_password_label(label));
    let find_owned = |owner: &[String]| passwords().find(|(label, _)| get_owner(label) == owner);
    let password = find_owned(&owner).or_else(|| find_owned(&[])).or_else(|| passwords().next());
    password.map(|(_, value)| value.clone())
}

pub async fn sign_out(
    context: &mut ActionContext<'_>,
    resolver: &mut TargetResolver<'_>,
) -> Result<()> {
    let control = resolver
        .resolve_all(context, &build_named_target("sign out"), RequiredCapability::Open)
        .await?
        .remove(0);
    let effect = click_element(context, &control, ClickKind::Single).await?;
    confirm_if_prompted(context, effect, "sign out").await.map(drop)
}

pub async fn sign_in(
    context: &mut ActionContext<'_>,
    resolver: &mut TargetResolver<'_>,
    user: Option<&str>,
    password: Option<&str>,
) -> Result<()> {
    let data = get_test_data(context.session);
    let named_user = user;
    let password = password.map(String::from).or_else(|| find_password(&data, user));
    let user = match user {
        Some(user) => Some(find_user_name(&data, user).unwrap_or(user.into())),
        None => FieldKind::UserName
            .phrases()
            .iter()
            .find_map(|name| find_data_value(context.session, name, MIN_LABEL_SCORE)),
    };
    let page = context.session.get_page().await?;
    let access = &context.session.scenario().access;
    // In the user's own browser a session outlives its goal, and a new sign-in would replace it.
    let is_signed_in = access.own_browser
        && !page.visible_elements().any(|element| {
            (element.control || element.is_heading())
                && TextQuery::new("sign in").score(element.label()) >= CONTAINS_SCORE
        });
    if find_password_field(&page).is_none()
        && (is_signed_in || access.has_external_session() && user.is_none())
    {
        return Ok(());
    }
    let Some(password) = password else {
        fail!(
            "there is no password to sign in with\nPut one under `secrets`, as in `Password: ${{APP_PASSWORD}}`."
        )
    };
    let mut field = find_sign_in_field(context, resolver.plan_cache).await?;
    context.authorization.signs_in = true;
    let form = regions::find_form(field.element());
    let name_field = form.controls().rfind(|control| {
        control.textual
            && control.input != "password"
            && control.role != "searchbox"
            && control.index <= field.element().index
    });
    if let Some(name_field) = name_field.map(|element| field.with_element(element)) {
        let by_label = user
            .is_none()
            .then(|| find_data_value(context.session, name_field.element().label(), CONTAINS_SCORE))
            .flatten();
        let Some(user) = user.or(by_label) else {
            fail!(
                "there is no user name to sign in with\nPut one under `data`, as in `Email: ann@example.test`."
            )
        };
        // `Sign in as ann` means ann@example.test where the form takes an email address.
        let label = name_field.element().label();
        let is_email_field =
            name_field.element().input == "email" || words::extract_terms(label) == ["email"];
        let email = find_data_value(context.session, "email", MIN_LABEL_SCORE).filter(|email| {
            is_email_field
                && email.split('@').next().is_some_and(|local| local.eq_ignore_ascii_case(&user))
        });
        set_field(context, &name_field, &email.unwrap_or(user)).await?;
    } else if let Some(user) =
        named_user.filter(|user| words::find_substring(field.page.text(), user).is_none())
    {
        fail!("the sign-in form has no field for the user name \"{user}\"");
    }
    if field.element().input != "password" {
        submit_field_form(context, &field, "continue").await?;
        fail_on_app_error(context)?;
        field = resolver
            .resolve_target(context, &build_named_target("password"), RequiredCapability::Field)
            .await?;
    }
    set_field(context, &field, &password).await?;
    let effect = submit_field_form(context, &field, "sign in").await?;
    context.input.has_unsaved_input = false;
    verify_sign_in(context, &field, &effect).await
}

/// Waits for the form of the password `field` to close after the submission with this `effect`.
/// Fails at a second-factor prompt that the next clause does not handle.
async fn verify_sign_in(
    context: &mut ActionContext<'_>,
    field: &ElementRef,
    effect: &ActionEffect,
) -> Result<()> {
    let form_closed_matcher = as_matcher(|page, _| {
        let is_pending = field.has_equivalent_in(page) && !shows_signed_in(&effect.before, page);
        if is_pending { Vec::new() } else { vec![ElementMatch::new(page.root(), 1.0)] }
    });
    if context.rejection.app_error.is_none()
        && field.has_equivalent_in(&effect.after)
        && wait_for_matches(
            context.session,
            &form_closed_matcher,
            context.session.scenario().timeout,
        )
        .await?
        .is_empty()
    {
        context.rejection.app_error = Some("the sign-in form is still there".into());
    }
    if context.rejection.app_error.is_some() {
        return Ok(());
    }
    wait_for_page(context.session, WaitLimit::WhileBusy, |page| {
        find_busy_indicator(page).is_none()
    })
    .await?;
    let page = context.session.get_page().await?;
    match find_second_factor_prompt(&page).filter(|_| !is_prompt_handled_next(context, &page)) {
        Some(prompt) => fail!(
            "the sign-in is not complete: {prompt} asks for a second factor\nAdd steps that enter the code and submit it, or use `storage_state`."
        ),
        None => Ok(()),
    }
}

/// Returns whether the next clause acts on the second-factor prompt on `page`, or expects it.
fn is_prompt_handled_next(context: &ActionContext<'_>, page: &Page) -> bool {
    let is_visible = |target: &Target, capability| {
        !controls::resolve_controls(page, target, capability, &context.resolution, false).is_empty()
    };
    match &context.clause.next_statement {
        Some(
            Statement::Do(
                Instruction::Fill { .. } | Instruction::FillForm { .. } | Instruction::Wait(_),
            )
            | Statement::WaitUntil(_),
        ) => true,
        Some(Statement::Do(
            Instruction::Click(target, _)
            | Instruction::Locate(target)
            | Instruction::SetChecked { target, .. }
            | Instruction::Remember { target, .. },
        )) => is_visible(target, RequiredCapability::Any),
        Some(Statement::Verify(Condition { predicate: Predicate::SignedIn, negated })) => *negated,
        Some(Statement::Verify(Condition { predicate: claim, negated: false })) => match claim {
            Predicate::Visible(target) | Predicate::OnPage(target) => {
                is_about_second_factor(&target.phrase)
            }
            Predicate::Url { text, .. } | Predicate::Title { text, .. } => {
                is_about_second_factor(text)
            }
            Predicate::HasText { value, .. } => is_about_second_factor(value),
            _ => false,
        },
        _ => false,
    }
}

/// Finds the password field, or the user name field if the form asks for that first.
async fn find_sign_in_field(
    context: &mut ActionContext<'_>,
    plan_cache: &PlanCache,
) -> Result<ElementRef> {
    let matcher = as_matcher(|page, hidden| {
        let is_name = |element: &Element| {
            element.textual
                && FieldKind::UserName.phrases().iter().any(|name| {
                    controls::score_element(*element, &TextQuery::new(name)) >= MIN_LABEL_SCORE
                })
        };
        let is_sign_in_page = page.visible_elements().any(|element| {
            element.is_heading()
                && TextQuery::new("sign in").score(element.text()) >= CONTAINS_SCORE
        });
        let field = find_password_field(page)
            .or_else(|| page.root().controls().find(is_name).filter(|_| is_sign_in_page));
        field
            .filter(|_| !hidden)
            .map(|element| ElementMatch::new(element, 1.0))
            .into_iter()
            .collect()
    });
    let mut found = find_on_page(context, &matcher).await?;
    let page = context.session.get_page().await?;
    if found.is_empty()
        && let Some(link) = controls::resolve_controls(
            &page,
            &build_named_target("sign in"),
            RequiredCapability::Open,
            &context.resolution,
            false,
        )
        .into_iter()
        .next()
    {
        click_element(context, &ElementRef::from_match(&page, link), ClickKind::Single).await?;
    }
    if found.is_empty() {
        found = wait_for_matches(context.session, &matcher, context.session.scenario().timeout / 4)
            .await?;
    }
    if found.is_empty() {
        found = find_by_navigation(
            context,
            plan_cache,
            &matcher,
            SearchGoal {
                keywords: "sign in account".into(),
                record: None,
                scope: SearchScope::App,
            },
        )
        .await?;
    }
    found.pop().map_or_else(|| fail!("found no sign-in form"), Ok)
}

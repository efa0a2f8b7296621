//! The goal of a navigation search, and the actions that it can perform.

use url::Url;

use crate::{
    agent::{plan_cache::compute_digest, test_data::fill_from_data},
    interaction::{
        ActionContext, ElementRef,
        action::{ignore_recoverable_error, perform_action, try_without_authorization},
        assertion_inference::assert_effect,
        reveal::reveal_element,
        submit::submit_search,
    },
    semantics::{items, regions},
    session::Result,
    trace::{Action, ClickKind},
};

#[derive(Clone, Copy, PartialEq)]
pub enum SearchScope {
    /// Tabs, sections, pagination and search, but no links to other pages.
    Page,
    /// Links too.
    App,
    /// Buttons and forms too, filled from `data`.
    Anything,
}

pub struct SearchGoal {
    /// The search terms, which rank the links.
    pub keywords: String,
    /// The name of a record that a list's search or pagination may find.
    pub record: Option<String>,
    pub scope: SearchScope,
}

#[derive(Clone, Copy, PartialEq)]
pub enum NavigationKind {
    Click,
    NextPage,
    Search,
    /// Fill the control's form, then click it.
    Submit,
}

#[derive(Clone)]
pub struct NavigationAction {
    pub kind: NavigationKind,
    pub control: ElementRef,
}

impl NavigationAction {
    pub fn compute_id(&self) -> String {
        let control = self.control.element();
        let row =
            items::find_enclosing_item(control).map(items::get_item_title).unwrap_or_default();
        let path = Url::parse(&control.href)
            .map(|url| url[url::Position::BeforePath..].to_owned())
            .unwrap_or_default();
        compute_digest(&[&control.role, control.label(), &row, &path])
    }
}

pub async fn perform_navigation(
    context: &mut ActionContext<'_>,
    step: &NavigationAction,
    goal: &SearchGoal,
) -> Result<bool> {
    let page = context.session.get_page().await?;
    let old = step.control.element();
    let same_link = || {
        page.elements().find(|link| {
            !old.href.is_empty() && link.href == old.href && link.label() == old.label()
        })
    };
    let Some(mut control) = step
        .control
        .resolve_in(&page)
        .or_else(|| Some(ElementRef::from_element(&page, same_link()?)))
    else {
        return Ok(false);
    };
    if control.element().hidden {
        let Some(revealed) = reveal_element(context, control).await? else { return Ok(false) };
        control = revealed;
    }
    let outcome = match step.kind {
        NavigationKind::Search => {
            submit_search(context, &control, goal.record.as_deref().unwrap_or_default()).await
        }
        NavigationKind::Submit => {
            fill_from_data(context, &control.with_element(regions::find_form(control.element())))
                .await
                .map(drop)
        }
        NavigationKind::Click | NavigationKind::NextPage => Ok(()),
    };
    if ignore_recoverable_error(context, outcome)?.is_none() {
        return Ok(false);
    }
    if step.kind != NavigationKind::Search {
        let Some(effect) = try_without_authorization(context, &control, |on| Action::Click {
            on,
            kind: ClickKind::Single,
        })
        .await?
        else {
            return Ok(false);
        };
        if effect.opened_tab {
            let (open, _) = context.session.get_tab_indices();
            perform_action(context, Action::CloseTab { then: open[open.len().saturating_sub(2)] })
                .await?;
        }
        if effect.has_suppressed_write
            || effect.opened_tab
            || effect.downloaded
            || effect.rejection.is_some()
            || !effect.is_observable()
        {
            context.denials.suppressed_control = context
                .denials
                .suppressed_control
                .take()
                .or(effect.has_suppressed_write.then(|| control.element().label().into()));
            return Ok(false);
        }
        assert_effect(context, &effect).await?;
    }
    (context.rejection.app_error, context.input.has_unsaved_input) =
        (None, context.input.has_unsaved_input && goal.scope == SearchScope::Page);
    Ok(true)
}

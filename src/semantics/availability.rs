//! Classifies a page as app content, or as a blank, loading, error or sign-in page.

use super::{
    lexicon::access::{
        BARE_FAILURE_TITLES, LOAD_FAILURES, PUBLIC_PAGE_TOPICS, SIGN_IN_CONTROL_LABELS,
    },
    loading::find_loading_indicator,
    words,
};
use crate::page::{Element, Page, PageChanges};

/// A page with more content text than this is not a placeholder.
const MAX_PLACEHOLDER_LENGTH: usize = 200;
/// A sign-in page with this many content links is also a page of the app.
const MIN_CONTENT_LINK_COUNT: usize = 12;
/// A sign-in form may have one button of an unknown kind.
const MIN_APP_BUTTON_COUNT: usize = 2;

#[derive(Debug, Clone, PartialEq)]
pub enum PageClass {
    /// Nothing is shown, except perhaps a header, navigation and footer.
    Blank,
    Loading,
    /// Holds the text that reports the error.
    Error(String),
    /// A sign-in form, and nothing else to operate.
    SignIn,
    /// Text and links only.
    Static,
    /// Buttons, fields or records.
    Interactive,
}

/// Returns whether `element` is outside the site's header, navigation and footer.
fn is_content(element: &Element<'_>) -> bool {
    !element
        .self_and_ancestors()
        .any(|part| matches!(&*part.role, "banner" | "navigation" | "contentinfo"))
}

/// Returns whether `element` shows something by itself: text, a control or an image.
fn is_perceivable(element: &Element<'_>) -> bool {
    let is_graphic =
        matches!(&*element.tag, "img" | "svg" | "canvas" | "video" | "embed" | "object");
    let is_labelled_control = element.control && (!element.role.is_empty() || element.is_field());
    is_graphic || is_labelled_control || element.role == "img"
}

/// Returns whether `page` shows nothing at all.
pub fn is_blank(page: &Page) -> bool {
    page.text().trim().is_empty()
        && !page.visible_elements().any(|element| is_perceivable(&element))
}

/// Returns whether `page` shows nothing outside its header, navigation and footer.
pub fn is_content_blank(page: &Page) -> bool {
    !page.root().text_elements().any(|text_element| is_content(&text_element))
        && !page.visible_elements().any(|element| is_perceivable(&element) && is_content(&element))
}

/// Returns whether `field` takes a password, even if it shows what is typed.
pub fn is_password_field(field: Element<'_>) -> bool {
    field.input == "password"
        || field.textual && words::extract_terms(field.label()) == ["password"]
}

/// Returns whether `control` is a button labelled "Sign in" or the like.
pub fn is_sign_in_button(control: Element<'_>) -> bool {
    (control.role == "button" || control.role.is_empty() && !control.is_wrapper())
        && !control.is_field()
        && words::extract_terms(control.label()).contains(&"signin".into())
}

fn is_sign_out_control(control: Element<'_>) -> bool {
    words::extract_terms(control.label()) == ["signout"]
}

/// Returns whether `page` is one that apps offer without a sign-in, such as terms or a password
/// reset.
pub fn is_public_page(page: &Page) -> bool {
    let path = page.url.splitn(4, '/').nth(3).unwrap_or_default();
    let headings =
        page.visible_elements().filter(|element| element.is_heading() && is_content(element));
    let mut names = headings.take(2).map(Element::text).chain([path]);
    names.any(|name| words::contains_any_phrase(name, PUBLIC_PAGE_TOPICS))
}

/// Returns whether `button` is an app control that is unrelated to signing in.
fn is_app_button(button: Element<'_>) -> bool {
    !button.is_field()
        && !button.label().is_empty()
        && !words::contains_any_phrase(button.label(), SIGN_IN_CONTROL_LABELS)
}

/// Returns whether `after` adds controls that only a signed-in user sees to `before`: a sign-out
/// control, or the app's buttons. Some apps keep the sign-in form on the page.
pub fn shows_signed_in(before: &Page, after: &Page) -> bool {
    let appeared = PageChanges::from_snapshots(before, after).appeared;
    let controls = appeared.iter().filter(|element| element.control);
    let is_in_overlay = |control: &Element| {
        control.self_and_ancestors().any(|owner| owner.is_dialog() || owner.is_message())
    };
    let buttons =
        controls.clone().filter(|control| control.role == "button" && !is_in_overlay(control));
    controls.clone().any(|control| is_sign_out_control(*control))
        || buttons.filter(|button| is_app_button(**button)).count() >= MIN_APP_BUTTON_COUNT
}

pub fn classify_page(page: &Page) -> PageClass {
    let controls = page.root().controls().filter(|control| !control.is_wrapper());
    let (links, inputs): (Vec<_>, Vec<_>) =
        controls.filter(is_content).partition(|control| control.role == "link");
    let (fields, buttons): (Vec<Element>, Vec<_>) =
        inputs.iter().partition(|control| control.is_field());
    let texts: Vec<_> = page.root().text_elements().filter(is_content).collect();
    let is_short =
        texts.iter().map(|text| text.text().len()).sum::<usize>() < MAX_PLACEHOLDER_LENGTH;
    let has_records = page.visible_elements().filter(|element| element.role == "row").count() > 2;
    let headings =
        || page.visible_elements().filter(|element| element.is_heading() && is_content(element));

    if is_short && inputs.is_empty() && !has_records && find_loading_indicator(page).is_some() {
        return PageClass::Loading;
    }
    if is_content_blank(page) {
        return PageClass::Blank;
    }
    let is_titled_sign_in =
        headings().any(|heading| words::extract_terms(heading.text()).contains(&"signin".into()));
    let has_sign_in_button = buttons.iter().any(|button| is_sign_in_button(*button));
    let password_count = fields.iter().filter(|field| is_password_field(**field)).count();
    let asks_for_credentials = match password_count {
        0 if inputs.is_empty() && links.is_empty()
            || page.root().controls().any(is_sign_out_control) =>
        {
            false
        }
        0 => fields.len() <= 2 && (is_titled_sign_in || has_sign_in_button && is_short),
        _ => is_titled_sign_in || has_sign_in_button || fields.len() == 1,
    };
    if asks_for_credentials
        && buttons.iter().filter(|button| !button.submits && is_app_button(**button)).count()
            < MIN_APP_BUTTON_COUNT
        && links.len() < MIN_CONTENT_LINK_COUNT
        && !has_records
    {
        return PageClass::SignIn;
    }
    let reports_failure = |text: &Element| {
        words::contains_any_phrase(text.text(), LOAD_FAILURES)
            || words::is_one_of(text.text(), BARE_FAILURE_TITLES)
    };
    let failure = match is_short {
        true => texts.iter().copied().find(reports_failure),
        false => headings().take(2).find(reports_failure),
    };
    match failure {
        Some(text) if fields.is_empty() && buttons.len() <= 2 && !has_records => {
            PageClass::Error(text.to_single_line())
        }
        _ if inputs.is_empty() && !has_records => PageClass::Static,
        _ => PageClass::Interactive,
    }
}

//! The authentication state of a browser context, and its detection on a page.

use crate::{
    guard::is_sign_out_label,
    page::Page,
    semantics::availability::{is_password_field, is_sign_in_button},
};

/// The authentication state of a browser context.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Identity {
    /// After the scenario's `setup`.
    ScenarioUser,
    Anonymous,
    /// Signed in with an account that the roam created, and so may modify.
    GeneratedUser,
}

pub fn has_sign_in_form(page: &Page) -> bool {
    page.root().controls().any(is_password_field) && page.root().controls().any(is_sign_in_button)
}

pub fn has_sign_out_control(page: &Page) -> bool {
    page.elements().any(|element| element.control && is_sign_out_label(element.label()))
}

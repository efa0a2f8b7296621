//! Captures the values of a submitted sign-in form, so that another session can sign in too.

use url::Url;

use crate::{guard::Redactor, page::Page, scenario::Secret};

/// The values of a submitted sign-in form.
#[derive(Clone)]
pub struct SignIn {
    pub url: Url,
    pub user: String,
    pub password: Secret,
}

#[derive(Default)]
pub struct SignInCapture {
    submitted: Option<SignIn>,
}

impl SignInCapture {
    /// Records the sign-in form on `page` that is about to be submitted.
    pub fn record_form(&mut self, page: &Page, redactor: &Redactor) {
        let filled = || {
            page.root()
                .controls()
                .filter(|control| control.textual && control.value.as_deref() != Some(""))
        };
        let form = || {
            let field = filled().find(|control| control.input == "password")?;
            let user = filled().rfind(|control| control.index < field.index)?.value.clone()?;
            let value = field.value.clone()?;
            let variable = redactor.find_variable(&value)?.to_owned();
            let password = Secret { label: "Password".into(), variable, value, inline: false };
            Some(SignIn { url: page.url.parse().ok()?, user, password })
        };
        self.submitted = form().or(self.submitted.take());
    }

    /// Takes the last submitted sign-in form, once `page` has no password field.
    pub fn take_sign_in(&mut self, page: &Page) -> Option<SignIn> {
        let is_signed_in = page.root().controls().all(|control| control.input != "password");
        self.submitted.take_if(|_| is_signed_in)
    }
}

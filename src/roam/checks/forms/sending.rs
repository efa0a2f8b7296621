//! Fills a form in, sends it, and reads how the app took it.

use url::Url;

use super::{
    Entries, Form, choosing,
    feedback::{Feedback, Message},
    refusals, repairing, rows_with, saving,
};
use crate::{
    interaction::{ElementRef, Interaction, error_detection::find_app_error},
    page::build_url_pattern,
    roam::probe_context::ProbeContext,
    semantics::values::get_displayed_value,
    session::{ActionEffect, Result, fail},
    trace::{Assertion, Endpoint},
};

/// How the app took a form.
pub struct Reply {
    pub effect: ActionEffect,
    /// Each write and its status.
    pub writes: Vec<(Endpoint, u16)>,
    pub refusal: Option<String>,
    /// Checks on what it visibly caused.
    pub signs: Vec<Assertion>,
    pub form_stays: bool,
    /// An app with no server has listed what was entered.
    pub is_listed: bool,
    /// The message that says that it was accepted.
    pub confirmation: Option<Message>,
    /// Without a confirmation or a write: the text that followed an order, or replaced the form.
    pub neutral_message: Option<Message>,
}

impl Reply {
    pub fn is_redirected(&self) -> bool {
        self.writes.iter().any(|(_, status)| (300..400).contains(status))
    }

    /// The server answered with the same page, and it says nothing new.
    pub fn is_drawn_again(&self) -> bool {
        self.effect.has_loaded_page()
            && !self.is_redirected()
            && self.writes.iter().all(|(_, status)| *status < 500)
            && self.effect.get_changes().is_empty_ignoring_numbers()
    }

    /// Returns whether the page took the form without a write or a new row to show for it.
    pub fn is_accepted_in_page(&self) -> bool {
        self.refusal.is_none()
            && !self.effect.has_suppressed_write
            && !self.effect.wrote
            && !self.is_listed
            && self.get_outcome_message().is_some()
    }

    pub fn get_outcome_message(&self) -> Option<&Message> {
        self.confirmation.as_ref().or(self.neutral_message.as_ref())
    }

    pub fn is_accepted(&self) -> bool {
        self.refusal.is_none()
            && !self.effect.has_suppressed_write
            && (self.effect.wrote || self.is_listed)
            && self.writes.iter().all(|(_, status)| *status < 400)
    }
}

pub async fn fill(
    roamer: &mut ProbeContext<'_>,
    button: &ElementRef,
    entries: &Entries,
) -> Result<()> {
    let fields = Form::of(button.element()).fields();
    for (index, value) in entries {
        let Some(field) = fields.get(*index) else { fail!("the form has changed") };
        if field.textual && get_displayed_value(*field) == *value {
            continue;
        }
        if value == choosing::ANY_OPTION {
            choosing::choose_any(roamer, &button.with_element(*field)).await?;
            continue;
        }
        let deed = if field.textual && !field.input.is_empty() {
            Interaction::Type(value.clone())
        } else {
            Interaction::Set(value.clone())
        };
        roamer.perform_interaction(&button.with_element(*field), deed).await?;
    }
    let form = Form::of(button.element());
    if let Some(star) = choosing::rating(&form).filter(|_| repairing::is_demanding(roamer, &form)) {
        roamer.perform_interaction(&button.with_element(star), Interaction::Click).await?;
    }
    Ok(())
}

pub async fn send(
    roamer: &mut ProbeContext<'_>,
    button: &ElementRef,
    entries: &Entries,
    deed: Interaction,
) -> Result<Reply> {
    fill(roamer, button, entries).await?;
    let now = roamer.find_element(button).await?;
    if now.element().disabled {
        fail!("{} is disabled", now.element());
    }
    let mut effect = roamer.perform_interaction(&now, deed).await?;
    if !effect.is_observable() && !effect.has_suppressed_write {
        roamer.wait_for_delayed_effect(&mut effect).await?;
    }
    let write = |(_, request): &(String, crate::trace::RecordedRequest)| {
        let pattern = build_url_pattern(&Url::parse(&request.url).ok()?, true).into();
        (request.method != "GET")
            .then_some((Endpoint { method: request.method.clone(), pattern }, request.status?))
    };
    let writes = roamer.session.observed_events().requests.iter().filter_map(write).collect();
    let is_flagged = effect.after.visible_elements().any(|it| it.invalid);
    let form_stays = Form::of(button.element())
        .fields()
        .first()
        .is_some_and(|first| button.with_element(*first).has_equivalent_in(&effect.after));
    let is_new_row = |word: &str| {
        !rows_with(&effect.after, word).is_empty() && rows_with(&effect.before, word).is_empty()
    };
    let is_listed = !effect.has_loaded_page()
        && saving::marked(roamer, entries).iter().any(|(_, _, word)| is_new_row(word));
    let (form, feedback) = (Form::of(button.element()), Feedback::from_effect(&effect));
    let confirmation = feedback.find_confirmation();
    let is_in_page = !effect.wrote && !effect.has_loaded_page();
    // "Order placed. No payment was taken." has the words of a refusal too.
    let is_refusal = |text: &String| {
        !is_in_page || confirmation.as_ref().is_none_or(|message| message.text != *text)
    };
    let demands =
        feedback.find_demands().filter(|_| form_stays && !is_listed && confirmation.is_none());
    let refusal = demands
        .or(find_app_error(&effect, None).filter(is_refusal))
        .or(is_flagged.then(|| "a field is marked as invalid".into()));
    let neutral_message = match form_stays {
        _ if !is_in_page => None,
        true if form.is_order() => feedback.find_neutral_message(&form.fields()),
        true => None,
        false => feedback.find_neutral_message(&[]),
    };
    let signs = roamer.get_last_assertions();
    let reply = Reply {
        effect,
        writes,
        refusal,
        signs,
        form_stays,
        is_listed,
        confirmation,
        neutral_message,
    };
    refusals::check_kept(roamer, &Form::of(now.element()), &reply).await?;
    Ok(reply)
}

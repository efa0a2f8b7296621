//! Extracts the message with which an app answered a submitted form.

use crate::{
    page::Element,
    roam::violation::build_text_locator,
    semantics::{
        form_feedback::{find_common_phrase, is_confirmation, is_input_request},
        words,
    },
    session::ActionEffect,
    trace::Assertion,
};

/// More new text than this is a view of its own, whose labels are no messages.
const MAX_MESSAGE_COUNT: usize = 16;

#[derive(Clone)]
pub struct Message {
    pub text: String,
    /// It was shown by `alert()`, and not in the page.
    is_alert: bool,
}

impl Message {
    /// Returns the check that `self` is shown, by the words that it shares with `other`.
    pub fn build_presence_check(&self, other: &Message) -> Option<Assertion> {
        let phrase = find_common_phrase(&self.text, &other.text)?;
        Some(match self.is_alert {
            true => Assertion::DialogShown { text: phrase.into() },
            false => Assertion::Visible { on: build_text_locator(&phrase, false) },
        })
    }
}

/// The alerts and the new text that an action caused.
pub struct Feedback(Vec<Message>);

impl Feedback {
    pub fn from_effect(effect: &ActionEffect) -> Self {
        let alerts = effect.dialogs.iter().filter(|dialog| dialog.kind == "alert");
        let alerts =
            alerts.map(|alert| Message { text: alert.message.to_string(), is_alert: true });
        let is_message = |element: &Element| {
            element.text().contains(char::is_alphabetic)
                && !element.self_and_ancestors().take(3).any(|owner| {
                    owner.control && !owner.role.is_empty() || owner.tag == "label" && !owner.error
                })
        };
        let appeared = effect.get_changes().appeared.into_iter().filter(is_message);
        let appeared =
            appeared.map(|element| Message { text: element.to_single_line(), is_alert: false });
        Feedback(alerts.chain(appeared).collect())
    }

    pub fn find_confirmation(&self) -> Option<Message> {
        self.0
            .iter()
            .take(MAX_MESSAGE_COUNT)
            .find(|message| is_confirmation(&message.text))
            .cloned()
    }

    /// Returns the messages that ask for input, joined.
    pub fn find_demands(&self) -> Option<String> {
        let texts = self.0.iter().map(|message| &*message.text);
        let demands: Vec<_> = texts.filter(|text| is_input_request(text)).collect();
        (!demands.is_empty() && self.0.len() <= MAX_MESSAGE_COUNT).then(|| demands.join(" "))
    }

    /// Returns the longest message, if none names one of the `fields` or says that something is empty.
    pub fn find_neutral_message(&self, fields: &[Element<'_>]) -> Option<Message> {
        let names_field = |message: &Message| {
            fields.iter().any(|field| words::find_substring(&message.text, field.label()).is_some())
        };
        let messages = self
            .0
            .iter()
            .filter(|message| !words::contains_any_phrase(&message.text, &["empty", "total"]));
        messages
            .max_by_key(|message| message.text.len())
            .filter(|message| !names_field(message))
            .cloned()
    }
}

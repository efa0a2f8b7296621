//! Forms: sent once with fitting values, and then held to what they declare and what they saved.

mod cancelling;
mod choosing;
mod creating;
mod entering;
mod feedback;
mod grouping;
mod ordering;
mod passwords;
mod refusals;
mod reopening;
mod repairing;
mod save_and_continue;
mod saving;
mod sending;
mod validation;
mod variations;

use std::rc::Rc;

use self::{
    entering::{Entries, entries},
    sending::{Reply, fill, send},
};
pub use self::{
    passwords::check_wrong_password,
    saving::{has_pages, rows_with},
};

use super::{
    Candidate, Probe, accounts, carts, get_account_names, get_active_region, has_sign_in_form,
    is_own_account,
};
use crate::{
    interaction::{ElementRef, Interaction},
    page::{Element, Page},
    roam::{
        identity::Identity,
        normalization::{get_url_pattern, strip_digits},
        probe_context::ProbeContext,
        values,
    },
    scenario::Scenario,
    semantics::{
        availability::{is_password_field, is_sign_in_button},
        buttons::find_submit_button,
        fields::find_search_box,
        lexicon::checkout::ORDER_TOPICS,
        regions,
        values::get_displayed_value,
        words,
    },
    session::Result,
};

pub const PROBE: Probe = Probe {
    kind: "form",
    title: "Forms refuse what they rule out, say why, and save what was entered once",
    topics: "form validation invalid required field error create edit save submit data",
    find_candidates,
    run: |roamer, button| Box::pin(run(roamer, button)),
};

const MOST_FIELDS: usize = 14;
const MOST_ATTEMPTS: usize = 5;

pub struct Form<'p> {
    pub area: Element<'p>,
    pub button: Element<'p>,
}

impl<'p> Form<'p> {
    pub fn of(button: Element<'p>) -> Self {
        let container =
            grouping::find_container(button).filter(|_| !grouping::has_form_markup(button));
        Form { area: container.unwrap_or_else(|| regions::find_form(button)), button }
    }

    /// Returns whether it takes an order, or the delivery details of one.
    fn is_order(&self) -> bool {
        let label = self.button.label();
        words::contains_any_phrase(label, ORDER_TOPICS)
            || words::contains_any_phrase(&self.name(), ORDER_TOPICS)
                && !words::contains_any_phrase(
                    label,
                    &["save", "update", "search", "apply", "track", "add"],
                )
    }

    /// Returns whether it signs in, and so may clear itself when it is refused.
    fn is_sign_in(&self) -> bool {
        is_sign_in_button(self.button)
            || has_sign_in_form(self.area.page)
                && !accounts::signs_up(self.button)
                && self.fields().into_iter().any(is_password_field)
    }

    fn fields(&self) -> Vec<Element<'p>> {
        let search = find_search_box(self.area.page);
        let is_field = |it: &Element| {
            it.is_field()
                && !it.disabled
                && !it.readonly
                && it.input != "file"
                && Some(*it) != search
                && !narrows(*it)
                && !it
                    .self_and_ancestors()
                    .any(|it| it.classes.split(' ').any(|class| class == "disabled"))
        };
        let mut fields = self.area.controls().filter(is_field).collect();
        if !grouping::has_form_markup(self.button) {
            grouping::retain_own_fields(&mut fields, self.button);
        }
        fields
    }

    /// It shows a record, and is not for a new one.
    fn is_filled(&self) -> bool {
        let fields = self.fields();
        let first = fields.iter().find(|it| it.textual).filter(|it| it.input == "text");
        let texts = fields.iter().filter(|it| values::is_free_text(**it));
        texts.chain(first).any(|it| !get_displayed_value(*it).is_empty()) && !self.says_new()
    }

    fn is_for_edits(&self) -> bool {
        self.is_filled() && words::contains_any_phrase(self.button.label(), &["save", "update"])
    }

    /// Such a form may have defaults, which are no record.
    fn says_new(&self) -> bool {
        let is_new = |word: &str| matches!(word, "new" | "create" | "add");
        let starts_so =
            |text: &str| words::tokenize_text(text).first().is_some_and(|it| is_new(it));
        let mut address = self.area.page.url.split(['/', '?', '#']);
        starts_so(&self.name()) || starts_so(self.button.label()) || address.any(is_new)
    }

    /// The same for the form that makes a record and the one that edits it.
    fn identity(&self) -> String {
        let labels = self.fields().into_iter().take(3).map(|it| label_of(it).to_owned());
        labels.collect::<Vec<_>>().join(" ")
    }

    /// Tells it from other forms, wherever it stands.
    pub fn key(&self) -> String {
        let labels: Vec<_> = self.fields().iter().take(4).map(|it| it.get_caption()).collect();
        strip_digits(&format!("{labels:?} {} {}", self.button.label(), self.is_filled()))
    }

    fn name(&self) -> String {
        let page = self.area.page;
        let first = self.fields().first().map_or(self.area.index, |it| it.index);
        let heading = (0..first)
            .rev()
            .map(|index| page.get_element(index))
            .find(|it| !it.hidden && it.role == "heading")
            // The head of a comment above it tells when that was written.
            .filter(|it| !words::contains_any_phrase(it.text(), &["ago", "commented"]));
        let legend =
            self.area.subtree().find(|it| it.tag == "legend" && !it.hidden && it.index < first);
        [
            &*self.area.name,
            legend.map_or("", Element::text),
            heading.map_or("", Element::text),
            self.button.label(),
        ]
        .into_iter()
        .find_map(|it| it.lines().next())
        .unwrap_or("")
        .trim()
        .into()
    }
}

/// Returns whether `button` submits a form that takes an order.
pub fn is_order_form(button: Element<'_>) -> bool {
    grouping::places_order(button) || Form::of(button).is_order()
}

fn label_of(field: Element<'_>) -> &str {
    field.get_caption().trim_end_matches([':', '*', ' '])
}

/// A dialog's buttons may stand outside its form.
fn area_of(field: Element<'_>) -> Element<'_> {
    let form = regions::find_form(field);
    let dialog = form.ancestors().find(|it| it.is_dialog());
    dialog.filter(|_| !form.controls().any(|it| it.submits)).unwrap_or(form)
}

/// It narrows a list of choices, and is no part of what is saved.
fn narrows(field: Element<'_>) -> bool {
    let wording = format!("{} {}", field.label(), field.placeholder);
    field.textual
        && (field.input == "search" || words::contains_any_phrase(&wording, &["filter", "search"]))
}

fn is_required(field: Element<'_>) -> bool {
    let label = field.label();
    let says_so = label.trim_end_matches([':', ' ']).ends_with('*')
        || words::contains_any_phrase(label, &["required"])
            && !words::contains_any_phrase(label, &["if", "when", "not"]);
    // Of several rows with the same fields, any may be left blank.
    let is_repeated =
        || regions::find_form(field).controls().any(|it| it != field && it.label() == label);
    field.required || says_so && !is_repeated()
}

/// Each form that takes text and has a button.
pub fn all(page: &Page) -> Vec<Form<'_>> {
    let search = find_search_box(page);
    let fields = get_active_region(page)
        .controls()
        .filter(|it| it.textual && Some(*it) != search && it.input != "number" && !narrows(*it));
    let (mut forms, mut last_area) = (Vec::<Form>::new(), None);
    let is_form =
        |area: &Element| area.tag == "form" || area.is_dialog() || area.text().len() < 600;
    for field in fields {
        let button =
            (!grouping::has_form_markup(field)).then(|| grouping::find_submit_button(field));
        let form = button.flatten().map(Form::of).or_else(|| {
            let area = area_of(field);
            let is_new = last_area.replace(area) != Some(area);
            let area = Some(area).filter(|area| is_new && is_form(area))?;
            Some(Form { area, button: find_submit_button(area, "")? })
        });
        let is_new = |form: &Form| forms.iter().all(|known| known.button != form.button);
        let form = form.filter(|form| is_new(form) && !super::deleting::deletes_row(form.button));
        forms.extend(form);
    }
    forms
}

fn find_candidates<'p>(page: &'p Page, scenario: &Scenario) -> Vec<Candidate<'p>> {
    let is_open_to_it = |form: &Form| {
        // A checkout may greet the user, or have their email address filled in.
        let is_checkout = form.is_order() && !form.fields().into_iter().any(is_password_field);
        !form.is_sign_in() && (is_checkout || !is_own_account(form.area, scenario))
    };
    let offer = |form: Form<'p>| {
        let is_final = crate::guard::classify_risk(form.button.label()) == Some("delete");
        let promise = match form.button.label() {
            _ if is_final => 0.0,
            "" => 0.6,
            _ => 1.0,
        };
        Candidate { control: form.button, key: form.key(), priority: promise }
    };
    all(page).into_iter().filter(is_open_to_it).map(offer).collect()
}

async fn run(roamer: &mut ProbeContext<'_>, mut button: ElementRef) -> Result<()> {
    let name = Form::of(button.element()).name();
    let form = Form::of(button.element());
    // A form that keeps its values once it was accepted is not the editor of a record.
    let accepted_key = ("accepted", form.identity(), form.button.label().to_owned());
    if form.is_filled() && roamer.seen.contains(&accepted_key) {
        return Ok(());
    }
    validation::note_required(roamer, &form);
    for attempt in 0..MOST_ATTEMPTS {
        let is_awkward = attempt == 0;
        let entries = entries(roamer, &Form::of(button.element()), is_awkward);
        let reply = send(roamer, &button, &entries, Interaction::Click).await?;
        roamer.record_check(&format!("Send \"{name}\" with fitting values"));
        if reply.effect.has_suppressed_write {
            return Ok(());
        }
        if reply.effect.wrote && reply.is_drawn_again() && !Form::of(button.element()).is_filled() {
            refusals::check_return(roamer, &Form::of(button.element()), &entries, &reply).await?;
            if is_awkward {
                button = roamer.restore_task_state().await?;
                continue;
            }
        }
        if reply.is_accepted_in_page() || reply.is_accepted() && is_order_form(button.element()) {
            roamer.seen.insert(&accepted_key);
        }
        if reply.is_accepted() {
            roamer.record_feature(format!(
                "\"{name}\" can be sent with \"{}\"",
                button.element().label()
            ));
            if roamer.navigator.identity == Identity::Anonymous
                && accounts::has_made_one(
                    roamer.environment.scenario,
                    button.element(),
                    &reply.effect,
                )
            {
                roamer.navigator.switch_to_generated_user();
            }
            // A page that a redirect led to can be opened again without saving again.
            let has_moved = get_url_pattern(&reply.effect.before.url)
                != get_url_pattern(&reply.effect.after.url);
            if reply.is_redirected()
                || has_moved && reply.effect.wrote && !roamer.is_post_response()
            {
                roamer.discover_without_path().await?;
            } else {
                roamer.discover_page().await?;
            }
            let reply = Rc::new(reply);
            let outcome = saving::check(roamer, &button, &entries, &reply).await;
            ordering::offer_empty_order(roamer, name, reply.clone());
            variations::postpone(roamer, &Form::of(button.element()), &reply);
            outcome?;
            return carts::check_emptied(roamer, &reply.effect).await;
        }
        if reply.is_accepted_in_page() {
            if let Some(message) = &reply.confirmation
                && let Some(check) = message.build_presence_check(message)
                && roamer.record_assertion(check).await?
            {
                roamer.record_feature(format!(
                    "\"{name}\" can be sent with \"{}\"",
                    button.element().label()
                ));
            }
            let reply = Rc::new(reply);
            if reply.confirmation.is_some() {
                ordering::offer_empty_order(roamer, name, reply.clone());
            }
            variations::postpone(roamer, &Form::of(button.element()), &reply);
            return roamer.discover_page().await;
        }
        if reply.refusal.is_none() {
            // A step of a wizard, or a form that keeps its data in the page.
            refusals::check_silence(roamer, &name, &reply, None, "what was entered").await?;
            if reply.effect.is_observable()
                || !repairing::demand(roamer, &Form::of(button.element()))
            {
                return roamer.discover_page().await;
            }
        } else if !repairing::learn(roamer, &reply)
            && !repairing::demand(roamer, &Form::of(button.element()))
            && !is_awkward
        {
            break;
        }
        button = roamer.restore_task_state().await?;
    }
    Ok(())
}

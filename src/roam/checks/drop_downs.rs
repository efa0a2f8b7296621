//! Opens a drop-down that a script draws, so that other checks can use its options as a `<select>`'s.

use super::{Candidate, Probe, forms, lists::listing::main_rows};
use crate::{
    interaction::{ElementRef, Interaction},
    page::{Element, Page},
    roam::probe_context::ProbeContext,
    scenario::Scenario,
    semantics::items,
    session::Result,
};

pub const PROBE: Probe = Probe {
    kind: "drop-down",
    title: "Drop-down lists open",
    topics: "filter filtering sort sorting form",
    find_candidates,
    run: |roamer, field| Box::pin(run(roamer, field)),
};

const MOST_ON_A_PAGE: usize = 4;

/// One that shows its own label, and no value, is a menu.
pub fn is_unopened(field: Element<'_>) -> bool {
    field.role == "combobox"
        && !(field.is_choice_list() || field.textual || field.disabled)
        && field.expanded != Some(true)
        && !field.text().contains(field.get_caption())
}

/// Those around a list. A form's are opened when its choices are tried.
fn find_candidates<'p>(page: &'p Page, _: &Scenario) -> Vec<Candidate<'p>> {
    let is_for_list = |it: &Element| {
        is_unopened(*it) && !items::is_site_chrome(*it) && !it.ancestors().any(Element::is_dialog)
    };
    let mut fields = page.root().controls().filter(is_for_list).peekable();
    let Some(rows) = fields.peek().and_then(|_| main_rows(page)) else { return Vec::new() };
    let forms = forms::all(page);
    let is_around = |it: &Element| {
        !forms.iter().map(|form| &form.area).chain(&rows).any(|area| area.contains(*it))
    };
    let offer = |control: Element<'p>| Candidate {
        control,
        key: control.get_dropdown_key(),
        priority: 0.95,
    };
    fields.filter(is_around).take(MOST_ON_A_PAGE).map(offer).collect()
}

async fn run(roamer: &mut ProbeContext<'_>, field: ElementRef) -> Result<()> {
    learn(roamer, &field).await?;
    roamer.discover_page().await
}

/// Leaves the current chance's page as it was.
pub async fn learn(roamer: &mut ProbeContext<'_>, field: &ElementRef) -> Result<()> {
    let way = roamer.path().to_vec();
    let effect = roamer.perform_interaction(field, Interaction::Click).await?;
    let is_new = |it: &Element| effect.before.find(it.element_id()).is_none_or(|old| old.hidden);
    let options = effect.after.visible_elements().filter(|it| it.role == "option" && !it.disabled);
    let options: Vec<_> = options.filter(is_new).collect();
    if let Some(first) = options.first() {
        roamer.record_check(&format!("Open \"{}\"", field.element().get_caption()));
        let names = options.iter().map(|it| it.to_single_line()).collect();
        roamer.session.cache_dropdown_options(field.element().get_dropdown_key(), names);
        let page = roamer.press_key("Escape").await?.after;
        if page.find(first.element_id()).is_none_or(|it| it.hidden)
            && roamer.find_element(field).await.is_ok()
        {
            roamer.navigator.path = way;
        }
    }
    roamer.restore_task_state().await.map(drop)
}

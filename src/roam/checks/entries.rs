//! A box for one line, such as a new task: what is entered is listed once, as it was typed, and stays.

use super::{
    Candidate, Probe,
    deleting::{
        deletes_row, names_only_row, {self},
    },
    forms, get_active_region, is_own_account,
};
use crate::{
    interaction::{ElementRef, Interaction, error_detection::find_app_error},
    page::{Element, Page, PageChanges},
    roam::{
        normalization::strip_digits,
        probe_context::ProbeContext,
        values::{self, SPECIAL_CHARACTERS},
        violation::{Violation, build_text_locator},
    },
    scenario::Scenario,
    semantics::{buttons::find_submit_button, fields::find_search_box, items, regions, words},
    session::{ActionEffect, Result, SettleMode, StepError},
    trace::{Assertion, ComparisonOperator, Locator},
};

pub const PROBE: Probe = Probe {
    kind: "entry",
    title: "A line that is entered is listed once, and its row's controls touch that row alone",
    topics: "add create new item task todo list data",
    find_candidates,
    run: |roamer, field| Box::pin(run(roamer, field)),
};

fn find_candidates<'p>(page: &'p Page, scenario: &Scenario) -> Vec<Candidate<'p>> {
    let search = find_search_box(page);
    let is_alone = |field: Element| {
        let form = regions::find_form(field);
        form.controls().filter(|it| it.textual || it.role == "radio").count() == 1
            && !is_own_account(form, scenario)
    };
    let is_box = |it: &Element| {
        it.input == "text"
            && it.value.as_deref() == Some("")
            && !it.disabled
            && Some(*it) != search
            && values::is_free_text(*it)
            && !it.self_and_ancestors().any(|it| it.role == "row" || it.is_dialog())
            && !words::contains_any_phrase(
                it.label(),
                &["search", "filter", "find", "go to", "jump"],
            )
            && is_alone(*it)
    };
    let offer = |control: Element<'p>| Candidate {
        control,
        key: format!("{} {}", control.label(), control.hints),
        priority: 0.8,
    };
    get_active_region(page).controls().filter(is_box).take(3).map(offer).collect()
}

async fn enter(
    roamer: &mut ProbeContext<'_>,
    field: &ElementRef,
    line: &str,
) -> Result<ActionEffect> {
    let field = roamer.find_element(field).await?;
    roamer.perform_interaction(&field, Interaction::Type(line.into())).await?;
    let form = regions::find_form(field.element());
    let button =
        find_submit_button(form, "add").filter(|it| items::find_enclosing_item(*it).is_none());
    match button.filter(|it| it.submits || words::contains_any_phrase(it.label(), &["add"])) {
        Some(button) => {
            roamer.perform_interaction(&field.with_element(button), Interaction::Click).await
        }
        None => roamer.perform_interaction(&field, Interaction::Key("Enter")).await,
    }
}

/// Three lines that were just entered.
pub struct Lines {
    pub words: [String; 3],
    /// They were sent or stored, and so should outlast a reload.
    pub are_kept: bool,
    field: ElementRef,
}

impl Lines {
    /// Starts from the box's page. `None` if the box lists nothing, or a fault was found.
    pub async fn enter(roamer: &mut ProbeContext<'_>) -> Result<Option<Self>> {
        let field = roamer.restore_task_state().await?;
        let words = [(); 3].map(|()| roamer.generate_token());
        let mut lines = Lines { words, are_kept: false, field: field.clone() };
        for index in 0..lines.words.len() {
            let word = lines.words[index].clone();
            let effect = enter(roamer, &field, &word).await?;
            let rows = forms::rows_with(&effect.after, &word);
            let is_refused = effect.has_suppressed_write || find_app_error(&effect, None).is_some();
            if is_refused || forms::has_pages(&effect.after) || index == 0 && rows.is_empty() {
                return Ok(None);
            }
            lines.are_kept =
                effect.wrote || effect.before.storage_hash != effect.after.storage_hash;
            if matches!(rows[..], [first, second, ..] if first.parent() == second.parent()) {
                let on = Locator(build_text_locator(&word, false).0[..2].to_vec());
                let found = lines.suspicion(
                    "entry-listed-twice",
                    "Entering a line",
                    "lists it once",
                    "lists it twice",
                    format!("{} rows show \"{word}\".", rows.len()),
                );
                let check = Assertion::Count { on, compare: ComparisonOperator::AtMost, count: 1 };
                return roamer.report_violation(found.into_bug(check)).await.map(|()| None);
            }
            if index == 2 {
                lines.expect_empty_box(roamer, &word).await?;
            }
            // A box that sets one value rightly drops the last, so its rows prove nothing.
            if index == 1 && forms::rows_with(&effect.after, &lines.words[0]).is_empty() {
                return Ok(None);
            }
        }
        Ok(lines.expect(roamer, "Entering a line", [true; 3]).await?.then_some(lines))
    }

    /// The box that adds lines is ready for the next one.
    async fn expect_empty_box(&self, roamer: &mut ProbeContext<'_>, word: &str) -> Result<()> {
        let holds_it = |it: &ElementRef| it.element().value.as_deref() == Some(word);
        if !roamer.find_element(&self.field).await.is_ok_and(|it| holds_it(&it)) {
            return Ok(());
        }
        roamer.session.take_settled_snapshot(SettleMode::Default).await?;
        let field = roamer.find_element(&self.field).await?;
        let is_empty = roamer.build_value_assertion(field.element(), "").await?;
        let actual = format!("It still holds \"{word}\".");
        let found = self.suspicion(
            "entry-field-not-cleared",
            "Entering a line",
            "empties the box",
            "leaves it in the box",
            actual,
        );
        roamer.report_violation(found.into_bug(is_empty)).await
    }

    pub fn row<'p>(&self, page: &'p Page, index: usize) -> Option<Element<'p>> {
        forms::rows_with(page, &self.words[index]).into_iter().next()
    }

    pub fn suspicion(
        &self,
        code: &'static str,
        deed: &str,
        right: &str,
        wrong: &str,
        actual: String,
    ) -> Violation {
        Violation::warning(
            code,
            format!("{} {deed} {wrong}", self.field.element().label()),
            format!("{deed} {wrong}"),
            format!("{deed} {right}"),
            actual,
        )
    }

    pub async fn expect_after_reload(
        &self,
        roamer: &mut ProbeContext<'_>,
        deed: &str,
        listed: [bool; 3],
    ) -> Result<()> {
        if self.are_kept {
            roamer.reload_page().await?;
            self.expect(roamer, &format!("Reloading after {deed}"), listed).await?;
        }
        Ok(())
    }

    /// Whether an awkward line, which was not on the page `before`, is now shown as it was typed.
    pub async fn expect_as_typed(
        &self,
        roamer: &mut ProbeContext<'_>,
        deed: &str,
        line: &str,
        before: &Page,
    ) -> Result<bool> {
        let page = roamer.get_page().await?;
        roamer.record_check(&format!("{deed} with an accent and markup"));
        let changes = PageChanges::from_snapshots(before, &page);
        let is_it = |it: &&Element| {
            it.text().get(..2).is_some_and(|it| it.eq_ignore_ascii_case(&SPECIAL_CHARACTERS[..2]))
        };
        let Some(shown) =
            changes.appeared.iter().find(is_it).filter(|_| !page.text().contains(line))
        else {
            return Ok(true);
        };
        let actual = format!("\"{line}\" came back as \"{}\".", shown.to_single_line());
        let found = self
            .suspicion(
                "entry-text-altered",
                deed,
                "shows a line as it was typed",
                "changes a line's text",
                actual,
            )
            .with_suggestion("Store text as it is, and escape it once, where it is shown.");
        let is_lowered = values::is_lowercased(shown.text(), line);
        let is_sure =
            values::is_garbled(shown.text(), line) || is_lowered || values::is_unescaped(&page);
        let check = Assertion::Visible { on: build_text_locator(line, is_lowered) };
        if is_sure || !shown.text().ends_with(['…', '.']) {
            roamer.report_violation(if is_sure { found.into_bug(check) } else { found }).await?;
        }
        Ok(false)
    }

    /// Whether just these lines are listed after the deed. Reports the first that is not so.
    pub async fn expect(
        &self,
        roamer: &mut ProbeContext<'_>,
        deed: &str,
        listed: [bool; 3],
    ) -> Result<bool> {
        let page = roamer.get_page().await?;
        roamer.record_check(deed);
        let check = |index: usize| match build_text_locator(&self.words[index], false) {
            on if listed[index] => Assertion::Visible { on },
            on => Assertion::Hidden { on },
        };
        let Some(index) = (0..3).find(|index| self.row(&page, *index).is_some() != listed[*index])
        else {
            for index in 0..3 {
                let mut check = check(index);
                roamer.session.parameterize_assertion(&mut check);
                roamer.record_assertion(check).await?;
            }
            return Ok(true);
        };
        let word = &self.words[index];
        let found = if listed[index] {
            let actual = format!("\"{word}\" is not listed.");
            self.suspicion("row-lost", deed, "keeps the rows that belong", "loses a row", actual)
        } else {
            let actual = format!("\"{word}\" is still listed.");
            self.suspicion(
                "row-not-removed",
                deed,
                "leaves only the rows that belong",
                "leaves a row",
                actual,
            )
        };
        roamer.report_violation(found.into_bug(check(index))).await.map(|()| false)
    }
}

async fn run(roamer: &mut ProbeContext<'_>, field: ElementRef) -> Result<()> {
    let Some(lines) = Lines::enter(roamer).await? else { return roamer.discover_page().await };
    roamer.record_feature(format!("\"{}\" adds a row", field.element().label()));
    if lines.are_kept {
        roamer.reload_page().await?;
        if !lines.expect(roamer, "Reloading the page", [true; 3]).await? {
            return Ok(());
        }
        roamer.discover_without_path().await?;
    } else {
        roamer.discover_page().await?;
    }
    check_blank(roamer, &field, &lines).await?;
    check_awkward(roamer, &lines).await?;
    super::inline_editing::check(roamer).await?;
    check_deleting(roamer).await?;
    super::checklists::check(roamer).await
}

async fn check_blank(
    roamer: &mut ProbeContext<'_>,
    field: &ElementRef,
    lines: &Lines,
) -> Result<()> {
    let rows_on = |page: &Page| {
        let rows = lines.row(page, 0).map(items::get_sibling_rows).unwrap_or_default();
        rows.into_iter().map(Element::element_id).collect::<Vec<_>>()
    };
    let effect = enter(roamer, field, "   ").await?;
    roamer.record_check("Enter a line of spaces");
    let (before, now) = (rows_on(&effect.before), rows_on(&effect.after));
    // A count that goes up says nothing new.
    let said = strip_digits(effect.before.text());
    let says_more = effect.get_changes().appeared.iter().any(|it| {
        it.text().contains(char::is_alphabetic) && !said.contains(&strip_digits(it.text()))
    });
    if now.len() <= before.len() || says_more {
        return Ok(());
    }
    let Some(on) = roamer.session.generate_group_locator(&now).await? else { return Ok(()) };
    let actual = "The list has a new row with no words.".into();
    let found = lines.suspicion(
        "blank-entry-accepted",
        "Entering only spaces",
        "adds nothing",
        "adds an empty row",
        actual,
    );
    let check = Assertion::Count { on, compare: ComparisonOperator::AtMost, count: before.len() };
    roamer.report_violation(found.into_bug(check)).await
}

async fn check_awkward(roamer: &mut ProbeContext<'_>, lines: &Lines) -> Result<()> {
    let field = roamer.restore_task_state().await?;
    let mut line = values::generate_valid_value(field.element(), &roamer.generate_token(), true);
    if field.element().constraints.as_ref().is_none_or(|it| it.max_length.is_none()) {
        line += values::LONG_SUFFIX;
    }
    let effect = enter(roamer, &field, &line).await?;
    if lines.expect_as_typed(roamer, "Entering a line", &line, &effect.before).await?
        && lines.are_kept
    {
        roamer.reload_page().await?;
        lines.expect_as_typed(roamer, "Reloading the page", &line, &effect.before).await?;
    }
    Ok(())
}

/// Of two lines with the same words, a delete takes one.
async fn check_twins(roamer: &mut ProbeContext<'_>) -> Result<()> {
    let Some(lines) = Lines::enter(roamer).await? else { return Ok(()) };
    let word = &lines.words[1];
    let page = enter(roamer, &lines.field, word).await?.after;
    let [_, twin] = forms::rows_with(&page, word)[..] else { return Ok(()) };
    let Some(control) = deleter(twin) else { return Ok(()) };
    if delete(roamer, &ElementRef::from_element(&page, control)).await? {
        lines.expect(roamer, "Deleting one of two like rows", [true; 3]).await?;
    }
    Ok(())
}

fn deleter(row: Element<'_>) -> Option<Element<'_>> {
    row.subtree().find(|it| it.control && deletes_row(*it) && names_only_row(*it, row))
}

/// False if it was not done, or is waiting for an answer.
async fn delete(roamer: &mut ProbeContext<'_>, control: &ElementRef) -> Result<bool> {
    let effect = match roamer.perform_interaction(control, Interaction::Click).await {
        Err(StepError::Blocked(_)) => return Ok(false),
        outcome => outcome?,
    };
    Ok(!deleting::is_refused(&effect) && !deleting::is_deferred(roamer, &effect, ""))
}

/// Lines of its own make a proof that needs nothing that earlier steps left.
async fn check_deleting(roamer: &mut ProbeContext<'_>) -> Result<()> {
    let Some(lines) = Lines::enter(roamer).await? else { return Ok(()) };
    let page = roamer.get_page().await?;
    let Some(control) = lines.row(&page, 1).and_then(deleter) else { return Ok(()) };
    let is_done = delete(roamer, &ElementRef::from_element(&page, control)).await?;
    // A row that stays may offer to be restored.
    let page = roamer.get_page().await?;
    let has_gone = (0..3).any(|index| lines.row(&page, index).is_none());
    if is_done && has_gone {
        deleting::note_tried(roamer, &page);
    }
    if is_done && has_gone && lines.expect(roamer, "Deleting a row", [true, false, true]).await? {
        lines.expect_after_reload(roamer, "a delete", [true, false, true]).await?;
        check_twins(roamer).await?;
    }
    Ok(())
}

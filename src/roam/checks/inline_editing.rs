//! Where a double click opens a row for editing, the edit changes that row's words and nothing else.

use super::{checklists, entries::Lines};
use crate::{
    interaction::{ElementRef, Interaction},
    page::Element,
    roam::{probe_context::ProbeContext, violation::build_text_locator},
    semantics::{items, words},
    session::Result,
    trace::{Assertion, ComparisonOperator},
};

/// Opens the middle line for editing. `None` if a double click does not do that.
async fn open(roamer: &mut ProbeContext<'_>, lines: &Lines) -> Result<Option<ElementRef>> {
    let (page, old) = (roamer.get_page().await?, &lines.words[1]);
    let title = lines.row(&page, 1).and_then(|row| row.text_elements().find(|it| it.text() == old));
    let Some(title) = title.filter(|it| !it.self_and_ancestors().any(|it| it.role == "link"))
    else {
        return Ok(None);
    };
    let effect = roamer
        .perform_interaction(&ElementRef::from_element(&page, title), Interaction::DoubleClick)
        .await?;
    let page = &effect.after;
    if effect.get_changes().is_empty()
        && words::contains_any_phrase(page.text(), &["double click to edit"])
    {
        let actual = "The page says that it does, and nothing changed.".into();
        let found = lines.suspicion(
            "inline-editor-not-opened",
            "A double click",
            "opens a row for editing",
            "does not open a row for editing",
            actual,
        );
        roamer.report_violation(found.into_bug(Assertion::Reacted)).await?;
    }
    let editor = page.root().controls().find(|it| it.textual && it.value.as_ref() == Some(old));
    Ok(editor.map(|it| ElementRef::from_element(page, it)))
}

/// Types into the middle line and presses a key. False if its editor did not open, or stays open.
async fn edit(
    roamer: &mut ProbeContext<'_>,
    lines: &Lines,
    words: &str,
    key: &'static str,
) -> Result<bool> {
    let Some(editor) = open(roamer, lines).await? else { return Ok(false) };
    roamer.perform_interaction(&editor, Interaction::Type(words.into())).await?;
    let effect = roamer.perform_interaction(&editor, Interaction::Key(key)).await?;
    Ok(!effect.has_suppressed_write
        && effect.after.find(editor.element().element_id()).is_none_or(|it| it.hidden))
}

pub async fn check(roamer: &mut ProbeContext<'_>) -> Result<()> {
    let Some(mut lines) = Lines::enter(roamer).await? else { return Ok(()) };
    let word = roamer.generate_token();
    if !edit(roamer, &lines, &word, "Enter").await? {
        return Ok(());
    }
    lines.words[1] = word;
    if !lines.expect(roamer, "Editing a row", [true; 3]).await? {
        return Ok(());
    }
    roamer.record_feature("A row can be edited in place".into());
    lines.expect_after_reload(roamer, "an edit", [true; 3]).await?;
    check_cancelling(roamer).await?;
    check_awkward(roamer).await?;
    check_emptying(roamer).await?;
    check_tick_stays(roamer).await
}

async fn check_cancelling(roamer: &mut ProbeContext<'_>) -> Result<()> {
    let Some(lines) = Lines::enter(roamer).await? else { return Ok(()) };
    let word = roamer.generate_token();
    if edit(roamer, &lines, &word, "Escape").await? {
        lines.expect(roamer, "Leaving an edit with Escape", [true; 3]).await?;
    }
    Ok(())
}

async fn check_awkward(roamer: &mut ProbeContext<'_>) -> Result<()> {
    let Some(lines) = Lines::enter(roamer).await? else { return Ok(()) };
    let word = roamer.generate_token();
    let line = format!("{} {word}", crate::roam::values::SPECIAL_CHARACTERS);
    let before = roamer.get_page().await?;
    if edit(roamer, &lines, &line, "Enter").await? {
        lines.expect_as_typed(roamer, "Editing a row", &line, &before).await?;
    }
    Ok(())
}

/// An emptied row may go or get its words back, but does not stay blank.
async fn check_emptying(roamer: &mut ProbeContext<'_>) -> Result<()> {
    let Some(lines) = Lines::enter(roamer).await? else { return Ok(()) };
    let before = roamer.get_page().await?;
    if !edit(roamer, &lines, "", "Enter").await? {
        return Ok(());
    }
    let page = roamer.get_page().await?;
    roamer.record_check("Edit a row's words away");
    let [then, now] = [&before, &page]
        .map(|it| lines.row(it, 0).map(items::get_sibling_rows).unwrap_or_default());
    let is_renamed = now.iter().any(|row| {
        row.text().contains(char::is_alphabetic)
            && !then.iter().any(|old| old.text().contains(row.text()))
    });
    if now.len() != then.len() || is_renamed || lines.row(&page, 1).is_some() {
        return Ok(());
    }
    let keys: Vec<_> = now.into_iter().map(Element::element_id).collect();
    let Some(on) = roamer.session.generate_group_locator(&keys).await? else { return Ok(()) };
    let worded =
        crate::trace::LocatorPart::HasNot { inner: build_text_locator(&lines.words[1], false) };
    let actual = "The list has a row with no words.".into();
    let found = lines.suspicion(
        "blank-edit-accepted",
        "Emptying a row",
        "leaves no blank row",
        "leaves a blank row",
        actual,
    );
    let check = Assertion::Count {
        on: on.then(worded),
        compare: ComparisonOperator::Less,
        count: keys.len(),
    };
    roamer.report_violation(found.into_bug(check)).await
}

async fn check_tick_stays(roamer: &mut ProbeContext<'_>) -> Result<()> {
    let Some(mut lines) = checklists::tick(roamer).await? else { return Ok(()) };
    let (page, word) = (roamer.get_page().await?, roamer.generate_token());
    if checklists::is_done(&lines, &page) && edit(roamer, &lines, &word, "Enter").await? {
        lines.words[1] = word;
        checklists::expect_ticks(roamer, &lines, "Editing a row", checklists::TICKED).await?;
    }
    Ok(())
}

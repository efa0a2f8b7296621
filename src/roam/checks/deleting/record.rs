//! The record that is to go, and whether just that one went.

use std::sync::Arc;

use super::{deletes_row, in_row, names_only_row, ways};
use crate::{
    interaction::ElementRef,
    page::{Element, LocatorHints, Page},
    roam::{checks::lists::counts, probe_context::ProbeContext, violation::Violation},
    scenario::language::MessageSeverity,
    semantics::{items, tone::classify_element_tone},
    session::{ActionEffect, Result},
    trace::Assertion,
};

const STILL_LISTED: (&str, &str) =
    ("deleted-record-still-listed", "Deleting a record leaves it in the list");

pub struct Record<'s> {
    pub control: &'s ElementRef,
    pub row: Element<'s>,
    pub title: String,
    pub place: String,
    /// The control deletes it, and does not merely select or open it.
    pub has_own_control: bool,
    /// Those of all rows, its own included.
    titles: Vec<String>,
}

impl<'s> Record<'s> {
    pub fn of(control: &'s ElementRef) -> Option<Self> {
        let row = items::find_enclosing_row(control.element())?;
        Some(Record {
            control,
            row,
            title: items::get_item_title(row),
            place: ProbeContext::format_page_url(&control.page),
            has_own_control: deletes_row(control.element()),
            titles: items::get_sibling_rows(row).into_iter().map(items::get_item_title).collect(),
        })
    }

    pub fn is_on(&self, page: &Page) -> bool {
        self.listed(page).contains(&self.title)
    }

    /// The titles in its list.
    fn listed(&self, page: &Page) -> Vec<String> {
        let is_in_list = |it: &Element| {
            it.parent().zip(self.row.parent()).is_some_and(|(a, b)| a.is_similar_to(b))
                && items::is_peer(*it, self.row)
        };
        page.visible_elements().filter(is_in_list).map(items::get_item_title).collect()
    }

    fn is_telling(&self, title: &str) -> bool {
        !title.is_empty() && self.titles.iter().filter(|other| *other == title).count() == 1
    }

    /// Its row with the very same words, so not one that is marked as deleted.
    fn unchanged_on<'p>(&self, page: &'p Page) -> Option<Element<'p>> {
        let line = self.row.to_single_line();
        page.visible_elements().find(|it| it.is_similar_to(self.row) && it.to_single_line() == line)
    }

    fn kept(&self, (code, title): (&'static str, &str), actual: &str) -> Violation {
        let expected = format!("\"{}\" is gone once it is deleted", self.title);
        Violation::warning(code, format!("{} kept", self.place), title.into(), expected, actual)
    }

    /// The list as it is in the end, if all went right. `question` is what the app asked.
    pub async fn judge(
        &self,
        roamer: &mut ProbeContext<'_>,
        effect: &mut ActionEffect,
        question: &str,
    ) -> Result<Option<Arc<Page>>> {
        let Some(mut page) = self.list_after(roamer, effect).await? else { return Ok(None) };
        let was_gone = !self.is_on(&page);
        let is_gone = Assertion::Hidden { on: in_row(self.row, &self.title) };
        if was_gone && let Some(found) = counts::unlowered(self.row, &page) {
            return roamer
                .report_violation(found.with_preconditions([is_gone]))
                .await
                .map(|()| None);
        }
        if !was_gone && self.is_only_said_to_go(roamer, effect).await? {
            let actual = "The page says that it was deleted, and still lists it.";
            return roamer
                .report_violation(self.kept(STILL_LISTED, actual).into_bug(is_gone))
                .await
                .map(|()| None);
        }
        // A list that lives in the page is not meant to outlast a reload.
        for has_reloaded in [false].into_iter().chain(effect.wrote.then_some(true)) {
            if has_reloaded {
                page = roamer.reload_page().await?.after;
            }
            let now = self.listed(&page);
            if ProbeContext::format_page_url(&page) != self.place
                || now.is_empty() && (has_reloaded || self.titles.len() == 1)
            {
                break;
            }
            if let Some(other) = self.lost_with_it(&now, question) {
                return self.report_loss(roamer, &other).await.map(|()| None);
            }
            let should_be_gone = self.is_telling(&self.title)
                && now.len() >= self.titles.len()
                && (has_reloaded || !effect.wrote)
                && (effect.wrote || effect.get_changes().appeared.iter().all(|it| !it.control));
            if should_be_gone && let Some(row) = self.unchanged_on(&page) {
                return self.report_stay(roamer, row, was_gone).await.map(|()| None);
            }
        }
        Ok(Some(page))
    }

    /// Reports another record that is missing from `page`, if that still shows the list.
    pub async fn check_others_stay(
        &self,
        roamer: &mut ProbeContext<'_>,
        page: &Page,
        question: &str,
    ) -> Result<()> {
        let titles = self.listed(page);
        let is_list = ProbeContext::format_page_url(page) == self.place && !titles.is_empty();
        match self.lost_with_it(&titles, question).filter(|_| is_list) {
            Some(other) => self.report_loss(roamer, &other).await,
            None => Ok(()),
        }
    }

    /// `None` if a delete from elsewhere than the row does not seem to have happened.
    async fn list_after(
        &self,
        roamer: &mut ProbeContext<'_>,
        effect: &mut ActionEffect,
    ) -> Result<Option<Arc<Page>>> {
        if !effect.is_observable() {
            roamer.wait_for_delayed_effect(effect).await?;
        }
        let list = &self.control.page.url;
        let is_away = effect.after.url != *list;
        Ok(match self.has_own_control {
            false if !effect.wrote || is_away && effect.after.url == effect.before.url => None,
            false if is_away => Some(roamer.open_url(list).await?.after),
            _ => Some(effect.after.clone()),
        })
    }

    async fn is_only_said_to_go(
        &self,
        roamer: &mut ProbeContext<'_>,
        effect: &mut ActionEffect,
    ) -> Result<bool> {
        let is_said = effect
            .get_changes()
            .appeared
            .iter()
            .any(|it| classify_element_tone(*it) == Some(MessageSeverity::Success));
        if !(self.has_own_control && is_said && effect.wrote && !effect.has_loaded_page()) {
            return Ok(false);
        }
        roamer.wait_for_delayed_effect(effect).await?;
        Ok(self.is_telling(&self.title)
            && self.listed(&effect.after) == self.listed(&self.control.page)
            && self.unchanged_on(&effect.after).is_some()
            && names_only_row(self.control.element(), self.row))
    }

    fn lost_with_it(&self, now: &[String], question: &str) -> Option<String> {
        ways::records_with(self.row).into_iter().map(items::get_item_title).find(|other| {
            let was_warned_of = question.contains(other) && question.contains(&self.title);
            self.is_telling(other) && *other != self.title && !now.contains(other) && !was_warned_of
        })
    }

    async fn report_loss(&self, roamer: &mut ProbeContext<'_>, other: &str) -> Result<()> {
        let Record { title, place, .. } = self;
        if roamer.find_token(title).is_some() && roamer.seen.contains(format!("deleted on {place}"))
        {
            return Ok(());
        }
        let found = Violation::warning(
            "other-record-deleted",
            format!("{place} other"),
            "Deleting one record removes another".into(),
            format!("\"{other}\" stays when \"{title}\" is deleted"),
            format!("\"{other}\" is gone."),
        );
        roamer
            .report_violation(
                found.expect_unchanged(Assertion::Visible { on: in_row(self.row, other) }),
            )
            .await
    }

    async fn report_stay(
        &self,
        roamer: &mut ProbeContext<'_>,
        row: Element<'_>,
        was_gone: bool,
    ) -> Result<()> {
        let wish = LocatorHints { key: Some(self.title.clone()), ..LocatorHints::default() };
        let on = roamer.session.generate_locator(row.element_id(), &wish).await?;
        let fault = if was_gone {
            ("deleted-record-restored-on-reload", "A deleted record is back after a reload")
        } else {
            STILL_LISTED
        };
        let found = self.kept(fault, "It is still listed.");
        let is_sure =
            was_gone || !self.has_own_control || names_only_row(self.control.element(), self.row);
        roamer
            .report_violation(if is_sure {
                found.into_bug(Assertion::Hidden { on })
            } else {
                found
            })
            .await
    }
}

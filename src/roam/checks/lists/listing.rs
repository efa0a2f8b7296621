//! A list as one page shows it: its rows, their columns, and how a spec finds them again.

use std::{collections::HashSet, sync::Arc};

use crate::{
    interaction::ElementRef,
    page::{Element, Page},
    roam::{
        checks::{get_active_region, links::path_of},
        probe_context::ProbeContext,
    },
    semantics::{
        items::{self, is_site_chrome, score_list},
        region::Region,
        words,
    },
    session::{Result, fail},
    trace::{Assertion, ComparisonOperator, Locator, LocatorPart},
};

const MOST_ROWS: usize = 500;

/// A cell of a table, or any element of a row that has words of its own.
pub struct Entry<'p> {
    /// The same for this entry in every row.
    pub column: String,
    pub element: Element<'p>,
}

fn first_class(element: Element<'_>) -> &str {
    element.node().classes.split(' ').next().unwrap_or("")
}

pub fn entries(row: Element<'_>) -> Vec<Entry<'_>> {
    let step = |it: Element| match it.parent().filter(|_| it.is_cell()) {
        Some(parent) => parent.children().take_while(|cell| *cell != it).count().to_string(),
        None if it.tag == "a" => it.tag.clone(),
        None => format!("{}.{}", it.tag, first_class(it)),
    };
    let is_data =
        |it: &Element| !it.self_and_ancestors().any(|it| it.role == "button") && !it.struck;
    let cells = row.children().filter(|it| it.is_cell() && !it.hidden);
    cells
        .chain(row.text_elements().filter(is_data))
        .map(|element| {
            let path: Vec<_> =
                element.self_and_ancestors().take_while(|it| *it != row).map(step).collect();
            Entry { column: path.join("<"), element }
        })
        .collect()
}

pub fn entry_in<'p>(row: Element<'p>, column: &str) -> Option<Element<'p>> {
    entries(row).into_iter().find(|it| it.column == column).map(|it| it.element)
}

/// What the page calls an entry's column, in its header or its markup.
pub fn caption(entry: Element<'_>) -> String {
    entry
        .find_column_header()
        .map_or_else(|| words::split_camel_case(&entry.classes), Element::to_single_line)
}

/// The runs of records on a page, without its menus and layout.
pub fn all(page: &Page) -> Vec<Vec<Element<'_>>> {
    let is_layout = |row: &Element| {
        row.text().len() > 1000
            || row.role == "option"
            || row.subtree().skip(1).any(|it| matches!(&*it.role, "row" | "main" | "searchbox"))
    };
    let mut lists = items::find_lists(&[Region::from_root(get_active_region(page))]);
    lists.retain(|rows| {
        rows.len() <= MOST_ROWS && !is_site_chrome(rows[0]) && !rows.iter().any(is_layout)
    });
    lists
}

/// The list that the page is about. A grid's wrappers give way to the cards in them.
pub fn main_rows(page: &Page) -> Option<Vec<Element<'_>>> {
    let is_records = |rows: &Vec<Element>| {
        let is_menu = rows.iter().all(|row| {
            row.role != "row"
                && row.text_elements().count() == 1
                && row.controls().any(|it| it.text() == row.text())
        });
        let is_whole = |it: Element| matches!(&*it.role, "listitem" | "article");
        let are_parts = rows.len() < 5
            && !is_whole(rows[0])
            && rows[0].role != "row"
            && rows[0].ancestors().any(is_whole);
        rows.len() >= 2 && !is_menu && !are_parts && key_column(rows).is_some()
    };
    all(page).into_iter().filter(is_records).rev().max_by_key(|rows| score_list(rows))
}

/// The link to a row's own page.
pub fn link_of(row: Element<'_>) -> Option<Element<'_>> {
    let title = items::get_item_title(row);
    row.controls().find(|it| it.role == "link" && it.text().contains(&title))
}

/// The column that tells rows apart, a title or link if there is one.
fn key_column(rows: &[Element<'_>]) -> Option<String> {
    let mut candidates = entries(rows[0]);
    candidates.retain(|it| {
        let text = it.element.text();
        !it.element.volatile
            && (1..120).contains(&text.len())
            && !text.contains('\n')
            && !words::contains_any_phrase(text, &["ago", "now"])
    });
    let title = items::get_item_title(rows[0]);
    candidates.sort_by_key(|it| {
        let is_link = it.element.self_and_ancestors().take(2).any(|it| it.role == "link");
        (!is_link, it.element.text() != title)
    });
    let tells_apart = |column: &String| {
        let mut names = HashSet::new();
        rows.iter().all(|row| entry_in(*row, column).is_some_and(|it| names.insert(it.text())))
    };
    candidates.into_iter().take(8).map(|it| it.column).find(tells_apart)
}

/// Stays the same while the list's rows come and go.
fn shape_of(row: Element<'_>) -> String {
    let around = row.ancestors().take(2).map(|it| format!("{}.{}", it.tag, first_class(it)));
    around.chain([row.tag.clone()]).collect::<Vec<_>>().join(" ")
}

#[derive(Clone)]
pub struct Collection {
    pub page: Arc<Page>,
    /// The length of the trail when the page showed this.
    pub seen_at: usize,
    /// Finds the rows in any state of the list.
    pub locator: Locator,
    rows: Vec<usize>,
    /// A row from when the list was first read.
    sample: ElementRef,
    title: String,
    shape: String,
    key: String,
}

impl Collection {
    pub async fn read(roamer: &mut ProbeContext<'_>) -> Result<Self> {
        let page = roamer.get_page().await?;
        let Some((key, rows)) = main_rows(&page).and_then(|rows| Some((key_column(&rows)?, rows)))
        else {
            fail!("the list is no longer there")
        };
        let keys: Vec<_> = rows.iter().map(|row| row.element_id()).collect();
        let is_lasting = |locator: &Locator| {
            !locator.0.iter().any(|part| {
                matches!(
                    part,
                    LocatorPart::HasText { .. }
                        | LocatorPart::Has { .. }
                        | LocatorPart::Text { .. }
                )
            })
        };
        let mut locator =
            match roamer.session.generate_group_locator(&keys).await?.filter(is_lasting) {
                Some(locator) => locator,
                None => by_markup(roamer, &rows).await?,
            };
        if locator.0.last() != Some(&LocatorPart::Visible) {
            locator.0.push(LocatorPart::Visible);
        }
        let heading =
            rows[0].find_preceding_heading().filter(|it| it.tag == "h1" && it.text().len() < 20);
        let title =
            heading.map_or_else(|| ProbeContext::format_page_url(&page), Element::to_single_line);
        let sample = ElementRef::from_element(&page, rows[0]);
        let (shape, rows) = (shape_of(rows[0]), rows.iter().map(|row| row.index).collect());
        Ok(Collection {
            seen_at: roamer.path().len(),
            locator,
            rows,
            sample,
            title,
            shape,
            key,
            page,
        })
    }

    /// The same list as the page shows it now. It has no rows if it is gone.
    pub async fn now(&self, roamer: &mut ProbeContext<'_>) -> Result<Self> {
        let page = roamer.get_page().await?;
        let is_notice = |rows: &Vec<Element>| {
            rows.len() == 1
                && rows[0].text_elements().count() == 1
                && words::contains_any_phrase(
                    rows[0].text(),
                    &["no", "nothing", "not", "empty", "loading"],
                )
        };
        let is_same = |rows: &Vec<Element>| shape_of(rows[0]) == self.shape && !is_notice(rows);
        let has_key = |rows: &Vec<Element>| entry_in(rows[0], &self.key).is_some();
        let same =
            all(&page).into_iter().filter(is_same).max_by_key(|it| (has_key(it), score_list(it)));
        // A row that is alone has no twin to be known by.
        let is_row = |it: &Element| {
            self.sample.element().is_similar_to(*it) && is_same(&vec![*it]) && has_key(&vec![*it])
        };
        let alone = || page.visible_elements().find(is_row).map(|it| vec![it]);
        let rows = same.or_else(alone).unwrap_or_default();
        // A page of search results has other things around the same rows.
        let is_found = self.counts(ComparisonOperator::Equal, rows.len());
        let locator = match rows.is_empty() || roamer.session.evaluate_assertion(&is_found).await? {
            true => self.locator.clone(),
            false => by_markup(roamer, &rows).await?,
        };
        let rows = rows.iter().map(|row| row.index).collect();
        Ok(Collection { page, rows, locator, seen_at: roamer.path().len(), ..self.clone() })
    }

    pub fn rows(&self) -> impl DoubleEndedIterator<Item = Element<'_>> + Clone {
        self.rows.iter().map(|index| self.page.get_element(*index))
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn name(&self, row: Element<'_>) -> String {
        entry_in(row, &self.key).map_or_else(|| items::get_item_title(row), Element::to_single_line)
    }

    pub fn names(&self) -> Vec<String> {
        self.rows().map(|row| self.name(row)).collect()
    }

    /// Whether a row may be this one. A search may have marked up its words.
    pub fn shows(&self, name: &str) -> bool {
        self.rows().any(|row| words::find_substring(&row.to_single_line(), name).is_some())
    }

    /// Whether the other is on the same page of the app, whatever its query.
    pub fn is_at(&self, other: &Collection) -> bool {
        path_of(&self.page.url) == path_of(&other.page.url)
    }

    /// Its rows are plainly records, and not blocks of a page that happen to be alike.
    pub fn is_of_records(&self) -> bool {
        self.len() > 0 && self.rows().all(|row| row.role == "row" || link_of(row).is_some())
    }

    /// What a person would call the list.
    pub fn title(&self) -> String {
        self.title.clone()
    }

    pub fn row(&self, name: &str) -> Locator {
        with_text(self.locator.clone(), name)
    }

    pub fn has(&self, name: &str) -> Assertion {
        Assertion::Visible { on: self.row(name).then(LocatorPart::Nth { index: 0 }) }
    }

    pub fn lacks(&self, name: &str) -> Assertion {
        none(self.row(name))
    }

    pub fn at(&self, position: usize, name: &str) -> Locator {
        with_text(self.locator.clone().then(LocatorPart::Nth { index: position as i32 }), name)
    }

    pub fn counts(&self, compare: ComparisonOperator, count: usize) -> Assertion {
        Assertion::Count { on: self.locator.clone(), compare, count }
    }

    /// Checks that hold for just this state of the list.
    pub fn signs(&self) -> Vec<Assertion> {
        let first =
            self.rows().next().map(|row| Assertion::Visible { on: self.at(0, &self.name(row)) });
        first.into_iter().chain([self.counts(ComparisonOperator::Equal, self.len())]).collect()
    }
}

pub fn with_text(rows: Locator, text: &str) -> Locator {
    rows.then(LocatorPart::Has {
        inner: Locator(vec![LocatorPart::Text { text: text.into(), exact: true }]),
    })
}

pub fn none(on: Locator) -> Assertion {
    Assertion::Count { on, compare: ComparisonOperator::Equal, count: 0 }
}

/// The plainest selector that finds just these rows. A menu may be a table too.
async fn by_markup(roamer: &mut ProbeContext<'_>, rows: &[Element<'_>]) -> Result<Locator> {
    let is_plain = |it: &&str| {
        !it.is_empty() && it.chars().all(|it| it.is_ascii_alphabetic() || "-_".contains(it))
    };
    let ids = rows[0].ancestors().map(|it| &*it.node().anchor).filter(is_plain).take(3);
    let own = selector_of(rows);
    let scoped =
        ids.map(|id| format!("#{id} {}", own.split_once(" > ").map_or(&*own, |(_, end)| end)));
    for selector in [own.clone()].into_iter().chain(scoped) {
        let on =
            Locator(vec![LocatorPart::Css { selector: selector.into() }, LocatorPart::Visible]);
        let count = Assertion::Count {
            on: on.clone(),
            compare: ComparisonOperator::Equal,
            count: rows.len(),
        };
        if roamer.session.evaluate_assertion(&count).await? {
            return Ok(on);
        }
    }
    Ok(Locator(vec![LocatorPart::Css { selector: own.into() }]))
}

fn selector_of(rows: &[Element<'_>]) -> String {
    let step = |depth: usize| {
        let element = rows[0].self_and_ancestors().nth(depth)?;
        let class = first_class(element);
        let is_usable = class.starts_with(char::is_alphabetic)
            && class.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it))
            && rows
                .iter()
                .all(|row| row.self_and_ancestors().nth(depth).map(first_class) == Some(class));
        Some(if is_usable { format!("{}.{class}", element.tag) } else { element.tag.clone() })
    };
    (0..3).rev().filter_map(step).collect::<Vec<_>>().join(" > ")
}

//! Asks the server for far more pages than there is time to draw, and presses the links to those that
//! fail or read oddly. Nothing is a finding until the watchers have seen it in the browser.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    time::Instant,
};

use url::Url;

use super::{Candidate, Probe, broken_values, error_pages, links, raw_text};
use crate::{
    guard::{classify_risk, is_sign_out_label},
    interaction::{ElementRef, Interaction},
    page::Page,
    roam::{
        identity::Identity, normalization::get_url_pattern, probe_context::ProbeContext,
        site_map::compute_fingerprint,
    },
    scenario::Scenario,
    semantics::words,
    session::{FetchedPage, Result, StepError},
};

pub const PROBE: Probe = Probe {
    kind: "crawl",
    title: "Pages beyond those that were drawn are there",
    topics: "link broken",
    find_candidates,
    run: |roamer, start| Box::pin(run(roamer, start)),
};

const MOST_PAGES: usize = 250;
const AT_ONCE: usize = 6;
/// More pages than this in one folder are records with names for ids.
const MOST_IN_A_FOLDER: usize = 25;
const MOST_PRESSED: usize = 6;
/// A link with one of these in its address may change how every later page looks, or whose it is.
const SWITCHES: [&str; 10] = [
    "lang",
    "language",
    "locale",
    "setlang",
    "currency",
    "theme",
    "switch",
    "toggle",
    "impersonate",
    "set",
];
/// The part of a roam that it may take.
const SHARE: u32 = 10;

struct Link {
    to: Url,
    /// The address of the page that has it.
    on: String,
    depth: usize,
}

/// The links that are yet to be followed, one for each kind of page.
#[derive(Default)]
struct Queue {
    /// By rank, then by the order that they were seen in.
    waiting: BTreeMap<(usize, usize), Link>,
    known: HashSet<String>,
    in_folder: HashMap<String, usize>,
}

impl Queue {
    fn add(&mut self, link: Link) {
        let pattern = get_url_pattern(link.to.as_str());
        let asked: Vec<_> = link.to.query_pairs().map(|(name, _)| name).collect();
        if !self.known.insert(format!("{pattern} {asked:?}")) {
            return;
        }
        let folder = pattern.trim_end_matches('/').rsplit_once('/').unwrap_or_default().0;
        let count = self.in_folder.entry(format!("{folder} {}", asked.is_empty())).or_default();
        *count += 1;
        // A query mostly shows a known page in another way.
        let rank = link.depth + if asked.is_empty() { 0 } else { 3 };
        if *count <= MOST_IN_A_FOLDER {
            self.waiting.insert((rank, self.known.len()), link);
        }
    }

    fn take(&mut self) -> Vec<Link> {
        (0..AT_ONCE).map_while(|_| self.waiting.pop_first()).map(|(_, link)| link).collect()
    }
}

fn find_candidates<'p>(page: &'p Page, scenario: &Scenario) -> Vec<Candidate<'p>> {
    let offer = Candidate { control: page.root(), key: String::new(), priority: 0.9 };
    Vec::from_iter(links::may_skip_presses(scenario).then_some(offer))
}

/// Neither its words nor its address suggest a deed or a file.
fn is_only_a_page(url: &Url, wording: &str) -> bool {
    let address =
        words::tokenize_text(&format!("{} {}", url.path(), url.query().unwrap_or_default()));
    !is_sign_out_label(wording)
        && !is_sign_out_label(&address.join(" "))
        && classify_risk(wording).is_none()
        && address.iter().all(|word| classify_risk(word).is_none() && !SWITCHES.contains(&&**word))
        && !links::is_to_read(url, wording)
}

/// Why a link is worth pressing, the surest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Lead {
    Crashes,
    /// Unless a script takes the link over.
    IsMissing,
    Says(&'static str),
}

fn lead_in(page: &FetchedPage) -> Option<Lead> {
    let hints = [broken_values::hint_in, error_pages::hint_in, raw_text::hint_in];
    let hint_in = |text: &String| hints.iter().find_map(|hint_in| hint_in(text));
    match page.status {
        500.. => Some(Lead::Crashes),
        404 | 410 => Some(Lead::IsMissing),
        _ => page.labels.iter().find_map(hint_in).map(Lead::Says),
    }
}

async fn run(roamer: &mut ProbeContext<'_>, start: ElementRef) -> Result<()> {
    // Without the page's memory, each URL is only the sign-in.
    if roamer.navigator.is_setup_volatile() {
        return Ok(());
    }
    let (count, mut leads) = crawl(roamer, &start.page.url).await?;
    // A link may have ended the session or switched its language all the same.
    if count > 1
        && compute_fingerprint(&roamer.visit_url(&start.page.url).await?.after)
            != compute_fingerprint(&start.page)
    {
        roamer.reset_session(Identity::ScenarioUser).await?;
    }
    leads.sort_by(|(one, _), (other, _)| one.cmp(other));
    // Odd words in a page's frame are on every page.
    leads.dedup_by(|(one, _), (other, _)| matches!(one, Lead::Says(_)) && one == other);
    for (_, link) in leads.iter().take(MOST_PRESSED) {
        match press(roamer, link).await {
            Err(StepError::Failed(_) | StepError::Stale | StepError::Covered(_)) => {}
            outcome => outcome?,
        }
    }
    Ok(())
}

/// How many pages were asked for, and the leads among them.
async fn crawl(roamer: &mut ProbeContext<'_>, start: &str) -> Result<(usize, Vec<(Lead, Link)>)> {
    let (mut queue, mut leads) = (Queue::default(), Vec::new());
    let start = Url::parse(start).ok().filter(|url| roamer.session.may_fetch(url));
    start.into_iter().for_each(|to| queue.add(Link { to, on: String::new(), depth: 0 }));
    let (until, mut count) = (Instant::now() + roamer.environment.budget / SHARE, 0);
    while !queue.waiting.is_empty() && count < MOST_PAGES && Instant::now() < until {
        let batch = queue.take();
        let pages =
            roamer.session.fetch_pages(&Vec::from_iter(batch.iter().map(|it| &it.to))).await?;
        count += batch.len();
        for (link, page) in batch.into_iter().zip(pages) {
            roamer.record_check("Ask for the pages that links lead to");
            let links = page.links.iter().map(|(address, wording)| (address, &**wording));
            for (address, wording) in links.chain(page.image_urls.iter().map(|it| (it, ""))) {
                let Ok(mut to) = Url::parse(address) else { continue };
                to.set_fragment(None);
                if roamer.session.may_fetch(&to) && is_only_a_page(&to, wording) {
                    queue.add(Link { to, on: link.to.to_string(), depth: link.depth + 1 });
                }
            }
            // The first page has been drawn.
            leads.extend(lead_in(&page).filter(|_| link.depth > 0).map(|lead| (lead, link)));
        }
    }
    Ok((count, leads))
}

/// For a picture, it is enough to open its page.
async fn press(roamer: &mut ProbeContext<'_>, link: &Link) -> Result<()> {
    let page = roamer.visit_url(&link.on).await?.after;
    let leads_there = |href: &str| href.split('#').next() == Some(link.to.as_str());
    let controls = page.elements().filter(|it| it.control && !it.disabled && leads_there(&it.href));
    if let Some(control) = controls.min_by_key(|it| it.hidden) {
        roamer
            .perform_interaction(&ElementRef::from_element(&page, control), Interaction::Click)
            .await?;
    }
    roamer.reset_path();
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_that_may_do_something_is_left_alone() {
        let is_page = |path: &str, wording| {
            is_only_a_page(&format!("http://app.test{path}").parse().unwrap(), wording)
        };
        assert!(is_page("/orders/7", "Order 7") && is_page("/files?sort=name", "Name"));
        for (path, wording) in [
            ("/x/7", "Delete"),
            ("/notes/7/delete", ""),
            ("/notes?action=remove&id=7", ""),
            ("/bye", "Sign out"),
            ("/?do=logout", ""),
            ("/?lang=de", "Deutsch"),
            ("/all.zip", "All"),
        ] {
            assert!(!is_page(path, wording), "{path}");
        }
    }
}

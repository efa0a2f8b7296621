//! Drafts a scenario from one snapshot of the live page, without clicking or typing.

mod draft;

use std::{fs, io::Write, path::Path};

use indexmap::IndexSet;

use super::standalone_session::StandaloneSession;
use crate::{
    failure::Failure,
    guard::{classify_risk, escape_for_terminal},
    page::{Element, Page, normalize_whitespace},
    scenario::Scenario,
    session::{Authorization, Session, SettleMode, StepError, StorageState},
    trace::{Action, Status, StepPhase},
};

const MAX_GUARDRAILS: usize = 30;
const MAX_LABEL_LENGTH: usize = 60;

/// A summary of the first page. Its text is redacted, and safe to put between double quotes.
#[derive(Default)]
pub struct PageSummary {
    title: String,
    heading: Option<String>,
    pub sign_in: Option<SignInForm>,
    /// The labels of high-risk controls.
    pub high_risk_labels: IndexSet<String>,
    /// Origins that the page requested and the fence blocked.
    pub blocked_origins: Vec<String>,
}

pub struct SignInForm {
    user_label: Option<String>,
}

/// Writes a draft scenario to `output_path`. Fails if that file exists.
pub async fn init_scenario(scenario: Scenario, output_path: &Path) -> Result<PageSummary, Failure> {
    let display_path = escape_for_terminal(&output_path.display().to_string());
    if output_path.symlink_metadata().is_ok() {
        return Err(Failure::usage(format!(
            "{display_path} exists already. Name another with --out."
        )));
    }
    if let Some(path) = &scenario.access.storage_state {
        StorageState::load(path).map_err(Failure::usage)?;
    }
    let summary = inspect_app(&scenario).await?;
    let text = draft::format_draft(&scenario, &summary, output_path);
    let written = fs::create_dir_all(output_path.parent().unwrap_or(output_path))
        .and_then(|()| fs::File::create_new(output_path)?.write_all(text.as_bytes()));
    written
        .map_err(|error| Failure::usage(format!("{display_path} cannot be written: {error}")))?;
    Ok(summary)
}

async fn inspect_app(scenario: &Scenario) -> Result<PageSummary, Failure> {
    let mut standalone = StandaloneSession::start(scenario.clone(), false).await?;
    let session = &mut standalone.session;
    session.begin_sentence("Open the app", StepPhase::Setup);
    let navigation = async {
        let open = Action::Goto { url: scenario.url.as_str().into() };
        let effect = session.perform_action(open, &Authorization::default()).await?;
        match effect.rejection {
            Some(rejection) => Err(StepError::Failed(rejection)),
            None => session.take_settled_snapshot(SettleMode::Extended).await,
        }
    };
    let mut summary = match navigation.await {
        Ok(page) => summarize_page(&page, session),
        // The app redirects to another origin, as for single sign-on.
        Err(StepError::Blocked(_)) => PageSummary::default(),
        Err(error) => {
            return Err(Failure::unusable(escape_for_terminal(
                &session.redact_text(&session.classify_error(&error).reason),
            )));
        }
    };
    let (trace, _) = session.finish(Status::Passed, String::new()).await;
    summary.blocked_origins = trace.blocked_origins;
    Ok(summary)
}

fn summarize_page(page: &Page, session: &Session) -> PageSummary {
    let to_safe_text =
        |text: &str| get_quotable_prefix(text).filter(|text| session.redact_text(text) == *text);
    let fields: Vec<_> = page.root().controls().filter(|control| control.textual).collect();
    let passwords: Vec<_> = fields.iter().filter(|field| field.input == "password").collect();
    let sign_in = passwords.first().filter(|_| passwords.len() == 1).map(|password| {
        let user =
            fields.iter().rfind(|field| field.index < password.index && field.role != "searchbox");
        SignInForm {
            user_label: user
                .and_then(|field| to_safe_text(field.label().trim_end_matches([':', '*', ' ']))),
        }
    });
    let is_clickable = |element: &Element| element.control && !element.is_field();
    let labels =
        page.elements().filter(is_clickable).filter_map(|control| to_safe_text(control.label()));
    let mut high_risk_labels: IndexSet<_> =
        labels.filter(|label| classify_risk(label).is_some()).collect();
    // A rule on "Delete" covers "Delete invoice 7" as well.
    let all_labels = high_risk_labels.clone();
    high_risk_labels
        .retain(|label| !all_labels.iter().any(|other| label.starts_with(&format!("{other} "))));
    high_risk_labels.truncate(MAX_GUARDRAILS);
    let mut headings = page.visible_elements().filter(|element| element.is_heading());
    PageSummary {
        title: to_safe_text(&page.title).unwrap_or_default(),
        heading: headings.find_map(|heading| to_safe_text(heading.text())),
        sign_in,
        high_risk_labels,
        blocked_origins: Vec::new(),
    }
}

/// Returns the prefix of `text` before any character that would end a quotation or be a wildcard.
fn get_quotable_prefix(text: &str) -> Option<String> {
    let text = normalize_whitespace(text);
    let is_plain = |character: char| {
        let encoded = character.to_string();
        !"\"“”„«»`*\u{fffe}\u{ffff}".contains(character) && escape_for_terminal(&encoded) == encoded
    };
    let mut prefix = String::new();
    for word in text.split(|character| !is_plain(character)).next()?.split_inclusive(' ') {
        if prefix.chars().count() + word.chars().count() > MAX_LABEL_LENGTH {
            break;
        }
        prefix += word;
    }
    Some(prefix.trim().to_owned()).filter(|prefix| !prefix.is_empty())
}

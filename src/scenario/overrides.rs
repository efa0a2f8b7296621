//! Command-line overrides of a scenario's settings.

use std::path::PathBuf;

use url::{Host, Url};

use super::{
    Emulation, Rule, Scenario,
    language::{Instruction, Statement},
};

#[derive(Default, Clone)]
pub struct Overrides {
    /// Skips `serve` and `reset`. On another host it also drops `disposable`.
    pub url: Option<Url>,
    pub disposable: bool,
    pub storage_state: Option<PathBuf>,
    pub device: Option<String>,
    pub viewport: Option<(u32, u32)>,
    pub locale: Option<String>,
    pub timezone: Option<String>,
}

impl Overrides {
    /// Applies the overrides. `file_url` is the file's URL; `scenario` already has the effective one.
    pub(super) fn apply(&self, scenario: &mut Scenario, file_url: Option<&Url>) {
        let same_host = file_url.is_some_and(|file_url| is_same_host(file_url, &scenario.url));
        scenario.disposable = scenario.disposable && same_host || self.disposable;
        if let Some(file_url) = file_url {
            rebase_origin(scenario, file_url);
        }
        let Overrides { storage_state, device, viewport, locale, timezone, .. } = self.clone();
        scenario.access.storage_state = storage_state.or(scenario.access.storage_state.take());
        let file = std::mem::take(&mut scenario.emulation);
        scenario.emulation = Emulation {
            // A device from the command line replaces the file's viewport.
            viewport: viewport.or(file.viewport.filter(|_| device.is_none())),
            device: device.or(file.device),
            locale: locale.or(file.locale),
            timezone: timezone.or(file.timezone),
        };
    }
}

fn is_same_host(a: &Url, b: &Url) -> bool {
    let is_loopback = |url: &Url| match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    };
    a.host() == b.host() || is_loopback(a) && is_loopback(b)
}

/// Moves absolute URLs in rules and steps from `from` to the app's origin, so guardrails apply.
fn rebase_origin(scenario: &mut Scenario, from: &Url) {
    let [from, to] = [from, &scenario.url].map(|url| url.origin().ascii_serialization());
    let rebase_url = |url: &mut String| {
        if let Some(rest) = url.strip_prefix(&from)
            && (rest.is_empty() || rest.starts_with(['/', '?', '#', '*']))
        {
            *url = format!("{to}{rest}");
        }
    };
    let (mut guardrails, mut steps) = (vec![&mut scenario.guardrails], vec![&mut scenario.setup]);
    for goal in &mut scenario.goals {
        guardrails.push(&mut goal.guardrails);
        steps.push(&mut goal.steps);
    }
    for guardrail in guardrails.into_iter().flatten() {
        if let Rule::Request(pattern) = &mut guardrail.rule {
            rebase_url(&mut pattern.path);
        }
    }
    for clause in steps.into_iter().flatten().flat_map(|sentence| &mut sentence.clauses) {
        if let Statement::Do(Instruction::Open(Some(url))) = &mut clause.statement {
            rebase_url(url);
        }
    }
    scenario
        .reads
        .iter_mut()
        .chain(&mut scenario.writes)
        .for_each(|pattern| rebase_url(&mut pattern.path));
}

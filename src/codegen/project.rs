//! Renders a run's Playwright project: specs, config and support files.

use anyhow::Context;
use serde_json::json;

use super::{ProjectSettings, SpecPlan, Templates, content_patterns::fill_patterns, spec};

/// The release of `@playwright/test` that emitted projects pin: the last that drives Firefox ESR.
pub const PLAYWRIGHT_VERSION: &str = "1.66.1";

/// A scenario and its specs.
pub struct SpecSuite<'a> {
    pub name: &'a str,
    /// Its directory under `tests/`.
    pub spec_directory: &'a str,
    pub settings: &'a ProjectSettings,
    pub specs: Vec<SpecPlan<'a>>,
}

/// Renders `suites`, and returns each file's path in the output directory and its content.
pub fn render_project(
    templates: &Templates,
    suites: &[SpecSuite],
) -> anyhow::Result<Vec<(String, String)>> {
    let (mut files, mut scenarios) = (Vec::new(), Vec::new());
    let (mut secret, mut helpers, mut content, mut guard) = (false, false, false, false);
    for suite in suites {
        let mut has_secrets = suite.settings.has_credentials();
        for plan in &suite.specs {
            let spec = spec::render_spec(templates, suite.name, suite.settings, plan)
                .with_context(|| format!("cannot write {}", plan.path))?;
            has_secrets |= spec.uses_secrets;
            helpers |= spec.uses_helpers;
            content |= spec.uses_content;
            guard |= spec.uses_guard;
            files.push((plan.path.to_owned(), spec.code));
        }
        secret |= has_secrets;
        scenarios.push(json!({
            "name": suite.name,
            "folder": suite.spec_directory,
            "settings": suite.settings,
            "has_secrets": has_secrets,
        }));
    }

    let context = json!({
        "playwright_version": PLAYWRIGHT_VERSION,
        "scenarios": scenarios,
        "has_secrets": secret,
    });
    for name in ["package.json", "playwright.config.ts"] {
        files.push((name.into(), templates.render(&format!("{name}.j2"), &context)?));
    }
    for (name, used) in
        [("secret", secret || guard), ("helpers", helpers), ("content", content), ("guard", guard)]
    {
        if used {
            let name = format!("support/{name}.ts");
            files.push((format!("tests/{name}"), fill_patterns(templates.get_source(&name))));
        }
    }
    Ok(files)
}

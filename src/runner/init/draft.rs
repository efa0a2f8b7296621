//! Formats a draft scenario as YAML.

use std::path::Path;

use super::{PageSummary, SignInForm};
use crate::{
    guard::Redactor,
    scenario::{
        Origins, Scenario, find_url_tokens, is_password_label, parse_guardrail, parse_origin,
    },
};

/// Quotes `text` as a YAML string in which nothing is syntax or a variable.
fn quote_yaml(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''").replace("${", "$${"))
}

/// Returns the scenario's URL as a YAML string, with a variable in place of each token.
fn format_url(scenario: &Scenario) -> String {
    let has_token = !find_url_tokens(scenario.url.as_str()).is_empty();
    let url = quote_yaml(scenario.url.as_str());
    if has_token { Redactor::new(&scenario.secrets).redact_text(&url) } else { url }
}

/// Formats `key` with its `items`, or with a commented `example` if there are none.
fn format_list(key: &str, items: impl Iterator<Item = String>, example: &str) -> String {
    match items.map(|item| format!("  - {}\n", quote_yaml(&item))).collect::<String>() {
        lines if lines.is_empty() => format!("# {key}:\n#   - {example}\n"),
        lines => format!("{key}:\n{lines}"),
    }
}

pub fn format_draft(scenario: &Scenario, summary: &PageSummary, output_path: &Path) -> String {
    let name = if summary.title.is_empty() { &scenario.name } else { &summary.title };
    let header = format!(
        "# A draft. `qa check` shows how it is understood, and `qa explore` runs it.\n\
         name: {}\nurl: {}\n# serve: npm start  # starts the app, and stops it afterwards\n{}",
        quote_yaml(name),
        format_url(scenario),
        format_access(scenario, output_path),
    );
    let rules = summary.high_risk_labels.iter().map(|label| format!("Do not click \"{label}\""));
    let guardrails = format!(
        "# What qa must never do, even if a step asks. It has seen only the first page.\n{}",
        format_list(
            "guardrails",
            rules.filter(|rule| parse_guardrail(rule).is_ok()),
            "Do not visit /admin/*"
        )
    );
    let listed_origins = match &scenario.origins {
        Origins::Listed(listed) => listed.as_slice(),
        Origins::Any => &[],
    };
    let origins = (listed_origins.iter().map(|url| url.origin().ascii_serialization())).chain(
        summary.blocked_origins.iter().filter(|origin| parse_origin(origin).is_ok()).cloned(),
    );
    let origins = format!(
        "# Other origins that pages may load from. Keep only those that the app needs.\n{}",
        format_list("origins", origins, "https://cdn.example.test")
    );
    let sign_in = summary.sign_in.as_ref().map(format_credentials);
    let parts =
        [Some(header), sign_in, Some(format_goals(summary)), Some(guardrails), Some(origins)];
    parts.into_iter().flatten().collect::<Vec<_>>().join("\n")
}

/// Formats the access settings of `scenario`. Passwords become environment variables.
fn format_access(scenario: &Scenario, output_path: &Path) -> String {
    let (access, mut lines) = (&scenario.access, String::new());
    if let Some(Ok(state)) = access.storage_state.as_ref().map(std::path::absolute) {
        let directory =
            std::path::absolute(output_path).ok().and_then(|path| Some(path.parent()?.to_owned()));
        let path =
            directory.and_then(|directory| state.strip_prefix(directory).ok()).unwrap_or(&state);
        lines += &format!("storage_state: {}\n", quote_yaml(&path.to_string_lossy()));
    }
    if let Some((user, _)) = &access.basic_auth {
        lines += &format!(
            "basic_auth:\n  user: {}\n  password: ${{BASIC_AUTH_PASSWORD}}\n",
            quote_yaml(user)
        );
    }
    if let Some(proxy) = &access.proxy {
        lines += &format!("proxy: ${{QA_PROXY:-{}}}\n", proxy.origin().ascii_serialization());
    }
    if access.ignore_https_errors {
        lines += "ignore_https_errors: true\n";
    }
    lines
}

fn format_credentials(sign_in: &SignInForm) -> String {
    let is_usable = |label: &&str| !is_password_label(label) && !label.contains('$');
    let label = sign_in.user_label.as_deref().filter(is_usable).unwrap_or("Username");
    format!(
        "# Set APP_USER and APP_PASSWORD in the environment. Secrets are written nowhere.\n\
         data:\n  {}: ${{APP_USER}}\n\
         secrets:\n  Password: ${{APP_PASSWORD}}\n\
         # setup: Sign in  # runs before each goal; it can then replace the goal below\n",
        quote_yaml(label)
    )
}

fn format_goals(summary: &PageSummary) -> String {
    let first_goal = match (&summary.sign_in, &summary.heading) {
        (Some(_), _) => "Signing in works\n    do: Sign in".into(),
        (None, Some(heading)) => {
            format!(
                "The app opens\n    expect: {}",
                quote_yaml(&format!("\"{heading}\" is visible"))
            )
        }
        (None, None) => "The app opens\n    do: Reload the page".into(),
    };
    format!(
        "goals:\n  - name: {first_goal}\n  \
         # - name: A search finds the invoice\n  \
         #   do: |\n  \
         #     Search for \"1042\".\n  \
         #     Open the first result.\n  \
         #   expect: The total is 120 EUR\n"
    )
}

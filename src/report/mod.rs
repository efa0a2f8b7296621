//! Renders a run's results as JSON, JUnit, HTML, Markdown and a terminal summary.

mod checks;
mod entries;
mod junit;
mod retained;
mod run;
mod site_map;
mod summary;
#[cfg(test)]
mod tests;
mod view;

pub use entries::*;
pub use junit::render_junit;
pub use retained::RetainedEntries;
pub use run::*;
pub use summary::{format_fence_suggestions, format_summary, format_verdict, sanitize_text};
pub use view::{build_html_context, render_html, render_markdown};

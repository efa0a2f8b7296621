//! Renders traces as a Playwright project, without browser access or file writes.

mod actions;
mod assertions;
mod content_assertions;
mod content_patterns;
mod expect;
mod js;
mod names;
mod project;
mod rules;
mod scope;
mod settings;
mod spec;
mod suppressed_writes;
mod templates;
#[cfg(test)]
mod tests;

pub use self::{
    names::FileNames,
    project::{PLAYWRIGHT_VERSION, SpecSuite, render_project},
    settings::ProjectSettings,
    spec::{SpecBug, SpecPlan, render_statements},
    templates::Templates,
};

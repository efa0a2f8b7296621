//! Actions, assertions and results, as plain data with no I/O.
//!
//! A reached goal is a [`Flow`]. The browser performs flows, traces store them, and `codegen`
//! renders them to TypeScript.

mod action;
mod assertion;
mod baseline_data;
mod content;
mod locator;
mod outcome;
mod precondition;
mod roam_result;
mod shard;
mod step;
mod text;
mod text_context;

pub use self::{
    action::*, assertion::*, baseline_data::*, content::*, locator::*, outcome::*, precondition::*,
    roam_result::*, shard::*, step::*, text::*, text_context::*,
};

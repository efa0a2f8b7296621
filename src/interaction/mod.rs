//! Widget drivers: functions that operate a resolved control and assert the effect.
//!
//! A driver has no state of its own. It takes the `Session`, or an [`ActionContext`] if it needs
//! the state of earlier actions. Nothing here resolves a step on other pages or calls a model.

pub(crate) mod action;
pub(crate) mod assertion_builder;
pub(crate) mod assertion_inference;
pub(crate) mod click;
pub(crate) mod context;
pub(crate) mod control;
pub(crate) mod date;
pub(crate) mod dialog;
pub(crate) mod direct_action;
pub(crate) mod drag;
pub(crate) mod effect;
pub(crate) mod element_ref;
pub(crate) mod entered_values;
pub mod error_detection;
pub(crate) mod fill;
pub(crate) mod keyboard;
pub(crate) mod rejection;
pub(crate) mod reveal;
pub(crate) mod select;
pub(crate) mod slider;
pub(crate) mod step_reporter;
pub(crate) mod submit;
pub(crate) mod wait;

pub use self::{
    assertion_builder::build_assertions,
    context::ActionContext,
    control::{Interaction, perform_interaction},
    direct_action::perform_direct_action,
    effect::find_confirmation,
    element_ref::ElementRef,
};

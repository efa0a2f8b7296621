//! Searches the app for a page or an element.

pub mod action;
mod priority;
pub mod search;

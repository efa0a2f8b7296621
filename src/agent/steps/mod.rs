//! The handlers of instructions. Each resolves its targets and calls a driver in `interaction`.

pub mod drag;
pub mod forms;
pub mod input;
pub mod locate;
pub mod login;
pub mod pages;
pub mod pointer;
pub mod remember;
pub mod scope;
pub mod select;
pub mod upload;

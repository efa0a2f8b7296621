//! Executes tasks, which span several actions. A task fails if any part is not done, and names it.

mod apply;
mod create;
pub mod deletion;
pub mod dispatch;
mod edit;
mod records;

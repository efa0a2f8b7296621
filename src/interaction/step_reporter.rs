//! Buffers the results of sentences while the app may still reject their action.

use crate::trace::StepResult;

/// Holds the results that are provisional, because the app rejected the last action or still may.
pub struct StepReporter<'a> {
    /// Called with the result of each sentence once it is final.
    pub on_step: &'a dyn Fn(StepResult),
    /// The acting sentence, then the assertions after it. `on_step` has not received them.
    pub results: Vec<StepResult>,
    /// The page right after the rejection.
    pub screenshot: Option<Vec<u8>>,
}

impl<'a> StepReporter<'a> {
    pub fn new(on_step: &'a dyn Fn(StepResult)) -> Self {
        StepReporter { on_step, results: Vec::new(), screenshot: None }
    }

    /// Sends the provisional results to `on_step` unchanged.
    pub fn flush_steps(&mut self) {
        self.screenshot = None;
        self.results.drain(..).for_each(self.on_step);
    }
}

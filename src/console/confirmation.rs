//! Forwards the guard's confirmation questions to the connected viewers.

use std::{
    sync::mpsc,
    time::{Duration, Instant},
};

use super::live::{LiveView, PendingQuestion};

/// How long to wait for an answer, since an open page may be unattended.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(120);
const ANSWER_POLL_INTERVAL: Duration = Duration::from_millis(200);

/// Asks `text` and blocks until a viewer answers. Returns `false` if there is no viewer.
pub fn request_confirmation(live: &LiveView, text: &str) -> bool {
    let ((answer_sender, answer_receiver), asked_at) = (mpsc::channel(), Instant::now());
    let id = live.viewers.lock().allocate_question_id();
    let mut question = Some(PendingQuestion { id, text: text.into(), answer_sender });
    let mut is_allowed = false;
    while live.viewers.lock().has_viewer() {
        if let Some(question) = question.take() {
            live.state.lock().question = Some(question);
            live.invalidate_all();
        }
        match answer_receiver.recv_timeout(ANSWER_POLL_INTERVAL) {
            Err(mpsc::RecvTimeoutError::Timeout) => {
                live.viewers.lock().is_away |= asked_at.elapsed() > ANSWER_TIMEOUT;
            }
            received => {
                is_allowed = received.unwrap_or(false);
                break;
            }
        }
    }
    live.state.lock().question.take_if(|pending| pending.id == id);
    live.invalidate_all();
    is_allowed
}

/// Answers the question `id`. Returns `false` if it is no longer pending.
pub fn answer_question(live: &LiveView, id: u64, is_allowed: bool) -> bool {
    let question = live.state.lock().question.take_if(|pending| pending.id == id);
    question.is_some_and(|question| question.answer_sender.send(is_allowed).is_ok())
}

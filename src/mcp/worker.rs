//! Executes one client's calls in order, on a dedicated thread.
//!
//! A `confirm` or `prompt` dialog blocks the page during an action. That action's call then returns
//! the dialog, and `browser_handle_dialog` returns the rest of its reply.

use std::{pin::pin, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use super::{
    backend::ClientBrowser, client::McpClient, dispatcher::handle_call, outline::quote_text,
    reply::ToolReply, server_state::ServerState, tools::ToolCall,
};
use crate::{
    session::{OpenDialog, RemoteClientPolicy},
    text::truncate::truncate_bytes,
};

/// The same as the main thread's stack size, because the agent's futures are large.
const STACK_SIZE: usize = 8 << 20;
const MAX_DIALOG_MESSAGE_LENGTH: usize = 1000;

pub struct ToolJob {
    pub call: ToolCall,
    pub reply_sender: ReplySender,
    pub cancellation: CancellationToken,
}

type ReplySender = mpsc::UnboundedSender<WorkerMessage>;

pub enum WorkerMessage {
    /// A yes-or-no question for the user.
    Question(String, oneshot::Sender<bool>),
    Reply(ToolReply),
}

struct ToolWorker {
    jobs: mpsc::UnboundedReceiver<ToolJob>,
    dialogs: mpsc::UnboundedReceiver<OpenDialog>,
    /// The channel of the call that is waiting for a reply.
    reply_sender: Arc<Mutex<Option<ReplySender>>>,
}

pub fn spawn_worker(
    ServerState { shared, token_budget, runtime, workers, stop }: ServerState,
) -> mpsc::UnboundedSender<ToolJob> {
    let ((queue, jobs), (dialog_sender, dialogs)) =
        (mpsc::unbounded_channel(), mpsc::unbounded_channel());
    let mut worker = ToolWorker { jobs, dialogs, reply_sender: Arc::default() };
    let reply_sender = worker.reply_sender.clone();
    let confirm = Arc::new(move |question: &str| {
        let (answer_sender, answer_receiver) = oneshot::channel();
        let question = WorkerMessage::Question(question.into(), answer_sender);
        reply_sender.lock().as_ref().map(|sender| sender.send(question));
        answer_receiver.blocking_recv().unwrap_or(false)
    });
    let policy = RemoteClientPolicy {
        dialogs: dialog_sender,
        confirm,
        private_files: shared.options.private_files.clone(),
    };
    let tracker_token = workers.token();
    let run_worker = move || {
        runtime.block_on(async {
            let mut client = McpClient::new(ClientBrowser::new(shared, policy), token_budget);
            stop.run_until_cancelled(worker.process_calls(&mut client)).await;
            client.browser.close();
        });
        drop(tracker_token);
    };
    std::thread::Builder::new()
        .stack_size(STACK_SIZE)
        .spawn(run_worker)
        .expect("the system starts threads");
    queue
}

impl ToolWorker {
    async fn process_calls(&mut self, client: &mut McpClient) -> Option<()> {
        loop {
            let (mut call, cancellation) = self.receive_call().await?;
            // The page may have opened a dialog since the last reply.
            if let Ok(dialog) = self.dialogs.try_recv() {
                call = self.wait_for_dialog_answer(dialog, call).await?;
            }
            // English steps specify how to answer a dialog; by default a `confirm` is accepted.
            let auto_answers_dialogs = !call.is_direct();
            let reply = {
                let mut call_future = pin!(handle_call(client, call, &cancellation));
                loop {
                    let dialog = tokio::select! {
                        reply = &mut call_future => break Some(reply),
                        Some(dialog) = self.dialogs.recv() => dialog,
                    };
                    if auto_answers_dialogs {
                        dialog.response_sender.send((dialog.kind == "confirm", None)).ok();
                        continue;
                    }
                    self.send_reply(ToolReply::text(format_dialog_notice(&dialog)));
                    let (call, _) = self.receive_call().await?;
                    if let ToolCall::BrowserClose {} =
                        self.wait_for_dialog_answer(dialog, call).await?
                    {
                        break None;
                    }
                }
            };
            match reply {
                Some(reply) => self.send_reply(reply),
                None => self.send_reply(
                    handle_call(client, ToolCall::BrowserClose {}, &cancellation).await,
                ),
            }
        }
    }

    /// Rejects calls, starting with `call`, until one answers `dialog` or closes the browser, and
    /// returns that call.
    async fn wait_for_dialog_answer(
        &mut self,
        dialog: OpenDialog,
        mut call: ToolCall,
    ) -> Option<ToolCall> {
        loop {
            match &call {
                ToolCall::BrowserHandleDialog { accept, prompt_text } => {
                    dialog.response_sender.send((*accept, prompt_text.clone())).ok();
                    return Some(call);
                }
                ToolCall::BrowserClose {} => return Some(call),
                _ => self.send_reply(ToolReply::error(&format!(
                    "nothing was done. {}",
                    format_dialog_notice(&dialog)
                ))),
            }
            (call, _) = self.receive_call().await?;
        }
    }

    async fn receive_call(&mut self) -> Option<(ToolCall, CancellationToken)> {
        loop {
            let ToolJob { call, reply_sender, cancellation } = self.jobs.recv().await?;
            if !cancellation.is_cancelled() {
                *self.reply_sender.lock() = Some(reply_sender);
                return Some((call, cancellation));
            }
        }
    }

    fn send_reply(&self, reply: ToolReply) {
        if let Some(sender) = self.reply_sender.lock().take() {
            sender.send(WorkerMessage::Reply(reply)).ok();
        }
    }
}

fn format_dialog_notice(OpenDialog { kind, message, .. }: &OpenDialog) -> String {
    let message = quote_text(&truncate_bytes(message, MAX_DIALOG_MESSAGE_LENGTH));
    format!("A {kind} dialog is open: {message}. Answer it with browser_handle_dialog.")
}

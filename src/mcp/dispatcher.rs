//! Dispatches each call to its tool, and formats the reply.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::{
    action_recorder::perform_page_action,
    client::McpClient,
    input_tools::{fill_form, press_key, select_options, type_text, upload_files},
    navigation_tools::{manage_tabs, navigate_to, resize_viewport},
    outline::{PageOutline, quote_text},
    pointer_tools::{click_element, drag_element, hover_element},
    read_tools::{
        format_request, list_console_messages, list_network_requests, take_screenshot,
        take_snapshot,
    },
    reply::ToolReply,
    test_tools::{check_condition, run_roam, run_steps, save_test, wait_for_text},
    tools::{ConsoleLogLevel, ToolCall},
};
use crate::{
    guard::escape_for_terminal,
    session::{PageEvents, Result, SettleMode, StepError},
    trace::{Action, Denial},
};

pub async fn handle_call(
    client: &mut McpClient,
    call: ToolCall,
    cancellation: &CancellationToken,
) -> ToolReply {
    client.reply_lines.clear();
    if client.browser.recording.as_ref().is_some_and(|recording| !recording.session.has_open_tab())
    {
        client.close_browser();
        client.reply_lines.push("The browser had been closed, so the earlier page is gone.".into());
    }
    let shows_changes = call.may_change_page();
    let step_error = dispatch_call(client, call, cancellation).await.err();
    let denial = if let Some(StepError::Blocked(denial)) = &step_error {
        Some(denial.clone())
    } else {
        None
    };
    let is_fatal = matches!(step_error, Some(StepError::Internal(_)));
    let reason = step_error.map(|error| format_step_error(client, error));
    let is_error = reason.is_some();
    client.reply_lines.splice(0..0, reason);
    if let Some(recording) = &mut client.browser.recording {
        recording.finish_call();
        let changes_result =
            if shows_changes || is_error { append_page_changes(client).await } else { Ok(()) };
        append_page_events(client, denial);
        if let Err(error) = changes_result {
            let reason = format_step_error(client, error);
            client.reply_lines.extend((!is_fatal).then_some(reason));
            client
                .reply_lines
                .push("If that lasts, browser_close and browser_navigate start afresh.".into());
        }
    }
    let lines: Vec<_> = client.reply_lines.iter().flat_map(|text| text.lines()).collect();
    let text = client
        .redact_text(&lines.join("\n"))
        .lines()
        .map(escape_for_terminal)
        .collect::<Vec<_>>()
        .join("\n");
    ToolReply { text, image: client.image.take(), is_error }
}

async fn dispatch_call(
    client: &mut McpClient,
    call: ToolCall,
    cancellation: &CancellationToken,
) -> Result<()> {
    use ToolCall::*;
    match call {
        BrowserNavigate { url } => navigate_to(client, &url).await,
        BrowserNavigateBack {} => perform_page_action(client, "Go back", true, Action::Back).await,
        BrowserSnapshot(args) => take_snapshot(client, args).await,
        BrowserClick { target, double_click, button, modifiers } => {
            click_element(client, &target, double_click, button.as_deref(), modifiers).await
        }
        BrowserType { target, text, submit, slowly } => {
            type_text(client, &target, &text.0, submit, slowly).await
        }
        BrowserFillForm { fields } => fill_form(client, fields).await,
        BrowserSelectOption { target, values } => {
            let [list] = client.resolve_targets([&*target]).await?;
            select_options(client, &list, values.into_iter().map(|scalar| scalar.0).collect()).await
        }
        BrowserHover { target } => hover_element(client, &target).await,
        BrowserDrag { start_target, end_target } => {
            drag_element(client, &start_target, &end_target).await
        }
        BrowserPressKey { key } => press_key(client, key).await,
        BrowserWaitFor { text, text_gone, time } => {
            wait_for_text(client, text, text_gone, time, cancellation).await
        }
        BrowserTabs { action, index, url } => manage_tabs(client, action, index, url).await,
        // The worker has already answered the dialog, if one was open.
        BrowserHandleDialog { .. } => settle_after_dialog(client).await,
        BrowserFileUpload { paths } => upload_files(client, paths).await,
        BrowserResize { width, height } => resize_viewport(client, width, height).await,
        BrowserTakeScreenshot(args) => take_screenshot(client, args).await,
        BrowserConsoleMessages { level, only_errors, all, filename } => {
            list_console_messages(
                client,
                only_errors.then_some(ConsoleLogLevel::Error).or(level),
                all,
                filename,
            )
            .await
        }
        BrowserNetworkRequests { assets, filter, all, filename } => {
            list_network_requests(client, assets, filter, all, filename).await
        }
        BrowserClose {} => {
            client.close_browser();
            Ok(())
        }
        QaSteps { steps } => run_steps(client, &steps, cancellation).await,
        QaCheck { condition } => check_condition(client, &condition, cancellation).await,
        QaRoam { seconds, areas } => run_roam(client, seconds, areas, cancellation).await,
        QaSave { name } => save_test(client, &name).await,
    }
}

async fn settle_after_dialog(client: &mut McpClient) -> Result<()> {
    let session = client.ensure_session().await?;
    let previous_count = session.dialog_messages().len();
    session.take_settled_snapshot(SettleMode::Default).await?;
    session.collect_events();
    if session.dialog_messages().len() == previous_count {
        client.reply_lines.push("No dialog was open. An alert is accepted as it opens.".into());
    }
    Ok(())
}

fn format_step_error(client: &McpClient, step_error: StepError) -> String {
    match (step_error, &client.browser.recording) {
        (StepError::Blocked(Denial { rule, operation }), _) => {
            format!(
                "Refused: qa may not {operation}. Rule: {rule}\nOnly the user can change that. Do not look for another way."
            )
        }
        (StepError::Failed(reason), _) => format!("Error: {reason}"),
        (StepError::Internal(error), _) => format!("Error: {error:#}"),
        (step_error, Some(recording)) => {
            format!("Error: {}", recording.session.classify_error(&step_error).reason)
        }
        (_, None) => "Error: the page kept changing under qa".into(),
    }
}

async fn append_page_changes(client: &mut McpClient) -> Result<()> {
    let session = client.ensure_session().await?;
    let (page, has_chooser) = (session.get_page().await?, session.has_file_chooser());
    if !Arc::ptr_eq(&page, &client.view.last_outline().page) {
        let outline = PageOutline::from_page(page, &|text| client.redact_text(text));
        client.reply_lines.push(client.view.render_changes(&outline, client.token_budget));
        client.view.set_last_outline(outline);
    }
    client.reply_lines.extend(
        has_chooser.then(|| "A file chooser is open. Answer it with browser_file_upload.".into()),
    );
    Ok(())
}

/// Appends new page events to the reply, except `reported_denial`, with which it already begins.
fn append_page_events(client: &mut McpClient, reported_denial: Option<Denial>) {
    let Some(recording) = &mut client.browser.recording else { return };
    let PageEvents { page_errors, failed_requests: failures, denials, dialogs, downloads } =
        recording.session.take_page_events();
    let dialogs = dialogs.iter().map(|dialog| {
        format!(
            "{} {}, {}",
            dialog.kind,
            quote_text(&dialog.message.to_string()),
            if dialog.accepted { "accepted" } else { "dismissed" }
        )
    });
    client.append_items("Dialog", dialogs);
    client.append_items("Downloaded", downloads.iter().map(|name| quote_text(name)));
    client.append_items(
        "Page error",
        page_errors.iter().map(|error| error.message.lines().take(2).collect()),
    );
    client.append_items("Request failed", failures.iter().map(format_request));
    let denials = denials.iter().filter(|denial| Some(*denial) != reported_denial.as_ref());
    client.append_items(
        "Blocked by the guard",
        denials.map(|denial| format!("{} ({})", denial.operation, denial.rule)),
    );
}

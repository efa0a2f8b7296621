//! The tools that type, fill forms, select options, press keys and upload files.

use super::{
    action_recorder::{build_target_phrases, finish_step, perform_action, perform_element_action},
    client::McpClient,
    outline::quote_text,
    tools::FormFieldArgs,
};
use crate::{
    agent::llm::step_format::{Worded, quoted},
    interaction::ElementRef,
    page::LocatorHints,
    session::{Authorization, Result, fail},
    trace::{Action, ClickKind, LocatorPart, StepPhase, Text, TextSegment},
};

const MAX_LISTED_OPTIONS: usize = 30;

pub(super) async fn type_text(
    client: &mut McpClient,
    target: &str,
    text: &str,
    submit: bool,
    slowly: bool,
) -> Result<()> {
    let [field] = client.resolve_targets([target]).await?;
    enter_text(client, &field, text, slowly).await?;
    if submit {
        let field = refresh_element(client, &field).await?;
        press_key_in_field(client, Some(&field), "Enter".into()).await?;
    }
    Ok(())
}

/// Resolves `element_ref` on the current page: the same element, or its unique re-rendered
/// replacement.
async fn refresh_element(client: &mut McpClient, element_ref: &ElementRef) -> Result<ElementRef> {
    match element_ref.resolve_in(&client.ensure_session().await?.get_page().await?) {
        Some(current) => Ok(current),
        None => fail!("{} went away before qa could use it", element_ref.element()),
    }
}

/// Enters `text` into `field`. A secret's name, bare or as `${NAME}`, resolves to its value.
async fn enter_text(
    client: &mut McpClient,
    field: &ElementRef,
    text: &str,
    slowly: bool,
) -> Result<()> {
    let name = text.strip_prefix("${").and_then(|rest| rest.strip_suffix('}')).unwrap_or(text);
    let secrets = &client.ensure_session().await?.scenario().secrets;
    let value = match secrets
        .iter()
        .any(|secret| secret.variable == name && (!secret.label.is_empty() || secret.inline))
    {
        true => Text(vec![TextSegment::Secret { secret: name.into() }]),
        false => text.into(),
    };
    let value_text = value.to_string();
    let step_prefix =
        if text.is_empty() { "Clear".into() } else { format!("Type {} into", quoted(&value_text)) };
    let action = |locator| {
        if slowly {
            Action::Type { on: locator, value }
        } else {
            Action::Fill { on: locator, value }
        }
    };
    perform_element_action(client, field, &step_prefix, &value_text, action).await
}

pub(super) async fn fill_form(client: &mut McpClient, fields: Vec<FormFieldArgs>) -> Result<()> {
    // Take a new snapshot: a script can check a checkbox without a DOM mutation.
    client.ensure_session().await?.take_snapshot().await?;
    let targets: Vec<_> = fields.iter().map(|field| &*field.target).collect();
    for (field, FormFieldArgs { value, .. }) in
        client.resolve_target_list(&targets).await?.iter().zip(&fields)
    {
        let field = refresh_element(client, field).await?;
        match (field.element().checked, value.0.to_lowercase().parse()) {
            (Some(current), Ok(checked)) if current == checked => {}
            (Some(_), Ok(checked)) => set_checked(client, &field, checked).await?,
            (Some(_), Err(_)) => fail!("{} takes true or false", field.element()),
            _ if field.element().tag == "select" => {
                select_options(client, &field, vec![value.0.clone()]).await?
            }
            _ => enter_text(client, &field, &value.0, false).await?,
        }
    }
    Ok(())
}

async fn set_checked(
    client: &mut McpClient,
    element_ref: &ElementRef,
    checked: bool,
) -> Result<()> {
    let formatted_step = Worded::on(element_ref, if checked { "Check" } else { "Uncheck" }, "");
    let pressable =
        client.ensure_session().await?.get_click_target(element_ref.element().element_id()).await?;
    let effect = match element_ref
        .page
        .find(pressable)
        .filter(|element| *element != element_ref.element())
    {
        Some(label) => {
            perform_action(
                client,
                formatted_step,
                Some(&element_ref.with_element(label)),
                |locator| Action::Click { on: locator, kind: ClickKind::Single },
            )
            .await?
        }
        None => {
            perform_action(client, formatted_step, Some(element_ref), |locator| {
                Action::SetChecked { on: locator, checked }
            })
            .await?
        }
    };
    if element_ref
        .resolve_in(&effect.after)
        .is_some_and(|current| current.element().checked == Some(!checked))
    {
        fail!("{} did not change when it was clicked", element_ref.element());
    }
    Ok(())
}

/// Selects `values`, each an option's label or value, in the `<select>` element `element_ref`.
pub(super) async fn select_options(
    client: &mut McpClient,
    element_ref: &ElementRef,
    values: Vec<String>,
) -> Result<()> {
    let (list, mut labels) = (element_ref.element(), Vec::new());
    if list.tag != "select" {
        fail!("{list} is not a native <select>. Click it, and then the option");
    }
    if values.len() != 1 && !list.multiple {
        fail!("{list} takes one option");
    }
    for mut value in values {
        if !list.options.contains(&value) {
            let session = client.ensure_session().await?;
            let by_value = LocatorPart::Css {
                selector: format!("option[value={}]", quote_text(&value)).into(),
            };
            let locator = session
                .generate_locator(list.element_id(), &LocatorHints::default())
                .await?
                .then(by_value);
            let (count, _, label) = session.resolve_locator(&locator).await?;
            value = if count == 1 { crate::page::normalize_whitespace(&label) } else { value };
        }
        if !list.options.contains(&value) {
            let listed_options: Vec<_> = list
                .options
                .iter()
                .take(MAX_LISTED_OPTIONS)
                .map(|option| quote_text(option))
                .collect();
            fail!(
                "{list} has no option {}. Its first ones are {}",
                quote_text(&value),
                listed_options.join(", ")
            );
        }
        labels.push(value);
    }
    let step_prefix = format!(
        "Select {} from",
        labels.iter().map(|label| quoted(label)).collect::<Vec<_>>().join(" and ")
    );
    perform_element_action(client, element_ref, &step_prefix, "", |locator| Action::Select {
        on: locator,
        options: labels.iter().map(Into::into).collect(),
    })
    .await
}

pub(super) async fn press_key(client: &mut McpClient, key: String) -> Result<()> {
    let page = client.ensure_session().await?.take_snapshot().await?;
    let focused = page.visible_elements().rfind(|element| element.focused && element.is_field());
    press_key_in_field(
        client,
        focused.map(|element| ElementRef::from_element(&page, element)).as_ref(),
        key,
    )
    .await
}

async fn press_key_in_field(
    client: &mut McpClient,
    field: Option<&ElementRef>,
    key: String,
) -> Result<()> {
    let formatted_step = Worded::exact(format!("Press the {key} key"));
    perform_action(client, formatted_step, field, |locator| Action::Press {
        on: field.map(|_| locator),
        key,
    })
    .await
    .map(drop)
}

pub(super) async fn upload_files(client: &mut McpClient, files: Vec<String>) -> Result<()> {
    let Some(control) = client.file_chooser_control.clone() else {
        fail!("no file chooser is open. Click the control that opens one first")
    };
    if files.is_empty() {
        client.file_chooser_control = None;
        client.ensure_session().await?.cancel_file_chooser();
        return Ok(());
    }
    let names: Vec<_> = files
        .iter()
        .map(|file| {
            quoted(
                &std::path::absolute(client.browser.options().scenario.get_directory().join(file))
                    .unwrap_or_default()
                    .to_string_lossy(),
            )
        })
        .collect();
    let ([to], is_exact) = build_target_phrases([&control]);
    let session = client.ensure_session().await?;
    let base_names: Vec<_> =
        files.iter().map(|file| quoted(file.rsplit(['/', '\\']).next().unwrap_or(file))).collect();
    let title = format!("Upload {} to {to}", base_names.join(" and "));
    session.begin_sentence(&title, StepPhase::Do);
    let effect = session
        .submit_file_chooser(
            files,
            &Authorization { step: Some(title), ..Authorization::default() },
        )
        .await?;
    client.file_chooser_control = None;
    finish_step(
        client,
        Worded { step: format!("Upload {} to {to}", names.join(" and ")), is_exact },
        &effect,
    )
    .await
}

//! Form handlers. Each responds with JSON, so that a rejected form keeps its input.

use std::{
    fs::{self, File},
    io::{ErrorKind, Write},
};

use axum::{
    Form, Json,
    extract::{Path, State},
};
use serde::{Deserialize, Serialize};

use super::{
    Console, ConsoleState, confirmation,
    error::{HttpError, Result},
    intake::RequestSource,
    scheduler,
};
use crate::history::{
    self, Recurrence, RepeatInterval, RetentionPolicy, RunEntry, RunRequest, SCENARIO_FILE,
};

const MAX_RETENTION_VALUE: u32 = 100_000;
const MAX_NAME_LENGTH: usize = 80;

type ActionResult = Result<Json<ActionResponse>>;

#[derive(Default, Serialize)]
pub struct ActionResponse {
    /// The path to navigate to, relative to the token prefix.
    redirect_path: Option<&'static str>,
    /// The message to display to the user.
    notice: Option<String>,
}

fn reply_with_redirect(path: &'static str) -> ActionResult {
    Ok(Json(ActionResponse { redirect_path: Some(path), notice: None }))
}

fn reply_with_notice(text: impl Into<String>) -> ActionResult {
    Ok(Json(ActionResponse { redirect_path: None, notice: Some(text.into()) }))
}

fn reply_empty() -> ActionResult {
    Ok(Json::default())
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RunForm {
    /// An offered app's key, `same` for the app of run `source_run_id`, or empty to use `url`.
    app: String,
    #[serde(rename = "address")]
    url: String,
    task: String,
    keep_open: Option<String>,
    #[serde(rename = "from")]
    source_run_id: Option<i64>,
    start: String,
    zone: String,
    repeat: RepeatInterval,
    variables: String,
}

impl RunForm {
    fn build_request(&self, console: &Console) -> Result<RunRequest> {
        let base = match (&*self.app, self.source_run_id) {
            ("same", Some(run_id)) => console.get_run(run_id)?.request.to_rerun(),
            ("", _) => {
                let url = self.url.trim();
                if !["http://", "https://"]
                    .iter()
                    .any(|scheme| url.to_lowercase().starts_with(scheme))
                {
                    let message = "Enter the app's URL, starting with http:// or https://.";
                    return Err(HttpError::invalid_field("address", message));
                }
                console.apps().build_request(url)
            }
            (key, _) => {
                let app = console.apps().list_apps()?.into_iter().find(|app| app.key == key);
                let not_offered_error = || {
                    HttpError::invalid_field(
                        "app",
                        "That scenario is not available. Reload the page.",
                    )
                };
                console.apps().build_request(&app.ok_or_else(not_offered_error)?.app)
            }
        };
        let task = Some(self.task.trim().replace("\r\n", "\n")).filter(|task| !task.is_empty());
        Ok(RunRequest { task, keep_open: self.keep_open.is_some(), ..base })
    }

    fn get_source(&self) -> RequestSource {
        self.source_run_id.map_or(RequestSource::Chat, RequestSource::Run)
    }
}

pub async fn create_run(State(console): ConsoleState, Form(form): Form<RunForm>) -> ActionResult {
    console.enqueue_run(form.build_request(&console)?, form.get_source())?;
    if form.source_run_id.is_some() { reply_with_redirect("/") } else { reply_empty() }
}

pub async fn create_schedule(
    State(console): ConsoleState,
    Form(form): Form<RunForm>,
) -> ActionResult {
    let request = RunRequest { keep_open: false, ..form.build_request(&console)? };
    let start = form
        .start
        .parse()
        .map_err(|_| HttpError::invalid_field("start", "Give a date and a time."))?;
    let recurrence = Recurrence::new(start, form.zone.trim(), form.repeat);
    let recurrence =
        recurrence.map_err(|error| HttpError::invalid_field("zone", error.to_string()))?;
    let variables = form.variables.split([' ', ',', '$', '{', '}']).filter(|name| !name.is_empty());
    let inherited_secrets = console.intake.lock().get_inherited_secrets(form.get_source());
    scheduler::add_schedule(
        &console.history,
        &request,
        &inherited_secrets,
        &recurrence,
        &Vec::from_iter(variables),
    )?;
    reply_with_notice("The schedule was added.")
}

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum RunAction {
    Stop,
    Cancel,
    Again,
    UseAsBaseline,
    DropBaseline,
    Save { name: String },
    Delete,
}

pub async fn handle_run_action(
    State(console): ConsoleState,
    Path(id): Path<i64>,
    Form(action): Form<RunAction>,
) -> ActionResult {
    let (history, run) = (&console.history, console.get_run(id)?);
    match action {
        RunAction::Stop if console.live.stop_run(id) => reply_empty(),
        RunAction::Stop => Err(HttpError::conflict("That run has ended already.")),
        RunAction::Cancel if history.cancel_run(id)? => {
            console.intake.lock().end_task_chain(id);
            reply_with_notice(format!("Run #{id} was cancelled."))
        }
        RunAction::Cancel => Err(HttpError::conflict("That run is no longer waiting.")),
        RunAction::Again => {
            console.enqueue_run(
                RunRequest { keep_open: false, ..run.request.to_rerun() },
                RequestSource::Run(id),
            )?;
            reply_with_redirect("/")
        }
        RunAction::UseAsBaseline if history.set_baseline(id)? => {
            reply_with_notice("Later runs of this from the console are compared with this one.")
        }
        RunAction::UseAsBaseline => Err(HttpError::conflict(
            "A baseline is a whole run of a scenario or a roam, with its logs.",
        )),
        RunAction::DropBaseline => {
            history.drop_baseline(id)?;
            reply_with_notice("This run is no longer the baseline.")
        }
        RunAction::Save { name } => save_scenario(&console, &run, name.trim()),
        RunAction::Delete
            if matches!(run.state, history::RunState::Queued | history::RunState::Running) =>
        {
            Err(HttpError::conflict("Stop or cancel that run first."))
        }
        RunAction::Delete => {
            history.delete_run(id)?;
            console.live.remove_run(id);
            console.intake.lock().remove_secrets(id);
            reply_with_redirect("/history")
        }
    }
}

fn save_scenario(console: &Console, run: &RunEntry, name: &str) -> ActionResult {
    let name = name.strip_suffix(".yaml").unwrap_or(name);
    let is_valid_name = name.starts_with(char::is_alphanumeric)
        && name.chars().all(|character| character.is_alphanumeric() || " -_".contains(character));
    if !is_valid_name || name.chars().count() > MAX_NAME_LENGTH {
        let message =
            format!("Give a name of up to {MAX_NAME_LENGTH} letters, digits, spaces, - and _.");
        return Err(HttpError::invalid_field("name", message));
    }
    let text = fs::read(console.history.get_run_directory(run.id).join(SCENARIO_FILE))
        .map_err(|_| HttpError::conflict("Only a task that passed can be saved."))?;
    let write_file = || {
        let file = console.apps().get_save_directory(&run.request)?.join(format!("{name}.yaml"));
        File::create_new(&file)?.write_all(&text).map(|()| file)
    };
    let file = write_file().map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => HttpError::invalid_field(
            "name",
            format!("{name}.yaml exists already. Give another name."),
        ),
        _ => HttpError::invalid_field("name", format!("{name}.yaml cannot be written: {error}")),
    })?;
    console.history.record_saved_file(run.id, &file)?;
    reply_with_notice(format!("Saved as {name}.yaml."))
}

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum ScheduleAction {
    Run,
    Pause,
    Resume,
    Delete,
}

pub async fn handle_schedule_action(
    State(console): ConsoleState,
    Path(id): Path<i64>,
    Form(action): Form<ScheduleAction>,
) -> ActionResult {
    let schedule = console
        .history
        .schedules()
        .get_schedule(id)?
        .ok_or_else(|| HttpError::not_found("schedule"))?;
    match action {
        ScheduleAction::Run => {
            return console
                .enqueue_run(schedule.request, RequestSource::Schedule)
                .and(reply_with_redirect("/"));
        }
        ScheduleAction::Pause => console.history.schedules().set_next_due_time(id, None)?,
        ScheduleAction::Resume => scheduler::resume_schedule(&console.history, id)?,
        ScheduleAction::Delete => console.history.schedules().delete_schedule(id)?,
    }
    reply_empty()
}

#[derive(Deserialize)]
pub struct AnswerForm {
    allow: bool,
}

pub async fn answer_question(
    State(console): ConsoleState,
    Path(question_id): Path<u64>,
    Form(answer): Form<AnswerForm>,
) -> ActionResult {
    match confirmation::answer_question(&console.live, question_id, answer.allow) {
        true => reply_empty(),
        false => Err(HttpError::conflict("That question is no longer open.")),
    }
}

pub async fn close_browser(State(console): ConsoleState) -> ActionResult {
    if console.live.close_browser() {
        console.intake.lock().clear_task_chain();
    }
    reply_empty()
}

#[derive(Deserialize)]
pub struct RetentionForm {
    days: String,
    runs: String,
}

pub async fn set_retention(
    State(console): ConsoleState,
    Form(RetentionForm { days, runs }): Form<RetentionForm>,
) -> ActionResult {
    let parse_limit = |field, text: &str| {
        let number =
            text.trim().parse().ok().filter(|value| (1..=MAX_RETENTION_VALUE).contains(value));
        number.ok_or_else(|| {
            HttpError::invalid_field(
                field,
                format!("Give a whole number of {field} from 1 to {MAX_RETENTION_VALUE}."),
            )
        })
    };
    let retention =
        RetentionPolicy { days: parse_limit("days", &days)?, runs: parse_limit("runs", &runs)? };
    console.history.log_pruner().set_retention(retention)?;
    reply_with_notice("The settings were saved.")
}

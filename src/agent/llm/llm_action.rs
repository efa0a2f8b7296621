//! The moves that a model may make on a page, and how each is carried out.

use serde::Deserialize;
use serde_json::Value;

use super::{
    Control, View,
    step_format::{Worded, quoted},
};
use crate::{
    guard::is_sign_out_label,
    interaction::{
        ActionContext, ElementRef,
        action::{perform_action, perform_on_element},
        click::{click_element, set_checked},
        effect::record_effect,
        fill::set_field,
        keyboard::press_key,
        reveal::reveal_element,
    },
    ml::llm::schema::{
        build_array_schema, build_enum_schema, build_object_schema, build_string_schema,
    },
    scenario::{Secret, is_password_label},
    semantics::{
        controls,
        fields::find_search_box,
        options::{find_option, is_truthy},
        regions::find_form,
        words::{CONTAINS_SCORE, TextQuery},
    },
    session::{Result, Session, fail},
    trace::{Action, ClickKind},
};

const MOST_FIELDS: usize = 10;
const ENTER: &str = "press Enter";
const NOTHING: &str = "nothing";

#[derive(Debug, Clone, Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum Move {
    Click {
        control: String,
    },
    DoubleClick {
        control: String,
    },
    Hover {
        control: String,
    },
    Fill {
        fields: Vec<Entry>,
        then: String,
    },
    Escape,
    Back,
    More,
    Find {
        words: String,
    },
    Done {
        #[serde(default)]
        shows: String,
        #[serde(default)]
        no_longer_shows: String,
    },
    Answer {
        answer: String,
        quotes: Vec<String>,
    },
    GiveUp,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Entry {
    pub field: String,
    pub value: String,
}

impl Move {
    /// Whether it follows a link, opens a menu or searches, and no more.
    pub fn only_looks(&self, view: &View) -> bool {
        let shows = |name: &String| {
            view.control(name).map(|it| it.spot.element()).is_none_or(|it| {
                let searches = || {
                    find_search_box(it.page).is_some_and(|field| {
                        field == it || it.submits && find_form(field).contains(it)
                    })
                };
                !it.href.is_empty()
                    || it.expanded.is_some() && !it.is_field()
                    || it.role == "tab"
                    || searches()
            })
        };
        match self {
            Move::Click { control } | Move::DoubleClick { control } => shows(control),
            Move::Fill { fields, then } => {
                fields.iter().map(|it| &it.field).chain([then]).all(shows)
            }
            _ => true,
        }
    }
}

pub fn bare(verbs: &[&str]) -> Value {
    build_object_schema([("do", build_enum_schema(verbs.iter().copied()))])
}

/// The ways to see more of the page.
pub fn ways_to_look(view: &View, is_whole: bool) -> Vec<Value> {
    let find = (!is_whole).then(|| {
        build_object_schema([
            ("do", build_enum_schema(["find"])),
            ("words", build_string_schema(60)),
        ])
    });
    find.into_iter().chain(view.has_more.then(|| bare(&["more"]))).collect()
}

/// The ways to act on what the view shows.
pub fn ways_to_act(view: &View, task: &str, may_go_back: bool) -> Vec<Value> {
    let pressable = view
        .names(|it| it.is_pressable() && (is_sign_out_label(task) || !is_sign_out_label(&it.name)));
    // Only the user chooses a file to upload.
    let fields = view.names(|it| it.takes_value() && it.spot.element().input != "file");
    let mut ways = Vec::new();
    if !pressable.is_empty() {
        let verbs = build_enum_schema(["click", "double_click", "hover"]);
        ways.push(build_object_schema([
            ("do", verbs),
            ("control", build_enum_schema(pressable.iter().copied())),
        ]));
    }
    if !fields.is_empty() {
        let entry = build_object_schema([
            ("field", build_enum_schema(fields)),
            ("value", build_string_schema(400)),
        ]);
        let then = build_enum_schema([NOTHING, ENTER].into_iter().chain(pressable));
        ways.push(build_object_schema([
            ("do", build_enum_schema(["fill"])),
            ("fields", build_array_schema(entry, 1, MOST_FIELDS)),
            ("then", then),
        ]));
    }
    ways.push(bare(if may_go_back { &["escape", "back"] } else { &["escape"] }));
    ways
}

pub fn reference(secret: &Secret) -> String {
    format!("${{{}}}", secret.variable)
}

/// The secrets that a task may use: the labelled ones, and those that it mentions.
pub fn secrets_for(session: &Session, task: &str) -> Vec<Secret> {
    let secrets = session.scenario().secrets.iter();
    secrets.filter(|it| !it.label.is_empty() || task.contains(&reference(it))).cloned().collect()
}

/// The text to type. A secret goes only into a field that is for it, whatever the page says.
fn value_for(session: &Session, task: &str, field: &ElementRef, value: &str) -> Result<String> {
    let (field, secrets) = (field.element(), secrets_for(session, task));
    let is_password = field.input == "password";
    let Some(secret) = secrets.iter().find(|it| reference(it) == value) else {
        if value.contains("${") && !task.contains(value) {
            fail!("a secret is typed alone, by one of the names given");
        }
        // Guessing could lock the account.
        if is_password && !task.contains(value) {
            fail!("a password must come from the task or the secrets");
        }
        return Ok(value.into());
    };
    let is_its_field = is_password
        || is_password_label(field.label())
        || controls::score_element(field, &TextQuery::new(&secret.label)) >= CONTAINS_SCORE
        || task.contains(value)
            && !is_password_label(&secret.variable.replace('_', " "))
            && !is_password_label(&secret.label);
    if !is_its_field {
        fail!("{value} does not belong in {field}");
    }
    Ok(secret.value.clone())
}

/// Carries out a move that acts, and adds each step of it that worked to `done`.
pub async fn make_move(
    context: &mut ActionContext<'_>,
    chosen: &Move,
    view: &View,
    task: &str,
    done: &mut Vec<Worded>,
) -> Result<()> {
    let named = |name: &str| view.control(name).expect("the reply fits its schema");
    let worded = match chosen {
        Move::Click { control } => work(context, named(control), "Click").await?,
        Move::DoubleClick { control } => work(context, named(control), "Double-click").await?,
        Move::Hover { control } => work(context, named(control), "Hover over").await?,
        Move::Fill { fields, then } => {
            let mut last = None;
            for Entry { field, value } in fields {
                let spot = as_it_is_now(context.session, named(field)).await?;
                let typed = value_for(context.session, task, &spot, value)?;
                let worded = entering(&spot, value);
                set_field(context, &spot, &typed).await?;
                done.push(worded);
                last = Some(spot);
            }
            match &**then {
                _ if context.rejection.app_error.is_some() => return Ok(()),
                NOTHING => return Ok(()),
                ENTER => {
                    press_key(context, "Enter", last.as_ref()).await?;
                    Worded::exact("Press Enter")
                }
                control => work(context, named(control), "Click").await?,
            }
        }
        Move::Escape => {
            if !press_key(context, "Escape", None).await?.is_observable() {
                fail!("pressing Escape had no effect");
            }
            Worded::exact("Press Escape")
        }
        _ => {
            let mut effect = perform_action(context, Action::Back).await?;
            record_effect(context, &mut effect, true).await?;
            Worded::exact("Go back")
        }
    };
    done.push(worded);
    Ok(())
}

/// An earlier step of the same move may have changed the page.
async fn as_it_is_now(session: &mut Session, control: &Control) -> Result<ElementRef> {
    match control.spot.resolve_in(&session.get_page().await?) {
        Some(spot) => Ok(spot),
        None => fail!("{} is no longer there", control.spot.element()),
    }
}

async fn work(context: &mut ActionContext<'_>, control: &Control, verb: &str) -> Result<Worded> {
    let spot = as_it_is_now(context.session, control).await?;
    let (element, worded) = (spot.element(), Worded::on(&spot, verb, ""));
    let Some(shown) = reveal_element(context, spot.clone()).await? else {
        fail!("{element} stays hidden")
    };
    match (verb, element.checked) {
        ("Click", Some(checked)) => {
            set_checked(context, &shown, !checked || element.role == "radio").await?
        }
        ("Click", None) => drop(click_element(context, &shown, ClickKind::Single).await?),
        ("Double-click", _) => drop(click_element(context, &shown, ClickKind::Double).await?),
        _ => {
            let mut effect = perform_on_element(context, &shown, |on| Action::Hover { on }).await?;
            if !record_effect(context, &mut effect, false).await? {
                fail!("hovering over {element} showed nothing");
            }
        }
    }
    Ok(worded)
}

fn entering(field: &ElementRef, value: &str) -> Worded {
    let element = field.element();
    let lead = match find_option(&element.options, value) {
        _ if element.checked.is_some() => if is_truthy(value) { "Check" } else { "Uncheck" }.into(),
        Some(option) => format!("Select {} from", quoted(option)),
        None if value.is_empty() => "Clear".into(),
        None => format!("Enter {} into", quoted(value)),
    };
    Worded::on(field, &lead, value)
}

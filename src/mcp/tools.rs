//! The tool definitions, and the parsing of tool calls.
//!
//! A client sends the tool list to its model on every turn, so the list has only the parameters that
//! a model needs, with minimal descriptions. [`ToolCall`] also accepts Playwright MCP's other parameters.

use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde::Deserialize;
use serde_json::{Value, json};

/// Name, description and parameters. A parameter is a required string, unless `?` or a type follows.
const TOOL_DEFINITIONS: [(&str, &str, &str); 23] = [
    ("browser_navigate", "Open a URL", "url"),
    ("browser_navigate_back", "Go back", ""),
    (
        "browser_snapshot",
        "Read the page, or the lines with the text `find`. Actions already return changes",
        "find? offset?:integer target?",
    ),
    (
        "browser_click",
        "Click. `target` is a ref such as e5",
        "target doubleClick?:boolean button? modifiers?:array",
    ),
    ("browser_type", "Fill a field", "target text submit?:boolean slowly?:boolean"),
    ("browser_fill_form", "Fill several fields", "fields:fields"),
    ("browser_select_option", "Choose options", "target values:array"),
    ("browser_hover", "Hover", "target"),
    ("browser_drag", "Drag", "startTarget endTarget"),
    ("browser_press_key", "Press a key", "key"),
    ("browser_wait_for", "Wait for text or seconds", "text? textGone? time?:number"),
    ("browser_tabs", "action: list, new, close or select", "action index?:integer url?"),
    ("browser_handle_dialog", "Answer a dialog", "accept:boolean promptText?"),
    ("browser_file_upload", "Answer a file chooser", "paths:array"),
    ("browser_resize", "Resize", "width:integer height:integer"),
    ("browser_take_screenshot", "Screenshot", "target? fullPage?:boolean"),
    ("browser_console_messages", "Console log", "level?"),
    ("browser_network_requests", "Network log", "filter?"),
    ("browser_close", "Close", ""),
    (
        "qa_steps",
        "Do several English steps at once: Type \"mug\" into Search. Click \"Add\".",
        "steps",
    ),
    ("qa_check", "Assert in English: The total is 5 EUR", "condition"),
    ("qa_roam", "Roam the app for bugs", "seconds?:number areas?:array"),
    ("qa_save", "Save all done so far as a Playwright test", "name"),
];
const READ_ONLY_SUFFIXES: [&str; 6] =
    ["snapshot", "wait_for", "screenshot", "messages", "requests", "check"];

/// Builds the tool list. `secrets_hint` is appended to the description of `browser_type`, because
/// not every client forwards a server's instructions.
pub fn build_tool_list(secrets_hint: &str) -> Vec<Tool> {
    let build_tool = |(name, description, parameters): (&'static str, &'static str, &str)| {
        let hint = if name == "browser_type" { secrets_hint } else { "" };
        let mut tool =
            Tool::new(name, format!("{description}{hint}"), build_input_schema(parameters));
        let is_read_only = READ_ONLY_SUFFIXES.iter().any(|suffix| name.ends_with(suffix));
        tool.annotations = is_read_only.then(|| ToolAnnotations::new().read_only(true));
        tool
    };
    TOOL_DEFINITIONS.map(build_tool).into()
}

fn build_input_schema(parameters: &str) -> JsonObject {
    let (mut properties, mut required) = (JsonObject::new(), Vec::new());
    for parameter in parameters.split_whitespace() {
        let (name, kind) = parameter.split_once(':').unwrap_or((parameter, "string"));
        let schema = match kind {
            "array" => json!({ "type": "array", "items": { "type": "string" } }),
            "fields" => json!({ "type": "array", "items": build_input_schema("target value") }),
            kind => json!({ "type": kind }),
        };
        properties.insert(name.trim_end_matches('?').into(), schema);
        required.extend((!name.ends_with('?')).then_some(name));
    }
    let mut schema = JsonObject::from_iter([
        ("type".into(), "object".into()),
        ("properties".into(), properties.into()),
    ]);
    schema.extend((!required.is_empty()).then(|| ("required".into(), required.into())));
    schema
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", rename_all_fields = "camelCase", deny_unknown_fields)]
pub enum ToolCall {
    BrowserNavigate {
        url: String,
    },
    BrowserNavigateBack {},
    #[serde(alias = "browser_find")]
    BrowserSnapshot(SnapshotArgs),
    BrowserClick {
        target: String,
        #[serde(default)]
        double_click: bool,
        button: Option<String>,
        #[serde(default)]
        modifiers: Vec<String>,
    },
    BrowserType {
        target: String,
        text: ScalarText,
        #[serde(default)]
        submit: bool,
        #[serde(default)]
        slowly: bool,
    },
    BrowserFillForm {
        fields: Vec<FormFieldArgs>,
    },
    BrowserSelectOption {
        target: String,
        values: Vec<ScalarText>,
    },
    BrowserHover {
        target: String,
    },
    BrowserDrag {
        start_target: String,
        end_target: String,
    },
    BrowserPressKey {
        key: String,
    },
    BrowserWaitFor {
        text: Option<String>,
        text_gone: Option<String>,
        time: Option<f64>,
    },
    BrowserTabs {
        action: TabAction,
        index: Option<usize>,
        url: Option<String>,
    },
    BrowserHandleDialog {
        accept: bool,
        prompt_text: Option<String>,
    },
    BrowserFileUpload {
        #[serde(default)]
        paths: Vec<String>,
    },
    BrowserResize {
        width: u32,
        height: u32,
    },
    BrowserTakeScreenshot(ScreenshotArgs),
    BrowserConsoleMessages {
        level: Option<ConsoleLogLevel>,
        #[serde(default)]
        only_errors: bool,
        #[serde(default)]
        all: bool,
        filename: Option<String>,
    },
    BrowserNetworkRequests {
        #[serde(default, rename = "static", alias = "includeStatic")]
        assets: bool,
        filter: Option<String>,
        #[serde(default)]
        all: bool,
        filename: Option<String>,
    },
    BrowserClose {},
    QaSteps {
        steps: String,
    },
    QaCheck {
        condition: String,
    },
    QaRoam {
        seconds: Option<f64>,
        #[serde(default)]
        areas: Vec<String>,
    },
    QaSave {
        name: String,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SnapshotArgs {
    #[serde(alias = "text")]
    pub find: Option<String>,
    pub offset: Option<usize>,
    pub target: Option<String>,
    pub depth: Option<usize>,
    pub filename: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ScreenshotArgs {
    pub target: Option<String>,
    #[serde(rename = "type")]
    pub format: Option<String>,
    pub filename: Option<String>,
    #[serde(default)]
    pub full_page: bool,
}

/// A form field to fill. Its `name` and `type` are ignored: the page determines the field kind.
#[derive(Deserialize)]
pub struct FormFieldArgs {
    #[serde(alias = "ref")]
    pub target: String,
    pub value: ScalarText,
}

/// Text, which a model may write as a number or a boolean.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub struct ScalarText(pub String);

impl TryFrom<Value> for ScalarText {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value {
            Value::String(text) => Ok(ScalarText(text)),
            Value::Number(_) | Value::Bool(_) => Ok(ScalarText(value.to_string())),
            _ => Err("expected text"),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TabAction {
    List,
    New,
    Close,
    Select,
}

/// A console log level. Each level includes those before it.
#[derive(Deserialize, Clone, Copy, PartialEq, PartialOrd)]
#[serde(rename_all = "snake_case")]
pub enum ConsoleLogLevel {
    Error,
    Warning,
    Info,
    Debug,
}

const MAX_CALL_BYTES: usize = 256 * 1024;

impl ToolCall {
    /// Returns whether the client chooses each action itself.
    pub fn is_direct(&self) -> bool {
        !matches!(self, ToolCall::QaSteps { .. } | ToolCall::QaRoam { .. })
    }

    pub(super) fn may_change_page(&self) -> bool {
        use ToolCall::*;
        !matches!(
            self,
            BrowserSnapshot(_)
                | BrowserTakeScreenshot(_)
                | BrowserConsoleMessages { .. }
                | BrowserNetworkRequests { .. }
                | BrowserTabs { action: TabAction::List, .. }
                | QaRoam { .. }
                | QaSave { .. }
        )
    }

    pub fn parse_arguments(name: &str, mut arguments: JsonObject) -> Result<ToolCall, CallError> {
        if name != "browser_find" && TOOL_DEFINITIONS.iter().all(|(listed, ..)| *listed != name) {
            let runs_script = ["evaluate", "run_code"].iter().any(|keyword| name.contains(keyword));
            return Err(if runs_script {
                CallError::ScriptTool(name.into())
            } else {
                CallError::UnknownTool(name.into())
            });
        }
        normalize_arguments(name, &mut arguments);
        let call = json!({ name: arguments });
        if call.to_string().len() > MAX_CALL_BYTES {
            return Err(CallError::TooLarge);
        }
        serde_json::from_value(call).map_err(|error| CallError::from_serde(name.into(), &error))
    }
}

/// Removes the `arguments` of tool `name` that have no effect, and renames the legacy ones.
fn normalize_arguments(name: &str, arguments: &mut JsonObject) {
    // Models send empty or default values for parameters that they mean to omit.
    arguments.retain(|key, value| {
        let is_content =
            matches!((name, &**key), ("browser_type", "text") | (_, "accept" | "promptText"));
        let is_default = (key == "scale" && *value == "css")
            || (key == "isolatedContext" && *value == "default");
        let is_blank = value.is_null() || !is_content && (*value == "" || *value == false);
        !is_default && !is_blank && !matches!(&**key, "element" | "startElement" | "endElement")
    });
    for (older, newer) in [("ref", "target"), ("startRef", "startTarget"), ("endRef", "endTarget")]
    {
        if let Some(value) = arguments.remove(older) {
            arguments.entry(newer).or_insert(value);
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum CallError {
    #[error("{0} is not supported: a script could go around the guard")]
    ScriptTool(String),
    #[error("{0} is not supported. qa has only the tools that it lists")]
    UnknownTool(String),
    #[error("a call may have at most {} KiB", MAX_CALL_BYTES / 1024)]
    TooLarge,
    #[error("{tool} does not support the parameter {details}")]
    UnknownParameter { tool: String, details: String },
    #[error("{tool} got a value of the wrong type, and {expected}")]
    WrongType { tool: String, expected: String },
    #[error("{tool}: {details}")]
    InvalidArguments { tool: String, details: String },
}

impl CallError {
    fn from_serde(tool: String, error: &serde_json::Error) -> Self {
        let details = error.to_string();
        if let Some(rest) = details.strip_prefix("unknown field ") {
            CallError::UnknownParameter { tool, details: rest.into() }
        } else if let Some(rest) = details.strip_prefix("invalid type: ") {
            // A value of the wrong type is quoted in the error, and may be a password.
            CallError::WrongType { tool, expected: rest.rsplit(", ").next().unwrap_or(rest).into() }
        } else {
            CallError::InvalidArguments { tool, details }
        }
    }
}

//! Formats parsed steps. The text is short, and differs for any two that behave differently.

use std::fmt::{
    Display, Formatter, {self},
};

use super::syntax::*;
use crate::trace::{ClickKind, ComparisonOperator};

impl Display for Clause {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", self.statement, if self.optional { " (optional)" } else { "" })
    }
}

impl Display for Statement {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Statement::Do(instruction) => instruction.fmt(formatter),
            Statement::Verify(condition) => write!(formatter, "verify {condition}"),
            Statement::WaitUntil(condition) => write!(formatter, "wait until {condition}"),
            Statement::Ask(question) => match &question.kind {
                QuestionKind::Which(target) => write!(formatter, "ask which {target}"),
                QuestionKind::ValueOf(target) => write!(formatter, "ask value of {target}"),
                QuestionKind::HowMany(target) => write!(formatter, "ask how many {target}"),
                QuestionKind::Whether(condition) => write!(formatter, "ask whether {condition}"),
                QuestionKind::Open => formatter.write_str("ask a chat model"),
            },
            Statement::Forbid(prohibition) => write!(formatter, "guardrail: {}", prohibition.label),
            Statement::Comment => formatter.write_str("remark"),
            Statement::NotUnderstood(suggestion) => {
                write!(formatter, "not understood: {suggestion}")
            }
        }
    }
}

/// Returns `prefix` followed by `part`, or an empty string if `part` is `None`.
fn format_optional(prefix: &str, part: Option<impl Display>) -> String {
    part.map_or_else(String::new, |part| format!("{prefix}{part}"))
}

fn format_quoted(text: impl Display) -> String {
    format!("\"{text}\"")
}

fn format_list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(" + ")
}

impl Display for Instruction {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        use Instruction::*;
        match self {
            Open(url) => write!(formatter, "open {}", url.as_deref().unwrap_or("the app")),
            GoTo(scope) => write!(formatter, "go to {scope}"),
            Back => formatter.write_str("go back"),
            Forward => formatter.write_str("go forward"),
            Reload => formatter.write_str("reload"),
            Click(target, ClickKind::Single) => write!(formatter, "click {target}"),
            Click(target, ClickKind::Double) => write!(formatter, "double-click {target}"),
            Click(target, ClickKind::Right) => write!(formatter, "right-click {target}"),
            Hover(target) => write!(formatter, "hover {target}"),
            Fill { target, value } => {
                write!(formatter, "type {value}{}", format_optional(" into ", target.as_ref()))
            }
            Clear(target) => write!(formatter, "clear {target}"),
            FillForm { form, fields } => {
                let values =
                    format_list(fields.iter().map(|(label, value)| format!("{label}=\"{value}\"")));
                write!(
                    formatter,
                    "fill form{} with {}",
                    format_optional(" ", form.as_ref()),
                    if fields.is_empty() { "data" } else { &values }
                )
            }
            Select { options, from } => {
                write!(
                    formatter,
                    "select {}{}",
                    format_list(options),
                    format_optional(" from ", from.as_ref())
                )
            }
            SetChecked { target, checked } => {
                write!(formatter, "{} {target}", if *checked { "check" } else { "uncheck" })
            }
            Press { key, on } => {
                write!(formatter, "press key {key}{}", format_optional(" on ", on.as_ref()))
            }
            Wait(duration) => {
                write!(
                    formatter,
                    "wait{}",
                    format_optional(" ", duration.map(humantime::format_duration))
                )
            }
            Search { query: target, field } => {
                write!(
                    formatter,
                    "search for {target}{}",
                    format_optional(" using ", field.as_ref())
                )
            }
            Locate(target) => write!(formatter, "locate {target}"),
            SignIn { user, password } => {
                write!(
                    formatter,
                    "sign in{}{}",
                    format_optional(" as ", user.as_ref().map(format_quoted)),
                    format_optional(" with password ", password.as_ref().map(format_quoted))
                )
            }
            SignOut => formatter.write_str("sign out"),
            Submit(form) => write!(formatter, "submit{}", format_optional(" ", form.as_ref())),
            Upload { files, to } => write!(
                formatter,
                "upload {}{}",
                format_list(files.iter().map(format_quoted)),
                format_optional(" to ", to.as_ref())
            ),
            Drag { source: target, to } => write!(formatter, "drag {target} to {to}"),
            ScrollTo(target) => write!(formatter, "scroll to {target}"),
            ScrollPage { down } => {
                write!(formatter, "scroll {}", if *down { "down" } else { "up" })
            }
            Remember { target, name } => write!(formatter, "remember {target} as {{{{{name}}}}}"),
            AnswerDialog { accept, reply } => {
                write!(
                    formatter,
                    "{} dialog{}",
                    if *accept { "accept" } else { "dismiss" },
                    format_optional(" with ", reply.as_ref().map(format_quoted))
                )
            }
            SwitchTab(TabSelector::Newest) => formatter.write_str("switch to newest tab"),
            SwitchTab(TabSelector::First) => formatter.write_str("switch to first tab"),
            SwitchTab(TabSelector::Previous) => formatter.write_str("switch to previous tab"),
            SwitchTab(TabSelector::Titled(title)) => write!(formatter, "switch to tab \"{title}\""),
            CloseTab => formatter.write_str("close tab"),
            Task(task) => {
                write!(
                    formatter,
                    "task {}{}",
                    task.verb,
                    format_optional(
                        ": ",
                        Some(format_list(&task.objects)).filter(|objects| !objects.is_empty())
                    )
                )?;
                let link = |detail: &TaskComplement| {
                    if detail.preposition.is_empty() {
                        "=".into()
                    } else {
                        format!("{}:", detail.preposition)
                    }
                };
                task.details.iter().try_for_each(|detail| {
                    write!(formatter, " | {} {}", link(detail), detail.target)
                })
            }
        }
    }
}

impl Display for InputValue {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        match self {
            InputValue::Literal(text) => write!(formatter, "\"{text}\""),
            InputValue::Data(name) => write!(formatter, "data({name})"),
            InputValue::Ambiguous(text) => write!(formatter, "data or text({text})"),
        }
    }
}

impl Display for Target {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let pick = self.selector.as_ref().map(|pick| match pick {
            Selector::Position(-1) => "[last]".to_owned(),
            Selector::Position(index) if *index < 0 => {
                format!("[#{} from last]", index.unsigned_abs())
            }
            Selector::Position(index) => format!("[#{}]", i64::from(*index) + 1),
            Selector::Min(measure) => format!("[{}]", format!("least {measure}").trim_end()),
            Selector::Max(measure) => format!("[{}]", format!("most {measure}").trim_end()),
            Selector::All => "[all]".to_owned(),
            Selector::Any => "[any]".to_owned(),
        });
        let parts = [
            self.quantity.map(|count| format!("{count} ×")),
            self.is_back_reference.then(|| "[it]".to_owned()),
            Some(self.noun.clone()),
            Some(if self.quoted { format_quoted(&self.name) } else { self.name.clone() }),
            self.kind.map(|kind| format!("[{kind}]")),
            pick,
        ];
        let limits = self
            .limits
            .iter()
            .map(|limit| format!("[{}]", format!("{} {limit}", limit.measure).trim_start()));
        let within = self.within.iter().map(|scope| format!("in ({scope})"));
        let parts: Vec<String> = parts
            .into_iter()
            .flatten()
            .filter(|part| !part.is_empty())
            .chain(limits)
            .chain(within)
            .collect();
        formatter.write_str(&parts.join(" "))
    }
}

impl Display for ElementKind {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        match self {
            ElementKind::MenuItem => formatter.write_str("menu item"),
            kind => formatter.write_str(&format!("{kind:?}").to_lowercase()),
        }
    }
}

fn format_operator(compare: ComparisonOperator) -> &'static str {
    match compare {
        ComparisonOperator::Less => "<",
        ComparisonOperator::AtMost => "<=",
        ComparisonOperator::Equal => "=",
        ComparisonOperator::AtLeast => ">=",
        ComparisonOperator::More => ">",
    }
}

impl Display for NumericLimit {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        formatter.write_str(
            format!("{} {} {}", format_operator(self.compare), self.amount, self.unit).trim_end(),
        )
    }
}

impl Display for Condition {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let is = if self.negated { "is not" } else { "is" };
        let matches = |exact: &bool| match (exact, self.negated) {
            (true, _) => is,
            (false, false) => "contains",
            (false, true) => "does not contain",
        };
        match &self.predicate {
            Predicate::Visible(target) => write!(formatter, "{target} {is} visible"),
            Predicate::EverVisible(target) => {
                write!(formatter, "{target} {is} visible at any time")
            }
            Predicate::ScriptError { console } => {
                write!(
                    formatter,
                    "a {} error {is} reported",
                    if *console { "console" } else { "JavaScript" }
                )
            }
            Predicate::HasText { subject, value, exact } => {
                write!(formatter, "{subject} {} \"{value}\"", matches(exact))
            }
            Predicate::Amount { subject, limit } => write!(formatter, "{subject} {is} {limit}"),
            Predicate::HasState(target, state) => {
                write!(formatter, "{target} {is} {}", format!("{state:?}").to_lowercase())
            }
            Predicate::Count { subject: target, compare, count } => {
                write!(formatter, "count of {target} {is} {} {count}", format_operator(*compare))
            }
            Predicate::Url { text, exact } => {
                write!(formatter, "the URL {} \"{text}\"", matches(exact))
            }
            Predicate::Title { text, exact } => {
                write!(formatter, "the page title {} \"{text}\"", matches(exact))
            }
            Predicate::Message { severity, text } => {
                let severity = match severity {
                    Some(MessageSeverity::Error) => "an error",
                    Some(MessageSeverity::Success) => "a success",
                    None => "a",
                };
                write!(
                    formatter,
                    "{severity} message{} {is} shown",
                    format_optional(" ", text.as_ref().map(format_quoted))
                )
            }
            Predicate::SignedIn => write!(formatter, "the user {is} signed in"),
            Predicate::OnPage(page) => write!(formatter, "the page {is} {page}"),
            Predicate::Downloaded(name) => {
                write!(
                    formatter,
                    "a file{} {is} downloaded",
                    format_optional(" ", name.as_ref().map(format_quoted))
                )
            }
        }
    }
}

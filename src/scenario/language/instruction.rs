//! Parses a command into the instruction for its verb.

use super::{
    click::{parse_click, parse_press},
    credentials, fill,
    instruction_builder::{map_targets, wrap_instruction},
    navigation, reject_clause,
    syntax::{ElementKind, Instruction, Statement, Target},
    target, task,
    vocabulary::{APP_NOUNS, starts_command, starts_with_known_verb},
};
use crate::{text::token_slice::TokenSlice, trace::ClickKind};

type VerbParser = fn(TokenSlice) -> Option<Vec<Statement>>;

/// Each parser receives the tokens after its verb. If it returns `None`, the next is tried.
const VERB_PARSERS: [(&str, VerbParser); 27] = [
    ("double-click|double click|doubleclick|double-tap|double tap", |rest| {
        parse_click(rest, ClickKind::Double)
    }),
    (
        "right-click|right click|context-click|open the context menu of|\
         open the context menu for|open the context menu on",
        |rest| parse_click(rest, ClickKind::Right),
    ),
    ("press|hit|push|press down on", parse_press),
    (
        "click|left-click|left click|single-click|tap|touch|focus|focus into|\
         focus in|click into|click in|click inside",
        |rest| parse_click(rest, ClickKind::Single),
    ),
    ("follow|activate|use|toggle|expand|collapse", |rest| {
        let is_control = target::parse_noun_phrase(rest).kind.is_some_and(ElementKind::is_widget);
        if is_control && !rest.contains("to") { parse_click(rest, ClickKind::Single) } else { None }
    }),
    (
        "hover|hover over|hover on|mouse over|mouseover|point at|\
         move the mouse over|move the mouse to|hover the mouse over|\
         move the cursor over|move the cursor to",
        |rest| {
            wrap_instruction(Instruction::Hover(target::parse_noun_phrase(rest.into_non_empty()?)))
        },
    ),
    (
        "log in|log on|login|log-in|logon|sign in|sign-in|signin|sign on|\
         authenticate|log back in|sign back in",
        |rest| Some(vec![credentials::parse_sign_in(rest)?]),
    ),
    ("log into|sign into", |rest| Some(vec![credentials::parse_sign_in(rest)?])),
    ("log out|log off|logout|log-out|sign out|sign off|signout|sign-out", |rest| {
        let rest =
            rest.trim_prefix("of|from").strip_article().trim_prefix(APP_NOUNS).trim_prefix("again");
        if rest.is_empty() { wrap_instruction(Instruction::SignOut) } else { None }
    }),
    ("type|type in|enter|input|key in|paste|provide|specify|re-enter|retype", |rest| {
        Some(fill::parse_enter(rest))
    }),
    ("write|put|insert", |rest| {
        let into_field =
            rest.ends_with("field|box|input|textbox|textarea") || rest.get_quoted_text().is_some();
        into_field.then(|| fill::parse_enter(rest))
    }),
    ("fill|fill in|fill out|fill-in|fill up|populate", |rest| Some(fill::parse_fill_in(rest))),
    ("complete|use", |rest| Some(vec![fill::parse_form(rest.into_non_empty()?)?])),
    ("set", parse_set),
    ("replace", |rest| {
        let (_, value) = rest
            .split_once("with")
            .filter(|(old, _)| old.trim_prefix("the|its").matches("text|value|contents"))?;
        Some(vec![fill::build_fill(None, value)])
    }),
    ("follow", |rest| rest.get_quoted_text().and_then(|_| parse_click(rest, ClickKind::Single))),
    ("leave", |rest| {
        map_targets(
            target::parse_target_list(rest.strip_suffix("empty|blank")?),
            Instruction::Clear,
        )
    }),
    ("change|update|edit|move|slide|adjust|drag", |rest| {
        let kind = target::parse_noun_phrase(rest.split_once("to")?.0).kind?;
        matches!(kind, ElementKind::Field | ElementKind::Dropdown | ElementKind::Slider)
            .then(|| fill::parse_assignments(rest, "to"))
    }),
    ("clear|clear out|empty|erase", parse_clear),
    ("select|choose|pick", parse_select),
    ("check|tick", |rest| {
        if rest.starts_with("out|in|off") { None } else { parse_set_checked(rest, true) }
    }),
    ("uncheck|untick|deselect|unselect|un-check", |rest| parse_set_checked(rest, false)),
    ("search|look for|look up|search up", parse_search),
    ("locate|find|identify|look at", |rest| {
        wrap_instruction(Instruction::Locate(target::parse_noun_phrase(rest.into_non_empty()?)))
    }),
    ("upload|attach", parse_upload),
    ("drag|drag and drop|drag-and-drop", |rest| {
        let (object, to) = rest
            .split_once("and drop it on|and drop it onto|and drop it in|and drop it into")
            .or(rest.split_once("to|onto|into|on|over"))
            .or_else(|| {
                let (object, _) = rest.split_once("up by|down by")?;
                Some((object, rest.slice_from(object.len())))
            })?;
        wrap_instruction(Instruction::Drag {
            source: target::parse_noun_phrase(object),
            to: target::parse_noun_phrase(to),
        })
    }),
    (
        "remember|note|note down|memorize|memorise|take note of|make a note of|\
         write down|jot down",
        parse_remember,
    ),
];

pub fn parse_instruction(words: TokenSlice) -> Option<Vec<Statement>> {
    let special = [parse_dialog_answer, parse_toggle, parse_submit, parse_store_value]
        .iter()
        .find_map(|parser| parser(words));
    special
        .or_else(|| navigation::parse_navigation(words))
        .or_else(|| {
            let mut parsers = VERB_PARSERS
                .iter()
                .filter_map(|(verbs, parser)| Some((words.strip_prefix(verbs)?, parser)))
                .collect::<Vec<_>>();
            parsers.sort_by_key(|(rest, _)| rest.len());
            parsers.into_iter().find_map(|(rest, parser)| parser(rest))
        })
        .or_else(|| parse_as_task(words))
}

fn parse_as_task(words: TokenSlice) -> Option<Vec<Statement>> {
    let needs_object = "click|double-click|right-click|tap|press|hit|hover|select|choose|pick|\
     check|uncheck|tick|find|locate|drag|go|set|do";
    if words.matches(needs_object) {
        return Some(vec![reject_clause("say what to act on, as in: Click \"Save\"")]);
    }
    if words.starts_with("scroll|drag") {
        return Some(vec![reject_clause(
            "name where to, as in: Scroll to \"Reviews\", or: Drag \"A\" to \"B\"",
        )]);
    }
    if words.starts_with("take|capture") && words.contains("screenshot|screenshots") {
        return Some(vec![reject_clause("remove this step; qa takes its own screenshots")]);
    }
    if words.starts_with("repeat|do the same|do it|do this|do that") {
        return Some(vec![reject_clause("write out each step that is to be repeated")]);
    }
    let is_command = starts_with_known_verb(words) || starts_command(words);
    if is_command {
        wrap_instruction(Instruction::Task(task::parse_task(&words[0].key, words)))
    } else {
        None
    }
}

fn parse_set(words: TokenSlice) -> Option<Vec<Statement>> {
    if let Some(object) = words.strip_suffix("to on|to checked") {
        return parse_set_checked(object, true);
    }
    if let Some(object) = words.strip_suffix("to off|to unchecked") {
        return parse_set_checked(object, false);
    }
    (!words.starts_with("up") && words.split_once("to|=").is_some())
        .then(|| fill::parse_assignments(words, "to|="))
}

fn parse_clear(words: TokenSlice) -> Option<Vec<Statement>> {
    let targets = target::parse_target_list(
        words.trim_prefix("the text in|the text from|the contents of|the value of"),
    );
    let is_field = |target: &Target| match target.kind {
        Some(kind) => matches!(kind, ElementKind::Field | ElementKind::Dropdown),
        None => {
            let name = target.name.to_lowercase();
            let plural = name.ends_with('s') && !name.ends_with("ss");
            let collection = [
                "cart",
                "basket",
                "history",
                "selection",
                "completed",
                "filter",
                "cache",
                "inbox",
                "trash",
            ];
            target.quoted
                || (target.selector.is_none()
                    && !plural
                    && !collection.iter().any(|noun| name.ends_with(noun)))
        }
    };
    if targets.iter().all(is_field) { map_targets(targets, Instruction::Clear) } else { None }
}

fn parse_select(words: TokenSlice) -> Option<Vec<Statement>> {
    let words = words.trim_prefix(":");
    if target::parse_menu_path(words).is_some() {
        return parse_click(words, ClickKind::Single);
    }
    if let Some((value, slider)) = words
        .split_once("with|using|on")
        .filter(|(_, slider)| slider.ends_with("slider|spinner|stepper"))
    {
        return Some(vec![fill::build_fill(Some(target::parse_noun_phrase(slider)), value)]);
    }
    if words.matches("all text|all the text|the whole text") {
        return wrap_instruction(Instruction::Press { key: "ControlOrMeta+a".into(), on: None });
    }
    if words.matches("nothing|none") {
        return Some(vec![Statement::Comment]);
    }
    if words.starts_with("file|the file")
        && words.iter().any(|word| word.get_content().contains('.'))
    {
        return parse_upload(words);
    }
    let after_quotation =
        words.splits("in|as|for|under|on").find(|(object, _)| object[object.len() - 1].is_quoted());
    let in_list = words.splits("in|as").find(|(_, from)| {
        from.starts_with("the")
            || target::parse_noun_phrase(*from).kind == Some(ElementKind::Dropdown)
            || !from.starts_plain()
    });
    let (options, from) = match words.rsplit_once("from").or(after_quotation).or(in_list) {
        Some((options, from)) => {
            (options, (!target::is_results(from)).then(|| target::parse_noun_phrase(from)))
        }
        None => (words, None),
    };
    let options = target::parse_target_list(options.into_non_empty()?);
    wrap_instruction(Instruction::Select { options, from })
}

fn parse_set_checked(words: TokenSlice, checked: bool) -> Option<Vec<Statement>> {
    let words = words.trim_prefix(":");
    let is_list = words.contains(",")
        || words.ends_with("checkboxes|boxes")
        || words.split_items().iter().all(|item| item.len() == 1 || item.has_quotation());
    let targets = if is_list {
        target::parse_target_list(words)
    } else {
        vec![target::parse_noun_phrase(words)]
    };
    map_targets(targets, |mut target| {
        // `the box` is a text box anywhere else.
        target.kind = target
            .kind
            .map(|kind| if kind == ElementKind::Field { ElementKind::Checkbox } else { kind });
        if target.kind == Some(ElementKind::Message) && !target.quoted {
            target = target::from_name(&target.phrase);
        }
        Instruction::SetChecked { target, checked }
    })
}

/// Parses `Turn on X`, `Switch X off` or `Enable the X checkbox`.
fn parse_toggle(words: TokenSlice) -> Option<Vec<Statement>> {
    if let Some(rest) = words.strip_prefix("enable|disable") {
        let is_checkbox = matches!(
            target::parse_noun_phrase(rest).kind,
            Some(ElementKind::Checkbox | ElementKind::Option)
        );
        return if is_checkbox {
            parse_set_checked(rest, words.starts_with("enable"))
        } else {
            None
        };
    }
    let rest = words.strip_prefix("turn|switch|toggle")?;
    let state = |word| rest.strip_prefix(word).or(rest.strip_suffix(word));
    state("on")
        .and_then(|object| parse_set_checked(object, true))
        .or_else(|| parse_set_checked(state("off")?, false))
}

fn parse_search(words: TokenSlice) -> Option<Vec<Statement>> {
    let words = words.trim_prefix(":");
    let (object, field) = match words.strip_prefix("for") {
        Some(object) => (object.trim_prefix(":"), None),
        None => match words.split_once("for").filter(|(container, _)| {
            container.strip_plain_prefix("the|in").is_some()
                || container.len() == 1 && words.has_quotation()
        }) {
            Some((container, object)) => (object, Some(container.trim_prefix("in"))),
            None => (words, None),
        },
    };
    let in_field = object.rsplit_once("in|using|with|via").filter(|(object, field)| {
        object.get_quoted_text().is_some() || field.ends_with("field|box|bar|input|search")
    });
    let (object, field) = in_field.map_or((object, field), |(object, field)| (object, Some(field)));
    let mut object = target::parse_noun_phrase(object.into_non_empty()?);
    // A query such as `Gone with the Wind in colour` has no scope.
    if object.within.is_some()
        && !object.quoted
        && object.limits.is_empty()
        && object.selector.is_none()
    {
        object = target::from_name(&object.phrase);
    }
    let field = field
        .filter(|field| !field.strip_article().matches(APP_NOUNS))
        .map(target::parse_noun_phrase);
    wrap_instruction(Instruction::Search { query: object, field })
}

fn parse_submit(words: TokenSlice) -> Option<Vec<Statement>> {
    let rest = words.strip_prefix("submit")?;
    if rest.is_empty() || rest.matches("it|the form|form|this form|when done") {
        return wrap_instruction(Instruction::Submit(None));
    }
    let form = target::parse_noun_phrase(rest);
    let names_form = form.kind == Some(ElementKind::Form) || rest.matches("the search");
    if names_form { wrap_instruction(Instruction::Submit(Some(form))) } else { None }
}

fn parse_upload(words: TokenSlice) -> Option<Vec<Statement>> {
    let (files, to) = words
        .split_once("to|into|in|as|using|via|for|on")
        .map_or((words, None), |(files, to)| (files, Some(target::parse_noun_phrase(to))));
    let file = |item: TokenSlice| {
        let name = item
            .strip_article()
            .trim_prefix("file|files|image|photo|picture|document")
            .trim_prefix("named|called|:")
            .trim_suffix("file");
        Some(name.to_value())
            .filter(|text| name.get_quoted_text().is_some() || text.contains(['.', '/', '{']))
    };
    match files
        .split_items()
        .into_iter()
        .map(file)
        .collect::<Option<Vec<_>>>()
        .filter(|files| !files.is_empty())
    {
        Some(files) => wrap_instruction(Instruction::Upload { files, to }),
        None => Some(vec![reject_clause("name the file, as in: Upload \"photo.png\" to Avatar")]),
    }
}

fn parse_remember(words: TokenSlice) -> Option<Vec<Statement>> {
    let words = words.trim_suffix("for later|for later use");
    let (object, name) = words
        .rsplit_once("as")
        .map_or((words, None), |(object, name)| (object, Some(name.to_value())));
    let object = target::parse_noun_phrase(
        object.into_non_empty().filter(|object| !object.starts_with("that|:"))?,
    );
    let name = name.map_or_else(
        || object.phrase.clone(),
        |name| name.trim_matches(['{', '}', ' ']).to_owned(),
    );
    wrap_instruction(Instruction::Remember { target: object, name })
}

/// Parses `Save the order number as "order"` as `Remember`, but not `Save the page as draft`.
fn parse_store_value(words: TokenSlice) -> Option<Vec<Statement>> {
    let rest = words.strip_prefix("save|store|record|capture|copy|read|keep|get")?;
    let (object, name) = rest.rsplit_once("as").unwrap_or((rest, TokenSlice::default()));
    let is_value =
        object.contains("number|id|code|value|text|total|price|reference|token|amount|count|name");
    let to_variable = name.to_text().starts_with("{{");
    let needs_name =
        words.starts_with("save|store|keep|get") && name.is_empty() && !rest.ends_with("for later");
    if to_variable || (is_value && !needs_name && !object.contains("to|into")) {
        parse_remember(rest)
    } else {
        None
    }
}

fn parse_dialog_answer(words: TokenSlice) -> Option<Vec<Statement>> {
    const DIALOGS: &str = "dialog|dialogue|alert|confirm|confirmation|prompt|popup|pop-up|modal|\
         dialog box|box";
    let answer = |accept, reply| wrap_instruction(Instruction::AnswerDialog { accept, reply });
    let is_dialog = |words: TokenSlice| {
        words
            .strip_article()
            .trim_prefixes("browser|native|javascript|js")
            .trim_prefix("confirmation|confirm|alert|prompt")
            .matches(DIALOGS)
            || words.strip_article().matches(DIALOGS)
    };
    if let Some(rest) = words.strip_prefix("type|enter") {
        let (reply, container) = rest.rsplit_once("in|into")?;
        return if container.ends_with("prompt|prompt dialog") && is_dialog(container) {
            answer(true, Some(reply.to_value()))
        } else {
            None
        };
    }
    if let Some(rest) =
        words.strip_prefix("accept|confirm|ok|acknowledge|answer|reply to|respond to")
    {
        let (object, reply) = rest
            .split_once("with")
            .map_or((rest, None), |(object, reply)| (object, Some(reply.to_value())));
        let confirms = words.starts_with("confirm")
            && (rest.is_empty()
                || rest.matches(
                    "it|the deletion|deletion|the removal|the action|when asked|when prompted",
                ));
        return if confirms || is_dialog(object) { answer(true, reply) } else { None };
    }
    if is_dialog(words.strip_prefix("dismiss|cancel|decline|reject|close")?) {
        answer(false, None)
    } else {
        None
    }
}
